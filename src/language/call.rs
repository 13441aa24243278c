//! What a function's body is given: its arguments, read by type, and the interpreter.

use anyhow::{Result, anyhow, bail};
use rhai::Map;

use super::equivalents::{self, PARAMETERS};
use super::signature::Signature;
use super::syntax::tree::Name;
use super::{FromValue, Interpreter, Value};
use crate::report::words::did_you_mean;
use crate::report::{Label, Report};

/// One call of a library function. In `x.f(y)`, `x` is argument 0.
pub struct Call<'a> {
    pub interpreter: &'a Interpreter,
    pub(super) signature: &'a Signature,
    pub(super) arguments: Vec<Value>,
    /// How many of the arguments were given in order, without a name.
    pub(super) by_place: usize,
    pub(super) named: &'a [(Name, Value)],
    pub(super) literal_index: Option<i64>,
    pub(super) is_lone_literal: bool,
}

impl Call<'_> {
    /// The arguments as they came.
    pub fn values(&self) -> &[Value] {
        &self.arguments
    }

    /// Whether argument `index` is a `T` already, with no conversion.
    pub fn is<T: Clone + 'static>(&self, index: usize) -> bool {
        self.arguments.get(index).is_some_and(Value::is::<T>)
    }

    /// Whether argument `index` was written as `name=value`.
    pub fn is_named(&self, index: usize) -> bool {
        index >= self.by_place && self.arguments.get(index).is_some_and(|value| !value.is_unit())
    }

    /// The `1` of `max(x, 0)[1]`, if the result is at once indexed by a number that is written out.
    pub fn literal_index(&self) -> Option<i64> {
        self.literal_index
    }

    /// The `0.1` of `f(0.1)`, if the only argument is a value that is written out.
    pub fn lone_literal(&self) -> Option<&Value> {
        self.arguments.first().filter(|_| self.is_lone_literal)
    }

    /// Marks a result that is only there to be chained, so that an entry which ends in this call
    /// shows nothing.
    pub fn quietly<T: 'static>(&self, result: T) -> T {
        self.interpreter.0.quiet_result.set(Some(std::any::TypeId::of::<T>()));
        result
    }

    /// Where the script makes this call.
    pub fn site(&self) -> Option<Label> {
        self.interpreter.site()
    }

    /// Reads an argument. An error names the function and the parameter.
    pub fn get<T: FromValue>(&self, index: usize) -> Result<T> {
        let value = self.arguments.get(index).unwrap_or(&Value::UNIT);
        read(self.interpreter, value, &|| self.place(index))
    }

    /// Reads an argument that may be left out, or given as `()`.
    pub fn optional<T: FromValue>(&self, index: usize) -> Result<Option<T>> {
        let given = self.arguments.get(index).is_some_and(|value| !value.is_unit());
        given.then(|| self.get(index)).transpose()
    }

    /// Reads an argument that follows `rest...` in the signature, and so is given only by name.
    pub fn keyword<T: FromValue>(&self, name: &str) -> Result<Option<T>> {
        let place = || format!("`{name}` in `{}`", self.signature.text);
        let given = self.named.iter().find(|(own, _)| **own == *name);
        given.map(|(_, value)| read(self.interpreter, value, &place)).transpose()
    }

    pub fn get_or<T: FromValue>(&self, index: usize, default: T) -> Result<T> {
        Ok(self.optional(index)?.unwrap_or(default))
    }

    /// Reads the arguments from `start` on, given one by one or as one array: `2, 3` or `[2, 3]`.
    pub fn rest<T: FromValue>(&self, start: usize) -> Result<Vec<T>> {
        match self.arguments.get(start..) {
            Some([only]) if only.is_array() => self.get(start),
            _ => (start..self.arguments.len()).map(|index| self.get(index)).collect(),
        }
    }

    /// Reads an argument that is one `T` or an array of them, and may be left out.
    pub fn one_or_many<T: FromValue>(&self, index: usize) -> Result<Option<Vec<T>>> {
        if self.is::<rhai::Array>(index) {
            return self.optional(index);
        }
        Ok(self.optional(index)?.map(|only| vec![only]))
    }

    /// Reads a map of options, which may be left out. A key outside `known` is an error.
    pub fn options(&self, index: usize, known: &[&str]) -> Result<Options<'_>> {
        let function = &self.signature.name;
        let map: Map = self.optional(index)?.unwrap_or_default();
        if let Some(key) = map.keys().find(|key| !known.contains(&key.as_str())) {
            let advice =
                equivalents::advice(PARAMETERS, key).unwrap_or_else(|| did_you_mean(key, known));
            let all = known.join(", ");
            bail!("`{function}` has no option called `{key}`{advice}\nits options are: {all}");
        }
        Ok(Options { interpreter: self.interpreter, function, map })
    }

    pub fn show(&self, report: Report) -> Result<()> {
        self.interpreter.show(report)
    }

    fn place(&self, index: usize) -> String {
        match self.signature.parameter(index) {
            Some(parameter) => format!("`{parameter}` in `{}`", self.signature.text),
            None => format!("argument {} of `{}`", index + 1, self.signature.name),
        }
    }
}

/// A map such as `#{epochs: 3}` whose keys are known to be good.
pub struct Options<'a> {
    interpreter: &'a Interpreter,
    function: &'a str,
    map: Map,
}

impl Options<'_> {
    pub fn get<T: FromValue>(&self, key: &str) -> Result<Option<T>> {
        let place = || format!("the option `{key}` of `{}`", self.function);
        let given = self.map.get(key).filter(|value| !value.is_unit());
        given.map(|value| read(self.interpreter, value, &place)).transpose()
    }

    pub fn get_or<T: FromValue>(&self, key: &str, default: T) -> Result<T> {
        Ok(self.get(key)?.unwrap_or(default))
    }
}

/// `name<template_arguments><<<configuration>>>(arguments)`, with its expressions evaluated.
#[derive(Clone)]
pub struct Launch {
    pub name: String,
    /// As written, without the angle brackets: `16, float`.
    pub template_arguments: Option<String>,
    /// The value of the variable `name`, if there is one.
    pub kernel: Option<Value>,
    pub configuration: Vec<Value>,
    pub arguments: Vec<Value>,
}

pub(super) fn read<T: FromValue>(
    interpreter: &Interpreter,
    value: &Value,
    place: &dyn Fn() -> String,
) -> Result<T> {
    match T::from_value(value, interpreter) {
        Ok(Some(converted)) => Ok(converted),
        Ok(None) => Err(mismatch(interpreter, value, &place(), &T::expected())),
        Err(error) => Err(error.context(place())),
    }
}

fn mismatch(interpreter: &Interpreter, value: &Value, place: &str, wanted: &str) -> anyhow::Error {
    anyhow!("{place} must be {wanted}, not {}", interpreter.describe(value))
}
