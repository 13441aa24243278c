//! Each operation against its definition, and each gradient against finite differences.

use anyhow::Result;

use super::*;
use crate::cuda::testing::has_cudnn;
use crate::tensor::testing::{
    assert_close, check_gradients, in_tf32_on, on_every_device, on_every_launcher, run_on,
    spread_out,
};
use crate::tensor::{Device, DeviceChoice, Precision, Unary, profile};

on_every_device!(
    convolution_follows_its_definition,
    convolution_has_the_right_gradients,
    unfolding_makes_convolution_a_product,
    pooling_takes_the_largest_or_the_mean,
    pooling_has_the_right_gradients,
    batch_norm_standardises_and_remembers,
    batch_norm_has_the_right_gradients,
    augmentation_moves_whole_pictures,
    long_columns_are_summed,
    a_first_layer_in_bf16_is_exact_on_small_numbers,
    pooling_in_bf16_finds_the_same_winners,
    max_pooling_rounds_to_bf16,
);
on_every_launcher!(strips_agree_with_the_cpu);

fn sliding(stride: usize, padding: usize) -> Sliding {
    Sliding { stride: [stride; 2], padding: [padding; 2] }
}

const UNEVEN: Sliding = Sliding { stride: [2, 1], padding: [0, 2] };

fn convolved_by_hand(
    x: &Tensor,
    weight: &Tensor,
    bias: &[f32],
    sliding: Sliding,
) -> Result<Vec<f32>> {
    let ([images, channels, height, width], [filters, _, tall, wide]) =
        (x.dims("", "")?, weight.dims("", "")?);
    let (x, weight, Sliding { stride, padding }) = (x.to_vec()?, weight.to_vec()?, sliding);
    let at = |plane: usize, y: usize, x_: usize| match (
        y.checked_sub(padding[0]),
        x_.checked_sub(padding[1]),
    ) {
        (Some(y), Some(x_)) if y < height && x_ < width => x[(plane * height + y) * width + x_],
        _ => 0.0,
    };
    let mut out = Vec::new();
    for (image, filter) in (0..images * filters).map(|k| (k / filters, k % filters)) {
        for top in (0..=height + 2 * padding[0] - tall).step_by(stride[0]) {
            for left in (0..=width + 2 * padding[1] - wide).step_by(stride[1]) {
                let size = channels * tall * wide;
                let term = |k: usize| {
                    weight[filter * size + k]
                        * at(
                            image * channels + k / (tall * wide),
                            top + k / wide % tall,
                            left + k % wide,
                        )
                };
                out.push(bias[filter] + (0..size).map(term).sum::<f32>());
            }
        }
    }
    Ok(out)
}

fn convolution_follows_its_definition() -> Result<()> {
    let cases = [
        ([3, 2, 7, 5], [35, 2, 3, 3], sliding(1, 1)),
        ([2, 3, 6, 4], [4, 3, 3, 2], UNEVEN),
        ([1, 1, 2, 2], [1, 1, 1, 1], sliding(3, 2)),
    ];
    for (x, weight, sliding) in cases {
        let (x, bias, weight) =
            (Tensor::randn(&x)?, Tensor::randn(&weight[..1])?, Tensor::randn(&weight)?);
        let expected = convolved_by_hand(&x, &weight, &bias.to_vec()?, sliding)?;
        assert_close(&x.conv2d(&weight, Some(&bias), sliding, false)?.to_vec()?, &expected, 1e-4);
        let rectified: Vec<f32> = expected.iter().map(|value| value.max(0.0)).collect();
        assert_close(&x.conv2d(&weight, Some(&bias), sliding, true)?.to_vec()?, &rectified, 1e-4);
    }
    Ok(())
}

fn convolution_has_the_right_gradients() -> Result<()> {
    for sliding in [sliding(1, 1), sliding(2, 0), sliding(2, 3), UNEVEN] {
        let inputs =
            [Tensor::randn(&[2, 2, 4, 3])?, Tensor::randn(&[3, 2, 3, 2])?, Tensor::randn(&[3])?];
        check_gradients(&inputs, |t| t[0].conv2d(&t[1], Some(&t[2]), sliding, false))?;
    }
    // A whole number of halves, plus a quarter, is never near ReLU's kink.
    let halves = |shape: &[usize]| Tensor::randint(-2, 3, shape)?.affine(0.5, 0.0);
    let inputs =
        [Tensor::randint(-1, 2, &[1, 2, 3, 3])?, halves(&[2, 2, 2, 2])?, Tensor::full(&[2], 0.25)?];
    check_gradients(&inputs, |t| t[0].conv2d(&t[1], Some(&t[2]), sliding(1, 0), true))
}

/// The output and the three gradients of a convolution with ReLU.
fn all_results(inputs: &[Tensor; 3], sliding: Sliding) -> Result<Vec<Vec<f32>>> {
    let [x, weight, bias] = [inputs[0].param()?, inputs[1].param()?, inputs[2].param()?];
    let y = x.conv2d(&weight, Some(&bias), sliding, true)?;
    let pattern: Vec<f32> = (0..y.numel()).map(|place| (place % 5) as f32 - 2.0).collect();
    y.mul(&Tensor::from_vec(pattern, y.shape())?)?.sum()?.backward()?;
    let gradient = |tensor: Tensor| tensor.grad()?.expect("a gradient").to_vec();
    Ok(vec![y.to_vec()?, gradient(x)?, gradient(weight)?, gradient(bias)?])
}

/// Small whole numbers lose nothing in TF32, so the answers must be equal, not just close.
fn agrees_exactly_with_the_cpu(x: [usize; 4], weight: [usize; 4], sliding: Sliding) -> Result<()> {
    let whole = |shape: &[usize]| Tensor::randint(-3, 4, shape);
    let inputs = [whole(&x)?, whole(&weight)?, whole(&weight[..1])?];
    let results = all_results(&inputs, sliding)?;
    for (result, expected) in
        results.iter().zip(Device::Cpu.scope(|| all_results(&inputs, sliding))?)
    {
        assert_close(result, &expected, 0.0);
    }
    Ok(())
}

#[test]
fn a_batch_in_several_pieces_agrees_with_the_cpu() -> Result<()> {
    run_on(DeviceChoice::Sim, || {
        agrees_exactly_with_the_cpu([7, 2, 5, 4], [3, 2, 3, 3], sliding(1, 1))
    })
}

#[test]
fn tensor_core_convolutions_run_on_the_simulator() -> Result<()> {
    in_tf32_on(DeviceChoice::Sim, || {
        let Device::Cuda(gpu) = Device::current() else { unreachable!("the simulator is a GPU") };
        assert!(gpu.has_tensor_cores());
        agrees_exactly_with_the_cpu([2, 8, 5, 4], [12, 8, 3, 2], sliding(1, 1))?;
        agrees_exactly_with_the_cpu([2, 3, 7, 7], [36, 3, 3, 3], sliding(2, 1))
    })
}

#[test]
fn every_tensor_core_tiling_agrees_with_the_cpu() -> Result<()> {
    in_tf32_on(DeviceChoice::Gpu, || {
        agrees_exactly_with_the_cpu(
            [3, 12, 7, 5],
            [20, 12, 3, 2],
            Sliding { stride: [1, 1], padding: [0, 2] },
        )?;
        agrees_exactly_with_the_cpu([3, 8, 9, 6], [8, 8, 3, 3], UNEVEN)?;
        agrees_exactly_with_the_cpu([5, 3, 9, 9], [36, 3, 5, 5], sliding(2, 2))?;
        agrees_exactly_with_the_cpu([41, 32, 23, 22], [28, 32, 3, 3], sliding(1, 1))?;
        agrees_exactly_with_the_cpu([41, 60, 23, 22], [132, 60, 3, 3], sliding(1, 1))
    })
}

/// These are too small for cuDNN. The strided and the widely padded fold their input's gradient.
fn strips_agree_with_the_cpu() -> Result<()> {
    for (precision, x, weight, sliding) in [
        (Precision::Bf16, [3, 8, 5, 4], [16, 8, 3, 3], sliding(1, 1)),
        (Precision::Bf16, [4, 16, 5, 6], [8, 16, 2, 3], sliding(1, 0)),
        (Precision::Bf16, [4, 8, 7, 4], [8, 8, 3, 3], UNEVEN),
        (Precision::Tf32, [2, 16, 4, 3], [16, 16, 3, 2], sliding(1, 1)),
        (Precision::Tf32, [4, 16, 3, 6], [16, 16, 1, 3], sliding(2, 1)),
    ] {
        let whole = |shape: &[usize]| Tensor::randint(-1, 2, shape);
        let (inputs, mut results) =
            ([whole(&x)?, whole(&weight)?, whole(&weight[..1])?], Vec::new());
        let run = || all_results(&inputs, sliding).map(|all| results = all);
        let ran = precision.scope(|| profile::take(run))?;
        let is_due = precision == Precision::Bf16 || precision.scope(strips::pays_in_tf32);
        assert_eq!(ran.iter().any(|entry| entry.what.contains("strips")), is_due);
        assert_eq!(results, Device::Cpu.scope(|| all_results(&inputs, sliding))?, "{weight:?}");
    }
    Ok(())
}

/// In f32, the engine's own sums of whole numbers are exact. Those of the CPU's Winograd filters are not.
#[test]
fn cudnn_agrees_with_the_engine() -> Result<()> {
    run_on(DeviceChoice::Gpu, || {
        let cases = [
            (Precision::Bf16, [24, 32, 24, 22], [40, 32, 3, 2], sliding(1, 1)),
            (Precision::Bf16, [64, 16, 25, 22], [32, 16, 3, 3], UNEVEN),
            (Precision::Tf32, [64, 64, 32, 32], [64, 64, 3, 3], sliding(1, 1)),
        ];
        for (precision, x, weight, sliding) in cases.into_iter().filter(|_| has_cudnn()) {
            let whole = |shape: &[usize]| Tensor::randint(-1, 2, shape);
            let (inputs, mut results) =
                ([whole(&x)?, whole(&weight)?, whole(&weight[..1])?], Vec::new());
            let run = || all_results(&inputs, sliding).map(|all| results = all);
            let ran = precision.scope(|| profile::take(run))?;
            assert_eq!(ran.iter().filter(|entry| entry.what.contains("cuDNN")).count(), 3);
            for (result, expected) in results.iter().zip(all_results(&inputs, sliding)?) {
                assert_close(
                    result,
                    &expected,
                    if precision == Precision::Bf16 { 0.004 } else { 0.0 },
                );
            }
        }
        Ok(())
    })
}

#[test]
fn cudnn_agrees_with_the_engine_on_unusual_kinds() -> Result<()> {
    type Convolve = fn(&Tensor, (&Tensor, Option<&Tensor>)) -> Result<Tensor>;
    const CASES: [([usize; 4], usize, Convolve); 4] = [
        ([16, 8, 3, 2], 16, |x, by| x.grouped_conv2d(by, UNEVEN, [1, 1], 4, true)),
        ([16, 32, 3, 3], 16, |x, by| x.grouped_conv2d(by, sliding(1, 2), [2, 3], 1, false)),
        ([32, 16, 4, 3], 16, |x, by| x.conv_transpose2d(by, sliding(2, 1), [1, 0], 1)),
        ([32, 8, 2, 2], 16, |x, by| x.conv_transpose2d(by, sliding(2, 0), [0, 0], 2)),
    ];
    run_on(DeviceChoice::Gpu, || {
        for (weight, filters, convolve) in CASES.into_iter().filter(|_| has_cudnn()) {
            let whole = |shape: &[usize]| Tensor::randint(-1, 2, shape);
            let inputs = [whole(&[32, 32, 20, 21])?, whole(&weight)?, whole(&[filters])?];
            let results = || {
                let [x, weight, bias] = inputs.each_ref().map(|input| input.param().unwrap());
                let y = convolve(&x, (&weight, Some(&bias)))?;
                y.mul(&y.detach().unary(Unary::Sign)?)?.sum()?.backward()?;
                let grads = [x, weight, bias].map(|parameter| parameter.grad().unwrap().unwrap());
                [y].iter().chain(&grads).map(Tensor::to_vec).collect::<Result<Vec<_>>>()
            };
            let mut found = Vec::new();
            let ran =
                Precision::Tf32.scope(|| profile::take(|| results().map(|all| found = all)))?;
            assert_eq!(ran.iter().filter(|entry| entry.what.contains("cuDNN")).count(), 3);
            assert!(found == results()?, "a weight of shape {weight:?}");
        }
        Ok(())
    })
}

fn a_first_layer_in_bf16_is_exact_on_small_numbers() -> Result<()> {
    for (channels, sliding) in [(3, sliding(1, 1)), (1, UNEVEN), (4, sliding(2, 0))] {
        let whole = |shape: &[usize]| Tensor::randint(-1, 2, shape)?.float();
        let (x, weight) = (whole(&[2, channels, 7, 6])?, whole(&[12, channels, 3, 2])?);
        let run = || {
            let (weight, bias) = (weight.param()?, Tensor::ones(&[12])?.param()?);
            let y = x.conv2d(&weight, Some(&bias), sliding, true)?;
            y.sum()?.backward()?;
            let all = [y, weight.grad()?.unwrap(), bias.grad()?.unwrap()];
            all.iter().map(Tensor::to_vec).collect::<Result<Vec<_>>>()
        };
        assert_eq!(Precision::Bf16.scope(run)?, Device::Cpu.scope(run)?);
    }
    Ok(())
}

fn pooling_in_bf16_finds_the_same_winners() -> Result<()> {
    // bf16 holds whole numbers up to 256.
    let values = Tensor::randperm(192)?.reshape(&[2, 4, 4, 6])?;
    let run = || {
        let x = values.param()?;
        let y = x.pool2d(Pooling::Max, [2, 2], sliding(2, 0))?;
        y.powf(2.0)?.sum()?.backward()?;
        anyhow::Ok([y.to_vec()?, x.grad()?.expect("a gradient").to_vec()?])
    };
    assert_eq!(Precision::Bf16.scope(run)?, Device::Cpu.scope(run)?);
    Ok(())
}

fn max_pooling_rounds_to_bf16() -> Result<()> {
    // Both of the larger values round to 300, so the first of them wins.
    let x = Tensor::from_vec([1.0, 299.5, 300.5, 2.0], &[1, 1, 2, 2])?.param()?;
    let y = Precision::Bf16.scope(|| x.pool2d(Pooling::Max, [2, 2], sliding(2, 0)))?;
    y.affine(301.0, 0.0)?.sum()?.backward()?;
    assert_eq!((y.item()?, x.grad()?.unwrap().to_vec()?), (300.0, vec![0.0, 300.0, 0.0, 0.0]));
    Ok(())
}

#[test]
fn winograds_method_agrees_with_the_direct_one() -> Result<()> {
    let cases = [
        ([5, 16, 3, 7], [32, 16, 3, 3], sliding(1, 1)),
        ([2, 32, 15, 27], [16, 32, 2, 3], UNEVEN),
        ([2, 16, 18, 26], [16, 16, 3, 3], sliding(1, 0)),
    ];
    for (x, weight, sliding) in cases {
        let (x, w) = (Tensor::randn(&x)?, Tensor::randn(&weight)?.affine(0.1, 0.0)?);
        let window = window::Window::new("test", &x, [weight[2], weight[3]], sliding)?;
        let c = conv::Convolution {
            window,
            filters: weight[0],
            x: x.by_pixel()?,
            weight: w.by_pixel()?,
        };
        assert!(winograd::can_take(&c));
        let (dy, bias) = (
            Tensor::randn(&window.output_shape(c.filters))?,
            Tensor::randn(&[c.filters])?.to_vec()?,
        );
        let written = |like: &Tensor, write: &dyn Fn(&Tensor) -> Result<()>| {
            let out = Tensor::empty(like.shape())?;
            write(&out).and_then(|()| out.to_vec())
        };
        let y = written(&dy, &|y| winograd::forward(&c, y, &bias, 0.0))?;
        assert_close(&y, &written(&dy, &|y| direct::forward(&c, y, &bias, 0.0))?, 2e-5);
        let dx = written(&c.x, &|dx| winograd::input_gradient(&c, dx, &dy))?;
        assert_close(&dx, &written(&c.x, &|dx| direct::input_gradient(&c, dx, &dy))?, 2e-5);
        assert_close(
            &winograd::weight_gradient(&c, &dy)?.to_vec()?,
            &direct::weight_gradient(&c, &dy)?.to_vec()?,
            5e-4,
        );
    }
    Ok(())
}

fn unfolding_makes_convolution_a_product() -> Result<()> {
    let (x, weight) = (Tensor::randn(&[2, 2, 5, 3])?, Tensor::randn(&[3, 2, 3, 2])?);
    let product = weight.flatten(1, 3)?.matmul(&x.unfold([3, 2], UNEVEN)?)?;
    assert_close(&product.to_vec()?, &convolved_by_hand(&x, &weight, &[0.0; 3], UNEVEN)?, 1e-4);
    check_gradients(&[x], |t| t[0].unfold([3, 2], UNEVEN))
}

fn pooling_takes_the_largest_or_the_mean() -> Result<()> {
    let x =
        Tensor::from_vec([1.0, 5.0, -2.0, -3.0, 9.0, 2.0, 4.0, -1.0, -6.0, 9.0], &[1, 1, 2, 5])?;
    let pooled = |pooling, sliding| x.pool2d(pooling, [2, 2], sliding)?.to_vec();
    assert_eq!(pooled(Pooling::Max, sliding(2, 0))?, [5.0, -1.0]);
    assert_eq!(pooled(Pooling::ReluMax, sliding(2, 0))?, [5.0, 0.0]);
    assert_eq!(pooled(Pooling::Average, sliding(2, 0))?, [3.0, -3.0]);
    assert_eq!(pooled(Pooling::Max, sliding(3, 1))?, [1.0, -2.0]);
    assert_eq!(pooled(Pooling::Average, sliding(3, 1))?, [0.25, -1.25]);
    let diverged = Tensor::from_vec([1.0, f32::NAN, 2.0, 3.0], &[1, 1, 2, 2])?;
    assert!(diverged.pool2d(Pooling::ReluMax, [2, 2], sliding(2, 0))?.item()?.is_nan());
    Ok(())
}

fn pooling_has_the_right_gradients() -> Result<()> {
    for pooling in [Pooling::Max, Pooling::ReluMax, Pooling::Average] {
        for (kernel, sliding) in [
            ([2, 2], sliding(2, 0)),
            ([3, 2], sliding(1, 1)),
            ([1, 1], sliding(2, 0)),
            ([3, 3], sliding(2, 1)),
            ([2, 3], sliding(3, 1)),
            ([5, 3], sliding(4, 1)),
        ] {
            check_gradients(&[spread_out(&[2, 2, 5, 3])?], |t| {
                t[0].pool2d(pooling, kernel, sliding)
            })?;
        }
        let halved = |t: &[Tensor]| t[0].pool2d(pooling, [2, 2], sliding(2, 0));
        check_gradients(&[spread_out(&[2, 8, 2, 4])?], halved)?;
    }
    // Past 254 taps, a byte cannot name the winner.
    let x = Tensor::counting(17 * 16)?.reshape(&[1, 1, 17, 16])?.param()?;
    x.pool2d(Pooling::Max, [17, 16], sliding(1, 0))?.sum()?.backward()?;
    let grad = x.grad()?.expect("a gradient").to_vec()?;
    assert_eq!((grad[17 * 16 - 1], grad.iter().sum()), (1.0, 1.0));
    // A tie has one winner.
    let x = Tensor::ones(&[1, 1, 2, 2])?.param()?;
    x.pool2d(Pooling::Max, [2, 2], sliding(2, 0))?.sum()?.backward()?;
    assert_eq!(x.grad()?.expect("a gradient").to_vec()?, [1.0, 0.0, 0.0, 0.0]);
    Ok(())
}

fn batch_norm_standardises_and_remembers() -> Result<()> {
    // The first channel is far from zero, where a careless variance loses all its digits.
    let x = Tensor::from_vec([10_001.0, 0.0, 10_003.0, 8.0], &[2, 2, 1, 1])?;
    let (weight, bias) = (Tensor::from_vec([1.0, 2.0], &[2])?, Tensor::from_vec([0.0, 1.0], &[2])?);
    let running = RunningStatistics::new(2)?;
    assert_close(
        &x.batch_norm(&weight, &bias, &running, true, false)?.to_vec()?,
        &[-1.0, -1.0, 1.0, 3.0],
        1e-4,
    );
    assert_close(&running.mean.to_vec()?, &[1000.2, 0.4], 1e-5);
    assert_close(&running.variance.to_vec()?, &[1.1, 4.1], 1e-5);
    // A batch of one goes by the running figures in training too, and leaves them alone.
    for training in [true, false] {
        let lone = Tensor::from_vec([0.0, 4.5], &[1, 2])?;
        let later = lone.batch_norm(&weight, &bias, &running, training, true)?;
        assert_close(&later.to_vec()?, &[0.0, 2.0 * 4.1_f32.sqrt() + 1.0], 1e-4);
    }
    assert_eq!(running.batches.item()?, 1.0);
    Ok(())
}

fn batch_norm_has_the_right_gradients() -> Result<()> {
    let running = RunningStatistics::new(2)?;
    let (weight, bias) =
        (Tensor::from_vec([0.7, -1.2], &[2])?, Tensor::from_vec([0.1, -0.1], &[2])?);
    // In each channel, two clusters on either side of ReLU's kink.
    let sides = Tensor::from_vec([-2.0, 2.0], &[2, 1, 1, 1])?;
    let x = Tensor::uniform(&[2, 2, 2, 3], -1.0, 1.0)?.add(&sides)?;
    for (training, relu) in [(false, false), (true, false), (true, true)] {
        check_gradients(&[x.clone(), weight.clone(), bias.clone()], |t| {
            t[0].batch_norm(&t[1], &t[2], &running, training, relu)
        })?;
    }
    Ok(())
}

fn augmentation_moves_whole_pictures() -> Result<()> {
    // Every picture is a 1 with a 2 to its right, in the middle of five by six.
    let mut picture = [0.0; 30];
    (picture[14], picture[15]) = (1.0, 2.0);
    let moved =
        Tensor::from_vec(picture.repeat(200), &[200, 1, 5, 6])?.augment(true, 1)?.to_vec()?;
    let mut seen = std::collections::BTreeSet::new();
    for picture in moved.chunks(30) {
        let place =
            |value: f32| picture.iter().position(|&found| found == value).expect("both marks");
        assert_eq!((place(1.0).abs_diff(place(2.0)), picture.iter().sum()), (1, 3.0));
        seen.insert((place(1.0), place(2.0)));
    }
    assert_eq!(seen.len(), 3 * 3 * 2);
    check_gradients(&[Tensor::randn(&[6, 2, 2, 3])?], |t| t[0].augment(true, 1))
}

fn long_columns_are_summed() -> Result<()> {
    let matrix = Tensor::arange(0.0, 3300.0, 1.0)?;
    assert_eq!(sum_rows(&matrix, 3)?.to_vec()?, [1_813_350.0, 1_814_450.0, 1_815_550.0]);
    Ok(())
}

#[test]
fn a_shape_error_gives_both_shapes() -> Result<()> {
    let (x, weight) = (Tensor::zeros(&[2, 1, 4, 4])?, Tensor::zeros(&[8, 3, 3, 3])?);
    let message = x.conv2d(&weight, None, sliding(1, 0), false).unwrap_err().to_string();
    assert!(message.contains("[2, 1, 4, 4]") && message.contains("[8, 3, 3, 3]"), "{message}");
    let message = x.pool2d(Pooling::Max, [5, 5], sliding(1, 0)).unwrap_err().to_string();
    assert!(message.contains("5×5 window on pictures of 4×4"), "{message}");
    Ok(())
}
