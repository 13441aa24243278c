//! A function as a layer: how a model written at the prompt gets trained and saved.

use std::cell::RefCell;
use std::collections::HashSet;

use anyhow::Result;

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
    models: Vec<(String, Model)>,
    /// The parameters that belong to none of those models.
    loose: Vec<(String, Tensor)>,
    /// How many of each the latest call used.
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

    fn is_within(&self, model: &Model) -> bool {
        model.as_layer::<Self>().is_some_and(|other| std::ptr::eq(self, other))
            || model.parts().iter().any(|part| self.is_within(part))
    }

    /// What its variables hold now, each under its first path. A model that holds this very
    /// function is left out.
    pub fn names(&self) -> Names {
        let mut names = (self.names)();
        let (mut models, mut tensors) = (HashSet::new(), HashSet::new());
        names.models.retain(|(_, model)| {
            models.insert(model.identity().as_ptr().cast::<()>()) && !self.is_within(model)
        });
        names.tensors.retain(|(_, tensor)| tensor.is_param() && tensors.insert(tensor.id()));
        names
    }

    /// Names are looked up only when something else was used, so not at every step.
    fn note(&self, mut models: Vec<Model>, mut loose: Vec<Tensor>) {
        let same_tensor = |a: &Tensor, b: &Tensor| a.id() == b.id();
        let (used, latest) = (self.used.borrow(), [models.len(), loose.len()]);
        if used.latest == latest
            && starts_with(&used.models, &models, Model::is_same)
            && starts_with(&used.loose, &loose, same_tensor)
        {
            return;
        }
        let (mut names, taken) = (self.names(), &mut HashSet::new());
        // A layer's weight may be used without calling the layer.
        for (path, model) in &names.models {
            let state = model.used_state().into_iter();
            names.tensors.extend(state.map(|(name, tensor)| (format!("{path}.{name}"), tensor)));
        }
        add_earlier(&mut models, &used.models, &names.models, Model::is_same);
        add_earlier(&mut loose, &used.loose, &names.tensors, same_tensor);
        drop(used);
        let models = name_each(models, &names.models, Model::is_same, Self::model_name, taken);
        let loose = name_each(loose, &names.tensors, same_tensor, Self::parameter_name, taken);
        self.used.replace(Used { models, loose, latest });
    }
}

fn starts_with<T>(named: &[(String, T)], items: &[T], same: fn(&T, &T) -> bool) -> bool {
    named.iter().zip(items).all(|((_, known), item)| same(known, item))
}

/// Adds the `earlier` items that the variables still hold.
fn add_earlier<T: Clone>(
    items: &mut Vec<T>,
    earlier: &[(String, T)],
    held: &[(String, T)],
    same: fn(&T, &T) -> bool,
) {
    for (_, item) in earlier {
        let is_held = held.iter().any(|(_, other)| same(other, item));
        if is_held && !items.iter().any(|other| same(other, item)) {
            items.push(item.clone());
        }
    }
}

/// Gives each item the first name that it is known by, made unlike those that are `taken`.
fn name_each<T>(
    items: Vec<T>,
    known: &[(String, T)],
    same: fn(&T, &T) -> bool,
    by_position: fn(usize) -> String,
    taken: &mut HashSet<String>,
) -> Vec<(String, T)> {
    let name = |(position, item): (usize, T)| {
        let found = known.iter().find(|(_, other)| same(other, &item));
        let mut name = found.map_or_else(|| by_position(position), |(name, _)| name.clone());
        while !taken.insert(name.clone()) {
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
        let ((y, mut loose), mut models) = pass.lend(|| noting_parameters(|| (self.body)(x)));
        let y = y?;
        loose.extend(y.tensors().iter().flat_map(Tensor::parameters));
        let owned = models.iter().flat_map(Model::used_parameters).chain(x.parameters());
        let mut seen: HashSet<_> = owned.map(|owned| owned.id()).chain([x.id()]).collect();
        loose.retain(|parameter| seen.insert(parameter.id()));
        loose.sort_by_key(Tensor::id);
        // A model that holds this very function is not one of its parts.
        models.retain(|model| !self.is_within(model));
        self.note(models, loose);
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
