//! Small pieces of English that messages in every layer need.

/// `1 thread`, `24 threads`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// `3 of the 8 elements are wrong`.
pub fn share_wrong(wrong: usize, elements: usize) -> String {
    format!("{wrong} of the {elements} elements {} wrong", if wrong == 1 { "is" } else { "are" })
}

/// A whole number in groups of three digits: `1,048,576`.
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    let first_digit = text.find(|letter: char| letter.is_ascii_digit()).unwrap_or(text.len());
    for at in (first_digit + 1..=text.len().saturating_sub(3)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// Two digits for each byte.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Sorted numbers, with each run of them as its ends: `2-5`, `9`.
pub fn runs(numbers: &[u64]) -> impl Iterator<Item = String> {
    numbers.chunk_by(|number, next| number + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    })
}

/// `line 7`, or `5 rows, lines 2-5, 9`. The numbers are sorted, and a long list is cut short.
pub fn lines_listed(lines: &[u64]) -> String {
    const MOST_RUNS: usize = 20;
    let mut runs = runs(lines);
    let listed = runs.by_ref().take(MOST_RUNS).collect::<Vec<_>>().join(", ");
    let more = if runs.next().is_some() { " and more" } else { "" };
    match lines.len() {
        1 => format!("line {listed}"),
        count => format!("{count} rows, lines {listed}{more}"),
    }
}

/// `a tensor`, `an array`.
pub fn with_article(noun: &str) -> String {
    let vowel = noun.starts_with(['a', 'e', 'i', 'o', 'u', 'A', 'E', 'I', 'O']);
    format!("{} {noun}", if vowel { "an" } else { "a" })
}

/// Text with the full-width letters, digits, signs and spaces of East Asian keyboards in ASCII.
pub fn narrow(text: &str) -> String {
    let narrow = |letter: char| match letter {
        '！'..='～' => char::from((u32::from(letter) - u32::from('！')) as u8 + b'!'),
        '\u{3000}' => ' ',
        _ => letter,
    };
    text.chars().map(narrow).collect()
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let name = name.to_lowercase();
    let allowed = ((name.chars().count() + 1) / 3).min(3);
    let close = known.into_iter().filter_map(|candidate| {
        let candidate = candidate.as_ref();
        // The name may be a whole pasted page, which is too long to compare letter by letter.
        if candidate.len().abs_diff(name.len()) > 4 * allowed {
            return None;
        }
        let slips = strsim::osa_distance(&name, &candidate.to_lowercase());
        (slips <= allowed).then(|| (slips, candidate.to_owned()))
    });
    close.min().map(|(_, candidate)| candidate)
}

/// A line of advice to put at the end of an error's message, or nothing if no name is near.
pub fn did_you_mean<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    nearest(name, known).map(|near| format!("\nhelp: did you mean `{near}`?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_counted_and_grouped() {
        assert_eq!([counted(1, "row"), counted(0, "row")], ["1 row", "0 rows"]);
        assert_eq!(
            [grouped(-100), grouped(1000), grouped(-1234567)],
            ["-100", "1,000", "-1,234,567"]
        );
    }

    #[test]
    fn only_a_near_name_is_offered() {
        let known = ["softmax", "sum", "x"];
        assert_eq!(nearest("SoftMxa", known).as_deref(), Some("softmax"));
        assert_eq!([nearest("y", known), nearest("median", known)], [None, None]);
    }
}
