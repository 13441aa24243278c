//! Losses, and the functions that go with them.

use anyhow::{Result, bail, ensure};

use super::elementwise::is_no_lone_axis;
use crate::language::{Call, Library};
use crate::library::finding::ambiguous;
use crate::library::loops;
use crate::nn::Pass;
use crate::tensor::{Binary, CrossEntropy, DType, Pointwise, Tensor};

const INTRODUCTION: &str = "A loss is one number that says how wrong a batch of predictions is: the \
    mean of their losses. `reduction=\"sum\"` gives their sum instead, and `reduction=\"none\"` each of them.";

pub fn register(library: &mut Library) {
    library.topic("Losses", INTRODUCTION);
    register_differences(library);
    register_probabilities(library);
    register_classes(library);
}

fn register_differences(library: &mut Library) {
    for (name, help) in
        [("mse", "The mean squared difference."), ("mse_loss", "PyTorch's name for `mse`.")]
    {
        library.function(
            &format!("{name}(prediction, target, reduction?)"),
            help,
            &format!("{name}([1, 2], [1, 4])"),
            move |call| match reduction(call)?.as_str() {
                "mean" => call.get::<Tensor>(0)?.mse(&call.get(1)?),
                _ => pointwise(call, name, Pointwise::Squared),
            },
        );
    }
    library.function(
        "l1_loss(prediction, target, reduction?)",
        "The mean absolute difference.",
        "l1_loss([1, 2], [1, 4])",
        |call| pointwise(call, "l1_loss", Pointwise::Absolute),
    );
    library.function(
        "huber_loss(prediction, target, reduction?, delta?)",
        "Half the squared difference up to a difference of `delta` (1), and a straight line beyond, so that \
         outliers count for less.",
        "huber_loss([1, 2], [1.5, 9], reduction=\"none\")",
        |call| {
            let delta: f64 = call.get_or(3, 1.0)?;
            ensure!(delta > 0.0, "huber_loss needs a `delta` above 0, not {delta}");
            pointwise(call, "huber_loss", Pointwise::Huber(delta))
        },
    );
    library.function(
        "smooth_l1_loss(prediction, target, reduction?, beta?)",
        "`huber_loss` with a `delta` of `beta` (1), divided by `beta`.",
        "smooth_l1_loss([1, 2], [1.5, 9], beta=2)",
        |call| {
            let beta: f64 = call.get_or(3, 1.0)?;
            ensure!(beta >= 0.0, "smooth_l1_loss needs a `beta` of 0 or more, not {beta}");
            pointwise(call, "smooth_l1_loss", Pointwise::SmoothAbsolute(beta))
        },
    );
}

fn register_probabilities(library: &mut Library) {
    let logistic = [
        (
            "logistic_loss",
            "The mean cross-entropy between `sigmoid(scores)` and targets from 0 to 1.",
        ),
        ("binary_cross_entropy_with_logits", "PyTorch's name for `logistic_loss`."),
    ];
    for (name, help) in logistic {
        library.function(
            &format!("{name}(scores, target, reduction?)"),
            help,
            &format!("{name}([2, -1], [1, 0])"),
            move |call| match (scores(call, name, "sigmoid")?, reduction(call)?.as_str()) {
                (scores, "mean") => scores.logistic_loss(&call.get(1)?),
                _ => pointwise(call, name, Pointwise::Logistic),
            },
        );
    }
    library.function(
        "binary_cross_entropy(probabilities, target, reduction?)",
        "`logistic_loss` for a model that has applied the sigmoid itself. No loss is above 100.",
        "binary_cross_entropy([0.9, 0.2], [1, 0])",
        |call| pointwise(call, "binary_cross_entropy", Pointwise::Probability),
    );
    library.function(
        "kl_div(log_probabilities, target, reduction?, log_target?)",
        "The mean of `target * (log(target) - log_probabilities)`. `reduction=\"batchmean\"` gives the mean \
         Kullback-Leibler divergence of the rows. With `log_target`, the target is logarithms too.",
        "kl_div(log_softmax([[0, 0]]), [[0.9, 0.1]], reduction=\"batchmean\")",
        |call| {
            let kind = Pointwise::Divergence { is_log_target: call.get_or(3, false)? };
            if reduction(call)? != "batchmean" {
                return pointwise(call, "kl_div", kind);
            }
            call.get::<Tensor>(0)?.pointwise_loss("kl_div", kind, &call.get(1)?, |each| {
                each.sum()?.with_number(Binary::Div, *each.shape().first().unwrap_or(&1) as f64)
            })
        },
    );
}

fn register_classes(library: &mut Library) {
    library.function(
        "cross_entropy(scores, labels, options?)",
        "The mean of `-log(softmax(scores)[label])`. The classes lie along the axis that the labels lack: the last, or \
         the second as in PyTorch; where both fit, `dim` must say which. Rows labelled `ignore_index` (-100 unless given) \
         count for nothing, and `label_smoothing` spreads that share of each target over all classes. It takes \
         `reduction` too.",
        "cross_entropy([[2, 0, 0], [0, 0, 0]], [0, 2])",
        cross_entropy,
    );
    library.function(
        "nll_loss(log_probabilities, labels, options?)",
        "The mean of `-log_probabilities[label]`: `cross_entropy` for a model that ends in `log_softmax`. The options \
         `dim`, `ignore_index` and `reduction` are as there.",
        "nll_loss(log_softmax([[2, 0, 0], [0, 0, 0]]), [0, 2])",
        |call| {
            let options = call.options(2, &["dim", "ignore_index", "reduction"])?;
            let (labels, ignore) = (call.get(1)?, options.get_or("ignore_index", -100)?);
            let logs = classes_last("nll_loss", &call.get(0)?, &labels, options.get("dim")?)?;
            let (each, is_counted) = picked("nll_loss", &logs, &labels, ignore)?;
            match options.get_or("reduction", "mean".to_owned())?.as_str() {
                "mean" => each.sum()?.div(&is_counted.sum()?.with_number(Binary::Maximum, true)?),
                how => reduced(each, how),
            }
        },
    );
    library
        .function(
            "softmax(x, dim?)",
            "Turns scores into probabilities that sum to 1 along an axis (the last unless given).",
            "softmax([1, 2, 3])",
            |call| {
                let (scores, axis) = (scores(call, "softmax", "softmax")?, call.get_or(1, -1)?);
                let probabilities = scores.softmax(axis)?;
                if scores.axis(axis)? + 1 == scores.rank() {
                    Pass::note_lent_squash(&scores, &probabilities);
                }
                loops::note_site(call, &probabilities);
                Ok(probabilities)
            },
        )
        .only_if(is_no_lone_axis);
    library
        .function(
            "log_softmax(x, dim?)",
            "`log(softmax(x))`, without losing small probabilities.",
            "log_softmax([0, 200])",
            |call| scores(call, "log_softmax", "softmax")?.log_softmax(call.get_or(1, -1)?),
        )
        .only_if(is_no_lone_axis);
    library.function(
        "dropout(x, p)",
        "Zeroes each value with probability `p`, and scales the rest up to keep the mean. In a model that is being evaluated, it does nothing.",
        "dropout(ones(8), 0.5)",
        |call| {
            let (x, share): (Tensor, f32) = (call.get(0)?, call.get(1)?);
            if Pass::lent_training() == Some(false) {
                return Ok(x);
            }
            loops::watch_dropout(call, None, &x, || x.dropout(share))
        },
    );
}

/// Argument 0 of a function that applies `squash` to it.
fn scores(call: &Call, function: &str, squash: &str) -> Result<Tensor> {
    let scores = call.get(0)?;
    loops::check_scores(call, function, squash, &scores)?;
    Ok(scores)
}

fn reduction(call: &Call) -> Result<String> {
    call.get_or(2, "mean".into())
}

fn reduced(losses: Tensor, reduction: &str) -> Result<Tensor> {
    match reduction {
        "mean" => losses.mean(),
        "sum" => losses.sum(),
        "none" => Ok(losses),
        other => bail!("`reduction` is \"mean\", \"sum\" or \"none\", not {other:?}"),
    }
}

fn pointwise(call: &Call, name: &str, kind: Pointwise) -> Result<Tensor> {
    let (x, how) = (call.get::<Tensor>(0)?, reduction(call)?);
    x.pointwise_loss(name, kind, &call.get(1)?, |losses| reduced(losses, &how))
}

fn cross_entropy(call: &Call) -> Result<Tensor> {
    const NAME: &str = "cross_entropy";
    let options = call.options(2, &["dim", "ignore_index", "label_smoothing", "reduction"])?;
    let ignore = options.get_or("ignore_index", -100)?;
    let smoothing = options.get_or("label_smoothing", 0.0)?;
    let (scores, labels) = (scores(call, NAME, "softmax")?, call.get(1)?);
    let scores = classes_last(NAME, &scores, &labels, options.get("dim")?)?;
    let how = options.get_or("reduction", "mean".to_owned())?;
    if how == "mean" {
        return scores.cross_entropy(&labels, CrossEntropy { ignore: Some(ignore), smoothing });
    }
    ensure!((0.0..=1.0).contains(&smoothing), "label_smoothing must be from 0 to 1");
    let mut logs = scores.log_softmax(-1)?;
    if smoothing > 0.0 {
        let even = logs.mean_along(Some(-1), true)?.affine(smoothing, 0.0)?;
        logs = logs.affine(1.0 - smoothing, 0.0)?.add(&even)?;
    }
    reduced(picked(NAME, &logs, &labels, ignore)?.0, &how)
}

/// `-logs[label]` for each label, or 0 where it is `ignore`, and a mask of those that count.
fn picked(name: &str, logs: &Tensor, labels: &Tensor, ignore: i64) -> Result<(Tensor, Tensor)> {
    let classes = logs.shape().last().copied().unwrap_or(0);
    ensure!(
        logs.numel() > 0 && logs.numel() == labels.numel() * classes,
        "{name} needs a row of scores for each label, but got shapes {:?} and {:?}",
        logs.shape(),
        labels.shape()
    );
    labels.check_indices(classes, Some(ignore), &format!("{name} got label"), "classes")?;
    let labels = labels.detach().cast(DType::I64)?;
    let is_counted = labels.with_number(Binary::NotEqual, ignore)?;
    let column = labels.keep(&is_counted)?.view(&[-1, 1])?;
    let chosen = logs.reshape(&[labels.numel(), classes])?.gather(1, &column)?;
    Ok((chosen.reshape(labels.shape())?.neg()?.keep(&is_counted)?, is_counted))
}

/// The scores with their axis of classes moved to the end.
fn classes_last(
    name: &str,
    scores: &Tensor,
    labels: &Tensor,
    dim: Option<isize>,
) -> Result<Tensor> {
    let (shape, last) = (scores.shape(), scores.rank().saturating_sub(1));
    let others = |axis| (0..shape.len()).filter(move |&other| other != axis);
    let rows = |axis| others(axis).map(|other| shape[other]).collect::<Vec<_>>();
    let axis = match dim {
        Some(dim) => scores.axis(dim)?,
        None if last < 2 || rows(1) != labels.shape() => last,
        None if rows(last) != labels.shape() => 1,
        None => {
            return Err(ambiguous(
                name,
                ["classes along the last axis", &format!("{name}(scores, labels, dim=-1)")],
                ["classes along axis 1", &format!("{name}(scores, labels, dim=1)")],
            ));
        }
    };
    // Either may be flattened. Any other difference would pair rows with the wrong labels.
    let [wanted, given] = [&rows(axis)[..], labels.shape()]
        .map(|sizes| sizes.iter().copied().filter(|&size| size != 1).collect::<Vec<_>>());
    ensure!(
        wanted == given || wanted.len() <= 1 || given.len() <= 1,
        "{name} needs a row of scores for each label, but got shapes {shape:?} and {:?}",
        labels.shape()
    );
    if axis == last {
        return Ok(scores.clone());
    }
    scores.permute(&others(axis).chain([axis]).collect::<Vec<_>>())
}
