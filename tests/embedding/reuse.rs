//! Memory that a program has freed counts for nothing, whatever it is asked for next.

use ribo::Limits;

use crate::{code, compile, on_every_tier, with_the_tree};

const LIMIT: Limits = Limits { steps: None, depth: None, memory: Some(2 << 20), timeout: None };

/// `rows` takes about a megabyte.
const ROWS: &str = "fn rows(size: Int) -> [[Int]] {
    range(1_000_000 / (size * 8 + 32)).map(|i| [i; size])
}";

#[test]
fn freed_objects_make_room_for_other_sizes() {
    on_every_tier(|engine| {
        let source = format!(
            "{ROWS} pub fn run(keep_one_in: Int) -> Int {{
                var kept = [];
                for size in 1..34 {{
                    kept ++= rows(size).filter(|row| row[0] % keep_one_in == 0);
                }}
                kept.count(|row| row.all(|n| n % keep_one_in == 0)) - kept.len()
            }}"
        );
        let script = compile(&engine.with_limits(LIMIT), &source);
        // Survivors that lie between the freed objects must neither pin them nor be overwritten.
        for keep_one_in in [1_000_000, 100] {
            assert_eq!(script.call::<i64>("run", keep_one_in).unwrap(), 0);
        }
        assert_eq!(code(script.call::<i64>("run", 1)), "memory_exhausted");
    });
}

#[test]
fn freed_small_objects_make_room_for_large_ones_and_for_stored_data() {
    with_the_tree(|engine| {
        let source = format!(
            r#"{ROWS}
            pub fn large(len: Int) -> Int {{ let count = rows(2).len(); [count; len][len - 1] }}
            pub fn stored(len: Int) {{ let count = rows(2).len(); store("kept", [count; len]) }}"#
        );
        let script = compile(&engine.with_limits(LIMIT), &source);
        assert_eq!(script.call::<i64>("large", 240_000).unwrap(), 20_833);
        script.call::<()>("stored", 36_000).unwrap();
    });
}
