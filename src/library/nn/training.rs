//! `train`, and scoring a model.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};

use crate::data::{Column, Dataset, Split};
use crate::language::{
    Call, FromValue, Function, Interpreter, IntoValue, Library, Options, Value, record,
};
use crate::nn::{self, Loss, Model, Objective, Plan, Run, Schedule, Target};
use crate::tensor::{Precision, Tensor};

const OBJECTIVE_OPTIONS: [&str; 3] = ["loss", "target", "label_smoothing"];
const PLAN_OPTIONS: [&str; 18] = [
    "epochs",
    "batch",
    "optimizer",
    "schedule",
    "clip",
    "validation",
    "patience",
    "seconds",
    "batches",
    "shuffle",
    "checkpoint",
    "resume",
    "after_epoch",
    "name",
    "replay",
    "fuse",
    "precision",
    "tf32",
];

const TRAIN_HELP: &str = "\
Trains a model, or any function of a batch, on a data set. The options:

- `epochs` (1), `batch` (100), `optimizer` (`adam(0.001)`), `shuffle` (true), `name`.
- `loss`: \"cross_entropy\", \"logistic\", \"mse\" or `|output, target| ...`. Unless given, it is \
cross-entropy for class labels (logistic with one output) and mse for anything else. Also \
`label_smoothing`. A model may give an array or a map of tensors, which a function for `loss` gets whole.
- `target`: \"label\", or \"input\" for an autoencoder. Unless given, it is the input if there are no \
labels, or if the output is one tensor, the size of the input and far too wide for the classes.
- `schedule`: \"linear\", \"cosine\", \"step\", \"one_cycle\", or a function from the share of the \
run done to a factor on the learning rate, which is called at each step. `clip`: the longest that the gradient may be.
- `validation`: examples to score after each epoch, or a share or count of the training ones to hold out. \
`patience`: stop after so many epochs without a lower validation loss, and go back to the best.
- `seconds` ends the run early, and `batches` each epoch. `after_epoch`: a function of the run so far.
- `checkpoint`: a file saved after each epoch, where `save` would put it. `resume: true` goes on from it.
- `precision` of the factors of products: \"tf32\" (on a GPU that has it), \"f32\" or \"bf16\". Weights, \
sums and the optimizer stay f32. `tf32: false` means \"f32\".
- `fuse: false` runs each operation alone, and on a GPU `replay: false` launches kernels one by one. \
Both are slower.

The result has `loss`, `losses` (one a step), `train_loss`, `validation_loss`, \
`validation_accuracy` and `epoch_seconds` (one an epoch), `best_epoch`, `epochs`, `steps`, `seconds` and `replayed`.";

pub fn register(library: &mut Library) {
    library.function(
        "train(model, data, options?)",
        TRAIN_HELP,
        "net = linear(784, 10);  train(net, dataset(\"mnist\"), #{batches: 20, optimizer: adam(0.01)})",
        train,
    );
    library.function(
        "accuracy(model, examples, options?)",
        "The share of the examples, from 0 to 1, whose class the model gets right. A model with \
         one output chooses class 1 above 0, or above 0.5 if it ends in `sigmoid()` or the option \
         `loss` is \"mse\".",
        "accuracy(linear(784, 10), dataset(\"mnist\").test)",
        |call| {
            let objective = objective(&call.options(2, &["loss"])?)?;
            let score = nn::evaluate(&call.get(0)?, &examples_to_score(call)?, &objective)?;
            score.accuracy.context(
                "accuracy needs class labels, and a model that gives a score for each class",
            )
        },
    );
    library.function(
        "evaluate(model, examples, options?)",
        "A model's mean `loss` on some examples, and its `accuracy` if they have classes. \
         The options `loss` and `target` are as for `train`.",
        "evaluate(linear(784, 10), dataset(\"mnist\").test).loss",
        |call| {
            let objective = objective(&call.options(2, &OBJECTIVE_OPTIONS)?)?;
            let score = nn::evaluate(&call.get(0)?, &examples_to_score(call)?, &objective)?;
            Ok(record([
                ("loss", score.loss.into_value()),
                ("accuracy", score.accuracy.into_value()),
            ]))
        },
    );
    library.function(
        "predict(model, examples, options?)",
        "The class that a model chooses for each example, as a tensor. The option `loss` is as for \
         `accuracy`.",
        "predict(linear(784, 10), dataset(\"mnist\").test).shape",
        |call| {
            let loss = objective(&call.options(2, &["loss"])?)?.loss;
            nn::predict(&call.get(0)?, &examples_to_score(call)?, &loss)
        },
    );
    library.function(
        "outputs(model, examples)",
        "A model's output for each example, worked out in batches and without gradients.",
        "outputs(linear(784, 10), dataset(\"mnist\").test).shape",
        |call| nn::outputs(&call.get(0)?, &examples_to_score(call)?),
    );
}

/// A split, or a tensor of inputs. A whole data set would silently mean its training split.
fn examples_to_score(call: &Call) -> Result<Split> {
    if call.is::<Tensor>(1) {
        return Split::new(vec![Column::from_tensor(&call.get(1)?)?]);
    }
    if call.is::<Dataset>(1) {
        let Dataset { train, validation, test, .. } = call.get(1)?;
        ensure!(validation.len + test.len == 0, "say which examples to use: `.test` or `.train`");
        return Ok(train);
    }
    call.get(1)
}

fn train(call: &Call) -> Result<Run> {
    let options = call.options(2, &[&PLAN_OPTIONS[..], &OBJECTIVE_OPTIONS].concat())?;
    let (model, mut data): (Model, Split) = (call.get(0)?, call.get(1)?);
    let validation = match options.get::<Value>("validation")? {
        Some(amount) if amount.is_float() || amount.is_int() => {
            let (kept, held) = data.hold_out(options.get_or("validation", 0.0)?)?;
            data = kept;
            Some(held)
        }
        Some(_) => options.get("validation")?,
        None if call.is::<Dataset>(1) => Some(call.get::<Dataset>(1)?.validation),
        None => None,
    };
    let checkpoint = options.get::<String>("checkpoint")?;
    let usual = Plan::default();
    let mut plan = Plan {
        name: options.get_or("name", usual.name)?,
        epochs: options.get_or("epochs", usual.epochs)?,
        batch: options.get_or("batch", usual.batch)?,
        batches: options.get("batches")?,
        seconds: options.get("seconds")?,
        shuffle: options.get_or("shuffle", usual.shuffle)?,
        objective: objective(&options)?,
        optimizer: options.get_or("optimizer", usual.optimizer)?,
        schedule: options.get_or("schedule", usual.schedule)?,
        clip: options.get_or("clip", usual.clip)?,
        validation,
        patience: options.get("patience")?,
        checkpoint: checkpoint.map(|name| call.interpreter.output_path(&name)).transpose()?,
        resume: options.get_or("resume", usual.resume)?,
        after_epoch: None,
        replay: options.get_or("replay", usual.replay)?,
        precision: precision(&options)?.unwrap_or(usual.precision),
        fuse: options.get_or("fuse", usual.fuse)?,
    };
    if let Some(function) = options.get::<Function>("after_epoch")? {
        plan.after_epoch =
            Some(Box::new(move |run| function.call(vec![run.clone().into_value()]).map(drop)));
    }
    super::explain::remember(call.interpreter, &model, &data, &plan);
    let stand_in = call.interpreter.state::<nn::StandIn>().0.borrow().clone();
    let train = stand_in.unwrap_or_else(|| Rc::new(nn::train));
    train(&model, &data, &plan, &*call.interpreter.sink())
}

fn precision(options: &Options) -> Result<Option<Precision>> {
    let named = options.get::<String>("precision")?.map(|name| name.parse()).transpose()?;
    match (named, options.get("tf32")?) {
        (Some(_), Some(_)) => bail!("give `precision` or `tf32`, not both"),
        (None, Some(false)) => Ok(Some(Precision::F32)),
        _ => Ok(named),
    }
}

fn objective(options: &Options) -> Result<Objective> {
    let target = match options.get::<String>("target")?.as_deref() {
        None => Target::Auto,
        Some("label") => Target::Label,
        Some("input") => Target::Input,
        Some(other) => bail!("the target is \"input\" or \"label\", not \"{other}\""),
    };
    let (loss, label_smoothing) =
        (options.get_or("loss", Loss::Auto)?, options.get_or("label_smoothing", 0.0)?);
    Ok(Objective { loss, target, label_smoothing })
}

impl FromValue for Loss {
    fn expected() -> String {
        "a loss's name, such as \"mse\", or a function of the output and the target".into()
    }

    fn from_value(value: &Value, interpreter: &Interpreter) -> Result<Option<Self>> {
        if let Some(name) = String::from_value(value, interpreter)? {
            return name.parse().map(Some);
        }
        Ok(Function::from_value(value, interpreter)?.map(|function| {
            Self::Custom(Rc::new(move |output, target| {
                function.call_as(vec![output.into_value(), target.clone().into_value()])
            }))
        }))
    }
}

impl FromValue for Schedule {
    fn expected() -> String {
        "a schedule's name, such as \"cosine\", or a function of the share of the run done".into()
    }

    fn from_value(value: &Value, interpreter: &Interpreter) -> Result<Option<Self>> {
        if let Some(name) = String::from_value(value, interpreter)? {
            return name.parse().map(Some);
        }
        let function = Function::from_value(value, interpreter)?;
        Ok(function.map(|function| {
            Self::Custom(Rc::new(move |done| function.call_as(vec![done.into_value()])))
        }))
    }
}
