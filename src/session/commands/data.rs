//! The `:data` command.

use anyhow::{Context, Result, bail};

use super::{Command, Group, complete_path};
use crate::data::pretrained::{Pretrained, hub};
use crate::data::{self, Earlier, Fetchable, ReadOptions, Store, catalogue};
use crate::report::Report;
use crate::report::words::narrow;
use crate::session::Session;

pub const COMMANDS: &[Command] = &[Command {
    usage: ":data [NAME]",
    group: Group::Other,
    help: "Lists the data sets, or describes one. `:data fetch NAME` downloads a full set or a model, and \
           `:data import PATH as NAME` takes one from your own files, with the options of \
           `learn data import`.",
    run,
    complete,
}];

fn run(session: &Session, argument: &str) -> Result<()> {
    let (store, interpreter) = (Store::usual(), &session.interpreter);
    let (verb, rest) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    let reports = match (narrow(verb).as_str(), rest.trim()) {
        ("" | "list", "") => vec![Report::Table(data::list(&store))],
        ("fetch" | "import", _) if interpreter.is_sandboxed() => {
            bail!("lesson code cannot {verb} data; a step offers that with its `download` field")
        }
        ("fetch", name) => Fetchable::named(&narrow(name))?.fetch(false, &*interpreter.sink())?,
        ("import", rest) => {
            let Some((path, rest)) =
                rest.rsplit_once(" --as ").or_else(|| rest.rsplit_once(" as "))
            else {
                bail!("say what to call it: `:data import PATH as NAME`");
            };
            let path = interpreter.input_path(path.trim().trim_matches(['"', '\'']))?;
            let mut words = shell_words::split(rest)?.into_iter();
            let name = words.next().unwrap_or_default();
            let (options, earlier) = import_options(words)?;
            Fetchable::import(&name, &path, (&options, earlier), &*interpreter.sink())?
        }
        _ if store.has(argument) => data::describe(&data::load(argument)?),
        _ if let Some(published) = hub::find(&narrow(argument)) => {
            published.describe(&Pretrained::open(&published.require_folder()?)?)
        }
        _ => data::describe(&data::load(&narrow(argument))?),
    };
    reports.into_iter().try_for_each(|report| interpreter.show(report))
}

fn import_options(mut words: impl Iterator<Item = String>) -> Result<(ReadOptions, Earlier)> {
    let (mut options, mut earlier) = (ReadOptions::default(), Earlier::Keep);
    while let Some(word) = words.next() {
        let Some(option) = word.strip_prefix("--") else {
            bail!("a data set's name is one word, and an option starts with `--`, unlike `{word}`");
        };
        match option.split_once('=') {
            _ if option == "replace" => earlier = Earlier::Replace,
            Some((name, value)) => options.set(name, value)?,
            None => options
                .set(option, &words.next().with_context(|| format!("{word} needs a value"))?)?,
        }
    }
    Ok((options, earlier))
}

fn complete(session: &Session, typed: &str) -> Vec<String> {
    if let Some(path) = typed.strip_prefix("import ") {
        return complete_path(session, path).iter().map(|path| format!("import {path}")).collect();
    }
    let models = || hub::MODELS.iter().map(|model| model.name);
    let known = || catalogue::entries().map(|entry| entry.name).chain(models()).map(str::to_owned);
    let own = Store::usual().names().into_iter().filter(|name| catalogue::find(name).is_none());
    known()
        .chain(own)
        .chain(known().map(|name| format!("fetch {name}")))
        .chain(["import ".into()])
        .collect()
}
