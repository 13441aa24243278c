//! The translation data set: sentence pairs, split three ways and turned into ids.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::pairs::{self, Pair};
use super::vocabulary::{END, START, Vocabulary};
use super::{english, id_column, japanese, read_each, unpack};
use crate::data::{Dataset, Files, Split};

const SAMPLE: &[u8] = include_bytes!("../../../assets/data/tanaka/pairs.tsv.xz");
/// Pairs with more tokens than this on either side are left out.
const LONGEST_SENTENCE: usize = 16;
const VOCABULARY_SIZE: usize = 10_000;

struct Example<'a> {
    pair: &'a Pair,
    source: Vec<String>,
    target: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Train,
    Validation,
    Test,
}

impl Part {
    /// A checksum decides, so a sentence stays on its side however the corpus is cut or ordered.
    fn of(pair: &Pair) -> Self {
        match crc32fast::hash(pair.english.as_bytes()) % 100 {
            0 => Self::Test,
            1 => Self::Validation,
            _ => Self::Train,
        }
    }
}

pub fn read(files: &Files) -> Result<Dataset> {
    let pairs: Vec<_> =
        read_each(files, pairs::parse)?.into_iter().flat_map(|file| file.1).collect();
    build(&pairs, &files.origin)
}

pub fn sample() -> Result<Dataset> {
    // Splitting its sentences takes about a second, and the result is cheap to share.
    static BUILT: OnceLock<Dataset> = OnceLock::new();
    if let Some(built) = BUILT.get() {
        return Ok(built.clone());
    }
    let built = build(&pairs::parse(&unpack(SAMPLE)?, "the sample")?, "the sample")?;
    Ok(BUILT.get_or_init(|| built).clone())
}

fn build(pairs: &[Pair], origin: &str) -> Result<Dataset> {
    let examples = short_distinct_examples(pairs)?;
    let part = |part| -> Vec<&Example> {
        examples.iter().filter(|example| Part::of(example.pair) == part).collect()
    };
    let (mut train, validation, test) =
        (part(Part::Train), part(Part::Validation), part(Part::Test));
    // One Japanese sentence often has several translations; none may be seen in training.
    let held_out: FxHashSet<&str> =
        validation.iter().chain(&test).map(|example| example.pair.japanese.as_str()).collect();
    train.retain(|example| !held_out.contains(example.pair.japanese.as_str()));
    ensure!(
        !train.is_empty(),
        "{origin} leaves no pair to train on: each side may have at most {LONGEST_SENTENCE} words"
    );

    let source = Vocabulary::count(train.iter().map(|row| &row.source[..]), VOCABULARY_SIZE);
    let target = Vocabulary::count(train.iter().map(|row| &row.target[..]), VOCABULARY_SIZE);
    Ok(Dataset {
        train: encode(&train, &source, &target)?,
        validation: encode(&validation, &source, &target)?,
        test: encode(&test, &source, &target)?,
        vocabularies: vec![source.words().clone(), target.words().clone()],
        ..Dataset::default()
    })
}

fn short_distinct_examples(pairs: &[Pair]) -> Result<Vec<Example<'_>>> {
    let mut seen = FxHashSet::default();
    let distinct: Vec<&Pair> = pairs.iter().filter(|&pair| seen.insert(pair)).collect();
    let sentences: Vec<&str> = distinct.iter().map(|pair| pair.japanese.as_str()).collect();
    let fits = |words: &[String]| (1..=LONGEST_SENTENCE).contains(&words.len());
    Ok(distinct
        .into_par_iter()
        .zip(japanese::tokenize_all(&sentences)?)
        .map(|(pair, source)| Example { pair, source, target: english::tokenize(&pair.english) })
        .filter(|example| fits(&example.source) && fits(&example.target))
        .collect())
}

/// Column 0 holds the Japanese ids; column 1 the English ids, between a start and an end mark.
fn encode(examples: &[&Example], source: &Vocabulary, target: &Vocabulary) -> Result<Split> {
    let inputs = examples.iter().map(|example| source.encode(&example.source));
    let marked =
        |example: &&Example| [&[START], &target.encode(&example.target)[..], &[END]].concat();
    let mut split = Split::new(vec![id_column(inputs), id_column(examples.iter().map(marked))])?;
    split.texts = vec![
        examples.iter().map(|example| example.pair.japanese.clone()).collect(),
        examples.iter().map(|example| example.pair.english.clone()).collect(),
    ];
    Ok(split)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An English sentence whose checksum sends it to this part.
    fn sentence_for(part: Part) -> String {
        let pair = |n| Pair { japanese: String::new(), english: format!("Cat {n}.") };
        (0..).map(pair).find(|pair| Part::of(pair) == part).unwrap().english
    }

    #[test]
    fn repeated_long_and_leaking_pairs_are_dropped() -> Result<()> {
        let [train, validation, test] =
            [Part::Train, Part::Validation, Part::Test].map(sentence_for);
        let long = "犬と".repeat(9);
        let text = format!(
            "犬だ。\t{train}\n犬だ。\t{train}\n{long}\t{train}\n猫だ。\t{train}\n\
             猫だ。\t{test}\n鳥だ。\t{validation}\n"
        );
        let set = build(&pairs::parse(&text, "f")?, "f")?;
        assert_eq!([set.train.len, set.validation.len, set.test.len], [1, 1, 1]);
        assert_eq!(set.train.texts[0][..], ["犬だ。"]);
        assert_eq!(set.vocabularies[0][4..], ["。", "だ", "犬"]);
        assert_eq!(set.test.columns[0].gather([0]), [1.0, 5.0, 4.0]);
        assert_eq!(set.train.columns[1].gather([0]), [2.0, 6.0, 5.0, 4.0, 3.0]);
        Ok(())
    }

    #[test]
    fn the_sample_is_large_and_its_test_sentences_are_unseen() -> Result<()> {
        let set = sample()?;
        assert!(set.train.len > 30_000 && set.test.len > 300, "{}", set.train.len);
        for (seen, tested) in set.train.texts.iter().zip(&set.test.texts) {
            let seen: FxHashSet<&String> = seen.iter().collect();
            assert!(tested.iter().all(|sentence| !seen.contains(sentence)));
        }
        Ok(())
    }
}
