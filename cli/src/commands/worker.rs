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
    let runtime = context.start(Database::Created).await?;
    let engine = runtime.engine().clone();
    let (advanced, mut to_transcribe) = tokio::sync::mpsc::unbounded_channel::<planscript::Run>();
    let counts = Arc::new([AtomicU64::new(0), AtomicU64::new(0)]);
    let (screen, counted) = (context.screen.clone(), counts.clone());
    let worker = Worker::new(engine, options).concurrency(args.concurrency.get()).on_outcome(move |_, outcome| {
        counted[usize::from(outcome.is_err())].fetch_add(1, Relaxed);
        if let Some(run) = outcome.as_ref().ok().filter(|run| run.plans.iter().any(|plan| plan.source_map.is_some())) {
            let _ = advanced.send(run.clone());
        }
        match outcome {
            Ok(_) if screen.is_quiet => {}
            Ok(run) if run.needs_plan => {
                screen.note(report::headline(run).and("; `resume` has the model plan its next step"))
            }
            Ok(run) => screen.note(report::headline(run)),
            // The worker has warned of it.
            Err(_) => {}
        }
    });
    if !args.once && !context.screen.is_quiet {
        context.screen.note(format!("Working on {}. Ctrl-C stops.", context.database()));
    }
    // The worker goes with this, which ends the loop below.
    let work = async move {
        if args.once {
            return worker.run_until_idle().await.map(drop);
        }
        worker.run().await;
        Ok(())
    };
    let transcribe = async {
        while let Some(run) = to_transcribe.recv().await {
            if let Err(error) = runtime.save_transcript(&run).await {
                context.screen.note(report::warning(&error.to_string()));
            }
        }
    };
    tokio::join!(work, transcribe).0?;
    let [advanced, errors] = [0, 1].map(|index| counts[index].load(Relaxed));
    let summary = || format!("{}, {}", count(advanced, "advance"), count(errors, "error")).into();
    context.screen.result(&json!({ "advances": advanced, "errors": errors }), summary);
    Ok(if args.once && errors > 0 { Exit::Failed } else { Exit::Done })
}
