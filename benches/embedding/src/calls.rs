//! One pricing rule over a struct of ten fields. Each call starts from the Rust struct and ends with
//! a Rust float.

use std::hint::black_box;

use crate::order::order;
use crate::{Contestant, Outcome, engines, race};

pub fn run() -> Outcome {
    let orders = Vec::from_iter((0..64).map(order));
    let ways = [
        engines::ribo::ways()?,
        #[cfg(feature = "lua")]
        engines::lua::ways()?,
        #[cfg(feature = "rhai")]
        engines::rhai::ways()?,
    ];
    let ways = Vec::from_iter(ways.iter().flatten());
    for (name, call) in &ways {
        assert!(orders.iter().all(|order| call(order) == ways[0].1(order)), "{name} disagrees");
    }
    let contestants = ways.iter().map(|(name, call)| -> Contestant<'_> {
        let mut orders = orders.iter().cycle();
        (name, Box::new(move || _ = black_box(call(black_box(orders.next().unwrap())))))
    });
    race("A warm call of a rule over ten fields", 2001, 128, contestants.collect());
    Ok(())
}
