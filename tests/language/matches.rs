//! Generated matches over arrays and ranges, whose tests overlap. Every tier shares the decision tree
//! that the toolkit builds, so its answers are compared with trying each arm in turn.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use ribo_engine::{Limits, Tier};

use crate::{generated, run};

/// Patterns mention only 0 to 2, so 3 stands for every other number.
const NUMBERS: std::ops::RangeInclusive<i64> = 0..=3;

#[derive(Clone, Debug)]
enum Element {
    Any,
    Between(i64, i64),
    Either(i64, i64),
}

#[derive(Clone, Debug)]
struct Arm {
    first: Vec<Element>,
    /// What follows the `..`, if there is one.
    last: Option<Vec<Element>>,
    is_guarded: bool,
}

impl Element {
    fn written(&self) -> String {
        match *self {
            Element::Any => "_".into(),
            Element::Between(low, high) if low == high => low.to_string(),
            Element::Between(low, high) => format!("{low}..={high}"),
            Element::Either(one, other) => format!("{one} | {other}"),
        }
    }

    fn takes(&self, number: i64) -> bool {
        match *self {
            Element::Any => true,
            Element::Between(low, high) => (low..=high).contains(&number),
            Element::Either(one, other) => number == one || number == other,
        }
    }
}

impl Arm {
    fn written(&self, number: usize) -> String {
        let rest = self.last.iter().flat_map(|last| {
            ["..rest".into()].into_iter().chain(last.iter().map(Element::written))
        });
        let parts = Vec::from_iter(self.first.iter().map(Element::written).chain(rest)).join(", ");
        let guard = if self.is_guarded { "if items.sum() % 2 == 0" } else { "" };
        format!(
            "[{parts}] {guard} => ({number}, {}),\n",
            if self.last.is_some() { "rest" } else { "[]" }
        )
    }

    /// What `rest` is bound to, if the pattern matches.
    fn rest<'a>(&self, items: &'a [i64]) -> Option<&'a [i64]> {
        let last = self.last.as_deref().unwrap_or_default();
        let rest = items.get(self.first.len()..items.len().checked_sub(last.len())?)?;
        let mut pairs =
            self.first.iter().zip(items).chain(last.iter().rev().zip(items.iter().rev()));
        let has_length = self.last.is_some() || rest.is_empty();
        (has_length && pairs.all(|(element, &number)| element.takes(number))).then_some(rest)
    }
}

fn arms() -> impl Strategy<Value = Vec<Arm>> {
    let element = prop_oneof![
        3 => Just(Element::Any),
        2 => (0..3_i64, 0..3_i64).prop_map(|(a, b)| Element::Between(a.min(b), a.max(b))),
        1 => (0..3_i64, 0..3_i64).prop_map(|(a, b)| Element::Either(a, b)),
    ];
    let elements = prop::collection::vec(element, 0..3);
    let arm = (elements.clone(), prop::option::of(elements), prop::bool::weighted(0.2));
    prop::collection::vec(
        arm.prop_map(|(first, last, is_guarded)| Arm { first, last, is_guarded }),
        1..8,
    )
}

#[test]
fn a_match_takes_the_first_arm_that_fits_and_is_exhaustive_if_one_always_does() {
    let mut arrays = vec![Vec::new()];
    for shorter in 0..1 + 4 + 16 + 64 {
        arrays.extend(
            NUMBERS.map(|number| [&arrays[shorter][..], &[number]].concat()).collect::<Vec<_>>(),
        );
    }
    let compile = |arms: &str| {
        let source = format!(
            "fn pick(items: [Int]) -> (Int, [Int]) {{ match items {{ {arms} }} }}
            fn main() {{ for items in {arrays:?} {{ print(pick(items)); }} }}"
        );
        ribo_frontend::compile(
            Path::new("main.ribo"),
            |_| Ok(source.clone()),
            Default::default(),
            &Default::default(),
        )
    };
    let result = TestRunner::new(generated::config(60)).run(&arms(), |arms| {
        let written = String::from_iter(arms.iter().enumerate().map(|(at, arm)| arm.written(at)));
        let is_covered =
            |items: &Vec<_>| arms.iter().any(|arm| !arm.is_guarded && arm.rest(items).is_some());
        prop_assert_eq!(compile(&written).is_ok(), arrays.iter().all(is_covered), "{}", written);

        let expected = String::from_iter(arrays.iter().map(|items| {
            let tried = (0..)
                .zip(&arms)
                .filter(|(_, arm)| !arm.is_guarded || items.iter().sum::<i64>() % 2 == 0);
            let taken = tried.filter_map(|(number, arm)| Some((number, arm.rest(items)?))).next();
            format!("{:?}\n", taken.unwrap_or((-1, &[])))
        }));
        let artifact = compile(&format!("{written} _ => (-1, [])")).unwrap().artifact;
        prop_assert!(
            run::run(&artifact, Tier::Interp, Limits::default()).0 == expected,
            "{written}"
        );
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
