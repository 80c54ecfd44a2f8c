//! What a scout foresees while the first call is outstanding.

use planscript_interpreter::{Data, Guess, Stop};

use crate::host::{setup, started};

/// The arguments of each guess, or `?` and the tool where they are not known.
fn guesses(source: &str) -> String {
    let mut machine = started(setup(), source);
    assert_eq!(machine.run(), Stop::Waiting);
    let mut scout = machine.scout();
    let describe = |guess| match guess {
        Guess::Call(call) => call.args,
        Guess::Perhaps { tool } => format!("?{tool}"),
    };
    std::iter::from_fn(|| scout.next_call()).map(describe).collect()
}

#[test]
fn it_sees_through_loops_callbacks_and_choices() {
    for source in [
        "const a = echo(1).total; const b = echo(2); return a + b + echo(3);",
        "let sum = 0; for (const n of [1, 2, 3]) sum += echo(n).total;",
        "return [1, 2, 3].map((n) => `${echo(n).name.toUpperCase()}`).join();",
        "return [1, 2, 3].filter((n) => echo(n).late);",
        "return [1, 2, 3].reduce((sum, n) => sum + echo(n).items.reduce((s, i) => s + i.price, 0), 0);",
        "const kept = []; for (const n of [1, 2, 3]) { const o = await echo(n); if (o.paid && !o.late) kept.push(n); }",
        "const by = {}; for (const n of [1, 2, 3]) { const { k } = echo(n); if (!k) continue; (by[k] ??= []).push(n); }",
        "for (let n = 1; n <= 3; n++) try { console.log(echo(n)?.a); } catch { fail(n); }",
        "const m = new Map(); for (const n of [1, 2, 3]) for (const i of echo(n).items) m.set(i.k, (m.get(i.k) ?? 0) + 1);",
        "for (const n of [1, 2, 3]) try { if (!echo(n).total) throw new Error(); } catch (e) { console.log(e); }",
        "const tier = (o) => { if (o.big) return 1; return 2; }; for (const n of [1, 2, 3]) tier(echo(n));",
        "const get = async (n) => { const o = await echo(n); if (!o) return; return o.a; }; for (const n of [1, 2, 3]) await get(n);",
    ] {
        assert_eq!(guesses(source), "[2][3]", "{source}");
    }
}

#[test]
fn it_makes_no_call_that_may_be_skipped() {
    for (source, expected) in [
        ("if (echo(1).done) return; echo(2);", "?0"),
        ("if (!echo(1).ok) throw new Error(); echo(2);", ""),
        ("for (const n of [1, 2, 3]) if (echo(n).found) break;", "?0"),
        ("if (echo(1).late) fail('effect'); echo(2);", "?1[2]"),
        ("const act = () => fail('effect'); echo(1).items.forEach(() => act()); echo(2);", "?1[2]"),
        ("let n = 5; if (echo(1).more) n++; echo(n);", "?0"),
        ("const list = [5]; if (echo(1).more) list.pop(); echo(list.length);", "?0"),
        ("echo([echo(1), [2]].flat());", "?0"),
        ("echo(1); echo(Date.now());", "?0"),
        ("echo(1); setTimeout(() => {}, 5); echo(2);", ""),
        ("echo(1); for (;;);", ""),
    ] {
        assert_eq!(guesses(source), expected, "{source}");
    }
}

#[test]
fn an_answer_lets_it_follow_a_chain_and_the_machine_is_untouched() {
    let mut machine = started(setup(), "return [1, 2].map((n) => echo(echo(n).next));");
    machine.run();
    let (before, mut scout) = (machine.save(), machine.scout());
    assert_eq!(scout.next_call(), Some(Guess::Perhaps { tool: 0 }));
    assert!(matches!(scout.next_call(), Some(Guess::Call(call)) if call.args == "[2]"));
    scout.answer(&Ok(Data::new(r#"{"next":9}"#)));
    assert!(matches!(scout.next_call(), Some(Guess::Call(call)) if call.args == "[9]"));
    assert_eq!(machine.save(), before);
}
