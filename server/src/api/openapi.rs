//! Routes and their OpenAPI document, from one declaration. The scope that it states is the one that is checked.

use std::collections::BTreeSet;

use axum::Router;
use axum::body::Bytes;
use axum::extract::Request;
use axum::handler::Handler;
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::routing::{MethodFilter, get, on};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Routes;
use crate::Scope;
use crate::app::App;
use crate::guard::Caller;
use crate::refusal::{Refusal, Refused};

const JSON: &str = "application/json";

type Describe = fn(&mut SchemaGenerator) -> Schema;

pub(super) struct Api {
    app: App,
    routes: Routes,
    paths: Value,
    /// Of what is read and of what is written, in which different fields are required.
    requests: SchemaGenerator,
    answers: SchemaGenerator,
}

/// One method of one path.
pub(super) struct Operation {
    method: Method,
    path: &'static str,
    id: &'static str,
    summary: &'static str,
    access: Access,
    query: Option<Describe>,
    headers: Vec<Value>,
    body: Option<Describe>,
    answers: Vec<(u16, Option<(&'static str, Describe)>)>,
    refusals: BTreeSet<u16>,
}

#[derive(Clone, Copy)]
pub(super) enum Access {
    Anyone,
    AnyToken,
    Scope(Scope),
}

impl Operation {
    pub fn new(method: Method, path: &'static str, id: &'static str, access: Access, summary: &'static str) -> Self {
        let mut refusals = BTreeSet::from([403, 503]);
        refusals.extend(if matches!(access, Access::Anyone) { &[][..] } else { &[401, 429, 500] });
        refusals.extend(if path.contains('{') { &[400, 404][..] } else { &[] });
        let (query, headers, body, answers) = Default::default();
        Self { method, path, id, summary, access, query, headers, body, answers, refusals }
    }

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }.refuses([400])
    }

    pub fn header(mut self, name: &str, description: &str, pattern: &str) -> Self {
        let schema = json!({ "type": "string", "pattern": pattern });
        self.headers.push(json!({ "name": name, "in": "header", "description": description, "schema": schema }));
        self.refuses([400])
    }

    pub fn body<T: JsonSchema>(self) -> Self {
        Self { body: Some(T::json_schema), ..self }.refuses([400, 413, 415, 422])
    }

    pub fn gives<T: JsonSchema>(mut self, status: u16) -> Self {
        self.answers.push((status, Some((JSON, SchemaGenerator::subschema_for::<T>))));
        self
    }

    pub fn gives_nothing(mut self) -> Self {
        self.answers.push((204, None));
        self
    }

    /// Server-sent events whose data is a `T`.
    pub fn streams<T: JsonSchema>(mut self) -> Self {
        let event: Describe = |generator| {
            let data =
                json!({ "type": "string", "contentMediaType": JSON, "contentSchema": generator.subschema_for::<T>() });
            let text = json!({ "type": "string" });
            schemars::json_schema!({ "type": "object", "properties": { "event": text, "id": text, "data": data } })
        };
        self.answers.push((200, Some(("text/event-stream", event))));
        self
    }

    pub fn refuses(mut self, statuses: impl IntoIterator<Item = u16>) -> Self {
        self.refusals.extend(statuses);
        self
    }
}

impl Api {
    pub fn new(app: &App) -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas/".into());
        let inline = settings.clone().with(|settings| settings.inline_subschemas = true);
        let (requests, answers) = (inline.into_generator(), settings.for_serialize().into_generator());
        let routes = Routes { open: Router::new(), guarded: Router::new() };
        Self { app: app.clone(), routes, paths: json!({}), requests, answers }
    }

    pub fn add<T: 'static>(&mut self, handler: impl Handler<T, App>, operation: Operation) {
        let Operation { path, access, .. } = operation;
        self.paths[path][operation.method.as_str().to_lowercase()] = self.describe(&operation);
        let route = on(MethodFilter::try_from(operation.method).unwrap_or(MethodFilter::GET), handler);
        let app = self.app.clone();
        let admit = move |caller: Caller, request: Request, next: Next| {
            let app = app.clone();
            async move {
                if let Access::Scope(scope) = access {
                    caller.require(scope)?;
                }
                match request.method().is_safe() {
                    true => Ok(next.run(request).await),
                    false if app.stop.is_cancelled() => Err(Refusal::stopping()),
                    // A change is carried through even if its client goes away.
                    false => Ok(app.spawn(next.run(request)).await?),
                }
            }
        };
        let (router, route) = match access {
            Access::Anyone => (&mut self.routes.open, route),
            _ => (&mut self.routes.guarded, route.route_layer(from_fn(admit))),
        };
        *router = std::mem::take(router).route(path, route);
    }

    /// The routes, with `/openapi.json`.
    pub fn finish(mut self) -> Routes {
        let document = json!({
            "openapi": "3.1.0",
            "info": { "title": "planscript", "version": env!("CARGO_PKG_VERSION") },
            "paths": self.paths,
            "components": {
                "schemas": self.answers.take_definitions(true),
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            },
        });
        let document = ([(CONTENT_TYPE, JSON)], Bytes::from(document.to_string()));
        Routes { open: self.routes.open.route("/openapi.json", get(document)), ..self.routes }
    }

    fn describe(&mut self, operation: &Operation) -> Value {
        let names = operation.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let text = json!({ "type": "string", "minLength": 1 });
        let mut parameters: Vec<_> =
            names.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": text })).collect();
        let query = operation.query.map(|query| query(&mut self.requests).to_value()).unwrap_or_default();
        for (name, schema) in query["properties"].as_object().into_iter().flatten() {
            let mut schema = schema.clone();
            // A parameter that is not given is left out, not null.
            if let Some(kind) = schema["type"].get(0).cloned() {
                schema["type"] = kind;
            }
            parameters.push(json!({ "name": name, "in": "query", "schema": schema }));
        }
        parameters.extend_from_slice(&operation.headers);

        let refused: Describe = SchemaGenerator::subschema_for::<Refused>;
        let refusals = operation.refusals.iter().map(|status| (*status, Some((JSON, refused))));
        let mut responses = Map::new();
        for (status, content) in operation.answers.iter().copied().chain(refusals) {
            let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
            let mut response = json!({ "description": reason });
            if let Some((media, schema)) = content {
                response["content"][media]["schema"] = schema(&mut self.answers).into();
            }
            responses.insert(status.to_string(), response);
        }
        let security = match operation.access {
            Access::Anyone => json!([]),
            Access::AnyToken => json!([{ "token": [] }]),
            Access::Scope(scope) => json!([{ "token": [scope] }]),
        };
        let mut described = json!({
            "operationId": operation.id, "summary": operation.summary, "security": security,
            "parameters": parameters, "responses": responses,
        });
        if let Some(schema) = operation.body.map(|body| body(&mut self.requests)) {
            let is_required = schema.get("required").or(schema.get("oneOf")).is_some();
            described["requestBody"] = json!({ "required": is_required, "content": { JSON: { "schema": schema } } });
        }
        described
    }
}
