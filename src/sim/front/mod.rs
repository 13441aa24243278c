//! The compiler: CUDA C++ source to bytecode.

use std::sync::Arc;

use super::CompileOptions;
use super::bytecode::Module;
use crate::report::{Diagnostic, Diagnostics, Kind, SourceText};

pub fn compile(
    _source: &Arc<SourceText>,
    _options: &CompileOptions,
) -> Result<Module, Diagnostics> {
    Err(Diagnostic::error(Kind::Unsupported, "this build has no CUDA front end").into())
}
