//! `ribo build --exe`, and running what it writes.

use std::fs;
use std::process::{Command, Output};

use crate::folder::{Folder, text};

fn built(source: &str) -> Folder {
    let folder = Folder::with_main(source);
    folder.ok("build --exe main.ribo -o app");
    folder
}

fn start(folder: &Folder, executable: &str, options: &str, line: &str) -> Output {
    folder.command_of(folder.path(executable), line).env("RIBO_OPTIONS", options).output().unwrap()
}

/// What a run printed, all of whose code must have come with it.
#[track_caller]
fn natively(folder: &Folder, executable: &str, line: &str) -> String {
    let Output { status, stdout, stderr } = start(folder, executable, "--stats", line);
    assert!(status.success(), "{}", text(&stderr));
    let stats: serde_json::Value = serde_json::from_slice(&stderr).unwrap();
    let is_native =
        stats["compiled"] == 0 && stats["cached"] != 0 && stats["interpreted_steps"] == 0;
    assert_eq!(is_native, cfg!(feature = "jit"), "{line}: {stats}");
    text(&stdout).trim_end().into()
}

#[test]
fn it_needs_nothing_else_and_leaves_nothing_behind() {
    let folder = built("fn main(first: Text, n: Int) -> Text {\n    \"${first} ${100 / n}\"\n}");
    fs::remove_file(folder.path("main.ribo")).unwrap();
    for word in ["--help", "run", "--", "--stats"] {
        assert_eq!(natively(&folder, "app", &format!("{word} -5")), format!("{word} -20"));
    }
    let for_an_emulator = std::env::vars_os().filter(|(name, _)| name == "QEMU_LD_PREFIX");
    let mut bare = Command::new(folder.path("app"));
    let bare = bare.args(["a", "0"]).env_clear().envs(for_an_emulator).output().unwrap();
    let failure = text(&bare.stderr);
    assert_eq!(bare.status.code(), Some(1));
    assert!(failure.contains("main.ribo:2:") && failure.contains("${100 / n}"), "{failure}");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}

#[test]
fn its_code_serves_every_value_of_the_parameters_types() {
    let folder = built(
        "enum Tree<T> { Leaf, Node(Tree<T>, T, Forest<T>) }
        struct Forest<T> { trees: [Tree<T>], note: Option<Text> }
        struct Row { id: UInt, tags: [Text], score: Option<Float>, at: (Int, Bool) }
        fn size<T>(tree: Tree<T>) -> Int {
            match tree { Leaf => 0, Node(left, _, rest) => size(left) + 1 + rest.trees.map(size).sum() }
        }
        fn main(tree: Tree<Int>, rows: [Row], index: Dict<Text, [[Int]]>, last: Option<Int>) -> [Int] {
            let tags = rows.filter(|row| row.score.or(0.0) < 2.0).map(|row| row.tags.len()).sum();
            [size(tree), tags, index.values().map(|it| it.len()).sum(), last.or(-1)]
        }",
    );
    folder.write(
        "rows.csv",
        "id,tags,score,at\n1,[],,\"[1,true]\"\n2,\"[\"\"a\"\"]\",1.5,\"[2,false]\"\n",
    );
    let deep = r#"{"Node":[{"Node":["Leaf",1,{"trees":[]}]},2,{"trees":["Leaf",{"Node":["Leaf",3,{"trees":[],"note":"x"}]}]}]}"#;
    let row = r#"[{"id":1,"tags":["a","b"],"at":[1,true]}]"#;
    for (line, expected) in [
        ("Leaf [] {}".into(), "[0,0,0,-1]"),
        (format!(r#"{deep} {row} {{"a":[],"b":[[],[1]]}} 4"#), "[3,2,2,4]"),
        ("Leaf @rows.csv {}".into(), "[0,1,0,-1]"),
    ] {
        assert_eq!(natively(&folder, "app", &line), expected);
    }
}

#[test]
fn where_its_code_does_not_apply_it_compiles_the_bundle() {
    let folder = built("fn main(n: Int) -> Int { range(n).sum() }");
    // Code that counts steps has other keys, as code for another processor has.
    let counted = start(&folder, "app", "--steps 1000 --stats", "5");
    assert_eq!(text(&counted.stdout), "10\n");
    assert_eq!(text(&counted.stderr).contains("\"compiled\":0"), cfg!(not(feature = "jit")));
    let spent = text(&start(&folder, "app", "--steps 5", "5").stderr);
    assert!(spent.contains("`--steps N` in the environment variable RIBO_OPTIONS"), "{spent}");
    assert_eq!(start(&folder, "app", "--steps", "5").status.code(), Some(2));
}

#[test]
fn it_takes_an_encoding_from_the_environment() {
    let folder = built("fn main(text: Text) -> Text { text }");
    folder.write("a.txt", b"Caf\xe9");
    let refusal = text(&start(&folder, "app", "", "@a.txt").stderr);
    assert!(refusal.contains("`--encoding windows-1252` in the environment variable"), "{refusal}");
    assert_eq!(text(&start(&folder, "app", "--encoding latin1", "@a.txt").stdout), "Café\n");
}

#[test]
fn it_writes_to_the_tree_unless_it_was_built_from_a_bundle() {
    let folder = built("fn main(n: Int) { store(\"seen\", n); }");
    natively(&folder, "app", "4");
    assert_eq!(folder.ok("get seen"), "4");
    folder.ok("build main.ribo");
    folder.ok("build --exe main.ribx");
    assert!(text(&start(&folder, "main", "", "5").stderr).contains("`--allow-write GLOB`"));
    assert!(folder.refused("run app 5").contains("`--allow-write GLOB`"));
}

#[test]
fn it_reads_its_inputs_from_the_tree_on_every_run() {
    let folder = built("input rate: Int at \"rate\"; fn main() -> Int { rate * 2 }");
    for rate in [4, 5] {
        folder.ok(&format!("put rate {rate}"));
        assert_eq!(natively(&folder, "app", ""), (rate * 2).to_string());
    }
}

#[test]
fn ribo_reads_it_as_its_bundle() {
    let folder = built("fn main(n: Int) -> Int { n + 1 }\n");
    assert_eq!(folder.ok("inspect app --emit source"), "fn main(n: Int) -> Int { n + 1 }");
    assert_eq!(folder.ok("inspect app"), folder.ok("inspect main.ribo"));
    folder.ok("build app -o inside.ribx");
    folder.ok("build main.ribo");
    assert!(folder.read("inside.ribx") == folder.read("main.ribx"));
    let (printed, stats) = folder.stats("run --tier native app 1");
    assert!(printed == "2" && stats["cached"] == 0, "{stats}");
    let plain = folder.refused(&format!("inspect '{}'", env!("CARGO_BIN_EXE_ribo")));
    assert!(plain.contains("carries no ribo program"), "{plain}");
}

#[test]
fn text_ir_and_forth_become_executables_too() {
    let folder = Folder::new();
    folder.write("six.rir", "root = 2 * 3;").write("sum.fth", ": SUM 0 5 0 DO I + LOOP . ; SUM");
    folder.ok("build --exe six.rir");
    folder.ok("build --exe sum.fth");
    assert_eq!(natively(&folder, "six", ""), "6");
    assert_eq!(natively(&folder, "sum", ""), "10");
}

#[test]
fn a_cut_or_altered_one_is_refused() {
    let folder = built("fn main() { print(\"ran\"); }");
    let sound = folder.read("app");
    let attached = fs::metadata(env!("CARGO_BIN_EXE_ribo")).unwrap().len() as usize;
    let flipped = |at: usize| [&sound[..at], &[!sound[at]], &sound[at + 1..]].concat();
    for (bytes, message) in [
        (sound[..sound.len() - 1].to_vec(), "cut short"),
        (sound[..attached].to_vec(), "cut short"),
        (flipped(attached + 40), "altered"),
        (flipped(sound.len() - 9), "altered"),
        ([&sound[..], b"\n"].concat(), "altered"),
    ] {
        // A file that this process wrote may still be open in a fork of it, and then cannot be run.
        folder.write("bytes", bytes);
        assert!(folder.command_of("cp".into(), "bytes app").status().unwrap().success());
        let Output { status, stdout, stderr } = start(&folder, "app", "", "");
        assert!(status.code() == Some(1) && stdout.is_empty() && text(&stderr).contains(message));
        assert!(folder.refused("check app").contains(message));
    }
    folder.write("app", flipped(attached / 2));
    assert!(folder.refused("check app").contains("altered"));
}

#[test]
fn it_never_takes_the_place_of_a_program() {
    let folder = Folder::with_main("fn main() {}");
    folder.write("script", "fn main() {}");
    for line in ["main.ribo -o main.ribo", "main.ribo -o out.ribx", "script", "script -o ./script"]
    {
        assert!(folder.refused(&format!("build --exe {line}")).contains("the name of a program"));
    }
}
