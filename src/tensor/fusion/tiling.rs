//! Sharing a loop among a GPU's threads.

use super::program::{Program, Stride};
use super::recipe::Array;
use crate::cuda::LaunchShape;
use crate::tensor::DType;

pub const THREADS: usize = 256;
/// With totals, each row of blocks leaves a partial result, so there are only enough to fill the
/// card. The kernel is compiled to let this many share a multiprocessor.
pub const BLOCKS_WITH_TOTALS: usize = 3;
const FEWEST_LANES: usize = 4;
const MOST_LANES: usize = 512;
/// The most values of one array that a thread keeps in registers, in the most separate loads.
const MOST_HELD: usize = 16;
const MOST_ITEMS: usize = 8;
const MOST_ROW_BLOCKS: usize = 65_535;
/// When an array lies down the columns, a warp takes so many threads across and eight down.
const CROSSED_LANES: usize = 4;
/// About as many threads as a large card runs at once.
const FULL_CARD: usize = 1 << 17;
/// Up to this many values, a launch costs more than the loop does.
const TINY: usize = 1 << 16;
const SMALL: usize = 1 << 20;

/// How a kernel's threads share a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tiling {
    /// How many neighbouring values a thread moves at once.
    pub width: usize,
    /// How many rows a thread loads before it waits for any.
    pub unroll: usize,
    pub sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sharing {
    /// Nothing is folded along a row, so any number of blocks may share it.
    Apart,
    /// `lanes` threads hold a whole row, each `items` runs of it.
    Held { lanes: usize, items: usize },
    /// A row is read again for each pass.
    Streamed { lanes: usize },
}

impl Tiling {
    pub fn of(program: &Program) -> Self {
        let (body, count) = (&program.body, program.rows() * program.columns());
        let (has_folds, has_totals) = (body.has_folds(), !body.totals.is_empty());
        let mut ports = body.reads.iter().chain(body.writes.iter().map(|write| &write.1));
        let widths: &[usize] = match has_folds {
            false if count <= TINY && !has_totals => &[],
            // Sixteen bytes at a time, of the narrowest float.
            false if ports.any(|port| port.dtype == DType::BF16) => &[8, 4, 2],
            _ => &[4, 2],
        };
        let width = widths.iter().copied().find(|&width| can_move(program, width)).unwrap_or(1);
        let runs = program.columns() / width;
        let (mut lanes, most) =
            (runs.next_power_of_two().min(32), MOST_ITEMS.min(MOST_HELD / width));
        while runs.div_ceil(lanes) > most && lanes < MOST_LANES {
            lanes *= 2;
        }
        // A thread pays for finding its row and for each fold's shuffles, however little it holds.
        while !has_totals
            && lanes > FEWEST_LANES
            && runs.div_ceil(lanes / 2) <= most
            && program.rows() * lanes / 2 >= 2 * FULL_CARD
        {
            lanes /= 2;
        }
        let [down, across] = program.bytes_down_and_across();
        let goes_down = down > across && !has_totals && 16 * program.rows() >= FULL_CARD;
        let sharing = match runs.div_ceil(lanes) {
            _ if !has_folds => Sharing::Apart,
            _ if goes_down => Sharing::Streamed { lanes: CROSSED_LANES },
            items if items <= most => Sharing::Held { lanes, items },
            _ => Sharing::Streamed { lanes },
        };
        // What is the same for every row is loaded once for all that a thread takes.
        let repeats = body.reads.iter().any(|port| !body.moves_down_columns(port.place));
        let has_few_reads = body.reads.len() <= 4 && program.rows() >= THREADS;
        let unroll = match sharing {
            Sharing::Apart if body.writes.is_empty() => 4,
            // Single values are too few bytes on their way to keep memory busy.
            Sharing::Apart if width == 1 && count >= 16 * FULL_CARD && has_few_reads => 4,
            Sharing::Apart if count >= 4 * FULL_CARD * width && (has_totals || repeats) => 2,
            _ => 1,
        };
        Self { width, unroll, sharing }
    }

    pub fn shape(self, program: &Program, multiprocessors: usize) -> LaunchShape {
        let (rows, runs) = (program.rows(), program.columns() / self.width);
        let (has_totals, is_apart) =
            (!program.body.totals.is_empty(), self.sharing == Sharing::Apart);
        let is_crossed = program.bytes_down_and_across()[0] > 0;
        // If one block goes all the way down its columns, no second launch has to add parts up.
        let most_turns = if program.writes.is_empty() { 8 } else { 2 };
        let alone = match rows.min(FULL_CARD.div_ceil(runs)).next_power_of_two() {
            down @ ..=32 => Some(down),
            down if rows * program.columns() <= SMALL && rows <= most_turns * THREADS / 2 => {
                Some(down.min(THREADS / 2))
            }
            _ => None,
        };
        let alone = alone.filter(|_| has_totals && is_apart && !is_crossed);

        let wastes_little = |lanes: &usize| 8 * runs.next_multiple_of(*lanes) <= 9 * runs;
        let lanes = match (self.sharing, alone) {
            (Sharing::Held { lanes, .. } | Sharing::Streamed { lanes }, _) => lanes,
            (_, Some(down)) => THREADS / down,
            _ if is_crossed => CROSSED_LANES,
            _ if has_totals => [32, 16, 8].into_iter().find(wastes_little).unwrap_or(32),
            _ => [256, 128, 64].into_iter().find(wastes_little).unwrap_or(32),
        };
        let lanes = if is_apart { lanes.min(runs.next_power_of_two()) } else { lanes };
        let down = match lanes {
            33.. if !is_apart => 1,
            _ => (THREADS / lanes).min(rows.next_power_of_two()),
        };
        // Totals are joined by whole warps.
        let down = if has_totals { down.max(32 / lanes) } else { down };
        let across = if is_apart { runs.div_ceil(lanes) } else { 1 };
        let parts = match (alone, has_totals) {
            (Some(_), _) => 1,
            (_, true) => {
                let blocks = if is_apart { BLOCKS_WITH_TOTALS } else { 4 };
                let room = blocks * multiprocessors * THREADS / (lanes * down);
                rows.div_ceil(down * self.unroll).min(room / across).max(1)
            }
            _ => rows.div_ceil(down * self.unroll * self.unroll),
        };
        let grid = [across, parts.min(MOST_ROW_BLOCKS), 1];
        LaunchShape::new(grid.map(|side| side as u32), [lanes as u32, down as u32, 1])
    }
}

/// Whether every run of `width` columns is aligned in the arrays that have them side by side, and
/// all results do.
fn can_move(program: &Program, width: usize) -> bool {
    let Program { body, axes, places, reads, writes, .. } = program;
    let divides = |number: u32| (number as usize).is_multiple_of(width);
    let is_aligned = |array: &Array, place: usize| {
        divides(array.access.offset) && places[place].strides[1..].iter().all(|&by| divides(by))
    };
    let is_packed = |place: usize| body.places[place][0] == Stride::One;
    let (mut reads, mut writes) = (reads.iter().zip(&body.reads), writes.iter().zip(&body.writes));
    body.column_axes > 0
        && divides(axes.sizes()[0])
        && reads.all(|(array, port)| !is_packed(port.place) || is_aligned(array, port.place))
        && writes.all(|(array, &(_, port))| {
            !body.moves_along_row(port.place)
                || is_packed(port.place) && is_aligned(array, port.place)
        })
}
