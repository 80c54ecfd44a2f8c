//! Input that cannot be used is named, and stores nothing. Input as people save it works.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn refusals_name_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("ok.js", "return 1;");
    sandbox.write("latin.js", b"return 'caf\xe9';");
    sandbox.write("list.json", "[1]");
    sandbox.write("comma.json", "{\n\"a\": 1,\n}");
    sandbox.write("typo.toml", "\nlocal = 'de'");
    sandbox.write("dead.json", r#"{ "mcpServers": { "dead": { "command": "./no-such-program" } } }"#);
    for (words, cause) in [
        ("run none.js", "there is no file none.js"),
        ("run list.json", "must end in .js, .ts, .mdx"),
        ("run latin.js", "save it as UTF-8"),
        ("run ok.js --input list.json", "list.json: the inputs must be one JSON object"),
        ("run ok.js --input comma.json", "line 3"),
        ("run ok.js --config typo.toml", "typo.toml: line 2: unknown field `local`"),
        ("run ok.js --mcp-config list.json", "list.json"),
        ("run ok.js --mcp-config dead.json", "\"dead\" did not start"),
        ("run ok.js --time-zone Mars/Olympus", "Mars/Olympus"),
        ("run ok.js --locale xx-YY", "xx-YY"),
        ("run ok.js --limit cals=1", "expected one of `fuel`"),
        ("run ok.js --model gpt", "PROVIDER:MODEL"),
        ("run ok.js --db ok.js", "ok.js"),
        ("run ok.js --db mysql://me:hunter22@127.0.0.1/runs", "SQLite file"),
        ("run ok.js --db postgres://me:hunter22@127.0.0.1:port/runs", "invalid port number"),
        ("ask Hello", "--model"),
        ("ask Hello --model anthropic:any", "ANTHROPIC_API_KEY"),
        ("ask Hello --model openai:any", "out of replies"),
        ("approve nobody", "there is no run `nobody`"),
        ("show nobody", "there is no run `nobody`"),
        ("import list.json", "not an exported run"),
    ] {
        let run = sandbox.json(words, 1);
        let message = run["error"]["message"].as_str().unwrap();
        assert!(
            run["status"] == "failed" && message.contains(cause) && !message.contains("hunter22"),
            "{words}: {run}"
        );
    }
    assert!(sandbox.json("migrate planscript.db", 1)["error"]["message"].as_str().unwrap().contains("give its URL"));
    assert_eq!(sandbox.json("runs", 0)["runs"], json!([]));
    assert_eq!(sandbox.text("approve").code, Some(2));
}

#[test]
fn looking_makes_no_database() {
    let sandbox = Sandbox::new();
    sandbox.write("ok.js", "return 1;");
    for words in ["runs", "show r", "approve r", "check ok.js", "tools"] {
        sandbox.text(words);
    }
    assert!(!sandbox.path("planscript.db").exists());
}

#[test]
fn errors_show_their_line() {
    let sandbox = Sandbox::new();
    let error = &sandbox.start("const a = 1;\nconst b = ;", 1)["error"];
    assert_eq!([&error["name"], &error["line"], &error["column"]], [&json!("SyntaxError"), &json!(2), &json!(11)]);
    assert!(sandbox.text("run plan.js").stderr.contains("2 | const b = ;\n  |           ^"));
    assert_eq!(sandbox.json("runs", 0)["runs"], json!([]));

    sandbox.write("plan.js", "function f() {\n  throw new Error('\\x1b[2Jgone');\n}\nf();");
    let shown = sandbox.text("run plan.js").stderr;
    assert!(
        shown.starts_with("Error: \\u001b[2Jgone\n --> plan.js:2:9") && shown.contains("at plan.js:4:1"),
        "{shown}"
    );
}

#[test]
fn check_reports_without_running() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.js", "bank.pay({ amount: sum });\nbank.dubble({ amount: 1 });");
    sandbox.write("input.json", r#"{ "sum": 1 }"#);
    let report = sandbox.json("check plan.js --input input.json", 1);
    assert_eq!((report["problems"].as_array().unwrap().len(), &report["problems"][0]["line"]), (1, &json!(2)));
    assert_eq!((&report["effects"], sandbox.paid()), (&json!(["bank.pay"]), vec![]));
    assert_eq!(sandbox.json("check none.js", 1)["problems"][0]["severity"], "error");
}

#[test]
fn files_may_be_saved_as_windows_saves_them() {
    let sandbox = Sandbox::new();
    sandbox.write("PLAN.JS", "\u{feff}const a = 1;\r\nreturn [a + b, id, new Date(0).getHours()];\r\n");
    sandbox.write("input.json", "\u{feff}{\r\n\"b\": 2, \"id\": 12345678901234567890\r\n}\r\n\r\n");
    sandbox.write("other.toml", "\u{feff}time_zone = 'Asia/Tokyo'\r\n");
    sandbox.write(".env", "\u{feff}PLANSCRIPT_CONFIG=other.toml\r\n\r\n# a comment\r\n");
    assert_eq!(sandbox.json("run PLAN.JS --input input.json", 0)["output"], json!([3, "12345678901234567890", 9]));

    sandbox.write(".env", "A=1\rKEY sk-12345\n");
    let message = sandbox.text("runs").stderr;
    assert!(message.contains(".env: line 2") && !message.contains("sk-12345"), "{message}");
}
