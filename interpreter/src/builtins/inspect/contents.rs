//! The entries that come before an object's properties: elements, pairs, or the state of a promise.

use super::primitive::{more, plural};
use super::printer::Printer;
use crate::heap::{Class, Key, Kind, Obj, Value};
use crate::vm::Walk;

impl Printer<'_, '_> {
    pub fn array_length(&self, array: Obj) -> usize {
        match &self.vm.heap.object(array).kind {
            Kind::Array(items) => items.len(),
            Kind::SparseArray { length, .. } => *length as usize,
            _ => 0,
        }
    }

    /// Whether the object is complete without [`Printer::contents`].
    pub fn is_empty(&self, object: Obj) -> bool {
        match &self.vm.heap.object(object).kind {
            Kind::Table(Class::Map | Class::Set, table) => table.len() == 0,
            Kind::Table(..) | Kind::Promise(_) | Kind::Record(Class::MapIterator | Class::SetIterator, _) => false,
            Kind::Record(Class::Url, _) => false,
            _ => self.array_length(object) == 0 && self.search_params(object).is_empty(),
        }
    }

    pub fn contents(&mut self, object: Obj, level: i32) -> Vec<String> {
        match *self.vm.heap.kind(object.value()) {
            Kind::Array(_) | Kind::SparseArray { .. } => self.elements(object, level),
            Kind::Table(class @ (Class::Map | Class::Set), _) => {
                self.pairs(object.value(), 0, |printer, (key, value)| {
                    let key = printer.inner(key, level);
                    if class == Class::Set { key } else { format!("{key} => {}", printer.inner(value, level)) }
                })
            }
            Kind::Record(Class::Url, _) => self.url_parts(object, level),
            Kind::Record(Class::UrlSearchParams, _) => self.search_pairs(object, level),
            Kind::Table(..) => vec!["<items unknown>".into()],
            Kind::Record(Class::MapIterator | Class::SetIterator, ref fields)
                if let [table, cursor, walk] = **fields =>
            {
                self.pairs(table, cursor.as_number().unwrap_or_default() as u64, |printer, (key, value)| {
                    printer.upcoming([key, value], walk, level)
                })
            }
            Kind::Promise(ref promise) => vec![match promise.outcome {
                None => "<pending>".into(),
                Some(Ok(value)) => self.inner(value, level),
                Some(Err(reason)) => format!("<rejected> {}", self.inner(reason.thrown().unwrap_or_default(), level)),
            }],
            _ => Vec::new(),
        }
    }

    /// The entries of a map or a set from `cursor` on. A set's values are its keys.
    fn pairs(
        &mut self,
        table: Value,
        cursor: u64,
        show: impl FnMut(&mut Self, (Value, Value)) -> String,
    ) -> Vec<String> {
        let Kind::Table(class, table) = self.vm.heap.kind(table) else { return Vec::new() };
        let rest = std::iter::successors(table.next(cursor), |entry| table.next(entry.0));
        let total = if cursor == 0 { table.len() } else { rest.clone().count() };
        let pair = |(_, key, value)| (key, if *class == Class::Set { key } else { value });
        let pairs: Vec<_> = rest.take(self.options.most_items).map(pair).collect();
        self.vm.heap.spend(4 * if cursor == 0 { pairs.len() } else { total } as u64);
        self.list(total, usize::MAX, pairs, show)
    }

    /// What an iterator will give for an entry.
    fn upcoming(&mut self, pair @ [key, value]: [Value; 2], walk: Value, level: i32) -> String {
        if walk != (Walk::Entries as u32).into() {
            return self.inner(if walk == (Walk::Keys as u32).into() { key } else { value }, level);
        }
        let pair = pair.map(|part| self.inner(part, level));
        self.indent += 2;
        let text = self.enclose("", "[", &pair, level, true);
        self.indent -= 2;
        text
    }

    fn elements(&mut self, array: Obj, level: i32) -> Vec<String> {
        let (length, most) = (self.array_length(array), self.options.most_items);
        let present: Vec<usize> = match &self.vm.heap.object(array).kind {
            Kind::Array(items) => (0..length).filter(|&at| items.at(at) != Some(Value::EMPTY)).take(most).collect(),
            _ => self.vm.heap.own_keys(array).iter().filter_map(|(key, _)| Some(key.as_index()? as usize)).collect(),
        };
        let (mut entries, mut next) = (Vec::new(), 0);
        let mut present = present.into_iter().peekable();
        while next < length && entries.len() < most && !self.is_spent() {
            if present.next_if_eq(&next).is_some() {
                let element = self.vm.heap.own(array, Key::index(next as u32)).map(|property| property.value);
                entries.push(self.inner(element.unwrap_or_default(), level));
                next += 1;
            } else {
                let holes = present.peek().unwrap_or(&length) - next;
                self.vm.heap.spend(holes.min(crate::heap::LONGEST_BLANK_ARRAY) as u64);
                entries.push(format!("<{holes} empty item{}>", plural(holes)));
                next += holes;
            }
        }
        entries.extend((next < length).then(|| more(length - next, "item")));
        entries
    }
}
