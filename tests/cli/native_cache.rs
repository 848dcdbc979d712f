//! Native code is kept and reused, but only while it is sound and the user's own.

use crate::folder::{Folder, text};

/// Recursive functions, which stay functions of their own.
const PROGRAM: &str = "
fn fib(n: Int) -> Int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
fn height(n: Int) -> Int { if n < 2 { 0 } else { 1 + height(n / 2) } }
fn main(n: Int) -> Int { fib(n) + height(n) }";
const RUN: &str = "run --tier native main.ribo 20";

/// What it printed, and how many functions were compiled and loaded.
fn run(folder: &Folder) -> (String, u64, u64) {
    let (printed, stats) = folder.stats(RUN);
    (printed, stats["compiled"].as_u64().unwrap(), stats["cached"].as_u64().unwrap())
}

/// How many functions it compiled.
fn first_run(folder: &Folder) -> u64 {
    let (printed, compiled, cached) = run(folder);
    assert!(printed == "6769" && compiled > 1 && cached == 0, "{printed} {compiled} {cached}");
    compiled
}

#[test]
fn a_second_run_compiles_nothing() {
    let folder = Folder::with_main(PROGRAM);
    let all = first_run(&folder);
    assert_eq!(run(&folder), ("6769".into(), 0, all));
}

#[test]
fn the_code_in_another_users_store_is_never_run() {
    let folder = Folder::with_main(PROGRAM);
    let all = first_run(&folder);
    let as_stranger = || {
        let mut command = folder.command(&format!("{RUN} --stats"));
        text(&command.env("HOME", folder.path("stranger")).output().unwrap().stderr)
    };
    assert!(as_stranger().contains(r#""cached":0,"#));

    // Nor does it help the stranger to put entries where the user's would be.
    let database = rusqlite::Connection::open(folder.path("store/store.db")).unwrap();
    let swap = "UPDATE cache SET entry = (SELECT entry FROM cache AS later
        WHERE length(later.entry) = length(cache.entry) ORDER BY later.position DESC)";
    database.execute(swap, []).unwrap();
    assert_eq!(run(&folder), ("6769".into(), all, 0));
}

#[test]
fn a_flipped_bit_anywhere_in_the_cache_is_a_miss() {
    let folder = Folder::with_main(PROGRAM);
    let all = first_run(&folder);
    let database = rusqlite::Connection::open(folder.path("store/store.db")).unwrap();
    for tenths in 0..=10 {
        let mut select = database.prepare("SELECT position, entry FROM cache").unwrap();
        let rows = select.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap);
        for (position, mut entry) in Vec::<(i64, Vec<u8>)>::from_iter(rows) {
            let at = (entry.len() - 1) * tenths / 10;
            entry[at] ^= 1 << (tenths % 8);
            database
                .execute("UPDATE cache SET entry = ? WHERE position = ?", (entry, position))
                .unwrap();
        }
        assert_eq!(run(&folder), ("6769".into(), all, 0));
    }
    assert_eq!(run(&folder), ("6769".into(), 0, all));
}

#[test]
fn comments_and_layout_change_no_hash_and_no_code() {
    let folder = Folder::with_main(PROGRAM);
    let hashes = folder.ok("inspect main.ribo --emit hashes");
    let all = first_run(&folder);
    let lines = Vec::from_iter(PROGRAM.lines().rev());
    folder.write("main.ribo", lines.join("\n\n// Reordered.\n").replace("{ ", "{ // why\n\t"));
    assert_eq!(folder.ok("inspect main.ribo --emit hashes"), hashes);
    assert_eq!(run(&folder), ("6769".into(), 0, all));
}

#[test]
fn an_edit_spares_what_does_not_depend_on_it() {
    let folder = Folder::with_main(PROGRAM);
    let hash = |name| folder.ok(&format!("inspect main.ribo --emit hashes --fn {name}"));
    let before = ["fib", "height", "main"].map(hash);
    first_run(&folder);
    folder.write("main.ribo", PROGRAM.replace("n / 2", "n / 3"));
    let after = ["fib", "height", "main"].map(hash);
    assert_eq!([0, 1, 2].map(|at| before[at] == after[at]), [true, false, false]);
    let (printed, compiled, cached) = run(&folder);
    assert!(printed == "6768" && compiled >= 1 && cached >= 1, "{printed} {compiled} {cached}");
}
