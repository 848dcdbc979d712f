//! The updates in `programs/in_place.ribo` happen in place on every tier.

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

#[test]
fn a_hundred_updates_copy_a_long_array_at_most_a_few_times() {
    let compiled = ribo_frontend::compile(
        &crate::program("in_place.ribo"),
        |path| std::fs::read(path),
        Default::default(),
    );
    let artifact = compiled.unwrap_or_else(|errors| panic!("{}", errors[0])).artifact;
    let root = artifact.program.root;
    for tier in Tier::ALL {
        let setting =
            Setting { roots: vec![root], root_path: String::new(), grants: Grants::default() };
        let mut meter = Meter(vec![0]);
        Runner::new(setting, tier, None)
            .evaluate(&artifact, &mut meter, Limits::default(), &Entry::call(root, 0), &[])
            .result
            .unwrap();
        let arrays: Vec<_> =
            meter.0.windows(2).map(|pair| (pair[1] - pair[0]) / ARRAY_BYTES).collect();
        assert!(
            arrays.len() == 6 && arrays.iter().all(|&count| count <= 6),
            "{arrays:?} on {tier:?}"
        );
    }
}
