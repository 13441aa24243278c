//! What a debugger needs to speak of bytecode in the words of its source. The machine reads none
//! of it. It covers the learner's device code, and leaves out the built-in headers. Host code has
//! only its `bodies`, from which a finding shows the calls that led to it.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Reg, Scalar, Span};

/// A C++ type, without its qualifiers.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `void`, a function or a bit-field: nothing that can be shown.
    Opaque,
    Bool,
    Number(Scalar),
    Pointer(Arc<Type>),
    Reference(Arc<Type>),
    /// A length of 0 is not known while compiling.
    Array(Arc<Type>, u64),
    /// `index` is a position in [`Names::records`].
    Record {
        index: usize,
        size: u64,
    },
}

impl Type {
    pub fn pointer(&self) -> Self {
        Self::Pointer(Arc::new(self.clone()))
    }

    pub fn array(&self, length: u64) -> Self {
        Self::Array(Arc::new(self.clone()), length)
    }

    /// How a register holds it.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Bool => Some(Scalar::U8),
            Self::Number(scalar) => Some(*scalar),
            Self::Pointer(_) | Self::Reference(_) => Some(Scalar::U64),
            _ => None,
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Array(element, length) => element.size().saturating_mul(*length),
            Self::Record { size, .. } => *size,
            _ => self.scalar().map_or(1, |scalar| scalar.size() as u64),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for a base class and for an anonymous struct or union.
    pub name: &'static str,
    pub offset: u64,
    pub ty: Type,
}

/// What a name stands for that is settled while compiling.
#[derive(Clone, Debug)]
pub enum Known {
    /// An enumerator, or a template's value parameter.
    Constant(u64, Type),
    Type(Type),
}

/// A function of the source.
#[derive(Clone, Debug)]
pub struct Definition {
    /// With its template arguments.
    pub name: String,
    pub extent: Span,
    /// From the scopes around it, innermost first.
    pub known: Vec<(&'static str, Known)>,
}

/// The part that belongs to a whole module.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub records: Vec<Vec<Field>>,
    /// One for each of the module's globals.
    pub global_types: Vec<Type>,
    /// By position in the module's functions, though one that is always inlined has no code there.
    pub definitions: FxHashMap<u32, Definition>,
    /// From the outermost scopes.
    pub known: Vec<(&'static str, Known)>,
}

impl Names {
    /// The scalar at `offset` in a value of some type, and the way there: `[2].x`.
    pub fn part(&self, ty: &Type, offset: i64) -> (String, Type) {
        let (step, inner, rest) = match ty {
            Type::Array(element, _) => {
                let size = element.size().max(1) as i64;
                (format!("[{}]", offset.div_euclid(size)), &**element, offset.rem_euclid(size))
            }
            Type::Record { index, .. } => {
                let holds = |field: &&Field| {
                    (0..field.ty.size() as i64).contains(&(offset - field.offset as i64))
                };
                let Some(field) = self.records[*index].iter().find(holds) else {
                    return (String::new(), Type::Opaque);
                };
                let dot = if field.name.is_empty() { "" } else { "." };
                (format!("{dot}{}", field.name), &field.ty, offset - field.offset as i64)
            }
            scalar => return (String::new(), scalar.clone()),
        };
        let (path, scalar) = self.part(inner, rest);
        (format!("{step}{path}"), scalar)
    }
}

/// The part that belongs to one function of bytecode.
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// Its own and those inlined into it. Each comes after its caller.
    pub bodies: Vec<Body>,
    /// In the order of their code. A call and the first statement of its inlined callee may start
    /// at the same instruction.
    pub statements: Vec<Statement>,
    /// In the order that they are declared.
    pub locals: Vec<Local>,
    /// Each comes before those around it.
    pub guards: Vec<Guard>,
    /// The globals that it mentions.
    pub globals: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// A key of [`Names::definitions`].
    pub function: u32,
    pub code: Range<u32>,
    /// The body that it is inlined into, and the call.
    pub caller: Option<(usize, Span)>,
    pub depth: u32,
}

/// A place where a debugger can stop.
#[derive(Clone, Copy, Debug)]
pub struct Statement {
    pub pc: u32,
    pub span: Span,
    pub body: usize,
    /// Whether it is a loop's condition, and so begins a turn.
    pub is_loop_test: bool,
}

/// An `if`.
#[derive(Clone, Debug)]
pub struct Guard {
    pub condition: Span,
    /// That of both its sides, and where its `else` starts.
    pub code: Range<u32>,
    pub second_side: u32,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: &'static str,
    pub span: Span,
    pub ty: Type,
    pub home: Home,
    pub body: usize,
    /// The instructions at which it is in scope.
    pub code: Range<u32>,
}

/// Where a variable's value is.
#[derive(Clone, Debug)]
pub enum Home {
    Constant(u64),
    /// Each scalar in it, by its offset.
    Registers(Vec<(u64, Scalar, Reg)>),
    Slot(u32),
    /// It points this many bytes into another variable, which may have no address.
    AddressOf(Box<Home>, u64),
}

impl DebugInfo {
    /// Those that start at an instruction.
    pub fn statements_at(&self, pc: u32) -> &[Statement] {
        let rest = &self.statements[self.statements.partition_point(|it| it.pc < pc)..];
        &rest[..rest.iter().take_while(|it| it.pc == pc).count()]
    }

    /// The innermost body that an instruction is part of.
    pub fn body_at(&self, pc: u32) -> Option<usize> {
        self.bodies.iter().rposition(|body| body.code.contains(&pc))
    }

    /// The calls that were inlined to put an instruction where it is, the innermost first.
    pub fn inlined_calls(&self, pc: u32) -> impl Iterator<Item = Span> {
        let innermost = self.body_at(pc).and_then(|body| self.bodies[body].caller);
        std::iter::successors(innermost, |&(body, _)| self.bodies[body].caller)
            .map(|(_, call)| call)
    }

    /// The innermost `if` that an instruction is on one side of.
    pub fn guard_at(&self, pc: u32) -> Option<&Guard> {
        self.guards.iter().find(|guard| guard.code.contains(&pc))
    }

    /// Those of one body. Its last `return` may have no code, and so lie just past its end.
    pub fn locals_in(&self, body: usize, pc: u32) -> impl Iterator<Item = &Local> {
        let is_past = pc == self.bodies[body].code.end;
        let is_in_scope = move |local: &Local| {
            if is_past { local.code.end == pc } else { local.code.contains(&pc) }
        };
        self.locals.iter().rev().filter(move |local| local.body == body && is_in_scope(local))
    }

    /// The variables of all bodies that are in scope at an instruction, the latest first.
    pub fn locals_at(&self, pc: u32) -> impl Iterator<Item = &Local> {
        self.locals.iter().rev().filter(move |local| local.code.contains(&pc))
    }
}
