//! Tables and pictures about a kernel and about its launches.

mod habits;
mod profile;
mod summary;
mod trace;

pub use habits::costliest_habit;
pub use profile::profile;
pub use summary::{headline, summary};
pub use trace::{trace_figure, trace_grids};

use super::Launched;

/// `twice<<<4, 256>>>`.
fn title(launched: &Launched) -> String {
    let sides = |sides: [u32; 3]| match sides {
        [x, 1, 1] => x.to_string(),
        [x, y, 1] => format!("[{x}, {y}]"),
        all => format!("{all:?}"),
    };
    let shape = launched.shape;
    format!("{}<<<{}, {}>>>", launched.kernel.name(), sides(shape.grid), sides(shape.block))
}

/// `1,048,576`.
fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
