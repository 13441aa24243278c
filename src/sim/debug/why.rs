//! The answer to `why`: a tree of the statements that made a value, from the last to the inputs.
//!
//! A small tree is shown whole. In a large one each statement is opened once, and again where that
//! leads to another, so that the lines which took part are named. The other entries can be opened
//! by their numbers.

use std::sync::Arc;

use anyhow::{Result, bail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Position;
use super::cause::{Cause, Input, Origin, Source, Tracer};
use super::evaluate::{Datum, Place, Value};
use super::inputs::text;
use super::recording::{Moment, Recording};
use super::scope::Stopped;
use super::writes::Cell;
use crate::report::words::{counted, grouped};
use crate::sim::bytecode::Span;
use crate::sim::bytecode::debug_info::Type;

/// A tree with more entries than this is not shown whole.
const MOST_WHOLE: usize = 20;
/// Of one statement's inputs.
const MOST_INPUTS: usize = 12;
/// Of the turns of a loop that are left out.
const MOST_VALUES: usize = 6;
const LOOK_AHEAD: usize = 3;
const WIDEST_LINE: usize = 100;
/// However deep it is in the tree, a line has this many columns.
const LEAST_ROOM: usize = 30;

#[derive(Default)]
pub struct Answer {
    pub lines: Vec<String>,
    /// What the numbers stand for, from 1.
    pub entries: Vec<(Input, Position)>,
}

/// What an expression at a stop is the value of.
pub fn subject(stopped: &Stopped, command: &str, name: &str, value: &Value) -> Result<Input> {
    let (scope, Position { launch, moment, thread }) = (stopped.scope(), stopped.position);
    // Whoever names an array that the kernel was given means its elements.
    let is_given = matches!(value.ty, Type::Pointer(_))
        && scope.recording.parameters().any(|(own, ..)| own == name);
    let (Datum::Place(place), Some(ty), false) = (value.datum, value.ty.scalar(), is_given) else {
        let part = match &value.ty {
            Type::Pointer(target) => format!("[0]{}", scope.recording.names().part(target, 0).0),
            whole => scope.recording.names().part(whole, 0).0,
        };
        if part.is_empty() {
            bail!(
                "`{name}` is a constant or an expression, so no statement wrote it\nhelp: name a variable or an element"
            );
        }
        bail!("`{command}` follows one number\nhelp: name a part, as in `{command} {name}{part}`");
    };
    let word = scope.load(place, ty)?;
    if let Place::Memory(address) = place {
        let cell = Cell { address, ty, viewer: thread };
        return Ok(Input::in_memory(launch, scope.spell(address, ty), cell, word, (moment, 0)));
    }
    let Some(register) = place.register(ty) else { bail!("`{name}` is an argument of the launch") };
    Ok(Input {
        launch,
        name: name.to_owned(),
        ty,
        word,
        value: text(scope.recording, &value.ty, word),
        source: Source::Register { thread, register, before: moment },
        is_index: false,
        is_shuffled: false,
    })
}

pub fn answer(launches: &[Arc<Recording>], subject: &Input, columns: usize) -> Result<Answer> {
    let mut tracer = Tracer::new(launches);
    let (mut opening, mut subject) =
        (Vec::new(), Some(Input { is_index: false, ..subject.clone() }));
    if let Some(asked @ Input { source: Source::Memory { cell, .. }, .. }) = &subject
        && let Cause::Given(_) = tracer.explain(asked)?
    {
        subject = unwritten(&mut tracer, asked, *cell, &mut opening)?;
    }
    let columns = columns.min(WIDEST_LINE);
    let opening = Vec::from_iter(opening.iter().flat_map(|line| wrap(line, columns, "")));
    let Some(subject) = subject else { return Ok(Answer { lines: opening, entries: Vec::new() }) };
    let mut grow = |is_whole| {
        let answer = Answer { lines: opening.clone(), entries: Vec::new() };
        let (opened, shown) = Default::default();
        let mut tree = Tree {
            tracer: &mut tracer,
            answer,
            opened,
            shown,
            is_whole,
            has_closed: false,
            columns,
        };
        tree.history(subject.clone(), 0).map(|()| (tree.answer, tree.has_closed))
    };
    let (mut answer, has_closed) = match grow(true)? {
        (whole, _) if whole.entries.len() > MOST_WHOLE => grow(false)?,
        whole => whole,
    };
    if has_closed {
        answer
            .lines
            .push("`why N` opens an entry that ends in …, and `goto N` goes to any.".into());
    }
    Ok(answer)
}

/// Says that nothing has written a cell, and gives the write that is most worth seeing instead.
fn unwritten(
    tracer: &mut Tracer,
    asked: &Input,
    cell: Cell,
    lines: &mut Vec<String>,
) -> Result<Option<Input>> {
    let (Input { launch, name, value, .. }, launches) = (asked, tracer.launches);
    let at_end =
        |launch, name, cell, word| Input::in_memory(launch, name, cell, word, (Moment::END, 0));
    for later in (*launch..launches.len()).rev() {
        let same = if later == *launch { Some(cell) } else { tracer.cell_in(*launch, cell, later) };
        if let Some(cell) = same
            && let Some(write) = tracer.writes(later, cell)?.last()
        {
            let which = if launches.len() > 1 {
                format!("launch {}", later + 1)
            } else {
                "the launch".into()
            };
            lines.push(format!(
                "{name} is {value} now: nothing has written it yet. By the end of {which}:"
            ));
            return Ok(Some(at_end(later, name.clone(), cell, write.new)));
        }
    }
    let recording = &launches[*launch];
    lines.push(match asked.word.is_set {
        true => format!("{name} was never written: it holds {value}, as it did before the launch."),
        false => format!("{name} was never written, and is unset."),
    });
    let Some(size) = recording.size_of(cell.address) else { return Ok(None) };
    let (count, Some(address)) = recording.neighbours(cell)? else {
        lines.push("No thread writes any element of its array.".into());
        return Ok(None);
    };
    let all = counted(grouped(size / cell.ty.size() as u64), "element");
    lines.push(format!("Threads write {} of the array's {all}. The nearest is:", grouped(count)));
    let cell = Cell { address, ..cell };
    let last = tracer.writes(*launch, cell)?.last().copied();
    Ok(last.map(|write| at_end(*launch, recording.spell(address, cell.ty), cell, write.new)))
}

struct Tree<'t, 'r> {
    tracer: &'t mut Tracer<'r>,
    answer: Answer,
    /// The statements whose inputs have been shown, with the kernel that each ran in.
    opened: FxHashSet<(&'r str, Span)>,
    /// The number of each entry, by its launch, its moment, its thread and its name.
    shown: FxHashMap<(usize, Moment, usize, String), usize>,
    is_whole: bool,
    has_closed: bool,
    columns: usize,
}

/// Breaks only at spaces, so that a name or a subscript stays whole.
fn wrap(text: &str, room: usize, indent: &str) -> Vec<String> {
    let options = textwrap::Options::new(room)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false)
        .subsequent_indent(indent);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

impl<'r> Tree<'_, 'r> {
    fn write(&mut self, depth: usize, text: String) {
        let indent = match &text {
            values if values.starts_with("│ //") => "│ // ",
            code if code.starts_with('│') => "│     ",
            _ => "  ",
        };
        for line in wrap(&text, self.room(depth), indent) {
            self.answer.lines.push(format!("{:margin$}{line}", "", margin = 4 * depth));
        }
    }

    fn room(&self, depth: usize) -> usize {
        self.columns.saturating_sub(4 * depth).max(LEAST_ROOM)
    }

    fn recording(&self, origin: &Origin) -> &'r Recording {
        &self.tracer.launches[origin.position.launch]
    }

    /// Shows a value, and under each other the earlier ones that it was built up from.
    fn history(&mut self, latest: Input, depth: usize) -> Result<()> {
        let (mut next, mut previous) = (Some(latest), None::<(Span, String)>);
        let mut turn = 0;
        while let Some(input) = next.take() {
            if self.is_whole && self.answer.entries.len() > MOST_WHOLE {
                return Ok(());
            }
            let lead = if previous.is_some() { "before that, " } else { "" };
            let via =
                if input.is_shuffled && previous.is_none() { ", through the shuffle" } else { "" };
            let fact = format!("{lead}{} = {}{via}", input.name, input.value);
            let origin = match self.tracer.explain(&input)? {
                Cause::Statement(origin) => origin,
                Cause::Given(story) => {
                    self.write(depth, format!("{fact}, {story}"));
                    break;
                }
            };
            let (recording, Position { launch, moment, thread }) =
                (self.recording(&origin), origin.position);
            let key = (launch, moment, thread.number, input.name.clone());
            let is_new = self.opened.insert((&recording.kernel.name, origin.statement));
            let is_open = is_new
                || previous.is_some()
                || !input.is_index && (self.is_whole || self.leads_on(&origin, LOOK_AHEAD)?);
            if input.is_index && !is_open {
                break;
            }
            if let Some(number) = self.shown.get(&key) {
                self.write(depth, format!("{fact}, as in [{number}]"));
                break;
            }
            let number = self.enter(&input, origin.position);
            self.write(
                depth,
                format!("[{number}] {fact}, {}{}", origin.story, if is_open { "" } else { " …" }),
            );
            if !is_open {
                self.has_closed = true;
                break;
            }
            self.shown.insert(key, number);
            let quote = recording.quote(origin.statement);
            let is_repeat = previous.as_ref().is_some_and(|(_, last)| *last == quote);
            self.statement(if is_repeat { "" } else { &quote }, &origin, depth + 1)?;

            let is_same = previous.is_some_and(|(last, _)| last == origin.statement);
            turn = if is_same { turn + 1 } else { 1 };
            next = match origin.earlier {
                Some(earlier) if turn == 2 || input.is_index => {
                    self.skip(earlier, origin.statement, depth)?
                }
                earlier => earlier,
            };
            previous = Some((origin.statement, quote));
        }
        Ok(())
    }

    /// Whether a statement's own variables come, within a few steps, from one that is not shown yet.
    fn leads_on(&mut self, origin: &Origin, steps: usize) -> Result<bool> {
        let kernel = &*self.recording(origin).kernel.name;
        let is_near = |it: &&Input| {
            matches!(it.source, Source::Register { .. }) && !it.is_index && !it.is_shuffled
        };
        for input in origin.inputs.iter().take(MOST_INPUTS).filter(is_near) {
            if let Cause::Statement(origin) = self.tracer.explain(input)?
                && (!self.opened.contains(&(kernel, origin.statement))
                    || steps > 1 && self.leads_on(&origin, steps - 1)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn enter(&mut self, input: &Input, position: Position) -> usize {
        self.answer.entries.push((input.clone(), position));
        self.answer.entries.len()
    }

    /// Its text, the values in its subscripts, and then its inputs.
    fn statement(&mut self, quote: &str, origin: &Origin, depth: usize) -> Result<()> {
        let with = (!origin.given.is_empty()).then(|| format!("// {}", origin.given.join(", ")));
        let parts =
            Vec::from_iter((!quote.is_empty()).then(|| quote.to_owned()).into_iter().chain(with));
        let joined = parts.join("   ");
        let fits = !parts.is_empty() && "│ ".chars().count() + joined.len() <= self.room(depth);
        for line in if fits { vec![joined] } else { parts } {
            self.write(depth, format!("│ {line}"));
        }
        let recording = self.recording(origin);
        if let Some((condition, holds)) = origin.guard
            && recording.line(condition) != recording.line(origin.statement)
            && self.opened.insert((&recording.kernel.name, condition))
        {
            let (text, line) = (recording.quote_exactly(condition), recording.line_name(condition));
            self.write(depth, format!("│ as `{text}` was {holds} on {line}"));
        }
        for input in origin.inputs.iter().take(MOST_INPUTS) {
            self.history(input.clone(), depth)?;
        }
        if let Some(more @ 1..) = origin.inputs.len().checked_sub(MOST_INPUTS) {
            self.write(depth, format!("and {}", counted(more, "more value")));
        }
        Ok(())
    }

    /// Passes over the turns of a loop, and gives the value to go on with: that of its first turn,
    /// or for a counter the one that it started from.
    fn skip(&mut self, latest: Input, statement: Span, depth: usize) -> Result<Option<Input>> {
        let mut turns = self.tracer.turns(&latest, statement)?;
        let next = match turns.last() {
            Some(first) if latest.is_index && turns.len() > 1 => {
                match self.tracer.explain(first)? {
                    Cause::Statement(origin) => origin.earlier,
                    Cause::Given(_) => None,
                }
            }
            Some(_) if turns.len() > 2 => turns.pop(),
            _ => return Ok(Some(latest)),
        };
        let Cause::Statement(origin) = self.tracer.explain(&latest)? else { return Ok(next) };
        let mut values = Vec::from_iter(turns.iter().take(MOST_VALUES).map(|turn| &*turn.value));
        values.extend((turns.len() > MOST_VALUES).then_some("and so on"));
        let (number, count) =
            (self.enter(&latest, origin.position), counted(grouped(turns.len()), "turn"));
        let line = self.recording(&origin).line_name(statement);
        self.write(
            depth,
            format!("[{number}] before that, {count} of {line} gave {} …", values.join(", ")),
        );
        self.has_closed = true;
        Ok(next)
    }
}
