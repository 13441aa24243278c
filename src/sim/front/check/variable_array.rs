//! `float a[rows][columns];` with lengths that are not constants, which g++ allows in host code.
//! Such an array lives on the heap until its block ends.

use super::initialize::fill;
use super::value::{converted, operation};
use super::variable::Initializer;
use crate::sim::bytecode::BinaryOp;
use crate::sim::front::parse::{Declarator, Specifiers};
use crate::sim::front::prelude::*;

impl Compiler {
    pub fn define_variable_array(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
        initializer: Initializer,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let Declarator { name, span, ty, variable_lengths, .. } = declarator;
        if specifiers.is_static || specifiers.storage.is_some() {
            fail!(span, "the length of `{name}` must be a constant");
        }
        let element = ty.innermost().clone();
        let is_plain = ty.has_variable_size()
            && self.unit.record_within(&ty).is_none_or(|record| record.destructor.is_none());
        let first = match initializer {
            Initializer::None if is_plain => self.default_initialize(&element, span)?,
            Initializer::Copy(list) if is_plain && is_empty_or_zero(&list) => {
                self.value_initialize(&element, span)?
            }
            _ => return Err(Error::unsupported(span, "this use of an array of variable length")),
        };
        for (local, length) in variable_lengths {
            out.push(Stmt::Declare { local, value: converted(length, &Type::SIZE) });
        }
        let bytes = self.size_expr(&ty, span)?;
        let memory = self.call_built_in("malloc", vec![bytes.clone()], span)?;
        let local = self.add_local(name, span, ty.reference());
        self.declare(name, span, Entity::Local(self.context.function, local))?;
        out.push(Stmt::Declare { local, value: memory });
        let array = self.local_expr(local, span);
        let address = converted(array.clone().address(), &Type::VOID.pointer());
        out.push(Stmt::Defer(self.call_built_in("free", vec![address], span)?));
        if !first.leaves_unset() {
            let count = operation(BinaryOp::Div, bytes, self.size_expr(&element, span)?, span);
            out.push(Stmt::Expr(array.initialize(fill(first, count, &ty))));
        }
        Ok(())
    }

    /// `sizeof`, which is a constant for every other type.
    pub fn size_expr(&mut self, ty: &Type, span: Span) -> Result<Expr> {
        let (Kind::Array(element, length), true) = (&ty.kind, ty.has_variable_size()) else {
            self.require_complete(ty, span)?;
            return Ok(Expr::constant(self.unit.size_of(ty), Type::SIZE, span));
        };
        let length = match *length {
            Length::Known(length) => Expr::constant(length, Type::SIZE, span),
            Length::Variable(function, holder) if function == self.context.function => {
                self.local_expr(holder, span).loaded()
            }
            _ => return Err(Error::unsupported(span, "this use of an array of variable length")),
        };
        Ok(operation(BinaryOp::Mul, length, self.size_expr(element, span)?, span))
    }
}

/// `{}`, `{0}` or `{{0}}`.
fn is_empty_or_zero(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::List(items) => items.iter().all(|item| is_empty_or_zero(&item.value)),
        _ => value.as_constant() == Some(0),
    }
}
