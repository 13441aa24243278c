//! A data set or a model with a name, as commands and lessons fetch or import it.

use std::path::Path;

use anyhow::Result;

use super::catalogue::{self, Entry};
use super::import::import;
use super::pretrained::Pretrained;
use super::pretrained::hub::{self, Hub, Published};
use super::{Dataset, Earlier, NewerFormat, ReadOptions, Store, describe, download};
use crate::report::{Report, Sink};

#[derive(Clone, Copy)]
pub enum Fetchable {
    Set(&'static Entry),
    Model(&'static Published),
}

impl Fetchable {
    pub fn named(name: &str) -> Result<Self> {
        match hub::find(name) {
            Some(model) => Ok(Self::Model(model)),
            None => catalogue::require(name, &[]).map(Self::Set),
        }
    }

    /// Whether there is nothing left to fetch.
    pub fn is_here(self) -> bool {
        match self {
            Self::Set(entry) => entry.downloads.is_empty() || Store::usual().has(entry.name),
            Self::Model(model) => model.folder(&Store::usual(), &Hub::usual()).is_some(),
        }
    }

    pub fn megabytes(self) -> u64 {
        match self {
            Self::Set(entry) => entry.download_megabytes(),
            Self::Model(model) => model.download_megabytes(),
        }
    }

    /// In words: what it is, and the kind of thing that a lesson uses without it.
    pub fn and_stand_in(self) -> (String, &'static str) {
        match self {
            Self::Set(entry) => (format!("the full `{}`", entry.name), "sample"),
            Self::Model(model) => (format!("the model `{}`", model.name), "small model"),
        }
    }

    /// Downloads it, unless a sound copy is stored and that will do, and describes it.
    pub fn fetch(self, is_forced: bool, sink: &dyn Sink) -> Result<Vec<Report>> {
        let store = Store::usual();
        let already_here = |name: &str| {
            let note = format!(
                "It is already here; `learn data fetch {name} --force` downloads it again."
            );
            sink.show(Report::Note(note))
        };
        Ok(match self {
            Self::Set(entry) => introduce(&match store.load(entry.name) {
                Ok(Some(set)) if !is_forced => already_here(entry.name).map(|()| set)?,
                Err(error) if !is_forced && error.is::<NewerFormat>() => return Err(error),
                _ => download::fetch(&store, entry, sink)?,
            }),
            Self::Model(model) => model.describe(&match Pretrained::open(&model.place(&store)) {
                Ok(stored) if !is_forced => already_here(model.name).map(|()| stored)?,
                _ => model.fetch(&store, sink)?,
            }),
        })
    }

    /// Stores the learner's own files as a model, if `name` is one's, or else as a data set, and
    /// describes that.
    pub fn import(
        name: &str,
        path: &Path,
        (options, earlier): (&ReadOptions, Earlier),
        sink: &dyn Sink,
    ) -> Result<Vec<Report>> {
        let store = Store::usual();
        Ok(match hub::find(name) {
            Some(model) => model.describe(&model.import(&store, path, (options, earlier), sink)?),
            None => introduce(&import(&store, path, name, options, earlier)?),
        })
    }
}

fn introduce(set: &Dataset) -> Vec<Report> {
    let mut reports = describe(set);
    reports.push(Report::Text(format!("At the prompt: d = dataset(\"{}\")", set.name)));
    reports
}
