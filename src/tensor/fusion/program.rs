//! A group as a loop over rows and columns, which either back end can run.

use std::rc::Rc;

use anyhow::Result;

use super::axes::{Access, Axes, AxisSet, MOST_AXES};
use super::recipe::Array;
use super::{on_cpu, on_gpu};
use crate::tensor::storage::Storage;
use crate::tensor::{Binary, DType, Device, Reduction, Unary, profile};

/// One value of the loop's body. All are floats: a truth is 0 or 1. Operands are earlier steps.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    /// Of one of [`Body::reads`].
    Load(usize),
    /// One of [`Program::numbers`].
    Number(usize),
    /// From one of [`Program::draws`], at a place, and perhaps in the training step of a value.
    Random {
        draw: usize,
        place: usize,
        step: Option<usize>,
    },
    /// Of one of [`Body::reads`], moved down to the row that an id names. It has the table's `shape`.
    Lookup {
        read: usize,
        id: usize,
        shape: [usize; 2],
    },
    /// One of [`Program::functions`]. Its formula tells all about it but its settings.
    Unary {
        function: usize,
        formula: &'static str,
        of: usize,
    },
    Binary(Binary, usize, usize),
    Choose(usize, usize, usize),
    /// To what a type can hold.
    Round(DType, usize),
    /// Along the row.
    Fold(Reduction, usize),
}

impl Step {
    pub fn with_operands(self, mut new: impl FnMut(usize) -> usize) -> Self {
        match self {
            Self::Load(_) | Self::Number(_) => self,
            Self::Random { draw, place, step } => Self::Random { draw, place, step: step.map(new) },
            Self::Lookup { read, id, shape } => {
                Self::Lookup { read, id: new(id), shape: shape.map(new) }
            }
            Self::Unary { function, formula, of } => Self::Unary { function, formula, of: new(of) },
            Self::Binary(function, a, b) => Self::Binary(function, new(a), new(b)),
            Self::Choose(mask, yes, no) => Self::Choose(new(mask), new(yes), new(no)),
            Self::Round(dtype, of) => Self::Round(dtype, new(of)),
            Self::Fold(how, of) => Self::Fold(how, new(of)),
        }
    }

    pub fn operands(self) -> impl Iterator<Item = usize> {
        let (mut all, mut count) = ([0; 3], 0);
        self.with_operands(|operand| {
            all[count] = operand;
            count += 1;
            operand
        });
        all.into_iter().take(count)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stride {
    Zero,
    One,
    /// See [`Program::places`].
    Other,
}

/// An array that is read or written: its type, and which of [`Body::places`] it is met at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Port {
    pub dtype: DType,
    pub place: usize,
}

/// All that a loop's code depends on. Sizes, addresses and settings are left to the launch, so a
/// new batch size or an annealed weight needs no new kernel.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Body {
    pub rank: usize,
    /// How many of the axes, from the innermost on, run along a row.
    pub column_axes: usize,
    pub places: Vec<[Stride; MOST_AXES]>,
    pub reads: Vec<Port>,
    pub steps: Vec<Step>,
    /// Steps to store.
    pub writes: Vec<(usize, Port)>,
    /// Steps to fold down each column.
    pub totals: Vec<(Reduction, usize)>,
}

#[derive(Default)]
pub struct Program {
    pub body: Body,
    pub axes: Axes,
    /// The different ways in which arrays lie along the axes. Their offsets are 0.
    pub places: Vec<Access>,
    pub reads: Vec<Array>,
    pub writes: Vec<Array>,
    pub numbers: Vec<f32>,
    pub functions: Vec<Unary>,
    /// Keys, each with the position of the loop's first point among its numbers.
    pub draws: Vec<(u64, u32)>,
}

/// A program whose axes are still in the group's order.
#[derive(Default)]
pub struct Draft(Program);

impl Draft {
    pub fn push(&mut self, step: Step) -> usize {
        self.0.body.steps.push(step);
        self.0.body.steps.len() - 1
    }

    fn place(&mut self, access: Access) -> usize {
        let (places, access) = (&mut self.0.places, Access { offset: 0, ..access });
        places.iter().position(|&known| known == access).unwrap_or_else(|| {
            places.push(access);
            places.len() - 1
        })
    }

    pub fn load(&mut self, array: Array) -> usize {
        let place = self.place(array.access);
        self.0.body.reads.push(Port { dtype: array.dtype, place });
        self.0.reads.push(array);
        self.push(Step::Load(self.0.reads.len() - 1))
    }

    pub fn number(&mut self, number: f32) -> usize {
        self.0.numbers.push(number);
        self.push(Step::Number(self.0.numbers.len() - 1))
    }

    pub fn random(&mut self, key: u64, access: Access, step: Option<usize>) -> usize {
        let (draw, place) = (self.0.draws.len(), self.place(access));
        self.0.draws.push((key, access.offset));
        self.push(Step::Random { draw, place, step })
    }

    /// `first_row` is a load.
    pub fn lookup(&mut self, id: usize, first_row: usize, shape: [u32; 2]) -> usize {
        let Step::Load(read) = self.0.body.steps[first_row] else {
            unreachable!("a table is in memory before it is looked into")
        };
        let shape = shape.map(|size| self.number(size as f32));
        self.push(Step::Lookup { read, id, shape })
    }

    pub fn unary(&mut self, function: Unary, of: usize) -> usize {
        self.0.functions.push(function);
        let formula = function.formula();
        self.push(Step::Unary { function: self.0.functions.len() - 1, formula, of })
    }

    pub fn store(&mut self, value: usize, array: Array) {
        let place = self.place(array.access);
        self.0.body.writes.push((value, Port { dtype: array.dtype, place }));
        self.0.writes.push(array);
    }

    pub fn total(&mut self, how: Reduction, value: usize) {
        self.0.body.totals.push((how, value));
    }

    /// Puts the columns' axes first, and merges neighbours that every array runs straight through.
    /// If no reduction has chosen the columns, the innermost axis is they.
    pub fn finish(self, axes: &Axes, columns: Option<AxisSet>) -> Program {
        let mut program = self.0;
        let old = std::mem::take(&mut program.places);
        program.places.resize(old.len(), Access::default());
        for (part, set) in [columns.unwrap_or(0), !columns.unwrap_or(0)].into_iter().enumerate() {
            for (k, axis) in axes.members(set).enumerate() {
                let strides = old.iter().map(|place| place.strides[axis]);
                program.axes.extend(axes.sizes()[axis], &mut program.places, strides, k > 0);
            }
            if part == 0 {
                program.body.column_axes = program.axes.rank();
            }
        }
        program.body.rank = program.axes.rank();
        if columns.is_none() {
            program.body.column_axes = program.body.rank.min(1);
        }
        match Device::current() {
            Device::Cpu => program.classify_strides(),
            Device::Cuda(_) => program.arrange(),
        }
        program
    }
}

impl Body {
    pub fn has_folds(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Fold(..)))
    }

    /// Whether a place is another for each column.
    pub fn moves_along_row(&self, place: usize) -> bool {
        self.places[place][..self.column_axes].iter().any(|&stride| stride != Stride::Zero)
    }

    pub fn moves_down_columns(&self, place: usize) -> bool {
        self.places[place][self.column_axes..].iter().any(|&stride| stride != Stride::Zero)
    }

    /// For each step, whether it has a value for each column, and not just one for the row.
    pub fn varying(&self) -> Vec<bool> {
        let mut varies: Vec<bool> = Vec::with_capacity(self.steps.len());
        for &step in &self.steps {
            varies.push(match step {
                Step::Load(read) => self.moves_along_row(self.reads[read].place),
                Step::Random { place, .. } => self.moves_along_row(place),
                Step::Lookup { read, id, .. } => {
                    varies[id] || self.moves_along_row(self.reads[read].place)
                }
                Step::Fold(..) => false,
                _ => step.operands().any(|operand| varies[operand]),
            });
        }
        varies
    }
}

impl Program {
    pub(super) fn classify_strides(&mut self) {
        let kind = |stride| match stride {
            0 => Stride::Zero,
            1 => Stride::One,
            _ => Stride::Other,
        };
        self.body.places = self.places.iter().map(|place| place.strides.map(kind)).collect();
    }

    pub fn columns(&self) -> usize {
        self.axes.count((1 << self.body.column_axes) - 1)
    }

    pub fn rows(&self) -> usize {
        self.axes.count(!0 << self.body.column_axes)
    }

    /// Returns, for each total, one or more rows of partial results.
    pub fn run(&self) -> Result<Vec<Rc<Storage>>> {
        let run = || match Device::current() {
            Device::Cpu => on_cpu::run(self),
            Device::Cuda(gpu) => on_gpu::run(self, &gpu),
        };
        profile::note(|| self.entry(), run)
    }

    /// Room for `parts` rows of each total.
    pub fn partial_totals(&self, parts: usize) -> Result<Vec<Rc<Storage>>> {
        self.body.totals.iter().map(|_| Storage::new(4 * parts * self.columns())).collect()
    }

    fn entry(&self) -> profile::Entry {
        let mut names: Vec<&str> = Vec::new();
        let steps = self.body.steps.iter().filter_map(|step| match *step {
            Step::Random { .. } => Some("rand"),
            Step::Unary { function, .. } => Some(self.functions[function].name()),
            Step::Binary(function, ..) => Some(function.name()),
            Step::Lookup { .. } => Some("embedding"),
            Step::Choose(..) => Some("where"),
            Step::Fold(how, _) => Some(how.name()),
            Step::Load(_) | Step::Number(_) | Step::Round(..) => None,
        });
        let operations = steps.clone().count() + self.body.totals.len();
        for name in steps.chain(self.body.totals.iter().map(|total| total.0.name())) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let what = match operations {
            0 if self.reads.is_empty() => "fill".into(),
            0 => "copy".into(),
            1 => names[0].into(),
            _ => format!("{operations} fused: {}", names.join(" ")),
        };
        let ports = self.body.reads.iter().chain(self.body.writes.iter().map(|write| &write.1));
        let moved = |port: &Port| {
            self.axes.count(!self.axes.idle(&self.places[port.place])) * port.dtype.size()
        };
        profile::Entry {
            what,
            size: format!("{}×{}", self.rows(), self.columns()),
            bytes: ports.map(moved).sum::<usize>() + 4 * self.columns() * self.body.totals.len(),
            source: Some(on_gpu::source(self)),
            seconds: 0.0,
        }
    }
}
