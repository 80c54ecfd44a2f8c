//! The smallest host: runs a script that has no tools, and prints its logs and its ending.

use std::collections::BTreeSet;
use std::error::Error;

use planscript_interpreter::{Data, Machine, Request, Stop, Unit};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let name = std::env::args().nth(1).ok_or("usage: run FILE")?;
    let mut machine = Machine::new(Default::default())?;
    machine
        .start(&Unit { source: std::fs::read_to_string(&name)?, name })
        .map_err(|problems| format!("{problems:?}"))?;
    let mut timers = BTreeSet::new();
    loop {
        let stop = machine.run();
        machine.take_logs().iter().for_each(|line| println!("{line}"));
        for request in machine.take_requests() {
            if let Request::Timer { id, due, .. } = request {
                timers.insert((due, id));
            }
        }
        match stop {
            Stop::Yielded => {}
            Stop::Waiting => {
                let (due, id) = timers.pop_first().ok_or("the script waits for nothing")?;
                machine.deliver(id, &Ok(Data::default()), due);
            }
            Stop::Completed(output) => break println!("{output}"),
            Stop::Failed(failure) => return Err(format!("{failure:?}").into()),
        }
    }
    Ok(())
}
