//! A function's parameters, read from the signature that its help shows.

use anyhow::{Result, bail};
use rhai::Map;

use super::Value;
use super::equivalents::{self, PARAMETERS};
use super::syntax::tree::Name;
use crate::report::words::did_you_mean;

/// `name(required, optional?, rest...)`. A parameter called `options` takes a map, and also
/// collects the named arguments that match no other parameter. Those after `rest...` can be
/// given only by name.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub text: String,
    pub name: String,
    parameters: Vec<String>,
    required: usize,
    variadic: bool,
    keywords: Vec<String>,
}

impl Signature {
    pub fn parse(text: &str) -> Self {
        let (name, list) = text.split_once('(').unwrap_or((text, ""));
        let mut written: Vec<&str> = (list.trim_end_matches(')').split(',').map(str::trim))
            .filter(|parameter| !parameter.is_empty())
            .collect();
        let rest = written.iter().position(|parameter| parameter.ends_with("..."));
        let keywords = written.split_off(rest.map_or(written.len(), |rest| rest + 1));
        Self {
            keywords: keywords.iter().map(|name| name.trim_end_matches('?').to_owned()).collect(),
            text: text.to_owned(),
            name: name.to_owned(),
            required: written.iter().filter(|parameter| !parameter.ends_with(['?', '.'])).count(),
            variadic: written.last().is_some_and(|parameter| parameter.ends_with("...")),
            parameters: written.iter().map(|p| p.trim_end_matches(['?', '.']).to_owned()).collect(),
        }
    }

    pub fn accepts(&self, count: usize) -> bool {
        count >= self.required && (self.variadic || count <= self.parameters.len())
    }

    /// Whether arranged arguments have passed over a required parameter.
    pub fn has_gap(&self, values: &[Value]) -> bool {
        values.iter().take(self.required).any(Value::is_unit)
    }

    /// The name of the parameter that takes argument `index`.
    pub fn parameter(&self, index: usize) -> Option<&str> {
        let rest = self.parameters.last().filter(|_| self.variadic);
        self.parameters.get(index).or(rest).map(String::as_str)
    }

    /// Moves named arguments to their places. A place that is passed over holds `()`.
    pub fn arrange(&self, mut placed: Vec<Value>, named: &[(Name, Value)]) -> Result<Vec<Value>> {
        for (name, value) in
            named.iter().filter(|(name, _)| !self.keywords.iter().any(|own| **own == **name))
        {
            let place = |wanted: &str| self.parameters.iter().position(|known| known == wanted);
            let name = match &**name {
                // PyTorch also takes NumPy's names for these.
                "axis" if place("dim").is_some() => "dim",
                "keepdims" if place("keepdim").is_some() => "keepdim",
                other => other,
            };
            let Some(index) = place(name).or(place("options")) else {
                let advice = equivalents::advice(PARAMETERS, name)
                    .unwrap_or_else(|| did_you_mean(name, &self.parameters));
                bail!("`{}` has no parameter called `{name}`{advice}", self.text);
            };
            placed.resize(placed.len().max(index + 1), Value::UNIT);
            let slot = &mut placed[index];
            if self.parameters[index] != name {
                if slot.is_unit() {
                    *slot = Value::from_map(Map::new());
                }
                let Ok(mut options) = slot.as_map_mut() else {
                    bail!("the options of `{}` must be a map such as #{{name: value}}", self.name);
                };
                options.insert(name.into(), value.clone());
            } else if slot.is_unit() {
                *slot = value.clone();
            } else {
                let advice = if name == "lr" { equivalents::OPTIMIZERS } else { "" };
                bail!("`{}` was given `{name}` twice{advice}", self.text);
            }
        }
        Ok(placed)
    }
}
