//! The functions that make general-purpose layers.

use anyhow::{Result, ensure};

use crate::language::{Call, FromValue, Interpreter, Library, Value};
use crate::nn::layers::{Linear, Plain, Prelu, Sequential, Tied, Unflatten};
use crate::nn::{Init, Model};
use crate::tensor::Tensor;

impl FromValue for Init {
    fn expected() -> String {
        "an initialiser's name, such as \"kaiming\", or a standard deviation".into()
    }

    fn from_value(value: &Value, interpreter: &Interpreter) -> Result<Option<Self>> {
        match String::from_value(value, interpreter)? {
            Some(name) => name.parse().map(Some),
            None => Ok(f32::from_value(value, interpreter)?.map(Self::Normal)),
        }
    }
}

pub fn register(library: &mut Library) {
    library.function(
        "sequential(layers...)",
        "A model that applies these layers in order. A function of a tensor can stand as a layer.",
        "sequential([linear(784, 64), relu(), linear(64, 10)])",
        |call| Model::nesting(Sequential(call.rest(0)?)),
    );
    library.function(
        "linear(inputs, outputs, options?)",
        "A fully connected layer. It takes a picture as one row of pixels. The options are `bias` \
         (true unless given) and `init`, as for `init_weight`.",
        "linear(3, 2, init=\"kaiming\").weight",
        linear,
    );
    library.method::<Tensor, _>(
        "linear(x, weight, bias?)",
        "`x @ weight.T + bias`, as one operation.",
        "linear(ones(1, 3), ones(2, 3), ones(2))",
        |call| call.get::<Tensor>(0)?.linear(&call.get(1)?, call.optional(2)?.as_ref(), false),
    );
    library.function(
        "init_weight(shape, init?)",
        "Starting values for a weight shaped `[outputs, inputs]`. `init` is \"uniform\" (PyTorch's \
         default), \"xavier\", \"xavier_normal\", \"kaiming\", \"kaiming_uniform\", \"zeros\" or a \
         standard deviation.",
        "param(init_weight([2, 4], \"xavier\"))",
        |call| call.get_or(1, Init::default())?.weight(&call.get::<Vec<usize>>(0)?),
    );
    library.function(
        "tied(layer, bias?)",
        "A linear layer that shares another layer's weight: a linear layer's, transposed, or an \
         `embedding`'s, to score its words. It has a bias of its own, unless `bias` is false.",
        "encoder = linear(784, 32);  sequential([encoder, relu(), tied(encoder)])",
        |call| Ok(Model::new(Tied::new(&call.get(0)?, call.get_or(1, true)?)?)),
    );
    library.function(
        "prelu(slopes?, init?)",
        "A ReLU layer that learns its slope below zero: one slope, or one for each unit. They start at `init` (0.25).",
        "bend = prelu();  bend([-1, 2])",
        |call| Ok(Model::new(Prelu::new(call.get_or(0, 1)?, call.get_or(1, Prelu::USUAL_START)?)?)),
    );
    register_plain(library);
    register_with_settings(library);
}

fn register_plain(library: &mut Library) {
    for (name, help, layer) in [
        ("relu", "A layer that replaces negative values with 0.", Plain::Relu),
        ("sigmoid", "A layer that squashes values to between 0 and 1.", Plain::Sigmoid),
        ("tanh", "A layer that squashes values to between -1 and 1.", Plain::Tanh),
        ("logsigmoid", "A layer that gives `log(sigmoid(x))`.", Plain::LogSigmoid),
    ] {
        let example = format!("last = {name}();  last([[-1, 2]])");
        library.function(&format!("{name}()"), help, &example, move |_| Ok(Model::new(layer)));
    }
}

fn register_with_settings(library: &mut Library) {
    #[rustfmt::skip]
    let bends = [
        ("leaky_relu", "negative_slope", "multiplies negative values by `negative_slope`", 0.01, Plain::LeakyRelu as fn(f32) -> Plain),
        ("elu", "alpha", "bends negative values towards `-alpha`", 1.0, Plain::Elu),
        ("softplus", "beta", "gives `log(1 + exp(beta * x)) / beta`, a smooth `relu`", 1.0, Plain::Softplus),
    ];
    for (name, setting, does, usual, layer) in bends {
        library.function(
            &format!("{name}({setting}?)"),
            &format!("A layer that {does}. `{setting}` is {usual} unless given, by name."),
            &format!("bend = {name}({setting}=0.5);  bend([-1, 2])"),
            move |call| Ok(Model::new(layer(if call.is_named(0) { finite(call)? } else { usual }))),
        );
    }
    let along_an_axis = [
        ("softmax", "turns scores into probabilities", Plain::Softmax as fn(isize) -> Plain),
        ("log_softmax", "turns scores into the logarithms of probabilities", Plain::LogSoftmax),
        ("glu", "multiplies one half by the sigmoid of the other", Plain::Glu),
    ];
    for (name, does, layer) in along_an_axis {
        library.function(
            &format!("{name}(dim?)"),
            &format!("A layer that {does}, along an axis (the last unless given)."),
            &format!("last = {name}(dim=1);  last([[-1, 2]])"),
            move |call| Ok(Model::new(layer(call.get_or(0, -1)?))),
        );
    }
    library.function(
        "flatten(start_dim?, end_dim?)",
        "A layer that makes each example one row, or merges the axes from `start_dim` (1) to `end_dim` \
         (-1), which are given by name.",
        "rows = flatten();  rows(zeros(2, 3, 4)).shape",
        |call| {
            Ok(Model::new(match (call.get_or(0, 1)?, call.get_or(1, -1)?) {
                (1, -1) => Plain::Flatten,
                (start, end) => Plain::FlattenAxes(start, end),
            }))
        },
    );
    library.function(
        "unflatten(dim, sizes)",
        "A layer that splits one axis into several. One size may be -1.",
        "pictures = unflatten(1, [3, 2, 2]);  pictures(zeros(5, 12)).shape",
        |call| Ok(Model::new(Unflatten { axis: call.get(0)?, sizes: call.get(1)? })),
    );
    library.function(
        "dropout(p)",
        "A layer that zeroes each value with probability `p` in training, and does nothing otherwise.",
        "sequential([linear(8, 8), relu(), dropout(0.5), linear(8, 2)])",
        |call| {
            let p = call.get(0)?;
            ensure!((0.0..1.0).contains(&p), "dropout needs a probability from 0 up to 1, not {p}");
            Ok(Model::new(Plain::Dropout(p)))
        },
    );
    library.function(
        "noise(deviation)",
        "A layer that adds normal noise in training, and does nothing otherwise.",
        "sequential([noise(0.3), linear(784, 32), relu(), linear(32, 784)])",
        |call| Ok(Model::new(Plain::Noise(finite(call)?))),
    );
    library.function(
        "sparsity(weight)",
        "A layer that passes values on, and in `train` adds `weight` times their mean absolute value to the loss.",
        "sequential([linear(784, 64), relu(), sparsity(0.1), linear(64, 784)])",
        |call| Ok(Model::new(Plain::Sparsity(finite(call)?))),
    );
}

fn linear(call: &Call) -> Result<Model> {
    let options = call.options(2, &["bias", "init"])?;
    let (bias, init) = (options.get_or("bias", true)?, options.get_or("init", Init::default())?);
    Ok(Model::new(Linear::new(call.get(0)?, call.get(1)?, bias, init)?))
}

fn finite(call: &Call) -> Result<f32> {
    let number: f32 = call.get(0)?;
    ensure!(number.is_finite(), "a layer's setting must be a finite number, not {number}");
    Ok(number)
}
