//! The files of a lesson that an exercise's code includes.

use std::sync::Arc;

use super::Lesson;
use super::folder::gives_a_solution_away;
use crate::cuda::sources::included;
use crate::report::SourceText;

impl Lesson {
    /// Its headers that `code` includes, and those that they include, each under its name in the
    /// lesson's folder. No exercise's file counts as one.
    pub fn headers_of(&self, code: &Arc<SourceText>) -> Vec<Arc<SourceText>> {
        let is_header = |name: &String| {
            let is_starter = self.tasks.iter().any(|it| it.starter.name.eq_ignore_ascii_case(name));
            !is_starter && !gives_a_solution_away(name) && self.folder.has(name)
        };
        let (mut found, mut read) = (vec![code.clone()], 0);
        while let Some(file) = found.get(read).cloned() {
            let within = file.name.rsplit_once('/').map_or("", |(folder, _)| folder);
            for wanted in file.text.lines().filter_map(included) {
                // As the compiler does, it looks beside the file and then beside the answer.
                let mut places = [within, ""].into_iter().filter_map(|from| joined(from, wanted));
                let name = places.find(is_header);
                let new = name.filter(|name| found.iter().all(|known| known.name != *name));
                found.extend(new.and_then(|name| self.folder.read(&name).ok()));
            }
            read += 1;
        }
        found.split_off(1)
    }
}

/// The plain name of what lies at `way` from `folder`, unless that is hidden or outside the lesson.
fn joined(folder: &str, way: &str) -> Option<String> {
    let mut parts = Vec::from_iter(folder.split_terminator('/'));
    for part in way.split(['/', '\\']) {
        match part {
            "." => {}
            ".." => _ = parts.pop()?,
            _ if part.is_empty() || part.starts_with('.') => return None,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
