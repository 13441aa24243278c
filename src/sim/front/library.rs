//! The built-in headers: the C, C++ and CUDA libraries, written in C++ under `headers/`.
//!
//! They are preprocessed and outlined once a process. A compilation reads a declaration only when
//! it looks its name up, so every header is always available and an unused one costs nothing.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::error::{Error, Result};
use super::lex::{Name, Token};
use super::outline::{self, Shape};
use super::preprocess::{Macros, Preprocessor};
use super::source::{Sources, Span};
use super::unit::Tokens;

/// Headers whose functions run on both sides, unless they say `__device__` or `__host__`.
const FOR_BOTH_SIDES: [&str; 11] = [
    include_str!("headers/base.h"),
    include_str!("headers/math.h"),
    include_str!("headers/vector_types.h"),
    include_str!("headers/device.h"),
    include_str!("headers/rounding.h"),
    include_str!("headers/half.h"),
    include_str!("headers/cooperative_groups.h"),
    include_str!("headers/curand_kernel.h"),
    include_str!("headers/type_traits.h"),
    include_str!("headers/utility.h"),
    include_str!("headers/algorithm.h"),
];

const FOR_THE_HOST: [&str; 13] = [
    include_str!("headers/libc.h"),
    include_str!("headers/vector.h"),
    include_str!("headers/containers.h"),
    include_str!("headers/posix.h"),
    include_str!("headers/string.h"),
    include_str!("headers/iostream.h"),
    include_str!("headers/chrono.h"),
    include_str!("headers/random.h"),
    include_str!("headers/memory.h"),
    include_str!("headers/map.h"),
    include_str!("headers/complex.h"),
    include_str!("headers/guides.h"),
    crate::sim::host::CUDA_RUNTIME_API,
];

/// Headers that `#include` accepts, since what programs use of them is built in.
const HEADER_NAMES: &str = "algorithm array assert.h bits/stdc++.h cassert cctype cerrno cfloat \
    chrono cinttypes climits cmath cooperative_groups.h cooperative_groups/reduce.h \
    cooperative_groups/scan.h cstddef \
    cstdint cstdio cstdlib cstring ctime ctype.h cuComplex.h cuda.h cuda_bf16.h cuda_fp16.h \
    cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h \
    device_functions.h device_launch_parameters.h driver_types.h errno.h exception float.h fstream \
    functional initializer_list inttypes.h iomanip ios iostream istream iterator limits limits.h \
    malloc.h map math.h math_constants.h math_functions.h memory memory.h numeric ostream queue random \
    set sstream stack stdbool.h stddef.h stdexcept stdint.h stdio.h stdlib.h string string.h sys/time.h \
    sys/types.h time.h type_traits unistd.h unordered_map unordered_set utility vector \
    vector_functions.h vector_types.h curand_kernel.h tuple complex deque optional bitset \
    omp.h nvToolsExt.h nvtx3/nvToolsExt.h cuda_pipeline.h cuda_pipeline_primitives.h strings.h";

/// How the names and headers of libraries that the simulator lacks begin.
const OTHER_LIBRARIES: [(&str, &str); 22] = [
    ("cublas", "cuBLAS"),
    ("cudnn", "cuDNN"),
    ("cufft", "cuFFT"),
    ("curand", "cuRAND"),
    ("cusparse", "cuSPARSE"),
    ("cusolver", "cuSOLVER"),
    ("cutlass", "CUTLASS"),
    ("thrust", "Thrust"),
    ("cub/", "CUB"),
    ("nvcuda", "tensor cores"),
    ("mma.h", "tensor cores"),
    ("nccl", "NCCL"),
    ("nvtx", "NVTX"),
    ("opencv", "OpenCV"),
    ("mpi_", "MPI"),
    ("mpi.h", "MPI"),
    ("omp_", "OpenMP"),
    ("omp.h", "OpenMP"),
    ("pthread", "threads"),
    ("cudatexture", "textures"),
    ("tex2d", "textures"),
    ("tex1d", "textures"),
];

pub fn has_header(name: &str) -> bool {
    HEADER_NAMES.split(' ').any(|known| known == name)
}

/// The text that including a header adds, for the few that are not simply always there.
pub fn header_on_request(name: &str) -> Option<&'static str> {
    match name {
        "assert.h" | "cassert" => Some("#ifdef NDEBUG\n#define assert(...) ((void)0)\n#endif"),
        "helper_cuda.h" | "helper_functions.h" | "helper_timer.h" => {
            Some(include_str!("headers/helper_cuda.h"))
        }
        _ => None,
    }
}

/// The library outside the simulator that a name or a header belongs to.
pub fn owner_of(name: &str) -> Option<&'static str> {
    let name = name.to_ascii_lowercase();
    OTHER_LIBRARIES.iter().find(|(start, _)| name.starts_with(start)).map(|(_, owner)| *owner)
}

/// The declarations of one namespace, by the names that they declare.
#[derive(Default)]
pub struct Namespace {
    pub declarations: FxHashMap<Name, Vec<Tokens>>,
    pub namespaces: FxHashMap<Name, Namespace>,
}

pub struct Library {
    pub tokens: Vec<Token>,
    /// Where the tokens of [`FOR_THE_HOST`] begin.
    pub host_start: usize,
    pub macros: Macros<'static>,
    pub root: Namespace,
}

pub fn get() -> Result<&'static Library> {
    static LIBRARY: LazyLock<Result<Library>> = LazyLock::new(build);
    LIBRARY.as_ref().map_err(Error::clone)
}

fn build() -> Result<Library> {
    let mut sources = Sources::default();
    let mut preprocessor = Preprocessor::new(&mut sources, Macros::default(), None);
    FOR_BOTH_SIDES.iter().try_for_each(|text| preprocessor.read_built_in(text))?;
    let host_start = preprocessor.output.len();
    FOR_THE_HOST.iter().try_for_each(|text| preprocessor.read_built_in(text))?;
    let tokens = preprocessor.take_output();
    let mut root = Namespace::default();
    root.outline(&tokens, 0)?;
    Ok(Library { tokens, host_start, macros: preprocessor.macros.own(), root })
}

impl Namespace {
    /// Files the declarations from `at` to the end of the namespace, and returns where that is.
    fn outline(&mut self, tokens: &[Token], mut at: usize) -> Result<usize> {
        while let Some(first) = tokens.get(at).filter(|token| token.text != "}") {
            if first.text == "namespace" {
                let inner = self.namespaces.entry(tokens[at + 1].text).or_default();
                at = inner.outline(tokens, at + 3)? + 1;
                continue;
            }
            let Some(found) = outline::declaration(tokens, at) else {
                let start = super::lex::spell(&tokens[at..tokens.len().min(at + 12)]);
                return Err(Error::new(Span::BUILT_IN, format!("a header is broken at `{start}`")));
            };
            let own = &tokens[at..found.end];
            let mut names = vec![found.name];
            if found.shape == Shape::Class {
                names.extend(names_beside_tag(own));
            }
            names.dedup();
            for name in names {
                self.declarations
                    .entry(name)
                    .or_default()
                    .push(Tokens { start: at, end: found.end });
            }
            at = found.end;
        }
        Ok(at)
    }
}

/// The names that come with a struct or an enum: one declared after its `}`, and enumerators.
fn names_beside_tag(tokens: &[Token]) -> impl Iterator<Item = Name> {
    let is_enum = tokens.iter().take(2).any(|token| token.text == "enum");
    tokens.windows(3).enumerate().filter_map(move |(index, around)| {
        let is_last = index + 3 == tokens.len() && around[0].text == "}";
        let is_enumerator = is_enum && matches!(around[0].text, "{" | ",");
        (around[1].is_identifier() && (is_last || is_enumerator)).then_some(around[1].text)
    })
}
