//! Operations on sequences.
