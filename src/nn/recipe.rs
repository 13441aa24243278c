//! A model's structure as plain data, to show it and to build it again from a file.

use std::collections::HashMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Model, layers, sequence, vision};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The name of the script function that makes the layer.
    pub kind: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    settings: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Recipe>,
    /// A layer that a model uses twice has one number in both places.
    #[serde(default)]
    number: usize,
}

impl Recipe {
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.into(), settings: Vec::new(), parts: Vec::new(), number: 0 }
    }

    /// Adds the next setting.
    pub fn with(mut self, setting: impl Serialize) -> Self {
        // By way of text, an f32 of 0.1 stays 0.1 instead of gaining digits as an f64.
        let value = serde_json::to_string(&setting).and_then(|text| serde_json::from_str(&text));
        self.settings.push(value.unwrap_or_default());
        self
    }

    /// Reads a setting. One that was left out reads as `None`, if `T` is an `Option`.
    pub fn setting<T: DeserializeOwned>(&self, index: usize) -> Result<T> {
        T::deserialize(self.settings.get(index).unwrap_or(&Value::Null))
            .with_context(|| format!("setting {} of `{}` is damaged", index + 1, self.kind))
    }

    /// The recipe of a whole model, parts included.
    pub fn of(model: &Model) -> Self {
        Self::numbered(model, &mut Vec::new())
    }

    fn numbered(model: &Model, seen: &mut Vec<Model>) -> Self {
        let number = seen.iter().position(|other| other.is_same(model)).unwrap_or_else(|| {
            seen.push(model.clone());
            seen.len() - 1
        });
        let parts = model.parts().iter().map(|part| Self::numbered(part, seen)).collect();
        Self { parts, number, ..model.recipe() }
    }

    pub fn parts(&self) -> &[Self] {
        &self.parts
    }

    pub fn holds_a_function(&self) -> bool {
        self.kind == layers::FUNCTION || self.parts.iter().any(Self::holds_a_function)
    }

    /// A model of this structure, with fresh weights.
    pub fn build(&self) -> Result<Model> {
        self.build_sharing(&mut HashMap::new())
    }

    fn build_sharing(&self, built: &mut HashMap<usize, Model>) -> Result<Model> {
        if let Some(model) = built.get(&self.number) {
            return Ok(model.clone());
        }
        ensure!(
            self.kind != layers::FUNCTION,
            "the model holds a function, which a file cannot carry\n\
             help: define it again as net = model(function), then load(net, file)"
        );
        let parts = self.parts.iter().map(|part| part.build_sharing(built));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        for rebuild in [layers::rebuild, vision::rebuild, sequence::rebuild] {
            if let Some(model) = rebuild(self, &parts)? {
                built.insert(self.number, model.clone());
                return Ok(model);
            }
        }
        anyhow::bail!("this version of learn has no layer called `{}`", self.kind)
    }
}

/// One line, without the parts: `linear(784, 10)`.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let brief = |setting: &Value| match (setting, setting.to_string()) {
            (_, text) if text.len() > 80 => Some("…".to_owned()),
            (Value::Object(options), _) => {
                let options: Vec<_> =
                    options.iter().map(|(key, value)| format!("{key}={value}")).collect();
                (!options.is_empty()).then(|| options.join(", "))
            }
            (_, text) => Some(text),
        };
        let settings: Vec<String> = self.settings.iter().filter_map(brief).collect();
        write!(f, "{}({})", self.kind, settings.join(", "))
    }
}
