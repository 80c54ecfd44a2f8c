//! Word's present format: the body, then the footnotes and endnotes.

use std::io::Cursor;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::Result;
use crate::files::attachment::read_all;

/// Properties, what tracked changes have removed, and the second copy of a drawing.
const UNREAD: [&str; 4] = ["pPr", "del", "moveFrom", "Fallback"];

pub(super) fn text(bytes: &[u8]) -> Result<String> {
    let (mut archive, mut text) = (ZipArchive::new(Cursor::new(bytes))?, String::new());
    for name in ["word/document.xml", "word/footnotes.xml", "word/endnotes.xml"] {
        match archive.by_name(name) {
            Ok(part) => append(&String::from_utf8(read_all(part)?)?, &mut text)?,
            Err(error) if name == "word/document.xml" => return Err(error.into()),
            Err(_) => {}
        }
    }
    Ok(text)
}

fn append(xml: &str, text: &mut String) -> Result<()> {
    let (mut reader, mut is_text) = (Reader::from_str(xml), false);
    let end_with = |text: &mut String, old: char, new: char| {
        text.truncate(text.strip_suffix(old).unwrap_or(text).len());
        text.push(new);
    };
    loop {
        match reader.read_event()? {
            Event::Start(tag) if UNREAD.contains(&tag.local_name().as_ref()) => _ = reader.read_to_end(tag.name())?,
            Event::Start(tag) => is_text = tag.local_name().as_ref() == "t",
            Event::Text(piece) if is_text => *text += &piece,
            Event::GeneralRef(name) if is_text => *text += &unescape(&format!("&{};", &*name))?,
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "tab" => text.push('\t'),
                "br" | "cr" | "p" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => is_text = false,
                "p" => text.push('\n'),
                "tc" => end_with(text, '\n', '\t'),
                "tr" => end_with(text, '\t', '\n'),
                _ => {}
            },
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
