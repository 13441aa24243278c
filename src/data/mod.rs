//! Data sets as plain host memory: the embedded samples, file formats, downloads and the store.
//!
//! Start at `dataset`, which says what a set is. `import` follows a learner's path through `files`
//! and `formats` into the `store`. `catalogue` lists the sets that have names, and `download`
//! fetches them. `pretrained` does the same for published models.

mod archive;
pub mod catalogue;
mod dataset;
mod download;
mod fetchable;
mod files;
mod formats;
mod import;
mod listing;
pub mod numpy;
mod part;
pub mod picture;
mod picture_sets;
mod prepare;
pub mod pretrained;
mod store;
pub mod tensor_file;
mod tensors;
pub mod text;

use anyhow::Result;

pub use dataset::{Column, Dataset, MOST_CLASSES, Source, Split, Values, is_label};
pub use fetchable::Fetchable;
pub use files::{Files, Member};
pub use formats::ReadOptions;
pub use import::{import, read};
pub use listing::{describe, list, summary};
use part::Part;
pub use store::{Earlier, NewerFormat, Store};

/// The set of this name as it was fetched or imported, or else its embedded sample.
pub fn load(name: &str) -> Result<Dataset> {
    let store = Store::usual();
    match store.load(name)? {
        Some(stored) => Ok(stored),
        None => catalogue::require(name, &store.names())?.embedded(),
    }
}

/// Whether [`load`] has something to give.
pub fn is_here(name: &str) -> bool {
    let is_built_in =
        |entry: &catalogue::Entry| !matches!(entry.built_in, catalogue::BuiltIn::SeeAlso(_));
    Store::usual().has(name) || catalogue::find(name).is_some_and(is_built_in)
}
