//! Tracers carried by a vortex, for a few Runge-Kutta steps. A result is every x, then every y.

use std::f32::consts::PI;

use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;

use super::BLOCK;
use crate::bench::operation::{Operation, Problem, Rung, Sizes, Unit, Work, random, worst_error};
use crate::bench::plan::Argument::{Float, Int};
use crate::bench::plan::Plan;
use crate::cuda::LaunchShape;
use crate::tensor::cpu::vectorised;

pub const PARTICLES: Operation = Operation {
    name: "particles",
    elements: "tracers, 8 steps",
    dimensions: 1,
    unit: Unit::Flops,
    sizes: Sizes {
        default: 1 << 17,
        large: 1 << 22,
        simulated: 1024,
        naive_limit: 1 << 20,
        limit: 1 << 24,
        sweep: &[4, 16, 64, 256, 1 << 10, 1 << 12, 1 << 14, 1 << 16],
    },
    rungs: &[
        Rung::new("structs", "structs"),
        Rung::new("arrays", "structs"),
        Rung::new("many_steps", "structs"),
        Rung::new("fast_sines", "structs"),
    ],
    swept: "fast_sines",
    problem: |[n, ..]| Box::new(Particles::new(n)),
};

const STEPS: usize = 8;
const DT: f32 = 1.0 / 64.0;
/// One step of one tracer, with each sine or cosine counted as one operation.
const STEP_FLOPS: usize = 86;
/// The floats in `struct Tracer`, of which x and y are the first two.
const TRACER_FLOATS: usize = 8;
/// The tracers that a CPU thread takes at a time.
const GROUP: usize = 256;

struct Particles {
    x: Vec<f32>,
    y: Vec<f32>,
    expected: Vec<[f64; 2]>,
}

impl Particles {
    fn new(n: usize) -> Self {
        let (x, y) = (random(n, fastrand::Rng::f32), random(n, fastrand::Rng::f32));
        let follow = |(&x, &y): (&f32, &f32)| {
            let (start, dt) = ([x, y].map(f64::from), f64::from(DT));
            (0..STEPS).fold(start, |p, step| precise_step(p, step as f64 * dt, dt))
        };
        let expected = x.par_iter().zip(&y).map(follow).collect();
        Self { x, y, expected }
    }
}

/// The reference: one step in f64.
fn precise_step(p: [f64; 2], t: f64, dt: f64) -> [f64; 2] {
    use std::f64::consts::PI;
    let look = |v: [f64; 2], ahead: f64| {
        let (sin_x, cos_x) = (PI * (p[0] + ahead * v[0])).sin_cos();
        let (sin_y, cos_y) = (PI * (p[1] + ahead * v[1])).sin_cos();
        let strength = 2.0 * (PI * (t + ahead) / 8.0).cos();
        [-strength * sin_x * sin_x * sin_y * cos_y, strength * sin_y * sin_y * sin_x * cos_x]
    };
    let a = look([0.0; 2], 0.0);
    let b = look(a, dt / 2.0);
    let c = look(b, dt / 2.0);
    let d = look(c, dt);
    [0, 1].map(|i| p[i] + dt / 6.0 * (a[i] + 2.0 * (b[i] + c[i]) + d[i]))
}

/// One step in f32, with `wave(s)` for sin(πs).
#[inline(always)]
fn step(x: f32, y: f32, t: f32, wave: impl Fn(f32) -> f32) -> (f32, f32) {
    let (mut velocity, mut sum) = ((0.0, 0.0), (0.0, 0.0));
    for (ahead, weight) in [(0.0, 1.0), (DT / 2.0, 2.0), (DT / 2.0, 2.0), (DT, 1.0)] {
        let (x, y) = (x + ahead * velocity.0, y + ahead * velocity.1);
        let (sin_x, sin_y) = (wave(x), wave(y));
        let strength = 2.0 * wave(0.5 - (t + ahead) / 8.0) * sin_x * sin_y;
        velocity = (-strength * sin_x * wave(0.5 - y), strength * sin_y * wave(0.5 - x));
        sum = (sum.0 + weight * velocity.0, sum.1 + weight * velocity.1);
    }
    (x + DT / 6.0 * sum.0, y + DT / 6.0 * sum.1)
}

/// sin(πs) for s from -0.5 to 1.5, by its series. Unlike a call to `sin`, this vectorises.
#[inline(always)]
fn polynomial_wave(s: f32) -> f32 {
    const SERIES: [f32; 5] = [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    let angle = PI * (0.5 - (s - 0.5).abs());
    angle * SERIES.iter().fold(-1.0 / 39_916_800.0, |sum, term| sum * (angle * angle) + term)
}

#[inline(always)]
fn advance_group(xs: &mut [f32], ys: &mut [f32]) {
    for index in 0..STEPS {
        for (x, y) in xs.iter_mut().zip(ys.iter_mut()) {
            (*x, *y) = step(*x, *y, index as f32 * DT, polynomial_wave);
        }
    }
}

impl Problem for Particles {
    fn work(&self) -> Work {
        Work { bytes: 16 * self.x.len(), flops: STEP_FLOPS * STEPS * self.x.len() }
    }

    fn result_bytes(&self) -> usize {
        8 * self.x.len()
    }

    fn run_naive(&self, result: &mut [u32]) {
        let (xs, ys) = cast_slice_mut(result).split_at_mut(self.x.len());
        for i in 0..self.x.len() {
            (xs[i], ys[i]) = (0..STEPS).fold((self.x[i], self.y[i]), |(x, y), index| {
                step(x, y, index as f32 * DT, |s| (PI * s).sin())
            });
        }
    }

    fn run_tuned(&self, result: &mut [u32]) {
        let (xs, ys) = cast_slice_mut(result).split_at_mut(self.x.len());
        xs.copy_from_slice(&self.x);
        ys.copy_from_slice(&self.y);
        let groups = xs.par_chunks_mut(GROUP).zip(ys.par_chunks_mut(GROUP));
        groups.for_each(|(xs, ys)| {
            vectorised(
                #[inline(always)]
                || advance_group(xs, ys),
            )
        });
    }

    fn plan(&self, rung: &str) -> Plan<'_> {
        let (mut plan, n) = (Plan::default(), self.x.len());
        let mut args = if rung == "structs" {
            let tracer = |(&x, &y)| -> [f32; TRACER_FLOATS] { [x, y, x, y, x, y, 0.5, 1.0] };
            let tracers: Vec<_> = self.x.iter().zip(&self.y).map(tracer).collect();
            plan.unpack_with(|words| {
                let field = |field: usize| words[field..].iter().step_by(TRACER_FLOATS).copied();
                field(0).chain(field(1)).collect()
            });
            vec![plan.state("tracers", &tracers)]
        } else {
            vec![plan.state("x", &self.x), plan.state("y", &self.y)]
        };
        args.push(Int(n));
        let shape = LaunchShape::covering(n, BLOCK);
        if matches!(rung, "structs" | "arrays") {
            for index in 0..STEPS {
                let time = [Float(index as f32 * DT), Float(DT)];
                plan.launch("particles", rung, shape, &[&args[..], &time].concat());
            }
        } else {
            args.extend([Float(0.0), Float(DT), Int(STEPS)]);
            plan.launch("particles", rung, shape, &args);
        }
        plan
    }

    fn error(&self, result: &[u32]) -> f64 {
        let n = self.x.len();
        worst_error::<f32>(cast_slice(result), 1e-5, |i| self.expected[i % n][i / n])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::tests::on_every_device;

    #[test]
    fn tracers_return_at_time_8_with_each_integrators_order() {
        let start = [[0.5, 0.45, 0.6], [0.75, 0.7, 0.62_f32]];
        on_every_device(|run| {
            let miss = |kernel: &str, steps: usize, until: f32| {
                let mut plan = Plan::default();
                let (x, y) = (plan.state("x", &start[0]), plan.state("y", &start[1]));
                let args = [x, y, Int(3), Float(0.0), Float(until / steps as f32), Int(steps)];
                plan.launch("particles", kernel, LaunchShape::covering(3, 32), &args);
                worst_error::<f32>(cast_slice(&run(&plan)), 1.0, |i| start[i / 3][i % 3].into())
            };
            assert!(miss("many_steps", 64, 4.0) > 0.05, "half way, they are far from home");
            assert!(miss("many_steps", 256, 8.0) < 1e-4);
            assert!(miss("fast_sines", 256, 8.0) < 2e-4);

            let order =
                |kernel, steps| (miss(kernel, steps, 8.0) / miss(kernel, 2 * steps, 8.0)).log2();
            let (euler, runge_kutta) = (order("euler", 2048), order("many_steps", 64));
            assert!((0.85..1.15).contains(&euler), "Euler's order is {euler}");
            // The way back undoes the leading error of the way out, so the order can reach 5.
            assert!((3.8..5.5).contains(&runge_kutta), "Runge-Kutta's order is {runge_kutta}");
        });
    }
}
