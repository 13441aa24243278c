//! The copies of a lesson's headers that lie beside the learner's exercises.

use std::fs;

use crate::common::Home;
use crate::{home_with, study};

const FACTOR: &str = "#pragma once\nconstexpr int FACTOR = 2;\n";
const ANSWER: &str = "#include \"parts/scale.cuh\"
__global__ void twice(const float* a, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] * FACTOR;
}";

/// The sample lesson, whose starter includes a header that includes another.
fn home_with_headers() -> Home {
    let home = home_with(&[]);
    home.write("mine/sample/twice.cu", ANSWER.replace("a[i] * FACTOR", "0"));
    home.write("mine/sample/parts/scale.cuh", "#pragma once\n#include \"../factor.cuh\"\n");
    home.write("mine/sample/factor.cuh", FACTOR);
    home.write("mine/sample/later.cuh", "// Only the solution has this.\n");
    home
}

fn copy(home: &Home, name: &str) -> Option<String> {
    fs::read_to_string(home.path().join("exercises/sample").join(name)).ok()
}

#[test]
fn the_headers_that_an_exercise_includes_can_be_read() {
    let home = home_with_headers();
    let solution = format!("#include \"later.cuh\"\n{}", ANSWER.replace("FACTOR", "2"));
    home.write("mine/sample/twice.solution.cu", solution);
    study(&home, ":goto twice\nprint(read_text(\"factor.cuh\"))")
        .succeeds()
        .prints("Beside it, to be read: parts/scale.cuh, factor.cuh")
        .prints("FACTOR = 2");
    assert_eq!(copy(&home, "factor.cuh").as_deref(), Some(FACTOR));
    assert!(copy(&home, "parts/scale.cuh").is_some() && copy(&home, "later.cuh").is_none());
    study(&home, ":solution").succeeds();
    assert!(copy(&home, "later.cuh").is_some());
}

#[test]
fn a_copy_that_is_changed_or_deleted_is_put_back_and_decides_nothing() {
    let home = home_with_headers();
    home.write("exercises/sample/twice.cu", ANSWER);
    home.write("exercises/sample/factor.cuh", FACTOR.replace('2', "3"));
    study(&home, ":goto twice\n:check").succeeds().says("factor.old-1.cuh").prints("Passed.");
    assert_eq!(copy(&home, "factor.old-1.cuh"), Some(FACTOR.replace('2', "3")));
    assert_eq!(copy(&home, "factor.cuh").as_deref(), Some(FACTOR));

    fs::remove_file(home.path().join("exercises/sample/parts/scale.cuh")).unwrap();
    home.write("exercises/sample/factor.cuh", FACTOR.replace('\n', "\r\n"));
    assert!(!study(&home, ":check").succeeds().stderr.contains("warning"));
    assert!(copy(&home, "parts/scale.cuh").is_some());

    home.write("class/ada/sample/twice.cu", ANSWER);
    home.write("class/ada/sample/factor.cuh", FACTOR.replace('2', "3"));
    let marks = home.run(&["--lessons", "mine", "mark", "class", "--json"]).succeeds();
    let marks: serde_json::Value = serde_json::from_str(&marks.stdout).unwrap();
    assert_eq!(marks["students"][0]["passed"], 1, "{marks}");
}

#[test]
fn no_solution_and_no_starter_is_handed_out_as_a_header() {
    let home = home_with_headers();
    home.write("exercises/sample/allocate.cu", "my work");
    let names = ["twice.solution.cu", "parts/../lesson.ron", "allocate.cu"];
    let answer = names.map(|name| format!("#include {name:?}\n")).concat();
    home.write("exercises/sample/twice.cu", answer);
    study(&home, ":goto twice\n:check").exits(1);
    assert_eq!([copy(&home, "twice.solution.cu"), copy(&home, "lesson.ron")], [None, None]);
    assert_eq!(copy(&home, "allocate.cu").as_deref(), Some("my work"));
}
