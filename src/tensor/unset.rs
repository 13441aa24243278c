//! Memory that nothing has written yet, as `cudaMalloc` gives it.
//!
//! Such bytes hold [`POISON`], and their storage knows where they are. Copies carry that knowledge
//! along, so the simulator can report a kernel that reads one. In arithmetic a float's poison
//! spreads by itself, as NaN. An integer has no such value, so results are marked unset instead.

use std::ops::Range;

use anyhow::Result;

use super::walk::Walk;
use super::{DType, Device, Tensor};

/// What an unset byte holds: any float made of it is NaN, and any signed integer -1.
pub const POISON: u8 = 0xff;

/// Stretches of unset bytes, in order, of which no two touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gaps(Vec<Range<usize>>);

impl FromIterator<Range<usize>> for Gaps {
    fn from_iter<T: IntoIterator<Item = Range<usize>>>(stretches: T) -> Self {
        let mut gaps: Vec<_> = stretches.into_iter().filter(|gap| !gap.is_empty()).collect();
        gaps.sort_by_key(|gap| gap.start);
        gaps.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        Self(gaps)
    }
}

impl Gaps {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    /// The parts that lie inside `bytes`, counted from its start.
    pub fn within(&self, bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = bytes;
        let from_first = &self.0[self.0.partition_point(|gap| gap.end <= start)..];
        let inside = from_first.iter().take_while(move |gap| gap.start < end);
        inside.map(move |gap| gap.start.max(start) - start..gap.end.min(end) - start)
    }

    /// Whether any byte of an element is unset, where each has `size` bytes.
    pub fn touches(&self, element: usize, size: usize) -> bool {
        self.within(element * size..(element + 1) * size).next().is_some()
    }

    /// What is left unset once `written` is.
    pub fn without(&self, written: &Self) -> Self {
        let mut left = Vec::new();
        for gap in self.iter() {
            let mut start = gap.start;
            for part in written.within(gap.clone()) {
                left.push(start..gap.start + part.start);
                start = gap.start + part.end;
            }
            left.push(start..gap.end);
        }
        left.into_iter().collect()
    }
}

/// A tensor's elements in row-major order, as a kernel sees them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Content {
    pub bytes: Vec<u8>,
    pub unset: Gaps,
}

/// There, filling memory that a kernel is about to fill would double its launches. A run's first
/// step is never listed, so a kernel that misses elements still shows it.
fn is_replaying_on_a_card() -> bool {
    let device = Device::current();
    device.is_gpu() && matches!(device, Device::Cuda(gpu) if gpu.is_listing_for_train())
}

impl Tensor {
    /// A tensor that holds nothing yet.
    pub fn unset(shape: &[usize], dtype: DType) -> Result<Self> {
        if is_replaying_on_a_card() {
            return Self::empty_as(shape, dtype);
        }
        let poison = Self::from_bytes(&[POISON; 8][..dtype.size()], &[], dtype)?;
        let tensor = poison.expand(shape)?.copied_into(Self::empty_as(shape, dtype)?)?;
        tensor.storage.unset.replace(std::iter::once(tensor.byte_span()).collect());
        Ok(tensor)
    }

    /// Room for a kernel's floats, in which one that the kernel misses stays NaN.
    pub fn awaiting_result(shape: &[usize], dtype: DType) -> Result<Self> {
        match is_replaying_on_a_card() {
            true => Self::empty_as(shape, dtype),
            false => Self::full_as(shape, f64::NAN, dtype),
        }
    }

    pub fn from_content(content: &Content, shape: &[usize], dtype: DType) -> Result<Self> {
        let tensor = Self::from_bytes(&content.bytes, shape, dtype)?;
        tensor.storage.unset.replace(content.unset.clone());
        Ok(tensor)
    }

    /// Whether any of the memory that it shares is unset.
    pub fn has_gaps(&self) -> bool {
        !self.storage.unset.borrow().is_empty()
    }

    /// A copy of the elements on the host. The tensor stays on its device.
    pub fn content(&self) -> Result<Content> {
        let ordered = self.device().scope(|| self.detach().contiguous())?;
        let unset = ordered.storage.unset.borrow().within(ordered.byte_span()).collect();
        Ok(Content { bytes: ordered.storage.read(ordered.byte_span())?, unset })
    }

    /// Overwrites this tensor, and all that share its memory.
    pub fn set_content(&self, content: &Content) -> Result<()> {
        if self.is_contiguous() && self.byte_span().len() == self.storage.len() {
            self.storage.write(&content.bytes)?;
            self.storage.unset.replace(content.unset.clone());
            self.storage.mark_changed();
            return Ok(());
        }
        let replace = || self.assign(&Self::from_content(content, self.shape(), self.dtype)?);
        self.device().scope(replace)
    }

    /// For a contiguous tensor that a kernel has changed where it lies: says what is still unset.
    pub fn mark_written(&self, unset: &Gaps) {
        if self.has_gaps() {
            let span = self.byte_span();
            let outside =
                self.storage.unset.borrow().without(&std::iter::once(span.clone()).collect());
            let inside = unset.iter().map(|gap| span.start + gap.start..span.start + gap.end);
            self.storage.unset.replace(outside.iter().chain(inside).collect());
        }
        self.storage.mark_changed();
    }

    /// Marks the elements of this fresh result that come from unset integers among `inputs`.
    /// `spread` turns a mask of an input's elements into one of those that they reach.
    pub(super) fn inherit_gaps(
        &self,
        inputs: &[&Self],
        spread: impl Fn(&Self) -> Result<Self>,
    ) -> Result<()> {
        for input in inputs.iter().filter(|input| input.dtype.is_exact() && input.has_gaps()) {
            let is_unset = input.numbers()?.map(|number| number.to_f64().is_nan());
            let reached = spread(&Self::from_numbers(is_unset, input.shape(), DType::Bool)?)?;
            self.put(&reached.expand(self.shape())?.nonzero()?, &Self::unset(&[], self.dtype)?)?;
        }
        Ok(())
    }

    /// These values as another real type. An element that is unset stays so, and poisoned.
    pub(super) fn converted_with_gaps(&self, dtype: DType) -> Result<Self> {
        let (Content { bytes, unset }, [from, to]) =
            (self.content()?, [self.dtype, dtype].map(DType::size));
        let convert = || Self::from_bytes(&bytes, self.shape(), self.dtype)?.cast(dtype)?.content();
        let mut content = Device::Cpu.scope(convert)?;
        content.unset =
            unset.iter().map(|gap| gap.start / from * to..gap.end.div_ceil(from) * to).collect();
        content.unset.iter().for_each(|gap| content.bytes[gap].fill(POISON));
        Self::from_content(&content, self.shape(), dtype)
    }

    /// After a copy along `walk`, makes `target` unset exactly where this tensor is. If that is
    /// anywhere, the two have one type.
    pub(super) fn pass_gaps(&self, target: &Self, walk: &Walk) {
        let (own, theirs) = (self.storage.unset.borrow(), target.storage.unset.borrow());
        if own.is_empty() && theirs.is_empty() {
            return;
        }
        let (steps, size) = (walk.steps(), target.dtype.size());
        let is_straight = steps[0] == 1 && (steps[1] == 1 || own.is_empty());
        let (mut written, mut passed) = (Vec::new(), Vec::new());
        for (run, starts) in walk.runs(0..self.numel()) {
            let length = if is_straight { run.len() } else { 1 };
            for k in (0..run.len()).step_by(length) {
                let to = (target.offset() + starts[0] + k * steps[0]) * size;
                let from = (self.offset() + starts[1] + k * steps[1]) * size;
                if !theirs.is_empty() {
                    written.push(to..to + length * size);
                }
                let gaps = own.within(from..from + length * size);
                passed.extend(gaps.map(|gap| to + gap.start..to + gap.end));
            }
        }
        let gaps = theirs.without(&written.into_iter().collect()).iter().chain(passed).collect();
        drop((own, theirs));
        target.storage.unset.replace(gaps);
    }
}
