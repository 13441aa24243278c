//! Timing: the method, and the operations that `:time` compares.
