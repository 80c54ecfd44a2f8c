//! A weekly progress report from an issue tracker, with the two standard tools.
//!
//! `cargo run --example weekly_report`. With a model and `LINEAR_API_KEY`, the issues come from Linear
//! (in your own crate, turn on the feature `linear`).

mod common;

use anyhow::{Result, bail};
use jiff::SignedDuration;
use planscript::tools::linear::Linear;
use planscript::{
    Agent, Date, EventKind, Options, Outcome, Runtime, ToolError, ToolSet, execute_agent, infer_agent, standard_tools,
    tool_fn,
};
use schemars::JsonSchema;
use serde::Serialize;

const TASK: &str = "Write a progress report on the issues that were updated in the last week.";
const SCRIPTED_PLAN: &str = r#"I find the issues updated since a week ago, and have them summarized.

```js
const since = addToDate(new Date(), { days: -7 });
const issues = tracker.listIssues().filter((issue) => issue.updatedAt >= since);
console.log(`${issues.length} issues were updated`);
return summarizeData({ data: issues, prompt: "Write a short progress report, grouped by status." });
```"#;
const SCRIPTED_SUMMARY: &str = "Done: ENG-14, sign-in with passkeys.\nIn progress: ENG-17, faster search.";

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Issue {
    id: &'static str,
    title: &'static str,
    status: &'static str,
    /// A real `Date` in the script.
    updated_at: Date,
}

async fn list_issues() -> Result<Vec<Issue>, ToolError> {
    let issue = |(id, title, status, days_ago): (_, _, _, i64)| {
        Ok(Issue {
            id,
            title,
            status,
            updated_at: Date(Date::now().0.checked_sub(SignedDuration::from_hours(24 * days_ago))?),
        })
    };
    let issues = [
        ("ENG-9", "Export to CSV", "Done", 20),
        ("ENG-14", "Sign-in with passkeys", "Done", 3),
        ("ENG-17", "Faster search", "In progress", 1),
    ];
    issues.into_iter().map(issue).collect()
}

#[tokio::main]
async fn main() -> Result<()> {
    let (models, is_real) = common::models_or_scripted(&[SCRIPTED_PLAN, SCRIPTED_SUMMARY])?;
    let runtime = Runtime::in_memory().tool_set(standard_tools(models.clone()));
    let runtime = match Linear::from_env() {
        Some(linear) if is_real => runtime.tool_set(linear.tools(models.clone())),
        _ => {
            println!("The issues are samples. For Linear's, set LINEAR_API_KEY and a model.\n");
            runtime.tools(
                "tracker",
                ToolSet::new().tool(tool_fn("listIssues", "Lists all issues.", list_issues).read_only()),
            )
        }
    };

    let agent: Agent<String> = infer_agent(&runtime, &models.chat(None)?, TASK).await?;
    println!("Task: {TASK}\nPlan: {}\n\n{}\n", agent.explanation(), agent.code());
    let mut agent = agent.with_options(Options::new().on_event(|event| match &event.kind {
        EventKind::CallFinished { tool, millis, .. } => println!("  {tool} took {millis} ms"),
        EventKind::Log { line } => println!("  {line}"),
        _ => {}
    }));
    match execute_agent(&mut agent).await? {
        Outcome::Completed(report) => println!("\n{report}\n\n({} tokens)", agent.usage().total()),
        other => bail!("the plan did not complete: {other:?}"),
    }
    Ok(())
}
