//! Any text as a Markdown workflow.
#![no_main]

// As in the target `script`, assertions that the parser catches must not abort.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |text: &str| planscript_fuzz::compile_workflow("fuzz.mdx", text));
