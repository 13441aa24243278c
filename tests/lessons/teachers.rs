//! Writing, verifying and exporting a lesson, and the limits on its code.

use std::fs;

use crate::common::{Home, Run};
use crate::{home_with, study};

fn verify_with(old: &str, new: &str) -> Run {
    home_with(&[(old, new)]).run(&["verify", "mine"])
}

#[test]
fn the_exercises_share_the_lessons_given() {
    let given = ("steps:", r#"given: "fn doubled(v) { v * 2 }", steps:"#);
    let home = home_with(&[given, (r#""a * 2""#, r#""doubled(a)""#)]);
    home.run(&["verify", "mine", "--exercises"]).succeeds();
}

#[test]
fn an_exercise_may_include_a_header_and_have_stray_spaces() {
    let home = home_with(&[
        ("__global__ void twice", "#include \"two.h\"\n__global__ void twice"),
        ("a[i] * 2;", "a[i] * TWO;  "),
        (r#"("if (i < n) ", "")"#, r#"("if (i < n) out[i] = a[i] * TWO;\n", "out[i] = 0;\n")"#),
    ]);
    home.write("mine/sample/two.h", "#define TWO 2\n");
    home.run(&["verify", "mine"]).succeeds();
}

#[test]
fn verify_passes_a_sound_lesson_and_warns_of_its_shape() {
    let home = home_with(&[]);
    home.run(&["verify", "mine"]).succeeds().prints("ok").says("12 to 30 steps");
    home.run(&["verify", "mine", "--strict", "--exercises"]).exits(1);
    verify_with("Some numbers.", &"A paragraph.\n\n".repeat(12))
        .succeeds()
        .says("rows, and a screen has room");
}

#[test]
fn a_step_must_leave_room_for_the_lines_under_it() {
    let is_too_tall = |field: &str, lines: usize| {
        let say = format!("{field}, say: {:?},", "- An item.\n".repeat(lines));
        let home = home_with(&[(&format!("{field},"), &say), ("say: \"Some numbers.\",", "")]);
        home.run(&["verify", "--quick", "mine"]).succeeds().stderr.contains("screen has room")
    };
    // Each has six rows more: its title, and its code and prediction or the lines on its file.
    for field in ["title: \"Start\"", "title: \"A script\""] {
        assert!(!is_too_tall(field, 16) && is_too_tall(field, 17), "{field}");
    }
}

#[test]
fn verify_catches_each_kind_of_fault() {
    verify_with("// TODO: double", "if (i < n) out[i] = a[i] * 2; //")
        .exits(1)
        .says("the starter passes");
    verify_with("\"a * 2\"", "\"a * 3\"").exits(1).says("so the solution fails");
    verify_with("gets: \"[leak]\"", "gets: \"[race]\"").exits(1).says("it gets: ").says("[leak]");
    verify_with("(\"if (i < n) \", \"\")", "(\"i < n\", \"n > i\")")
        .exits(1)
        .says("wrong answer 1 passes");
    verify_with("total == 6", "total == 7")
        .exits(1)
        .says("did not bear out")
        .says("step 1 (`start`)");
}

/// A home whose lesson opens with a step that trains for 40 batches an epoch, and has these fields.
fn home_that_trains(fields: &str, replacements: &[(&str, &str)]) -> Home {
    let code = "run = train(linear(1, 1), examples(rand(40, 1), rand(40, 1)), epochs=2, batch=1);";
    let steps = format!(r#"steps: [(id: "train", title: "Train", code: "{code}", {fields}),"#);
    home_with(&[replacements, &[("steps: [", &steps)]].concat())
}

#[test]
fn a_quick_play_cuts_training_and_judges_only_the_claims_that_it_leaves_whole() {
    let quick = |home: Home| home.run(&["verify", "mine", "--quick"]);
    let (cut, false_later) = (r#"check: ["run.steps == 4"]"#, ("total == 6", "total == 7"));
    home_that_trains(cut, &[]).run(&["verify", "mine", "--no-mutants"]).exits(1);
    quick(home_that_trains(r#"check: ["run.steps == 80"]"#, &[false_later]))
        .succeeds()
        .prints("0 claims judged, 2 not judged")
        .says("only a full `verify` judges");
    quick(home_that_trains(&format!("{cut}, aside: true"), &[false_later]))
        .exits(1)
        .says("did not bear out the step's claim `total == 7`");
    quick(home_that_trains(r#"check: ["throw `${run.epochs}, ${run.steps}`"]"#, &[]))
        .exits(1)
        .says("2, 4");
    quick(home_that_trains(r#"then: "{{run.missing}}""#, &[])).exits(1).says("missing");
    quick(home_with(&[("line.png", "line.svg")])).exits(1).says("ends in .png");
}

#[test]
fn a_lesson_may_expect_a_finding_by_its_code_and_fields() {
    let expecting = |finding| verify_with("\"error[out-of-bounds]\"", finding);
    expecting(r#"(code: "past-the-end")"#).succeeds();
    expecting(r#"(kind: "out-of-bounds", block: [0, 0, 0])"#).succeeds();
    expecting(r#"(code: "past-the-end", index: 77)"#)
        .exits(1)
        .says(r#"as a finding: (code: "past-the-end", kind: "out-of-bounds", access: "read""#)
        .says("`fails` expects");
    expecting("(index: 1)").exits(1).says("needs a `code`").says("lesson.ron:");
}

#[test]
fn verify_catches_what_only_a_learner_would_meet() {
    let more =
        |fields: &str| verify_with("title: \"More\",", &format!("title: \"More\", {fields},"));
    more(r#"download: "minst""#).exits(1).says("mnist");
    more(r#"when: "true", otherwise: (show: "twice.cu#thrice")"#)
        .exits(1)
        .says("no function `thrice`");
    more(r#"otherwise: (say: "Never.")"#).succeeds().says("has no `when`");
    verify_with("line.png", "line.svg").exits(1).says("ends in .png");
}

#[test]
fn lessons_of_one_number_are_told_apart_by_id() {
    let home = home_with(&[("number: 90", "number: 4")]);
    home.run(&["verify", "mine", "--exercises"]).succeeds().says("`backprop` is lesson 4 too");
    study(&home, ":goto end").succeeds().prints(":lesson backprop");
    home.run(&["--lessons", "mine", "--lessons", "./mine/sample", "lessons", "--json"]).succeeds();
}

#[test]
fn a_fault_in_the_file_is_shown_at_its_line() {
    verify_with("check: [\"total", "chekc: [\"total").exits(1).says("lesson.ron:15:").says("chekc");
    verify_with("Some numbers.", "Some \"big\" numbers.").exits(1).says("a quote inside a text");
    verify_with("id: \"more\"", "id: \"start\"").exits(1).says("two steps have the id");
    verify_with("version: 1,", "version: 2, novelty: true,").exits(1).says("version 2");
}

#[test]
fn a_lesson_replaces_the_built_in_one_of_its_id() {
    let replacing = ("id: \"sample\"", "id: \"backprop\"");
    let play = ["--lessons", "mine", "lesson", "backprop", "--all"];
    home_with(&[replacing]).run(&play).succeeds().prints("The total is 6.");
    home_with(&[replacing, ("steps:", "stpes:")]).run(&play).exits(1).says("stpes");
}

#[test]
fn lesson_code_stays_in_its_sandbox() {
    verify_with("\"line.png\"", "\"../line.png\"").exits(1).says("can write only inside");
    verify_with(":vars", ":edit").exits(1).says("lesson code cannot use `:edit`");
    verify_with(":vars", ":load ../../secret.cu").exits(1).says("secret.cu");
    verify_with("id: \"sample\"", "id: \"../sample\"").exits(1).says("cannot be an id");
}

#[test]
fn a_lessons_program_writes_only_in_the_learners_folder() {
    let (home, elsewhere) = (home_with(&[(":vars", ":run write.cu")]), Home::new());
    let write = |name: &str| {
        let program = format!("int main() {{ fclose(fopen({name:?}, \"w\")); }}");
        home.write("mine/sample/write.cu", format!("#include <stdio.h>\n{program}"));
        let mut command = home.command(&["--lessons", home.path().join("mine").to_str().unwrap()]);
        command.args(["-c", ":lesson sample\n:goto aside"]).current_dir(elsewhere.path());
        Run::from(command.output().unwrap())
    };
    write("notes.txt").succeeds();
    write(elsewhere.path().join("a").to_str().unwrap()).exits(1).says("can write only inside");
    assert!(home.path().join("notes.txt").exists());
    assert_eq!(fs::read_dir(elsewhere.path()).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_a_picture_out_of_the_sandbox() {
    let (home, elsewhere) = (home_with(&[("line.png", "line")]), Home::new());
    let outside = elsewhere.write("mine.png", "my picture");
    std::os::unix::fs::symlink(&outside, home.path().join("line.png")).unwrap();
    study(&home, ":goto aside").exits(1).says("can write only inside");
    assert_eq!(fs::read_to_string(outside).unwrap(), "my picture");
}

#[test]
fn a_new_lesson_works_and_overwrites_nothing() {
    let home = Home::new();
    home.run(&["new-lesson", "class/My Sums"]).succeeds().prints("lesson my-sums");
    home.run(&["verify", "class"]).succeeds().prints("my-sums");
    home.run(&["new-lesson", "class/My Sums"]).exits(1).says("there already");
}

#[test]
fn a_handout_has_the_prose_the_output_and_the_pictures() {
    let home = home_with(&[]);
    home.run(&["--lessons", "mine", "export", "sample"]).succeeds().prints("sample.md");
    let handout = fs::read_to_string(home.path().join("handouts/sample.md")).unwrap();
    assert!(handout.contains("The total is 6.") && handout.contains("A solution"), "{handout}");
    let link = handout.split("](").nth(1).and_then(|rest| rest.split(')').next()).unwrap();
    assert!(home.path().join("handouts").join(link).exists(), "{link}");

    home.run(&["--lessons", "mine", "export", "sample", "--no-answers", "-o", "mine"]).succeeds();
    let handout = fs::read_to_string(home.path().join("mine/sample.md")).unwrap();
    assert!(handout.contains("TODO") && !handout.contains("The answer"), "{handout}");
}

/// Playing them trains networks, which is left to `learn verify` in an optimised build.
#[test]
fn every_built_in_lesson_can_be_read() {
    let run = Home::new().run(&["lessons", "--json"]).succeeds();
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/lessons")).unwrap();
    let count = folders.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count();
    assert_eq!(run.stdout.lines().count(), count);
}

#[test]
fn an_added_folder_is_remembered_until_it_is_removed() {
    let home = home_with(&[]);
    home.run(&["verify", "mine", "--exercises"]).succeeds();
    home.run(&["lesson", "sample"]).exits(1).says("there is no lesson");
    study(&home, "").succeeds().says("stay in your course");
    home.run(&["lesson", "sample"]).succeeds().prints("Lesson 90: A sample");

    // A later version of the lesson takes its place, with no complaint of two with one id.
    let later = home_with(&[("A sample", "A better sample")]);
    let later = later.path().join("mine");
    home.run(&["lessons", "add", later.to_str().unwrap()]).succeeds();
    let listed = home.run(&["lessons"]).succeeds().prints("A better sample").prints("Added: ");
    assert_eq!(listed.stderr, "");
    home.script(&format!(":lessons remove {}\n:lesson 90", later.display())).prints(": A sample");
    home.run(&["lessons", "remove", "mine"]).succeeds();
    home.run(&["lessons", "remove", "mine"]).exits(1).says("not one of the added folders");
    home.run(&["lesson", "sample"]).exits(1);
    home.run(&["lessons", "add", "nowhere"]).exits(1).says("cannot read lessons");
}

#[cfg(unix)]
#[test]
fn edit_waits_for_an_editor_that_opens_a_window() {
    use std::os::unix::fs::PermissionsExt;

    let home = home_with(&[]);
    // Like VS Code, it is back before anything is saved unless it is told to wait.
    let script =
        "#!/bin/sh\n[ $# = 2 ] && [ \"$1\" = --wait ] && cp mine/sample/twice.solution.cu \"$2\"";
    let code = home.write("bin/code", script);
    std::fs::set_permissions(&code, std::fs::Permissions::from_mode(0o755)).unwrap();
    for editor in ["bin/code", "bin/code --wait"] {
        let lines = ":lesson sample\n:goto twice\n:reset\n:edit";
        let mut command = home.command(&["--lessons", "mine", "-c", lines]);
        crate::Run::from(command.env("VISUAL", editor).output().unwrap())
            .succeeds()
            .prints("Passed");
    }
}

#[test]
fn a_lesson_is_handed_out_without_the_solutions_that_it_does_not_need() {
    let home = home_with(&[
        ("show: \"twice.solution.cu#twice\",", ""),
        (":load twice.solution.cu", ":load twice.cu"),
    ]);
    home.write("mine/sample/twice.solution.cu~", "an editor's copy");
    home.write("mine/sample/data/table.csv", "a,b");
    let export = ["--lessons", "mine", "export", "sample", "--format", "lesson", "-o", "out/"];
    home.run(&export)
        .succeeds()
        .says("total.solution.rhai stays")
        .says("allocate.solution.cu stays");
    home.run(&export).exits(1).says("is there already");
    let read = |name: &str| fs::read_to_string(home.path().join(name)).unwrap();
    let names = fs::read_dir(home.path().join("out/sample")).unwrap().flatten();
    let names = Vec::from_iter(names.map(|file| file.file_name().display().to_string()));
    assert_eq!(Vec::from_iter(names.iter().filter(|name| name.starts_with("twice"))), ["twice.cu"]);
    assert_eq!(read("out/sample/data/table.csv"), "a,b");
    let text = read("out/sample/lesson.ron");
    assert!(!text.contains("if (i < n)") && text.contains("cudaFree(a);"), "{text}");

    let student =
        |lines: &str| home.run(&["--lessons", "out", "-c", &format!(":lesson sample\n{lines}")]);
    student(":goto fault").says("uses your answer in twice.cu");
    student(":goto twice\n:solution").exits(1).says("without its solution");
    let solution = read("mine/sample/twice.solution.cu");
    home.write("exercises/sample/twice.cu", solution.replace("2 *", "3 *").replace("* 2", "* 3"));
    student(":check").exits(1).says("but should be");
    home.write("exercises/sample/twice.cu", solution);
    student(":check").succeeds().prints("Passed");
    home.run(&["verify", "out", "--exercises"]).succeeds().says("has no solution");

    fs::remove_file(home.path().join("out/sample/total.solution.rhai")).unwrap();
    home.run(&["verify", "out"]).exits(1).says("needs it since `compare`");
}
