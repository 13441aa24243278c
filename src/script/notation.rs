//! What the hidden functions in [`forms`] do when translated text calls them.

use std::rc::Rc;

use anyhow::{Context, Result};
use rhai::NativeCallContext;

use super::engine::{ANY, Natives, RhaiResult, native};
use super::errors::to_rhai;
use super::signature::Named;
use super::syntax::{self, forms};
use super::{Interpreter, Launch, Value};
use crate::report::SourceText;

pub fn add(natives: &mut Natives) {
    let apply = native(|interpreter, values| {
        let (callee, arguments) = values.split_first().context("there is nothing to call")?;
        interpreter.call_value(callee, arguments.to_vec())
    });
    natives.add_for_any_arguments(forms::APPLY, apply);
    natives.add(
        forms::CONFINE,
        &[],
        native(|interpreter, _| {
            interpreter.0.sandboxed.set(true);
            Ok(Value::UNIT)
        }),
    );
    natives.add_for_any_arguments(forms::CALL, Rc::new(call_variable));
    natives.add(
        forms::LOOK_UP,
        &[ANY],
        native(|interpreter, name| Ok(interpreter.get(&name[0].to_string()).unwrap_or_default())),
    );
    natives.add(forms::COPY, &[ANY], native(|_, mut value| Ok(value.remove(0))));
    natives.add(
        forms::NAMED,
        &[ANY; 2],
        native(|_, mut sides| {
            Ok(Value::from(Named { name: sides[0].to_string(), value: sides[1].take() }))
        }),
    );
    natives.add(
        forms::NEGATE,
        &[ANY; 2],
        Rc::new(|_, context, mut sides| {
            context.call_native_fn_raw("-", false, &mut [&mut sides[1]])
        }),
    );
    natives.add(
        forms::SLICE,
        &[ANY],
        native(|_, mut bounds| {
            Ok(Value::from(forms::Slice(bounds[0].take().into_array().unwrap_or_default())))
        }),
    );
    natives.add(
        forms::SUBSCRIPTS,
        &[ANY],
        native(|_, mut parts| {
            Ok(Value::from(forms::Subscripts(parts[0].take().into_array().unwrap_or_default())))
        }),
    );
    natives.module.set_custom_type::<forms::Slice>("slice");
    natives.module.set_custom_type::<forms::Subscripts>("list of indices");
    natives.module.set_custom_type::<Named>("named argument");
    natives.add(
        forms::CUDA,
        &[ANY; 2],
        native(|interpreter, parts| {
            let define = interpreter.library().cuda_text.context("CUDA text cannot be run here")?;
            define(interpreter, SourceText::new(parts[0].to_string(), parts[1].to_string()))
        }),
    );
    natives.add(forms::LAUNCH, &[ANY; 5], native(launch));
}

/// `name(arguments)` where `name` is also a variable: the variable wins if it can be called.
fn call_variable(
    interpreter: &Interpreter,
    context: &NativeCallContext,
    mut values: Vec<Value>,
) -> RhaiResult<Value> {
    let [name, variable, arguments @ ..] = values.as_mut_slice() else {
        return Err("a call needs something to call".into());
    };
    if let Some(pointer) = variable.read_lock::<rhai::FnPtr>() {
        return pointer.call_raw(context, None, arguments);
    }
    if interpreter.is_callable(variable) {
        return interpreter.call_value(variable, arguments.to_vec()).map_err(to_rhai);
    }
    let name = name.to_string();
    context.call_fn_raw(syntax::rhai_name(&name), false, false, &mut Vec::from_iter(arguments))
}

fn launch(interpreter: &Interpreter, parts: Vec<Value>) -> Result<Value> {
    let run = interpreter.library().launch.context("kernels cannot be launched here")?;
    let given = |index: usize| Some(parts[index].clone()).filter(|part| !part.is_unit());
    let launch = Launch {
        name: parts[0].to_string(),
        template_arguments: given(1).map(|text| text.to_string()),
        kernel: given(2),
        configuration: interpreter.read(&parts[3], "the launch's configuration")?,
        arguments: interpreter.read(&parts[4], "the launch's arguments")?,
    };
    run(interpreter, launch)
}
