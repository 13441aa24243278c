//! The tensors that a model holds, and their names.
//!
//! A function declares none. It holds those that it has used, and those that its variables lead to,
//! which a branch not yet taken may need. But two functions may share one map or array, and then
//! neither should move the other's part. A [`Claim`] tells these cases apart.

use std::collections::{HashMap, HashSet};

use super::Model;
use super::layers::{Function, Names};
use crate::tensor::Tensor;

/// Why a tensor counts as a model's, from the surest reason to none.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// It is a layer's, outside any function.
    Declared,
    Used,
    /// A function's code names it, or a variable that holds it and nothing used.
    Named,
    /// It lies beside used ones that are picked by an index, as `experts[k]` picks them.
    Possible,
    /// The code names only its neighbours, or it is a used one under another name.
    None,
}

pub struct Held {
    pub name: String,
    pub tensor: Tensor,
    pub claim: Claim,
}

impl Held {
    pub fn declared((name, tensor): (String, Tensor)) -> Self {
        Self { name, tensor, claim: Claim::Declared }
    }

    pub fn within(self, owner: &str) -> Self {
        Self { name: format!("{owner}.{}", self.name), ..self }
    }

    /// Those with at least this claim.
    pub fn up_to(claim: Claim, all: Vec<Self>) -> Vec<(String, Tensor)> {
        let kept = all.into_iter().filter(|held| held.claim <= claim);
        kept.map(|held| (held.name, held.tensor)).collect()
    }
}

impl Model {
    /// Everything that it may have learned, named as in PyTorch's `state_dict`.
    pub fn state(&self) -> Vec<(String, Tensor)> {
        Held::up_to(Claim::Possible, self.holdings())
    }

    /// [`Self::state`] without what its functions have yet to use. This searches no variables.
    pub fn used_state(&self) -> Vec<(String, Tensor)> {
        self.walk(false)
    }

    /// [`Self::used_state`], with a function's layers and parameters named by the order of their use.
    pub fn state_by_position(&self) -> Vec<(String, Tensor)> {
        self.walk(true)
    }

    fn walk(&self, by_position: bool) -> Vec<(String, Tensor)> {
        let (mut all, mut children) = (self.tensors(), self.children());
        if let Some(function) = self.as_layer::<Function>().filter(|_| by_position) {
            for (position, (name, _)) in all.iter_mut().enumerate() {
                *name = Function::parameter_name(position);
            }
            children = (0..).map(Function::model_name).zip(function.called()).collect();
        }
        for (prefix, child) in children {
            let named = child.walk(by_position).into_iter();
            all.extend(named.map(|(name, tensor)| (format!("{prefix}.{name}"), tensor)));
        }
        all
    }

    /// Each parameter that is surely its own, once, frozen ones included.
    pub fn parameters(&self) -> Vec<Tensor> {
        distinct_parameters(Held::up_to(Claim::Named, self.holdings()))
    }

    pub fn set_frozen(&self, frozen: bool) {
        let mut all = self.frozen.take();
        all.extend(self.parameters());
        all.iter().for_each(|parameter| parameter.set_frozen(frozen));
        if frozen {
            let mut seen = HashSet::new();
            self.frozen.replace(all.into_iter().filter(|own| seen.insert(own.id())).collect());
        }
    }

    /// The parameters that a gradient can have reached through it.
    pub fn used_parameters(&self) -> Vec<Tensor> {
        distinct_parameters(self.used_state())
    }

    pub fn parameter_count(&self) -> usize {
        distinct_parameters(self.state()).iter().map(Tensor::numel).sum()
    }

    pub fn holdings(&self) -> Vec<Held> {
        self.search(&mut Vec::new())
    }

    /// Functions may name each other, so the variables of each are searched only once.
    fn search(&self, searched: &mut Vec<Self>) -> Vec<Held> {
        let is_new = |_: &&Function| !searched.iter().any(|other| other.is_same(self));
        let names = self.as_layer::<Function>().filter(is_new).map(Function::names);
        searched.extend(names.is_some().then(|| self.clone()));
        let mut all = Vec::from_iter(self.tensors().into_iter().map(Held::declared));
        for (name, child) in self.children() {
            all.extend(child.search(searched).into_iter().map(|held| held.within(&name)));
        }
        if let Some(Names { models, tensors, members }) = names {
            // A layer may have been called by itself, and as a part of its model too.
            let mut seen = HashSet::new();
            all.retain(|held| seen.insert(held.name.clone()));
            let mut reached = Vec::from_iter(tensors.into_iter().map(Held::declared));
            for (path, model) in models {
                reached.extend(model.search(searched).into_iter().map(|held| held.within(&path)));
            }
            add_unused(&mut all, reached, &members);
        }
        all
    }
}

fn distinct_parameters(state: Vec<(String, Tensor)>) -> Vec<Tensor> {
    let (mut seen, tensors) = (HashSet::new(), state.into_iter().map(|(_, tensor)| tensor));
    tensors.filter(|tensor| tensor.is_param() && seen.insert(tensor.id())).collect()
}

/// Adds to `all`, which a function has used, the rest of what it has `reached` through variables.
fn add_unused(all: &mut Vec<Held>, reached: Vec<Held>, members: &HashSet<String>) {
    all.iter_mut().for_each(|held| held.claim = held.claim.max(Claim::Used));
    let ids: HashSet<u64> = all.iter().filter_map(|held| held.tensor.id()).collect();
    let is_used = |held: &Held| held.tensor.id().is_some_and(|id| ids.contains(&id));
    let used: Vec<String> =
        reached.iter().filter(|held| is_used(held)).map(|held| held.name.clone()).collect();
    let mut places: HashMap<String, usize> =
        all.iter().map(|held| held.name.clone()).zip(0..).collect();
    let mut renewed = HashSet::new();
    for mut held in reached {
        let is_first = renewed.insert(held.name.clone());
        match places.get(&held.name) {
            // The variable may have been given another value since the function ran.
            Some(&place) if is_first && !is_used(&held) => all[place].tensor = held.tensor,
            Some(&place) if all[place].tensor.shares_memory_with(&held.tensor) => {}
            _ => {
                let own =
                    if is_used(&held) { Claim::None } else { claim(&held.name, &used, members) };
                held.claim = held.claim.max(own);
                while places.contains_key(&held.name) {
                    held.name.push('_');
                }
                places.insert(held.name.clone(), all.len());
                all.push(held);
            }
        }
    }
}

/// Goes by the step at which `path` parts from the nearest of the `used` paths.
fn claim(path: &str, used: &[String], members: &HashSet<String>) -> Claim {
    let forks = used.iter().filter_map(|other| {
        path.split('.').zip(other.split('.')).enumerate().find(|(_, (own, other))| own != other)
    });
    match forks.max_by_key(|&(depth, _)| depth) {
        None | Some((0, _)) => Claim::Named,
        Some((_, (own, _))) if members.contains(own) => Claim::Named,
        Some((_, (_, other))) if members.contains(other) => Claim::None,
        Some(_) => Claim::Possible,
    }
}
