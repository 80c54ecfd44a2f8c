//! Any text as an `.oaf` workflow.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| planscript_fuzz::compile_workflow("fuzz.oaf", text));
