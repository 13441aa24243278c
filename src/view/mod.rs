//! Draws report values as terminal text, Markdown and pictures.
