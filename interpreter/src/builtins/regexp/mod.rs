//! [`RegExp`](https://tc39.es/ecma262/#sec-regexp-regular-expression-objects): making one, and asking what it is.
//!
//! An object holds only its source and flags; the compiled form is in a cache that snapshots leave out. Since scripts
//! cannot change `RegExp.prototype`, a *pristine* object (no subclass, no property but a writable `lastIndex`) is known
//! to act as the built-in does. Its methods go straight to the matcher; all others take the long way, in [`generic`].

mod cache;
mod generic;
mod matching;
mod methods;
mod replace;

use planscript_regex::Flags;

pub(crate) use cache::RegExps;
pub(super) use matching::{Matches, push_piece};
pub(super) use methods::split_limit;
pub(super) use replace::Replacement;

use crate::heap::{
    Attrs, Class, Heap, Kind, Layout, ShapeId, Str, Text, TextBuf, Value, is_space, name, proto, symbol,
};
use crate::realm::Builder;
use crate::vm::{Args, Result, Vm};

/// In the order in which `flags` reads them.
const FLAGS: [(&str, u8, Flags); 8] = [
    ("hasIndices", b'd', Flags::HAS_INDICES),
    ("global", b'g', Flags::GLOBAL),
    ("ignoreCase", b'i', Flags::IGNORE_CASE),
    ("multiline", b'm', Flags::MULTILINE),
    ("dotAll", b's', Flags::DOT_ALL),
    ("unicode", b'u', Flags::UNICODE),
    ("unicodeSets", b'v', Flags::UNICODE_SETS),
    ("sticky", b'y', Flags::STICKY),
];

const LEGACY_STATICS: &str = "$1 $2 $3 $4 $5 $6 $7 $8 $9 input lastMatch lastParen leftContext rightContext";

pub(super) fn install(realm: &mut Builder) {
    realm.intrinsic("$regexp", literal);
    let mut constructor = realm.constructor("RegExp", 2, construct, proto::REGEXP);
    constructor.method("escape", 1, escape).getter("[Symbol.species]", |_, args| Ok(args.this));
    for name in LEGACY_STATICS.split(' ') {
        constructor.getter(name, |vm, _| {
            Err(vm.type_error("RegExp.$1 and its like are not supported; read the result of exec or match"))
        });
    }
    realm
        .on(proto::REGEXP)
        .method("exec", 1, methods::exec)
        .method("test", 1, methods::test)
        .method("toString", 0, to_string)
        .getter("flags", flags)
        .getter("source", source)
        .getter(FLAGS[0].0, flag::<0>)
        .getter(FLAGS[1].0, flag::<1>)
        .getter(FLAGS[2].0, flag::<2>)
        .getter(FLAGS[3].0, flag::<3>)
        .getter(FLAGS[4].0, flag::<4>)
        .getter(FLAGS[5].0, flag::<5>)
        .getter(FLAGS[6].0, flag::<6>)
        .getter(FLAGS[7].0, flag::<7>)
        .method("[Symbol.match]", 1, methods::match_first)
        .method("[Symbol.matchAll]", 1, methods::match_all)
        .method("[Symbol.replace]", 2, methods::replace)
        .method("[Symbol.search]", 1, methods::search)
        .method("[Symbol.split]", 2, methods::split);
    realm
        .on(proto::REGEXP_ITERATOR)
        .inherit(proto::ITERATOR)
        .method("next", 0, methods::next)
        .tag("RegExp String Iterator");
}

/// What a `RegExp` object was made from. It never changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Pattern {
    pub source: Str,
    pub flags: Flags,
}

impl Pattern {
    #[inline]
    pub fn of(heap: &Heap, value: Value) -> Option<Self> {
        let &[source, flags] = heap.record(value, Class::RegExp)? else { return None };
        Some(Self { source: source.as_string()?, flags: Flags::from_bits(flags.as_u32()? as u8) })
    }

    /// The pattern of an object that is pristine now.
    #[inline]
    fn pristine(vm: &mut Vm, value: Value) -> Result<Option<Self>> {
        let (Some(pattern), Some(object)) = (Self::of(&vm.heap, value), value.as_object()) else { return Ok(None) };
        let pristine = vm.check(|vm| {
            let layout = &vm.heap.shape(vm.heap.object(object).shape).layout;
            Ok(matches!(*layout, Layout::Added { parent, attrs: Attrs::WRITABLE, .. } if parent == ShapeId::root(proto::REGEXP)))
        })?;
        Ok(pristine.then_some(pattern))
    }

    /// A new object, whose pattern must be valid.
    pub fn instantiate(self, heap: &mut Heap, prototype: Value) -> Value {
        let root = heap.root_shape(prototype);
        let shape = heap.extend_shape(root, name::LAST_INDEX, Attrs::WRITABLE);
        let record = Kind::Record(Class::RegExp, Box::new([self.source.value(), u32::from(self.flags.bits()).into()]));
        heap.add_object(shape, vec![0.into()], record).value()
    }

    /// The source as it would stand between slashes.
    pub fn escaped_source(self, heap: &Heap) -> TextBuf {
        let source = heap.text(self.source);
        let (mut out, mut in_class, mut escaped) =
            (TextBuf::from(if source.is_empty() { "(?:)" } else { "" }), false, false);
        for unit in source.units() {
            let spelling = match unit {
                0x0A => "n",
                0x0D => "r",
                0x2028 => "u2028",
                0x2029 => "u2029",
                0x2F if !in_class => "/",
                _ => "",
            };
            if spelling.is_empty() {
                out.push_unit(unit);
            } else {
                out.push_str(if escaped { "" } else { "\\" });
                out.push_str(spelling);
            }
            if !escaped && matches!(unit, 0x5B | 0x5D) {
                in_class = unit == 0x5B;
            }
            escaped = !escaped && unit == 0x5C;
        }
        out
    }
}

#[inline]
pub(super) fn is_regexp(vm: &mut Vm, value: Value) -> Result<bool> {
    if !value.is_object() {
        return Ok(false);
    }
    match vm.get(value, symbol::MATCH)? {
        Value::UNDEFINED => Ok(Pattern::of(&vm.heap, value).is_some()),
        method => vm.truthy(method),
    }
}

/// The flags that an object's `flags` property names.
pub(super) fn read_flags(vm: &mut Vm, regexp: Value) -> Result<Flags> {
    if let Some(pattern) = Pattern::pristine(vm, regexp)? {
        return Ok(pattern.flags);
    }
    let letters = get_string(vm, regexp, "flags")?;
    flags_in(vm, letters)
}

fn flags_in(vm: &mut Vm, letters: Str) -> Result<Flags> {
    vm.charge(8 * vm.heap.string_length(letters) as u64)?;
    let named =
        FLAGS.iter().filter(|(_, letter, _)| vm.heap.text(letters).units().any(|unit| unit == (*letter).into()));
    Ok(named.fold(Flags::default(), |flags, &(.., flag)| flags | flag))
}

fn get(vm: &mut Vm, object: Value, name: &str) -> Result {
    let key = vm.heap.key(name);
    vm.get(object, key)
}

fn get_string(vm: &mut Vm, object: Value, name: &str) -> Result<Str> {
    let value = get(vm, object, name)?;
    vm.to_string(value)
}

fn string_or_empty(vm: &mut Vm, value: Value) -> Result<Str> {
    if value.is_undefined() { Ok(name::EMPTY.as_str()) } else { vm.to_string(value) }
}

/// `this`, which must be an object.
#[inline]
fn this_object(vm: &mut Vm, args: &Args, method: &str) -> Result {
    if args.this.is_object() { Ok(args.this) } else { Err(vm.incompatible(method, args.this)) }
}

/// `new RegExp(String(source), flags)`
pub(super) fn create(vm: &mut Vm, source: Value, flags: Flags) -> Result {
    let pattern = Pattern { source: string_or_empty(vm, source)?, flags };
    cache::compile(vm, pattern)?;
    vm.once(|vm| Ok(pattern.instantiate(&mut vm.heap, proto::REGEXP.value())))
}

/// A literal was checked with its script, so it is compiled only when it is used.
fn literal(vm: &mut Vm, args: &Args) -> Result {
    let (source, letters) = (vm.to_string(args.get(0))?, vm.to_string(args.get(1))?);
    let flags = parse_flags(vm, letters)?;
    Ok(Pattern { source, flags }.instantiate(&mut vm.heap, proto::REGEXP.value()))
}

fn construct(vm: &mut Vm, args: &Args) -> Result {
    let (mut source, mut letters) = (args.get(0), args.get(1));
    let like_regexp = is_regexp(vm, source)?;
    if like_regexp
        && args.new_target.is_undefined()
        && letters.is_undefined()
        && vm.get(source, name::CONSTRUCTOR)? == proto::constructor_of(proto::REGEXP).value()
    {
        return Ok(source);
    }
    let mut flags = Flags::default();
    if let Some(original) = Pattern::of(&vm.heap, source) {
        (source, flags) = (original.source.value(), original.flags);
    } else if like_regexp {
        source = get(vm, args.get(0), "source")?;
        letters = if letters.is_undefined() { get(vm, args.get(0), "flags")? } else { letters };
    }
    let prototype = vm.prototype_for(args, proto::REGEXP)?;
    let source = string_or_empty(vm, source)?;
    if !letters.is_undefined() {
        let letters = vm.to_string(letters)?;
        flags = parse_flags(vm, letters)?;
    }
    let pattern = Pattern { source, flags };
    cache::compile(vm, pattern)?;
    Ok(pattern.instantiate(&mut vm.heap, prototype))
}

fn parse_flags(vm: &mut Vm, letters: Str) -> Result<Flags> {
    let text = vm.heap.text(letters);
    text.slice(0..text.len().min(FLAGS.len())).to_lossy().parse().map_err(|_| {
        let letters = vm.describe(letters.value());
        vm.error(proto::SYNTAX_ERROR, format!("Invalid flags supplied to RegExp constructor '{letters}'"))
    })
}

fn flag<const INDEX: usize>(vm: &mut Vm, args: &Args) -> Result {
    let (name, _, flag) = FLAGS[INDEX];
    match Pattern::of(&vm.heap, args.this) {
        Some(pattern) => Ok(pattern.flags.contains(flag).into()),
        None if args.this == proto::REGEXP.value() => Ok(Value::UNDEFINED),
        None => Err(vm.incompatible(&format!("RegExp.prototype.{name}"), args.this)),
    }
}

fn flags(vm: &mut Vm, args: &Args) -> Result {
    let this = this_object(vm, args, "RegExp.prototype.flags")?;
    let pristine = Pattern::pristine(vm, this)?;
    let mut letters = Vec::new();
    for (name, letter, flag) in FLAGS {
        let value = pristine.map_or_else(|| get(vm, this, name), |pattern| Ok(pattern.flags.contains(flag).into()))?;
        letters.extend(vm.truthy(value)?.then_some(letter));
    }
    Ok(vm.heap.new_text(Text::Narrow(&letters)).value())
}

fn source(vm: &mut Vm, args: &Args) -> Result {
    match Pattern::of(&vm.heap, args.this) {
        Some(pattern) => {
            vm.charge(4 * vm.heap.string_length(pattern.source) as u64)?;
            Ok(vm.heap.new_string(pattern.escaped_source(&vm.heap)).value())
        }
        None if args.this == proto::REGEXP.value() => Ok(vm.string("(?:)")),
        None => Err(vm.incompatible("RegExp.prototype.source", args.this)),
    }
}

fn to_string(vm: &mut Vm, args: &Args) -> Result {
    let this = this_object(vm, args, "RegExp.prototype.toString")?;
    let slash = vm.heap.unit_string(0x2F);
    let parts = [get_string(vm, this, "source")?, slash, get_string(vm, this, "flags")?];
    let joined = parts.into_iter().try_fold(slash, |joined, part| vm.heap.concat(joined, part));
    joined.map(Str::value).ok_or_else(|| vm.out_of_memory())
}

fn escape(vm: &mut Vm, args: &Args) -> Result {
    let value = vm.settle(args.get(0))?;
    let string = value.as_string().ok_or_else(|| vm.wrong(value, "is not a string"))?;
    let length = vm.heap.string_length(string);
    vm.reserve_text(6 * length)?;
    vm.charge(16 * length as u64)?;
    let mut out = TextBuf::with_capacity(length);
    for character in char::decode_utf16(vm.heap.text(string).units()) {
        match character {
            Ok(c) if r"^$\.*+?()[]{}|/".contains(c) => out.push(Text::Narrow(&[b'\\', c as u8])),
            Ok(c @ '\t'..='\r') => out.push(Text::Narrow(&[b'\\', b"tnvfr"[c as usize - 9]])),
            Ok(c) if ",-=<>#&!%:;@~'`\" \u{A0}".contains(c) || (out.len() == 0 && c.is_ascii_alphanumeric()) => {
                out.push_str(&format!("\\x{:02x}", u32::from(c)));
            }
            Ok(c) if u16::try_from(c).is_ok_and(is_space) => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            Ok(c) => out.push_code_point(c.into()),
            Err(half) => out.push_str(&format!("\\u{:04x}", half.unpaired_surrogate())),
        }
    }
    Ok(vm.heap.new_string(out).value())
}
