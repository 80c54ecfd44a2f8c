//! From the result of `tools/call` to the value that a script sees.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, Visitor};
use serde_json::value::RawValue;

use super::rpc::Failure;
use crate::json;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallResult<'a> {
    #[serde(borrow)]
    content: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
    is_error: Option<bool>,
    result_type: Option<String>,
}

/// The structured content if there is any, else the one block, an array of several, or null for none.
pub(super) fn value(result: &str) -> Result<String, Failure> {
    let result: CallResult = serde_json::from_str(result)
        .map_err(|error| Failure::Unanswered(format!("its result is malformed: {error}")))?;
    let blocks = result.content.unwrap_or_default();
    if result.is_error == Some(true) {
        let texts: Vec<String> = blocks.iter().filter_map(|block| json::parse(text(block)?).ok()).collect();
        let other = result.structured_content.map_or("the tool failed and gave no reason", RawValue::get);
        return Err(Failure::Refused(if texts.is_empty() { other.into() } else { texts.join("\n") }));
    }
    if let Some(kind) = result.result_type.filter(|kind| kind != "complete") {
        return Err(Failure::Unanswered(format!("its result is of the type {kind:?}, which is not supported")));
    }
    if let Some(structured) = result.structured_content {
        return Ok(structured.get().into());
    }
    let mut values: Vec<_> = blocks.iter().map(|block| text(block).map_or(block.get().into(), parsed)).collect();
    Ok(if values.len() > 1 {
        format!("[{}]", values.join(","))
    } else {
        values.pop().map_or("null".into(), Cow::into_owned)
    })
}

/// The string literal in a text block.
fn text(block: &RawValue) -> Option<&str> {
    #[derive(Deserialize)]
    struct Block<'a> {
        r#type: String,
        #[serde(borrow)]
        text: &'a RawValue,
    }
    let block: Block = serde_json::from_str(block.get()).ok()?;
    Some(block.text.get()).filter(|text| block.r#type == "text" && text.starts_with('"'))
}

/// The JSON inside a string literal, or the literal itself if it holds other text.
fn parsed(literal: &str) -> Cow<'_, str> {
    match serde_json::Deserializer::from_str(literal).deserialize_bytes(KeepSurrogates) {
        Ok(inner) if is_json(&inner) => inner.into(),
        Ok(mut inner) if inner.strip_prefix('\u{feff}').is_some_and(is_json) => {
            inner.remove(0);
            inner.into()
        }
        _ => literal.into(),
    }
}

/// A hexadecimal id such as `12e4567` also parses as a number, which would lose it.
fn is_json(text: &str) -> bool {
    let bare = text.trim();
    let is_id = bare.len() >= 6
        && bare.contains(['e', 'E'])
        && bare.bytes().all(|byte| byte.is_ascii_digit() || byte.eq_ignore_ascii_case(&b'e'));
    !is_id && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Reads a string, writing each half of a surrogate pair as the escape that means the same inside JSON.
struct KeepSurrogates;

impl Visitor<'_> for KeepSurrogates {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, mut bytes: &[u8]) -> Result<String, E> {
        let mut text = String::with_capacity(bytes.len());
        while let Some(valid) = bytes.utf8_chunks().next().map(|chunk| chunk.valid()) {
            text += valid;
            // serde_json encodes a lone surrogate as UTF-8 would, in three bytes.
            let [_, high, low, rest @ ..] = &bytes[valid.len()..] else { break };
            let _ = write!(text, "\\u{:04x}", 0xD000 | (u16::from(high & 0x3F) << 6) | u16::from(low & 0x3F));
            bytes = rest;
        }
        Ok(text)
    }
}
