//! Operations that treat each element alone: doubling, copying, adding and a fused chain.

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::{ARRAY_SIZES, BLOCK, CHUNK, COPY_PEER};
use crate::bench::operation::{DEVICE_COPY, Operation, Rung, Sizes, Unit};
use crate::bench::plan::{Argument::Int, Plan};
use crate::bench::problem::{EXACT, Problem, Work, random, random_floats, worst_error};
use crate::cuda::{LaunchShape, Matrix};

pub const TWICE: Operation = Operation {
    name: "twice",
    // Any 4 bytes are as much work, so a kernel of floats may join this ladder.
    elements: "numbers",
    dimensions: 1,
    unit: Unit::Bytes,
    sizes: Sizes { default: 1_000_000, ..ARRAY_SIZES },
    rungs: &[
        Rung::new("one_block", DEVICE_COPY),
        Rung::new("per_element", DEVICE_COPY),
        Rung::new("vector", DEVICE_COPY),
        COPY_PEER,
    ],
    swept: "vector",
    memory: |[n, ..]| 8 * n,
    problem: |[n, ..]| Box::new(Twice(random(n, |generator| generator.i32(-1 << 29..1 << 29)))),
};

/// One kernel, `twice_per_element`, with blocks of several sizes.
pub const BLOCKS: Operation = Operation {
    name: "blocks",
    sizes: ARRAY_SIZES,
    rungs: &[
        Rung::new("threads_8", DEVICE_COPY),
        Rung::new("threads_32", DEVICE_COPY),
        Rung::new("threads_128", DEVICE_COPY),
        Rung::new("threads_256", DEVICE_COPY),
        Rung::new("threads_1024", DEVICE_COPY),
        COPY_PEER,
    ],
    swept: "threads_256",
    ..TWICE
};

pub const COPY: Operation = Operation {
    name: "copy",
    elements: "floats",
    sizes: ARRAY_SIZES,
    rungs: &[
        Rung::new("chunked", DEVICE_COPY),
        Rung::new("coalesced", DEVICE_COPY),
        Rung::new("vector", DEVICE_COPY),
        COPY_PEER,
    ],
    problem: |[n, ..]| Box::new(Copying(random_floats(n))),
    ..TWICE
};

pub const ADD: Operation = Operation {
    name: "add",
    rungs: &[
        Rung::new("per_element", DEVICE_COPY),
        Rung::new("vector", DEVICE_COPY),
        Rung::library("cublas", DEVICE_COPY),
        COPY_PEER,
    ],
    memory: |[n, ..]| 12 * n,
    problem: |[n, ..]| Box::new(Add(random_floats(n), random_floats(n))),
    ..COPY
};

pub const FUSION: Operation = Operation {
    name: "fusion",
    rungs: &[Rung::new("separate", DEVICE_COPY), Rung::new("fused", DEVICE_COPY), COPY_PEER],
    swept: "fused",
    problem: |[n, ..]| Box::new(Chain(random_floats(n))),
    ..COPY
};

/// `out[i] = f(input[i])`, in a loop that the compiler vectorises.
fn map<T: Copy>(input: &[T], out: &mut [T], f: impl Fn(T) -> T) {
    for (out, &value) in out.iter_mut().zip(input) {
        *out = f(value);
    }
}

fn map_in_parallel<T: Copy + Send + Sync>(input: &[T], out: &mut [T], f: impl Fn(T) -> T + Sync) {
    let chunks = out.par_chunks_mut(CHUNK).zip(input.par_chunks(CHUNK));
    chunks.for_each(|(out, input)| map(input, out, &f));
}

fn shape_of(rung: &str, n: usize) -> LaunchShape {
    let threads = match rung {
        "one_block" => 1,
        "chunked" => n.div_ceil(32),
        "vector" => n.div_ceil(4),
        _ => n,
    };
    LaunchShape::covering(threads, BLOCK)
}

struct Twice(Vec<i32>);

impl Problem for Twice {
    fn work(&self) -> Work {
        Work { bytes: 8 * self.0.len(), flops: self.0.len() }
    }

    fn result_bytes(&self) -> usize {
        4 * self.0.len()
    }

    fn run_naive(&self, result: &mut [u32]) {
        map(&self.0, cast_slice_mut(result), |value| 2 * value);
    }

    fn run_tuned(&self, result: &mut [u32]) {
        map_in_parallel(&self.0, cast_slice_mut(result), |value| 2 * value);
    }

    fn plan(&self, rung: &str) -> Plan<'_> {
        let (mut plan, n) = (Plan::default(), self.0.len());
        let args = [plan.input("in", &self.0), plan.output::<i32>("out", n), Int(n)];
        match rung.strip_prefix("threads_").and_then(|threads| threads.parse().ok()) {
            Some(block) => {
                plan.launch("twice", "per_element", LaunchShape::covering(n, block), &args);
            }
            None => plan.launch("twice", rung, shape_of(rung, n), &args),
        }
        plan
    }

    fn error(&self, result: &[u32]) -> f64 {
        worst_error::<i32>(cast_slice(result), EXACT, |i| 2.0 * f64::from(self.0[i]))
    }
}

struct Copying(Vec<f32>);

impl Problem for Copying {
    fn work(&self) -> Work {
        Work { bytes: 8 * self.0.len(), flops: 0 }
    }

    fn result_bytes(&self) -> usize {
        4 * self.0.len()
    }

    fn run_naive(&self, result: &mut [u32]) {
        map(&self.0, cast_slice_mut(result), |value| value);
    }

    fn run_tuned(&self, result: &mut [u32]) {
        map_in_parallel(&self.0, cast_slice_mut(result), |value| value);
    }

    fn plan(&self, rung: &str) -> Plan<'_> {
        let (mut plan, n) = (Plan::default(), self.0.len());
        let args = [plan.input("in", &self.0), plan.output::<f32>("out", n), Int(n)];
        plan.launch("copy", rung, shape_of(rung, n), &args);
        plan
    }

    fn error(&self, result: &[u32]) -> f64 {
        worst_error::<f32>(cast_slice(result), EXACT, |i| self.0[i].into())
    }
}

struct Add(Vec<f32>, Vec<f32>);

fn add(a: &[f32], b: &[f32], out: &mut [f32]) {
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        *out = a + b;
    }
}

impl Problem for Add {
    fn work(&self) -> Work {
        Work { bytes: 12 * self.0.len(), flops: self.0.len() }
    }

    fn result_bytes(&self) -> usize {
        4 * self.0.len()
    }

    fn run_naive(&self, result: &mut [u32]) {
        add(&self.0, &self.1, cast_slice_mut(result));
    }

    fn run_tuned(&self, result: &mut [u32]) {
        let inputs = self.0.par_chunks(CHUNK).zip(self.1.par_chunks(CHUNK));
        let outputs = cast_slice_mut(result).par_chunks_mut(CHUNK);
        inputs.zip(outputs).for_each(|((a, b), out)| add(a, b, out));
    }

    fn plan(&self, rung: &str) -> Plan<'_> {
        let (mut plan, n) = (Plan::default(), self.0.len());
        let (a, b) = (plan.input("a", &self.0), plan.input("b", &self.1));
        let out = plan.output::<f32>("out", n);
        if rung == "cublas" {
            // cuBLAS adds matrices, and is slow on a single column: fold the arrays if we can.
            let rows = 1 << n.trailing_zeros().min(12);
            let rows = if rows < 64 { n } else { rows };
            plan.call(move |stream, addresses| {
                let [a, b, out] = [0, 1, 2].map(|array| Matrix::new(addresses[array], rows));
                stream.blas()?.geam([rows, n / rows], (1.0, a), (1.0, b), out)
            });
        } else {
            plan.launch("add", rung, shape_of(rung, n), &[a, b, out, Int(n)]);
        }
        plan
    }

    fn error(&self, result: &[u32]) -> f64 {
        let expected = |i: usize| f64::from(self.0[i]) + f64::from(self.1[i]);
        worst_error::<f32>(cast_slice(result), 1e-6, expected)
    }
}

/// `relu(3x + 1)`.
struct Chain(Vec<f32>);

impl Problem for Chain {
    fn work(&self) -> Work {
        Work { bytes: 8 * self.0.len(), flops: 3 * self.0.len() }
    }

    fn result_bytes(&self) -> usize {
        4 * self.0.len()
    }

    fn run_naive(&self, result: &mut [u32]) {
        let out: &mut [f32] = cast_slice_mut(result);
        map(&self.0, out, |value| 3.0 * value);
        out.iter_mut().for_each(|value| *value += 1.0);
        out.iter_mut().for_each(|value| *value = value.max(0.0));
    }

    fn run_tuned(&self, result: &mut [u32]) {
        map_in_parallel(&self.0, cast_slice_mut(result), |value| (3.0 * value + 1.0).max(0.0));
    }

    fn plan(&self, rung: &str) -> Plan<'_> {
        let (mut plan, n) = (Plan::default(), self.0.len());
        let (input, out) = (plan.input("in", &self.0), plan.output::<f32>("out", n));
        let shape = shape_of(rung, n);
        if rung == "fused" {
            plan.launch("fusion", rung, shape, &[input, out, Int(n)]);
            return plan;
        }
        let (scaled, shifted) =
            (plan.scratch::<f32>("scaled", n), plan.scratch::<f32>("shifted", n));
        plan.launch_from("fusion/separate", "fusion_scale", shape, &[input, scaled, Int(n)]);
        plan.launch_from("fusion/separate", "fusion_shift", shape, &[scaled, shifted, Int(n)]);
        plan.launch_from("fusion/separate", "fusion_relu", shape, &[shifted, out, Int(n)]);
        plan
    }

    fn error(&self, result: &[u32]) -> f64 {
        let expected = |i: usize| (3.0 * f64::from(self.0[i]) + 1.0).max(0.0);
        worst_error::<f32>(cast_slice(result), 1e-6, expected)
    }
}
