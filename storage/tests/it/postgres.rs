//! What is particular to a server: opening, TLS, lost connections, frozen owners, and the move from a file.

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use planscript_storage::{Commit, Filter, Lease, Location, RunKey, SqlStore, Status, Store, StoreError};

use crate::server::{Database, skip};
use crate::sqlite::{child, until_it_owns};
use crate::{append, batch, record, release, standing};

async fn open(url: &str) -> SqlStore {
    SqlStore::open(url).await.unwrap()
}

async fn refusal(url: &str) -> String {
    SqlStore::open(url).await.err().unwrap().to_string()
}

async fn claim_when_free(store: &SqlStore, run: RunKey) -> Lease {
    for _ in 0..1200 {
        if let Some(lease) = store.claim(run).await.unwrap() {
            return lease;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("the run was never free");
}

const JOBS: &str = "SELECT count(*) FROM planscript_jobs.jobs";

#[tokio::test]
async fn no_error_shows_a_password() {
    // A port of our own, that hangs up.
    let door = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let place = door.local_addr().unwrap();
    tokio::spawn(async move { while door.accept().await.is_ok() {} });
    for (url, reason) in [
        (format!("postgres://ann:hush@{place}/runs"), format!("postgres://ann@{place}/runs")),
        (format!("POSTGRESQL://ann:hush@hush@{place}/runs"), format!("ann@{place}/runs")),
        (format!("postgres://{place}/runs?user=ann&password=hush&sslmode=disable"), "user=ann".into()),
        (format!("postgres://{place}/runs?password=hush@hush"), "%40".into()),
        (format!("postgres://ann:12/hush@{place}/runs"), "%2F".into()),
        (format!("postgres://ann:hush#hush@{place}/runs"), "%23".into()),
        (format!("postgres://ann:hush?pass=hush@{place}/runs"), "%3F".into()),
        (format!("postgres://ann:hush@{place}/runs?sslmode=sure"), "sure".into()),
        ("postgres://ann:hush@127.0.0.1:port/runs".into(), "port number".into()),
        (format!("mysql://ann:hush@{place}/runs"), "postgres:// URL".into()),
    ] {
        let shown = format!("{} {:?}", refusal(&url).await, Location::new(&url));
        assert!(shown.contains(&reason) && !shown.contains("hush"), "{shown}");
    }
}

#[tokio::test]
async fn eight_processes_share_a_new_database() {
    let Some(database) = Database::new().await else { return };
    let children: Vec<_> = (0..8).map(|n| child(&database.url, &format!("p{n}")).spawn().unwrap()).collect();
    assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
    assert_eq!(open(&database.url).await.counts().await.unwrap(), [(Status::Completed, 8)]);
    assert_eq!(database.number(JOBS).await, 0);
}

#[tokio::test]
async fn refuses_a_newer_database_and_a_wrong_password() {
    let Some(database) = Database::new().await else { return };
    open(&database.url).await.close().await.unwrap();
    database.execute("UPDATE planscript.settings SET format = 99").await;
    assert!(refusal(&database.url).await.contains("newer release"));
    let shown = refusal(&format!("{}&user=nobody&password=hush", database.url)).await;
    assert!(shown.contains("\"nobody\"") && !shown.contains("hush"), "{shown}");
}

#[tokio::test]
async fn verifies_the_certificate() {
    let Some(database) = Database::new().await else { return };
    if !database.url.contains("sslmode=verify-full&sslrootcert=") {
        return skip("TEST_POSTGRES has no `sslmode=verify-full&sslrootcert=` with an authority of its own");
    }
    let store = open(&database.url).await;
    let _lease = store.create(record("a")).await.unwrap();
    let sql = "SELECT count(*) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
               WHERE ssl AND datname = current_database() AND application_name = 'planscript'";
    assert!(database.number(sql).await >= 2);
    assert!(refusal(&database.url.replace("sslrootcert", "application_name")).await.contains("certificate"));
    assert!(refusal(&database.url.replace("127.0.0.1", "localhost")).await.contains("certificate"));
}

#[tokio::test]
async fn a_run_has_a_job_for_as_long_as_it_has_a_time() {
    let Some(database) = Database::new().await else { return };
    let store = open(&database.url).await;
    let due = async || database.number(&format!("{JOBS} WHERE run_at = to_timestamp(5)")).await;
    let lease = store.create(record("a")).await.unwrap();
    let run = lease.run;
    assert_eq!(database.number(JOBS).await, 1);

    let timer = release(lease.clone(), standing(Status::Waiting, Some(5000), 20));
    assert!(store.commit(Commit { batch: Some(batch(0, "again")), ..timer.clone() }).await.is_err());
    assert_eq!(due().await, 0);
    store.commit(timer).await.unwrap();
    assert_eq!((due().await, database.number(JOBS).await), (1, 1));

    for wake_at in [Some(i64::MAX), None] {
        let lease = store.claim(run).await.unwrap().unwrap();
        store.commit(release(lease, standing(Status::Waiting, wake_at, 20))).await.unwrap();
        assert_eq!(database.number(JOBS).await, i64::from(wake_at.is_some()));
    }
    store.post(run, Vec::new()).await.unwrap();
    assert_eq!(database.number(&format!("{JOBS} WHERE run_at < now()")).await, 1);
    store.delete(store.claim(run).await.unwrap().unwrap()).await.unwrap();
    assert_eq!(database.number(JOBS).await, 0);
}

#[tokio::test]
async fn concurrent_runs_share_transactions() {
    let Some(database) = Database::new().await else { return };
    let store = open(&database.url).await;
    let leases = join_all((0..1500).map(|n| store.create(record(&format!("r{n}"))))).await;
    let leases: Vec<_> = leases.into_iter().map(Result::unwrap).collect();
    join_all(leases.iter().map(|lease| store.commit(append(lease, 1, "next"))))
        .await
        .into_iter()
        .for_each(Result::unwrap);
    assert!(database.number("SELECT count(DISTINCT xmin::text) FROM planscript.journal").await <= 30);
}

#[tokio::test]
async fn a_killed_owner_frees_its_run() {
    let Some(database) = Database::new().await else { return };
    let (mut owner, store) = (until_it_owns(&database.url), open(&database.url).await);
    let run = store.head("stays").await.unwrap().unwrap().key;
    assert!(store.claim(run).await.unwrap().is_none());
    owner.kill().and(owner.wait()).unwrap();
    claim_when_free(&store, run).await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_frozen_owner_loses_its_run_and_commits_nothing_when_it_wakes() {
    let Some(database) = Database::new().await else { return };
    let (mut owner, store) = (until_it_owns(&database.url), open(&database.url).await);
    let pid = rustix::process::Pid::from_child(&owner);
    let run = store.head("stays").await.unwrap().unwrap().key;
    rustix::process::kill_process(pid, rustix::process::Signal::STOP).unwrap();
    let _lease = claim_when_free(&store, run).await;

    rustix::process::kill_process(pid, rustix::process::Signal::CONT).unwrap();
    drop(owner.stdin.take());
    assert!(!owner.wait().unwrap().success());
    assert_eq!(store.journal(run, 0, 9).await.unwrap(), [b"first"]);
}

#[tokio::test]
async fn every_kind_of_commit_is_fenced_after_a_takeover() {
    let Some(database) = Database::new().await else { return };
    let wire = database.wire().await;
    let (old, new) = (open(&wire.url).await, open(&database.url).await);
    let [lost, kept] = [old.create(record("lost")).await.unwrap(), old.create(record("kept")).await.unwrap()];
    let mail = new.post(lost.run, b"mail".into()).await.unwrap();
    wire.cut();
    // Nothing but the epoch is left to tell by.
    new.commit(Commit { release: true, ..Commit::new(claim_when_free(&new, lost.run).await) }).await.unwrap();
    wire.mend();

    let nothing = Commit::new(lost.clone());
    for commit in [
        append(&lost, 1, "late"),
        Commit { snapshots: vec![("machine", vec![1])], ..nothing.clone() },
        Commit { taken: vec![mail], ..append(&lost, 1, "late") },
        release(lost.clone(), standing(Status::Completed, None, 20)),
        nothing,
    ] {
        assert_eq!(old.commit(commit).await, Err(StoreError::Fenced));
    }
    assert_eq!(old.delete(lost.clone()).await, Err(StoreError::Fenced));
    assert_eq!((new.journal(lost.run, 0, 9).await.unwrap().len(), new.inbox(lost.run).await.unwrap().len()), (1, 1));
    assert_eq!(new.snapshot(lost.run, "machine").await.unwrap(), None);

    old.commit(append(&kept, 1, "still ours")).await.unwrap();
    assert!(new.claim(kept.run).await.unwrap().is_none());
}

#[tokio::test]
async fn a_write_is_made_once_wherever_its_connection_is_lost() {
    let Some(database) = Database::new().await else { return };
    let wire = database.wire().await;
    let store = open(&wire.url).await;
    for arrives in [false, true] {
        let id = format!("made {arrives}");
        wire.trap("made ", arrives);
        let lease = store.create(record(&id)).await.unwrap();
        assert!(wire.has_sprung());
        wire.trap("second", arrives);
        store.commit(append(&lease, 1, "second")).await.unwrap();
        assert!(wire.has_sprung());
        wire.trap("third", arrives);
        let (run, last) = (lease.run, release(lease, standing(Status::Waiting, None, 20)));
        store.commit(Commit { batch: Some(batch(2, "third")), ..last }).await.unwrap();
        assert_eq!(store.journal(run, 0, 9).await.unwrap(), [&b"first"[..], b"second", b"third"]);

        wire.trap("letter", arrives);
        assert_eq!(store.post(run, b"letter".into()).await.is_ok(), !arrives);
        assert!(wire.has_sprung() && store.inbox(run).await.unwrap().len() == 1);
    }
}

#[tokio::test]
async fn a_commit_is_refused_if_the_one_before_it_was_lost() {
    let Some(database) = Database::new().await else { return };
    let store = open(&database.url).await;
    let lease = store.create(record("a")).await.unwrap();
    store.commit(append(&lease, 1, "more")).await.unwrap();
    database.execute("DELETE FROM planscript.journal WHERE number = 1").await;
    assert_eq!(store.commit(append(&lease, 2, "more")).await, Err(StoreError::Fenced));
}

#[tokio::test]
async fn a_ping_fails_only_while_the_server_is_away() {
    let Some(database) = Database::new().await else { return };
    let wire = database.wire().await;
    let store = open(&wire.url).await;
    wire.cut();
    assert!(matches!(store.ping().await, Err(StoreError::Unavailable(_))));
    wire.mend();
    store.ping().await.unwrap();
    database.disconnect_all().await;
    store.ping().await.unwrap();
}

#[tokio::test]
async fn messages_of_any_size_reach_other_processes_in_order() {
    let Some(database) = Database::new().await else { return };
    let (speaker, hearer) = (open(&database.url).await, open(&database.url).await);
    let (cluster, (heard, mut inbox)) = (speaker.cluster().unwrap(), tokio::sync::mpsc::unbounded_channel());
    let until_heard_is = async |wanted| {
        while speaker.claim(0).await.is_ok_and(|_| cluster.is_heard() != wanted) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let messages = hearer.cluster().unwrap().listen();
    let listener = tokio::spawn(messages.map(move |message| heard.send(message).unwrap()).count());
    let sent = ["1".into(), "é😀".repeat(9000), "1".into(), "x".repeat(7899), "x".repeat(30_000), "\"\n\"".into()];
    for _ in 0..2 {
        until_heard_is(true).await;
        hearer.cluster().unwrap().publish("its own");
        sent.iter().for_each(|message| cluster.publish(message));
        for message in &sent {
            assert!(inbox.recv().await.as_ref() == Some(message));
        }
        database.disconnect_all().await;
        tokio::time::sleep(Duration::from_millis(110)).await;
    }
    listener.abort();
    until_heard_is(false).await;
}

#[tokio::test]
async fn a_move_takes_everything_once_and_seals_the_file() {
    let (Some(database), Some(elsewhere)) = (Database::new().await, Database::new().await) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("runs.db");
    let (file, target) = (SqlStore::open(&path).await.unwrap(), open(&database.url).await);
    file.want_notices(i64::MAX).await.unwrap();
    let leases = join_all((0..450).map(|n| file.create(record(&format!("r\0{n}"))))).await;
    let parks = leases.into_iter().map(|lease| release(lease.unwrap(), standing(Status::Waiting, Some(7), 20)));
    join_all(parks.map(|commit| file.commit(commit))).await.into_iter().for_each(Result::unwrap);
    let batches =
        (0..600).map(|number| planscript_storage::Batch { logs: Some(vec![0]), ..batch(number, "line") }).collect();
    let live = file.create(planscript_storage::NewRecord { batches, ..record("last") }).await.unwrap();
    for body in ["one", "two"] {
        file.post(live.run, body.into()).await.unwrap();
    }
    let problem = async || target.move_from(&path).await.unwrap_err().to_string();
    assert!(problem().await.contains("`last` is being advanced"));
    let park =
        Commit { snapshots: vec![("machine", vec![1])], is_news: true, release: true, ..append(&live, 600, "end") };
    file.commit(park).await.unwrap();

    let namesake = target.create(record("last")).await.unwrap();
    assert!(problem().await.contains("both databases have a run `last`"));
    drop(file.claim(live.run).await.unwrap().unwrap());
    target.delete(namesake).await.unwrap();

    // It is cut short in its last part.
    database.execute("ALTER TABLE planscript.snapshots ADD CONSTRAINT broken CHECK (false)").await;
    assert!(problem().await.contains("broken"));
    assert!(file.claim(live.run).await.unwrap_err().to_string().contains("moved to PostgreSQL"));
    assert!(file.create(record("new")).await.is_err() && file.post(live.run, Vec::new()).await.is_err());
    assert!(refusal(path.to_str().unwrap()).await.contains("moved to PostgreSQL"));
    assert!(open(&elsewhere.url).await.move_from(&path).await.unwrap_err().to_string().contains("another database"));
    database.execute("ALTER TABLE planscript.snapshots DROP CONSTRAINT broken").await;
    assert_eq!(target.move_from(&path).await, Ok(51));

    let all = Filter { limit: 999, ..Filter::default() };
    let (before, after) = (file.list(&all).await.unwrap(), target.list(&all).await.unwrap());
    assert!(
        before
            .iter()
            .map(|head| planscript_storage::Head { key: 0, ..head.clone() })
            .eq(after.iter().map(|head| planscript_storage::Head { key: 0, ..head.clone() }))
    );
    let run = after[0].key;
    assert_eq!(target.journal(run, 0, 999).await, file.journal(live.run, 0, 999).await);
    assert_eq!(target.logs(run, 999).await.unwrap().len(), 600);
    assert_eq!(target.snapshot(run, "machine").await.unwrap(), Some(vec![1]));
    assert_eq!(target.inbox(run).await.unwrap().iter().map(|mail| &mail.body).collect::<Vec<_>>(), [b"one", b"two"]);
    assert_eq!(target.catalog("h1").await.unwrap().unwrap(), b"tools");
    assert_eq!(target.take_notices(i64::MAX, 0, 9).await.unwrap()[0].batches, 601);
    assert_eq!(database.number(JOBS).await, 451);

    // A run that was deleted here does not come back.
    target.delete(target.claim(run).await.unwrap().unwrap()).await.unwrap();
    assert_eq!(target.move_from(&path).await, Ok(0));
}
