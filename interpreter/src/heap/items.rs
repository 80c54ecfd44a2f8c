//! The elements of an array: a vector that is also cheap to change at the front.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Value;

/// A hole is [`Value::EMPTY`].
#[derive(Clone, Default)]
pub(crate) struct Items {
    values: Vec<Value>,
    head: usize,
}

impl Items {
    #[inline(always)]
    pub fn at(&self, index: usize) -> Option<Value> {
        self.values.get(self.head + index).copied()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.values.len() - self.head
    }

    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>()
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        self.values.push(value);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Value> {
        if self.values.len() == self.head { None } else { self.values.pop() }
    }

    pub fn resize(&mut self, length: usize) {
        self.values.resize(self.head + length, Value::EMPTY);
    }

    /// Replaces `count` elements from `start` on, which must all exist.
    pub fn splice(&mut self, start: usize, count: usize, new: &[Value]) {
        if start > 0 {
            self.values.splice(self.head + start..self.head + start + count, new.iter().copied());
            return;
        }
        self.head += count;
        let kept = self.len();
        if self.head < new.len() || self.head > 2 * (kept + new.len()) + 16 {
            let room = new.len() + if new.is_empty() { 0 } else { kept / 2 };
            self.values.splice(..self.head, std::iter::repeat_n(Value::EMPTY, room));
            self.head = room;
        }
        self.head -= new.len();
        self[..new.len()].copy_from_slice(new);
    }
}

impl From<Vec<Value>> for Items {
    #[inline]
    fn from(values: Vec<Value>) -> Self {
        Self { values, head: 0 }
    }
}

impl Deref for Items {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        self.values.get(self.head..).unwrap_or_default()
    }
}

impl DerefMut for Items {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Value] {
        self.values.get_mut(self.head..).unwrap_or_default()
    }
}

impl Serialize for Items {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (**self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Items {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}
