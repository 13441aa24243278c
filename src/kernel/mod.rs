//! A CUDA source as an object: its prototype, its arguments, and launches on a GPU or the simulator.

pub mod library;
