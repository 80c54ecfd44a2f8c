//! A vector whose freed places are used again.

use serde::{Deserialize, Serialize};

/// A free place holds `T::default()`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Arena<T> {
    pub items: Vec<T>,
    /// Lowest last, so that the arena's tail empties and can be cut.
    #[serde(skip)]
    free: Vec<u32>,
}

impl<T: Default> Arena<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { items: Vec::with_capacity(capacity), free: Vec::new() }
    }

    #[inline(always)]
    pub fn add(&mut self, item: T) -> u32 {
        if let Some(index) = self.free.pop()
            && let Some(place) = self.items.get_mut(index as usize)
        {
            // A free place owns nothing, so there is nothing to drop.
            std::mem::forget(std::mem::replace(place, item));
            return index;
        }
        if self.items.len() == self.items.capacity() {
            self.grow();
        }
        self.items.push(item);
        self.items.len() as u32 - 1
    }

    /// Doubling a large arena would take far more than the memory limit allows.
    #[cold]
    fn grow(&mut self) {
        let length = self.items.len();
        self.items.reserve_exact(if length * size_of::<T>() < 64 << 20 { length.max(16) } else { length / 4 });
    }

    /// Frees every place that is not marked.
    pub fn sweep(&mut self, marks: &[bool]) {
        self.items.truncate(marks.iter().rposition(|&marked| marked).map_or(0, |last| last + 1));
        self.free.clear();
        for (index, (item, _)) in self.items.iter_mut().zip(marks).enumerate().rev().filter(|(_, (_, live))| !**live) {
            *item = T::default();
            self.free.push(index as u32);
        }
    }
}
