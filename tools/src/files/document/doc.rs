//! The binary format of Word 97 to 2003: the text, by the piece table. Offsets and codes are those of MS-DOC.

use std::io::Cursor;
use std::ops::Range;

use encoding_rs::WINDOWS_1252;

use super::Result;
use crate::files::attachment::read_all;

const DAMAGED: &str = "it is cut short or damaged";
const CELL_END: u16 = 7;
/// The properties `sprmCFRMarkDel`, of text that a tracked change has removed, and `sprmPFTtp`.
const DELETED: usize = 0x0800;
const ENDS_ROW: usize = 0x2417;

/// What has properties.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Run {
    Characters,
    Paragraphs,
}

pub(super) fn text(bytes: &[u8]) -> Result<String> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes))?;
    let main = read_all(file.open_stream("WordDocument").map_err(|_| "it has a password, or is not from Word")?)?;
    let (version, flags) = (number::<2>(&main, 0x02)?, number::<2>(&main, 0x0a)?);
    if version < 0xc0 || flags & 0x0100 != 0 {
        return Err("it has a password, or is older than Word 97".into());
    }
    let table = read_all(file.open_stream(if flags & 0x0200 == 0 { "0Table" } else { "1Table" })?)?;
    let count = |offsets: &[usize]| offsets.iter().map(|at| number::<4>(&main, *at)).sum::<Result<usize>>();
    // The body and footnotes come first, then headers and comments, then endnotes and text boxes.
    let unread = count(&[0x4c, 0x50])?..count(&[0x4c, 0x50, 0x54, 0x5c])?;
    let length = unread.end.saturating_add(count(&[0x60, 0x64])?).min(main.len());
    let deleted = marked(&main, &table, Run::Characters, DELETED).ok_or(DAMAGED)?;
    let row_ends = marked(&main, &table, Run::Paragraphs, ENDS_ROW).ok_or(DAMAGED)?;

    let mut rest = table.get(number::<4>(&main, 0x01a2)?..).ok_or(DAMAGED)?;
    while rest.first() == Some(&1) {
        rest = rest.get(3 + number::<2>(rest, 1)?..).ok_or(DAMAGED)?;
    }
    let pieces = rest.get(5..).and_then(|pieces| pieces.get(..number::<4>(rest, 1).ok()?)).ok_or(DAMAGED)?;
    let (count, mut text, mut done) = (pieces.len().saturating_sub(4) / 12, Vec::new(), 0);
    for index in 0..count {
        let characters = number::<4>(pieces, 4 * index + 4)?.min(length).checked_sub(done).ok_or(DAMAGED)?;
        let place = number::<4>(pieces, 4 * (count + 1) + 8 * index + 2)?;
        let (start, width) = if place & 0x4000_0000 == 0 { (place, 2) } else { ((place & 0x3fff_ffff) / 2, 1) };
        let bytes = main.get(start..).and_then(|rest| rest.get(..width * characters)).ok_or(DAMAGED)?;
        let units: Vec<u16> = match width {
            1 => WINDOWS_1252.decode_without_bom_handling(bytes).0.encode_utf16().collect(),
            _ => bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect(),
        };
        for (at, unit) in units.into_iter().enumerate().filter(|(at, _)| !unread.contains(&(done + at))) {
            let is_in = |ranges: &[Range<usize>]| {
                let offset = start + width * at;
                ranges.get(ranges.partition_point(|it| it.end <= offset)).is_some_and(|it| it.contains(&offset))
            };
            if unit == CELL_END && is_in(&row_ends) {
                text.pop_if(|last| *last == CELL_END);
                text.push(b'\r'.into());
            } else if !is_in(&deleted) {
                text.push(unit);
            }
        }
        done += characters;
    }
    Ok(without_marks(&String::from_utf16_lossy(&text)))
}

/// The ranges of the main stream that have a property switched on, in order.
fn marked(main: &[u8], table: &[u8], run: Run, property: usize) -> Option<Vec<Range<usize>>> {
    let word = |bytes: &[u8], at: usize| number::<4>(bytes, at).ok();
    let (at, entry_size) = if run == Run::Characters { (0xfa, 1) } else { (0x102, 13) };
    let index = table.get(word(main, at)?..)?.get(..word(main, at + 4)?)?;
    let (pages, mut ranges) = ((index.len().saturating_sub(4) / 8).min(main.len() / 512), Vec::new());
    for page in 0..pages {
        let page = main.get((word(index, 4 * (pages + 1 + page))? & 0x3f_ffff) * 512..)?.first_chunk::<512>()?;
        let runs = usize::from(page[511]);
        for run_index in 0..runs {
            let offset = 2 * usize::from(*page.get(4 * (runs + 1) + entry_size * run_index)?);
            // Those of a paragraph follow the two bytes of its style.
            let properties = match (run, &page[offset..]) {
                _ if offset == 0 => None,
                (Run::Characters, [size, rest @ ..]) => rest.get(..usize::from(*size)),
                (Run::Paragraphs, [0, words, rest @ ..]) => rest.get(2..2 * usize::from(*words)),
                (Run::Paragraphs, [words, rest @ ..]) => rest.get(2..(2 * usize::from(*words)).saturating_sub(1)),
                _ => None,
            };
            if properties.and_then(|properties| operand(properties, property)).is_some_and(|value| value & 1 == 1) {
                ranges.push(word(page, 4 * run_index)?..word(page, 4 * run_index + 4)?);
            }
        }
    }
    Some(ranges)
}

/// The first byte of a property's value. The top bits of each one's code give the size of its value.
fn operand(mut properties: &[u8], wanted: usize) -> Option<u8> {
    loop {
        let (code, first) = (number::<2>(properties, 0).ok()?, *properties.get(2)?);
        if code == wanted {
            return Some(first);
        }
        properties = properties.get(2 + [1, 1, 2, 4, 2, 2, 1 + usize::from(first), 3][code >> 13]..)?;
    }
}

/// A little-endian number of `N` bytes.
fn number<const N: usize>(bytes: &[u8], at: usize) -> Result<usize> {
    let bytes = bytes.get(at..).and_then(|rest| rest.first_chunk::<N>()).ok_or(DAMAGED)?;
    Ok(bytes.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
}

/// Of a field only the result is text, and fields nest.
fn without_marks(raw: &str) -> String {
    let (mut text, mut fields, mut instructions) = (String::new(), Vec::new(), 0);
    for c in raw.chars() {
        match c {
            '\u{13}' => {
                fields.push(true);
                instructions += 1;
            }
            '\u{14}' => {
                instructions -= fields.last_mut().map_or(0, |is_instruction| std::mem::take(is_instruction).into())
            }
            '\u{15}' => instructions -= fields.pop().map_or(0, usize::from),
            _ if instructions > 0 => {}
            '\r' | '\u{b}' | '\u{c}' => text.push('\n'),
            '\t' | '\u{7}' => text.push('\t'),
            '\u{1e}' => text.push('-'),
            c if c.is_control() => {}
            c => text.push(c),
        }
    }
    text
}
