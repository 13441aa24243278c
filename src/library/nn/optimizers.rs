//! The optimizers at the prompt.

use anyhow::{Result, ensure};

use crate::language::{Call, Library, Object, Value};
use crate::library::loops;
use crate::nn::{Model, Optimizer};
use crate::tensor::Tensor;
use crate::tensor::update::{Rule, Settings};

/// For those who type what they would in PyTorch.
const BY_HAND: &str =
    "write opt = adam(0.001), and after each backward, opt.step(net) and net.zero_grad()";

impl Object for Optimizer {
    const NAME: &'static str = "optimizer";

    fn text(&self) -> Result<String> {
        let Settings { lr, shrink, .. } = self.settings();
        if self.is_own() {
            return Ok(format!("optimizer(…, {lr})"));
        }
        let name = if shrink > 0.0 { "adamw".into() } else { self.name() };
        Ok(format!("{name}({lr})"))
    }
}

/// A way to make an optimizer.
struct Kind {
    name: &'static str,
    rule: Rule,
    lr: f32,
    /// The options that set `Settings::keep`.
    keeps: &'static [&'static str],
    help: &'static str,
}

#[rustfmt::skip]
const KINDS: [Kind; 8] = [
    Kind { name: "sgd", rule: Rule::Sgd, lr: 0.01, keeps: &["momentum"],
           help: "Plain gradient descent." },
    Kind { name: "momentum", rule: Rule::Momentum, lr: 0.01, keeps: &["momentum"],
           help: "Gradient descent with a velocity that keeps 0.9 of itself each step." },
    Kind { name: "nesterov", rule: Rule::Nesterov, lr: 0.01, keeps: &["momentum"],
           help: "Momentum that looks one step ahead." },
    Kind { name: "adagrad", rule: Rule::Adagrad, lr: 0.01, keeps: &[],
           help: "Gives each weight a step that shrinks with all its gradients so far." },
    Kind { name: "adadelta", rule: Rule::Adadelta, lr: 1.0, keeps: &["rho"],
           help: "Sizes each weight's step by its recent steps and its recent gradients." },
    Kind { name: "rmsprop", rule: Rule::RmsProp, lr: 0.01, keeps: &["alpha"],
           help: "Divides each weight's step by the size of its recent gradients." },
    Kind { name: "adam", rule: Rule::Adam, lr: 0.001, keeps: &["beta1", "beta2"],
           help: "RMSProp with momentum: the usual first choice." },
    Kind { name: "adamw", rule: Rule::Adam, lr: 0.001, keeps: &["beta1", "beta2"],
           help: "Adam whose weight decay, 0.01 unless given, shrinks the weights directly." },
];

pub fn register(library: &mut Library) {
    library.object::<Optimizer>();
    for kind in &KINDS {
        let Kind { name, lr, help, .. } = kind;
        let options = kind.options().join("`, `");
        let help = format!("{help} `lr` is {lr} unless given. The options are `{options}`.");
        let example = format!("{name}({lr:?}, weight_decay=0.0001)");
        library
            .function(&format!("{name}(lr?, options?)"), &help, &example, |call| kind.make(call));
    }
    library.property("lr", |optimizer: &Optimizer| Ok(optimizer.settings().lr));
    library.setter::<Optimizer>("lr", |call| {
        let optimizer = call.get::<Optimizer>(0)?;
        optimizer.configure(Settings { lr: call.get(1)?, ..optimizer.settings() })
    });
    library.method::<Optimizer, _>(
        "step(optimizer, parameters...)",
        "Moves a model's parameters, or the given ones, by their gradients.",
        "w = param(ones(2));  (w * w).sum().backward();  sgd(0.1).step(w);  w",
        step,
    );
    library.method::<Optimizer, _>(
        "zero_grad(optimizer)",
        "Forgets the gradients of the parameters that its last `step` moved.",
        "opt = sgd(0.1);  w = param(ones(2));  w.sum().backward();  opt.step(w);  opt.zero_grad()",
        |call| loops::clear(call, &call.get::<Optimizer>(0)?.stepped()),
    );
}

impl Kind {
    fn options(&self) -> Vec<&'static str> {
        let divides = !matches!(self.rule, Rule::Sgd | Rule::Momentum | Rule::Nesterov);
        ["weight_decay"].iter().chain(self.keeps).copied().chain(divides.then_some("eps")).collect()
    }

    fn make(&self, call: &Call) -> Result<Optimizer> {
        ensure!(
            !call.is::<Model>(0) && !call.is::<rhai::Array>(0),
            "an optimizer is made without the parameters\nhelp: {BY_HAND}"
        );
        let options = call.options(1, &self.options())?;
        let has_momentum = self.rule == Rule::Sgd && options.get_or("momentum", 0.0_f32)? != 0.0;
        let rule = if has_momentum { Rule::Momentum } else { self.rule };
        let optimizer = Optimizer::new(rule, call.get_or(0, self.lr)?);
        let mut settings = optimizer.settings();
        for (keep, name) in settings.keep.iter_mut().zip(self.keeps) {
            *keep = options.get_or(name, *keep)?;
        }
        settings.eps = options.get_or("eps", settings.eps)?;
        if self.name == "adamw" {
            settings.shrink = options.get_or("weight_decay", 0.01)?;
        } else {
            settings.penalty = options.get_or("weight_decay", 0.0)?;
        }
        optimizer.configure(settings)?;
        Ok(optimizer)
    }
}

fn step(call: &Call) -> Result<()> {
    let mut parameters: Vec<Tensor> = Vec::new();
    for value in call.rest::<Value>(1)? {
        match value.clone().try_cast::<Model>() {
            Some(model) => parameters.extend(super::models::moved_by(&model)),
            None => parameters.push(call.interpreter.read(&value, "each thing that `step` moves")?),
        }
    }
    ensure!(
        !parameters.is_empty() && parameters.iter().all(Tensor::is_param),
        "step needs a model, or tensors made with param(...)\nhelp: {BY_HAND}"
    );
    parameters.sort_by_key(Tensor::id);
    parameters.dedup_by_key(|parameter| parameter.id());
    loops::step(call, &call.get(0)?, &parameters)
}
