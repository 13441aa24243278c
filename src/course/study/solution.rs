//! `:solution`: an answer, the reasoning that leads to it, and the traps beside it.

use anyhow::{Result, ensure};

use super::Study;
use super::exercises::hand_out_headers;
use crate::course::Prompt;
use crate::course::lesson::Task;
use crate::course::listing::{added_lines, marked_solution};
use crate::course::pages::{self, Pages, fits};
use crate::report::Report;

/// A trap quotes at most this many lines of its wrong answer.
const MOST_QUOTED: usize = 2;

impl Study {
    pub fn solution(&mut self, prompt: &dyn Prompt) -> Result<()> {
        let (lesson, task) = self.task()?;
        ensure!(
            task.has_solution,
            "this exercise was handed out without its solution\nhelp: `:hint` gives a hint"
        );
        self.store.change_lesson(&lesson.id, |record| {
            if !record.solved.contains(&task.id) {
                record.saw_solution.insert(task.id.clone());
            }
        });
        hand_out_headers(prompt, &lesson, &task.solution)?;
        let legend = "The marked lines are not in the starter. Your own file is as you left it.";
        let code = |is_brief| vec![marked_solution(&task, is_brief), Report::Prose(legend.into())];
        let code = code(!fits(prompt, &[], &code(false)));
        let hints = (1..).zip(&task.exercise.hints).map(|(at, hint)| item(&format!("{at}."), hint));
        let sections = [section("The reasoning", hints.collect()), section("Traps", traps(&task))];
        let sections = [code].into_iter().chain(sections.into_iter().flatten());
        pages::show(prompt, Pages::of_sections(sections), "more on why it is so")
    }
}

fn section(title: &str, items: Vec<String>) -> Option<Vec<Report>> {
    (!items.is_empty()).then(|| vec![Report::Prose(format!("**{title}**\n\n{}", items.join("\n")))])
}

/// An item of a list in Markdown.
fn item(bullet: &str, text: &str) -> String {
    format!("{bullet} {}", text.replace('\n', &format!("\n {}", " ".repeat(bullet.len()))))
}

/// Each reason why a wrong answer is wrong, after what that answer does otherwise.
fn traps(task: &Task) -> Vec<String> {
    let (mut told, mut traps) = (Vec::new(), Vec::new());
    for (answer, source) in task.exercise.wrong.iter().zip(&task.wrong) {
        if answer.why.is_empty() || told.contains(&&answer.why) {
            continue;
        }
        told.push(&answer.why);
        let (right, wrong) = (&task.solution.text, &source.text);
        let lead = match (own_lines(right, wrong), own_lines(wrong, right)) {
            (own, _) if own.len() > MOST_QUOTED => String::new(),
            (own, _) if !own.is_empty() => format!("With {}: ", own.join(" and ")),
            (_, lost) if (1..=MOST_QUOTED).contains(&lost.len()) => {
                format!("Without {}: ", lost.join(" and "))
            }
            _ => String::new(),
        };
        traps.push(item("-", &format!("{lead}{}", &*answer.why)));
    }
    traps
}

/// The lines that `text` has and `other` lacks, each as code in Markdown.
fn own_lines(other: &str, text: &str) -> Vec<String> {
    let lines = Vec::from_iter(text.lines());
    let quote =
        |at: usize| format!("`` {} ``", lines[at].split(" //").next().unwrap_or_default().trim());
    added_lines(other, text).into_iter().map(quote).collect()
}
