//! After any edit, a run on a store that has seen every earlier version is that of a clean store.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::folder::{Folder, text};

/// Each `«a|b|c»` is a choice that an edit can change. Some choices fail, at a place that others move.
const FILES: [(&str, &str); 2] = [
    (
        "main.ribo",
        r#"import shapes;
«|// A remark.|

»
struct Pair { «low: Int, high: Int|high: Int, low: Int» }

fn fib(n: Int) -> Int {
    if n < «2|3» { «n|1» } else { fib(n - 1) «+|-|*» fib(n - 2) }
}

fn fold(values: [Int], step: fn(Int, Int) -> Int) -> Int {
    var total = «0|1|shapes.SCALE»;
    for value in values { total = step(total, value); }
    total
}

fn main(n: Int) -> Pair {
    let values = range(n).map(|i| «fib(i)|shapes.depth(i)|i * shapes.SCALE»);
    print("«sum|total|a text too long to be a word»: ${fold(values, «|a, b| a + b¦|a, b| a * 3 - b¦|a, b| a.max(b)»)}");
    print(shapes.area(shapes.Shape.«Square(n)|Strip(n, 3)|Dot»));
    Pair(low: values[«0|1|2|n»], high: «shapes.depth|fib»(n))
}"#,
    ),
    (
        "shapes.ribo",
        "«|// Shapes.
»pub const SCALE: Int = «2|7|2 + 3»;

pub enum Shape { «Dot, Square(Int)|Square(Int), Dot», Strip(Int, Int) }

pub fn area(shape: Shape) -> Int {
    let cells = match shape { Dot => «0|1», Square(side) => side * side, Strip(a, b) => a «*|/» (b - «1|2|3») };
    cells «|* SCALE|+ 1»
}

pub fn depth(n: Int) -> Int {
    if n < 2 { «0|SCALE» } else { «1|2» + depth(n / «2|3») }
}",
    ),
];

/// The options of each choice in a file, with the fixed text as choices of one.
fn choices(template: &str) -> Vec<Vec<&str>> {
    let parts = template.split(['«', '»']).zip([false, true].into_iter().cycle());
    let options = |(part, is_choice): (_, bool)| match is_choice {
        true => str::split(part, if str::contains(part, '¦') { '¦' } else { '|' }).collect(),
        false => vec![part],
    };
    parts.map(options).collect()
}

#[test]
fn random_edits_never_meet_stale_code() {
    let (mut reused, mut failed) = (0, 0);
    for seed in [1, 2] {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        let (folder, mut files) = (Folder::new(), FILES.map(|(name, text)| (name, choices(text))));
        for edit in 0..25 {
            for _ in 0..=below(2) {
                let choices = &mut files[below(2)].1;
                let at = 1 + 2 * below(choices.len() / 2);
                let turn = 1 + below(choices[at].len() - 1);
                choices[at].rotate_left(turn);
            }
            for (name, choices) in &files {
                folder.write(name, String::from_iter(choices.iter().map(|options| options[0])));
            }
            let [cached, clean] = ["store".into(), format!("clean{edit}")].map(|store| {
                let output = folder
                    .output(&format!("run --tier native --stats --store {store} main.ribo 9"));
                let messages = text(&output.stderr);
                let (messages, stats) = messages.rsplit_once("{\"cached\":").expect(&messages);
                (
                    (output.status, text(&output.stdout), messages.to_owned()),
                    !stats.starts_with('0'),
                )
            });
            assert_eq!(cached.0, clean.0, "seed {seed}, edit {edit}");
            reused += u32::from(cached.1);
            failed += u32::from(!cached.0.0.success());
        }
    }
    assert!(reused >= 10 && (1..45).contains(&failed), "{reused} reused code, and {failed} failed");
}
