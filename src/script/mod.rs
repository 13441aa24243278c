//! The prompt's language: Rhai, with one file of bindings a topic.
