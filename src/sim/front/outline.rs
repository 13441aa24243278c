//! Finds the shape of declarations from their tokens alone, without knowing what any name means.
//!
//! Templates and the built-in headers are only outlined when they are met. They are read in
//! earnest when something uses them.

use super::lex::{Name, Token, TokenKind, intern};
use super::limits;
use super::unit::{CONVERSION, DESTRUCTOR, Tokens};

fn text(tokens: &[Token], at: usize) -> Name {
    tokens.get(at).map_or("", |token| token.text)
}

pub fn is_opening(text: &str) -> bool {
    matches!(text, "(" | "[" | "{")
}

pub fn is_closing(text: &str) -> bool {
    matches!(text, ")" | "]" | "}")
}

/// The position after the bracket that closes the one at `open`.
pub fn after_brackets(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0usize;
    let length = tokens.get(open..)?.iter().position(|token| {
        depth += usize::from(is_opening(token.text));
        depth = depth.saturating_sub(usize::from(is_closing(token.text)));
        depth == 0
    })?;
    Some(open + length + 1)
}

/// The position after the `>` that closes the `<` at `open`, if there is one.
pub fn after_angles(tokens: &[Token], open: usize) -> Option<usize> {
    let (mut at, mut depth) = (open + 1, 1);
    while depth > 0 {
        if depth > limits::TEMPLATE_DEPTH {
            return None;
        }
        match tokens.get(at)?.text {
            "<" if tokens[at - 1].is_identifier() || tokens[at - 1].text == "template" => {
                depth += 1
            }
            ">" => depth -= 1,
            ";" | ")" | "]" | "}" => return None,
            _ => {}
        }
        at = after_brackets(tokens, at)?;
    }
    Some(at)
}

/// The position after the token at `at` and whatever brackets or template arguments it opens.
pub fn step(tokens: &[Token], at: usize) -> Option<usize> {
    let token = tokens.get(at)?;
    let is_template =
        token.is_identifier() || token.text.ends_with("_cast") || token.text == "template";
    if is_template
        && text(tokens, at + 1) == "<"
        && let Some(end) = after_angles(tokens, at + 1)
    {
        return Some(end);
    }
    after_brackets(tokens, at)
}

/// The position of the first of `stops` outside brackets, or of a bracket that closes from here.
pub fn find(tokens: &[Token], mut at: usize, stops: &[&str]) -> usize {
    while at < tokens.len() && !stops.contains(&tokens[at].text) && !is_closing(tokens[at].text) {
        at = step(tokens, at).unwrap_or(tokens.len());
    }
    at
}

/// The items, between commas, in the brackets that open at `open`.
pub fn items(tokens: &[Token], open: usize) -> Vec<Tokens> {
    let (mut items, mut start) = (Vec::new(), open + 1);
    loop {
        let end = find(tokens, start, &[","]);
        items.extend((end > start).then_some(Tokens { start, end }));
        if text(tokens, end) != "," {
            return items;
        }
        start = end + 1;
    }
}

/// The position after a function's body, from its `{` or from the `:` of a constructor.
pub fn after_body(tokens: &[Token], mut at: usize) -> Option<usize> {
    let start = at;
    // In `: x{0} {`, only the second brace opens the body.
    while tokens.get(at)?.text != "{" || (at > start && !is_closing(tokens[at - 1].text)) {
        at = after_brackets(tokens, at)?;
    }
    after_brackets(tokens, at)
}

/// The name of the operator function that starts at `at`, and the position after it.
pub fn operator_name(tokens: &[Token], at: usize) -> (Name, usize) {
    let (first, second) = (text(tokens, at + 1), text(tokens, at + 2));
    match (first, second) {
        ("new", "(") => ("operator new", at + 2),
        ("delete", "(") => ("operator delete", at + 2),
        ("(", ")") | ("[", "]") | (">", ">") => {
            (intern(&format!("operator{first}{second}")), at + 3)
        }
        _ if tokens.get(at + 1).is_some_and(|token| token.kind == TokenKind::Punctuation) => {
            (intern(&format!("operator{first}")), at + 2)
        }
        _ => (CONVERSION, find(tokens, at + 1, &["("])),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Class,
    Alias,
    Function,
    Other,
}

/// One declaration. Positions count from the start of the tokens given.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub shape: Shape,
    pub name: Name,
    pub name_at: usize,
    /// Where a function's parameters open.
    pub parameters_at: usize,
    pub end: usize,
}

pub fn declaration(tokens: &[Token], start: usize) -> Option<Outline> {
    let mut found =
        Outline { shape: Shape::Other, name: "", name_at: start, parameters_at: 0, end: 0 };
    let (mut at, mut saw_class_key) = (start, false);
    loop {
        let token = tokens.get(at)?;
        match token.text {
            "alignas" | "decltype" | "__launch_bounds__" | "__attribute__" | "__intrinsic__" => {
                at += 1
            }
            "[" if text(tokens, at + 1) == "[" => {}
            "struct" | "class" | "union" | "enum" => saw_class_key = true,
            "using" => found.shape = Shape::Alias,
            "operator" => {
                found.name_at = at;
                (found.name, at) = operator_name(tokens, at);
                continue;
            }
            "(" if matches!(text(tokens, at + 1), "*" | "&") => {
                (found.name, found.name_at) = (text(tokens, at + 2), at + 2);
                break;
            }
            "(" => {
                (found.shape, found.parameters_at) = (Shape::Function, at);
                break;
            }
            "{" | ":" | ";" if saw_class_key => {
                found.shape = Shape::Class;
                break;
            }
            "{" | ";" | "=" | "[" => break,
            "final" => {}
            name if token.is_identifier() => {
                let is_destructor = at > start && tokens[at - 1].text == "~";
                (found.name, found.name_at) = (if is_destructor { DESTRUCTOR } else { name }, at);
            }
            _ => {}
        }
        at = step(tokens, at)?;
    }
    let stops: &[&str] = if found.shape == Shape::Function { &[";", "{", ":"] } else { &[";"] };
    let stop = find(tokens, at, stops);
    found.end = match text(tokens, stop) {
        ";" => stop + 1,
        "{" | ":" => after_body(tokens, stop)?,
        _ => return None,
    };
    Some(found)
}
