//! What is written as CSV reads back the same, for generated types and values.
//!
//! `RIBO_CASES` sets how many types are tried, and `RIBO_SEED` which.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use ribo::data::Format;

use crate::files::Runner;

/// Texts that look like something else to a reader or a spreadsheet.
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", "a", "b", " a ", "é", "'", "''", "'a", "=1+1", "'=1", "''-", "+49 30 1", "-12.50", "'-1", "-", "@a",
    "\t", "\r", "a\r\nb", "\n", "a,b", "a;b", "x;a;b;c", "\"", "\"a\"", "5\" nail", "1,5", "1.234", "NA",
    "null", "true", "[]", "[1]", "{", "sep=|", "```", "\u{feff}a", "Total", "\u{a0}", "a\tb\nc\td",
];
const VALUES_PER_TYPE: usize = 24;

enum Type {
    /// Its name, and values of it in JSON.
    Simple(&'static str, &'static [&'static str]),
    Text,
    Option(Box<Type>),
    Array(Box<Type>),
    Tuple(Vec<Type>),
    Struct(String, Vec<Type>),
    Dict(Box<Type>, Box<Type>),
}

const FIELDS: [&str; 3] = ["a", "b", "c"];

struct Generator<'a> {
    choices: std::iter::Cycle<std::slice::Iter<'a, u8>>,
    definitions: String,
}

impl Generator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        usize::from(*self.choices.next().unwrap()) % bound
    }

    fn simple(&mut self) -> Type {
        match self.below(9) {
            0 => Type::Simple("Int", &["0", "1", "-1", "1250", "-9223372036854775808"]),
            1 => Type::Simple("UInt", &["0", "18446744073709551615"]),
            2 => Type::Simple(
                "Float",
                &["0.0", "-0.0", "1.234", "-12.5", "1e21", "5e-324", "1234.567"],
            ),
            3 => Type::Simple("Bool", &["true", "false"]),
            4 => Type::Simple(
                "Kind",
                &[r#""NA""#, r#""Total""#, r#""Null""#, r#"{"Some2":["a;b",1]}"#],
            ),
            5 => Type::Simple("()", &["null"]),
            _ => Type::Text,
        }
    }

    fn ty(&mut self, depth: usize) -> Type {
        let some = |this: &mut Self, least| {
            (0..least + this.below(4 - least)).map(|_| this.ty(depth - 1)).collect::<Vec<_>>()
        };
        match if depth == 0 { 0 } else { self.below(8) } {
            0 | 1 => self.simple(),
            2 => Type::Option(self.ty(depth - 1).into()),
            3 => Type::Array(self.ty(depth - 1).into()),
            4 => Type::Tuple(some(self, 2)),
            5 => {
                let key = match self.simple() {
                    Type::Simple("Float", _) => Type::Text,
                    other => other,
                };
                Type::Dict(key.into(), self.ty(depth - 1).into())
            }
            _ => {
                let fields = some(self, 1);
                let declared =
                    fields.iter().zip(FIELDS).map(|(ty, it)| format!("{it}: {}", ty.name()));
                let name = format!("S{}", self.definitions.len());
                self.definitions += &format!("pub struct {name} {{ {} }}\n", joined(declared));
                Type::Struct(name, fields)
            }
        }
    }

    /// The dicts that are the rows of a table must have the same keys, which `keys` then holds.
    fn value(&mut self, ty: &Type, keys: &mut Option<Vec<String>>) -> String {
        match ty {
            Type::Simple(_, values) => values[self.below(values.len())].to_owned(),
            Type::Text => serde_json::to_string(TEXTS[self.below(TEXTS.len())]).unwrap(),
            Type::Option(_) if self.below(3) == 0 => "null".to_owned(),
            Type::Option(inner) => self.value(inner, &mut None),
            Type::Array(element) => {
                let keys = &mut None;
                format!("[{}]", joined((0..self.below(5)).map(|_| self.value(element, keys))))
            }
            Type::Tuple(parts) => {
                format!("[{}]", joined(parts.iter().map(|it| self.value(it, &mut None))))
            }
            Type::Struct(_, fields) => {
                let field = |(ty, name)| format!("\"{name}\":{}", self.value(ty, &mut None));
                format!("{{{}}}", joined(fields.iter().zip(FIELDS).map(field)))
            }
            Type::Dict(key, value) => {
                let keys = keys.get_or_insert_with(|| {
                    let mut keys =
                        Vec::from_iter((0..self.below(4)).map(|_| self.value(key, &mut None)));
                    keys.sort();
                    keys.dedup();
                    keys
                });
                let pair = |key| format!("[{key},{}]", self.value(value, &mut None));
                format!("[{}]", joined(keys.iter().rev().map(pair)))
            }
        }
    }
}

impl Type {
    fn name(&self) -> String {
        match self {
            Self::Simple(name, _) => (*name).to_owned(),
            Self::Text => "Text".to_owned(),
            Self::Option(inner) => format!("Option<{}>", inner.name()),
            Self::Array(element) => format!("[{}]", element.name()),
            Self::Tuple(parts) => format!("({})", joined(parts.iter().map(Self::name))),
            Self::Struct(name, _) => name.clone(),
            Self::Dict(key, value) => format!("Dict<{}, {}>", key.name(), value.name()),
        }
    }

    /// A parameter of such a type takes the whole of any file.
    fn is_text(&self) -> bool {
        if let Self::Option(inner) = self { inner.is_text() } else { matches!(self, Self::Text) }
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(",")
}

fn reads_back(choices: &[u8]) -> Result<(), TestCaseError> {
    let definitions = "pub enum Kind { NA, Total, Null, Some2(Text, Int) }\n".to_owned();
    let mut generator = Generator { choices: choices.iter().cycle(), definitions };
    let ty = match (generator.below(3), generator.ty(2)) {
        (0, ty) if !ty.is_text() => ty,
        (_, row) => Type::Array(row.into()),
    };
    let (name, definitions) = (ty.name(), generator.definitions.clone());
    let same = Runner::new(&format!("{definitions} fn main(value: {name}) -> {name} {{ value }}"));
    for _ in 0..VALUES_PER_TYPE {
        let json = generator.value(&ty, &mut None);
        let write = |format| same.output("in.json", &json, Some(format)).unwrap();
        let table = write(Format::Csv);
        let read = same.output("out.csv", &table, Some(Format::Json)).map_err(|it| it.to_string());
        prop_assert_eq!(read, Ok(write(Format::Json)), "{}{} as\n{}", definitions, name, table);
        let is_formula = |cell: &str| cell.trim_start_matches('"').starts_with(['=', '+', '@']);
        prop_assert!(!table.lines().any(is_formula), "{}", table);
    }
    Ok(())
}

#[test]
fn a_table_reads_back_the_same() {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let mut runner = TestRunner::new(Config {
        cases: setting("RIBO_CASES", 100) as u32,
        rng_seed: RngSeed::Fixed(setting("RIBO_SEED", 1)),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    });
    let choices = prop::collection::vec(any::<u8>(), 997);
    runner.run(&choices, |choices| reads_back(&choices)).unwrap_or_else(|failure| match failure {
        proptest::test_runner::TestError::Fail(reason, _) => panic!("{reason}"),
        other => panic!("{other}"),
    });
}
