//! Times the store, and the handling of large programs: `cargo bench -p ribo-store`.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use ribo_ir::{Arithmetic, Artifact, Builder, Entity, Hash, Repository, Span, audit, bundle, text};
use ribo_store::{Options, Store};
use tempfile::TempDir;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const NODES_A_FUNCTION: usize = 50;

fn main() -> Outcome {
    let home = TempDir::new()?;
    starting(home.path())?;
    tree(home.path())?;
    large_programs(home.path())
}

fn starting(home: &Path) -> Outcome {
    let small = program(1)?;
    time("new store: create, install, cache, close", 51, |run| {
        install(&open(home, &format!("new-{run}"))?, &small)
    })?;
    for functions in [1, 1_000] {
        let name = format!("warm-{functions}");
        install(&open(home, &name)?, &program(functions)?)?;
        let load = || -> Outcome<_> {
            let store = open(home, &name)?;
            let hash = store.cache().get(b"main").and_then(|bytes| Hash::from_bytes(&bytes));
            let program = store.program(hash.ok_or("not cached")?)?.ok_or("not installed")?;
            Ok((store, program))
        };
        time(&format!("open, find program, close: {functions} functions"), 51, |_| {
            load().map(drop)
        })?;
        time("  and read all its entities", 5, |_| {
            load().and_then(|(store, program)| Ok(Artifact::load(&store, program)?))
        })?;
    }
    Ok(())
}

fn tree(home: &Path) -> Outcome {
    for count in [0, 1_000_000] {
        let name = format!("tree-{count}");
        let transaction = open(home, &name)?.transaction()?;
        (0..count).try_for_each(|n| put(&transaction, n, n))?;
        transaction.commit()?;
        let place = |run| run * 7919 % 1_000_000;
        time(&format!("open, put, close: {count} entities"), 101, |run| {
            put(&open(home, &name)?, place(run), count + run)
        })?;
        time("  open, get, close", 101, |run| get(&open(home, &name)?, place(run)))?;
        let store = open(home, &name)?;
        time("  put", 3001, |run| put(&store, place(run), 2 * count + run))?;
        time("  get", 3001, |run| get(&store, place(run)))?;
        time("  verify", 1, |_| Ok(store.verify()?))?;
        time("  gc", 1, |_| Ok(store.gc()?))?;
    }
    Ok(())
}

fn large_programs(home: &Path) -> Outcome {
    for functions in [2_000, 20_000] {
        let label = format!("build {} nodes", functions * NODES_A_FUNCTION);
        let artifact = time(&label, 1, |_| program(functions))?;
        time("  install", 1, |_| install(&open(home, &format!("large-{functions}"))?, &artifact))?;
        let listing = time("  print", 1, |_| Ok(text::print(&artifact)?))?;
        time("  parse", 1, |_| Ok(text::parse("large.rir", &listing.text)?))?;
        let bytes = time("  write bundle", 1, |_| Ok(bundle::encode(&artifact)?))?;
        time("  read bundle", 1, |_| Ok(bundle::decode(&bytes)?))?;
        let bodies: Vec<_> = artifact.program.bindings.values().copied().collect();
        time("  audit", 1, |_| Ok(audit::audit(&artifact, &bodies)?))?;
    }
    Ok(())
}

/// Prints the median time, and gives the last result.
fn time<T>(label: &str, runs: u64, mut work: impl FnMut(u64) -> Outcome<T>) -> Outcome<T> {
    let mut times = Vec::new();
    let mut last = None;
    for run in 0..runs {
        let start = Instant::now();
        let result = work(run)?;
        times.push(start.elapsed());
        last = Some(result);
    }
    times.sort();
    println!("{label:<48} {:>10.2?}", times[times.len() / 2]);
    Ok(last.ok_or("no runs")?)
}

/// Recursive functions that share next to no nodes, which is the most work for their size.
fn program(functions: usize) -> Outcome<Artifact> {
    let mut b = Builder::new();
    let mut root = b.null();
    for number in 0..functions {
        let function = b.declare(format!("f{number}"));
        let mut sum = b.variable("x");
        for term in 0..(NODES_A_FUNCTION as u32 - 4) / 2 {
            b.at(Some(Span { file: 0, start: term, end: term + 1 }));
            let literal = b.literal((number * NODES_A_FUNCTION) as u64 + u64::from(term));
            sum = b.arithmetic(Arithmetic::Add, sum, literal);
        }
        root = b.function(function);
        let call = b.apply(root, [("x", sum)]);
        let lambda = b.lambda(["x"], call);
        b.define(function, lambda);
    }
    Ok(b.finish(root)?.artifact)
}

fn open(home: &Path, name: &str) -> Outcome<Store> {
    let options = Options { secret_file: Some(home.join("secret")), ..Options::default() };
    Ok(Store::open_with(home.join(name), options)?)
}

fn install(store: &Store, artifact: &Artifact) -> Outcome {
    store.cache().put(b"main", &store.install(artifact)?.to_bytes());
    Ok(())
}

fn put(repository: &dyn Repository, place: u64, value: u64) -> Outcome {
    let entity = Entity::new("bench/number", value.into());
    Ok(repository.bind(&format!("numbers/{place}"), entity.hash(), &[entity])?)
}

fn get(store: &Store, place: u64) -> Outcome<Entity> {
    Ok(store.require(store.binding(&format!("numbers/{place}"))?.ok_or("unbound")?)?)
}
