//! Damaged programs must compile or be refused at a place, and never crash the compiler.
//!
//! `LEARN_FUZZ=N` tries N of them. What that finds belongs in `tests/compile-errors`.

use fastrand::Rng;

use super::{cases, compile};
use crate::sim::front::lex;

const STRANGERS: [&str; 40] = [
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    ";",
    ",",
    "::",
    "...",
    "*",
    "&",
    "=",
    "~",
    ":",
    ".",
    "auto",
    "void",
    "template",
    "typename",
    "struct",
    "operator",
    "const",
    "static",
    "this",
    "0",
    "-1",
    "4000000000",
    "\"",
    "\n#",
    "\n#if",
    "##",
    "“",
    "<<<",
    "__shared__",
    "virtual",
    "[]",
    "{}",
];

/// Swaps, drops, repeats or inserts a few tokens.
fn damage(text: &str, random: &mut Rng) -> String {
    let ends: Vec<usize> =
        lex::tokenize(text, 0).unwrap().iter().map(|token| token.span.end as usize).collect();
    let starts = std::iter::once(0).chain(ends.iter().copied());
    let mut pieces: Vec<&str> = starts.zip(&ends).map(|(start, &end)| &text[start..end]).collect();
    for _ in 0..random.usize(1..=2) {
        if pieces.is_empty() {
            break;
        }
        let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
        let is_word = |piece: &str| piece.ends_with(char::is_alphanumeric);
        match random.u8(..8) {
            0 => pieces.swap(here, there),
            1 => drop(pieces.drain(here..pieces.len().min(here + random.usize(1..4)))),
            2 => pieces.insert(here, pieces[there]),
            3 => pieces.truncate(here),
            4 => pieces[here] = STRANGERS[random.usize(..STRANGERS.len())],
            5 => pieces.insert(here, STRANGERS[random.usize(..STRANGERS.len())]),
            // One word for another often still parses, and so reaches the later passes.
            _ => {
                let [here, there] = [here, there].map(|from| {
                    (from..pieces.len()).find(|&at| is_word(pieces[at])).unwrap_or(from)
                });
                pieces[here] = pieces[there];
            }
        }
    }
    pieces.concat()
}

#[test]
fn damaged_programs_never_crash_the_compiler() {
    let originals = [cases("language"), cases("compile-errors")].concat();
    let originals: Vec<_> = originals
        .into_iter()
        .map(|(_, _, text)| text)
        .filter(|text| lex::tokenize(text, 0).is_ok())
        .collect();
    let weights: Vec<usize> = originals
        .iter()
        .enumerate()
        .flat_map(|(index, text)| vec![index; 1 + text.len() / 200])
        .collect();
    let mut crashes = Vec::new();
    for seed in 0..std::env::var("LEARN_FUZZ").map_or(300, |count| count.parse().unwrap()) {
        let mut random = Rng::with_seed(seed);
        let text = damage(&originals[weights[random.usize(..weights.len())]], &mut random);
        match std::panic::catch_unwind(|| compile("damaged.cu", &text).err()) {
            Ok(Some(error))
                if error
                    .labels
                    .first()
                    .is_none_or(|label| label.source.text.get(label.bytes.clone()).is_none()) =>
            {
                crashes.push(format!("seed {seed} has no place: {error}"));
            }
            Ok(_) => {}
            Err(_) => crashes.push(format!("seed {seed} crashes")),
        }
    }
    assert!(crashes.is_empty(), "{crashes:#?}");
}
