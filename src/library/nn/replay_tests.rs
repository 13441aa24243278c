//! Whatever a script does in a step, `train` gives what it gives with `replay: false`.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Result;

use crate::language::Interpreter;
use crate::library::testing::{error, interpreter, output};
use crate::report::Recorder;
use crate::system::effects;
use crate::tensor::testing::{on_devices, on_every_launcher};

on_every_launcher!(
    a_loss_that_counts_its_calls,
    a_loss_that_anneals_a_weight,
    a_layer_that_branches_on_the_step,
    a_model_that_gains_a_parameter_late,
    a_tensor_made_from_a_changing_list,
    random_numbers_from_the_host,
    a_captured_tensor_that_is_reassigned,
    a_variable_that_changes_between_epochs,
    tensors_pushed_to_a_list,
    a_loss_that_reads_its_value,
    a_step_that_changes_the_optimizer_and_freezes_a_layer,
    a_schedule_that_looks_at_the_run,
    a_step_that_trains_another_model,
    a_bad_index_late_in_a_run_is_named,
    a_bad_index_leaves_the_model_as_it_was,
    a_bad_index_is_caught_where_it_arises,
    a_later_try_does_not_hide_a_bad_index,
    a_step_without_effects_is_skipped,
    an_effect_in_the_short_batch_reaches_the_others,
    a_skipped_step_still_checks_its_indices,
);
// On a GPU a learner's kernel needs the real program: see `tests/kernels-on-gpu.sh`.
on_devices!(a_step_that_launches_the_learners_kernel: sim Sim);

/// 24 steps, of which every sixth has a short batch.
const SETUP: &str = "seed(3);  d = examples(randn(11, 2), randn(11, 2))
    first = linear(2, 2);  net = sequential([first, tanh(), linear(2, 2)])
    opt = adam(0.05);  calls = 0;  seen = []
    options = #{epochs: 4, batch: 2, optimizer: opt, tf32: false}";

/// Trains after `script`, which may change `net` and `options`, and note things in `calls` and
/// `seen`. Checks that replay makes no difference to anything, and returns the last two as text.
fn agree(script: &str) -> String {
    let [replayed, direct] = [true, false].map(|replay| {
        let train = format!("options.replay = {replay};  run = train(net, d, options);");
        let shown = "print(run.replayed);  print(calls, seen)
            for loss in run.losses { print(loss) }
            for weight in net.parameters() { print(weight.flatten().tolist()) }";
        let text = output(&[SETUP, script, &train, shown]);
        let (has_replayed, rest) = text.split_once('\n').expect("several lines");
        assert_eq!(has_replayed, replay.to_string());
        rest.to_owned()
    });
    assert_eq!(replayed, direct);
    replayed.lines().next().unwrap_or_default().to_owned()
}

fn a_loss_that_counts_its_calls() -> Result<()> {
    let script = "fn loss(y, t) { calls += 1;  mse_loss(y, t) * (if calls > 16 { 10 } else { 1 }) }
        options.loss = loss";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_loss_that_anneals_a_weight() -> Result<()> {
    let script = "options.loss = |y, t| { calls += 1;  mse_loss(y, t) + exp(-0.1 * calls) * y.abs().mean() }";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_layer_that_branches_on_the_step() -> Result<()> {
    let script = "fn bend(x) { calls += 1;  if calls > 18 { x * x } else if calls % 2 == 0 { relu(x) } else { x } }
        net = sequential([first, bend, linear(2, 2)])";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_model_that_gains_a_parameter_late() -> Result<()> {
    let script = "late = linear(2, 2)
        net = model(|x| { calls += 1;  if calls > 14 { late(first(x)) } else { first(x) } })";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_tensor_made_from_a_changing_list() -> Result<()> {
    let script = "weights = [1.0, 1.0]
        fn loss(y, t) { calls += 1;  weights[calls % 2] *= 0.9;  ((y - t) ** 2 * tensor(weights)).mean() }
        options.loss = loss";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn random_numbers_from_the_host() -> Result<()> {
    let script =
        "options.loss = |y, t| mse_loss(index_select(y, 1, randperm(2)), t * rand(1).item())";
    assert_eq!(agree(script), "0 []");
    Ok(())
}

fn a_captured_tensor_that_is_reassigned() -> Result<()> {
    let script = "teacher = eye(2)
        fn loss(y, t) {
            teacher = 0.9 * teacher + 0.1 * first.weight.detach()
            mse_loss(y, t @ teacher)
        }
        options.loss = loss";
    assert_eq!(agree(script), "0 []");
    Ok(())
}

fn a_variable_that_changes_between_epochs() -> Result<()> {
    let script = "shift = zeros(2);  options.loss = |y, t| mse_loss(y + shift, t)
        options.after_epoch = |run| { calls += 1;  shift = shift + 1 }";
    assert_eq!(agree(script), "4 []");
    Ok(())
}

fn tensors_pushed_to_a_list() -> Result<()> {
    let script = "kept = []
        options.loss = |y, t| { let loss = mse_loss(y, t);  kept.push(loss);  loss }
        options.after_epoch = |run| { seen.push(allclose(stack(kept), tensor(run.losses))) }";
    assert_eq!(agree(script), "0 [true, true, true, true]");
    Ok(())
}

fn a_loss_that_reads_its_value() -> Result<()> {
    let script = "fn loss(y, t) {
            let loss = mse_loss(y, t)
            if loss > 1 { calls += 1;  sqrt(loss) } else { loss }
        }
        options.loss = loss";
    assert!(!["0 []", "24 []"].contains(&&*agree(script)), "both ways are taken");
    Ok(())
}

fn a_step_that_changes_the_optimizer_and_freezes_a_layer() -> Result<()> {
    let script = "fn loss(y, t) {
            calls += 1;  opt.lr = 0.1 / calls
            if calls == 15 { freeze(first) }
            mse_loss(y, t)
        }
        options.loss = loss";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_schedule_that_looks_at_the_run() -> Result<()> {
    let script = "factor = 1.0;  options.schedule = |done| { calls += 1;  factor }
        before = first.weight.clone()
        options.after_epoch = |run| {
            seen.push((first.weight - before).abs().sum().item() > 0)
            before = first.weight.clone()
            if calls == 12 { factor *= 0 }
        }";
    assert_eq!(agree(script), "24 [true, true, false, false]");
    Ok(())
}

fn a_step_that_launches_the_learners_kernel() -> Result<()> {
    let script = "__global__ void cube(const float* x, float* y, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) y[i] = x[i] * x[i] * x[i];
        }
        cubed = differentiable(cube, |dy, x, y| { calls += 1;  dy * 3 * x * x })
        net = sequential([first, tanh(), cubed, linear(2, 2)])";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_step_that_trains_another_model() -> Result<()> {
    let script = "critic = linear(2, 2)
        fn loss(y, t) {
            calls += 1
            if calls % 12 == 0 { train(critic, d, batch=2, tf32=false) }
            mse_loss(critic(y), t)
        }
        options.loss = loss";
    assert_eq!(agree(script), "24 []");
    Ok(())
}

fn a_bad_index_late_in_a_run_is_named() -> Result<()> {
    let script =
        "options.loss = |y, t| { calls += 1;  mse_loss(y * one_hot(tensor([calls / 10]), 2), t) }";
    let message = error(&format!("{SETUP}\n{script}\ntrain(net, d, options)"));
    assert!(message.contains("got label 2, but there are 2 classes"), "{message}");
    Ok(())
}

fn a_bad_index_leaves_the_model_as_it_was() -> Result<()> {
    // The bad value is in the seventh batch of twelve, by when steps are no longer listed.
    for (ids, labels) in [("(places == 26) * 9", "0"), ("0", "(places == 26) * 9")] {
        let after = |replay: bool| {
            output(&[&format!(
                "seed(1);  places = arange(48);  opt = adam(0.1)
                 d = examples((places % 5 + {ids}).reshape(48, 1), places % 2 + {labels})
                 net = sequential([embedding(5, 3), flatten(), batch_norm(3), linear(3, 2)])
                 options = #{{batch: 4, shuffle: false, optimizer: opt, replay: {replay}}}
                 options.loss = \"cross_entropy\"
                 try {{ train(net, d, options) }} catch {{ print(\"stopped\") }}
                 train(net, examples(tensor([[0], [1]]), tensor([0, 1])), options)
                 print(net(tensor([[0], [3]])).tolist())"
            )])
        };
        let replayed = after(true);
        assert!(replayed.starts_with("stopped"), "{replayed}");
        assert_eq!(replayed, after(false));
    }
    Ok(())
}

fn a_bad_index_is_caught_where_it_arises() -> Result<()> {
    let script = "fn loss(y, t) {
            calls += 1
            try { y = y * one_hot(tensor([calls % 3]), 2) } catch { seen.push(calls) }
            mse_loss(y, t)
        }
        options.loss = loss";
    assert_eq!(agree(script), "24 [2, 5, 8, 11, 14, 17, 20, 23]");
    Ok(())
}

fn a_later_try_does_not_hide_a_bad_index() -> Result<()> {
    let script = "fn loss(y, t) {
            calls += 1
            let hot = one_hot(tensor([if calls == 9 { 5 } else { 0 }]), 2)
            try { hot.sum().item() } catch {}
            mse_loss(y * hot, t)
        }
        options.loss = loss";
    let message = error(&format!("{SETUP}\n{script}\ntrain(net, d, options)"));
    assert!(message.contains("got label 5"), "{message}");
    Ok(())
}

const OWN_BUSINESS: &str = "let all = [];  let sum = 0;  let add = |n| { sum += n }
    for i in 0..seen.len() + 2 { all.push(y * sqrt(i + calls));  add(i) }
    y = dropout(all[1], 0.5) * sum + rand(y.shape)";

fn a_step_without_effects_is_skipped() -> Result<()> {
    let (mut library, runs) = (crate::library::standard(), Rc::new(Cell::new(0)));
    let counted = runs.clone();
    library.pure(|library| {
        library.function("unseen()", "", "", move |_| {
            counted.update(|runs| runs + 1);
            Ok(())
        });
    });
    let loss =
        |first| format!("options.loss = |y, t| {{ {first};  {OWN_BUSINESS};  mse_loss(y, t) }}");
    let script = format!("{SETUP}\n{}\ntrain(net, d, options + #{{batch: 1}});", loss("unseen()"));
    Interpreter::new(library, Rc::new(Recorder::default())).run("input", &script)?;
    assert!(runs.get() < 6, "{} of 44 steps ran", runs.get());
    assert_eq!(agree(&loss("()")), "0 []");
    Ok(())
}

#[test]
fn every_kind_of_effect_is_noticed() -> Result<()> {
    let (prompt, _) = interpreter();
    prompt.run("input", SETUP)?;
    prompt.run(
        "input",
        "table = #{n: 0};  t = zeros(2);  bits = 0
        __global__ void same(const float* x, float* y, int n) { if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x]; }
        own = differentiable(same, |dy, x, y| dy)
        fn counter() { let n = 0;  || { n += 1 } }
        next = counter()",
    )?;
    let has_effects = |statement: &str| {
        prompt.run("input", &format!("fn step(y) {{ {statement};  y }}"))?;
        let (result, has_effects) =
            effects::watch(|| prompt.eval("input", "step(net(ones(1, 2)))"));
        result.map(|_| has_effects)
    };
    for statement in [OWN_BUSINESS, "y = own(y);  same<<<cdiv(2, 32), 32>>>(t, unset(2), 2)"] {
        assert!(!has_effects(statement)?, "{statement}");
    }
    for statement in [
        "calls += 1",
        "table.n += 1",
        "table[\"m\"] = 1",
        "seen.push(1)",
        "seen += [1]",
        "seen.clear()",
        "bits.set_bit(1, true)",
        "next()",
        "print(1)",
        "timestamp()",
        "opt.lr = 0.1",
        "opt.lr",
        "t.add_(1)",
        "t[0] = 1",
        "let w = first.bias;  w *= 1",
        "unfreeze(first)",
    ] {
        assert!(has_effects(statement)?, "{statement}");
    }
    Ok(())
}

fn an_effect_in_the_short_batch_reaches_the_others() -> Result<()> {
    let script = "options.epochs = 8
        options.loss = |y, t| { if y.size(0) == 1 { calls += 1 };  mse_loss(y, t) * (1 + calls / 6) }";
    assert_eq!(agree(script), "8 []");
    Ok(())
}

fn a_skipped_step_still_checks_its_indices() -> Result<()> {
    let script = "d = examples(randn(40, 2), (arange(40) == 37).to(\"f32\").reshape(40, 1) * 5)
        options.loss = |y, t| (y * one_hot(t.flatten(), 2)).sum();  options.shuffle = false";
    let message = error(&format!("{SETUP}\n{script}\ntrain(net, d, options)"));
    assert!(message.contains("got label 5"), "{message}");
    Ok(())
}
