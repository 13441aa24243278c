//! Lessons: their format, playing them, grading exercises and keeping progress.

pub mod lesson;
