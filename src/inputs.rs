//! The variables that a script starts with.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::engine::Data;
use crate::planner::Environment;
use crate::tools::{Catalog, Output};
use crate::{Error, Result};

/// Values that become top-level variables. The model is shown their names and shapes, never the values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs(pub(crate) Data);

impl Inputs {
    /// One variable for each field of a struct or map. Each [`Date`](crate::Date) in it becomes a real `Date`.
    pub fn of<T: Serialize + JsonSchema>(fields: &T) -> Result<Self> {
        let Output { json, dates } = Output::of(fields).map_err(not_json)?;
        Self::object(Data { json, dates })
    }

    /// One variable for each key of a JSON object. Integers keep all their digits.
    pub fn from_json(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        serde_json::from_str::<IgnoredAny>(text).map_err(not_json)?;
        Self::object(Data::new(text.trim()))
    }

    fn object(data: Data) -> Result<Self> {
        if !data.json.starts_with('{') {
            return Err(Error::Invalid("the inputs must be one JSON object, with a key for each variable".into()));
        }
        Ok(Self(data))
    }

    /// What a script can use, given these inputs and tools.
    pub(crate) fn environment(&self, catalog: Catalog) -> Result<Environment> {
        Ok(Environment::new(catalog).with_inputs(&self.values()?.into(), &self.0.dates))
    }

    pub(crate) fn values(&self) -> Result<serde_json::Map<String, serde_json::Value>> {
        serde_json::from_str(&crate::models::net::well_formed(&self.0.json))
            .map_err(|error| Error::Invalid(format!("the shapes of the inputs cannot be worked out: {error}")))
    }
}

impl Default for Inputs {
    fn default() -> Self {
        Self(Data::new("{}"))
    }
}

impl From<Inputs> for Data {
    fn from(inputs: Inputs) -> Self {
        inputs.0
    }
}

fn not_json(error: serde_json::Error) -> Error {
    Error::Invalid(format!("the inputs are not JSON: {error}"))
}
