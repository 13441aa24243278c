//! Text must fit the screen and line up, in any language.

use textwrap::core::display_width;

use super::{Handout, Look, highlight, plot, render};
use crate::report::{
    Axis, Chart, Diagnostic, Figure, Kind, Language, Mark, Report, Series, Sink, SourceText, Table,
};

fn table() -> Table {
    let mut table =
        Table::new("Times").left("sentence").right("median time").right("GFLOP/s").left("check");
    table.row(["すもももももももものうち", "1,234.5 µs", "12.5", "matches"]);
    table.row(["안녕 a | b, and a few more words to wrap", "7 ms", "51400.0", "differs"]);
    table.note("A note that is long enough to need a second line on a narrow screen.");
    table
}

#[test]
fn a_table_fits_any_width_and_never_breaks_a_figure() {
    for columns in 36..110 {
        let text = render(&Report::Table(table()), Look::plain(columns));
        assert!(text.lines().all(|line| display_width(line) <= columns), "{columns}:\n{text}");
        assert!(text.contains("1,234.5 µs") && text.contains("51400.0"), "{text}");
        let mut grid =
            text.lines().filter(|line| line.starts_with(['│', '╭', '├', '╰'])).map(display_width);
        let first = grid.next();
        assert!(grid.all(|width| Some(width) == first), "{text}");
    }
}

#[test]
fn prose_is_wrapped_with_hanging_lists() {
    let markdown = "# Title\n\nSome *long* words about `a + b` that wrap.\n\n\
        1. first item, which wraps too\n   - inner\n2. second\n\n> quoted\n\n```cuda\nint i;\n```";
    let expected = "Title\n\nSome long words about\n`a + b` that wrap.\n\n\
        1. first item, which\n   wraps too\n   • inner\n2. second\n\n│ quoted\n\n  int i;";
    assert_eq!(render(&Report::Prose(markdown.into()), Look::plain(24)), expected);
}

#[test]
fn colour_changes_no_character_of_the_code() {
    let code = "x = `a${1}` // 日本\n__global__ void f(int n) { /* a\nb */ }\nf<<<1, 2>>>(\"s";
    let coloured = highlight(
        code,
        Language::Script,
        Look { columns: None, colour: true, markup: Some(crate::language::syntax::markup) },
    );
    let plain = regex_lite::Regex::new("\x1b\\[[0-9;]*m").unwrap().replace_all(&coloured, "");
    assert_ne!(coloured, code);
    assert_eq!(plain, code);
}

#[test]
fn a_diagnostic_names_its_primary_place_first() {
    let source = SourceText::new("a.cu", "b[0] = 1;\n/* 配列 */ a[i] *= 2;\n");
    let diagnostic = Diagnostic::error(Kind::Race, "two threads wrote a[0]")
        .label(&source, 23..27, "here")
        .label(&source, 0..4, "and here")
        .help("add a barrier");
    let expected = "\
error[race]: two threads wrote a[0]
  ┌─ a.cu:2:10
1 │ b[0] = 1;
  │ ---- and here
2 │ /* 配列 */ a[i] *= 2;
  │            ^^^^ here
  = help: add a barrier";
    assert_eq!(render(&Report::Diagnostic(diagnostic), Look::default()), expected);
}

#[test]
fn carets_stay_under_their_place_on_any_screen() {
    let padding = ["", "\t\tx\t= ", "配列の長さを数えます。한국어 e\u{301} \x1b[2J"]
        .map(|text| [text.into(), text.repeat(7)]);
    let padding = padding.as_flattened();
    for (before, after) in padding.iter().flat_map(|a: &String| padding.iter().map(move |b| (a, b)))
    {
        let source = SourceText::new("a.cu", format!("{before}名前{after}\nint other;\n"));
        let diagnostic = Diagnostic::error(None, "no")
            .label(
                &source,
                before.len()..before.len() + "名前".len(),
                "a few words about this very place",
            )
            .label(&source, source.text.len() - 7..source.text.len() - 2, "and another");
        for columns in 20..100 {
            let text = render(&Report::Diagnostic(diagnostic.clone()), Look::plain(columns));
            assert!(text.lines().all(|line| display_width(line) <= columns), "{columns}:\n{text}");
            let column =
                |mark| text.lines().find_map(|line| Some(display_width(line.split_once(mark)?.0)));
            assert_eq!(column("名前").unwrap(), column("^^^^").unwrap(), "{text}");
            assert_eq!(column("other").unwrap(), column("-----").unwrap(), "{text}");
            assert!(!text.contains(['\t', '\x1b']) && !text.contains("^^^^^"), "{text}");
        }
    }
}

#[test]
fn a_long_word_of_a_label_stays_whole_and_on_the_screen() {
    let source = SourceText::new("a.cu", "out[row*width+column] = image[row*width+width-column];");
    let found =
        Diagnostic::error(None, "no").label(&source, 24..53, "row*width+width-column = 1 here");
    for columns in 30..100 {
        let text = render(&Report::Diagnostic(found.clone()), Look::plain(columns));
        assert!(text.lines().all(|line| display_width(line) <= columns), "{columns}:\n{text}");
        assert!(text.rsplit('^').next().unwrap().contains("row*width+width-column"), "{text}");
    }
}

#[test]
fn a_diagnostic_shows_little_of_an_enormous_line() {
    let source = SourceText::new("input", format!("{0}oops{0}", "é ".repeat(10_000)));
    for bytes in [30_000..30_004, 1..2, 99_999..100_000] {
        let diagnostic = Diagnostic::error(None, "no").label(&source, bytes, "");
        let text = render(&Report::Diagnostic(diagnostic), Look::default());
        assert!(text.len() < 400 && text.contains("input:1:"), "{text}");
    }
}

#[test]
fn a_handout_is_markdown() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let handout = Handout::new(&folder.path().join("notes.md"), "notes")?;
    handout.show(Report::Code(Language::Script, "print(1)".into()))?;
    handout.show(Report::Text("one".into()))?;
    handout.show(Report::Text("```".into()))?;
    handout.show(Report::Table(table()))?;
    handout.finish()?;
    let text = std::fs::read_to_string(folder.path().join("notes.md"))?;
    assert!(
        text.starts_with("```rhai\nprint(1)\n```\n\n````text\none\n```\n````\n\n**Times**"),
        "{text}"
    );
    assert!(text.contains("| --- | ---: | ---: | --- |") && text.contains("a \\| b"), "{text}");
    Ok(())
}

#[test]
fn no_report_takes_a_control_character_to_the_terminal() {
    // The first hides text, and looks just like a colour.
    for text in ["a\x1b[8mb", "\x1b]0;title\x07", "a\rb\x08", "\u{9b}2J", "a\u{202e}b"] {
        let mut table = Table::new(text).left(text).right("n");
        table.row([text, text]);
        table.note(text);
        let diagnostic =
            Diagnostic::error(None, text).label(&SourceText::new(text, text), 0..1, text);
        let axis = Axis { categories: vec![text.into(); 2], ..Axis::linear(text) };
        let series =
            Series { name: text.into(), mark: Mark::Line, points: vec![(0.0, 1.0), (1.0, 2.0)] };
        let chart = Chart {
            title: text.into(),
            x: axis.clone(),
            y: axis,
            series: vec![series],
            backdrop: None,
        };
        let figure = Figure::Panels(vec![Figure::Chart(chart)]);
        let mut drawn = vec![plot::preview(&figure, 80)];
        for report in [
            Report::Text(text.into()),
            Report::Prose(format!("# {text}\n\n`{text}` &#27;[8m\n\n|a|\n|-|\n|{text}|")),
            Report::Code(Language::Script, format!("x = \"{text}\"")),
            Report::Note(text.into()),
            Report::Table(table),
            Report::Diagnostic(diagnostic.note(text)),
            Report::Figure(figure, text.into()),
        ] {
            for (columns, colour) in [(None, false), (Some(20), true), (Some(80), true)] {
                drawn.push(render(&report, Look { columns, colour, ..Look::default() }));
            }
        }
        let own_colour = regex_lite::Regex::new("\x1b\\[(0|1|2|3[0-9;]+)m").unwrap();
        for drawn in drawn {
            let rest = own_colour.replace_all(&drawn, "");
            let is_control =
                |letter: char| letter.is_control() && letter != '\n' || letter == '\u{202e}';
            assert!(!rest.contains(is_control) && rest.contains('\u{fffd}'), "{drawn:?}");
        }
    }
}
