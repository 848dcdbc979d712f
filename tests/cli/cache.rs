//! An unchanged program skips the frontend, and no change is ever missed.

use std::fs;

use crate::folder::{Folder, text};

fn run(folder: &Folder) -> (String, bool) {
    let (printed, stats) = folder.stats("run main.ribo");
    (printed, stats["frontend_skipped"].as_bool().unwrap())
}

#[test]
fn an_edit_to_any_file_is_seen() {
    let folder = Folder::with_main("import a.b; fn main() { print(b.f()); }");
    folder
        .write("a/b.ribo", "import c; pub fn f() -> Int { c.N }")
        .write("a/c.ribo", "pub const N: Int = 1;");
    assert_eq!([run(&folder), run(&folder)], [("1".into(), false), ("1".into(), true)]);
    folder.write("a/c.ribo", "pub const N: Int = 2;");
    assert_eq!([run(&folder), run(&folder)], [("2".into(), false), ("2".into(), true)]);
    folder.write("main.ribo", "import a.b; fn main() { print(-b.f()); }");
    assert_eq!(run(&folder), ("-2".into(), false));
    fs::remove_file(folder.path("a/c.ribo")).unwrap();
    assert!(folder.refused("run main.ribo").contains("cannot find the module `c`"));
}

#[test]
fn a_file_that_appears_beside_its_importer_hides_the_one_beside_the_root() {
    let folder = Folder::with_main("import a.b; fn main() { print(b.f()); }");
    folder.write("a/b.ribo", "import c; pub fn f() -> Int { c.N }");
    folder.write("c.ribo", "pub const N: Int = 1;");
    assert_eq!([run(&folder), run(&folder)], [("1".into(), false), ("1".into(), true)]);
    folder.write("a/c.ribo", "pub const N: Int = 2;");
    assert_eq!(run(&folder), ("2".into(), false));
}

#[test]
fn warnings_and_failures_read_the_same_from_the_cache() {
    let folder = Folder::with_main(
        "fn half(n: Int) -> Int {\n    let spare = 1;\n    1 / n\n}\nfn main() { print(half(0)); }",
    );
    let first = folder.refused("run main.ribo");
    assert!(first.contains("main.ribo:2:9") && first.contains("main.ribo:3:"), "{first}");
    let second = folder.refused("run main.ribo --stats");
    assert!(second.starts_with(&first) && second.contains("\"frontend_skipped\":true"), "{second}");
}

#[cfg(feature = "jit")]
#[test]
fn native_code_is_kept_between_runs() {
    let folder = Folder::with_main("fn main(n: Int) -> Int { range(n).sum() }");
    let counts = |line| {
        let (printed, stats) = folder.stats(line);
        (printed, stats["compiled"].as_u64().unwrap() > 0, stats["cached"].as_u64().unwrap() > 0)
    };
    assert_eq!(counts("run --tier native main.ribo 4"), ("6".into(), true, false));
    assert_eq!(counts("run --tier native main.ribo 5"), ("10".into(), false, true));
    folder.write("main.ribo", "// A comment.\nfn main(n: Int) -> Int {\n    range(n).sum()\n}");
    assert_eq!(counts("run --tier native main.ribo 5"), ("10".into(), false, true));
    folder.write("main.ribo", "fn main(n: Int) -> Int { range(n + 1).sum() }");
    assert_eq!(counts("run --tier native main.ribo 5").0, "15");
}

#[test]
fn a_collected_program_is_compiled_again() {
    let folder = Folder::with_main("fn main() { print(1); }");
    run(&folder);
    folder.ok("store gc");
    assert_eq!([run(&folder), run(&folder)], [("1".into(), false), ("1".into(), true)]);
}

#[test]
fn another_users_cache_is_not_trusted() {
    let folder = Folder::with_main("fn main() { print(1); }");
    folder.ok("run --tier native main.ribo");
    let mut command = folder.command("run --tier native --stats main.ribo");
    let stats = text(&command.env("HOME", folder.path("other")).output().unwrap().stderr);
    assert!(
        stats.contains("\"cached\":0") && stats.contains("\"frontend_skipped\":false"),
        "{stats}"
    );
}

#[test]
fn eight_processes_share_a_new_store() {
    let folder =
        Folder::with_main("fn main(n: Int) -> Int { store(\"n/${n}\", n); range(n).sum() }");
    std::thread::scope(|scope| {
        for n in 1..=8 {
            let folder = &folder;
            scope.spawn(move || {
                assert_eq!(folder.ok(&format!("run main.ribo {n}")), (n * (n - 1) / 2).to_string())
            });
        }
    });
    assert_eq!(folder.ok("ls n").lines().count(), 8);
    assert!(folder.ok("store verify").starts_with("the store is sound"));
}
