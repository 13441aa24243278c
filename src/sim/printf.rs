//! C's `printf` formatting.

/// The widest field that is honoured, so that a wild `%*d` cannot exhaust memory.
const MAX_WIDTH: usize = 1 << 16;

#[derive(Default)]
struct Spec {
    left: bool,
    plus: bool,
    space: bool,
    alternate: bool,
    zeros: bool,
    width: usize,
    precision: Option<usize>,
    /// How many bits an integer argument has.
    bits: u32,
}

/// Formats `args`, which are in register form. `string` fetches the text at an address, up to
/// a number of bytes. A missing argument reads as 0.
pub fn format<E>(
    template: &[u8],
    args: &[u64],
    mut string: impl FnMut(u64, usize) -> Result<Vec<u8>, E>,
) -> Result<Vec<u8>, E> {
    let mut args = args.iter().copied();
    let mut next = || args.next().unwrap_or(0);
    let mut output = Vec::new();
    let mut rest = template;
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        output.extend(&rest[..percent]);
        let directive = &rest[percent..];
        rest = &directive[1..];
        let spec = Spec::parse(&mut rest, &mut next);
        let Some((&conversion, after)) = rest.split_first() else { break };
        rest = after;
        match conversion {
            b'%' => output.push(b'%'),
            b'c' => spec.pad(&mut output, "", &[next() as u8], false),
            b's' => {
                let text = match next() {
                    0 => b"(null)".to_vec(),
                    address => string(address, spec.precision.unwrap_or(usize::MAX))?,
                };
                spec.pad(&mut output, "", &text, false);
            }
            b'p' => match next() {
                0 => spec.pad(&mut output, "", b"(nil)", false),
                address => spec.pad(&mut output, "0x", format!("{address:x}").as_bytes(), false),
            },
            b'd' | b'i' | b'u' | b'x' | b'X' | b'o' => {
                spec.integer(&mut output, conversion, next())
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                spec.float(&mut output, conversion, f64::from_bits(next()));
            }
            _ => output.extend(&directive[..directive.len() - rest.len()]),
        }
    }
    output.extend(rest);
    Ok(output)
}

/// The letter that each argument of a format is printed with; `d` for a `*`. The list ends at the
/// first directive that is not understood.
pub fn conversions(mut rest: &[u8]) -> Vec<u8> {
    let mut letters = Vec::new();
    while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
        rest = &rest[percent + 1..];
        Spec::parse(&mut rest, &mut || {
            letters.push(b'd');
            0
        });
        match rest.split_off_first() {
            Some(b'%') => {}
            Some(letter) if b"cspdiuxXofFeEgGaA".contains(letter) => letters.push(*letter),
            _ => break,
        }
    }
    letters
}

/// Takes a decimal number off the front of a format.
pub fn take_number(rest: &mut &[u8]) -> usize {
    let mut number = 0;
    while let Some((digit @ b'0'..=b'9', after)) = rest.split_first() {
        number = (number * 10 + usize::from(digit - b'0')).min(MAX_WIDTH);
        *rest = after;
    }
    number
}

/// Takes a length modifier off the front of a format, and gives the bits of the integer it means.
pub fn take_length(rest: &mut &[u8]) -> u32 {
    let mut bits = 32;
    while let Some((letter, after)) = rest.split_first() {
        match letter {
            b'h' => bits = (bits / 2).max(8),
            b'l' | b'L' | b'z' | b'j' | b't' | b'q' => bits = 64,
            _ => break,
        }
        *rest = after;
    }
    bits
}

/// Takes one byte off the front of a format, if it is this one.
pub fn take(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

impl Spec {
    fn parse(rest: &mut &[u8], next: &mut impl FnMut() -> u64) -> Self {
        let mut spec = Self::default();
        while let Some((flag, after)) = rest.split_first() {
            match flag {
                b'-' => spec.left = true,
                b'+' => spec.plus = true,
                b' ' => spec.space = true,
                b'#' => spec.alternate = true,
                b'0' => spec.zeros = true,
                b'\'' => {}
                _ => break,
            }
            *rest = after;
        }
        if take(rest, b'*') {
            let width = next() as i32;
            spec.left |= width < 0;
            spec.width = (width.unsigned_abs() as usize).min(MAX_WIDTH);
        } else {
            spec.width = take_number(rest);
        }
        if take(rest, b'.') {
            let precision = if take(rest, b'*') {
                usize::try_from(next() as i32).ok()
            } else {
                Some(take_number(rest))
            };
            // Rust's formatting takes no more than this.
            spec.precision = precision.map(|digits| digits.min(60_000));
        }
        spec.bits = take_length(rest);
        spec
    }

    fn pad(&self, output: &mut Vec<u8>, prefix: &str, body: &[u8], may_use_zeros: bool) {
        let gap = self.width.saturating_sub(prefix.len() + body.len());
        let (before, between, after) = match (self.left, self.zeros && may_use_zeros) {
            (true, _) => (0, 0, gap),
            (false, true) => (0, gap, 0),
            (false, false) => (gap, 0, 0),
        };
        output.resize(output.len() + before, b' ');
        output.extend(prefix.as_bytes());
        output.resize(output.len() + between, b'0');
        output.extend(body);
        output.resize(output.len() + after, b' ');
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    fn integer(&self, output: &mut Vec<u8>, conversion: u8, value: u64) {
        let spare = 64 - self.bits;
        let (signed, value) = ((value << spare) as i64 >> spare, value << spare >> spare);
        let marked = |prefix| if self.alternate && value != 0 { prefix } else { "" };
        let (prefix, mut digits) = match conversion {
            b'u' => ("", value.to_string()),
            b'x' => (marked("0x"), format!("{value:x}")),
            b'X' => (marked("0X"), format!("{value:X}")),
            b'o' => ("", format!("{}{value:o}", marked("0"))),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        match self.precision {
            Some(0) if value == 0 => digits.clear(),
            Some(least) => digits = format!("{digits:0>least$}"),
            None => {}
        }
        self.pad(output, prefix, digits.as_bytes(), self.precision.is_none());
    }

    fn float(&self, output: &mut Vec<u8>, conversion: u8, value: f64) {
        let (size, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut body = match conversion.to_ascii_lowercase() {
            _ if value.is_nan() => "nan".to_owned(),
            _ if value.is_infinite() => "inf".to_owned(),
            b'f' => format!("{size:.precision$}"),
            b'e' => scientific(size, precision).0,
            b'a' => hexadecimal(size),
            _ => self.shortest(size, precision.max(1)),
        };
        if self.alternate && value.is_finite() && !body.contains('.') {
            body.insert(body.find(['e', 'p']).unwrap_or(body.len()), '.');
        }
        if conversion.is_ascii_uppercase() {
            body.make_ascii_uppercase();
        }
        self.pad(output, self.sign(value.is_sign_negative()), body.as_bytes(), value.is_finite());
    }

    /// `%g`
    fn shortest(&self, size: f64, digits: usize) -> String {
        let (mut text, exponent) = scientific(size, digits - 1);
        if (-4..digits as i32).contains(&exponent) {
            text = format!("{size:.*}", (digits as i32 - 1 - exponent) as usize);
        }
        if self.alternate || !text.contains('.') {
            return text;
        }
        let (number, power) = text.split_at(text.find('e').unwrap_or(text.len()));
        format!("{}{power}", number.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// The `%e` form and its exponent.
fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    (format!("{mantissa}e{exponent:+03}"), exponent)
}

/// `%a`
fn hexadecimal(size: f64) -> String {
    let (exponent, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() << 12 >> 12);
    let (lead, power) = match (exponent, fraction) {
        (0, 0) => (0, 0),
        (0, _) => (0, -1022),
        _ => (1, exponent - 1023),
    };
    let digits = format!(".{fraction:013x}");
    format!("0x{lead}{}p{power:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(template: &str, args: &[u64]) -> String {
        let text = |_, most: usize| Ok::<_, ()>(b"text"[..most.min(4)].to_vec());
        String::from_utf8(format(template.as_bytes(), args, text).unwrap()).unwrap()
    }

    #[test]
    fn integers_and_text_print_as_in_c() {
        let minus = |value: i64| -value as u64;
        assert_eq!(printed("%5d|%-5d|%05d|%+d", &[42, 42, minus(42), 0]), "   42|42   |-0042|+0");
        assert_eq!(printed("%u %hhu %llx", &[minus(1); 3]), "4294967295 255 ffffffffffffffff");
        assert_eq!(printed("%#x %#o %.3d %*d", &[255, 8, 7, minus(3), 1]), "0xff 010 007 1  ");
        assert_eq!(printed("%s %6.2s %c 100%% %y %", &[1, 1, 65]), "text     te A 100% %y ");
    }

    #[test]
    fn floats_print_as_in_c() {
        for (template, value, expected) in [
            ("%f", 1.5, "1.500000"),
            ("%.0f", 2.5, "2"),
            ("%08.2f", -3.256, "-0003.26"),
            ("%e", 12345.678, "1.234568e+04"),
            ("%g", 100_000.0, "100000"),
            ("%g", 999_999.5, "1e+06"),
            ("%g", 0.000_012_5, "1.25e-05"),
            ("%g", 0.0, "0"),
            ("%#.3g", 1.0, "1.00"),
            ("%a", 0.75, "0x1.8p-1"),
            ("%05F", f64::INFINITY, "  INF"),
        ] {
            assert_eq!(printed(template, &[f64::to_bits(value)]), expected, "{template}");
        }
    }
}
