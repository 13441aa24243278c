//! Question classification: TREC's files, and the embedded stand-in for them.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;

use super::vocabulary::Vocabulary;
use super::{english, id_column, japanese, pairs, read_each, unpack};
use crate::data::{Column, Dataset, Files, Source, Split};

const STAND_IN: &[u8] = include_bytes!("../../../assets/data/tanaka/questions.tsv.xz");

struct Question {
    text: String,
    class: String,
}

/// The words of a question, in Japanese or in English.
pub fn tokenize_question(text: &str) -> Result<Vec<String>> {
    if text.chars().any(japanese::is_japanese) {
        return japanese::tokenize(text);
    }
    // TREC writes "what 's" and "do n't"; a learner does not. Both must give the same words.
    let text = text.replace('’', "'").replace(" n't", "n't").replace('\'', " ' ");
    Ok(english::tokenize(&text))
}

pub fn read_trec(files: &Files) -> Result<Dataset> {
    let mut found = read_each(files, parse)?;
    let is_test = |name: &str| name.contains("trec_10") || name.contains("test");
    let test = found.iter().position(|file| is_test(&file.0) && found.len() > 1);
    let test = test.map(|place| found.remove(place).1);
    // The site also offers smaller training files, each a part of the largest.
    let train = found.into_iter().map(|file| file.1).max_by_key(Vec::len).unwrap_or_default();
    match test {
        Some(test) => build(&train, &test),
        None => hold_out_a_tenth(train),
    }
}

/// Japanese questions from the Tanaka corpus, labelled by a rule that reads their English.
pub fn stand_in() -> Result<Dataset> {
    let mut seen = FxHashSet::default();
    let questions = pairs::parse(&unpack(STAND_IN)?, "the sample")?
        .into_iter()
        .filter(|pair| seen.insert(pair.japanese.clone()))
        .map(|pair| Question { class: class_by_rule(&pair.english).into(), text: pair.japanese });
    let about = "a set of Japanese questions from the Tanaka corpus with rule-made labels";
    Ok(Dataset { source: Source::StandIn(about.into()), ..hold_out_a_tenth(questions.collect())? })
}

/// What kind of answer a question wants, going by its first two words.
fn class_by_rule(question: &str) -> &'static str {
    let words = english::tokenize(&question.replace('\'', " "));
    let word = |place: usize| words.get(place).map_or("", String::as_str);
    match (word(0), word(1)) {
        ("who" | "whom" | "whose", _) => "person",
        ("where", _) => "place",
        ("when", _) | ("what", "time" | "day" | "year") | ("how", "soon") => "time",
        ("how", "many" | "much" | "long" | "old" | "far" | "often") => "number",
        ("how", "tall" | "high" | "deep" | "big" | "large" | "wide" | "fast") => "number",
        ("how" | "why", _) => "description",
        _ => "thing",
    }
}

/// Reads lines such as `NUM:dist How far is it from Denver to Aspen ?`, keeping the coarse class.
fn parse(text: &str, origin: &str) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (label, text) = line.split_once(char::is_whitespace).unwrap_or_default();
        let Some((class, _fine)) = label.split_once(':').filter(|label| !label.0.is_empty()) else {
            bail!("{origin}, line {number}: expected a label such as `NUM:dist`, then a question");
        };
        let class = match class {
            "ABBR" => "abbreviation",
            "DESC" => "description",
            "ENTY" => "entity",
            "HUM" => "person",
            "LOC" => "place",
            "NUM" => "number",
            other => other,
        };
        // One line of the official file has a stray byte where a space belongs.
        let text = text.trim().replace(char::REPLACEMENT_CHARACTER, " ");
        questions.push(Question { text, class: class.into() });
    }
    ensure!(!questions.is_empty(), "{origin} holds no question");
    Ok(questions)
}

fn hold_out_a_tenth(questions: Vec<Question>) -> Result<Dataset> {
    let is_test =
        |question: &Question| crc32fast::hash(question.text.as_bytes()).is_multiple_of(10);
    let (test, train): (Vec<_>, Vec<_>) = questions.into_iter().partition(is_test);
    build(&train, &test)
}

fn build(train: &[Question], test: &[Question]) -> Result<Dataset> {
    ensure!(!train.is_empty(), "there are too few questions to train on");
    let mut classes: Vec<String> = train.iter().chain(test).map(|row| row.class.clone()).collect();
    classes.sort();
    classes.dedup();
    let split_all = |questions: &[Question]| -> Result<Vec<Vec<String>>> {
        questions.iter().map(|question| tokenize_question(&question.text)).collect()
    };
    let (train_words, test_words) = (split_all(train)?, split_all(test)?);
    let vocabulary = Vocabulary::count(train_words.iter().map(Vec::as_slice), usize::MAX);
    let encode = |questions: &[Question], words: &[Vec<String>]| -> Result<Split> {
        let ids = id_column(words.iter().map(|words| vocabulary.encode(words)));
        let label = |question: &Question| classes.partition_point(|class| *class < question.class);
        let mut split = Split::new(vec![ids, Column::labels(questions.iter().map(label))])?;
        split.texts = vec![questions.iter().map(|question| question.text.clone()).collect()];
        Ok(split)
    };
    Ok(Dataset {
        train: encode(train, &train_words)?,
        test: encode(test, &test_words)?,
        vocabularies: vec![vocabulary.words().clone()],
        classes,
        ..Dataset::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::text::decode;

    #[test]
    fn a_stray_byte_and_a_one_word_question_are_kept() -> Result<()> {
        let file = b"LOC:city Which is its twin\xf0town ?\r\n\r\nHUM:ind Who\r\nLOC:other Where ?";
        let questions = parse(&decode(file), "f")?;
        let set = build(&questions, &questions[1..])?;
        assert_eq!(set.classes, ["person", "place"]);
        assert_eq!(set.train.columns[1].gather(0..3), [1.0, 0.0, 1.0]);
        assert_eq!((set.train.len, set.test.len), (3, 2));
        assert!(set.vocabularies[0].iter().any(|word| word == "town"));
        Ok(())
    }

    #[test]
    fn a_line_without_a_label_is_named() {
        let error = parse("HUM:ind Who ?\nWhere is it ?\n", "f").err().unwrap();
        assert!(error.to_string().starts_with("f, line 2: expected a label"), "{error}");
    }

    #[test]
    fn typed_questions_split_like_the_files() -> Result<()> {
        assert_eq!(
            tokenize_question("What’s x? Don't.")?,
            tokenize_question("What 's x ? Do n't .")?
        );
        Ok(())
    }

    #[test]
    fn the_stand_in_has_six_rule_made_classes() -> Result<()> {
        assert_eq!(class_by_rule("Who's there?"), "person");
        assert_eq!(class_by_rule("What time is it?"), "time");
        assert_eq!(class_by_rule("How many are there?"), "number");
        let set = stand_in()?;
        assert_eq!(set.classes, ["description", "number", "person", "place", "thing", "time"]);
        assert!(set.train.len > 2000 && set.test.len > 200, "{}", set.train.len);
        Ok(())
    }
}
