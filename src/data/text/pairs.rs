//! Reading Japanese sentences with their English translations.
//!
//! Two layouts are understood, a line at a time: the Tanaka corpus (`A: Japanese<TAB>English#ID=…`,
//! with `B:` lines of headwords between) and tab-separated pairs in either order, among which
//! Tatoeba's exports put sentence numbers or a credit.

use anyhow::{Result, bail, ensure};

use super::japanese::is_japanese;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pair {
    pub japanese: String,
    pub english: String,
}

/// Reads every pair. `origin` names the file in errors.
pub fn parse(text: &str, origin: &str) -> Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    let mut unreadable = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with('#') || line.starts_with("B:") {
            continue;
        }
        let is_tanaka = line.starts_with("A:");
        match if is_tanaka { tanaka_pair(&line[2..]) } else { tab_separated_pair(line) } {
            Some(pair) => pairs.push(pair),
            None if is_tanaka => bail!(
                "{origin}, line {number}: an `A:` line needs Japanese, a tab and English; \
                 the file may have been cut short"
            ),
            None => unreadable.push(number),
        }
    }
    let expected = "a Japanese sentence and an English one, with a tab between them";
    ensure!(!pairs.is_empty(), "{origin} has no line with {expected}");
    // A heading, or the odd sentence with no kana or kanji, is no reason to refuse a corpus.
    if unreadable.len() > 1 + pairs.len() / 10 {
        let (count, first) = (unreadable.len(), unreadable[0]);
        bail!("{origin}: {count} lines, from line {first} on, do not hold {expected}");
    }
    Ok(pairs)
}

fn tanaka_pair(line: &str) -> Option<Pair> {
    let (japanese, english) = line.split_once('\t')?;
    let english = english.rsplit_once("#ID=").map_or(english, |(sentence, _)| sentence).trim();
    // Old editions mark men's and women's speech at the end of the English.
    pair(japanese, english.trim_end_matches("[M]").trim_end_matches("[F]"))
}

fn tab_separated_pair(line: &str) -> Option<Pair> {
    let line = line.rsplit_once("#ID=").map_or(line, |(sentences, _)| sentences);
    let is_sentence = |field: &&str| {
        field.chars().any(char::is_alphabetic) && !matches!(field.trim(), "jpn" | "eng")
    };
    let mut sentences = line.split('\t').filter(is_sentence).map(unquote);
    let (first, second) = (sentences.next()?, sentences.next()?);
    let count = |sentence: &str| sentence.chars().filter(|&letter| is_japanese(letter)).count();
    match count(&first).cmp(&count(&second)) {
        std::cmp::Ordering::Greater => pair(&first, &second),
        std::cmp::Ordering::Less => pair(&second, &first),
        std::cmp::Ordering::Equal => None,
    }
}

/// Undoes a spreadsheet's quoting, and leaves alone a dialogue such as `"Why?" "Because."`.
fn unquote(field: &str) -> String {
    match field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.replace("\"\"", "").contains('"') => inner.replace("\"\"", "\""),
        _ => field.to_owned(),
    }
}

fn pair(japanese: &str, english: &str) -> Option<Pair> {
    let (japanese, english) = (japanese.trim().to_owned(), english.trim().to_owned());
    (!japanese.is_empty() && !english.is_empty()).then_some(Pair { japanese, english })
}

#[cfg(test)]
mod tests {
    use encoding_rs::EUC_JP;

    use super::*;
    use crate::system::text::decode;

    const TANAKA: &str = "A: 猫が好きです。\tI like cats, too.#ID=1_2\nB: 猫 が 好き です\n\
                          A: 彼は１番です。\tHe is #1.#ID=3_4\nB: 彼 は 一番 です\n";

    #[test]
    fn every_layout_reads_alike() {
        let clean = parse(TANAKA, "f").unwrap();
        let expected =
            [pair("猫が好きです。", "I like cats, too."), pair("彼は１番です。", "He is #1.")];
        assert_eq!(clean, expected.map(Option::unwrap));
        let layouts = [
            "# 2008 edition\nA: 猫が好きです。\tI like cats, too.[F]#ID=17\n\nA: 彼は１番です。\tHe is #1.",
            "猫が好きです。\tI like cats, too.\n彼は１番です。\tHe is #1.\t\n",
            "ja\ten\n猫が好きです。\t\"I like cats, too.\"\n彼は１番です。\tHe is #1.\n",
            "I like cats, too.\t猫が好きです。\tCC-BY 2.0\nHe is #1.\t彼は１番です。\tCC-BY 2.0\n",
            "1\t猫が好きです。\t2\tI like cats, too.\n3\tjpn\t彼は１番です。\t4\teng\tHe is #1.\n",
        ];
        for layout in layouts {
            assert_eq!(parse(layout, "f").unwrap(), clean, "{layout}");
        }
        let windows = format!("\u{feff}{}", TANAKA.replace('\n', "\r\n"));
        for saved in [windows.as_bytes(), &EUC_JP.encode(TANAKA).0] {
            assert_eq!(parse(&decode(saved), "f").unwrap(), clean);
        }
    }

    #[test]
    fn errors_name_the_file_and_the_line() {
        let error = |text: &str| parse(text, "f.utf").unwrap_err().to_string();
        assert!(error(&format!("{TANAKA}A: 途中で")).starts_with("f.utf, line 5:"));
        assert!(error("Hello.\tBonjour.\n").starts_with("f.utf has no line with a Japanese"));
        assert!(error("猫\tcat\nx\ny\nz\n").starts_with("f.utf: 3 lines, from line 2 on"));
    }
}
