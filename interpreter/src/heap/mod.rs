//! Values and the memory behind them. Nothing here runs script code or throws.

mod access;
mod arena;
mod collect;
mod compose;
mod fixed;
mod items;
mod known;
mod object;
mod properties;
mod shape;
mod strings;
mod table;
mod text;
mod value;

use foldhash::HashMap;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use arena::Arena;
pub(crate) use collect::{Marker, Trace};
pub(crate) use fixed::Fixed;
pub(crate) use items::Items;
pub(crate) use known::{name, proto, symbol};
pub(crate) use object::{Captures, Class, Kind, Object};
pub(crate) use properties::{LONGEST_BLANK_ARRAY, Property};
pub(crate) use shape::{Attrs, Layout, MOST_SHARED_PROPERTIES, Shape, ShapeId};
pub(crate) use strings::{LONG_STRING, StringData};
pub(crate) use table::Table;
pub(crate) use text::{Text, TextBuf, is_space, with_number_text};
pub(crate) use value::{BUILT_IN, Key, Obj, Str, Sym, Type, Value};

/// The least garbage that is worth a collection.
const LEAST_GARBAGE: usize = 512 << 10;
const LONGEST_STRING: usize = (1 << 29) - 24;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Heap {
    objects: Arena<Object>,
    strings: Arena<StringData>,
    buffers: Arena<strings::Buffer>,
    cells: Arena<Value>,
    shapes: Arena<Shape>,
    /// Fuel left until the next look at the limits. It is here because allocation spends it too.
    pub fuel: i64,
    #[serde(skip, default = "fixed")]
    fixed: &'static Fixed,
    #[serde(skip)]
    atoms: HashTable<Str>,
    #[serde(skip)]
    transitions: HashMap<shape::Transition, ShapeId>,
    #[serde(skip)]
    caches: access::Caches,
    /// What linked code refers to.
    #[serde(skip)]
    pinned: Vec<Value>,
    #[serde(skip)]
    pinned_shapes: Vec<ShapeId>,
    #[serde(skip)]
    scratch: Vec<u8>,
    /// Live bytes at the last collection, and all that has been allocated since.
    #[serde(skip)]
    bytes: usize,
    #[serde(skip)]
    live: usize,
    #[serde(skip)]
    collect_at: usize,
    #[serde(skip)]
    pub limit: usize,
    /// How many collections there have been: a cache that is keyed by indexes is stale once this changes.
    #[serde(skip)]
    pub collections: u64,
}

fn fixed() -> &'static Fixed {
    &crate::realm::realm().fixed
}

impl Default for Value {
    fn default() -> Self {
        Self::UNDEFINED
    }
}

impl Heap {
    pub fn new(limit: usize) -> Self {
        Self {
            objects: Arena::with_capacity(64),
            strings: Arena::with_capacity(64),
            buffers: Arena::default(),
            cells: Arena::default(),
            shapes: Arena::with_capacity(32),
            fuel: 0,
            fixed: fixed(),
            atoms: HashTable::with_capacity(56),
            transitions: HashMap::with_capacity_and_hasher(28, Default::default()),
            caches: Default::default(),
            pinned: Vec::new(),
            pinned_shapes: Vec::new(),
            scratch: Vec::new(),
            bytes: 0,
            live: 0,
            collect_at: LEAST_GARBAGE.min(limit),
            limit,
            collections: 0,
        }
    }

    /// Takes fuel for work that is bounded. The limit is looked at before the next step.
    #[inline(always)]
    pub fn spend(&mut self, fuel: u64) {
        self.fuel = self.fuel.wrapping_sub(fuel as i64);
    }

    /// Notes memory that has just been taken. The allocating methods here do so themselves.
    #[inline(always)]
    pub fn account(&mut self, bytes: usize) {
        self.bytes += bytes;
        self.spend(bytes as u64 / 4);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether this much more may be allocated. Half the limit again is allowed for garbage not yet collected.
    pub fn fits(&self, bytes: usize) -> bool {
        bytes <= self.limit && self.bytes.saturating_add(bytes) <= self.limit.saturating_add(self.limit / 2)
    }

    pub fn fits_text(&self, units: usize) -> bool {
        units <= LONGEST_STRING && self.fits(units)
    }

    pub fn wants_collection(&self) -> bool {
        self.bytes > self.collect_at
    }

    /// Whether so little has been allocated since the last collection that another could not free much.
    pub fn is_freshly_collected(&self) -> bool {
        self.bytes - self.live <= self.live / 16
    }

    /// Allows this much more garbage before the next collection, as far as the limit does.
    pub fn postpone_collection(&mut self, bytes: usize) {
        self.collect_at = self.collect_at.max(self.bytes + bytes).min(self.limit.saturating_add(self.limit / 8));
    }

    fn note_live_bytes(&mut self, bytes: usize) {
        (self.live, self.bytes, self.collect_at) = (bytes, bytes, 0);
        self.postpone_collection(LEAST_GARBAGE.max(bytes / 2));
    }

    pub fn pin(&mut self, value: Value) -> Value {
        self.pinned.push(value);
        value
    }

    pub fn pin_shape(&mut self, shape: ShapeId) -> ShapeId {
        self.pinned_shapes.push(shape);
        shape
    }

    #[inline]
    pub fn new_cell(&mut self, value: Value) -> Value {
        self.account(size_of::<Value>());
        Value::cell(self.cells.add(value))
    }

    #[inline(always)]
    pub fn cell(&self, index: u32) -> Value {
        self.cells.items.get(index as usize).copied().unwrap_or(Value::EMPTY)
    }

    #[inline(always)]
    pub fn cell_mut(&mut self, index: u32) -> Option<&mut Value> {
        self.cells.items.get_mut(index as usize)
    }

    /// `description` is a string or undefined.
    pub fn new_symbol(&mut self, description: Value, private: bool) -> Sym {
        Sym(self.new_cell(description).payload() << 1 | u32::from(private))
    }

    pub fn description(&self, symbol: Sym) -> Value {
        let fixed = self.fixed.cells.get((symbol.cell() ^ BUILT_IN) as usize);
        fixed.copied().unwrap_or_else(|| self.cell(symbol.cell()).or_undefined())
    }

    #[inline(always)]
    pub fn is_truthy(&self, value: Value) -> bool {
        if value == Value::TRUE || value == Value::FALSE {
            return value == Value::TRUE;
        }
        match (value.as_number(), value.as_string()) {
            (Some(number), _) => number.abs() > 0.0,
            (_, Some(string)) => self.string_length(string) > 0,
            _ => !value.is_nullish(),
        }
    }

    /// `===`
    #[inline(always)]
    pub fn strictly_equal(&mut self, left: Value, right: Value) -> bool {
        if let (Some(left), Some(right)) = (left.as_number(), right.as_number()) {
            return left == right;
        }
        left == right || matches!((left.as_string(), right.as_string()), (Some(a), Some(b)) if self.strings_equal(a, b))
    }

    /// As `includes` compares: `===`, but NaN equals itself.
    #[inline]
    pub fn same_value_zero(&mut self, left: Value, right: Value) -> bool {
        self.strictly_equal(left, right) || [left, right].iter().all(|value| value.as_number().is_some_and(f64::is_nan))
    }

    /// `Object.is`
    pub fn same_value(&mut self, left: Value, right: Value) -> bool {
        if left.as_number() == Some(0.0) { left == right } else { self.same_value_zero(left, right) }
    }
}
