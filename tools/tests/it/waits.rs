//! Questions and events.

use planscript_tools::{Form, event_name, wait_tools};

use crate::{assert_has, find};

#[test]
fn each_question_takes_only_its_kind_of_answer() {
    let schema = r#","schema":{"type":"integer"}"#;
    for (name, more, form, good, bad) in [
        ("user.ask", "", Form::Text, r#""a""#, "1"),
        ("user.ask", r#","multiline":true"#, Form::Multiline, r#""a\nb""#, "null"),
        ("user.choose", r#","options":["a"]"#, Form::Choice(vec!["a".into()]), r#""a""#, r#""b""#),
        ("user.list", "", Form::List, r#"["a"]"#, r#""a""#),
        ("user.form", schema, Form::Schema(serde_json::json!({ "type": "integer" }).into()), "1", "{"),
    ] {
        let tool = find(&wait_tools(), name);
        let args = tool.prepare(&format!(r#"[{{"prompt":"Well?"{more}}}]"#)).unwrap();
        let question = tool.spec().question(&args).unwrap();
        assert_eq!((question.prompt.as_str(), question.form), ("Well?", form));
        assert_eq!(tool.spec().answer(&args, good).unwrap().json, good);
        assert_has(tool.spec().answer(&args, bad).unwrap_err(), name);
    }
}

#[test]
fn a_question_that_cannot_be_answered_is_not_asked() {
    let tools = wait_tools();
    assert_has(find(&tools, "user.choose").prepare(r#"[{"prompt":"","options":[]}]"#).unwrap_err(), "`options`");
    assert_has(find(&tools, "user.form").prepare(r#"[{"prompt":"","schema":{"type":7}}]"#).unwrap_err(), "`schema`");
}

#[test]
fn an_event_is_named() {
    let args = find(&wait_tools(), "events.waitFor").prepare(r#"["paid"]"#).unwrap();
    assert_eq!(event_name(&args).as_deref(), Some("paid"));
}
