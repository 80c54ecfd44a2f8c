//! Any text parses as a date or as NaN, and a date parses back from its ISO form.
#![no_main]

use planscript_intl::{Zone, iso_string, parse_date};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in ["UTC", "America/New_York", "Australia/Lord_Howe"] {
        let zone = Zone::get(name).unwrap();
        let time = parse_date(text, &zone);
        match iso_string(time) {
            Some(iso) => assert_eq!(parse_date(&iso, &zone), time),
            None => assert!(time.is_nan()),
        }
    }
});
