//! Mark-and-sweep collection. It runs only while the machine is unwound, so Rust temporaries need no rooting.

use super::strings::{Body, Buffer};
use super::{BUILT_IN, Captures, Heap, Kind, Layout, Object, Shape, ShapeId, Str, StringData, Value};

/// Something that holds values.
pub(crate) trait Trace {
    fn trace(&self, marker: &mut Marker);
}

impl Trace for Value {
    #[inline(always)]
    fn trace(&self, marker: &mut Marker) {
        if self.as_number().is_none() {
            marker.mark(*self);
        }
    }
}

impl<T: Trace> Trace for [T] {
    #[inline]
    fn trace(&self, marker: &mut Marker) {
        self.iter().for_each(|item| item.trace(marker));
    }
}

pub(crate) struct Marker<'a> {
    heap: &'a Heap,
    objects: Vec<bool>,
    strings: Vec<bool>,
    buffers: Vec<bool>,
    cells: Vec<bool>,
    shapes: Vec<bool>,
    /// Marked, and yet to be looked into.
    pending: Vec<Value>,
    bytes: usize,
    /// False once an index has pointed nowhere, which only a damaged snapshot can cause.
    sound: bool,
}

/// True the first time.
#[inline(always)]
fn visit(marks: &mut [bool], index: u32, sound: &mut bool) -> bool {
    match marks.get_mut(index as usize) {
        Some(mark) => !std::mem::replace(mark, true),
        None => {
            *sound &= index & BUILT_IN != 0;
            false
        }
    }
}

impl Marker<'_> {
    #[inline]
    fn mark(&mut self, value: Value) {
        if let Some(string) = value.as_string() {
            self.mark_string(string);
        } else if let Some(object) = value.as_object().or(value.as_accessor()) {
            if visit(&mut self.objects, object.0, &mut self.sound) {
                self.pending.push(object.value());
            }
        } else if let Some(cell) = value.as_cell().or(value.as_symbol().map(|symbol| symbol.cell()))
            && visit(&mut self.cells, cell, &mut self.sound)
        {
            self.pending.push(Value::cell(cell));
        }
    }

    #[inline]
    fn mark_string(&mut self, mut string: Str) {
        while visit(&mut self.strings, string.0, &mut self.sound) {
            let data = self.heap.string_data(string);
            self.bytes += size_of::<StringData>();
            if let Body::Slice { buffer, length, .. } = data.body {
                self.sound &= self.heap.text(string).len() == length as usize;
                if visit(&mut self.buffers, buffer, &mut self.sound) {
                    self.bytes += size_of::<Buffer>() + self.heap.buffers.items[buffer as usize].text.bytes();
                }
            }
            string = data.atom().unwrap_or(string);
        }
    }

    #[inline]
    fn mark_shape(&mut self, mut id: ShapeId) {
        while visit(&mut self.shapes, id.0, &mut self.sound) {
            let shape = self.heap.shape(id);
            self.bytes += shape.bytes();
            shape.prototype.trace(self);
            match &shape.layout {
                Layout::Empty => {}
                Layout::Dictionary(table) => table.iter().for_each(|(key, _)| key.trace(self)),
                &Layout::Added { parent, key, slot, .. } => {
                    key.value().trace(self);
                    self.sound &= match self.heap.shape(parent).layout {
                        Layout::Added { slot: before, .. } => before.checked_add(1) == Some(slot),
                        _ => slot == 0,
                    };
                    id = parent;
                }
            }
        }
    }

    fn mark_object(&mut self, object: &Object) {
        self.bytes += object.bytes();
        self.mark_shape(object.shape);
        object.slots.trace(self);
        match &object.kind {
            Kind::Array(items) => items.trace(self),
            Kind::Closure { captures, .. } => captures.values().trace(self),
            Kind::Bound(values) | Kind::Record(_, values) => values.trace(self),
            Kind::Boxed(value) | Kind::Resolver { promise: value, .. } => value.trace(self),
            Kind::Promise(promise) => promise.trace(self),
            Kind::Generator(coroutine) => coroutine.trace(self),
            Kind::Table(_, table) => table.iter().for_each(|entry| <[Value; 2]>::from(entry).trace(self)),
            &Kind::Accessor { get, set } => [get, set].trace(self),
            Kind::Plain | Kind::SparseArray { .. } | Kind::Native(_) | Kind::Tool(_) => {}
            Kind::Error(_) | Kind::Date(_) | Kind::Unknown => {}
        }
    }

    /// Counts memory that is held outside the heap, such as the slots of a paused frame.
    pub fn count(&mut self, bytes: usize) {
        self.bytes += bytes;
    }
}

impl Object {
    #[inline(always)]
    pub(super) fn bytes(&self) -> usize {
        let inner = match &self.kind {
            Kind::Array(items) => items.bytes(),
            Kind::Closure { captures: Captures::Many(values), .. } => size_of_val(&**values),
            Kind::Bound(values) | Kind::Record(_, values) => size_of_val(&**values),
            Kind::Table(_, table) => table.bytes(),
            Kind::Promise(_) | Kind::Generator(_) | Kind::Error(_) => 96,
            _ => 0,
        };
        size_of::<Self>() + self.slots.capacity() * size_of::<Value>() + inner
    }
}

impl Shape {
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + if let Layout::Dictionary(table) = &self.layout { table.bytes() } else { 32 }
    }
}

impl Heap {
    /// Frees all that `roots` cannot reach. False if something pointed nowhere.
    pub fn collect(&mut self, roots: &dyn Trace) -> bool {
        let mut marker = Marker {
            heap: self,
            objects: vec![false; self.objects.items.len()],
            strings: vec![false; self.strings.items.len()],
            buffers: vec![false; self.buffers.items.len()],
            cells: vec![false; self.cells.items.len()],
            shapes: vec![false; self.shapes.items.len()],
            pending: Vec::new(),
            bytes: 0,
            sound: true,
        };
        roots.trace(&mut marker);
        self.pinned.trace(&mut marker);
        self.pinned_shapes.iter().for_each(|&shape| marker.mark_shape(shape));
        while let Some(value) = marker.pending.pop() {
            match value.as_object() {
                Some(object) => marker.mark_object(self.object(object)),
                None => {
                    marker.bytes += size_of::<Value>();
                    self.cell(value.payload()).trace(&mut marker);
                }
            }
        }
        let Marker { objects, strings, buffers, cells, shapes, bytes, sound, .. } = marker;
        let live = |marks: &[bool], index: u32| marks.get(index as usize) == Some(&true);
        self.atoms.retain(|atom| live(&strings, atom.0));
        self.transitions.retain(|_, shape| live(&shapes, shape.0));
        self.objects.sweep(&objects);
        self.strings.sweep(&strings);
        self.buffers.sweep(&buffers);
        self.cells.sweep(&cells);
        self.shapes.sweep(&shapes);
        self.caches.clear();
        self.collections += 1;
        self.note_live_bytes(bytes);
        sound
    }

    /// Builds the indexes that a snapshot leaves out. `atoms` are the strings that were interned.
    pub fn reindex(&mut self, atoms: &[u32]) {
        for &atom in atoms {
            self.add_atom(self.hash_text(self.text(Str(atom))), Str(atom));
        }
        let shapes = self.shapes.items.iter().zip(0..);
        // A free place looks like the empty shape with no prototype, and such a root serves as well as any other.
        self.transitions.extend(shapes.filter_map(|(shape, id)| Some((shape.transition()?, ShapeId(id)))));
    }

    pub fn interned(&self) -> Vec<u32> {
        let mut atoms: Vec<u32> = self.atoms.iter().map(|atom| atom.0).collect();
        atoms.sort_unstable();
        atoms
    }
}
