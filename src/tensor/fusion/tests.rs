//! Fused operations give what they give alone, in as few loops as they should.

use anyhow::Result;
use fastrand::Rng;

use super::{fused, unfused};
use crate::tensor::sequence::RowUpdate;
use crate::tensor::testing::{assert_close, on_every_device, on_every_launcher};
use crate::tensor::{
    Binary, DType, Device, Reduction, Tensor, Unary, manual_seed, no_grad, profile,
};

on_every_device!(
    random_graphs_match_unfused_ones,
    rows_of_every_length_match,
    arrays_that_lie_across_each_other_match,
    the_parts_of_a_join_share_a_loop,
    layer_norm_is_one_loop_each_way,
    a_bias_is_summed_by_the_loop_that_transposes_its_gradient,
    a_costly_value_that_is_folded_both_ways_is_worked_out_once,
    a_result_does_not_see_later_changes,
    a_long_chain_is_cut,
    a_tie_is_found_again_in_the_gradient,
    a_pending_result_can_change_device,
);
on_every_launcher!(a_product_takes_over_its_bias_and_relu);

const UNARY: [Unary; 15] = [
    Unary::Affine(0.7, -0.3),
    Unary::Pow(2.0),
    Unary::Pow(3.0),
    Unary::Clamp(-0.5, 0.8),
    Unary::LeakyRelu(0.1),
    Unary::Relu,
    Unary::Sigmoid,
    Unary::Tanh,
    Unary::Softplus,
    Unary::Exp,
    Unary::Sin,
    Unary::Cos,
    Unary::Abs,
    Unary::Erf,
    Unary::AbsPow(1.5),
];

/// A program of operations that is drawn as it runs.
struct Graph {
    random: Rng,
    values: Vec<Tensor>,
    parameters: Vec<Tensor>,
}

impl Graph {
    fn any(&mut self) -> Tensor {
        // Recent values are likelier, which makes chains.
        let [a, b] = [(); 2].map(|()| self.random.usize(..self.values.len()));
        self.values[if self.random.bool() { self.values.len() - 1 } else { a.max(b) }].clone()
    }

    fn parameter(&mut self, shape: &[usize]) -> Result<Tensor> {
        let values =
            Vec::from_iter((0..shape.iter().product()).map(|_| 2.0 * self.random.f32() - 1.0));
        self.parameters.push(Tensor::from_vec(values, shape)?.param()?);
        Ok(self.parameters[self.parameters.len() - 1].clone())
    }

    /// Something that stretches to the shape of `x`.
    fn partner(&mut self, x: &Tensor) -> Result<Tensor> {
        let known: Vec<&Tensor> =
            self.values.iter().filter(|y| y.expand(x.shape()).is_ok()).collect();
        if self.random.u8(..3) > 0 {
            return Ok(self.random.choice(known).unwrap_or(x).clone());
        }
        let sizes = x.shape()[self.random.usize(..=x.rank())..].iter();
        let shape: Vec<usize> =
            sizes.map(|&size| if self.random.u8(..4) == 0 { 1 } else { size }).collect();
        self.parameter(&shape)
    }

    fn grow(&mut self) -> Result<()> {
        let x = self.any();
        let x = if x.rank() == 0 { x.unsqueeze(0)? } else { x };
        let axis = self.random.usize(..x.rank());
        let (size, axis) = (x.shape()[axis], axis as isize);
        let along = if self.random.bool() { -1 } else { axis };
        let y = match self.random.u8(..20) {
            0..=2 => x.tanh()?.unary(UNARY[self.random.usize(..UNARY.len())])?,
            3..=6 => {
                let functions = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Maximum];
                x.binary(functions[self.random.usize(..4)], &self.partner(&x)?)?
            }
            7 => x.div(&self.partner(&x)?.powf(2.0)?.affine(1.0, 1.0)?.sqrt()?)?,
            8 => x.with_number(Binary::Greater, 0.123)?.choose(&x, &self.partner(&x)?)?,
            9 => x.sub(&x.mean_along(Some(along), true)?)?,
            10 => {
                let how = [Reduction::Sum, Reduction::Max, Reduction::Min][self.random.usize(..3)];
                let along = Some(along).filter(|_| self.random.u8(..5) > 0);
                x.reduce(how, along, self.random.bool())?.tanh()?
            }
            11 if self.random.bool() => x.softmax(along)?,
            11 => x.log_softmax(along)?,
            12 => x.transpose(axis, -1)?,
            13 => {
                let divisors = (1..=x.numel()).filter(|&d| x.numel().is_multiple_of(d));
                let rows = self.random.choice(divisors.collect::<Vec<_>>()).unwrap_or(1);
                x.reshape(&[rows, x.numel() / rows])?
            }
            14 => x.slice(axis, self.random.usize(..size), size, self.random.usize(1..3))?,
            15 if size > 1 => x.narrow(axis, 1, size - 1)?.mul(&x.narrow(axis, 0, size - 1)?)?,
            16 if x.numel() < 300 => Tensor::cat(&[x.neg()?, x], axis)?,
            17 if x.shape()[x.rank() - 1] < 50 => {
                let weight = self.parameter(&[4, x.shape()[x.rank() - 1]])?;
                let bias = self.parameter(&[4])?;
                match self.random.bool() {
                    true => x.linear(&weight, Some(&bias), self.random.bool())?,
                    false => x.matmul(&weight.t()?)?.add(&bias)?.relu()?,
                }
            }
            18 if x.rank() == 2 && x.numel() < 300 && self.random.bool() => {
                let ids =
                    Tensor::randint(0, x.shape()[0] as i64, &[self.random.usize(1..4), size])?;
                x.embedding(&ids, None, None, RowUpdate::Dense)?
            }
            18 => x.dropout(0.25)?,
            _ => {
                // A buffer is read, and overwritten in part before the result is asked for.
                let buffer = x.duplicate()?;
                let read = buffer.mul(&x.detach())?.tanh()?;
                buffer.narrow(axis, 0, 1)?.assign(&read.narrow(axis, size - 1, 1)?.neg()?)?;
                x.add(&read)?.add(&buffer)?
            }
        };
        self.values.push(y);
        Ok(())
    }
}

/// All the values and gradients of a random graph, of which some are read before `backward`, some
/// after it, and some after the parameters have changed.
fn run_graph(seed: u64) -> Result<Vec<Vec<f32>>> {
    manual_seed(seed);
    let mut graph =
        Graph { random: Rng::with_seed(seed), values: Vec::new(), parameters: Vec::new() };
    let sizes = [1, 2, 3, 4, 5, 8, 12];
    let shape =
        Vec::from_iter((0..graph.random.usize(2..=3)).map(|_| sizes[graph.random.usize(..7)]));
    let first = graph.parameter(&shape)?;
    graph.values.push(first);
    let mut read = Vec::new();
    for _ in 0..12 {
        graph.grow()?;
        match graph.random.u8(..12) {
            0 => read.push(graph.any().to_vec()?),
            // A value that nothing holds need not be stored.
            1..=5 => drop(graph.values.remove(graph.values.len() - 2)),
            _ => {}
        }
    }
    let (a, b) = (graph.any(), graph.any());
    a.unary(Unary::Sin)?.sum()?.add(&b.powf(2.0)?.mean()?)?.backward()?;
    for tensor in graph.parameters.iter().chain(&graph.values) {
        read.extend(tensor.grad()?.map(|grad| grad.to_vec()).transpose()?);
    }
    no_grad(|| graph.parameters.iter().try_for_each(|own| own.assign(&own.affine(2.0, 1.0)?)))?;
    graph
        .values
        .iter()
        .rev()
        .try_for_each(|value| value.to_vec().map(|values| read.push(values)))?;
    Ok(read)
}

#[track_caller]
fn assert_all_close(actual: &[Vec<f32>], expected: &[Vec<f32>], case: &str) {
    assert_eq!(actual.len(), expected.len(), "{case}");
    for (k, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let allowed = 2e-4 * expected.iter().fold(1.0, |most, x| x.abs().max(most));
        let is_close = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() <= allowed);
        assert!(
            is_close && actual.len() == expected.len(),
            "{case}, result {k}: {actual:?} is not {expected:?}"
        );
    }
}

/// `LEARN_SEEDS=N` tries N graphs.
fn random_graphs_match_unfused_ones() -> Result<()> {
    let usual = if matches!(Device::current(), Device::Cpu) { 400 } else { 16 };
    for seed in 0..std::env::var("LEARN_SEEDS").map_or(Ok(usual), |count| count.parse())? {
        let expected = Device::Cpu.scope(|| unfused(|| run_graph(seed)))?;
        let actual = if seed % 2 == 0 { run_graph(seed) } else { fused(|| run_graph(seed)) };
        assert_all_close(&actual?, &expected, &format!("seed {seed}"));
    }
    Ok(())
}

fn layer_norm(x: &Tensor, gain: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let centred = x.sub(&x.mean_along(Some(-1), true)?)?;
    let variance = centred.mul(&centred)?.mean_along(Some(-1), true)?;
    centred.div(&variance.affine(1.0, 1e-5)?.sqrt()?)?.mul(gain)?.add(bias)
}

/// These shapes reach each way of sharing a row among threads, and totals in one part and in many.
fn rows_of_every_length_match() -> Result<()> {
    let mut shapes = vec![[300, 3], [5, 36], [3, 130], [2, 1028], [1, 4099], [1, 20_000]];
    if Device::current().name() != "sim" {
        shapes.extend([
            [70_000, 2],
            [3000, 384],
            [700, 1001],
            [70, 9000],
            [64, 20_000],
            [1, 20_011],
        ]);
    }
    for [rows, columns] in shapes {
        let run = || {
            manual_seed(1);
            let draw = |shape: &[usize]| Tensor::randn(shape)?.param();
            let all = [draw(&[rows, columns])?, draw(&[columns])?, draw(&[columns])?];
            let y = layer_norm(
                &all[0].add(&Tensor::counting(columns)?.unary(Unary::Sqrt)?.affine(9.0, 0.0)?)?,
                &all[1],
                &all[2],
            )?;
            let extremes = y.reduce(Reduction::Max, Some(0), false)?;
            let loss = y.tanh()?.add(&all[2])?.powf(2.0)?.sum()?;
            loss.backward()?;
            let gradients = all.iter().filter_map(|own| own.grad().transpose());
            gradients
                .chain([y, extremes, loss].map(Ok))
                .map(|x| x?.to_vec())
                .collect::<Result<Vec<_>>>()
        };
        assert_all_close(
            &run()?,
            &Device::Cpu.scope(|| unfused(run))?,
            &format!("{rows}×{columns}"),
        );
    }
    Ok(())
}

/// Norms of channels-last pictures, over groups of channels, over all pixels and over all channels.
fn arrays_that_lie_across_each_other_match() -> Result<()> {
    let mut shapes = vec![[2, 4, 8, 4], [1, 3, 5, 6]];
    if Device::current().name() != "sim" {
        shapes.extend([[130, 8, 8, 64], [3, 64, 48, 32], [600, 3, 5, 18]]);
    }
    for [images, height, width, channels] in shapes {
        let run = || {
            manual_seed(1);
            let pixels = Tensor::randn(&[images, height, width, channels])?.param()?;
            let gain = Tensor::randn(&[channels, 1, 1])?.param()?;
            let x = pixels.permute(&[0, 3, 1, 2])?;
            let mut y = x.clone();
            for shape in [[images, 2, x.numel() / images / 2], [images, channels, height * width]] {
                let rows = y.reshape(&shape)?;
                let centred = rows.sub(&rows.mean_along(Some(-1), true)?)?;
                y = centred.reshape(x.shape())?.mul(&gain)?.tanh()?.add(&x)?;
            }
            let y = Tensor::cat(&[x, y.softmax(1)?], 1)?;
            y.unary(Unary::Sin)?.sum()?.backward()?;
            [pixels.grad()?.unwrap(), gain.grad()?.unwrap(), y].iter().map(Tensor::to_vec).collect()
        };
        let expected: Result<Vec<_>> = Device::Cpu.scope(|| unfused(run));
        assert_all_close(&run()?, &expected?, &format!("{images}×{channels}×{height}×{width}"));
    }
    Ok(())
}

fn the_parts_of_a_join_share_a_loop() -> Result<()> {
    let x = Tensor::counting(48)?.reshape(&[3, 16])?.param()?;
    let whole = x.narrow(0, 0, 3)?;
    let (a, b) = (whole.narrow(1, 0, 8)?, whole.narrow(1, 8, 8)?);
    let mut joined = None;
    let ran = loops(|| Tensor::cat(&[a.sub(&b)?, a.add(&b)?], 1).map(|all| joined = Some(all)))?;
    assert_eq!((ran.len(), &joined.unwrap().to_vec()?[7..10]), (1, &[-8.0, 8.0, 10.0][..]));
    Ok(())
}

/// What some work runs, without the fills and copies of single numbers.
fn loops(work: impl FnOnce() -> Result<()>) -> Result<Vec<profile::Entry>> {
    let mut entries = profile::take(work)?;
    entries.retain(|entry| entry.bytes > 8);
    Ok(entries)
}

fn layer_norm_is_one_loop_each_way() -> Result<()> {
    let draw = |shape: &[usize]| Tensor::randn(shape)?.param();
    let (x, change, gain, bias) =
        (draw(&[2, 3, 16])?, draw(&[2, 3, 16])?, draw(&[16])?, draw(&[16])?);
    let (sum, weights) = (x.add(&change)?.computed()?, Tensor::randn(&[2, 3, 16])?);
    let mut y = None;
    let forward = loops(|| layer_norm(&sum, &gain, &bias)?.computed().map(|out| y = Some(out)))?;
    // It reads the input, the gain and the bias, and writes the output and two numbers a row.
    // The CPU also keeps each mean's divisor in memory.
    assert_eq!(forward.len(), 1);
    assert!((0..=2).contains(&(forward[0].bytes / 4 - (96 + 32 + 96 + 12))));

    change.set_frozen(true);
    let loss = y.unwrap().mul(&weights)?.sum()?.computed()?;
    let backward = loops(|| loss.backward())?;
    assert_eq!(backward.len(), 1, "the sums for the gain and the bias go along");
    Ok(())
}

fn a_bias_is_summed_by_the_loop_that_transposes_its_gradient() -> Result<()> {
    let (x, bias) = (Tensor::randn(&[2, 3, 5, 4])?.param()?, Tensor::zeros(&[12])?.param()?);
    let weights = Tensor::randn(&[10, 12])?;
    let rows = x.matmul(&Tensor::randn(&[2, 3, 4, 4])?)?.transpose(1, 2)?.reshape(&[10, 12])?;
    let loss = rows.add(&bias)?.mul(&weights)?.sum()?.computed()?;
    let ran = loops(|| loss.backward_to_parameters().map(drop))?;
    assert_eq!(ran.iter().filter(|entry| entry.what.contains("mul")).count(), 1);
    let expected = weights.reduce(Reduction::Sum, Some(0), false)?;
    assert_close(&bias.grad()?.unwrap().to_vec()?, &expected.to_vec()?, 1e-5);
    Ok(())
}

fn a_costly_value_that_is_folded_both_ways_is_worked_out_once() -> Result<()> {
    let x = Tensor::randn(&[12, 16])?.param()?;
    let sums = |order: [isize; 2]| {
        let y = (0..12).try_fold(x.clone(), |y, _| y.tanh())?;
        let sums = order.map(|axis| y.reduce(Reduction::Sum, Some(axis), false));
        sums.into_iter().map(|sum| sum?.to_vec()).collect::<Result<Vec<_>>>()
    };
    for order in [[0, 1], [1, 0]] {
        let mut found = Vec::new();
        let ran = loops(|| sums(order).map(|sums| found = sums))?;
        assert_eq!(ran.iter().filter(|entry| entry.what.contains("tanh")).count(), 1);
        assert_close(&found.concat(), &unfused(|| sums(order))?.concat(), 1e-5);
    }
    Ok(())
}

fn a_product_takes_over_its_bias_and_relu() -> Result<()> {
    let x = Tensor::from_vec([1.0, 2.0, 3.0, 4.0], &[2, 2])?;
    let (w, b) = (x.param()?, Tensor::from_vec([-8.0, 1.0], &[2])?.param()?);
    let mut values = Vec::new();
    let ran = loops(|| {
        let y = x.matmul(&w)?.add(&b)?.relu()?;
        y.to_vec().map(|all| values = all)
    })?;
    assert_eq!(values, [0.0, 11.0, 7.0, 23.0]);
    assert_eq!(Vec::from_iter(ran.iter().map(|entry| &entry.what)), ["f32 product + bias + relu"]);
    Ok(())
}

fn a_result_does_not_see_later_changes() -> Result<()> {
    let x = Tensor::counting(400)?.param()?;
    // The first makes the change copy `x`. The second is small, so the change computes it.
    let all = x.affine(2.0, 0.0)?;
    x.assign(&x.neg()?)?;
    let (few, flipped) =
        (x.narrow(0, 1, 9)?.affine(3.0, 0.0)?.sum()?, all.reshape(&[20, 20])?.t()?.neg()?);
    x.copy_from(&[7.0; 400])?;
    all.narrow(0, 20, 1)?.assign(&Tensor::scalar(5.0)?)?;
    assert_eq!([few.item()?, flipped.to_vec()?[1]], [-135.0, -40.0]);
    assert_eq!(all.to_vec()?[19..22], [38.0, 5.0, 42.0]);
    Ok(())
}

fn a_long_chain_is_cut() -> Result<()> {
    let mut total = Tensor::zeros(&[8])?.param()?;
    for _ in 0..500 {
        total = total.add(&Tensor::from_vec([1.0; 8], &[8])?)?.affine(1.0, 1.0)?;
        assert!(total.storage.recipe().is_some_and(|recipe| recipe.depth <= 50));
    }
    assert_eq!(total.to_vec()?, [1000.0; 8]);
    Ok(())
}

/// The gradient of a maximum works its input out again, and must get the very same numbers.
fn a_tie_is_found_again_in_the_gradient() -> Result<()> {
    let (x, shift) = (Tensor::randn(&[40, 24])?, Tensor::zeros(&[24])?.param()?);
    let y = x.mul(&x)?.add(&x.exp()?)?.div(&x.tanh()?)?.add(&shift)?.cast(DType::F32)?;
    y.reduce(Reduction::Max, Some(1), false)?.sum()?.backward()?;
    assert_close(&[shift.grad()?.unwrap().sum()?.item()?], &[40.0], 0.0);
    Ok(())
}

fn a_pending_result_can_change_device() -> Result<()> {
    let x = Tensor::counting(16)?.param()?;
    let y = x.affine(2.0, 0.0)?;
    let sum = Device::Cpu.scope(|| unfused(|| x.add(&y)))?;
    assert_eq!(sum.to_vec()?[5], 15.0);
    Ok(())
}
