//! Tables of how far the learner has come, and carrying that to another machine.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Study;
use crate::course::lesson::Lesson;
use crate::course::progress::Record;
use crate::course::{Catalog, Settings, workbook};
use crate::report::Table;
use crate::report::words::runs;
use crate::system::files;

impl Study {
    /// Every lesson, with what it needs first and how much of it is done, and then the routes.
    pub fn lessons(&mut self) -> Table {
        self.store.refresh();
        let numbers = |ids| Vec::from_iter(self.catalog.with_ids(ids).map(|it| it.number));
        let table = Table::new("").right("N").left("Id").left("Title");
        let mut table = table.right("Needs").right("Steps").right("Solved");
        for lesson in &self.catalog.lessons {
            let (seen, solved) = self.tally(lesson);
            let steps = lesson.steps.len();
            let needs = numbers(self.routes.needs(&lesson.id));
            table.row([
                lesson.number.to_string(),
                lesson.id.clone(),
                lesson.title.clone(),
                Vec::from_iter(needs.iter().map(u32::to_string)).join(" "),
                if seen == 0 { steps.to_string() } else { format!("{seen}/{steps}") },
                format!("{solved}/{}", lesson.tasks.len()),
            ]);
        }
        table.note("Routes through the course:");
        for route in &self.routes.routes {
            let numbers = Vec::from_iter(numbers(&route.lessons).into_iter().map(u64::from));
            table.note(format!("- {}: {}", route.name, Vec::from_iter(runs(&numbers)).join(", ")));
        }
        table.note("At the prompt, :lesson N opens one where you left it.");
        for folder in Settings::read().unwrap_or_default().lesson_folders {
            let state = if folder.exists() { "" } else { ", which is not there now" };
            table.note(format!("Added: {}{state}", folder.display()));
        }
        table
    }

    /// Keeps a folder of lessons in the course. Says what was done.
    pub fn add_folder(&mut self, folder: &Path) -> Result<String> {
        let news = Settings::add_folder(folder)?;
        (self.catalog, self.has_told_faults) = (Catalog::with(&self.lesson_folders)?, false);
        Ok(news.unwrap_or_else(|| "Those lessons are in your course already.".into()))
    }

    pub fn remove_folder(&mut self, folder: &Path) -> Result<String> {
        let done = Settings::remove_folder(folder)?;
        self.catalog = Catalog::with(&self.lesson_folders)?;
        Ok(done)
    }

    /// The steps of the open lesson, or else all the lessons, and the totals.
    pub fn progress(&mut self) -> Table {
        let mut table = self.lessons();
        if let Some((lesson, index)) = self.position() {
            table = self.outline(lesson, index);
        }
        let lessons = &self.catalog.lessons;
        let solved: usize = lessons.iter().map(|lesson| self.tally(lesson).1).sum();
        let all: usize = lessons.iter().map(|lesson| lesson.tasks.len()).sum();
        table.note(format!("You have solved {solved} of the course's {all} exercises."));
        let recorded: usize =
            self.store.record.lessons.values().map(|record| record.solved.len()).sum();
        if recorded > solved {
            let others = recorded - solved;
            table.note(format!("Your progress names {others} more that this `learn` does not have; nothing is dropped."));
        }
        table
    }

    /// Writes the progress and the learner's answers to one file. Says what was done.
    pub fn export(&mut self, path: &Path) -> Result<String> {
        self.store.refresh();
        let mut record = self.store.record.clone();
        record.answers = workbook::gather(&self.catalog)?;
        record.name = Settings::read()?.name;
        let mut lines =
            vec![format!("Your progress and your exercise files are in {}", path.display())];
        lines.push(match record.name.as_str() {
            "" => "It carries no name. To give yours, use `:progress name NAME` at the prompt, or \
                   `--name NAME`."
                .to_owned(),
            name => format!("It carries the name {name}."),
        });
        if path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0) {
            let name = path.display();
            let earlier = Record::read(path)
                .with_context(|| format!("{name} is there already, and is left alone"))?;
            ensure!(
                record.covers(&earlier) && workbook::has_files_for(&earlier.answers),
                "{name} holds progress that is not on this machine, so it is left alone\n\
                 help: `progress import {name}` takes it in; or export under another name"
            );
            if earlier.answers.iter().any(|(name, text)| record.answers.get(name) != Some(text)) {
                lines.extend(files::keep(path)?.map(|kept| kept.to_string()));
            }
        }
        record.write(path)?;
        Ok(lines.join("\n"))
    }

    /// Adds an export to what is here. Says what was done.
    pub fn import(&mut self, path: &Path) -> Result<String> {
        let record = Record::read(path)?;
        let remarks = workbook::scatter(&self.catalog, &record.answers)?;
        self.store.import(record)?;
        let done = format!("The progress in {} is added to yours.", path.display());
        Ok([done].into_iter().chain(remarks).collect::<Vec<_>>().join("\n"))
    }

    /// The numbers of the steps whose exercises are not solved.
    pub(super) fn unsolved(&self, lesson: &Lesson) -> Vec<String> {
        let solved = self.store.lesson(&lesson.id).solved;
        let open = (1..)
            .zip(&lesson.steps)
            .filter(|(_, step)| step.exercise.is_some() && !solved.contains(&step.id));
        open.map(|(number, _): (usize, _)| number.to_string()).collect()
    }

    /// How many steps are seen, and how many exercises solved.
    fn tally(&self, lesson: &Lesson) -> (usize, usize) {
        let seen = self.store.lesson(&lesson.id).seen;
        let seen = lesson.steps.iter().filter(|step| seen.contains(&step.id)).count();
        (seen, lesson.tasks.len() - self.unsolved(lesson).len())
    }

    fn outline(&self, lesson: &Lesson, open: usize) -> Table {
        let record = self.store.lesson(&lesson.id);
        let title = format!("Lesson {}: {}", lesson.number, lesson.title);
        let mut table = Table::new(title).right("Step").left("Title").left("State");
        for (index, step) in lesson.steps.iter().enumerate() {
            let state = match &step.id {
                id if record.solved.contains(id) => "solved",
                id if record.skipped.contains(id) => "skipped",
                _ if step.exercise.is_some() => "exercise",
                id if record.seen.contains(id) => "seen",
                _ => "",
            };
            let marker = if index == open { "> " } else { "" };
            table.row([format!("{marker}{}", index + 1), step.title.clone(), state.to_owned()]);
        }
        table
    }
}
