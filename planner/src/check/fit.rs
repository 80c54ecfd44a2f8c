//! Compares values with the types of arguments and of the output. A value fits if any of its cases does.

use planscript_syntax::{Severity, unwrapped};
use planscript_tools::{Object, Schema, Signature, ToolSpec, Type};
use swc_common::{BytePos, Spanned};
use swc_ecma_ast::{Expr, Prop, PropName};

use super::calls::Arguments;
use super::flow::Flow;
use super::heap::Class;
use super::nearest::{hint, misspelt, nearest};
use super::value::{Case, Value};

/// What lies deeper is taken to fit.
const MAX_DEPTH: usize = 16;

/// A part of an argument or of the output.
#[derive(Clone, Copy)]
struct Part<'p> {
    /// What it is a part of, under which step.
    parent: Option<(&'p Part<'p>, &'p str)>,
    object: Option<usize>,
    /// Its expression, if the plan spells it out here.
    written: Option<&'p Expr>,
    at: BytePos,
}

struct Misfit {
    at: BytePos,
    path: String,
    /// Follows the name of the part: "is missing".
    problem: String,
    /// A wrong constant may mean that another variant of a union was meant.
    weight: usize,
}

impl<'p> Part<'p> {
    fn whole(written: Option<&'p Expr>, at: BytePos) -> Self {
        Self { parent: None, object: None, written: written.map(unwrapped), at }
    }

    fn ancestors(&self) -> impl Iterator<Item = &Part<'p>> {
        std::iter::successors(Some(self), |part| part.parent.map(|(parent, _)| parent))
    }

    fn field(&'p self, name: &'p str) -> Self {
        let mut properties = self.written.and_then(Expr::as_object).into_iter().flat_map(|object| &object.props);
        let found = properties.rfind(|entry| match entry.as_prop().map(|property| &**property) {
            Some(Prop::Shorthand(key)) => key.sym == name,
            Some(Prop::KeyValue(pair)) => match &pair.key {
                PropName::Ident(key) => key.sym == name,
                PropName::Str(key) => key.value == name,
                _ => false,
            },
            _ => false,
        });
        let written = found.and_then(|entry| Some(unwrapped(&entry.as_prop()?.as_key_value()?.value)));
        Self { parent: Some((self, name)), object: None, written, at: found.map_or(self.at, Spanned::span_lo) }
    }

    fn item(&'p self, index: Option<usize>) -> Self {
        let element = index.and_then(|index| self.written?.as_array()?.elems.get(index)?.as_ref());
        let written = element.map(|element| unwrapped(&element.expr));
        Self { parent: Some((self, "[]")), object: None, written, at: written.map_or(self.at, Spanned::span_lo) }
    }

    fn misfit(&self, problem: String, weight: usize) -> Misfit {
        let mut steps: Vec<_> = self.ancestors().filter_map(|part| Some(part.parent?.1)).collect();
        steps.reverse();
        Misfit { at: self.at, path: steps.join(".").replace(".[]", "[]"), problem, weight }
    }
}

impl Flow<'_> {
    pub(crate) fn check_arguments(&mut self, spec: &ToolSpec, signature: &Signature, arguments: &Arguments) {
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let written = arguments.written.get(index).filter(|_| index < arguments.fixed.len());
            let whole = Part::whole(
                written.map(|argument| &*argument.expr),
                written.map_or(arguments.span.lo, Spanned::span_lo),
            );
            let named = Part { parent: Some((&whole, &parameter.name)), ..whole };
            let value = arguments.get(index);
            let misfits = if spec.positional.is_some() {
                let may_skip = !parameter.required && value.cases().all(Case::is_nullish);
                self.check_bounds(spec, &parameter.name, &value, named.at);
                if may_skip {
                    Vec::new()
                } else {
                    self.field_misfits(&value, &parameter.ty, parameter.required, &named)
                }
            } else if value.single() == Some(Case::Undefined) {
                let nothing = self.holder((arguments.span, Class::Plain, u8::MAX), &Value::NONE);
                self.misfits(&nothing, &parameter.ty, &whole)
            } else {
                if let Some(Case::Object(id)) = value.single() {
                    for index in 0..self.objects[id].fields.len() {
                        let Some((&name, field)) = self.objects[id].fields.get_index(index) else { break };
                        let is_listed = spec.input.json()["properties"].get(&**self.texts.get(name)).is_some();
                        if is_listed {
                            let (name, field) = (self.texts.get(name).clone(), field.clone());
                            self.check_bounds(spec, &name, &field, whole.field(&name).at);
                            self.check_day(spec, &name, &field, &whole.field(&name));
                        }
                    }
                }
                self.misfits(&value, &parameter.ty, &whole)
            };
            for Misfit { at, path, problem, .. } in misfits {
                let part = if path.is_empty() { "the argument".into() } else { format!("the argument `{path}`") };
                self.problems.error(at, || format!("In the call of `{}`, {part} {problem}", spec.name()));
            }
        }
    }

    /// The types leave out the bounds of numbers, and a page size beyond its maximum is a common mistake.
    fn check_bounds(&mut self, spec: &ToolSpec, name: &str, value: &Value, at: BytePos) {
        let Some(Case::NumberIs(bits)) = value.single() else { return };
        let (number, schema) = (f64::from_bits(bits), &spec.input.json()["properties"][name]);
        let broken = |keyword: &str, holds: fn(&f64, &f64) -> bool, words: &'static str| {
            schema[keyword].as_f64().filter(|bound| !holds(&number, bound)).map(|bound| (words, bound))
        };
        let broken = broken("minimum", f64::ge, "at least")
            .or_else(|| broken("maximum", f64::le, "at most"))
            .or_else(|| broken("exclusiveMinimum", f64::gt, "above"))
            .or_else(|| broken("exclusiveMaximum", f64::lt, "below"));
        if let Some((words, bound)) = broken {
            // A plan may try a value in order to see it refused.
            let severity = if self.names.catches { Severity::Warning } else { Severity::Error };
            self.problems.add(severity, at, || {
                format!(
                    "In the call of `{}`, the argument `{name}` must be {words} {bound}, but is {number}.",
                    spec.name()
                )
            });
        }
    }

    /// Models often give a moment, or a date in words, where a tool wants a day.
    fn check_day(&mut self, spec: &ToolSpec, name: &str, value: &Value, part: &Part) {
        let schema = &spec.input.json()["properties"][name];
        if schema["format"] != "date" || !self.spend(200) {
            return;
        }
        let method = part.written.and_then(|written| written.as_call()?.callee.as_expr()?.as_member()?.prop.as_ident());
        let sample = match value.single() {
            Some(Case::StringIs(text)) => self.texts.get(text).to_string(),
            _ if method.is_some_and(|name| name.sym == "toISOString") || self.are_all(value, Class::Date) => {
                "2024-01-31T00:00:00.000Z".to_owned()
            }
            _ => return,
        };
        let is_day = sample.len() == 10 && sample.split('-').map(str::len).eq([4, 2, 2]);
        if !is_day {
            // Only a pattern refuses it for certain.
            let is_refused = Schema::new(schema.clone()).validate(&serde_json::json!(sample).to_string()).is_err();
            let severity = if is_refused && !self.names.catches { Severity::Error } else { Severity::Warning };
            self.problems.add(severity, part.at, || {
                format!(
                    "In the call of `{}`, the argument `{name}` must be a day such as \"2024-01-31\". For a `Date`, \
                     use `.toISOString().slice(0, 10)`.",
                    spec.name()
                )
            });
        }
    }

    pub(crate) fn check_output(&mut self, value: &Value, written: Option<&Expr>, at: BytePos) {
        let value = self.awaited(value);
        self.outputs.join(&value);
        let ty = self.environment.output.as_ref().unwrap_or(&Type::Unknown);
        // No output at all is reported once, for the whole plan.
        let value = value.only(|case| case != Case::Undefined);
        for Misfit { at, path, problem, .. } in self.misfits(&value, ty, &Part::whole(written, at)) {
            let part = if path.is_empty() { "The output".into() } else { format!("In the output, `{path}`") };
            self.problems.error(at, || format!("{part} {problem}"));
        }
    }

    fn field_misfits(&mut self, value: &Value, ty: &Type, required: bool, part: &Part) -> Vec<Misfit> {
        let may_be_absent = value.has(Case::Undefined);
        if may_be_absent && !required && value.cases().all(Case::is_nullish) {
            Vec::new()
        } else if may_be_absent && value.len() == 1 {
            vec![part.misfit(format!("is missing. It must be {}.", described(ty)), 1)]
        } else {
            self.misfits(&value.only(|case| case != Case::Undefined), ty, part)
        }
    }

    /// Empty if the value fits; otherwise the problems of the case that comes closest.
    fn misfits(&mut self, value: &Value, ty: &Type, part: &Part) -> Vec<Misfit> {
        if value.is_empty() || value.any(Case::is_opaque) || part.ancestors().count() > MAX_DEPTH {
            return Vec::new();
        }
        let weight = |misfits: &Vec<Misfit>| misfits.iter().map(|misfit| misfit.weight).sum::<usize>();
        let mut closest: Option<Vec<Misfit>> = None;
        let variants = ty.variants();
        for case in value.cases() {
            for variant in &variants {
                let misfits = if self.spend(8) { self.case_misfits(case, variant, part) } else { Some(Vec::new()) };
                match misfits {
                    Some(misfits) if misfits.is_empty() => return misfits,
                    Some(misfits) if closest.as_ref().is_none_or(|known| weight(&misfits) < weight(known)) => {
                        closest = Some(misfits);
                    }
                    _ => {}
                }
            }
        }
        self.spend(20);
        closest.unwrap_or_else(|| vec![self.mismatch(value, ty, &variants, part)])
    }

    fn mismatch(&mut self, value: &Value, ty: &Type, variants: &[&Type], part: &Part) -> Misfit {
        if self.are_all(value, Class::Promise) {
            return part.misfit("is a promise. Use `await`, with `Promise.all` for a list.".into(), 2);
        }
        let members: Vec<_> = variants
            .iter()
            .filter_map(|ty| if let Type::Literal(value) = ty { value.as_str() } else { None })
            .collect();
        let advice = match (value.single(), variants) {
            (Some(Case::StringIs(text)), _) => {
                nearest(self.texts.get(text), &members).map(|near| format!(" Did you mean {near:?}?"))
            }
            (_, [Type::Array(_)]) => self.list_hint(value),
            _ => None,
        };
        let problem =
            format!("must be {}, but is {}.{}", described(ty), self.describe(value), advice.unwrap_or_default());
        part.misfit(problem, if matches!(variants, [Type::Literal(_)]) { 100 } else { 2 })
    }

    /// `None` if the case is of another kind altogether.
    fn case_misfits(&mut self, case: Case, ty: &Type, part: &Part) -> Option<Vec<Misfit>> {
        let Case::Object(id) = case else { return self.scalar_fits(case, ty).then(Vec::new) };
        if part.ancestors().any(|part| part.object == Some(id)) || self.has_hook(id, "toJSON") {
            return Some(Vec::new());
        }
        let part = &Part { object: Some(id), ..*part };
        let object = &self.objects[id];
        match (object.class, ty) {
            (Class::Promise, _) => None,
            (Class::Date, Type::Date | Type::String) => Some(Vec::new()),
            // Anything fits `unknown`, but for a promise that the plan has put inside it.
            (Class::Array, Type::Unknown) if object.source.is_none() => Some(self.item_misfits(id, ty, part)),
            (Class::Plain, Type::Unknown) if object.source.is_none() => {
                Some(self.object_misfits(id, &Object { rest: Some(Type::Unknown), ..Object::default() }, part))
            }
            (_, Type::Unknown) => Some(Vec::new()),
            (Class::Array, Type::Array(item)) => Some(self.item_misfits(id, item, part)),
            (Class::Array, Type::Tuple(types)) => match object.items.clone() {
                Some(items) if items.len() == types.len() => {
                    let pairs = items.iter().zip(types.iter()).enumerate();
                    Some(pairs.flat_map(|(at, (item, ty))| self.misfits(item, ty, &part.item(Some(at)))).collect())
                }
                Some(_) => None,
                None => Some(Vec::new()),
            },
            (Class::Plain, Type::Object(shape)) => Some(self.object_misfits(id, shape, part)),
            _ => None,
        }
    }

    fn scalar_fits(&self, case: Case, ty: &Type) -> bool {
        match (case, ty) {
            (_, Type::Unknown) | (Case::Null | Case::Undefined, Type::Null) | (Case::Bool(_), Type::Boolean) => true,
            (Case::NumberIs(bits), Type::Integer) => f64::from_bits(bits).fract() == 0.0,
            // An integer that a double cannot hold travels as its digits.
            (Case::StringIs(text), Type::Integer) => {
                self.texts.get(text).parse::<i128>().is_ok_and(|integer| integer.unsigned_abs() >= 1 << 53)
            }
            (_, Type::Number | Type::Integer) => case.is_number(),
            (_, Type::String | Type::Date) => case.is_string(),
            (Case::StringIs(text) | Case::Member(text), Type::Literal(value)) => {
                value.as_str() == Some(self.texts.get(text))
            }
            (Case::NumberIs(bits), Type::Literal(value)) => value.as_f64() == Some(f64::from_bits(bits)),
            (Case::Bool(truth), Type::Literal(value)) => value.as_bool() == Some(truth),
            (Case::String, Type::Literal(value)) => value.is_string(),
            (Case::Number, Type::Literal(value)) => value.is_number(),
            _ => false,
        }
    }

    fn item_misfits(&mut self, id: usize, ty: &Type, part: &Part) -> Vec<Misfit> {
        let Some(items) = self.objects[id].items.clone() else {
            return self.misfits(&self.objects[id].rest.clone(), ty, &part.item(None));
        };
        items.iter().enumerate().flat_map(|(at, item)| self.misfits(item, ty, &part.item(Some(at)))).collect()
    }

    fn object_misfits(&mut self, id: usize, shape: &Object, part: &Part) -> Vec<Misfit> {
        let (mut misfits, mut meant) = (Vec::new(), Vec::new());
        let count = self.objects[id].fields.len();
        self.spend(
            (count + shape.fields.len())
                * (1 + part.written.and_then(Expr::as_object).map_or(0, |object| object.props.len()) / 16),
        );
        for index in 0..count {
            let Some((&name, value)) = self.objects[id].fields.get_index(index).filter(|_| self.has_budget()) else {
                break;
            };
            let text = self.texts.get(name).clone();
            // JSON leaves these out.
            let is_dropped = |case| matches!(case, Case::Undefined | Case::Function(_) | Case::Tool(_));
            if shape.fields.contains_key(&*text) || value.cases().all(is_dropped) && !value.is_empty() {
                continue;
            }
            let value = self.own_field(id, name).unwrap_or_default();
            if let Some(rest) = &shape.rest {
                misfits.extend(self.field_misfits(&value, rest, false, &part.field(&text)));
                continue;
            }
            let names: Vec<_> = shape.fields.keys().map(String::as_str).collect();
            self.spend(names.len() * 4);
            let near = misspelt(&text, names.iter().copied()).filter(|near| !self.has_field(id, near));
            if near.is_some() || !value.has(Case::Undefined) {
                meant.extend(near);
                misfits.push(part.field(&text).misfit(format!("does not exist.{}", hint(&text, &names)), 1));
            }
        }
        for (name, field) in shape.fields.iter().filter(|(name, _)| !meant.contains(&name.as_str())) {
            if !self.has_budget() {
                break;
            }
            let key = self.texts.intern(name);
            if field.required || self.objects[id].fields.contains_key(&key) {
                // Under keys that we do not know, anything may stand.
                let is_listed = self.objects[id].fields.contains_key(&key);
                match self.own_field(id, key) {
                    Some(_) if !is_listed => {}
                    value => {
                        let value = value.unwrap_or_else(|| Case::Undefined.into());
                        misfits.extend(self.field_misfits(&value, &field.ty, field.required, &part.field(name)));
                    }
                }
            }
        }
        misfits
    }

    fn has_field(&mut self, id: usize, name: &str) -> bool {
        self.objects[id].fields.contains_key(&self.texts.intern(name))
    }
}

fn described(ty: &Type) -> String {
    let text = match ty.resolve() {
        Type::Integer => return "a whole number".into(),
        resolved @ (Type::Union(_) | Type::Object(_)) => resolved.to_string(),
        _ => ty.to_string(),
    };
    let end = text.floor_char_boundary(300);
    format!("`{}{}`", &text[..end], if end < text.len() { "…" } else { "" })
}
