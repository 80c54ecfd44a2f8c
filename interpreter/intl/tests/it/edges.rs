//! Refusals, the ends of the range, and input that no one would write.

use planscript_intl::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn refuses_what_it_cannot_format() {
    for tag in ["", "tlh", "de-CH", "en_US", "en-US-u-ca-buddhist", "é"] {
        assert_eq!(Locale::parse(tag), Err(Error::Locale(tag.to_owned())));
    }
    for name in ["", "Mars/Olympus", "Etc/Unknown", "../UTC"] {
        assert_eq!(Zone::get(name).unwrap_err(), Error::Zone(name.to_owned()));
    }
    for (name, value) in [("calendar", "hebrew"), ("dayPeriod", "long"), ("timeZoneName", "longGeneric")] {
        let options = Options::default().with(name, value);
        let error = DateTimeFormat::new(Locale::default(), &options, &Zone::default(), Shown::Any).unwrap_err();
        assert_eq!(error.to_string(), format!("The option {name}: \"{value}\" is not supported"));
    }
}

#[test]
fn names_are_read_in_any_case() {
    assert_eq!(Locale::parse("EN-gb").unwrap().tag(), "en-GB");
    assert_eq!(Zone::get("europe/PARIS").unwrap().name(), "Europe/Paris");
}

#[test]
fn gaps_and_repeats_take_the_earlier_offset() {
    let zone = Zone::get("America/New_York").unwrap();
    let utc = |local| iso_string(parse_date(local, &zone)).unwrap();
    assert_eq!(utc("2024-03-10T02:30"), "2024-03-10T07:30:00.000Z");
    assert_eq!(utc("2024-11-03T01:30"), "2024-11-03T05:30:00.000Z");
}

#[test]
fn the_range_ends_where_javascript_says() {
    assert_eq!(iso_string(8.64e15).unwrap(), "+275760-09-13T00:00:00.000Z");
    assert_eq!(iso_string(-8.64e15).unwrap(), "-271821-04-20T00:00:00.000Z");
    assert_eq!(iso_string(8.64e15 + 1.0), None);
}

#[test]
fn decimal_text_keeps_every_digit() {
    let format = NumberFormat::new(Locale::default(), &Options::default()).unwrap();
    let value = Decimal::parse("-12345678901234567890.1235").unwrap();
    assert_eq!(format.format(value).into_text(), "-12,345,678,901,234,567,890.124");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn dates_survive_fields_and_text(time in -8_640_000_000_000_000_i64..=8_640_000_000_000_000) {
        let time = time as f64;
        prop_assert_eq!(make_date(Fields::of(time).unwrap().to_array()), time);
        prop_assert_eq!(parse_date(&iso_string(time).unwrap(), &Zone::default()), time);
    }

    #[test]
    fn any_text_gives_a_time_or_nan(text in "([0-9]{1,12}|[-+:.() TZé]|GMT|jan|pm){0,14}") {
        let time = parse_date(&text, &Zone::get("Asia/Tokyo").unwrap());
        prop_assert!(time.is_nan() || iso_string(time).is_some());
    }

    #[test]
    fn seventeen_digits_identify_a_number(number in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL) {
        prop_assert_eq!(parse_float(&to_precision(number, 17)), number);
    }
}
