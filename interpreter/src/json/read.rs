//! Reading JSON straight into the heap, without recursion, with V8's messages.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::Data;
use crate::heap::{Attrs, Heap, Key, Kind, MOST_SHARED_PROPERTIES, ShapeId, Str, Text, TextBuf, Value, name};
use crate::vm::Vm;

/// The largest integer up to which a double holds them all.
const EXACT: u64 = 1 << 53;

pub(crate) fn read_text(heap: &mut Heap, text: Str) -> Result<Value, String> {
    // A copy, since reading allocates in the heap that the text is in.
    let mut copy = TextBuf::default();
    copy.push(heap.text(text));
    match copy.text() {
        Text::Narrow(units) => Reader::new(units, false).document(heap),
        Text::Wide(units) => Reader::new(units, false).document(heap),
    }
}

pub(crate) fn read_data(vm: &mut Vm, data: &Data) -> Result<Value, String> {
    if data.json.is_empty() {
        return Ok(Value::UNDEFINED);
    }
    let value = Reader::new(data.json.as_bytes(), true).document(&mut vm.heap)?;
    if data.dates.is_empty() {
        return Ok(value);
    }
    let root = vm.heap.new_array(vec![value]);
    for pointer in &data.dates {
        let (mut holder, mut key) = (root, Key::index(0));
        for token in pointer.split('/').skip(1) {
            (holder, key) = (vm.heap.get(holder, key), vm.heap.key(&token.replace("~1", "/").replace("~0", "~")));
        }
        if let (Some(object), Some(text)) = (holder.as_object(), vm.heap.get(holder, key).as_string()) {
            let date = vm.heap.new_date(planscript_intl::parse_date(&vm.heap.text(text).to_lossy(), &vm.work.zone));
            vm.heap.put_own(object, key, date, Attrs::ALL);
        }
    }
    Ok(vm.heap.get_index(root, 0))
}

/// Rows repeat many of their short strings, which then take memory only once.
#[inline]
fn shared_string(heap: &mut Heap, recent: &mut [Str], text: Text) -> Str {
    let (Text::Narrow(units), ..=32, 1..) = (text, text.len(), recent.len()) else { return heap.new_text(text) };
    let known = &mut recent[FxBuildHasher.hash_one(units) as usize % recent.len()];
    if heap.text(*known) != text {
        *known = heap.new_text(text);
    }
    *known
}

trait Unit: Copy + Into<u16> {
    fn text(units: &[Self]) -> Text<'_>;
}

impl Unit for u8 {
    fn text(units: &[u8]) -> Text<'_> {
        Text::Narrow(units)
    }
}

impl Unit for u16 {
    fn text(units: &[u16]) -> Text<'_> {
        Text::Wide(units)
    }
}

struct Reader<'a, U> {
    units: &'a [U],
    at: usize,
    /// The units are UTF-8, and integers must keep their digits.
    from_host: bool,
    /// The finished members of the open arrays and objects.
    values: Vec<Value>,
    keys: Vec<Key>,
    unescaped: TextBuf,
}

impl<'a, U: Unit> Reader<'a, U> {
    fn new(units: &'a [U], from_host: bool) -> Self {
        Self { units, at: 0, from_host, values: Vec::new(), keys: Vec::new(), unescaped: TextBuf::default() }
    }

    /// The next unit as a byte: 0 at the end, and 255 for anything larger.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.units.get(self.at).map_or(0, |&unit| unit.into().min(255) as u8)
    }

    #[inline(always)]
    fn token(&mut self) -> u8 {
        while matches!(self.peek(), b' ' | b'\n' | b'\r' | b'\t') {
            self.at += 1;
        }
        self.peek()
    }

    #[inline(always)]
    fn eat(&mut self, wanted: u8) -> bool {
        // With a branch: rustc 1.95 miscompiles adding the comparison's result when a caller also branches on it.
        if self.token() != wanted {
            return false;
        }
        self.at += 1;
        true
    }

    #[cold]
    fn problem(&self, what: &str) -> String {
        format!("{what} JSON at position {}", self.at)
    }

    #[cold]
    fn unexpected(&self) -> String {
        let (text, at) = (U::text(self.units), self.at);
        let (from, to) =
            if text.len() <= 20 { (0, text.len()) } else { (at.saturating_sub(10), text.len().min(at + 10)) };
        let dots = |cut: bool| if cut { "..." } else { "" };
        let (before, after) = (dots(text.len() > 20 && at >= 10), dots(to < text.len()));
        match &*text.slice(0..text.len().min(16)).to_lossy() {
            _ if at >= text.len() => "Unexpected end of JSON input".into(),
            whole @ ("undefined" | "[object Object]" | "NaN" | "Infinity") => format!("\"{whole}\" is not valid JSON"),
            _ => format!(
                "Unexpected token '{}', {before}\"{}\"{after} is not valid JSON",
                text.slice(at..at + 1),
                text.slice(from..to)
            ),
        }
    }

    fn document(mut self, heap: &mut Heap) -> Result<Value, String> {
        heap.spend(self.units.len() as u64 * 2);
        // For each open array or object: whether it is an object, and where its members start.
        let mut open: Vec<(bool, usize)> = Vec::new();
        let mut recent = vec![name::EMPTY.as_str(); if self.units.len() < 4096 { 0 } else { 1024 }];
        loop {
            let mut value = match self.token() {
                b'[' => {
                    self.at += 1;
                    if !self.eat(b']') {
                        open.push((false, self.values.len()));
                        continue;
                    }
                    heap.new_array(Vec::new())
                }
                b'{' => {
                    self.at += 1;
                    if !self.eat(b'}') {
                        open.push((true, self.values.len()));
                        self.key(heap, "Expected property name or '}' in")?;
                        continue;
                    }
                    heap.new_object().value()
                }
                b'"' => self.string(|text| shared_string(heap, &mut recent, text))?.value(),
                b'-' | b'0'..=b'9' => self.number(heap)?,
                b't' => self.word("true", Value::TRUE)?,
                b'f' => self.word("false", Value::FALSE)?,
                b'n' => self.word("null", Value::NULL)?,
                _ => return Err(self.unexpected()),
            };
            loop {
                let Some(&(is_object, start)) = open.last() else {
                    self.token();
                    let ended = self.at == self.units.len();
                    return if ended {
                        Ok(value)
                    } else {
                        Err(self.problem("Unexpected non-whitespace character after"))
                    };
                };
                self.values.push(value);
                if self.eat(b',') {
                    if is_object {
                        self.key(heap, "Expected double-quoted property name in")?;
                    }
                    break;
                }
                value = match (is_object, self.eat(if is_object { b'}' } else { b']' })) {
                    _ if !heap.fits(size_of_val(self.values.as_slice())) => {
                        return Err("It does not fit in memory".into());
                    }
                    (true, true) => self.object(heap, start),
                    (false, true) => heap.new_array(self.values.drain(start..).collect()),
                    (true, false) => return Err(self.problem("Expected ',' or '}' after property value in")),
                    (false, false) => return Err(self.problem("Expected ',' or ']' after array element in")),
                };
                open.pop();
            }
        }
    }

    fn object(&mut self, heap: &mut Heap, start: usize) -> Value {
        let first_key = self.keys.len() - (self.values.len() - start);
        let (keys, values) = (self.keys.drain(first_key..), self.values.drain(start..));
        let known = |shape, &key| heap.known_extension(shape, key);
        if let Some(shape) = keys.as_slice().iter().take(MOST_SHARED_PROPERTIES + 1).try_fold(ShapeId::OBJECT, known) {
            return heap.add_object(shape, values.collect(), Kind::Plain).value();
        }
        let object = heap.new_object();
        keys.zip(values).for_each(|(key, value)| heap.init(object, key, value));
        object.value()
    }

    #[inline]
    fn key(&mut self, heap: &mut Heap, expected: &str) -> Result<(), String> {
        if self.token() != b'"' {
            return Err(self.problem(expected));
        }
        let key = self.string(|text| heap.text_key(text))?;
        self.keys.push(key);
        if self.eat(b':') { Ok(()) } else { Err(self.problem("Expected ':' after property name in")) }
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value, String> {
        for letter in word.bytes() {
            if self.peek() != letter {
                return Err(self.unexpected());
            }
            self.at += 1;
        }
        Ok(value)
    }

    /// The text up to the next quote, backslash or control character.
    #[inline(always)]
    fn run(&mut self) -> Text<'a> {
        let rest = self.units.get(self.at..).unwrap_or_default();
        let length = rest.iter().position(|&unit| matches!(unit.into(), 0..0x20 | 0x22 | 0x5C)).unwrap_or(rest.len());
        self.at += length;
        U::text(&rest[..length])
    }

    #[inline]
    fn string<T>(&mut self, make: impl FnOnce(Text) -> T) -> Result<T, String> {
        self.at += 1;
        let mut run = self.run();
        let utf8 = |run: Text<'a>, from_host| match run {
            Text::Narrow(bytes) if from_host && !bytes.is_ascii() => Some(bytes),
            _ => None,
        };
        if self.peek() == b'"' && utf8(run, self.from_host).is_none() {
            self.at += 1;
            return Ok(make(run));
        }
        self.unescaped.clear();
        loop {
            match utf8(run, self.from_host) {
                Some(bytes) => self.unescaped.push_str(&String::from_utf8_lossy(bytes)),
                None => self.unescaped.push(run),
            }
            match self.peek() {
                _ if self.at >= self.units.len() => return Err(self.problem("Unterminated string in")),
                b'"' => break,
                b'\\' => self.escape()?,
                _ => return Err(self.problem("Bad control character in string literal in")),
            }
            run = self.run();
        }
        self.at += 1;
        Ok(make(self.unescaped.text()))
    }

    fn escape(&mut self) -> Result<(), String> {
        self.at += 1;
        let unit = match self.peek() {
            same @ (b'"' | b'\\' | b'/') => same.into(),
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'f' => 12,
            b'r' => 13,
            b'u' => (0..4).try_fold(0, |unit, _| {
                self.at += 1;
                char::from(self.peek())
                    .to_digit(16)
                    .map(|digit| unit << 4 | digit as u16)
                    .ok_or_else(|| self.problem("Bad Unicode escape in"))
            })?,
            _ if self.at >= self.units.len() => return Err(self.unexpected()),
            _ => return Err(self.problem("Bad escaped character in")),
        };
        self.at += 1;
        self.unescaped.push_unit(unit);
        Ok(())
    }

    /// The value of the digits, saturating, or the problem if there are none.
    #[inline(always)]
    fn digits(&mut self, missing: &str) -> Result<u64, String> {
        let (start, mut value) = (self.at, 0u64);
        while let digit @ b'0'..=b'9' = self.peek() {
            value = value.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
            self.at += 1;
        }
        if self.at > start { Ok(value) } else { Err(self.problem(missing)) }
    }

    #[inline]
    fn number(&mut self, heap: &mut Heap) -> Result<Value, String> {
        let (start, negative) = (self.at, self.eat(b'-'));
        let (first, zero) = (self.at, self.peek() == b'0');
        let whole = self.digits("No number after minus sign in")?;
        let end = self.at;
        if zero && end > first + 1 {
            self.at = first + 1;
            return Err(self.problem("Unexpected number in"));
        }
        if self.peek() == b'.' {
            self.at += 1;
            self.digits("Unterminated fractional number in")?;
        }
        if self.peek() | 0x20 == b'e' {
            self.at += 1;
            self.at += usize::from(matches!(self.peek(), b'+' | b'-'));
            self.digits("Exponent part is missing a number in")?;
        }
        let text = U::text(&self.units[start..self.at]);
        Ok(match self.at == end {
            true if whole <= EXACT => Value::from(if negative { -(whole as i64 as f64) } else { whole as i64 as f64 }),
            true if self.from_host => heap.new_text(text).value(),
            _ => text.to_lossy().parse().unwrap_or(f64::NAN).into(),
        })
    }
}
