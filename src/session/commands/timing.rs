//! The commands `:time` and `:explain`.

use anyhow::{Result, bail, ensure};

use super::{Command, Group, complete_code};
use crate::bench::{self, OPERATIONS, Operation, Request, Size};
use crate::course::pages::{self, Pages};
use crate::language::did_you_mean;
use crate::library::nn::explain::explain;
use crate::library::timing::{expression, ladders, launch};
use crate::report::Report;
use crate::report::words::narrow;
use crate::session::Session;

pub const COMMANDS: &[Command] = &[
    Command {
        usage: ":time WHAT",
        group: Group::Devices,
        help: "Times an operation, an expression or a kernel launch.\n\n\
           - `:time matmul [SIZE]` sets the CPU beside the GPU, and checks every result. So do \
             `twice`, `blocks`, `fusion`, `add`, `copy`, `transpose`, `sum`, `scan`, `histogram`, \
             `particles`, `nbody`, `diffusion`, `life`, `softmax`, `layernorm`, `bf16` and \
             `attention`. A size is `1000`, `2^20` or `300x200`.\n\
           - `:time matmul all` shows the whole ladder of kernels.\n\
           - `:time matmul sweep` plots many sizes, to show where the GPU takes the lead.\n\
           - `:time matmul counts` shows the simulator's counters for each rung.\n\
           - `:time a @ b` times an expression on each device. It runs many times.\n\
           - `:time twice<<<4, 256>>>(v, 1000)` times your own kernel on the GPU, or estimates its \
             time if there is none.\n\n\
           Without a GPU, an operation's second table shows times recorded on one, or estimated.",
        run: time,
        complete,
    },
    Command {
        usage: ":explain WHAT",
        group: Group::Devices,
        help: "Lists the kernels that a model's training step runs after fusion, with their bytes and times.\n\n\
           - `:explain net` takes one batch forward and backward, as `train` last did with `net`, and \
             leaves the weights as they are. It shows the source of each generated kernel.\n\
           - `:explain tanh(x * 2 + 1).sum(-1)` runs any expression once, fused as in a model.",
        run: show_kernels,
        complete: complete_code,
    },
];

const VIEWS: [(&str, View); 4] = [
    ("all", View::Ladder),
    ("ladder", View::Ladder),
    ("sweep", View::Sweep),
    ("counts", View::Counts),
];

/// Words that can open a statement, and so are no slip for an operation's name.
const KEYWORDS: [&str; 5] = ["let", "const", "if", "while", "switch"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum View {
    Brief,
    Ladder,
    Sweep,
    Counts,
}

fn show_kernels(session: &Session, argument: &str) -> Result<()> {
    let mut reports = explain(&session.interpreter, argument)?;
    // A lesson's step makes pages of all its output.
    if session.interpreter.is_sandboxed() || pages::fits(session, &reports, &[]) {
        return reports.into_iter().try_for_each(|report| session.show(report));
    }
    // Not everyone will read on, so the table comes first.
    reports.rotate_right(1);
    pages::show(session, Pages::of(reports), "more")
}

fn time(session: &Session, argument: &str) -> Result<()> {
    let interpreter = &session.interpreter;
    let words = narrow(argument);
    let (name, rest) = words.split_once(char::is_whitespace).unwrap_or((&words, ""));
    // `sum (x)` and `life + 1` are expressions, although they open with an operation's name.
    let is_plain = |letter: char| letter.is_alphanumeric() || " \t^×,._-".contains(letter);
    // No expression has a number straight after a name, so there even `16*16` is meant as a size.
    let has_size = rest.trim_start().starts_with(|letter: char| letter.is_ascii_digit());
    if has_size || (words.chars().all(is_plain) && !rest.contains("- ")) {
        if let Ok(operation) = bench::find(name) {
            return time_operation(session, operation, rest);
        }
        let is_word = name.chars().all(char::is_alphabetic);
        if is_word && interpreter.get(name).is_none() && !KEYWORDS.contains(&name) {
            bail!(unknown_operation(name));
        }
    }
    let table = if argument.contains("<<<") { launch::table } else { expression::table };
    session.show(Report::Table(table(interpreter, argument)?))
}

fn unknown_operation(name: &str) -> String {
    let names = OPERATIONS.map(|operation| operation.name);
    let advice = did_you_mean(name, names);
    format!(
        "`{name}` is neither an operation nor a variable{advice}\nthe operations are {}",
        names.join(", ")
    )
}

fn time_operation(session: &Session, operation: &'static Operation, words: &str) -> Result<()> {
    let (view, size) = parse(operation, words)?;
    let interpreter = &session.interpreter;
    match view {
        View::Brief => {
            ladders::show_times(interpreter, Request::new(operation, size).brief()).map(drop)
        }
        View::Ladder => ladders::show_times(interpreter, Request::new(operation, size)).map(drop),
        View::Sweep => {
            ensure!(
                size.is_none(),
                "a sweep chooses its own sizes: write `:time {} sweep`",
                operation.name
            );
            ladders::show_sweep(interpreter, operation, None).map(drop)
        }
        View::Counts => {
            let size = size.unwrap_or(operation.size_of_side(operation.sizes.simulated));
            session.show(Report::Table(bench::count(&Request::new(operation, Some(size)))?.table()))
        }
    }
}

/// Reads a view and a size, in either order. Sides may be parted by spaces: `300 200`.
fn parse(operation: &Operation, words: &str) -> Result<(View, Option<Size>)> {
    let (mut view, mut sides) = (View::Brief, Vec::new());
    for word in words.split_whitespace().filter(|word| !matches!(*word, "x" | "×")) {
        let name = word.trim_start_matches("--");
        match VIEWS.iter().find(|(known, _)| *known == name) {
            Some(&(_, asked)) if view == View::Brief => view = asked,
            Some(_) => bail!("choose only one of `all`, `sweep` and `counts`"),
            None if name.starts_with(char::is_alphabetic) => {
                let advice = did_you_mean(name, VIEWS.map(|(known, _)| known));
                bail!("`{word}` is not a size, nor `all`, `sweep` or `counts`{advice}");
            }
            None => sides.push(word),
        }
    }
    let size = (!sides.is_empty()).then(|| operation.parse_size(&sides.join("x")));
    Ok((view, size.transpose()?))
}

fn complete(session: &Session, typed: &str) -> Vec<String> {
    match typed.split_once(' ') {
        Some((name, _)) if bench::find(name).is_ok() => VIEWS.map(|(view, _)| view.into()).into(),
        _ => {
            let operations = OPERATIONS.iter().map(|operation| operation.name.to_owned());
            operations.chain(complete_code(session, typed)).collect()
        }
    }
}
