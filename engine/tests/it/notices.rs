//! The outbox.

use std::time::Duration;

use planscript_engine::{Decision, Options, Status};

use crate::rig::{Rig, args};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test]
async fn each_wait_and_the_end_give_one_notice_that_shows_the_run_as_it_was() {
    let rig = Rig::new().await;
    let sender = rig.other().await;
    sender.want_notices(HOUR).await.unwrap();
    let first =
        rig.start("await shop.refund({ n: 1 }); console.log('on'); await shop.refund({ n: 2 }); return 3").await;
    // Neither moves the run.
    rig.engine.send_event("r", "unrelated", "1").await.unwrap();
    rig.engine.advance("r", &Options::new()).await.unwrap();
    let second = rig.decide(Decision::deny()).await;
    assert_eq!(second.status, Status::Failed);

    let notices = sender.take_notices(9, HOUR).await.unwrap();
    assert_eq!(notices.iter().map(|notice| &notice.run).collect::<Vec<_>>(), [&first, &second]);
    assert_eq!(notices[0].run.waiting[0].args.as_str(), args(1));
    assert_ne!(notices[0].id, notices[1].id);
    assert!(rig.engine.take_notices(9, HOUR).await.unwrap().is_empty());

    sender.finish_notice(&notices[0]).await.unwrap();
    sender.retry_notice(&notices[1], Duration::ZERO).await.unwrap();
    let again = rig.engine.take_notices(9, HOUR).await.unwrap();
    assert_eq!(again.iter().map(|notice| (&notice.id, notice.attempt)).collect::<Vec<_>>(), [(&notices[1].id, 2)]);
}

#[tokio::test]
async fn a_wait_that_follows_another_within_one_commit_is_news() {
    let rig = Rig::new().await;
    rig.engine.want_notices(HOUR).await.unwrap();
    let first =
        rig.start("await shop.refund({ n: 1 }).catch(() => console.log('no')); await shop.refund({ n: 2 })").await;
    let second = rig.decide(Decision::deny()).await;
    assert_eq!(rig.engine.asks().await.unwrap(), 1);
    let cancelled = rig.engine.cancel("r", None, None).await.unwrap();
    let notices = rig.engine.take_notices(9, HOUR).await.unwrap();
    assert_eq!(notices.into_iter().map(|notice| notice.run).collect::<Vec<_>>(), [first, second, cancelled]);
    assert_eq!(rig.engine.asks().await.unwrap(), 0);
    assert_eq!(rig.engine.counts().await.unwrap()[4..], [(Status::Failed, 0), (Status::Cancelled, 1)]);
}
