//! Matching a file's names to a model's, where a function names its own and where weights are tied.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, ensure};

use super::{BEST, COMPLETE, OPTIMIZER, Saved};
use crate::nn::{Claim, Held, Model};
use crate::tensor::{Device, Tensor};

/// The note with each tensor's name by position, if it has another.
const POSITIONS: &str = "learn.positions";
/// The note with the first name of each parameter that has several.
const TIED: &str = "learn.tied";

/// Each tensor's own name, and its name by [`Model::state_by_position`].
pub type Positions = Vec<(String, String)>;

impl Saved {
    pub fn note_positions(&mut self, positions: Positions) -> Result<()> {
        self.note_map(
            POSITIONS,
            positions.into_iter().filter(|(own, other)| own != other).collect(),
        )
    }

    pub(super) fn note_ties(&mut self, state: &[(String, Tensor)]) -> Result<()> {
        let ties = twins(state).map(|((name, _), first)| (name.clone(), first.to_owned()));
        self.note_map(TIED, ties.collect())
    }

    fn note_map(&mut self, note: &str, map: BTreeMap<String, String>) -> Result<()> {
        if !map.is_empty() {
            self.notes.insert(note.into(), serde_json::to_string(&map)?);
        }
        Ok(())
    }

    fn noted_map(&self, note: &str) -> Result<BTreeMap<String, String>> {
        let map =
            self.notes.get(note).map_or(Ok(BTreeMap::new()), |text| serde_json::from_str(text));
        map.with_context(|| format!("the note `{note}` in {} is damaged", self.path.display()))
    }

    /// Ties the weights of a model that was built from this file as they were tied when saved.
    pub(super) fn restore_ties(&self, model: &Model) -> Result<()> {
        let state: HashMap<String, Tensor> = model.state().into_iter().collect();
        for (name, first) in self.noted_map(TIED)? {
            if let Some(parameter) = state.get(&first).filter(|tensor| tensor.is_param()) {
                model.tie(&name, parameter)?;
            }
        }
        Ok(())
    }

    /// Adds the file's other names for these parameters. A function that uses a neighbouring layer's
    /// weight has a name for it only once it has run.
    pub(super) fn with_other_names(&self, mut names: HashSet<String>) -> Result<HashSet<String>> {
        if self.holds_a_function() {
            let ties = self.noted_map(TIED)?;
            let firsts = Vec::from_iter(names.iter().filter_map(|name| ties.get(name)).cloned());
            names.extend(firsts);
            let others = ties.into_iter().filter(|(_, first)| names.contains(first));
            names.extend(Vec::from_iter(others.map(|(name, _)| name)));
        }
        Ok(names)
    }

    /// Renames the tensors to suit a function whose variables have other names than the file's, or
    /// which was saved in format 1, without any. They are matched by their positions.
    pub fn rename_for(&mut self, wanted: &Positions) -> Result<()> {
        let own: HashSet<&String> = wanted.iter().map(|(own, _)| own).collect();
        if own.iter().all(|&name| self.tensors.contains_key(name))
            || self.tensors.keys().all(|name| own.contains(name) || name.starts_with(OPTIMIZER))
        {
            return Ok(());
        }
        let noted = self.noted_map(POSITIONS)?;
        let stored = self.tensors.keys().map(|name| (noted.get(name).unwrap_or(name), name));
        let stored: HashMap<&String, &String> = stored.collect();
        let pair = |(own, position): &(String, String)| {
            stored.get(position).map(|&name| (name.clone(), own.clone()))
        };
        let renames: HashMap<_, _> = wanted.iter().filter_map(pair).collect();
        // No tensor may take the name of one that stays, unless that is a copy of it.
        for (old, new) in &renames {
            let stays = self.tensors.contains_key(new) && !renames.contains_key(new);
            if stays && self.bytes(old)? != self.bytes(new)? {
                return Ok(());
            }
        }
        let renamed = |name: &str| {
            let best = || Some(format!("{BEST}{}", renames.get(name.strip_prefix(BEST)?)?));
            let memory = || {
                let (parameter, kind) = name.strip_prefix(OPTIMIZER)?.rsplit_once('.')?;
                Some(format!("{OPTIMIZER}{}.{kind}", renames.get(parameter)?))
            };
            renames.get(name).cloned().or_else(best).or_else(memory)
        };
        let all = std::mem::take(&mut self.tensors).into_iter();
        self.tensors = all.map(|(name, tensor)| (renamed(&name).unwrap_or(name), tensor)).collect();
        Ok(())
    }

    /// The tensors to load: those that the file must have, and any others that it does have. With
    /// them comes a note that names the rest of the model's.
    pub fn choose(&self, all: Vec<Held>) -> (Vec<(String, Tensor)>, Option<String>) {
        let is_ours = self.notes.contains_key("learn.version");
        let may_be_partial = is_ours && !self.notes.contains_key(COMPLETE);
        let required = if may_be_partial { Claim::Declared } else { Claim::Used };
        let fits_as_named = all.iter().any(|held| self.tensors.contains_key(&held.name));
        let is_stored = |name: &str| match fits_as_named {
            true => self.tensors.contains_key(name),
            false => self.has(name) || name.split_once('.').is_some_and(|(_, rest)| self.has(rest)),
        };
        let (chosen, mut rest): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|held| held.claim <= required || is_stored(&held.name));
        rest.retain(|held| !chosen.iter().any(|twin| twin.tensor.shares_memory_with(&held.tensor)));
        let rest = Held::up_to(Claim::Possible, rest);
        let note = rest.first().map(|(name, _)| {
            let more =
                if rest.len() > 1 { format!(" and {} more", rest.len() - 1) } else { "".into() };
            format!("not in {}, and so left unchanged: `{name}`{more}", self.path.display())
        });
        (Held::up_to(Claim::None, chosen), note)
    }

    /// Whether it has a tensor of this name, perhaps within a module.
    fn has(&self, name: &str) -> bool {
        let ends = |key: &String| {
            key.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        self.tensors.contains_key(name) || self.tensors.keys().any(ends)
    }

    /// The targets as this file would name them. A file may hold a tied weight under only one of its
    /// names, and may lack the variable that holds all of a function's layers.
    pub(super) fn as_stored(&self, targets: &[(String, Tensor)]) -> Vec<(String, Tensor)> {
        let has = |name: &str| self.has(name);
        let mut targets = targets.to_vec();
        if !targets.iter().any(|(name, _)| has(name))
            && let Some(inner) = without_common_root(&targets)
            && inner.iter().any(|(name, _)| has(name))
        {
            targets = inner;
        }
        let is_spare = |(name, tensor): &(String, Tensor)| {
            let is_twin = |other: &Tensor| tensor.is_param() && other.id() == tensor.id();
            !has(name) && targets.iter().any(|(name, other)| is_twin(other) && has(name))
        };
        targets.iter().filter(|target| !is_spare(target)).cloned().collect()
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>> {
        Device::Cpu.scope(|| Ok(self.tensors[name].content()?.bytes))
    }

    /// One parameter cannot take two sets of values.
    pub(super) fn check_ties(&self, targets: &[(String, Tensor)], prefix: &str) -> Result<()> {
        let stored = |name: &str| self.bytes(&format!("{prefix}{name}"));
        for ((name, _), first) in twins(targets) {
            ensure!(
                stored(name)? == stored(first)?,
                "`{first}` and `{name}` are tied in this model, but differ in {}\n\
                 help: load the file first, and tie them afterwards",
                self.path.display()
            );
        }
        Ok(())
    }
}

/// The entries whose parameter came earlier too, each with its first name.
fn twins(state: &[(String, Tensor)]) -> impl Iterator<Item = (&(String, Tensor), &str)> {
    let mut firsts = HashMap::new();
    state.iter().filter(|(_, tensor)| tensor.is_param()).filter_map(move |entry| {
        let first: &str = firsts.entry(entry.1.id()).or_insert(entry.0.as_str());
        (first != entry.0).then_some((entry, first))
    })
}

fn without_common_root(targets: &[(String, Tensor)]) -> Option<Vec<(String, Tensor)>> {
    let (root, _) = targets.first()?.0.split_once('.')?;
    let inner = |(name, tensor): &(String, Tensor)| {
        Some((name.strip_prefix(root)?.strip_prefix('.')?.to_owned(), tensor.clone()))
    };
    targets.iter().map(inner).collect()
}
