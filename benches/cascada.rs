//! A Cascada `for` beside the same loop in a script, and what a long stream costs. Runs are stored in SQLite.
//!
//! `cargo bench -p planscript --features workflows --bench cascada`
//! Under `cargo test` it runs each case once, only to show that it works.
#![allow(clippy::unwrap_used)]

use std::time::{Duration, Instant};

use planscript::engine::{Engine, NewRun, Options, Plan, SqlStore};
use planscript::workflows::compile_str;
use planscript::{CallContext, ToolError, ToolSet, tool_fn};

const CASES: [(&str, &str, &str); 7] = [
    ("50 calls of 100 ms: Cascada `for`", "w.casc", ":data\nfor n in range(50)\n@data.all.push(slow(n))\nendfor"),
    ("50 calls of 100 ms: template `for`", "w.njk", "{% for n in range(50) %}{{ slow(n) }}{% endfor %}"),
    (
        "50 calls of 100 ms: script `for`",
        "w.js",
        "const all = []; for (let n = 0; n < 50; n++) all.push(await slow(n)); return all;",
    ),
    (
        "50 calls of 100 ms: `Promise.all`",
        "w.js",
        "return await Promise.all(Array.from({ length: 50 }, (_, n) => slow(n)));",
    ),
    ("5,000 chunks: Cascada `for`", "w.casc", ":text\nfor word in words(5000)\n@text(word)\nendfor"),
    (
        "5,000 chunks: `for await`",
        "w.js",
        "let all = ''; for await (const word of words(5000)) all += word; return all;",
    ),
    (
        "50,000 chunks: `for await`",
        "w.js",
        "let all = ''; for await (const word of words(5e4)) all += word; return all;",
    ),
];

async fn slow(n: u32) -> Result<u32, ToolError> {
    tokio::time::sleep(Duration::from_millis(100)).await;
    Ok(n)
}

async fn words(context: CallContext, count: u32) -> Result<(), ToolError> {
    for _ in 0..count {
        context.send(&"word ")?;
        tokio::task::yield_now().await;
    }
    Ok(())
}

#[tokio::main]
async fn main() {
    let times = if std::env::args().any(|word| word == "--bench") { 21 } else { 1 };
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let tools = [tool_fn("slow", "", slow), tool_fn("words", "", words).streaming::<String>()];
    let engine = Engine::new(SqlStore::open(folder.path().join("bench.db")).await.unwrap());
    let engine = engine.with_tools(ToolSet::from_iter(tools.map(|tool| tool.read_only())));
    println!("{:36} median of {times}, compiling included", "");
    for (title, name, text) in CASES {
        let mut samples = Vec::new();
        for _ in 0..times {
            let start = Instant::now();
            let is_script = name.ends_with(".js");
            let code =
                if is_script { text.into() } else { compile_str(name, text, &Default::default()).unwrap().script };
            let run = engine.start(NewRun::new(Plan::new("w.js", code)), &Options::new()).await.unwrap();
            samples.push(start.elapsed());
            assert!(run.output.as_str().len() > 50, "{title}: {:?}", run.error);
        }
        samples.sort();
        println!("{title:36} {:.1?}", samples[times / 2]);
    }
}
