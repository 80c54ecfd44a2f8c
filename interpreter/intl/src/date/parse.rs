//! `Date.parse`: the ISO form, and the loose forms that V8 accepts.
//!
//! Text is read as ISO for as long as it fits. If it stops fitting before a `T`, the rest is read loosely.

use super::{Zone, make_date, time_clip};

/// The time value that `text` names, or NaN. A time without an offset is local to `zone`; an ISO date alone is UTC.
pub fn parse_date(text: &str, zone: &Zone) -> f64 {
    let mut reader = Reader { rest: text, ..Reader::default() };
    reader.take();
    reader.read().and_then(|()| reader.finish(zone)).map_or(f64::NAN, time_clip)
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Token {
    /// `value` holds the first nine significant digits.
    Number {
        value: i32,
        digits: usize,
    },
    Symbol(char),
    Month(i32),
    /// The hours that AM or PM adds.
    HalfDay(i32),
    /// A zone's abbreviation, as hours east.
    Zone(i32),
    T,
    Z,
    Word,
    Space,
    Other,
    #[default]
    End,
}

/// Numbers in the order they were met.
#[derive(Default)]
struct Numbers {
    values: [i32; 4],
    len: usize,
}

impl Numbers {
    fn push(&mut self, value: i32) -> Option<()> {
        *self.values.get_mut(self.len)? = value;
        self.len += 1;
        Some(())
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Offset {
    sign: i32,
    hours: i32,
    /// `None` while they are still to come, after `+05:`.
    minutes: Option<i32>,
}

impl Offset {
    fn hours(hours: i32) -> Offset {
        Offset { sign: if hours < 0 { -1 } else { 1 }, hours: hours.abs(), minutes: Some(0) }
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    next: Token,
    date: Numbers,
    named_month: Option<i32>,
    time: Numbers,
    half_day: Option<i32>,
    offset: Option<Offset>,
    is_iso: bool,
    seen_number: bool,
}

impl Reader<'_> {
    fn read(&mut self) -> Option<()> {
        let mut token = match self.iso_date() {
            Err(token) => token,
            Ok(()) if self.skip(Token::T) => return self.iso_time(),
            Ok(()) if self.next == Token::End => {
                (self.is_iso, self.offset) = (true, Some(Offset::hours(0)));
                return Some(());
            }
            Ok(()) => self.take(),
        };
        self.seen_number = self.date.len > 0;
        while token != Token::End {
            self.loose(token)?;
            token = self.take();
        }
        Some(())
    }

    /// Fails with the token at which loose reading starts.
    fn iso_date(&mut self) -> Result<(), Token> {
        let first = self.take();
        let year = match first {
            Token::Symbol('+') => self.fixed(6, 0, 999_999),
            Token::Symbol('-') => self.fixed(6, 0, 999_999).filter(|&year| year != 0).map(|year| -year),
            Token::Number { value, digits: 4 } => Some(value),
            _ => None,
        };
        self.date.push(year.ok_or(first)?);
        for most in [12, 31] {
            if !self.skip(Token::Symbol('-')) {
                break;
            }
            let value = self.fixed(2, 1, most).ok_or_else(|| self.take())?;
            self.date.push(value);
        }
        Ok(())
    }

    fn iso_time(&mut self) -> Option<()> {
        self.is_iso = true;
        self.time.values[0] = self.fixed(2, 0, 24)?;
        self.time.values[1] = self.sixtieths()?;
        if self.next == Token::Symbol(':') {
            self.time.values[2] = self.sixtieths()?;
            if self.skip(Token::Symbol('.')) {
                self.time.values[3] = self.milliseconds()?;
            }
        }
        match self.take() {
            Token::End => {}
            Token::Z => self.offset = Some(Offset::hours(0)),
            Token::Symbol(sign @ ('+' | '-')) => {
                let (hours, minutes) = match self.fixed(4, 0, 2359) {
                    Some(both) => (both / 100, both % 100),
                    None => (self.fixed(2, 0, 23)?, self.sixtieths()?),
                };
                require(minutes < 60)?;
                self.offset = Some(Offset { sign: sign_of(sign), hours, minutes: Some(minutes) });
            }
            _ => return None,
        }
        require(self.next == Token::End)
    }

    fn loose(&mut self, token: Token) -> Option<()> {
        let offset_may_follow =
            self.time.len > 0 || self.offset.is_some_and(|offset| offset.hours == 0 && offset.minutes == Some(0));
        match token {
            Token::Number { value, .. } => self.loose_number(value)?,
            Token::HalfDay(hours) if self.time.len > 0 => self.half_day = Some(hours),
            Token::Month(month) => {
                self.named_month = Some(month);
                self.skip(Token::Symbol('-'));
            }
            Token::Zone(hours) if self.seen_number => self.offset = Some(Offset::hours(hours)),
            Token::Z if self.seen_number => self.offset = Some(Offset::hours(0)),
            // Any word may come first, such as a weekday, if something parts it from the numbers.
            Token::HalfDay(_) | Token::Zone(_) | Token::T | Token::Z | Token::Word => {
                require(!self.seen_number && !matches!(self.next, Token::Number { .. }))?;
            }
            Token::Symbol(sign @ ('+' | '-')) if offset_may_follow => self.loose_offset(sign_of(sign))?,
            Token::Symbol('+' | '-' | ')') => require(!self.seen_number)?,
            _ => {}
        }
        Some(())
    }

    fn loose_number(&mut self, value: i32) -> Option<()> {
        self.seen_number = true;
        if self.skip(Token::Symbol(':')) {
            self.time.push(value)?;
            if self.skip(Token::Symbol(':')) {
                require(self.time.len == 1)?;
                return self.time.push(0);
            }
            self.skip(Token::Symbol('.'));
            return Some(());
        }
        let continues_time = matches!((self.time.len, value), (1 | 2, ..60) | (3, ..1000));
        if self.skip(Token::Symbol('.')) && continues_time {
            self.time.push(value);
            let milliseconds = self.milliseconds()?;
            self.end_time(milliseconds);
        } else if let Some(offset) = self.offset.as_mut().filter(|offset| offset.minutes.is_none() && value < 60) {
            offset.minutes = Some(value);
        } else if continues_time {
            self.end_time(value);
            require(matches!(self.next, Token::End | Token::Space | Token::Z | Token::Symbol('+' | '-')))?;
        } else {
            require(self.date.len < 3)?;
            self.date.push(value);
            self.skip(Token::Symbol('-'));
        }
        Some(())
    }

    fn end_time(&mut self, last: i32) {
        self.time.push(last);
        self.time.len = 4;
    }

    fn loose_offset(&mut self, sign: i32) -> Option<()> {
        self.seen_number = true;
        let (value, digits) = match self.next {
            Token::Number { value, digits } => (value, digits),
            _ => (0, 0),
        };
        self.skip(Token::Number { value, digits });
        let (hours, minutes) = match digits {
            _ if self.next == Token::Symbol(':') => (value, None),
            1 | 2 => (value, Some(0)),
            3 | 4 => (value / 100, Some(value % 100)),
            _ => return None,
        };
        self.offset = Some(Offset { sign, hours, minutes });
        Some(())
    }

    fn finish(&self, zone: &Zone) -> Option<f64> {
        let is_day = |value| (1..=31).contains(&value);
        require(self.date.len > 0)?;
        let [a, b, c] = std::array::from_fn(|at| if at < self.date.len { self.date.values[at] } else { 1 });
        let (year, month, day) = match self.named_month {
            None if self.is_iso || !is_day(a) => (a, b, c),
            None => (c, a, b),
            Some(month) if is_day(a) => (b, month, a),
            Some(month) => (a, month, b),
        };
        let year = match year {
            0..50 if !self.is_iso => year + 2000,
            50..100 if !self.is_iso => year + 1900,
            _ => year,
        };
        let [mut hour, minute, second, millisecond] = self.time.values;
        if let Some(half_day) = self.half_day {
            require(hour <= 12)?;
            hour = hour % 12 + half_day;
        }
        require((1..=12).contains(&month) && is_day(day))?;
        require(matches!([hour, minute, second, millisecond], [..24, ..60, ..60, ..1000] | [24, 0, 0, 0]))?;
        let local = make_date([year, month - 1, day, hour, minute, second, millisecond].map(f64::from));
        let Some(Offset { sign, hours, minutes }) = self.offset else { return Some(zone.to_utc(local)) };
        let seconds = hours.checked_mul(3600)?.checked_add(minutes.unwrap_or(0) * 60)?;
        Some(local - f64::from(sign * seconds) * 1000.0)
    }

    /// Takes a number of exactly `width` digits, if one is next and lies within the bounds.
    fn fixed(&mut self, width: usize, least: i32, most: i32) -> Option<i32> {
        let Token::Number { value, digits } = self.next else { return None };
        require(digits == width && (least..=most).contains(&value))?;
        self.take();
        Some(value)
    }

    fn sixtieths(&mut self) -> Option<i32> {
        require(self.skip(Token::Symbol(':')))?;
        self.fixed(2, 0, 59)
    }

    fn milliseconds(&mut self) -> Option<i32> {
        let Token::Number { value, digits } = self.take() else { return None };
        Some((i64::from(value) * 1000 / 10_i64.pow(digits.min(9) as u32)) as i32)
    }

    fn skip(&mut self, token: Token) -> bool {
        self.next == token && self.take() == token
    }

    fn take(&mut self) -> Token {
        let (token, length) = scan(self.rest);
        self.rest = &self.rest[length..];
        std::mem::replace(&mut self.next, token)
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn sign_of(symbol: char) -> i32 {
    if symbol == '-' { -1 } else { 1 }
}

/// The first token and its length in bytes.
fn scan(text: &str) -> (Token, usize) {
    let run = |belongs: fn(char) -> bool| text.find(|c| !belongs(c)).unwrap_or(text.len());
    match text.chars().next() {
        None | Some('\0') => (Token::End, 0),
        Some('0'..='9') => {
            let digits = run(|c| c.is_ascii_digit());
            let significant = text[..digits].bytes().skip_while(|&digit| digit == b'0').take(9);
            let value = significant.fold(0, |value, digit| value * 10 + i32::from(digit - b'0'));
            (Token::Number { value, digits }, digits)
        }
        Some(symbol @ (':' | '-' | '+' | '.' | ')')) => (Token::Symbol(symbol), 1),
        Some('(') => {
            let mut depth = 0;
            let close = text.find(|c| {
                depth += i64::from(c == '(') - i64::from(c == ')');
                depth == 0
            });
            (Token::Other, close.map_or(text.len(), |at| at + 1))
        }
        Some(space) if crate::is_space(space) => (Token::Space, space.len_utf8()),
        Some('A'..) => {
            let length = run(|c| c >= 'A' && !crate::is_space(c));
            (word(&text[..length]), length)
        }
        Some(_) => (Token::Other, 1),
    }
}

fn word(word: &str) -> Token {
    let mut start = [0; 3];
    start.iter_mut().zip(word.bytes()).for_each(|(slot, byte)| *slot = byte.to_ascii_lowercase());
    if let Some(at) = super::text::MONTHS.iter().position(|month| month.as_bytes().eq_ignore_ascii_case(&start)) {
        return Token::Month(at as i32 + 1);
    }
    match start.get(..word.len()).unwrap_or_default() {
        b"t" => Token::T,
        b"z" => Token::Z,
        b"am" => Token::HalfDay(0),
        b"pm" => Token::HalfDay(12),
        b"ut" | b"utc" | b"gmt" => Token::Zone(0),
        b"edt" => Token::Zone(-4),
        b"est" | b"cdt" => Token::Zone(-5),
        b"cst" | b"mdt" => Token::Zone(-6),
        b"mst" | b"pdt" => Token::Zone(-7),
        b"pst" => Token::Zone(-8),
        _ => Token::Word,
    }
}
