//! NVIDIA's libraries: finding them, compiling with NVRTC, and driving the card.

mod launch;

pub use launch::{Arg, LaunchShape};
