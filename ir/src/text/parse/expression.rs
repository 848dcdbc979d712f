//! Expressions, by precedence climbing.

use foldhash::HashSet;

use super::data::Holes;
use super::{Parsed, Parser, error, excerpt};
use crate::text::syntax::{self, Level, OPERATORS, Token};
use crate::{BUILTINS, Builtin, Expr, Hash, Node, Numeric};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.operand(Level::Open)
    }

    /// An expression whose operators bind at least as tightly as `least`.
    fn operand(&mut self, least: Level) -> Parsed<Expr> {
        let start = self.cursor.range().start;
        let mut left = self.nested(Self::prefixed)?;
        let mut level = Level::Postfix;
        loop {
            let operator = OPERATORS.iter().find(|operator| self.cursor.is(operator.symbol));
            if let Some(operator) = operator.filter(|operator| operator.level >= least) {
                if level < operator.left_level() {
                    return error("comparisons do not chain; use `and`", self.cursor.range());
                }
                let range = self.cursor.range();
                self.cursor.advance();
                let right = self.operand(operator.right_level())?;
                let Some(built) = operator.build(&mut self.builder, left, right) else {
                    return error("an unsigned division cannot overflow; use `/`", range);
                };
                (left, level) = (built, operator.level);
            } else if self.cursor.eat("as") {
                let to = Numeric::ALL.iter().find(|&&to| self.cursor.eat(syntax::cast_word(to)));
                let Some(&to) = to else { return self.cursor.expected("`int`, `uint` or `float`") };
                left = self.builder.cast(left, to);
            } else {
                return Ok(left);
            }
            self.spanning(left, start);
        }
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        let start = self.cursor.range().start;
        let expr = if self.cursor.eat("let") {
            self.let_in()?
        } else if self.cursor.eat("if") {
            let condition = Some(self.expression()?);
            self.cursor.expect("then")?;
            let then = Some(self.expression()?);
            let otherwise = self.cursor.eat("else").then(|| self.expression()).transpose()?;
            self.builder.add(Node::If { condition, then, otherwise: otherwise.map(Some) })
        } else if self.cursor.eat("fn") {
            let params = self.parameters()?;
            self.cursor.expect("=>")?;
            let body = self.expression()?;
            self.builder.lambda(params, body)
        } else if self.cursor.eat("not") {
            let operand = self.operand(Level::Not)?;
            self.builder.not(operand)
        } else {
            return self.postfixed();
        };
        Ok(self.spanning(expr, start))
    }

    fn let_in(&mut self) -> Parsed<Expr> {
        let bindings = self.list("in", |p| Ok((p.cursor.variable()?, Some(p.right_side()?))))?;
        let body = Some(self.expression()?);
        Ok(self.builder.add(Node::Let { bindings, body }))
    }

    pub(super) fn parameters(&mut self) -> Parsed<Vec<String>> {
        self.cursor.expect("(")?;
        self.list(")", |p| p.cursor.variable())
    }

    fn postfixed(&mut self) -> Parsed<Expr> {
        let start = self.cursor.range().start;
        let mut expr = self.primary()?;
        loop {
            expr = if self.cursor.is("(") {
                let args = self.arguments()?;
                self.builder.apply(expr, args)
            } else if self.cursor.eat("[") {
                let index = self.expression()?;
                self.cursor.expect("]")?;
                self.builder.index(expr, index)
            } else if !self.cursor.eat(".") {
                return Ok(expr);
            } else if self.cursor.token() == Token::Float {
                // In `pair.0.1` the lexer saw a number.
                let first = self.cursor.range().start;
                let names = self.cursor.advance();
                let Some((outer, inner)) = names.split_once('.') else {
                    return error("this name needs backticks", first..self.cursor.last_end());
                };
                let entity = self.builder.field(expr, outer);
                self.set_span(entity, start..first + outer.len());
                self.builder.field(entity, inner)
            } else {
                self.builder.field(expr, self.cursor.label()?)
            };
            self.spanning(expr, start);
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.cursor.range().start;
        let expr = if self.cursor.is("(") {
            return self.parenthesised();
        } else if self.cursor.eat("&") {
            return self.definition();
        } else if self.cursor.eat("@") {
            let function = self.function_name()?.1.id;
            self.builder.function(function)
        } else if self.cursor.token() == Token::Hash {
            let Some(hash) = Hash::from_hex(&self.cursor.slice()[1..]) else {
                return error("a hash is `#` and 64 hexadecimal digits", self.cursor.range());
            };
            self.cursor.advance();
            self.builder.external(hash)
        } else if self.cursor.eat("length") {
            let array = self.parenthesised()?;
            self.builder.length(array)
        } else if self.cursor.eat("new") {
            let entity_type = self.cursor.text()?;
            self.cursor.expect("{")?;
            let fields = self.named_operands("}")?;
            self.builder.construct(entity_type, fields)
        } else if self.cursor.eat("call") {
            let (path, operation) = (self.cursor.text()?, self.cursor.label()?);
            self.dispatch(path, operation)?
        } else if self.cursor.eat("builtin") {
            let path = format!("{BUILTINS}{}", self.cursor.label()?);
            self.dispatch(path, Builtin::OPERATION.to_owned())?
        } else if ["relative", "tree", "hash"].contains(&self.cursor.slice()) {
            self.lookup()?
        } else if self.cursor.eat("entity") {
            self.entity()?
        } else if self.cursor.token() == Token::QuotedName
            || syntax::is_plain_variable(self.cursor.slice())
        {
            self.builder.variable(self.cursor.variable()?)
        } else {
            self.literal()?
        };
        Ok(self.spanning(expr, start))
    }

    pub(super) fn parenthesised(&mut self) -> Parsed<Expr> {
        self.cursor.expect("(")?;
        let inner = self.expression()?;
        self.cursor.expect(")").map(|()| inner)
    }

    fn definition(&mut self) -> Parsed<Expr> {
        let (range, name) = (self.cursor.range(), self.cursor.label()?);
        match self.definitions.get(&name) {
            Some(&expr) => Ok(expr),
            None => error(format!("no `def` of {} comes before this", excerpt(&name)), range),
        }
    }

    fn lookup(&mut self) -> Parsed<Expr> {
        let relative = self.cursor.eat("relative");
        if self.cursor.eat("tree") {
            return Ok(self.builder.add(Node::LookupTree { path: self.cursor.text()?, relative }));
        }
        if !self.cursor.eat("hash") {
            return self.cursor.expected("`tree` or `hash`");
        }
        let mut holes = Holes::default();
        let hash = self.reference(&mut holes)?;
        let path = self.cursor.eat("at").then(|| self.cursor.text()).transpose()?;
        Ok(self.builder.template(Node::LookupHash { hash, path, relative }.to_entity(), holes))
    }

    fn dispatch(&mut self, path: String, operation: String) -> Parsed<Expr> {
        let args = self.arguments()?;
        if !self.cursor.eat("on") {
            return Ok(self.builder.dispatch(path, operation, args));
        }
        let resource = self.parenthesised()?;
        let capability = self.cursor.eat("with").then(|| self.parenthesised()).transpose()?;
        Ok(self.builder.dispatch_on(path, operation, args, resource, capability))
    }

    fn arguments(&mut self) -> Parsed<Vec<(String, Expr)>> {
        self.cursor.expect("(")?;
        self.named_operands(")")
    }

    fn named_operands(&mut self, close: &str) -> Parsed<Vec<(String, Expr)>> {
        let mut names = HashSet::default();
        self.list(close, |p| {
            let range = p.cursor.range();
            let name = if close == ")" && !p.cursor.is_followed_by(":") {
                syntax::positional(names.len())
            } else {
                let name = p.cursor.label()?;
                p.cursor.expect(":").map(|()| name)?
            };
            if !names.insert(name.clone()) {
                return error(format!("{} is given twice", excerpt(&name)), range);
            }
            Ok((name, p.expression()?))
        })
    }
}
