//! Writes the debugger's tables: where each statement starts, and where each variable lives.

use std::sync::Arc;

use super::code::module_span;
use super::place::Value;
use super::{Binding, Lowering};
use crate::sim::bytecode::debug_info::{self as info, DebugInfo, Home, Known, Names};
use crate::sim::bytecode::{Instr, Scalar};
use crate::sim::front::prelude::*;
use crate::sim::front::unit::Field;

/// The end of a range of code that is still being written.
const OPEN: u32 = u32::MAX;

fn is_described(function: &Function) -> bool {
    function.space != Space::Host && !function.span.is_built_in() && function.body.is_some()
}

impl Lowering<'_> {
    /// Lowers the body of the frame's function, whose parameters are bound. `call` is what it is
    /// inlined for.
    pub fn in_body<T>(&mut self, call: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let (root, function) = (&self.unit[self.callers[0]], self.frame.function);
        let is_on_host = root.space == Space::Host;
        let is_noted =
            if is_on_host { !function.span.is_built_in() } else { is_described(function) };
        let Some(&id) = self.callers.last().filter(|_| is_noted) else { return work(self) };
        let bodies = &mut self.debug.bodies;
        let caller = bodies.iter().rposition(|body| body.code.end == OPEN);
        let (body, locals) = (bodies.len(), self.debug.locals.len());
        bodies.push(info::Body {
            function: id.0 as u32,
            code: self.code.position()..OPEN,
            caller: caller.map(|caller| (caller, self.code.span(call))),
            depth: caller.map_or(0, |caller| bodies[caller].depth + 1),
        });
        self.frame.body = (!is_on_host).then_some(body);
        (0..function.argument_count()).for_each(|index| self.describe(LocalId(index)));
        let result = work(self);
        self.end_scope(locals);
        self.debug.bodies[body].code.end = self.code.position();
        result
    }

    /// Lowers something that a debugger can stop at, if it comes to any code.
    pub fn stop_at<T>(
        &mut self,
        span: Span,
        is_loop_test: bool,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (pc, earlier) = (self.code.position(), self.debug.statements.len());
        if let Some(body) = self.frame.body.filter(|_| !span.is_built_in()) {
            let span = self.code.span(span);
            self.debug.statements.push(info::Statement { pc, span, body, is_loop_test });
        }
        let result = work(self);
        if self.code.position() == pc {
            self.debug.statements.truncate(earlier);
        }
        result
    }

    /// Lowers the `return` that ends an inlined function. It is a stop even if it has no code of its
    /// own, since only there can the function's variables be seen with their last values.
    pub fn stop_at_return<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let (pc, result) = (self.code.position(), self.stop_at(span, false, work));
        if let Some(body) =
            self.frame.body.filter(|_| self.code.position() == pc && self.code.is_reachable)
        {
            let span = self.code.span(span);
            self.debug.statements.push(info::Statement { pc, span, body, is_loop_test: false });
        }
        result
    }

    /// Brings a variable into scope from the next instruction on.
    pub fn describe(&mut self, local: LocalId) {
        let (Some(body), Some(variable)) =
            (self.frame.body, self.frame.function.locals.get(local.0))
        else {
            return;
        };
        let home = self.frame.bindings.get(&local).and_then(|binding| match *binding {
            Binding::Object(object) => self.home_of(object),
            Binding::Value(Value::Constant(bits)) => Some(Home::Constant(bits)),
            Binding::Value(Value::Temporary(register) | Value::Variable(register)) => {
                Some(Home::Registers(vec![(0, variable.ty.register(), register)]))
            }
            Binding::Value(Value::Address { object, offset }) => {
                Some(Home::AddressOf(Box::new(self.home_of(object)?), offset))
            }
        });
        if let Some(home) = home.filter(|_| !variable.name.is_empty()) {
            self.debug.locals.push(info::Local {
                name: variable.name,
                span: self.code.span(variable.span),
                ty: convert(self.unit, &variable.ty),
                home,
                body,
                code: self.code.position()..OPEN,
            });
        }
    }

    /// Ends the scope of the variables that were described after the first few.
    pub fn end_scope(&mut self, earlier: usize) {
        for local in &mut self.debug.locals[earlier..] {
            local.code.end = local.code.end.min(self.code.position());
        }
    }

    /// Notes an `if` that has just ended, given where its two sides start.
    pub fn note_guard(&mut self, condition: Span, first_side: u32, second_side: u32) {
        if self.frame.body.is_some() && !condition.is_built_in() {
            let (condition, code) = (self.code.span(condition), first_side..self.code.position());
            self.debug.guards.push(info::Guard { condition, code, second_side });
        }
    }

    pub fn mention(&mut self, global: GlobalId) {
        let index = global.0 as u32;
        if self.frame.body.is_some() && !self.debug.globals.contains(&index) {
            self.debug.globals.push(index);
        }
    }
}

/// Drops each `return` that has no code, if its instruction can be reached without the call.
pub fn finish(mut info: DebugInfo, code: &[Instr]) -> DebugInfo {
    let jumps =
        code.iter().zip(0..).filter_map(|(instr, from)| Some((instr.target()? as u32, from)));
    let mut jumps = Vec::from_iter(jumps.filter(|_| !info.statements.is_empty()));
    jumps.sort_unstable();
    info.statements.retain(|statement| {
        let body = &info.bodies[statement.body].code;
        let later = &jumps[jumps.partition_point(|(to, _)| *to < statement.pc)..];
        let mut arriving = later.iter().take_while(|(to, _)| *to == statement.pc);
        statement.pc < body.end || arriving.all(|(_, from)| body.contains(from))
    });
    info
}

fn convert(unit: &Unit, ty: &Type) -> info::Type {
    let inner = |ty: &Type| Arc::new(convert(unit, ty));
    match &ty.kind {
        _ if ty.is_bool() => info::Type::Bool,
        Kind::Pointer(target) => info::Type::Pointer(inner(target)),
        Kind::Reference(target) | Kind::RvalueReference(target) => {
            info::Type::Reference(inner(target))
        }
        Kind::Array(element, _) => info::Type::Array(inner(element), ty.length().unwrap_or(0)),
        Kind::Record(record) => match unit[*record].name {
            "__half" => info::Type::Number(Scalar::F16),
            "__nv_bfloat16" => info::Type::Number(Scalar::BF16),
            _ => info::Type::Record { index: record.0, size: unit[*record].size },
        },
        _ => ty.scalar().map_or(info::Type::Opaque, info::Type::Number),
    }
}

pub fn names(compiler: &Compiler, built_in_file: u32) -> Names {
    let unit = &compiler.unit;
    let field = |field: &Field| info::Field {
        name: field.name,
        offset: field.offset,
        ty: if field.bits.is_some() { info::Type::Opaque } else { convert(unit, &field.ty) },
    };
    let known_in = |scope: ScopeId| {
        compiler.scopes[scope.0].names.iter().filter_map(|(&name, entity)| match entity {
            Entity::Constant(bits, ty) => Some((name, Known::Constant(*bits, convert(unit, ty)))),
            Entity::Type(ty) => Some((name, Known::Type(convert(unit, ty)))),
            _ => None,
        })
    };
    let mut names = Names {
        records: unit.records.iter().map(|it| it.fields.iter().map(field).collect()).collect(),
        global_types: unit.globals.iter().map(|global| convert(unit, &global.ty)).collect(),
        ..Names::default()
    };
    let mut namespaces = Vec::new();
    for (index, function) in unit.functions.iter().enumerate().filter(|(_, it)| is_described(it)) {
        let innermost = match function.definition {
            Definition::Written(Deferred { scope, .. }) => scope,
            _ => function.home,
        };
        let mut known = Vec::new();
        for scope in compiler.enclosing(innermost) {
            if !matches!(compiler.kind_of(scope), ScopeKind::Namespace(_)) {
                known.extend(known_in(scope));
            } else if !namespaces.contains(&scope) {
                namespaces.push(scope);
            }
        }
        let name = unit.function_name(FunctionId(index));
        let extent = module_span(function.extent, built_in_file);
        names.definitions.insert(index as u32, info::Definition { name, extent, known });
    }
    names.known = namespaces.into_iter().flat_map(known_in).collect();
    // The built-in structs, such as `float4`, are in none of those scopes.
    let built_in = unit
        .records
        .iter()
        .enumerate()
        .filter(|(_, it)| it.span.is_built_in() && it.instance_of.is_none());
    let as_type = |index| Known::Type(convert(unit, &Kind::Record(RecordId(index)).into()));
    names.known.extend(built_in.map(|(index, record)| (record.name, as_type(index))));
    names
}
