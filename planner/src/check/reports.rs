//! Decides how grave a mistake is, and words it.

use planscript_interpreter::is_builtin_member;
use planscript_syntax::{Severity, offset};
use swc_common::Span;

use super::flow::Flow;
use super::heap::Class;
use super::members::Use;
use super::names::Free;
use super::nearest::{hint, listed, misspelt, nearest};
use super::value::{Case, Text, Value};

/// What wording one problem costs, in the units of the budget.
const WORDING: usize = 200;
/// A tool that fails throws, so a plan that also looks for these loses nothing.
const FAILURE_FLAGS: [&str; 5] = ["error", "errors", "isError", "failed", "err"];
/// Globals to offer for a misspelt name.
const COMMON_GLOBALS: [&str; 12] =
    ["Array", "Date", "JSON", "Map", "Math", "Number", "Object", "Promise", "String", "console", "result", "undefined"];
/// Members of built-ins to offer for a misspelt one.
const COMMON_MEMBERS: &str = "length size map filter find findIndex forEach reduce some every includes indexOf join \
    slice splice sort push concat flatMap keys values entries has get set add toFixed toString toLowerCase toUpperCase \
    trim split replace replaceAll startsWith endsWith padStart toISOString getTime stringify parse round floor ceil \
    all allSettled isArray fromEntries assign log";

impl Flow<'_> {
    pub(crate) fn unknown_name(&self, name: &str, free: &Free) -> String {
        let advice = match name {
            "fetch" | "XMLHttpRequest" | "WebSocket" | "axios" => " A plan has no network: use the tools.".into(),
            "require" | "module" | "exports" | "process" | "fs" | "Buffer" | "window" | "document" => {
                " A plan has only the standard built-ins and its tools.".into()
            }
            "eval"
            | "Proxy"
            | "Reflect"
            | "BigInt"
            | "WeakRef"
            | "FinalizationRegistry"
            | "ArrayBuffer"
            | "DataView"
            | "Uint8Array"
            | "setInterval" => " Plans do not support it.".into(),
            _ => {
                let roots = self.tools.member_names(0);
                let inputs = self.environment.variables.iter().map(|binding| binding.name.as_str());
                let outer: Vec<_> = roots.iter().map(String::as_str).chain(inputs).collect();
                let near = self.tools.elsewhere(name).or_else(|| {
                    let slip = || misspelt(name, COMMON_GLOBALS);
                    free.near.as_deref().or_else(|| nearest(name, &outer)).or_else(slip).map(String::from)
                });
                near.map(|near| format!(" Did you mean `{near}`?")).unwrap_or_default()
            }
        };
        format!("`{name}` is not defined.{advice}")
    }

    /// No case of `receiver` has the member. True if that is an error.
    pub(crate) fn report_missing(&mut self, receiver: &Value, name: Text, span: Span, usage: Use) -> bool {
        let text = self.texts.get(name).clone();
        let present = receiver.only(|case| !case.is_nullish());
        if present.is_empty() {
            if !receiver.is_empty() {
                let message = format!("`{text}` is read from a value that is always {}.", self.describe(receiver));
                self.problems.add(Severity::Warning, span.lo, || message);
            }
            return false;
        }
        let known = self.member_names(&present);
        self.spend(WORDING + known.len() * 16);
        let known: Vec<_> = known.iter().map(String::as_str).collect();
        let slip = misspelt(&text, known.iter().copied());
        let is_own = present.any(|case| matches!(case, Case::Object(id) if self.objects[id].class == Class::Plain && self.objects[id].source.is_none()));
        let is_declared = present.any(|case| match case {
            Case::Object(id) => self.objects[id].source.is_some(),
            other => matches!(other, Case::Namespace(_)),
        });
        let is_promise = self.are_all(&present, Class::Promise);
        let is_error = match usage {
            _ if is_promise && !matches!(usage, Use::Probe(_)) => true,
            Use::Flag(_) if self.is_invented_flag(&present, &text) => true,
            // Asking for a field is no mistake, unless it is a slip for one that the plan does not also try.
            Use::Probe(around) | Use::Flag(around) => {
                !is_own && is_declared && slip.is_some_and(|near| self.mentions(around, 0, near) == 0)
            }
            _ if self.probed.contains(&name) => false,
            Use::Call => true,
            // The plan's own objects often leave out optional fields.
            Use::Value => !is_own || slip.is_some(),
        };
        if !is_error && usage.around().is_some() {
            self.probe(name);
        }
        if is_error || is_declared || is_promise || slip.is_some() || !self.probed.contains(&name) {
            let message = self.missing_member(&present, &text, &known);
            self.problems.add(if is_error { Severity::Error } else { Severity::Warning }, span.lo, || message);
        }
        is_error
    }

    /// A plan that tests a field and then uses it is probing. One that only tests it, as in `if (ticket.urgent)`,
    /// would quietly take the wrong branch.
    fn is_invented_flag(&mut self, receiver: &Value, name: &str) -> bool {
        let is_result =
            |case| matches!(case, Case::Object(id) if id >= self.given_objects && self.objects[id].source.is_some());
        receiver.cases().all(is_result)
            && !FAILURE_FLAGS.contains(&name)
            && self.mentions(Span::default(), self.source.len(), name) == 1
    }

    fn missing_member(&mut self, receiver: &Value, name: &str, known: &[&str]) -> String {
        if let Some(Case::Namespace(space)) = receiver.single() {
            let advice = match (self.tools.elsewhere(name), nearest(name, known)) {
                (Some(tool), _) => format!(" Did you mean `{tool}`?"),
                (None, Some(near)) => format!(" Did you mean `{}`?", self.tools.qualified(space, near)),
                (None, None) => format!(" `{}` has: {}.", self.tools.space_name(space), listed(known)),
            };
            return format!("There is no tool `{}`.{advice}", self.tools.qualified(space, name));
        }
        if self.are_all(receiver, Class::Promise) {
            return format!("`{name}` is read from a promise. Put `await` before the call that gives it.");
        }
        let is_plain = receiver.any(|case| self.prototype(case) == Some("Object.prototype"));
        let is_for_lists =
            name == "length" || name.parse::<usize>().is_ok() || is_builtin_member("Array.prototype", name);
        let advice = if is_plain && misspelt(name, known.iter().copied()).is_none() {
            let tool = || self.tools.elsewhere(name).map(|tool| format!(" A result is plain data: call `{tool}`."));
            let list = || self.list_hint(receiver).filter(|_| is_for_lists);
            list().or_else(|| self.nested_hint(receiver, name)).or_else(tool).unwrap_or_else(|| hint(name, known))
        } else if is_for_lists && self.are_all(receiver, Class::Iterator) {
            " Spread it into an array first.".into()
        } else if let Some(near) = misspelt(name, known.iter().copied()) {
            format!(" Did you mean `{near}`?")
        } else {
            self.nested_hint(receiver, name).unwrap_or_default()
        };
        format!("`{name}` does not exist on {}.{advice}", self.describe(receiver))
    }

    fn objects_in<'v>(&'v self, value: &'v Value) -> impl Iterator<Item = &'v super::heap::Object> {
        value
            .cases()
            .filter_map(|case| if let Case::Object(id) = case { Some(&self.objects[id]) } else { None })
            .take(16)
    }

    fn member_names(&self, value: &Value) -> Vec<String> {
        let mut names = indexmap::IndexSet::new();
        for case in value.cases().take(16) {
            let owner = match case {
                Case::Namespace(space) => return self.tools.member_names(space),
                Case::Builtin(owner) => Some(&**self.texts.get(owner)),
                _ => self.prototype(case).filter(|&prototype| prototype != "Object.prototype"),
            };
            let has = |owner, name| {
                is_builtin_member(owner, name) || (name == "length" && (case.is_string() || owner == "Array.prototype"))
            };
            names.extend(COMMON_MEMBERS.split(' ').filter(|name| owner.is_some_and(|owner| has(owner, name))));
        }
        names.extend(
            self.objects_in(value).flat_map(|object| object.fields.keys()).map(|&name| &**self.texts.get(name)),
        );
        names.into_iter().map(String::from).collect()
    }

    /// For a wrapper that is taken for the list in it.
    pub(crate) fn list_hint(&self, value: &Value) -> Option<String> {
        let mut fields = self.objects_in(value).flat_map(|object| &object.fields);
        let (&name, _) = fields.find(|(_, field)| self.are_all(field, Class::Array))?;
        Some(format!(" The list is in its field `{}`.", self.texts.get(name)))
    }

    /// For a field that is one level further in.
    fn nested_hint(&self, value: &Value, name: &str) -> Option<String> {
        let has = |value: &Value| {
            self.objects_in(value).any(|object| object.fields.keys().any(|&key| &**self.texts.get(key) == name))
        };
        self.objects_in(value).find_map(|object| match object.fields.iter().take(64).find(|(_, field)| has(field)) {
            Some((&outer, _)) => Some(format!(" Did you mean `{}.{name}`?", self.texts.get(outer))),
            None => (object.class == Class::Array && has(&object.rest)).then(|| " Its items have that field.".into()),
        })
    }

    /// How often a word stands in the source, in `span` and so many bytes around it.
    fn mentions(&mut self, span: Span, margin: usize, word: &str) -> usize {
        let start = self.source.floor_char_boundary((offset(span.lo) as usize).saturating_sub(margin));
        let text = &self.source[start..self.source.floor_char_boundary(offset(span.hi) as usize + margin)];
        self.spend(text.len() / 16);
        let is_inside = |c: char| c.is_alphanumeric() || c == '_';
        text.match_indices(word)
            .filter(|&(at, _)| !text[..at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside))
            .count()
    }

    /// A comparison of a schema's enum with a string that is not in it.
    pub(crate) fn check_member(&mut self, subject: &Value, other: &Value, span: Span, around: Span) {
        let Some(Case::StringIs(text)) = other.single() else { return };
        let member = |case| if let Case::Member(member) = case { Some(member) } else { None };
        let members: Option<Vec<_>> = subject.cases().filter(|case| !case.is_nullish()).map(member).collect();
        let Some(members) = members.filter(|members| !members.is_empty() && !members.contains(&text)) else { return };
        let members: Vec<_> = members.into_iter().map(|member| self.texts.get(member).clone()).collect();
        let text = self.texts.get(text).clone();
        self.spend(WORDING);
        // A plan may try both spellings.
        let slip =
            misspelt(&text, members.iter().map(|member| &**member)).filter(|near| self.mentions(around, 80, near) == 0);
        let advice = slip.map(|near| format!(" Did you mean {near:?}?")).unwrap_or_default();
        let message = format!("This value is never {text:?}: it is {}.{advice}", self.describe(subject));
        self.problems.add(if slip.is_some() { Severity::Error } else { Severity::Warning }, span.lo, || message);
    }

    pub(crate) fn report_not_iterable(&mut self, value: &Value, span: Span) {
        if !self.check_awaited(value, span) {
            self.spend(WORDING);
            let advice = self.list_hint(value).unwrap_or_default();
            let message = format!("This cannot be iterated: it is {}.{advice}", self.describe(value));
            self.problems.error(span.lo, || message);
        }
    }

    pub(crate) fn check_callable(&mut self, callee: &Value, span: Span) {
        let is_callable = |case: Case| case.is_opaque() || matches!(case, Case::Function(_) | Case::Tool(_));
        if !callee.any(is_callable) && !callee.cases().all(Case::is_nullish) {
            let name =
                self.source.get(offset(span.lo) as usize..offset(span.hi) as usize).filter(|text| text.len() < 60);
            let name = name.map_or("This".into(), |name| format!("`{name}`"));
            let message = format!("{name} is not a function: it is {}.", self.describe(callee));
            self.problems.error(span.lo, || message);
        }
    }

    /// True if the value is a promise where its result is needed.
    pub(crate) fn check_awaited(&mut self, value: &Value, span: Span) -> bool {
        let is_promise = self.are_all(value, Class::Promise);
        if is_promise {
            self.problems.error(span.lo, || "This is a promise. Put `await` before it.".into());
        }
        is_promise
    }

    pub(crate) fn check_printable(&mut self, value: &Value, span: Span) {
        self.check_primitive(value, span, "\"[object Object]\"");
    }

    pub(crate) fn check_numeric(&mut self, value: &Value, span: Span) {
        self.check_primitive(value, span, "NaN");
    }

    fn check_primitive(&mut self, value: &Value, span: Span, outcome: &str) {
        if !self.check_awaited(value, span)
            && self.are_all(value, Class::Plain)
            && self.objects_in(value).all(|object| object.source.is_some() && !object.escaped)
        {
            self.spend(WORDING);
            let fields = listed(&self.member_names(value));
            let message =
                format!("This is {}, which turns into {outcome} here. It has: {fields}.", self.describe(value));
            self.problems.error(span.lo, || message);
        }
    }

    /// Whether the value, where it is anything, is an object of this class.
    pub(crate) fn are_all(&self, value: &Value, class: Class) -> bool {
        let mut cases = value.cases().filter(|case| !case.is_nullish()).peekable();
        cases.peek().is_some() && cases.all(|case| matches!(case, Case::Object(id) if self.objects[id].class == class))
    }

    pub(crate) fn describe(&self, value: &Value) -> String {
        let has_more = value.any(|case| !case.is_nullish());
        let cases = value.cases().filter(|&case| !has_more || case != Case::Undefined);
        let words: indexmap::IndexSet<_> = cases.take(12).map(|case| self.describe_case(case)).collect();
        Vec::from_iter(words).join(" or ")
    }

    fn describe_case(&self, case: Case) -> String {
        match case {
            Case::Unknown => "anything".into(),
            Case::Undefined => "undefined".into(),
            Case::Null => "null".into(),
            Case::Bool(_) => "a boolean".into(),
            Case::Number => "a number".into(),
            Case::NumberIs(bits) => format!("the number {}", f64::from_bits(bits)),
            Case::StringIs(text) | Case::Member(text) if self.texts.get(text).len() <= 40 => {
                format!("{:?}", self.texts.get(text))
            }
            Case::String | Case::StringIs(_) | Case::Member(_) => "a string".into(),
            Case::Builtin(name) => format!("`{}`", self.texts.get(name)),
            Case::Tool(_) => "a tool that has not been called".into(),
            Case::Namespace(space) => format!("the namespace `{}`", self.tools.space_name(space)),
            Case::Function(_) => "a function".into(),
            Case::Object(id) => match (self.objects[id].class, &self.objects[id].source) {
                (Class::Plain, Some(source)) => source.to_string(),
                (Class::Plain, None) => "an object".into(),
                (Class::Array, _) => "an array".into(),
                (Class::Iterator, _) => "an iterator".into(),
                (class, _) => format!("a {class:?}"),
            },
        }
    }
}
