//! Looks after stored runs, with no tool server: `pause`, `cancel`, `export`, `import`, `delete`, `prune` and
//! `migrate`.

use std::io::Write;

use anyhow::{Context as _, Result, bail};
use jiff::Timestamp;
use planscript::Run;
use planscript::engine::{Location, SqlStore, Store};
use serde_json::json;

use crate::args::{Cancel, Delete, Export, Import, Migrate, Named, Prune};
use crate::context::{Context, Database, who};
use crate::terminal::report;
use crate::terminal::text::count;
use crate::{Exit, files};

pub async fn pause(context: &mut Context, args: &Named) -> Result<Exit> {
    let run = context.engine(Database::Existing).await?.pause(&args.run).await?;
    done(context, &run)
}

pub async fn cancel(context: &mut Context, args: &Cancel) -> Result<Exit> {
    let (engine, by) = (context.engine(Database::Existing).await?, who(args.by.as_ref()));
    done(context, &engine.cancel(&args.run, by.as_deref(), args.reason.as_deref()).await?)
}

pub async fn export(context: &mut Context, args: &Export) -> Result<Exit> {
    let exported = context.engine(Database::Existing).await?.export(&args.run).await?;
    let Some(path) = args.file.as_ref().filter(|path| *path != "-") else {
        context.screen.data(&exported);
        return Ok(Exit::Done);
    };
    let write = |mut file: std::fs::File| writeln!(file, "{exported}").and_then(|()| file.sync_all());
    std::fs::File::create_new(path).and_then(write).with_context(|| format!("cannot write {}", path.display()))?;
    let file = path.display().to_string();
    context.screen.result(&json!({ "id": args.run, "file": file }), || format!("Wrote {file}").into());
    Ok(Exit::Done)
}

pub async fn import(context: &mut Context, args: &Import) -> Result<Exit> {
    let exported = files::text(&args.file)?;
    let run = context.engine(Database::Created).await?.import(&exported, args.id.clone()).await?;
    done(context, &run)
}

pub async fn delete(context: &mut Context, args: &Delete) -> Result<Exit> {
    let engine = context.engine(Database::Existing).await?;
    let ids: std::collections::BTreeSet<_> = args.runs.iter().collect();
    for id in ids.iter().filter(|_| !args.force) {
        let status = engine.show(id).await?.status;
        if !status.is_finished() {
            bail!("run `{id}` is {status}, so nothing was deleted; cancel it first, or pass --force");
        }
    }
    for id in &ids {
        engine.delete(id).await?;
    }
    deleted(context, ids.len() as u64)
}

pub async fn prune(context: &mut Context, args: &Prune) -> Result<Exit> {
    let before = Timestamp::now().checked_sub(args.older_than).unwrap_or(Timestamp::MIN);
    let runs = context.engine(Database::Existing).await?.prune(before).await?;
    deleted(context, runs)
}

pub async fn migrate(context: &mut Context, args: &Migrate) -> Result<Exit> {
    let target = context.database();
    if let Location::File(_) = target {
        bail!("runs move to PostgreSQL, so give its URL as --db or in PLANSCRIPT_DB");
    }
    let store = SqlStore::open(&target).await?;
    context.screen.status("Moving the runs");
    let moved = store.move_from(&args.file).await;
    context.screen.status("");
    store.close().await?;
    let moved = moved?;
    context.screen.result(&json!({ "moved": moved }), || format!("Moved {} to {target}", count(moved, "run")).into());
    Ok(Exit::Done)
}

fn done(context: &Context, run: &Run) -> Result<Exit> {
    context.screen.result(run, || report::standing(context, run));
    Ok(Exit::Done)
}

fn deleted(context: &Context, runs: u64) -> Result<Exit> {
    context.screen.result(&json!({ "deleted": runs }), || format!("Deleted {}", count(runs, "run")).into());
    Ok(Exit::Done)
}
