//! Lessons: their format, stepping through them, grading and progress.
