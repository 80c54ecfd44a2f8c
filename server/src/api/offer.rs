//! What there is to work with: the server itself, its tools and its workflows.

use std::path::Path;

use axum::Json;
use axum::extract::State;
use planscript::workflows::{self, Format, Graph, project};
use planscript::{Inputs, engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::extract::{self, Body, Named};
use crate::Scope;
use crate::app::App;
use crate::guard::Caller;
use crate::refusal::{Problem, Result, problems};

#[derive(Serialize, JsonSchema)]
pub(super) struct Me {
    /// What this token's decisions are recorded under.
    name: String,
    scopes: Vec<Scope>,
    /// The default model.
    model: Option<String>,
    /// The name of the served folder.
    folder: Option<String>,
    version: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    /// `ok`.
    status: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Tools {
    #[schemars(with = "Vec<Map<String, Value>>")]
    tools: Vec<planscript::tools::ToolSpec>,
    /// As TypeScript, the way a model sees them.
    declarations: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Check {
    code: String,
    /// Each key is a top-level variable.
    #[schemars(with = "Option<Map<String, Value>>")]
    inputs: Option<engine::Json>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Checked {
    problems: Vec<Problem>,
    /// The tools that the script can call and that are not read-only.
    effects: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Workflows {
    workflows: Vec<Listed>,
}

/// A workflow in a list.
#[derive(Serialize, JsonSchema)]
struct Listed {
    name: String,
    /// Relative to the served folder.
    file: String,
    format: Option<Format>,
    title: Option<String>,
    description: Option<String>,
    /// Why it does not compile.
    error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Workflow {
    #[serde(flatten)]
    listed: Listed,
    inputs: Vec<Input>,
    /// The chat models that it names.
    models: Vec<String>,
    /// Some step names no model, so a run needs one of its own or the server's default.
    needs_model: bool,
    graph: Graph,
    /// `null` if it declares servers, whose settings may hold keys.
    source: Option<String>,
    /// Its warnings.
    problems: Vec<Problem>,
}

/// A value that a run can be given.
#[derive(Serialize, JsonSchema)]
struct Input {
    #[serde(flatten)]
    #[schemars(with = "workflows::Input")]
    declared: Value,
    /// The JSON Schema of the value.
    schema: Value,
}

pub(super) async fn me(app: State<App>, Caller { name, scopes }: Caller) -> Json<Me> {
    let (model, folder) = (app.runtime.available_models().default_name(), app.folder.name());
    Json(Me { name, scopes, model, folder, version: env!("CARGO_PKG_VERSION") })
}

pub(super) async fn health(app: State<App>) -> Result<Json<Health>> {
    app.engine().ping().await?;
    Ok(Json(Health { status: "ok" }))
}

pub(super) async fn tools(app: State<App>) -> Json<Tools> {
    let catalog = app.engine().tools().catalog();
    let tools = catalog.iter().filter(|tool| !tool.hidden).map(|tool| tool.outline()).collect();
    Json(Tools { tools, declarations: catalog.declarations() })
}

pub(super) async fn check(app: State<App>, Body(Check { code, inputs }): Body<Check>) -> Result<Json<Checked>> {
    let inputs = extract::inputs(inputs.as_ref())?;
    let found = app.blocking(move |app| Ok(app.runtime.check("plan", &code, &inputs)?)).await?;
    let effects = found.effects.into_iter().map(|effect| effect.tool).collect();
    Ok(Json(Checked { problems: problems(found.problems), effects }))
}

pub(super) async fn workflows(app: State<App>) -> Result<Json<Workflows>> {
    app.blocking(|app| {
        let list = |file: &Path| match app.folder.compile(&app.runtime, file, &Inputs::default()) {
            Ok(workflow) => Listed::of(file, Some(&workflow)),
            Err(refusal) => Listed { error: Some(refusal.to_string()), ..Listed::of(file, None) },
        };
        Ok(Json(Workflows { workflows: app.folder.workflows()?.iter().map(|file| list(file)).collect() }))
    })
    .await
}

pub(super) async fn workflow(app: State<App>, Named(wanted): Named) -> Result<Json<Workflow>> {
    app.blocking(move |app| {
        let file = app.folder.find(&wanted)?;
        let workflow = app.folder.compile(&app.runtime, &file, &Inputs::default())?;
        Ok(Json(Workflow {
            listed: Listed::of(&file, Some(&workflow)),
            inputs: workflow.inputs.iter().map(Input::of).collect(),
            models: workflow.models,
            needs_model: workflow.needs_model.is_some(),
            graph: workflow.graph,
            source: app.folder.source(&file),
            problems: problems(workflow.warnings),
        }))
    })
    .await
}

impl Listed {
    fn of(file: &Path, workflow: Option<&workflows::Workflow>) -> Self {
        Self {
            name: project::name(file),
            file: file.display().to_string(),
            format: Format::of(file),
            title: workflow.map(|workflow| workflow.title.clone()),
            description: workflow.and_then(|workflow| workflow.description.clone()),
            error: None,
        }
    }
}

impl Input {
    fn of(input: &workflows::Input) -> Self {
        let mut declared = serde_json::json!(input);
        // One kind has a schema of its own.
        declared.as_object_mut().and_then(|fields| fields.shift_remove("schema"));
        Self { declared, schema: input.kind.schema() }
    }
}
