//! Shows a wrong value among its neighbours, with the inputs that it came from.

use std::collections::BTreeSet;

use super::values::{Graded, Mismatch, Numbers};
use crate::course::lesson::Exercise;
use crate::course::words_in;
use crate::language::Interpreter;
use crate::report::{Diagnostic, MOST_ROWS};
use crate::tensor::Tensor;

/// An input that is not numbers is shown if its text is no longer than this.
const LONGEST_TEXT: usize = 240;
/// What a screen of 80 by 24 leaves to a finding's notes, and to the whole finding. After it come
/// the advice on `:debug`, and the prompt or the lines of `:watch`.
const NOTE_COLUMNS: usize = 75;
const FEEDBACK_LINES: usize = 20;
/// With fewer rows than this, a wrong value has no neighbours above and below.
const FEWEST_ROWS: usize = 3;

/// Script that makes `randn` and `rand` draw small whole numbers, which can be followed by hand.
pub fn whole_draws() -> String {
    let mut script = String::new();
    for shape in ["a", "a, b", "a, b, c", "a, b, c, d"] {
        let draw = |low, high| format!("randint({low}, {high}, zeros({shape}).shape).float()");
        // A zero would hide what it is multiplied by.
        script += &format!("fn randn({shape}) {{ let x = {}; x + (x >= 0) }}\n", draw(-4, 9));
        script += &format!("fn rand({shape}) {{ {} }}\n", draw(0, 2));
    }
    script
}

/// How many lines an example may add to a finding, for all of it to fit on the screen.
pub fn room_in(found: &Diagnostic) -> usize {
    FEEDBACK_LINES.saturating_sub(lines_taken([found.to_string()].iter().chain(&found.notes)))
}

fn lines_taken(notes: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    notes.into_iter().map(|note| textwrap::wrap(note.as_ref(), NOTE_COLUMNS).len()).sum()
}

/// The values that an answer is handed, as they were before it ran.
pub struct Inputs(Vec<(String, Input)>);

enum Input {
    Numbers(Numbers),
    Text(String),
}

impl Inputs {
    /// The variables that the test names where it uses the answer. Those that only serve to work
    /// out the right result are the grader's own, and the case already gives its sizes.
    pub fn read(interpreter: &Interpreter, exercise: &Exercise, case: &str) -> Self {
        let uses = exercise.expect.keys().chain(&exercise.compare);
        let graded = Vec::from_iter(uses.filter(|text| text.contains('(')));
        let mut names: Vec<String> = Vec::new();
        for text in [&exercise.run].into_iter().chain(graded) {
            names.extend(words_in(text).map(String::from));
        }
        // A closure means nothing without the variables that it uses.
        let closure = |name: &str| interpreter.get(name).and(interpreter.function_source(name));
        for source in Vec::from_iter(names.iter().filter_map(|name| closure(name))) {
            names.extend(words_in(&source).map(String::from));
        }
        let is_in_case = |name: &str, text: &str| {
            case.split(';').any(|part| part.trim() == format!("{name} = {text}"))
        };
        let read = |name: &str| {
            let value = interpreter.get(name)?;
            if let Some(source) = closure(name) {
                return Some(Input::Text(source));
            }
            let text = || interpreter.text(&value).ok();
            match Graded::read(interpreter, &value).ok()? {
                Graded::Numbers(numbers) if numbers.is_unwritten() => None,
                _ if !value.is::<Tensor>() && is_in_case(name, &text()?) => None,
                Graded::Numbers(numbers) => Some(Input::Numbers(numbers)),
                Graded::List(items) if items.is_empty() => None,
                Graded::List(_) | Graded::Map(_) => {
                    Some(Input::Text(format!("{name} = {}", text()?)))
                }
                Graded::Other(_) => None,
            }
        };
        let mut seen = BTreeSet::new();
        names.retain(|name| seen.insert(name.clone()));
        Self(names.into_iter().filter_map(|name| Some((name.clone(), read(&name)?))).collect())
    }

    /// A note for each input that is small or lines up with the result, and then one for the result.
    /// To fit in `room` lines it shows fewer rows, and then goes without the tallest inputs.
    pub fn notes(&self, mismatch: &Mismatch, room: usize) -> Vec<String> {
        let note = |(name, input): &(String, Input), rows| match input {
            Input::Text(text) => (text.len() <= LONGEST_TEXT).then(|| format!("input: {text}")),
            Input::Numbers(numbers) => {
                numbers.shown(&format!("input: {name}"), mismatch.place(), rows)
            }
        };
        let mut inputs = Vec::from_iter(&self.0);
        loop {
            let draw = |rows| {
                let inputs = inputs.iter().filter_map(|input| note(input, rows));
                Vec::from_iter(inputs.chain(mismatch.picture(rows)))
            };
            let fits = |notes: &Vec<String>| lines_taken(notes) <= room;
            if let Some(notes) = (FEWEST_ROWS..=MOST_ROWS).rev().map(draw).find(fits) {
                return notes;
            }
            let height = |&at: &usize| lines_taken(note(inputs[at], FEWEST_ROWS));
            let Some(tallest) = (0..inputs.len()).max_by_key(height) else {
                return draw(FEWEST_ROWS);
            };
            inputs.remove(tallest);
        }
    }
}
