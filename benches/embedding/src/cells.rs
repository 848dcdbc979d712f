//! A write with ten dependents, among a hundred cells and among a hundred thousand, on disk.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use ribo::Engine;

use crate::{Contestant, Outcome, race};

const SIZES: [(&str, usize); 2] = [("among 100 cells", 100), ("among 100,000 cells", 100_000)];
const DEPENDENTS: usize = 10;

pub fn run() -> Outcome {
    let home = tempfile::tempdir()?;
    let place = |cells: usize| home.path().join(cells.to_string());
    SIZES.iter().try_for_each(|&(_, cells)| install(&place(cells), cells))?;

    // A prime stride reaches every input, far from the last one.
    let write = |engine: &Engine, inputs: usize, count: &mut usize| {
        *count += 1;
        let settled = engine.put(&format!("in/{}", *count * 7919 % inputs), count).unwrap();
        assert_eq!((settled.evaluated, settled.failed.len()), (DEPENDENTS, 0));
    };
    let kept_open = SIZES.map(|(name, cells)| -> Contestant<'_> {
        let (engine, mut count) = (Engine::open(place(cells)).unwrap(), 0);
        (name, Box::new(move || write(&engine, 10, &mut count)))
    });
    race("A write with 10 dependents, to one of ten inputs in turn", 301, 5, kept_open.into());

    let anew = SIZES.map(|(name, cells)| -> Contestant<'_> {
        let (place, mut count) = (place(cells), 1_000_000);
        let open = move || Engine::open(&place).unwrap();
        (name, Box::new(move || write(&open(), cells / DEPENDENTS, &mut count)))
    });
    race("Opening the store, such a write to any input, and closing it", 301, 1, anew.into());
    Ok(())
}

fn install(place: &Path, cells: usize) -> Outcome {
    let mut source = String::new();
    for input in 0..cells / DEPENDENTS {
        writeln!(source, "input x{input}: Int at \"in/{input}\";")?;
        for n in input * DEPENDENTS..(input + 1) * DEPENDENTS {
            writeln!(source, "cell c{n}: Int at \"out/{n}\" = x{input} * 3 + {n};")?;
        }
    }
    let engine = Engine::open(place)?.allow_read("*").allow_write("*");
    engine.put_all((0..cells / DEPENDENTS).map(|input| (format!("in/{input}"), -1)))?;
    let started = Instant::now();
    let script = engine.compile(&source)?;
    let compiled = started.elapsed();
    engine.install(&script)?;
    let installed = started.elapsed() - compiled;
    println!("{cells} cells: compiled in {compiled:.1?}, installed in {installed:.1?}");
    Ok(())
}
