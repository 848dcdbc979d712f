//! The syntax tree of one file. It keeps what a formatter needs: parentheses, the places of
//! comments, and a span on every literal, from which its spelling can be read back.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::Symbol;
use crate::reporter::Span;

#[derive(Default)]
pub struct Ast {
    pub items: Vec<Item>,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub patterns: PrimaryMap<PatternId, Pattern>,
    pub types: PrimaryMap<TypeId, Type>,
    pub comments: Vec<Span>,
    /// A syntax error cost a declaration, so names may be missing through no fault of their users.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PatternId(u32);
entity_impl!(PatternId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId);

#[derive(Clone, Copy)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub struct Item {
    pub kind: ItemKind,
    /// For a test its title, and for an import the name that it goes by.
    pub name: Name,
    pub is_public: bool,
    /// Parts of its body were dropped to get past syntax errors.
    pub is_damaged: bool,
    pub span: Span,
}

pub enum ItemKind {
    Function {
        signature: Signature,
        body: ExprId,
    },
    Extern {
        handler: Symbol,
        signature: Signature,
    },
    Struct {
        generics: Vec<Name>,
        fields: Vec<Field>,
    },
    Enum {
        generics: Vec<Name>,
        tag: Option<Name>,
        variants: Vec<Variant>,
    },
    Alias {
        generics: Vec<Name>,
        ty: TypeId,
    },
    Const {
        ty: TypeId,
        value: ExprId,
    },
    /// Without `items`, it names the module itself.
    Import {
        path: Vec<Name>,
        items: Option<Vec<ImportedItem>>,
    },
    Test {
        body: ExprId,
    },
    Input {
        ty: TypeId,
        path: Name,
    },
    Cell {
        ty: TypeId,
        path: Name,
        value: ExprId,
    },
}

pub struct Variant {
    pub name: Name,
    pub payload: Vec<TypeId>,
    /// One for each part of the payload, or none.
    pub fields: Vec<Field>,
    /// What follows `as`.
    pub outer_name: Option<Name>,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: Name,
    pub ty: TypeId,
    /// What follows `as`.
    pub outer_name: Option<Name>,
}

#[derive(Clone, Copy)]
pub struct ImportedItem {
    pub declared: Name,
    /// The name that it goes by in the importing file.
    pub local: Name,
}

pub struct Signature {
    pub generics: Vec<Name>,
    pub params: Vec<Param>,
    pub result: Option<TypeId>,
}

/// A function's or closure's parameter. Only a closure's may lack a type.
pub struct Param {
    pub is_var: bool,
    pub is_inout: bool,
    pub pattern: PatternId,
    pub ty: Option<TypeId>,
}

pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

pub enum TypeKind {
    Named { path: Vec<Name>, args: Vec<TypeId> },
    Array(TypeId),
    Tuple(Vec<TypeId>),
    Function { params: Vec<TypeId>, result: Option<TypeId> },
    Inferred,
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Literal(Literal),
    /// A text with `${…}` in it: its start, then each hole with the text that follows.
    Template(Symbol, Vec<Hole>),
    Name(Symbol),
    /// `_`, which may stand on the left of an assignment.
    Discard,
    Paren(ExprId),
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    /// Each key with its value.
    Dict(Vec<DictEntry>),
    /// `&place`, which stands only as an argument.
    Inout(ExprId),
    Repeat {
        element: ExprId,
        count: ExprId,
    },
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Range {
        from: ExprId,
        to: ExprId,
        inclusive: bool,
    },
    Cast(ExprId, Name),
    /// `a.b`: a field, a module's item or an enum's variant; when called, also a method.
    Field(ExprId, Name),
    Element(ExprId, u64),
    Index(ExprId, ExprId),
    Call(ExprId, Vec<Argument>),
    Try(ExprId),
    Closure {
        params: Vec<Param>,
        result: Option<TypeId>,
        body: ExprId,
    },
    Assign {
        op: Option<BinaryOp>,
        target: ExprId,
        value: ExprId,
    },
    Block(Vec<Statement>, Option<ExprId>),
    If {
        condition: Condition,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match(ExprId, Vec<Arm>),
    For {
        pattern: PatternId,
        source: ExprId,
        body: ExprId,
    },
    While(Condition, ExprId),
    Loop(ExprId),
    /// `'name:` and a loop.
    Labelled(Name, ExprId),
    Break(Option<Name>, Option<ExprId>),
    Continue(Option<Name>),
    Return(Option<ExprId>),
}

#[derive(Clone, Copy)]
pub enum Literal {
    Int(u64),
    Float(f64),
    Bool(bool),
    Text(Symbol),
}

pub struct Hole {
    pub value: ExprId,
    pub spec: Option<Name>,
    pub following: Symbol,
}

/// A key and its value.
pub type DictEntry = [ExprId; 2];

pub enum Argument {
    Positional(ExprId),
    /// `x: e`, or `x:` for the variable of that name.
    Named(Name, Option<ExprId>),
    /// `..e`
    Base(ExprId),
}

/// `c`, or with a pattern `let p = e`.
pub struct Condition {
    pub pattern: Option<PatternId>,
    pub value: ExprId,
}

pub enum Statement {
    Let {
        is_var: bool,
        pattern: PatternId,
        ty: Option<TypeId>,
        value: ExprId,
        otherwise: Option<ExprId>,
    },
    Expr {
        value: ExprId,
        has_semicolon: bool,
    },
}

pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

pub enum PatternKind {
    Wildcard,
    Literal {
        is_negative: bool,
        value: Literal,
    },
    /// A variable, a constant or a variant without payload.
    Path(Vec<Name>),
    Constructor(Vec<Name>, Vec<Subpattern>),
    Tuple(Vec<Subpattern>),
    Array(Vec<Subpattern>),
    /// Each end is a literal or a path.
    Range {
        from: PatternId,
        to: PatternId,
        inclusive: bool,
    },
    Or(Vec<PatternId>),
}

pub enum Subpattern {
    Positional(PatternId),
    /// `x: p`, or `x:` to bind a variable of that name.
    Named(Name, Option<PatternId>),
    /// `..`, or in an array also `..name`.
    Rest(Span, Option<Name>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    WrappingMul,
    WrappingAdd,
    WrappingSub,
    Concat,
    Shl,
    Shr,
    BitAnd,
    BitXor,
    BitOr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

impl BinaryOp {
    /// Higher binds tighter.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Mul | Self::Div | Self::Rem | Self::WrappingMul => 9,
            Self::Add | Self::Sub | Self::WrappingAdd | Self::WrappingSub | Self::Concat => 8,
            Self::Shl | Self::Shr => 7,
            Self::BitAnd => 6,
            Self::BitXor => 5,
            Self::BitOr => 4,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge => 3,
            Self::And => 2,
            Self::Or => 1,
        }
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() == Self::Eq.precedence()
    }

    pub fn spelling(self) -> &'static str {
        match self {
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::Add => "+",
            Self::Sub => "-",
            Self::WrappingMul => "*%",
            Self::WrappingAdd => "+%",
            Self::WrappingSub => "-%",
            Self::Concat => "++",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::BitAnd => "&",
            Self::BitXor => "^",
            Self::BitOr => "|",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::And => "&&",
            Self::Or => "||",
        }
    }
}

impl Ast {
    /// If `id` is a literal, that and whether a `-` precedes it.
    pub fn signed_literal(&self, id: ExprId) -> Option<(Literal, bool)> {
        let (id, is_negative) = match self.exprs[id].kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => (operand, true),
            _ => (id, false),
        };
        if let ExprKind::Literal(value) = self.exprs[id].kind {
            Some((value, is_negative))
        } else {
            None
        }
    }

    /// The expression inside any parentheses around `id`.
    pub fn unparenthesised(&self, mut id: ExprId) -> &Expr {
        while let ExprKind::Paren(inner) = self.exprs[id].kind {
            id = inner;
        }
        &self.exprs[id]
    }
}

impl Statement {
    pub fn has_semicolon(&self) -> bool {
        !matches!(self, Statement::Expr { has_semicolon: false, .. })
    }
}

impl Argument {
    pub fn value(&self) -> Option<ExprId> {
        match *self {
            Argument::Positional(value) | Argument::Base(value) => Some(value),
            Argument::Named(_, value) => value,
        }
    }
}
