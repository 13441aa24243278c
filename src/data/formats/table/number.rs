//! Numbers as people and spreadsheets write them: `1.5`, `1,5`, `1 234,5`, `−3`, `(3)`, `12%`.

use unicode_normalization::UnicodeNormalization;

const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₩', '₹'];

/// Reads a cell, given the decimal mark. The other of `.` and `,` may group thousands.
pub fn parse(cell: &str, decimal: char) -> Option<f64> {
    if let (Ok(plain), true) = (cell.parse::<f64>(), decimal == '.' || !cell.contains('.')) {
        return plain.is_finite().then_some(plain);
    }
    // NFKC turns full-width digits and no-break spaces into the usual ones.
    let text: String = cell.nfkc().filter(|letter| !CURRENCIES.contains(letter)).collect();
    let text = text.replace(['−', '–'], "-");
    let (text, scale) =
        text.trim().strip_suffix('%').map_or((text.trim(), 1.0), |rest| (rest.trim(), 0.01));
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (digits, sign) = match bracketed.or(text.strip_suffix('-')).or(text.strip_prefix('-')) {
        Some(rest) => (rest.trim(), -1.0),
        None => (text.trim_start_matches('+'), 1.0),
    };
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\'', '’']).collect();
    let in_thousands = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if (groups.len() > 1 && !in_thousands)
        || !digits.starts_with(|first: char| first.is_ascii_digit() || first == decimal)
    {
        return None;
    }
    let plain = if fraction.is_empty() {
        groups.concat()
    } else {
        format!("{}.{fraction}", groups.concat())
    };
    plain.parse::<f64>().ok().filter(|value| value.is_finite()).map(|value| sign * scale * value)
}

pub fn is_number(cell: &str) -> bool {
    parse(cell, '.').or_else(|| parse(cell, ',')).is_some()
}

/// The ways in which programs write "no value".
pub fn is_missing(cell: &str) -> bool {
    ["", "?", "-", "na", "n/a", "#n/a", "nan", "null"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_they_were_meant() {
        let with_point = [
            ("-1.5e2", -150.0),
            ("1,234.5", 1234.5),
            ("−３.５", -3.5),
            ("(2)", -2.0),
            ("2-", -2.0),
            ("$1,200", 1200.0),
            ("50%", 0.5),
        ];
        let with_comma = [
            ("1,5", 1.5),
            ("1.234,5", 1234.5),
            ("1\u{a0}234,5", 1234.5),
            ("1,2E+3", 1200.0),
            ("1.200", 1200.0),
            (",5", 0.5),
        ];
        for (decimal, cases) in [('.', &with_point[..]), (',', &with_comma[..])] {
            for &(cell, value) in cases {
                assert_eq!(parse(cell, decimal), Some(value), "{cell}");
            }
        }
    }

    #[test]
    fn other_things_are_not_numbers() {
        for cell in [
            "",
            "-",
            "inf",
            "NaN",
            "about 5",
            "1,5",
            "0,125",
            "1.2.3",
            "2024-01-02",
            "--1",
            "()",
            ".",
        ] {
            assert_eq!(parse(cell, '.'), None, "{cell}");
        }
        assert_eq!(parse("1.5", ','), None);
    }
}
