//! The outbox: word of each commit that left a run waiting or ended, kept until someone has passed it on.

use std::time::Duration;

use crate::record::Record;
use crate::{Engine, Error, Result, Run};

/// A run has come to wait, or has ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// Unique, and the same in each attempt.
    pub id: String,
    /// Counted from 1.
    pub attempt: u32,
    /// The run as it stood then.
    pub run: Run,
    stored: planscript_storage::Notice,
}

impl Engine {
    /// For this long from now, has every process store a notice with each commit that leaves a run waiting or ended.
    /// Call it again before the time is over: the notices of a wish that has lapsed are dropped.
    pub async fn want_notices(&self, lasting: Duration) -> Result<()> {
        Ok(self.store.want_notices(after(lasting)).await?)
    }

    /// The notices that have been due longest. Nobody else gets them for the time `hold`, after which they come again
    /// unless they were finished.
    pub async fn take_notices(&self, limit: u32, hold: Duration) -> Result<Vec<Notice>> {
        let mut notices = Vec::new();
        for stored in self.store.take_notices(crate::now(), after(hold), limit).await? {
            match Record::load_past(self.store.clone(), &stored.id, stored.batches).await {
                Ok(record) if record.head.key == stored.run => {
                    let id = format!("{}_{}", record.ledger.key_prefix, stored.batches);
                    notices.push(Notice { id, attempt: stored.attempts, run: record.into(), stored });
                }
                Err(error @ Error::Store(_)) => return Err(error),
                // The run was deleted just now, or cannot be read. That must not hold up the others.
                _ => self.store.settle_notice(&stored, None).await?,
            }
        }
        Ok(notices)
    }

    /// Removes a notice that was delivered, or given up.
    pub async fn finish_notice(&self, notice: &Notice) -> Result<()> {
        Ok(self.store.settle_notice(&notice.stored, None).await?)
    }

    /// Has a notice come again after this time.
    pub async fn retry_notice(&self, notice: &Notice, delay: Duration) -> Result<()> {
        Ok(self.store.settle_notice(&notice.stored, Some(after(delay))).await?)
    }
}

fn after(delay: Duration) -> i64 {
    crate::now().saturating_add(crate::millis(delay))
}
