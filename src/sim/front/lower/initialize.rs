//! Filling, copying and destroying structs and arrays.

use super::Lowering;
use super::expression::NOTHING;
use super::place::{Cell, Place, Value, cells};
use crate::sim::bytecode::{BinaryOp, CompareOp, Instr, Operand, Reg, Scalar};
use crate::sim::front::prelude::*;

/// The widest access that a GPU makes.
const WIDEST_ACCESS: u64 = 16;

impl<'a> Lowering<'a> {
    /// Makes room for a local, and initialises it.
    pub fn define_object(&mut self, local: LocalId, value: &'a Expr) -> Place {
        let object = self.new_object(local);
        if self.may_leave_gaps(value) {
            self.unset(object);
        }
        let place = Place::Object { object, offset: 0 };
        self.initialize(place, value);
        place
    }

    fn may_leave_gaps(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Parts { zero_first, parts } => {
                !zero_first
                    && (parts.is_empty() || parts.iter().any(|(_, part)| self.may_leave_gaps(part)))
            }
            ExprKind::Construct(Call { callee: Callee::Direct(constructor), .. }) => {
                !self.unit[*constructor].span.is_built_in()
            }
            kind => matches!(kind, ExprKind::Fill { .. }),
        }
    }

    pub fn initialize(&mut self, place: Place, value: &'a Expr) {
        let span = value.span;
        match &value.kind {
            ExprKind::Parts { zero_first, parts } => {
                if *zero_first {
                    self.zero(place, &value.ty, span);
                }
                for (offset, part) in parts {
                    let (registers, cleanups) = (self.code.next_register, self.cleanups.len());
                    self.initialize(place.moved(*offset), part);
                    if self.cleanups.len() == cleanups {
                        self.code.next_register = registers;
                    }
                }
            }
            _ if let Some(ty) = value.ty.scalar() => {
                let scalar = self.value(value);
                self.store(place, ty, false, scalar, span);
            }
            ExprKind::Load(source) => {
                let from = self.place(source);
                self.copy(place, from, &value.ty, span, source.span);
            }
            ExprKind::Fill { count, element } => {
                let (count, stride) = (self.value(count), self.unit.size_of(&element.ty));
                self.repeat(count, false, span, |this, index| {
                    let place = this.element(place, index, stride, 0, span);
                    this.initialize(place, element);
                });
            }
            ExprKind::Construct(call) => _ = self.call(call, Some(place), None, value),
            ExprKind::Call(call) => _ = self.call(call, None, Some(place), value),
            ExprKind::Comma(first, second) => {
                self.effect(first);
                self.initialize(place, second);
            }
            _ => {
                self.choose_between(value, |this, side| {
                    this.initialize(place, side);
                    NOTHING
                });
            }
        }
    }

    fn zero(&mut self, place: Place, ty: &Type, span: Span) {
        match cells(self.unit, ty).filter(|_| self.is_in_registers(place)) {
            Some(cells) => {
                for (offset, scalar) in cells {
                    self.store(place.moved(offset), scalar, false, Value::Constant(0), span);
                }
            }
            None => {
                let (to, bytes) = (self.real_address(place, span), self.unit.size_of(ty) as u32);
                self.code.emit(Instr::Zero { to, bytes }, span);
            }
        }
    }

    /// Copies the bytes of a struct or an array.
    pub fn copy(&mut self, to: Place, from: Place, ty: &Type, to_span: Span, from_span: Span) {
        let (bytes, align) = (self.unit.size_of(ty), self.unit.align_of(ty));
        let piece = align.min(WIDEST_ACCESS);
        let uses_registers =
            bytes == piece || self.is_in_registers(to) || self.is_in_registers(from);
        let Some(cells) = cells(self.unit, ty).filter(|_| uses_registers) else {
            let (to, from) = (self.real_address(to, to_span), self.real_address(from, from_span));
            let copy = Instr::Copy { to, from, bytes: bytes as u32, align: align as u32 };
            return self.code.emit(copy, to_span.to(from_span));
        };
        for group in cells.chunk_by(|a, b| a.0 / piece == b.0 / piece) {
            let (first, scalar) = group[0];
            let is_vector = group.len() > 1
                && (group.len() * scalar.size()) as u64 == piece
                && group.iter().all(|cell| cell.1 == scalar);
            if is_vector && !(self.is_in_registers(to) && self.is_in_registers(from)) {
                let values = self.load_vector(from, group, from_span);
                self.store_vector(to.moved(first), scalar, values, to_span);
                continue;
            }
            for &(offset, scalar) in group {
                let value = self.load(from.moved(offset), scalar, false, from_span);
                self.store(to.moved(offset), scalar, false, value, to_span);
            }
        }
    }

    fn load_vector(&mut self, from: Place, group: &[Cell], span: Span) -> Vec<Value> {
        if self.is_in_registers(from) {
            return group
                .iter()
                .map(|&(offset, ty)| self.load(from.moved(offset), ty, false, span))
                .collect();
        }
        let (first, ty) = group[0];
        let (address, offset) = self.in_memory(from.moved(first), span);
        let registers: Vec<Reg> = group.iter().map(|_| self.code.register()).collect();
        self.code.emit(
            Instr::LoadVector { ty, dst: registers[0], count: group.len() as u32, address, offset },
            span,
        );
        registers.into_iter().map(Value::Temporary).collect()
    }

    fn store_vector(&mut self, to: Place, ty: Scalar, values: Vec<Value>, span: Span) {
        if self.is_in_registers(to) {
            for (index, value) in values.into_iter().enumerate() {
                self.store(to.moved((index * ty.size()) as u64), ty, false, value, span);
            }
            return;
        }
        let (address, offset) = self.in_memory(to, span);
        let values = values.into_iter().map(|value| self.operand(value)).collect();
        self.code.emit(Instr::StoreVector { ty, address, offset, values }, span);
    }

    pub fn destroy(
        &mut self,
        first: &'a Expr,
        count: &'a Expr,
        destructor: FunctionId,
        span: Span,
    ) {
        let stride = first.ty.pointee().map_or(1, |element| self.unit.size_of(element));
        let (first, count) = (self.target_of(first), self.value(count));
        self.repeat(count, true, span, |this, index| {
            let place = this.element(first, index, stride, 0, span);
            let object = this.address_of(place, span);
            this.call_directly(destructor, vec![object], None, span);
        });
    }

    /// Runs `body` for each index below `count`.
    fn repeat(
        &mut self,
        count: Value,
        backwards: bool,
        span: Span,
        body: impl FnOnce(&mut Self, Value),
    ) {
        if let Value::Constant(1) = count {
            return body(self, Value::Constant(0));
        }
        let (done, head, test) = (self.code.register(), self.code.target(), self.code.target());
        self.code.assign(done, Operand::Const(0), span);
        self.code.jump(test, span);
        self.code.place_for_later(head);
        let next = self.binary(
            BinaryOp::Add,
            Scalar::U64,
            Value::Variable(done),
            Value::Constant(1),
            span,
        );
        let index = if backwards {
            self.binary(BinaryOp::Sub, Scalar::U64, count, next, span)
        } else {
            Value::Variable(done)
        };
        self.code.share_result();
        self.full_expression(|this| body(this, index));
        let next = self.operand(next);
        self.code.assign(done, next, span);
        self.code.place(test);
        let continues =
            self.compare(CompareOp::Lt, Scalar::U64, Value::Variable(done), count, span);
        let continues = self.operand(continues);
        self.code.branch(continues, true, head, span);
    }
}
