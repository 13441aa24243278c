//! Works out the arguments of a call or a launch, and hands them over.

use anyhow::Context;

use super::{Arguments, Flow, Frame, Place};
use crate::language::syntax::tree::{self, Call, Callee, Expr, Kind, Span};
use crate::language::{Launch, Value, syntax};

impl Frame<'_> {
    pub(super) fn call(&mut self, call: &Call, span: Span) -> Flow {
        let callee = match &call.callee {
            Callee::Value(callee) => Some(self.eval(callee)?),
            Callee::Name(variable) => self.cell(variable).and_then(|cell| {
                self.interpreter.is_callable(&cell.borrow()).then(|| cell.borrow().clone())
            }),
            Callee::Method { .. } => None,
        };
        let mut first = call.arguments.first().map(|first| self.locate(first)).transpose()?;
        match (&call.callee, &mut first) {
            (Callee::Method { is_optional: true, .. }, Some(owner))
                if owner.with(|owner| owner.is_unit()) =>
            {
                return Ok(Value::UNIT);
            }
            // In `f(n, next())`, `n` is read before `next` can change it.
            (Callee::Name(_) | Callee::Value(_), Some(first))
                if call.arguments.len() > 1
                    && !first
                        .with(|first| first.is_array() || first.is_map() || first.is_string()) =>
            {
                *first = Place::temporary(first.value());
            }
            _ => {}
        }
        let rest = self.all(call.arguments.get(1..).unwrap_or_default())?;
        let named = call.named.iter().map(|(name, value)| Ok((name.clone(), self.eval(value)?)));
        let named = named.collect::<Flow<_>>()?;
        let is_lone_literal = call.named.is_empty()
            && !matches!(call.callee, Callee::Method { .. })
            && matches!(call.arguments[..], [Expr { kind: Kind::Literal(_), .. }]);
        let (literal_index, cells) = (call.literal_index, Vec::new());
        let arguments = Arguments { first, rest, named, literal_index, is_lone_literal, cells };
        if let (Callee::Name(variable), [], Some(name)) =
            (&call.callee, &arguments.rest[..], &arguments.first)
            && &*variable.name == "is_def_var"
        {
            return Ok(self.is_defined(&name.value().to_string()).into());
        }
        self.at_site(span, |interpreter| match (&call.callee, callee) {
            (Callee::Method { name, .. }, _) => interpreter.call_method(name, arguments),
            (Callee::Name(variable), None) => interpreter.call_function(&variable.name, arguments),
            (_, callee) => interpreter.invoke(&callee.unwrap_or_default(), arguments, None),
        })
    }

    fn is_defined(&self, name: &str) -> bool {
        let mut locals = self.definition.slots.iter().zip(&self.slots);
        locals.any(|(own, cell)| **own == *name && cell.is_some())
            || self.interpreter.0.variables.borrow().contains_key(name)
    }

    /// The text between `<` and `>`, with the value of each local variable in it. The library
    /// knows only the prompt's.
    fn template_arguments(&mut self, launch: &tree::Launch) -> Option<String> {
        let written = launch.template_arguments.as_deref()?;
        let mut text = written.to_owned();
        for token in syntax::tokens(written).into_iter().rev() {
            let mut variables = launch.template_variables.iter();
            let variable =
                variables.find(|variable| *variable.name == written[token.bytes.clone()]);
            if let Some(slot) = variable.and_then(|variable| variable.slot) {
                text.replace_range(token.bytes, &self.local(slot).borrow().to_string());
            }
        }
        Some(text)
    }

    pub(super) fn launch(&mut self, written: &tree::Launch, span: Span) -> Flow {
        let kernel = self.cell(&written.kernel).map(|cell| cell.borrow().clone());
        let launch = Launch {
            name: written.kernel.name.to_string(),
            template_arguments: self.template_arguments(written),
            kernel: kernel.filter(|kernel| !kernel.is_unit()),
            configuration: self.all(&written.configuration)?,
            arguments: self.all(&written.arguments)?,
        };
        self.at_site(span, |interpreter| {
            let run = interpreter.library().launch.context("kernels cannot be launched here")?;
            interpreter.0.watchdog.excuse(|| run(interpreter, launch))
        })
    }
}
