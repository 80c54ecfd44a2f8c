//! The binary format of Word 97 to 2003: the body and the footnotes, by the piece table. Offsets are those of [MS-DOC].

use std::io::Cursor;

use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::Result;
use crate::files::attachment::read_all;

const DAMAGED: &str = "it is cut short or damaged";

pub(super) fn text(bytes: &[u8]) -> Result<String> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes))?;
    let main = read_all(file.open_stream("WordDocument").map_err(|_| "it has a password, or is not from Word")?)?;
    let (version, flags) = (number::<2>(&main, 0x02)?, number::<2>(&main, 0x0a)?);
    if version < 0xc0 || flags & 0x0100 != 0 {
        return Err("it has a password, or is older than Word 97".into());
    }
    let table = read_all(file.open_stream(if flags & 0x0200 == 0 { "0Table" } else { "1Table" })?)?;
    let length = number::<4>(&main, 0x4c)?.saturating_add(number::<4>(&main, 0x50)?).min(main.len());

    let mut rest = table.get(number::<4>(&main, 0x01a2)?..).ok_or(DAMAGED)?;
    while rest.first() == Some(&1) {
        rest = rest.get(3 + number::<2>(rest, 1)?..).ok_or(DAMAGED)?;
    }
    let pieces = rest.get(5..).and_then(|pieces| pieces.get(..number::<4>(rest, 1).ok()?)).ok_or(DAMAGED)?;
    let (count, mut text, mut done) = (pieces.len().saturating_sub(4) / 12, String::new(), 0);
    for index in 0..count {
        let characters = number::<4>(pieces, 4 * index + 4)?.min(length).checked_sub(done).ok_or(DAMAGED)?;
        let place = number::<4>(pieces, 4 * (count + 1) + 8 * index + 2)?;
        let (encoding, start, size) = match place & 0x4000_0000 {
            0 => (UTF_16LE, place, 2 * characters),
            _ => (WINDOWS_1252, (place & 0x3fff_ffff) / 2, characters),
        };
        text +=
            &encoding.decode_without_bom_handling(main.get(start..).and_then(|it| it.get(..size)).ok_or(DAMAGED)?).0;
        done += characters;
    }
    Ok(without_marks(&text))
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
