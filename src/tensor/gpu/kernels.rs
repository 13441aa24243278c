//! Kernels as handles. A command names the engine's, a generated one and a learner's alike.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Accelerator;
use crate::cuda::{self, Gpu, sources};
use crate::report::SourceText;
use crate::tensor::fusion::Design;

/// A kernel that one accelerator has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelId(u32);

/// All that it takes to load a kernel, in any process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub code: Code,
    /// The kernel's name in the compiled code.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    /// CUDA C++ that includes nothing of ours. Its kernels share one compilation.
    Source { name: String, text: String },
    /// A cubin or PTX, which only a card can run.
    Compiled(Vec<u8>),
}

impl Code {
    /// Puts a source's machine code in the kernel cache. Any error will come again from its loading.
    fn prepare(&self, card: &Gpu) {
        if let Self::Source { name, text } = self {
            cuda::compile(name, text, &cuda::Options::for_gpu(card)).ok();
        }
    }
}

impl Definition {
    /// An `extern "C"` kernel of a source.
    pub fn new(source: &SourceText, name: &str) -> Self {
        let code = Code::Source { name: source.name.clone(), text: source.text.clone() };
        Self { code, name: name.into() }
    }

    /// `kernel` of `kernels/engine/{file}.cu`.
    pub(super) fn of_engine(file: &str, kernel: &str) -> Result<Self> {
        Ok(Self::new(&*sources::source(&format!("engine/{file}.cu"))?, kernel))
    }

    /// The positions of the parameters that are pointers to `const`. It reads the engine's plain
    /// way of declaring a kernel, and of any other finds none.
    fn only_read(&self) -> Vec<usize> {
        let Code::Source { text, .. } = &self.code else { return Vec::new() };
        let parameters = text.split("__global__").skip(1).find_map(|kernel| {
            let head = kernel.split_once('{')?.0.trim_end().strip_suffix(')')?;
            let (before, parameters) = head.rsplit_once('(')?;
            let is_plain = !parameters.contains(['<', '/', '#']);
            (is_plain && before.split_whitespace().last()? == self.name).then_some(parameters)
        });
        let is_read = |own: &str| own.trim_start().starts_with("const ") && own.contains('*');
        let parameters = parameters.unwrap_or_default().split(',').enumerate();
        parameters.filter(|(_, own)| is_read(own)).map(|(position, _)| position).collect()
    }
}

#[derive(Default)]
pub struct Kernels {
    count: Cell<u32>,
    /// By file and name.
    engine: RefCell<FxHashMap<(&'static str, &'static str), KernelId>>,
    /// By name and settings.
    variants: RefCell<FxHashMap<(&'static str, Vec<usize>), KernelId>>,
    /// What a profile calls each.
    names: RefCell<FxHashMap<KernelId, String>>,
    generated: RefCell<FxHashMap<Design, KernelId>>,
    only_read: RefCell<FxHashMap<KernelId, Rc<[usize]>>>,
    /// Those that the launcher has yet to be given.
    unloaded: RefCell<FxHashMap<KernelId, Definition>>,
}

/// `kernels/engine/{file}.cu`, with a macro defined for each setting.
pub fn engine_source(file: &str, settings: &[(&str, usize)]) -> Result<Arc<SourceText>> {
    sources::configured(&format!("engine/{file}.cu"), settings)
}

impl Accelerator {
    /// A kernel of the engine's, which is compiled when it is first run. Each call gives a new handle.
    fn declare(&self, definition: Definition) -> KernelId {
        let kernel = self.new_kernel(&definition);
        self.kernels.only_read.borrow_mut().insert(kernel, definition.only_read().into());
        self.kernels.unloaded.borrow_mut().insert(kernel, definition);
        kernel
    }

    /// Loads those of these kernels that are new. For a card, they are compiled side by side.
    pub(super) fn load(&self, kernels: impl IntoIterator<Item = KernelId>) -> Result<()> {
        let mut unloaded = self.kernels.unloaded.borrow_mut();
        if unloaded.is_empty() {
            return Ok(());
        }
        let with_code = |kernel| Some((kernel, unloaded.get(&kernel)?.clone()));
        let needed: FxHashMap<_, _> = kernels.into_iter().filter_map(with_code).collect();
        if let Some(card) = self.card.filter(|_| needed.len() > 1) {
            let codes: FxHashSet<&Code> = needed.values().map(|own| &own.code).collect();
            Vec::from_iter(codes)
                .into_par_iter()
                .with_max_len(1)
                .for_each(|code| code.prepare(card));
        }
        for (kernel, definition) in needed {
            self.launcher.load(kernel, &definition)?;
            unloaded.remove(&kernel);
        }
        Ok(())
    }

    /// Compiles and loads a kernel that may touch more than its parameters say.
    pub(super) fn load_untrusted(&self, definition: &Definition) -> Result<KernelId> {
        self.revive()?;
        let kernel = self.new_kernel(definition);
        self.launcher.load(kernel, definition).map(|()| kernel)
    }

    fn new_kernel(&self, definition: &Definition) -> KernelId {
        let kernel = KernelId(self.kernels.count.replace(self.kernels.count.get() + 1));
        let name = match &definition.code {
            Code::Source { name: file, .. } => {
                format!("{} in {}", definition.name, file.trim_start_matches("kernels/"))
            }
            Code::Compiled(_) => definition.name.clone(),
        };
        self.kernels.names.borrow_mut().insert(kernel, name);
        kernel
    }

    /// See [`Definition::only_read`]. `None` for an untrusted kernel.
    pub(super) fn only_read_by(&self, kernel: KernelId) -> Option<Rc<[usize]>> {
        self.kernels.only_read.borrow().get(&kernel).cloned()
    }

    pub(super) fn kernel_name(&self, kernel: KernelId) -> String {
        self.kernels.names.borrow().get(&kernel).cloned().unwrap_or_default()
    }

    /// The kernel of a design, which is written and compiled the first time.
    pub(in crate::tensor) fn generated(
        &self,
        design: Design,
        write: impl FnOnce() -> Result<Definition>,
    ) -> Result<KernelId> {
        if let Some(&known) = self.kernels.generated.borrow().get(&design) {
            return Ok(known);
        }
        let kernel = self.declare(write()?);
        self.kernels.generated.borrow_mut().insert(design, kernel);
        Ok(kernel)
    }

    /// One of the engine's kernels, compiled for these settings. See [`engine_source`].
    pub fn engine_variant(
        &self,
        file: &str,
        name: &'static str,
        settings: &[(&str, usize)],
    ) -> Result<KernelId> {
        let key = (name, settings.iter().map(|&(_, value)| value).collect());
        if let Some(&known) = self.kernels.variants.borrow().get(&key) {
            return Ok(known);
        }
        let kernel = self.declare(Definition::new(&*engine_source(file, settings)?, name));
        self.kernels.variants.borrow_mut().insert(key, kernel);
        Ok(kernel)
    }

    /// `name` of `kernels/engine/{file}.cu`.
    pub fn engine_kernel(&self, file: &'static str, name: &'static str) -> Result<KernelId> {
        if let Some(&known) = self.kernels.engine.borrow().get(&(file, name)) {
            return Ok(known);
        }
        let kernel = self.declare(Definition::of_engine(file, name)?);
        self.kernels.engine.borrow_mut().insert((file, name), kernel);
        Ok(kernel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pointers_to_const_count_as_read() -> Result<()> {
        assert_eq!(Definition::of_engine("update", "update")?.only_read(), [3, 4]);
        assert_eq!(
            Definition::of_engine("attention/forward", "attention")?.only_read(),
            [2, 3, 4, 5]
        );
        Ok(())
    }
}
