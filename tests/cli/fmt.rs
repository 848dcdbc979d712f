//! `ribo fmt`: which files it takes, how it replaces them, and what it says.

use std::fs;

use crate::folder::{Folder, text};

const UNTIDY: &str = "import missing;fn f( )->Int{\"wrong\"}";
const TIDY: &str = "import missing;\n\nfn f() -> Int { \"wrong\" }\n";

#[test]
fn folders_are_searched_and_named_files_are_always_taken() {
    let folder = Folder::new();
    let found = ["a.ribo", "src/deep/b.ribo"];
    let skipped = [".git/c.ribo", "src/target/d.ribo", "node_modules/e.ribo", "script"];
    for name in found.iter().chain(&skipped) {
        folder.write(name, UNTIDY);
    }
    assert_eq!(folder.ok("fmt"), "");
    assert_eq!(found.map(|name| text(&folder.read(name))), [TIDY; 2]);
    assert_eq!(skipped.map(|name| text(&folder.read(name))), [UNTIDY; 4]);
    folder.ok("fmt .git src/target node_modules/e.ribo script");
    assert_eq!(skipped.map(|name| text(&folder.read(name))), [TIDY; 4]);
    assert!(!folder.path("store").exists());
}

#[test]
fn check_shows_what_would_change_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("tidy.ribo", TIDY).write("b.ribo", format!("// Two.\n\n{UNTIDY}"));
    folder.write("a.ribo", TIDY.replace('\n', "\r\n")).write("empty/notes.txt", "");
    insta::assert_snapshot!(folder.transcript(&[
        "fmt --check",
        "fmt --check b.ribo ./b.ribo",
        "fmt --check tidy.ribo",
        "fmt --check empty",
    ]));
    assert!(text(&folder.read("b.ribo")).ends_with(UNTIDY));
}

#[test]
fn a_file_that_is_refused_is_left_alone_and_the_others_are_done() {
    let folder = Folder::new();
    let refused: [(&str, &[u8]); 5] = [
        ("a.ribo", b"fn f( ) {\n    let x = 1\n    x\n}"),
        ("b.ribo", b"fn f( ) {} // caf\xe9"),
        ("c.fth", b": A  1 ;"),
        ("d.rir", b""),
        ("e.ribx", b""),
    ];
    for (name, content) in refused {
        folder.write(name, content);
    }
    folder.write("z.ribo", UNTIDY);
    insta::assert_snapshot!(folder.transcript(&["fmt . c.fth d.rir e.ribx"]));
    assert_eq!(text(&folder.read("z.ribo")), TIDY);
    assert!(refused.iter().all(|(name, content)| folder.read(name) == *content));
    assert!(folder.refused("fmt absent.ribo").contains("cannot read absent.ribo"));
}

#[test]
fn a_dash_formats_standard_input() {
    let folder = Folder::with_main(UNTIDY);
    assert_eq!(folder.piped(UNTIDY, "fmt -"), TIDY.trim_end());
    assert_eq!(folder.piped(TIDY, "fmt -"), TIDY.trim_end());
    assert_eq!(folder.piped(TIDY, "fmt --check -"), "");
    assert_eq!(text(&folder.read("main.ribo")), UNTIDY);

    let run = |input, line| {
        assert_cmd::Command::from(folder.command(line)).write_stdin(input).assert().code(1)
    };
    assert!(text(&run(UNTIDY, "fmt --check -").get_output().stdout).starts_with("<stdin>:1:"));
    assert!(text(&run("fn f(", "fmt -").stdout("").get_output().stderr).contains("<stdin>:1:"));
}

#[test]
fn a_formatted_file_is_not_written() {
    let folder = Folder::with_main(TIDY);
    let (path, long_ago) = (folder.path("main.ribo"), std::time::UNIX_EPOCH);
    fs::File::options().write(true).open(&path).unwrap().set_modified(long_ago).unwrap();
    folder.ok("fmt");
    assert_eq!(fs::metadata(path).unwrap().modified().unwrap(), long_ago);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    folder.write("shared/real.ribo", UNTIDY).write("src/locked.ribo", UNTIDY);
    let set_mode =
        |name, mode| fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode));
    set_mode("shared/real.ribo", 0o750).unwrap();
    set_mode("src/locked.ribo", 0o444).unwrap();
    symlink("../shared/real.ribo", folder.path("src/link.ribo")).unwrap();
    symlink(".", folder.path("src/loop")).unwrap();

    assert_eq!(folder.refused("fmt src"), "error: cannot write src/locked.ribo: it is read-only\n");
    assert_eq!(text(&folder.read("src/locked.ribo")), UNTIDY);
    assert!(folder.path("src/link.ribo").is_symlink());
    assert_eq!(text(&folder.read("shared/real.ribo")), TIDY);
    let metadata = fs::metadata(folder.path("shared/real.ribo")).unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o750);
    assert_eq!(fs::read_dir(folder.path("shared")).unwrap().count(), 1);
}
