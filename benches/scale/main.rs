//! Times the functions of the Rust library as their input grows: `cargo bench --bench scale [NAME]`.
//!
//! The sizes are those of `main.py`, which does the same for the command. Growth is that of the
//! last tenfold step.

use std::collections::BTreeMap;
use std::time::Duration;

use cpu_time::ProcessTime;
use ribo::{Engine, Limits, Tier, ir};
use serde::{Deserialize, Serialize};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Prepares an input of `n` parts on a new engine, and times what the case is named for.
type Case = fn(&Engine, usize) -> Outcome<Duration>;

#[derive(Serialize, Deserialize)]
struct Row {
    id: usize,
    name: String,
    tags: Vec<f64>,
}

const SMALL: usize = 4;
/// For the cases whose time should not grow at all.
const CALLS: usize = 10_000;
const ROW: &str = "pub struct Row { id: Int, name: Text, tags: [Float] }";

/// Each with its usual size.
const CASES: &[(&str, usize, Case)] = &[
    ("compile", 50, |engine, n| timed(|| engine.compile(&functions(n)))),
    ("compile, many scripts", 20, |engine, n| {
        timed(|| collect(n, |k| engine.compile(&format!("fn main() -> Int {{ {k} }}"))))
    }),
    ("compile_with, many files", 20, |engine, n| {
        let root = lines(n, |k| format!("import m{k}; pub fn f{k}() -> Int {{ m{k}.f() }}"));
        let read = |path: &std::path::Path| match path.to_str() {
            Some("root") => Ok(root.clone()),
            _ => Ok(format!("pub fn f() -> Int {{ {} }}", path.as_os_str().len())),
        };
        timed(|| engine.compile_with("root", read))
    }),
    ("bundle, load_ir", 50, |engine, n| {
        let script = engine.compile(&functions(n))?;
        timed(|| -> Outcome<_> {
            Ok(engine.load_ir(ir::bundle::decode(&ir::bundle::encode(script.artifact())?)?)?)
        })
    }),
    ("call, repeated", 10_000, |engine, n| {
        let script = engine.compile(&functions(1))?;
        timed(|| collect(n, |k| script.call::<i64>("f0", k)))
    }),
    ("call, every function", 50, |engine, n| {
        let script = engine.compile(&functions(n))?;
        timed(|| collect(n, |k| script.call::<i64>(&format!("f{k}"), 9)))
    }),
    ("call, among hot functions", 20, |engine, n| {
        let each =
            |k| format!("const C{k}: [Int] = range({k}); pub fn f{k}() -> Int {{ C{k}.len() }}");
        let script = engine.clone().with_tier(Tier::Native).compile(&lines(n, each))?;
        collect(n, |k| script.call::<i64>(&format!("f{k}"), ()))?;
        timed(|| collect(CALLS, |_| script.call::<i64>("f0", ())))
    }),
    ("call, beside a large input", 1000, |engine, n| {
        engine.put("rows", &rows(n))?;
        let script = engine.compile(&format!(
            "{ROW} input rows: [Row] at \"rows\";
            pub fn size(is_wanted: Bool) -> Int {{ if is_wanted {{ rows.len() }} else {{ 0 }} }}"
        ))?;
        collect(2, |_| script.call::<i64>("size", true))?;
        timed(|| collect(CALLS, |_| script.call::<i64>("size", false)))
    }),
    ("call, rows in and out", 2000, |engine, n| {
        let script = engine.compile(&format!("{ROW} fn main(rows: [Row]) -> [Row] {{ rows }}"))?;
        let rows = rows(n);
        timed(|| script.call::<Vec<Row>>("main", &rows))
    }),
    ("call, a map in and out", 2000, |engine, n| {
        let source = "fn main(all: Dict<Text, Int>) -> Dict<Text, Int> { all }";
        let script = engine.compile(source)?;
        let map = BTreeMap::from_iter(rows(n).into_iter().map(|row| (row.name, row.id)));
        timed(|| script.call::<BTreeMap<String, i64>>("main", &map))
    }),
    ("call, failing", 50, |engine, n| {
        let script = engine.compile(&functions(n))?;
        let message = |k| script.call::<i64>(&format!("f{k}"), -1).map_err(|it| it.to_string());
        timed(|| collect(n, |k| message(k).err().ok_or("it did not fail")))
    }),
    ("register, unregister", 100, |engine, n| {
        timed(|| {
            collect(n, |k| engine.register(&format!("app/{k}"), "get", [], move || Ok(k)))?;
            collect(n, |k| engine.register("app", &format!("get{k}"), [], move || Ok(k)))?;
            collect(n, |k| engine.unregister(&format!("app/{k}")))
        })
    }),
    ("handler, repeated", 2000, |engine, n| {
        engine.register("app", "twice", ["x"], |x: i64| Ok(2 * x))?;
        calling_twice(engine, n)
    }),
    ("handler, a script", 2000, |engine, n| {
        engine.register_script("app", &engine.compile("pub fn twice(x: Int) -> Int { 2 * x }")?)?;
        calling_twice(engine, n)
    }),
    ("handler, a large type", 10, |engine, n| {
        engine.register("app", "pick", [], || Ok("V0"))?;
        let variants = lines(n, |k| format!("V{k},"));
        let script = engine.compile(&format!(
            "enum E {{ {variants} }} extern \"app\" fn pick() -> E;
            fn main(n: Int) -> Int {{ range(n).count(|_| pick() == V0) }}"
        ))?;
        timed(|| script.call::<i64>("main", CALLS))
    }),
    ("handler, rows", 2000, |engine, n| {
        engine.register("app", "echo", ["rows"], |rows: Vec<Row>| Ok(rows))?;
        let script = engine.compile(&format!(
            "{ROW} extern \"app\" fn echo(rows: [Row]) -> [Row];
            fn main(rows: [Row]) -> Int {{ echo(rows).len() }}"
        ))?;
        let rows = rows(n);
        timed(|| script.call::<i64>("main", &rows))
    }),
    ("put, get", 2000, |engine, n| {
        let rows = rows(n);
        timed(|| engine.put("rows", &rows).and_then(|_| engine.get::<Vec<Row>>("rows")))
    }),
    ("put, repeated", 200, |engine, n| timed(|| collect(n, |k| engine.put(&path(k), &k)))),
    ("put_all", 500, |engine, n| timed(|| fill(engine, n))),
    ("list, get, remove", 200, |engine, n| {
        fill(engine, n)?;
        let take = |path: &String| engine.get::<i64>(path).and_then(|_| engine.remove(path));
        timed(|| engine.list("in")?.iter().map(take).collect::<Result<Vec<_>, _>>())
    }),
    ("watch", 500, |engine, n| {
        fill(engine, n)?;
        timed(|| engine.watch("in")?.changes())
    }),
    ("install, uninstall", 100, |engine, n| {
        fill(engine, n)?;
        let script = engine.compile(&lines(n, |k| {
            format!("input x{k}: Int at \"in/{k}\"; cell c{k}: Int at \"out/{k}\" = x{k} + 1;")
        }))?;
        timed(|| engine.install(&script).and_then(|_| engine.uninstall(&script)))
    }),
    ("install_at, repeated", 20, |engine, n| {
        let script = engine.load_ir(ir::text::parse("one", "root = 1 + 1;")?)?;
        timed(|| collect(n, |k| engine.install_at(&format!("out/{k}"), &script)))
    }),
];

fn main() -> Outcome<()> {
    let chosen = std::env::args().skip(1).find(|word| !word.starts_with("--")).unwrap_or_default();
    println!("{:32}usual n    small    usual      10×  100× ms  growth", "");
    for &(name, usual, case) in CASES.iter().filter(|case| case.0.starts_with(&chosen)) {
        print!("{name:32}{usual:7}");
        let mut times = Vec::new();
        for n in [SMALL, usual, 10 * usual, 100 * usual] {
            let home = tempfile::tempdir()?;
            let engine = Engine::open(&home)?.allow_read("*").allow_write("*").with_memo(false);
            let limits = Limits { steps: Some(u64::MAX), timeout: None, ..engine.limits() };
            let milliseconds = case(&engine.with_limits(limits), n)?.as_secs_f64() * 1000.0;
            print!("{milliseconds:9.2}");
            times.push(milliseconds);
        }
        println!("{:8.1}", times[3] / times[2]);
    }
    Ok(())
}

fn timed<T, E: Into<Box<dyn std::error::Error>>>(
    work: impl FnOnce() -> Result<T, E>,
) -> Outcome<Duration> {
    let start = ProcessTime::now();
    work().map(|_| start.elapsed()).map_err(Into::into)
}

fn collect<T, E>(n: usize, each: impl FnMut(usize) -> Result<T, E>) -> Result<Vec<T>, E> {
    (0..n).map(each).collect()
}

fn lines(n: usize, line: impl Fn(usize) -> String) -> String {
    (0..n).map(|k| line(k) + "\n").collect()
}

/// Each fails for -1.
fn functions(n: usize) -> String {
    lines(n, |k| format!("pub fn f{k}(x: Int) -> Int {{ range(x % 8 + 2).sum() + {k} / (x + 1) }}"))
}

fn rows(n: usize) -> Vec<Row> {
    (0..n).map(|id| Row { id, name: format!("Name {}", id * 7919), tags: vec![0.5; 3] }).collect()
}

fn path(k: usize) -> String {
    format!("in/{k}")
}

fn fill(engine: &Engine, n: usize) -> Result<ribo::Settled, ribo::Error> {
    engine.put_all((0..n).map(|k| (path(k), k)))
}

fn calling_twice(engine: &Engine, n: usize) -> Outcome<Duration> {
    let script = engine.compile(
        "extern \"app\" fn twice(x: Int) -> Int;
        fn main(n: Int) -> Int { range(n).map(twice).sum() }",
    )?;
    timed(|| script.call::<i64>("main", n))
}
