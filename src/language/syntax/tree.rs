//! What the parser makes of a script. Statements are expressions too.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::language::Value;
use crate::report::SourceText;

pub type Name = Rc<str>;

/// A stretch of the source, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn bytes(self) -> Range<usize> {
        self.start..self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

impl From<Range<usize>> for Span {
    fn from(bytes: Range<usize>) -> Self {
        Self { start: bytes.start, end: bytes.end }
    }
}

/// One file, or one entry at the prompt.
pub struct Script {
    pub main: Definition,
    /// Every `fn` in it, in order.
    pub functions: Vec<Rc<Definition>>,
    /// Whether it ends in a semicolon, so that the prompt does not show its value.
    pub is_silent: bool,
}

/// A function, a closure or the top level of a script.
pub struct Definition {
    /// `None` unless it was defined with `fn`.
    pub name: Option<Name>,
    /// The name of each local variable. The parameters come first.
    pub slots: Vec<Name>,
    pub arity: usize,
    pub captures: Vec<Capture>,
    /// The prompt's variables and functions that it may mean, in order of first mention. A method,
    /// which is never a variable, has its dot in front.
    pub free_names: Vec<Name>,
    pub uses_this: bool,
    /// Whether it is lesson code, which stays in the sandbox whoever calls it.
    pub is_confined: bool,
    pub body: Expr,
    pub source: Arc<SourceText>,
    pub span: Span,
}

impl Definition {
    pub fn parameters(&self) -> &[Name] {
        &self.slots[..self.arity]
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.span.bytes()]
    }
}

/// A local variable that a closure shares with the code around it.
#[derive(Clone, Copy)]
pub struct Capture {
    pub outer: usize,
    pub own: usize,
}

pub struct Variable {
    pub name: Name,
    /// `None` for a variable of the prompt.
    pub slot: Option<usize>,
}

pub struct Expr {
    pub kind: Kind,
    /// Where an error points: the operator, the keyword or the name.
    pub span: Span,
}

impl Expr {
    pub fn nothing(span: Span) -> Self {
        Self { kind: Kind::Literal(Value::UNIT), span }
    }

    /// Whether its value is that of a variable, or of a member of something.
    pub fn ends_in_a_name(&self) -> bool {
        match &self.kind {
            Kind::Block(statements) => statements.last().is_some_and(Self::ends_in_a_name),
            other => matches!(other, Kind::Variable(_) | Kind::Member(_)),
        }
    }
}

pub enum Kind {
    Literal(Value),
    Template(Vec<Expr>),
    Array(Vec<Expr>),
    Map(Vec<(Name, Expr)>),
    Closure(Rc<Definition>),
    Variable(Variable),
    This,

    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    /// `a < b <= c`: the first operand, then each operator with its place and its right side.
    Chain(Box<Expr>, Vec<(&'static str, Span, Expr)>),
    Member(Box<Member>),
    /// `start:end:step` in an index, or `...` if there are no bounds.
    Slice(Vec<Expr>),
    /// `i, j` in an index.
    Subscripts(Vec<Expr>),
    Call(Box<Call>),
    Launch(Box<Launch>),
    /// A value that is followed by a comment which may have been meant as Python's `//`. The
    /// variable is the divisor's, unless that is a literal.
    BeforeDivisor(Box<Expr>, Option<Variable>),

    Block(Vec<Expr>),
    NoGrad(Box<Expr>),
    /// Each condition with its block, and the block after the last `else`.
    If(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Switch(Box<Expr>, Vec<Case>),
    Loop(Box<Loop>),
    For(Box<For>),
    Try(Box<Try>),
    Break(Box<Expr>),
    Continue,
    Return(Box<Expr>),
    Throw(Option<Box<Expr>>),

    /// Makes a new local variable in this slot.
    Let(usize, Box<Expr>),
    Assign(Box<Assignment>),
    Define(Rc<Definition>),
    /// A run of CUDA declarations, padded so that its lines and columns are those of the script.
    Cuda(Arc<SourceText>),
}

/// `owner.name` or `owner[index]`.
pub struct Member {
    pub owner: Expr,
    pub selector: Selector,
    /// After `?.` or `?[`, an owner of `()` gives `()`.
    pub is_optional: bool,
}

pub enum Selector {
    Field(Name),
    Index(Expr),
}

pub struct Call {
    pub callee: Callee,
    /// In `x.f(y)`, the first is `x`.
    pub arguments: Vec<Expr>,
    pub named: Vec<(Name, Expr)>,
    /// The `1` of `max(x, 0)[1]`.
    pub literal_index: Option<i64>,
}

pub enum Callee {
    /// The variable if it holds something that can be called, or else the function of that name.
    Name(Variable),
    Method {
        name: Name,
        is_optional: bool,
    },
    Value(Expr),
}

pub struct Launch {
    pub kernel: Variable,
    pub template_arguments: Option<String>,
    /// What each name in them would be as a variable.
    pub template_variables: Vec<Variable>,
    pub configuration: Vec<Expr>,
    pub arguments: Vec<Expr>,
}

pub struct Case {
    /// None at all for `_`.
    pub patterns: Vec<Expr>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// `loop`, `while`, `do … while` and `do … until`.
pub struct Loop {
    /// The condition, and the value of it that lets the loop go on.
    pub test: Option<(Expr, bool)>,
    pub tests_first: bool,
    pub body: Expr,
}

pub struct For {
    pub item: usize,
    pub counter: Option<usize>,
    pub items: Expr,
    pub body: Expr,
}

pub struct Try {
    pub body: Expr,
    pub error: Option<usize>,
    pub handler: Expr,
}

pub struct Assignment {
    pub target: Expr,
    /// The `+=` of `x += 1`; `None` for a plain `=`.
    pub operator: Option<&'static str>,
    pub value: Expr,
}
