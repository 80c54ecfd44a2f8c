//! A file or URL as a model can be given it: text, or an image.

use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use planscript_models::net;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[cfg(feature = "documents")]
use super::document::extract;

const MAX_BYTES: usize = 32 << 20;
const TEXTS: [&str; 6] = ["txt", "md", "json", "yaml", "yml", "csv"];
const DOCUMENTS: [&str; 3] = ["pdf", "doc", "docx"];
const IMAGES: [&str; 6] = ["jpg", "jpeg", "png", "gif", "webp", "bmp"];

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub(super) enum Kind {
    Text,
    Image,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Attachment {
    /// Without its folder.
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// A data: URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<String>,
}

impl Kind {
    /// What a file of this name is, unless `wanted` says so.
    pub fn of(name: &str, wanted: Option<Self>) -> Result<Self, String> {
        match wanted {
            Some(kind) => Ok(kind),
            None if has_ending(name, &TEXTS) || has_ending(name, &DOCUMENTS) => Ok(Self::Text),
            None if has_ending(name, &IMAGES) => Ok(Self::Image),
            None => {
                Err(format!("its name must end in one of {}", [&TEXTS[..], &DOCUMENTS, &IMAGES].concat().join(", ")))
            }
        }
    }
}

impl Attachment {
    pub fn new(name: String, kind: Kind, bytes: Vec<u8>) -> Result<Self, String> {
        Ok(match kind {
            Kind::Image => Self { name, text: None, image: Some(data_url(&bytes)?) },
            Kind::Text if has_ending(&name, &DOCUMENTS) => Self { name, text: Some(extract(&bytes)?), image: None },
            Kind::Text => Self { name, text: Some(text(bytes)?), image: None },
        })
    }
}

pub(crate) fn has_ending(name: impl AsRef<Path>, endings: &[&str]) -> bool {
    name.as_ref().extension().is_some_and(|ending| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Without a byte-order mark, and with plain line ends.
pub(crate) fn text(bytes: Vec<u8>) -> Result<String, String> {
    let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).replace("\r\n", "\n"))
}

#[cfg(not(feature = "documents"))]
fn extract(_: &[u8]) -> Result<String, String> {
    Err("PDF and Word files need the cargo feature `documents`".into())
}

/// Providers refuse an image that is not of the type it claims, and names and URLs often mislead.
fn data_url(bytes: &[u8]) -> Result<String, String> {
    let subtype = match bytes {
        [0xff, 0xd8, 0xff, ..] => "jpeg",
        [0x89, b'P', b'N', b'G', ..] => "png",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        [b'B', b'M', ..] => "bmp",
        _ => return Err("it is not a JPEG, PNG, GIF, WebP or BMP image".into()),
    };
    Ok(format!("data:image/{subtype};base64,{}", STANDARD.encode(bytes)))
}

pub(super) fn read(path: &Path) -> Result<Vec<u8>, String> {
    // Opening a pipe would never return.
    if !path.is_file() {
        return Err("it is not a file".into());
    }
    read_all(std::fs::File::open(path).map_err(|error| error.to_string())?)
}

pub(super) fn read_all(source: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    check_size(&bytes).map(|()| bytes)
}

pub(super) async fn download(url: reqwest::Url) -> Result<Vec<u8>, String> {
    let cause = |error: reqwest::Error| net::root_cause(&error);
    // No key goes along, so any redirect may be followed.
    let client = reqwest::Client::builder().user_agent(concat!("planscript/", env!("CARGO_PKG_VERSION")));
    let mut response = client.build().map_err(cause)?.get(url).send().await.map_err(cause)?;
    if !response.status().is_success() {
        return Err(format!("the server answered HTTP {}", response.status()));
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        bytes.extend(chunk);
        check_size(&bytes)?;
    }
    Ok(bytes)
}

fn check_size(bytes: &[u8]) -> Result<(), String> {
    if bytes.len() > MAX_BYTES { Err(format!("it is larger than {} MiB", MAX_BYTES >> 20)) } else { Ok(()) }
}
