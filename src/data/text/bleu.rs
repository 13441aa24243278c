//! Corpus BLEU-4: how many runs of one to four words translations share with their references.

use rustc_hash::FxHashMap;

const LONGEST_RUN: usize = 4;

/// Counts added up over a corpus. The score is the one sacrebleu gives for the same tokens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bleu {
    /// For each length of run, how many in the translations were found in their references.
    matches: [usize; LONGEST_RUN],
    /// For each length of run, how many the translations hold.
    totals: [usize; LONGEST_RUN],
    reference_words: usize,
}

impl Bleu {
    pub fn add(&mut self, translation: &[String], reference: &[String]) {
        self.reference_words += reference.len();
        for order in 0..LONGEST_RUN {
            let mut unused: FxHashMap<&[String], usize> = FxHashMap::default();
            for run in reference.windows(order + 1) {
                *unused.entry(run).or_default() += 1;
            }
            for run in translation.windows(order + 1) {
                self.totals[order] += 1;
                // A run in the reference can be claimed only once, so "the the the" earns little.
                if let Some(left @ 1..) = unused.get_mut(run) {
                    *left -= 1;
                    self.matches[order] += 1;
                }
            }
        }
    }

    /// From 0 to 100.
    pub fn score(&self) -> f64 {
        if self.matches[0] == 0 || self.totals.contains(&0) {
            return 0.0;
        }
        // A length of run with no match counts as half a match, the next as a quarter, and so on.
        let mut consolation = 1.0;
        let mut log_precision = 0.0;
        for (&matches, &total) in self.matches.iter().zip(&self.totals) {
            if matches == 0 {
                consolation /= 2.0;
            }
            let credit = if matches == 0 { consolation } else { matches as f64 };
            log_precision += (credit / total as f64).ln() / LONGEST_RUN as f64;
        }
        // Precision alone would reward saying little.
        let log_brevity = (1.0 - self.reference_words as f64 / self.totals[0] as f64).min(0.0);
        100.0 * (log_precision + log_brevity).exp()
    }
}

#[cfg(test)]
mod tests {
    use super::super::english::tokenize;
    use super::*;

    fn score(pairs: &[(&str, &str)]) -> f64 {
        let mut bleu = Bleu::default();
        for (translation, reference) in pairs {
            bleu.add(&tokenize(translation), &tokenize(reference));
        }
        bleu.score()
    }

    /// The expected scores are sacrebleu's, with `tokenize="none"`.
    #[test]
    fn scores_equal_sacrebleu() {
        let cases: [(&[(&str, &str)], f64); 7] = [
            (&[("a b c d", "a b c d")], 100.0),
            (&[("the cat sat on a mat", "the cat sat on the mat"), ("", "no")], 45.4801904703),
            (&[("the the the the the", "the cat sat on the mat")], 10.4005976890),
            (
                &[("he is a very good cook .", "he is a cook ."), ("go !", "go away !")],
                30.2137539736,
            ),
            (&[("a b c", "a b c")], 0.0),
            (&[("w x y z", "a b c d")], 0.0),
            (&[], 0.0),
        ];
        for (pairs, expected) in cases {
            assert!((score(pairs) - expected).abs() < 1e-9, "{pairs:?}: {}", score(pairs));
        }
    }
}
