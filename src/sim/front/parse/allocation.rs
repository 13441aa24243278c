//! `new` and `delete`, which become `malloc` and `free` around constructors and destructors.

use crate::sim::bytecode::BinaryOp;
use crate::sim::front::check::fill;
use crate::sim::front::check::value::{converted, operation};
use crate::sim::front::check::variable::Initializer;
use crate::sim::front::prelude::*;

/// An array of objects with destructors keeps its length in this many bytes before its start.
const LENGTH_BYTES: u64 = 16;

impl Compiler {
    pub fn parse_new(&mut self) -> Result<Expr> {
        let start = self.advance().span;
        let placement = if self.at("(") { self.parse_arguments()?.pop() } else { None };
        let placement = placement.filter(|place| place.ty.decayed().is_pointer());
        let base = self.parse_type_specifiers()?;
        let mut ty = self.parse_pointer_marks(base)?;
        let count = if self.at("[") {
            Some(self.bracketed("[", "]", Self::parse_expression)?)
        } else {
            None
        };
        if self.at("[") {
            let rows = self.parse_declarator(ty)?;
            ty = self.fixed_type(rows)?;
        }
        let (initializer, span) = (self.parse_initializer()?, self.span_from(start));
        self.require_complete(&ty, span)?;
        if let Some(count) = count {
            if placement.is_some() {
                return Err(Error::unsupported(span, "placing an array with `new`"));
            }
            return self.new_array(&ty, count, initializer, span);
        }
        let memory = match placement {
            Some(place) => self.value(place)?,
            None => {
                let bytes = self.size_expr(&ty, span)?;
                self.call_allocator(&ty, "operator new", bytes, span)?
            }
        };
        let (allocate, pointer) = self.remember(converted(memory, &ty.pointer()));
        let value = self.apply_initializer(&ty, initializer, span)?;
        Ok(allocate.then(pointer.clone().deref_as(ty).initialize(value)).then(pointer))
    }

    /// Calls a class's own `operator new` or `operator delete`, or else `malloc` or `free`.
    fn call_allocator(
        &mut self,
        ty: &Type,
        name: Name,
        argument: Expr,
        span: Span,
    ) -> Result<Expr> {
        let own = ty.record().map(|record| self.member_overloads(record, name)).transpose()?;
        match own.unwrap_or_default()[..] {
            [Overload::Function(function)] => {
                self.call_function(function, None, vec![argument], false, span)
            }
            _ => self.call_built_in(
                if name == "operator new" { "malloc" } else { "free" },
                vec![argument],
                span,
            ),
        }
    }

    fn has_destructor(&self, ty: &Type) -> bool {
        self.unit.record_within(ty).is_some_and(|record| record.destructor.is_some())
    }

    fn new_array(
        &mut self,
        element: &Type,
        count: Expr,
        initializer: Initializer,
        span: Span,
    ) -> Result<Expr> {
        let size = |bytes| Expr::constant(bytes, Type::SIZE, span);
        if self.has_destructor(element) && element.element().is_some() {
            return Err(Error::unsupported(span, "`new` for rows of objects with destructors"));
        }
        let count = self.initialize(&Type::SIZE, count)?;
        let known_count = count.as_constant();
        let (mut steps, count) = self.remember(count);
        let header = if self.has_destructor(element) { LENGTH_BYTES } else { 0 };
        let bytes = operation(BinaryOp::Mul, count.clone(), size(self.unit.size_of(element)), span);
        let memory = self.call_built_in(
            "malloc",
            vec![operation(BinaryOp::Add, bytes, size(header), span)],
            span,
        )?;
        let (allocate, memory) = self.remember(memory);
        steps = steps.then(allocate);
        if header > 0 {
            steps = steps.then(memory.clone().deref_as(Type::SIZE).initialize(count.clone()));
        }
        let array = element.array(Length::Unknown);
        let mut rest = memory.deref_as(array.clone()).part(header, array.clone());
        let (first, mut left) = (rest.clone(), count);
        let default = match initializer {
            Initializer::None => self.default_initialize(element, span)?,
            Initializer::Direct(_) => self.value_initialize(element, span)?,
            Initializer::Copy(list) => {
                let given = self.initialize(&array, list)?;
                let (length, bytes) =
                    (given.ty.length().unwrap_or_default(), self.unit.size_of(&given.ty));
                let is_full = known_count == Some(length);
                steps = steps.then(rest.clone().initialize(given));
                (rest, left) = (
                    rest.part(bytes, array.clone()),
                    operation(BinaryOp::Sub, left, size(length), span),
                );
                if is_full {
                    return Ok(steps.then(self.value(first)?));
                }
                self.value_initialize(element, span)?
            }
        };
        if !default.leaves_unset() {
            steps = steps.then(rest.initialize(fill(default, left, &array)));
        }
        Ok(steps.then(self.value(first)?))
    }

    pub fn parse_delete(&mut self) -> Result<Expr> {
        let start = self.advance().span;
        let is_array = self.eat("[") && self.expect("]").map(|_| true)?;
        let pointer = self.parse_unary()?;
        let (pointer, span) = (self.operand(pointer)?, self.span_from(start));
        let Some(target) = pointer.ty.pointee().cloned() else {
            fail!(span, "`delete` needs a pointer, not `{}`", self.show(&pointer.ty));
        };
        // Only a single object can come from its class's own `operator new`.
        let allocated = if is_array { Type::VOID } else { target.clone() };
        if let Some(record) = target.record() {
            self.instantiate_record(record, span)?;
        }
        let destructor = target.record().and_then(|record| self.unit[record].destructor);
        let Some(destructor) = destructor else {
            return self.call_allocator(
                &allocated,
                "operator delete",
                converted(pointer, &Type::VOID.pointer()),
                span,
            );
        };
        let (compute, pointer) = self.remember(pointer);
        let header = if is_array { LENGTH_BYTES.wrapping_neg() } else { 0 };
        let bytes = converted(pointer.clone(), &Type::CHAR.pointer());
        let memory = self.binary("+", bytes, Expr::constant(header, Type::LONG, span))?;
        let destroy = if is_array {
            self.destroy_elements(pointer.clone(), memory.clone().deref_as(Type::SIZE).loaded())?
        } else {
            Some(self.call_function(
                destructor,
                Some(pointer.clone().deref_as(target)),
                Vec::new(),
                true,
                span,
            )?)
        };
        let free = self.call_allocator(&allocated, "operator delete", memory, span)?;
        let both = destroy.into_iter().fold(free, |free, destroy| destroy.then(free));
        let nothing = self.cast("", &Type::VOID, Expr::constant(0, Type::INT, span), span)?;
        Ok(compute.then(self.conditional(pointer, both, nothing)?))
    }
}
