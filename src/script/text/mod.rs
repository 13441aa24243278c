//! Text and sequence models at the prompt.

mod words;

use super::Library;

pub fn register(library: &mut Library) {
    library
        .topic("Text", "Splitting sentences into words, numbering them, and scoring translations.");
    words::register(library);
}
