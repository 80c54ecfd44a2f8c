//! The entries of a `URL` and of `URLSearchParams`, which are no properties of theirs.

use super::printer::Printer;
use crate::heap::{Class, Kind, Obj, Value, proto};
use crate::realm::realm;
use crate::vm::Args;

const URL_PARTS: [&str; 12] = [
    "href",
    "origin",
    "protocol",
    "username",
    "password",
    "host",
    "hostname",
    "port",
    "pathname",
    "search",
    "searchParams",
    "hash",
];

impl Printer<'_, '_> {
    pub fn url_parts(&mut self, url: Obj, level: i32) -> Vec<String> {
        self.list(URL_PARTS.len(), usize::MAX, URL_PARTS, |printer, name| {
            let part = printer.url_part(url, name).unwrap_or_default();
            format!("{name}: {}", printer.inner(part, level))
        })
    }

    /// The built-in getters of a URL run no script code.
    fn url_part(&mut self, url: Obj, name: &str) -> Option<Value> {
        let (getter, _) = self.vm.heap.accessor(realm().fixed.own_member(proto::URL, name)?)?;
        let &Kind::Native(index) = self.vm.heap.kind(getter) else { return None };
        realm().native(index)(self.vm, &Args::new(url.value(), &[])).ok()
    }

    /// Names and values in turn. Empty for any other object.
    pub fn search_params(&self, object: Obj) -> &[Value] {
        let list = self.vm.heap.record(object.value(), Class::UrlSearchParams).and_then(<[Value]>::first);
        list.and_then(|&list| self.vm.heap.items(list)).map_or(&[], |items| items)
    }

    pub fn search_pairs(&mut self, object: Obj, level: i32) -> Vec<String> {
        let pairs = self.search_params(object).as_chunks::<2>().0.to_vec();
        self.list(pairs.len(), usize::MAX, pairs, |printer, pair| {
            pair.map(|part| printer.inner(part, level)).join(" => ")
        })
    }
}
