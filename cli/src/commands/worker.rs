//! `worker`: advances every run that is due or whose process died.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use planscript::Worker;
use serde_json::json;

use crate::context::{Context, Database, who};
use crate::terminal::report;
use crate::terminal::text::count;
use crate::{Exit, args};

pub async fn work(context: &mut Context, args: &args::Worker) -> Result<Exit> {
    let options = context.apply_calls(&args.calls, who(None).as_deref());
    let engine = context.start(Database::Created).await?.engine().clone();
    let counts = Arc::new([AtomicU64::new(0), AtomicU64::new(0)]);
    let (screen, counted) = (context.screen.clone(), counts.clone());
    let worker = Worker::new(engine, options).concurrency(args.concurrency.get()).on_outcome(move |id, outcome| {
        counted[usize::from(outcome.is_err())].fetch_add(1, Relaxed);
        match outcome {
            Ok(_) if screen.is_quiet => {}
            Ok(run) if run.needs_plan => {
                screen.note(report::headline(run).and("; `resume` has the model plan its next step"))
            }
            Ok(run) => screen.note(report::headline(run)),
            Err(error) => screen.note(report::error(&format!("run `{id}` was left as it is: {error}"))),
        }
    });
    if args.once {
        worker.run_until_idle().await?;
    } else {
        if !context.screen.is_quiet {
            context.screen.note(format!("Working on {}. Ctrl-C stops.", context.database().display()));
        }
        worker.run().await;
    }
    let [advanced, errors] = [0, 1].map(|index| counts[index].load(Relaxed));
    let summary = || format!("{}, {}", count(advanced, "advance"), count(errors, "error")).into();
    context.screen.result(&json!({ "advances": advanced, "errors": errors }), summary);
    Ok(if args.once && errors > 0 { Exit::Failed } else { Exit::Done })
}
