//! `JSON.parse` accepts what serde_json does, and writing and reading again changes nothing.
#![no_main]

use planscript_fuzz::run_on_text;

const ROUND_TRIP: &str = "const once = JSON.stringify(JSON.parse(text));
    return once === JSON.stringify(JSON.parse(JSON.stringify(JSON.parse(once), null, 1)));";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let expected = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    assert_eq!(run_on_text(ROUND_TRIP, text).as_deref(), expected.then_some("true"));
    // A tool's result is read from UTF-8 by the same reader.
    _ = planscript_interpreter::Machine::new(planscript_fuzz::setup(text.into()));
});
