//! Files and processes.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use planscript_storage::{Commit, Filter, SqlStore, Status, Store, StoreError};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};

use crate::{append, record, release, standing};

pub fn child(path: impl AsRef<OsStr>, role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "sqlite::child_process", "--ignored", "--nocapture"]);
    command.env("DATABASE", path).env("ROLE", role).stdout(Stdio::piped()).stdin(Stdio::piped());
    command
}

/// A process that owns the run `stays`, and goes on with it when its input ends.
pub fn until_it_owns(path: impl AsRef<OsStr>) -> Child {
    let mut owner = child(path, "stays").stderr(Stdio::null()).spawn().unwrap();
    assert!(BufReader::new(owner.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "owned"));
    owner
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "the other tests start it as a process"]
async fn child_process() {
    let (Ok(path), Ok(role)) = (std::env::var("DATABASE"), std::env::var("ROLE")) else { return };
    let store = SqlStore::open(path).await.unwrap();
    let lease = store.create(record(&role)).await.unwrap();
    if role == "stays" {
        println!("\nowned");
        std::io::stdin().read_line(&mut String::new()).unwrap();
    }
    for number in 1..20 {
        store.commit(append(&lease, number, "more")).await.unwrap();
    }
    store.commit(release(lease, standing(Status::Completed, None, 20))).await.unwrap();
}

fn lock_files(folder: &Path) -> usize {
    folder
        .read_dir()
        .unwrap()
        .filter(|file| file.as_ref().unwrap().path().to_string_lossy().contains("-owner-"))
        .count()
}

async fn execute(path: &Path, sql: &'static str) {
    let mut connection = SqliteConnectOptions::new().filename(path).create_if_missing(true).connect().await.unwrap();
    sqlx::raw_sql(sql).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

#[tokio::test]
async fn eight_processes_share_a_new_file() {
    for _ in 0..5 {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("runs.db");
        let children: Vec<_> = (0..8).map(|n| child(&path, &format!("p{n}")).spawn().unwrap()).collect();
        assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
        let store = SqlStore::open(&path).await.unwrap();
        let completed = Filter { status: Some(Status::Completed), ..Filter::default() };
        assert_eq!(store.list(&completed).await.unwrap().len(), 8);
        assert_eq!(lock_files(folder.path()), 0);
    }
}

#[tokio::test]
async fn a_run_is_free_as_soon_as_its_owner_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs.db");
    let mut owner = until_it_owns(&path);

    let store = SqlStore::open(&path).await.unwrap();
    let run = store.head("stays").await.unwrap().unwrap().key;
    assert!(store.claim(run).await.unwrap().is_none());
    assert!(store.due(99, None, 9).await.unwrap().is_empty());

    owner.kill().unwrap();
    owner.wait().unwrap();
    let lease = store.claim(run).await.unwrap().unwrap();
    store.commit(release(lease, standing(Status::Completed, None, 20))).await.unwrap();
    assert_eq!(lock_files(folder.path()), 0);
}

#[tokio::test]
async fn refuses_files_that_are_not_its_own_and_leaves_them_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [text, foreign, newer] = ["text", "foreign", "newer"].map(|name| folder.path().join(name));
    std::fs::write(&text, "Dear diary, this is certainly no database. ".repeat(40)).unwrap();
    execute(&foreign, "CREATE TABLE runs (distance)").await;
    SqlStore::open(&newer).await.unwrap().close().await.unwrap();
    execute(&newer, "PRAGMA user_version = 99").await;

    for (path, reason) in [(text, "not a database"), (foreign, "another program"), (newer, "newer release")] {
        let before = std::fs::read(&path).unwrap();
        let error = SqlStore::open(&path).await.err().unwrap().to_string();
        assert!(error.contains(reason) && error.contains(&*path.to_string_lossy()), "{error}");
        assert!(std::fs::read(&path).unwrap() == before);
    }
    let error = SqlStore::open(folder.path().join("missing/runs.db")).await.err().unwrap().to_string();
    assert!(error.contains("does not exist"), "{error}");
}

#[tokio::test]
async fn works_again_after_sqlite_rolled_a_commit_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs.db");
    let store = SqlStore::open(&path).await.unwrap();
    let lease = store.create(record("a")).await.unwrap();
    // A full disk ends the transaction in the same way.
    execute(&path, "CREATE TRIGGER full BEFORE INSERT ON journal BEGIN SELECT RAISE(ROLLBACK, 'full'); END").await;
    let last = Commit { release: true, ..append(&lease, 1, "more") };
    assert_eq!(store.commit(last.clone()).await, Err(StoreError::Database("full".into())));
    assert!(store.create(record("b")).await.is_err() && store.head("b").await.unwrap().is_none());

    execute(&path, "DROP TRIGGER full").await;
    store.commit(last).await.unwrap();
    assert_eq!(store.journal(lease.run, 1, 9).await.unwrap(), [b"more"]);
}
