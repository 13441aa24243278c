//! Making sure that a tensor's values lie in a range: that they are positions, or fit a type.

use std::hash::Hash;
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};

use crate::tensor::cpu::typed::Elements;
use crate::tensor::gpu::{AnyType, Args, ByValue};
use crate::tensor::{Content, DType, Device, Number, Tensor};

/// What every value must be.
#[derive(Clone, Hash)]
pub struct Demand {
    pub range: RangeInclusive<i128>,
    /// Whether a value may have a fraction, which then does not count.
    pub fractions: bool,
    /// One more whole number that passes.
    pub allowed: Option<i64>,
}

impl Demand {
    pub fn whole(range: RangeInclusive<i128>) -> Self {
        Self { range, fractions: false, allowed: None }
    }

    fn passes(&self, number: Number) -> bool {
        let whole = if self.fractions { number.whole_part() } else { number.to_whole() };
        whole.is_some_and(|n| self.range.contains(&n) || Some(n) == self.allowed.map(i128::from))
    }

    fn bounds(&self) -> [f64; 2] {
        [*self.range.start() as f64, *self.range.end() as f64]
    }

    fn first_failure(&self, Content { bytes, unset }: &Content, dtype: DType) -> Option<Number> {
        let ([least, most], size) = (self.bounds(), dtype.size());
        // A double settles nearly every case. It cannot tell 64-bit integers at a bound apart.
        let is_clear = |value: f64| least < value && value < most && value as i64 as f64 == value;
        let elements = bytes.chunks(size).zip(Elements(bytes, dtype).doubles()).enumerate();
        let doubtful =
            elements.filter(|&(at, (_, value))| !is_clear(value) && !unset.touches(at, size));
        doubtful.map(|(_, (bytes, _))| dtype.decode(bytes)).find(|&number| !self.passes(number))
    }
}

impl Tensor {
    /// Fails with `complaint` of a value that is set and does not meet the demand. `identity` is
    /// all else that the complaint depends on.
    ///
    /// In a listed training step the error comes only after later kernels have run, so those must
    /// be safe with any value. They answer a bad index with NaN.
    pub fn check(
        &self,
        demand: Demand,
        identity: impl Hash,
        complaint: impl Fn(Number) -> anyhow::Error + 'static,
    ) -> Result<()> {
        self.ensure_real()?;
        match Device::current() {
            Device::Cuda(gpu) if gpu.defers_checks() && !self.has_gaps() => {
                let dtype = self.dtype;
                let complaint = move |bad: f64| {
                    complaint(if dtype.is_exact() {
                        Number::Whole(bad as i128)
                    } else {
                        bad.into()
                    })
                };
                let (fault, check) = gpu.defer_check((&demand, dtype, identity), complaint)?;
                let [least, most] = demand.bounds();
                let allowed = demand.allowed.map_or(f64::NAN, |number| number as f64);
                let (values, count) = (self.dense()?, self.numel());
                let args: Args = &[
                    &fault,
                    &ByValue(check),
                    &AnyType(&values),
                    &dtype,
                    &ByValue([least, most, allowed]),
                    &demand.fractions,
                    &count,
                ];
                gpu.launch_each("check", "check_range", count, args)
            }
            _ => demand
                .first_failure(&self.content()?, self.dtype)
                .map(complaint)
                .map_or(Ok(()), Err),
        }
    }

    /// Makes sure that every value is a whole number from 0 up to `limit`, or else is `allowed`.
    pub fn check_indices(
        &self,
        limit: usize,
        allowed: Option<i64>,
        got: &str,
        of: &str,
    ) -> Result<()> {
        self.check_numbered(Demand { allowed, ..Demand::whole(0..=limit as i128 - 1) }, got, of)
    }

    /// Makes sure that every value is a position along an axis, where -1 is the last.
    pub fn check_positions(&self, length: usize) -> Result<()> {
        let length = length as i128;
        self.check_numbered(Demand::whole(-length..=length - 1), "an index holds", "positions")
    }

    fn check_numbered(&self, demand: Demand, got: &str, of: &str) -> Result<()> {
        let (limit, identity, got, of) =
            (demand.range.end() + 1, (got, of), got.to_owned(), of.to_owned());
        self.check(demand, identity, move |bad| {
            anyhow!("{got} {bad}, but there are {limit} {of}, numbered from 0")
        })
    }

    /// Makes sure that `dtype` holds every value, if need be without its fraction.
    pub fn check_fits(&self, dtype: DType, fractions: bool) -> Result<()> {
        let is_wider = self.dtype.promote(dtype).is_ok_and(|both| both == dtype);
        match dtype.range().filter(|_| !is_wider) {
            Some(range) => {
                self.check(Demand { range, fractions, allowed: None }, dtype, move |bad| {
                    dtype.misfit(bad)
                })
            }
            None => Ok(()),
        }
    }
}
