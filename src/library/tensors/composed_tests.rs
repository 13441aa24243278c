//! What `tests/pytorch.rs` cannot compare: refusals, layers in files, and what PyTorch leaves open.

use super::tests::check;
use crate::library::testing::{error, output};
use crate::tensor::testing::on_every_device;

#[test]
fn the_last_value_stays_where_scatter_repeats_a_position() {
    check(&[
        ("zeros(3).scatter(0, [2, 0, 2, 2, 0], [1, INF, 3, 4, 5])", "[5, 0, 4]"),
        ("m.scatter(dim=1, index=[[1, 1]], value=9)", "[[0, 9, 2], [3, 4, 5]]"),
        ("w = param(v);  zeros(2).scatter(0, [1, 1, 0], w).sum().backward();  w.grad", "[0, 1, 1]"),
    ]);
    let exact =
        "big = 2 ** 60 + 1;  zeros(2, dtype=\"i64\").scatter(0, [1], [big])[1].item() == big";
    assert_eq!(output(&[exact]), "true");
}

#[test]
fn scatter_still_draws() {
    output(&[
        "x = randn(5);  scatter(x, x, (), #{title: \"a\"});  scatter(x, x, #{});  x.scatter(x)",
    ]);
    assert!(error("scatter(randn(4, 2), colour=1)").contains("no option called `colour`"));
}

#[test]
fn a_product_stays_zero_however_large_the_later_factors() {
    check(&[("cumprod(arange(200))", "zeros(200)"), ("cumprod([2, 3, 0, 4])", "[2, 6, 0, 0]")]);
}

#[test]
fn what_does_not_fit_is_named() {
    for (script, part) in [
        ("x.scatter(1, [[0]], 1)", "cannot fit an index"),
        ("zeros(3).scatter(0, [3], 1)", "scatter got index 3"),
        ("zeros(3).scatter(0, [1])", "one of `src` and `value`"),
        ("zeros(3).scatter_add(0, [0, 1], [1])", "lacks a value"),
        ("x.index_add(0, [0, 0], x)", "source of shape [2, 4, 5, 5]"),
        ("x.repeat_interleave([1, 2], 1)", "2 counts for 4"),
        ("x.repeat_interleave([1, 2, 3, 2 ** 60], 1)", "too"),
        ("group_norm(3, 4)", "4 channels into 3"),
        ("group_norm(x, 0)", "4 channels into 0"),
        ("n = group_norm(2, 6, affine=false);  n(x)", "6 channels"),
        ("conv2d(4, 6, 3, groups=4)", "6 channels into 4"),
        ("conv2d(x, ones(4, 4, 3, 3), groups=2)", "weight of shape [4, 2, 3, 3]"),
        ("conv2d(x, ones(4, 4, 3, 3), dilation=3)", "7×7"),
        ("conv2d(4, 4, 3, dilation=0)", "1 or more"),
        ("conv_transpose2d(x, ones(3, 4, 2, 2))", "weight for 3 channels"),
        ("conv_transpose2d(x, ones(4, 4, 2, 2), output_padding=1)", "above its `output_padding`"),
        ("conv_transpose2d(x, ones(4, 4, 2, 2), padding=3)", "leaves nothing"),
        ("conv_transpose2d(x, ones(4, 4, 2, 2), dilation=2 ** 40)", "a dilation may be"),
        ("conv1d(4, 6, 3, groups=4)", "6 channels into 4"),
        ("conv1d(4, 4, 3, stride=0)", "1 or more"),
        ("conv1d(4, 4, [2, 3], padding=1)", "one width"),
        ("conv1d(4, 4, 3, stride=2)(x[0][:1])", "`x.mT`"),
        ("conv1d(x[0], ones(2, 4, 3))", "5 channels"),
        ("conv1d(x[0], ones(2, 5, 3), dilation=3)", "span 7 positions on a length of 5"),
        (
            "with_lengths(conv1d(5, 2, 3, stride=2), x[0], [1, 2, 3, 4])",
            "changes the sentences' lengths",
        ),
        ("glu(x)", "equal halves"),
        ("x.unflatten(1, [3, -1])", "cannot split axis 1 into [3, -1]"),
        ("cdist(x, eye(4))", "rows of one length"),
        ("cdist(x, x, -1)", "0 or more"),
        ("bmm(x[0], x[0][:1])", "equally many"),
        ("adaptive_avg_pool2d(x, 0)", "from 1 to"),
        ("l1_loss(ones(3), ones(3, 3))", "one target for each"),
        ("l1_loss(x, x, \"batchmean\")", "\"sum\" or \"none\""),
        ("binary_cross_entropy(2 * x, x)", "probabilities below 0 or above 1"),
        ("nll_loss(eye(2), [0, 2])", "nll_loss got label 2"),
        ("leaky_relu(0.1)", "`leaky_relu(negative_slope=0.1)`"),
        ("elu(0.5)", "`elu(x=0.5)`"),
        ("flatten(1)", "`flatten(start_dim=1)`"),
        ("slope = 0.2;  sequential([leaky_relu(slope)])", "name the setting"),
        ("interpolate(x)", "one of `size` and `scale_factor`"),
        ("interpolate(x, [1, 2, 3])", "3 sizes"),
        ("interpolate(x, scale_factor=0.1)", "not 0"),
        ("interpolate(x[0], 3, mode=\"bilinear\")", "2 more axes"),
        ("upsample(4, mode=\"bicubic\")", "\"bilinear\""),
    ] {
        let said = error(&format!("x = ones(1, 4, 5, 5);  {script}"));
        assert!(said.contains(part), "{script}\n{said}");
    }
}

#[test]
fn a_named_setting_makes_a_layer_and_a_number_still_gives_a_number() {
    let layers = "[leaky_relu(negative_slope=0.1), dropout(p=0.5), softmax(1), gelu(\"tanh\")]";
    assert_eq!(output(&[&format!("sequential({layers}).len")]), "4");
    check(&[("prelu(init=0.5)([-2, 3])", "[-1, 3]")]);
    let numbers =
        "n = 0.5;  [leaky_relu(-2), leaky_relu(3), leaky_relu(n), leaky_relu(x=0.5), elu(n)]";
    assert_eq!(output(&[numbers]), "[-0.02, 3.0, 0.5, 0.5, 0.5]");
}

#[test]
fn many_distances_come_from_a_product_and_agree_with_few() {
    let setup = "a = randn(130, 1024);  b = randn(130, 1024);";
    output(&[setup, "assert_close(cdist(a, b)[:2], cdist(a[:2], b), rtol=1e-4)"]);
}

#[test]
fn a_dilated_conv1d_ignores_the_padding_of_sentences() {
    let setup = "c = conv1d(2, 2, [2, 3], dilation=2, groups=2);  x = randn(1, 3, 2);";
    let padded = "with_lengths(c, pad(x, [0, 0, 0, 2], NAN), [3])";
    output(&[setup, &format!("assert_close({padded}, pad(c(x), [0, 0, 0, 2]))")]);
}

on_every_device!(running_totals_and_products_differ);

fn running_totals_and_products_differ() -> anyhow::Result<()> {
    let shown = output(&[
        "x = tensor([2.0, 3.0, 4.0]);",
        "print(x.cumsum().tolist(), x.cumprod().tolist())",
    ]);
    assert_eq!(shown, "[2.0, 5.0, 9.0] [2.0, 6.0, 24.0]");
    Ok(())
}
