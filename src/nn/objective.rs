//! What training minimises, and how that is chosen when the learner does not say.

use std::rc::Rc;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use super::layers::{Plain, Sequential};
use super::{Model, Pass};
use crate::data::Split;
use crate::tensor::{Binary, CrossEntropy, Tensor};

type LossFunction = Rc<dyn Fn(&Tensor, &Tensor) -> Result<Tensor>>;

#[derive(Clone, Default)]
pub enum Loss {
    /// Cross-entropy for class labels, or its two-class form for one output; otherwise squared error.
    #[default]
    Auto,
    CrossEntropy,
    Logistic,
    Squared,
    /// A function of the output and the target.
    Custom(LossFunction),
}

impl FromStr for Loss {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "cross_entropy" => Self::CrossEntropy,
            "logistic" | "logistic_loss" | "bce" => Self::Logistic,
            "mse" | "mse_loss" | "squared" => Self::Squared,
            _ => bail!(
                "there is no loss `{name}`: choose cross_entropy, logistic or mse, or give a function"
            ),
        })
    }
}

#[derive(Clone, Default)]
pub struct Objective {
    pub loss: Loss,
    /// Whether the target is the input itself, as for an autoencoder.
    pub reconstruct: bool,
    pub label_smoothing: f32,
}

/// An objective fitted to one model and one kind of data.
pub(super) struct Judge {
    objective: Objective,
    model: Model,
    /// The model less any final sigmoid or softmax, which the classifying losses apply themselves.
    scorer: Model,
    squash: Option<Model>,
    /// One more than the highest label, if the targets are labels.
    classes: Option<usize>,
}

/// What a model made of one batch.
pub(super) struct Verdict {
    pub loss: Tensor,
    /// The scores and the labels, if it was classifying.
    pub choices: Option<(Tensor, Tensor)>,
}

impl Judge {
    pub fn new(objective: &Objective, model: &Model, split: &Split) -> Self {
        let (scorer, squash) = split_off_squash(model);
        let labels = split.columns.get(1).filter(|column| column.row_len() == 1);
        let classes = labels.map(|column| column.gather(0..split.len)).and_then(|labels| {
            let is_label = |label: &f32| *label >= 0.0 && label.fract() == 0.0;
            labels.iter().all(is_label).then(|| labels.into_iter().fold(0.0, f32::max) as usize)
        });
        let classes = classes.map(|highest| highest.saturating_add(1));
        Self { objective: objective.clone(), model: model.clone(), scorer, squash, classes }
    }

    pub fn judge(&self, batch: &[Tensor], training: bool) -> Result<Verdict> {
        let mut pass = Pass::new(training);
        pass.label_smoothing = self.objective.label_smoothing;
        let mut verdict = match self.model.loss(batch, &mut pass)? {
            Some(loss) => Verdict { loss, choices: None },
            None => self.compare(batch, &mut pass)?,
        };
        let shape = verdict.loss.shape();
        ensure!(
            verdict.loss.numel() == 1,
            "a loss must be one number, not a tensor of shape {shape:?}"
        );
        for penalty in &pass.penalties {
            verdict.loss = verdict.loss.add(penalty)?;
        }
        Ok(verdict)
    }

    fn compare(&self, batch: &[Tensor], pass: &mut Pass) -> Result<Verdict> {
        let (input, rows) = (&batch[0], batch[0].shape()[0]);
        let scores = self.scorer.forward(input, pass)?;
        ensure!(
            scores.shape().first() == Some(&rows),
            "a model must give one row for each example, but it turned shape {:?} into {:?}",
            input.shape(),
            scores.shape()
        );
        let width = scores.numel() / rows;
        // An output the size of the input, and far too wide for the labels, is a reconstruction.
        let mirrors =
            scores.numel() == input.numel() && self.classes.is_some_and(|n| width > 4 * n.max(4));
        let (target, classes) = match batch.get(1) {
            Some(target) if !self.objective.reconstruct && !mirrors => (target, self.classes),
            _ => (input, None),
        };
        let classes = classes.filter(|&classes| width > 1 || classes <= 2);
        if let Some(classes) = classes.filter(|&classes| width > 1 && classes > width) {
            bail!("the labels go up to {}, but the model has only {width} outputs", classes - 1);
        }

        let wide_target = || match classes {
            Some(_) if width > 1 => target.flatten(0, -1)?.one_hot(width),
            _ => Ok(target.clone()),
        };
        let mut output =
            || self.squash.as_ref().map_or(Ok(scores.clone()), |last| last.forward(&scores, pass));
        let mut judged = scores.clone();
        let loss = match (&self.objective.loss, classes) {
            (Loss::Auto, Some(_)) if width == 1 => scores.logistic_loss(target)?,
            (Loss::Auto, Some(_)) | (Loss::CrossEntropy, _) => {
                let smoothing = self.objective.label_smoothing;
                scores.cross_entropy(target, CrossEntropy { ignore: None, smoothing })?
            }
            (Loss::Logistic, _) => scores.logistic_loss(&wide_target()?)?,
            (Loss::Auto | Loss::Squared, _) => {
                // Fitted to 0 and 1 directly, one output chooses at a half, not at zero.
                if width == 1 && self.squash.is_none() && classes.is_some() {
                    judged = scores.detach().affine(1.0, -0.5)?;
                }
                output()?.mse(&wide_target()?)?
            }
            (Loss::Custom(function), _) => function(&output()?, target)?,
        };
        Ok(Verdict { loss, choices: classes.map(|_| (judged, target.clone())) })
    }
}

/// A model without its final sigmoid or softmax, and that layer.
pub(super) fn split_off_squash(model: &Model) -> (Model, Option<Model>) {
    let squashes =
        |layer: &Model| matches!(layer.as_layer(), Some(Plain::Sigmoid | Plain::Softmax));
    match model.as_layer::<Sequential>().and_then(|layers| layers.0.split_last()) {
        Some((last, rest)) if squashes(last) => {
            (Model::new(Sequential(rest.to_vec())), Some(last.clone()))
        }
        _ => (model.clone(), None),
    }
}

/// The class that each row of scores stands for. A single score chooses class 1 when above zero.
pub(super) fn chosen_classes(scores: &Tensor) -> Result<Tensor> {
    ensure!(scores.rank() > 0, "a model must give one row for each example, not a single number");
    let scores = scores.unsqueeze(-1)?.flatten(1, -1)?;
    if scores.shape()[1] == 1 {
        return scores.select(1, 0)?.binary(Binary::Greater, &Tensor::scalar(0.0)?);
    }
    scores.argmax(1)
}
