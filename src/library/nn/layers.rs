//! The functions that make general-purpose layers.

use anyhow::{Result, ensure};

use crate::language::{Call, FromValue, Interpreter, Library, Value};
use crate::nn::layers::{Linear, Plain, Prelu, Sequential, Tied};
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
        "prelu(slopes?)",
        "A ReLU layer that learns its slope below zero: one slope, or one for each unit.",
        "bend = prelu();  bend([-1, 2])",
        |call| Ok(Model::new(Prelu::new(call.get_or(0, 1)?)?)),
    );
    register_plain(library);
}

fn register_plain(library: &mut Library) {
    for (name, help, layer) in [
        ("relu", "A layer that replaces negative values with 0.", Plain::Relu),
        ("leaky_relu", "A layer that multiplies negative values by 0.01.", Plain::LeakyRelu(0.01)),
        ("sigmoid", "A layer that squashes values to between 0 and 1.", Plain::Sigmoid),
        ("tanh", "A layer that squashes values to between -1 and 1.", Plain::Tanh),
        ("softplus", "A layer that gives `log(1 + exp(x))`, a smooth `relu`.", Plain::Softplus),
        ("logsigmoid", "A layer that gives `log(sigmoid(x))`.", Plain::LogSigmoid),
        ("softmax", "A layer that turns each row of scores into probabilities.", Plain::Softmax),
        ("flatten", "A layer that makes each example one row.", Plain::Flatten),
    ] {
        let example = format!("last = {name}();  last([[-1, 2]])");
        library.function(&format!("{name}()"), help, &example, move |_| Ok(Model::new(layer)));
    }
    library
        .function(
            "elu(alpha?)",
            "A layer that bends negative values towards `-alpha`, which is given by name (1 unless given).",
            "bend = elu(alpha=0.5);  bend([-1, 2])",
            |call| Ok(Model::new(Plain::Elu(if call.values().is_empty() { 1.0 } else { finite(call)? }))),
        )
        .only_if(<[_]>::is_empty);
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
