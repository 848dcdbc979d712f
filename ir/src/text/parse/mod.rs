//! Reads the text form, by recursive descent, straight into a [`Builder`].

mod cursor;
mod data;
mod expression;
mod signature;

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;
use ribo_budget::Budget;

use super::syntax::Token;
use crate::code::{self, NamingError};
use crate::dag::DECODED_NODE_BYTES;
use crate::program::{Role, Span};
use crate::{Artifact, Builder, Expr, FunctionId, Hash, Metered, path};
use cursor::Cursor;

/// How deeply expressions may nest in text. Deeper ones are written with `def`.
pub const MAX_NESTING: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    pub message: String,
    /// The bytes of the text that the message is about.
    pub range: Range<usize>,
}

type Parsed<T> = Result<T, ParseError>;

/// Reads a program. The text becomes its source, under `file_name`, so failures point into it.
pub fn parse(file_name: &str, text: &str) -> Result<Artifact, ParseError> {
    parse_within(file_name, text, &Budget::default())
}

/// As [`parse`]. If `budget` is exhausted, the error says so and tells how far the parser came.
pub fn parse_within(file_name: &str, text: &str, budget: &Budget) -> Result<Artifact, ParseError> {
    read(file_name, text, budget).map_err(|error| match budget.check() {
        Ok(()) => error,
        Err(cause) => ParseError { message: cause.to_string(), ..error },
    })
}

fn read(file_name: &str, text: &str, budget: &Budget) -> Parsed<Artifact> {
    if u32::try_from(text.len()).is_err() {
        return error("the text is longer than 4 GiB", 0..0);
    }
    let mut builder = Builder::within(budget);
    let mut parser = Parser {
        file: builder.add_source(file_name, text),
        builder,
        cursor: Cursor::new(text, budget),
        salt: Hash::of(text.as_bytes()),
        nesting: 0,
        definitions: HashMap::default(),
        functions: IndexMap::new(),
        bindings: IndexMap::new(),
        root: None,
    };
    while parser.cursor.token() != Token::End {
        parser.item()?;
    }
    parser.finish(budget)
}

struct Parser<'t> {
    cursor: Cursor<'t>,
    builder: Builder,
    file: u32,
    /// Makes placeholders that the text cannot spell.
    salt: Hash,
    nesting: usize,
    definitions: HashMap<String, Expr>,
    functions: IndexMap<String, Function>,
    bindings: IndexMap<String, (Expr, Range<usize>)>,
    root: Option<Expr>,
}

struct Function {
    id: FunctionId,
    is_defined: bool,
    /// Its name in its definition, or until then in its first use.
    range: Range<usize>,
}

fn error<T>(message: impl Into<String>, range: Range<usize>) -> Parsed<T> {
    Err(ParseError { message: message.into(), range })
}

/// A piece of the text, short enough for a message.
fn excerpt(text: &str) -> String {
    let shown: String = text.chars().take(40).filter(|c| !c.is_control()).collect();
    format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
}

impl Parser<'_> {
    fn item(&mut self) -> Parsed<()> {
        let keyword = self.cursor.range();
        if self.cursor.eat("root") {
            let root = self.right_side()?;
            if self.root.replace(root).is_some() {
                return error("the root is given twice", keyword);
            }
        } else if self.cursor.eat("def") {
            self.cursor.expect("&")?;
            let (range, name) = (self.cursor.range(), self.cursor.label()?);
            let value = self.right_side()?;
            self.builder.keep(value);
            if self.definitions.insert(name.clone(), value).is_some() {
                return error(format!("{} is defined twice", excerpt(&name)), range);
            }
        } else if self.cursor.eat("bind") {
            let (range, path) = (self.cursor.range(), self.cursor.text()?);
            if !path::is_normal(&path) {
                return error("a bound path may have no empty, `.` or `..` segment", range);
            }
            let value = self.right_side()?;
            if self.bindings.insert(path.clone(), (value, range.clone())).is_some() {
                return error(format!("{} is bound twice", excerpt(&path)), range);
            }
        } else if self.cursor.eat("signature") {
            let signature = self.signature()?;
            self.builder.set_signature(signature);
        } else {
            self.function()?;
        }
        self.cursor.expect(";")
    }

    fn right_side(&mut self) -> Parsed<Expr> {
        self.cursor.expect("=")?;
        self.expression()
    }

    fn function(&mut self) -> Parsed<()> {
        let role = if self.cursor.eat("pub") {
            Role::Exported
        } else if self.cursor.eat("test") {
            Role::Test
        } else if self.cursor.eat("cell") {
            Role::Cell { path: self.cursor.text()? }
        } else if self.cursor.is("fn") {
            Role::Internal
        } else {
            return self.cursor.expected("`fn`, `root`, `def`, `bind` or `signature`");
        };
        self.cursor.expect("fn")?;
        let range = self.cursor.range();
        let (label, function) = self.function_name()?;
        if std::mem::replace(&mut function.is_defined, true) {
            return error(format!("{} is defined twice", excerpt(&label)), range);
        }
        function.range = range.clone();
        let id = function.id;
        let params = self.cursor.is("(").then(|| self.parameters()).transpose()?;
        if self.cursor.eat("named") {
            self.builder.rename(id, self.cursor.text()?);
        }
        if self.cursor.eat("shown") {
            self.builder.set_display_name(id, self.cursor.text()?);
        }
        if self.cursor.eat("in") {
            self.cursor.expect("@")?;
            let owner = self.function_name()?.1.id;
            self.builder.set_owner(id, owner);
        }
        let signature = self.cursor.eat(":").then(|| self.signature()).transpose()?;
        self.builder.describe(id, role, signature);
        let mut body = self.right_side()?;
        if let Some(params) = params {
            body = self.builder.lambda(params, body);
            self.spanning(body, range.start);
        }
        self.builder.define(id, body);
        Ok(())
    }

    /// Reads a function's name, and declares it if it is new.
    fn function_name(&mut self) -> Parsed<(String, &mut Function)> {
        let (range, label) = (self.cursor.range(), self.cursor.label()?);
        let declare = || Function { id: self.builder.declare(&label), is_defined: false, range };
        let function = self.functions.entry(label.clone()).or_insert_with(declare);
        Ok((label, function))
    }

    /// Gives `expr` the span from `start` to the last token read.
    fn spanning(&mut self, expr: Expr, start: usize) -> Expr {
        self.set_span(expr, start..self.cursor.last_end());
        expr
    }

    fn set_span(&mut self, expr: Expr, range: Range<usize>) {
        let span = Span { file: self.file, start: range.start as u32, end: range.end as u32 };
        self.builder.set_span(expr, span);
    }

    /// Reads items up to `close`, with commas between them and perhaps after the last.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.cursor.eat(close) {
            items.push(item(self)?);
            if !self.cursor.eat(",") && !self.cursor.is(close) {
                return self.cursor.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            let message =
                format!("this nests more than {MAX_NESTING} levels deep; name a part with `def`");
            return error(message, self.cursor.range());
        }
        self.nesting += 1;
        let parsed = ribo_stack::recurse(|| inner(self));
        self.nesting -= 1;
        parsed
    }

    fn finish(self, budget: &Budget) -> Parsed<Artifact> {
        let end = self.cursor.range();
        if let Some((label, function)) = self.functions.iter().find(|entry| !entry.1.is_defined) {
            return error(
                format!("there is no function {}", excerpt(label)),
                function.range.clone(),
            );
        }
        let Some(root) = self.root else {
            return error("the program has no `root = …;` to evaluate", end);
        };
        let bindings = self.bindings.iter().map(|(path, (value, _))| (path.as_str(), *value));
        let built = self.builder.finish_with(root, &bindings.collect::<Vec<_>>());
        let built = built.or_else(|cause| error(cause.to_string(), end.clone()))?;

        let _decoded = budget.reserve(built.artifact.entities.len() * DECODED_NODE_BYTES);
        let repository = Metered { repository: &built.artifact, budget };
        let Err(cause) = code::check(&built.artifact.program.bindings, &repository) else {
            return Ok(built.artifact);
        };
        let (NamingError::BadPath(path) | NamingError::Misnamed(path)) = &cause else {
            return error(cause.to_string(), end);
        };
        match self.functions.values().find(|function| built.path(function.id) == path) {
            Some(function) => {
                error("a recursive call may not lie inside raw data", function.range.clone())
            }
            None => {
                let range = self.bindings.get(path).map_or(end, |binding| binding.1.clone());
                error("this is not the path that its code must have; write it with `fn`", range)
            }
        }
    }
}
