//! `:explain`: the loops and kernels that a model's step, or any expression, comes down to.

use std::cell::RefCell;
use std::rc::Weak;

use anyhow::{Context, Result};

use crate::bench::numbers::{duration, figure};
use crate::data::Split;
use crate::language::Interpreter;
use crate::nn::{self, Layer, Model, Plan};
use crate::report::words::counted;
use crate::report::{Language, Report, Table};
use crate::tensor::profile::{self, Entry};
use crate::tensor::{Device, fusion};

/// How each model was last trained.
#[derive(Default)]
struct Trained(RefCell<Vec<Training>>);

type Training = (Weak<dyn Layer>, Split, Plan);

/// The part of a plan that decides what a step runs.
fn for_a_step(plan: &Plan) -> Plan {
    let &Plan { batch, ref objective, precision, fuse, .. } = plan;
    Plan { batch, objective: objective.clone(), precision, fuse, ..Plan::default() }
}

pub(super) fn remember(interpreter: &Interpreter, model: &Model, data: &Split, plan: &Plan) {
    let (trained, own) = (interpreter.state::<Trained>(), model.identity());
    let mut all = trained.0.borrow_mut();
    all.retain(|(other, ..)| other.strong_count() > 0 && !other.ptr_eq(&own));
    all.push((own, data.clone(), for_a_step(plan)));
}

/// Explains the model that `text` names, or else `text` itself, whose assignments are undone.
/// The last report is the table.
pub fn explain(interpreter: &Interpreter, text: &str) -> Result<Vec<Report>> {
    let (entries, title) = match interpreter.get(text).and_then(|value| value.try_cast::<Model>()) {
        Some(model) => {
            (step_of(interpreter, &model, text)?, format!("A step of {text}, forward and backward"))
        }
        None => {
            let run = || {
                // The result is held until it has been computed.
                let _value = fusion::fused(|| interpreter.eval("input", text))?;
                Device::current().synchronize()
            };
            let before = interpreter.snapshot();
            let entries = profile::take(run);
            interpreter.restore(&before);
            (entries?, text.to_owned())
        }
    };
    Ok(reports(title, &entries))
}

fn step_of(interpreter: &Interpreter, model: &Model, name: &str) -> Result<Vec<Entry>> {
    let trained = interpreter.state::<Trained>();
    let found = (trained.0.borrow().iter().find(|(own, ..)| own.ptr_eq(&model.identity())))
        .map(|(_, data, plan)| (data.clone(), for_a_step(plan)));
    let (data, plan) = found.with_context(|| {
        format!(
            "a step depends on its batch, and `train` has not given `{name}` one\n\
             help: call `train({name}, data, batches=1)` first, or write `:explain {name}(x).sum().backward()`"
        )
    })?;
    nn::explain(model, &data, &plan)
}

/// Each generated kernel once, and then a row for each kind of work, in the order of its first run.
fn reports(title: String, entries: &[Entry]) -> Vec<Report> {
    let mut kinds: Vec<(&Entry, usize, f64)> = Vec::new();
    for entry in entries {
        let key = |entry: &Entry| (entry.bytes, entry.size.clone(), entry.what.clone());
        match kinds
            .iter_mut()
            .find(|(known, ..)| known.source == entry.source && key(known) == key(entry))
        {
            Some((_, runs, seconds)) => (*runs, *seconds) = (*runs + 1, *seconds + entry.seconds),
            None => kinds.push((entry, 1, entry.seconds)),
        }
    }
    let table = Table::new(title).right("kernel").left("work").right("size").right("runs");
    let is_estimated = Device::current().name() == "sim";
    let heading = if is_estimated { "estimate" } else { "time each" };
    let mut table = table.right("bytes each").right(heading);
    let (mut sources, mut reports) = (Vec::<&str>::new(), Vec::new());
    for (entry, runs, seconds) in kinds {
        let number = entry.source.as_deref().map(|source| {
            if !sources.contains(&source) {
                sources.push(source);
                let text = format!("// Kernel {}: {}\n{source}", sources.len(), entry.what);
                reports.push(Report::Code(Language::Cuda, text));
            }
            sources.iter().take_while(|&&known| known != source).count() + 1
        });
        let number = number.map(|number| number.to_string()).unwrap_or_default();
        let (what, size, time) =
            (entry.what.clone(), entry.size.clone(), duration(seconds / runs as f64));
        table.row([number, what, size, runs.to_string(), bytes(entry.bytes), time]);
    }
    let moved = bytes(entries.iter().map(|entry| entry.bytes).sum());
    let time = duration(entries.iter().map(|entry| entry.seconds).sum());
    let label = if is_estimated { "an estimated " } else { "" };
    table.note(format!("In all: {}, {moved} and {label}{time}.", counted(entries.len(), "run")));
    table.note(match Device::current().name() {
        "gpu" => {
            "Each is launched and waited for alone, which adds some µs that `train` does not pay."
        }
        "sim" => "The times are estimates for an H100, each with a launch of its own. A product's is its floor.",
        _ => {
            "The CPU ran each kernel's loop in tiles. Only those loops and the products are listed."
        }
    });
    reports.push(Report::Table(table));
    reports
}

fn bytes(count: usize) -> String {
    match count {
        ..1000 => format!("{count} B"),
        1000..1_000_000 => format!("{} kB", figure(count as f64 / 1e3)),
        _ => format!("{} MB", figure(count as f64 / 1e6)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::testing::{error, interpreter, output};
    use crate::tensor::DeviceChoice;
    use crate::tensor::testing::{on_every_device, run_on};

    on_every_device!(a_step_is_listed_and_changes_nothing, other_ways_to_run_a_step_learn_alike);

    const SETUP: &str = "seed(1);  d = examples(randn(8, 16), randn(8, 16))
        net = sequential([linear(16, 16), batch_norm(16), |x| x * sigmoid(x), linear(16, 16)])";

    fn a_step_is_listed_and_changes_nothing() -> Result<()> {
        let (interpreter, _) = interpreter();
        interpreter.run("input", SETUP)?;
        let untrained = explain(&interpreter, "net").unwrap_err().to_string();
        assert!(untrained.contains("call `train(net, data, batches=1)` first"), "{untrained}");

        interpreter.run("input", "train(net, d, batch=8);")?;
        let model: Model = interpreter.get("net").unwrap().cast();
        let state =
            || model.state().iter().map(|(_, own)| own.to_vec()).collect::<Result<Vec<_>>>();
        let before = state()?;
        let shown = explain(&interpreter, "net")?;
        assert_eq!(state()?, before);

        let is_kernel =
            |report: &Report| matches!(report, Report::Code(_, text) if text.contains("sigmoid(v"));
        assert!(shown.iter().any(is_kernel));
        assert!(matches!(shown.last(), Some(Report::Table(table)) if table.title.contains("net")));
        Ok(())
    }

    fn other_ways_to_run_a_step_learn_alike() -> Result<()> {
        let [usual, unfused, narrow] = ["\"f32\"", "\"f32\", fuse=false", "\"bf16\""].map(|options| {
            let train = format!("print(train(net, d, batch=8, epochs=5, optimizer=sgd(0.5), precision={options}).loss)");
            output(&[SETUP, &train]).trim().parse::<f32>().unwrap()
        });
        assert!((unfused - usual).abs() < 1e-4, "{unfused} is not {usual}");
        assert!(narrow != usual && (narrow - usual).abs() < 0.01, "{narrow} is not near {usual}");
        Ok(())
    }

    #[test]
    fn the_simulator_estimates_a_cards_times() -> Result<()> {
        run_on(DeviceChoice::Sim, || {
            let (interpreter, _) = interpreter();
            interpreter.run("input", "x = randn(32, 32);")?;
            let mut shown = explain(&interpreter, "tanh(x @ x)")?;
            let Some(Report::Table(table)) = shown.pop() else { panic!("no table") };
            assert!(table.notes[0].contains("an estimated"), "{:?}", table.notes);
            for row in &table.rows {
                let microseconds: f64 = row[5].trim_end_matches(" µs").parse()?;
                assert!((2.0..6.0).contains(&microseconds), "{row:?}");
            }
            Ok(())
        })
    }

    #[test]
    fn a_precision_must_be_one_of_three() {
        let refusal = |options: &str| error(&format!("{SETUP}\ntrain(net, d, {options})"));
        assert!(refusal("precision=\"fp8\"").contains("choose \"f32\", \"tf32\" or \"bf16\""));
        assert!(refusal("precision=\"bf16\", tf32=false").contains("not both"));
    }
}
