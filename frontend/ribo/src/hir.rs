//! The high-level IR (HIR): the checked program, with every name resolved and every expression typed.
//! The checker builds it and the lowering reads it. Once there are no errors, it holds no inference
//! variable and no `Error`.

use std::collections::BTreeMap;

use cranelift_entity::{PrimaryMap, entity_impl};
use foldhash::HashMap;
use indexmap::IndexMap;

use crate::library::Intrinsic;
use crate::reporter::{FileId, Span};
use crate::syntax::ast::{BinaryOp, Name, TypeId, UnaryOp};
use crate::syntax::{Symbol, Symbols};
pub use crate::types::{AdtId, Bound, DATE, DECIMAL, JSON, OPTION, REGEX, RESULT, TIME};
use crate::types::{Ty, Types, Tys};

#[derive(Default)]
pub struct Program {
    pub symbols: Symbols,
    pub types: Types,
    pub adts: PrimaryMap<AdtId, Adt>,
    pub aliases: PrimaryMap<AliasId, Alias>,
    pub definitions: PrimaryMap<DefinitionId, Definition>,
    /// The user's files, the root first.
    pub files: Vec<FileId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(u32);
entity_impl!(ModuleId);

/// The prelude is opened first.
pub const PRELUDE: ModuleId = ModuleId(0);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AliasId(u32);
entity_impl!(AliasId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DefinitionId(u32);
entity_impl!(DefinitionId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PatternId(u32);
entity_impl!(PatternId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocalId(u32);
entity_impl!(LocalId);

pub type ByName<T> = IndexMap<Symbol, T, foldhash::fast::RandomState>;

/// A struct or an enum.
pub struct Adt {
    pub name: Name,
    /// With its module's path in front, so unique in the program, unless it is superseded.
    pub full_name: String,
    pub generics: Vec<Symbol>,
    pub shape: Shape,
    /// The fields of each variant that names them, by the variant's position.
    pub variant_fields: HashMap<usize, ByName<Ty>>,
    /// The names that data has for some of its parts: by `field`, `Variant` or `Variant.field`.
    pub outer_names: BTreeMap<String, String>,
    /// The key that holds a variant's name in data.
    pub tag: Option<Symbol>,
    pub module: ModuleId,
    pub is_public: bool,
    /// Whether a prompt has since defined another type of this full name.
    pub is_superseded: bool,
}

/// In declared order.
pub enum Shape {
    Struct(ByName<Ty>),
    Enum(ByName<Tys>),
}

/// `type Name<T> = …;`
pub struct Alias {
    pub name: Name,
    pub generics: Vec<Symbol>,
    pub expansion: Expansion,
    pub is_public: bool,
    pub is_used: bool,
}

/// Aliases may come in any order, so each is expanded when it is first needed.
#[derive(Clone, Copy)]
pub enum Expansion {
    Written(TypeId),
    InProgress,
    Done(Ty),
}

/// An item that has a value or code.
pub struct Definition {
    pub name: Name,
    /// With its module's path in front.
    pub full_name: String,
    pub kind: DefinitionKind,
    pub origin: Origin,
    pub is_public: bool,
    pub generics: Vec<Generic>,
    pub params: Vec<Param>,
    /// For a constant, an input or a cell, its type.
    pub result: Ty,
    pub body: Option<Body>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DefinitionKind {
    Function,
    Constant,
    Test,
    /// The statements of one input at a prompt.
    Statements,
    Intrinsic(Intrinsic),
    Extern {
        handler: Symbol,
    },
    Input {
        path: Symbol,
    },
    Cell {
        path: Symbol,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Root,
    Imported,
    /// The source that a host gives all of its scripts.
    Prelude,
    Library,
}

pub struct Generic {
    pub name: Symbol,
    /// Inferred from what the body does with values of this type, itself or through its calls.
    pub bounds: Vec<Bound>,
}

pub struct Param {
    /// Absent for `_` and other patterns.
    pub name: Option<Symbol>,
    pub is_inout: bool,
    pub ty: Ty,
    pub span: Span,
}

pub struct Body {
    pub params: Vec<PatternId>,
    pub value: ExprId,
    pub nodes: Nodes,
}

#[derive(Default)]
pub struct Nodes {
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub patterns: PrimaryMap<PatternId, Pattern>,
    pub locals: PrimaryMap<LocalId, Local>,
}

#[derive(Clone, Copy)]
pub struct Local {
    pub name: Name,
    pub ty: Ty,
    pub binder: Binder,
    /// Assigning it or a part of it, also with `+=` and the like, does not count as reading.
    pub is_read: bool,
    pub is_assigned: bool,
    /// How many closures enclose its declaration.
    pub closure_depth: usize,
}

/// The construct that declares a variable.
#[derive(Clone, Copy, Default)]
pub enum Binder {
    Statement {
        is_var: bool,
    },
    Param {
        is_var: bool,
    },
    Inout,
    /// `for` over a range.
    Counter,
    /// `for` over an array that could be assigned to, with a plain name for its element.
    Element {
        array: Span,
    },
    /// Any other pattern, which has no place for a `var`.
    #[default]
    Pattern,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

pub enum ExprKind {
    Literal(Literal),
    /// A literal of that type, as its two words.
    Decimal([i64; 2]),
    Template(Vec<Piece>),
    Local(LocalId),
    /// A constant, an input or a cell.
    Global(DefinitionId),
    /// A function or a variant, as a value.
    Function(Callee),
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    /// Each key with its value.
    Dict(Vec<[ExprId; 2]>),
    /// As an array, or as what a `for` goes over.
    Range {
        from: ExprId,
        to: ExprId,
        inclusive: bool,
    },
    /// An argument that the call changes: a place, and the variable that it starts from.
    Inout(ExprId, LocalId),
    Repeat {
        element: ExprId,
        count: ExprId,
    },
    /// The fields in written order, each with its declared position.
    Record {
        of: Constructor,
        fields: Vec<(usize, ExprId)>,
        base: Option<ExprId>,
    },
    /// Of a struct or a tuple, by position.
    Field(ExprId, usize),
    /// Of an array or a dict.
    Index(ExprId, ExprId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// To this expression's type.
    Cast(ExprId),
    /// The span leaves out any receiver: it is where a failure is reported.
    Call(Callee, Vec<ExprId>, Span),
    CallValue(ExprId, Vec<ExprId>),
    Closure {
        params: Vec<PatternId>,
        body: ExprId,
    },
    /// The target is made of `Local`, `Field`, `Index`, `Tuple` and `Discard`.
    Assign {
        op: Option<BinaryOp>,
        target: ExprId,
        value: ExprId,
    },
    Discard,
    Block(Vec<Statement>, Option<ExprId>),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match(ExprId, Vec<Arm>),
    /// Over a range, an array, a dict, a set or a stream.
    For {
        pattern: PatternId,
        source: ExprId,
        body: ExprId,
    },
    While {
        condition: ExprId,
        body: ExprId,
    },
    Loop(ExprId),
    /// Each jump has the number of loops that lie between it and its own.
    Break(usize, Option<ExprId>),
    Continue(usize),
    Return(Option<ExprId>),
    Try(ExprId),
    Error,
}

/// Integers of both types are held as their bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Literal {
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(Symbol),
}

pub enum Piece {
    Text(Symbol),
    Hole { value: ExprId, spec: Option<Name> },
}

#[derive(Clone)]
pub enum Callee {
    /// With its type arguments.
    Definition(DefinitionId, Tys),
    Variant(Variant),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant {
    pub adt: AdtId,
    pub position: usize,
}

/// What is built from named fields.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Constructor {
    Struct(AdtId),
    Variant(Variant),
}

pub enum Statement {
    Let(PatternId, ExprId),
    LetElse { pattern: PatternId, value: ExprId, otherwise: ExprId },
    Expr(ExprId),
}

pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Ty,
    pub span: Span,
}

pub enum PatternKind {
    Wildcard,
    Bind(LocalId),
    Literal(Literal),
    /// A tuple or a struct, with a pattern for every part in declared order.
    Product(Vec<PatternId>),
    Variant(Variant, Vec<PatternId>),
    /// The bits of its ends, which are both included.
    Range(i64, i64),
    Array {
        elements: Vec<PatternId>,
        rest: Option<Rest>,
    },
    Or(Vec<PatternId>),
}

/// The `..` of an array pattern.
#[derive(Clone, Copy)]
pub struct Rest {
    /// How many elements stand before it.
    pub position: usize,
    pub local: Option<LocalId>,
}

impl Adt {
    pub fn fields(&self) -> Option<&ByName<Ty>> {
        if let Shape::Struct(fields) = &self.shape { Some(fields) } else { None }
    }

    pub fn variants(&self) -> Option<&ByName<Tys>> {
        if let Shape::Enum(variants) = &self.shape { Some(variants) } else { None }
    }

    /// The declared types of all its fields or payloads.
    pub fn parts(&self) -> impl Iterator<Item = Ty> {
        let fields = self.fields().into_iter().flat_map(ByName::values);
        fields.chain(self.variants().into_iter().flat_map(ByName::values).flatten()).copied()
    }
}

impl Program {
    /// For each of the user's files, in source order.
    pub fn test_titles(&self) -> Vec<Vec<String>> {
        let mut titles = vec![Vec::new(); self.files.len()];
        for test in self.definitions.values().filter(|it| it.kind == DefinitionKind::Test) {
            if let Ok(file) = self.files.binary_search(&test.name.span.file) {
                titles[file].push(self.symbols[test.name.symbol].to_owned());
            }
        }
        titles
    }

    pub fn field_name(&self, adt: AdtId, position: usize) -> &str {
        let field = self.adts[adt].fields().and_then(|fields| fields.get_index(position));
        &self.symbols[*field.expect("a field of a struct").0]
    }

    /// `None` for an enum, and for a variant whose parts have no names.
    pub fn fields_of(&self, constructor: Constructor) -> Option<&ByName<Ty>> {
        match constructor {
            Constructor::Struct(adt) => self.adts[adt].fields(),
            Constructor::Variant(it) => self.adts[it.adt].variant_fields.get(&it.position),
        }
    }

    /// There are none unless the variant names its parts.
    pub fn field_names(&self, variant: Variant) -> impl Iterator<Item = &str> {
        let fields =
            self.fields_of(Constructor::Variant(variant)).into_iter().flat_map(ByName::keys);
        fields.map(|&name| &self.symbols[name])
    }

    pub fn name_of(&self, constructor: Constructor) -> Symbol {
        match constructor {
            Constructor::Struct(adt) => self.adts[adt].name.symbol,
            Constructor::Variant(variant) => self.variant(variant).0,
        }
    }

    /// A variant's name and declared payload.
    pub fn variant(&self, variant: Variant) -> (Symbol, &Tys) {
        let variants = self.adts[variant.adt].variants();
        let (&name, payload) =
            variants.and_then(|all| all.get_index(variant.position)).expect("a variant of an enum");
        (name, payload)
    }
}

impl Constructor {
    pub fn adt(self) -> AdtId {
        let (Self::Struct(adt) | Self::Variant(Variant { adt, .. })) = self;
        adt
    }
}

impl Definition {
    pub fn has_inout(&self) -> bool {
        self.params.iter().any(|param| param.is_inout)
    }

    /// Whether using it is an effect in itself, apart from what its body uses.
    pub fn is_effect(&self) -> bool {
        use DefinitionKind::*;
        match self.kind {
            Intrinsic(intrinsic) => intrinsic.has_effects(),
            Extern { .. } | Input { .. } | Cell { .. } => true,
            Function | Constant | Test | Statements => false,
        }
    }

    /// Whether it is called, rather than read.
    pub fn is_function(&self) -> bool {
        use DefinitionKind::{Extern, Function, Intrinsic};
        matches!(self.kind, Function | Intrinsic(_) | Extern { .. })
    }
}

impl ExprKind {
    /// The definition that it reads, calls or names, with the type arguments.
    pub fn used_definition(&self) -> Option<(DefinitionId, &[Ty])> {
        match self {
            ExprKind::Global(id) => Some((*id, &[])),
            ExprKind::Call(Callee::Definition(id, type_args), ..)
            | ExprKind::Function(Callee::Definition(id, type_args)) => Some((*id, type_args)),
            _ => None,
        }
    }
}

impl PatternKind {
    /// Whether it takes any value without looking at it.
    pub fn is_catch_all(&self) -> bool {
        matches!(self, PatternKind::Wildcard | PatternKind::Bind(_))
    }
}
