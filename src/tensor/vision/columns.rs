//! Sums down the columns of a tall matrix: a bias's gradient, a channel's statistics.

use anyhow::Result;

use crate::cuda::LaunchShape;
use crate::tensor::{Device, Tensor, cpu};

/// The CPU adds this many rows at a time. Short sums keep rounding errors small, and a fixed
/// length keeps the result independent of the number of threads.
const ROWS_A_PART: usize = 256;

/// One block of `sum_rows.cu` is enough for this many rows.
const ROWS_FOR_ONE_BLOCK: usize = 1024;

/// The sum of the rows of a contiguous tensor that is taken as a matrix with `columns` columns.
pub fn sum_rows(matrix: &Tensor, columns: usize) -> Result<Tensor> {
    let rows = matrix.numel() / columns;
    if rows == 1 {
        return matrix.reshape(&[columns]);
    }
    let parts = match Device::current() {
        Device::Cpu => {
            let values = &*matrix.values()?;
            let add = |row: usize, sums: &mut [f32]| {
                sums.iter_mut()
                    .zip(&values[row * columns..])
                    .for_each(|(sum, value)| *sum += value);
            };
            partial_sums(rows, columns, add)?
        }
        Device::Cuda(gpu) => {
            let shape = if rows > ROWS_FOR_ONE_BLOCK {
                launch_shape(rows, columns)
            } else {
                final_shape(rows, columns)
            };
            let parts = Tensor::empty(&[shape.grid[1] as usize, columns])?;
            gpu.launch("vision/sum_rows", "sum_rows", shape, &[&parts, matrix, &rows, &columns])?;
            parts
        }
    };
    sum_rows(&parts, columns)
}

/// For the CPU: a few rows of `width` sums, for [`sum_rows`] to finish. `add` adds one row's terms.
pub fn partial_sums(
    rows: usize,
    width: usize,
    add: impl Fn(usize, &mut [f32]) + Sync,
) -> Result<Tensor> {
    let parts = Tensor::zeros(&[rows.div_ceil(ROWS_A_PART), width])?;
    cpu::for_rows(
        &mut parts.values_mut()?,
        width,
        ROWS_A_PART,
        #[inline(always)]
        |first, parts| {
            for (part, sums) in (first..).zip(parts.chunks_mut(width)) {
                for row in part * ROWS_A_PART..rows.min((part + 1) * ROWS_A_PART) {
                    add(row, sums);
                }
            }
        },
    );
    Ok(parts)
}

/// A launch for the kernels that use `columns.cuh`, with enough blocks to fill a large card.
pub fn launch_shape(rows: usize, columns: usize) -> LaunchShape {
    let across = columns.div_ceil(32);
    let down = rows.div_ceil(128).min(1024_usize.div_ceil(across));
    LaunchShape::new([across as u32, down as u32, 1], [32, 8, 1])
}

/// A launch in which one block takes all the rows of its columns.
fn final_shape(rows: usize, columns: usize) -> LaunchShape {
    let down = (rows / 8).clamp(1, 32).next_power_of_two();
    let across = (256 / down).max(32);
    LaunchShape::new([columns.div_ceil(across) as u32, 1, 1], [across as u32, down as u32, 1])
}
