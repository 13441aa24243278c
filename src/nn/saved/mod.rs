//! Models on disk, as safetensors with PyTorch's names and layouts. `docs/formats.md` has the details.

mod names;
#[cfg(test)]
mod tests;
mod upgrade;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

pub use names::Positions;

use super::optimizer::State;
use super::{Held, Model, Optimizer, Recipe};
use crate::data::tensor_file::{TYPES, TensorFile};
use crate::system::files;
use crate::tensor::{DType, Device, Tensor, random};

const VERSION: u32 = 2;
const OPTIMIZER: &str = "optimizer.";
/// Goes before the names of the best epoch's tensors. Loading a model skips all of `optimizer.`.
pub(super) const BEST: &str = "optimizer.best.";
/// The note that makes a file a checkpoint.
pub(super) const RUN: &str = "learn.run";
/// The note that sets a file apart from earlier ones, which held only what a function had last used.
const COMPLETE: &str = "learn.complete";
/// Endings by which other programs would expect another format.
const OTHER_FORMATS: &str = "npy npz onnx pt pth pkl pickle joblib h5 hdf5 keras pb tflite gguf mat \
    csv tsv txt json yaml yml xml md xlsx parquet ipynb png jpg jpeg gif pdf zip gz tar cu rhai py";

/// What a file holds.
#[derive(Default)]
pub struct Saved {
    path: PathBuf,
    /// On the CPU, whatever the device.
    tensors: BTreeMap<String, Tensor>,
    pub notes: HashMap<String, String>,
}

impl Saved {
    pub fn of_tensors(tensors: &[(String, Tensor)]) -> Result<Self> {
        let mut saved = Self::default();
        saved.add("", tensors)?;
        Ok(saved)
    }

    pub fn of_model(model: &Model, optimizer: Option<&Optimizer>) -> Result<Self> {
        let state = model.state();
        let mut saved = Self::of_tensors(&state)?;
        saved.note_ties(&state)?;
        saved.note_positions(positions(model))?;
        saved.notes.insert("learn.model".into(), serde_json::to_string(&Recipe::of(model))?);
        if let Some(optimizer) = optimizer {
            saved.add("", &optimizer_state(&state, optimizer)?)?;
            saved.notes.insert("learn.optimizer".into(), optimizer.name());
        }
        Ok(saved)
    }

    /// Says where the tensors came from, for messages.
    pub fn named(self, path: &Path) -> Self {
        Self { path: path.into(), ..self }
    }

    /// Adds tensors, with `prefix` before their names.
    pub(super) fn add(&mut self, prefix: &str, tensors: &[(String, Tensor)]) -> Result<()> {
        for (name, tensor) in tensors {
            self.tensors
                .insert(format!("{prefix}{name}"), tensor.detach().to_device(&Device::Cpu)?);
        }
        Ok(())
    }

    pub(super) fn has_any(&self, prefix: &str) -> bool {
        self.tensors.keys().any(|name| name.starts_with(prefix))
    }

    /// Replaces a file that is ours to replace.
    pub fn write(self, path: &Path) -> Result<()> {
        files::write_atomically(path, &self.into_bytes()?)
    }

    /// Writes a file that the user named. Only what an earlier `save` wrote goes without a copy.
    pub fn save(self, path: &Path) -> Result<Option<files::Kept>> {
        check_name(path)?;
        files::save(path, &self.into_bytes()?, |old| {
            let header = SafeTensors::read_metadata(old).ok();
            header.and_then(|(_, header)| header.metadata().clone()).is_some_and(|notes| {
                let version = notes.get("learn.version").and_then(|version| version.parse().ok());
                version.is_some_and(|version: u32| version <= VERSION) && !notes.contains_key(RUN)
            })
        })
    }

    fn into_bytes(mut self) -> Result<Vec<u8>> {
        self.notes.extend([
            ("format".into(), "pt".into()),
            ("learn.version".into(), VERSION.to_string()),
            (COMPLETE.into(), "true".into()),
        ]);
        let encoded = self.tensors.iter().map(|(name, tensor)| encode(name, tensor));
        let encoded = Device::Cpu.scope(|| encoded.collect::<Result<Vec<_>>>())?;
        let views = self.tensors.iter().zip(&encoded).map(|((name, tensor), (dtype, bytes))| {
            Ok((name, TensorView::new(*dtype, tensor.shape().to_vec(), bytes)?))
        });
        let views = views.collect::<Result<Vec<_>>>()?;
        Ok(safetensors::serialize(views, Some(self.notes.clone()))?)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let saved = Self::decode(TensorFile::open(path)?)
            .with_context(|| format!("cannot load {}", path.display()))?;
        Ok(Self { path: path.into(), ..saved })
    }

    fn decode(file: TensorFile) -> Result<Self> {
        let notes = file.header.metadata().clone().unwrap_or_default();
        if let Some(version) = notes.get("learn.version") {
            let known = version.parse().is_ok_and(|version: u32| version <= VERSION);
            ensure!(known, "a newer learn saved it, in format {version}: update learn to open it");
        }
        let mut saved = Self { path: PathBuf::new(), tensors: file.tensors(|_| true)?, notes };
        if saved.is_format_1() {
            Device::Cpu.scope(|| saved.upgrade_from_format_1())?;
        }
        Ok(saved)
    }

    fn recipe(&self) -> Option<Recipe> {
        serde_json::from_str(self.notes.get("learn.model")?).ok()
    }

    fn holds_a_function(&self) -> bool {
        self.recipe().is_some_and(|recipe| recipe.holds_a_function())
    }

    /// The model, if the file says how to build it.
    pub fn model(&self) -> Result<Option<Model>> {
        let Some(recipe) = self.notes.get("learn.model") else { return Ok(None) };
        // Building draws weights that are then replaced, which should not disturb a seeded run.
        let position = random::state();
        let model = serde_json::from_str::<Recipe>(recipe)
            .map_err(Into::into)
            .and_then(|recipe| recipe.build());
        random::restore(position);
        let model =
            model.with_context(|| format!("cannot build the model in {}", self.path.display()))?;
        self.restore_ties(&model)?;
        self.restore(&model.state())?;
        Ok(Some(model))
    }

    pub fn tensors(&self) -> Result<Vec<(String, Tensor)>> {
        let all = self.tensors.iter();
        all.map(|(name, tensor)| Ok((name.clone(), tensor.on_current_device()?))).collect()
    }

    /// Overwrites a model's tensors. If any does not fit, none is changed.
    pub fn restore(&self, targets: &[(String, Tensor)]) -> Result<()> {
        let targets = &self.as_stored(targets);
        self.copy_into(targets, self.fitting_prefix(targets)?)
    }

    /// What goes before the model's names in this file. Fails unless the two match exactly.
    fn fitting_prefix(&self, targets: &[(String, Tensor)]) -> Result<&str> {
        let has_optimizer = self.notes.contains_key("learn.optimizer");
        let names =
            self.tensors.keys().filter(|name| !(has_optimizer && name.starts_with(OPTIMIZER)));
        // A PyTorch module that wraps its layers puts its own name first, as in `net.0.weight`.
        let first = targets.first().map_or("", |(name, _)| name);
        let mut prefixes = names.clone().filter_map(|name| name.strip_suffix(first));
        let prefix = prefixes
            .find(|prefix| names.clone().all(|name| name.starts_with(prefix)))
            .unwrap_or("");
        self.check(targets, prefix)?;
        self.check_ties(targets, prefix)?;
        let wanted = HashSet::from_iter(targets.iter().map(|(name, _)| format!("{prefix}{name}")));
        let wanted = self.with_other_names(wanted)?;
        if let Some(extra) = names.clone().find(|&name| !wanted.contains(name)) {
            let (path, advice) = (self.path.display(), self.advice());
            bail!("{path} holds `{extra}`, which this model has no place for{advice}");
        }
        Ok(prefix)
    }

    /// A last line for an error about names that do not match, if there is a likely cause.
    fn advice(&self) -> &'static str {
        match self.holds_a_function() {
            true => "\nhelp: to match a function's tensors by their order, call net(x) first",
            false => "",
        }
    }

    /// Overwrites a model's tensors, and what the optimizer remembers of them. Gives the note of
    /// [`Self::choose`].
    pub fn restore_training(
        &mut self,
        model: &Model,
        optimizer: &Optimizer,
    ) -> Result<Option<String>> {
        self.rename_for(&positions(model))?;
        let (path, name) = (self.path.display(), optimizer.name());
        match self.notes.get("learn.optimizer") {
            None => bail!("{path} was saved without an optimizer"),
            Some(saved) => {
                ensure!(*saved == name, "{path} holds the state of {saved}, not of {name}")
            }
        }
        let (weights, lacking) = self.choose(model.holdings());
        let prefix = self.fitting_prefix(&weights)?;
        self.restore_part("", &optimizer_state(&weights, optimizer)?)?;
        self.restore_padding(model);
        self.copy_into(&weights, prefix).map(|()| lacking)
    }

    /// Overwrites tensors with those that were added under `prefix`.
    pub(super) fn restore_part(&self, prefix: &str, targets: &[(String, Tensor)]) -> Result<()> {
        self.check(targets, prefix)?;
        self.copy_into(targets, prefix)
    }

    fn check(&self, targets: &[(String, Tensor)], prefix: &str) -> Result<()> {
        let path = self.path.display();
        for (name, target) in targets {
            let Some(stored) = self.tensors.get(&format!("{prefix}{name}")) else {
                let some: Vec<&str> = self.tensors.keys().take(6).map(String::as_str).collect();
                bail!("{path} has no tensor `{name}`; its names include: {}", some.join(", "));
            };
            let (shape, wanted) = (stored.shape(), target.shape());
            ensure!(
                shape == wanted,
                "`{name}` has shape {shape:?} in {path}, but {wanted:?} in this model"
            );
            let fits = Device::Cpu.scope(|| stored.to(target.dtype()));
            fits.with_context(|| format!("`{name}` in {path}"))?;
        }
        Ok(())
    }

    fn copy_into(&self, targets: &[(String, Tensor)], prefix: &str) -> Result<()> {
        targets.iter().try_for_each(|(name, target)| {
            let stored = &self.tensors[&format!("{prefix}{name}")];
            target.set_content(&Device::Cpu.scope(|| stored.cast(target.dtype())?.content())?)
        })
    }
}

/// What a function has not used has no position, and goes by its own name.
pub fn positions(model: &Model) -> Positions {
    let pairs = model.used_state().into_iter().zip(model.state_by_position());
    let mut all = Positions::from_iter(pairs.map(|((own, _), (position, _))| (own, position)));
    let used: HashSet<String> = all.iter().map(|(own, _)| own.clone()).collect();
    let unused = model.holdings().into_iter().filter(|held| !used.contains(&held.name));
    all.extend(unused.map(|Held { name, .. }| (name.clone(), name)));
    all
}

/// Refuses a name that promises another format than safetensors.
pub(super) fn check_name(path: &Path) -> Result<()> {
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ensure!(
        !OTHER_FORMATS.split(' ').any(|other| other == ending),
        "cannot write this as a .{ending} file: it is saved as safetensors\n\
         help: call it {}, which PyTorch opens with safetensors.torch.load_file; one tensor can also be .npy, and a map of them .npz",
        path.with_extension("safetensors").file_name().unwrap_or_default().display()
    );
    Ok(())
}

fn optimizer_state(
    weights: &[(String, Tensor)],
    optimizer: &Optimizer,
) -> Result<Vec<(String, Tensor)>> {
    let mut state = Vec::new();
    for (name, parameter) in weights.iter().filter(|(_, tensor)| tensor.is_param()) {
        let State { controls, memories } = optimizer.state(parameter)?;
        state.push((format!("{OPTIMIZER}{name}.step"), controls.select(0, 0)?));
        let memories = optimizer.memories().into_iter().zip(memories);
        state.extend(memories.map(|(kind, memory)| (format!("{OPTIMIZER}{name}.{kind}"), memory)));
    }
    Ok(state)
}

fn encode(name: &str, tensor: &Tensor) -> Result<(Dtype, Vec<u8>)> {
    // The one tensor of a model that PyTorch keeps as a whole number.
    let dtype = if name.ends_with("num_batches_tracked") { DType::I64 } else { tensor.dtype() };
    Ok((TYPES[dtype as usize].1, tensor.cast(dtype)?.content()?.bytes))
}
