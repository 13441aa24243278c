//! Translating text as people type it, and scoring a translator on a split.

use anyhow::{Result, bail, ensure};

use super::Translator;
use super::search::Hypothesis;
use crate::data::Split;
use crate::data::text::vocabulary::UNKNOWN;
use crate::data::text::{Bleu, english, japanese};

const WIDEST_BEAM: usize = 64;
/// Candidates decoded at once, over all the sentences of a batch.
const ROWS_A_BATCH: usize = 512;
/// A translator trained on short sentences loses its way in longer ones, so those are cut up.
const LONGEST_PIECE: usize = 24;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Translation {
    /// The Japanese words that were read.
    pub tokens: Vec<String>,
    /// Those of them that are outside the vocabulary.
    pub unknown: Vec<String>,
    /// The English words that were written.
    pub words: Vec<String>,
    /// How many parts the text was translated in.
    pub pieces: usize,
    /// For each English word: its piece's first token, and its weight on each token from there.
    attention: Vec<(usize, Vec<f32>)>,
}

impl Translation {
    pub fn text(&self) -> String {
        english::join(&self.words)
    }

    /// The weight that an English word gave to a Japanese token. `None` without attention.
    pub fn weight(&self, word: usize, token: usize) -> Option<f32> {
        let (first, weights) = self.attention.get(word).filter(|row| !row.1.is_empty())?;
        Some(token.checked_sub(*first).and_then(|k| weights.get(k).copied()).unwrap_or(0.0))
    }
}

impl Translator {
    /// Translates each text, a sentence at a time.
    pub fn translate(&self, texts: &[String], beam: usize) -> Result<Vec<Translation>> {
        let mut translations = Vec::new();
        let (mut owners, mut sentences) = (Vec::new(), Vec::new());
        for text in texts {
            let mut translation = Translation::default();
            for piece in self.pieces(text)? {
                owners.push((translations.len(), translation.tokens.len()));
                sentences.push(self.japanese.encode(&piece));
                translation.tokens.extend(piece);
                translation.pieces += 1;
            }
            let unknown =
                translation.tokens.iter().filter(|word| self.japanese.id(word) == UNKNOWN);
            translation.unknown = unknown.cloned().collect();
            translations.push(translation);
        }
        for ((owner, first), found) in owners.into_iter().zip(self.decode_all(&sentences, beam)?) {
            translations[owner].words.extend(self.spell(&found));
            translations[owner]
                .attention
                .extend(found.attention.into_iter().map(|row| (first, row)));
        }
        Ok(translations)
    }

    /// Corpus BLEU against the split's own translations, with all of their words, however rare.
    pub fn bleu(&self, split: &Split, beam: usize) -> Result<f64> {
        let [sources, references] = &split.texts[..] else {
            bail!("bleu needs pairs of sentences, such as dataset(\"tanaka\").test");
        };
        ensure!(split.len > 0, "there are no sentences in this split");
        // Going by the text, not the split's ids, suits a translator with other vocabularies too.
        let sources =
            japanese::tokenize_all(&sources.iter().map(String::as_str).collect::<Vec<_>>())?;
        let sentences: Vec<_> = sources.iter().map(|words| self.japanese.encode(words)).collect();
        let mut bleu = Bleu::default();
        for (found, reference) in self.decode_all(&sentences, beam)?.iter().zip(references.iter()) {
            bleu.add(&self.spell(found), &english::tokenize(reference));
        }
        Ok(bleu.score())
    }

    fn decode_all(&self, sentences: &[Vec<usize>], beam: usize) -> Result<Vec<Hypothesis>> {
        ensure!(
            (1..=WIDEST_BEAM).contains(&beam),
            "a beam is from 1 to {WIDEST_BEAM} wide, not {beam}"
        );
        let mut found = Vec::new();
        for batch in sentences.chunks(ROWS_A_BATCH / beam) {
            found.extend(self.decode(batch, beam)?);
        }
        Ok(found)
    }

    fn spell(&self, found: &Hypothesis) -> Vec<String> {
        found.words.iter().map(|&id| self.english.word(id).to_owned()).collect()
    }

    /// The sentences of a text, each of a length and with an ending that training has seen.
    fn pieces(&self, text: &str) -> Result<Vec<Vec<String>>> {
        let is_stop = |word: &String| word.chars().all(|mark| "。．？！.?!".contains(mark));
        let mut pieces = Vec::new();
        for line in text.lines() {
            let words = self.japanese.split(line)?;
            let goes_on =
                |word: &String, next: &String| !is_stop(word) || is_stop(next) || next == "」";
            for mut rest in words.chunk_by(goes_on) {
                while !rest.is_empty() {
                    let (piece, later) = rest.split_at(first_piece(rest));
                    let mut piece = piece.to_vec();
                    if piece.last().is_some_and(|last| last.chars().any(char::is_alphanumeric)) {
                        piece.push("。".into());
                    }
                    pieces.push(piece);
                    rest = later;
                }
            }
        }
        Ok(pieces)
    }
}

/// How much of a sentence to take at once: all of a short one, or else up to a comma if possible.
fn first_piece(words: &[String]) -> usize {
    if words.len() <= LONGEST_PIECE {
        return words.len();
    }
    let comma = words[..LONGEST_PIECE].iter().rposition(|word| word == "、");
    comma.map_or(LONGEST_PIECE.min(words.len() / 2), |comma| comma + 1)
}
