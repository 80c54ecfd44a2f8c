//! The run's zone and locale reach `Date` and `Intl`.

use planscript_interpreter::Setup;

use crate::host::{Pace, run, setup};

#[test]
fn local_time_and_formats_follow_the_setup() {
    let setup = Setup { time_zone: "Europe/Berlin".into(), locale: "de-DE".into(), ..setup() };
    let source = "
        const date = new Date(2024, 2, 30, 2, 30);
        console.log(date.toISOString(), date.getTimezoneOffset());
        date.setDate(31); // The clocks skip this hour.
        console.log(`${date}`);
        console.log(date.toLocaleString(), new Intl.DateTimeFormat().format(), (1234.5).toLocaleString());
    ";
    let expected = [
        "2024-03-30T01:30:00.000Z -60",
        "Sun Mar 31 2024 03:30:00 GMT+0200 (Central European Summer Time)",
        "31.3.2024, 03:30:00 14.11.2023 1.234,5",
    ];
    assert_eq!(run(setup, source, Pace::Reloading).logs, expected);
}
