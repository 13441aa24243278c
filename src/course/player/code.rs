//! Runs a step's code: stretches of script, and the commands that a lesson may use.

use anyhow::{Context, Result, bail, ensure};

use super::{Player, load};
use crate::course::finding::LessonFault;
use crate::course::lesson::{Expected, Lesson, Step};
use crate::course::{Prompt, is_fatal, program};
use crate::kernel::Target;
use crate::language::Interpreter;
use crate::library::kernels::{self, Watch};
use crate::report::{Diagnostic, Diagnostics, Finding, Report, diagnostics};

/// These only show things. Any other command could start a program or change the session.
const SHOWING_COMMANDS: [&str; 11] = [
    "time", "explain", "profile", "trace", "ptx", "source", "devices", "doctor", "data", "vars",
    "help",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The learner is watching.
    Show,
    /// Only the variables matter.
    CatchUp,
}

fn is_command(line: &str) -> bool {
    line.starts_with(':')
}

/// Whether catching up leaves out some of this code's output.
pub fn has_commands(code: &str) -> bool {
    code.lines().any(is_command)
}

/// What goes before each of the debugger's commands in a step's output.
pub const DEBUG_ECHO: &str = "\ndebug> ";

/// Whether this code opens the debugger, and each time gives it commands.
pub fn scripts_the_debugger(code: &str) -> bool {
    let lines = Vec::from_iter(code.lines().filter(|line| !line.trim().is_empty()));
    let mut sessions = (0..lines.len()).filter(|&at| opens_debugger(lines[at])).peekable();
    sessions.peek().is_some()
        && sessions.all(|at| lines.get(at + 1).is_some_and(|next| !is_command(next)))
}

fn opens_debugger(line: &str) -> bool {
    line.split_whitespace().next() == Some(":debug")
}

pub fn run(prompt: &dyn Prompt, player: &Player, step: &Step, purpose: Purpose) -> Result<()> {
    let interpreter = prompt.interpreter();
    let run_all = || {
        let mut rest = &Vec::from_iter(step.code.lines())[..];
        while let [line, later @ ..] = rest {
            let stretch = later.iter().take_while(|line| !is_command(line)).count();
            let taken = if opens_debugger(line) {
                let quit = later[..stretch].iter().position(|line| line.trim() == "quit");
                let commands = &later[..quit.map_or(stretch, |at| at + 1)];
                if purpose == Purpose::Show {
                    debug(interpreter, player, line, commands)?;
                }
                commands.len()
            } else if is_command(line) {
                command(prompt, player, line, purpose).map(|()| 0)?
            } else {
                interpreter.run(&step.id, &rest[..=stretch].join("\n")).map(|()| stretch)?
            };
            rest = &later[taken..];
        }
        Ok(())
    };
    let outcome = if step.simulate || step.fails.is_some() {
        let on_simulator = Watch { target: Some(Target::Sim), ..Watch::default() };
        kernels::watch(interpreter, on_simulator, run_all).map(drop)
    } else {
        run_all()
    };
    match (outcome, &step.fails) {
        (Err(error), Some(expected)) if !is_fatal(&error) => {
            let mut found = diagnostics(&error);
            if !expected.is_met_by(&found) {
                for other in &mut found {
                    let exact = Expected::exactly(other);
                    other
                        .notes
                        .push(format!("`fails` expects `{expected}`, and this is `{exact}`"));
                }
                bail!(Diagnostics(found));
            }
            show_all(interpreter, found)
        }
        (Ok(()), Some(expected)) if purpose == Purpose::Show => {
            Err(LessonFault::DidNotFail { expected: expected.to_string() }.error())
        }
        (outcome, _) => outcome,
    }
}

fn command(prompt: &dyn Prompt, player: &Player, line: &str, purpose: Purpose) -> Result<()> {
    let line = line.split(" //").next().unwrap_or(line).trim_end();
    let (name, argument) = line[1..].split_once(char::is_whitespace).unwrap_or((&line[1..], ""));
    let (interpreter, lesson, argument) = (prompt.interpreter(), &player.lesson, argument.trim());
    match name {
        "load" => load::in_a_step(prompt, player, argument),
        _ if purpose == Purpose::CatchUp => Ok(()),
        "run" => run_file(interpreter, lesson, argument),
        _ => {
            // `:data` with an argument downloads or imports.
            let allowed =
                SHOWING_COMMANDS.contains(&name) && (name != "data" || argument.is_empty());
            ensure!(allowed, "lesson code cannot use `{line}`");
            prompt.command(line)
        }
    }
}

/// Runs the debugger's commands as if they were typed. With none, it is left open for the learner.
fn debug(interpreter: &Interpreter, player: &Player, line: &str, commands: &[&str]) -> Result<()> {
    let launch = line[":debug".len()..].split(" //").next().unwrap_or_default();
    let commands = Vec::from_iter(commands.iter().map(|it| it.trim()).filter(|it| !it.is_empty()));
    kernels::debug::open(interpreter, launch.trim())?;
    if commands.is_empty() && player.has_learner {
        return kernels::debug::invite(interpreter);
    }
    let outcome = commands.iter().filter(|&&command| command != "quit").try_for_each(|command| {
        interpreter.show(Report::Text(format!("{DEBUG_ECHO}{command}")))?;
        kernels::debug::command(interpreter, command)
    });
    kernels::debug::close(interpreter);
    outcome
}

/// `argument` is a file in the lesson's folder, then the program's own arguments.
fn run_file(interpreter: &Interpreter, lesson: &Lesson, argument: &str) -> Result<()> {
    let words = Vec::from_iter(argument.split_whitespace().map(str::to_owned));
    let name = words.first().context("`:run` needs the name of a file in the lesson's folder")?;
    let (source, folder) = (lesson.folder.read(name)?, lesson.folder.include_dir());
    let compiled = program::compile(interpreter, &source, folder.as_deref())?;
    let (output, ending) = program::run(interpreter, &compiled, &words, None)?;
    if !output.is_empty() {
        interpreter.show(Report::Text(output.trim_end().to_owned()))?;
    }
    if ending.diagnostics.iter().any(Diagnostic::is_error) {
        bail!(Diagnostics(ending.diagnostics));
    }
    show_all(interpreter, ending.diagnostics)
}

fn show_all(interpreter: &Interpreter, found: Vec<Diagnostic>) -> Result<()> {
    found.into_iter().try_for_each(|diagnostic| interpreter.show(Report::Diagnostic(diagnostic)))
}
