//! The names of other files. Each file that a name can stand for becomes a link, and is loaded before the run.

use std::io::ErrorKind;

use super::Parser;
use crate::cascada::link::path_of;
use crate::cascada::tree::{Expr, Kind, Link, Name};
use crate::script::quote;
use crate::sources::{At, unreadable};

const UNKNOWN: &str = "Files are loaded before the run, so the name must be in quotes, a variable that was set to \
    such names, a choice such as `\"a.njk\" if condition else \"b.njk\"`, or a pattern with an extension, such as \
    `\"parts/\" ~ kind ~ \".njk\"`";

/// Each computed name may stand for many files.
const MAX_LINKS: usize = 100_000;

/// How a statement uses the file that it names.
#[derive(Clone, Copy)]
struct Usage {
    tag: &'static str,
    ignore_missing: bool,
    is_certain: bool,
}

impl Parser<'_, '_> {
    /// An expression that gives a file, and for an `include` the words `ignore missing`.
    pub(super) fn file_name(&mut self, tag: &'static str) -> Option<Expr> {
        let name = self.expression()?;
        let ignore_missing = tag == "include" && self.eat("ignore");
        if ignore_missing {
            self.expect("missing")?;
        }
        let is_certain = self.open.is_empty() && name.as_text().is_some();
        self.file(name, Usage { tag, ignore_missing, is_certain })
    }

    fn file(&mut self, name: Expr, usage: Usage) -> Option<Expr> {
        match &name.kind {
            Kind::Choice => {
                let mut parts = name.operands.into_iter();
                let operands = [parts.next()?, self.file(parts.next()?, usage)?, self.file(parts.next()?, usage)?];
                Some(Expr::new(name.at, Kind::Choice, operands.into()))
            }
            Kind::Text(text) if !text.is_empty() => Some(self.link(name.at, text.clone(), usage)),
            _ if self.tree.links.len() > MAX_LINKS => {
                self.refuse(name.at, format!("This file names others more than {MAX_LINKS} times"))
            }
            Kind::Name(variable) if let Some(texts) = self.texts.get(variable) => {
                let names = texts.iter().cloned().collect();
                Some(self.pick(name, names, usage, "undefined"))
            }
            _ => self.pattern(name, usage),
        }
    }

    pub(super) fn note_texts(&mut self, variable: &str, value: &Expr) {
        match &value.kind {
            Kind::Choice => value.operands.iter().skip(1).for_each(|value| self.note_texts(variable, value)),
            Kind::Text(text) if !text.is_empty() => {
                _ = self.texts.entry(variable.into()).or_default().insert(text.clone())
            }
            _ => {}
        }
    }

    /// The file among `names` that `name` gives. `pattern` is code for the further arguments of `$fileNamed`.
    fn pick(&mut self, name: Expr, names: Vec<String>, usage: Usage, pattern: &str) -> Expr {
        let (at, files) = (name.at, names.iter().map(|text| self.link(name.at, text.clone(), usage)).collect());
        Expr::helper(at, "$fileNamed", vec![name, Expr::new(at, Kind::Map(names), files), Expr::constant(at, pattern)])
    }

    fn link(&mut self, at: At, text: String, Usage { tag, ignore_missing, is_certain }: Usage) -> Expr {
        self.tree.links.push(Link { name: Name { text, at }, tag, ignore_missing, is_certain, wanted: Vec::new() });
        Expr::leaf(at, Kind::File(self.tree.links.len() - 1))
    }

    /// A computed name between two texts, which picks among the files of one folder that start and end so.
    fn pattern(&mut self, name: Expr, usage: Usage) -> Option<Expr> {
        let (at, start, end) = (name.at, edge(&name, <[_]>::first), edge(&name, <[_]>::last));
        // Without an extension it would take in whatever lies there, such as `.env`.
        if end.contains('/') || end.rsplit_once('.').is_none_or(|(_, extension)| extension.is_empty()) {
            return self.refuse(at, UNKNOWN);
        }
        let folder = &start[..start.rfind('/').map_or(0, |slash| slash + 1)];
        let path = path_of(self.sources.options, folder, self.sources.main(), self.file);
        let mut names = match self.sources.options.loader.list(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => return self.refuse(at, unreadable(&path, &error)),
            listed => listed.unwrap_or_default(),
        };
        names.iter_mut().for_each(|name| name.insert_str(0, folder));
        names.retain(|name| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)));
        names.sort();
        if names.is_empty() && !usage.ignore_missing {
            return self.refuse(at, format!("No file has a name like \"{start}*{end}\""));
        }
        let missing = if usage.ignore_missing { "$outputs" } else { "undefined" };
        let pattern = format!("{}, {}, {missing}", quote(start), quote(end));
        Some(self.pick(name, names, usage, &pattern))
    }
}

/// The text at one end of a chain that joins texts.
fn edge(name: &Expr, pick: fn(&[Expr]) -> Option<&Expr>) -> &str {
    match &name.kind {
        Kind::Chain(operators) if operators.iter().all(|operator| operator.starts_with('+')) => {
            pick(&name.operands).map_or("", |operand| edge(operand, pick))
        }
        _ => name.as_text().unwrap_or_default(),
    }
}
