//! Random programs give what PyTorch gives: values, element types, gradients and optimizers' steps.
//! `peers/torch_cases.py` draws the programs, and works out the answers. `gpt2` compares a whole model.

mod common;
mod gpt2;

use std::env;
use std::process::Command;

use common::Home;
use serde::Deserialize;

const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/torch_cases.py");
const SEPARATOR: &str = "next case";

#[derive(Deserialize)]
struct Case {
    script: String,
    expected: Vec<Line>,
    tolerance: f64,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Line {
    Text(String),
    Numbers(Vec<f64>),
}

impl Case {
    fn is_met_by(&self, printed: &str) -> bool {
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= self.tolerance * (1.0 + b.abs());
        let matches = |(line, expected): (&str, &Line)| match expected {
            Line::Text(text) => line == text,
            Line::Numbers(numbers) => serde_json::from_str::<Vec<f64>>(line).is_ok_and(|found| {
                found.len() == numbers.len() && found.iter().zip(numbers).all(is_close)
            }),
        };
        printed.lines().count() == self.expected.len()
            && printed.lines().zip(&self.expected).all(matches)
    }
}

/// `None`, with a note, where there is no PyTorch.
fn cases(kind: &str, count: usize) -> Option<Vec<Case>> {
    let python = env::var("LEARN_PYTHON").unwrap_or_else(|_| "python3".into());
    let finds = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))";
    if !Command::new(&python).args(["-c", finds]).output().is_ok_and(|run| run.status.success()) {
        let required = env::var("LEARN_REQUIRE_PYTORCH").is_ok_and(|value| value == "1");
        assert!(!required, "LEARN_REQUIRE_PYTORCH is set, but `{python}` has no PyTorch");
        eprintln!("skipped: `{python}` has no PyTorch; LEARN_PYTHON names another interpreter");
        return None;
    }
    let seed = env::var("LEARN_PYTORCH_SEED").unwrap_or_else(|_| "1".into());
    let run = Command::new(&python).args([PEER, kind, &seed, &count.to_string()]).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let cases = serde_json::Deserializer::from_slice(&run.stdout).into_iter();
    let cases: Vec<Case> = cases.collect::<Result<_, _>>().unwrap();
    assert_eq!(cases.len(), count);
    Some(cases)
}

/// Runs all the cases in one go, and then shows the first few that fail, each by itself.
fn check(device: &str, cases: &[Case]) {
    let run = |input: String| Home::new().pipe(&["--device", device], input);
    let entries = cases.iter().map(|case| format!("{}\nprint(\"{SEPARATOR}\")\n", case.script));
    let printed = run(entries.collect()).stdout;
    let mut answers = printed.split_terminator(&format!("{SEPARATOR}\n")).collect::<Vec<_>>();
    answers.resize(cases.len(), "");
    let failed = cases.iter().zip(answers).filter(|(case, answer)| !case.is_met_by(answer));
    let failed: Vec<&Case> = failed.map(|(case, _)| case).collect();
    let reports = failed.iter().take(10).map(|Case { script, expected, .. }| {
        let alone = run(format!("{script}\n"));
        format!("{script}\nPyTorch: {expected:?}\nlearn: {}{}\n", alone.stdout, alone.stderr)
    });
    let (count, total) = (failed.len(), cases.len());
    assert!(count == 0, "{count} of {total} differ on {device}\n{}", reports.collect::<String>());
}

#[test]
fn expressions_have_pytorchs_values_types_and_gradients() {
    let Some(cases) = cases("expressions", 800) else { return };
    check("cpu", &cases);
    check("sim", &cases[..150]);
}

#[test]
fn every_optimizer_steps_as_pytorchs_does_when_parameters_skip_steps() {
    let Some(cases) = cases("optimizers", 32) else { return };
    check("cpu", &cases);
    check("sim", &cases[8..16]);
}

#[test]
fn convolutions_resizing_and_scattering_have_pytorchs_values_and_gradients() {
    let Some(cases) = cases("pictures", 240) else { return };
    check("cpu", &cases);
    check("sim", &cases[..36]);
}

#[test]
fn norms_activations_and_attention_have_pytorchs_values_and_gradients() {
    let Some(cases) = cases("transformers", 160) else { return };
    check("cpu", &cases);
    check("sim", &cases[..24]);
}

#[test]
fn signals_losses_and_distances_have_pytorchs_values_and_gradients() {
    for kind in ["signals", "losses"] {
        let Some(cases) = cases(kind, 200) else { return };
        check("cpu", &cases);
        check("sim", &cases[..32]);
    }
}
