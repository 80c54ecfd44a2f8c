//! Strings, numbers and keys as they are shown inside an object.

use std::fmt::Write;

use super::printer::Printer;
use crate::heap::{Attrs, Key, Text, TextBuf, Type, Value};

/// A string this short is never split at its line breaks.
const SHORT_STRING: usize = 16;

impl Printer<'_, '_> {
    pub fn primitive(&mut self, value: Value) -> String {
        match value.unpack() {
            Type::String(string) => self.string(self.vm.heap.text(string)),
            Type::Number(number) if number == 0.0 && number.is_sign_negative() => "-0".into(),
            Type::Undefined => "undefined".into(),
            Type::Unknown => "<unknown>".into(),
            _ => self.vm.describe(value),
        }
    }

    fn string(&self, whole: Text) -> String {
        let text = whole.slice(0..whole.len().min(self.options.most_characters));
        let mut shown = String::with_capacity(text.len() + 2);
        let mut start = 0;
        if text.len() > SHORT_STRING && text.len() + self.indent + 4 > self.options.line_length {
            for end in (1..text.len()).filter(|&end| text.get(end - 1) == Some(b'\n'.into())) {
                _ = write!(shown, "{} +\n{:2$}", quote(text.slice(start..end)), "", self.indent + 2);
                start = end;
            }
        }
        shown + &quote(text.slice(start..text.len())) + &more(whole.len() - text.len(), "character")
    }

    pub fn key(&mut self, key: Key, attrs: Attrs) -> String {
        let Some(name) = self.vm.heap.key_name(key).as_string() else {
            return format!("[{}]", escape(TextBuf::from(&*self.vm.describe(key.value())).text(), '\''));
        };
        let text = self.vm.heap.text(name);
        let name = text.to_lossy();
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match name.bytes().next() {
            _ if name == "__proto__" => "['__proto__']".into(),
            _ if !attrs.has(Attrs::ENUMERABLE) => format!("[{}]", escape(text, '\'')),
            Some(first) if is_word && !first.is_ascii_digit() => name.into_owned(),
            _ => quote(text),
        }
    }
}

pub(super) fn unquoted(text: Text, most: usize) -> String {
    let shown = text.slice(0..text.len().min(most));
    format!("{shown}{}", more(text.len() - shown.len(), "character"))
}

/// Such as "... 3 more items". Empty for none.
pub(super) fn more(count: usize, noun: &str) -> String {
    if count == 0 { String::new() } else { format!("... {count} more {noun}{}", plural(count)) }
}

pub(super) fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// In the first kind of quotes that the text does not hold.
fn quote(text: Text) -> String {
    let plain = text.to_lossy();
    let fits = |&mark: &char| !plain.contains(mark) && (mark != '`' || !plain.contains("${"));
    let mark = ['\'', '"', '`'].into_iter().find(fits).unwrap_or('\'');
    format!("{mark}{}{mark}", escape(text, mark))
}

fn escape(text: Text, mark: char) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in char::decode_utf16(text.units()) {
        match character {
            Ok('\u{8}') => escaped.push_str("\\b"),
            Ok('\u{c}') => escaped.push_str("\\f"),
            Ok(special @ ('\t' | '\n' | '\r' | '\\')) => escaped.extend(special.escape_default()),
            Ok(control) if control.is_control() => _ = write!(escaped, "\\x{:02X}", u32::from(control)),
            Ok(character) if character == mark => escaped.extend(['\\', mark]),
            Ok(character) => escaped.push(character),
            Err(half) => _ = write!(escaped, "\\u{:x}", half.unpaired_surrogate()),
        }
    }
    escaped
}
