//! An insertion-ordered hash table that can be changed while it is being walked.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::Value;

/// Up to this many entries, a scan beats hashing.
const SCANNED: usize = 8;

/// Keys are compared by their bits: [`Heap::table_key`](super::Heap::table_key) makes a value fit for that.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Entries")]
pub(crate) struct Table {
    /// A removed entry stays, with an empty key, until the table is compacted.
    entries: Vec<(Value, Value)>,
    /// Each entry's number in the order of insertion. Empty while that is its position.
    serials: Vec<u64>,
    inserted: u64,
    #[serde(skip)]
    removed: usize,
    /// No entry before this one is live.
    #[serde(skip)]
    first: usize,
    #[serde(skip)]
    index: HashTable<u32>,
    #[serde(skip)]
    hasher: RandomState,
}

#[derive(Deserialize)]
struct Entries(Vec<(Value, Value)>, Vec<u64>, u64);

impl From<Entries> for Table {
    fn from(Entries(entries, serials, inserted): Entries) -> Self {
        let removed = entries.iter().filter(|(key, _)| *key == Value::EMPTY).count();
        let mut table = Self { entries, serials, inserted, removed, ..Self::default() };
        table.reindex();
        table
    }
}

impl Table {
    pub const ENTRY_BYTES: usize = 32;

    pub fn len(&self) -> usize {
        self.entries.len() - self.removed
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.entries.capacity() * 16 + self.serials.capacity() * 8 + self.index.capacity() * 6
    }

    #[inline]
    pub fn position(&self, key: Value) -> Option<usize> {
        if self.entries.len() <= SCANNED {
            return self.entries.iter().position(|entry| entry.0 == key);
        }
        let same = |&at: &u32| self.entries.get(at as usize).is_some_and(|entry| entry.0 == key);
        self.index.find(self.hasher.hash_one(key.bits()), same).map(|&at| at as usize)
    }

    #[inline]
    pub fn get(&self, key: Value) -> Option<Value> {
        self.entries.get(self.position(key)?).map(|entry| entry.1)
    }

    /// True if the key is new.
    #[inline]
    pub fn insert(&mut self, key: Value, value: Value) -> bool {
        match self.position(key).and_then(|at| self.entries.get_mut(at)) {
            Some(entry) => entry.1 = value,
            None => {
                self.push(key, value);
                return true;
            }
        }
        false
    }

    /// Adds a key that is not there yet.
    pub fn push(&mut self, key: Value, value: Value) {
        if self.inserted != self.entries.len() as u64 {
            self.serials.push(self.inserted);
        }
        self.inserted = self.inserted.wrapping_add(1);
        self.entries.push((key, value));
        match self.entries.len() - 1 {
            ..SCANNED => {}
            SCANNED => self.reindex(),
            at => self.add_to_index(at),
        }
    }

    fn add_to_index(&mut self, at: usize) {
        let hash = |&at: &u32| self.hasher.hash_one(self.entries[at as usize].0.bits());
        self.index.insert_unique(hash(&(at as u32)), at as u32, hash);
    }

    fn reindex(&mut self) {
        self.index = HashTable::new();
        if self.entries.len() > SCANNED {
            self.index = HashTable::with_capacity(self.len() * 3 / 2);
            for at in 0..self.entries.len() {
                if self.entries[at].0 != Value::EMPTY {
                    self.add_to_index(at);
                }
            }
        }
    }

    /// Removes an entry and leaves the others where they are. Gives the position that it had.
    pub fn vacate(&mut self, key: Value) -> Option<usize> {
        let at = self.position(key)?;
        if let Ok(entry) = self.index.find_entry(self.hasher.hash_one(key.bits()), |&other| other as usize == at) {
            entry.remove();
        }
        self.entries[at] = (Value::EMPTY, Value::UNDEFINED);
        self.removed += 1;
        while self.entries.get(self.first).is_some_and(|entry| entry.0 == Value::EMPTY) {
            self.first += 1;
        }
        Some(at)
    }

    pub fn remove(&mut self, key: Value) -> bool {
        let found = self.vacate(key).is_some();
        if self.is_sparse() {
            self.compact();
        }
        found
    }

    pub fn is_sparse(&self) -> bool {
        self.removed > SCANNED.max(self.len())
    }

    pub fn compact(&mut self) {
        let live = (0..self.entries.len()).filter(|&at| self.entries[at].0 != Value::EMPTY);
        self.serials = live.map(|at| self.serials.get(at).copied().unwrap_or(at as u64)).collect();
        self.entries.retain(|entry| entry.0 != Value::EMPTY);
        (self.removed, self.first) = (0, 0);
        self.reindex();
    }

    pub fn clear(&mut self) {
        *self = Self { inserted: self.inserted, ..Self::default() };
    }

    /// The first entry from `cursor` on, and the cursor after it. A walk starts at 0, and its cursor stays right
    /// whatever is added or removed meanwhile.
    #[inline]
    pub fn next(&self, cursor: u64) -> Option<(u64, Value, Value)> {
        let from =
            if self.serials.is_empty() { cursor as usize } else { self.serials.partition_point(|&s| s < cursor) };
        let (at, key, value) = self.positions(from.max(self.first)).next()?;
        Some((self.serials.get(at).copied().unwrap_or(at as u64).wrapping_add(1), key, value))
    }

    /// The live entries from a position on, each with its own.
    #[inline]
    pub fn positions(&self, from: usize) -> impl Iterator<Item = (usize, Value, Value)> {
        let entries = self.entries.get(from..).unwrap_or_default().iter().zip(from..);
        entries.filter(|(entry, _)| entry.0 != Value::EMPTY).map(|(&(key, value), at)| (at, key, value))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Value, Value)> {
        self.positions(self.first).map(|(_, key, value)| (key, value))
    }

    pub fn value_at(&self, position: usize) -> Value {
        self.entries.get(position).map_or(Value::UNDEFINED, |entry| entry.1)
    }
}
