//! Expansion (im2col), and convolution as expansion followed by a matrix product.

use anyhow::Result;

use super::conv::Convolution;
use super::window::{Sliding, Window};
use crate::tensor::gpu::Args;
use crate::tensor::{Device, Tensor, cpu};

/// The expanded matrix is several times the size of the pictures, so it is made in pieces of this
/// many values.
const PIECE: usize = if cfg!(test) { 1 << 10 } else { 1 << 25 };

impl Tensor {
    /// PyTorch's `unfold`: `[images, values in a window, places]`, a window's values in each
    /// column.
    pub fn unfold(&self, kernel: [usize; 2], sliding: Sliding) -> Result<Self> {
        let window = Window::new("unfold", self, kernel, sliding)?;
        let rows =
            expand(&self.by_pixel()?, window)?.with_gradient("unfold", &[self], move |grad, to| {
                to.give(0, || {
                    let dx = Self::empty(&window.input_shape())?;
                    fold(&dx, &grad.contiguous()?, window)?;
                    dx.by_channel()
                })
            });
        let (images, places) = (window.images, window.places());
        let by_tap = rows.reshape(&[images, places, window.taps(), window.channels])?;
        by_tap.permute(&[0, 3, 2, 1])?.reshape(&[images, window.values(), places])
    }
}

/// `[images * places, values in a window]`
pub fn expand(pictures: &Tensor, window: Window) -> Result<Tensor> {
    let rows = Tensor::empty(&[
        window.images.saturating_mul(window.places()),
        window.taps().saturating_mul(window.channels),
    ])?;
    let channels = window.channels;
    match Device::current() {
        Device::Cpu => {
            let (pictures, len) = (&*pictures.values()?, window.places() * window.values());
            cpu::for_rows(&mut rows.values_mut()?, len, 1, |first, rows| {
                rows.fill(0.0);
                for (rows, picture) in
                    rows.chunks_mut(len).zip(pictures.chunks(window.image_len()).skip(first))
                {
                    window.for_each_tap(|place, tap, pixel| {
                        let to = &mut rows[(place * window.taps() + tap) * channels..][..channels];
                        to.copy_from_slice(&picture[pixel * channels..][..channels]);
                    });
                }
            });
        }
        Device::Cuda(gpu) => {
            let args: Args = &[&rows, pictures, &window, &rows.numel()];
            gpu.launch_each("vision/expand", "expand", rows.numel(), args)?;
        }
    }
    Ok(rows)
}

/// The gradient of [`expand`]: each value of `pictures` becomes the sum of its copies in `rows`.
pub fn fold(pictures: &Tensor, rows: &Tensor, window: Window) -> Result<()> {
    let (channels, count) = (window.channels, pictures.numel());
    match Device::current() {
        Device::Cpu => {
            let (rows, len) = (&*rows.values()?, window.places() * window.values());
            cpu::for_rows(
                &mut pictures.values_mut()?,
                window.image_len(),
                window.taps(),
                |first, pictures| {
                    pictures.fill(0.0);
                    for (picture, rows) in
                        pictures.chunks_mut(window.image_len()).zip(rows.chunks(len).skip(first))
                    {
                        window.for_each_tap(|place, tap, pixel| {
                            let from =
                                &rows[(place * window.taps() + tap) * channels..][..channels];
                            picture[pixel * channels..]
                                .iter_mut()
                                .zip(from)
                                .for_each(|(sum, value)| *sum += value);
                        });
                    }
                },
            );
            Ok(())
        }
        Device::Cuda(gpu) => {
            gpu.launch_each("vision/expand", "fold", count, &[pictures, rows, &window, &count])
        }
    }
}

/// Some of a batch's images.
struct Piece {
    first: usize,
    window: Window,
}

impl Piece {
    fn all(whole: Window) -> impl Iterator<Item = Self> {
        let step = (PIECE / whole.places() / whole.values()).max(1);
        let piece = move |first: usize| Self {
            first,
            window: Window { images: step.min(whole.images - first), ..whole },
        };
        (0..whole.images).step_by(step).map(piece)
    }

    fn of(&self, pictures: &Tensor) -> Result<Tensor> {
        pictures.narrow(0, self.first, self.window.images)
    }

    /// These images' outputs as a matrix with a row for each pixel.
    fn rows_of(&self, outputs: &Tensor) -> Result<Tensor> {
        self.of(outputs)?.flatten(0, 2)
    }
}

pub fn forward(
    convolution: &Convolution,
    y: &Tensor,
    bias: Option<&Tensor>,
    relu: bool,
) -> Result<Tensor> {
    let filters = convolution.weight.flatten(1, 3)?.t()?;
    for piece in Piece::all(convolution.window) {
        let expanded = expand(&piece.of(&convolution.x)?, piece.window)?;
        piece.rows_of(y)?.write_product(&expanded, &filters, false)?;
    }
    y.clone().shifted(bias, relu)
}

pub fn weight_gradient(convolution: &Convolution, dy: &Tensor) -> Result<Tensor> {
    let dw = Tensor::empty(&[convolution.filters, convolution.window.values()])?;
    for piece in Piece::all(convolution.window) {
        let expanded = expand(&piece.of(&convolution.x)?, piece.window)?;
        dw.write_product(&piece.rows_of(dy)?.t()?, &expanded, piece.first > 0)?;
    }
    Ok(dw)
}

pub fn input_gradient(convolution: &Convolution, dx: &Tensor, dy: &Tensor) -> Result<()> {
    let filters = convolution.weight.flatten(1, 3)?;
    for piece in Piece::all(convolution.window) {
        let dy = piece.rows_of(dy)?;
        let rows = Tensor::empty(&[dy.shape()[0], piece.window.values()])?;
        rows.write_product(&dy, &filters, false)?;
        fold(&piece.of(dx)?, &rows, piece.window)?;
    }
    Ok(())
}
