//! Follows JSON text and its type together, to find the strings that stand for something else.

use std::fmt::Write;

use serde_json::Value;

use super::{Object, Type};
use crate::{Date, json};

const MAX_DEPTH: usize = 128;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

/// Pointers to the strings that `ty` declares as dates.
pub(super) fn dates(ty: &Type, text: &str) -> Vec<String> {
    let mut found = Vec::new();
    strings(&[ty], json::well_formed(text).trim(), &mut String::new(), 0, &mut |types, string, pointer| {
        if types.contains(&&Type::Date) && serde_json::from_str::<Date>(string).is_ok() {
            found.push(pointer.to_owned());
        }
    });
    found
}

/// The text with quotes taken off each integer too large for a double, where `ty` wants a number and no string.
pub(super) fn restore_integers(ty: &Type, text: &str) -> String {
    let readable = json::well_formed(text);
    let mut quotes = Vec::new();
    strings(&[ty], readable.trim(), &mut String::new(), 0, &mut |types, string, _| {
        let wants_number = types.iter().any(|ty| matches!(ty, Type::Integer | Type::Number))
            && !types.iter().any(|ty| matches!(ty, Type::String | Type::Unknown));
        if wants_number && is_huge_integer(string.trim_matches('"')) {
            let start = string.as_ptr().addr() - readable.as_ptr().addr();
            quotes.extend([start, start + string.len() - 1]);
        }
    });
    quotes.sort_unstable();
    text.char_indices().filter(|(at, c)| *c != '"' || quotes.binary_search(at).is_err()).map(|(_, c)| c).collect()
}

fn is_huge_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    digits.starts_with(|c| matches!(c, '1'..='9'))
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && !digits.parse::<u64>().is_ok_and(|n| n <= MAX_SAFE_INTEGER)
}

/// Gets the types that a string may have, its JSON text, and a pointer to it.
type Visit<'a> = &'a mut dyn FnMut(&[&Type], &str, &str);

fn strings(types: &[&Type], text: &str, pointer: &mut String, depth: usize, visit: Visit<'_>) {
    if types.is_empty() || depth > MAX_DEPTH || !text.starts_with(['"', '[', '{']) {
        return;
    }
    let mut variants: Vec<_> = types.iter().flat_map(|ty| ty.variants()).collect();
    if text.starts_with('"') {
        return visit(&variants, text, pointer);
    }
    let mut descend = |step: &str, mut types: Vec<&Type>, text: &str| {
        // Without this, alternatives that refer to one another would double at each level.
        let mut seen = std::collections::HashSet::new();
        types.retain(|ty| if let Type::Named(named) = ty { seen.insert(named.id()) } else { true });
        let length = pointer.len();
        let _ = write!(pointer, "/{}", step.replace('~', "~0").replace('/', "~1"));
        strings(&types, text, pointer, depth + 1, visit);
        pointer.truncate(length);
    };
    if text.starts_with('[') {
        for (index, item) in json::items(text).into_iter().flatten().enumerate() {
            let types = variants.iter().filter_map(|&ty| match ty {
                Type::Array(item) => Some(&**item),
                Type::Tuple(items) => items.get(index),
                _ => None,
            });
            descend(&index.to_string(), types.collect(), item);
        }
    } else if let Some(members) = json::members(text) {
        if variants.len() > 1 {
            let member = |name: &str| members.get(name).map(|value| value.get());
            variants.retain(|ty| matches!(ty, Type::Object(object) if may_be(object, member)));
        }
        for (name, value) in &members {
            let types = variants.iter().filter_map(|&ty| match ty {
                Type::Object(object) => object.fields.get(name).map(|field| &field.ty).or(object.rest.as_ref()),
                _ => None,
            });
            descend(name, types.collect(), value.get());
        }
    }
}

/// Whether an object has the required members and the tags of this alternative.
fn may_be<'a>(object: &Object, member: impl Fn(&str) -> Option<&'a str>) -> bool {
    object.fields.iter().all(|(name, field)| match (member(name), field.ty.resolve()) {
        (None, _) => !field.required,
        (Some(text), Type::Literal(tag)) => serde_json::from_str::<Value>(text).is_ok_and(|value| value == **tag),
        _ => true,
    })
}
