//! The heap of the built-ins: made once in a process, shared by every machine, and never changed.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::strings::Body;
use super::{
    Attrs, BUILT_IN, Key, Kind, Layout, Obj, Object, Shape, ShapeId, Str, StringData, Table, Text, Value, name, proto,
    symbol,
};

/// An index with [`BUILT_IN`] set points here. An index that points nowhere gives the first entry.
pub(crate) struct Fixed {
    objects: Vec<Object>,
    strings: Vec<StringData>,
    long_texts: Vec<Box<[u8]>>,
    shapes: Vec<Shape>,
    pub(super) cells: Vec<Value>,
    pub(super) atoms: HashTable<Str>,
    pub(super) hasher: RandomState,
}

#[inline(always)]
fn entry<T>(entries: &[T], index: u32) -> &T {
    entries.get((index ^ BUILT_IN) as usize).unwrap_or_else(|| &entries[0])
}

impl Fixed {
    /// Holds all that [`super::known`] names, with the prototypes and constructors still empty.
    pub fn new() -> Self {
        let mut fixed = Self {
            objects: Vec::with_capacity(1024),
            strings: Vec::with_capacity(1024),
            long_texts: Vec::new(),
            shapes: Vec::with_capacity(256),
            cells: Vec::new(),
            atoms: HashTable::with_capacity(1024),
            hasher: RandomState::default(),
        };
        (0..=255).for_each(|unit| _ = fixed.intern(&[unit]));
        name::ALL.iter().for_each(|(_, text)| _ = fixed.intern(text.as_bytes()));
        for (_, text) in symbol::ALL {
            let description = fixed.key(&format!("Symbol.{text}")).value();
            fixed.cells.push(description);
        }
        let roots = proto::ALL.iter().map(|(prototype, _)| *prototype).chain([proto::FUNCTION]);
        fixed.shapes.extend(roots.map(|prototype| Shape { prototype: prototype.value(), layout: Layout::Empty }));
        fixed.add_shapes(proto::FUNCTION, [name::LENGTH, name::NAME], Attrs::CONFIGURABLE);
        fixed.add_shapes(proto::OBJECT, [name::VALUE, name::DONE], Attrs::ALL);
        for prototype in [proto::OBJECT, proto::FUNCTION] {
            proto::ALL.iter().for_each(|_| _ = fixed.add(ShapeId::root(prototype), Vec::new(), Kind::Plain));
        }
        fixed
    }

    fn add_shapes(&mut self, prototype: Obj, keys: [Key; 2], attrs: Attrs) {
        keys.into_iter().zip(0..).fold(ShapeId::root(prototype), |parent, (key, slot)| {
            self.add_shape(Shape { prototype: prototype.value(), layout: Layout::Added { parent, key, attrs, slot } })
        });
    }

    fn add_shape(&mut self, shape: Shape) -> ShapeId {
        self.shapes.push(shape);
        ShapeId(BUILT_IN | (self.shapes.len() as u32 - 1))
    }

    #[inline(always)]
    pub fn object(&self, object: Obj) -> &Object {
        entry(&self.objects, object.0)
    }

    #[inline(always)]
    pub(super) fn string(&self, string: Str) -> &StringData {
        entry(&self.strings, string.0)
    }

    #[inline(always)]
    pub(super) fn shape(&self, shape: ShapeId) -> &Shape {
        entry(&self.shapes, shape.0)
    }

    pub(super) fn long_text(&self, buffer: u32) -> Text<'_> {
        Text::Narrow(self.long_texts.get((buffer ^ BUILT_IN) as usize).map_or(&[], |text| text))
    }

    fn bytes(&self, string: Str) -> &[u8] {
        match &self.string(string).body {
            Body::Inline { length, units } => &units[..usize::from(*length)],
            Body::InlineWide { .. } => &[],
            Body::Slice { buffer, .. } => &self.long_texts[(buffer ^ BUILT_IN) as usize],
        }
    }

    fn find(&self, text: &[u8]) -> Option<Str> {
        self.atoms.find(self.hasher.hash_one(text), |&atom| self.bytes(atom) == text).copied()
    }

    fn intern(&mut self, text: &[u8]) -> Str {
        if let Some(atom) = self.find(text) {
            return atom;
        }
        let atom = Str(BUILT_IN | self.strings.len() as u32);
        let body = Body::inline(text, &[]).unwrap_or_else(|| {
            self.long_texts.push(text.into());
            Body::Slice { buffer: BUILT_IN | (self.long_texts.len() as u32 - 1), start: 0, length: text.len() as u32 }
        });
        self.strings.push(StringData { atom: atom.0, body });
        let mut atoms = std::mem::take(&mut self.atoms);
        atoms.insert_unique(self.hasher.hash_one(text), atom, |&other| self.hasher.hash_one(self.bytes(other)));
        self.atoms = atoms;
        atom
    }

    /// `name` must be ASCII and no array index.
    pub fn key(&mut self, name: &str) -> Key {
        Key(self.intern(name.as_bytes()).value())
    }

    pub fn add(&mut self, shape: ShapeId, slots: Vec<Value>, kind: Kind) -> Obj {
        self.objects.push(Object::new(shape, slots, kind));
        Obj(BUILT_IN | (self.objects.len() as u32 - 1))
    }

    pub fn object_mut(&mut self, object: Obj) -> &mut Object {
        &mut self.objects[(object.0 ^ BUILT_IN) as usize]
    }

    /// The object's own dictionary, made now if it had a shared shape.
    fn own_shape(&mut self, object: Obj) -> &mut Shape {
        let mut id = self.object(object).shape;
        if !matches!(self.shape(id).layout, Layout::Dictionary(_)) {
            let mut table = Box::<Table>::default();
            if id == ShapeId::NATIVE_FUNCTION {
                [name::LENGTH, name::NAME]
                    .iter()
                    .for_each(|key| table.push(key.value(), Attrs::CONFIGURABLE.to_value()));
            }
            id = self.add_shape(Shape { prototype: self.shape(id).prototype, layout: Layout::Dictionary(table) });
            self.object_mut(object).shape = id;
        }
        &mut self.shapes[(id.0 ^ BUILT_IN) as usize]
    }

    /// Adds a property that the object does not have yet.
    pub fn define(&mut self, object: Obj, key: Key, value: Value, attrs: Attrs) {
        if let Layout::Dictionary(table) = &mut self.own_shape(object).layout {
            table.push(key.value(), attrs.to_value());
        }
        self.object_mut(object).slots.push(value);
    }

    pub fn set_prototype(&mut self, object: Obj, prototype: Value) {
        self.own_shape(object).prototype = prototype;
    }

    pub fn own_member(&self, object: Obj, name: &str) -> Option<Value> {
        let (key, data) = (self.find(name.as_bytes())?.value(), self.object(object));
        let Layout::Dictionary(table) = &self.shape(data.shape).layout else { return None };
        data.slots.get(table.position(key)?).copied()
    }

    /// The value of an own or inherited property.
    pub fn member(&self, object: Obj, name: &str) -> Option<Value> {
        self.own_member(object, name)
            .or_else(|| self.member(self.shape(self.object(object).shape).prototype.as_object()?, name))
    }
}
