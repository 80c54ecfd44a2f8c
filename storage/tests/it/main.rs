//! What every store must do, and what is particular to each database.
#![allow(clippy::unwrap_used, clippy::panic)]

mod contract;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod server;
mod sqlite;

use std::sync::Arc;

use planscript_storage::{Batch, Catalog, Commit, Lease, NewRecord, Standing, Status};

fn batch(number: u64, entries: &str) -> Batch {
    Batch { number, entries: entries.into(), logs: None }
}

fn standing(status: Status, wake_at: Option<i64>, updated_at: i64) -> Standing {
    Standing { status, wake_at, updated_at, asks: 0 }
}

fn record(id: &str) -> NewRecord {
    NewRecord {
        id: id.into(),
        title: format!("Task of {id}"),
        catalog: Arc::new(Catalog { hash: "h1".into(), body: b"tools".into() }),
        created_at: 10,
        standing: standing(Status::Running, Some(10), 10),
        batches: vec![batch(0, "first")],
    }
}

fn append(lease: &Lease, number: u64, entries: &str) -> Commit {
    Commit { batch: Some(batch(number, entries)), ..Commit::new(lease.clone()) }
}

fn release(lease: Lease, standing: Standing) -> Commit {
    Commit { standing: Some(standing), release: true, ..Commit::new(lease) }
}
