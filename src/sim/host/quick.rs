//! A shortcut for the host's commonest instructions.
//!
//! Programs check their kernels against plain CPU loops of a billion instructions. So each function
//! is translated once more, into small instructions with the type and operator already chosen.
//! These handle only the case in which nothing is wrong: for anything else they stop, and the
//! general interpreter does that one instruction.

use super::Host;
use super::stack::{Value, WINDOW};
use crate::sim::arithmetic;
use crate::sim::bytecode::address::{self, Region};
use crate::sim::bytecode::{BinaryOp, CompareOp, Function, Instr, Operand, Scalar};
use crate::sim::memory::{self, SET, Store};

/// The second operand is `b + constant`. When it is only a constant, `b` is the frame's spare
/// register, which holds 0.
#[derive(Clone, Copy)]
pub struct Quick {
    op: Op,
    dst: u16,
    a: u16,
    b: u16,
    /// A stride or a jump's target.
    extra: u32,
    bound: u32,
    constant: u64,
}

macro_rules! quick_operators {
    (binary: $($binary:ident = $binary_op:ident $binary_ty:ident),+;
     compare: $($compare:ident = $compare_op:ident),+;
     memory: $($load:ident $store:ident = $memory_ty:ident),+;) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        enum Op {
            General,
            Move,
            Extend,
            Index,
            Jump,
            JumpIfZero,
            JumpUnlessZero,
            $($binary,)+
            $($compare,)+
            $($load, $store,)+
        }

        impl Op {
            fn of(instr: &Instr) -> Option<Self> {
                use Scalar::{I32, I64, U32};
                Some(match *instr {
                    $(Instr::Binary { op: BinaryOp::$binary_op, ty: Scalar::$binary_ty, .. } => Self::$binary,)+
                    // Registers hold all three so that they compare as `I64`.
                    $(Instr::Compare { op: CompareOp::$compare_op, ty: I32 | U32 | I64, .. } => Self::$compare,)+
                    $(Instr::Load { ty: Scalar::$memory_ty, .. } => Self::$load,)+
                    $(Instr::Store { ty: Scalar::$memory_ty, .. } => Self::$store,)+
                    _ => return None,
                })
            }
        }

        impl Host<'_> {
            /// Runs the top frame from `pc` for as long as it can, and gives the `pc` after that.
            #[inline(never)]
            pub(super) fn run_quickly(&mut self, code: &[Quick], mut pc: usize) -> usize {
                let Some((registers, mut stack)) = self.stack.window() else { return pc };
                let (objects, globals, budget) = (&mut self.memory.objects, &self.globals, &mut self.budget);
                macro_rules! reach {
                    ($address:expr, $size:expr) => {{
                        let found: Option<(&mut Store, usize, usize)> = match address::region($address) {
                            Region::Stack => stack.find($address),
                            _ => globals.object($address).and_then(|id| objects.get_mut(id))
                                .filter(|object| object.space.is_open_to_host() && !object.is_busy)
                                .map(|object| { let len = object.len(); (&mut object.store, 0, len) }),
                        };
                        let Some((store, start, len)) = found else { return pc };
                        let Some(at) = memory::within($address, $size as u64, len) else { return pc };
                        (store, start + at)
                    }};
                }
                let mut next = code[pc];
                loop {
                    let quick = next;
                    // Fetching ahead lets the processor overlap this instruction with the next.
                    let Some(&following) = code.get(pc + 1) else { return pc };
                    next = following;
                    let (a, b) = (registers[usize::from(quick.a)], registers[usize::from(quick.b)]);
                    if a.unset | b.unset != 0 {
                        return pc;
                    }
                    let (a, b) = (a.bits, b.bits.wrapping_add(quick.constant));
                    let result = match quick.op {
                        Op::General => return pc,
                        Op::Move => b,
                        Op::Extend => Scalar::I32.extend(b),
                        Op::Index if quick.bound != 0 && a >= quick.bound.into() => return pc,
                        Op::Index => address::indexed(b, a, quick.extra),
                        Op::JumpIfZero if a != 0 => {
                            pc += 1;
                            continue;
                        }
                        Op::JumpUnlessZero if a == 0 => {
                            pc += 1;
                            continue;
                        }
                        Op::Jump | Op::JumpIfZero | Op::JumpUnlessZero => {
                            // For a jump, the bound is the length of the loop that it closes.
                            if !budget.take(quick.bound.into()) {
                                return pc;
                            }
                            pc = quick.extra as usize;
                            next = code[pc];
                            continue;
                        }
                        $(Op::$binary => {
                            let (op, ty) = (BinaryOp::$binary_op, Scalar::$binary_ty);
                            if arithmetic::is_integer_division(op, ty) && b == 0 {
                                return pc;
                            }
                            arithmetic::binary(op, ty, (a, b))
                        })+
                        $(Op::$compare => arithmetic::compare(CompareOp::$compare_op, Scalar::I64, (a, b)),)+
                        $(Op::$load => {
                            let ty = Scalar::$memory_ty;
                            let (store, at) = reach!(b, ty.size());
                            let (bits, SET) = store.load(at, ty.size()) else { return pc };
                            ty.extend(bits)
                        }
                        Op::$store => {
                            let (store, at) = reach!(b, Scalar::$memory_ty.size());
                            budget.is_active |= store.store(at, Scalar::$memory_ty.size(), a, SET);
                            pc += 1;
                            continue;
                        })+
                    };
                    registers[usize::from(quick.dst)] = Value::set(result);
                    pc += 1;
                }
            }
        }
    };
}

quick_operators! {
    binary:
        AddI32 = Add I32, SubI32 = Sub I32, MulI32 = Mul I32, DivI32 = Div I32, RemI32 = Rem I32,
        AddU32 = Add U32, MulU32 = Mul U32, AddU64 = Add U64, MulU64 = Mul U64, AddI64 = Add I64,
        AddF32 = Add F32, SubF32 = Sub F32, MulF32 = Mul F32,
        AddF64 = Add F64, SubF64 = Sub F64, MulF64 = Mul F64;

    compare:
        Equal = Eq, Unequal = Ne, Less = Lt, AtMost = Le, Greater = Gt, AtLeast = Ge;

    memory:
        LoadU8 StoreU8 = U8, LoadI32 StoreI32 = I32, LoadU32 StoreU32 = U32,
        LoadU64 StoreU64 = U64, LoadF32 StoreF32 = F32, LoadF64 StoreF64 = F64;
}

/// One for each of the function's instructions.
pub fn translate(function: &Function) -> Vec<Quick> {
    let spare = function.registers.min(WINDOW as u32 - 1) as u16;
    let general =
        Quick { op: Op::General, dst: 0, a: spare, b: spare, extra: 0, bound: 0, constant: 0 };
    let translate_one = |(pc, instr): (usize, &Instr)| {
        let none = Operand::Reg(spare.into());
        let jump = |target: u32| {
            (target, (pc as u32 + 1).saturating_sub(target).min(super::interpret::LONGEST_TURN))
        };
        let (op, dst, a, b, offset, (extra, bound)) = match *instr {
            Instr::Move { dst, src } => (Op::Move, dst, none, src, 0, (0, 0)),
            Instr::Convert { from, to, dst, a } if !from.is_float() => match to {
                Scalar::I64 | Scalar::U64 => (Op::Move, dst, none, a, 0, (0, 0)),
                Scalar::I32 => (Op::Extend, dst, none, a, 0, (0, 0)),
                _ => return None,
            },
            Instr::Binary { dst, a, b, .. } | Instr::Compare { dst, a, b, .. } => {
                (Op::of(instr)?, dst, a, b, 0, (0, 0))
            }
            Instr::Index { dst, base, index, stride, bound } => {
                (Op::Index, dst, index, base, 0, (stride, bound))
            }
            Instr::Load { dst, address, offset, .. } => {
                (Op::of(instr)?, dst, none, address, offset, (0, 0))
            }
            Instr::Store { address, offset, value, .. } => {
                (Op::of(instr)?, 0, value, address, offset, (0, 0))
            }
            Instr::Jump { target } => (Op::Jump, 0, none, none, 0, jump(target)),
            Instr::Branch { condition, when, target } => (
                if when { Op::JumpUnlessZero } else { Op::JumpIfZero },
                0,
                condition,
                none,
                0,
                jump(target),
            ),
            _ => return None,
        };
        let a = match a {
            Operand::Reg(reg) => reg as u16,
            Operand::Const(0) => spare,
            Operand::Const(_) => return None,
        };
        let (b, constant) = match b {
            Operand::Reg(reg) => (reg as u16, u64::from(offset)),
            Operand::Const(bits) => (spare, bits.wrapping_add(offset.into())),
        };
        Some(Quick { op, dst: dst as u16, a, b, extra, bound, constant })
    };
    let fits = u32::from(spare) == function.registers;
    function
        .code
        .iter()
        .enumerate()
        .map(|instr| translate_one(instr).filter(|_| fits).unwrap_or(general))
        .collect()
}

impl Quick {
    pub fn is_general(&self) -> bool {
        self.op == Op::General
    }
}
