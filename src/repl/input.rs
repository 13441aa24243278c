//! Where lines come from, and how they are gathered into entries that can run.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use anyhow::{Context, Result};

use super::editor::Editor;
use crate::script::syntax;
use crate::system::text;

/// Beyond this size, an entry is not read through again after every line.
const LARGE_ENTRY: usize = 16 << 10;

#[derive(Default)]
pub enum Source {
    /// Only the lines that are already queued.
    #[default]
    Nothing,
    Pipe,
    Editor(Box<Editor>),
}

#[derive(Default)]
pub struct Input {
    pub source: Source,
    /// Lines that have arrived and not yet run: the rest of a paste, or of `learn -c`.
    queue: VecDeque<String>,
}

impl Input {
    pub fn enqueue(&mut self, text: &str) {
        self.queue.extend(text.strip_suffix('\n').unwrap_or(text).split('\n').map(str::to_owned));
    }

    pub fn discard_queue(&mut self) {
        self.queue.clear();
    }

    /// The next line, or `None` at the end of the input. Ctrl-C gives `Interrupted`.
    pub fn line(&mut self, prompt: &str) -> Result<Option<String>> {
        if self.queue.is_empty() {
            let more = match &mut self.source {
                Source::Nothing => None,
                Source::Pipe => read_pipe().context("cannot read standard input")?,
                Source::Editor(editor) => editor.read(prompt)?,
            };
            more.iter().for_each(|text| self.enqueue(text));
        }
        Ok(self.queue.pop_front())
    }

    /// The next command, or the next statement with all of its lines.
    pub fn entry(&mut self, prompt: &str) -> Result<Option<String>> {
        let Some(mut entry) = self.line(prompt)? else { return Ok(None) };
        if entry.trim().is_empty() || is_command(&entry) {
            return Ok(Some(entry));
        }
        let mut depth = bracket_balance(&entry);
        loop {
            let continued = self.queue.front().is_some_and(|next| cannot_stand_alone(next));
            if !(continued
                || (entry.len() > LARGE_ENTRY && depth > 0)
                || syntax::is_incomplete(&entry))
            {
                return Ok(Some(entry));
            }
            let Some(line) = self.line("... ")? else { return Ok(Some(entry)) };
            depth += bracket_balance(&line);
            entry.extend(["\n", &line]);
        }
    }
}

pub fn is_command(line: &str) -> bool {
    line.trim_start().starts_with(':')
}

/// Whether a line makes sense only after the one before it: `else { … }` or `.relu()`.
fn cannot_stand_alone(line: &str) -> bool {
    let line = line.trim_start();
    let method = line.strip_prefix('.').unwrap_or(line);
    syntax::continues_statement(line) && method.starts_with(char::is_alphabetic)
}

/// How many more brackets a line opens than it closes.
fn bracket_balance(line: &str) -> isize {
    let tokens = syntax::tokens(line, crate::report::Language::Plain);
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count() as isize;
    count(syntax::TokenKind::Open) - count(syntax::TokenKind::Close)
}

/// At least one line, and as many more whole lines as have already arrived.
fn read_pipe() -> io::Result<Option<String>> {
    let mut stdin = io::stdin().lock();
    let mut bytes = Vec::new();
    let arrived = stdin.fill_buf()?;
    if arrived.starts_with(&[0xff, 0xfe]) || arrived.starts_with(&[0xfe, 0xff]) {
        // UTF-16, as PowerShell writes it, cannot be cut at newline bytes.
        stdin.read_to_end(&mut bytes)?;
    } else if let Some(last) = arrived.iter().rposition(|&byte| byte == b'\n') {
        bytes.extend(&arrived[..=last]);
        stdin.consume(bytes.len());
    } else {
        stdin.read_until(b'\n', &mut bytes)?;
    }
    Ok((!bytes.is_empty()).then(|| text::decode(&bytes)))
}
