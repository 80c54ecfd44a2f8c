//! Checks an action's attributes, and writes its call.

use std::collections::HashMap;

use serde_json::Value;

use super::emit::{Scope, Writer, declaration, is_visible};
use super::expression::Literal;
use super::tree::{Action, Attribute, Given, Kind};
use crate::script::{Code, find_tool, is_variable, literal, marker, quote};
use crate::sources::At;

/// The one tool that needs no host.
const WRITE_FILES: &str = "write_files";
const OUTPUTS: [&str; 4] = ["object", "array", "enum", "no-schema"];

/// What an attribute holds. What cannot be told from the source is checked when the action runs.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    Text,
    /// Any value, which enters the prompt as one in braces does.
    Prompt,
    Boolean,
    /// Any value but a text in quotes, which is always true.
    Condition,
    Texts,
    Object,
    Schema,
}

const GENERATION: [(&str, Type); 6] = [
    ("model", Type::Text),
    ("role", Type::Text),
    ("tools", Type::Texts),
    ("options", Type::Object),
    ("message", Type::Prompt),
    ("input", Type::Prompt),
];

/// The attributes of an action besides `as`. The first is required.
fn attributes(kind: Kind) -> Vec<(&'static str, Type)> {
    let generation = |own: &[_]| [&GENERATION, own].concat();
    match kind {
        Kind::GenText => generation(&[("stream", Type::Boolean)]),
        Kind::GenObject => generation(&[
            ("output", Type::Text),
            ("schema", Type::Schema),
            ("enum", Type::Texts),
            ("schemaName", Type::Text),
            ("schemaDescription", Type::Text),
        ]),
        Kind::Loop => vec![("until", Type::Condition), ("provide", Type::Object)],
        Kind::Cond => vec![("if", Type::Condition), ("provide", Type::Object)],
        Kind::PromptInput => vec![("message", Type::Prompt)],
    }
}

impl Type {
    /// What is wanted, if the literal is something else.
    fn misfit(self, literal: &Literal) -> Option<&'static str> {
        let (fits, wanted) = match self {
            Self::Prompt => return None,
            Self::Text => (matches!(literal, Literal::Plain(Value::String(_))), "text"),
            Self::Boolean => (matches!(literal, Literal::Plain(Value::Bool(_))), "{true} or {false}"),
            Self::Condition => (!matches!(literal, Literal::Plain(Value::String(_))), "an expression in braces"),
            Self::Texts => (matches!(literal, Literal::Array(_)), "an array in braces, such as {['a', 'b']}"),
            Self::Object => (matches!(literal, Literal::Object(_)), "an object in braces, such as {{ a: 1 }}"),
            Self::Schema => (false, "built from `$.z`, such as {$.z.object({ ... })}"),
        };
        (!fits && *literal != Literal::Unknown).then_some(wanted)
    }
}

/// The place of each attribute that is given, and what is known of its value.
type Known = HashMap<&'static str, (At, Literal)>;

impl Writer<'_, '_> {
    pub(super) fn action(&mut self, scope: &mut Scope, action: &Action, blocks: &[Code]) {
        let (at, kind) = (action.at, action.kind);
        let name = self.result_name(scope, action);
        let alias =
            Some(format!("${name}")).filter(|alias| is_variable(alias) && alias != "$" && !alias.starts_with("$$"));
        let own: Vec<_> = ["$".into()].into_iter().chain(alias).collect();
        let parameters = own.join(", ");

        let marker = literal(&marker(self.sources, at, "step", &name));
        self.script.open(at, format!("{}$${kind:?}($$scope, {marker}, [", declaration(&name)));
        self.write_blocks(at, blocks);
        self.script.turn(at, format!("], ({parameters}) => ({{"));
        let enclosing = scope.actions.len();
        scope.actions.extend(own.iter().cloned());
        let known = self.attributes(scope, action);
        scope.actions.truncate(enclosing);
        self.check(action, &known);

        if kind.has_body() {
            let mut body = Scope::of_body(own);
            body.has_fragments = matches!(
                action.attribute("provide"),
                Some(Attribute { value: Given::Braced(provide), .. }) if scope.may_give_fragments(&provide.code)
            );
            let provided = if let Some((_, Literal::Object(keys))) = known.get("provide") { &keys[..] } else { &[] };
            provided.iter().for_each(|(at, key)| self.define(&mut body, *at, key));
            let provided: Vec<_> = provided.iter().map(|(_, key)| key.as_str()).filter(|key| is_visible(key)).collect();
            self.script.turn(at, format!("}}), ($$scope, {{ {} }}, {parameters}) => {{", provided.join(", ")));
            self.scope(&mut body, &action.body);
            self.script.close("});");
        } else {
            self.script.close("}));");
            if !action.body.is_empty() {
                self.sources.warn(at, format!("The content of <{kind:?}> is not used: put the prompt before it"));
            }
        }
        if !name.is_empty() {
            self.define(scope, action.attribute("as").map_or(at, |attribute| attribute.at), &name);
        }
    }

    /// Empty if `as` is wrong.
    fn result_name(&mut self, scope: &Scope, action: &Action) -> String {
        let attribute = action.attribute("as");
        match attribute.map(|attribute| self.value(scope, attribute).1) {
            Some(Literal::Plain(Value::String(name))) if !name.is_empty() => name,
            _ => {
                let message = format!("<{:?}> needs `as` with a name in quotes, such as as=\"result\"", action.kind);
                self.sources.error(attribute.map_or(action.at, |attribute| attribute.at), message);
                String::new()
            }
        }
    }

    fn attributes(&mut self, scope: &Scope, action: &Action) -> Known {
        let mut known = Known::new();
        for (index, (name, ty)) in attributes(action.kind).into_iter().enumerate() {
            let Some(attribute @ &Attribute { at, .. }) = action.attribute(name) else {
                if index == 0 {
                    self.sources.error(action.at, format!("<{:?}> needs the attribute `{name}`", action.kind));
                }
                continue;
            };
            let (code, literal) = match &attribute.value {
                Given::Quoted(text) if ty == Type::Prompt => (self.block(text, scope), Literal::Unknown),
                _ if ty == Type::Prompt => {
                    (scope.as_text(at, self.value(scope, attribute).0).between(at, "$$text`${", "}`"), Literal::Unknown)
                }
                _ => self.value(scope, attribute),
            };
            if let Some(wanted) = ty.misfit(&literal) {
                self.sources.error(at, format!("`{name}` of <{:?}> must be {wanted}", action.kind));
            } else if ty == Type::Condition && matches!(literal, Literal::Object(_)) {
                self.sources.warn(at, format!("`{name}` is an object, so it is always true: use single braces"));
            }
            // Those of a loop are evaluated before each pass, and `provide` only if the body runs.
            let (before, after) = if action.kind.has_body() { ("() => (", "),") } else { ("", ",") };
            self.script.line(at, code.between(at, &format!("{name}: {before}"), after));
            known.insert(name, (at, literal));
        }
        known
    }

    fn value(&mut self, scope: &Scope, attribute: &Attribute) -> (Code, Literal) {
        match &attribute.value {
            Given::Bare => ("true".into(), Literal::Plain(true.into())),
            Given::Quoted(text) => (quote(&text.source()).into(), Literal::Plain(text.source().into())),
            Given::Braced(expression) => {
                let checked = self.expression(expression, scope);
                (checked.code, checked.literal)
            }
        }
    }

    fn check(&mut self, action: &Action, known: &Known) {
        if let Some((at, Literal::Plain(Value::String(model)))) = known.get("model") {
            if !model.contains(':') {
                self.sources.warn(*at, format!("The model {model:?} names no provider, so the run needs --model"));
            }
            self.models.insert(model.clone());
        }
        match known.get("tools") {
            Some((at, Literal::Array(Some(names)))) => {
                for name in names {
                    if let Err(problem) = find_tool(&self.sources.options.tools, name)
                        && name != WRITE_FILES
                    {
                        self.sources.warn(*at, format!("{problem}. The run will fail here"));
                    }
                    self.tools.insert(name.clone());
                }
            }
            Some(_) => {
                let all = self.sources.options.tools.iter();
                self.tools.extend(all.flat_map(|path| path.last().cloned().into_iter().chain([path.join(".")])));
            }
            None => {}
        }
        let output = match known.get("output") {
            Some((at, Literal::Plain(Value::String(output)))) if !OUTPUTS.contains(&output.as_str()) => {
                return self
                    .sources
                    .error(*at, format!("`output` must be one of {}, not {output:?}", OUTPUTS.join(", ")));
            }
            Some((_, Literal::Plain(Value::String(output)))) => output,
            None if action.kind == Kind::GenObject => OUTPUTS[0],
            _ => return,
        };
        let needed = if output == "enum" { "enum" } else { "schema" };
        if output != "no-schema" && !known.contains_key(needed) {
            self.sources
                .error(action.at, format!("<GenObject> needs the attribute `{needed}` for the output {output:?}"));
        }
    }
}
