//! PDF. The extractor recurses without a bound, so a file is first checked for loops.

use std::io::{Read, copy, sink};

use flate2::bufread::ZlibDecoder;
use pdf_extract::content::Content;
use pdf_extract::{Dictionary, Document, Object, PlainTextOutput, output_doc};

use super::Result;

const MAX_DEPTH: usize = 32;
const MAX_FORMS: usize = 200_000;
const MAX_UNPACKED_BYTES: u64 = 512 << 20;
const TANGLED: &str = "its parts are nested without end";

pub(super) fn text(bytes: &[u8]) -> Result<String> {
    check_unpacked_size(bytes)?;
    let mut document = Document::load_mem(bytes)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| "it has a password")?;
    }
    // The extractor would read an image's bytes as drawing commands.
    for stream in document.objects.values_mut().filter_map(|object| object.as_stream_mut().ok()) {
        if stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|name| name == b"Image") {
            stream.set_plain_content(Vec::new());
        }
    }
    let mut forms = 0;
    for page in document.page_iter() {
        let line = std::iter::successors(document.get_dictionary(page).ok(), |node| member(&document, node, b"Parent"));
        if line.clone().nth(8 * MAX_DEPTH).is_some() {
            return Err(TANGLED.into());
        }
        if let Some(resources) = line.into_iter().find_map(|node| member(&document, node, b"Resources")) {
            check_forms(&document, &document.get_page_content(page)?, resources, 0, &mut forms)?;
        }
    }
    let mut text = String::new();
    output_doc(&document, &mut PlainTextOutput::new(&mut text))?;
    Ok(text)
}

fn check_forms(
    document: &Document,
    content: &[u8],
    resources: &Dictionary,
    depth: usize,
    forms: &mut usize,
) -> Result<()> {
    let Some(named) = member(document, resources, b"XObject") else { return Ok(()) };
    for draw in Content::decode(content)?.operations.iter().filter(|operation| operation.operator == "Do") {
        *forms += 1;
        if depth > MAX_DEPTH || *forms > MAX_FORMS {
            return Err(TANGLED.into());
        }
        let name = draw.operands.first().ok_or("it is damaged")?.as_name()?;
        let form = named.get_deref(name, document)?.as_stream()?;
        let content = form.decompressed_content().unwrap_or_else(|_| form.content.clone());
        let resources = member(document, &form.dict, b"Resources").unwrap_or(resources);
        check_forms(document, &content, resources, depth + 1, forms)?;
    }
    Ok(())
}

fn member<'a>(document: &'a Document, of: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
    of.get_deref(key, document).and_then(Object::as_dict).ok()
}

/// The loader unpacks streams without a bound, so they are first measured without being kept.
fn check_unpacked_size(mut rest: &[u8]) -> Result<()> {
    let mut room = MAX_UNPACKED_BYTES;
    while let Some(at) = rest.windows(6).position(|word| word == b"stream") {
        let mut unpacked = ZlibDecoder::new(rest[at + 6..].trim_ascii_start()).take(room);
        // A stream of another kind ends this at once.
        _ = copy(&mut unpacked, &mut sink());
        room = unpacked.limit();
        if room == 0 {
            return Err(format!("it unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20).into());
        }
        rest = unpacked.into_inner().into_inner();
    }
    Ok(())
}
