//! What the parser and the printer agree on: tokens, names, quoting and operators.

use logos::Logos;

use crate::{Arithmetic, Builder, Checked, Comparison, Expr, Logic, Node, Numeric};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\u{feff}]+")]
pub(super) enum Token {
    #[regex(r"//[^\r\n]*", allow_greedy = true)]
    Comment,
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Word,
    #[regex(r"`([^`\\\r\n]|\\[^\r\n])*`")]
    QuotedName,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    Text,
    #[regex(r#"x"[^"\r\n]*""#)]
    Bytes,
    #[regex(r"#[0-9A-Za-z]*")]
    Hash,
    #[regex(r"[0-9]+")]
    Integer,
    #[regex(r"[0-9]+(\.[0-9]+|(\.[0-9]+)?[eE][+-]?[0-9]+)")]
    Float,
    #[regex(r"[()\[\]{},;:.@&'+\-*/%<>=]|==|!=|<=|>=|=>|->|[+\-*/]!")]
    Symbol,
    /// What no other token matches.
    Unknown,
    End,
}

/// The words that are no variable's name, unless quoted.
pub(super) const KEYWORDS: &[&str] = &[
    "and", "as", "builtin", "call", "else", "entity", "false", "fn", "hash", "if", "in", "inf",
    "length", "let", "nan", "new", "not", "null", "or", "ref", "relative", "then", "tree", "true",
];

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// `let`, `if` and `fn`, which reach as far to the right as they can.
    Open,
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Cast,
    Postfix,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Infix {
    Arithmetic(Arithmetic),
    /// Unsigned if an operand is a cast to uint, as plain arithmetic is.
    Checked(Arithmetic),
    Compare(Comparison),
    Logic(Logic),
}

pub(super) struct Operator {
    pub infix: Infix,
    pub symbol: &'static str,
    pub level: Level,
}

pub(super) const OPERATORS: &[Operator] = {
    const fn operator(infix: Infix, symbol: &'static str, level: Level) -> Operator {
        Operator { infix, symbol, level }
    }
    &[
        operator(Infix::Logic(Logic::Or), "or", Level::Or),
        operator(Infix::Logic(Logic::And), "and", Level::And),
        operator(Infix::Compare(Comparison::Eq), "==", Level::Comparison),
        operator(Infix::Compare(Comparison::Neq), "!=", Level::Comparison),
        operator(Infix::Compare(Comparison::Lt), "<", Level::Comparison),
        operator(Infix::Compare(Comparison::Gt), ">", Level::Comparison),
        operator(Infix::Compare(Comparison::Lte), "<=", Level::Comparison),
        operator(Infix::Compare(Comparison::Gte), ">=", Level::Comparison),
        operator(Infix::Arithmetic(Arithmetic::Add), "+", Level::Sum),
        operator(Infix::Arithmetic(Arithmetic::Sub), "-", Level::Sum),
        operator(Infix::Arithmetic(Arithmetic::Mul), "*", Level::Product),
        operator(Infix::Arithmetic(Arithmetic::Div), "/", Level::Product),
        operator(Infix::Arithmetic(Arithmetic::Mod), "%", Level::Product),
        operator(Infix::Checked(Arithmetic::Add), "+!", Level::Sum),
        operator(Infix::Checked(Arithmetic::Sub), "-!", Level::Sum),
        operator(Infix::Checked(Arithmetic::Mul), "*!", Level::Product),
        operator(Infix::Checked(Arithmetic::Div), "/!", Level::Product),
    ]
};

impl Operator {
    pub fn of(node: &Node) -> Option<&'static Operator> {
        let infix = match node {
            Node::Arithmetic { op, .. } => Infix::Arithmetic((*op)?),
            Node::Compare { op, .. } => Infix::Compare((*op)?),
            Node::Logic { op, .. } => Infix::Logic((*op)?),
            _ => Infix::Checked(Checked::recognise(node)?.0.arithmetic()),
        };
        OPERATORS.iter().find(|operator| operator.infix == infix)
    }

    /// `None` for an unsigned `/!`, which does not exist.
    pub fn build(&self, builder: &mut Builder, left: Expr, right: Expr) -> Option<Expr> {
        Some(match self.infix {
            Infix::Arithmetic(op) => builder.arithmetic(op, left, right),
            Infix::Compare(op) => builder.compare(op, left, right),
            Infix::Logic(op) => {
                builder.add(Node::Logic { op: Some(op), left: Some(left), right: Some(right) })
            }
            Infix::Checked(op) => {
                let uncast = [left, right].map(|operand| match builder.node(operand) {
                    Some(&Node::Cast { value: Some(value), to: Some(Numeric::UInt) }) => value,
                    _ => operand,
                });
                let of = if uncast == [left, right] { Numeric::Int } else { Numeric::UInt };
                builder.checked(Checked::of(op, of)?, uncast[0], uncast[1])
            }
        })
    }

    /// Operators group to the left, except that comparisons do not chain.
    pub fn left_level(&self) -> Level {
        if self.level == Level::Comparison { self.right_level() } else { self.level }
    }

    pub fn right_level(&self) -> Level {
        match self.level {
            Level::Or => Level::And,
            Level::And => Level::Not,
            Level::Comparison => Level::Sum,
            Level::Sum => Level::Product,
            _ => Level::Cast,
        }
    }
}

pub(super) fn cast_word(to: Numeric) -> &'static str {
    to.name().trim_start_matches("primitive/")
}

/// The name of the argument at `position`, where a call gives none.
pub(super) fn positional(position: usize) -> String {
    format!("${position}")
}

fn is_token(text: &str, token: Token) -> bool {
    let mut lexer = Token::lexer(text);
    lexer.next() == Some(Ok(token)) && lexer.span() == (0..text.len())
}

pub(super) fn is_plain_variable(name: &str) -> bool {
    is_token(name, Token::Word) && !KEYWORDS.contains(&name)
}

/// A name where an expression could stand instead.
pub(super) fn variable(name: &str) -> String {
    if is_plain_variable(name) { name.to_owned() } else { quote_name(name) }
}

/// A name where only a name can stand, such as a field's.
pub(super) fn label(name: &str) -> String {
    let is_plain = is_token(name, Token::Word) || is_token(name, Token::Integer);
    if is_plain { name.to_owned() } else { quote_name(name) }
}

pub(super) fn quote_name(name: &str) -> String {
    format!("`{}`", name.escape_debug().to_string().replace('`', "\\`"))
}

pub(super) fn quote_text(text: &str) -> String {
    format!("{text:?}")
}

/// What a quoted token stands for, or the offset of an escape that means nothing.
pub(super) fn unquote(token: &str) -> Result<String, usize> {
    let mut rest = &token[1..token.len() - 1];
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (character, after) = unescape(escape).ok_or(token.len() - escape.len() - 2)?;
        text.push_str(plain);
        text.push(character);
        rest = after;
    }
    Ok(text + rest)
}

fn unescape(escape: &str) -> Option<(char, &str)> {
    let (kind, rest) = escape.split_at_checked(1)?;
    let character = match kind {
        "n" => '\n',
        "r" => '\r',
        "t" => '\t',
        "0" => '\0',
        "\\" | "\"" | "'" | "`" => kind.chars().next()?,
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest));
        }
        _ => return None,
    };
    Some((character, rest))
}
