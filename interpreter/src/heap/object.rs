//! Objects, and the kinds of inner state that they can have.

use serde::{Deserialize, Serialize};

use super::{Heap, Items, Obj, ShapeId, Table, Value, proto};
use crate::ir::{CodeId, Site};
use crate::vm::{Coroutine, Promise};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Object {
    pub shape: ShapeId,
    pub(super) flags: u8,
    /// The values of the properties that the shape names.
    pub(super) slots: Vec<Value>,
    pub kind: Kind,
}

pub(super) const NOT_EXTENSIBLE: u8 = 1;
/// A cache relies on this object as a prototype.
pub(super) const WATCHED: u8 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) enum Kind {
    #[default]
    Plain,
    /// An extensible array whose elements all have the default attributes.
    Array(Items),
    /// Any other array. Its elements are ordinary properties.
    SparseArray {
        length: u32,
        writable: bool,
    },
    Closure {
        code: CodeId,
        captures: Captures,
    },
    /// An index into the realm's native functions.
    Native(u32),
    /// An index into the setup's tools.
    Tool(u32),
    /// The target, `this`, then the leading arguments.
    Bound(Box<[Value]>),
    /// A promise's `resolve` or `reject` function. The two share a cell that holds the promise until either is called.
    Resolver {
        promise: Value,
        rejects: bool,
    },
    Promise(Box<Promise>),
    Generator(Box<Coroutine>),
    /// Where it was made, innermost first.
    Error(Box<[Site]>),
    Date(f64),
    /// A primitive's wrapper.
    Boxed(Value),
    Table(Class, Box<Table>),
    /// The inner state of any other built-in.
    Record(Class, Box<[Value]>),
    /// Never changed, and never seen by a script.
    Accessor {
        get: Value,
        set: Value,
    },
    /// A scout does not know what has become of it.
    Unknown,
}

/// What a closure took from the frame that made it. Most take so little that they need no allocation.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Captures {
    Few([Value; 2]),
    Many(Box<[Value]>),
}

impl Captures {
    pub const NONE: Self = Self::Few([Value::UNDEFINED; 2]);

    #[inline(always)]
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Few(values) => values,
            Self::Many(values) => values,
        }
    }
}

/// Tells built-ins apart that keep their state in a [`Kind::Table`] or a [`Kind::Record`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Class {
    Arguments,
    /// This and the other iterators are laid out in [`crate::vm::Walk`].
    ArrayIterator,
    Collator,
    DateTimeFormat,
    ListFormat,
    IteratorHelper,
    IteratorWrapper,
    Map,
    MapIterator,
    NumberFormat,
    PluralRules,
    RegExp,
    RegExpIterator,
    RelativeTimeFormat,
    Set,
    SetIterator,
    StringIterator,
    Url,
    UrlSearchParams,
    WeakMap,
    WeakSet,
}

impl Object {
    pub fn new(shape: ShapeId, slots: Vec<Value>, kind: Kind) -> Self {
        Self { shape, flags: 0, slots, kind }
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Value] {
        &self.slots
    }
}

impl Heap {
    #[inline(always)]
    pub fn object(&self, object: Obj) -> &Object {
        self.objects.items.get(object.0 as usize).unwrap_or_else(|| self.fixed.object(object))
    }

    /// `None` for a built-in, which nothing may change.
    #[inline(always)]
    pub(super) fn object_mut(&mut self, object: Obj) -> Option<&mut Object> {
        self.objects.items.get_mut(object.0 as usize)
    }

    /// [`Kind::Plain`] for a primitive.
    #[inline(always)]
    pub fn kind(&self, value: Value) -> &Kind {
        value.as_object().map_or(&Kind::Plain, |object| &self.object(object).kind)
    }

    /// `None` for a primitive or a built-in. Growth must be reported to [`Heap::account`].
    #[inline(always)]
    pub fn kind_mut(&mut self, value: Value) -> Option<&mut Kind> {
        Some(&mut self.object_mut(value.as_object()?)?.kind)
    }

    /// `slots` are the values of the properties of `shape`.
    #[inline(always)]
    pub fn add_object(&mut self, shape: ShapeId, slots: Vec<Value>, kind: Kind) -> Obj {
        let object = Object::new(shape, slots, kind);
        self.account(object.bytes());
        Obj(self.objects.add(object))
    }

    #[inline]
    pub fn new_object(&mut self) -> Obj {
        self.add_object(ShapeId::OBJECT, Vec::new(), Kind::Plain)
    }

    /// `prototype` is an object or null.
    #[inline]
    pub fn create(&mut self, prototype: impl Into<Value>, kind: Kind) -> Obj {
        let shape = self.root_shape(prototype.into());
        self.add_object(shape, Vec::new(), kind)
    }

    #[inline(always)]
    pub fn new_array(&mut self, values: Vec<Value>) -> Value {
        self.add_object(ShapeId::ARRAY, Vec::new(), Kind::Array(values.into())).value()
    }

    pub fn new_date(&mut self, time: f64) -> Value {
        self.create(proto::DATE, Kind::Date(time)).value()
    }

    /// The elements of an array that inherits straight from `Array.prototype` and is stored densely. Its holes read as
    /// `undefined`, and reading or writing its elements runs no script code.
    #[inline(always)]
    pub fn items(&self, value: Value) -> Option<&Items> {
        let object = self.objects.items.get(value.as_object()?.0 as usize)?;
        match &object.kind {
            Kind::Array(items) if self.inherits_from_array(object.shape) => Some(items),
            _ => None,
        }
    }

    /// Like [`Heap::items`]. Growth must be reported to [`Heap::account`].
    #[inline(always)]
    pub fn items_mut(&mut self, value: Value) -> Option<&mut Items> {
        self.items(value)?;
        match self.kind_mut(value)? {
            Kind::Array(items) => Some(items),
            _ => None,
        }
    }

    #[inline(always)]
    fn inherits_from_array(&self, shape: ShapeId) -> bool {
        shape == ShapeId::ARRAY || self.shape(shape).prototype == proto::ARRAY.value()
    }

    /// Appends to an array that [`Heap::items`] accepts. Gives its new length.
    #[inline(always)]
    pub fn push_item(&mut self, array: Value, value: Value) -> Option<usize> {
        let items = self.items_mut(array)?;
        items.push(value);
        let length = items.len();
        self.account(2 * size_of::<Value>());
        Some(length)
    }

    pub fn is_array(&self, value: Value) -> bool {
        matches!(self.kind(value), Kind::Array(_) | Kind::SparseArray { .. })
    }

    #[inline]
    pub fn is_callable(&self, value: Value) -> bool {
        use Kind::*;
        matches!(self.kind(value), Closure { .. } | Native(_) | Tool(_) | Bound(_) | Resolver { .. })
    }

    #[inline]
    pub fn record(&self, value: Value, class: Class) -> Option<&[Value]> {
        match self.kind(value) {
            Kind::Record(found, fields) if *found == class => Some(fields),
            _ => None,
        }
    }

    #[inline]
    pub fn record_mut(&mut self, value: Value, class: Class) -> Option<&mut [Value]> {
        match self.kind_mut(value)? {
            Kind::Record(found, fields) if *found == class => Some(fields),
            _ => None,
        }
    }

    #[inline]
    pub fn table(&self, value: Value, class: Class) -> Option<&Table> {
        match self.kind(value) {
            Kind::Table(found, table) if *found == class => Some(table),
            _ => None,
        }
    }

    /// A new entry must be reported to [`Heap::account`] as [`Table::ENTRY_BYTES`].
    #[inline]
    pub fn table_mut(&mut self, value: Value, class: Class) -> Option<&mut Table> {
        match self.kind_mut(value)? {
            Kind::Table(found, table) if *found == class => Some(table),
            _ => None,
        }
    }

    /// The one value that stands for all that are the same as this one in a `Map` or `Set`.
    #[inline(always)]
    pub fn table_key(&mut self, value: Value) -> Value {
        match (value.as_string(), value.as_number()) {
            (Some(string), _) => self.intern(string).value(),
            (_, Some(number)) if number.is_nan() => Value::NAN,
            (_, Some(number)) => Value::number(number + 0.0),
            _ => value,
        }
    }

    pub fn new_accessor(&mut self, get: Value, set: Value) -> Value {
        Value::accessor(self.add_object(ShapeId::OBJECT, Vec::new(), Kind::Accessor { get, set }))
    }

    /// The getter and setter, if a property with this value is an accessor.
    #[inline]
    pub fn accessor(&self, value: Value) -> Option<(Value, Value)> {
        match self.object(value.as_accessor()?).kind {
            Kind::Accessor { get, set } => Some((get, set)),
            _ => None,
        }
    }
}
