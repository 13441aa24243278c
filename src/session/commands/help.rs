//! `:help`, and the reference page that is made from the same texts.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{Command, Group, all, glossary};
use crate::course::Prompt;
use crate::course::glossary::{Glossary, Term};
use crate::language::{Entry, Library};
use crate::report::words::{did_you_mean, narrow};
use crate::report::{Report, Table};
use crate::session::Session;

const LANGUAGE: &str = include_str!("language.md");
const PYTHON: &str = include_str!("python.md");

pub fn show(session: &Session, subject: &str) -> Result<()> {
    let library = session.interpreter.library();
    if subject.is_empty() {
        return session.show(Report::Prose(overview(library)));
    }
    let subject = narrow(subject);
    let subject = subject.trim_start_matches('.').trim_end_matches("()");
    let command = all().filter(|command| command.name() == subject.trim_start_matches(':'));
    let (mut sections, glossary) = (Vec::new(), Glossary::built_in()?);
    if let Some(term) = glossary.named(subject) {
        sections.push(glossary::pages(&[term], &session.catalog()?));
    }
    sections.extend(command.map(command_page));
    sections.extend(library.named(subject).map(function_page));
    match subject {
        "language" => sections.push(LANGUAGE.to_owned()),
        "python" | "numpy" | "pytorch" | "torch" => sections.push(PYTHON.to_owned()),
        "commands" => sections.push(command_list()),
        _ => {}
    }
    if !sections.is_empty() {
        session.show(Report::Prose(sections.join("\n\n")))?;
    }
    if let Some(index) = library.topics.iter().position(|topic| key(&topic.title) == key(subject)) {
        let topic = &library.topics[index];
        session.show(Report::Prose(format!("## {}\n\n{}", topic.title, topic.introduction)))?;
        return list(session, library.entries.iter().filter(|entry| entry.topic == index));
    }
    if sections.is_empty() { search(session, &glossary, subject) } else { Ok(()) }
}

/// Everything that `:help` can be asked about.
pub fn subjects(session: &Session, _: &str) -> Vec<String> {
    let library = session.interpreter.library();
    let names = library
        .names()
        .chain(all().map(|command| command.name()))
        .chain(["language", "python", "commands"]);
    let topics = library.topics.iter().map(|topic| key(&topic.title));
    names.map(str::to_owned).chain(topics).chain(glossary::names(session, "")).collect()
}

/// What to type for a topic: `making-tensors`.
fn key(title: &str) -> String {
    title.to_lowercase().replace(',', "").replace(' ', "-")
}

fn overview(library: &Library) -> String {
    let mut groups: BTreeMap<Group, Vec<String>> = BTreeMap::new();
    for command in all() {
        groups.entry(command.group).or_default().push(format!("`{}`", command.usage));
    }
    let rows =
        groups.iter().map(|(group, usages)| format!("- **{group:?}:** {}\n", usages.join(" ")));
    let topics: Vec<String> = library.topics.iter().map(|topic| key(&topic.title)).collect();
    format!(
        "{}\nAnything else is code, such as `x = randn(2, 3); x @ x.T`, or a CUDA kernel.\n\n\
         `:help commands`, `:help language` and `:help python` say more. `:help NAME` explains one command, \
         function or term, and `:help TOPIC` lists the functions of a topic: {}.",
        rows.collect::<String>(),
        topics.join(", ")
    )
}

fn command_list() -> String {
    let mut commands: Vec<&Command> = all().collect();
    commands.sort_by_key(|command| command.group);
    let row = |command: &Command| {
        format!("| `{}` | {} |\n", command.usage.replace('|', "\\|"), first_sentence(command.help))
    };
    format!(
        "| Command | What it does |\n| --- | --- |\n{}",
        commands.into_iter().map(row).collect::<String>()
    )
}

fn command_page(command: &Command) -> String {
    format!("### `{}`\n\n{}", command.usage, command.help)
}

fn function_page(entry: &Entry) -> String {
    let caveat = if entry.tested { "" } else { "\n\nThis example uses files, a GPU or NVRTC." };
    format!(
        "### `{}`\n\n{}\n\n```rhai\n{}\n```{caveat}",
        entry.signature.text,
        entry.help,
        entry.example.trim()
    )
}

fn first_sentence(text: &str) -> String {
    let paragraph = text.split("\n\n").next().unwrap_or(text).replace('\n', " ");
    paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end().to_owned()
}

fn list<'a>(session: &Session, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
    let mut table = Table::default().left("function").left("what it does");
    entries
        .for_each(|entry| table.row([entry.signature.text.clone(), first_sentence(&entry.help)]));
    table.note("`:help NAME` has an example of each.");
    session.show(Report::Table(table))
}

/// A term that is only written another way comes before all that merely holds the word.
fn search(session: &Session, glossary: &Glossary, word: &str) -> Result<()> {
    if let terms @ [_, ..] = &glossary.like(word)[..] {
        let pages = glossary::pages(terms, &session.catalog()?);
        return session.show(Report::Prose(pages));
    }
    let wanted = word.to_lowercase();
    let holds_it = |term: &&Term| term.names().any(|name| name.to_lowercase().contains(&wanted));
    let terms = Vec::from_iter(glossary.terms().filter(holds_it));
    let mentions = |entry: &&Entry| {
        entry.signature.name.contains(&wanted) || entry.help.to_lowercase().contains(&wanted)
    };
    let mut found = session.interpreter.library().entries.iter().filter(mentions).peekable();
    if found.peek().is_none() && terms.is_empty() {
        bail!("there is no help on `{word}`{}", did_you_mean(word, subjects(session, "")));
    }
    if found.peek().is_some() {
        list(session, found)?;
    }
    if terms.is_empty() {
        return Ok(());
    }
    session.show(Report::Table(glossary::table(&terms, &session.catalog()?)))
}

/// The text of `docs/functions.md`.
pub fn reference(library: &Library) -> String {
    let link = |title: &str| format!("[{title}](#{})", key(title));
    let contents: Vec<String> = library.topics.iter().map(|topic| link(&topic.title)).collect();
    let mut sections = vec![format!(
        "# Commands and functions\n\n\
         `learn reference > docs/functions.md` makes this page from the texts that `:help` shows.\n\
         In a signature, `name?` may be left out and `name...` takes any number of arguments.\n\
         `f(x, y)` can also be written `x.f(y)`.\n\n{} · {}\n\n## Commands",
        link("Commands"),
        contents.join(" · ")
    )];
    sections.extend(all().map(command_page));
    for (index, topic) in library.topics.iter().enumerate() {
        sections.push(format!("## {}\n\n{}", topic.title, topic.introduction));
        sections
            .extend(library.entries.iter().filter(|entry| entry.topic == index).map(function_page));
    }
    sections.join("\n\n")
}
