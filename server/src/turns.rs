//! A lock for each name.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Clone, Default)]
pub(crate) struct Turns(Arc<(Mutex<HashSet<String>>, Notify)>);

/// Ends when it is dropped.
pub(crate) struct Turn(Turns, String);

impl Turns {
    pub async fn take(&self, name: &str) -> Turn {
        let (taken, freed) = &*self.0;
        loop {
            let freed = freed.notified();
            if taken.lock().insert(name.into()) {
                return Turn(self.clone(), name.into());
            }
            freed.await;
        }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.0.0.lock().contains(name)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let (taken, freed) = &*self.0.0;
        taken.lock().remove(&self.1);
        freed.notify_waiters();
    }
}
