//! Writing plain data as JSON. What has getters or a `toJSON` is first turned into such data by a library script.

use crate::heap::{Key, Kind, Obj, ShapeId, Text, TextBuf, Type, Value, name, proto};
use crate::vm::{Abrupt, Result, Vm};

const DEEPEST: usize = 5_000;
/// A cycle soon gets this deep, and most data never does.
const SUSPICIOUS_DEPTH: usize = 24;

pub(crate) enum Written {
    Text(TextBuf),
    /// The value is undefined, a function or a symbol.
    Nothing,
    NeedsScript,
}

enum Trouble {
    TooLong,
    NeedsScript,
    Abrupt(Abrupt),
}

struct Writer<'a, 'p> {
    vm: &'a mut Vm<'p>,
    out: TextBuf,
    indent: Text<'a>,
    open: Vec<Obj>,
    entries: Vec<(Key, Value)>,
    /// The length of the output when the limits were last looked at.
    checked: usize,
    most: usize,
}

/// Runs no script code, and does not use the log. It gives up soon after `most` characters, with the text so far.
pub(crate) fn write<'a>(vm: &'a mut Vm, value: Value, indent: Text<'a>, most: usize) -> Result<Written> {
    let mut writer = Writer {
        vm,
        out: TextBuf::with_capacity(256),
        indent,
        open: Vec::new(),
        entries: Vec::new(),
        checked: 0,
        most,
    };
    let written = writer.value(value);
    writer.check_limits()?;
    match written {
        Ok(true) | Err(Trouble::TooLong) => Ok(Written::Text(writer.out)),
        Ok(false) => Ok(Written::Nothing),
        Err(Trouble::NeedsScript) => Ok(Written::NeedsScript),
        Err(Trouble::Abrupt(abrupt)) => Err(abrupt),
    }
}

impl From<Abrupt> for Trouble {
    fn from(abrupt: Abrupt) -> Self {
        Self::Abrupt(abrupt)
    }
}

impl Writer<'_, '_> {
    fn check_limits(&mut self) -> Result<()> {
        let added = self.out.len().saturating_sub(std::mem::replace(&mut self.checked, self.out.len()));
        self.vm.reserve_text(self.out.len())?;
        self.vm.charge(added as u64 * 2)
    }

    /// False if the value has no JSON form.
    fn value(&mut self, value: Value) -> std::result::Result<bool, Trouble> {
        if self.out.len() > self.checked + (1 << 16) {
            self.check_limits()?;
            if self.out.len() > self.most {
                return Err(Trouble::TooLong);
            }
        }
        match value.unpack() {
            Type::Undefined | Type::Symbol(_) => return Ok(false),
            Type::Number(number) if number.is_finite() => self.out.push_number(number),
            Type::Null | Type::Number(_) => self.out.push_str("null"),
            Type::Boolean(truth) => self.out.push_str(if truth { "true" } else { "false" }),
            Type::String(string) => quote(&mut self.out, self.vm.heap.text(string)),
            Type::Object(object) => return self.object(object),
            Type::Unknown if value.as_accessor().is_some() => return Err(Trouble::NeedsScript),
            Type::Unknown => return Err(Abrupt::UNKNOWN.into()),
        }
        Ok(true)
    }

    fn object(&mut self, object: Obj) -> std::result::Result<bool, Trouble> {
        let (heap, value) = (&mut self.vm.heap, object.value());
        let to_json = heap.get_named(value, name::TO_JSON);
        let data = heap.object(object);
        let is_array = match data.kind {
            Kind::Unknown => return Err(Abrupt::UNKNOWN.into()),
            Kind::Date(time) if data.shape == ShapeId::root(proto::DATE) => {
                let date = planscript_intl::iso_string(time);
                self.out.push_str(&date.map_or_else(|| "null".into(), |date| format!("\"{date}\"")));
                return Ok(true);
            }
            _ if data.shape == ShapeId::BARE_FUNCTION => return Ok(false),
            _ if to_json == Value::EMPTY || heap.is_callable(to_json) => return Err(Trouble::NeedsScript),
            _ if heap.is_callable(value) => return Ok(false),
            Kind::Array(_) if heap.items(value).is_some() => true,
            Kind::Array(_) | Kind::SparseArray { .. } | Kind::Boxed(_) => return Err(Trouble::NeedsScript),
            _ => false,
        };
        if self.open.len() < SUSPICIOUS_DEPTH {
            self.members(object, is_array)?;
        } else if self.open.len() >= DEEPEST {
            return Err(self
                .vm
                .limit(format!("A value is nested deeper than {DEEPEST} levels, too deep to write as JSON"))
                .into());
        } else if self.open.contains(&object) {
            return Err(self.vm.type_error("Converting circular structure to JSON").into());
        } else {
            self.vm.charge(self.open.len() as u64 / 4)?;
            stacker::maybe_grow(64 << 10, 1 << 20, || self.members(object, is_array))?;
        }
        Ok(true)
    }

    fn members(&mut self, object: Obj, is_array: bool) -> std::result::Result<(), Trouble> {
        self.open.push(object);
        self.out.push_unit(if is_array { b'[' } else { b'{' }.into());
        let empty = self.out.len();
        if is_array {
            let mut index = 0;
            while let Some(item) = self.vm.heap.items(object.value()).and_then(|items| items.at(index)) {
                self.separate(index > 0);
                if !self.value(item)? {
                    self.out.push_str("null");
                }
                index += 1;
            }
        } else {
            let first = self.entries.len();
            self.vm.heap.list_entries(object, false, &mut self.entries);
            for index in first..self.entries.len() {
                let ((key, value), before) = (self.entries[index], self.out.len());
                self.separate(before > empty);
                let key = self.vm.heap.key_name(key);
                self.value(key)?;
                self.out.push_str(if self.indent.is_empty() { ":" } else { ": " });
                if !self.value(value)? {
                    self.out.truncate(before);
                }
            }
            self.entries.truncate(first);
        }
        self.open.pop();
        if self.out.len() > empty {
            self.separate(false);
        }
        self.out.push_unit(if is_array { b']' } else { b'}' }.into());
        Ok(())
    }

    #[inline]
    fn separate(&mut self, comma: bool) {
        if comma {
            self.out.push_unit(b','.into());
        }
        if !self.indent.is_empty() {
            self.out.push_unit(b'\n'.into());
            self.open.iter().for_each(|_| self.out.push(self.indent));
        }
    }
}

fn quote(out: &mut TextBuf, mut text: Text) {
    out.push_unit(b'"'.into());
    loop {
        let special = match text {
            Text::Narrow(units) => units.iter().position(|unit| matches!(unit, 0..0x20 | 0x22 | 0x5C)),
            Text::Wide(units) => units.iter().position(|unit| matches!(unit, 0..0x20 | 0x22 | 0x5C | 0xD800..0xE000)),
        };
        out.push(text.slice(0..special.unwrap_or(text.len())));
        let Some((at, (code, units))) = special.and_then(|at| Some((at, text.code_point(at)?))) else { break };
        match code {
            8 => out.push_str("\\b"),
            9 => out.push_str("\\t"),
            10 => out.push_str("\\n"),
            12 => out.push_str("\\f"),
            13 => out.push_str("\\r"),
            0x22 => out.push_str("\\\""),
            0x5C => out.push_str("\\\\"),
            0x10000.. => out.push_code_point(code),
            _ => out.push_str(&format!("\\u{code:04x}")),
        }
        text = text.slice(at + units..text.len());
    }
    out.push_unit(b'"'.into());
}
