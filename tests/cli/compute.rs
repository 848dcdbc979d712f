//! What the specification asks of installing, and programs that install cells themselves.

use ribo::ir::{Data, Entity};

use crate::folder::{Folder, TIERS};

/// The entity that `put` makes of a number, in the text form.
fn hash_of(number: i64) -> String {
    format!("#{}", Entity::new("primitive/any", Data::Int(number)).hash().hex())
}

#[test]
fn installing_refuses_a_misplaced_resource_or_capability() {
    let folder = Folder::new();
    let no_resource =
        r#"entity "compute/apply" {path: "app/x", operation: "go", capability: ref(1)}"#;
    for (call, why) in [
        (r#"builtin range(n: 1) on ({targets: ["a"]})"#, "a builtin takes no resource"),
        (no_resource, "a capability needs a resource"),
    ] {
        folder.write("cell.rir", format!("root = if false then {call} else 0;"));
        let message = folder.refused("install cell.rir --at cell");
        assert!(message.contains("invalid_expression") && message.contains(why), "{message}");
    }
    assert_eq!(folder.ok("ls"), "");
}

#[test]
fn installing_checks_a_hint_and_seals_its_hash() {
    let folder = Folder::new();
    folder.ok("put rate 7");
    folder.ok("put go 1");
    let write = |lookup: &str| {
        folder.write("cell.rir", format!(r#"root = let _ = tree "go" in {lookup};"#))
    };
    for (lookup, options, code) in [
        (format!(r#"hash({}) at "none""#, hash_of(7)), "", "not_found"),
        (format!(r#"hash({}) at "rate""#, hash_of(8)), "", "hash_mismatch"),
        (format!("hash({})", hash_of(7)), "", "no_authorization_path"),
        (
            format!(r#"hash({}) at "rate""#, hash_of(7)),
            "--allow-read go --allow-write *",
            "permission_denied",
        ),
    ] {
        let message = write(&lookup).refused(&format!("install cell.rir --at cell {options}"));
        assert!(message.contains(code), "{message}");
    }
    write(&format!(r#"hash({}) at "rate""#, hash_of(7))).ok("install cell.rir --at cell");
    assert_eq!(folder.stats("put rate 8").1["evaluated"], 0);
    folder.ok("store gc");
    assert_eq!(folder.stats("put go 2").1["evaluated"], 1);
    assert_eq!(folder.ok("get cell/result"), "7");
}

#[test]
fn a_program_installs_and_uninstalls_a_cell() {
    for tier in TIERS {
        let folder = Folder::new();
        folder.ok(r#"put order '{"n": 4}'"#);
        folder.write(
            "install.rir",
            r#"fn twice(n) = 2 * n; bind "job" = @twice(n: (tree "order").n);
               root = (call "system/compute" install(result_path: "total") on ({targets: ["job"]})).subgraph_path;"#,
        );
        let denied =
            folder.refused("run install.rir --allow-call * --allow-read job --allow-write *");
        assert!(denied.contains("may not read `order`"), "{denied}");
        let record = folder.ok(&format!("run --tier {tier} install.rir"));
        assert_eq!(folder.ok("get total"), "8");
        folder.ok(r#"put order '{"n": 5}'"#);
        assert_eq!(folder.ok("get total"), "10");

        let text = format!(
            r#"root = (call "system/compute" uninstall() on ({{targets: ["{record}"]}})).status;"#
        );
        folder.write("uninstall.rir", text);
        assert!(
            folder.refused("run uninstall.rir --allow-call *").contains("may not write `total`")
        );
        assert_eq!(folder.ok("run uninstall.rir"), "200");
        assert!(folder.refused("run uninstall.rir").contains("no cell is recorded"));
        folder.ok(r#"put order '{"n": 6}'"#);
        assert_eq!(folder.ok("get total"), "10");
        assert!(folder.output("store verify").status.success());
    }
}

#[test]
fn another_peers_paths_are_kept_apart() {
    let folder = Folder::with_main(
        r#"input theirs: Int at "/peer/x"; input ours: Int at "peer/x";
           cell both: Int at "both" = 10 * theirs + ours;"#,
    );
    folder.ok("put /peer/x 1");
    folder.ok("put peer/x 2");
    folder.ok("install main.ribo");
    folder.ok("put /peer/x 3");
    assert_eq!(folder.ok("get both"), "32");
    assert_eq!(folder.ok("ls /peer"), "/peer/x");
}

#[test]
fn effects_name_the_newer_builtins() {
    let folder = Folder::with_main(
        "pub fn pair(x: Int) -> [Int] { [x, x + 1] }
         pub fn grown(a: [Int]) -> [Int] { var b = a; b[1] = 5; b.push(1) }",
    );
    let listed = folder.ok("inspect main.ribo --emit effects");
    assert_eq!(listed, "grown T  builtin concat, assoc\npair  T");
}

/// An earlier ribo made both files, from:
///
/// ```text
/// input n: Int at "n";  cell pair: [Int] at "pair" = [n, n + 1];
/// fn main(x: Int) -> [Int] { [x, x + 1].push(7) }
/// ```
///
/// and, installed at `pinned`, from `root = let _ = tree "n" in hash(…) at "rate";`.
#[test]
fn cells_and_bundles_of_format_1_keep_their_results() {
    for tier in TIERS {
        let folder = Folder::new();
        folder.write("store/store.db", include_bytes!("fixtures/cells-1.db"));
        folder.write("old.ribx", include_bytes!("fixtures/arrays-1.ribx"));
        assert_eq!(folder.ok(&format!("run --tier {tier} old.ribx 3")), "[3,4,7]");
        assert_eq!(folder.ok("get pair"), "[1,2]");
        assert_eq!(folder.stats(&format!("put --tier {tier} n 5")).1["evaluated"], 2);
        assert_eq!(folder.ok("get pair"), "[5,6]");
        assert_eq!(folder.ok("get pinned/result"), "7");
    }
}
