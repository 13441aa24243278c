//! A CUDA C++ compiler and a machine that runs it, with checks and counters.
