//! The statements that change runs. Each takes the changes of any number of runs, to share one flush.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::Shared;
use super::backend::{Link, Presence, Row, read, values};
use super::ownership::Hold;
use crate::{Batch, Commit, NewRecord, Result, RunKey, StoreError};

pub(crate) enum Write {
    Create(NewRecord, Arc<dyn Presence>),
    Claim(RunKey, Arc<dyn Presence>),
    Commit(Commit),
    Post(RunKey, Vec<u8>),
    /// Frees the runs that this owner, or any, no longer holds.
    Sweep(Option<String>),
}

/// What a write did in the database.
#[derive(Clone)]
pub(super) enum Done {
    Nothing,
    Owned { run: RunKey, epoch: i64 },
    Posted(i64),
}

impl Write {
    /// Whether it is a single row of a journal.
    pub(super) fn is_append(&self) -> bool {
        matches!(self, Self::Commit(commit) if !changes_head(commit)
            && commit.snapshots.is_empty() && commit.taken.is_empty())
    }

    /// Whether it needs no transaction, since it changes only rows whose epoch is as it found it.
    pub(super) fn is_handover(&self) -> bool {
        matches!(self, Self::Claim(..) | Self::Sweep(_))
    }

    fn run(&self) -> Option<RunKey> {
        match self {
            Self::Claim(run, _) | Self::Post(run, _) => Some(*run),
            Self::Commit(commit) => Some(commit.lease.run),
            Self::Create(..) | Self::Sweep(_) => None,
        }
    }
}

/// A commit with no batch goes to the head too, to have its epoch checked there.
fn changes_head(commit: &Commit) -> bool {
    commit.standing.is_some() || commit.release || commit.is_news || commit.batch.is_none()
}

/// A batch on its way to a journal.
struct Line<'a> {
    run: RunKey,
    epoch: i64,
    /// The number of the batch that must be there already.
    follows: Option<u64>,
    batch: &'a Batch,
}

/// Locks the runs in one order, so that groups cannot deadlock, and so that what is read of them afterwards is current.
pub(super) async fn lock(link: &mut dyn Link, writes: &[&Write]) -> Result<()> {
    let runs: BTreeSet<_> = writes.iter().filter_map(|write| write.run()).collect();
    let runs: Vec<_> = runs.into_iter().map(|run| values![run]).collect();
    let sql = "WITH v (run) AS ({rows}) SELECT 1 FROM v JOIN runs ON key = run ORDER BY key FOR NO KEY UPDATE OF runs";
    link.run_on(sql, &runs).await.map(drop)
}

/// Makes the writes. If one of the commits is fenced, so is the whole.
pub(super) async fn apply(shared: &Shared, link: &mut dyn Link, writes: &[&Write]) -> Result<Vec<Result<Done>>> {
    let (mut creations, mut claims, mut commits, mut sweeps) = (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    // All that wait in one group share a presence.
    let mut token = "";
    for write in writes {
        match write {
            Write::Create(run, presence) => creations.push((run, presence.token())),
            Write::Claim(run, presence) => {
                token = presence.token();
                claims.push(*run);
            }
            Write::Commit(commit) => commits.push((commit, Hold::of(&commit.lease)?.epoch)),
            Write::Sweep(owner) => _ = sweeps.insert(owner.as_deref()),
            Write::Post(..) => {}
        }
    }
    // Before runs become ours that have no lease yet.
    for owner in sweeps {
        shared.sweep(link, owner).await?;
    }
    let mut claimed = shared.claim(link, &claims, token).await?;
    let mut created = create(link, &creations).await?;
    update(link, &commits).await?;

    let (mut outcomes, mut lines) = (Vec::with_capacity(writes.len()), Vec::new());
    for write in writes {
        outcomes.push(match write {
            Write::Create(new, _) => match created.remove(&new.id) {
                Some(run) => {
                    lines.extend(new.batches.iter().map(|batch| Line { run, epoch: 0, follows: None, batch }));
                    Ok(Done::Owned { run, epoch: 0 })
                }
                None => Err(StoreError::Exists(new.id.clone())),
            },
            Write::Claim(run, _) => {
                Ok(claimed.remove(run).map_or(Done::Nothing, |epoch| Done::Owned { run: *run, epoch }))
            }
            Write::Post(run, body) => post(link, *run, body).await?.map(Done::Posted).ok_or(StoreError::Fenced),
            Write::Commit(_) | Write::Sweep(_) => Ok(Done::Nothing),
        });
    }
    lines.extend(commits.iter().filter_map(|&(commit, epoch)| {
        let batch = commit.batch.as_ref()?;
        Some(Line { run: commit.lease.run, epoch, follows: batch.number.checked_sub(1), batch })
    }));
    append(link, lines).await?;
    Ok(outcomes)
}

/// Whether a write that was refused had been made already, by a transaction whose answer was lost.
pub(super) async fn recognize(link: &mut dyn Link, write: &Write) -> Result<Option<Done>> {
    let (rows, batch) = match write {
        Write::Create(NewRecord { id, batches, .. }, presence) => {
            let sql = "SELECT key, epoch FROM runs WHERE id = $1 AND owner = $2 AND epoch = 0";
            (link.run(sql, &values![id.as_str(), presence.token()]).await?, batches.first())
        }
        Write::Commit(Commit { lease, batch, release, .. }) => {
            let sql = "SELECT key, epoch FROM runs WHERE key = $1 AND (epoch = $2 OR $3 = 1)";
            (link.run(sql, &values![lease.run, Hold::of(lease)?.epoch, *release]).await?, batch.as_ref())
        }
        _ => return Ok(None),
    };
    let (Some(mut row), Some(batch)) = (rows.into_iter().next(), batch) else { return Ok(None) };
    let (run, epoch) = (row.int()?, row.int()?);
    let sql = "SELECT 1 FROM journal WHERE run = $1 AND number = $2 AND entries = $3";
    let same = link.run(sql, &values![run, batch.number, &batch.entries[..]]).await?;
    Ok((!same.is_empty()).then_some(Done::Owned { run, epoch }))
}

/// Gives the keys of the runs whose ids were free.
async fn create(link: &mut dyn Link, runs: &[(&NewRecord, &str)]) -> Result<HashMap<String, RunKey>> {
    let catalogs: BTreeMap<_, _> = runs.iter().map(|(run, _)| (&*run.catalog.hash, &run.catalog.body[..])).collect();
    for (hash, body) in catalogs {
        keep_catalog(link, hash, body).await?;
    }
    let rows = runs.iter().map(|&(run, owner)| {
        let NewRecord { id, title, catalog, created_at, standing, .. } = run;
        let (status, updated_at, wake_at) = (standing.status.as_str(), standing.updated_at, standing.wake_at);
        values![&**id, &**title, &*catalog.hash, status, *created_at, updated_at, wake_at, standing.asks, owner]
    });
    let rows: Vec<_> = rows.collect();
    read(link.run_on(INSERT_RUNS, &rows).await?, |row| Ok((row.text()?, row.int()?)))
}

pub(crate) const INSERT_RUNS: &str =
    "INSERT INTO runs (id, title, catalog, status, created_at, updated_at, wake_at, asks, owner)
    SELECT * FROM ({rows}) AS v WHERE true ON CONFLICT (id) DO NOTHING RETURNING id, key";

pub(crate) async fn keep_catalog(link: &mut dyn Link, hash: &str, body: &[u8]) -> Result<()> {
    // A body may be large, and is nearly always there.
    if link.run("SELECT 1 FROM catalogs WHERE hash = $1 {share}", &values![hash]).await?.is_empty() {
        link.run("INSERT INTO catalogs VALUES ($1, $2) ON CONFLICT DO NOTHING", &values![hash, body]).await?;
    }
    Ok(())
}

/// All of these commits but their batches.
async fn update(link: &mut dyn Link, commits: &[(&Commit, i64)]) -> Result<()> {
    let (mut snapshots, mut taken, mut heads, mut notices) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &(commit, epoch) in commits {
        let (run, standing) = (commit.lease.run, commit.standing);
        snapshots.extend(commit.snapshots.iter().map(|(kind, body)| values![run, *kind, &body[..]]));
        taken.extend(commit.taken.iter().map(|key| values![*key]));
        if changes_head(commit) {
            let (status, at) = standing.map(|standing| (standing.status.as_str(), standing.updated_at)).unzip();
            let (wake_at, asks) = standing.map(|standing| (standing.wake_at, standing.asks)).unzip();
            heads.push(values![run, epoch, status, at, wake_at.flatten(), asks, commit.release]);
        }
        notices.extend(commit.batch.as_ref().filter(|_| commit.is_news).map(|batch| (run, batch.number + 1)));
    }
    let sql = "INSERT INTO snapshots SELECT * FROM ({rows}) AS v WHERE true
               ON CONFLICT (run, kind) DO UPDATE SET body = excluded.body";
    link.run_on(sql, &snapshots).await?;
    link.run_on("DELETE FROM inbox WHERE key IN ({rows})", &taken).await?;

    let sql = "WITH v (run, held, new_status, changed_at, due_at, new_asks, frees) AS ({rows})
               UPDATE runs SET status = coalesce(new_status, status), updated_at = coalesce(changed_at, updated_at),
                   wake_at = CASE WHEN EXISTS (SELECT 1 FROM inbox WHERE inbox.run = v.run) THEN 0
                                  WHEN new_status IS NULL THEN wake_at ELSE due_at END,
                   asks = coalesce(new_asks, asks), owner = CASE WHEN frees = 0 THEN owner END
               FROM v WHERE key = v.run AND epoch = held
               RETURNING (SELECT notices_until FROM settings)";
    let wanted_until: Vec<_> = read(link.run_on(sql, &heads).await?, Row::int)?;
    if wanted_until.len() < heads.len() {
        return Err(StoreError::Fenced);
    }
    let now = crate::now();
    if wanted_until.first().is_some_and(|until| now < *until) {
        let notices: Vec<_> = notices.into_iter().map(|(run, batches)| values![run, batches, 0_i64, now]).collect();
        link.run_on("INSERT INTO notices {rows}", &notices).await?;
    }
    Ok(())
}

/// A line whose epoch has passed gets no run, which the table refuses.
async fn append(link: &mut dyn Link, mut lines: Vec<Line<'_>>) -> Result<()> {
    // The order in which the runs are locked.
    lines.sort_by_key(|line| line.run);
    let rows = lines.iter().map(|&Line { run, epoch, follows, batch }| {
        values![run, epoch, follows, batch.number, batch.logs.as_deref(), &batch.entries[..]]
    });
    let rows: Vec<_> = rows.collect();
    let sql = "WITH v (run, held, follows, number, logs, entries) AS ({rows})
               INSERT INTO journal (run, number, logs, entries)
               SELECT (SELECT key FROM runs WHERE key = v.run AND epoch = held AND {follows} {share}),
                   number, logs, entries FROM v";
    link.run_on(sql, &rows).await.map(drop)
}

/// Gives the message's key, unless the run is gone.
async fn post(link: &mut dyn Link, run: RunKey, body: &[u8]) -> Result<Option<i64>> {
    if link.run("UPDATE runs SET wake_at = 0 WHERE key = $1 RETURNING key", &values![run]).await?.is_empty() {
        return Ok(None);
    }
    let mut keys = link.run("INSERT INTO inbox (run, body) VALUES ($1, $2) RETURNING key", &values![run, body]).await?;
    keys.first_mut().map(Row::int).transpose()
}
