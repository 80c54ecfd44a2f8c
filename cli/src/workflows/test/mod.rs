//! `test`: runs the scenarios of a test file, in memory and in a temporary folder.

mod answers;
mod report;
mod suite;
mod tape;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use answers::Person;
use anyhow::{Context as _, Result, anyhow, bail};
use planscript::workflows::{Format, Launch};
use planscript::{Agent, Inputs, Options, Run, Runtime, Status};
use report::{Judged, Report, Tested};
use suite::Scenario;
pub use suite::Suite;
use tape::{Take, Tape};

use super::args::{ReportForm, Test};
use super::{compile, project};
use crate::commands::advance::LONGEST_TIMER;
use crate::context::{Context, Database, Interrupted};
use crate::{Exit, files};

/// The takes of each scenario, by its name.
type Recording = BTreeMap<String, Vec<Take>>;

struct Bench<'a> {
    context: &'a Context,
    args: &'a Test,
    runtime: Runtime,
    subject: &'a Path,
    outputs: &'a Path,
}

pub async fn test(context: &mut Context, args: &Test) -> Result<Exit> {
    let (file, suite) = find(&args.file)?;
    let replies = file.with_extension("replies.json");
    let mut recording = Recording::new();
    if args.replay && !replies.exists() {
        bail!("there is no {}; make it with `test --record`", replies.display());
    } else if args.replay || args.record && replies.exists() {
        let read = serde_json::from_str(&files::text(&replies)?);
        recording = read.with_context(|| format!("{} is not a recording", replies.display()))?;
    }
    // Equal requests must be recorded in the order in which the script makes them.
    context.config.calls.overlap = false;
    let (runtime, folder) = (context.start(Database::Unused).await?, tempfile::tempdir()?);
    let bench = Bench { context, args, runtime, subject: &suite.workflow, outputs: folder.path() };

    let (mut tests, mut has_news) = (Vec::new(), false);
    for scenario in &suite.scenarios {
        context.screen.status(&scenario.name);
        let earlier = args.replay.then(|| recording.get(&scenario.name).map_or(&[][..], Vec::as_slice));
        let (tested, takes) = bench.try_out(scenario, earlier).await?;
        // A failure, as for want of a key, must not cost a good recording.
        if args.record && tested.passed {
            recording.insert(scenario.name.clone(), takes);
            has_news = true;
        }
        tests.push(tested);
    }
    let sources = [&file, &suite.workflow, &replies];
    if has_news {
        recording.retain(|name, _| suite.scenarios.iter().any(|scenario| scenario.name == *name));
        compile::save(&replies, &serde_json::to_string_pretty(&recording)?, &sources[..2])?;
    }

    let report = Report::new(suite.workflow.display().to_string(), tests);
    let written = match args.format {
        ReportForm::Console => report.console().into_plain(),
        ReportForm::Json => serde_json::to_string_pretty(&report)?,
        ReportForm::Markdown => report.markdown(),
    };
    args.output.iter().try_for_each(|path| compile::save(path, &written, &sources))?;
    if args.output.is_some() || args.format == ReportForm::Console || context.screen.is_json {
        context.screen.result(&report, || report.console());
    } else {
        context.screen.data(written.trim_end());
    }
    Ok(if report.has_passed() { Exit::Done } else { Exit::Failed })
}

/// The test file that is given, or the one beside the workflow or script that is.
fn find(given: &Path) -> Result<(PathBuf, Suite)> {
    let file = project::find(given)?.unwrap_or_else(|| given.into());
    let beside = ["test.yaml", "test.yml"].map(|ending| file.with_extension(ending));
    for path in [&file].into_iter().chain(beside.iter().filter(|path| path.exists())) {
        if let Some(suite) = Suite::load(path)? {
            return Ok((path.clone(), suite));
        }
    }
    bail!("{} has no `test_scenarios`, and no {} has any", file.display(), beside[0].display())
}

impl Bench<'_> {
    async fn try_out(&self, scenario: &Scenario, earlier: Option<&[Take]>) -> Result<(Tested, Vec<Take>)> {
        let start = Instant::now();
        let agent = self.agent(scenario).await?;
        let (tape, person) = (Tape::new(earlier, agent.folder().as_deref()), Person::default());
        let options = Options::new().stop_on(self.context.stop.clone()).sit_out(LONGEST_TIMER);
        let options = if self.args.yes { options.approve_all("--yes") } else { options };
        let options = person.attend(options, scenario.inputs.clone().unwrap_or_default());
        let mut agent = agent.map_tools(|tool| tape.wrap(tool)).with_options(options);
        let run = agent.advance().await?;
        if self.context.stop.is_cancelled() {
            return Err(anyhow!(Interrupted));
        }

        let error = tape.miss().or_else(|| person.problem()).or_else(|| shortfall(run));
        let visits = self.runtime.visits(&run.id).await?.into_iter().map(|visit| visit.stage.name);
        let reached: Vec<_> = visits.chain(["end".into()]).collect();
        let output = serde_json::from_str(&planscript::models::net::well_formed(run.output.as_str()))?;
        let judge = |assertion: &suite::Assertion| {
            let message = assertion.judge(&output, &reached).err();
            Judged { assertion: assertion.clone(), passed: message.is_none(), message }
        };
        let assertions: Vec<_> = scenario.assertions.iter().filter(|_| error.is_none()).map(judge).collect();
        let tested = Tested {
            name: scenario.name.clone(),
            description: scenario.description.clone(),
            passed: error.is_none() && assertions.iter().all(|judged| judged.passed),
            duration: start.elapsed().as_millis() as u64,
            error,
            assertions,
        };
        Ok((tested, tape.takes()))
    }

    async fn agent(&self, scenario: &Scenario) -> Result<Agent> {
        let launch = Launch {
            inputs: Inputs::from_json(&serde_json::to_string(&scenario.variables.clone().unwrap_or_default())?)?,
            // No model is asked in a replay, but a workflow that names none is refused without one.
            model: self.args.model.clone().or_else(|| self.args.replay.then(|| "replay".into())),
            outputs: self.outputs.into(),
            seed: Some([1, 2]),
            fence: None,
        };
        if Format::of(self.subject).is_none() {
            let (name, code) = files::script(self.subject)?;
            return Ok(Agent::from_script(&self.runtime, &name, &code, &launch)?);
        }
        let workflow = self.runtime.compile(self.subject, &launch.inputs)?;
        super::run::agent(self.context, &self.runtime, &workflow, &launch).await
    }
}

/// Why a run has not completed.
fn shortfall(run: &Run) -> Option<String> {
    let Some(error) = &run.error else {
        return (run.status != Status::Completed).then(|| "it waits for an event, or for over a minute".into());
    };
    let place = crate::terminal::report::on_line(error.line, error.file.as_deref());
    Some(format!("{}: {}{}", error.name, error.message, place.map(|place| format!(" ({place})")).unwrap_or_default()))
}
