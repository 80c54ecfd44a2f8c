//! Any text as a Cascada script, and as a template.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    planscript_fuzz::compile_workflow("fuzz.casc", text);
    planscript_fuzz::compile_workflow("fuzz.njk", text);
});
