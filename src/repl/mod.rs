//! The interactive prompt: line editing and commands.
