//! Operations on pictures.
