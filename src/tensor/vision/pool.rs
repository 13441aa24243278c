//! Max and average pooling.

use std::rc::Rc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::window::{Axis, Sliding, Window};
use crate::cuda::LaunchShape;
use crate::tensor::gpu::{Accelerator, AnyType, Args};
use crate::tensor::{DType, Device, Tensor, cpu, fusion, precision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    Max,
    /// ReLU and then max pooling, which is max pooling in which zero competes too.
    ReluMax,
    /// Padding counts as zeros, as it does in PyTorch.
    Average,
}

impl Tensor {
    /// Reduces each window of each channel to one value.
    pub fn pool2d(&self, pooling: Pooling, kernel: [usize; 2], sliding: Sliding) -> Result<Self> {
        let name = if pooling == Pooling::Average { "avg_pool2d" } else { "max_pool2d" };
        let window = Window::new(name, self, kernel, sliding)?;
        ensure!(
            (0..2).all(|axis| 2 * sliding.padding[axis] <= kernel[axis]),
            "{name} can pad by at most half of its window"
        );
        // The largest of some bf16 values is one of them, so it need not be widened to be found.
        let narrows = pooling != Pooling::Average && precision::is_bf16();
        let dtype = if narrows { DType::BF16 } else { DType::F32 };
        let x = self.by_pixel_as(dtype)?;
        let (y, winners) = match Device::current() {
            Device::Cpu => on_cpu(pooling, window, &x.float()?)?,
            Device::Cuda(gpu) => on_gpu(&gpu, pooling, window, &x)?,
        };
        drop(x);
        let y = fusion::as_one(&[self], || y.float()?.by_channel())?;
        Ok(y.with_gradient(name, &[self], move |grad, to| {
            let dy = || grad.by_pixel_as(dtype);
            to.give(0, || match Device::current() {
                Device::Cpu => {
                    let winners = winners.as_ref().map(Self::float).transpose()?;
                    gradient(window, &dy()?.float()?, winners.as_ref())?.by_channel()
                }
                Device::Cuda(gpu) => {
                    gradient_on_gpu(&gpu, window, dy()?, winners.as_ref())?.by_channel()
                }
            })
        }))
    }
}

/// The result, and for max pooling which tap of each window held the largest value.
type Pooled = (Tensor, Option<Tensor>);

/// `Tap` in `pool.cu`.
fn tap_type(window: Window) -> DType {
    if window.taps() < 255 { DType::U8 } else { DType::I32 }
}

fn on_gpu(gpu: &Rc<Accelerator>, pooling: Pooling, window: Window, x: &Tensor) -> Result<Pooled> {
    let (is_max, dtype) = (pooling != Pooling::Average, x.dtype);
    let output = |dtype| Tensor::empty_as(&window.output_shape(window.channels), dtype);
    let y = output(dtype)?;
    let (winners, relu) =
        (is_max.then(|| output(tap_type(window))).transpose()?, pooling == Pooling::ReluMax);
    let args: Args = &[&AnyType(&y), &winners.as_ref().map(AnyType), &AnyType(x), &window, &relu];
    Variant { window, is_max, dtype }.launch(gpu, "pool", window.places(), args)?;
    Ok((y, winners))
}

fn gradient_on_gpu(
    gpu: &Rc<Accelerator>,
    window: Window,
    dy: Tensor,
    winners: Option<&Tensor>,
) -> Result<Tensor> {
    let winners = winners.map(|all| all.cast(tap_type(window))).transpose()?;
    let dx = Tensor::empty_as(&window.input_shape(), dy.dtype)?;
    let cells = |axis: Axis| (axis.size + axis.padding).div_ceil(2 - axis.stride % 2);
    let args: Args = &[&AnyType(&dx), &AnyType(&dy), &winners.as_ref().map(AnyType), &window];
    let variant = Variant { window, is_max: winners.is_some(), dtype: dy.dtype };
    variant.launch(gpu, "pool_gradient", cells(window.down) * cells(window.across), args)?;
    dx.float()
}

/// What `pool.cu` is compiled for.
struct Variant {
    window: Window,
    is_max: bool,
    dtype: DType,
}

impl Variant {
    /// With a thread for each run of the channels of so many places in each picture.
    fn launch(
        &self,
        gpu: &Rc<Accelerator>,
        kernel: &'static str,
        places: usize,
        args: Args,
    ) -> Result<()> {
        let Window { images, channels, down, across } = self.window;
        let run = usize::min(1 << channels.trailing_zeros().min(3), 16 / self.dtype.size());
        let settings = [
            ("RUN", run),
            ("BF16", usize::from(self.dtype == DType::BF16)),
            ("IS_MAX", usize::from(self.is_max)),
            ("PADS", usize::from(down.padding + across.padding > 0)),
            ("ROWS", down.kernel),
            ("COLUMNS", across.kernel),
            ("DOWN", down.stride),
            ("ACROSS", across.stride),
        ];
        let kernel = gpu.engine_variant("vision/pool", kernel, &settings)?;
        let count = images * places * channels / run;
        gpu.launch_kernel(kernel, LaunchShape::covering(count, 256), &[args, &[&count]].concat())
    }
}

fn on_cpu(pooling: Pooling, window: Window, x: &Tensor) -> Result<Pooled> {
    let (y, x) = (Tensor::empty(&window.output_shape(window.channels))?, x.values()?);
    if pooling == Pooling::Average {
        average(window, &mut y.values_mut()?, &x);
        return Ok((y, None));
    }
    let (winners, relu) = (Tensor::empty(y.shape())?, pooling == Pooling::ReluMax);
    largest(window, &mut y.values_mut()?, &mut winners.values_mut()?, &x, relu);
    Ok((y, Some(winners)))
}

fn largest(window: Window, y: &mut [f32], winners: &mut [f32], x: &[f32], relu: bool) {
    let (channels, len) = (window.channels, window.places() * window.channels);
    let pictures = y
        .par_chunks_mut(len)
        .zip(winners.par_chunks_mut(len))
        .zip(x.par_chunks(window.image_len()));
    pictures.with_min_len(cpu::share(window.images, len * window.taps())).for_each(
        |((y, winners), x)| {
            y.fill(if relu { 0.0 } else { f32::NEG_INFINITY });
            winners.fill(-1.0);
            cpu::vectorised(
                #[inline(always)]
                || {
                    window.for_each_tap(
                        #[inline(always)]
                        |place, tap, pixel| {
                            let place = place * channels..(place + 1) * channels;
                            compete(
                                &mut y[place.clone()],
                                &mut winners[place],
                                &x[pixel * channels..],
                                tap as f32,
                            );
                        },
                    );
                },
            );
        },
    );
}

#[inline(always)]
fn compete(best: &mut [f32], winners: &mut [f32], values: &[f32], tap: f32) {
    for ((best, winner), &value) in best.iter_mut().zip(winners).zip(values) {
        let wins = (value > *best) | value.is_nan();
        *winner = if wins { tap } else { *winner };
        *best = if wins { value } else { *best };
    }
}

fn average(window: Window, y: &mut [f32], x: &[f32]) {
    let (channels, len, share) =
        (window.channels, window.places() * window.channels, 1.0 / window.taps() as f32);
    cpu::for_rows(y, len, window.taps(), |first, y| {
        y.fill(0.0);
        for (y, x) in y.chunks_mut(len).zip(x.chunks(window.image_len()).skip(first)) {
            window.for_each_tap(|place, _, pixel| {
                let sums = y[place * channels..][..channels].iter_mut();
                sums.zip(&x[pixel * channels..]).for_each(|(sum, value)| *sum += value * share);
            });
        }
    });
}

fn gradient(window: Window, dy: &Tensor, winners: Option<&Tensor>) -> Result<Tensor> {
    let (dx, channels) = (Tensor::empty(&window.input_shape())?, window.channels);
    let (dy, winners) = (&*dy.values()?, winners.map(Tensor::values).transpose()?);
    let (winners, len) = (winners.as_deref(), window.places() * channels);
    cpu::for_rows(
        &mut dx.values_mut()?,
        window.image_len(),
        2,
        #[inline(always)]
        |first, dx| {
            for (image, dx) in (first..).zip(dx.chunks_mut(window.image_len())) {
                dx.fill(0.0);
                window.for_each_tap(
                    #[inline(always)]
                    |place, tap, pixel| {
                        let (dx, out) = (
                            &mut dx[pixel * channels..][..channels],
                            image * len + place * channels,
                        );
                        hand_back(
                            dx,
                            &dy[out..],
                            winners.map(|all| &all[out..]),
                            tap as f32,
                            window.taps(),
                        );
                    },
                );
            }
        },
    );
    Ok(dx)
}

/// Adds one window's gradient to the pixel under `tap`: all of it where that won, or an even share.
#[inline(always)]
fn hand_back(dx: &mut [f32], dy: &[f32], winners: Option<&[f32]>, tap: f32, taps: usize) {
    match winners {
        Some(winners) => {
            for ((dx, &dy), &winner) in dx.iter_mut().zip(dy).zip(winners) {
                *dx += if winner == tap { dy } else { 0.0 };
            }
        }
        None => dx.iter_mut().zip(dy).for_each(|(dx, dy)| *dx += dy / taps as f32),
    }
}
