//! Worker processes on PostgreSQL: whether they lose or repeat effects, and how fast they are.
//!
//! `.ci/with-postgres cargo bench -p planscript-engine --bench cluster -- WORD...` runs what the words name:
//! `chaos` with a number of runs, `scale`, `wake`, `step` and `lists`. With none it runs the last four.
//! Under `cargo test` those do a tenth of the work, only to show that they run.
#![allow(clippy::unwrap_used)]

mod chaos;
mod crew;
#[path = "../../../storage/tests/it/server.rs"]
mod server;
mod speed;

#[tokio::main]
async fn main() {
    if crew::work_if_asked().await {
        return;
    }
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_named = |name: &str| words.iter().any(|word| word == name);
    for name in ["chaos", "scale", "wake", "step", "lists"] {
        if !(is_named(name) || words.is_empty() && name != "chaos") {
            continue;
        }
        let Some(database) = server::Database::new().await else { return };
        match name {
            "chaos" => chaos::check(&database, words.iter().find_map(|word| word.parse().ok()).unwrap_or(2000)).await,
            "scale" => speed::scale(&database).await,
            "wake" => speed::wake(&database).await,
            "step" => speed::step(&database).await,
            _ => speed::lists(&database).await,
        }
    }
}
