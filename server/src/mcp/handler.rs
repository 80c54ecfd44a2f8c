//! Answers a client's requests.

use planscript::engine::Error as EngineError;
use planscript::{Inputs, planner};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, InputResponses, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Mcp;
use super::dialogue::Heard;
use super::offer::{self, Cancel, Get, Script, Search};
use super::report::{Report, cut};
use super::watch::{self, Seen, Watch};
use crate::api::start::{self, Start};
use crate::app::App;
use crate::refusal::{Refusal, Result};

const DECLARATION_BYTES: usize = 20_000;

type Request = RequestContext<RoleServer>;

pub fn greeting() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("planscript", env!("CARGO_PKG_VERSION")))
}

impl ServerHandler for Mcp {
    fn get_info(&self) -> ServerConfig {
        greeting().with_instructions(offer::INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Request) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(offer::tools(&offer::catalog(&self.app.runtime))))
    }

    async fn call_tool(&self, call: CallToolRequestParams, request: Request) -> Result<CallToolResponse, ErrorData> {
        let CallToolRequestParams { name, arguments, request_state, input_responses, .. } = call;
        let outcome = match (&*name, request_state) {
            (offer::RUN | offer::GET, Some(state)) => self.go_on(&state, input_responses, &request).await,
            (offer::SEARCH, _) => self.search(arguments).await,
            (offer::RUN, _) => self.run(arguments, &request).await,
            (offer::GET, _) => self.get(arguments, &request).await,
            (offer::CANCEL, _) => self.cancel(arguments).await,
            _ => {
                let problem =
                    format!("there is no tool `{}`; a script's tools are called in {}", cut(&name), offer::RUN);
                return Err(ErrorData::invalid_params(problem, None));
            }
        };
        // As a result, which the model reads. It may never see an error of the protocol.
        Ok(outcome.unwrap_or_else(|error| {
            CallToolResult::error(vec![ContentBlock::text(cut(&error.body.error.summary.message))]).into()
        }))
    }
}

impl Mcp {
    async fn search(&self, arguments: Option<JsonObject>) -> Result<CallToolResponse> {
        let Search { query } = read(arguments)?;
        let search = move |app: &App| Ok(planner::search(&offer::catalog(&app.runtime), &query, DECLARATION_BYTES));
        let text = self.app.blocking(search).await?;
        Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into())
    }

    async fn run(&self, arguments: Option<JsonObject>, request: &Request) -> Result<CallToolResponse> {
        let Script { code, description, inputs, idempotency_key, wait_seconds } = read(arguments)?;
        let (inputs, key) = (Value::Object(inputs).to_string(), Some(&*idempotency_key).filter(|key| !key.is_empty()));
        let code = offer::unfenced(code);
        let (source, variables) = (code.clone(), Inputs::from_json(&inputs)?);
        let checked = self.app.blocking(move |app| Ok(app.runtime.check("plan", &source, &variables)?)).await?;
        // A repeat must find its run even if the tools have changed since.
        if !checked.passes() && !start::is_used(&self.app, &self.caller, key).await? {
            return Ok(CallToolResult::from(Report::refused().problems(checked.problems)).into());
        }
        let description = Some(description).filter(|text| !text.trim().is_empty());
        let inputs = Some(serde_json::from_str(&inputs).map_err(EngineError::from)?);
        let start = Start { code: Some(code), description, inputs, ..Start::default() };
        let (id, is_new) = start::begin(&self.app, &self.caller, key, start).await?;
        let run = self.own_run(&id).await.map_err(|error| {
            Refusal::unusable(format!("run `{id}` has started; do not send it again, but call get_run: {error}"))
        })?;
        let repeat =
            format!("This `idempotencyKey` started this run at {:.0}. It was not started again.", run.created_at);
        let finish = |report: Report| if is_new { report.problems(checked.problems) } else { report.note(repeat) };
        self.tell(Watch::new(run, offer::wait(wait_seconds)), request, 0, finish).await
    }

    async fn get(&self, arguments: Option<JsonObject>, request: &Request) -> Result<CallToolResponse> {
        let Get { id, wait_seconds, offset } = read(arguments)?;
        let run = self.own_run(&id).await?;
        let watch = Watch { known: Some(run.waiting.clone()), ..Watch::new(run, offer::wait(wait_seconds)) };
        self.tell(watch, request, offset, |report| report).await
    }

    /// A request that is repeated with a person's replies. It never starts a run.
    async fn go_on(&self, state: &str, replies: Option<InputResponses>, request: &Request) -> Result<CallToolResponse> {
        let unknown = || Refusal::bad("this `requestState` did not come from this server");
        let (round, wait, id) = watch::read_state(state).ok_or_else(unknown)?;
        let run = self.own_run(id).await?;
        let heard = match replies.filter(|_| self.may_decide) {
            Some(replies) => self.take_replies(&run, &replies).await,
            None => Heard::Nothing,
        };
        let watch = Watch { heard, round, ..Watch::new(self.own_run(id).await?, offer::wait(wait)) };
        self.tell(watch, request, 0, |report| report).await
    }

    async fn cancel(&self, arguments: Option<JsonObject>) -> Result<CallToolResponse> {
        let id = self.own_run(&read::<Cancel>(arguments)?.id).await?.id;
        let run = match self.app.engine().cancel(&id, Some(&self.caller), None).await {
            Err(EngineError::Finished { .. }) => self.own_run(&id).await,
            outcome => outcome,
        };
        Ok(CallToolResult::from(Report::of(&run?, 0, &self.directions)).into())
    }

    async fn tell(
        &self,
        watch: Watch,
        request: &Request,
        offset: usize,
        finish: impl FnOnce(Report) -> Report,
    ) -> Result<CallToolResponse> {
        Ok(match self.watch(watch, request).await {
            Seen::Run(run) => CallToolResult::from(finish(Report::of(&run, offset, &self.directions))).into(),
            Seen::Questions(questions) => questions.into(),
        })
    }
}

/// Some models write `null` for an argument that they mean to leave out.
fn read<T: DeserializeOwned>(arguments: Option<JsonObject>) -> Result<T> {
    let given: Value = arguments.into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
    serde_path_to_error::deserialize(given).map_err(|error| Refusal::bad(format!("wrong arguments: {error}")))
}
