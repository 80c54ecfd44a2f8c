//! Script and workflow files as the bodies of components.

use std::path::Path;
use std::sync::Arc;

use planscript_interpreter::{Diagnostic, Limits, Machine, Segment, Setup, Unit};
use serde_json::{Value, json};

use super::body::{Body, Scope, object_schema, warnings};
use crate::tools::{ToolKind, ToolSpec};
use crate::workflows::hosting::Hosting;
use crate::workflows::{self, Disk, Format, Input, InputKind, Launch, Loader, SourceMap, servers};
use crate::{Error, Result, Tool, ToolSet, engine};

const SCRIPT_EXTENSIONS: [&str; 3] = ["js", "mjs", "ts"];

pub(super) async fn compile(scope: Scope<'_>, path: &Path) -> Result<Body> {
    let file = path.display().to_string();
    let extension = path.extension().unwrap_or_default();
    if SCRIPT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        let text = Disk.read(path).map_err(|error| Error::Invalid(format!("cannot read {file}: {error}")))?;
        script(scope, file, &text)
    } else {
        workflow(scope, file, path).await
    }
}

async fn workflow(mut scope: Scope<'_>, file: String, path: &Path) -> Result<Body> {
    let workflow = workflows::compile(path, &scope.options(&Disk)).map_err(workflows::refusal(path))?;
    let hosting = host(&mut scope, Hosting::of_workflow(&workflow, &Launch::default())?);
    let (declared, failures) = scope.runtime.declared.start(&hosting, &workflow.servers).await;
    let is_kept = |tool: &Tool| !tool.spec().path.first().is_some_and(|name| hosting.servers.contains(name));
    (scope.shared, scope.own) = (scope.shared.into_iter().filter(is_kept).collect(), scope.own.merge(declared));

    let is_async = if awaits(&scope, &file, &workflow.script) { "async " } else { "" };
    // Markdown asks a person for what it is not given.
    let asks = workflow.format == Format::Markdown;
    let field = |input: &Input| (input.name.clone(), schema(input), input.required && !asks);
    Ok(Body {
        input: object_schema(workflow.inputs.iter().map(field)),
        description: Some(workflow.description.clone().unwrap_or_else(|| workflow.title.clone())),
        warnings: warnings(&file, &workflow.warnings)
            .into_iter()
            .chain(failures.iter().map(servers::warning))
            .collect(),
        server_failure: failures.first().map(ToString::to_string),
        ..scope.link(format!("{is_async}{}", workflow.function()), &workflow.source_map)
    })
}

fn schema(input: &Input) -> Value {
    let mut schema = match &input.kind {
        InputKind::Json { schema } => schema.clone(),
        InputKind::Array => json!({ "type": "array", "items": { "type": "string" } }),
        InputKind::File { .. } => json!({ "type": "string" }),
        // Each format has its own rules for these, and checks them itself.
        _ => json!({}),
    };
    let choices = if let InputKind::Select { options } = &input.kind { &options[..] } else { &[] };
    let choices = choices.iter().map(|choice| format!("\n- {}", choice.name));
    let description: String = input.description.iter().cloned().chain(choices).collect();
    if let Some(keywords) = schema.as_object_mut().filter(|_| !description.is_empty()) {
        keywords.insert("description".into(), description.into());
    }
    schema
}

/// The names that a script neither declares nor finds among the tools are its inputs.
fn script(mut scope: Scope<'_>, file: String, text: &str) -> Result<Body> {
    host(&mut scope, Hosting::of_script(&file, &Launch::default())?);
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let text = text.strip_prefix("#!").map_or_else(|| text.into(), |rest| format!("//{rest}"));
    let diagnostics = refusals(&file, text.clone());
    if !diagnostics.is_empty() {
        return Err(engine::Error::Refused { file, diagnostics }.into());
    }
    let is_free = |tool: &&Tool| !tool.spec().path.first().is_some_and(|name| scope.inputs.contains(name));
    let without_hidden = |tools: &ToolSet| tools.iter().filter(is_free).cloned().collect();
    (scope.shared, scope.own) = (without_hidden(&scope.shared), without_hidden(&scope.own));
    let inputs = scope.check(&file, text.clone()).0.unknown_names;

    let (is_async, wait) = if awaits(&scope, &file, &text) { ("async ", "await ") } else { ("", "") };
    let names = Vec::from_iter(inputs.iter().map(|(name, _)| name.as_str())).join(", ");
    let function = format!(
        "{is_async}function ({{ {names} }}) {{ let result, $result; const $returned = {wait}({is_async}function () {{ \
         $result = () => {{ try {{ return result; }} catch {{}} }};\n{text}\n}})(); \
         return $returned === undefined ? $result() : $returned; }}"
    );
    let end = u32::try_from(text.matches(['\n', '\u{2028}', '\u{2029}']).count()).unwrap_or(0) + 3;
    let map = SourceMap::new(vec![file], vec![Segment((2, 1), 0, (1, 1), true)], end);
    let input = object_schema(inputs.into_iter().map(|(name, is_needed)| (name, json!({}), is_needed)));
    Ok(Body { input, ..scope.link(function, &map) })
}

/// Whether a script has `await` at its top level. No other may become `async`, which changes how calls are made.
fn awaits(scope: &Scope<'_>, file: &str, script: &str) -> bool {
    let as_plain = || format!("(function () {{\n{script}\n}});");
    let is_name = || scope.check(file, as_plain()).0.unknown_names.iter().any(|(name, _)| name == "await");
    script.contains("await") && (!refusals(file, as_plain()).is_empty() || is_name())
}

/// Why the interpreter would not start a script.
pub(super) fn refusals(name: &str, source: String) -> Vec<Diagnostic> {
    let limits = Limits { source_bytes: workflows::MAX_TOTAL_BYTES, ..Limits::default() };
    let machine = Machine::new(Arc::new(Setup { limits, ..Setup::default() }));
    machine.ok().and_then(|mut machine| machine.start(&Unit { name: name.into(), source }).err()).unwrap_or_default()
}

/// Gives a file its own `files` and `retrieval`. Its folder for a run must be the same in every process.
fn host(scope: &mut Scope<'_>, mut hosting: Hosting) -> Hosting {
    let access = Arc::make_mut(&mut hosting.access);
    (access.folder_prefix, access.transcript) = (hosting.file.with_file_name("outputs").join(scope.name), None);
    access.fence.clone_from(&scope.runtime.fence);
    // Stages and the time limit are the whole run's, and no read starts early across a marker.
    let silenced = |tool: Tool| match tool.spec() {
        spec if spec.kind == ToolKind::Marker => {
            Tool::declared(ToolSpec { kind: ToolKind::Call, script: Some("() => {}".into()), ..spec.clone() })
        }
        _ => tool,
    };
    let abilities = hosting.abilities(&scope.runtime.models, &scope.shared).into_iter().map(silenced);
    scope.own = ToolSet::from_iter(abilities).merge(std::mem::take(&mut scope.own));
    hosting
}
