//! The walk over a value: depth, cycles, the budget, and reading without script code.

use indexmap::IndexSet;

use super::{Answers, Budget, Options, Question};
use crate::heap::{Attrs, Key, Kind, Obj, Value, name};
use crate::vm::Vm;

/// No more levels than this are shown, whatever depth is asked for.
const DEEPEST: i32 = 256;

pub(super) struct Printer<'a, 'p> {
    pub vm: &'a mut Vm<'p>,
    pub options: Options,
    pub questions: IndexSet<Question>,
    pub indent: usize,
    /// The level of the entries of the object that was last opened.
    pub last_level: i32,
    answers: &'a Answers,
    /// The key of an object's own inspection method, if the script has named it.
    custom: Option<Key>,
    /// The objects being shown, outermost first.
    path: Vec<Obj>,
    /// Those that were met inside themselves.
    circular: IndexSet<Obj>,
    budget: Budget,
    written: usize,
    fuel_at_start: u64,
}

impl<'a, 'p> Printer<'a, 'p> {
    pub fn new(vm: &'a mut Vm<'p>, options: Options, budget: Budget, answers: &'a Answers) -> Self {
        let custom = (vm.state.symbols.len() > 0).then(|| vm.heap.key("nodejs.util.inspect.custom"));
        Self {
            custom: custom.and_then(|name| vm.state.symbols.get(name.value())).map(Key::restore),
            fuel_at_start: vm.fuel_used(),
            options: Options { depth: options.depth.min(DEEPEST), ..options },
            questions: IndexSet::new(),
            indent: 0,
            last_level: 0,
            path: Vec::new(),
            circular: IndexSet::new(),
            written: 0,
            vm,
            answers,
            budget,
        }
    }

    /// Notes bytes that will be part of the text.
    pub fn count(&mut self, bytes: usize) {
        self.written += bytes;
        self.vm.heap.spend(100 + 8 * bytes as u64);
    }

    pub fn counted(&mut self, text: String) -> String {
        self.count(text.len());
        text
    }

    pub fn is_spent(&self) -> bool {
        self.written > self.budget.bytes || self.vm.fuel_used().wrapping_sub(self.fuel_at_start) > self.budget.fuel
    }

    pub fn is_too_deep(&self, level: i32) -> bool {
        level > self.options.depth
    }

    pub fn value(&mut self, mut value: Value, level: i32) -> String {
        if self.vm.heap.is_tool_promise(value) {
            let question = Question { object: value, key: Value::UNDEFINED, depth: Value::UNDEFINED };
            value = self.ask(question).or(self.vm.heap.settled(value).and_then(Result::ok)).unwrap_or(value);
        }
        let text = match value.as_object() {
            None => self.primitive(value),
            Some(object) if self.path.contains(&object) => {
                format!("[Circular *{}]", self.circular.insert_full(object).0 + 1)
            }
            Some(object) => match self.custom_view(object, level) {
                Some(view) if let Some(text) = view.as_string() => {
                    let text = self.vm.heap.text(text).to_string();
                    return self.indented(&text);
                }
                view => match view.map_or(Some(object), Value::as_object) {
                    Some(object) => return stacker::maybe_grow(128 << 10, 1 << 20, || self.object(object, level)),
                    None => self.primitive(view.unwrap_or_default()),
                },
            },
        };
        self.counted(text)
    }

    /// Counts the text, and moves its lines after the first to the current margin.
    pub fn indented(&mut self, text: &str) -> String {
        self.count(text.len() + text.matches('\n').count() * self.indent);
        if self.is_spent() { text.into() } else { text.replace('\n', &format!("\n{:1$}", "", self.indent)) }
    }

    /// A value inside another.
    pub fn inner(&mut self, value: Value, level: i32) -> String {
        self.indent += 2;
        let text = match self.vm.heap.accessor(value) {
            Some((Value::UNDEFINED, Value::UNDEFINED)) => "undefined".into(),
            Some((Value::UNDEFINED, _)) => "[Setter]".into(),
            Some((_, Value::UNDEFINED)) => "[Getter]".into(),
            Some(_) => "[Getter/Setter]".into(),
            None => self.value(value, level),
        };
        self.indent -= 2;
        text
    }

    fn custom_view(&mut self, object: Obj, level: i32) -> Option<Value> {
        let key = self.custom?;
        let (_, method) = find(self.vm, object.value(), key)?;
        let is_prototype = self.vm.heap.own(object, name::CONSTRUCTOR).is_some();
        let question =
            Question { object: object.value(), key: key.value(), depth: (self.options.depth - level).into() };
        (self.vm.heap.is_callable(method) && !is_prototype).then(|| self.ask(question)).flatten()
    }

    fn object(&mut self, object: Obj, level: i32) -> String {
        let mut keys = self.keys(object);
        let heading = self.heading(object, &mut keys);
        if keys.is_empty() && self.is_empty(object) {
            return heading.alone(self);
        } else if self.is_too_deep(level) {
            return self.counted(heading.name);
        }
        let level = level + 1;
        self.path.push(object);
        self.last_level = level;
        let mut entries = self.contents(object, level);
        let is_array = self.vm.heap.is_array(object.value());
        let sorted_from = if is_array { entries.len() } else { 0 };
        entries.extend(self.list(keys.len(), usize::MAX, keys, |printer, (key, attrs)| {
            let value = match printer.vm.heap.own(object, key) {
                Some(property) => property.value,
                None => printer.read(object.value(), key),
            };
            let key = printer.key(key, attrs);
            format!("{}: {}", printer.counted(key), printer.inner(value, level))
        }));
        self.path.pop();
        if self.options.sorted {
            entries[sorted_from..].sort_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
        }
        let mut base = self.indented(&heading.base);
        if let Some(index) = self.circular.get_index_of(&object) {
            base = format!("<ref *{}>{}{base}", index + 1, if base.is_empty() { "" } else { " " });
        }
        let is_number =
            |index| self.vm.heap.own(object, Key::index(index)).is_some_and(|p| p.value.as_number().is_some());
        let numeric = is_array && (0..entries.len() as u32).all(is_number);
        let rows = is_array.then(|| self.rows(&entries, numeric)).flatten();
        self.count(heading.open.len());
        let text = self.enclose(&base, &heading.open, rows.as_ref().unwrap_or(&entries), level, rows.is_none());
        self.vm.heap.spend(text.len() as u64 / 4);
        text
    }

    /// The entries for up to `most` of `total` items, and one that counts the rest.
    pub fn list<T>(
        &mut self,
        total: usize,
        most: usize,
        items: impl IntoIterator<Item = T>,
        mut show: impl FnMut(&mut Self, T) -> String,
    ) -> Vec<String> {
        let mut entries = Vec::new();
        for item in items.into_iter().take(most) {
            if self.is_spent() {
                break;
            }
            entries.push(show(self, item));
        }
        entries.extend((total > entries.len()).then(|| super::primitive::more(total - entries.len(), "item")));
        entries
    }

    /// The own keys that are shown by name, which an array's or a string's indexes are not.
    fn keys(&mut self, object: Obj) -> Vec<(Key, Attrs)> {
        self.vm.furnish(object.value());
        let data = self.vm.heap.object(object);
        let mut keys = if matches!(data.kind, Kind::Array(_) | Kind::Boxed(_)) && data.slots().is_empty() {
            // Listing would take as long as the elements are many.
            Vec::from_iter(self.vm.heap.own(object, name::LENGTH).map(|length| (name::LENGTH, length.attrs)))
        } else {
            self.vm.heap.own_keys(object)
        };
        let indexed = match self.vm.heap.object(object).kind {
            Kind::Array(_) | Kind::SparseArray { .. } => usize::MAX,
            Kind::Boxed(inner) => inner.as_string().map_or(0, |text| self.vm.heap.string_length(text)),
            _ => 0,
        };
        keys.retain(|(key, attrs)| {
            (self.options.hidden || attrs.has(Attrs::ENUMERABLE))
                && key.as_index().is_none_or(|at| at as usize >= indexed)
        });
        keys
    }

    fn ask(&mut self, question: Question) -> Option<Value> {
        let answer = self.answers.get(&question).copied();
        self.questions.extend(answer.is_none().then_some(question));
        answer
    }

    /// `object[key]`. A getter gives undefined until its question is answered.
    pub fn read(&mut self, object: Value, key: Key) -> Value {
        match find(self.vm, object, key) {
            Some((_, value)) if value.as_accessor().is_none() => value,
            Some(_) => self.ask(Question { object, key: key.value(), depth: Value::UNDEFINED }).unwrap_or_default(),
            None => Value::UNDEFINED,
        }
    }

    /// [`Printer::read`] as text, unless it is null or undefined.
    pub fn read_text(&mut self, object: Value, key: Key) -> Option<String> {
        let value = Some(self.read(object, key)).filter(|value| !value.is_nullish())?;
        Some(text_of(self.vm, value).unwrap_or_else(|| "[object Object]".into()))
    }
}

/// An own or inherited property, which may be an accessor, and the object that has it.
pub(super) fn find(vm: &mut Vm, mut object: Value, key: Key) -> Option<(Obj, Value)> {
    loop {
        let holder = object.as_object()?;
        vm.heap.spend(8);
        vm.furnish(object);
        if let Some(property) = vm.heap.own(holder, key) {
            return Some((holder, property.value));
        }
        object = vm.heap.prototype(holder);
    }
}

/// `None` for an object or a symbol.
pub(super) fn text_of(vm: &mut Vm, value: Value) -> Option<String> {
    let text = vm.heap.primitive_string(value.as_accessor().is_none().then_some(value)?)?;
    vm.heap.spend(vm.heap.string_length(text) as u64);
    Some(vm.heap.text(text).to_string())
}
