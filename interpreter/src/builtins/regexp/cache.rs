//! A machine's compiled patterns.

use foldhash::HashMap;
use planscript_regex::{Flags, Regex, Scratch};

use super::Pattern;
use crate::heap::{Attrs, Kind, MOST_SHARED_PROPERTIES, ShapeId, Value, proto};
use crate::vm::{Result, Vm};

/// Past this, the cache starts afresh.
const MOST_BYTES: usize = 16 << 20;
const RECENT: usize = 32;

#[derive(Default)]
pub(crate) struct RegExps {
    compiled: Vec<Compiled>,
    by_text: HashMap<(Vec<u16>, Flags), usize>,
    /// Spares looking at the text. It holds string indexes, so a collection voids it.
    recent: [Option<(Pattern, usize)>; RECENT],
    collections: u64,
    bytes: usize,
    scratch: Scratch,
}

struct Compiled {
    regex: Regex,
    /// The shape of its `groups` objects, and the count of collections at which that was found.
    groups_shape: Option<(ShapeId, u64)>,
}

impl RegExps {
    /// `index` is from the latest [`compile`].
    pub(super) fn regex(&self, index: usize) -> &Regex {
        &self.compiled[index].regex
    }

    pub(super) fn with_scratch(&mut self, index: usize) -> (&Regex, &mut Scratch) {
        (&self.compiled[index].regex, &mut self.scratch)
    }
}

/// Where the pattern is in the cache, until the next call. Throws if it is not valid.
#[inline]
pub(super) fn compile(vm: &mut Vm, pattern: Pattern) -> Result<usize> {
    let cache = &vm.work.caches.regexps;
    let line = (pattern.source.0 as usize ^ usize::from(pattern.flags.bits())) % RECENT;
    match cache.recent[line] {
        Some((recent, index)) if recent == pattern && cache.collections == vm.heap.collections => Ok(index),
        _ => {
            let index = find_or_compile(vm, pattern)?;
            let cache = &mut vm.work.caches.regexps;
            if std::mem::replace(&mut cache.collections, vm.heap.collections) != vm.heap.collections {
                cache.recent.fill(None);
            }
            cache.recent[line] = Some((pattern, index));
            Ok(index)
        }
    }
}

#[cold]
fn find_or_compile(vm: &mut Vm, Pattern { source, flags }: Pattern) -> Result<usize> {
    vm.reserve_items(vm.heap.string_length(source) as u64 / 4)?;
    vm.charge(50 + 2 * vm.heap.string_length(source) as u64)?;
    let key = (vm.heap.text(source).units().collect::<Vec<_>>(), flags);
    if let Some(&index) = vm.work.caches.regexps.by_text.get(&key) {
        return Ok(index);
    }
    let regex = Regex::new(&key.0, flags).map_err(|error| {
        vm.heap.spend(2 * error.wasted as u64);
        let source = vm.describe(source.value());
        vm.error(proto::SYNTAX_ERROR, format!("Invalid regular expression: /{source}/{flags}: {error}"))
    })?;
    let bytes = regex.size() + size_of_val(key.0.as_slice());
    vm.reserve(bytes)?;
    vm.charge(2 * bytes as u64)?;
    let cache = &mut vm.work.caches.regexps;
    if cache.bytes > MOST_BYTES {
        *cache = RegExps::default();
    }
    cache.bytes += bytes;
    cache.by_text.insert(key, cache.compiled.len());
    cache.compiled.push(Compiled { regex, groups_shape: None });
    Ok(cache.compiled.len() - 1)
}

/// The `groups` of a match: the `values` of the named groups, or undefined if the pattern has none.
pub(super) fn groups_object(vm: &mut Vm, pattern: Pattern, values: &[Value]) -> Result {
    let index = compile(vm, pattern)?;
    let (heap, Compiled { regex, groups_shape }) = (&mut vm.heap, &mut vm.work.caches.regexps.compiled[index]);
    let names = regex.names();
    if names.is_empty() {
        return Ok(Value::UNDEFINED);
    }
    let value_of = |groups: &[u32]| {
        let mut values = groups.iter().filter_map(|&group| values.get(group as usize).copied());
        values.find(|value| !value.is_undefined()).unwrap_or_default()
    };
    if names.len() > MOST_SHARED_PROPERTIES {
        let object = heap.create(Value::NULL, Kind::Plain);
        for name in names {
            let key = heap.key(&name.name);
            heap.init(object, key, value_of(&name.groups));
        }
        return Ok(object.value());
    }
    let shape = match *groups_shape {
        Some((shape, collections)) if collections == heap.collections => shape,
        _ => names.iter().fold(heap.root_shape(Value::NULL), |shape, name| {
            let key = heap.key(&name.name);
            heap.extend_shape(shape, key, Attrs::ALL)
        }),
    };
    *groups_shape = Some((shape, heap.collections));
    Ok(heap.add_object(shape, names.iter().map(|name| value_of(&name.groups)).collect(), Kind::Plain).value())
}
