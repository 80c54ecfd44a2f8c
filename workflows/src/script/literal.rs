//! Users' text and data as JavaScript literals. Nothing else but a checked expression enters a script.

use serde_json::Value;
use swc_ecma_ast::{EsReserved, Ident};

/// A string literal on one line, so that it is safe in a comment too.
pub(crate) fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text, |c, _| c == '"', false))
}

/// Text between the backticks of a template literal.
pub(crate) fn template_text(text: &str) -> String {
    escape(text, |c, rest| c == '`' || c == '$' && rest.starts_with('{'), true)
}

fn escape(text: &str, is_special: impl Fn(char, &str) -> bool, keep_lines: bool) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text.chars());
    while let Some(c) = rest.next() {
        match c {
            '\n' if keep_lines => out.push(c),
            '\n' => out += "\\n",
            '\t' => out += "\\t",
            _ if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => out += &format!("\\u{:04x}", c as u32),
            _ if c == '\\' || is_special(c, rest.as_str()) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

pub(crate) fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(object) if !object.is_empty() => {
            let entries = object.iter().map(|(name, value)| format!("{}: {}", key(name), literal(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// A key in an object literal. Unless it is computed, `__proto__` would set the prototype.
pub(crate) fn key(name: &str) -> String {
    match name {
        "__proto__" => format!("[{}]", quote(name)),
        _ if is_identifier(name) => name.into(),
        _ => quote(name),
    }
}

/// What reads a property. Written with a dot, a method of promises would make the whole script asynchronous.
pub(crate) fn member(name: &str) -> String {
    let is_plain = is_identifier(name) && !matches!(name, "then" | "catch" | "finally");
    if is_plain { format!(".{name}") } else { format!("[{}]", quote(name)) }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(Ident::is_valid_start) && name.chars().all(Ident::is_valid_continue)
}

/// Whether a script can declare a variable of this name.
pub(crate) fn is_variable(name: &str) -> bool {
    is_identifier(name)
        && !name.is_reserved()
        && !name.is_reserved_in_strict_mode(true)
        && !name.is_reserved_in_strict_bind()
}
