//! Feeding a training run from the device, so that a step needs nothing from the host.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;

use crate::cuda::{Arg, LaunchShape};
use crate::tensor::gpu::{Accelerator, Block, ToArg};
use crate::tensor::{Device, Tensor, cpu};

/// Row and step numbers are held in `f32`, which counts exactly up to here.
pub const MAX_COUNT: usize = 1 << 24;

/// One column of a data set. The CPU reads it where it lies; a GPU gets a copy on first use.
pub struct Stock {
    rows: Rows,
    row_len: usize,
    on_device: OnceCell<Rc<Block>>,
}

pub enum Rows {
    /// Each stands for itself times the scale.
    Bytes(Arc<[u8]>, f32),
    Floats(Arc<[f32]>),
}

impl Stock {
    pub fn new(rows: Rows, row_len: usize) -> Self {
        Self { rows, row_len, on_device: OnceCell::new() }
    }

    fn copy_rows(&self, out: &mut [f32], width: usize, order: &[f32]) {
        let (rows, row_len) = (&self.rows, self.row_len);
        cpu::for_rows(
            out,
            width,
            1,
            #[inline(always)]
            |first, out| {
                for (out, &row) in out.chunks_mut(width).zip(&order[first..]) {
                    let start = row as usize * row_len;
                    match rows {
                        Rows::Floats(all) => out.copy_from_slice(&all[start..][..width]),
                        Rows::Bytes(all, scale) => {
                            let pairs = out.iter_mut().zip(&all[start..]);
                            pairs.for_each(|(out, &byte)| *out = f32::from(byte) * scale);
                        }
                    }
                }
            },
        );
    }
}

/// A stock and the batch made from it: `Column` in `batch.cu`.
struct Delivery<'a>(&'a Stock, &'a Tensor);

impl ToArg for Delivery<'_> {
    fn to_arg(&self, gpu: &Rc<Accelerator>) -> Result<Arg> {
        let Self(stock, out) = *self;
        let (bytes, is_bytes, scale) = match &stock.rows {
            Rows::Bytes(all, scale) => (&all[..], 1, *scale),
            Rows::Floats(all) => (bytemuck::cast_slice(all), 0, 1.0),
        };
        let block = match stock.on_device.get() {
            Some(block) => block,
            None => gpu.adopt(bytes).map(|block| stock.on_device.get_or_init(|| block))?,
        };
        let addresses = [out.address(gpu)?, block.address_to_read()];
        let numbers = [stock.row_len as u32, out.shape()[1] as u32, is_bytes, scale.to_bits()];
        Ok(Arg::Bytes([bytemuck::bytes_of(&addresses), bytemuck::bytes_of(&numbers)].concat()))
    }
}

/// For each stock, the first `width` values of `count` rows: those that `order` names from
/// position `cursor` on.
pub fn gather(
    columns: &[(&Stock, usize)],
    order: &Tensor,
    cursor: Option<&Tensor>,
    count: usize,
) -> Result<Vec<Tensor>> {
    let batches = columns.iter().map(|&(_, width)| Tensor::empty(&[count, width]));
    let batches = batches.collect::<Result<Vec<_>>>()?;
    match Device::current() {
        Device::Cpu => {
            let first = cursor.map_or(Ok(0.0), Tensor::item)? as usize;
            for (&(stock, width), out) in columns.iter().zip(&batches) {
                stock.copy_rows(&mut out.values_mut()?, width, &order.values()?[first..]);
            }
        }
        Device::Cuda(gpu) => {
            // A launch takes two columns: nearly always, the inputs and their labels.
            for (columns, out) in columns.chunks(2).zip(batches.chunks(2)) {
                let [a, b] = [0, columns.len() - 1].map(|k| Delivery(columns[k].0, &out[k]));
                let widest = a.1.shape()[1].max(b.1.shape()[1]);
                // A thread of a large batch takes several values.
                let each = if count * widest < 1 << 18 { 1 } else { 4 };
                let across = widest.div_ceil(each).next_power_of_two().min(256);
                let grid = [
                    count.div_ceil(256 / across),
                    widest.div_ceil(256 * each).min(64),
                    columns.len(),
                ];
                let block = [across, 256 / across, 1];
                let [grid, block] = [grid, block].map(|sides| sides.map(|side| side as u32));
                let shape = LaunchShape::new(grid, block);
                gpu.launch("batch", "gather_batch", shape, &[&a, &b, order, &cursor, &count])?;
            }
        }
    }
    Ok(batches)
}
