//! Convolution and pooling at the prompt.

mod layers;
mod operations;

use anyhow::{Context, Result, bail, ensure};

use super::data;
use crate::data::Dataset;
use crate::language::{Call, FromValue, Interpreter, IntoValue, Library, Options, Value, record};
use crate::nn::vision::{ConvOptions, Pair};
use crate::nn::{Model, Pass, Scorer};
use crate::tensor::vision::{Resizing, dilated};
use crate::tensor::{Tensor, no_grad};

pub fn register(library: &mut Library) {
    library.topic(
        "Pictures",
        "Pictures are `[images, channels, height, width]` and filters `[filters, channels, height, \
         width]`. A size, a stride or a padding is one number, or `[down, across]`. Given a tensor \
         first, most of these functions compute at once; given numbers, they make a layer.",
    );
    library.pure(layers::register);
    library.pure(operations::register);
    library
        .function(
            "classify(model, path, data)",
            "Shows a PNG or JPEG of your own to a model that was trained on `data`. The result has \
             the chosen `.class`, its `.label` and its `.probability`. `load_image` gives the picture \
             as the model saw it.",
            "classify(net, \"seven.png\", dataset(\"mnist\"))",
            classify,
        )
        .untested();
}

fn classify(call: &Call) -> Result<Value> {
    let (model, dataset) = (call.get::<Model>(0)?, call.get::<Dataset>(2)?);
    let picture = data::load_image(call, 1)?;
    // Any final sigmoid or softmax is applied below instead.
    let scored = no_grad(|| Scorer::new(&model).score(&picture, &mut Pass::new(false)))?;
    let mut scores = scored.scores.flatten(0, -1)?;
    let classes = dataset.classes.len();
    if scores.numel() == 1 && classes == 2 {
        // The softmax of 0 and a score is that score's sigmoid.
        scores = Tensor::cat(&[Tensor::zeros(&[1])?, scores], 0)?;
    }
    ensure!(
        scores.numel() == classes,
        "the model gives {} scores, but `{}` has {classes} classes",
        scores.numel(),
        dataset.name
    );
    let shares = if scored.look_like_probabilities()? { scores } else { scores.softmax(0)? };
    let probabilities = shares.to_vec()?;
    let best = probabilities
        .into_iter()
        .enumerate()
        .filter(|(_, share)| !share.is_nan())
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let (label, probability) =
        best.context("the model's scores are NaN: its training has diverged")?;
    let class = dataset.classes[label].clone();
    Ok(record([
        ("class", class.into_value()),
        ("label", label.into_value()),
        ("probability", probability.into_value()),
    ]))
}

impl FromValue for Pair {
    fn expected() -> String {
        "a whole number, or two as [down, across]".into()
    }

    fn from_value(value: &Value, interpreter: &Interpreter) -> Result<Option<Self>> {
        if let Some(size) = usize::from_value(value, interpreter)? {
            return Ok(Some(Self::Same(size)));
        }
        let sizes = Vec::<usize>::from_value(value, interpreter)?;
        Ok(sizes.and_then(|sizes| sizes.try_into().ok()).map(Self::Each))
    }
}

const CONV_OPTIONS: &[&str] = &["stride", "padding", "groups", "dilation"];
const TRANSPOSED_OPTIONS: &[&str] = &["stride", "padding", "groups", "dilation", "output_padding"];

/// Reads `size`, `scale_factor`, `mode` and `align_corners`, from argument `first` on.
fn resizing(call: &Call, first: usize) -> Result<Resizing> {
    let how = Resizing {
        size: call.one_or_many(first)?,
        scale_factor: call.one_or_many(first + 1)?,
        mode: call.optional(first + 2)?,
        align_corners: call.optional(first + 3)?,
    };
    how.blended_axes().map(|_| how)
}

/// A padding of `"same"` keeps the pictures' size.
fn window_options(options: &Options, kernel: [usize; 2]) -> Result<ConvOptions> {
    let dilation = options.get("dilation")?;
    let kernel = dilated(kernel, dilation.map_or([1, 1], Pair::both))?;
    let padding = match options.get::<String>("padding").ok().flatten().as_deref() {
        None => options.get("padding")?,
        Some("valid") => None,
        Some("same") if kernel.iter().all(|side| side % 2 == 1) => {
            Some(Pair::Each(kernel.map(|side| side / 2)))
        }
        Some("same") => bail!("a padding of \"same\" needs a window with odd sides"),
        Some(other) => bail!("a padding is a number, \"same\" or \"valid\", not {other:?}"),
    };
    Ok(ConvOptions {
        stride: options.get("stride")?,
        padding,
        bias: options.get("bias")?,
        dilation,
        groups: options.get("groups")?,
        output_padding: options.get("output_padding")?,
    })
}

#[cfg(test)]
mod tests {
    use crate::library::testing::{error, output};

    #[test]
    fn a_layer_and_its_function_agree() {
        let setup = "x = randn(2, 3, 6, 6); p = max_pool2d(2); c = conv2d(3, 4, 3, stride=2, padding=\"same\");";
        let same = [
            "allclose(c(x), conv2d(x, c.weight, c.bias, stride=2, padding=1))",
            "allclose(p(x), x.max_pool2d(2))",
        ];
        assert_eq!(output(&[setup, same[0], same[1], "c(x).shape"]), "true\ntrue\n[2, 4, 3, 3]");
    }

    #[test]
    fn a_lone_picture_needs_no_extra_axes() {
        assert_eq!(
            output(&["conv2d(ones(4, 5), ones(3, 3)).shape", "avg_pool2d(ones(2, 4, 4), 2).shape"]),
            "[2, 3]\n[2, 2, 2]"
        );
    }

    #[test]
    fn a_residual_that_changes_shape_is_explained() {
        assert!(
            error("r = residual([conv2d(1, 1, 3)]); r(ones(1, 1, 5, 5))").contains("padding=1")
        );
    }
}
