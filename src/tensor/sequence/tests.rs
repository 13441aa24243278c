//! Every operation on sentences: its values, its gradients, and its blindness to padding.

use anyhow::Result;

use super::{Cell, Direction, Filters, Recurrence, RowUpdate};
use crate::tensor::testing::{assert_close, check_gradients, on_every_device, run_on, spread_out};
use crate::tensor::{DType, Device, DeviceChoice, Tensor};

on_every_device!(
    lengths_end_at_the_last_word,
    cells_follow_their_formulas,
    cells_have_right_gradients_and_ignore_padding,
    convolution_centres_each_filter,
    convolution_has_right_gradients_and_ignores_padding,
    max_over_time_sees_only_words,
    attention_weighs_only_words,
    every_row_update_gives_the_same_gradient,
    a_common_word_gets_all_of_its_gradients,
    top_k_ranks_ties_and_nan,
    bad_shapes_and_lengths_are_named,
);

/// A full sentence, a missing one, a single word and a part-filled one.
const LENGTHS: [f32; 4] = [3.0, 0.0, 1.0, 2.0];
const CELLS: [Cell; 3] = [Cell::Rnn, Cell::Lstm, Cell::Gru];

fn vector(values: &[f32]) -> Result<Tensor> {
    Tensor::from_vec(values, &[values.len()])
}

fn small(shape: &[usize]) -> Result<Tensor> {
    Tensor::uniform(shape, -0.8, 0.8)
}

/// Checks gradients by finite differences. Then fills the padding of the first `batches` inputs
/// with NaN, and requires every bit of the result and of each gradient to stay as it was.
fn check(
    inputs: &[Tensor],
    batches: usize,
    operation: impl Fn(&[Tensor], &Tensor) -> Result<Tensor>,
) -> Result<()> {
    check_gradients(inputs, |inputs| operation(inputs, &vector(&LENGTHS)?))?;
    let lengths = vector(&LENGTHS)?;
    let run = |poison: bool| -> Result<Vec<Vec<f32>>> {
        let prepare = |(k, input): (usize, &Tensor)| match poison && k < batches {
            true => input.fill_padding(&lengths, f32::NAN)?.param(),
            false => input.param(),
        };
        let params = inputs.iter().enumerate().map(prepare).collect::<Result<Vec<_>>>()?;
        assert_eq!(params[0].to_vec()?.iter().any(|value| value.is_nan()), poison);
        let out = operation(&params, &lengths)?;
        out.mul(&out)?.sum()?.backward()?;
        let grads = params.iter().map(|param| param.grad()?.expect("a gradient").to_vec());
        [out.to_vec()].into_iter().chain(grads).collect()
    };
    assert_eq!(run(true)?, run(false)?);
    Ok(())
}

fn lengths_end_at_the_last_word() -> Result<()> {
    let nan = f32::NAN;
    let ids = Tensor::from_vec([5., 6., 7., 0., 0., 0., 4., nan, nan, 0., 9., 0.], &[4, 3])?;
    let lengths = ids.sentence_lengths()?;
    assert_eq!(lengths.to_vec()?, LENGTHS);
    let filled = ids.fill_padding(&lengths, -1.0)?.to_vec()?;
    assert_eq!(filled, [5., 6., 7., -1., -1., -1., 4., -1., -1., 0., 9., -1.]);
    Ok(())
}

/// A batch of 2 features, a starting state of 3 units, and the cell's four parameters.
fn cell_inputs(cell: Cell) -> Result<Vec<Tensor>> {
    let gates = cell.gates() * 3;
    let shapes: [&[usize]; 6] =
        [&[4, 3, 2], &[cell.states(), 4, 3], &[gates, 2], &[gates, 3], &[gates], &[gates]];
    shapes.into_iter().map(small).collect()
}

fn recurrence(cell: Cell, inputs: &[Tensor]) -> Recurrence {
    let [weight_ih, weight_hh, bias_ih, bias_hh] = [2, 3, 4, 5].map(|k| inputs[k].clone());
    Recurrence { cell, weight_ih, weight_hh, bias_ih, bias_hh }
}

/// One step from plain tensor operations, as PyTorch's manual gives it.
fn step_by_formula(r: &Recurrence, x: &Tensor, [h, c]: [Tensor; 2]) -> Result<[Tensor; 2]> {
    let from_x = x.linear(&r.weight_ih, Some(&r.bias_ih), false)?;
    let from_h = h.linear(&r.weight_hh, Some(&r.bias_hh), false)?;
    let part = |all: &Tensor, gate: usize| all.narrow(0, gate * 3, 3);
    let sum = |gate| part(&from_x, gate)?.add(&part(&from_h, gate)?);
    Ok(match r.cell {
        Cell::Rnn => [sum(0)?.tanh()?, c],
        Cell::Lstm => {
            let c = sum(1)?.sigmoid()?.mul(&c)?.add(&sum(0)?.sigmoid()?.mul(&sum(2)?.tanh()?)?)?;
            [sum(3)?.sigmoid()?.mul(&c.tanh()?)?, c]
        }
        Cell::Gru => {
            let new =
                part(&from_x, 2)?.add(&sum(0)?.sigmoid()?.mul(&part(&from_h, 2)?)?)?.tanh()?;
            [new.add(&sum(1)?.sigmoid()?.mul(&h.sub(&new)?)?)?, c]
        }
    })
}

fn cells_follow_their_formulas() -> Result<()> {
    for (cell, direction) in
        CELLS.into_iter().flat_map(|c| [(c, Direction::Forward), (c, Direction::Backward)])
    {
        let inputs = cell_inputs(cell)?;
        let (r, x, start) = (recurrence(cell, &inputs), &inputs[0], &inputs[1]);
        let (outputs, last) = r.run(x, Some(&vector(&LENGTHS)?), Some(start), direction)?;
        for (sentence, length) in (0..).zip(LENGTHS.map(|length| length as isize)) {
            let own = |states: &Tensor, k: isize| states.select(0, k)?.select(0, sentence);
            let (mut state, mut expected) = ([own(start, 0)?, own(start, -1)?], vec![0.0; 9]);
            for step in 0..length {
                let word = if direction == Direction::Forward { step } else { length - 1 - step };
                state = step_by_formula(&r, &x.select(0, sentence)?.select(0, word)?, state)?;
                expected[word as usize * 3..][..3].copy_from_slice(&state[0].to_vec()?);
            }
            assert_close(&outputs.select(0, sentence)?.to_vec()?, &expected, 1e-5);
            for (k, expected) in (0..).zip(&state[..cell.states()]) {
                assert_close(&own(&last, k)?.to_vec()?, &expected.to_vec()?, 1e-5);
            }
        }
    }
    Ok(())
}

fn cells_have_right_gradients_and_ignore_padding() -> Result<()> {
    for (cell, direction) in
        CELLS.into_iter().flat_map(|c| [(c, Direction::Forward), (c, Direction::Backward)])
    {
        check(&cell_inputs(cell)?, 1, |inputs, lengths| {
            let (outputs, last) = recurrence(cell, inputs).run(
                &inputs[0],
                Some(lengths),
                Some(&inputs[1]),
                direction,
            )?;
            Tensor::cat(&[outputs.flatten(0, -1)?, last.flatten(0, -1)?], 0)
        })?;
    }
    Ok(())
}

/// The sizes leave part-filled tiles along both sides, and a part-filled last piece of each row.
#[test]
fn fused_steps_agree_with_separate_ones() -> Result<()> {
    run_on(DeviceChoice::Sim, || compare_fused_steps(&[[5, 20]]))?;
    run_on(DeviceChoice::Gpu, || compare_fused_steps(&[[1, 4], [37, 44], [64, 204]]))
}

fn compare_fused_steps(sizes: &[[usize; 2]]) -> Result<()> {
    for (cell, [sentences, width]) in
        CELLS.into_iter().flat_map(|cell| sizes.iter().map(move |&size| (cell, size)))
    {
        let gates = cell.gates() * width;
        let state = [cell.states(), sentences, width];
        let shapes: [&[usize]; 6] =
            [&[sentences, 5, 2], &state, &[gates, 2], &[gates, width], &[gates], &[gates]];
        let mut inputs = shapes.into_iter().map(small).collect::<Result<Vec<_>>>()?;
        inputs[3] = inputs[3].affine(1.0 / (width as f32).sqrt(), 0.0)?;
        let lengths = Tensor::randint(0, 6, &[sentences])?;
        let results = || -> Result<Vec<Vec<f32>>> {
            let params = inputs.iter().map(Tensor::param).collect::<Result<Vec<_>>>()?;
            let (x, start, r) = (&params[0], &params[1], recurrence(cell, &params));
            let (outputs, last) = r.run(x, Some(&lengths), Some(start), Direction::Forward)?;
            outputs.powf(2.0)?.sum()?.add(&last.sum()?)?.backward()?;
            let grads = params.iter().map(|param| param.grad()?.expect("a gradient").to_vec());
            [outputs.to_vec(), last.to_vec()].into_iter().chain(grads).collect()
        };
        for (fused, exact) in crate::tensor::Precision::Tf32.scope(results)?.iter().zip(results()?)
        {
            // TF32 errs in proportion to the terms of a sum, not to its result.
            let size = exact.iter().fold(1.0, |size: f32, value| size.max(value.abs()));
            let scaled = |values: &[f32]| values.iter().map(|v| v / size).collect::<Vec<_>>();
            assert_close(&scaled(fused), &scaled(&exact), 5e-3);
        }
    }
    Ok(())
}

fn convolution_centres_each_filter() -> Result<()> {
    let bank = |taps: &[f32], bias: f32| -> Result<Filters> {
        Ok(Filters { weight: Tensor::from_vec(taps, &[1, 1, taps.len()])?, bias: vector(&[bias])? })
    };
    let banks = [bank(&[1., 10.], 0.5)?, bank(&[1., 10., 100.], 0.0)?];
    let x = Tensor::from_vec([1., 2., 3., 4., 5., 6.], &[2, 3, 1])?;
    let y = x.conv1d(&banks, Some(&vector(&[3., 1.])?))?;
    assert_eq!(y.to_vec()?, [21.5, 210., 32.5, 321., 3.5, 32., 4.5, 40., 0., 0., 0., 0.]);

    // More banks than one launch takes.
    let many = (1..=10).map(|k| bank(&[k as f32], 0.0)).collect::<Result<Vec<_>>>()?;
    let expected = x.mul(&Tensor::arange(1.0, 11.0, 1.0)?)?;
    assert_eq!(x.conv1d(&many, None)?.to_vec()?, expected.to_vec()?);
    Ok(())
}

fn convolution_has_right_gradients_and_ignores_padding() -> Result<()> {
    let shapes: [&[usize]; 7] = [&[4, 3, 2], &[2, 2, 2], &[2], &[3, 2, 5], &[3], &[1, 2, 1], &[1]];
    check(&shapes.into_iter().map(small).collect::<Result<Vec<_>>>()?, 1, |inputs, lengths| {
        let bank = |pair: &[Tensor]| Filters { weight: pair[0].clone(), bias: pair[1].clone() };
        inputs[0].conv1d(&inputs[1..].chunks(2).map(bank).collect::<Vec<_>>(), Some(lengths))
    })
}

fn max_over_time_sees_only_words() -> Result<()> {
    let x = Tensor::from_vec([-3., -1., -2., 9., 9., 9., -5., 9., 9., 1., 2., 9.], &[4, 3, 1])?;
    assert_eq!(x.max_over_time(Some(&vector(&LENGTHS)?), false)?.to_vec()?, [-1., 0., -5., 2.]);
    assert_eq!(x.max_over_time(None, false)?.to_vec()?, [-1., 9., 9., 9.]);
    assert_eq!(x.max_over_time(Some(&vector(&LENGTHS)?), true)?.to_vec()?, [0., 0., 0., 2.]);
    for relu in [false, true] {
        check(&[spread_out(&[4, 3, 5])?], 1, |x, lengths| x[0].max_over_time(Some(lengths), relu))?;
    }
    Ok(())
}

fn attention_weighs_only_words() -> Result<()> {
    let memory = Tensor::from_vec([0., 3f32.ln(), 99.], &[1, 3, 1])?;
    let attended = Tensor::ones(&[1, 1, 1])?.attention(None, &memory, Some(&vector(&[2.])?))?;
    assert_close(&attended.weights.to_vec()?, &[0.25, 0.75, 0.0], 1e-6);
    assert_close(&attended.context.to_vec()?, &[0.75 * 3f32.ln()], 1e-6);
    check(&[small(&[4, 3, 2])?, small(&[4, 3, 2])?], 2, |inputs, lengths| {
        let attended = inputs[0].attention(Some(lengths), &inputs[1], Some(lengths))?;
        Tensor::cat(&[attended.context, attended.weights], 2)
    })
}

fn every_row_update_gives_the_same_gradient() -> Result<()> {
    let (rows, width, lengths) = (50, 35, vector(&[40., 0., 7.])?);
    let ids = Tensor::randint(0, 20, &[3, 40])?.fill_padding(&lengths, f32::NAN)?;
    let (table, weights) = (small(&[rows, width])?.param()?, small(&[3, 40, width])?);
    let (mut expected, mut looked_up) = (vec![0.0; rows * width], vec![0.0; weights.numel()]);
    let (values, slopes) = (table.to_vec()?, weights.to_vec()?);
    for (place, id) in ids.to_vec()?.into_iter().enumerate().filter(|(_, id)| !id.is_nan()) {
        for k in 0..width {
            expected[id as usize * width + k] += slopes[place * width + k];
            looked_up[place * width + k] = values[id as usize * width + k];
        }
    }
    let used = expected.chunks(width).filter(|row| row[0] != 0.0).count();
    for update in [RowUpdate::Dense, RowUpdate::Ordered, RowUpdate::Hashed] {
        table.zero_grad();
        let vectors = table.embedding(&ids, Some(&lengths), None, update)?;
        assert_eq!(vectors.to_vec()?, looked_up);
        vectors.mul(&weights)?.sum()?.backward()?;
        let touched = table.row_grad().map(|grad| grad.rows.to_vec()).transpose()?;
        let touched = touched.map(|rows| rows.iter().filter(|&&row| row >= 0.0).count());
        assert_eq!(touched, (update != RowUpdate::Dense).then_some(used));
        // A fixed order of addition gives the very same bits as the loop above.
        let tolerance = if update == RowUpdate::Hashed { 1e-5 } else { 0.0 };
        assert_close(&table.grad()?.expect("a gradient").to_vec()?, &expected, tolerance);

        let small = Tensor::from_vec([5.0, 6.0, 7.0], &[3, 1])?.param()?;
        let ids = Tensor::from_vec([2.0, 0.0, 1.0, 0.0, 2.0, 2.0], &[2, 3])?;
        let lengths = ids.lengths_before(2)?;
        assert_eq!(lengths.to_vec()?, [3.0, 1.0]);
        let vectors = small.embedding(&ids, Some(&lengths), Some(2), update)?;
        assert_eq!(vectors.to_vec()?, [7.0, 5.0, 6.0, 5.0, 7.0, 7.0]);
        vectors.sum()?.backward()?;
        assert_eq!(small.grad()?.expect("a gradient").to_vec()?, [2.0, 1.0, 0.0]);
    }
    Ok(())
}

/// Whole numbers add up exactly in any order. The first count is too small to be sorted.
fn a_common_word_gets_all_of_its_gradients() -> Result<()> {
    for (places, width) in [(60, 3), (150, 1), (150, 6), (150, 130)] {
        let ids = Tensor::rand(&[places])?.powf(4.0)?.affine(9.0, 0.0)?.cast(DType::I64)?;
        let slopes = Tensor::randint(-9, 9, &[places, width])?.float()?;
        let gradient = |update| {
            let table = Tensor::zeros(&[9, width])?.param()?;
            table.embedding(&ids, None, Some(1), update)?.mul(&slopes)?.sum()?.backward()?;
            table.grad()?.expect("a gradient").to_vec()
        };
        let expected = Device::Cpu.scope(|| gradient(RowUpdate::Dense))?;
        assert_eq!(
            [gradient(RowUpdate::Dense)?, gradient(RowUpdate::Ordered)?],
            [&expected[..]; 2]
        );
    }
    Ok(())
}

fn top_k_ranks_ties_and_nan() -> Result<()> {
    let mut values = vec![f32::NAN; 600];
    (values[299], values[5], values[261], values[310]) = (2.0, 1.0, 1.0, -4.0);
    let (best, positions) = Tensor::from_vec(values, &[2, 300])?.top_k(3)?;
    assert_eq!(best.to_vec()?, [2., 1., 1., -4., f32::NEG_INFINITY, f32::NEG_INFINITY]);
    assert_eq!(positions.to_vec()?, [299., 5., 261., 10., 0., 1.]);
    Ok(())
}

fn bad_shapes_and_lengths_are_named() -> Result<()> {
    let x = small(&[2, 3, 4])?;
    let lstm = recurrence(Cell::Lstm, &cell_inputs(Cell::Lstm)?);
    let cases = [
        (x.max_over_time(Some(&vector(&[1., 4.])?), false).err(), "got length 4"),
        (x.max_over_time(Some(&vector(&[1.])?), false).err(), "one length for each sentence"),
        (small(&[2, 0, 4])?.max_over_time(None, false).err(), "empty tensor"),
        (lstm.run(&x, None, None, Direction::Forward).err(), "must have 2 features"),
        (
            small(&[5, 2])?.embedding(&vector(&[5.])?, None, None, RowUpdate::Dense).err(),
            "got id 5",
        ),
        (x.attention(None, &small(&[2, 3, 5])?, None).err(), "[2, 3, 5]"),
    ];
    for (error, expected) in cases {
        let message = error.expect(expected).to_string();
        assert!(message.contains(expected), "{message}");
    }
    Ok(())
}
