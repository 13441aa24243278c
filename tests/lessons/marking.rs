//! `learn mark`, on classes laid out as course sites do it.

use std::fs;
use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::common::Home;
use crate::{home_with, study};

const EXERCISES: [&str; 8] =
    ["add", "saxpy", "mirror", "any-grid", "host-code", "allocate", "restrict", "ptx"];

fn lesson_file(name: &str) -> String {
    fs::read_to_string(format!("{}/lessons/01-cuda-basics/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// A right answer that is nobody else's, so that no two share a grading.
fn right(exercise: &str, student: &str) -> String {
    format!("{}// {student}\n", lesson_file(&format!("{exercise}.solution.cu")))
}

/// An export that claims to have solved everything, with these answers in place of right ones.
fn export(name: &str, others: &[(&str, &str)]) -> String {
    let answer = |exercise: &str| {
        let other = others.iter().find(|(which, _)| *which == exercise);
        let text = other.map_or_else(|| right(exercise, name), |(_, text)| (*text).to_owned());
        (format!("cuda-basics/{exercise}.cu"), Value::from(text))
    };
    let record = json!({"solved": EXERCISES, "attempts": {"add": 3}, "saw_solution": ["mirror"]});
    let answers = serde_json::Map::from_iter(EXERCISES.map(answer));
    json!({"version": 2, "name": name, "lessons": {"cuda-basics": record}, "answers": answers})
        .to_string()
}

fn mark(home: &Home, arguments: &[&str]) -> Value {
    let run = home.run(&[&["mark", "class", "--json"], arguments].concat()).succeeds();
    serde_json::from_str(&run.stdout).unwrap()
}

fn student<'a>(marks: &'a Value, name: &str) -> &'a Value {
    let mut students = marks["students"].as_array().unwrap().iter();
    students.find(|student| student["name"] == name).expect(name)
}

fn result<'a>(marks: &'a Value, name: &str, exercise: &str) -> &'a Value {
    let mut results = student(marks, name)["results"].as_array().unwrap().iter();
    results.find(|it| it["exercise"].as_str().unwrap().ends_with(exercise)).expect(exercise)
}

#[test]
fn a_class_of_thirty_is_marked_whatever_is_among_them() {
    let home = Home::new();
    for number in 1..=22 {
        let name = format!("Student {number:02}");
        home.write(&format!("class/{number}.json"), export(&name, &[]));
    }
    let endless = "__global__ void add(float* a, float* b, float* out) { while (a) out[0] = 1; }";
    let spinning = "int main() { for (volatile int i = 0;; i = i ^ 1) {} }";
    home.write("class/a.json", export("Endless", &[("add", endless), ("host-code", spinning)]));
    let huge = "#include <cstdlib>\n#include <cstring>\n\
                int main() { for (int i = 0; i < 4096; i++) memset(malloc(1 << 28), i, 1 << 28); }";
    home.write("class/b.json", export("Huge", &[("allocate", huge)]));
    let cheat = right("saxpy", "").replace("i < n", "i <= n");
    home.write("class/c.json", export("Claims", &[("saxpy", &cheat)]));
    home.write("class/damaged.json", &export("Lost", &[])[..200]);
    home.write("class/e.json", export("=HYPERLINK(\"x\",\"y\")", &[]));
    home.write("class/f.json", export("\u{1b}[2J../..", &[]));
    for exercise in EXERCISES {
        // As macOS spells 김민준: letter by letter.
        let korean = "\u{1100}\u{1175}\u{11b7}\u{1106}\u{1175}\u{11ab}\u{110c}\u{116e}\u{11ab}";
        let windows = format!("\u{feff}{}", right(exercise, "민준").replace('\n', "\r\n"));
        home.write(&format!("class/{korean}_71_assignsubmission_file/{exercise}.cu"), windows);
        if exercise != "mirror" {
            home.write(&format!("class/short/{exercise}.cu"), right(exercise, "short"));
        }
    }

    let marks = mark(&home, &["--csv", "marks.csv", "--seconds", "10", "--megabytes", "512"]);
    assert_eq!(marks["students"].as_array().unwrap().len(), 30);
    for (name, passed) in [
        ("Student 07", 8),
        ("Endless", 6),
        ("Huge", 7),
        ("Claims", 7),
        ("damaged", 0),
        ("김민준", 8),
        ("short", 7),
    ] {
        assert_eq!(student(&marks, name)["passed"], passed, "{}", student(&marks, name));
    }
    assert_eq!(result(&marks, "Claims", "saxpy")["code"], "past-the-end");
    assert_eq!(result(&marks, "Huge", "allocate")["code"], "answer-over-memory");
    assert_eq!(result(&marks, "short", "mirror")["code"], "answer-missing");
    assert!(student(&marks, "damaged")["problems"][0].to_string().contains("not a progress file"));

    let read = |name: &str| fs::read_to_string(home.path().join(name)).unwrap();
    let csv = read("marks.csv");
    assert!(csv.starts_with("\u{feff}student,submission,passed,of,cuda-basics/add,"), "{csv}");
    assert!(csv.contains("\n\"'=HYPERLINK(\"\"x\"\",\"\"y\"\")\",e.json,8,8,"), "{csv}");
    assert!(csv.contains("\nClaims,c.json,7,8,1,0,1,1,1,1,1,1,3,1,\n"), "{csv}");
    assert!(csv.contains("\n김민준,김민준_71,8,8,1,1,1,1,1,1,1,1,,,\n"), "{csv}");
    assert!(read("marks/class/feedback/Claims-feedback.txt").contains("error[out-of-bounds]"));
    assert!(!read("marks/class/feedback/2J-feedback.txt").contains('\u{1b}'));
    assert_eq!(fs::read_dir(home.path().join("marks/class/feedback")).unwrap().count(), 30);
    assert_eq!(serde_json::from_str::<Value>(&read("marks/class/marks.json")).unwrap(), marks);
}

#[test]
fn each_sites_layout_is_read() {
    let (home, add) = (Home::new(), right("add", ""));
    let wrong = add.replace(" + ", " - ");
    home.write("class/canvas_LATE_12_345_add.cu", &wrong);
    home.write("class/canvas_LATE_12_346_add-1.cu", &add);
    home.write("class/Lab 1_board_attempt_2026-10-01-09-30-00_ADD.CU", &add);
    home.write("class/Lab 1_board_attempt_2026-10-01-09-30-00.txt", "a receipt");
    home.write("class/nested/exercises/cuda-basics/add (1).cu", &add);
    home.write("class/untouched/add.cu", lesson_file("add.cu"));
    home.write("class/untouched/other.cu", &add);
    let cell = json!({"source": ["%%cuda --exercise cuda-basics/add\n", add]});
    home.write("class/notebook.ipynb", json!({"cells": [cell]}).to_string());
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in [("work/add.cu", &add), ("__MACOSX/work/._saxpy.cu", &wrong)] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    home.write("class/zipped.zip", zip.finish().unwrap().into_inner());
    home.write("class/large/add.cu", add.clone() + " ".repeat(1 << 20).as_str());
    home.write("class/index.html", "");

    let marks = mark(&home, &[]);
    for name in ["canvas", "board", "nested", "notebook", "zipped"] {
        let student = student(&marks, name);
        assert_eq!((&student["passed"], &student["problems"]), (&json!(1), &json!([])), "{name}");
    }
    assert_eq!(result(&marks, "untouched", "add")["code"], "answer-missing");
    assert!(student(&marks, "untouched")["problems"][0].to_string().contains("`other`"));
    assert!(student(&marks, "large")["problems"][0].to_string().contains("over 1 MiB"));
    assert_eq!(marks["passed_over"], json!(["index.html"]));
    assert_eq!(marks["students"].as_array().unwrap().len(), 7);
}

#[test]
fn a_name_that_two_lessons_use_goes_to_the_exercise_that_the_file_is_like() {
    let graded = |marks: &Value, name| {
        let results = student(marks, name)["results"].as_array().unwrap().iter();
        let found = results.filter(|it| it["file"].is_string());
        Vec::from_iter(found.map(|it| it["exercise"].as_str().unwrap().to_owned()))
    };
    let (first, last) = (Home::new(), Home::new());
    let later = "__global__ void add_arrays(const float* a, const float* b, float* sum, int n) {}
                 __global__ void clear(float* a, int n) {}";
    first.write("class/ada/add.cu", right("add", ""));
    let marks = mark(&first, &[]);
    assert_eq!(marks["exercises"].as_array().unwrap().len(), EXERCISES.len());
    assert_eq!(student(&marks, "ada")["passed"], 1);
    last.write("class/bo/add.cu", later);
    assert_eq!(graded(&mark(&last, &[]), "bo"), ["own-gpt/add"]);

    first.write("class/bo/add.cu", later);
    let marks = mark(&first, &["--lesson", "1", "--lesson", "25"]);
    assert_eq!(
        [graded(&marks, "ada"), graded(&marks, "bo")],
        [["cuda-basics/add"], ["own-gpt/add"]]
    );
}

#[test]
fn an_answer_has_only_its_own_files_and_its_share_of_the_machine() {
    let home = home_with(&[]);
    let solution = fs::read_to_string(home.path().join("mine/sample/total.solution.rhai")).unwrap();
    let [secret, planted] = ["secret.npy", "planted.npy"].map(|name| home.path().join(name));
    home.script("save(ones(2), \"secret.npy\")").succeeds();
    for (name, deed) in [
        ("own", "save(ones(2), \"own.npy\");  load(\"own.npy\")".to_owned()),
        ("reads", format!("load({secret:?})")),
        ("writes", format!("save(ones(2), {planted:?})")),
        ("greedy", "all = [];  loop { all.push(\"0123456789\" * 5000000) }".to_owned()),
    ] {
        home.write(&format!("class/{name}/total.rhai"), format!("{deed}\n{solution}"));
    }
    let other = home.write("class/own/twice.cu", "// a neighbour's work");
    home.write("class/includes/twice.cu", format!("#include {other:?}"));
    #[cfg(unix)]
    std::os::unix::fs::symlink(
        home.path().join("mine/sample/twice.solution.cu"),
        home.path().join("class/reads/twice.cu"),
    )
    .unwrap();

    let marks = mark(&home, &["--lessons", "mine", "--megabytes", "256"]);
    assert_eq!(result(&marks, "own", "total")["passed"], true);
    assert_eq!(result(&marks, "greedy", "total")["code"], "answer-over-memory");
    assert_eq!(result(&marks, "reads", "twice")["code"], "answer-missing");
    for (name, exercise, words) in [
        ("reads", "total", "not theirs to read"),
        ("includes", "twice", "not theirs to read"),
        ("writes", "total", "can write only inside"),
    ] {
        let feedback = result(&marks, name, exercise)["feedback"].to_string();
        assert!(feedback.contains(words), "{feedback}");
    }
    assert!(!planted.exists() && !home.path().join("own.npy").exists());

    let home = home_with(&[]);
    home.write("class/slow/total.rhai", "m = ones(200, 200);  loop { m.matmul(m) }");
    let marks = mark(&home, &["--lessons", "mine", "--seconds", "1"]);
    assert_eq!(result(&marks, "slow", "total")["code"], "answer-over-time");
}

#[test]
fn a_students_own_export_is_marked_and_a_changed_spreadsheet_is_kept() {
    let (student, teacher) = (home_with(&[]), home_with(&[]));
    let solution =
        fs::read_to_string(student.path().join("mine/sample/twice.solution.cu")).unwrap();
    student.write("exercises/sample/twice.cu", solution.replace("if (i < n) ", ""));
    study(&student, ":goto twice\n:solution\n:check").exits(3);
    student.write("exercises/sample/twice.cu", solution);
    study(&student, ":check\n:check\n:progress name  민준 Kim").succeeds();
    let file = teacher.write("class/upload.json", "");
    student.run(&["progress", "export", file.to_str().unwrap()]).succeeds().prints("민준 Kim");

    teacher.run(&["mark", "class"]).exits(1).says("nothing in class answers an exercise");
    let marking = ["--lessons", "mine", "mark", "class", "-o", "class/out"];
    teacher.run(&marking).succeeds().prints("민준 Kim").prints("1/3");
    let again = teacher.run(&marking).succeeds().prints("1 student,");
    assert!(!again.stderr.contains("is kept"), "{}", again.stderr);
    let csv = fs::read_to_string(teacher.path().join("class/out/marks.csv")).unwrap();
    assert!(csv.ends_with("\n민준 Kim,upload.json,1,3,1,0,0,2,1,\n"), "{csv}");
    teacher.write("class/out/marks.csv", "with the teacher's own marks");
    teacher.run(&marking).succeeds().says("marks.old-1.csv");
}
