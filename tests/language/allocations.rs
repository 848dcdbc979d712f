//! Updates happen in place, and what is no longer needed is freed.

use std::path::Path;

use ribo_engine::runtime::value::heap;
use ribo_engine::{Entry, Grants, Limits, PlainHost, Runner, Setting, Tier};

/// The bytes of the arrays that the program makes with `range`.
const ARRAY_BYTES: u64 = 8 * 20_000;

/// Notes, at each line that is printed, the bytes allocated so far.
struct Meter(Vec<u64>);

impl PlainHost for Meter {
    fn print(&mut self, _: &str) {
        self.0.push(heap::allocated());
    }
}

/// How many long arrays each line of the output cost.
fn arrays_allocated(source: &str, tier: Tier, limits: Limits) -> Vec<u64> {
    let read = |_: &Path| Ok(source.to_owned());
    let compiled = ribo_frontend::compile(Path::new("main.ribo"), read, Default::default());
    let artifact = compiled.unwrap_or_else(|errors| panic!("{}", errors[0])).artifact;
    let root = artifact.program.root;
    let setting = Setting::new(vec![root], Grants::default());
    let mut meter = Meter(vec![0]);
    Runner::new(setting, tier, None)
        .evaluate(&artifact, &mut meter, limits, &Entry::call(root, 0), &[])
        .result
        .unwrap();
    meter.0.windows(2).map(|pair| (pair[1] - pair[0]) / ARRAY_BYTES).collect()
}

#[test]
fn a_hundred_updates_copy_a_long_array_at_most_a_few_times() {
    let source = std::fs::read_to_string(crate::program("in_place.ribo")).unwrap();
    for tier in Tier::ALL {
        let arrays = arrays_allocated(&source, tier, Limits::default());
        assert!(
            arrays.len() == 6 && arrays.iter().all(|&count| count <= 6),
            "{arrays:?} on {tier:?}"
        );
    }
}

#[cfg(feature = "jit")]
#[test]
fn native_code_moves_the_elements_out_of_an_array_that_a_loop_uses_up() {
    let source = "fn main() {
        var grid = [range(20_000)];
        for i in 0..100 { grid = grid.map(|row| row.push(i)); }
        print(grid[0].len());
        for i in 0..100 {
            var next = [];
            for row in grid { next = next.push(row.push(i / row.len())); }
            grid = next;
        }
        print(grid[0].len());
    }";
    assert_eq!(arrays_allocated(source, Tier::Native, Limits::default()), [2, 0]);
}

#[test]
fn a_queue_gives_back_what_it_has_moved_past() {
    let source = "fn main() {
        var queue = range(1000);
        for _ in 0..200 { queue = (queue ++ range(500)).drop(500); }
        print(queue.len());
    }";
    let limits = Limits { memory: Some(128 << 10), ..Limits::default() };
    for tier in Tier::ALL {
        assert_eq!(arrays_allocated(source, tier, limits).len(), 1);
    }
}
