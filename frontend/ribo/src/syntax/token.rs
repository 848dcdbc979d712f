//! The tokens. Those without a pattern are made by the `lexer`, which knows their context.

use logos::Logos;

use super::Symbol;
use super::ast::BinaryOp;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r\n\f]+")]
pub enum Token {
    #[token("as")]
    As,
    #[token("break")]
    Break,
    #[token("const")]
    Const,
    #[token("continue")]
    Continue,
    #[token("else")]
    Else,
    #[token("enum")]
    Enum,
    #[token("extern")]
    Extern,
    #[token("fn")]
    Fn,
    #[token("for")]
    For,
    #[token("if")]
    If,
    #[token("import")]
    Import,
    #[token("in")]
    In,
    #[token("let")]
    Let,
    #[token("loop")]
    Loop,
    #[token("match")]
    Match,
    #[token("pub")]
    Pub,
    #[token("return")]
    Return,
    #[token("struct")]
    Struct,
    #[token("var")]
    Var,
    #[token("while")]
    While,
    #[token("true", |_| true)]
    #[token("false", |_| false)]
    Bool(bool),

    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token(":")]
    Colon,
    #[token(".")]
    Dot,
    #[token("..")]
    DotDot,
    #[token("..=")]
    DotDotEquals,
    #[token("->")]
    Arrow,
    #[token("=>")]
    FatArrow,
    #[token("?")]
    Question,
    #[token("_", priority = 5)]
    Underscore,
    #[token("=")]
    Equals,
    #[token("!")]
    Bang,
    #[token("-")]
    Minus,
    #[token("&")]
    Ampersand,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    #[token("|")]
    Bar,
    /// A `>` directly before `>` or `=`. The grammar joins these into operators, except in types.
    JoinedGreater,
    /// A `|` directly before another: `||`, except in `|a||b|`.
    JoinedBar,
    /// An `else` that follows no `}`, and so belongs to a `let`.
    LetElse,

    /// The operators that have no other use.
    #[token("*", |_| BinaryOp::Mul)]
    #[token("/", |_| BinaryOp::Div)]
    #[token("%", |_| BinaryOp::Rem)]
    #[token("+", |_| BinaryOp::Add)]
    #[token("*%", |_| BinaryOp::WrappingMul)]
    #[token("+%", |_| BinaryOp::WrappingAdd)]
    #[token("-%", |_| BinaryOp::WrappingSub)]
    #[token("++", |_| BinaryOp::Concat)]
    #[token("<<", |_| BinaryOp::Shl)]
    #[token("^", |_| BinaryOp::BitXor)]
    #[token("==", |_| BinaryOp::Eq)]
    #[token("!=", |_| BinaryOp::Ne)]
    #[token("<=", |_| BinaryOp::Le)]
    #[token("&&", |_| BinaryOp::And)]
    Operator(BinaryOp),
    #[token("*=", |_| BinaryOp::Mul)]
    #[token("/=", |_| BinaryOp::Div)]
    #[token("%=", |_| BinaryOp::Rem)]
    #[token("+=", |_| BinaryOp::Add)]
    #[token("-=", |_| BinaryOp::Sub)]
    #[token("*%=", |_| BinaryOp::WrappingMul)]
    #[token("+%=", |_| BinaryOp::WrappingAdd)]
    #[token("-%=", |_| BinaryOp::WrappingSub)]
    #[token("++=", |_| BinaryOp::Concat)]
    #[token("<<=", |_| BinaryOp::Shl)]
    #[token("&=", |_| BinaryOp::BitAnd)]
    #[token("^=", |_| BinaryOp::BitXor)]
    #[token("|=", |_| BinaryOp::BitOr)]
    Update(BinaryOp),

    // The lexer reads these further, and replaces them with the tokens below.
    #[regex(r"([A-Za-z_]|[^\x00-\x7F])([A-Za-z0-9_]|[^\x00-\x7F])*")]
    RawWord,
    #[regex(r"[0-9][0-9A-Za-z_]*")]
    #[regex(r"[0-9][0-9_]*\.[0-9][0-9A-Za-z_]*")]
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?[eE][+-][0-9A-Za-z_]*")]
    RawNumber,
    #[token("\"")]
    Quote,
    #[regex(r##"r#*""##)]
    RawQuote,
    #[token("'")]
    Apostrophe,
    #[token("//")]
    LineComment,
    #[token("/*")]
    BlockComment,

    Name(Symbol),
    /// `'name`
    Label(Symbol),
    Int(u64),
    Float(f64),
    Text(Symbol),
    /// `"…${`, `}…${` and `}…"`.
    TextHead(Symbol),
    TextMiddle(Symbol),
    TextTail(Symbol),
    /// `:…` before the `}` of a hole.
    FormatSpec(Symbol),

    // Names that the parser turns into keywords where an item starts or needs them.
    Test,
    Input,
    Cell,
    At,
    Type,
    Inout,
    Tagged,

    /// Characters that the lexer has already reported.
    Invalid,
}

impl Token {
    /// For an opening bracket, the one that closes it.
    pub fn closer(self) -> Option<Token> {
        match self {
            Token::OpenParen => Some(Token::CloseParen),
            Token::OpenBracket => Some(Token::CloseBracket),
            Token::OpenBrace => Some(Token::CloseBrace),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        matches!(self, Token::CloseParen | Token::CloseBracket | Token::CloseBrace)
    }

    /// Whether a value may end in it, other than in a brace.
    pub fn ends_operand(self) -> bool {
        use Token::*;
        matches!(self, Name(_) | Int(_) | Float(_) | Bool(_) | Text(_) | TextTail(_))
            || matches!(self, CloseParen | CloseBracket | Question)
    }

    pub fn bracket_change(self) -> i32 {
        i32::from(self.closer().is_some()) - i32::from(self.is_closer())
    }
}
