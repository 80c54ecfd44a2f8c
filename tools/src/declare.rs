//! Writes tools and types as TypeScript declarations.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;

use crate::json::quote;
use crate::{Catalog, Lookup, Named, Object, Type, alias};

/// Words that cannot name a function, a namespace or a parameter.
const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else enum \
    eval export extends false finally for function if implements import in instanceof interface let new null package \
    private protected public return static super switch this throw true try typeof var void while with yield";
/// Types that a schema's own names must not hide.
const BUILT_IN: &str =
    "Array AsyncIterable Boolean Date Error Function Map Number Object Parameters Promise Record Set String Symbol";

/// Builds one TypeScript text. Each named type is declared once, however many tools and variables use it.
#[derive(Debug, Default)]
pub struct Declarations {
    text: String,
    /// The name given to each reference. Holding the reference keeps its id from being reused.
    given: HashMap<(usize, String), (String, Named)>,
    /// The types declared so far, by their schema's name and text.
    declared: HashMap<(String, String), Vec<(String, Named)>>,
    /// How often each name has been wanted.
    taken: HashMap<String, usize>,
    pending: VecDeque<(String, Named)>,
}

impl Declarations {
    /// An empty text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares the tools whose index is `chosen`, less hidden ones, under spellings that work in the whole catalog.
    pub fn tools(&mut self, catalog: &Catalog, chosen: impl Fn(usize) -> bool) {
        let shown = |index| catalog.get(index).is_some_and(|spec| !spec.hidden) && chosen(index);
        for (name, member) in catalog.root().members() {
            let text = match Entry::of(name, member, &shown) {
                None => continue,
                Some(entry) if entry.is_declarable() => self.namespace(catalog, &entry, "", None),
                Some(entry) if is_binding(&entry.name) && entry.tool.is_none() => {
                    format!("declare const {}: {};\n", entry.name, self.methods(catalog, &entry.members, ""))
                }
                Some(entry) => format!("declare const globalThis: {};\n", self.methods(catalog, &[entry], "")),
            };
            self.text += &text;
        }
    }

    /// Declares a variable, with a `keyword` such as `const` or `let`.
    pub fn variable(&mut self, keyword: &str, name: &str, ty: &Type, description: &str) {
        let ty = self.write(ty, "");
        self.text += &format!("{}declare {keyword} {name}: {ty};\n", comment(description, ""));
    }

    /// The text so far, after the named types that it adds. Later text can use those without declaring them again.
    pub fn finish(&mut self) -> String {
        let mut text = String::new();
        while let Some((name, named)) = self.pending.pop_front() {
            let description = named.schema()["description"].as_str().unwrap_or_default();
            text += &format!("{}type {name} = {};\n", comment(description, ""), self.write(named.target(), ""));
        }
        text + &std::mem::take(&mut self.text)
    }

    /// `twin` names a neighbour that takes the same options.
    fn namespace(&mut self, catalog: &Catalog, entry: &Entry, indent: &str, twin: Option<&str>) -> String {
        let keyword = if indent.is_empty() { "declare" } else { "export" };
        let mut text = String::new();
        if let Some(tool) = entry.tool {
            text += &self.function(catalog, tool, &format!("{keyword} function {}", entry.name), indent, twin);
        }
        if !entry.members.is_empty() {
            let inner = format!("{indent}  ");
            let members: String = (entry.members.iter().enumerate())
                .map(|(at, member)| self.namespace(catalog, member, &inner, member.twin(&entry.members[..at], catalog)))
                .collect();
            text += &format!("{indent}{keyword} namespace {} {{\n{members}{indent}}}\n", entry.name);
        }
        text
    }

    /// A namespace as an object type, which can hold names such as `delete` and `"get-user"`.
    fn methods(&mut self, catalog: &Catalog, entries: &[Entry], indent: &str) -> String {
        let inner = format!("{indent}  ");
        let mut text = String::from("{\n");
        for entry in entries {
            // Unquoted, `new(...)` would declare a constructor.
            let name = if entry.name == "new" { quote("new") } else { key(&entry.name) };
            text += &match entry.tool {
                Some(tool) => self.function(catalog, tool, &name, &inner, None),
                None => format!("{inner}{name}: {};\n", self.methods(catalog, &entry.members, &inner)),
            };
        }
        text + indent + "}"
    }

    fn function(&mut self, catalog: &Catalog, index: usize, head: &str, indent: &str, twin: Option<&str>) -> String {
        let (Some(spec), Some(signature)) = (catalog.get(index), catalog.signature(index)) else { return "".into() };
        let last_required = signature.parameters.iter().rposition(|parameter| parameter.required);
        let mut description = spec.description.trim().to_owned();
        let mut parameters = Vec::new();
        for (at, parameter) in signature.parameters.iter().enumerate() {
            let name = alias(&parameter.name);
            let name = if is_binding(&name) { name } else { name + "_" };
            if !parameter.description.is_empty() {
                description += &format!("\n@param {name} {}", parameter.description);
            }
            let optional = if Some(at) > last_required { "?" } else { "" };
            let ty = match twin {
                Some(twin) => format!("Parameters<typeof {twin}>[0]"),
                None => self.write(&parameter.ty, indent),
            };
            parameters.push(format!("{name}{optional}: {ty}"));
        }
        let output = self.write(&signature.output, indent);
        format!("{}{indent}{head}({}): {output};\n", comment(&description, indent), parameters.join(", "))
    }

    fn write(&mut self, ty: &Type, indent: &str) -> String {
        Writer { name: &mut |named| self.name(named), comments: true }.write(ty, indent)
    }

    fn name(&mut self, named: &Named) -> String {
        let id = (named.id().0, named.id().1.to_owned());
        if let Some((name, _)) = self.given.get(&id) {
            return name.clone();
        }
        // A schema's root and its entry under `$defs` elsewhere differ only in these keywords.
        let keywords = named.schema().as_object().into_iter().flatten();
        let keywords = keywords.filter(|(key, _)| !matches!(key.as_str(), "title" | "$defs" | "$schema"));
        let text = keywords.map(|(key, value)| format!("{key}{value}")).collect();
        let alike = self.declared.entry((named.name().to_owned(), text)).or_default();
        let name = match alike.iter().find(|(_, other)| same(named, other)) {
            Some((name, _)) => name.clone(),
            None => {
                let name = fresh_name(named.name(), &mut self.taken);
                alike.push((name.clone(), named.clone()));
                self.pending.push_back((name.clone(), named.clone()));
                name
            }
        };
        self.given.insert(id, (name.clone(), named.clone()));
        name
    }
}

fn fresh_name(wanted: &str, taken: &mut HashMap<String, usize>) -> String {
    let mut name = alias(wanted.trim());
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    if name.is_empty() || BUILT_IN.split(' ').any(|word| word == name) {
        name += "Type";
    }
    loop {
        let count = taken.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 {
            return name;
        }
        name += &count.to_string();
    }
}

/// Whether two references read the same, and so do all that they refer to.
fn same(a: &Named, b: &Named) -> bool {
    let unfold = |named: &Named| {
        let mut inner = Vec::new();
        let name = &mut |named: &Named| {
            inner.push(named.clone());
            named.name().to_owned()
        };
        (Writer { name, comments: false }.write(named.target(), ""), inner)
    };
    let (mut seen, mut pending) = (HashSet::new(), vec![(a.clone(), b.clone())]);
    while let Some((a, b)) = pending.pop() {
        if seen.insert((a.id().1.to_owned(), b.id().1.to_owned())) {
            let ((a_text, a_inner), (b_text, b_inner)) = (unfold(&a), unfold(&b));
            if a_text != b_text {
                return false;
            }
            pending.extend(a_inner.into_iter().zip(b_inner));
        }
    }
    true
}

/// The shown part of the tree of names.
struct Entry {
    name: String,
    tool: Option<usize>,
    members: Vec<Entry>,
}

impl Entry {
    fn of(name: String, place: &Lookup, shown: &impl Fn(usize) -> bool) -> Option<Self> {
        let members: Vec<_> = place.members().filter_map(|(name, member)| Self::of(name, member, shown)).collect();
        let tool = place.tool().filter(|&index| shown(index));
        (tool.is_some() || !members.is_empty()).then_some(Self { name, tool, members })
    }

    /// For a script that passes its options on, as `llm.streamText` does: an earlier tool with the same ones.
    /// They are long, and every prompt would hold them twice.
    fn twin<'e>(&self, earlier: &'e [Entry], catalog: &Catalog) -> Option<&'e str> {
        let spec = |entry: &Entry| catalog.get(entry.tool?).filter(|spec| spec.positional.is_none());
        let own = spec(self).filter(|spec| spec.script.is_some() && spec.nested.is_none())?;
        Some(&earlier.iter().find(|other| spec(other).is_some_and(|other| other.input == own.input))?.name)
    }

    fn is_declarable(&self) -> bool {
        is_binding(&self.name) && self.members.iter().all(Self::is_declarable)
    }
}

struct Writer<'a> {
    name: &'a mut dyn FnMut(&Named) -> String,
    comments: bool,
}

impl Writer<'_> {
    fn write(&mut self, ty: &Type, indent: &str) -> String {
        let mut join = |types: &[Type], by| types.iter().map(|ty| self.write(ty, indent)).collect::<Vec<_>>().join(by);
        match ty {
            Type::Unknown => "unknown".into(),
            Type::Never => "never".into(),
            Type::Null => "null".into(),
            Type::Boolean => "boolean".into(),
            Type::Number | Type::Integer => "number".into(),
            Type::String => "string".into(),
            Type::Date => "Date".into(),
            Type::Literal(value) => one_line(value.to_string()),
            Type::Array(item) if matches!(**item, Type::Union(_)) => format!("({})[]", self.write(item, indent)),
            Type::Array(item) => self.write(item, indent) + "[]",
            Type::Tuple(items) => format!("[{}]", join(items, ", ")),
            Type::Union(members) => join(members, " | "),
            Type::Object(object) if let Some(item) = &object.yields => {
                let stream = format!("AsyncIterable<{}>", self.write(item, indent));
                if object.fields.is_empty() { stream } else { format!("{stream} & {}", self.object(object, indent)) }
            }
            Type::Object(object) => self.object(object, indent),
            Type::Named(named) => (self.name)(named),
        }
    }

    fn object(&mut self, object: &Object, indent: &str) -> String {
        if object.fields.is_empty() {
            return object
                .rest
                .as_ref()
                .map_or("{}".into(), |rest| format!("Record<string, {}>", self.write(rest, indent)));
        }
        let inner = format!("{indent}  ");
        let mut members = Vec::new();
        for (name, field) in &object.fields {
            let comment = if self.comments { comment(&field.description, &inner) } else { String::new() };
            let optional = if field.required { "" } else { "?" };
            members.push((comment, format!("{}{optional}: {}", key(name), self.write(&field.ty, &inner))));
        }
        if let Some(rest) = &object.rest {
            members.push((String::new(), format!("[key: string]: {}", self.write(rest, &inner))));
        }
        if members.iter().all(|(comment, member)| comment.is_empty() && !member.contains('\n')) {
            return format!("{{ {} }}", members.into_iter().map(|(_, member)| member).collect::<Vec<_>>().join("; "));
        }
        let lines: String = members.iter().map(|(comment, member)| format!("{comment}{inner}{member};\n")).collect();
        format!("{{\n{lines}{indent}}}")
    }
}

/// The type on one line, with references by name.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Writer { name: &mut |named| alias(named.name()), comments: false }.write(self, ""))
    }
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty() && alias(name) == name
}

fn is_binding(name: &str) -> bool {
    is_identifier(name) && !RESERVED.split(' ').any(|word| word == name)
}

fn key(name: &str) -> String {
    if is_identifier(name) { name.to_owned() } else { one_line(quote(name)) }
}

/// JSON leaves these two line breaks unescaped.
fn one_line(literal: String) -> String {
    literal.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

/// A doc comment that no text can break out of or carry a terminal's control codes in.
fn comment(text: &str, indent: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && c != '\n', " ").replace("*/", "*\\/");
    match text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [line] => format!("{indent}/** {line} */\n"),
        lines => format!("{indent}/**\n{indent} * {}\n{indent} */\n", lines.join(&format!("\n{indent} * "))),
    }
}
