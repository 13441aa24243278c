//! The codes of compile errors.
//!
//! A code names a kind of error. Its many messages quote types and names that only the place of
//! the error knows, so they are written there.

use serde::Serialize;

use crate::report::{Diagnostic, Finding, Kind};

/// Compile errors
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Cause {
    /// `compile`: a stray character, or a malformed number, text or comment.
    BadToken,
    /// `compile`: a malformed directive, macro or use of a macro.
    Preprocessor,
    /// `compile`: an `#error` directive.
    ErrorDirective,
    /// `compile`: a header cannot be found or read.
    MissingHeader,
    /// `compile`: a lesson or an answer includes a file that it may not read, such as the solution.
    ForbiddenHeader,
    /// `compile`: something is missing or out of place, such as a semicolon or a bracket.
    CppSyntax,
    /// `compile`: a `break`, a `case`, a `goto` or a condition that cannot stand where it is.
    BadStatement,
    /// `compile`: a type, class or function that cannot be declared in this way.
    BadDeclaration,
    /// `compile`: a name that nothing declares.
    UndeclaredName { name: String },
    /// `compile`: a class has no member of this name.
    NoSuchMember { name: String },
    /// `compile`: `.`, `->` or `::` is used on the wrong thing, or a member without its object.
    BadMemberAccess,
    /// `compile`: a name is declared or defined twice.
    Redefinition,
    /// `compile`: a function is called, but has no body.
    UndefinedFunction,
    /// `compile`: a variable is used, but no file defines it.
    UndefinedVariable { name: String },
    /// `compile`: two files define one function or variable.
    MultipleDefinition { name: String },
    /// `compile`: one file's declaration of a function or a variable does not match another's definition.
    LinkMismatch { name: String },
    /// `compile`: nvcc accepts this only with a flag that `learn nvcc` was not given.
    NeedsFlag { flag: String },
    /// `compile`: a function that the card's architecture does not have.
    WrongArchitecture { name: String, architecture: u32 },
    /// `compile`: more constant memory, static shared memory or kernel parameters than a GPU has room for.
    TooLargeForGpu { bytes: u64, limit: u64 },
    /// `compile`: a `private` or `protected` member is used from outside its class.
    PrivateMember { name: String },
    /// `compile`: an object is made of a type whose size is not known.
    IncompleteType,
    /// `compile`: a name or a list is not a value that can be used here.
    NotAValue,
    /// `compile`: a value has the wrong type.
    TypeMismatch,
    /// `compile`: an operator or a subscript does not work on these operands.
    InvalidOperands,
    /// `compile`: an assignment to what cannot be changed.
    NotModifiable,
    /// `compile`: a cast that is not allowed.
    BadCast,
    /// `compile`: an initialiser does not fit its object.
    BadInitializer,
    /// `compile`: a value is needed while compiling, and cannot be worked out.
    NotConstant,
    /// `compile`: a `static_assert` fails.
    StaticAssertion,
    /// `compile`: no function fits a call.
    NoMatchingCall,
    /// `compile`: several functions fit equally well.
    AmbiguousOverload,
    /// `compile`: a template, its arguments or a pack are wrong.
    BadTemplate,
    /// `compile`: host code uses what belongs to the device, or the reverse.
    WrongSpace,
    /// `compile`: a kernel is called without `<<<...>>>`.
    KernelCalled,
    /// `compile`: `<<<...>>>` holds the wrong values, or follows what is not a kernel.
    BadLaunchSyntax,
    /// `compile`: an `asm` statement, or the PTX in it, is malformed.
    BadAssembly,
    /// `compile`: `a[row, column]`, which C++ reads as `a[column]`. A warning in host code.
    CommaInSubscript,
    /// `compile`: `0 <= y < height`, which C++ does not chain. A warning in host code.
    ChainedComparison,
    /// `compile`: `__syncthreads;`, a function that is named but not called. A warning in host code.
    FunctionNotCalled { name: String },
    /// `compile`: `x**2`.
    PowerOperator,
    /// `compile`: `i = threadIdx.x`, a new variable without its type.
    MissingType { name: String },
    /// `compile`: `threadIdx` or one of its relatives without `.x`.
    MissingAxis { name: String },
    /// `compile`: a launch without three angle brackets on each side.
    LaunchBrackets,
    /// `compile`: another word or form of Python's, such as `elif` or `for i in range(n)`.
    PythonSyntax { word: String },
    /// `compile`: the program goes past one of the compiler's limits.
    CompilerLimit,
    /// `compile`: a fault in the compiler or its headers.
    CompilerFault,
    /// `unsupported`: valid CUDA C++ that the simulator lacks.
    UnsupportedFeature { feature: String },
    /// A warning: a `printf` format does not fit its values.
    FormatMismatch,
    /// A warning: `long double` has only the precision of `double`.
    LongDouble,
}

#[derive(Clone, Debug, Serialize)]
pub struct CompileError {
    #[serde(flatten)]
    pub cause: Cause,
    #[serde(skip)]
    pub message: String,
}

impl Finding for CompileError {
    fn wording(&self) -> Diagnostic {
        let kind = match self.cause {
            Cause::UnsupportedFeature { .. } => Kind::Unsupported,
            _ => Kind::Compile,
        };
        Diagnostic::error(kind, &self.message)
    }
}
