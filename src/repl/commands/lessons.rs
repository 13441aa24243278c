//! Commands for lessons and exercises.

use std::cell::RefCell;
use std::path::Path;
use std::process;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use terminal_size::{Height, terminal_size};

use super::{Command, Group, complete_nothing};
use crate::course::{DEFAULT_SEED, Prompt, Study};
use crate::data::{self, Store, catalogue};
use crate::repl::{Session, Status};
use crate::report::Report;
use crate::script::Interpreter;
use crate::system::{files, interrupt};
use crate::view::{self, Look};

/// `:watch` reads the file this often. File events would be no quicker to notice, and they never
/// come on WSL and network mounts.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

const fn command(
    usage: &'static str,
    group: Group,
    help: &'static str,
    run: fn(&Session, &str) -> Result<()>,
) -> Command {
    Command { usage, group, help, run, complete: complete_nothing }
}

pub const COMMANDS: &[Command] = &[
    command(
        ":lessons",
        Group::Lessons,
        "Lists the lessons, and how much of each you have done.",
        |session, _| session.show(Report::Table(with_study(session, |study| Ok(study.lessons()))?)),
    ),
    Command {
        usage: ":lesson [LESSON]",
        group: Group::Lessons,
        help: "Opens a lesson, by number or id, where you left it. Alone, it opens your latest.",
        run: |session, name| with_study(session, |study| study.open(session, name)),
        complete: |session, _| {
            peek(session, |study| {
                Some(study.catalog.lessons.iter().map(|lesson| lesson.id.clone()).collect())
            })
            .unwrap_or_default()
        },
    },
    command(
        ":next",
        Group::Lessons,
        "Goes on, as Enter does. At a question it gives the answer, and at an exercise it grades your file.",
        |session, _| with_study(session, |study| study.next(session)),
    ),
    command(":back", Group::Lessons, "Goes back one step.", |session, _| {
        with_study(session, |study| study.back(session))
    }),
    Command {
        usage: ":goto STEP",
        group: Group::Lessons,
        help: "Goes to a step of the open lesson, by number or id. The variables are as the step needs them, \
               whatever you did to them.",
        run: |session, step| with_study(session, |study| study.go_to_named(session, step)),
        complete: |session, _| {
            peek(session, |study| {
                Some(study.position()?.0.steps.iter().map(|step| step.id.clone()).collect())
            })
            .unwrap_or_default()
        },
    },
    Command {
        usage: ":progress [export FILE | import FILE]",
        group: Group::Lessons,
        help: "Shows how far you have come. `export` writes that and your answers to one file, and `import` \
               adds such a file to what is here.",
        run: progress,
        complete: |_, _| vec!["export".to_owned(), "import".to_owned()],
    },
    command(
        ":edit",
        Group::Exercises,
        "Opens your exercise file in `$VISUAL` or `$EDITOR`, then grades it if it changed.",
        edit,
    ),
    command(
        ":check",
        Group::Exercises,
        "Grades your exercise file, on fresh random inputs.",
        |session, _| check(session),
    ),
    command(
        ":watch",
        Group::Exercises,
        "Grades your exercise file each time you save it, until it passes or you press Ctrl-C.",
        watch,
    ),
    command(
        ":hint",
        Group::Exercises,
        "Gives a hint. Each is more specific than the last.",
        |session, _| with_study(session, |study| study.hint(session)),
    ),
    command(
        ":solution",
        Group::Exercises,
        "Shows a solution, and leaves your file alone.",
        |session, _| with_study(session, |study| study.solution(session)),
    ),
    command(":skip", Group::Exercises, "Goes on without solving the exercise.", |session, _| {
        with_study(session, |study| study.skip(session))
    }),
    command(
        ":reset",
        Group::Exercises,
        "Puts the starter back, and keeps a copy of your work.",
        |session, _| with_study(session, |study| study.reset(session)),
    ),
];

/// Empty until a command needs the course.
type Slot = RefCell<Option<Study>>;

/// Does something with the course, then passes on any warnings that it has gathered.
pub fn with_study<T>(session: &Session, work: impl FnOnce(&mut Study) -> Result<T>) -> Result<T> {
    let slot = session.interpreter.state::<Slot>();
    let mut slot = slot.try_borrow_mut().context("a lesson cannot use the lesson commands")?;
    let study = match &mut *slot {
        Some(study) => study,
        empty => {
            empty.insert(Study::new(&session.lesson_folders, session.seed.unwrap_or(DEFAULT_SEED))?)
        }
    };
    let outcome = work(study);
    study
        .take_warnings()
        .into_iter()
        .try_for_each(|warning| session.show(Report::Diagnostic(warning)))?;
    outcome
}

fn peek<T>(session: &Session, look: impl FnOnce(&Study) -> Option<T>) -> Option<T> {
    with_study(session, |study| Ok(look(study))).ok()?
}

fn is_begun(session: &Session) -> bool {
    session.interpreter.state::<Slot>().try_borrow().is_ok_and(|study| study.is_some())
}

/// Has the first look at every entry, the empty one included. `true` means that it was dealt with.
pub fn intercept(session: &Session, entry: &str) -> Result<bool> {
    if is_begun(session) {
        with_study(session, |study| study.intercept(session, entry))
    } else {
        Ok(false)
    }
}

/// What stands before the `>` of the prompt while a lesson is open.
pub fn prompt_label(session: &Session) -> Option<String> {
    let label = |study: &Study| {
        study.position().map(|(lesson, index)| format!("{}.{}", lesson.number, index + 1))
    };
    is_begun(session).then(|| peek(session, label))?
}

/// For the first screen: a sentence of Markdown that tells a returning learner what to type.
pub fn resume_advice(session: &Session) -> Option<String> {
    peek(session, Study::resume_advice)
}

impl Prompt for Session {
    fn interpreter(&self) -> &Interpreter {
        &self.interpreter
    }

    fn command(&self, line: &str) -> Result<()> {
        self.execute(line)
    }

    fn has_room(&self, blocks: &[Report], more_rows: usize) -> bool {
        let Some((_, Height(height))) = terminal_size().filter(|_| self.is_interactive()) else {
            return true;
        };
        let rows = |block| view::render(block, Look::of_stdout()).lines().count() + 1;
        blocks.iter().map(rows).sum::<usize>() + more_rows <= usize::from(height)
    }

    fn offer_download(&self, name: &str) -> Result<()> {
        let (entry, store) = (catalogue::require(name, &[])?, Store::usual());
        if store.has(name) || !self.is_interactive() {
            return Ok(());
        }
        let size = entry.download_megabytes();
        self.say(&format!("The next step can use the full `{name}`, a download of {size} MB. Without it, a sample stands in."))?;
        let answer = self.ask("Download it? [y/N] ")?.unwrap_or_default();
        if ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
            && let Err(error) = data::fetch(&store, entry, &*self.interpreter.sink())
        {
            self.report(&error);
            interrupt::clear();
            self.show(Report::Note("Going on with the sample.".to_owned()))?;
        }
        Ok(())
    }
}

fn progress(session: &Session, argument: &str) -> Result<()> {
    let (verb, file) = argument.split_once(' ').unwrap_or((argument, ""));
    let (file, interpreter) = (file.trim().trim_matches('"'), &session.interpreter);
    let report = with_study(session, |study| match (verb, file) {
        ("", _) => Ok(Report::Table(study.progress())),
        ("export", file) if !file.is_empty() => {
            study.export(&interpreter.output_path(file)?).map(Report::Text)
        }
        ("import", file) if !file.is_empty() => {
            study.import(&interpreter.input_path(file)).map(Report::Text)
        }
        _ => bail!("write `:progress`, `:progress export FILE` or `:progress import FILE`"),
    })?;
    session.show(report)
}

fn check(session: &Session) -> Result<()> {
    with_study(session, |study| study.check(session))
}

fn edit(session: &Session, _: &str) -> Result<()> {
    let path = with_study(session, |study| study.exercise_file())?;
    let before = files::read(&path)?;
    run_editor(&path, session.is_interactive())?;
    if files::read(&path)? != before {
        return check(session);
    }
    session.show(Report::Note(
        "The file is unchanged. When you have saved it, :check grades it.".to_owned(),
    ))
}

fn run_editor(path: &Path, has_terminal: bool) -> Result<()> {
    let start =
        |words: &[String]| process::Command::new(&words[0]).args(&words[1..]).arg(path).status();
    let chosen = ["VISUAL", "EDITOR"]
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|editor| !editor.trim().is_empty());
    let advice =
        format!("help: set EDITOR, or open {} in any editor and use `:watch`", path.display());
    if let Some(editor) = chosen {
        // A path may hold spaces and backslashes, so it is tried whole before it is split.
        let words = shell_words::split(&editor)
            .ok()
            .filter(|words| !words.is_empty() && !Path::new(&editor).is_file());
        return match start(&words.unwrap_or_else(|| vec![editor.clone()])) {
            Ok(_) => Ok(()),
            Err(error) => bail!("cannot start the editor `{editor}`: {error}\n{advice}"),
        };
    }
    let usual: &[&str] =
        if cfg!(windows) { &["notepad"] } else { &["nano", "editor", "vim", "vi"] };
    ensure!(
        has_terminal && usual.iter().any(|&name| start(&[name.to_owned()]).is_ok()),
        "no editor was found\n{advice}"
    );
    Ok(())
}

fn watch(session: &Session, _: &str) -> Result<()> {
    let path = with_study(session, |study| study.exercise_file())?;
    let (mut graded, mut last_read) = (None, None);
    loop {
        // An editor may save in several writes, so the file must read alike twice running.
        let content = std::fs::read(&path).ok();
        if content.is_some() && content == last_read && content != graded {
            if std::mem::replace(&mut graded, content.clone()).is_some() {
                session.say("**Saved.** Grading again.")?;
            }
            match check(session) {
                Ok(()) => return Ok(()),
                Err(error)
                    if matches!(session.report(&error), Status::Interrupted | Status::Success) =>
                {
                    return Ok(());
                }
                Err(_) => session
                    .show(Report::Note(format!("Watching {}. Ctrl-C stops.", path.display())))?,
            }
        }
        last_read = content;
        thread::sleep(WATCH_INTERVAL);
        interrupt::check()?;
    }
}
