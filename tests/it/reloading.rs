//! Generated plans give the same run whether they go straight through or are stored and loaded at every call.

use std::sync::{Arc, Mutex};

use planscript::engine::{NewRun, Plan};
use planscript::{Options, Run, Runtime, Status, tool_fn};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// State of many kinds, which every plan holds across its calls.
const PRELUDE: &str = r"
    let n = 1;
    const seen = new Map(), ring = { items: [] }, digits = /\d/g, day = new Date(86400000);
    ring.self = ring;
    const counter = (function* () { for (let i = 0; ; i++) yield i; })();
    const thrower = (x) => { if (x % 2) throw new RangeError(`odd ${x}`); return x; };
    class Box { #x; constructor(x) { this.#x = x; } get x() { return call(this.#x); } valueOf() { return call(this.#x + 1); } }
";
const EPILOGUE: &str = "return [n, [...seen], ring.self.items, digits.lastIndex, counter.next().value, day];";

/// A number, from calls in every kind of place. `@` and `#` stand for smaller expressions.
const EXPRESSIONS: [&str; 17] = [
    "call(@)",
    "(@ + call(#))",
    "Math.max(n++, call(@), #, n)",
    "(@ % 2 ? call(#) : n)",
    "(@ && call(#))",
    "[3, @, 1].map((x) => call(x) + #).reduce((a, b) => a + b)",
    "[5, @, 2].sort((a, b) => call(a) - call(b))[1]",
    r"`a${@}`.replace(/\d/, (d) => call(+d)).length",
    "new Box(@).x",
    "(new Box(@) + #)",
    "(({ a = call(@), b }) => a + b)({ b: # })",
    "(() => { try { return thrower(@); } catch (e) { return call(e.message.length); } finally { n += call(#); } })()",
    "[...(function* () { yield call(@); yield #; })()].at(-1)",
    "JSON.stringify({ toJSON: () => call(@) }).length",
    "(counter.next().value + call(@))",
    "(digits.exec('1a2b3') ? call(digits.lastIndex) : @)",
    "(Math.floor(Math.random() * 10) + call(@))",
];
const STATEMENTS: [&str; 8] = [
    "n = @ % 1000;",
    "seen.set(@ % 3, #);",
    "ring.items.push(@, #);",
    "console.log('at', @, ring.items.length);",
    "for (const x of [1, 2]) { if (@ % 3 === x) continue; ring.items.push(() => x); n += ring.items.pop()(); }",
    "switch (@ % 3) { case 0: n++; case call(1) % 3: n += #; break; default: day.setUTCHours(n % 24); }",
    "outer: for (let i = 0; i < 2; i++) { try { while (true) { if (@ % 2) break outer; continue outer; } } finally { call(i); } }",
    "thrower(@ % 7 === 0 ? 1 : 0);",
];
const ASYNC_STATEMENTS: [&str; 2] = [
    "ring.items.push(await Promise.all([1, 2].map(async (x) => (await call(x)) + n)));",
    "for await (const x of (async function* () { yield await call(n); yield 2; })()) n += x;",
];

fn filled(forms: &'static [&'static str], part: BoxedStrategy<String>) -> impl Strategy<Value = String> {
    (prop::sample::select(forms), part.clone(), part).prop_map(|(form, a, b)| form.replace('@', &a).replace('#', &b))
}

fn plan() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![(0..20u8).prop_map(|number| number.to_string()), Just("n".to_owned())];
    let expression = leaf.prop_recursive(2, 6, 2, |inner| filled(&EXPRESSIONS, inner)).boxed();
    let last = prop::option::weighted(0.3, prop::sample::select(&ASYNC_STATEMENTS[..]));
    (prop::collection::vec(filled(&STATEMENTS, expression), 1..5), last).prop_map(|(statements, last)| {
        // In an asynchronous script a tool gives a promise, which arithmetic turns into its value.
        let call = if last.is_some() { "const call = (x) => +tool(x);" } else { "const call = (x) => tool(x);" };
        format!("{call}{PRELUDE}call(0);\n{}\n{}\n{EPILOGUE}", statements.join("\n"), last.unwrap_or_default())
    })
}

/// Runs a plan to its end, and gives the run and the calls that reached the tool.
async fn run(code: &str, reloads: bool) -> (Run, Vec<f64>) {
    let (folder, calls) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let reached = calls.clone();
    let tool = tool_fn("tool", "", move |x: f64| {
        reached.lock().unwrap().push(x);
        async move { Ok::<_, String>((x * 7.0 + 3.0) % 11.0) }
    });
    let runtime = if reloads {
        Runtime::open(folder.path().join("runs.db")).await.unwrap().tool(tool.needs_approval())
    } else {
        Runtime::in_memory().tool(tool)
    };
    let new = NewRun { seed: Some([1, 2]), ..NewRun::new(Plan::new("plan.js", code)) };
    let mut run = runtime.engine().start(new, &Options::new()).await.unwrap();
    let mut pauses = 0;
    while run.status == Status::Waiting {
        let mut agent = runtime.load::<()>(&run.id).await.unwrap();
        agent.approve(run.waiting[0].id).await.unwrap();
        run = agent.advance().await.unwrap().clone();
        pauses += 1;
    }
    let calls = calls.lock().unwrap().clone();
    assert_eq!(pauses, if reloads { calls.len() } else { 0 });
    (run, calls)
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 100, ..Config::default() })]

    #[test]
    fn reloading_at_every_call_changes_nothing(code in plan()) {
        let tasks = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let [(whole, whole_calls), (broken, broken_calls)] = [false, true].map(|reloads| tasks.block_on(run(&code, reloads)));
        prop_assert!(whole.error.as_ref().is_none_or(|error| error.name == "RangeError"), "{:?}", whole.error);
        prop_assert_eq!(
            (whole.status, whole.output, whole.logs, whole.error, whole_calls),
            (broken.status, broken.output, broken.logs, broken.error, broken_calls)
        );
    }
}
