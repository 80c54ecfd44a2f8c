//! Shapes: an object's prototype and the names and attributes of its properties.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

use super::{BUILT_IN, Heap, Key, Obj, Table, Value, proto};

/// An object with more properties than this gets a dictionary of its own.
pub(crate) const MOST_SHARED_PROPERTIES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
pub(crate) struct ShapeId(pub u32);

impl ShapeId {
    pub const OBJECT: Self = Self::root(proto::OBJECT);
    pub const ARRAY: Self = Self::root(proto::ARRAY);
    /// A function whose `length`, `name` and `prototype` nobody has asked for yet.
    pub const BARE_FUNCTION: Self = Self::after_roots(0);
    /// `length`, then `name`.
    pub const NATIVE_FUNCTION: Self = Self::after_roots(2);
    /// `value`, then `done`.
    pub const ITERATOR_RESULT: Self = Self::after_roots(4);

    /// The shape of an empty object with one of the prototypes of [`proto`].
    pub const fn root(prototype: Obj) -> Self {
        Self(prototype.0)
    }

    const fn after_roots(number: u32) -> Self {
        Self(BUILT_IN | (proto::ALL.len() as u32 + number))
    }
}

impl Default for ShapeId {
    fn default() -> Self {
        Self::OBJECT
    }
}

// The stored form keeps the flag of a built-in low, where it costs no extra bytes.
impl From<u32> for ShapeId {
    fn from(stored: u32) -> Self {
        Self(stored.rotate_right(1))
    }
}

impl From<ShapeId> for u32 {
    fn from(shape: ShapeId) -> Self {
        shape.0.rotate_left(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Attrs(u8);

impl Attrs {
    pub const NONE: Self = Self(0);
    pub const WRITABLE: Self = Self(1);
    pub const ENUMERABLE: Self = Self(2);
    pub const CONFIGURABLE: Self = Self(4);
    /// What assignment gives.
    pub const ALL: Self = Self(7);
    /// What methods have: writable and configurable.
    pub const HIDDEN: Self = Self(5);

    pub const fn has(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }

    pub const fn with(self, attribute: Self, on: bool) -> Self {
        Self(if on { self.0 | attribute.0 } else { self.0 & !attribute.0 })
    }

    pub(crate) fn to_value(self) -> Value {
        u32::from(self.0).into()
    }

    pub(crate) fn from_value(value: Value) -> Self {
        Self(value.as_u32().unwrap_or_default() as u8)
    }
}

impl BitOr for Attrs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub prototype: Value,
    pub layout: Layout,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Layout {
    Empty,
    /// The properties of `parent` and one more. Objects that were built alike share it.
    Added {
        parent: ShapeId,
        key: Key,
        attrs: Attrs,
        slot: u32,
    },
    /// Keys and attributes, each at the position of its slot. It belongs to one object.
    Dictionary(Box<Table>),
}

impl Default for Shape {
    fn default() -> Self {
        Self { prototype: Value::NULL, layout: Layout::Empty }
    }
}

/// How a shared shape is reached: from a parent by a key, or from nothing by a prototype.
pub(super) type Transition = (ShapeId, Value, Attrs);

impl Shape {
    pub(super) fn transition(&self) -> Option<Transition> {
        match self.layout {
            Layout::Empty => Some((ShapeId(u32::MAX), self.prototype, Attrs::NONE)),
            Layout::Added { parent, key, attrs, .. } => Some((parent, key.value(), attrs)),
            Layout::Dictionary(_) => None,
        }
    }
}

impl Heap {
    #[inline(always)]
    pub fn shape(&self, shape: ShapeId) -> &Shape {
        self.shapes.items.get(shape.0 as usize).unwrap_or_else(|| self.fixed.shape(shape))
    }

    pub(super) fn add_shape(&mut self, shape: Shape) -> ShapeId {
        self.account(shape.bytes());
        ShapeId(self.shapes.add(shape))
    }

    #[inline]
    fn shared_shape(&mut self, transition: Transition, make: impl FnOnce(&Self) -> Shape) -> ShapeId {
        if let Some(&shape) = self.transitions.get(&transition) {
            return shape;
        }
        let shape = self.add_shape(make(self));
        self.transitions.insert(transition, shape);
        shape
    }

    #[inline]
    pub fn root_shape(&mut self, prototype: Value) -> ShapeId {
        match prototype.as_object() {
            Some(object) if ((object.0 ^ BUILT_IN) as usize) < proto::ALL.len() => ShapeId::root(object),
            _ => self.shared_shape((ShapeId(u32::MAX), prototype, Attrs::NONE), |_| Shape {
                prototype,
                layout: Layout::Empty,
            }),
        }
    }

    /// `parent` must be shared, and must lack `key`.
    #[inline]
    pub fn extend_shape(&mut self, parent: ShapeId, key: Key, attrs: Attrs) -> ShapeId {
        self.shared_shape((parent, key.value(), attrs), |heap| {
            let Shape { prototype, layout } = heap.shape(parent);
            let slot = if let Layout::Added { slot, .. } = layout { slot + 1 } else { 0 };
            Shape { prototype: *prototype, layout: Layout::Added { parent, key, attrs, slot } }
        })
    }

    /// The shape that extends this one by a default property, if an object has gone that way before.
    #[inline]
    pub fn known_extension(&self, parent: ShapeId, key: Key) -> Option<ShapeId> {
        self.transitions.get(&(parent, key.value(), Attrs::ALL)).copied()
    }

    /// The shared shape of a plain object with these keys, unless they repeat, include an index or are too many.
    pub fn literal_shape(&mut self, keys: &[Key]) -> Option<ShapeId> {
        keys.iter().try_fold(ShapeId::OBJECT, |shape, &key| {
            let fits = keys.len() <= MOST_SHARED_PROPERTIES && key.as_index().is_none();
            (fits && self.find_slot(shape, key).is_none()).then(|| self.extend_shape(shape, key, Attrs::ALL))
        })
    }

    #[inline]
    pub fn find_slot(&self, mut shape: ShapeId, wanted: Key) -> Option<(usize, Attrs)> {
        loop {
            match &self.shape(shape).layout {
                &Layout::Added { key, attrs, slot, .. } if key == wanted => return Some((slot as usize, attrs)),
                Layout::Added { parent, .. } => shape = *parent,
                Layout::Empty => return None,
                Layout::Dictionary(table) => {
                    let slot = table.position(wanted.value())?;
                    return Some((slot, Attrs::from_value(table.value_at(slot))));
                }
            }
        }
    }

    /// Appends each key with its attributes and slot, in the order of insertion.
    pub fn list_shape(&self, mut shape: ShapeId, list: &mut Vec<(Key, Attrs, usize)>) {
        let start = list.len();
        loop {
            match &self.shape(shape).layout {
                &Layout::Added { parent, key, attrs, slot } => {
                    list.push((key, attrs, slot as usize));
                    shape = parent;
                }
                Layout::Empty => return list[start..].reverse(),
                Layout::Dictionary(table) => {
                    return list
                        .extend(table.positions(0).map(|(at, key, attrs)| (Key(key), Attrs::from_value(attrs), at)));
                }
            }
        }
    }

    pub fn is_dictionary(&self, shape: ShapeId) -> bool {
        matches!(self.shape(shape).layout, Layout::Dictionary(_))
    }

    /// The object's own table of keys, which it gets now if it had a shared shape. `None` for a built-in.
    pub(super) fn dictionary(&mut self, object: Obj) -> Option<&mut Table> {
        let mut shape = self.object_mut(object)?.shape;
        if !self.is_dictionary(shape) {
            let (mut list, mut table) = (Vec::new(), Table::default());
            self.list_shape(shape, &mut list);
            list.iter().for_each(|&(key, attrs, _)| table.push(key.value(), attrs.to_value()));
            let prototype = self.shape(shape).prototype;
            shape = self.add_shape(Shape { prototype, layout: Layout::Dictionary(Box::new(table)) });
            self.object_mut(object)?.shape = shape;
        }
        match &mut self.shapes.items.get_mut(shape.0 as usize)?.layout {
            Layout::Dictionary(table) => Some(table),
            _ => None,
        }
    }
}
