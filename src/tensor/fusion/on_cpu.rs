//! Running a loop on the CPU, a tile at a time.
//!
//! Each step is one vectorised pass over the tile, from *registers* to a register. Those are small
//! and few enough to stay in the first-level cache, so only the arrays themselves cross memory.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use half::bf16;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::program::{Port, Program, Step};
use crate::tensor::cpu::{self, Line, math};
use crate::tensor::random::Numbers;
use crate::tensor::storage::Storage;
use crate::tensor::{DType, Reduction};

/// The values in a tile, unless a row that is folded has more.
const TILE: usize = 1024;
/// Up to this many rows, totals need no second loop. Longer sums would swallow their late terms.
const ROWS_IN_ONE_PART: usize = 128;

/// Operands are earlier instructions.
#[derive(Clone, Copy)]
enum Action {
    Compute(Step),
    /// Repeats each row's value along the row.
    Spread(usize),
    Write(usize, usize),
    Total(usize, usize),
}

struct Instruction {
    action: Action,
    /// Whether it deals with a value for each column, and not just one for each row.
    varies: bool,
    register: usize,
}

struct Tile {
    rows: Range<usize>,
    columns: Range<usize>,
}

/// The first element of an array that several cores write to.
#[derive(Clone, Copy)]
struct Target(*mut u8);

// SAFETY: tiles do not overlap, and a result has a place of its own for each point of the loop.
unsafe impl Sync for Target {}

/// All of a program that the cores need.
struct Machine<'a> {
    instructions: Vec<Instruction>,
    registers: usize,
    body: &'a super::program::Body,
    sizes: &'a [u32],
    places: &'a [super::axes::Access],
    numbers: &'a [f32],
    functions: &'a [crate::tensor::Unary],
    draws: &'a [(u64, u32)],
    reads: Vec<&'a [u8]>,
    writes: Vec<Target>,
    totals: Vec<Target>,
    columns: usize,
}

pub fn run(program: &Program) -> Result<Vec<Rc<Storage>>> {
    let Program { body, axes, places, numbers, functions, draws, .. } = program;
    let (rows, columns, has_totals) = (program.rows(), program.columns(), !body.totals.is_empty());
    // The parts do not depend on the number of threads, so neither do the totals.
    let (across, part) = match body.has_folds() {
        true => (columns, (rows / 16).clamp(32, 256)),
        false if has_totals && rows <= ROWS_IN_ONE_PART => (columns.min(TILE / 4), rows),
        false => (
            columns.div_ceil(columns.div_ceil(TILE)).next_multiple_of(16).min(columns),
            (rows / 16).clamp(32, 256),
        ),
    };
    let down = (TILE / across).clamp(1, rows);
    let part = if has_totals { part } else { down };
    let (parts, tiles) = (rows.div_ceil(part), columns.div_ceil(across));
    let totals = program.partial_totals(parts)?;

    let inputs = program.reads.iter().map(|array| array.storage.host());
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let start = |array: &super::recipe::Array| array.access.offset as usize * array.dtype.size();
    let written = program.writes.iter().map(|array| (&array.storage, start(array)));
    // The parts of a joined tensor share a storage, which is borrowed only once.
    let (mut outputs, mut writes) = (FxHashMap::default(), Vec::new());
    for (storage, start) in written.chain(totals.iter().map(|total| (total, 0))) {
        let (first, _) = match outputs.entry(Rc::as_ptr(storage)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(storage.host_mut().map(|mut all| (all.as_mut_ptr(), all))?)
            }
        };
        writes.push(Target(first.wrapping_add(start)));
    }
    let (instructions, registers) = compile(program);
    let machine = Machine {
        instructions,
        registers,
        body,
        sizes: axes.sizes(),
        places,
        numbers,
        functions,
        draws,
        reads: inputs.iter().zip(&program.reads).map(|(all, array)| &all[start(array)..]).collect(),
        totals: writes.split_off(program.writes.len()),
        writes,
        columns,
    };

    let work = |tasks: Range<usize>| {
        let length = (down * across).next_multiple_of(16);
        let mut memory = vec![Line([0.0; 16]); machine.registers * length / 16];
        let mut values = vec![std::ptr::null(); machine.instructions.len()];
        for task in tasks {
            let (number, left) = (task / tiles, task % tiles * across);
            let end = rows.min((number + 1) * part);
            for top in (number * part..end).step_by(down) {
                let tile = Tile {
                    rows: top..end.min(top + down),
                    columns: left..columns.min(left + across),
                };
                let registers = (memory.as_mut_ptr().cast(), length);
                cpu::vectorised(
                    #[inline(always)]
                    // SAFETY: a register holds a tile, and each task has tiles and totals of its own.
                    || unsafe {
                        machine.run(&tile, registers, &mut values, (number, top == number * part))
                    },
                );
            }
        }
    };
    let (tasks, cost) = (parts * tiles, part * across * machine.instructions.len().div_ceil(2));
    match cpu::share(tasks, cost) {
        share if share >= tasks => work(0..tasks),
        share => (0..tasks)
            .into_par_iter()
            .step_by(share)
            .for_each(|first| work(first..tasks.min(first + share))),
    }
    drop(outputs);
    Ok(totals)
}

/// The instructions, and how many registers they use.
fn compile(program: &Program) -> (Vec<Instruction>, usize) {
    let (body, varies) = (&program.body, program.body.varying());
    let mut all: Vec<Instruction> = Vec::new();
    let push = |all: &mut Vec<Instruction>, action, varies| {
        all.push(Instruction { action, varies, register: 0 });
        all.len() - 1
    };
    // For each step, the instruction that gives it, and the one that gives it for each column.
    let (mut own, mut spread) = (Vec::new(), vec![None; varies.len()]);
    let mut operand =
        |all: &mut Vec<Instruction>, own: &[usize], step: usize, is_full: bool| match is_full
            && !varies[step]
        {
            true => *spread[step].get_or_insert_with(|| push(all, Action::Spread(own[step]), true)),
            false => own[step],
        };
    for (k, &step) in body.steps.iter().enumerate() {
        let is_full = match step {
            Step::Random { .. } => false,
            _ => varies[k] || matches!(step, Step::Fold(..)),
        };
        let step = step.with_operands(|of| operand(&mut all, &own, of, is_full));
        own.push(push(&mut all, Action::Compute(step), varies[k]));
        for (write, (_, port)) in body.writes.iter().enumerate().filter(|(_, write)| write.0 == k) {
            let is_full = body.moves_along_row(port.place);
            let value = operand(&mut all, &own, k, is_full);
            push(&mut all, Action::Write(write, value), is_full);
        }
        for (total, _) in body.totals.iter().enumerate().filter(|(_, total)| total.1 == k) {
            let value = operand(&mut all, &own, k, true);
            push(&mut all, Action::Total(total, value), true);
        }
    }

    let mut last_use: Vec<usize> = (0..all.len()).collect();
    for (k, instruction) in all.iter().enumerate() {
        match instruction.action {
            Action::Compute(step) => step.operands().for_each(|of| last_use[of] = k),
            Action::Spread(of) | Action::Write(_, of) | Action::Total(_, of) => last_use[of] = k,
        }
    }
    // For each register, the last instruction that needs what it holds.
    let mut busy_until: Vec<usize> = Vec::new();
    for (k, instruction) in all.iter_mut().enumerate() {
        instruction.register = busy_until.iter().position(|&last| last < k).unwrap_or_else(|| {
            busy_until.push(0);
            busy_until.len() - 1
        });
        busy_until[instruction.register] = last_use[k];
    }
    (all, busy_until.len())
}

impl Machine<'_> {
    /// Where the point `number` of these axes lies at a place.
    #[inline(always)]
    fn position(&self, place: usize, axes: Range<usize>, mut number: usize) -> usize {
        let (strides, mut position) = (&self.places[place].strides, 0);
        for axis in axes.clone() {
            let size = self.sizes[axis] as usize;
            let (rest, at) =
                if axis + 1 == axes.end { (0, number) } else { (number / size, number % size) };
            position += at * strides[axis] as usize;
            number = rest;
        }
        position
    }

    /// Where a tile starts at a place, if it is all in one piece there.
    #[inline(always)]
    fn straight(&self, place: usize, tile: &Tile) -> Option<usize> {
        let (strides, rank) = (&self.places[place].strides, self.body.rank);
        let has_no_gaps =
            tile.rows.len() == 1 || rank == 2 && strides[1] as usize == tile.columns.len();
        (self.body.column_axes == 1 && strides[0] == 1 && has_no_gaps)
            .then(|| self.position(place, 1..rank, tile.rows.start) + tile.columns.start)
    }

    /// Calls `visit` with each evenly spaced run of a tile: its part of a register, where it starts
    /// at the place, and its spacing there.
    #[inline(always)]
    fn runs(
        &self,
        place: usize,
        tile: &Tile,
        varies: bool,
        mut visit: impl FnMut(Range<usize>, usize, usize),
    ) {
        let (column_axes, across) = (self.body.column_axes, tile.columns.len());
        if let Some(start) = self.straight(place, tile).filter(|_| varies) {
            return visit(0..tile.rows.len() * across, start, 1);
        }
        for (k, row) in tile.rows.clone().enumerate() {
            let start = self.position(place, column_axes..self.body.rank, row);
            if !varies {
                visit(k..k + 1, start, 1);
                continue;
            }
            let mut column = tile.columns.start;
            while column < tile.columns.end {
                let end = match column_axes {
                    1 => tile.columns.end,
                    _ => {
                        tile.columns.end.min((column + 1).next_multiple_of(self.sizes[0] as usize))
                    }
                };
                let first = k * across + column - tile.columns.start;
                let position = start + self.position(place, 0..column_axes, column);
                visit(
                    first..first + end - column,
                    position,
                    self.places[place].strides[0] as usize,
                );
                column = end;
            }
        }
    }

    #[inline(always)]
    fn load<T: bytemuck::Pod>(
        &self,
        out: &mut [f32],
        read: usize,
        tile: &Tile,
        varies: bool,
        widen: impl Fn(T) -> f32,
    ) {
        let all: &[T] = bytemuck::cast_slice(self.reads[read]);
        self.runs(
            self.body.reads[read].place,
            tile,
            varies,
            #[inline(always)]
            |part, start, spacing| match spacing {
                1 => out[part].iter_mut().zip(&all[start..]).for_each(|(out, &x)| *out = widen(x)),
                _ => (0..)
                    .zip(&mut out[part])
                    .for_each(|(k, out)| *out = widen(all[start + k * spacing])),
            },
        );
    }

    /// # Safety
    /// `T` is the array's type, and no other thread has this tile.
    #[inline(always)]
    unsafe fn store<T>(
        &self,
        write: usize,
        values: &[f32],
        tile: &Tile,
        varies: bool,
        narrow: impl Fn(f32) -> T,
    ) {
        let all = self.writes[write].0.cast::<T>();
        self.runs(
            self.body.writes[write].1.place,
            tile,
            varies,
            #[inline(always)]
            |part, start, spacing| {
                // SAFETY: the place was made from the array's own layout, so it stays within it.
                let put =
                    |at: usize, value: f32| unsafe { all.add(start + at).write(narrow(value)) };
                match spacing {
                    1 => values[part].iter().enumerate().for_each(|(k, &value)| put(k, value)),
                    _ => values[part]
                        .iter()
                        .enumerate()
                        .for_each(|(k, &value)| put(k * spacing, value)),
                }
            },
        );
    }

    /// `part` is the row of the totals that the tile adds to, and whether it is the first to.
    ///
    /// # Safety
    /// `registers` is the start of as many as the instructions use, and the length of each, which
    /// holds the tile. No other thread has this tile, or these columns of its part.
    #[inline(always)]
    unsafe fn run(
        &self,
        tile: &Tile,
        registers: (*mut f32, usize),
        values: &mut [*const f32],
        part: (usize, bool),
    ) {
        let (down, across) = (tile.rows.len(), tile.columns.len());
        for (k, &Instruction { action, varies, register }) in self.instructions.iter().enumerate() {
            let length = |varies: bool| if varies { down * across } else { down };
            // SAFETY: no operand is in this instruction's own register, and each is as long as said.
            let out = unsafe {
                std::slice::from_raw_parts_mut(
                    registers.0.add(register * registers.1),
                    length(varies),
                )
            };
            let value = |of: usize| unsafe {
                std::slice::from_raw_parts(values[of], length(self.instructions[of].varies))
            };
            match action {
                Action::Compute(Step::Load(read)) => {
                    let Port { dtype, place } = self.body.reads[read];
                    match (dtype, self.straight(place, tile)) {
                        (DType::F32, Some(start)) if varies => {
                            values[k] = bytemuck::cast_slice::<u8, f32>(self.reads[read])[start..]
                                [..out.len()]
                                .as_ptr();
                            continue;
                        }
                        (DType::F32, _) => self.load(out, read, tile, varies, |x: f32| x),
                        (DType::BF16, _) => self.load(out, read, tile, varies, |x: u16| {
                            f32::from_bits(u32::from(x) << 16)
                        }),
                        _ => self.load(out, read, tile, varies, |x: u8| f32::from(x != 0)),
                    }
                }
                Action::Compute(Step::Number(number)) => out.fill(self.numbers[number]),
                Action::Compute(Step::Random { draw, place, step }) => {
                    let ((key, first), step) =
                        (self.draws[draw], step.map_or(0.0, |step| value(step)[0]));
                    let numbers = Numbers::new(key.wrapping_add(step as u64));
                    self.runs(
                        place,
                        tile,
                        varies,
                        #[inline(always)]
                        |part, start, spacing| {
                            for (k, out) in out[part].iter_mut().enumerate() {
                                *out = numbers.uniform(first as usize + start + k * spacing);
                            }
                        },
                    );
                }
                Action::Compute(Step::Lookup { .. }) => unreachable!("only a GPU's lookups wait"),
                Action::Compute(Step::Unary { function, of, .. }) => {
                    self.functions[function].on_slice(out, value(of))
                }
                Action::Compute(Step::Binary(function, a, b)) => {
                    function.on_slices(out, value(a), value(b))
                }
                Action::Compute(Step::Choose(mask, yes, no)) => {
                    let options = value(yes).iter().zip(value(no));
                    for ((out, &mask), (&yes, &no)) in out.iter_mut().zip(value(mask)).zip(options)
                    {
                        *out = if mask != 0.0 { yes } else { no };
                    }
                }
                Action::Compute(Step::Round(dtype, of)) => {
                    let pairs = out.iter_mut().zip(value(of));
                    match dtype {
                        DType::BF16 => {
                            pairs.for_each(|(out, &x)| *out = bf16::from_f32(x).to_f32())
                        }
                        _ => pairs.for_each(|(out, &x)| *out = f32::from(x != 0.0)),
                    }
                }
                Action::Compute(Step::Fold(how, of)) => {
                    for (out, row) in out.iter_mut().zip(value(of).chunks(across)) {
                        *out = match how {
                            Reduction::Sum => math::sum(row),
                            Reduction::Max => math::max(row),
                            _ => math::fold(row, f32::INFINITY, math::smaller),
                        };
                    }
                }
                Action::Spread(of) => {
                    out.chunks_mut(across).zip(value(of)).for_each(|(row, &value)| row.fill(value));
                }
                // SAFETY: each arm has the array's type, and the caller vouches for the tile.
                Action::Write(write, of) => unsafe {
                    match self.body.writes[write].1.dtype {
                        DType::F32 => self.store(write, value(of), tile, varies, |x| x),
                        DType::BF16 => self.store(write, value(of), tile, varies, bf16::from_f32),
                        _ => self.store(write, value(of), tile, varies, |x| u8::from(x != 0.0)),
                    }
                },
                Action::Total(total, of) => {
                    let first = part.0 * self.columns + tile.columns.start;
                    // SAFETY: there is a row for each part, and the caller vouches for these columns.
                    let totals = unsafe {
                        std::slice::from_raw_parts_mut(
                            self.totals[total].0.cast::<f32>().add(first),
                            across,
                        )
                    };
                    for (k, row) in value(of).chunks(across).enumerate() {
                        let pairs = totals.iter_mut().zip(row);
                        match self.body.totals[total].0 {
                            _ if k == 0 && part.1 => pairs.for_each(|(total, &x)| *total = x),
                            Reduction::Sum => pairs.for_each(|(total, &x)| *total += x),
                            Reduction::Max => {
                                pairs.for_each(|(total, &x)| *total = math::larger(*total, x))
                            }
                            _ => pairs.for_each(|(total, &x)| *total = math::smaller(*total, x)),
                        }
                    }
                }
            }
            values[k] = out.as_ptr();
        }
    }
}
