//! Data sets and their file formats.
