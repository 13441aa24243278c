//! A CUDA source as an object: its prototype, its arguments and its launches.
