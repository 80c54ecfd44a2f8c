//! The lines of the input are flags, a pattern and a subject. Any of them is refused, matches, or runs out of fuel.
#![no_main]

const MATCH: &str = r#"const [flags, pattern = "", ...lines] = text.split("\n");
    const regex = new RegExp(pattern, flags), subject = lines.join("\n");
    const found = regex.exec(subject);
    subject.replace(regex, "$1$<a>$&"), subject.split(regex);
    return !found || subject.startsWith(found[0], found.index);"#;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_ne!(planscript_fuzz::run_on_text(MATCH, text).as_deref(), Some("false"));
});
