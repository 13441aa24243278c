//! `save` and `load`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use rhai::Map;

use super::models::tensor_map;
use crate::data::numpy;
use crate::language::{Call, Interpreter, IntoValue, Library, Value};
use crate::nn::saved::{self, Positions, Saved};
use crate::nn::{Claim, Held, Model, Optimizer};
use crate::report::Report;
use crate::tensor::Tensor;

pub fn register(library: &mut Library) {
    library.function(
        "save(model, file, optimizer?)",
        "Saves a model, or a map of tensors and models, as safetensors that PyTorch can load. \
         With the optimizer, training can go on later from exactly here. A file named `.npy` \
         takes one tensor for NumPy, and `.npz` a map of them.\n\n\
         A plain name goes in your folder, which is `~/cuda-learn` unless `LEARN_FOLDER` or \
         `LEARN_HOME` names another. For the working folder, start it with `./`. A path that is \
         absolute, or starts with `../` or `~/`, is taken as it stands too.",
        "save(linear(3, 2), \"example.safetensors\")",
        save,
    );
    library.function(
        "load(file)",
        "Builds the model that `save` wrote. Any other safetensors file gives a map of tensors, \
         as does NumPy's `.npz`; `.npy` gives one tensor. A plain name is looked for in your \
         folder, where `save` writes, and then in the working folder.",
        "save(linear(3, 2), \"again.safetensors\");  load(\"again.safetensors\")",
        |call| {
            let saved = read(call, 0)?;
            if has_ending(Path::new(&call.get::<String>(0)?), "npy")
                && let [(_, only)] = &saved.tensors()?[..]
            {
                return Ok(only.clone().into_value());
            }
            if let Some(model) = saved.model()? {
                return Ok(model.into_value());
            }
            Ok(tensor_map(&saved.tensors()?))
        },
    );
    library.function(
        "load(model, file, optimizer?)",
        "Loads saved weights, from `learn` or from PyTorch, into a model or a map of tensors.",
        "net = linear(3, 2);  save(net, \"into.safetensors\");  load(net, \"into.safetensors\")",
        |call| {
            let lacking = match call.optional::<Optimizer>(2)? {
                Some(optimizer) => read(call, 1)?.restore_training(&call.get(0)?, &optimizer)?,
                None => load_weights(call)?,
            };
            lacking.map_or(Ok(()), |note| call.show(Report::Note(note)))
        },
    );
}

fn load_weights(call: &Call) -> Result<Option<String>> {
    let mut saved = read(call, 1)?;
    saved.rename_for(&positions(call)?)?;
    let (wanted, lacking) = saved.choose(holdings(call)?);
    saved.restore(&wanted)?;
    let targets = match call.is::<Map>(0) {
        true => call.get::<Map>(0)?.into_values().collect(),
        false => vec![call.get::<Value>(0)?],
    };
    let models = targets.into_iter().filter_map(Value::try_cast::<Model>);
    models.for_each(|model| saved.restore_padding(&model));
    Ok(lacking)
}

fn read(call: &Call, index: usize) -> Result<Saved> {
    let path = call.interpreter.input_path(&call.get::<String>(index)?)?;
    match numpy::read(&path)? {
        Some(tensors) => Ok(Saved::of_tensors(&tensors)?.named(&path)),
        None => Saved::read(&path),
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

fn save(call: &Call) -> Result<()> {
    let path = call.interpreter.output_path(&call.get::<String>(1)?)?;
    let tensors = Held::up_to(Claim::Possible, holdings(call)?);
    let kept = match call.optional::<Optimizer>(2)? {
        None if call.is::<Tensor>(0) && has_ending(&path, "npy") => {
            numpy::save_one(&path, &tensors[0].1)?
        }
        None if !call.is::<Model>(0) && has_ending(&path, "npz") => {
            numpy::save_all(&path, &tensors)?
        }
        None if !call.is::<Model>(0) => {
            let mut saved = Saved::of_tensors(&tensors)?;
            saved.note_positions(positions(call)?)?;
            saved.save(&path)?
        }
        optimizer => Saved::of_model(&call.get(0)?, optimizer.as_ref())?.save(&path)?,
    };
    call.show(Report::Note(format!("saved {}", path.display())))?;
    kept.map_or(Ok(()), |kept| call.show(Report::Note(kept.to_string())))
}

fn holdings(call: &Call) -> Result<Vec<Held>> {
    let mut tensors = Vec::new();
    if call.is::<Map>(0) {
        for (name, value) in call.get::<Map>(0)? {
            tensors.extend(named(&name, &value, call.interpreter)?);
        }
    } else if call.is::<Tensor>(0) {
        tensors.push(Held::declared(("tensor".into(), call.get(0)?)));
    } else if call.is::<Model>(0) {
        tensors = call.get::<Model>(0)?.holdings();
    } else if call.interpreter.is_callable(&call.values()[0]) {
        bail!(
            "a function does not know its parameters\nhelp: wrap it with net = model(function), and train that"
        );
    }
    ensure!(
        !tensors.is_empty(),
        "there are no tensors here: give a model, a tensor, or a map of those"
    );
    Ok(tensors)
}

/// Of the model in argument 0, or of all those in a map there.
fn positions(call: &Call) -> Result<Positions> {
    if !call.is::<Map>(0) {
        return Ok(call.values()[0]
            .read_lock()
            .map(|it| saved::positions(&it))
            .unwrap_or_default());
    }
    let mut all = Positions::new();
    for (name, value) in call.get::<Map>(0)? {
        let inner = value.try_cast().map(|model| saved::positions(&model)).unwrap_or_default();
        all.extend(
            inner.iter().map(|(own, other)| (format!("{name}.{own}"), format!("{name}.{other}"))),
        );
    }
    Ok(all)
}

fn named(name: &str, value: &Value, interpreter: &Interpreter) -> Result<Vec<Held>> {
    let Some(model) = value.clone().try_cast::<Model>() else {
        let tensor = interpreter.read(value, &format!("`{name}`"))?;
        return Ok(vec![Held::declared((name.into(), tensor))]);
    };
    Ok(model.holdings().into_iter().map(|held| held.within(name)).collect())
}
