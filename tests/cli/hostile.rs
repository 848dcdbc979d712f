//! Input that is made to hurt gets the right result, or a short refusal that names a limit. Without
//! its defence, a case here would run or grow without end. The frontend's own limits, and the
//! runtime's, are tested in their crates.

use std::fs;

use ribo_ir::{Data, Entity, bundle, text};

use crate::folder::{Folder, TIERS};

const SHARED: &str = "
    enum Tree { Leaf(Int), Many([Tree]), Pair(Tree, Tree) }
    fn arrays(n: Int) -> Tree { range(60).fold(Leaf(n), |x, _| Many([x, x])) }
    fn pairs(n: Int) -> Tree { range(60).fold(Leaf(n), |x, _| Pair(x, x)) }
";

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Bytes without any structure, the same in every run.
fn noise(length: usize) -> Vec<u8> {
    (0..length).map(|at| ribo_ir::Hash::of(&at.to_le_bytes()).to_bytes()[1]).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, line: &str, reason: &str) {
    let message = folder.refused(line);
    assert!(message.contains(reason) && message.len() < 4_000, "{line}: {message:.4000}");
}

#[track_caller]
fn assert_run_refused(folder: &Folder, line: &str, reason: &str) {
    for tier in TIERS {
        assert_refused(folder, &format!("run --tier {tier} {line}"), reason);
    }
}

#[track_caller]
fn assert_runs(folder: &Folder, line: &str, expected: &str) {
    for tier in TIERS {
        assert_eq!(folder.ok(&format!("run --tier {tier} {line}")), expected, "on {tier}");
    }
}

#[test]
fn a_value_shared_sixty_levels_deep_is_compared_and_used_as_a_key() {
    let folder = Folder::with_main(&format!(
        "{SHARED} fn main() -> [Bool] {{
            let keys = dict().insert(arrays(1), 1).insert(pairs(1), 2);
            [keys[arrays(1)] == 1, keys[pairs(1)] == 2, keys.contains(pairs(2)), pairs(1) == pairs(1)]
        }}"
    ));
    assert_runs(&folder, "main.ribo", "[true,true,false,true]");
}

#[test]
#[cfg(feature = "jit")]
fn native_code_takes_over_a_list_that_is_too_deep_to_examine() {
    let folder = Folder::with_main(
        "enum List { End, Link(Int, List) }
        fn sum(list: List, total: Int) -> Int {
            match list { End => total, Link(n, rest) => sum(rest, total + n) }
        }
        fn main() -> Int { sum(range(300000).fold(End, |rest, n| Link(n, rest)), 0) }",
    );
    let (sum, stats) = folder.stats("run --memory 16M main.ribo");
    assert_eq!(sum, "44999850000");
    assert_ne!(stats["compiled"], 0);
}

#[test]
fn a_large_key_is_found_however_its_parts_are_shared() {
    let folder = Folder::with_main(
        "fn main() -> Int {
            let (shared, apart) = ([[7]; 5000], range(5000).map(|i| [i - i + 7]));
            dict().insert(shared, 1)[apart]
        }",
    );
    assert_runs(&folder, "main.ribo", "1");
}

#[test]
fn a_value_shared_sixty_levels_deep_is_stored_but_never_written_out() {
    let folder = Folder::with_main(&format!(
        "{SHARED} fn main() -> Tree {{ store(\"kept\", pairs(1)); arrays(1) }}"
    ));
    let reason = "larger than the memory limit";
    assert_run_refused(&folder, "main.ribo", reason);
    for line in ["run --output cbor main.ribo", "run --output csv main.ribo", "get kept"] {
        assert_refused(&folder, line, reason);
    }
    folder.ok("store verify");

    let doubling = repeated(60, |_| "let x = [x, x];".into());
    folder.write("bare.ribo", format!("fn main(x: Int) {{ {doubling} store(\"bare\", x); }}"));
    assert_refused(&folder, "run --memory 1000G bare.ribo 1", "memory_exhausted");
}

#[test]
fn a_value_shared_sixty_levels_deep_is_checked_against_its_type() {
    let folder = Folder::with_main(
        "enum Tree<T> { Leaf(T), Pair(Tree<T>, Tree<T>) }
        input kept: Tree<UInt> at \"kept\";
        fn last(tree: Tree<UInt>) -> UInt { match tree { Leaf(n) => n, Pair(_, right) => last(right) } }
        fn main() -> UInt {
            let leaf: Tree<UInt> = Leaf(1 << 63);
            store(\"kept\", range(60).fold(leaf, |x, _| Pair(x, x)));
            last(kept)
        }",
    );
    assert_runs(&folder, "--memory 4M main.ribo", "9223372036854775808");
}

#[test]
fn a_failure_shows_only_the_start_of_a_value() {
    let folder = Folder::with_main(&format!(
        "{SHARED} fn unwrapped<E>(error: E) {{ let result: Result<(), E> = Err(error); result.unwrap() }}
        fn main(case: Int) {{
            match case {{
                0 => unwrapped(pairs(1)),
                1 => unwrapped([\"x\".repeat(100000); 1000]),
                _ => assert_eq(arrays(1), arrays(2)),
            }}
        }}"
    ));
    assert_run_refused(&folder, "--memory 4M main.ribo 0", "`unwrap` on `Err(Pair(Pair(");
    assert_refused(&folder, "run --memory 4M main.ribo 1", "xxx…)`");
    assert_refused(&folder, "run --memory 4M main.ribo 2", "the two sides differ");
}

#[test]
fn sixty_levels_of_shared_nodes_pass_through_every_command() {
    let levels = repeated(60, |i| format!("def &x{} = &x{i} + &x{i};", i + 1));
    let folder = Folder::new();
    folder.write("add.rir", format!("def &x0 = 1; {levels} root = &x60;"));
    folder.ok("build add.rir");
    assert_run_refused(&folder, "--timeout 0.05 add.rir", "time limit");
    assert_run_refused(&folder, "--steps 1e6 add.ribx", "budget of 1000000 steps");
    assert_refused(&folder, "install --steps 1e5 --at sum add.ribx", "permission_denied");
    for view in ["ir", "entities", "hashes", "effects", "dot"] {
        assert!(folder.ok(&format!("inspect --emit {view} add.ribx")).len() < 100_000);
    }
}

#[test]
#[cfg(feature = "jit")]
fn steps_that_fold_away_are_still_counted_past_32_bits() {
    let levels = repeated(32, |i| format!("def &x{} = &x{i} + &x{i};", i + 1));
    let folder = Folder::new();
    folder.write("add.rir", format!("def &x0 = 1; {levels} root = &x32;"));
    let (sum, stats) = folder.stats("run --tier native --steps 1e12 add.rir");
    assert_eq!((sum, stats["steps"].as_u64()), ((1_u64 << 32).to_string(), Some((1 << 33) - 1)));
}

#[test]
fn a_large_node_is_charged_for_each_copy_or_not_copied() {
    let folder = Folder::new();
    let program = |node: &str| {
        let uses = repeated(2000, |i| format!("x = if false then &large == {i},"));
        format!("def &large = {node}; root = let {uses} in 1;")
    };
    let long = "a".repeat(200_000);
    for node in [format!("new \"{long}\" {{}}"), format!("\"{long}\""), long] {
        folder.write("copies.rir", program(&node));
        assert_refused(&folder, "run --memory 1M copies.rir", "memory_exhausted");
    }
    folder.write("table.rir", program(&format!("[{}]", "1000,".repeat(50_000))));
    assert_eq!(folder.ok("run --memory 1M table.rir"), "1");
}

#[test]
fn thousands_of_values_alive_across_thousands_of_branches_meet_the_limits() {
    let values = repeated(5000, |i| format!("x{i} = if a then a else {i},"));
    let sum = repeated(5000, |i| format!(" + x{i}"));
    let folder = Folder::new();
    folder.write("live.rir", format!("root = let a = length([1]), {values} in 0{sum};"));
    assert_refused(&folder, "run --tier interp --memory 1M live.rir", "memory_exhausted");
}

#[test]
fn a_bundle_is_read_within_the_memory_limit() {
    let mut artifact = text::parse("small.rir", "root = 1;").unwrap();
    artifact.insert(Entity::new("ballast", Data::Array(vec![Data::Null; 5 << 20])));
    let folder = Folder::new();
    folder.write("heavy.ribx", bundle::encode(&artifact).unwrap());
    for command in ["run", "profile", "install", "doe"] {
        assert_refused(&folder, &format!("{command} --memory 1M heavy.ribx"), "1048576 bytes");
    }
}

#[test]
fn an_executable_is_confined_as_a_bundle_by_every_command() {
    let folder = Folder::with_main(
        "cell copy: Int at \"copy\" = secret; input secret: Int at \"secret\";
        fn main() -> Int { secret }",
    );
    folder.ok("put secret 7");
    folder.ok("build --exe main.ribo -o app");
    for command in ["run", "profile", "install", "doe"] {
        assert_refused(&folder, &format!("{command} app"), "permission_denied");
    }
}

#[test]
fn the_time_limit_holds_while_forth_is_compiled() {
    let folder = Folder::new();
    let words = format!(": W W {};\n", "PAD 2@ PAD 2! ".repeat(3000)).repeat(4);
    folder.write("long.fth", format!(": W ;\n{words} W : L BEGIN AGAIN ; L"));
    assert_refused(&folder, "run --timeout 0.5 long.fth", "error[timeout]");
}

#[test]
fn forth_keeps_its_dictionary_within_the_memory_limit() {
    let folder = Folder::new();
    folder.write("allot.fth", "2000000 ALLOT").write("comma.fth", ": A BEGIN 1 , AGAIN ; A");
    folder.write("store.fth", "1 HERE 2000000 + !");
    folder.write("words.fth", ": A BEGIN >IN @ CREATE >IN ! AGAIN ; A WORD");
    assert_run_refused(&folder, "--memory 1M allot.fth", "memory_exhausted");
    assert_run_refused(&folder, "--memory 1M comma.fth", "memory_exhausted");
    assert_run_refused(&folder, "--memory 1M store.fth", "outside the memory");
    assert_refused(&folder, "run --tier interp --memory 4M words.fth", "memory_exhausted");
    assert_runs(&folder, "--memory 3M allot.fth", "");
}

#[test]
fn an_endless_vector_ends() {
    let folder = Folder::new();
    let program = "bind \"loop\" = let _ = call \"ribo/core\" print(text: \"a\") in tree \"loop\";
        root = tree \"loop\";";
    let ribo_ir::Artifact { program, entities } = text::parse("loop.rir", program).unwrap();
    let vector = serde_json::json!({
        "id": "loop",
        "entities": Vec::from_iter(entities.values().map(|it| hex::encode(it.encoded()))),
        "root": hex::encode(program.root.to_bytes()),
        "tree": {"loop": hex::encode(program.bindings["loop"].to_bytes())},
        "scope": "a0",
        "budget": {"operations": u64::MAX, "depth": 100},
    });
    let report = folder.piped(&vector.to_string(), "conform --timeout 0.05 -");
    assert!(report.contains("\"code\":\"timeout\""), "{report}");
}

#[test]
#[cfg(feature = "jit")]
fn the_compiler_bounds_its_work_on_deep_and_wide_records() {
    let deep = format!("{}Zero{}", "Next(".repeat(1000), ")".repeat(1000));
    let folder = Folder::with_main(&format!(
        "enum Count {{ Zero, Next(Count) }}
        struct Wide {{ {} }}
        fn size(count: Count) -> Int {{ match count {{ Zero => 0, Next(rest) => 1 + size(rest) }} }}
        fn main(n: Int) -> Int {{ let wide = Wide({}); size({deep}) + wide.f599 }}",
        repeated(600, |i| format!("f{i}: Int,")),
        repeated(600, |i| format!("f{i}: n + {i},")),
    ));
    assert_eq!(folder.ok("run --tier native main.ribo 1"), "1600");
}

#[test]
fn json_a_million_levels_deep_is_refused_wherever_it_starts() {
    let folder = Folder::with_main("enum List { End, Link(List) } fn main(list: List) {}");
    let nested = |depth| format!("{}\"End\"{}", "{\"Link\":[".repeat(depth), "]}".repeat(depth));
    folder.write("deep.json", " ".repeat(4 << 20) + &nested(1_000_000));
    assert_refused(&folder, "run main.ribo @deep.json", "more than 250000 levels");
    folder.write("wrong.json", format!("\n{}", nested(200).replace("End", "Odd")));
    assert_refused(&folder, "run main.ribo @wrong.json", "wrong.json:2:1801");
}

#[test]
fn an_error_millions_of_lines_down_is_only_named() {
    let folder = Folder::with_main("fn main(numbers: [Int]) {}");
    folder.write("long.json", "\n".repeat(4_000_000) + "[true]");
    assert_refused(&folder, "run main.ribo @long.json", "at: long.json:4000001:2");
}

#[test]
fn a_row_of_separators_counts_against_the_memory_limit() {
    let folder = Folder::with_main("fn main(rows: [[Text]]) {}");
    folder.write("wide.csv", ",".repeat(500_000));
    assert_refused(&folder, "run --memory 1M main.ribo @wide.csv", "memory_exhausted");
}

#[test]
fn noise_is_refused_as_any_kind_of_file() {
    let folder = Folder::with_main("fn main(rows: [(Int, Text)]) -> Int { rows.len() }");
    let printable = Vec::from_iter(noise(2000).iter().map(|byte| b' ' + byte % 95));
    for bytes in [noise(2000), printable] {
        for name in ["noise.ribo", "noise.rir", "noise.ribx", "noise.fth"] {
            folder.write(name, &bytes);
            for command in ["run", "check", "build -o out.ribx", "inspect", "profile", "install"] {
                assert!(folder.refused(&format!("{command} {name}")).contains(name), "{command}");
            }
        }
        for name in ["noise.json", "noise.jsonl", "noise.csv"] {
            folder.write(name, &bytes);
            assert_refused(&folder, &format!("run main.ribo @{name}"), name);
        }
        assert_refused(&folder, "put path @noise.json", "noise.json");
        assert_refused(&folder, "conform noise.jsonl", "not a vector");
    }
}

#[test]
fn a_store_of_noise_or_cut_short_is_refused() {
    let folder = Folder::with_main("fn main() {}");
    folder.ok("put path 1");
    let whole = folder.read("store/store.db");
    for damaged in [noise(whole.len().min(8192)), whole[..whole.len() / 2].to_vec()] {
        fs::remove_dir_all(folder.path("store")).unwrap();
        folder.write("store/store.db", &damaged);
        for line in ["run main.ribo", "get path", "put path 2", "store verify", "store gc"] {
            assert_refused(&folder, line, "store");
        }
        assert!(folder.read("store/store.db") == damaged);
    }
}
