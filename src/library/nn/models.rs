//! Models as script values: calling them, looking inside, and freezing them.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use crate::language::{
    Call, FromValue, Function, Interpreter, IntoValue, Library, Object, Value, record,
};
use crate::library::data::positions;
use crate::library::finding::ambiguous;
use crate::library::kernels::Operation;
use crate::library::loops;
use crate::nn::layers::{self, Names, Sequential};
use crate::nn::sequence::Recurrent;
use crate::nn::{Model, Output};
use crate::report::{Report, Table};
use crate::tensor::Tensor;

impl Object for Model {
    const NAME: &'static str = "model";

    fn text(&self) -> Result<String> {
        let parts =
            self.children().iter().map(|(_, part)| part.text()).collect::<Result<Vec<_>>>()?;
        Ok(match self.as_layer::<Sequential>() {
            Some(_) => format!("sequential([{}])", parts.join(", ")),
            None => self.recipe().to_string(),
        })
    }

    fn summary(&self) -> Result<String> {
        Ok(format!("{}, {} parameters", self.recipe().kind, self.parameter_count()))
    }

    fn reports(&self) -> Result<Vec<Report>> {
        if self.children().is_empty() {
            return Ok(vec![Report::Text(self.text()?)]);
        }
        let mut table = Table::new(self.summary()?).left("").left("layer").right("parameters");
        for (name, layer) in self.children() {
            let frozen = layer.parameters().iter().any(|parameter| !parameter.requires_grad());
            let text = format!("{}{}", layer.text()?, if frozen { ", frozen" } else { "" });
            table.row([name, text, layer.parameter_count().to_string()]);
        }
        Ok(vec![Report::Table(table)])
    }
}

impl FromValue for Output {
    fn expected() -> String {
        "a tensor, or an array or a map of tensors".into()
    }

    fn from_value(value: &Value, interpreter: &Interpreter) -> Result<Option<Self>> {
        let (mut tensors, mut unvisited) = (Vec::new(), vec![value.clone()]);
        while let Some(next) = unvisited.pop() {
            tensors.extend(next.read_lock::<Tensor>().map(|tensor| tensor.clone()));
            unvisited.extend(next.as_array_ref().iter().flat_map(|items| items.iter().cloned()));
            unvisited.extend(next.as_map_ref().iter().flat_map(|map| map.values().cloned()));
        }
        if tensors.is_empty() || value.is::<Tensor>() {
            return Ok(Tensor::from_value(value, interpreter)?.map(Self::One));
        }
        Ok(Some(Self::Several(Rc::new(value.clone()), tensors)))
    }
}

impl IntoValue for Output {
    fn into_value(self) -> Value {
        match self {
            Self::One(tensor) => tensor.into_value(),
            Self::Several(whole, _) => whole.downcast_ref().cloned().unwrap_or_default(),
        }
    }
}

/// Any function of a tensor can stand where a model is wanted.
fn from_function(value: &Value, interpreter: &Interpreter) -> Result<Option<Model>> {
    ensure!(
        !value.is_float() && !value.is_int(),
        "the number {value} is no layer\nhelp: given a number, an activation gives a number; to make \
         its layer, name the setting: `leaky_relu(negative_slope=0.1)`"
    );
    if let Some(operation) = value.flatten_clone().try_cast::<Operation>() {
        return Ok(Some(Model::new(operation)));
    }
    Ok(Function::from_value(value, interpreter)?.map(|function| {
        let named = function.clone();
        let body = move |x: &Tensor| function.call_as::<Output>(vec![x.clone().into_value()]);
        Model::new(layers::Function::new(body).named_by(move || names(&named)))
    }))
}

fn names(function: &Function) -> Names {
    let reach = function.reach();
    let mut names = Names { members: reach.members, ..Names::default() };
    for (path, value) in reach.objects {
        if let Some(model) = value.clone().try_cast() {
            names.models.push((path, model));
        } else if let Some(tensor) = value.try_cast() {
            names.tensors.push((path, tensor));
        }
    }
    names
}

pub fn register(library: &mut Library) {
    library.pure(register_uses);
    register_switches(library);
}

fn register_uses(library: &mut Library) {
    library.object::<Model>();
    library.conversion::<Model>(from_function);
    library.callable::<Model>(apply);
    library.indexer::<Model>(index);
    library.property("layers", |model: &Model| Ok(layers_of(model)));
    library.property("len", |model: &Model| Ok(layers_of(model).len()));
    for name in ["weight", "bias"] {
        library.property(name, move |model: &Model| own_tensor(model, name));
    }
    library.setter::<Model>("weight", |call| set_tensor(call, "weight"));
    library.setter::<Model>("bias", |call| set_tensor(call, "bias"));

    library.function(
        "model(function)",
        "Makes a function of a tensor into a model. It holds the layers and parameters in the \
         variables that the function names, so it can be saved, loaded and frozen.",
        "w = param(ones(3, 1));  net = model(|x| x @ w);  net.parameters()",
        |call| call.get::<Model>(0),
    );
    library.method::<Model, _>(
        "parameters(model)",
        "A model's weights and biases, as an array.",
        "linear(3, 2).parameters()",
        |call| Ok(call.get::<Model>(0)?.parameters()),
    );
    library.function(
        "parameter_count(model)",
        "How many numbers a model learns.",
        "linear(784, 10).parameter_count()",
        |call| Ok(call.get::<Model>(0)?.parameter_count()),
    );
    library.function(
        "state_dict(model)",
        "A map of all that a model has learned, under PyTorch's names.",
        "sequential([linear(2, 1)]).state_dict()[\"0.bias\"]",
        |call| Ok(tensor_map(&call.get::<Model>(0)?.state())),
    );
}

fn register_switches(library: &mut Library) {
    library.method::<Model, _>(
        "zero_grad(model)",
        "Forgets the gradients of all of a model's parameters.",
        "net = linear(2, 1);  net(ones(1, 2)).sum().backward();  net.zero_grad()",
        |call| loops::clear(call, &moved_by(&call.get(0)?)),
    );
    for (name, frozen, help) in [
        ("freeze", true, "Stops a model or layer from learning, and gives it back."),
        ("unfreeze", false, "Lets a frozen model or layer learn again, and gives it back."),
    ] {
        let example = format!("sequential([{name}(linear(4, 4)), relu(), linear(4, 2)])");
        library.function(&format!("{name}(model)"), help, &example, move |call| {
            let model = call.get::<Model>(0)?;
            model.set_frozen(frozen);
            Ok(model)
        });
    }
    library.function(
        "training(model, on)",
        "Sets whether `model(x)` behaves as in training, with dropout dropping, for a loop written \
         by hand. It is off at first, and `train` and `accuracy` need no help. It gives the model \
         back, though the prompt does not show it.",
        "drop = dropout(0.5).training(true);  drop(ones(6))",
        |call| {
            let model = call.get(0)?;
            loops::set_training(call, &model, call.get(1)?);
            Ok(call.quietly(model))
        },
    );
}

/// `net(x)`.
fn apply(call: &Call) -> Result<Value> {
    let given = call.values().len() - 1;
    if given > 1
        && let Some(operation) = call.get::<Model>(0)?.as_layer::<Operation>()
    {
        return Ok(operation.apply(&call.values()[1..])?.into_value());
    }
    ensure!(given <= 1, "a model takes one tensor, as in net(x), not {given} arguments");
    let (model, x) = (call.get::<Model>(0)?, call.get(1)?);
    if let (Some(_), Some(index @ (0 | 1))) = (model.as_layer::<Recurrent>(), call.literal_index())
    {
        let (meaning, part) =
            [("the outputs", "outputs"), ("the last state", "state")][index as usize];
        return Err(ambiguous(
            &model.recipe().kind,
            [&format!("the outputs of sentence {index}"), &format!("layer(x).select(0, {index})")],
            [meaning, &format!("unroll(layer, x).{part}")],
        ));
    }
    let y = loops::watch_output(call, Some(&model), &x, || model.apply(&x))?;
    Ok(y.into_value())
}

/// What `step` and `zero_grad` work on. They come at every step, so they search a function's
/// variables only if it has used none.
pub(super) fn moved_by(model: &Model) -> Vec<Tensor> {
    let used = model.used_parameters();
    if used.is_empty() { model.parameters() } else { used }
}

pub(super) fn tensor_map(tensors: &[(String, Tensor)]) -> Value {
    record(tensors.iter().map(|(name, tensor)| (name.as_str(), tensor.clone().into_value())))
}

fn layers_of(model: &Model) -> Vec<Model> {
    model.children().into_iter().map(|(_, layer)| layer).collect()
}

fn own_tensor(model: &Model, name: &str) -> Result<Tensor> {
    let found = model.tensors().into_iter().find(|(own, _)| own == name);
    let missing = || {
        format!("{} has no {name}\nhelp: pick a layer first, as in net[0].{name}", model.recipe())
    };
    found.map(|(_, tensor)| tensor).with_context(missing)
}

/// As in PyTorch, a parameter is shared from then on. Anything else gives only its values.
fn set_tensor(call: &Call, name: &str) -> Result<()> {
    let (model, new): (Model, Tensor) = (call.get(0)?, call.get(1)?);
    let own = own_tensor(&model, name)?;
    if new.is_param() { model.tie(name, &new) } else { own.assign(&new) }
}

/// `net[2]`, `net[-1]`, or `net[0..2]` and `net[:-1]` for a model of some layers, with the same weights.
fn index(call: &Call) -> Result<Value> {
    let layers = layers_of(&call.get(0)?);
    let count = layers.len() as i64;
    if let Some(chosen) = positions(&call.values()[1], layers.len(), call.interpreter)? {
        let chosen: Vec<Model> = chosen.into_iter().map(|place| layers[place].clone()).collect();
        return Ok(Model::new(Sequential(chosen)).into_value());
    }
    let index: i64 = call.get(1)?;
    ensure!((-count..count).contains(&index), "there is no layer {index}: this model has {count}");
    Ok(layers[index.rem_euclid(count) as usize].clone().into_value())
}
