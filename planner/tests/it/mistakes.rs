//! Each kind of mistake is found once, in its place, and with a hint.

use planscript_planner::Environment;
use planscript_tools::Schema;
use serde_json::json;

use crate::support::{cases, checked_in, list, object, shop};

/// `»` marks the place of the one error, and the last comment is a part of its message.
fn assert_found(environment: &Environment, cases: impl IntoIterator<Item = impl AsRef<str>>) {
    let mut wrong = Vec::new();
    for case in cases {
        let (case, words) = case.as_ref().trim_end().rsplit_once(" // ").unwrap_or_default();
        let (before, _) = case.split_once('»').unwrap_or_default();
        let place = (before.split('\n').count() as u32, before.rsplit('\n').next().map_or(0, str::len) as u32 + 1);
        let problems = checked_in(environment, &case.replace('»', "")).problems;
        let only = problems.first().filter(|only| problems.len() == 1 && only.is_error());
        if !only.is_some_and(|only| (only.line, only.column) == place && only.message.contains(words)) {
            wrong.push(format!("{case}\n{place:?}: {problems:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn mistakes_are_found() {
    assert_found(&Environment::new(shop()), cases(include_str!("mistakes.txt")));
}

#[test]
fn all_mistakes_are_reported_in_order() {
    let code =
        "const o = shop.getOrder({ id: 1 });\nif (o.totl > 5) {\n  shop.refund({ orderId: o.id });\n}\nreturn x;";
    let lines: Vec<_> =
        checked_in(&Environment::new(shop()), code).problems.iter().map(|problem| problem.line).collect();
    assert_eq!(lines, [1, 2, 3, 5]);
}

#[test]
fn inputs_have_shapes() {
    let inputs = json!({ "user": { "name": "Ada", "since": "2024-01-01T00:00:00Z" }, "dryRun": true });
    let environment = Environment::new(shop()).with_inputs(&inputs, &["/user/since".into()]);
    assert_found(
        &environment,
        ["user.»nam; // `name`", "»users; // `user`", "if (!dryRun) user.name.»getTime(); // string"],
    );
    assert_eq!(checked_in(&environment, "user.since.getTime()").problems, []);
    assert!(checked_in(&environment, "if (user.admin) return 1").passes());
}

#[test]
fn the_output_must_fit_its_type() {
    let schema = object(json!({ "count": "integer", "ids": list(json!({ "type": "string" })), "note?": "string" }));
    let environment = Environment::new(shop()).with_output(Schema::new(schema).to_type());
    let wrong = [
        "const a = 1;\n»console.log(a); // no output",
        "function main() { console.log(1); }\n»return main(); // no output",
        "return »5; // The output must be",
        "return »{ count: 1 }; // `ids` is missing",
        "return { count: 1, ids: [], »notes: '' }; // `note`",
        "»result = { count: 1, ids: shop.listOrders({}).orders }; // `ids[]`",
        "if (Math.random()) return »'none';\nreturn { count: 0, ids: [] }; // The output must be",
    ];
    assert_found(&environment, wrong);
    for code in [
        "result = { count: 0 }; result.ids = ['a'];",
        "const result = await (async () => ({ count: 1, ids: [] }))();",
        "async function main() { result = { count: 1, ids: [] }; } main();",
        "let result; try { result = shop.exportAll(); } catch { result = null; }",
        "throw new Error('No tool can do this');",
    ] {
        assert_eq!(checked_in(&environment, code).problems, [], "{code}");
    }
}
