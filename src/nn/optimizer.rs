//! Optimizers: a rule, its settings, and what it remembers of each parameter.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};

use crate::tensor::update::{self, CONTROLS, Rule, Settings, Slot};
use crate::tensor::{Binary, Device, RowGradient, Tensor, no_grad};

/// An update that the learner wrote.
pub trait OwnRule {
    /// The names of the running figures that it keeps for each weight.
    fn memories(&self) -> Vec<&str>;

    /// Changes one parameter, and its memories, in place.
    fn apply(&self, update: &Update) -> Result<()>;
}

/// What an [`OwnRule`] is given of one parameter.
pub struct Update {
    pub weight: Tensor,
    pub grad: Tensor,
    pub memories: Vec<Tensor>,
    /// With the schedule applied.
    pub lr: f32,
    /// This parameter's count of steps, from 1.
    pub step: usize,
}

#[derive(Clone)]
enum Method {
    BuiltIn(Rule),
    Own(Rc<dyn OwnRule>),
}

/// A clone is the same optimizer, with the same memory.
#[derive(Clone)]
pub struct Optimizer {
    method: Method,
    settings: Rc<Cell<Settings>>,
    /// By the parameter's id.
    states: Rc<RefCell<HashMap<Option<u64>, State>>>,
    stepped: Rc<RefCell<Vec<Tensor>>>,
}

/// What an optimizer remembers of one parameter.
#[derive(Clone)]
pub(super) struct State {
    /// The first is the count of its steps. It lives on the device, so a replayed step counts too;
    /// for an [`OwnRule`], which takes it as a number, it lives on the host.
    pub controls: Tensor,
    /// The rule's running figures.
    pub memories: Vec<Tensor>,
}

impl Optimizer {
    /// An optimizer with PyTorch's default settings, and a momentum of 0.9 where it has one.
    pub fn new(rule: Rule, lr: f32) -> Self {
        let (keep, eps) = match rule {
            Rule::Sgd | Rule::Momentum | Rule::Nesterov => ([0.9, 0.0], 0.0),
            Rule::Adagrad => ([0.0, 0.0], 1e-10),
            Rule::Adadelta => ([0.9, 0.0], 1e-6),
            Rule::RmsProp => ([0.99, 0.0], 1e-8),
            Rule::Adam => ([0.9, 0.999], 1e-8),
        };
        let settings = Settings { lr, keep, eps, penalty: 0.0, shrink: 0.0, clip: 0.0 };
        let settings = Rc::new(Cell::new(settings));
        let (method, states, stepped) = (Method::BuiltIn(rule), Rc::default(), Rc::default());
        Self { method, settings, states, stepped }
    }

    pub fn own(rule: impl OwnRule + 'static, lr: f32) -> Result<Self> {
        let optimizer = Self { method: Method::Own(Rc::new(rule)), ..Self::new(Rule::Sgd, lr) };
        optimizer.configure(optimizer.settings())?;
        Ok(optimizer)
    }

    pub fn is_own(&self) -> bool {
        matches!(self.method, Method::Own(_))
    }

    pub fn name(&self) -> String {
        match self.method {
            Method::BuiltIn(rule) => format!("{rule:?}").to_lowercase(),
            Method::Own(_) => "optimizer".into(),
        }
    }

    /// The names of [`State::memories`].
    pub(super) fn memories(&self) -> Vec<&str> {
        match &self.method {
            Method::BuiltIn(rule) => rule.memories().to_vec(),
            Method::Own(rule) => rule.memories(),
        }
    }

    pub fn settings(&self) -> Settings {
        self.settings.get()
    }

    pub fn configure(&self, settings: Settings) -> Result<()> {
        let Settings { lr, keep, eps, penalty, shrink, .. } = settings;
        for (name, value) in
            [("learning rate", lr), ("eps", eps), ("weight decay", penalty + shrink)]
        {
            ensure!(value >= 0.0 && value.is_finite(), "the {name} must be 0 or more, not {value}");
        }
        for share in keep {
            ensure!(
                (0.0..1.0).contains(&share),
                "a momentum or decay rate must be from 0 up to 1, not {share}"
            );
        }
        self.settings.set(settings);
        Ok(())
    }

    /// Moves each parameter that has a gradient.
    pub fn step(&self, parameters: &[Tensor]) -> Result<()> {
        self.stepped.replace(parameters.to_vec());
        self.update(parameters, None, 0.0, 1.0)
    }

    /// The parameters that the last step was given.
    pub fn stepped(&self) -> Vec<Tensor> {
        self.stepped.borrow().clone()
    }

    /// `factor` scales the learning rate, and `rate` holds it on the device. A `clip` above 0 limits
    /// the length of all the gradients together.
    pub(super) fn update(
        &self,
        parameters: &[Tensor],
        rate: Option<&Tensor>,
        clip: f32,
        factor: f32,
    ) -> Result<()> {
        match &self.method {
            Method::BuiltIn(rule) => {
                let moving = parameters.iter().filter(|parameter| parameter.has_grad());
                let controls = moving.map(|parameter| Ok(self.state(parameter)?.controls));
                update::advance(&controls.collect::<Result<Vec<_>>>()?, self.settings(), rate)?;
                self.apply_built_in(*rule, parameters, clip)
            }
            Method::Own(rule) => no_grad(|| self.apply_own(&**rule, parameters, clip, factor)),
        }
    }

    fn apply_built_in(&self, rule: Rule, parameters: &[Tensor], clip: f32) -> Result<()> {
        let mut slots = Vec::new();
        for parameter in parameters {
            let (grad, rows) = match parameter.row_grad() {
                Some(RowGradient { rows, values }) if parameter.is_contiguous() => {
                    (Some(values.contiguous()?), Some(rows.contiguous()?))
                }
                _ => (parameter.grad()?, None),
            };
            if let Some(grad) = grad {
                let State { controls, memories } = self.state(parameter)?;
                slots.push(Slot { weight: parameter.detach(), grad, rows, memories, controls });
            }
        }
        update::apply(&slots, rule, Settings { clip, ..self.settings() })
    }

    fn apply_own(
        &self,
        rule: &dyn OwnRule,
        parameters: &[Tensor],
        clip: f32,
        factor: f32,
    ) -> Result<()> {
        let mut moving = Vec::new();
        for parameter in parameters {
            moving.extend(parameter.grad()?.map(|grad| (parameter.clone(), grad)));
        }
        let gradients = moving.iter().map(|(_, grad)| grad);
        let scale = (clip > 0.0).then(|| clipping_scale(gradients, clip)).transpose()?;
        for (weight, grad) in moving {
            let grad = scale.as_ref().map_or(Ok(grad.clone()), |scale| grad.mul(scale))?;
            let State { controls, memories } = self.state(&weight)?;
            let (lr, step) = (self.settings().lr * factor, controls.values()?[0] as usize + 1);
            rule.apply(&Update { weight, grad, memories, lr, step })?;
            controls.values_mut()?[0] = step as f32;
        }
        Ok(())
    }

    /// What it remembers of a parameter, which starts as zeros.
    pub(super) fn state(&self, parameter: &Tensor) -> Result<State> {
        if let Some(state) = self.states.borrow().get(&parameter.id()) {
            return Ok(state.clone());
        }
        let memories = self.memories().into_iter().map(|_| Tensor::zeros_like(parameter));
        let home = if self.is_own() { Device::Cpu } else { Device::current() };
        let state = State {
            controls: home.scope(|| Tensor::zeros(&[CONTROLS]))?,
            memories: memories.collect::<Result<_>>()?,
        };
        self.states.borrow_mut().insert(parameter.id(), state.clone());
        Ok(state)
    }
}

/// The factor, at most 1, that makes all the gradients together no longer than `clip`.
fn clipping_scale<'a>(gradients: impl Iterator<Item = &'a Tensor>, clip: f32) -> Result<Tensor> {
    let mut squares = Tensor::scalar(0.0)?;
    for gradient in gradients {
        squares = squares.add(&gradient.float()?.powf(2.0)?.sum()?)?;
    }
    let excess = squares.powf(0.5)?.affine(1.0 / clip, 1e-6 / clip)?;
    excess.with_number(Binary::Maximum, 1.0)?.powf(-1.0)
}
