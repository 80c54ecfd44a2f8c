//! A snapshot with some bytes changed, and its checksum made right again, is refused or loads.
#![no_main]

use std::sync::LazyLock;

use planscript_fuzz::{setup, unit};
use planscript_interpreter::{Machine, seal};

const SOURCE: &str = r#"
    class Row { #id = Symbol("id"); get id() { return this.#id; } }
    const kept = [new Row(), new Map([[1, "é".repeat(40)]]), new Set("ab").values(), /a/g, new Date(0), { 1: 2, a: -0.5 }];
    const numbers = (function* () { yield 1; })();
    setTimeout(() => numbers.next(), 5), Promise.resolve().then(() => echo(kept));
    return [2, 1].sort((a, b) => [a].map(() => `${{ toString: () => echo(b).length }}`));"#;

static SNAPSHOT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut machine = Machine::new(setup("{}".into())).unwrap();
    machine.start(&unit(SOURCE)).unwrap();
    machine.run();
    machine.save()
});

libfuzzer_sys::fuzz_target!(|changes: Vec<(u16, u8, u8)>| {
    let mut snapshot = SNAPSHOT.clone();
    for (at, byte, how) in changes.into_iter().take(64) {
        let at = usize::from(at) % snapshot.len();
        match how % 8 {
            0 => snapshot.insert(at, byte),
            1 => _ = snapshot.remove(at),
            _ => snapshot[at] = byte,
        }
    }
    seal(&mut snapshot);
    if let Ok(mut machine) = Machine::restore(setup("{}".into()), &[unit(SOURCE)], &snapshot) {
        machine.save();
    }
});
