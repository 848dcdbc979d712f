//! Generates programs that copy nested values, update the copies in loops, and keep only some alive.
//!
//! Moves and updates in place are decided by liveness, so here each variable is declared for a few
//! uses and then dies. Every array has at least three elements, so nothing fails.

use self::Ty::*;

const PRELUDE: &str = "
struct S { row: [Int], grid: [[Int]], name: Text }
enum E { Two([Int], [Int]), One(S) }
fn row(k: Int) -> [Int] { range(3).map(|i| i + k) }
fn name(k: Int) -> Text { \"a long name ${k}\" }
fn grid(k: Int) -> [[Int]] { range(3).map(|i| row(i * k)) }
fn record(k: Int) -> S { S(row: row(k), grid: grid(k), name: name(k)) }
fn table(k: Int) -> Dict<Int, [Int]> { range(3).fold(dict(), |d, i| d.insert(i, row(i + k))) }
fn append<T>(inout items: [T], item: T) { items = items.push(item); }
fn inner(e: E) -> [Int] { match e { Two(_, b) => b, One(s) => s.row } }
";

#[derive(Clone, Copy, PartialEq)]
enum Ty {
    Int,
    Text,
    Row,
    Grid,
    Names,
    Record,
    Records,
    Table,
    Pair,
    Choice,
}

const DECLARED: [Ty; 12] =
    [Grid, Grid, Grid, Row, Text, Names, Record, Records, Records, Table, Pair, Choice];

impl Ty {
    fn name(self) -> &'static str {
        match self {
            Int => "Int",
            Text => "Text",
            Row => "[Int]",
            Grid => "[[Int]]",
            Names => "[Text]",
            Record => "S",
            Records => "[S]",
            Table => "Dict<Int, [Int]>",
            Pair => "([Int], [[Int]])",
            Choice => "E",
        }
    }

    /// In all templates `#` is an index, `%` the value at hand, and `@` with a letter another value.
    fn fresh(self) -> &'static str {
        match self {
            Int => "#",
            Text => "name(#)",
            Row => "row(#)",
            Grid => "grid(#)",
            Names => "row(#).map(name)",
            Record => "record(#)",
            Records => "row(#).map(record)",
            Table => "table(#)",
            Pair => "(@R, @G)",
            Choice => "Two(@R, @R)",
        }
    }

    fn parts(self) -> &'static [(&'static str, Ty)] {
        match self {
            Row => &[("[#]", Int)],
            Grid | Table => &[("[#]", Row)],
            Names => &[("[#]", Text)],
            Record => &[(".row", Row), (".grid", Grid), (".name", Text)],
            Records => &[("[#]", Record)],
            Pair => &[(".0", Row), (".1", Grid)],
            Int | Text | Choice => &[],
        }
    }

    fn updates(self) -> &'static [&'static str] {
        match self {
            Int => &["(% + @I)", "(% + @R.len())", "(% + @T.len())", "(% + @R.sum())"],
            Text => &["(% ++ \"!\")", "\"${%}${#}\""],
            Row => &[
                "(match %.push(#) { [_, ..rest] => rest, _ => @R })",
                "{ var r = %; r.append(@I); r.pop_first(); r }",
                "%.push(#)",
                "%.push(@I)",
                "%.push(#).drop(1)",
                "%.push(#).pop()",
                "inner(@C)",
            ],
            Grid => &["%.push(@R)", "%.push(@R).drop(1)", "%.reverse()", "(% ++ @G).take(3)"],
            Names => &["%.push(@T)", "%.push(@T).drop(1)", "%.sort()"],
            Record => &["S(row: @R, ..%)", "S(grid: @G, name: @T, ..%)"],
            Records => &["%.push(@S).drop(1)", "%.filter(|s| s.row.len() > 0)"],
            Table => &["%.insert(#, @R)", "%.remove(0).insert(0, @R)"],
            Pair => &["(%.0.push(#), @G)", "(@R, %.1)"],
            Choice => &[
                "(match % { Two(a, b) => Two(b.push(#), a), One(s) => Two(s.row, @R) })",
                "One(@S)",
            ],
        }
    }

    fn element(self) -> Option<Ty> {
        matches!(self, Grid | Names | Records).then(|| self.parts()[0].1)
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Ty,
    is_assignable: bool,
}

struct Writer<'a> {
    choices: std::slice::Iter<'a, u8>,
    variables: Vec<Variable>,
    counters: Vec<String>,
    /// The type that each helper takes and gives.
    helpers: Vec<Ty>,
    names: usize,
}

/// A well-typed program. Fewer and smaller choices give a simpler one.
pub fn program(choices: &[u8]) -> String {
    let (variables, counters, helpers) = Default::default();
    let mut writer = Writer { choices: choices.iter(), variables, counters, helpers, names: 0 };
    let mut source = PRELUDE.to_owned();
    for helper in 0..writer.below(3) {
        let ty = writer.pick(&DECLARED);
        let (given, body) = writer.block_from(ty, ty, 2);
        source += &format!("fn helper{helper}(var {given}: {0}) -> {0} {body}\n", ty.name());
        writer.helpers.push(ty);
    }
    let body = writer.scoped(|writer| writer.declaration(0) + &writer.statements(3));
    source + &format!("fn main(_n: Int) {{ {body} }}\n")
}

impl Writer<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&choice| usize::from(choice) % count)
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn declare(&mut self, ty: Ty, is_assignable: bool) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        self.variables.push(Variable { name: name.clone(), ty, is_assignable });
        name
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.variables.clone(), self.counters.clone());
        let written = write(self);
        (self.variables, self.counters) = outer;
        written
    }

    fn fill(&mut self, template: &str, at_hand: &str, depth: usize) -> String {
        let (mut text, mut letters) = (String::new(), template.chars());
        while let Some(letter) = letters.next() {
            text += &match letter {
                '%' => at_hand.to_owned(),
                '#' if self.counters.is_empty() || self.below(6) == 5 => self.below(3).to_string(),
                '#' => self.pick(&Vec::from_iter(self.counters.iter().rev().cloned())),
                '@' => {
                    let kind = "ITRGSC".find(letters.next().unwrap()).unwrap();
                    self.value(
                        [Int, Text, Row, Grid, Record, Choice][kind],
                        depth.saturating_sub(1),
                    )
                }
                _ => letter.to_string(),
            };
        }
        text
    }

    /// Every variable and part of one, the latest first.
    fn places(&self, must_be_assignable: bool) -> Vec<(String, Ty)> {
        let usable = self.variables.iter().filter(|it| it.is_assignable || !must_be_assignable);
        let (mut pending, mut places) =
            (Vec::from_iter(usable.map(|it| (it.name.clone(), it.ty))), Vec::new());
        while let Some((place, ty)) = pending.pop() {
            pending.extend(ty.parts().iter().map(|&(step, ty)| (place.clone() + step, ty)));
            places.push((place, ty));
        }
        places
    }

    fn value(&mut self, ty: Ty, depth: usize) -> String {
        let places = Vec::from_iter(self.places(false).into_iter().filter(|it| it.1 == ty));
        let start = match places.is_empty() || self.below(8) == 7 {
            true => ty.fresh().to_owned(),
            false => self.pick(&places).0,
        };
        let start = self.fill(&start, "", 0);
        if depth > 0 && self.below(2) == 1 { self.updated(&start, ty, depth) } else { start }
    }

    fn updated(&mut self, value: &str, ty: Ty, depth: usize) -> String {
        let helper = self.helpers.iter().rposition(|&it| it == ty);
        match (self.below(7), ty.element(), helper) {
            (2 | 3, Some(element), _) if depth > 0 => {
                let (given, body) = self.block_from(element, element, depth - 1);
                format!("{value}.map(|{given}| {{ var {given} = {given}; {body} }})")
            }
            (4, _, Some(helper)) => format!("helper{helper}({value})"),
            (5, ..) if depth > 0 => {
                let other = self.value(ty, depth - 1);
                self.fill("(if # == 1 { % }", value, 0) + &format!(" else {{ {other} }})")
            }
            _ => {
                let template = self.pick(ty.updates());
                self.fill(template, value, depth)
            }
        }
    }

    /// A parameter, and a body that cannot assign what is outside it.
    fn block_from(&mut self, given: Ty, result: Ty, depth: usize) -> (String, String) {
        self.scoped(|writer| {
            writer.variables.iter_mut().for_each(|it| it.is_assignable = false);
            let (name, statements) = (writer.declare(given, true), writer.statements(depth));
            (name, format!("{{ {statements} {} }}", writer.value(result, 1)))
        })
    }

    fn declaration(&mut self, depth: usize) -> String {
        let known = self.places(false).into_iter().map(|it| it.1).filter(|&ty| ty != Int);
        let ty = self.pick(&Vec::from_iter(known.take(8).chain(DECLARED)));
        let value = self.value(ty, depth);
        format!("var {} = {value};\n", self.declare(ty, true))
    }

    fn statements(&mut self, depth: usize) -> String {
        let count = 1 + self.below(2 + depth);
        let statements: String = (0..count).map(|_| self.statement(depth)).collect();
        let shown = self.variables.iter().rev().take(3).map(|it| it.name.clone());
        let shown = self.pick(&Vec::from_iter(shown));
        statements + &if self.below(2) == 0 { format!("print({shown});\n") } else { String::new() }
    }

    fn assignment(&mut self, places: &[(String, Ty)], depth: usize) -> String {
        let (place, ty) = self.pick(places);
        let place = self.fill(&place, "", 0);
        let value = match (self.below(5), ty.element()) {
            (4, Some(element)) => {
                return format!("append(&{place}, {});\n", self.value(element, depth.min(1)));
            }
            (3, _) => self.value(ty, depth.min(1)),
            _ => self.updated(&place, ty, depth.min(2)),
        };
        format!("{place} = {value};\n")
    }

    fn statement(&mut self, depth: usize) -> String {
        let places = self.places(true);
        match self.below(if depth == 0 { 6 } else { 11 }) {
            0 | 1 if !places.is_empty() => self.assignment(&places, depth),
            2 | 3 => self.scoped(|writer| {
                let (original, ty) = writer.pick(&writer.places(false));
                let (original, copy) = (writer.fill(&original, "", 0), writer.declare(ty, true));
                let mut parts = writer.places(true);
                parts.retain(|(place, _)| place.split(['[', '.']).next() == Some(&copy));
                let update = writer.assignment(&parts, depth.min(1));
                format!("var {copy} = {original}; {update} print({copy});\n")
            }),
            0..=5 => self.declaration(depth.min(2)),
            6 => {
                let [then, otherwise] =
                    [(); 2].map(|()| self.scoped(|it| it.statements(depth - 1)));
                self.fill("if # == 1", "", 0) + &format!(" {{ {then} }} else {{ {otherwise} }}\n")
            }
            7 => self.scoped(|writer| {
                let ty = writer.pick(&[Grid, Names, Records]);
                let (array, element) = (writer.value(ty, 1), ty.parts()[0].1);
                let (name, body) = (writer.declare(element, false), writer.statements(depth - 1));
                format!("for {name} in {array} {{ {body} }}\n")
            }),
            _ => self.scoped(|writer| {
                let counter = format!("i{}", writer.counters.len());
                writer.counters.push(counter.clone());
                let shape = writer.pick(&[
                    "for % in 0..3 { BODY }",
                    "for % in 0..3 { BODY }",
                    "for % in 0..3 { BODY if # == 1 { break; } }",
                    "for % in range(3).reverse() { if # == 1 { continue; } BODY }",
                    "{ var % = 0; while % < 3 { BODY % += 1; } }",
                ]);
                writer.fill(shape, &counter, 0).replace("BODY", &writer.statements(depth - 1))
                    + "\n"
            }),
        }
    }
}
