//! Calls, results, follow-ups, failures and snapshots, as a host sees them.

use std::sync::Arc;

use planscript_interpreter::{Call, Data, Failure, Machine, MachineError, Request, Setup, Stop, ToolBinding};

use crate::host::{Pace, run, setup, started, tool, unit};

fn ending(setup: Setup, source: &str) -> Stop {
    let unbroken = run(setup.clone(), source, Pace::Unbroken);
    assert_eq!(unbroken, run(setup, source, Pace::Reloading), "{source}");
    unbroken.ending
}

fn output(source: &str) -> String {
    match ending(setup(), source) {
        Stop::Completed(output) => output,
        other => panic!("{other:?}\n{source}"),
    }
}

fn failure(source: &str) -> Failure {
    match ending(setup(), source) {
        Stop::Failed(failure) => failure,
        other => panic!("{other:?}\n{source}"),
    }
}

fn calls(machine: &mut Machine) -> Vec<Call> {
    assert_eq!(machine.run(), Stop::Waiting);
    let call = |request| if let Request::Call(call) = request { Some(call) } else { None };
    machine.take_requests().into_iter().filter_map(call).collect()
}

#[test]
fn the_output_is_the_return_value_or_else_result() {
    assert_eq!(output("result = 1; return [2];"), "[2]");
    assert_eq!(output("const result = { at: new Date(0), gone: undefined };"), r#"{"at":"1970-01-01T00:00:00.000Z"}"#);
    assert_eq!(output("async function main() { result = await echo(3); } main();"), "3");
    assert_eq!(output("result = (async () => ({ get a() { return 4; } }))();"), r#"{"a":4}"#);
    assert_eq!(output("let unused = 5;"), "null");
}

#[test]
fn a_forgotten_await_is_harmless() {
    for (source, expected) in [
        ("return echo({ a: 1 }).a;", "1"),
        ("const ok = echo(false); return ok ? 1 : 2;", "2"),
        (
            "const get = (v) => echo(v); return [get({ a: 1 }).a, get(2) + 1, `${get('x')}`, [...get([4])]];",
            r#"[1,3,"x",[4]]"#,
        ),
        ("const get = (v) => echo(v); return get([1, 2]).map((n) => n * 2);", "[2,4]"),
        ("const rows = [1, 2].map((n) => echo({ n })); return { rows };", r#"{"rows":[{"n":1},{"n":2}]}"#),
        ("return [0, 1, 2].filter((n) => echo(n > 0));", "[1,2]"),
        (
            "const get = (v) => echo(v); const { a } = get({ a: 1 }); return { a, ...get({ b: 2 }) };",
            r#"{"a":1,"b":2}"#,
        ),
        (
            "const is = (v) => echo(v); const no = is(false); return [is(false) ? 1 : 2, !no, is(3) === 3];",
            "[2,true,true]",
        ),
        (
            "const cache = new Map([[1, echo(false)]]); if (cache.get(1)) return cache.get(1).then(() => 'kept');",
            r#""kept""#,
        ),
        ("let o, v; try { o = fail('no'); } catch { o = { a: 1 }; } v = echo(0); return [o.a, v ? 1 : 2];", "[1,2]"),
        ("try { fail('no'); } catch (e) { return e.message; }", r#""no""#),
        ("const list = []; try { list.push(fail('no')); } catch { list.push(1); } return list;", "[1]"),
        ("let kept; try { const o = fail('no'); kept = { o }; } catch { kept = 1; } return kept;", "1"),
        ("const get = () => { try { return fail('no'); } catch { return 1; } }; return [get()];", "[1]"),
        (
            "const retry = async (f) => { try { return f(); } catch { return 1; } }; return retry(() => fail('no'));",
            "1",
        ),
        (
            "const rows = [1].map((n) => echo({ n })); rows[0].n += 1; rows[0].seen = true; return rows;",
            r#"[{"n":2,"seen":true}]"#,
        ),
        ("const act = () => fail('no'); try { act(); } catch { return 1; }", "1"),
        (
            "const api = { act: (v) => fail(v) }, act = () => api.act('no'); try { return [act()]; } catch { return 1; }",
            "1",
        ),
        ("try { [1, 2].forEach((n) => fail(n)); } catch { return 1; }", "1"),
        ("const rule = echo({ then: 1, finally: 2 }); return [rule.then, rule.finally];", "[1,2]"),
    ] {
        for style in ["await null;", "await Promise.all([]);", "await Promise.resolve();"] {
            assert_eq!(output(&format!("{style} {source}")), expected, "{style} {source}");
        }
    }
}

#[test]
fn a_result_that_nothing_could_await_is_no_promise() {
    for (source, expected) in [
        ("const list = []; try { list.push(fail('no')); echo(1); } catch { return 'caught'; }", r#""caught""#),
        ("try { const sent = fail('no'); echo(1); return sent; } catch { return 'caught'; }", r#""caught""#),
        ("const kind = (v) => typeof v; return [kind(echo('a')), { v: echo(0) }.v === 0];", r#"["string",true]"#),
        ("return [null, 1].map((n) => echo(n)).filter(Boolean);", "[1]"),
        ("const get = (n) => echo(n); return [1, 2].map(get).includes(2);", "true"),
    ] {
        for program in [
            format!("await echo(0); {source}"),
            format!("await Promise.all([1].map(async (n) => echo(n))); {source}"),
            format!("await Promise.all([echo(1), echo(2)]); {source}"),
            format!("await new Promise((done) => setTimeout(done, 1)); {source}"),
            format!("async function main() {{ {source} }} return main().catch(fail);"),
        ] {
            assert_eq!(output(&program), expected, "{program}");
        }
    }
    assert_eq!(
        output("await echo(0); const get = () => { try { return fail('no'); } catch { return 1; } }; return get();"),
        "1"
    );
}

#[test]
fn a_promise_that_is_passed_on_stays_one() {
    for source in [
        "function load() { const sent = fail('no'); return sent; } return load().catch(() => 1);",
        "const cache = {}, get = () => (cache.a ??= fail('no')); return get().catch(() => 1);",
        "return fail.call(null, 'no').catch(() => 1);",
        "let sent; try { sent = fail('no'); } catch { return 0; } return sent.catch(() => 1);",
        "const quiet = (p) => p.catch(() => 1); try { return await quiet(fail('no')); } catch { return 0; }",
        "const all = (ps) => Promise.allSettled(ps); try { const ps = [fail('no')]; return (await all(ps)).length; } catch {}",
        "const cache = {}, start = () => (cache.a = fail('no')); start(); return cache.a.catch(() => 1);",
        "const get = () => fail('no'); return (await Promise.allSettled([get()])).length;",
        "return (await Promise.allSettled([fail('no')])).length;",
        "const stored = [fail('no')]; return (await Promise.allSettled(stored.map(async (p) => p))).length;",
        "const jobs = []; try { jobs.push(fail('no')); } catch {} return (await Promise.allSettled(jobs)).length;",
        "async function pass(p) { return p; } return (await Promise.allSettled([pass(fail('no'))])).length;",
        "let sent, n = 0; const once = async () => { sent ??= fail(n++); return sent; };
            await Promise.allSettled([once(), once()]); return n;",
        "return (await Promise.allSettled([null, fail('no')].filter((p) => p))).length;",
    ] {
        assert_eq!(output(source), "1", "{source}");
    }
}

#[test]
fn a_helper_whose_await_is_forgotten_ends_before_the_next_call_starts() {
    let source = "await Promise.resolve(); const refund = () => fail('no'), mail = () => echo(1); refund(); mail();";
    assert_eq!(calls(&mut started(setup(), source)).len(), 1);
}

#[test]
fn calls_that_are_returned_from_a_try_overlap() {
    let source = "return Promise.all([1, 2, 3].map(async (n) => { try { return fail(n); } catch { return n; } }));";
    assert_eq!(calls(&mut started(setup(), source)).len(), 3);
    assert_eq!(output(source), "[1,2,3]");
}

#[test]
fn promises_that_are_used_as_such_overlap() {
    let source = "const p = echo(1), q = echo(2); const other = [{ name: 1 }].map((p) => p.name);
        return Promise.all([p, q.then((n) => n), echo(3)]);";
    let mut machine = started(setup(), source);
    assert_eq!(calls(&mut machine).len(), 3);
    assert_eq!(machine.blocked_on(), None);
}

#[test]
fn results_queue_while_a_direct_call_blocks() {
    let mut machine = started(setup(), "let seen = 0; echo(1).then(() => seen++); const n = echo(2) + seen; return n;");
    assert_eq!((calls(&mut machine).len(), machine.blocked_on()), (2, Some(2)));
    machine.deliver(1, &Ok(Data::new("1")), 0);
    assert_eq!(machine.run(), Stop::Waiting);
    machine.deliver(2, &Ok(Data::new("2")), 0);
    assert_eq!(machine.run(), Stop::Completed("2".into()));
}

#[test]
fn results_keep_their_digits_dates_and_keys() {
    let mut machine =
        started(setup(), "const r = echo(); return [r.id, r.small, r.at[0].getTime(), Object.keys(r), r.text.length];");
    assert_eq!(calls(&mut machine)[0].args, "[]");
    let json = r#"{"id":1234567890123456789,"small":9007199254740991,"__proto__":1,"at":["1970-01-02T00:00:00Z"],"text":"é\ud83d"}"#;
    machine.deliver(1, &Ok(Data { json: json.into(), dates: vec!["/at/0".into()] }), 0);
    let expected = r#"["1234567890123456789",9007199254740991,86400000,["id","small","__proto__","at","text"],2]"#;
    assert_eq!(machine.run(), Stop::Completed(expected.into()));
}

#[test]
fn failures_name_their_place_and_callers() {
    let thrown = failure("function inner(o) {\n  return o.a\n    .b;\n}\n[{}].map((o) => inner(o));");
    assert_eq!((&*thrown.name, &*thrown.message), ("TypeError", "Cannot read properties of undefined (reading 'b')"));
    let places: Vec<_> = thrown.stack.iter().map(|at| (&*at.function, at.position.line, at.position.column)).collect();
    assert_eq!(places, [("inner", 3, 6), ("", 5, 17), ("", 5, 6)]);
    for (source, name, message, line) in [
        ("const o = {};\no.go(1);", "TypeError", "o.go is not a function", 2),
        ("await null;\nconst p = fail('no');\nawait null;\nawait p;", "ToolError", "no", 2),
        ("\nPromise.reject(new RangeError('late')); return 1;", "RangeError", "late", 2),
        ("\n\nthrow 'text';", "Error", "text", 3),
        ("x;\nlet x;", "ReferenceError", "Cannot access 'x' before initialization", 1),
        ("\nArray.prototype.last = 1;", "TypeError", "Scripts cannot change built-in objects", 2),
    ] {
        let found = failure(source);
        assert_eq!((&*found.name, &*found.message, found.stack[0].position.line), (name, message, line));
    }
    assert!(failure("await new Promise(() => {});").message.contains("nothing will ever settle"));
    assert!(failure("const a = []; a.push(a); return a;").message.contains("circular"));
}

#[test]
fn what_is_left_out_is_refused_with_its_place() {
    for source in
        ["eval('1')", "new Proxy({}, {})", "Reflect.ownKeys({})", "new Uint8Array(1)", "Function('')", "BigInt(1)"]
    {
        let problems =
            Machine::new(Arc::new(setup())).unwrap().start(&unit(&format!("echo(1);\n{source}"))).unwrap_err();
        assert_eq!(problems[0].line, 2, "{source}");
    }
    assert_eq!(output("const Proxy = 1; return [Proxy, typeof Reflect];"), r#"[1,"undefined"]"#);
}

#[test]
fn a_script_that_is_cut_off_anywhere_is_refused_or_runs() {
    let source = "enum Level { Low, High = 2 } class A<T> { #n?: T; m = `${Level.Low}` } return [new A<number>()!];";
    let mut machine = Machine::new(Arc::new(setup())).unwrap();
    let accepted = (1..=source.len()).filter(|&end| machine.start(&unit(&source[..end])).is_ok()).count();
    assert!((1..source.len() / 3).contains(&accepted));
    assert_eq!(machine.run(), Stop::Completed(r#"[{"m":"0"}]"#.into()));
}

#[test]
fn tools_have_exact_names_and_aliases() {
    let tools = ["my-shop.get-user", "my-shop.get_user", "my-shop.9.toString"].map(tool).into();
    let source = "return Promise.all([my_shop['get-user'](), my_shop.get_user(), my_shop._.toString()]);";
    let called: Vec<_> = calls(&mut started(Setup { tools, ..setup() }, source)).iter().map(|call| call.tool).collect();
    assert_eq!(called, [0, 1, 2]);
}

#[test]
fn a_tool_can_be_a_script_in_both_styles() {
    let script = Some("async (n) => (await echo(n)) + (await echo(n))".into());
    let setup = Setup { tools: vec![tool("echo"), tool("fail"), ToolBinding { script, ..tool("twice") }], ..setup() };
    for source in
        ["const echo = 0; return [1, 2].map((n) => twice(n));", "return Promise.all([1, 2].map((n) => twice(n)));"]
    {
        assert_eq!(ending(setup.clone(), source), Stop::Completed("[2,4]".into()));
    }
}

#[test]
fn a_follow_up_sees_the_variables_before_it() {
    let inputs = Data::new(r#"{"rate":2}"#);
    let mut machine =
        started(Setup { inputs, ..setup() }, "const price = (n) => n * rate; result = price(1); null.x; let never;");
    assert!(matches!(machine.run(), Stop::Failed(_)));
    let names: Vec<_> = machine.variables().into_iter().map(|variable| (variable.name, variable.json)).collect();
    assert_eq!(names, [("result".into(), Some("2".into())), ("rate".into(), Some("2".into())), ("price".into(), None)]);
    assert!(machine.start(&unit("const broken = ;")).is_err());
    for (source, expected) in
        [("rate = 5; return price(result);", "10"), ("const price = result;", "null"), ("result = price;", "2")]
    {
        machine.start(&unit(source)).unwrap();
        assert_eq!(machine.run(), Stop::Completed(expected.into()));
    }
}

#[test]
fn a_damaged_or_foreign_snapshot_is_refused() {
    let (source, setup) = ("return [1].map((n) => echo(n));", Arc::new(setup()));
    let mut machine = started((*setup).clone(), source);
    machine.run();
    let snapshot = machine.save();
    let refused = |source, bytes: &[u8]| {
        matches!(Machine::restore(setup.clone(), &[unit(source)], bytes), Err(MachineError::Snapshot(_)))
    };
    assert!(!refused(source, &snapshot) && refused("return 1;", &snapshot));
    for at in 0..snapshot.len() {
        let mut changed = snapshot.clone();
        changed[at] ^= 1;
        assert!(refused(source, &changed) && refused(source, &snapshot[..at]));
    }
}
