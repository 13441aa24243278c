//! Grading, hints, and the learner's files.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::common::Run;
use crate::{home_with, study};

const KERNEL_FILE: &str = "exercises/sample/twice.cu";

fn kernel(body: &str) -> String {
    format!(
        "__global__ void twice(const float* a, float* out, int n) {{\n int i = blockIdx.x * blockDim.x + threadIdx.x;\n {body}\n}}\n"
    )
}

#[test]
fn a_variant_of_a_known_mistake_gets_its_explanation() {
    let home = home_with(&[]);
    home.write(KERNEL_FILE, kernel("if (i <= n) out[i] = a[i] * 2;"));
    study(&home, ":goto twice\n:check").exits(3).says("Guard the spare threads.");
    home.write(KERNEL_FILE, kernel("if (i < n) out[i] = a[i - 1] * 2;"));
    assert!(!study(&home, ":check").exits(3).stderr.contains("Guard the spare threads."));

    let misspelt = r#"("a[i]", "b[i]"), gets: "not declared""#;
    let home = home_with(&[(r#"("if (i < n) ", ""), gets: "error[out-of-bounds]""#, misspelt)]);
    home.write(KERNEL_FILE, kernel("if (i < n) out[i] = 2 * b[i];"));
    study(&home, ":goto twice\n:check").exits(1).says("Guard the spare threads.");
}

#[test]
fn a_known_mistake_is_recognised_within_the_exercises_tolerance() {
    let home = home_with(&[
        (
            r#"("if (i < n) ", ""), gets: "error[out-of-bounds]""#,
            r#"("* 2", "* 2 + 1"), gets: "out[0]""#,
        ),
        ("Guard the spare threads.", "Add nothing."),
        ("budgets:", "tolerance: 1e-2, budgets:"),
    ]);
    for (added, is_recognised) in [("1.005f", true), ("1.5f", false)] {
        home.write(KERNEL_FILE, kernel(&format!("if (i < n) out[i] = 2 * a[i] + {added};")));
        let run = study(&home, ":goto twice\n:check").exits(1);
        assert_eq!(run.stderr.contains("help: Add nothing."), is_recognised, "{}", run.stderr);
    }
}

#[test]
fn a_wrong_kernel_is_shown_its_smallest_failing_case() {
    let home = home_with(&[]);
    study(&home, ":goto twice\n:check").exits(1).says("out[0] was never written");
    home.write(KERNEL_FILE, kernel("while (i < n) out[i] = 1;"));
    study(&home, ":check").exits(1).says("loop");
    home.write(KERNEL_FILE, kernel("out[i] = a[i] * 2;"));
    study(&home, ":check")
        .exits(3)
        .says("error[out-of-bounds]")
        .says("twice.cu:3")
        .says("Guard the spare threads.");
    home.write(KERNEL_FILE, kernel("if (i < n) out[i] = i == 32 ? 0.0f / 0.0f : a[i] * 2;"));
    study(&home, ":check").exits(1).says("out[32] is NaN").says("smallest failing case: n = 33");
    home.write(
        KERNEL_FILE,
        kernel("if (i < n) out[i] = a[i] + a[n - 1] - a[n - 1] + a[i] + 0 * a[0];"),
    );
    study(&home, ":check").exits(1).says("over budget: global_loads");
    home.write(
        KERNEL_FILE,
        format!("\u{feff}{}", kernel("if (n > i) out[i] = 2.0f * a[i];").replace('\n', "\r\n")),
    );
    study(&home, ":check\n:progress").succeeds().prints("Passed.").prints("solved 1 of");
}

#[test]
fn a_failure_lists_the_inputs_that_can_be_checked_by_hand() {
    for (case, is_listed) in [("n = 16", true), ("n = 17", false)] {
        let home = home_with(&[(r#"["n = 1", "n = 5"]"#, &format!("[{case:?}]"))]);
        home.write("exercises/sample/total.rhai", "fn total(v) { 1000 }");
        let run = study(&home, ":goto total\n:check").exits(1).says("total(v) is 1000");
        assert_eq!(run.stderr.contains("input: v = ["), is_listed, "{}", run.stderr);
    }
}

#[test]
fn a_script_is_graded_by_value() {
    let home = home_with(&[]);
    let check = |answer: &str| {
        home.write("exercises/sample/total.rhai", answer);
        study(&home, ":goto total\n:check")
    };
    check("fn total(v) { v.mean() * v.numel() }\nv = [1]\nprint(total(ones(2)))")
        .succeeds()
        .prints("Passed.");
    check("fn total(v) { v.sum() }").exits(1).says("without `.sum(`");
    check("fn total(v) { print(\"here\"); 1 }")
        .exits(1)
        .prints("here")
        .says("total(v) is 1, but should be");
    check("fn total(v) { total(v) }").exits(1).says("too deeply");
}

#[test]
fn a_solution_marks_what_is_new_and_gives_the_reasoning_and_the_traps() {
    study(&home_with(&[]), ":goto twice\n:solution")
        .succeeds()
        .prints("\n  __global__ void twice(")
        .prints("\n+     if (i < n) out[i] = a[i] * 2;")
        .prints("2. Use a guard.")
        .prints("With `out[i] = a[i] * 2;`: Guard the spare threads.");
}

#[test]
fn hints_grow_and_the_learners_file_is_never_overwritten() {
    let home = home_with(&[]);
    home.write(KERNEL_FILE, "my work");
    study(&home, ":goto twice\n:hint\n:solution")
        .succeeds()
        .prints("Hint 1 of 2")
        .prints("if (i < n)");
    study(&home, ":hint\n:skip").succeeds().prints("Hint 2 of 2").prints("Skipped.");
    assert_eq!(fs::read_to_string(home.path().join(KERNEL_FILE)).unwrap(), "my work");
    study(&home, ":goto twice\n:reset").succeeds().prints("twice.old-1.cu");
    home.write(KERNEL_FILE, "more work");
    study(&home, ":reset").succeeds().prints("twice.old-2.cu");
    assert_eq!(
        fs::read_to_string(home.path().join("exercises/sample/twice.old-1.cu")).unwrap(),
        "my work"
    );
    assert!(fs::read_to_string(home.path().join(KERNEL_FILE)).unwrap().contains("TODO"));
}

#[test]
fn watch_grades_each_save_until_one_passes() {
    let home = home_with(&[]);
    let mut command =
        home.command(&["--lessons", "mine", "-c", ":lesson sample\n:goto twice\n:watch"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(notes.any(|line| line.unwrap().contains("Watching")));
    // As many editors save: the old file is moved away, and a new one is moved into its place.
    let file = home.path().join(KERNEL_FILE);
    fs::rename(&file, home.path().join("backup")).unwrap();
    fs::rename(home.write("draft", kernel("if (i < n) out[i] = a[i] * 2;")), file).unwrap();
    Run::from(child.wait_with_output().unwrap()).succeeds().prints("Passed.");
}

#[cfg(unix)]
#[test]
fn edit_runs_the_editor_and_grades_what_it_saved() {
    let home = home_with(&[]);
    let mut command =
        home.command(&["--lessons", "mine", "-c", ":lesson sample\n:goto twice\n:edit"]);
    let output = command.env("VISUAL", "cp mine/sample/twice.solution.cu").output().unwrap();
    Run::from(output).succeeds().prints("Passed.");
}

#[test]
fn lesson_code_loads_the_learners_answer_once_it_passes() {
    let home = home_with(&[(":run allocate.solution.cu 2", ":load twice.cu")]);
    study(&home, ":goto end").succeeds().says("Using the solution to twice.cu");
    home.write(KERNEL_FILE, kernel("if (i < n) out[i] = 2 * a[i];"));
    study(&home, "").succeeds().says("Using your twice.cu");
}

#[test]
fn the_prompt_loads_a_lessons_exercise_by_the_lessons_id() {
    let home = home_with(&[]);
    let load = |lines: &str| home.run(&["--lessons", "mine", "-c", lines]);
    let launch = ":load sample/twice.cu\nout = zeros(1); twice<<<1, 1>>>(ones(1), out, 1); out";
    home.write(KERNEL_FILE, kernel("if (i < n) out[i] = 3 * a[i];"));
    load(launch).succeeds().says("Using the solution to sample/twice.cu").prints("[2.]");
    home.write(KERNEL_FILE, kernel("if (i < n) out[i] = 2 * a[i];"));
    load(":load sample/twice.cu\ntwice.source").says("Using your sample/").prints("2 * a[i]");
    load(":load sample/twise.cu").exits(1).says("has no file twise.cu").says("total.rhai");
    // The id of lesson 13 is also a ladder's name.
    load(":load matmul/coalesce.cu").succeeds().says("Using the solution to matmul/coalesce.cu");
}

#[test]
fn a_step_loads_another_lessons_files_and_keeps_its_own_folder() {
    let home = home_with(&[]);
    let code = r":load sample/total.rhai\n:load sample/more.rhai\n:load sample/plain.cu\n";
    let step = format!(
        r#"(id: "a", title: "A", code: "{code}total(ones(3)) + more + len(read_text(\"own.txt\"))")"#
    );
    let lesson = format!(r#"(version: 1, number: 101, id: "later", title: "L", steps: [{step}])"#);
    home.write("mine/later/lesson.ron", lesson);
    home.write("mine/later/own.txt", "four");
    home.write("mine/sample/more.rhai", "more = 100;");
    home.write("mine/sample/size.cuh", "constexpr int SIZE = 2;");
    home.write(
        "mine/sample/plain.cu",
        "#include \"size.cuh\"\n__global__ void k(int* p) { *p = SIZE; }",
    );
    home.run(&["--lessons", "mine", "lesson", "later", "--all"]).succeeds().prints("107");
    home.run(&["verify", "mine", "--only", "later"]).succeeds();
}

#[test]
fn a_failure_with_many_tall_inputs_fits_the_screen() {
    let inputs = "v = randn(1, 8, 1, 2);  u = randn(1, 8, 1, 2);  w = randn(8, 3);  k = randn(2)";
    let home = home_with(&[("v = randn(n)", inputs), ("[\"total(v)\"]", "[\"f(v, u, w, k)\"]")]);
    home.write("mine/sample/total.solution.rhai", "fn f(v, u, w, k) { let y = v;  y += u;  y }");
    home.write("answer.rhai", "fn f(v, u, w, k) { v - u }");
    let run = home.run(&["--lessons", "mine", "check", "sample", "total", "answer.rhai"]).exits(1);
    let feedback = run.stdout + &run.stderr;
    for wanted in ["input: v[:, 0:", "input: u[:, 0:", "input: k = [", "yours[:, 0:"] {
        assert!(feedback.contains(wanted), "{feedback}");
    }
    assert!(feedback.lines().count() <= 20 && !feedback.contains("input: w"), "{feedback}");
}
