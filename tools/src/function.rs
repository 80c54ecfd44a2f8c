//! Turns a typed Rust function into a tool.

use std::marker::PhantomData;

use futures::future::BoxFuture;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::schema::move_root;
use crate::{CallContext, Handler, Invalid, Outcome, Output, Schema, Step, Tool, ToolError, ToolSpec, Type, json};

/// Makes a tool from an async function, deriving its schemas from its types.
///
/// The function may take a [`CallContext`] first, then up to six parameters. One struct is passed by scripts as one
/// object; anything else is positional, and named by [`Tool::params`]. It returns a `Result` of a value, or of a
/// [`Step`] if it may park. The tool is an effect until it is marked otherwise.
///
/// ```
/// use planscript_tools::{ToolError, tool_fn};
///
/// async fn add(a: f64, b: f64) -> Result<f64, ToolError> {
///     Ok(a + b)
/// }
/// let tool = tool_fn("add", "Adds two numbers", add).params(["a", "b"]).read_only();
/// assert_eq!(tool.prepare("[1,2]").unwrap(), r#"{"a":1,"b":2}"#);
/// ```
pub fn tool_fn<F: ToolFn<M>, M: 'static>(name: impl Into<String>, description: impl Into<String>, function: F) -> Tool {
    let mut spec = ToolSpec::new(name, description, Value::Null);
    spec.output = Some(F::Output::schema());
    match F::sole_parameter().filter(is_object) {
        Some(object) => spec.input = object,
        None => {
            let mut generator = SchemaSettings::draft2020_12().into_generator();
            let parameters = F::parameters(&mut generator);
            let names: Vec<_> = (1..=parameters.len()).map(|number| format!("arg{number}")).collect();
            spec.input = positional_input(&names, parameters, generator.take_definitions(true));
            spec.positional = Some(names);
        }
    }
    Tool::new(spec, Typed(function, PhantomData))
}

fn is_object(schema: &Schema) -> bool {
    schema.to_type().variants().iter().all(|variant| matches!(variant, Type::Object(_)))
}

/// The schema of an object with one member for each parameter, given as its schema and whether it is required.
fn positional_input(names: &[String], parameters: Vec<(Value, bool)>, definitions: Map<String, Value>) -> Schema {
    let required: Vec<_> = names.iter().zip(&parameters).filter(|(_, (_, required))| *required).map(|p| p.0).collect();
    let properties: Map<_, _> = names.iter().cloned().zip(parameters.into_iter().map(|(schema, _)| schema)).collect();
    let mut schema =
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
    if !definitions.is_empty() {
        schema["$defs"] = definitions.into();
    }
    schema.into()
}

/// Renames positional parameters, or makes a sole object into one. Parameters beyond `names` keep theirs.
pub(crate) fn name_parameters(spec: &mut ToolSpec, mut names: Vec<String>) {
    let mut input = spec.input.json().as_object().cloned().unwrap_or_default();
    let mut definitions = input.shift_remove("$defs").and_then(|defs| defs.as_object().cloned()).unwrap_or_default();
    let parameters = if let Some(old) = &spec.positional {
        names.truncate(old.len());
        names.extend(old.iter().skip(names.len()).cloned());
        let input = Value::from(input);
        let is_required = |name| input["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
        old.iter().map(|name| (input["properties"][name].clone(), is_required(name.as_str()))).collect()
    } else if names.is_empty() {
        return;
    } else {
        names.truncate(1);
        let title = input.get("title").and_then(Value::as_str).unwrap_or("Args").to_owned();
        let reference = format!("#/$defs/{title}");
        definitions.insert(title, input.into());
        definitions.values_mut().for_each(|schema| move_root(schema, &reference));
        vec![(json!({ "$ref": reference }), true)]
    };
    spec.input = positional_input(&names, parameters, definitions);
    spec.positional = Some(names);
}

/// What a tool function may return in `Ok`: a value, or a [`Step`].
pub trait IntoOutcome {
    #[doc(hidden)]
    fn schema() -> Schema;
    #[doc(hidden)]
    fn into_outcome(self, schema: Option<&Schema>) -> serde_json::Result<Outcome>;
}

impl<T: Serialize + JsonSchema> IntoOutcome for T {
    fn schema() -> Schema {
        Schema::written_by::<T>()
    }

    fn into_outcome(self, schema: Option<&Schema>) -> serde_json::Result<Outcome> {
        let json = serde_json::to_string(&self)?;
        Ok(Outcome::Done(if let Some(schema) = schema { schema.output(json) } else { Output::new(json) }))
    }
}

impl<T: Serialize + JsonSchema, S: Serialize> IntoOutcome for Step<T, S> {
    fn schema() -> Schema {
        T::schema()
    }

    fn into_outcome(self, schema: Option<&Schema>) -> serde_json::Result<Outcome> {
        match self {
            Self::Done(value) => value.into_outcome(schema),
            Self::Park(state, until) => Ok(Outcome::Parked { state: serde_json::to_string(&state)?, until }),
        }
    }
}

/// The functions that [`tool_fn`] takes. `M` only tells their forms apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a tool",
    note = "it must be async and `Send`, and take an optional `CallContext`, then parameters that are `Deserialize + JsonSchema`",
    note = "it must return `Result<T, E>`, where `T` is `Serialize + JsonSchema` and `E` is an error or a string"
)]
pub trait ToolFn<M>: Send + Sync + 'static {
    #[doc(hidden)]
    type Args: Send;
    #[doc(hidden)]
    type Output: IntoOutcome;
    #[doc(hidden)]
    fn sole_parameter() -> Option<Schema>;
    #[doc(hidden)]
    fn parameters(generator: &mut SchemaGenerator) -> Vec<(Value, bool)>;
    #[doc(hidden)]
    fn read(names: Option<&[String]>, args: &str) -> Result<Self::Args, Invalid>;
    #[doc(hidden)]
    fn invoke(
        &self,
        args: Self::Args,
        context: CallContext,
    ) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;
}

macro_rules! tool_fns {
    ($($arg:ident $index:tt),*) => {
        tool_fns!(@impl [] $($arg $index),*);
        tool_fns!(@impl [CallContext] $($arg $index),*);
    };
    (@impl [$($context:ty)?] $($arg:ident $index:tt),*) => {
        #[allow(unused_variables)]
        impl<Function, Fut, Out, Error, $($arg),*> ToolFn<(($($context,)?), ($($arg,)*))> for Function
        where
            Function: Fn($($context,)? $($arg),*) -> Fut + Send + Sync + 'static,
            Fut: Future<Output = Result<Out, Error>> + Send,
            Out: IntoOutcome,
            Error: Into<ToolError>,
            $($arg: DeserializeOwned + JsonSchema + Send,)*
        {
            type Args = ($($arg,)*);
            type Output = Out;

            fn sole_parameter() -> Option<Schema> {
                let schemas: &[fn() -> Schema] = &[$(Schema::read_by::<$arg>),*];
                if let [schema] = schemas { Some(schema()) } else { None }
            }

            fn parameters(generator: &mut SchemaGenerator) -> Vec<(Value, bool)> {
                vec![$((generator.subschema_for::<$arg>().to_value(), serde_json::from_str::<$arg>("null").is_err())),*]
            }

            fn read(names: Option<&[String]>, args: &str) -> Result<Self::Args, Invalid> {
                let members = names.and_then(|_| json::members(args)).unwrap_or_default();
                let argument = |index: usize| match names.and_then(|names| names.get(index)) {
                    Some(name) => (name.as_str(), members.get(name).map_or("null", |value| value.get())),
                    None => ("", args),
                };
                Ok(($(read::<$arg>(argument($index))?,)*))
            }

            async fn invoke(&self, args: Self::Args, context: CallContext) -> Result<Out, ToolError> {
                self($(context as $context,)? $(args.$index),*).await.map_err(Into::into)
            }
        }
    };
}

tool_fns!();
tool_fns!(A 0);
tool_fns!(A 0, B 1);
tool_fns!(A 0, B 1, C 2);
tool_fns!(A 0, B 1, C 2, D 3);
tool_fns!(A 0, B 1, C 2, D 3, E 4);
tool_fns!(A 0, B 1, C 2, D 3, E 4, F 5);

/// Reads one argument. A field that the type would ignore is an error: it is most likely a misspelt one.
fn read<T: DeserializeOwned>((name, text): (&str, &str)) -> Result<T, Invalid> {
    let within = |path: String| match (name, path.as_str()) {
        (_, ".") => name.to_owned(),
        ("", _) => path,
        _ => format!("{name}{}{path}", if path.starts_with('[') { "" } else { "." }),
    };
    let mut ignored = None;
    let value = serde_ignored::deserialize(&mut serde_json::Deserializer::from_str(text), |path| {
        ignored.get_or_insert_with(|| path.to_string().replace("?.", ""));
    });
    match (value, ignored) {
        (Ok(value), None) => Ok(value),
        (_, Some(path)) => Err(Invalid(format!("there is no field `{}`", within(path)))),
        // Tracking the path is slow, so it is done only on a second reading.
        (Err(_), None) => {
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|e| {
                let problem = e.inner().to_string();
                Invalid::at(&within(e.path().to_string()), problem.rsplit_once(" at line ").map_or(&*problem, |p| p.0))
            })
        }
    }
}

struct Typed<F, M>(F, PhantomData<fn(M)>);

impl<F: ToolFn<M>, M: 'static> Handler for Typed<F, M> {
    fn call<'a>(
        &'a self,
        spec: &'a ToolSpec,
        args: &'a str,
        context: CallContext,
    ) -> BoxFuture<'a, Result<Outcome, ToolError>> {
        Box::pin(async move {
            let args = F::read(spec.positional.as_deref(), &json::well_formed(args)).map_err(|e| spec.invalid(e))?;
            self.0.invoke(args, context).await?.into_outcome(spec.output.as_ref()).map_err(|error| {
                let message = format!("{} ran, but its result cannot be written as JSON: {error}", spec.name());
                if spec.marks.read_only { ToolError::failed(message) } else { ToolError::in_doubt(message) }
            })
        })
    }

    fn check(&self, spec: &ToolSpec, args: &str) -> Result<(), Invalid> {
        F::read(spec.positional.as_deref(), &json::well_formed(args)).map(drop)
    }
}
