//! Any source is refused or runs to an end, and scouting and reloading at each wait do not change that end.
#![no_main]

use planscript_fuzz::{finish, setup, unit};
use planscript_interpreter::{Machine, Stop};

// The fuzzer's own panic hook would abort on the debug assertions of swc, which the parser turns into refusals.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |source: &str| {
    let (setup, units) = (setup("{}".into()), [unit(source)]);
    let start = || Machine::new(setup.clone()).ok().and_then(|mut machine| machine.start(&units[0]).ok().map(|()| machine));
    let Some(machine) = start() else { return };
    let unbroken = finish(machine, |_| {});
    let reloaded = finish(start().unwrap(), |machine| {
        let mut scout = machine.scout();
        std::iter::from_fn(|| scout.next_call()).take(5).for_each(drop);
        *machine = Machine::restore(setup.clone(), &units, &machine.save()).unwrap();
    });
    let is_named = |ending: &Option<Stop>, name: &str| matches!(ending, Some(Stop::Failed(failure)) if failure.name == name);
    assert!(!is_named(&unbroken, "InternalError"));
    assert!(unbroken == reloaded || is_named(&unbroken, "LimitError") || is_named(&reloaded, "LimitError"));
});
