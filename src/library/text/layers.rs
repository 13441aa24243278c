//! Layers for sentences.

use anyhow::{Result, bail, ensure};

use crate::language::{Call, IntoValue, Library, Options, Value, record};
use crate::nn::sequence::{
    Conv1d, Conv1dOptions, Embedding, Highway, MaxOverTime, Padding, Reading, Recurrent,
};
use crate::nn::{Model, Pass};
use crate::tensor::Tensor;
use crate::tensor::sequence::{Cell, RowUpdate};

const CELLS: [(Cell, &str); 3] = [
    (Cell::Rnn, "A plain recurrent layer: `h = tanh(x @ W + h @ U + b)` at each word."),
    (Cell::Lstm, "A long short-term memory: a recurrent layer whose gates guard a cell of memory."),
    (Cell::Gru, "A gated recurrent unit: like `lstm`, with one state and three gates."),
];

pub fn register(library: &mut Library) {
    library.function(
        "embedding(words, features, options?)",
        "A table with a learned vector for each word id. With `padding_idx=0`, as sentences of different \
         lengths need, id 0 has a vector of zeros that is not learned, and the layers that follow in a \
         model ignore it at the end of each row of `[sentences, words]`. The option `std` is the \
         spread of the first values (1). With `sparse: true` a step updates only the rows that it \
         used, repeatably; `sparse: \"hash\"` finds them with a GPU hash table and atomics.",
        "layer = embedding(10, 3, padding_idx=0);  layer(tensor([[4, 7, 0]]))",
        |call| {
            let options = call.options(2, &["padding_idx", "std", "sparse"])?;
            let (deviation, update) = (options.get_or("std", 1.0)?, row_update(&options)?);
            let words = call.get(0)?;
            let table = Embedding::new(words, call.get(1)?, deviation, update)?;
            Ok(Model::new(table.padded(padding(&options, words)?)?))
        },
    );
    for (cell, help) in CELLS {
        library.function(
            &format!("{}(features, hidden, options?)", cell.name()),
            &format!(
                "{help} It turns `[sentences, words, features]` into `[sentences, words, hidden]`. \
                 `reverse: true` reads from the last word; `bidirectional: true` reads both ways \
                 and gives twice as many outputs."
            ),
            &format!("layer = {}(3, 4);  layer(randn(2, 5, 3)).shape", cell.name()),
            move |call| {
                Ok(Model::new(Recurrent::new(cell, call.get(0)?, call.get(1)?, reading(call)?)?))
            },
        );
    }
    library.function(
        "unroll(layer, x, lengths?, state?)",
        "Runs an `rnn`, `lstm` or `gru` from a state of your own, and gives its `.outputs` and the \
         `.state` after each sentence's last word. A state is `[1, sentences, hidden]`, or \
         `[2, ...]` for an LSTM's `h` and `c`.",
        "unroll(lstm(3, 4), randn(2, 5, 3), [5, 2]).state.shape",
        unroll,
    );
    library.function(
        "conv1d(features, filters, widths, options?)",
        "A layer whose filters slide along `[sentences, words, features]`, centred on each word. Given \
         several widths, it has `filters` of each, side by side. The options are PyTorch's `stride`, \
         `dilation`, `groups`, `bias` and `padding`, which here is `\"same\"` unless given.",
        "layer = conv1d(8, 10, [3, 4, 5], stride=2);  layer(randn(2, 6, 8)).shape",
        |call| {
            let given = call.options(3, &["stride", "padding", "dilation", "groups", "bias"])?;
            let (widths, options) = (call.one_or_many(2)?.unwrap_or_default(), sliding(&given, None)?);
            Ok(Model::new(Conv1d::with_options(call.get(0)?, call.get(1)?, &widths, options)?))
        },
    );
    library.method::<Tensor, _>(
        "conv1d(x, weight, bias?, options?)",
        "PyTorch's function: unlike the layer, it takes `[examples, channels, length]`, and pads nothing \
         unless asked. `weight` is `[filters, channels / groups, width]`. Options: `stride`, `padding`, \
         `dilation` and `groups`.",
        "conv1d(arange(6).reshape(1, 1, 6), [[[1, 1]]], stride=2)",
        |call| {
            let given = call.options(3, &["stride", "padding", "dilation", "groups"])?;
            let bias = call.optional::<Tensor>(2)?;
            sliding(&given, Some(0))?.convolve(&call.get(0)?, &call.get(1)?, bias.as_ref())
        },
    );
    library.function(
        "max_over_time()",
        "A layer that keeps each feature's largest value in a sentence, whatever its length.",
        "net = sequential([embedding(10, 3, padding_idx=0), max_over_time()]);  net(tensor([[4, 7, 0]]))",
        |_| Ok(Model::new(MaxOverTime)),
    );
    library.function(
        "highway(features)",
        "A layer with a learned gate `t`: `t * relu(linear(x)) + (1 - t) * x`.",
        "layer = highway(4);  layer(randn(2, 4))",
        |call| Ok(Model::new(Highway::new(call.get(0)?)?)),
    );
    library.function(
        "with_lengths(model, x, lengths)",
        "Applies a model to a padded batch of vectors. Lengths travel by themselves only within a \
         model that starts with an `embedding` that has `padding_idx`; this gives them by hand.",
        "with_lengths(conv1d(2, 1, 3), ones(1, 4, 2), [2])",
        |call| {
            let mut pass = Pass::new(Pass::lent_training().unwrap_or(false));
            pass.lengths = Some(call.get(2)?);
            call.get::<Model>(0)?.forward(&call.get(1)?, &mut pass)
        },
    );
}

/// The options of a `conv1d`. Those that only repeat the usual are dropped, as the usual is quickest.
fn sliding(options: &Options, usual_padding: Option<usize>) -> Result<Conv1dOptions> {
    let padding = match options.get::<String>("padding").ok().flatten().as_deref() {
        None => options.get("padding")?.or(usual_padding),
        Some("valid") => Some(0),
        Some("same") => None,
        Some(other) => bail!("a padding is a number, \"same\" or \"valid\", not {other:?}"),
    };
    let count = |name| options.get::<usize>(name).map(|count| count.filter(|&count| count != 1));
    Ok(Conv1dOptions {
        stride: count("stride")?,
        padding,
        dilation: count("dilation")?,
        groups: count("groups")?,
        bias: options.get::<bool>("bias")?.filter(|has_bias| !has_bias),
    })
}

/// A negative `padding_idx` counts from the last word.
fn padding(options: &Options, words: usize) -> Result<Option<Padding>> {
    let Some(id) = options.get::<i64>("padding_idx")? else { return Ok(None) };
    let count = words as i64;
    ensure!((-count..count).contains(&id), "`padding_idx` is {id}, but there are {words} words");
    Ok(Some(Padding::Id(id.rem_euclid(count) as usize)))
}

fn row_update(options: &Options) -> Result<RowUpdate> {
    if let Ok(sparse) = options.get_or("sparse", false) {
        return Ok(if sparse { RowUpdate::Ordered } else { RowUpdate::Dense });
    }
    match options.get::<String>("sparse").ok().flatten().as_deref() {
        Some("ordered") => Ok(RowUpdate::Ordered),
        Some("hash" | "hashed") => Ok(RowUpdate::Hashed),
        _ => bail!("the option `sparse` of `embedding` is true, false, \"ordered\" or \"hash\""),
    }
}

fn reading(call: &Call) -> Result<Reading> {
    let options = call.options(2, &["bidirectional", "reverse"])?;
    let (both, reverse) =
        (options.get_or("bidirectional", false)?, options.get_or("reverse", false)?);
    ensure!(!(both && reverse), "a bidirectional layer already reads in reverse too");
    Ok(match (both, reverse) {
        (true, _) => Reading::Bidirectional,
        (_, true) => Reading::Reversed,
        _ => Reading::Forward,
    })
}

fn unroll(call: &Call) -> Result<Value> {
    let (model, x) = (call.get::<Model>(0)?, call.get::<Tensor>(1)?);
    let Some(layer) = model.as_layer::<Recurrent>() else {
        bail!("unroll needs an rnn, lstm or gru layer, not {}", model.recipe());
    };
    let (outputs, state) = layer.run(&x, call.optional(2)?.as_ref(), call.optional(3)?.as_ref())?;
    Ok(record([("outputs", outputs.into_value()), ("state", state.into_value())]))
}

#[cfg(test)]
mod tests {
    use crate::library::testing::{error, output};

    #[test]
    fn a_sentence_can_be_unrolled_in_two_goes() {
        let printed = output(&[
            "layer = lstm(2, 3);  x = randn(1, 4, 2);  first = unroll(layer, x, [2])",
            "print(allclose(unroll(layer, x[:, 2:], [2], first.state).outputs, layer(x)[:, 2:], 1e-4, 1e-6))",
        ]);
        assert_eq!(printed, "true");
    }

    #[test]
    fn an_embedding_pads_only_where_asked() {
        output(&[
            "plain = embedding(4, 2);  y = plain([[1, 0, 0]]);  y.sum().backward()",
            "assert_close(y[0], plain.weight[[1, 0, 0]])",
            "assert_close(plain.weight.grad[:, 0], [2, 1, 0, 0])",
            "padded = embedding(4, 2, padding_idx=-1);  y = padded([[3, 0, 3]]);  y.sum().backward()",
            "assert_close(y[0], stack([zeros(2), padded.weight[0], zeros(2)]))",
            "assert_close(padded.weight.grad[:, 0], [1, 0, 0, 0])",
            "padded.weight = [[-1, -2], [-3, -4], [-5, -6], [0, 0]]",
            "assert_close(sequential([padded, max_over_time()])([[1, 3, 3]]), [[-3, -4]])",
        ]);
    }

    #[test]
    fn mistakes_are_named() {
        assert!(error("embedding(4, 2, padding_idx=4)").contains("there are 4 words"));
        assert!(error(r#"embedding(4, 2, #{sparse: "yes"})"#).contains(r#""ordered" or "hash""#));
        assert!(error("unroll(highway(2), ones(1, 1, 2))").contains("not highway(2)"));
        assert!(error("conv1d(2, 2, [3, 0])").contains("widths of 1 or more"));
    }
}
