//! The contract of `Store`, run on each store.

use futures::future::join_all;
use planscript_storage::{
    Batch, Commit, Filter, Head, MemoryStore, NewRecord, SqlStore, Standing, Status, Store, StoreError, now,
};

use crate::{append, record, release, standing};

macro_rules! on_each_store {
    ($($test:ident),* $(,)?) => {
        mod memory {
            $(#[tokio::test] async fn $test() { super::$test(&super::MemoryStore::new()).await })*
        }
        mod sqlite {
            $(#[tokio::test] async fn $test() {
                let folder = tempfile::tempdir().unwrap();
                super::$test(&super::SqlStore::open(folder.path().join("runs.db")).await.unwrap()).await
            })*
        }
        #[cfg(feature = "postgres")]
        mod postgres {
            $(#[tokio::test] async fn $test() {
                let Some(database) = crate::server::Database::new().await else { return };
                super::$test(&super::SqlStore::open(&database.url).await.unwrap()).await
            })*
        }
    };
}

on_each_store!(
    keeps_any_bytes_in_order,
    refuses_a_taken_id,
    has_one_owner_at_a_time,
    writes_all_of_a_commit_or_none,
    one_refused_commit_spares_its_group,
    lists_by_page_and_filter,
    finds_due_runs,
    mail_keeps_a_run_due,
    deletes_and_prunes,
    keeps_any_text,
    counts_by_status,
    stores_notices_only_while_they_are_wanted,
    gives_a_notice_to_one_sender_at_a_time,
);

fn ids(heads: &[Head]) -> Vec<&str> {
    heads.iter().map(|head| head.id.as_str()).collect()
}

async fn keeps_any_bytes_in_order(store: &dyn Store) {
    let lease = store.create(record("a")).await.unwrap();
    let odd = vec![0, 0xed, 0xa0, 0x80, 0xff];
    let batch = Batch { number: 1, entries: odd.clone(), logs: Some(odd.clone()) };
    let snapshots = vec![("machine", b"old".to_vec())];
    store.commit(Commit { batch: Some(batch), snapshots, ..Commit::new(lease.clone()) }).await.unwrap();
    store.commit(Commit { snapshots: vec![("machine", odd.clone())], ..append(&lease, 2, "last") }).await.unwrap();

    assert_eq!(store.journal(lease.run, 0, 9).await.unwrap(), [b"first".to_vec(), odd.clone(), b"last".to_vec()]);
    assert_eq!(store.journal(lease.run, 1, 1).await.unwrap(), [&odd[..]]);
    assert_eq!(store.logs(lease.run, 3).await.unwrap(), [&odd[..]]);
    assert!(store.logs(lease.run, 1).await.unwrap().is_empty());
    assert_eq!(store.snapshot(lease.run, "machine").await.unwrap(), Some(odd));
    assert_eq!(store.snapshot(lease.run, "other").await.unwrap(), None);
    assert_eq!(store.catalog("h1").await.unwrap().unwrap(), b"tools");
}

async fn refuses_a_taken_id(store: &dyn Store) {
    let made = join_all(["a", "b", "a"].map(|id| store.create(record(id)))).await;
    let errors: Vec<_> = made.into_iter().map(Result::err).collect();
    assert_eq!(errors, [None, None, Some(StoreError::Exists("a".into()))]);
}

async fn has_one_owner_at_a_time(store: &dyn Store) {
    let _other = store.create(record("other")).await.unwrap();
    let first = store.create(record("a")).await.unwrap();
    let run = first.run;
    assert!(store.claim(run).await.unwrap().is_none());

    store.commit(release(first.clone(), standing(Status::Waiting, None, 11))).await.unwrap();
    let claims = join_all((0..5).map(|_| store.claim(run))).await;
    let winners: Vec<_> = claims.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(store.commit(append(&first, 1, "late")).await, Err(StoreError::Fenced));
    drop(first);
    assert!(store.claim(run).await.unwrap().is_none());

    drop(winners);
    assert!(store.claim(run).await.unwrap().is_some());
    assert!(store.claim(999).await.unwrap().is_none());
}

async fn writes_all_of_a_commit_or_none(store: &dyn Store) {
    let lease = store.create(record("a")).await.unwrap();
    let clash = Commit {
        snapshots: vec![("machine", vec![1])],
        standing: Some(standing(Status::Completed, None, 20)),
        ..append(&lease, 0, "again")
    };
    assert_eq!(store.commit(clash).await, Err(StoreError::Fenced));
    assert_eq!(store.head("a").await.unwrap().unwrap().standing.status, Status::Running);
    assert_eq!(store.snapshot(lease.run, "machine").await.unwrap(), None);
    assert_eq!(store.journal(lease.run, 0, 9).await.unwrap(), [b"first"]);
}

async fn one_refused_commit_spares_its_group(store: &dyn Store) {
    let leases = join_all((0..87).map(|n| store.create(record(&format!("r{n}"))))).await;
    let leases: Vec<_> = leases.into_iter().map(Result::unwrap).collect();
    let commits = leases.iter().enumerate().map(|(n, lease)| store.commit(append(lease, (n != 40).into(), "next")));
    for (n, (outcome, lease)) in join_all(commits).await.into_iter().zip(&leases).enumerate() {
        assert_eq!(outcome.is_ok(), n != 40);
        assert_eq!(store.journal(lease.run, 0, 9).await.unwrap().len(), if n == 40 { 1 } else { 2 });
    }
}

async fn lists_by_page_and_filter(store: &dyn Store) {
    for (n, id) in ["a", "b%", "c", "d"].into_iter().enumerate() {
        let lease = store.create(NewRecord { created_at: n as i64, ..record(id) }).await.unwrap();
        let status = if n % 2 == 0 { Status::Waiting } else { Status::Failed };
        let standing = Standing { asks: n as u32 % 3, ..standing(status, None, 20 - n as i64) };
        store.commit(release(lease, standing)).await.unwrap();
    }
    let list = async |filter| store.list(&filter).await.unwrap();
    let first = list(Filter { limit: 3, ..Filter::default() }).await;
    assert_eq!(ids(&first), ["d", "c", "b%"]);
    assert_eq!(ids(&list(Filter { before: Some(first[2].key), ..Filter::default() }).await), ["a"]);
    assert_eq!(ids(&list(Filter { status: Some(Status::Waiting), ..Filter::default() }).await), ["c", "a"]);
    assert_eq!(ids(&list(Filter { text: Some("%".into()), ..Filter::default() }).await), ["b%"]);
    assert_eq!(ids(&list(Filter { text: Some("OF C".into()), ..Filter::default() }).await), ["c"]);
    assert_eq!(ids(&list(Filter { since: Some(2), ..Filter::default() }).await), ["d", "c"]);
    assert_eq!(ids(&list(Filter { changed_since: Some(19), ..Filter::default() }).await), ["b%", "a"]);
    let asking = Filter { asking: true, ..Filter::default() };
    assert_eq!(ids(&list(asking.clone()).await), ["c", "b%"]);
    assert_eq!(ids(&list(Filter { status: Some(Status::Failed), ..asking.clone() }).await), ["b%"]);
    assert_eq!(ids(&list(Filter { changed_since: Some(0), before: Some(first[1].key), ..asking }).await), ["b%"]);
    assert_eq!(store.asks().await.unwrap(), 3);
}

async fn finds_due_runs(store: &dyn Store) {
    for (id, wake_at) in [("late", Some(90)), ("never", None), ("soon", Some(5)), ("future", Some(101))] {
        let lease = store.create(record(id)).await.unwrap();
        store.commit(release(lease, standing(Status::Waiting, wake_at, 20))).await.unwrap();
    }
    let _live = store.create(record("live")).await.unwrap();
    drop(store.create(record("orphan")).await.unwrap());

    let first = store.due(100, None, 2).await.unwrap();
    assert_eq!(ids(&first), ["soon", "orphan"]);
    assert_eq!(ids(&store.due(100, first.last(), 2).await.unwrap()), ["late"]);
}

async fn mail_keeps_a_run_due(store: &dyn Store) {
    let lease = store.create(record("a")).await.unwrap();
    let run = lease.run;
    let first = store.post(run, b"one".into()).await.unwrap();
    let second = store.post(run, b"two".into()).await.unwrap();
    assert_eq!(store.mailed().await.unwrap(), [run]);

    let parked = standing(Status::Waiting, None, 20);
    store.commit(Commit { taken: vec![first], ..release(lease, parked) }).await.unwrap();
    assert_eq!(store.inbox(run).await.unwrap().iter().map(|mail| &mail.body).collect::<Vec<_>>(), [b"two"]);
    assert_eq!(ids(&store.due(1, None, 9).await.unwrap()), ["a"]);

    let lease = store.claim(run).await.unwrap().unwrap();
    store.commit(Commit { taken: vec![second], ..release(lease, parked) }).await.unwrap();
    assert!(store.due(1, None, 9).await.unwrap().is_empty() && store.mailed().await.unwrap().is_empty());
    assert_eq!(store.post(999, vec![]).await, Err(StoreError::Fenced));
}

async fn deletes_and_prunes(store: &dyn Store) {
    let runs = [("old", Status::Completed, 20), ("new", Status::Failed, 40), ("waits", Status::Waiting, 20)];
    for (id, status, at) in runs {
        let lease = store.create(record(id)).await.unwrap();
        store.commit(release(lease, standing(status, None, at))).await.unwrap();
    }
    assert_eq!(store.prune(30).await.unwrap(), 1);
    assert_eq!(ids(&store.list(&Filter::default()).await.unwrap()), ["waits", "new"]);

    let run = store.head("waits").await.unwrap().unwrap().key;
    store.delete(store.claim(run).await.unwrap().unwrap()).await.unwrap();
    assert!(store.journal(run, 0, 9).await.unwrap().is_empty());
    assert_eq!(store.prune(50).await.unwrap(), 1);
    assert_eq!(store.catalog("h1").await.unwrap(), None);
    assert!(store.create(record("waits")).await.unwrap().run > run);
}

async fn keeps_any_text(store: &dyn Store) {
    let texts = ["a\0b", "a\u{1}\u{2}b", "a\u{1}b", "a", "É😀\u{ffff}", "'); {rows} $1 \\ _"];
    for text in texts {
        store.create(NewRecord { title: format!("<{text}>"), ..record(text) }).await.unwrap();
    }
    for text in texts {
        let head = store.head(text).await.unwrap().unwrap();
        assert_eq!((&*head.id, head.title), (text, format!("<{text}>")));
        let found = store.list(&Filter { text: Some(format!("<{text}>")), ..Filter::default() }).await.unwrap();
        assert_eq!(ids(&found), [text]);
    }
    assert_eq!(ids(&store.list(&Filter { text: Some("\0B".into()), ..Filter::default() }).await.unwrap()), ["a\0b"]);
}

async fn counts_by_status(store: &dyn Store) {
    store.ping().await.unwrap();
    for id in ["a", "b"] {
        end(store, id).await;
    }
    let _live = store.create(record("c")).await.unwrap();
    let mut counts = store.counts().await.unwrap();
    counts.sort_by_key(|(_, count)| *count);
    assert_eq!(counts, [(Status::Running, 1), (Status::Completed, 2)]);
}

/// Makes a run, and ends it with a commit that is news.
async fn end(store: &dyn Store, id: &str) {
    let lease = store.create(record(id)).await.unwrap();
    let last = release(lease, standing(Status::Completed, None, 20));
    store.commit(Commit { batch: Some(crate::batch(1, "end")), is_news: true, ..last }).await.unwrap();
}

async fn stores_notices_only_while_they_are_wanted(store: &dyn Store) {
    let noticed = async || -> Vec<_> {
        store.take_notices(now(), 0, 9).await.unwrap().into_iter().map(|notice| (notice.id, notice.batches)).collect()
    };
    end(store, "before").await;
    store.want_notices(i64::MAX).await.unwrap();
    end(store, "during").await;
    end(store, "pruned").await;
    let lease = store.create(record("fenced")).await.unwrap();
    assert!(store.commit(Commit { is_news: true, ..append(&lease, 0, "again") }).await.is_err());
    store.delete(store.claim(store.head("pruned").await.unwrap().unwrap().key).await.unwrap().unwrap()).await.unwrap();
    store.want_notices(i64::MAX).await.unwrap();
    assert_eq!(noticed().await, [("during".into(), 2)]);

    store.want_notices(0).await.unwrap();
    end(store, "after").await;
    assert_eq!(noticed().await, []);
}

async fn gives_a_notice_to_one_sender_at_a_time(store: &dyn Store) {
    store.want_notices(i64::MAX).await.unwrap();
    for id in ["a", "b", "c"] {
        end(store, id).await;
    }
    let start = now();
    let taken = join_all((0..4).map(|_| store.take_notices(start, start + 10, 1))).await;
    let mut taken: Vec<_> = taken.into_iter().flat_map(Result::unwrap).collect();
    taken.sort_by_key(|notice| notice.run);
    assert_eq!(
        taken.iter().map(|notice| (&*notice.id, notice.attempts)).collect::<Vec<_>>(),
        [("a", 1), ("b", 1), ("c", 1)]
    );

    store.settle_notice(&taken[0], None).await.unwrap();
    store.settle_notice(&taken[1], Some(start + 30)).await.unwrap();
    let abandoned = store.take_notices(start + 10, start + 40, 9).await.unwrap();
    assert_eq!(abandoned.iter().map(|notice| (&*notice.id, notice.attempts)).collect::<Vec<_>>(), [("c", 2)]);
    // Its first sender no longer has a say.
    store.settle_notice(&taken[2], Some(0)).await.unwrap();
    let retried = store.take_notices(start + 30, start + 40, 9).await.unwrap();
    assert_eq!(retried.iter().map(|notice| &*notice.id).collect::<Vec<_>>(), ["b"]);
}
