//! Commands for lessons and exercises.

mod editing;

use std::cell::{Cell, RefCell};

use anyhow::{Context, Result, bail};

use super::{Command, Group, complete_nothing, is_command};
use crate::course::{Catalog, DEFAULT_SEED, Position, Prompt, Settings, Study, remember_folders};
use crate::data::Fetchable;
use crate::language::Interpreter;
use crate::report::Report;
use crate::report::words::narrow;
use crate::session::{Options, Session};
use crate::system::interrupt;

const fn command(
    usage: &'static str,
    group: Group,
    help: &'static str,
    run: fn(&Session, &str) -> Result<()>,
) -> Command {
    Command { usage, group, help, run, complete: complete_nothing }
}

pub const COMMANDS: &[Command] = &[
    Command {
        usage: ":lessons [add DIR | remove DIR]",
        group: Group::Lessons,
        help: "Lists the lessons, what each needs first, how much of it you have done, and three routes through them. \
               `add` keeps a folder of lessons in \
               your course, and `remove` takes it out.",
        run: lessons,
        complete: |_, _| vec!["add".to_owned(), "remove".to_owned()],
    },
    Command {
        usage: ":lesson [LESSON]",
        group: Group::Lessons,
        help: "Opens a lesson, by number or id, where you left it. Alone, it opens your latest.",
        run: |session, name| with_study(session, |study| study.open(session, &narrow(name))),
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
        help: "Goes to a step of the open lesson, by number or id, or of any lesson, as in `:goto 4.7`. \
               The variables are as the step needs them, whatever you did to them. \
               Going to the open step plays it again, with any training in it.",
        run: |session, step| with_study(session, |study| study.go_to_named(session, &narrow(step))),
        complete: |session, _| {
            peek(session, |study| {
                Some(study.position()?.0.steps.iter().map(|step| step.id.clone()).collect())
            })
            .unwrap_or_default()
        },
    },
    Command {
        usage: ":progress [export FILE | import FILE | name NAME]",
        group: Group::Lessons,
        help: "Shows how far you have come. `export` writes that and your answers to one file, and `import` \
               adds such a file to what is here. `name` sets the name that an export carries.",
        run: progress,
        complete: |_, _| ["export", "import", "name"].map(str::to_owned).into(),
    },
    command(
        ":edit",
        Group::Exercises,
        "Opens your exercise file in `$VISUAL` or `$EDITOR`, then grades it if it changed. It waits for an editor \
         with a window, such as VS Code, until you close the file there.",
        editing::edit,
    ),
    command(
        ":check",
        Group::Exercises,
        "Grades your exercise file, on fresh random inputs, and defines its kernels or functions at the prompt. \
         A definition that you type at the prompt goes into the file, if the exercise asks for that name.",
        |session, _| with_study(session, |study| study.check(session)),
    ),
    command(
        ":watch",
        Group::Exercises,
        "Grades your exercise file each time you save it, until it passes. Meanwhile `h` gives a hint, and `q` or Ctrl-C stops.",
        editing::watch,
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
        "Shows a solution with the lines that the starter lacks marked, then the reasoning and the traps. \
         Your file is left alone.",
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

/// Whether Enter resumes the course, as the first screen has said.
#[derive(Default)]
struct Invitation(Cell<bool>);

/// Does something with the course, then passes on any warnings that it has gathered.
pub fn with_study<T>(session: &Session, work: impl FnOnce(&mut Study) -> Result<T>) -> Result<T> {
    let slot = session.interpreter.state::<Slot>();
    let mut slot = slot.try_borrow_mut().context("a lesson cannot use the lesson commands")?;
    let study = match &mut *slot {
        Some(study) => study,
        empty => {
            let Options { lesson_folders, seed, .. } = &session.options;
            let study = Study::new(lesson_folders, seed.unwrap_or(DEFAULT_SEED))?;
            remember_folders(lesson_folders).into_iter().try_for_each(|note| session.show(note))?;
            empty.insert(study)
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
    if !is_begun(session) {
        return Ok(false);
    }
    // Someone who has begun with code of their own does not want a lesson for an idle Enter.
    let is_invited = !is_command(entry) && session.interpreter.state::<Invitation>().0.take();
    with_study(session, |study| {
        if is_invited && entry.trim().is_empty() && study.position().is_none() {
            return study.resume(session).map(|()| true);
        }
        study.intercept(session, entry)
    })
}

/// What stands before the `>` of the prompt while a lesson is open.
pub fn prompt_label(session: &Session) -> Option<String> {
    let label = |study: &Study| {
        study.position().map(|(lesson, index)| format!("{}.{}", lesson.number, index + 1))
    };
    is_begun(session).then(|| peek(session, label))?
}

pub fn position(session: &Session) -> Option<Position> {
    is_begun(session).then(|| peek(session, Study::describe_position))?
}

/// Makes Enter resume the course, and gives a sentence of Markdown that says so.
pub fn invite(session: &Session) -> Option<String> {
    session.interpreter.state::<Invitation>().0.set(true);
    peek(session, Study::resume_advice)
}

impl Prompt for Session {
    fn interpreter(&self) -> &Interpreter {
        &self.interpreter
    }

    fn command(&self, line: &str) -> Result<()> {
        self.execute(line)
    }

    fn catalog(&self) -> Result<Catalog> {
        let Options { lesson_folders, verified_folder, .. } = &self.options;
        Catalog::with(&[lesson_folders, verified_folder.as_slice()].concat())
    }

    fn spare_rows(&self, output: &[Report], blocks: &[Report]) -> Option<usize> {
        self.front.spare_rows(output, blocks)
    }

    fn offer_download(&self, name: &str) -> Result<()> {
        let wanted = Fetchable::named(name)?;
        if !self.front.is_interactive() || wanted.is_here() {
            return Ok(());
        }
        let (size, (what, stand_in)) = (wanted.megabytes(), wanted.and_stand_in());
        self.say(&format!("The next step can use {what}, a download of {size} MB. Without it, a {stand_in} stands in."))?;
        let answer = self.front.ask("Download it? [y/N] ")?.unwrap_or_default();
        if ["y", "yes"].contains(&narrow(&answer).trim().to_lowercase().as_str())
            && let Err(error) = wanted.fetch(false, &*self.interpreter.sink())
        {
            self.report(&error);
            interrupt::clear();
            self.show(Report::Note(format!("Going on with the {stand_in}.")))?;
        }
        Ok(())
    }
}

/// The first word of an argument, and the rest without its quotes.
fn verb_and_object(argument: &str) -> (String, &str) {
    let (verb, object) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    (narrow(verb), object.trim().trim_matches('"'))
}

fn lessons(session: &Session, argument: &str) -> Result<()> {
    let (verb, folder) = verb_and_object(argument);
    let path = || session.interpreter.input_path(folder);
    let report = with_study(session, |study| match verb.as_str() {
        "" => Ok(Report::Table(study.lessons())),
        "add" if !folder.is_empty() => study.add_folder(&path()?).map(Report::Text),
        "remove" if !folder.is_empty() => study.remove_folder(&path()?).map(Report::Text),
        _ => bail!(
            "write `:lessons`, `:lessons add DIR` or `:lessons remove DIR`\n\
             help: `:lesson N` opens a lesson"
        ),
    })?;
    session.show(report)
}

fn progress(session: &Session, argument: &str) -> Result<()> {
    let ((verb, object), interpreter) = (verb_and_object(argument), &session.interpreter);
    let report = with_study(session, |study| match (verb.as_str(), object) {
        ("", _) => Ok(Report::Table(study.progress())),
        ("export", file) if !file.is_empty() => {
            study.export(&interpreter.output_path(file)?).map(Report::Text)
        }
        ("import", file) if !file.is_empty() => {
            study.import(&interpreter.input_path(file)?).map(Report::Text)
        }
        ("name", name) if !name.is_empty() => Ok(Report::Text(format!(
            "Your exports will carry the name {}.",
            Settings::set_name(name)?
        ))),
        _ => bail!(
            "write `:progress`, `:progress export FILE`, `:progress import FILE` or `:progress name NAME`"
        ),
    })?;
    session.show(report)
}
