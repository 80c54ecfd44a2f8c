//! Finds a reply's answer after its reasoning, and the fenced blocks in it.

use std::ops::Range;

use super::parses;

const REASONING: [(&str, &str); 8] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[think]", "[/think]"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
];

/// Each stretch of reasoning costs a pass over the rest of the reply.
const MAX_STRETCHES: usize = 32;

pub(super) struct Block {
    /// The first word after the opening fence, in lower case.
    pub(super) language: String,
    pub(super) code: String,
    /// Where it is in the text, fences included.
    pub(super) place: Range<usize>,
    pub(super) closed: bool,
}

impl Block {
    pub(super) fn is_tagged_script(&self) -> bool {
        is_script_language(&self.language)
    }
}

fn is_script_language(language: &str) -> bool {
    let names =
        ["js", "javascript", "ts", "typescript", "jsx", "tsx", "mjs", "mts", "cjs", "node", "nodejs", "planscript"];
    names.iter().any(|name| language.eq_ignore_ascii_case(name))
}

struct Fence<'t> {
    /// Where the marks start in their line.
    indent: usize,
    marks: &'t str,
    language: &'t str,
}

fn opening(line: &str) -> Option<Fence<'_>> {
    let indent = line.find("```").or_else(|| line.find("~~~"))?;
    let (before, rest) = line.split_at(indent);
    let info = rest.trim_start_matches(rest.chars().next()?);
    let language = info.trim_start_matches([' ', '\t', '{', '.']).split(|c: char| !c.is_alphanumeric()).next()?;
    // Models also open a block at the end of a sentence.
    let opens = before.trim().is_empty() || (is_script_language(info.trim()) && !before.contains(['`', '"']));
    (opens && !info.contains('`')).then(|| Fence { indent, marks: &rest[..rest.len() - info.len()], language })
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// By Markdown's line rules, so that backticks within a line of code end nothing.
pub(super) fn blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut end) = (Vec::new(), 0);
    let mut lines = text.split_inclusive('\n');
    while let Some(first) = lines.next() {
        let start = end;
        end += first.len();
        let Some(Fence { indent, marks, language }) = opening(first) else { continue };
        let (mut code, mut closed) = (String::new(), false);
        for line in lines.by_ref() {
            end += line.len();
            let bare = line.trim();
            let after = bare.trim_start_matches(|c| marks.contains(c));
            // A closing tag or an end-of-turn token may follow.
            closed = bare.starts_with(marks)
                && (after.is_empty() || after.starts_with('<') && after.ends_with('>'))
                && indent_of(line) < indent + 4;
            if closed {
                break;
            }
            code += &line[indent_of(line).min(indent_of(first))..];
        }
        if !closed && let Some(before) = code.trim_end().strip_suffix(marks) {
            (code, closed) = (before.to_owned(), true);
        }
        let (language, code) = match code.split_once('\n') {
            Some((first, rest)) if language.is_empty() && is_script_language(first.trim()) => (first.trim(), rest),
            _ => (language, code.as_str()),
        };
        blocks.push(Block {
            language: language.to_lowercase(),
            code: code.to_owned(),
            place: start + indent..end,
            closed,
        });
    }
    blocks
}

/// What is inside the marks around a whole answer that is no block: backticks on one line, or a tag.
pub(super) fn unquoted(answer: &str) -> &str {
    let answer = answer.trim();
    let between = |open: &str, close: &str| answer.strip_prefix(open)?.strip_suffix(close);
    if let Some(code) = between("```", "```").filter(|code| !code.contains(['\n'])) {
        return code.split_once(' ').filter(|(first, _)| is_script_language(first)).map_or(code, |(_, rest)| rest);
    }
    let tagged = |tag| between(&format!("<{tag}>"), &format!("</{tag}>"));
    ["code", "script", "answer"].into_iter().find_map(tagged).unwrap_or(answer)
}

/// The text after the reasoning, or `None` if the reasoning never ends.
pub(super) fn answer(mut text: &str) -> Option<&str> {
    for stretch in 0..MAX_STRETCHES {
        let tags = reasoning_tags(text);
        let opener = tags.iter().position(|tag| tag.opens && tag.at_edge);
        // Some servers put the first opening tag in the prompt.
        let is_after_opener = |at| opener.is_some_and(|opener| opener < at);
        let closes = |(at, tag): &(usize, &Tag)| !tag.opens && (is_after_opener(*at) || (stretch == 0 && tag.at_edge));
        match tags.iter().enumerate().find(closes) {
            Some((_, closer)) => text = &text[closer.end..],
            None => return opener.is_none().then_some(text),
        }
    }
    None
}

struct Tag {
    opens: bool,
    end: usize,
    /// It starts or ends a line or follows a sentence, unlike a tag that prose merely mentions.
    at_edge: bool,
}

/// In order, without those that are quoted or stand in a script.
fn reasoning_tags(text: &str) -> Vec<Tag> {
    let lower = text.to_ascii_lowercase();
    let names = REASONING.iter().flat_map(|&(open, close)| [(open, true), (close, false)]);
    let mut found: Vec<_> = names
        .flat_map(|(name, opens)| lower.match_indices(name).map(move |(at, _)| (at, at + name.len(), opens)))
        .collect();
    if found.is_empty() {
        return Vec::new();
    }
    let blocks = blocks(text);
    // `<think>` also parses, as a type assertion, and so do fences, as template literals.
    if !text.trim_start().starts_with(['<', '[']) && !blocks.iter().any(|block| block.closed) && parses(text) {
        return Vec::new();
    }
    found.sort_unstable();
    let holds_tag = |block: &Block| {
        found.get(found.partition_point(|tag| tag.0 < block.place.start)).is_some_and(|tag| tag.0 < block.place.end)
    };
    let scripts: Vec<_> = blocks.into_iter().filter(|block| holds_tag(block) && parses(&block.code)).collect();
    let in_script = |at| {
        scripts
            .get(scripts.partition_point(|block| block.place.end <= at))
            .is_some_and(|block| block.place.contains(&at))
    };
    let tag = |(start, end, opens): (usize, usize, bool)| {
        let (before, after) = (&text[..start], &text[end..]);
        let quotes = ['`', '"', '\''];
        let quoted = before.ends_with(quotes) && after.starts_with(quotes) && !after.starts_with("```");
        let (before, after) = (before.trim_end_matches([' ', '\t']), after.trim_start_matches([' ', '\t']));
        let at_edge = before.is_empty()
            || before.ends_with(['\n', '.', '!', '?'])
            || after.is_empty()
            || after.starts_with('\n')
            || after.starts_with("```");
        (!quoted && !in_script(start)).then_some(Tag { opens, end, at_edge })
    };
    found.iter().copied().filter_map(tag).collect()
}
