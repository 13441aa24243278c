//! Stepping through a lesson, leaving it and coming back.

use std::fs;

use crate::common::Run;
use crate::{home_with, study};

#[test]
fn a_lesson_plays_through_without_touching_progress() {
    let home = home_with(&[]);
    let run = home.run(&["--lessons", "mine", "lesson", "90", "--all"]).succeeds();
    run.prints("The total is 6.")
        .prints("on the simulator today")
        .prints("Passed.")
        .says("error[out-of-bounds]");
    assert!(home.path().join("line.png").exists());
    assert!(
        !home.path().join("state/progress.json").exists()
            && !home.path().join("exercises").exists()
    );
}

#[test]
fn lessons_are_listed_and_found_by_name() {
    let home = home_with(&[]);
    let line = r#"{"number":90,"id":"sample","title":"A sample","steps":9,"exercises":3}"#;
    home.run(&["lessons", "--json", "--lessons", "mine"]).succeeds().prints(line);
    home.run(&["--lessons", "mine", "lesson", "smaple", "--all"]).exits(1).says("`sample`");
    home.run(&["--lessons", "nowhere", "lessons"]).exits(1).says("nowhere");
}

#[test]
fn a_prediction_waits_and_each_wrong_choice_is_explained() {
    let home = home_with(&[]);
    assert!(!study(&home, "").stdout.contains("The total is"));
    study(&home, "6").succeeds().prints("Well predicted").prints("The total is 6.");
    study(&home, "7").prints("Not this time");
    study(&home, ":goto question\n1\n:goto question\n2")
        .prints("That is the count.")
        .prints("Right.");
    study(&home, ":goto question\n4").succeeds().prints("Right.");
    study(&home, ":goto question\n9").exits(1).says("not one of the choices");
}

#[test]
fn overwriting_a_variable_strands_nobody() {
    let home = home_with(&[]);
    study(&home, "6\nx = \"gone\"; mine = 41\n:next\nprint(mine + 1)")
        .succeeds()
        .prints("Now it is 9.")
        .prints("42");
    // The second step changes `x` in place, so going back must make it again.
    let run = study(&home, ":goto 2\nx.fill_(0);\n:next\n:back\n:goto 2").succeeds();
    assert_eq!(run.stdout.matches("Now it is 9.").count(), 4, "{}", run.stdout);
}

#[test]
fn a_lesson_resumes_with_its_variables() {
    let home = home_with(&[]);
    study(&home, ":goto question").succeeds();
    study(&home, "print(x.sum().item() * 111)")
        .succeeds()
        .prints("You were at step 4")
        .prints("999");
}

#[test]
fn a_step_that_needs_no_variables_opens_without_running_the_others() {
    let (home, catching_up) = (home_with(&[]), "Running the earlier steps");
    let run = study(&home, ":goto twice\n:hint").succeeds().prints("TODO");
    assert!(!run.stderr.contains(catching_up), "{}", run.stderr);
    study(&home, "print(x.sum().item() * 111)").succeeds().says(catching_up).prints("999");
}

#[test]
fn coming_back_does_not_train_again() {
    // `seconds` ends the run, so it lasts long enough to be kept, and no two take the same time.
    let code = "net = linear(256, 256);  data = examples(randn(64, 256), randn(64, 256))
                run = train(net, data, epochs=5000, batch=4, seconds=0.7);  x.copy_(x + 1);
                print(`result ${run.seconds} ${net.weight.sum()} ${rand(1)}`)";
    let home = home_with(&[("x.copy_(x + 1);", code)]);
    let result =
        |run: Run| run.stdout.lines().rfind(|line| line.starts_with("result")).unwrap().to_owned();
    let first = result(study(&home, ":goto more").succeeds());
    assert_eq!(result(study(&home, "").succeeds().says("kept from before")), first);
    let again = study(&home, ":goto more").succeeds();
    assert_eq!(
        (again.stdout.matches("Now it is").count(), again.stderr.matches("kept from").count()),
        (2, 1)
    );

    let kept = home.path().join("cache/lessons/sample/more/1.safetensors");
    let whole = fs::read(&kept).unwrap();
    // Flipping a digit's lowest bit gives another digit.
    let a_loss = whole.windows(6).position(|bytes| bytes == b"losses").unwrap() + 10;
    assert!(whole[a_loss].is_ascii_digit());
    for place in [a_loss, whole.len() - 1] {
        let mut damaged = whole.clone();
        damaged[place] ^= 1;
        fs::write(&kept, damaged).unwrap();
        assert!(!study(&home, "").succeeds().stderr.contains("kept from before"));
    }
}

#[test]
fn a_kept_training_is_not_used_for_another_model_or_plan() {
    // The lesson's text stays the same, and a file decides the dropout and the clip.
    let code = "knobs = load(`knobs.safetensors`).knobs;  x.copy_(x + 1);
                net = sequential([dropout(knobs[0].item()), linear(256, 256)]);
                data = examples(randn(64, 256), randn(64, 256));
                train(net, data, epochs=5000, batch=4, seconds=0.6, clip=knobs[1].item());";
    let home = home_with(&[("x.copy_(x + 1);", code)]);
    let visits = [("0.1, 1", false), ("0.1, 1", true), ("0.5, 1", false), ("0.5, 2", false)];
    for (visit, (knobs, is_kept)) in visits.into_iter().enumerate() {
        home.script(&format!("save(#{{knobs: tensor([{knobs}])}}, `knobs.safetensors`)"))
            .succeeds();
        let run = study(&home, if visit == 0 { ":goto more" } else { "" }).succeeds();
        assert_eq!(run.stderr.contains("kept from before"), is_kept, "{knobs}: {}", run.stderr);
    }
}

#[test]
fn a_download_is_never_offered_without_a_terminal() {
    let home = home_with(&[("title: \"More\",", "title: \"More\", download: \"cifar10\",")]);
    let run = home
        .pipe(&["--lessons", "mine"], ":lesson sample\n:goto 2\n")
        .succeeds()
        .prints("Now it is 9.");
    assert!(!run.stdout.contains("download") && !home.path().join("data").exists());
}

#[test]
fn full_width_letters_work_as_answers_and_commands() {
    let home = home_with(&[]);
    for six in ["６", "\u{3000}６．０", "６。０"] {
        study(&home, &format!("：ｇｏｔｏ\u{3000}１\n{six}")).succeeds().prints("Well predicted");
    }
    study(&home, "：goto １\nー６").succeeds().prints("Not this time");
    study(&home, ":goto question\n４").succeeds().prints("Right.");
    let run = home.run(&[
        "--lessons",
        "mine",
        "-c",
        "：ｌｅｓｓｏｎ\u{3000}９０\n：ｈｅｌｐ ｓｏｆｔｍａｘ",
    ]);
    run.succeeds().prints("A sample").prints("softmax(");
    home.script("：ｄａｔａ ｍｎｉｓｔ").succeeds().prints("mnist");
    // A command ends an unfinished entry, and a file keeps the name that was typed.
    home.script("f(1,\n：progress ｅｘｐｏｒｔ\u{3000}進捗１.json").exits(1);
    assert!(home.path().join("進捗１.json").exists());
}

#[test]
fn the_list_shows_the_routes_and_what_each_lesson_needs_within_80_columns() {
    let home = home_with(&[]);
    let output = home.command(&["--lessons", "mine", "lessons"]).env("COLUMNS", "80").output();
    let run = crate::common::Run::from(output.unwrap()).succeeds().prints("A sample");
    let run = run.prints("CUDA: 1-2, 11-17, ").prints("Deep learning: 3-10");
    assert!(run.stdout.lines().all(|line| line.chars().count() <= 80), "{}", run.stdout);
    let row = run.stdout.lines().find(|line| line.contains("text-cnn")).unwrap();
    assert!(row.contains(" 8 9 │"), "{row}");
}

#[test]
fn a_step_of_any_lesson_is_reached_by_the_name_that_the_prompt_shows() {
    let home = home_with(&[]);
    home.script(":goto 1.mirror").succeeds().prints("Lesson 1:").prints("mirror a picture");
    study(&home, ":goto 12.1\n:goto 90.2").succeeds().prints("12.1 How").prints("Now it is 9.");
    let run = study(&home, ":goto 12.99").exits(1).says("lesson 12 has steps 1 to");
    assert!(!run.stdout.contains("Lesson 12"), "{}", run.stdout);
    study(&home, ":goto 77.1").exits(1).says("there is no lesson `77`");
    home.script(":goto 3").exits(1).says("no lesson is open");
}
