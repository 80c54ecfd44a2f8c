//! Makes text from tools, models and scripts fit to show to a person.

use std::borrow::Cow;
use std::fmt::Write;

/// The text with every character that could steer a terminal written as `\uXXXX`. Valid JSON stays valid.
pub fn safe(text: &str) -> Cow<'_, str> {
    if text.contains("\r\n") {
        return escape(&text.replace("\r\n", "\n"), steers).into_owned().into();
    }
    escape(text, steers)
}

/// Like [`safe`], and invisible characters too: for what a person is asked to approve.
pub fn exact(text: &str) -> Cow<'_, str> {
    escape(text, |c| steers(c) || is_invisible(c))
}

/// JSON with one member to a line, unless it is short. It works on the text, so every digit and escape stays.
pub fn pretty(json: &str) -> Cow<'_, str> {
    const SHORT: usize = 72;
    const MAX_INDENT: usize = 32;
    if json.len() <= SHORT && !json.contains(['\n', '\r']) {
        return json.into();
    }
    let mut out = String::with_capacity(json.len() * 2);
    let new_line = |out: &mut String, depth: usize| {
        out.push('\n');
        out.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
    };
    let (mut depth, mut in_string, mut escaped, mut just_opened) = (0usize, false, false, false);
    for c in json.chars() {
        if in_string {
            in_string = escaped || c != '"';
            escaped = !escaped && c == '\\';
            out.push(c);
        } else if !c.is_ascii_whitespace() {
            let closes = matches!(c, '}' | ']');
            depth = depth.saturating_sub(closes.into());
            if closes != just_opened {
                new_line(&mut out, depth);
            }
            out.push(c);
            just_opened = matches!(c, '{' | '[');
            depth += usize::from(just_opened);
            match c {
                '"' => in_string = true,
                ':' => out.push(' '),
                ',' => new_line(&mut out, depth),
                _ => {}
            }
        }
    }
    out.into()
}

/// Control codes, and the marks that reorder a line.
fn steers(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Unicode's default-ignorable characters, and spaces that pass for the usual one.
fn is_invisible(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii())
        || matches!(
            u32::from(c),
            0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
                | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffb
                | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
        )
}

fn escape(text: &str, needs_it: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_it) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_it(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04x}");
            }
        } else {
            out.push(c);
        }
    }
    out.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_become_visible() {
        assert_eq!(safe("a\x1b[2J\rb\u{9b}\u{202e}\r\né\t👩‍💻"), "a\\u001b[2J\\u000db\\u009b\\u202e\né\t👩‍💻");
        assert_eq!(exact("a\u{200b}b\u{e0041}"), "a\\u200bb\\udb40\\udc41");
    }

    #[test]
    fn pretty_json_keeps_its_text() {
        let json = r#"{"id":12345678901234567890123,"text":"a \"quoted\", {odd} \\","none":[],"list":[1,{"a":{}}]}"#;
        let lines = [
            "{",
            r#"  "id": 12345678901234567890123,"#,
            r#"  "text": "a \"quoted\", {odd} \\","#,
            r#"  "none": [],"#,
            r#"  "list": ["#,
            "    1,",
            "    {",
            r#"      "a": {}"#,
            "    }",
            "  ]",
            "}",
        ];
        assert_eq!(pretty(json), lines.join("\n"));
    }
}
