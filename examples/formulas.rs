//! A whole frontend on the lowering toolkit: spreadsheet formulas, compiled and run.
//!
//! ```text
//! cargo run --example formulas -- 'A1 = 40' 'A2 = 2.5' 'B1 = IF(A1 > 9, SUM(A1:A2) * 2, 0)'
//! ```
//!
//! A formula has numbers, cells, `+ - * /`, `< > =`, and `IF`, `SQRT`, `SUM`, `MAX` and `AVERAGE`.
//! The parser builds the toolkit's tree as it goes. Each cell is a constant, so cells may come in
//! any order, each is computed once, and the toolkit reports a cycle.

use std::collections::HashMap;
use std::process::ExitCode;

use ribo_engine::{Entry, Grants, Limits, Runner, Setting, Tier};
use ribo_lower::Numeric::Float;
use ribo_lower::{Artifact, Binary, Comparison, Constant, Expr, Module, Primitive, Span, Unary};

fn main() -> ExitCode {
    let cells: Vec<String> = std::env::args().skip(1).collect();
    match compile(&cells).and_then(|artifact| run(&artifact)) {
        Ok(values) => print!("{values}"),
        Err(error) => {
            let start = error.span.map_or(0, |span| span.start as usize);
            let cell = error.span.map_or("", |span| &cells[span.file as usize]);
            let column = cell[..start].chars().count();
            eprintln!("error: {}\n  {cell}\n  {:column$}^", error.message, "");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

#[derive(Debug, PartialEq)]
struct Error {
    message: String,
    span: Option<Span>,
}

/// A program that prints each cell's value.
fn compile(cells: &[String]) -> Result<Artifact, Error> {
    let mut parser = Parser::default();
    let mut formulas = Vec::new();
    for text in cells {
        let file = parser.module.add_source("cell", text);
        parser.open(file, text, 0);
        let name = parser.word();
        let cell = parser.module.declare_constant(name);
        if !name.starts_with(char::is_alphabetic) || parser.cells.insert(name, cell).is_some() {
            return parser.refuse("expected the name of a new cell");
        }
        parser.expect("=")?;
        formulas.push((name, cell, file, text, parser.position));
    }
    let mut lines = Vec::new();
    for (name, cell, file, text, position) in formulas {
        parser.open(file, text, position);
        let formula = parser.formula()?;
        if !parser.rest().is_empty() {
            return parser.refuse("expected an operator");
        }
        parser.module.define_constant(cell, formula);
        let value = Expr::primitive(Primitive::Format, [cell.get(), Expr::text("")]);
        let line = Expr::join_texts([Expr::text(format!("{name} = ")), value]);
        lines.push(Expr::primitive(Primitive::Print, [line]));
    }
    let artifact = parser.module.finish(Expr::block(lines, Expr::unit()), None);
    artifact.map_err(|error| Error { message: error.to_string(), span: error.span })
}

fn run(artifact: &Artifact) -> Result<String, Error> {
    let root = artifact.program.root;
    let setting = Setting::new(vec![root], Grants::default());
    let (mut runner, mut printed) = (Runner::new(setting, Tier::Auto, None), String::new());
    let outcome =
        runner.evaluate(artifact, &mut printed, Limits::default(), &Entry::value(root), &[]);
    outcome.result.map(|_| printed).map_err(|fault| {
        let (site, spans) = (fault.trace().first(), artifact.spans().unwrap_or_default());
        let span = site.and_then(|site| spans.get(&site.path, site.occurrence));
        Error { message: fault.message().to_owned(), span }
    })
}

#[derive(Default)]
struct Parser<'a> {
    module: Module,
    cells: HashMap<&'a str, Constant>,
    file: u32,
    text: &'a str,
    position: usize,
    depth: usize,
}

const MAX_DEPTH: usize = 100;

/// From the loosest to the tightest.
const OPERATORS: [&[(&str, Binary)]; 3] = [
    &[
        ("<", Binary::Compare(Comparison::Lt, Float)),
        (">", Binary::Compare(Comparison::Gt, Float)),
        ("=", Binary::Compare(Comparison::Eq, Float)),
    ],
    &[("+", Binary::Add(Float)), ("-", Binary::Sub(Float))],
    &[("*", Binary::Mul(Float)), ("/", Binary::Div(Float))],
];

impl<'a> Parser<'a> {
    fn formula(&mut self) -> Result<Expr, Error> {
        self.operation(0)
    }

    fn operation(&mut self, level: usize) -> Result<Expr, Error> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.operation(level + 1)?;
        loop {
            let span = self.here();
            let Some(&(_, op)) = operators.iter().find(|(sign, _)| self.eat(sign)) else {
                return Ok(left);
            };
            let right = self.operation(level + 1)?;
            left = match op {
                Binary::Compare(..) => {
                    Expr::if_else(left.binary(op, right), Expr::float(1.0), Expr::float(0.0))
                }
                Binary::Div(_) => left.binary(op, self.non_zero(right).at(span)),
                _ => left.binary(op, right),
            };
        }
    }

    fn operand(&mut self) -> Result<Expr, Error> {
        self.depth += 1;
        let span = self.here();
        let operand = if self.depth > MAX_DEPTH {
            self.refuse("the formula is nested too deeply")
        } else if self.eat("-") {
            self.operand().map(|operand| operand.unary(Unary::Negate(Float)))
        } else if self.eat("(") {
            self.formula().and_then(|inner| self.expect(")").map(|()| inner))
        } else {
            match self.word() {
                name if self.eat("(") => self.function(name),
                digits if digits.starts_with(char::is_numeric) => {
                    digits.parse().map(Expr::float).or_else(|_| self.refuse("this is not a number"))
                }
                name => self.cell(name),
            }
        };
        self.depth -= 1;
        Ok(operand?.at(span))
    }

    fn function(&mut self, name: &str) -> Result<Expr, Error> {
        let mut args = self.argument()?;
        while self.eat(",") {
            args.extend(self.argument()?);
        }
        self.expect(")")?;
        let count = Expr::float(args.len() as f64);
        Ok(match (name, &args[..]) {
            ("IF", [test, then, otherwise]) => {
                Expr::if_else(is_zero(test.clone()), otherwise.clone(), then.clone())
            }
            ("SQRT", [_]) => Expr::primitive(Primitive::FloatSqrt, args),
            ("SUM", _) => Expr::array(args).sum(Float),
            ("AVERAGE", _) => Expr::array(args).sum(Float).binary(Binary::Div(Float), count),
            ("MAX", _) => {
                let pair = ["largest", "next"].map(|name| self.module.local(name));
                let larger = Expr::primitive(Primitive::FloatMax, pair.map(|local| local.get()));
                Expr::array(args).fold(Expr::float(f64::NEG_INFINITY), Expr::closure(pair, larger))
            }
            _ => return self.refuse(&format!("there is no `{name}` of {} values", args.len())),
        })
    }

    /// A formula, or the cells of a rectangle such as `A1:B9`.
    fn argument(&mut self) -> Result<Vec<Expr>, Error> {
        let (start, first) = (self.position, self.word());
        if !self.eat(":") {
            self.position = start;
            return Ok(vec![self.formula()?]);
        }
        let (Some(from), Some(to)) = (address(first), address(self.word())) else {
            return self.refuse("expected a range such as A1:B9");
        };
        let is_inside =
            |at: (char, u32)| (from.0..=to.0).contains(&at.0) && (from.1..=to.1).contains(&at.1);
        let mut inside: Vec<_> =
            self.cells.iter().filter(|(name, _)| address(name).is_some_and(is_inside)).collect();
        inside.sort_by_key(|(name, _)| address(name));
        Ok(inside.into_iter().map(|(_, cell)| cell.get()).collect())
    }

    fn cell(&mut self, name: &str) -> Result<Expr, Error> {
        self.cells
            .get(name)
            .map_or_else(|| self.refuse("expected a number or a cell"), |cell| Ok(cell.get()))
    }

    /// A local makes `divisor` run once, and cannot clash with any other.
    fn non_zero(&mut self, divisor: Expr) -> Expr {
        let value = self.module.local("divisor");
        let checked =
            Expr::if_else(is_zero(value.get()), Expr::fail(Expr::text("#DIV/0!")), value.get());
        Expr::block([Expr::let_(value, divisor)], checked)
    }

    fn open(&mut self, file: u32, text: &'a str, position: usize) {
        (self.file, self.text, self.position) = (file, text, position);
    }

    fn rest(&self) -> &'a str {
        self.text[self.position..].trim_start()
    }

    fn word(&mut self) -> &'a str {
        let word =
            self.rest().split(|c: char| !c.is_alphanumeric() && c != '.').next().unwrap_or("");
        self.eat(word);
        word
    }

    fn eat(&mut self, token: &str) -> bool {
        let after = self.rest().strip_prefix(token);
        after.inspect(|after| self.position = self.text.len() - after.len()).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { self.refuse(&format!("expected `{token}`")) }
    }

    fn here(&self) -> Span {
        let start = (self.text.len() - self.rest().len()) as u32;
        Span { file: self.file, start, end: start }
    }

    fn refuse<T>(&self, message: &str) -> Result<T, Error> {
        Err(Error { message: message.to_owned(), span: Some(self.here()) })
    }
}

fn is_zero(value: Expr) -> Expr {
    value.binary(Binary::Compare(Comparison::Eq, Float), Expr::float(0.0))
}

/// The column and the row.
fn address(name: &str) -> Option<(char, u32)> {
    let mut characters = name.chars();
    Some((characters.next()?, characters.as_str().parse().ok()?))
}

#[test]
fn computes_a_sheet_and_places_its_errors() {
    let evaluate = |cells: &str| {
        let cells: Vec<_> = cells.split(';').map(str::to_owned).collect();
        let outcome = compile(&cells).and_then(|artifact| run(&artifact));
        outcome.map_err(|error| (error.message, error.span.map(|span| (span.file, span.start))))
    };
    let sheet = "B1=IF(A1>9, SUM(A1:A9)*2, 1/0);A1=40;A2=-SQRT(6.25);C1=MAX(A1:B1, 3)-AVERAGE(1,2)";
    assert_eq!(evaluate(sheet).unwrap(), "B1 = 75.0\nA1 = 40.0\nA2 = -2.5\nC1 = 73.5\n");
    assert_eq!(evaluate("A1=0;A2=1 / A1"), Err(("#DIV/0!".into(), Some((1, 5)))));
    assert_eq!(evaluate("A1=(1"), Err(("expected `)`".into(), Some((0, 5)))));
    let cycle = "the constant `A1` is defined in terms of itself";
    assert_eq!(evaluate("A1=A2;A2=1+A1"), Err((cycle.into(), Some((1, 5)))));
}
