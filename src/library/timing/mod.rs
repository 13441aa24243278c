//! Timing at the prompt: the ladders, any expression, and launches, measured or estimated.

mod estimate;
pub mod expression;
pub mod ladders;
pub mod launch;
mod standing;

use crate::language::Library;

pub fn register(library: &mut Library) {
    library.topic(
        "Timing",
        "The figures behind `:time`, as values. A ladder's times are in microseconds. The ladders are `twice`, \
         `blocks`, `fusion`, `add`, `copy`, `transpose`, `sum`, `scan`, `histogram`, `matmul`, \
         `particles`, `nbody`, `diffusion`, `life`, `softmax`, `layernorm`, `bf16` and `attention`.",
    );
    expression::register(library);
    ladders::register(library);
    standing::register(library);
    estimate::register(library);
}
