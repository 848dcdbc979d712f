//! Updates happen in place, and what is no longer needed is freed.

use std::path::Path;

use ribo_engine::runtime::value::heap;
use ribo_engine::{Entry, Grants, Limits, PlainHost, Policy, Runner, Setting, Tier};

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
    let compiled = ribo_frontend::compile(
        Path::new("main.ribo"),
        read,
        Default::default(),
        &Default::default(),
    );
    let artifact = compiled.unwrap_or_else(|errors| panic!("{}", errors[0])).artifact;
    let root = artifact.program.root;
    let setting = Setting::new(vec![root], Grants::default());
    let mut meter = Meter(vec![0]);
    // A run that starts again repeats earlier work between two lines.
    let policy = Policy { restart_nodes: 0, ..Policy::default() };
    Runner::tuned(setting, tier, None, policy.into())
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

#[test]
fn inout_patterns_sets_and_heaps_copy_nothing() {
    let source = std::fs::read_to_string(crate::program("in_place_forms.ribo")).unwrap();
    for tier in Tier::ALL {
        // Every other line is printed once the long values are built.
        let arrays = arrays_allocated(&source, tier, Limits::default());
        assert_eq!(Vec::from_iter(arrays.into_iter().skip(1).step_by(2)), [0; 9], "{tier:?}");
    }
}

#[cfg(feature = "jit")]
#[test]
fn native_decimal_arithmetic_and_date_comparisons_allocate_nothing() {
    let source = "fn main() {
        let days = range(9).map(|i| date(2026, 1, 1 + i));
        var total: Decimal = 0;
        print(days.len());
        for i in 0..100_000 {
            let share = (i as Decimal * 0.19 / 7).round(2) % 100;
            if days[i % 9] < days[4] && share != total { total += share; } else { total -= 0.01; }
        }
        print(total);
    }";
    assert_eq!(arrays_allocated(source, Tier::Native, Limits::default())[1], 0);
}

#[test]
fn a_loop_moves_the_elements_out_of_an_array_that_it_uses_up() {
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
        for i in 0..100 {
            var (next, k) = ([], 0);
            while k < grid.len() { next = next.push(grid[k].push(i)); k += 1; }
            grid = next;
        }
        print(grid[0].len());
        // So many rows make a loop that can change tier.
        for _ in 0..99 { grid = grid.push([]); }
        for i in 0..100 { grid = grid.map(|row| row.push(i)); }
        print(grid[0].len());
    }";
    for tier in Tier::ALL {
        let arrays = arrays_allocated(source, tier, Limits::default());
        assert!(
            arrays[0] == 2 && arrays[1..3] == [0, 0] && arrays[3] <= 1,
            "{arrays:?} on {tier:?}"
        );
    }
}

#[test]
fn a_callee_updates_in_place_what_its_caller_needs_only_after_another_result() {
    let source = std::fs::read_to_string(crate::program("early_release.ribo")).unwrap();
    let arrays = arrays_allocated(&source, Tier::Interp, Limits::default());
    assert!(arrays.len() == 8 && arrays[..7].iter().all(|&count| count <= 3), "{arrays:?}");
}

#[test]
fn a_loop_over_the_bytes_of_a_text_builds_no_array() {
    let source = r#"fn main() {
        let text = "1234567,".repeat(20_000);
        print(text.len());
        var sum = text.bytes().fold(0, |sum, byte| sum + byte);
        for (index, byte) in text.bytes().reverse().enumerate() { sum += index * byte; }
        print(sum + text.bytes().count(|byte| byte == ','));
    }"#;
    for tier in Tier::ALL {
        assert_eq!(arrays_allocated(source, tier, Limits::default())[1], 0, "{tier:?}");
    }
}

#[test]
fn walking_a_text_by_its_rest_copies_it_at_most_once() {
    let source = r#"fn main() {
        var rest = "1234567,".repeat(20_000);
        print(rest.len());
        while let Some((_, after)) = rest.split_once(",") { rest = after; }
        print(rest.len());
    }"#;
    for tier in Tier::ALL {
        assert!(arrays_allocated(source, tier, Limits::default())[1] <= 1, "{tier:?}");
    }
}

#[test]
fn a_short_result_of_replace_holds_little_memory() {
    let source = r#"fn main() {
        let pad = "-".repeat(20_000);
        print(range(50).map(|i| "record ${i}: ${pad}".replace(pad, "")).len());
    }"#;
    let limits = Limits { memory: Some(256 << 10), ..Limits::default() };
    assert_eq!(arrays_allocated(source, Tier::Interp, limits).len(), 1);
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

#[test]
fn what_the_element_of_a_flat_array_holds_grows_in_place() {
    let source = r#"struct Node { id: Int, edges: [Int] }
    struct Line { id: Int, text: Text }
    fn main() {
        var nodes = range(3).map(|id| Node(id:, edges: range(20_000).push(id)));
        var lines = range(3).map(|id| Line(id:, text: "1234567,".repeat(20_000) ++ "${id}"));
        print(nodes.len() + lines.len());
        for i in 0..300 {
            nodes[i % 3].edges = nodes[i % 3].edges.push(i);
            lines[i % 3].text ++= "x";
            nodes = nodes.filter_map(|it| if it.id >= 0 { Some(Node(edges: it.edges.push(i), ..it)) } else { None });
        }
        print(nodes[0].edges.len() + lines[0].text.len());
    }"#;
    for tier in Tier::ALL {
        // Each of the six may have to double once.
        let arrays = arrays_allocated(source, tier, Limits::default())[1];
        assert!(arrays <= 12, "{arrays} on {tier:?}");
    }
}

#[test]
fn characters_windows_and_chunks_are_read_without_their_arrays() {
    let source = r#"fn main() {
        let (text, items) = ("aé".repeat(20_000), range(40_000));
        print(text.len() + items.len());
        print(text.chars().enumerate().count(|(at, character)| at > 9 && character == "é"));
        print(items.windows(2).count(|two| two[0] < two[1]));
        print(items.chunks(2).any(|two| two.len() == 1));
    }"#;
    for tier in Tier::ALL {
        assert_eq!(arrays_allocated(source, tier, Limits::default())[1..], [0; 3], "{tier:?}");
    }
}
