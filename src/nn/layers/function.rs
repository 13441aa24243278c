//! A function as a layer: how a model written at the prompt gets trained and saved.

use std::cell::RefCell;
use std::collections::HashSet;

use anyhow::Result;

use super::Sequential;
use crate::nn::{Layer, Model, Output, Pass, Recipe};
use crate::tensor::{Tensor, noting_parameters};

/// The kind in a function's recipe.
pub const FUNCTION: &str = "function";

type Body = Box<dyn Fn(&Tensor) -> Result<Output>>;

/// The models and parameters that a function's variables hold, each with its path: `blocks.0.up`.
#[derive(Default)]
pub struct Names {
    pub models: Vec<(String, Model)>,
    pub tensors: Vec<(String, Tensor)>,
    /// The names by which its code picks members of maps and layers: the `up` of `block.up`.
    pub members: HashSet<String>,
}

/// A function declares no parameters, so this notes the ones it uses as it runs.
pub struct Function {
    body: Body,
    names: Box<dyn Fn() -> Names>,
    used: RefCell<Used>,
}

/// Each list starts with what the latest call used, and goes on with what only earlier ones did.
#[derive(Default)]
struct Used {
    called: Vec<Model>,
    /// The same, by name. A slice such as `body[:-1]` has none, so its layers stand in its place.
    models: Vec<(String, Model)>,
    /// The parameters that belong to none of those models.
    loose: Vec<(String, Tensor)>,
    /// How many of `called` and of `loose` the latest call used.
    latest: [usize; 2],
}

impl Function {
    pub fn new<T: Into<Output>>(body: impl Fn(&Tensor) -> Result<T> + 'static) -> Self {
        let body = Box::new(move |x: &Tensor| body(x).map(T::into));
        Self { body, names: Box::new(Names::default), used: RefCell::default() }
    }

    /// What `names` does not know is named by its position.
    pub fn named_by(self, names: impl Fn() -> Names + 'static) -> Self {
        Self { names: Box::new(names), ..self }
    }

    pub fn model_name(position: usize) -> String {
        position.to_string()
    }

    pub fn parameter_name(position: usize) -> String {
        format!("param{position}")
    }

    /// The models that it has used, in the order that gives them their positions.
    pub fn called(&self) -> Vec<Model> {
        self.used.borrow().called.clone()
    }

    fn is(&self, model: &Model) -> bool {
        model.as_layer::<Self>().is_some_and(|other| std::ptr::eq(self, other))
    }

    /// Whether `model` was built around this function, as a `sequential` is around its layers.
    fn is_part_of(&self, model: &Model) -> bool {
        model.as_layer::<Self>().is_none()
            && model.parts().iter().any(|part| self.is(part) || self.is_part_of(part))
    }

    /// Whether `model` is this function, has it as a part, or has called it.
    fn is_within(&self, model: &Model) -> bool {
        self.is(model) || model.parts().iter().any(|part| self.is_within(part))
    }

    /// What its variables hold now, each under its first path. The function itself is left out, and
    /// so is a model that it is a part of.
    pub fn names(&self) -> Names {
        let mut names = (self.names)();
        let (mut models, mut tensors) = (HashSet::new(), HashSet::new());
        names.models.retain(|(_, model)| {
            models.insert(model.identity().as_ptr().cast::<()>())
                && !(self.is(model) || self.is_part_of(model))
        });
        names.tensors.retain(|(_, tensor)| tensor.is_param() && tensors.insert(tensor.id()));
        let paths = names.models.iter_mut().map(|(path, _)| path);
        tell_apart(paths.chain(names.tensors.iter_mut().map(|(path, _)| path)));
        names
    }

    /// No model may hold itself. So of one that leads back here, only the other layers are added.
    fn add_parts(&self, parts: &mut Vec<Model>, model: &Model) {
        if !self.is_within(model) {
            let is_new = !parts.iter().any(|part| part.is_same(model));
            parts.extend(is_new.then(|| model.clone()));
        } else if !self.is_part_of(model) {
            model.parts().iter().for_each(|inner| self.add_parts(parts, inner));
        }
    }

    /// Names are looked up only when something else was used, so not at every step.
    fn note(&self, mut called: Vec<Model>, mut loose: Vec<Tensor>) {
        let same_tensor = |a: &Tensor, b: &Tensor| a.id() == b.id();
        let (used, latest) = (self.used.borrow(), [called.len(), loose.len()]);
        if used.latest == latest
            && used.called.iter().zip(&called).all(|(known, model)| known.is_same(model))
            && used.loose.iter().zip(&loose).all(|((_, known), own)| same_tensor(known, own))
        {
            return;
        }
        let Names { models, mut tensors, .. } = self.names();
        // A layer's weight may be used without calling the layer.
        for (path, model) in &models {
            let state = model.used_state().into_iter();
            tensors.extend(state.map(|(name, tensor)| (format!("{path}.{name}"), tensor)));
        }
        let mut known = with_layers(models);
        known.retain(|(_, model)| !self.is_within(model));
        let mut models = Vec::from_iter(called.iter().flat_map(|model| opened(model, &known)));
        let earlier = still_held(&used.models, &models, &known, Model::is_same);
        called.extend(earlier.iter().cloned());
        models.extend(earlier);
        loose.extend(still_held(&used.loose, &loose, &tensors, same_tensor));
        drop(used);
        let models = name_each(models, &known, Model::is_same, Self::model_name);
        let loose = name_each(loose, &tensors, same_tensor, Self::parameter_name);
        self.used.replace(Used { called, models, loose, latest });
    }
}

/// Two variables may have one name, as a closure's and the prompt's can. The later gets a `_`, and
/// so does a path that leads into an earlier one or is the start of one.
fn tell_apart<'a>(paths: impl Iterator<Item = &'a mut String>) {
    let (mut whole, mut starts) = (HashSet::new(), HashSet::new());
    for path in paths {
        let (mut own, mut steps) = (String::new(), path.split('.').peekable());
        while let Some(step) = steps.next() {
            let is_last = steps.peek().is_none();
            own.push_str(step);
            while whole.contains(&own) || is_last && starts.contains(&own) {
                own.push('_');
            }
            if !is_last {
                starts.insert(own.clone());
                own.push('.');
            }
        }
        whole.insert(own.clone());
        *path = own;
    }
}

/// These models and then the layers inside them, which `net[2]` may pick.
fn with_layers(mut models: Vec<(String, Model)>) -> Vec<(String, Model)> {
    let mut next = 0;
    while let Some((path, model)) = models.get(next).cloned() {
        let layers = model.children().into_iter();
        models.extend(layers.map(|(name, layer)| (format!("{path}.{name}"), layer)));
        next += 1;
    }
    models
}

/// The model, or its layers if it is a `sequential` that was made of `known` ones for this call.
fn opened(model: &Model, known: &[(String, Model)]) -> Vec<Model> {
    let is_known = |model: &Model| known.iter().any(|(_, other)| other.is_same(model));
    let sequential = model.as_layer::<Sequential>().filter(|_| !is_known(model));
    let layers = sequential.iter().flat_map(|it| &it.0).flat_map(|layer| opened(layer, known));
    let layers = Vec::from_iter(layers);
    if layers.iter().any(is_known) { layers } else { vec![model.clone()] }
}

/// The `earlier` items that are not among the `latest`, and that the variables still hold.
fn still_held<T: Clone>(
    earlier: &[(String, T)],
    latest: &[T],
    held: &[(String, T)],
    same: fn(&T, &T) -> bool,
) -> Vec<T> {
    let is_kept = |item: &&T| {
        held.iter().any(|(_, other)| same(other, item))
            && !latest.iter().any(|other| same(other, item))
    };
    earlier.iter().map(|(_, item)| item).filter(is_kept).cloned().collect()
}

/// Gives each item the first name that it is known by, or else one that no other has.
fn name_each<T>(
    items: Vec<T>,
    known: &[(String, T)],
    same: fn(&T, &T) -> bool,
    by_position: fn(usize) -> String,
) -> Vec<(String, T)> {
    let name = |(position, item): (usize, T)| {
        if let Some((name, _)) = known.iter().find(|(_, other)| same(other, &item)) {
            return (name.clone(), item);
        }
        let mut name = by_position(position);
        while known.iter().any(|(other, _)| *other == name) {
            name.push('_');
        }
        (name, item)
    };
    items.into_iter().enumerate().map(name).collect()
}

impl Layer for Function {
    fn recipe(&self) -> Recipe {
        Recipe::new(FUNCTION)
    }

    fn forward(&self, x: &Tensor, pass: &mut Pass) -> Result<Tensor> {
        self.output(x, pass)?.one()
    }

    fn output(&self, x: &Tensor, pass: &mut Pass) -> Result<Output> {
        let ((y, mut loose), called) = pass.lend(|| noting_parameters(|| (self.body)(x)));
        let y = y?;
        loose.extend(y.tensors().iter().flat_map(Tensor::parameters));
        let mut parts = Vec::new();
        called.iter().for_each(|model| self.add_parts(&mut parts, model));
        let owners = parts.iter().chain(called.iter().filter(|model| self.is_part_of(model)));
        let owned = owners.flat_map(Model::used_parameters).chain(x.parameters());
        let mut seen: HashSet<_> = owned.map(|owned| owned.id()).chain([x.id()]).collect();
        loose.retain(|parameter| seen.insert(parameter.id()));
        loose.sort_by_key(Tensor::id);
        self.note(parts, loose);
        Ok(y)
    }

    fn runs_script(&self) -> bool {
        true
    }

    fn tensors(&self) -> Vec<(String, Tensor)> {
        self.used.borrow().loose.clone()
    }

    fn children(&self) -> Vec<(String, Model)> {
        self.used.borrow().models.clone()
    }
}
