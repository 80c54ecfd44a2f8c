//! YAML 1.2 as a tree that knows the place of every value.

use std::collections::HashMap;
use std::rc::Rc;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Tag};
use indexmap::IndexMap;
use serde_json::Value;

use crate::sources::{At, Sources, too_deep};
use crate::{MAX_DEPTH, MAX_TOTAL_BYTES};

/// What a value weighs besides its text, in the budget for aliases.
const NODE_BYTES: usize = 8;

#[derive(Clone)]
pub(crate) struct Node {
    pub at: At,
    kind: Rc<Kind>,
    /// Roughly its bytes, and its levels, with every alias written out.
    size: usize,
    height: usize,
}

enum Kind {
    Scalar(Value),
    List(Vec<Node>),
    Map(Map),
}

/// For each key, its place and its value.
pub(crate) type Map = IndexMap<String, (At, Node)>;

impl Node {
    fn scalar(&self) -> Option<&Value> {
        if let Kind::Scalar(value) = &*self.kind { Some(value) } else { None }
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(Value::is_null)
    }

    pub fn as_str(&self) -> Option<&str> {
        self.scalar()?.as_str()
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        if let Kind::List(items) = &*self.kind { Some(items) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Kind::Map(map) = &*self.kind { Some(map) } else { None }
    }

    /// The value of a key. A key that is left empty has none.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_map()?.get(key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn to_json(&self) -> Value {
        match &*self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::List(items) => items.iter().map(Self::to_json).collect(),
            Kind::Map(map) => map.iter().map(|(key, (_, value))| (key.clone(), value.to_json())).collect(),
        }
    }

    /// A string as it is, and anything else as JSON.
    pub fn to_text(&self) -> String {
        self.as_str().map_or_else(|| self.to_json().to_string(), String::from)
    }

    /// A string, number or boolean as text.
    pub fn to_word(&self) -> Option<String> {
        self.scalar().filter(|value| !value.is_null()).map(|_| self.to_text())
    }

    fn describe(&self) -> String {
        match &*self.kind {
            Kind::Scalar(Value::Null) => "nothing".into(),
            Kind::Scalar(value) => value.to_string().chars().take(60).collect(),
            Kind::List(_) => "a list".into(),
            Kind::Map(_) => "a map".into(),
        }
    }
}

/// Reads the fields of one map, and reports each that is wrong under the name of its owner.
#[derive(Clone)]
pub(crate) struct Fields<'n> {
    pub node: &'n Node,
    /// Such as `State "draft"`.
    pub owner: String,
    /// Where to report a field that is missing.
    pub at: At,
}

impl<'n> Fields<'n> {
    pub fn new(sources: &mut Sources, node: &'n Node, at: At, owner: String) -> Option<Self> {
        if node.as_map().is_none() {
            return sources.refuse(at, format!("{owner} must be a map of fields, not {}", node.describe()));
        }
        Some(Self { node, owner, at })
    }

    pub fn has(&self, key: &str) -> bool {
        self.node.get(key).is_some()
    }

    /// The place of a field's value, or else of the owner.
    pub fn place(&self, key: &str) -> At {
        self.node.get(key).map_or(self.at, |value| value.at)
    }

    pub fn error(&self, sources: &mut Sources, key: &str, message: impl std::fmt::Display) {
        sources.error(self.place(key), format!("{}: {message}", self.owner));
    }

    pub fn require(&self, sources: &mut Sources, key: &str) {
        match self.node.get(key).map(Node::as_str) {
            None => self.error(sources, key, format_args!("`{key}` is missing")),
            Some(Some(text)) if text.trim().is_empty() => self.error(sources, key, format_args!("`{key}` is empty")),
            Some(_) => {}
        }
    }

    /// A field as `read` understands it. `wanted` says what that would be.
    pub fn read<T>(
        &self,
        sources: &mut Sources,
        key: &str,
        wanted: &str,
        read: impl FnOnce(&'n Node) -> Option<T>,
    ) -> Option<T> {
        let node = self.node.get(key)?;
        let value = read(node);
        if value.is_none() {
            self.error(sources, key, format_args!("`{key}` must be {wanted}, not {}", node.describe()));
        }
        value
    }

    pub fn text(&self, sources: &mut Sources, key: &str) -> Option<String> {
        self.read(sources, key, "text", Node::to_word)
    }

    pub fn one_of(&self, sources: &mut Sources, key: &str, words: &[&'static str]) -> Option<&'static str> {
        let wanted = format!("one of {}", words.join(", "));
        self.read(sources, key, &wanted, |node| words.iter().copied().find(|&word| Some(word) == node.as_str()))
    }

    pub fn list(&self, sources: &mut Sources, key: &str) -> Option<&'n [Node]> {
        self.read(sources, key, "a list", Node::as_list)
    }

    pub fn texts(&self, sources: &mut Sources, key: &str) -> Option<Vec<(At, String)>> {
        let words = |items: &[Node]| items.iter().map(|item| Some((item.at, item.to_word()?))).collect();
        self.read(sources, key, "a list of texts", |node| words(node.as_list()?))
    }

    /// The name, place and value of each entry of a field that is a map.
    pub fn entries(&self, sources: &mut Sources, key: &str) -> Vec<(&'n str, At, &'n Node)> {
        let entries = self.read(sources, key, "a map", Node::as_map).into_iter().flatten();
        entries.map(|(name, (at, value))| (name.as_str(), *at, value)).collect()
    }
}

/// A list or map that has not ended yet.
struct Open {
    at: At,
    anchor: usize,
    is_map: bool,
    items: Vec<Node>,
}

/// Parses `text`, which starts at `start` of its file.
pub(crate) fn parse(sources: &mut Sources, text: &str, start: At) -> Option<Node> {
    let place = |marker: &Marker| start.plus(marker.byte_offset().unwrap_or(0));
    let scalar =
        |at, value, bytes| Node { at, kind: Rc::new(Kind::Scalar(value)), size: bytes + NODE_BYTES, height: 0 };
    let (mut open, mut anchors, mut root) = (Vec::<Open>::new(), HashMap::<usize, Node>::new(), None::<Node>);
    let mut size = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = match event {
            Ok(event) => event,
            Err(error) => return sources.refuse(place(error.marker()), format!("Invalid YAML: {}", error.info())),
        };
        let at = place(&span.start);
        let (node, anchor) = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                if open.len() == MAX_DEPTH {
                    return sources.refuse(at, too_deep("The YAML is"));
                }
                let is_map = matches!(event, Event::MappingStart { .. });
                open.push(Open { at, anchor: anchor_id, is_map, items: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { at, anchor, is_map, items }) = open.pop() else { continue };
                let size = items.iter().map(|item| item.size).sum::<usize>() + NODE_BYTES;
                let height = items.iter().map(|item| item.height).max().unwrap_or(0) + 1;
                let kind = if is_map { Kind::Map(pair_up(sources, &items)) } else { Kind::List(items) };
                (Node { at, kind: Rc::new(kind), size, height }, anchor)
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                (scalar(at, resolve(&value, style, tag.as_deref()), value.len()), anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let Some(node) = anchors.get(&anchor_id) else {
                    return sources.refuse(at, "An alias cannot stand inside the value that it names");
                };
                size += node.size;
                if size > MAX_TOTAL_BYTES {
                    return sources.refuse(at, format!("Aliases repeat more than {} MiB", MAX_TOTAL_BYTES >> 20));
                }
                if open.len() + node.height > MAX_DEPTH {
                    return sources.refuse(at, too_deep("The YAML is"));
                }
                (Node { at, ..node.clone() }, 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match (open.last_mut(), &root) {
            (Some(parent), _) => parent.items.push(node),
            (None, None) => root = Some(node),
            (None, Some(_)) if node.is_null() => {}
            (None, Some(_)) => return sources.refuse(node.at, "The file must hold one YAML document, not several"),
        }
    }
    Some(root.unwrap_or_else(|| scalar(start, Value::Null, 0)))
}

/// Makes a map of keys and values in turn. Its own keys win over those that `<<` merges in.
fn pair_up(sources: &mut Sources, items: &[Node]) -> Map {
    let (mut map, mut merged) = (Map::new(), Vec::new());
    for [key, value] in items.as_chunks().0 {
        match key.scalar().map(|_| key.to_text()) {
            None => sources.error(key.at, "A key must be text. Put a value that starts with `{` in quotes"),
            Some(name) if name == "<<" => merged.extend(value.as_list().unwrap_or(std::slice::from_ref(value))),
            Some(name) if map.contains_key(&name) => sources.error(key.at, format!("The key {name:?} is repeated")),
            Some(name) => _ = map.insert(name, (key.at, value.clone())),
        }
    }
    for other in merged {
        match other.as_map() {
            Some(other) => other.iter().for_each(|(key, value)| _ = map.entry(key.clone()).or_insert(value.clone())),
            None => sources.error(other.at, "`<<` must name a map, or a list of maps"),
        }
    }
    map
}

/// The value of a scalar under the core schema. JSON has no infinity, so that is the text which JavaScript reads as one.
fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let is_text = tag
        .map_or(!matches!(style, ScalarStyle::Plain { .. }), |tag| tag.core_suffix().is_none_or(|name| name == "str"));
    match text {
        _ if is_text => text.into(),
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => "Infinity".into(),
        "-.inf" | "-.Inf" | "-.INF" => "-Infinity".into(),
        ".nan" | ".NaN" | ".NAN" => "NaN".into(),
        _ => {
            let radix = |prefix, radix| Some(u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok()?.into());
            radix("0x", 16).or_else(|| radix("0o", 8)).or_else(|| number(text)).unwrap_or_else(|| text.into())
        }
    }
}

/// A decimal number. A whole one is an integer, as it prints in JavaScript; one that a double would round is its digits.
pub(crate) fn number(text: &str) -> Option<Value> {
    const EXACT: f64 = (1u64 << 53) as f64;
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some(match number.abs() < EXACT {
        true if number.fract() == 0.0 => (number as i64).into(),
        false if !text.contains(['.', 'e', 'E']) => text.into(),
        _ => number.into(),
    })
}
