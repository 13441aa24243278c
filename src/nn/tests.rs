//! Optimizers, training and checkpoints, on every device.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use super::layers::{Function, Linear, Plain, Prelu, Sequential};
use super::sequence::Embedding;
use super::{Init, Model, Objective, Optimizer, Plan, Run, Schedule, evaluate, train};
use crate::data::{Column, Split};
use crate::report::Recorder;
use crate::tensor::sequence::RowUpdate;
use crate::tensor::testing::{assert_close, check_gradients, on_every_device, spread_out};
use crate::tensor::update::{Rule, Settings};
use crate::tensor::{Device, Precision, Tensor, manual_seed};

on_every_device!(
    optimizers_follow_their_formulas,
    each_parameter_counts_its_own_steps,
    clipping_limits_the_whole_gradient,
    prelu_has_a_gradient,
    replayed_steps_match_direct_ones_and_the_cpu,
    a_rate_set_between_epochs_takes_effect,
    an_id_out_of_range_late_in_a_run_is_named,
    a_resumed_run_matches_an_unbroken_one,
);

pub fn linear(inputs: usize, outputs: usize) -> Result<Model> {
    Ok(Model::new(Linear::new(inputs, outputs, true, Init::default())?))
}

fn small_network() -> Result<Model> {
    let (relu, dropout) = (Model::new(Plain::Relu), Model::new(Plain::Dropout(0.2)));
    Ok(Model::new(Sequential(vec![linear(2, 6)?, relu, dropout, linear(6, 3)?])))
}

/// Points on a circle, in three classes by their angle.
fn sectors(count: usize) -> Result<Split> {
    let angle = |k: usize| std::f32::consts::TAU * (k as f32 + 0.5) / count as f32;
    let points: Vec<f32> = (0..count).flat_map(|k| [angle(k).cos(), angle(k).sin()]).collect();
    Split::new(vec![
        Column::floats(&[2], points),
        Column::labels((0..count).map(|k| 3 * k / count)),
    ])
}

fn fit(model: &Model, data: &Split, plan: &Plan) -> Result<Run> {
    train(model, data, plan, &Recorder::default())
}

pub fn all_values(model: &Model) -> Result<Vec<f32>> {
    Ok(model
        .state()
        .iter()
        .map(|(_, tensor)| tensor.to_vec())
        .collect::<Result<Vec<_>>>()?
        .concat())
}

/// Three steps down w², from w = 1, written out in double precision.
fn three_steps(rule: Rule, penalty: f64, shrink: f64) -> f32 {
    let (mut w, mut m, mut v) = (1.0_f64, 0.0_f64, 0.0_f64);
    for t in 1..=3 {
        let g = 2.0 * w + penalty * w;
        m = match rule {
            Rule::Sgd | Rule::Momentum | Rule::Nesterov => 0.9 * m + g,
            Rule::Adagrad => m + g * g,
            Rule::Adadelta => 0.9 * m + 0.1 * g * g,
            Rule::RmsProp => 0.99 * m + 0.01 * g * g,
            Rule::Adam => 0.9 * m + 0.1 * g,
        };
        let direction = match rule {
            Rule::Sgd => g,
            Rule::Momentum => m,
            Rule::Nesterov => g + 0.9 * m,
            Rule::Adagrad | Rule::RmsProp => g / m.sqrt(),
            Rule::Adadelta => {
                let delta = g * (v + 1e-6).sqrt() / (m + 1e-6).sqrt();
                v = 0.9 * v + 0.1 * delta * delta;
                delta
            }
            Rule::Adam => {
                v = 0.999 * v + 0.001 * g * g;
                m / (1.0 - 0.9_f64.powi(t)) / (v / (1.0 - 0.999_f64.powi(t))).sqrt()
            }
        };
        w -= 0.05 * (direction + shrink * w);
    }
    w as f32
}

fn optimizers_follow_their_formulas() -> Result<()> {
    use Rule::*;
    let plain =
        [Sgd, Momentum, Nesterov, Adagrad, Adadelta, RmsProp, Adam].map(|rule| (rule, 0.0, 0.0));
    for (rule, penalty, shrink) in plain.into_iter().chain([(Momentum, 0.5, 0.0), (Adam, 0.0, 0.5)])
    {
        let optimizer = Optimizer::new(rule, 0.05);
        optimizer.configure(Settings { penalty, shrink, ..optimizer.settings() })?;
        // The first is longer than a block of the kernel, and the second starts another.
        let weights = [Tensor::ones(&[1030])?.param()?, Tensor::ones(&[1])?.param()?];
        for _ in 0..3 {
            for weight in &weights {
                weight.zero_grad();
                weight.powf(2.0)?.sum()?.backward()?;
            }
            optimizer.step(&weights)?;
        }
        let expected = three_steps(rule, penalty.into(), shrink.into());
        assert_close(&Tensor::cat(&weights, 0)?.to_vec()?, &[expected; 1031], 1e-5);
    }
    Ok(())
}

fn each_parameter_counts_its_own_steps() -> Result<()> {
    // More parameters than one launch counts. With a steady gradient, each of Adam's steps is `lr`.
    let weights = (0..130).map(|_| Tensor::zeros(&[1])?.param()).collect::<Result<Vec<_>>>()?;
    let optimizer = Optimizer::new(Rule::Adam, 1.0);
    for used in [0..1, 0..1, 0..130, 0..1, 129..130] {
        Tensor::cat(&weights[used], 0)?.sum()?.backward()?;
        optimizer.step(&weights)?;
        weights.iter().for_each(Tensor::zero_grad);
    }
    let expected = [&[-4.0], &[-1.0; 128][..], &[-2.0]].concat();
    assert_close(&Tensor::cat(&weights, 0)?.to_vec()?, &expected, 1e-4);
    Ok(())
}

fn clipping_limits_the_whole_gradient() -> Result<()> {
    // More parameters than one launch takes, each with a gradient of 2: 12 long in all.
    let weights = (0..36).map(|_| Tensor::zeros(&[1])?.param()).collect::<Result<Vec<_>>>()?;
    Tensor::cat(&weights, 0)?.affine(2.0, 0.0)?.sum()?.backward()?;
    let optimizer = Optimizer::new(Rule::Sgd, 1.0);
    optimizer.update(&weights, None, 3.0, 1.0)?;
    assert_close(&Tensor::cat(&weights, 0)?.to_vec()?, &[-0.5; 36], 1e-5);
    Ok(())
}

fn prelu_has_a_gradient() -> Result<()> {
    let prelu = Model::new(Prelu::new(2, 0.25)?);
    check_gradients(&[spread_out(&[3, 2])?], |x| prelu.call(&x[0]))?;
    let slopes = &prelu.parameters()[0];
    slopes.zero_grad();
    let y = prelu.call(&Tensor::from_vec([-4.0, 2.0, -1.0, -8.0], &[2, 2])?)?;
    y.sum()?.backward()?;
    assert_eq!(y.to_vec()?, [-1.0, 2.0, -0.25, -2.0]);
    assert_eq!(slopes.grad()?.expect("a gradient").to_vec()?, [-5.0, -8.0]);
    Ok(())
}

fn replayed_steps_match_direct_ones_and_the_cpu() -> Result<()> {
    let attempt = |replay: bool| {
        manual_seed(1);
        // A constant made inside the step has to reach the graph.
        let shift = Function::new(|x| x.add(&Tensor::from_vec([0.1, -0.2], &[2])?));
        let model = Model::new(Sequential(vec![Model::new(shift), small_network()?]));
        let (optimizer, schedule) = (Optimizer::new(Rule::Adam, 0.05), Schedule::Cosine);
        let plan = Plan {
            epochs: 6,
            batch: 8,
            optimizer,
            schedule,
            clip: 0.5,
            replay,
            precision: Precision::F32,
            ..Plan::default()
        };
        // 21 examples: the last batch of each epoch is short.
        anyhow::Ok((fit(&model, &sectors(21)?, &plan)?, all_values(&model)?))
    };
    let ((replayed, weights), (direct, direct_weights)) = (attempt(true)?, attempt(false)?);
    assert_eq!((replayed.replayed, direct.replayed), (Device::current().name() != "cpu", false));
    assert_eq!((replayed.losses.len(), &replayed.losses), (18, &direct.losses));
    assert_eq!(weights, direct_weights);
    assert!(replayed.epochs[5].loss < replayed.epochs[0].loss);
    assert_close(&replayed.losses, &Device::Cpu.scope(|| attempt(false))?.0.losses, 1e-4);
    Ok(())
}

fn a_rate_set_between_epochs_takes_effect() -> Result<()> {
    let (model, optimizer) = (linear(2, 3)?, Optimizer::new(Rule::Sgd, 0.5));
    let handle = optimizer.clone();
    let halt = move |_: &Run| handle.configure(Settings { lr: 0.0, ..handle.settings() });
    let mut plan = Plan { epochs: 3, batch: 1, shuffle: false, optimizer, ..Plan::default() };
    plan.after_epoch = Some(Box::new(halt));
    let losses = fit(&model, &sectors(6)?, &plan)?.losses;
    assert_ne!(losses[..6], losses[6..12]);
    assert_eq!(losses[6..12], losses[12..]);
    Ok(())
}

fn an_id_out_of_range_late_in_a_run_is_named() -> Result<()> {
    let model = Model::new(Embedding::new(3, 2, 1.0, RowUpdate::Dense)?);
    let ids = Column::floats(&[], [1., 1., 1., 1., 1., 1., 1., 9.]);
    let data = Split::new(vec![ids, Column::labels([0; 8])])?;
    let plan = Plan { batch: 1, shuffle: false, ..Plan::default() };
    let message = fit(&model, &data, &plan).unwrap_err().to_string();
    assert!(message.contains("got id 9"), "{message}");
    Ok(())
}

fn a_resumed_run_matches_an_unbroken_one() -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, sectors(9)?);
    let attempt = |seed, epochs, file: &str| {
        manual_seed(seed);
        let (model, checkpoint) = (small_network()?, Some(folder.path().join(file)));
        let plan = Plan { epochs, batch: 5, checkpoint, resume: true, ..Plan::default() };
        anyhow::Ok((fit(&model, &data, &plan)?.losses, all_values(&model)?))
    };
    attempt(1, 1, "broken")?;
    assert_eq!(attempt(2, 3, "broken")?, attempt(1, 3, "whole")?);
    Ok(())
}

#[test]
fn every_example_is_used_once_an_epoch() -> Result<()> {
    let seen = Rc::new(std::cell::RefCell::new(Vec::new()));
    let log = seen.clone();
    let spy = Function::new(move |x| {
        log.borrow_mut().extend(x.to_vec()?);
        Ok(x.clone())
    });
    let numbers: Vec<f32> = (0..23).map(|k| k as f32).collect();
    let data = Split::new(vec![Column::floats(&[1], numbers.clone())])?;
    let model = Model::new(Sequential(vec![Model::new(spy), linear(1, 1)?]));
    fit(&model, &data, &Plan { batch: 5, ..Plan::default() })?;
    let mut seen = seen.take();
    assert_ne!(seen, numbers, "the examples are shuffled");
    seen.sort_by(f32::total_cmp);
    assert_eq!(seen, numbers);
    Ok(())
}

/// The validation labels are wrong, so the better a model learns, the worse it scores there.
fn soon_stopped(data: &Split) -> Result<Plan> {
    let wrong = Column::labels(data.labels().into_iter().map(|label| (label + 1) % 3));
    let validation = Some(Split::new(vec![data.columns[0].clone(), wrong])?);
    let (optimizer, patience) = (Optimizer::new(Rule::Adam, 0.05), Some(2));
    Ok(Plan { epochs: 50, batch: 10, optimizer, validation, patience, ..Plan::default() })
}

#[test]
fn early_stopping_goes_back_to_the_best_epoch() -> Result<()> {
    let (model, data) = (small_network()?, sectors(30)?);
    let plan = soon_stopped(&data)?;
    let validation = plan.validation.clone().expect("validation examples");
    let run = fit(&model, &data, &plan)?;
    let best = run.best_epoch().expect("a best epoch");
    assert_eq!(run.epochs.len(), best + 2);
    assert_eq!(
        Some(evaluate(&model, &validation, &Objective::default())?),
        run.epochs[best - 1].validation
    );
    Ok(())
}

#[test]
fn early_stopping_survives_a_break_at_any_epoch() -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, sectors(30)?);
    let attempt = |epochs, file: &str| {
        manual_seed(1);
        let (model, checkpoint) = (small_network()?, Some(folder.path().join(file)));
        let plan = Plan { epochs, checkpoint, resume: true, ..soon_stopped(&data)? };
        anyhow::Ok((fit(&model, &data, &plan)?.losses, all_values(&model)?))
    };
    let unbroken = attempt(50, "whole")?;
    for epochs in 1..=unbroken.0.len() / 3 {
        attempt(epochs, &epochs.to_string())?;
        assert_eq!(attempt(50, &epochs.to_string())?, unbroken, "broken after {epochs}");
    }
    Ok(())
}

#[test]
fn a_run_that_ran_out_of_time_resumes_within_its_epoch() -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, sectors(9)?);
    let attempt = |seconds: Option<f64>, file: &str| {
        manual_seed(1);
        // Each step outlasts the whole allowance.
        let slow = Function::new(move |x| {
            std::thread::sleep(Duration::from_secs_f64(seconds.unwrap_or(0.0)));
            Ok(x.clone())
        });
        let model = Model::new(Sequential(vec![Model::new(slow), small_network()?]));
        let checkpoint = Some(folder.path().join(file));
        let plan =
            Plan { epochs: 2, batch: 4, seconds, checkpoint, resume: true, ..Plan::default() };
        let run = fit(&model, &data, &plan)?;
        let means: Vec<f32> = run.epochs.iter().map(|epoch| epoch.loss).collect();
        anyhow::Ok((run.losses, means, all_values(&model)?))
    };
    assert!(attempt(Some(0.2), "broken")?.0.len() <= 1);
    assert_eq!(attempt(None, "broken")?, attempt(None, "whole")?);
    Ok(())
}

#[test]
fn a_checkpoint_with_a_validation_loss_of_nan_resumes() -> Result<()> {
    let (folder, data) = (tempfile::tempdir()?, sectors(3)?);
    let validation = Split::new(vec![Column::floats(&[2], [f32::NAN; 2]), Column::labels([0])])?;
    for epochs in [1, 2] {
        let (checkpoint, validation) = (Some(folder.path().join("run")), Some(validation.clone()));
        let plan = Plan { epochs, checkpoint, validation, resume: true, ..Plan::default() };
        let run = fit(&linear(2, 3)?, &data, &plan)?;
        assert!(run.epochs[0].validation.is_some_and(|score| score.loss.is_nan()));
    }
    Ok(())
}
