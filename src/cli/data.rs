//! `learn data`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::Environment;
use crate::data::{self, Earlier, Fetchable, ReadOptions, Store};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show every data set, and whether it is a sample or full
    List,
    /// Download a full data set, or a model; LEARN_DATA_MIRROR overrides the address
    Fetch {
        /// A name from `learn data list`
        name: String,
        /// Download it even if it is already here
        #[arg(long)]
        force: bool,
    },
    /// Take a data set from a file, a folder or an archive, or a model from its folder
    Import {
        /// IDX, NumPy or CIFAR-10 files, a CSV table, sentences, or a folder for each class
        path: PathBuf,
        /// A name from `learn data list`, or a new one for your own data
        #[arg(long = "as", value_name = "NAME")]
        name: String,
        /// Do not keep the set that has this name now
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        options: Box<Options>,
    },
}

/// An argument for each of [`ReadOptions::ALL`].
struct Options(ReadOptions);

impl clap::Args for Options {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(ReadOptions::ALL.map(|[name, form, help]| {
            let argument = clap::Arg::new(name).long(name).value_name(form).help(help);
            argument.action(clap::ArgAction::Append).help_heading("How to read it")
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Options {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let mut options = Self(ReadOptions::default());
        options.update_from_arg_matches(matches).map(|()| options)
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        for [name, ..] in ReadOptions::ALL {
            for value in matches.get_many::<String>(name).into_iter().flatten() {
                let invalid = |error| clap::Error::raw(clap::error::ErrorKind::InvalidValue, error);
                self.0.set(name, value).map_err(invalid)?;
            }
        }
        Ok(())
    }
}

pub fn run(arguments: Arguments, environment: &Environment) -> Result<ExitCode> {
    let sink = &*environment.sink;
    let reports = match arguments.action.unwrap_or(Action::List) {
        Action::List => vec![Report::Table(data::list(&Store::usual()))],
        Action::Fetch { name, force } => Fetchable::named(&name)?.fetch(force, sink)?,
        Action::Import { path, name, replace, options } => {
            let earlier = if replace { Earlier::Replace } else { Earlier::Keep };
            Fetchable::import(&name, &path, (&options.0, earlier), sink)?
        }
    };
    reports.into_iter().try_for_each(|report| environment.show(report))?;
    Ok(ExitCode::SUCCESS)
}
