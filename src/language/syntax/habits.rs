//! Recognises the habits of Python and C, and says what to type instead.
//!
//! They are looked for only on a line that the parser has refused, so they never stop a script that
//! would run.

use unicode_normalization::UnicodeNormalization;

use super::TokenKind;
use super::tokens::Tokens;
use super::tree::Span;
use crate::language::finding::Mistake;

/// What is wrong, and what to type.
type Habit = (String, &'static str);

const BRACES: &str = "use braces: `for i in 0..3 { print(i) }`";
const MODULES: &str =
    "every function is there already, as in `randn(2, 3)`; `:run FILE` runs a script";

const UNPACKING: &str = "keep the array, and index it: `parts = x.chunk(2, 1); a = parts[0]; b = parts[1]`, \
    or `rows = x.shape[0]; columns = x.shape[1]`";

/// Python's words that come before a name or a value.
#[rustfmt::skip]
const OPENING_WORDS: [(&str, &str); 10] = [
    ("def",    "write `fn name(x) { x * 2 }`"),
    ("elif",   "write `else if`"),
    ("lambda", "write `|x| x * 2`"),
    ("not",    "write `!done`"),
    ("class",  "write a model as `sequential([linear(2, 8), relu()])`, or as `model(|x| x * 2)`"),
    ("with",   "write `no_grad { y = 2 * x }`"),
    ("del",    "write `x = ()` to free what `x` holds"),
    ("raise",  "write `throw \"the reason\"`"),
    ("assert", "write `assert(1 < 2, \"the reason\")`"),
    ("print",  "write `print(\"hello\")`"),
];

/// The first habit on the line of the token at which parsing stopped, and where it is.
pub fn find(tokens: &Tokens, stop: usize) -> Option<(Mistake, Span)> {
    let stop = stop.min(tokens.all.len().checked_sub(1)?);
    let start = (0..=stop).rfind(|&at| tokens.all[at].starts_line)?;
    let mut line =
        (start..tokens.all.len()).take_while(|&at| at <= stop || !tokens.all[at].starts_line);
    line.find_map(|at| {
        let habit = match tokens.all[at].kind {
            TokenKind::Word => word(tokens, at),
            TokenKind::Open => bracket(tokens, at),
            TokenKind::Symbol => symbol(tokens, at),
            _ => None,
        };
        let (habit, advice) = habit.or_else(|| lookalike(tokens, at))?;
        Some((Mistake::ForeignSyntax { habit, advice }, tokens.all[at].span))
    })
}

fn habit(message: &str, advice: &'static str) -> Option<Habit> {
    Some((message.to_owned(), advice))
}

fn word(tokens: &Tokens, at: usize) -> Option<Habit> {
    let (text, next) = (tokens.text(at), tokens.text(at + 1));
    let python = |advice| Some((format!("`{text}` is Python"), advice));
    let value_follows = tokens.get(at + 1).is_some_and(|next| {
        next.ends_operand() && next.kind != TokenKind::Close && !next.starts_line
    });
    let in_expression = tokens.follows_operand(at);
    let comes_before_block = |wanted| {
        let mut head = tokens.level(at).map(|next| tokens.text(next));
        head.find(|&text| text == wanted || matches!(text, "{" | ";" | "=>")) == Some(wanted)
    };
    match text {
        "import" | "from" | "pip" if value_follows => habit("there are no modules here", MODULES),
        "help" | "lesson" if value_follows && at == 0 => {
            habit("commands start with a colon", "write `:help NAME` or `:lesson 1`")
        }
        "and" | "or" if in_expression => python("write `&&` and `||`, and `!` for not"),
        "is" if in_expression => python("write `w.grad == ()`"),
        "not" if next == "in" => python("write `3 !in [1, 2]`"),
        "lambda" if next == ":" && !matches!(tokens.previous_text(at), "#{" | ",") => {
            python("write `|| 0`")
        }
        "f" if next.starts_with(['"', '\'']) => habit(
            "f-strings are Python",
            "use backticks: `x is ${x}`; `fixed(x, 2)` sets the digits",
        ),
        "for" if in_expression => {
            habit("comprehensions are Python", "write `[1, 2, 3].map(|x| x * x)`")
        }
        "if" if in_expression && comes_before_block("else") => {
            habit("`a if test else b` is Python", "write `if x > 0 { 1 } else { 2 }`")
        }
        "for" if tokens.is_name(at + 1) && tokens.text(at + 2) == "," => habit(
            "`for` takes one name",
            "`for (item, i) in [5, 6] { print(i, item) }` also counts the items",
        ),
        "for" if next == "[" => habit(
            "`for` takes one name",
            "write `for pair in [[1, 2], [3, 4]] { a = pair[0]; b = pair[1] }`",
        ),
        "let" | "const" if matches!(next, "[" | "(") || tokens.text(at + 2) == "," => {
            habit("an assignment takes one name", UNPACKING)
        }
        "if" | "else" | "for" | "while" | "try" | "fn" if comes_before_block(":") => {
            habit("a block cannot start with a colon", BRACES)
        }
        "int" | "float" | "double" | "auto" | "var"
            if tokens.is_name(at + 1) && tokens.text(at + 2) == "=" =>
        {
            habit("outside a kernel, a variable has no declared type", "write `n = 3`")
        }
        _ if value_follows => python(OPENING_WORDS.iter().find(|(word, _)| *word == text)?.1),
        _ if next == "," && tokens.starts_statement(at) && comes_before_block("=") => {
            habit("an assignment takes one name", UNPACKING)
        }
        _ => None,
    }
}

fn bracket(tokens: &Tokens, at: usize) -> Option<Habit> {
    let holds = |wanted| tokens.level(at + 1).any(|inner| tokens.text(inner) == wanted);
    let is_call = tokens.follows_operand(at) || matches!(tokens.previous_text(at), "for" | ">>>");
    let is_signature = at > 0 && tokens.previous_text(at - 1) == "fn";
    let is_assigned_to =
        tokens.starts_statement(at) && tokens.text(tokens.all[at].partner + 1) == "=";
    match tokens.text(at) {
        "(" if is_signature && (holds("=") || holds(":")) => {
            habit("parameters have no types and no defaults", "write `fn name(a, b) { a + b }`")
        }
        "(" | "[" if is_assigned_to && holds(",") => {
            habit("an assignment takes one name", UNPACKING)
        }
        "(" if !is_call && holds(",") && !holds("|") => {
            habit("there are no tuples here", "use an array: `[2, 3]`")
        }
        "{" if tokens.text(at + 2) == ":" => {
            habit("a map starts with `#{`", "write `#{epochs: 3}`")
        }
        _ => None,
    }
}

fn symbol(tokens: &Tokens, at: usize) -> Option<Habit> {
    let (opens, next) = (tokens.starts_statement(at), tokens.text(at + 1));
    match tokens.text(at) {
        marks if marks.starts_with('#') => {
            habit("`#` has no meaning here", "a comment starts with `//`")
        }
        ":" if opens && tokens.is_name(at + 1) => habit(
            "a command cannot be part of a script",
            "type it at the prompt on a line of its own, or pipe the file in: `learn < FILE`",
        ),
        ":" if at + 1 == tokens.all.len() => habit("a block cannot start with a colon", BRACES),
        "?" | "??" if opens || next.is_empty() => {
            habit("`?` does not ask for help here", "write `:help NAME`")
        }
        "?" if next != "[" => habit("there is no `?:` here", "write `if x > 0 { 1 } else { 2 }`"),
        "%" if opens => habit(
            "`%` commands are IPython",
            "`:time EXPRESSION` times code, and `:help` lists the rest",
        ),
        ">>>" if opens => habit("`>>>` is Python's prompt", "leave it out"),
        "::" if tokens.is_name(at + 1) => habit("there are no modules here", MODULES),
        "--" => habit("there is no `--` here", "write `i -= 1`"),
        "++" => habit("there is no `++` here", "write `i += 1`"),
        "~" => habit("there is no `~` here", "`!(x > 0)` turns a mask round"),
        _ => None,
    }
}

/// What a word processor or a Japanese or Korean input method puts for a plain character.
fn lookalike(tokens: &Tokens, at: usize) -> Option<Habit> {
    if matches!(tokens.all[at].kind, TokenKind::Text | TokenKind::Template | TokenKind::Cuda) {
        return None;
    }
    let odd = tokens.text(at).chars().find(|character| !character.is_ascii())?;
    let plain: String = match odd {
        '“' | '”' | '‘' | '’' | '「' | '」' => "\"".into(),
        '−' | '–' | 'ー' => "-".into(),
        '×' => "*".into(),
        _ => std::iter::once(odd).nfkc().collect(),
    };
    let advice = "outside strings and comments, code is plain ASCII";
    if plain.is_ascii() {
        Some((format!("`{odd}` is not the same character as `{plain}`"), advice))
    } else {
        Some((format!("`{odd}` cannot be part of a name"), advice))
    }
}
