//! The matrix product, by the `gemm` crate.

use gemm::Parallelism;

/// A matrix lying somewhere in a slice.
#[derive(Clone, Copy)]
pub struct Matrix<T> {
    pub values: T,
    /// Rows and columns.
    pub shape: [usize; 2],
    /// From one row to the next, and from one column to the next.
    pub strides: [usize; 2],
}

impl<T: AsRef<[f32]>> Matrix<T> {
    pub fn row_major(values: T, rows: usize, columns: usize) -> Self {
        Self { values, shape: [rows, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        Self { values: self.values, shape: [columns, rows], strides: [across, down] }
    }

    fn fits(&self) -> bool {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        rows * columns == 0
            || (rows - 1) * down + (columns - 1) * across < self.values.as_ref().len()
    }
}

/// `out = a b`, or `out += a b` if `accumulate`. With `parallel`, a large product uses every core.
pub fn product(
    out: Matrix<&mut [f32]>,
    a: Matrix<&[f32]>,
    b: Matrix<&[f32]>,
    accumulate: bool,
    parallel: bool,
) {
    let ([rows, columns], depth) = (out.shape, a.shape[1]);
    assert!(a.shape == [rows, depth] && b.shape == [depth, columns], "shapes must agree");
    assert!(out.fits() && a.fits() && b.fits(), "a matrix must lie within its slice");
    let parallelism = if parallel && rows * columns * depth >= 1 << 20 {
        Parallelism::Rayon(rayon::current_num_threads())
    } else {
        Parallelism::None
    };
    // SAFETY: the assertions keep every access inside the three slices, and `out` is borrowed
    // mutably, so it overlaps neither of the others.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            out.values.as_mut_ptr(),
            out.strides[1] as isize,
            out.strides[0] as isize,
            accumulate,
            a.values.as_ptr(),
            a.strides[1] as isize,
            a.strides[0] as isize,
            b.values.as_ptr(),
            b.strides[1] as isize,
            b.strides[0] as isize,
            1.0,
            1.0,
            false,
            false,
            false,
            parallelism,
        );
    }
}
