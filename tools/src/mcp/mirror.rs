//! The headers that repeat parts of a request, which the stateless protocol demands over HTTP.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use planscript_models::net::add_header;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::json;

/// `tool` is the input schema of the tool that is called, if one is.
pub(super) fn headers(method: &str, params: &str, tool: Option<&Value>) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    add_header(&mut headers, "mcp-method", method)?;
    if let Some(schema) = tool {
        let params: Value = json::parse(params).map_err(|error| error.to_string())?;
        add_header(&mut headers, "mcp-name", &encode(&params["name"]))?;
        add_marked(&mut headers, schema, &params["arguments"])?;
    }
    Ok(headers)
}

fn add_marked(headers: &mut HeaderMap, schema: &Value, value: &Value) -> Result<(), String> {
    if let Some(name) = schema["x-mcp-header"].as_str().filter(|_| !value.is_null()) {
        add_header(headers, &format!("mcp-param-{name}"), &encode(value))?;
    }
    let mut properties = schema["properties"].as_object().into_iter().flatten();
    properties.try_for_each(|(name, property)| add_marked(headers, property, &value[name]))
}

fn encode(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text;
    let looks_encoded = text.starts_with("=?base64?") && text.ends_with("?=");
    if is_plain && !looks_encoded { text } else { format!("=?base64?{}?=", STANDARD.encode(text)) }
}
