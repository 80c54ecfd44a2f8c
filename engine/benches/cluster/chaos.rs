//! Runs with effects, timers and approvals, on four workers that are killed, stopped and frozen while the server
//! restarts. The ledger then tells whether any effect was lost or repeated.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use planscript_engine::{Decision, Filter, Status, WaitKind, Waiting};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::crew::{Crew, Process};
use crate::server::Database;

const PLAN: &str =
    "const call = (tool, step) => tool({ name: `${id} ${step}`, ms: 20 + Math.floor(Math.random() * 200) });
const first = await Promise.all([call(pay, 'a'), call(put, 'put')]);
await new Promise((go) => setTimeout(go, 500 + Math.random() * 2000));
return [...first, await call(refund, 'b'), await call(pay, 'c'), await call(pay, 'd')];";
const STEPS: [&str; 5] = ["a", "put", "b", "c", "d"];

const CAP: usize = 32;
const TICK: Duration = Duration::from_millis(500);
/// In each round one worker is frozen for long enough to lose its runs, and then the server restarts.
const TICKS_PER_ROUND: u32 = 40;
const RUNS_PER_ROUND: usize = 700;

struct Chaos {
    crew: Crew,
    workers: RefCell<Vec<Process>>,
    ticks: Cell<u32>,
    /// Since when no worker has been frozen.
    thawed_at: Cell<Option<Instant>>,
    /// How often each effect was in doubt.
    doubts: RefCell<HashMap<String, usize>>,
}

pub async fn check(database: &Database, runs: usize) {
    let crew = Crew::new(database).await;
    let workers = RefCell::new((0..4).map(|_| crew.hire(CAP)).collect());
    let chaos = Chaos {
        crew,
        workers,
        ticks: Cell::new(0),
        thawed_at: Some(Instant::now()).into(),
        doubts: RefCell::default(),
    };
    let (rounds, start) = (runs.div_ceil(RUNS_PER_ROUND) as u32, Instant::now());
    // Runs keep coming for as long as faults do.
    let feed = stream::iter(0..runs).for_each_concurrent(64, async |n| {
        while chaos.ticks.get() as usize * runs < n * (TICKS_PER_ROUND * rounds) as usize {
            sleep(TICK / 5).await;
        }
        sleep(TICK * (n % 8) as u32 / 8).await;
        chaos.crew.create(&format!("r{n}"), PLAN).await;
    });
    let all = async { tokio::join!(feed, chaos.storm(rounds), chaos.operate(runs)) };
    let ended = tokio::time::timeout(Duration::from_secs(300) * rounds, all).await;
    assert!(ended.is_ok(), "runs are stuck: {:?}", chaos.crew.engine.counts().await);
    println!("chaos: {runs} runs completed in {:.0?}, through {rounds} freezes and {rounds} restarts", start.elapsed());
    chaos.audit(runs).await;
}

impl Chaos {
    async fn storm(&self, rounds: u32) {
        let (mut leaving, mut kills, mut frozen) = (Vec::new(), 0, None);
        for (round, tick) in (0..rounds).flat_map(|round| (0..TICKS_PER_ROUND).map(move |tick| (round, tick))) {
            sleep(TICK).await;
            self.ticks.update(|ticks| ticks + 1);
            match tick {
                4 => {
                    let victim = self.at_work(None).await;
                    self.thawed_at.set(None);
                    self.workers.borrow()[victim].signal(Signal::STOP);
                    frozen = Some(victim);
                }
                32 => {
                    self.workers.borrow()[frozen.take().unwrap()].signal(Signal::CONT);
                    self.thawed_at.set(Some(Instant::now()));
                }
                38 => {
                    self.at_work(None).await;
                    restart(if round % 2 == 0 { "immediate" } else { "fast" }).await;
                }
                _ if tick % 2 == 1 && tick < 36 => {
                    let victim = self.at_work(frozen).await;
                    let old = std::mem::replace(&mut self.workers.borrow_mut()[victim], self.crew.hire(CAP));
                    let signal = if tick % 8 == 7 { Signal::TERM } else { Signal::KILL };
                    kills += u32::from(signal == Signal::KILL);
                    old.signal(signal);
                    leaving.push(old);
                }
                _ => {}
            }
            self.replace_the_dead();
        }
        println!("chaos: {kills} workers were killed, and {} were told to stop", leaving.len() as u32 - kills);
        while leaving.iter_mut().any(|worker| worker.0.try_wait().unwrap().is_none()) {
            sleep(TICK).await;
        }
    }

    /// A worker that has just begun an effect, or any if none does so soon.
    async fn at_work(&self, spared: Option<usize>) -> usize {
        let (seen, start) = (self.crew.ledger().len(), Instant::now());
        let mut others = (0..4).filter(|worker| Some(*worker) != spared);
        while start.elapsed() < 4 * TICK {
            sleep(Duration::from_millis(10)).await;
            let (ledger, workers) = (self.crew.ledger(), self.workers.borrow());
            let has_begun = |at: &usize| ledger[seen..].iter().any(|note| note.process == workers[*at].0.id());
            if let Some(worker) = others.clone().find(has_begun) {
                return worker;
            }
        }
        others.next().unwrap()
    }

    fn replace_the_dead(&self) {
        for worker in self.workers.borrow_mut().iter_mut() {
            if let Some(status) = worker.0.try_wait().unwrap() {
                assert!(status.success(), "a worker crashed: {status}");
                *worker = self.crew.hire(CAP);
            }
        }
    }

    /// Does what a person would, until all runs have completed.
    async fn operate(&self, runs: usize) {
        let asking = Filter { asking: true, limit: u32::MAX, ..Filter::default() };
        while self.crew.count(Status::Completed).await < runs {
            sleep(TICK / 2).await;
            self.replace_the_dead();
            let page = self.crew.engine.list(&asking).await.map(|page| page.runs).unwrap_or_default();
            let decide = stream::iter(page).for_each_concurrent(32, async |run| {
                let waiting = self.crew.engine.show(&run.id).await.map(|run| run.waiting).unwrap_or_default();
                for decision in waiting.iter().filter_map(|waiting| self.decision(waiting)) {
                    // One that fails is made again in the next turn.
                    let _ = self.crew.engine.decide(&run.id, &decision).await;
                }
            });
            decide.await;
        }
    }

    fn decision(&self, waiting: &Waiting) -> Option<Decision> {
        // A frozen worker may yet finish the effect that it had begun.
        let is_calm = self.thawed_at.get().is_some_and(|at| at.elapsed() > 3 * TICK);
        let decision = match waiting.kind {
            WaitKind::Approval => Decision::approve(),
            WaitKind::InDoubt if is_calm => {
                let name = waiting.args.parse::<Value>().unwrap()["name"].as_str()?.to_owned();
                *self.doubts.borrow_mut().entry(name.clone()).or_default() += 1;
                let has_happened = self.crew.ledger().iter().any(|note| note.is_done && note.name == name);
                if has_happened { Decision::answer(json!(name).to_string()) } else { Decision::approve() }
            }
            _ => return None,
        };
        Some(decision.call(waiting.id))
    }

    async fn audit(&self, runs: usize) {
        for id in (0..runs).map(|n| format!("r{n}")) {
            let output: Value = self.crew.engine.show(&id).await.unwrap().output.parse().unwrap();
            assert_eq!(output, json!(STEPS.map(|step| format!("{id} {step}"))));
        }
        let (ledger, doubts) = (self.crew.ledger(), self.doubts.take());
        assert!(runs < RUNS_PER_ROUND || !doubts.is_empty(), "no fault met an effect, so nothing was shown");
        let mut notes: HashMap<_, Vec<_>> = HashMap::new();
        ledger.iter().for_each(|note| notes.entry(&*note.name).or_default().push(note));
        let mut sent_again = 0;
        for id in (0..runs).map(|n| format!("r{n}")) {
            for name in STEPS.map(|step| format!("{id} {step}")) {
                let notes = notes.remove(&*name).unwrap_or_default();
                let done = notes.iter().filter(|note| note.is_done).count();
                let begun = notes.len() - done;
                assert!(done > 0, "`{name}` was lost");
                assert_eq!(
                    notes.iter().map(|note| &note.key).collect::<HashSet<_>>().len(),
                    1,
                    "`{name}` changed its key"
                );
                if name.ends_with("put") {
                    sent_again += begun - 1;
                } else {
                    assert_eq!(done, 1, "`{name}` was repeated");
                    assert!(begun - 1 <= doubts.get(&name).copied().unwrap_or(0), "`{name}` was sent again unasked");
                }
            }
        }
        assert!(notes.is_empty(), "effects that no plan has: {:?}", notes.keys());
        let (effects, doubts) = (runs * STEPS.len(), doubts.len());
        println!("chaos: of {effects} effects none was lost or repeated, and {doubts} were in doubt");
        println!("chaos: {sent_again} idempotent ones were sent again, with the same key");
    }
}

async fn restart(mode: &str) {
    let command = format!("${{TEST_POSTGRES_CTL:?}} restart --mode {mode}");
    assert!(tokio::process::Command::new("sh").args(["-c", &command]).status().await.unwrap().success());
}
