//! `linear.searchIssues`, for the issue tracker Linear.

mod filter;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use planscript_models::net::{self, Body, Secrets};
use planscript_models::{Environment, Models};
use reqwest::Client;
use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{CallContext, Date, ToolError, ToolSet, llm, tool_fn};

const URL: &str = "https://api.linear.app/graphql";
const MAX_ISSUES: usize = 10_000;
const QUERY: &str = "query SearchIssues($filter: IssueFilter, $after: String) {
  issues(filter: $filter, first: 100, after: $after) {
    nodes { id: identifier url title description status: state { name } createdAt updatedAt }
    pageInfo { hasNextPage endCursor }
  }
}";

/// A Linear workspace.
#[derive(Clone)]
pub struct Linear {
    key: String,
    url: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Issue {
    /// Such as ENG-123.
    id: String,
    url: String,
    title: String,
    description: Option<String>,
    #[serde(deserialize_with = "name")]
    status: String,
    created_at: Date,
    updated_at: Date,
}

fn name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    struct Named {
        name: String,
    }
    Named::deserialize(deserializer).map(|named| named.name)
}

impl Linear {
    /// Takes a personal API key, or `Bearer ` and an OAuth token.
    pub fn new(key: impl Into<String>) -> Self {
        Self { key: key.into(), url: URL.into() }
    }

    /// Takes the key in `LINEAR_API_KEY`, if that is set.
    pub fn from_env() -> Option<Self> {
        Environment::default().get("LINEAR_API_KEY").map(Self::new)
    }

    /// Sends requests to this address instead of Linear's.
    pub fn with_url(self, url: impl Into<String>) -> Self {
        Self { url: url.into(), ..self }
    }

    /// `linear.searchIssues(query)`, in its namespace. The default chat model reads each query.
    pub fn tools(self, models: impl Into<Models>) -> ToolSet {
        let shared = Arc::new((self, models.into()));
        let search = move |context: CallContext, query: String| {
            let shared = shared.clone();
            async move { shared.0.search(&filter::write(&query, &shared.1, &context).await?).await }
        };
        let description =
            "Finds every issue that fits a description in plain words, such as \"bugs closed last week\".";
        let search = llm::marked(tool_fn("searchIssues", description, search).params(["query"]));
        ToolSet::new().namespace("linear", ToolSet::new().tool(search))
    }

    async fn search(&self, filter: &Value) -> Result<Vec<Issue>, ToolError> {
        let client =
            net::client(&net::parse_url(&self.url).map_err(|problem| format!("Linear's address: {problem}"))?)?;
        let (mut issues, mut cursors, mut after) = (IndexMap::new(), HashSet::new(), Value::Null);
        loop {
            let mut page = self.page(&client, json!({ "filter": filter, "after": after })).await?;
            let found: Vec<Issue> = serde_json::from_value(page["nodes"].take())
                .map_err(|error| format!("Linear's answer cannot be read: {error}"))?;
            issues.extend(found.into_iter().map(|issue| (issue.id.clone(), issue)));
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(issues.into_values().collect());
            }
            after = page["pageInfo"]["endCursor"].take();
            if issues.len() >= MAX_ISSUES {
                return Err(format!("more than {MAX_ISSUES} issues fit; narrow the search").into());
            }
            if !cursors.insert(after.to_string()) {
                return Err("Linear sent the same page twice".into());
            }
        }
    }

    async fn page(&self, client: &Client, variables: Value) -> Result<Value, ToolError> {
        let (mut headers, mut secrets) = (HeaderMap::new(), Secrets::default());
        net::add_header(&mut headers, "authorization", &self.key)?;
        secrets.add(&self.key);
        let request = client.post(&self.url).headers(headers).timeout(Duration::from_secs(60));
        let response = request.json(&json!({ "query": QUERY, "variables": variables })).send().await;
        let response =
            response.map_err(|e| ToolError::transient(format!("cannot reach Linear: {}", net::root_cause(&e))))?;
        let status = response.status();
        let text = Body::new(response).text().await.map_err(ToolError::transient)?;
        let mut answer = crate::json::parse::<Value>(&text).ok().filter(Value::is_object).unwrap_or_default();
        // Errors may come with part of the data, and part of a search is a wrong answer.
        let error = &answer["errors"][0];
        if status.is_success() && error.is_null() {
            return Ok(answer
                .pointer_mut("/data/issues")
                .filter(|page| page.is_object())
                .ok_or("Linear sent no issues")?
                .take());
        }
        let words = error["extensions"]["userPresentableMessage"]
            .as_str()
            .map_or_else(|| net::error_message(&text), String::from);
        let message = format!("Linear answered HTTP {}: {}", status.as_u16(), secrets.quote(&words));
        let may_pass = status.is_server_error() || status == 429 || error["extensions"]["type"] == "ratelimited";
        Err(if may_pass { ToolError::transient(message) } else { ToolError::failed(message) })
    }
}

impl fmt::Debug for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Linear").finish_non_exhaustive()
    }
}
