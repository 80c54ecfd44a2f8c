//! Making a string or an object out of others, as templates and spreads do.

use std::convert::Infallible;

use super::{Attrs, Heap, Key, Kind, LONG_STRING, Layout, Obj, ShapeId, Str, Type, Value, name};

impl Heap {
    /// The parts as text, one after another. `None` if one is an object or a symbol, or the result is too large.
    #[inline]
    pub fn interpolate(&mut self, parts: &[Value]) -> Option<Str> {
        let short = |part: &Value| match part.as_string() {
            Some(string) => self.string_length(string) < LONG_STRING,
            None => part.as_number().is_some(),
        };
        if !parts.iter().all(short) {
            // A long part may be able to grow in place.
            return parts.iter().try_fold(name::EMPTY.as_str(), |text, &part| {
                let part = self.primitive_string(part)?;
                self.concat(text, part)
            });
        }
        let text = self.build_string::<Infallible>(|heap, text| {
            for part in parts {
                match part.as_string() {
                    Some(string) => text.push(heap.text(string)),
                    None => text.push_number(part.as_number().unwrap_or_default()),
                }
            }
            Ok(())
        });
        text.ok()
    }

    /// Copies enumerable own properties to an object that was just made. False, with nothing changed, if that takes
    /// the slow path.
    pub fn copy_properties(&mut self, target: Obj, source: Value, except: &[Key]) -> bool {
        let source = match source.unpack() {
            Type::Object(source) => source,
            Type::String(_) | Type::Unknown => return false,
            _ => return true,
        };
        let data = self.object(source);
        if data.shape == ShapeId::BARE_FUNCTION
            || matches!(data.kind, Kind::Promise(_))
            || !self.fits(self.list_bytes(source))
        {
            return false;
        }
        if except.is_empty() && self.object(target).shape == ShapeId::OBJECT && self.is_literal(source) {
            let (shape, slots) = (data.shape, data.slots.clone());
            self.account(size_of_val(slots.as_slice()));
            return self.object_mut(target).map(|target| (target.shape, target.slots) = (shape, slots)).is_some();
        }
        let mut entries = Vec::with_capacity(data.slots.len());
        self.list_entries(source, true, &mut entries);
        if entries.iter().any(|(_, value)| value.as_accessor().is_some()) {
            return false;
        }
        entries
            .into_iter()
            .filter(|(key, _)| !except.contains(key))
            .for_each(|(key, value)| self.init(target, key, value));
        true
    }

    /// Whether an object literal could have made it.
    fn is_literal(&self, object: Obj) -> bool {
        let mut shape = self.object(object).shape;
        while let Layout::Added { parent, key, attrs: Attrs::ALL, .. } = self.shape(shape).layout
            && !key.is_private()
        {
            shape = parent;
        }
        shape == ShapeId::OBJECT && matches!(self.object(object).kind, Kind::Plain)
    }
}
