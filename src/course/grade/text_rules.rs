//! `requires` and `forbids`: rules about how an answer is written.

use super::finding::Shortfall;
use crate::course::is_name_character;
use crate::course::lesson::Task;
use crate::language::syntax;
use crate::report::{Diagnostic, Finding, Language, Marked, Role};

pub fn forbidden(task: &Task, answer: &str) -> Option<Diagnostic> {
    let (text, why) =
        task.exercise.forbids.iter().find(|(text, _)| mentions(answer, task.language, text))?;
    Some(Shortfall::ForbiddenText { text: text.clone(), why: why.to_string() }.diagnostic())
}

pub fn required(task: &Task, answer: &str) -> Option<Diagnostic> {
    let (text, why) =
        task.exercise.requires.iter().find(|(text, _)| !mentions(answer, task.language, text))?;
    Some(Shortfall::MissingText { text: text.clone(), why: why.to_string() }.diagnostic())
}

/// Whether code holds some text, outside comments and however it is spaced. `mse(` is not found
/// in `my_mse(`.
fn mentions(code: &str, language: Language, text: &str) -> bool {
    let (code, text) = (squeezed(&without_comments(code, language)), squeezed(text));
    let starts_a_name = text.starts_with(char::is_alphabetic);
    code.match_indices(&text)
        .any(|(at, _)| !(starts_a_name && code[..at].ends_with(is_name_character)))
}

/// Whether two texts differ only in comments and spacing.
pub fn is_same_code(a: &str, b: &str, language: Language) -> bool {
    squeezed(&without_comments(a, language)) == squeezed(&without_comments(b, language))
}

/// The text with a space only where one parts two names.
fn squeezed(text: &str) -> String {
    let mut squeezed = String::new();
    for word in text.split_whitespace() {
        if squeezed.ends_with(is_name_character) && word.starts_with(is_name_character) {
            squeezed.push(' ');
        }
        squeezed += word;
    }
    squeezed
}

pub fn without_comments(code: &str, language: Language) -> String {
    let (mut kept, mut end) = (String::new(), 0);
    for Marked { role, bytes } in syntax::markup(code, language) {
        if role == Role::Comment {
            kept.extend([&code[end..bytes.start], " "]);
            end = bytes.end;
        }
    }
    kept + &code[end..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::syntax::only_defines_functions;

    #[test]
    fn text_is_found_in_code_but_not_in_comments_or_longer_names() {
        let mentions = |code, text| mentions(code, Language::Cuda, text);
        assert!(mentions("print(\"a // b\"); mse(a, b)", "mse("));
        assert!(mentions("return mse (a, b)", "mse(") && mentions("a.mse(b)", "mse("));
        assert!(mentions("extern  \"C\"\n__global__", "extern \"C\""));
        assert!(!mentions("// mse(a, b)\n/* mse( */ my_mse(a)", "mse("));
    }

    #[test]
    fn a_script_of_functions_is_told_from_one_of_statements() {
        assert!(only_defines_functions("// a\nfn f(x) { if x { 1 } else { 2 } }\nfn g() {}\n"));
        assert!(!only_defines_functions("fn f(x) { x }\nw = f(w)"));
    }
}
