//! A compiled source file, ready to run.

use std::sync::Arc;

use super::bytecode::{Global, Kernel, KernelTemplate, Module, Span, Storage};
use crate::report::{Diagnostic, SourceText};

/// Cheap to clone. Clones share their `__device__` and `__constant__` variables on a machine.
#[derive(Clone, Debug)]
pub struct Program(Arc<Module>);

impl Program {
    pub(super) fn new(module: Module) -> Self {
        Self(Arc::new(module))
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.0.kernels
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels().iter().find(|kernel| kernel.name == name)
    }

    pub fn templates(&self) -> &[KernelTemplate] {
        &self.0.templates
    }

    /// The `__constant__`, `__device__` and `__managed__` variables.
    pub fn symbols(&self) -> impl Iterator<Item = &Global> {
        self.0.globals.iter().filter(|global| {
            matches!(global.storage, Storage::Constant | Storage::Device | Storage::Managed)
        })
    }

    pub fn has_main(&self) -> bool {
        self.0.entry.is_some()
    }

    /// What the compiler had to say, short of refusing the program.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }

    /// The file that a span lies in.
    pub fn source(&self, span: Span) -> &Arc<SourceText> {
        &self.0.files[span.file as usize].source
    }

    pub fn text(&self, span: Span) -> &str {
        self.source(span).text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }
}
