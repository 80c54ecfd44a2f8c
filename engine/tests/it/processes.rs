//! Real processes that race for a run, or are killed.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use planscript_engine::WaitKind::InDoubt;
use planscript_engine::{Decision, Engine, Error, EventKind, Options, SqlStore};

use crate::rig::{Rig, World, output, script, waits, yes};

/// Prints what became of its approval and how many refunds it sent, or runs a script until it is killed.
#[tokio::test]
#[ignore = "the other tests start it as a process"]
async fn child_process() {
    let (Ok(path), Ok(code)) = (std::env::var("DATABASE"), std::env::var("CODE")) else { return };
    let world = World::new();
    let engine = Engine::new(SqlStore::open(path).await.unwrap()).with_tools(world.tools());
    if !code.is_empty() {
        let options = yes().on_event(|event| {
            if matches!(event.kind, EventKind::CallStarted { id: 2, .. }) {
                println!("\nsent");
            }
        });
        engine.start(script("r", &code), &options).await.unwrap();
    }
    // All start when their input ends.
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    let outcome = match engine.decide_and_advance("r", &Decision::approve(), &Options::new()).await {
        Ok(_) => "won",
        Err(Error::NotWaiting { .. } | Error::Finished { .. }) => "was told",
        Err(error) => panic!("{error}"),
    };
    println!("\n{outcome}\n{}", "refunded\n".repeat(world.sent("refund").len()));
}

fn child(rig: &Rig, code: &str) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "processes::child_process", "--ignored", "--nocapture"]);
    command.env("DATABASE", rig.path()).env("CODE", code).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

#[tokio::test]
async fn of_six_approvers_one_wins_and_the_others_are_told() {
    for round in 0..5 {
        let rig = Rig::new().await;
        rig.start(&format!("return shop.refund({{ n: 1, ms: {} }});", round * 30)).await;
        let mut children: Vec<_> = (0..6).map(|_| child(&rig, "")).collect();
        children.iter_mut().for_each(|child| drop(child.stdin.take()));
        let said: Vec<_> = children.into_iter().flat_map(|child| child.wait_with_output().unwrap().stdout).collect();
        let count = |word| said.lines().filter(|line| line.as_ref().unwrap() == word).count();
        assert_eq!((count("won"), count("was told"), count("refunded")), (1, 5, 1));
        assert_eq!(output(&rig.engine.show("r").await.unwrap()), 10);
    }
}

#[tokio::test]
async fn a_live_run_is_not_taken_and_a_killed_one_resumes_at_once() {
    let rig = Rig::new().await;
    let mut owner = child(&rig, "return shop.pay({ n: 1 }) + shop.pay({ n: 2, gated: true }) + shop.pay({ n: 3 });");
    assert!(BufReader::new(owner.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap() == "sent"));
    assert_eq!(rig.engine.advance("r", &yes()).await, Err(Error::Busy("r".into())));

    owner.kill().unwrap();
    owner.wait().unwrap();
    assert_eq!(waits(&rig.resume().await), [InDoubt]);
    assert_eq!((output(&rig.decide(Decision::answer("20")).await), rig.world.sent("pay")), (60.into(), vec![3]));
}
