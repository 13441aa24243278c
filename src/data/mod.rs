//! Data sets as plain host memory: the embedded samples, file formats, downloads and the store.

pub mod catalogue;
mod dataset;
mod files;
pub mod text;

pub use dataset::{Column, Dataset, Source, Split, Values};
pub use files::{Files, Member};
