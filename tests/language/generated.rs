//! Generated ribo programs must behave alike on every tier. Being typed, with loops over arrays and
//! structs that alias one another, they reach the optimiser's passes, which raw IR seldom does.
//!
//! `RIBO_CASES` sets how many programs are tried, and `RIBO_SEED` which.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use ribo_engine::{Entry, Grants, Limits, Runner, Setting, Tier};

const MAX_STEPS: u64 = 200_000;

#[test]
fn tiers_agree_on_generated_programs() {
    tiers_agree_on(program, 30);
}

#[test]
fn tiers_agree_on_generated_aliases() {
    tiers_agree_on(crate::aliases::program, 30);
}

#[test]
fn tiers_agree_on_generated_overflows() {
    tiers_agree_on(crate::overflows::program, 30);
}

#[test]
fn tiers_agree_on_generated_states() {
    tiers_agree_on(crate::states::program, 10);
}

#[test]
fn tiers_agree_on_generated_rows() {
    tiers_agree_on(crate::rows::program, 10);
}

#[test]
fn tiers_agree_on_generated_counted_rows() {
    tiers_agree_on(crate::counted_rows::program, 10);
}

fn tiers_agree_on(program: fn(&[u8]) -> String, default_cases: u64) {
    let cases = (
        prop::collection::vec(any::<u8>(), 0..260),
        any::<bool>(),
        prop::option::weighted(0.15, 6..40_u64),
        any::<u64>(),
    );
    let result =
        TestRunner::new(config(default_cases)).run(&cases, |(choices, is_metered, depth, cut)| {
            let source = program(&choices);
            let outcome = std::panic::catch_unwind(|| compare(&source, is_metered, depth, cut));
            outcome
                .unwrap_or(Err("a panic".into()))
                .map_err(|why| TestCaseError::fail(format!("{why}\n{source}")))
        });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

pub fn config(default_cases: u64) -> Config {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |value| value.parse().unwrap())
    };
    Config {
        cases: setting("RIBO_CASES", default_cases) as u32,
        rng_seed: RngSeed::Fixed(setting("RIBO_SEED", 1)),
        failure_persistence: None,
        max_shrink_iters: 600,
        ..Config::default()
    }
}

/// A well-typed program. Fewer and smaller choices give a simpler one.
pub fn program(choices: &[u8]) -> String {
    Writer { choices: choices.iter(), counters: Vec::new(), helpers: 0 }.program()
}

fn compare(source: &str, is_metered: bool, depth: Option<u64>, cut: u64) -> Result<(), String> {
    let compiled = ribo_frontend::compile(
        Path::new("generated.ribo"),
        |_| Ok(source.as_bytes().to_vec()),
        Default::default(),
        &Default::default(),
    );
    let artifact = compiled.map_err(|errors| errors[0].render(false))?.artifact;
    let setting = Setting::new(vec![artifact.program.root], Grants::default());
    let [mut reference, mut others @ ..] =
        Tier::ALL.map(|tier| Runner::new(setting.clone(), tier, None));
    let observe = |runner: &mut Runner, steps| {
        let (mut printed, limits) =
            (String::new(), Limits { steps, depth, memory: Some(1 << 30), timeout: None });
        let outcome = runner.evaluate(
            &artifact,
            &mut printed,
            limits,
            &Entry::call(artifact.program.root, 1),
            &[19.into()],
        );
        let failure = outcome.result.err().map(|fault| {
            (fault.to_string(), fault.is_containable().then(|| fault.trace().to_vec()))
        });
        (printed, failure, outcome.stats.steps)
    };
    let steps = observe(&mut reference, Some(MAX_STEPS)).2.unwrap();
    for budget in if is_metered || steps == MAX_STEPS {
        vec![Some(steps + 1), Some(steps), Some(cut % (steps + 1))]
    } else {
        vec![None]
    } {
        let expected = observe(&mut reference, budget);
        if let Some(found) =
            others.iter_mut().map(|runner| observe(runner, budget)).find(|found| *found != expected)
        {
            return Err(format!(
                "with {budget:?} steps and depth {depth:?}:\n{found:?}, not\n{expected:?}"
            ));
        }
    }
    Ok(())
}

const PRELUDE: &str = "
struct P { x: Int, y: Float, items: [Int] }
struct Box { p: P, rows: [[Int]], name: Text }
enum E { A, B(Int), C(P), D([Int], Int), F, G(y: Float), H(E, E) }
fn bump(var xs: [Int], at: Int) -> [Int] { xs[at % xs.len()] += 1; xs }
fn split(p: P) -> (Int, P) { (p.x, P(items: p.items.push(p.x), ..p)) }
fn roll(inout k: Int, inout xs: [Int]) -> Int { k = (k *% 5 +% 1) & 1023; xs[k % xs.len()] = k; k }
fn grow(inout p: P, k: Int) { if k % 3 == 0 { return; } p.items = p.items.push(k); }
fn size(e: E) -> Int { match e { H(l, r) => size(l) + size(r), D(xs, k) => xs.len() + k, _ => 1 } }
fn halve(k: Int, xs: [Int]) -> (Option<Int>, [Int]) {
    if k < 2 { (None, xs) } else { let (o, ys) = halve(k / 2, xs); (Some(o.or(0) + k), bump(ys, k)) }
}
struct At { x: Int, y: Int }
struct Unit { at: At, name: Text, life: Int }
struct Team { units: [Unit], spots: Dict<At, Text> }
fn unit(k: Int) -> Unit { Unit(at: At(x: k, y: 1), name: \"the unit ${k}\", life: k & 7) }
fn aged(u: Unit) -> Unit { Unit(at: At(x: u.at.y, y: u.at.x), name: u.name, life: u.life - 1) }
fn weigh(xs: [Int], k: Int) -> Int {
    match xs { [] => k, [x] => x, [x, ..rest] if x & 1 == 0 => weigh(rest, k) ^ weigh(rest.take(2), x), _ => 1 +% weigh(xs.slice(k & 3, xs.len() - 1), k) }
}
fn lives(us: [Unit]) -> Int { if let [u, ..rest] = us { u.life ^ lives(rest) } else { 0 } }
fn hire(inout team: Team, k: Int) -> Result<(), Text> {
    if k % 5 == 0 { return Err(\"no ${k}\"); }
    team.units = team.units.push(unit(k));
    Ok(())
}
fn lead(inout team: Team, k: Int) -> Result<Unit, Text> { team.hire(k)?; team.units.pop_first().ok_or(\"none\") }
";

/// Every function has these variables, so that any statement fits anywhere.
const LOCALS: &str = "
    var (a, b, f, s) = (n, 3, 0.5, \"s\");
    var (xs, ys, fs, flags) = (given, range(n), [1.5; n], [false; 4 * n]);
    var (m, p) = ([[1; n]; 3], P(x: 1, y: 2.0, items: [4, 5, 6]));
    var (ps, box, e) = ([p; 3], Box(p:, rows: [ys, xs], name: \"a long name\"), B(n));
    var (o, d): (Option<Int>, Dict<Int, [Int]>) = (None, dict());
    var (seen, least) = ([n].to_set(), heap().push((n, s)));
    var (teams, u) = ([Team(units: range(n).map(unit), spots: dict()); 3], unit(n));
";

struct Writer<'a> {
    choices: std::slice::Iter<'a, u8>,
    /// The counters of the loops around the current statement.
    counters: Vec<String>,
    helpers: usize,
}

impl Writer<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&choice| usize::from(choice) % count)
    }

    fn program(&mut self) -> String {
        let mut source = PRELUDE.to_owned();
        for helper in 0..self.below(3) {
            let body = self.fill("@S @S", 2);
            source += &format!(
                "fn helper{helper}(n: Int, given: [Int]) -> [Int] {{ {LOCALS} {body} xs.push(a + b) }}\n"
            );
            self.helpers += 1;
        }
        let body = self.fill("@S\n@S\n@S\n@S", 3);
        let shown = self.pick(&[
            "a, b, xs",
            "a, b, f, s, xs, ys, fs, flags, m, p, ps, box, e, o, d",
            "a, m, ys, fs",
            "b, p, ps, box, xs, seen, least",
            "a, b, u, teams, xs",
        ]);
        source
            + &format!(
                "fn main(n: Int) {{ let given = [2; n]; {LOCALS} {body}\nprint(({shown})); }}\n"
            )
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.below(options.len())]
    }

    /// Replaces each `@` and letter by something of that kind.
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut parts = template.split('@');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            text += &self.of_kind(part.as_bytes()[0], depth);
            text += &part[1..];
        }
        text
    }

    fn of_kind(&mut self, kind: u8, depth: usize) -> String {
        let (simple, compound): (&[_], &[_]) = match kind {
            b'L' => return self.repetition(depth),
            b'i' if self.counters.len() > 1 && self.below(4) == 3 => {
                return self.counters[0].clone();
            }
            b'i' => return self.counters.last().map_or("1".into(), Clone::clone),
            b'h' if self.helpers > 0 => return format!("helper{}", self.below(self.helpers)),
            b'h' => return "(|k: Int, zs: [Int]| zs.push(k))".into(),
            b'S' => (STATEMENTS, BLOCKS),
            b'I' => (&["a", "@i", "b", "1", "2", "-3", "p.x", "n", "7"], INTEGERS),
            b'F' => (
                &["f", "fs[@J]", "0.25", "p.y", "ps[@K].y"],
                &[
                    "(@F + @F)",
                    "(@F * @F)",
                    "(@F / @F)",
                    "(@I as Float)",
                    "@F.abs().sqrt()",
                    "@F.min(@F)",
                ],
            ),
            b'B' => (
                &["@I < @I", "@I % 2 == 0", "flags[@J]", "@F > @F", "o.is_some()", "e == A"],
                &[
                    "(@B && @B)",
                    "(@B || @B)",
                    "!(@B)",
                    "@A == @A",
                    "@A < @A",
                    "(@P, @E) >= (@P, @E)",
                    "seen.contains(@I)",
                    "Some(@U) == teams[@K].units.first()",
                    "Some(@E) == Some(B(@I))",
                ],
            ),
            // An index that is usually within an array of `n`, and one within an array of three.
            b'J' => (
                &[
                    "@i",
                    "@i",
                    "@i",
                    "0",
                    "@i + 1",
                    "n - 1 - @i",
                    "@i / 2",
                    "a.abs() % n",
                    "2 * @i",
                    "@i - 1",
                ],
                &[],
            ),
            b'K' => (&["0", "1", "@i % 3", "2", "b & 1"], &[]),
            b'V' => (&["xs", "ys", "m[@K]", "box.rows[@i % 2]", "xs", "m[1]"], &[]),
            b'W' => (&["@V", "p.items", "ps[@K].items", "box.p.items"], &[]),
            b'A' => (
                &["@V", "@V", "[@I; n]"],
                &[
                    "bump(@V, @i)",
                    "@V.map(|v| v + @I)",
                    "@h(n, @V)",
                    "(if @B { @V } else { @V })",
                    "d.get(@K).or(@V)",
                    "(@K..n + 2)",
                    "@V.sort_by_key(|v| v % 3)",
                ],
            ),
            b'U' => {
                (&["u", "unit(@I)", "teams[@K].units[@K]"], &["aged(@U)", "Unit(life: @I, ..@U)"])
            }
            b'P' => (
                &["p", "ps[@K]", "box.p"],
                &[
                    "P(x: @I, ..@P)",
                    "P(x: @I, y: @F, items: @A)",
                    "split(@P).1",
                    "(if @B { @P } else { @P })",
                ],
            ),
            _ => (&["A", "e", "B(@I)", "F", "G(y: @F)"], &["C(@P)", "D(@A, @I)", "H(@E, @E)"]),
        };
        let is_compound =
            depth > 0 && !compound.is_empty() && self.below(5) >= 2 + usize::from(kind != b'S');
        let template = self.pick(if is_compound { compound } else { simple });
        self.fill(template, if kind == b'S' && !is_compound { 2 } else { depth.saturating_sub(1) })
    }

    fn repetition(&mut self, depth: usize) -> String {
        let counter = format!("i{}", self.counters.len());
        let (head, tail) = [
            ("for # in 0..n {", "}"),
            ("for # in 1..n - 1 {", "}"),
            ("for # in 0..=n - 2 {", "}"),
            ("for # in 0..xs.len() {", "}"),
            ("for # in 0..3 {", "}"),
            ("{ var # = n; while # > 0 { # -= 1;", "} }"),
            ("{ var # = 0; let by = b.abs() % 3 + 1; while # < n - 3 { # += by;", "} }"),
            ("for # in 0..=n {", "}"),
            ("for (#, _) in {1: a, 0: b, 5: n} {", "}"),
            (
                "'#: for # in 0..n { for k in 0..3 { if k > a % 3 { continue '#; } if b < -9 { break '#; }",
                "} }",
            ),
        ][self.below(10)];
        self.counters.push(counter.clone());
        let template =
            self.pick(&["@S", "@S", "@S @S", "@S if @B { break; } @S", "if @B { continue; } @S"]);
        let body = self.fill(template, depth);
        self.counters.pop();
        format!("{} {body} {tail}", head.replace('#', &counter))
    }
}

const INTEGERS: &[&str] = &[
    "@V[@J]",
    "@V[@J]",
    "(@I + @I)",
    "(@I - @I)",
    "(@I * @I)",
    "(@I / 4)",
    "(@I % 8)",
    "(@I % 7)",
    "(@I / (@I | 1))",
    "(@I & 255)",
    "(@I >> @K)",
    "(@I ^ @I)",
    "(if @B { @I } else { @I })",
    "@W.len()",
    "@P.x",
    "@V.get(@I).or(@I)",
    "@V.sum()",
    "size(@E)",
    "weigh(@W, @I)",
    "lives(teams[@K].units)",
    "(@I & 255 ^ @I & 255)",
    "(@F.min(1e9).max(-1e9) as Int)",
    "s.len()",
    "s.byte(@K)",
    "@I.rem_euclid(5).rotate_left(@I).count_ones()",
    "((@I as UInt / 3) as Int)",
];

const STATEMENTS: &[&str] = &[
    "@V[@J] = @I;",
    "@V[@J] += @V[@J];",
    "a += @I;",
    "b = @I;",
    "a += @V[@J];",
    "fs[@J] = @F;",
    "fs[@i] += f * fs[@i];",
    "f += @F;",
    "flags[@J] = @B;",
    "for k in @K..4 * n { flags[k] = a > b; }",
    "@V = @A;",
    "(@V[@J], @V[@J]) = (@V[@J], @V[@J]);",
    "xs = xs.push(@I);",
    "{ let (k, j) = (@I, @I); if k < j { xs = xs.push(k); a += 1; } else { xs = xs.push(j); b += 1; } }",
    "{ let (k, j) = (@I, @I); if k <= j { ys[@J] = k; a += 1; } else { ys[@J] = j; } }",
    "a += @V.windows(@K + 1).map(|w| w.sum() % 9).sum() + @V.chunks(@i).count(|c| c.len() > 1);",
    "for c in (s ++ \"é1\").chars() { b += c.len() + c.is_digit() as Int + s.ends_with(\"1\") as Int; }",
    "@W = @W.push(@I);",
    "p.items = p.items.push(@I).pop();",
    "m[@i % 3] = m[@i % 3].push(@I);",
    "ps[@K].x += @I;",
    "ps[@K].y = @F; ps[@K].x -= ps[@K].x;",
    "ps[@K].items[@K] = @I;",
    "box.p.items[@K] += @I;",
    "ps[@K] = @P;",
    "p = @P;",
    "box = Box(p: @P, rows: box.rows, name: s);",
    "{ let (k, q) = split(p); p = q; a += k; }",
    "{ let (k, zs) = halve(@I & 63, xs); xs = zs; o = k; }",
    "e = @E;",
    "o = if @B { Some(@I) } else { None };",
    "d[@i % 3] = d.get(@i % 3).or(@V).push(@I);",
    "d = d.remove(@K);",
    "s = s ++ \"${@I % 10}\";",
    "box.name = box.name ++ \"+\";",
    "print(@I);",
    "a += roll(&b, &@W);",
    "ps[@K].grow(@I);",
    "grow(&box.p, @I);",
    "o = p.items.pop_first(); p.items = p.items.push(@I);",
    "{ let k = @I; m[1] = m[1].insert(@K, k); m[1].pop_last(); }",
    "seen = seen.insert(@I).remove(@I);",
    "least = least.push((@I, s));",
    "u = teams[@K].units.pop_last().or(u);",
    "u = teams[@K].units.pop_first().map(aged).or(@U);",
    "teams[1].units = teams[1].units.insert(@K, @U);",
    "teams[@i % 3].units = teams[@i % 3].units.remove(@K).push(@U);",
    "teams[0].units = teams[0].units.map(aged).filter(|it| it.life > @I % 4);",
    "teams[@K].spots[@U.at] = @U.name; teams[1].spots = teams[1].spots.remove(u.at);",
    "for k in 0..n { teams[0].spots[At(x: k, y: @I)] = s; }",
    "match teams[@K].lead(@I) { Ok(first) => u = first, Err(why) => s = why }",
    "{ var long = @V ++ range(30); let old = long; long[@J] = @I; long.pop_first(); xs = long ++ old.take(1); }",
    "b = least.pop_min().map(|top| top.0).or(b);",
];

const BLOCKS: &[&str] = &[
    "@L",
    "@L",
    "@L",
    "@L",
    "if @B { @S } else { @S }",
    "if @B { @S }",
    "{ let old = @V; @S a += old[@J]; }",
    "{ let old = @P; @S b += old.x + old.items[0]; }",
    "{ let old = m; @S m[@K] = old[@K]; }",
    "{ let old = ps; @S a += old[@K].x; }",
    "{ let old = teams[@K]; @S u = old.units.last().or(u); a += old.spots.len(); }",
    "if let Some(k) = o { b += k; @S }",
    "match @W { [] => {}, [0..=3, ..rest] => { @S ys = rest.push(a); }, [.., j, k] if j < k => a += k, _ => { @S }, }",
    "for _ in 0..1 { let [k, _, ..rest] = @V else { break; }; @S b += k + rest.len(); }",
    "match e { A => { @S }, B(k) => a += k, C(q) => p = q, D(zs, _) => ys = bump(zs, 0), F => b = 0, G(y:) => f = y, H(l, _) => e = l, }",
    "match @I % 8 { 0 => a += 1, 1 => b += 1, 2 => { @S }, 3 => a = b, 5 => f = 0.0, 6 => b = a, -1 => a = 0, _ => {}, }",
];
