//! The built-ins for text pay for their work, and look at sizes before they allocate.

use planscript_interpreter::{Limits, Setup, Stop};

use crate::host::{Pace, run, setup};

fn ending(source: &str, fuel: u64) -> Stop {
    let limits = Limits { fuel, memory_bytes: 1 << 20, ..Limits::default() };
    run(Setup { limits, ..setup() }, source, Pace::Unbroken).ending
}

#[track_caller]
fn assert_limited(source: &str, fuel: u64, cause: &str) {
    let Stop::Failed(failure) = ending(source, fuel) else { panic!("{source} completed") };
    assert!(failure.name == "LimitError" && failure.message.contains(cause), "{source}: {failure:?}");
}

#[test]
fn a_vast_result_is_refused() {
    for source in [
        "'ab'.repeat(2 ** 40)",
        "'a'.padStart(2 ** 40)",
        "'a'.repeat(1e5).replaceAll('a', '$`')",
        "'a'.repeat(1e4).replace(/a/g, (found, at, whole) => whole)",
        "','.repeat(5e5).split(',')",
        "'a'.repeat(2e5).split('')",
        "'a'.repeat(2e5).match(/a/g)",
        "'\\ufdfa'.repeat(5e4).normalize('NFKD')",
        "encodeURIComponent('€'.repeat(2e5))",
    ] {
        assert_limited(source, 1 << 30, "memory");
    }
}

#[test]
fn work_on_long_text_spends_fuel() {
    for call in [
        "text.indexOf('ab')",
        "text.lastIndexOf('b')",
        "text.trim()",
        "text.toLowerCase()",
        "text.search(/\\d/)",
        "decodeURI(text)",
        "try { new RegExp(text + '(') } catch {}",
    ] {
        assert_limited(&format!("const text = ' '.repeat(2e4); for (let i = 0; i < 500; i++) {call}"), 1 << 20, "fuel");
    }
}

#[test]
fn a_slow_search_that_yields_happens_once() {
    let source = "const slow = /a{1,3000}b/g; let calls = 0;
        const text = { toString: () => (calls++, 'a'.repeat(5000) + '-ab') };
        return [slow.exec(text).index, slow.lastIndex, calls];";
    assert_eq!(ending(source, 1 << 30), Stop::Completed("[5001,5003,1]".into()));
}
