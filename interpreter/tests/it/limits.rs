//! Every runaway ends with a limit that the script cannot catch, on an ordinary native stack.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use planscript_interpreter::{Limits, Setup, Stop};

use crate::host::{Pace, run, setup, started};

fn tight() -> Setup {
    let limits = Limits {
        fuel: 5_000_000,
        memory_bytes: 2 << 20,
        log_bytes: 1000,
        output_bytes: 1000,
        calls: 20,
        ..Limits::default()
    };
    Setup { limits, ..setup() }
}

#[test]
fn no_limit_can_be_caught() {
    for (source, cause) in [
        ("for (;;);", "fuel"),
        ("[1, 2].sort(() => { for (;;); });", "fuel"),
        ("const again = () => Promise.resolve().then(() => { again(); }); again();", "fuel"),
        ("/^(a+)+$/.test('a'.repeat(50) + '!');", "fuel"),
        ("const f = () => 1 + f(); f();", "nested deeper"),
        ("const o = { get a() { return this.a; } }; o.a;", "nested deeper"),
        ("let s = 'x'; for (;;) s += s;", "memory"),
        ("const all = []; for (;;) all.push({});", "memory"),
        ("Array(2e9).fill(0);", "memory"),
        ("Array.from({ length: 4e9 }, () => { for (;;); });", "memory"),
        ("let v = ['x'.repeat(1000)]; for (let i = 0; i < 40; i++) v = [v, v]; JSON.stringify(v);", "limit of"),
        ("let v = []; for (let i = 0; i < 6000; i++) v = [v]; JSON.stringify(v);", "nested deeper"),
        ("for (;;) console.log();", "logged"),
        ("for (;;) try { fail('no'); } catch {}", "tool calls"),
        ("echo('x'.repeat(2000));", "arguments"),
        ("return 'x'.repeat(2000);", "output"),
    ] {
        let guarded = format!("try {{ {source} }} catch {{ return 'caught'; }}");
        let Stop::Failed(failure) = run(tight(), &guarded, Pace::Unbroken).ending else { panic!("{source} completed") };
        assert!(failure.name == "LimitError" && failure.message.contains(cause), "{source}: {failure:?}");
    }
}

#[test]
fn garbage_does_not_count() {
    let source = "for (let i = 0; i < 30000; i++) { const a = { i: `${i}` }; a.self = [a]; } return 1;";
    let setup = Setup { limits: Limits { memory_bytes: 1 << 20, ..Limits::default() }, ..setup() };
    assert_eq!(run(setup, source, Pace::Unbroken).ending, Stop::Completed("1".into()));
}

#[test]
fn depth_in_calls_data_and_source_needs_no_native_stack() {
    let chain = format!("return 0{};", " + 1".repeat(3000));
    for (source, expected) in [
        ("const depth = (n) => n ? 1 + [n - 1].map(depth)[0] : 0; return depth(4000);", "4000"),
        ("function* up(n) { if (n) yield* up(n - 1); else yield 7; } return [...up(1500)];", "[7]"),
        ("let f = () => 1; for (let i = 0; i < 3000; i++) f = (() => 1).call.bind(f); return f();", "1"),
        ("let list = null; for (let i = 0; i < 50000; i++) list = { list }; return echo(1);", "1"),
        ("return JSON.parse('['.repeat(50000) + ']'.repeat(50000)).length;", "1"),
        (&chain, "3000"),
    ] {
        assert_eq!(run(setup(), source, Pace::Unbroken).ending, Stop::Completed(expected.into()));
    }
}

#[test]
fn a_long_computation_yields_and_can_be_interrupted() {
    for source in ["for (;;);", "/^(a+)+$/.test('a'.repeat(50) + '!');"] {
        let mut machine = started(setup(), source);
        assert_eq!(machine.run(), Stop::Yielded);
        machine.set_interrupt(Arc::new(AtomicBool::new(true)));
        assert!(matches!(machine.run(), Stop::Failed(failure) if failure.name == "Interrupted"));
    }
}
