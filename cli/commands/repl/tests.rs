//! What cannot be seen by piping lines to the prompt, as `tests/cli/repl.rs` does.

use std::fs;

use ribo::{Kind, Run, Store};
use tempfile::TempDir;

use super::session::Session;

fn session() -> Session {
    Session::new(Run::new(Kind::Source), Store::in_memory().unwrap())
}

fn write(folder: &TempDir, name: &str, text: impl AsRef<[u8]>) {
    fs::write(folder.path().join(name), text).unwrap();
}

#[test]
fn completion_follows_the_type_of_the_receiver_and_finds_files() {
    let mut repl = session();
    repl.enter("struct P { name: Text } let ps = [P(name: \"a\")]", &mut Vec::new()).unwrap();
    for (line, expected) in [
        ("\"a\".s", "sha256 slice split split_once starts_with strip_prefix strip_suffix"),
        ("print(\"${1} (\".re", "repeat replace"),
        ("1.5.s", "sin sqrt"),
        (":t -[1, 2].s", "slice sort sort_by sort_by_key sum"),
        ("for i in 0..ps.s", "slice sort sort_by sort_by_key"),
        ("\"${ps[0].", "clamp max min name to_json to_text"),
        ("ps.map(|p| p.name).j", "join"),
        ("ps.map(|p| p.n", "name"),
        ("|p| p.re", "rem_euclid remove repeat replace reverse"),
        ("let pair = (1, 2); pai", "pair"),
        ("P(na", "name"),
        ("fn f(text: Te", "Text"),
        ("match ps.first() { So", "Some"),
        ("Float.", "INFINITY NAN PI"),
        ("stru", "struct"),
    ] {
        assert_eq!(repl.complete("", line).1.join(" "), expected, "{line}");
    }
    assert_eq!(repl.complete("fn f(person: P) -> Text {\n", "    person.na").1, ["name"]);

    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("rocks")).unwrap();
    for name in ["ro ad.ribo", "rocks/a.ribo", "rope.txt"] {
        write(&folder, name, "");
    }
    let start = folder.path().join("ro").display().to_string();
    let paths = vec![format!("{start} ad.ribo"), format!("{start}cks/")];
    assert_eq!(repl.complete("", &format!(":l {start}")), (3, paths));
}

#[test]
fn a_changed_file_is_read_again() {
    let folder = TempDir::new().unwrap();
    let mut repl = session();
    let mut shown = Vec::new();
    write(&folder, "app.ribo", "import middle; fn get() -> Int { middle.get() }");
    write(&folder, "middle.ribo", "import base; pub fn get() -> Int { base.N }");
    for number in [1, 2] {
        write(&folder, "base.ribo", format!("pub const N: Int = {number};"));
        for input in [&format!(":load {}", folder.path().join("app.ribo").display()), "get()"] {
            repl.enter(input, &mut shown).unwrap();
        }
    }
    assert_eq!(shown, b"1\n2\n");
}
