//! Splitting Japanese, which has no spaces, into words.

use std::borrow::Cow;
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::Result;
use lindera::dictionary::Lattice;
use lindera::mode::Mode;
use lindera::segmenter::Segmenter;
use lindera::token::Token;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::dictionary;
use crate::system::interrupt;

/// MeCab's limit on how many characters one unknown word may gather.
const LONGEST_UNKNOWN_WORD: usize = 24;

/// A word with what the dictionary says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub surface: String,
    /// In Japanese, as IPADIC gives it: 名詞, 動詞 and so on.
    pub part_of_speech: String,
    /// The form to look up in a dictionary. Like the reading, unknown words have none.
    pub base_form: Option<String>,
    pub reading: Option<String>,
}

impl Word {
    pub fn part_of_speech_in_english(&self) -> &'static str {
        match self.part_of_speech.as_str() {
            "名詞" => "noun",
            "動詞" => "verb",
            "形容詞" => "adjective",
            "副詞" => "adverb",
            "助詞" => "particle",
            "助動詞" => "auxiliary",
            "連体詞" => "determiner",
            "接続詞" => "conjunction",
            "接頭詞" => "prefix",
            "感動詞" => "interjection",
            "フィラー" => "filler",
            "記号" => "symbol",
            _ => "other",
        }
    }
}

/// The words of a text. White space separates words and is not one itself.
pub fn tokenize(text: &str) -> Result<Vec<String>> {
    segment(text, &mut Lattice::default(), |token| token.surface.into_owned())
}

/// [`tokenize`] for a whole corpus, on all cores.
pub fn tokenize_all(texts: &[&str]) -> Result<Vec<Vec<String>>> {
    segmenter()?;
    let split = |lattice: &mut Lattice, text: &&str| {
        interrupt::check()?;
        segment(text, lattice, |token| token.surface.into_owned())
    };
    texts.par_iter().map_init(Lattice::default, split).collect()
}

pub fn analyze(text: &str) -> Result<Vec<Word>> {
    segment(text, &mut Lattice::default(), |mut token| {
        let mut field = |name| token.get(name).filter(|value| *value != "*").map(str::to_owned);
        Word {
            part_of_speech: field("major_pos").unwrap_or_default(),
            base_form: field("base_form"),
            reading: field("reading"),
            surface: token.surface.into_owned(),
        }
    })
}

/// Whether this is kana or kanji.
pub fn is_japanese(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff66}'..='\u{ff9f}')
}

/// Turns ASCII into the full-width letters, digits and marks that Japanese text mostly uses.
pub fn widen_ascii(text: &str) -> String {
    let widen = |character| match character {
        '.' => '。',
        ',' => '、',
        '!'..='~' => char::from_u32(character as u32 + 0xfee0).unwrap_or(character),
        _ => character,
    };
    text.chars().map(widen).collect()
}

fn segment<T>(text: &str, lattice: &mut Lattice, keep: impl Fn(Token) -> T) -> Result<Vec<T>> {
    let tokens = segmenter()?.segment_with_lattice(Cow::Owned(normalize(text)), lattice)?;
    Ok(tokens.into_iter().filter(|token| !token.surface.trim().is_empty()).map(keep).collect())
}

/// The dictionary knows neither half-width kana nor kana whose voicing mark is a character apart.
fn normalize(text: &str) -> String {
    let mut widened = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{ff61}'..='\u{ff9f}' => widened.extend(character.nfkd()),
            '\u{feff}' | '\u{200b}' => {}
            _ if character.is_control() => widened.push(' '),
            _ => widened.push(character),
        }
    }
    widened.nfc().collect()
}

fn segmenter() -> Result<&'static Segmenter> {
    static SEGMENTER: OnceLock<Segmenter> = OnceLock::new();
    static LOADING: Mutex<()> = Mutex::new(());
    if let Some(ready) = SEGMENTER.get() {
        return Ok(ready);
    }
    let _one_at_a_time = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(ready) = SEGMENTER.get() {
        return Ok(ready);
    }
    let segmenter = Segmenter::new(Mode::Normal, dictionary::load()?, None);
    Ok(SEGMENTER.get_or_init(|| segmenter.max_grouping_len(Some(LONGEST_UNKNOWN_WORD))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spaced(text: &str) -> String {
        tokenize(text).unwrap().join(" ")
    }

    #[test]
    fn splits_as_mecab_does() {
        assert_eq!(spaced("すもももももももものうち"), "すもも も もも も もも の うち");
        assert_eq!(spaced("彼は本を読んでいます。"), "彼 は 本 を 読ん で い ます 。");
    }

    #[test]
    fn other_spellings_of_kana_split_alike() {
        assert_eq!(spaced("ﾃﾚﾋﾞを見る｡"), "テレビ を 見る 。");
        assert_eq!(spaced("\u{feff}テレヒ\u{3099}を\u{3000}見る。\r\n"), "テレビ を 見る 。");
    }

    #[test]
    fn empty_and_very_long_texts_lose_nothing() {
        assert_eq!(spaced(""), "");
        assert_eq!(spaced(" \n\t\0"), "");
        let long = "猫が好きで🐈".repeat(10_000);
        assert_eq!(tokenize(&long).unwrap().concat(), long);
    }

    #[test]
    fn known_words_have_a_base_form_and_a_reading() {
        let words = analyze("食べたXYZZY").unwrap();
        assert_eq!(words[0].part_of_speech_in_english(), "verb");
        assert_eq!(words[0].base_form.as_deref(), Some("食べる"));
        assert_eq!(words[0].reading.as_deref(), Some("タベ"));
        assert_eq!((words[2].surface.as_str(), &words[2].reading), ("XYZZY", &None));
    }
}
