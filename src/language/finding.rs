//! The mistakes that a script can make in the language itself, and their wording.

use serde::Serialize;

use super::syntax::MAX_NESTING;
use super::syntax::tree::Definition;
use super::watchdog::MAX_CALL_DEPTH;
use crate::report::words::{counted, with_article};
use crate::report::{Diagnostic, Finding};

pub const FLOOR_DIVISION: &str =
    "`//` starts a comment; divide with `7 / 2`, which is 3, or with `floor(x / 2)`";

/// Scripts
///
/// Where a variant has `advice`, that is further lines for the message, each after a newline.
#[derive(Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Mistake {
    /// The grammar needs something else here.
    Syntax { expected: String },
    /// The text ends in the middle of a statement.
    EndsTooSoon { expected: String },
    /// Syntax from Python or C, or a character that only looks like the right one.
    ForeignSyntax {
        habit: String,
        #[serde(skip)]
        advice: &'static str,
    },
    /// A bracket, a string or a comment is never closed.
    Unclosed { what: String },
    /// A closing bracket matches no open one.
    StrayBracket { bracket: String },
    /// Brackets, operators or blocks lie too deep inside one another.
    NestedTooDeeply,
    /// Something that starts with a digit is not a number.
    BadNumber { text: String },
    /// A backslash in a string is followed by something that has no meaning.
    BadEscape { text: String },
    /// Single quotes hold something other than one character.
    SingleQuotes,
    /// An entry starts with `else`, an operator or the like, but the line that it continues has run.
    LoneContinuation { start: String },
    /// A parameter, a field or a named argument appears twice.
    NameGivenTwice { name: String },
    /// `fn` inside a block.
    NestedFunction,
    /// `break` or `continue` with no loop around it.
    OutsideLoop { word: String },
    /// The left side of `=` is not a variable, a field or an element.
    NotAssignable,
    /// `<<<` without the rest of a launch.
    IncompleteLaunch,
    /// Two whole numbers, both written out, whose quotient is 0.
    DividesToZero { dividend: i64, divisor: i64 },
    /// A comment that reads as Python's `//`.
    FloorDivision,
    /// `a == b == c`.
    ChainedEquality,
    /// A shift beside arithmetic, with no brackets.
    AmbiguousShift,
    /// `2 ^ 8` or `10 ^ 3`.
    XorAsPower { base: i64, power: i64 },

    /// No variable has this name.
    UnknownVariable {
        name: String,
        #[serde(skip)]
        advice: String,
    },
    /// No function has this name.
    UnknownFunction {
        name: String,
        #[serde(skip)]
        advice: String,
    },
    /// A value has no property of this name.
    UnknownProperty {
        owner: String,
        name: String,
        #[serde(skip)]
        advice: String,
    },
    /// A property can only be read.
    ReadOnlyProperty {
        owner: String,
        name: String,
        #[serde(skip)]
        advice: String,
    },
    /// The result of a function that only changes its argument is assigned.
    NoResult { name: String },
    /// A function reads its own variable before it has assigned to it.
    UnassignedLocal { name: String },
    /// A map has no field of this name.
    UnknownField { name: String },
    /// `this` in a function that was not called as a method.
    UnboundThis,
    /// A script's function is given too many arguments or too few.
    ArgumentCount { function: Option<String>, wanted: usize, given: usize },
    /// No form of a function takes these arguments.
    BadArguments {
        name: String,
        given: String,
        #[serde(skip)]
        advice: String,
    },
    /// An operator does not work on these types.
    BadOperands { operator: String, types: Vec<String> },
    /// A condition or an index has the wrong type.
    WrongType { wanted: String, found: String },
    /// A value that is not a function is called.
    NotCallable { name: Option<String>, found: String },
    /// A value cannot be indexed in this way.
    NotIndexable { found: String },
    /// `for` is given something with no items.
    NotIterable { found: String },
    /// An index lies outside an array or a string.
    IndexOutside { index: i64, length: usize, of: String },
    /// Whole numbers overflow, or are divided by zero.
    Arithmetic { fault: String },
    /// The script used `throw`.
    Thrown { text: String },

    /// Functions call one another without end.
    EndlessRecursion,
    /// Code that is being graded runs for too long.
    TooManySteps,
    /// Code that is being graded takes too much time, though in few steps.
    TooMuchTime { seconds: u64 },
    /// A string or an array grows too large for memory.
    ScriptOutOfMemory,
}

impl Mistake {
    pub fn argument_count(definition: &Definition, given: usize) -> Self {
        let written = |name| format!("{name}({})", definition.parameters().join(", "));
        let function = definition.name.as_ref().map(written);
        Self::ArgumentCount { function, wanted: definition.arity, given }
    }

    /// The message, and then its notes, a line each.
    fn text(&self) -> String {
        let a = |name: &String| with_article(name);
        match self {
            Self::Syntax { expected } => format!("expecting {expected}"),
            Self::EndsTooSoon { expected } => {
                format!("the input ends in the middle of an expression\nexpecting {expected}")
            }
            Self::ForeignSyntax { habit, advice } => format!("{habit}\nhelp: {advice}"),
            Self::Unclosed { what } => format!("this {what} is never closed"),
            Self::StrayBracket { bracket } => format!("this `{bracket}` matches no open bracket"),
            Self::NestedTooDeeply => format!(
                "this expression is nested too deeply\nthe limit is {MAX_NESTING} levels\n\
                 help: give its parts names of their own"
            ),
            Self::BadNumber { text } => format!("`{text}` is not a number"),
            Self::BadEscape { text } => format!(
                "`{text}` has no meaning in a string\n\
                 help: write `\\\\` for a backslash, or use a raw string: #\"C:\\data\"#"
            ),
            Self::SingleQuotes => {
                "single quotes hold one character\nhelp: strings take double quotes: \"text\""
                    .into()
            }
            Self::LoneContinuation { start } => {
                let advice = match start.as_str() {
                    "else" | "catch" => format!("put it on the line of the `}}`: `}} {start} {{`"),
                    "-" => "a negative number has no space: `-3`; to subtract, end the line before with `-`".into(),
                    _ => format!("end the line before with `{start}`, and the prompt waits for the rest"),
                };
                format!("`{start}` carries on a statement, but none is open here\nhelp: {advice}")
            }
            Self::NameGivenTwice { name } => format!("`{name}` is given twice"),
            Self::NestedFunction => {
                "`fn` cannot be inside a block\nhelp: a closure can: `twice = |x| x * 2`".into()
            }
            Self::OutsideLoop { word } => format!("`{word}` is not inside a loop"),
            Self::NotAssignable => {
                "only a variable, a field or an element can be assigned to\nhelp: `==` compares"
                    .into()
            }
            Self::IncompleteLaunch => "this is not a whole launch\n\
                 help: write `name<<<blocks, threads>>>(arguments)`"
                .into(),
            Self::DividesToZero { dividend, divisor } => format!(
                "`{dividend} / {divisor}` is 0, because whole numbers divide to a whole number\n\
                 help: write `{dividend}.0 / {divisor}` for {}",
                *dividend as f64 / *divisor as f64
            ),
            Self::FloorDivision => format!(
                "this does not divide\nhelp: {FLOOR_DIVISION}\n\
                 help: if it is a comment, put two spaces before it"
            ),
            Self::ChainedEquality => {
                "`==` and `!=` do not chain\nhelp: write `a == b && b == c`, or `(a == b) == c`"
                    .into()
            }
            Self::AmbiguousShift => {
                "languages disagree on whether a shift or arithmetic comes first\n\
                 help: write `(1 << n) - 1` or `1 << (n - 1)`"
                    .into()
            }

            Self::UnknownVariable { name, advice } => {
                format!("there is no variable called `{name}`{advice}")
            }
            Self::UnknownFunction { name, advice } => {
                format!("there is no function called `{name}`{advice}")
            }
            Self::UnknownProperty { owner, name, advice } => {
                format!("{} has no property called `{name}`{advice}", a(owner))
            }
            Self::ReadOnlyProperty { owner, name, advice } => {
                format!("the `{name}` of {} cannot be set{advice}", a(owner))
            }
            Self::NoResult { name } => format!(
                "`{name}` changes its first argument in place, and gives no value\n\
                 help: call it on a line of its own: `x.{name}(…)`"
            ),
            Self::UnassignedLocal { name } => format!(
                "this function has its own `{name}`, which has no value yet\n\
                 help: to start from the prompt's, write `let {name} = {name}` on its first line"
            ),
            Self::XorAsPower { base, power } => format!(
                "`^` is exclusive or\nhelp: a power is written `{base}.0 ** {power}`; \
                 for exclusive or, write `{base:#x} ^ {power}`"
            ),
            Self::UnknownField { name } => format!("this map has no field `{name}`"),
            Self::UnboundThis => {
                "`this` has no value here\nhelp: it is the `x` of a call such as `x.f()`".into()
            }
            Self::ArgumentCount { function, wanted, given } => format!(
                "{} takes {}, and was given {given}",
                function.as_ref().map_or("this closure".into(), |written| format!("`{written}`")),
                counted(*wanted, "argument")
            ),
            Self::BadArguments { name, given, advice } => {
                format!("`{name}` cannot take {given}{advice}")
            }
            Self::BadOperands { operator, types } => format!(
                "`{operator}` does not work on {}{}",
                types.iter().map(a).collect::<Vec<_>>().join(" and "),
                operand_advice(operator, types)
            ),
            Self::WrongType { wanted, found } => {
                format!(
                    "{} is needed here, not {}{}",
                    a(wanted),
                    a(found),
                    type_advice(wanted, found)
                )
            }
            Self::NotCallable { name: Some(name), found } => {
                format!("`{name}` is {found}, which cannot be called")
            }
            Self::NotCallable { name: None, found } => format!("{found} cannot be called"),
            Self::NotIndexable { found } if found == "empty value" => {
                "an empty value cannot be indexed like this\n\
                 help: an empty map is `#{}`, and an empty array `[]`"
                    .into()
            }
            Self::NotIndexable { found } => format!("{} cannot be indexed like this", a(found)),
            Self::NotIterable { found } => format!(
                "`for` cannot walk through {}\nhelp: `for` needs a range such as `0..10`, or an array",
                a(found)
            ),
            Self::IndexOutside { index, length, of } => {
                format!("index {index} is outside {} of length {length}", a(of))
            }
            Self::Arithmetic { fault } if fault.contains("negative power") => {
                format!("{fault}\nhelp: start from a float: `2.0 ** -1`")
            }
            Self::Arithmetic { fault } => fault.clone(),
            Self::Thrown { text } => text.clone(),

            Self::EndlessRecursion => format!(
                "functions call one another too deeply\nthe limit is {MAX_CALL_DEPTH} calls\n\
                 help: a function that calls itself needs a case in which it stops"
            ),
            Self::TooManySteps => {
                "this ran for too long\nhelp: look for a loop that never ends".into()
            }
            Self::TooMuchTime { seconds } => format!(
                "this ran for too long: over {seconds} s\nhelp: look for a loop that never ends"
            ),
            Self::ScriptOutOfMemory => "out of memory: a string or an array has grown too large\n\
                 help: look for a loop that keeps adding to one"
                .into(),
        }
    }
}

impl Finding for Mistake {
    fn wording(&self) -> Diagnostic {
        let text = self.text();
        let mut lines = text.lines();
        let message = lines.next().unwrap_or("the script threw an error");
        lines.fold(Diagnostic::error(None, message), Diagnostic::note)
    }
}

fn operand_advice(operator: &str, types: &[String]) -> &'static str {
    let has = |name: &str| types.iter().any(|own| own == name);
    if has("empty value") {
        "\nhelp: a `.grad` is empty until `backward()` has run, and so is the total in a `reduce` with no starting value"
    } else if operator == "^" {
        "\nhelp: a power is written `x ** 2`"
    } else if operator == "%" && has("string") {
        "\nhelp: backticks build a string: `x is ${x}`"
    } else if operator.starts_with("..") {
        "\nhelp: `int(x)` makes a whole number"
    } else if has("array") {
        "\nhelp: `tensor(list)` makes an array into something to compute with, and `list.pad(3, 0)` fills one up"
    } else {
        ""
    }
}

fn type_advice(wanted: &str, found: &str) -> &'static str {
    match (wanted, found) {
        ("truth value", "tensor") => {
            "\nhelp: `.all()` or `.any()` turns a tensor into true or false, and `&` or `|` joins two masks"
        }
        ("truth value", "whole number" | "number") => "\nhelp: compare it: `n != 0`",
        ("whole number", "tensor" | "number") => "\nhelp: `int(x)` makes a whole number",
        ("whole number", "list of indices") => {
            "\nhelp: an array takes one index at a time: `rows[1][2]`"
        }
        _ => "",
    }
}
