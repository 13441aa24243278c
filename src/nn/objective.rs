//! What training minimises, and how that is chosen when the learner does not say.

use std::cell::Cell;
use std::rc::Rc;
use std::str::FromStr;

use anyhow::{Result, bail, ensure};

use super::scores::{Scorer, Scores};
use super::{Model, Output, Pass, Recipe};
use crate::data::{Split, is_label};
use crate::tensor::{Binary, CrossEntropy, Tensor};

type LossFunction = Rc<dyn Fn(Output, &Tensor) -> Result<Tensor>>;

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

impl Loss {
    /// Above what a single score chooses class 1. Fitted to 0 and 1 directly, that is a half.
    pub(super) fn threshold(&self, is_squashed: bool) -> f32 {
        if matches!(self, Self::Squared) && !is_squashed { 0.5 } else { 0.0 }
    }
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

/// What a model's output is compared with.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Target {
    /// The label, unless the output is the size of the input and far too wide for the classes.
    #[default]
    Auto,
    Label,
    /// The input itself, as for an autoencoder.
    Input,
}

#[derive(Clone, Default)]
pub struct Objective {
    pub loss: Loss,
    pub target: Target,
    pub label_smoothing: f32,
}

/// An objective fitted to one model and one kind of data.
pub(super) struct Judge {
    objective: Objective,
    model: Model,
    scorer: Scorer,
    /// Whether a function in the model ends in a softmax of its own making, once that is known.
    gives_probabilities: Cell<Option<bool>>,
    /// One more than the highest label, if the targets are labels.
    classes: Option<usize>,
    /// A target that is one number but no label, such as -1, to name in a message.
    stray: Option<f32>,
    /// Whether the targets are known to be ids of characters.
    has_ids: bool,
}

/// What a model made of one batch.
pub(super) struct Verdict {
    pub loss: Tensor,
    /// The scores and the labels, if it was classifying.
    pub choices: Option<(Scores, Tensor)>,
}

impl Judge {
    /// The splits are all those that it will judge, so that they are judged alike.
    pub fn new(objective: &Objective, model: &Model, splits: &[&Split]) -> Self {
        let (objective, model, scorer) = (objective.clone(), model.clone(), Scorer::new(model));
        let gives_probabilities =
            Cell::new((!Recipe::of(&model).holds_a_function()).then_some(false));
        let targets = || splits.iter().filter_map(|split| split.columns.get(1));
        let counts: Option<Vec<usize>> = targets().map(|column| column.class_count()).collect();
        let classes = counts.and_then(|counts| counts.into_iter().max());
        let stray = targets()
            .filter(|column| classes.is_none() && column.row_len() == 1)
            .flat_map(|column| column.gather(0..column.rows()))
            .find(|&target| !is_label(target));
        let has_ids = splits.iter().all(|split| split.holds_ids);
        Self { objective, model, scorer, gives_probabilities, classes, stray, has_ids }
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
        verdict.loss = verdict.loss.float()?;
        for penalty in &pass.penalties {
            verdict.loss = verdict.loss.add(penalty)?;
        }
        Ok(verdict)
    }

    fn compare(&self, batch: &[Tensor], pass: &mut Pass) -> Result<Verdict> {
        let (input, rows) = (&batch[0], batch[0].shape()[0]);
        let scored = match (self.scorer.run(input, pass)?, &self.objective.loss) {
            (several @ Output::Several(..), Loss::Custom(function)) => {
                let labels = batch.get(1).filter(|_| self.objective.target != Target::Input);
                return Ok(Verdict {
                    loss: function(several, labels.unwrap_or(input))?,
                    choices: None,
                });
            }
            (output, _) => self.scorer.scores_in(output.one()?, pass)?,
        };
        let scores = &scored.scores;
        ensure!(
            scores.shape().first() == Some(&rows),
            "a model must give one row for each example, but it turned shape {:?} into {:?}",
            input.shape(),
            scores.shape()
        );
        if let Some(labels) = batch.get(1).filter(|labels| self.labels_positions(scores, labels)) {
            let options = CrossEntropy { ignore: None, smoothing: self.objective.label_smoothing };
            let loss = match &self.objective.loss {
                Loss::Custom(function) => function(scored.output(pass)?.into(), labels)?,
                _ => self.logits(&scored)?.cross_entropy(labels, options)?,
            };
            return Ok(Verdict { loss, choices: Some((scored, labels.clone())) });
        }
        let width = scores.numel() / rows;
        let (target, classes) = match batch.get(1) {
            Some(target) if !self.reconstructs(input, scores) => {
                self.check_labels(width)?;
                (target, self.classes.filter(|&classes| width > 1 || classes <= 2))
            }
            _ => {
                let is_pointwise =
                    !matches!(self.objective.loss, Loss::Custom(_) | Loss::CrossEntropy);
                ensure!(
                    !is_pointwise || scores.numel() == input.numel(),
                    "{}, so the model must give back its input, but it turned shape {:?} into {:?}",
                    if batch.len() > 1 { "the target is the input" } else { "there are no labels" },
                    input.shape(),
                    scores.shape()
                );
                (input, None)
            }
        };

        let wide_target = || match classes {
            Some(_) if width > 1 => target.flatten(0, -1)?.one_hot(width),
            _ => Ok(target.clone()),
        };
        let mut output = || scored.output(pass);
        let loss = match (&self.objective.loss, classes) {
            (Loss::Auto, Some(_)) if width == 1 => scores.logistic_loss(target)?,
            (Loss::Auto, Some(_)) | (Loss::CrossEntropy, _) => {
                let smoothing = self.objective.label_smoothing;
                self.logits(&scored)?
                    .cross_entropy(target, CrossEntropy { ignore: None, smoothing })?
            }
            (Loss::Logistic, _) => scores.logistic_loss(&wide_target()?)?,
            (Loss::Auto | Loss::Squared, _) => output()?.mse(&wide_target()?)?,
            (Loss::Custom(function), _) => function(output()?.into(), target)?,
        };
        Ok(Verdict { loss, choices: classes.map(|_| (scored, target.clone())) })
    }

    /// Whether there is a label for each position of a sequence, and a row of scores for each label.
    fn labels_positions(&self, scores: &Tensor, labels: &Tensor) -> bool {
        let classifies = match self.objective.loss {
            Loss::Auto | Loss::CrossEntropy => true,
            Loss::Custom(_) => self.has_ids,
            Loss::Logistic | Loss::Squared => false,
        };
        let fits = matches!(scores.shape(), [rows @ .., n] if rows == labels.shape() && *n > 1);
        classifies && fits && labels.rank() > 1 && self.objective.target != Target::Input
    }

    /// What `cross_entropy` is given. The softmax of a probability's logarithm is that probability.
    fn logits(&self, scored: &Scores) -> Result<Tensor> {
        let known = self.gives_probabilities.get();
        let are_probabilities = known.map_or_else(|| scored.look_like_probabilities(), Ok)?;
        self.gives_probabilities.set(Some(are_probabilities));
        match are_probabilities {
            true => scored.scores.with_number(Binary::Maximum, 1e-30)?.log(),
            false => Ok(scored.scores.clone()),
        }
    }

    /// See [`Loss::threshold`].
    pub fn threshold(&self, scores: &Scores) -> f32 {
        self.objective.loss.threshold(scores.is_squashed())
    }

    fn reconstructs(&self, input: &Tensor, scores: &Tensor) -> bool {
        let width = scores.numel() / scores.shape()[0];
        let mirrors =
            scores.numel() == input.numel() && self.classes.is_some_and(|n| width > 4 * n.max(4));
        match self.objective.target {
            Target::Auto => mirrors && !matches!(self.objective.loss, Loss::CrossEntropy),
            chosen => chosen == Target::Input,
        }
    }

    /// Fails if the labels do not suit a model with `width` outputs.
    fn check_labels(&self, width: usize) -> Result<()> {
        // The learner's own loss may read them as counts, and the outputs as a mean and a spread.
        if width == 1 || matches!(self.objective.loss, Loss::Custom(_)) {
            return Ok(());
        }
        if let Some(classes) = self.classes.filter(|&classes| classes > width) {
            bail!("the labels go up to {}, but the model has only {width} outputs", classes - 1);
        }
        if let Some(stray) = self.stray {
            bail!(
                "the model scores {width} classes, numbered from 0, but one label is {stray}\n\
                 help: number the classes from 0, or give the model one output to predict a number"
            );
        }
        Ok(())
    }
}
