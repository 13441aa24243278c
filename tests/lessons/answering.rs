//! Answers that are typed at the prompt or given to `learn check`, and what a failure shows.

use std::fs;

use serde_json::Value;

use crate::common::{Home, Run};
use crate::{home_with, study};

const TWICE: &str = "__global__ void twice(const float* a, float* out, int n) { \
    int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) out[i] = doubled(a[i]); }";
const DOUBLED: &str = "__device__ float doubled(float x) { return x + x; }";

fn read(home: &Home, name: &str) -> String {
    fs::read_to_string(home.path().join("exercises/sample").join(name)).unwrap()
}

#[test]
fn a_kernel_typed_at_the_prompt_becomes_the_answer_with_its_helper() {
    let home = home_with(&[]);
    home.write("exercises/sample/twice.cu", "// my work\n");
    study(&home, &format!(":goto twice\n{DOUBLED}\n{TWICE}\n:check"))
        .succeeds()
        .says("That `twice` is now your answer")
        .prints("Passed.");
    assert_eq!(read(&home, "twice.old-1.cu"), "// my work\n");
    let answer = read(&home, "twice.cu");
    assert!(answer.contains(DOUBLED) && answer.contains(TWICE), "{answer}");

    // Neither a slip nor another kernel touches it, and a helper that is typed again does.
    study(&home, &TWICE.replace("a[i]", "b[i]")).exits(1).says("`b`");
    study(&home, "__global__ void other() {}").succeeds();
    assert_eq!(read(&home, "twice.cu"), answer);
    study(&home, &format!("{}\n:check", DOUBLED.replace('+', "*"))).exits(1).says("should be");
}

#[test]
fn a_typed_function_becomes_the_answer_but_its_trial_does_not() {
    let home = home_with(&[]);
    let typed =
        "fn count(v) { v.numel() }\nfn total(v) { v.mean() * count(v) }; x = ones(7); total(x)";
    study(&home, &format!(":goto total\n{typed}\n:check"))
        .succeeds()
        .prints("7.")
        .prints("Passed.");
    assert!(!read(&home, "total.rhai").contains("ones(7)"));
}

#[test]
fn a_typed_answer_can_use_a_header_of_the_lesson() {
    let home = home_with(&[("__global__ void twice", "#include \"two.h\"\n__global__ void twice")]);
    home.write("mine/sample/two.h", DOUBLED);
    study(&home, ":goto twice").succeeds();
    study(&home, &format!("{TWICE}\n:check")).succeeds().prints("Passed.");
}

#[test]
fn an_answer_that_has_passed_is_kept_when_another_is_typed() {
    let (home, right) = (home_with(&[]), "fn total(v) { v.mean() * v.numel() }");
    study(&home, &format!(":goto total\n{right}\n:check\nfn total(v) {{ 0 }}")).succeeds();
    assert!(read(&home, "total.old-1.rhai").contains(right));
}

#[test]
fn a_checked_answer_can_be_called() {
    let home = home_with(&[]);
    home.write(
        "exercises/sample/twice.cu",
        format!("{DOUBLED}\n{TWICE}").replace("x + x", "x + 40"),
    );
    study(&home, ":goto twice\n:check\nout = zeros(1); twice<<<1, 1>>>(ones(1), out, 1); out")
        .prints("[41.]");
    home.write("exercises/sample/total.rhai", "fn total(v) { 42 }\nmine = 2");
    study(&home, ":goto total\nmine = 1;\n:check\ntotal(0) + mine").prints("43");
}

#[test]
fn a_later_step_uses_a_script_that_has_passed_since_it_last_ran() {
    let home = home_with(&[(":run allocate.solution.cu 2", ":load total.rhai\\ntotal(ones(3))")]);
    let answer = "fn total(v) { print(\"mine\"); v.mean() * v.numel() }";
    study(&home, &format!(":goto end\n:goto total\n{answer}\n:check\n:skip\n:skip"))
        .succeeds()
        .says("Using the solution to total.rhai")
        .says("Using your total.rhai")
        .prints("mine");
}

/// `learn check` on a built-in exercise's solution, with one change.
fn check_changed(lesson: &str, file: &str, old: &str, new: &str) -> Run {
    let (exercise, ending) = file.split_once('.').unwrap();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/lessons");
    let solution = fs::read_to_string(format!("{folder}/{lesson}/{exercise}.solution.{ending}"));
    let (home, solution) = (Home::new(), solution.unwrap());
    assert!(solution.contains(old));
    home.write(file, solution.replace(old, new));
    home.run(&["check", &lesson[3..], exercise, file])
}

#[test]
fn a_failure_shows_whole_numbers_in_their_shape_and_none_of_the_graders_variables() {
    let run =
        check_changed("01-cuda-basics", "mirror.cu", "(width - 1 - column)", "column").exits(1);
    let picture = run.stderr.split_once("input: image =\n").unwrap().1;
    let rows = Vec::from_iter(picture.lines().map(|row| row.split_whitespace().count()));
    assert_eq!(rows[..5], [3, 3, 3, 6, 6], "{picture}");
    assert!(
        picture.contains("yours") && picture.contains('[') && !picture.contains('.'),
        "{picture}"
    );

    let run = check_changed("15-particles", "step.cu", "dt * u", "u").exits(1).says("input: x");
    assert!(!run.stderr.contains("after"), "{}", run.stderr);
    Home::new()
        .script("assert_close(arange(4).reshape(2, 2), [[0, 1], [7, 3]])")
        .exits(1)
        .says("element [1, 0] is 2, but should be 7")
        .says("[2]  3      7   3");
}

#[test]
fn an_answer_is_judged_by_what_it_does_and_not_by_its_names() {
    let guard = "if (i < n) y[i]";
    check_changed("01-cuda-basics", "saxpy.cu", guard, "if (i == 0) for (; i < n; i++) y[i]")
        .exits(1)
        .says("thread 0 of block 0 makes 9,000 accesses");
    let fours = "i *= 4; for (int end = min(i + 4, n); i < end; i++) y[i]";
    check_changed("01-cuda-basics", "saxpy.cu", guard, fours).succeeds();

    let shares = "powers / powers.sum(dim=1, keepdim=true)";
    check_changed("05-mnist", "softmax.rhai", shares, "Fn(\"soft\" + \"max\").call(scores, 1)")
        .exits(1)
        .says("without calling `softmax`");
    let own = format!("softmax(powers) }}\nfn softmax(powers) {{ {shares}");
    check_changed("05-mnist", "softmax.rhai", shares, &own).succeeds();
    check_changed("14-streams", "wait.cu", "stream", "queue").succeeds();
}

#[test]
fn lines_outside_functions_may_try_them_out_but_not_do_their_work() {
    let check = |answer: &str| {
        let home = Home::new();
        home.write("mine.rhai", answer);
        home.run(&["check", "mnist", "softmax", "mine.rhai"])
    };
    for cheat in [
        "kept = softmax(scores, 1)\nfn probabilities(s) { kept }",
        "kept = [];  kept.push(softmax(scores, 1));  get = || kept[0]\nfn probabilities(s) { get() }",
        "probabilities = { let kept = softmax(scores, 1);  |s| kept }",
    ] {
        check(cheat).exits(1).says("without calling `softmax`");
    }
    check("scores[:] = softmax(scores, 1)\nfn probabilities(s) { s }").exits(1).says("should be");

    let right = "{ let p = exp(x - x.max(dim=1, keepdim=true));  p / p.sum(dim=1, keepdim=true) }";
    let trial = "x = randn(2, 3);  print(probabilities(x) - softmax(x, 1))";
    check(&format!("fn probabilities(x) {right}\n{trial}")).succeeds();
    check(&format!("probabilities = |x| {right}\n{trial}")).succeeds();
    check(&format!("one = 1\nfn probabilities(x) {}", right.replace("=1", "=one"))).succeeds();
}

#[test]
fn a_known_mistake_is_explained_whatever_its_array_is_called() {
    let home = Home::new();
    let answer = "__device__ void climb(float* best, int t) {
            for (int gap = 1; gap < 256; gap *= 2)
                if (t % (2 * gap) == 0) best[t] = fmaxf(best[t], best[t + gap]);
        }
        __global__ void block_max(const float* a, float* out, int n) {
            __shared__ float each[256];
            int t = threadIdx.x, i = blockIdx.x * 256 + t;
            each[t] = i < n ? a[i] : -INFINITY;
            __syncthreads();
            climb(each, t);
            if (t == 0) out[blockIdx.x] = each[0];
        }";
    home.write("mine.cu", answer);
    home.run(&["check", "12", "largest", "mine.cu"]).exits(1).says("Each round must finish");
}

#[test]
fn a_budgets_feedback_suits_a_time_as_well_as_a_count() {
    let home = Home::new();
    home.write(
        "mine/lesson.ron",
        r#"(version: 1, number: 90, id: "one", title: "One", steps: [(id: "x", title: "X",
            exercise: (cases: [""], must: {"x > 0": ""}, budgets: [(count: "x", most: "15", what: "time in µs")]))])"#,
    );
    let check = |file, text| {
        home.write("mine/x.rhai", "x = 0");
        home.write(file, text);
        home.run(&["--lessons", "mine", "check", "one", "x", file])
    };
    check("slow.rhai", "x = 17").exits(1).says("the figure for time in µs is 17");
    check("fast.rhai", "x = 12").succeeds().prints("The figure for time in µs is 12");
}

#[test]
fn a_budget_is_stated_in_the_task() {
    let words = (r#"most: "n","#, r#"most: "n", what: "loads", limit: "one an element","#);
    study(&home_with(&[words]), ":goto twice").prints("Budget. Loads: one an element.");
    study(&home_with(&[]), ":goto twice").prints("`global_loads`: at most `n`.");
}

#[test]
fn check_grades_a_file_and_records_nothing() {
    let home = home_with(&[]);
    let check =
        |rest: &[&str]| home.run(&[&["--lessons", "mine", "check", "sample"], rest].concat());
    check(&["twice", "mine/sample/twice.solution.cu"]).succeeds().prints("Passed.");
    let run = check(&["twice", "mine/sample/twice.cu", "--json"]).exits(1);
    let verdict: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&verdict["passed"], &verdict["exercise"]), (&false.into(), &"twice".into()));
    assert_eq!(verdict["diagnostics"][0]["code"], "never-written");
    assert!(verdict["feedback"].as_str().unwrap().contains("[?]"), "{verdict}");

    check(&["twise", "mine/sample/twice.cu"]).exits(2).says("twice, total, allocate");
    check(&["twice", "missing.cu"]).exits(2).says("cannot read missing.cu");
    check(&["twice", "mine/sample/total.rhai"]).exits(2).says("another language");
    assert!(!home.path().join("state").exists() && !home.path().join("exercises").exists());
}

#[test]
fn verify_reports_a_mutant_that_passes_until_it_is_listed() {
    let one_case = (r#"["n = 1", "n = 5"]"#, r#"["n = 1"]"#);
    let verify = |listed: &str| {
        let wrong = (r#"wrong: [(edit: ("+=", "="), gets: "n = 5")],"#, listed);
        home_with(&[one_case, wrong]).run(&["verify", "mine", "--exercises"]).succeeds()
    };
    let warning = "with `=` here";
    let run = verify("").says("a mutant of the solution passes");
    assert!(run.stderr.contains(warning), "{}", run.stderr);
    let run = verify(r#"equivalent: {"One term.": [("+=", "="), ("+=", "-=")]},"#)
        .says(r#"("+=", "-=") is listed as equivalent, but it fails"#);
    assert!(!run.stderr.contains(warning), "{}", run.stderr);
    let run = verify(r#"equivalent: {"There is no one right answer.": []},"#);
    assert!(!run.stderr.contains(warning), "{}", run.stderr);
}

#[test]
fn the_words_on_passing_may_quote_the_last_case() {
    for (done, shown) in
        [("It added {{n}} values.", "It added 5 values."), ("A {{1, 2}}", "A {{1, 2}}")]
    {
        let home = home_with(&[(r#"hints: ["Loop."],"#, &format!(r#"done: "{done}","#))]);
        let check =
            ["--lessons", "mine", "check", "sample", "total", "mine/sample/total.solution.rhai"];
        home.run(&check).succeeds().prints(shown);
    }
}

#[test]
fn a_function_of_another_answer_is_traced_to_its_file() {
    let home = home_with(&[]);
    let check = |answer: &str| {
        home.write("exercises/sample/total.rhai", format!("fn total(v) {{ {answer} }}"));
        study(&home, ":goto total\n:check").exits(1)
    };
    assert!(!check("starting_weights(1, 2)").stderr.contains("graded alone"));
    home.write("exercises/backprop/starting-weights.rhai", "fn starting_weights(a, b) { 0 }");
    for answer in ["starting_weights(1, 2)", "[1].map(starting_weights)"] {
        check(answer).says("graded alone, so copy your `starting_weights`").says("-weights.rhai");
    }
    home.write("exercises/cuda-basics/saxpy.cu", DOUBLED);
    home.write("exercises/sample/twice.cu", TWICE);
    study(&home, ":goto twice\n:check").exits(1).says("copy your `doubled`").says("saxpy.cu");
}

#[test]
fn a_race_counts_every_thread_that_is_seen_in_it() {
    check_changed("12-reduction", "row-sums.cu", "if (lane == 0) ", "")
        .exits(1)
        .says("this race involves at least 32 threads");
    let kernel = "__global__ void add(float* sum) { \
        if (blockIdx.x * 256 + threadIdx.x < 1000) *sum += 1; }";
    Home::new()
        .script(&format!("{kernel}\nadd<<<4, 256>>>(zeros(1))"))
        .exits(3)
        .says("this race involves at least 1000 threads");
}

#[test]
fn one_value_that_a_known_mistake_gives_too_does_not_prove_that_mistake() {
    let check = |run: &str| check_changed("04-backprop", "slope.rhai", "(2 * h)", run).exits(1);
    check("(h + 0)").says("help: The two points are `2 * h` apart.");
    // In the first case, `h` is 1.
    check("(h * h)").says("help: this may be a common mistake. The two points");
}
