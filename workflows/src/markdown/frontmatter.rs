//! The YAML that may open a file: its title, constants and inputs.

use serde_json::Value;

use crate::document::{self, Fields, Node};
use crate::sources::{At, File, Sources};
use crate::{Choice, FileType, Input, InputKind};

#[derive(Default)]
pub(super) struct Frontmatter {
    pub title: Option<String>,
    pub data: Vec<(At, String, Value)>,
    pub inputs: Vec<(At, Input)>,
    /// All of it, with the keys that are only kept.
    pub meta: Value,
}

/// The byte range of the YAML, and where the body starts.
pub(super) fn find(text: &str) -> Option<(std::ops::Range<usize>, usize)> {
    let start = text.len() - text.trim_start().len();
    let mut lines = text[start..].split_inclusive('\n');
    let start = start + lines.next().filter(|line| line.trim_end() == "---")?.len();
    let end = start + lines.take_while(|line| line.trim_end() != "---").map(str::len).sum::<usize>();
    Some((start..end, end + text[end..].split_inclusive('\n').next()?.len()))
}

/// Also gives where the body starts.
pub(super) fn read(sources: &mut Sources, file: &File) -> (Option<Frontmatter>, usize) {
    let Some((yaml, body)) = find(&file.text) else { return (Some(Frontmatter::default()), 0) };
    let root = document::parse(sources, &file.text[yaml.clone()], file.at(yaml.start));
    (root.and_then(|root| fields(sources, &root)), body)
}

fn fields(sources: &mut Sources, root: &Node) -> Option<Frontmatter> {
    if root.is_null() {
        return Some(Frontmatter::default());
    }
    let top = Fields::new(sources, root, root.at, "The frontmatter".into())?;
    let data = top.entries(sources, "data").into_iter().map(|(name, at, node)| (at, name.into(), node.to_json()));
    let inputs = top.entries(sources, "input").into_iter().map(|(name, at, node)| {
        let fields = Fields::new(sources, node, at, format!("The input {name:?}"));
        let description = fields.as_ref().and_then(|fields| fields.text(sources, "message"));
        // One that is wrong still defines its name, so that its uses are not reported too.
        let kind = fields.and_then(|fields| kind(sources, &fields)).unwrap_or(InputKind::Array);
        (at, Input { name: name.into(), kind, description, required: true })
    });
    let inputs = inputs.collect();
    Some(Frontmatter { title: top.text(sources, "title"), data: data.collect(), inputs, meta: root.to_json() })
}

fn kind(sources: &mut Sources, fields: &Fields) -> Option<InputKind> {
    fields.require(sources, "type");
    Some(match fields.one_of(sources, "type", &["text", "select", "file", "array"])? {
        "text" => {
            let multiline = fields.read(sources, "multiline", "true or false", |node| node.to_json().as_bool());
            InputKind::Text { multiline: multiline.unwrap_or(false) }
        }
        "select" => {
            fields.require(sources, "options");
            let choices = |node: &Node| node.as_list().filter(|list| !list.is_empty())?.iter().map(choice).collect();
            InputKind::Select { options: fields.read(sources, "options", "a list of texts or {name, value}", choices)? }
        }
        "file" => {
            fields.require(sources, "fileType");
            let is_text = fields.one_of(sources, "fileType", &["text", "image"])? == "text";
            InputKind::File { file_type: if is_text { FileType::Text } else { FileType::Image } }
        }
        _ => InputKind::Array,
    })
}

fn choice(node: &Node) -> Option<Choice> {
    let value = if node.as_map().is_some() { node.get("value")? } else { node };
    let word = value.to_word()?;
    Some(Choice { name: node.get("name").map_or(Some(word), Node::to_word)?, value: value.to_json() })
}
