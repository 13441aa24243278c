//! Arithmetic on constants. `None` leaves an operation to run time, where the machine judges it.

use std::cmp::Ordering;

use super::types::number;
use crate::sim::bytecode::{BinaryOp, CompareOp, MathFn, Scalar, UnaryOp};

fn to_float(ty: Scalar, bits: u64) -> f64 {
    if ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// A `double` has over twice the digits of a `float`, so rounding twice changes no sum, product,
/// quotient or root.
fn from_float(ty: Scalar, value: f64) -> u64 {
    if ty == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub fn unary(op: UnaryOp, ty: Scalar, a: u64) -> Option<u64> {
    Some(match op {
        UnaryOp::Negate if ty.is_float() => from_float(ty, -to_float(ty, a)),
        UnaryOp::Abs if ty.is_float() => from_float(ty, to_float(ty, a).abs()),
        UnaryOp::Negate => ty.extend(a.wrapping_neg()),
        UnaryOp::Abs => ty.extend(number(ty, a).unsigned_abs() as u64),
        UnaryOp::Not => ty.extend(!a),
        UnaryOp::Reinterpret => ty.extend(a),
        _ => return None,
    })
}

pub fn binary(op: BinaryOp, ty: Scalar, a: u64, b: u64) -> Option<u64> {
    if ty.is_float() {
        let (a, b) = (to_float(ty, a), to_float(ty, b));
        let result = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::Div => a / b,
            BinaryOp::Min if a != b => a.min(b),
            BinaryOp::Max if a != b => a.max(b),
            _ => return None,
        };
        return Some(from_float(ty, result));
    }
    let shift = Some(b).filter(|&count| count < 8 * ty.size() as u64);
    let (a, b) = (number(ty, a), number(ty, b));
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::Min => a.min(b),
        BinaryOp::Max => a.max(b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Shl => a << shift?,
        BinaryOp::Shr => a >> shift?,
        BinaryOp::MulHigh => return None,
    };
    Some(ty.extend(result as u64))
}

/// The math functions that programs use in the initialisers of constants.
pub fn math(function: MathFn, ty: Scalar, arguments: &[u64]) -> Option<u64> {
    let argument = |index: usize| arguments.get(index).map(|&bits| to_float(ty, bits));
    let x = argument(0)?;
    let result = match function {
        MathFn::Sqrt => x.sqrt(),
        MathFn::Floor => x.floor(),
        MathFn::Ceil => x.ceil(),
        MathFn::Round => x.round(),
        MathFn::Exp => libm::exp(x),
        MathFn::Log => libm::log(x),
        MathFn::Log2 => libm::log2(x),
        MathFn::Sin => libm::sin(x),
        MathFn::Cos => libm::cos(x),
        MathFn::Acos => libm::acos(x),
        MathFn::Atan => libm::atan(x),
        MathFn::Pow => libm::pow(x, argument(1)?),
        _ => return None,
    };
    Some(from_float(ty, result))
}

pub fn compare(op: CompareOp, ty: Scalar, a: u64, b: u64) -> bool {
    let order = if ty.is_float() {
        to_float(ty, a).partial_cmp(&to_float(ty, b))
    } else {
        Some(number(ty, a).cmp(&number(ty, b)))
    };
    match op {
        CompareOp::Eq => order.is_some_and(Ordering::is_eq),
        CompareOp::Ne => !order.is_some_and(Ordering::is_eq),
        CompareOp::Lt => order.is_some_and(Ordering::is_lt),
        CompareOp::Le => order.is_some_and(Ordering::is_le),
        CompareOp::Gt => order.is_some_and(Ordering::is_gt),
        CompareOp::Ge => order.is_some_and(Ordering::is_ge),
    }
}

/// As a C cast. A float that is too large for an integer saturates, as on a GPU.
pub fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    match (from.is_float(), to) {
        (true, Scalar::F32 | Scalar::F64) => from_float(to, to_float(from, bits)),
        (false, Scalar::F32) => (number(from, bits) as f32).to_bits().into(),
        (false, Scalar::F64) => (number(from, bits) as f64).to_bits(),
        (false, _) => to.extend(bits),
        (true, _) => {
            let count = 1i128 << (8 * to.size());
            let lowest = if to.is_signed() { -count / 2 } else { 0 };
            (to_float(from, bits) as i128).clamp(lowest, lowest + count - 1) as u64
        }
    }
}

/// Whether a register holds every value of `from` just as it would hold it converted to `to`.
pub fn keeps_bits(from: Scalar, to: Scalar) -> bool {
    let widens = to.size() > from.size() && (to.is_signed() || !from.is_signed());
    from == to || (!from.is_float() && !to.is_float() && (widens || to.size() == 8))
}

/// The scalar at `offset` in an object whose bytes past `bytes` are zero.
pub fn read(bytes: &[u8], offset: usize, ty: Scalar) -> u64 {
    let mut word = [0; 8];
    let present = bytes.iter().skip(offset).take(ty.size());
    word.iter_mut().zip(present).for_each(|(to, from)| *to = *from);
    ty.extend(u64::from_le_bytes(word))
}
