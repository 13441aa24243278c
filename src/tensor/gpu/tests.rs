//! Steps as lists: when a graph is recorded, reused and updated, and that it makes no difference.

use std::rc::Rc;

use anyhow::{Result, bail};

use super::graphs::{Counts, MOST_GRAPHS};
use super::list::MOST_COMMANDS;
use super::simulated::Simulated;
use super::{Accelerator, Replayer, ScriptLoop};
use crate::tensor::testing::on_every_launcher;
use crate::tensor::{Device, Tensor};

on_every_launcher!(
    an_equal_list_reuses_its_graph,
    a_changing_number_is_an_input,
    a_change_of_sign_at_zero_is_a_change,
    the_hosts_data_is_an_input,
    each_of_a_few_lists_keeps_its_graph,
    a_product_that_keeps_moving_is_left_out_of_the_graphs,
    a_product_of_other_tensors_is_another_list,
    tensors_that_outlive_their_step_keep_their_values,
    reading_a_value_cuts_the_list_in_two,
    new_addresses_that_need_another_order_get_one,
    a_failed_step_has_done_what_came_before,
    a_known_step_is_not_listed_again,
    a_step_that_reads_or_leaves_something_is_always_listed,
    kinds_that_share_a_graph_get_their_own_inputs,
    a_bad_index_is_reported_before_anything_is_read,
    graphs_in_use_are_not_replaced,
    memory_of_past_shapes_is_given_back_with_its_graphs,
    a_very_long_step_is_run_in_parts,
    random_steps_match_unlisted_ones,
);

const STEPS: usize = 12;

fn accelerator() -> Rc<Accelerator> {
    let Device::Cuda(gpu) = Device::current() else { unreachable!("the CPU has no launcher") };
    gpu
}

fn replayer() -> Replayer<usize> {
    Replayer::new(accelerator())
}

/// Runs steps as a script's loop does, if each calls `backward`.
pub(super) fn as_turns(steps: usize, mut step: impl FnMut(usize) -> Result<()>) -> Result<()> {
    let mut turns = ScriptLoop::new(accelerator(), 0, Rc::new(|| None));
    (0..steps).try_for_each(|number| {
        let mut result = Ok(());
        turns.turn(|| result = accelerator().differentiate(|| step(number))).and(result)
    })
}

fn vector(values: [f32; 2]) -> Result<Tensor> {
    Tensor::from_vec(values, &[2])
}

/// Runs `step` on a running total with and without lists, which must leave the same bits in it.
fn compare(steps: usize, step: impl Fn(usize, &Tensor) -> Result<Tensor>) -> Result<Counts> {
    let (listed, direct, mut replayer) = (vector([1.0, 2.0])?, vector([1.0, 2.0])?, replayer());
    let advance = |number, total: &Tensor| total.assign(&step(number, total)?.affine(0.5, 0.25)?);
    for number in 0..steps {
        replayer.run(|| advance(number, &listed))?;
    }
    (0..steps).try_for_each(|number| advance(number, &direct))?;
    let bits =
        |total: &Tensor| anyhow::Ok(Vec::from_iter(total.to_vec()?.iter().map(|x| x.to_bits())));
    assert_eq!(bits(&listed)?, bits(&direct)?);
    Ok(replayer.graphs.counts)
}

fn an_equal_list_reuses_its_graph() -> Result<()> {
    // The first step is not listed, and the second is new. A NaN among the arguments is no change.
    let counts = compare(STEPS, |_, total| total.keep(&Tensor::scalar(f32::NAN)?))?;
    assert_eq!(counts, Counts { lists: 11, replays: 10, recordings: 1, updates: 0 });
    Ok(())
}

fn a_changing_number_is_an_input() -> Result<()> {
    let counts = compare(STEPS, |number, total| total.affine(number as f32, 1.0))?;
    assert_eq!(counts, Counts { lists: 11, replays: 10, recordings: 1, updates: 9 });
    Ok(())
}

fn a_change_of_sign_at_zero_is_a_change() -> Result<()> {
    let counts = compare(STEPS, |number, total| {
        total.div(&Tensor::scalar(if number < 9 { 0.0 } else { -0.0 })?)?.tanh()
    })?;
    assert_eq!((counts.recordings, counts.updates), (1, 1));
    Ok(())
}

fn the_hosts_data_is_an_input() -> Result<()> {
    let counts = compare(STEPS, |number, total| {
        total.add(&vector([(number / 4) as f32, 1.0])?)?.mul(&vector([3.0, -1.0])?)
    })?;
    assert_eq!(counts, Counts { lists: 11, replays: 10, recordings: 1, updates: 2 });
    Ok(())
}

fn each_of_a_few_lists_keeps_its_graph() -> Result<()> {
    let counts = compare(2 * STEPS, |number, total| match number % 3 {
        0 => total.tanh(),
        1 => total.mul(total),
        _ => total.add(&total.sum()?),
    })?;
    assert_eq!(counts, Counts { lists: 23, replays: 20, recordings: 3, updates: 0 });
    Ok(())
}

fn a_product_of_other_tensors_is_another_list() -> Result<()> {
    let matrices = [Tensor::randn(&[2, 2])?, Tensor::randn(&[2, 2])?];
    let counts = compare(STEPS, |number, total| total.matmul(&matrices[number % 2]))?;
    assert_eq!(counts, Counts { lists: 11, replays: 9, recordings: 2, updates: 0 });
    Ok(())
}

fn a_product_that_keeps_moving_is_left_out_of_the_graphs() -> Result<()> {
    let rows = Tensor::randn(&[41, 2])?;
    let counts = compare(40, |number, total| {
        total.tanh()?.neg()?.exp()?.matmul(&rows.narrow(0, number, 2)?)?.tanh()?.neg()
    })?;
    // From the ninth step on there are three parts, of which the first and the last get graphs.
    assert_eq!(counts, Counts { lists: 7 + 3 * 32, replays: 2 * 31, recordings: 2, updates: 0 });
    Ok(())
}

#[test]
fn a_loop_fits_wherever_it_would_without_lists() {
    let run = |room, is_listed| {
        let gpu = Accelerator::new(Box::new(Simulated::with_room_for(room)), None, None);
        Device::Cuda(gpu.clone()).scope(|| {
            let mut kept = vec![vector([1.0, 2.0])?];
            let mut step = |_| {
                let first = kept[0].affine(0.5, 1.0)?;
                kept = vec![first.tanh()?.add(&Tensor::ones(&[3, 2])?)?.sum()?.mul(&first)?, first];
                Ok(())
            };
            if is_listed {
                as_turns(STEPS, step)?
            } else {
                (0..STEPS).try_for_each(&mut step)?
            }
            anyhow::Ok((kept[0].to_vec()?, gpu.turn_counts().replays))
        })
    };
    let least = (1..).find(|&room| run(room, false).is_ok()).unwrap();
    let (expected, _) = run(least, false).unwrap();
    let listed = Vec::from_iter((least..4 * least).map(|room| run(room, true).unwrap()));
    assert!(listed.iter().all(|(values, _)| *values == expected));
    assert!(listed[0].1 == 0 && listed[listed.len() - 1].1 > 0, "{listed:?}");
}

fn tensors_that_outlive_their_step_keep_their_values() -> Result<()> {
    let (mut latest, mut kept, mut replayer) = (vector([0.0, 100.0])?, Vec::new(), replayer());
    let identity = Tensor::from_vec([1.0, 0.0, 0.0, 1.0], &[2, 2])?;
    for _ in 0..STEPS {
        replayer.run(|| {
            latest = latest.affine(1.0, 1.0)?.neg()?.neg()?;
            kept.push(latest.matmul(&identity)?.narrow(0, 1, 1)?);
            Ok(())
        })?;
    }
    assert_eq!((replayer.graphs.counts.recordings, replayer.graphs.counts.replays), (1, 10));
    drop(replayer);
    // The run's memory has gone back to the pool, and these take it.
    let _others = (0..STEPS).map(|_| vector([-1.0; 2])).collect::<Result<Vec<_>>>()?;
    assert_eq!(latest.to_vec()?, [12.0, 112.0]);
    assert_eq!(Tensor::cat(&kept, 0)?.to_vec()?, Vec::from_iter((101..=112_u8).map(f32::from)));
    Ok(())
}

fn reading_a_value_cuts_the_list_in_two() -> Result<()> {
    let counts = compare(STEPS, |_, total| {
        let bent = total.tanh()?.neg()?;
        bent.affine(bent.sum()?.item()?, 1.0)
    })?;
    assert_eq!((counts.lists, counts.replays, counts.recordings), (22, 20, 2));
    Ok(())
}

fn new_addresses_that_need_another_order_get_one() -> Result<()> {
    let (first, second) = (vector([0.0; 2])?, vector([0.0; 2])?);
    let counts = compare(STEPS, |number, total| {
        first.assign(&total.tanh()?)?;
        // At first this need not wait for the line above.
        let read = if number < 6 { total } else { &first };
        second.assign(&read.exp()?)?;
        first.add(&second)
    })?;
    assert_eq!((counts.recordings, counts.replays), (2, 9));
    Ok(())
}

fn a_failed_step_has_done_what_came_before() -> Result<()> {
    let (total, mut replayer) = (Tensor::scalar(0.0)?, replayer());
    for _ in 0..STEPS {
        let result = replayer.run(|| {
            total.assign(&total.affine(1.0, 1.0)?.neg()?.neg()?)?;
            bail!("on purpose")
        });
        assert_eq!(result.unwrap_err().to_string(), "on purpose");
    }
    assert_eq!(total.item()?, 12.0);
    Ok(())
}

fn a_known_step_is_not_listed_again() -> Result<()> {
    let (total, mut calls, mut replayer) = (Tensor::scalar(0.0)?, 0, replayer());
    for amount in [1.0, 100.0] {
        for _ in 0..STEPS {
            replayer.repeat(&0, false, || {
                calls += 1;
                total.assign(&total.affine(1.0, amount)?.neg()?.neg()?)
            })?;
        }
        replayer.expect_changes();
    }
    // Unlisted, new, recorded and confirmed; then updated and confirmed.
    assert_eq!((total.item()?, calls, replayer.graphs.counts.recordings), (1212.0, 6, 1));
    Ok(())
}

fn a_step_that_reads_or_leaves_something_is_always_listed() -> Result<()> {
    for reads in [true, false] {
        let (x, mut kept, mut calls, mut replayer) =
            (vector([1.0, 2.0])?, Vec::new(), 0, replayer());
        for _ in 0..STEPS {
            replayer.repeat(&0, false, || {
                calls += 1;
                if reads {
                    x.to_vec()?;
                }
                let y = x.neg()?.neg()?.neg()?;
                kept.extend((!reads).then_some(y));
                Ok(())
            })?;
        }
        assert_eq!((calls, replayer.has_replayed()), (STEPS, true));
    }
    Ok(())
}

fn kinds_that_share_a_graph_get_their_own_inputs() -> Result<()> {
    let (total, mut replayer) = (Tensor::scalar(0.0)?, replayer());
    for kind in [1, 100, 1, 100].into_iter().flat_map(|kind| [kind; 6]) {
        replayer.repeat(&kind, false, || {
            total.assign(&total.affine(1.0, kind as f32)?.neg()?.neg()?)
        })?;
    }
    assert_eq!((total.item()?, replayer.graphs.counts.recordings), (1212.0, 1));
    Ok(())
}

fn a_bad_index_is_reported_before_anything_is_read() -> Result<()> {
    for (bad, reads) in [(3.0, false), (0.5, false), (-1.0, true), (f32::NAN, true)] {
        let mut replayer = replayer();
        let mut steps = (0..STEPS).map(|number| {
            replayer.run(|| {
                let hot = vector([2.0, if number == 9 { bad } else { 0.0 }])?.one_hot(3)?;
                if reads { hot.to_vec().map(drop) } else { Ok(()) }
            })
        });
        steps.by_ref().take(9).collect::<Result<()>>()?;
        let result = steps.collect::<Result<()>>();
        let error = if reads { result } else { result.and_then(|()| replayer.verify()) };
        let message = error.unwrap_err().to_string();
        assert!(message.starts_with(&format!("one_hot got label {bad}, but")), "{message}");
    }
    Ok(())
}

fn graphs_in_use_are_not_replaced() -> Result<()> {
    // The size of an upload is part of a list's outline.
    let lists = MOST_GRAPHS + 10;
    let counts = compare(1 + 3 * lists, |number, total| {
        let size = 2 + number % lists;
        total.add(&Tensor::from_vec(vec![size as f32; size], &[size])?.narrow(0, 0, 2)?)
    })?;
    assert_eq!((counts.recordings, counts.replays), (MOST_GRAPHS, 2 * MOST_GRAPHS));
    Ok(())
}

fn memory_of_past_shapes_is_given_back_with_its_graphs() -> Result<()> {
    // Six sizes, each for three steps, and then all of them again.
    let step = |number: usize, total: &Tensor| {
        let size = 1000 * (1 + number / 3 % 6);
        total.add(&Tensor::from_vec(vec![number as f32; size], &[size])?.narrow(0, 0, 2)?)
    };
    assert_eq!(compare(36, step)?.recordings, 6);
    accelerator().most_idle_bytes.set(1);
    assert!(compare(36, step)?.recordings > 6);
    Ok(())
}

fn a_very_long_step_is_run_in_parts() -> Result<()> {
    let counts = compare(2, |_, total| {
        let early = total.tanh()?;
        (0..MOST_COMMANDS).try_for_each(|_| vector([7.0; 2]).map(drop))?;
        early.add(&vector([1.0, -1.0])?)
    })?;
    assert_eq!(counts.lists, 2);
    Ok(())
}

/// A few programs take turns at random on a few variables, with numbers that sometimes change.
fn random_steps_match_unlisted_ones() -> Result<()> {
    type Steps<'a> = &'a mut dyn FnMut(&mut dyn FnMut() -> Result<()>) -> Result<()>;
    let run = |seed: u64, take_steps: Steps| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut instruction = || [8, 3, 3, 3].map(|choices| random.usize(..choices));
        let programs = [(); 2].map(|()| [(); 6].map(|()| instruction()));
        let square = |values: [f32; 4]| Tensor::from_vec(values, &[2, 2]);
        let mut variables =
            [square([0.1, 0.2, 0.3, 0.4])?, Tensor::ones(&[2, 2])?, square([-1.0; 4])?];
        let (mut kept, mut read) = (Vec::new(), Vec::new());
        take_steps(&mut || {
            let (program, number) = (&programs[random.usize(..2)], f32::from(random.u8(1..4)));
            for &[operation, to, a, b] in program {
                let (a, b) = (variables[a].clone(), variables[b].clone());
                match operation {
                    0 => variables[to] = a.affine(number, 0.5)?.tanh()?,
                    1 => variables[to] = a.matmul(&b)?.tanh()?,
                    2 => variables[to] = a.sub(&square([number, 0.0, 1.0, -number])?)?.tanh()?,
                    3 => variables[to].assign(&a.mul(&b)?)?,
                    4 => variables[to] = a.t()?,
                    5 => variables[to] = Device::Cpu.scope(|| a.neg())?,
                    6 => kept.push(a.add(&b)?),
                    _ => read.push(a.sum()?.item()?),
                }
            }
            Ok(())
        })?;
        for tensor in kept.iter().chain(&variables) {
            read.extend(tensor.to_vec()?);
        }
        anyhow::Ok(read)
    };
    let (mut replayed, mut turns_replayed) = (0, 0);
    for seed in 0..16 {
        let direct = run(seed, &mut |step| (0..20).try_for_each(|_| step()))?;
        let mut replayer = replayer();
        let listed = run(seed, &mut |step| (0..20).try_for_each(|_| replayer.run(&mut *step)))?;
        assert_eq!(listed, direct, "seed {seed}");
        replayed += usize::from(replayer.has_replayed());
        drop(replayer);

        let before = accelerator().turn_counts().replays;
        assert_eq!(run(seed, &mut |step| as_turns(20, |_| step()))?, direct, "seed {seed}");
        turns_replayed += usize::from(accelerator().turn_counts().replays > before);
    }
    assert!(replayed.min(turns_replayed) > 12, "{replayed} and {turns_replayed} runs used a graph");
    Ok(())
}
