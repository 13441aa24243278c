//! Tensors at the prompt, under PyTorch's names.

#[cfg(test)]
mod composed_tests;
mod convert;
mod create;
mod elementwise;
mod format;
mod gradients;
mod index;
mod inspect;
mod losses;
mod operators;
mod products;
mod reductions;
mod scatter;
mod shapes;
mod sparse;
#[cfg(test)]
mod spellings_tests;
mod spreads;
#[cfg(test)]
mod tests;
mod types;
#[cfg(test)]
mod types_tests;

pub use convert::{Plain, exact_number};
pub use format::{columns, set_columns};

use crate::language::Library;

pub fn register(library: &mut Library) {
    library.pure(convert::register);
    library.pure(operators::register);
    library.pure(index::register);
    library.pure(create::register);
    library.pure(inspect::register);
    library.pure(types::register);
    library.pure(shapes::register);
    library.pure(scatter::register);
    library.pure(elementwise::register);
    library.pure(products::register);
    library.pure(reductions::register);
    gradients::register(library);
    library.pure(losses::register);
    sparse::register(library);
}
