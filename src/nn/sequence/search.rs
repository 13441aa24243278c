//! Beam search: keeps the few likeliest beginnings of each translation, and extends them together.
//! A beam of width 1 is greedy decoding.

use anyhow::Result;

use crate::data::text::vocabulary::{END, PADDING, START};
use crate::system::interrupt;

/// A translation, whole or under way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hypothesis {
    /// Without the start and end marks.
    pub words: Vec<usize>,
    /// For each word, the weight that it gave to each source word.
    pub attention: Vec<Vec<f32>>,
    pub log_probability: f32,
    has_ended: bool,
    /// Which of the decoder's rows held the beginning that this one continues.
    parent: usize,
}

/// What the decoder says about the next word of one row.
pub struct Choices {
    /// The likeliest ids, with the logarithms of their probabilities.
    pub best: Vec<(usize, f32)>,
    pub attention: Vec<f32>,
}

/// Finds a translation for each sentence, of at most `limits[sentence]` words.
///
/// The decoder has `width` rows a sentence. `advance` is given, for each row, the row whose state
/// it takes over and the word to read, and answers with each row's choices.
pub fn search(
    limits: &[usize],
    width: usize,
    mut advance: impl FnMut(&[usize], &[usize]) -> Result<Vec<Choices>>,
) -> Result<Vec<Hypothesis>> {
    let start = |sentence| vec![Hypothesis { parent: sentence * width, ..Hypothesis::default() }];
    let mut beams: Vec<Vec<Hypothesis>> = (0..limits.len()).map(start).collect();
    while beams.iter().flatten().any(|hypothesis| !hypothesis.has_ended) {
        interrupt::check()?;
        // A beam that is not full repeats itself in its spare rows.
        let rows = || beams.iter().flat_map(|beam| beam.iter().cycle().take(width));
        let parents: Vec<usize> = rows().map(|row| row.parent).collect();
        let words: Vec<usize> = rows().map(|row| *row.words.last().unwrap_or(&START)).collect();
        let choices = advance(&parents, &words)?;
        for (sentence, beam) in beams.iter_mut().enumerate() {
            *beam = extend(beam, &choices, sentence * width, width, limits[sentence]);
        }
    }
    // Every word lowers the probability, so the winner is judged by its average word.
    let mean = |one: &Hypothesis| one.log_probability / (one.words.len() + 1) as f32;
    let best = |beam: Vec<Hypothesis>| beam.into_iter().max_by(|a, b| mean(a).total_cmp(&mean(b)));
    Ok(beams.into_iter().map(|beam| best(beam).unwrap_or_default()).collect())
}

/// The `width` likeliest ways to go on by one word. What has ended competes as it is.
fn extend(
    beam: &[Hypothesis],
    choices: &[Choices],
    first_row: usize,
    width: usize,
    limit: usize,
) -> Vec<Hypothesis> {
    let mut candidates = Vec::new();
    for (row, before) in (first_row..).zip(beam) {
        if before.has_ended {
            candidates.push((before.log_probability, row, END));
            continue;
        }
        let words = choices[row].best.iter().filter(|(word, _)| ![PADDING, START].contains(word));
        candidates.extend(words.map(|&(word, cost)| (before.log_probability + cost, row, word)));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let grow = |&(log_probability, row, word): &(f32, usize, usize)| {
        let mut next = Hypothesis { log_probability, parent: row, ..beam[row - first_row].clone() };
        if word != END {
            next.words.push(word);
            next.attention.push(choices[row].attention.clone());
        }
        next.has_ended = word == END || next.words.len() >= limit;
        next
    };
    candidates.iter().take(width).map(grow).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Word 4 looks best at first but leads nowhere sure; word 5 is followed by a sure 6.
    /// Each row's state is its history, which shows whether states follow their hypotheses.
    fn decode(limits: &[usize], width: usize) -> Vec<Hypothesis> {
        let mut histories = vec![Vec::new(); limits.len() * width];
        let advance = |parents: &[usize], words: &[usize]| {
            let read =
                |(&parent, &word): (&usize, &usize)| [&histories[parent][..], &[word]].concat();
            histories = parents.iter().zip(words).map(read).collect();
            let choices = |history: &Vec<usize>| {
                let best: &[(usize, f32)] = match history[..] {
                    [START] => &[(PADDING, 0.4), (4, 0.35), (5, 0.25)],
                    [START, 4] => &[(7, 0.4), (8, 0.3), (9, 0.3)],
                    [START, 5] => &[(6, 1.0)],
                    _ => &[(END, 1.0)],
                };
                let best = best.iter().map(|&(word, chance)| (word, chance.ln())).collect();
                Choices { best, attention: vec![history.len() as f32] }
            };
            Ok(histories.iter().map(choices).collect())
        };
        search(limits, width, advance).unwrap()
    }

    #[test]
    fn a_beam_finds_what_greed_misses() {
        assert_eq!(decode(&[9], 1)[0].words, [4, 7]);
        for width in [2, 7] {
            let found = decode(&[1, 9], width);
            assert_eq!((&found[0].words[..], &found[1].words[..]), (&[4][..], &[5, 6][..]));
            assert_eq!(found[1].attention, [[1.0], [2.0]]);
            assert!((found[1].log_probability - 0.25f32.ln()).abs() < 1e-6);
        }
    }
}
