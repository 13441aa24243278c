//! The commands that show things, and stay where they are.

use anyhow::{Context, Result, ensure};

use super::cause::Input;
use super::recording::Moment;
use super::scope::{NotInScope, Scope};
use super::{Debugger, Position, Screen, describe, why};
use crate::report::{Report, Table};
use crate::sim::device::{WARP, has};
use crate::sim::front::query::Query;

/// What `list` shows.
const LISTED_LINES: usize = 21;

/// The expressions of a list, which may have commas inside their brackets.
fn items(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |letter| {
        depth += i32::from(matches!(letter, '(' | '[')) - i32::from(matches!(letter, ')' | ']'));
        letter == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).collect()
}

/// Each variable of the innermost function on a line, in the order of their declarations.
fn variables(scope: &Scope) -> Result<String> {
    let mut lines = Vec::new();
    let Some(frame) = scope.frames.first() else {
        for (name, ..) in scope.recording.parameters() {
            lines.push(format!("{name} = {}", scope.inline(&scope.lookup(name)?)?));
        }
        return Ok(lines.join("\n"));
    };
    for local in scope.locals(frame) {
        let value = scope.value_of(local, frame).and_then(|value| scope.inline(&value));
        lines.insert(
            0,
            format!("{} = {}", local.name, value.unwrap_or_else(|error| format!("({error})"))),
        );
    }
    Ok(if lines.is_empty() { "No variable is in scope.".into() } else { lines.join("\n") })
}

impl Debugger {
    pub(super) fn print(&mut self, text: &str, screen: Screen) -> Result<()> {
        if text.is_empty() {
            return screen.say(self.look(|stopped| variables(&stopped.scope()))?);
        }
        let columns = screen.columns;
        for item in items(text) {
            let parts = item.split('@').map(|part| self.parse(part)).collect::<Result<Vec<_>>>()?;
            screen.say(self.look(|stopped| {
                let scope = stopped.scope();
                if let Query::Name(name) = parts[0]
                    && let Some([x, y, z]) = scope.built_in(name)?
                {
                    return Ok(format!("{name} = {{x = {x}, y = {y}, z = {z}}}"));
                }
                if let [address @ Query::Unary("&", _)] = &parts[..] {
                    return Ok(format!("{item} = {}", scope.inline(&scope.evaluate(address)?)?));
                }
                let side = |query| {
                    let length = scope.whole_number(&scope.evaluate(query)?)?;
                    u64::try_from(length)
                        .ok()
                        .filter(|&it| it > 0)
                        .context("a length after `@` must be 1 or more")
                };
                let sides = parts[1..].iter().map(side).collect::<Result<Vec<_>>>()?;
                let name = item.split('@').next().unwrap_or(item).trim();
                scope.display(name, scope.evaluate(&parts[0])?, &sides, columns)
            })?)?;
        }
        Ok(())
    }

    pub(super) fn print_warp(&mut self, text: &str, screen: Screen) -> Result<()> {
        ensure!(
            self.position.moment != Moment::END,
            "the launch has ended, and its warps are gone\nhelp: `back` returns"
        );
        let (items, focus) = (items(text), self.position.thread);
        let queries = items.iter().map(|item| self.parse(item)).collect::<Result<Vec<_>>>()?;
        let table = self.look(|stopped| {
            let (first, recording) = (focus.number / WARP * WARP, stopped.recording());
            let title = format!("Warp {} of {}", first / WARP, focus.block_name());
            let table = Table::new(title).left("").right("Lane").right("Thread");
            let mut table = items.iter().fold(table, |table, &item| table.right(item)).left("");
            let (mut has_value, mut failure) = (vec![false; items.len()], None);
            for lane in 0..WARP.min(focus.shape.block_threads() as usize - first) {
                let scope = stopped.scope_of(lane);
                let arrow = if first + lane == focus.number { "→" } else { "" };
                let mut row = vec![arrow.to_owned(), lane.to_string(), scope.thread.own_name()];
                let mut state = match scope.frames.first() {
                    _ if has(stopped.paths[0].0, lane) => String::new(),
                    Some(frame) => format!("inactive, at {}", recording.line_name(frame.span)),
                    None => "inactive, has left".to_owned(),
                };
                for (query, has_value) in queries.iter().zip(&mut has_value) {
                    match scope.evaluate(query).and_then(|value| scope.inline(&value)) {
                        Ok(text) => {
                            *has_value = true;
                            row.push(text);
                        }
                        Err(error) => {
                            if state.is_empty() && !error.is::<NotInScope>() {
                                state = error.to_string();
                            }
                            row.push("-".into());
                            failure = if first + lane == focus.number {
                                Some(error)
                            } else {
                                failure.or(Some(error))
                            };
                        }
                    }
                }
                row.push(state);
                table.row(row);
            }
            failure.filter(|_| has_value.contains(&false)).map_or(Ok(table), Err)
        })?;
        screen.sink.show(Report::Table(table))
    }

    /// `None` unless the text is a number, with or without its brackets.
    pub(super) fn entry(&self, text: &str) -> Option<Result<&(Input, Position)>> {
        let number: usize = text.trim_matches(['[', ']', '#']).parse().ok()?;
        let entry = number.checked_sub(1).and_then(|index| self.entries.get(index));
        Some(entry.with_context(|| format!("the last `why` has no entry {number}")))
    }

    pub(super) fn why(&mut self, text: &str, screen: Screen) -> Result<()> {
        let subject = match self.entry(text) {
            Some(entry) => entry?.0.clone(),
            None => {
                let query = self.parse(text)?;
                self.look(|stopped| {
                    why::subject(stopped, "why", text, &stopped.scope().evaluate(&query)?)
                })?
            }
        };
        self.explain(&subject, screen)
    }

    pub(super) fn explain(&mut self, subject: &Input, screen: Screen) -> Result<()> {
        let answer = why::answer(&self.launches, subject, screen.columns)?;
        self.entries = answer.entries;
        screen.say(answer.lines.join("\n"))
    }

    pub(super) fn list(&mut self, text: &str, screen: Screen) -> Result<()> {
        if text.is_empty() && self.position.moment != Moment::END {
            return screen.say(
                self.look(|stopped| Ok(describe(stopped, 2 * LISTED_LINES, screen.columns)))?,
            );
        }
        let own = self.recording();
        let (recording, span) =
            if text.is_empty() { (own, own.kernel.span) } else { self.find_line(text)? };
        let is_number = text.ends_with(|letter: char| letter.is_ascii_digit())
            && !self.function_names().iter().any(|it| it == text);
        let first =
            recording.line(span).saturating_sub(if is_number { LISTED_LINES / 2 } else { 0 });
        screen.say(recording.listing(span, first..first + LISTED_LINES, false, screen.columns))
    }

    pub(super) fn show_calls(&mut self, screen: Screen) -> Result<()> {
        let heading = self.heading(self.position.launch);
        screen.say(self.look(|stopped| {
            let recording = stopped.recording();
            let callers = stopped.scope().frames.iter().skip(1).map(|frame| {
                let (name, line) =
                    (&recording.definition(frame).name, recording.line_name(frame.span));
                format!("\ncalled by `{name}` on {line}: {}", recording.quote(frame.span))
            });
            Ok(format!(
                "{heading}\n{}{}",
                describe(stopped, 1, screen.columns),
                callers.collect::<String>()
            ))
        })?)
    }
}
