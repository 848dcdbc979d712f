//! What a run does when the system has less memory to give than its limit allows.
#![cfg(target_os = "linux")]

use crate::folder::{Folder, text};

const GREEDY: &str = r#"
enum List { Nil, Cons(Int, List) }

fn main(kind: Text) {
    var (list, rows, line, entries) = (Nil, [], "xxxxxxxx", dict());
    for n in 0..1_000_000_000 {
        match kind {
            "small" => { list = Cons(n, list); }
            "medium" => { rows = rows.push([n; 60]); }
            "large" => { line = line ++ line; }
            "dict" => { entries[line.repeat(100) ++ "${n}"] = n; }
            "stored" => store("out", [line.repeat(100); 1_000_000]),
            _ => store("out", line.repeat(8_000_000)),
        }
    }
    print((list, rows, line, entries));
}"#;

#[test]
fn memory_that_the_system_refuses_ends_the_run_cleanly() {
    let folder = Folder::with_main(GREEDY);
    let limited = |line: &str| {
        let mut command = folder.command_of("sh".into(), "-c");
        command.arg(format!("ulimit -v 250000; exec \"$0\" {line}"));
        command.arg(env!("CARGO_BIN_EXE_ribo")).output().unwrap()
    };
    for kind in ["small", "medium", "large", "dict", "stored", "stored-text"] {
        let output = limited(&format!("run main.ribo {kind}"));
        let message = text(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{kind}: {message}");
        assert!(message.contains("the system has no more memory"), "{kind}: {message}");
    }
}

#[test]
fn the_tables_of_a_search_for_very_many_groups_count_against_the_limit() {
    let folder = Folder::with_main(
        r#"fn main() -> Int {
            let many = regex(r"(\w*)".repeat(60) ++ "(a?)".repeat(190));
            many.captures("ab".repeat(50)).map(|groups| groups.len()).or(0)
        }"#,
    );
    assert_eq!(folder.ok("run main.ribo").trim_end(), "251");
    let output = folder.output("run --memory 16M main.ribo");
    assert!(text(&output.stderr).contains("memory_exhausted"), "{output:?}");
}
