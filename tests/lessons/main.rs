//! Playing a lesson, grading its exercises, and the tools for teachers.

mod answering;
#[path = "../common/mod.rs"]
mod common;
mod confinement;
mod exercises;
mod handouts;
mod headers;
mod marking;
mod notebooks;
mod playing;
mod teachers;

use std::fs;

use common::{Home, Run};

/// A home with the lesson of `tests/fixtures/lesson-v1` in it, changed by these replacements.
fn home_with(replacements: &[(&str, &str)]) -> Home {
    let home = Home::new();
    for file in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/lesson-v1")).unwrap()
    {
        let file = file.unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        let text = replacements.iter().fold(text, |text, (old, new)| text.replace(old, new));
        home.write(&format!("mine/sample/{}", file.file_name().display()), text);
    }
    home
}

fn study(home: &Home, lines: &str) -> Run {
    home.run(&["--lessons", "mine", "-c", &format!(":lesson sample\n{lines}")])
}
