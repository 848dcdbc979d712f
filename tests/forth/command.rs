//! Forth through the `ribo` command.

use assert_cmd::Command;
use tempfile::TempDir;

struct Folder(TempDir);

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self(folder)
    }

    fn ribo(&self, line: &str, input: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ribo"));
        command.current_dir(&self.0).env("RIBO_STORE", "store").args(line.split(' '));
        let output = command.write_stdin(input).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Ran { code: output.status.code(), stdout, stderr }
    }
}

#[test]
fn a_file_runs_with_standard_input_and_fails_with_a_place() {
    let folder = Folder::with(&[("a.4th", "KEY EMIT"), ("b.fs", "1 .\n  OOPS")]);
    let ran = folder.ribo("run a.4th", "x");
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(0), "x", ""));
    assert!(!folder.0.path().join("store").exists(), "a short program needs no store");
    let ran = folder.ribo("run b.fs", "");
    assert_eq!((ran.code, &*ran.stdout), (Some(1), "1 "));
    assert!(ran.stderr.contains("error[unknown_word]") && ran.stderr.contains("b.fs:2:3"));
}

#[test]
fn the_prompt_clears_the_stacks_after_an_error_and_goes_on() {
    let lines =
        ": SQ\nDUP * ;\n1 2 : BAD OOPS ;\nDEPTH . FIND BAD . KEY EMIT\nk5 QUIT 6\nSQ . BYE\n7 .\n";
    let ran = Folder::with(&[]).ribo("forth", lines);
    assert_eq!((ran.code, &*ran.stdout), (Some(0), "0 0 k25 "));
    assert!(ran.stderr.starts_with(" compiled\n ok\n") && ran.stderr.contains("<stdin>:3:11"));
}

#[test]
fn the_prompt_skips_a_branch_over_lines_and_leaves_a_text_that_fails() {
    let lines = "0 [IF]\n1 .\n[THEN] 2 .\nS\" OOPS\" EVALUATE 3 .\n( a\n) SOURCE TYPE\n";
    let ran = Folder::with(&[]).ribo("forth", lines);
    assert_eq!((ran.code, &*ran.stdout), (Some(0), "2 ) SOURCE TYPE"));
}

#[test]
fn a_script_needs_no_extension() {
    let folder = Folder::with(&[("script", "#!/usr/bin/env -S ribo forth\nKEY EMIT\nOOPS")]);
    let ran = folder.ribo("forth script", "x");
    assert_eq!((ran.code, &*ran.stdout), (Some(1), "x"));
    assert!(ran.stderr.contains("script:3:1"), "{}", ran.stderr);
}

#[test]
fn a_check_goes_on_after_an_evaluated_text_and_knows_a_value_that_it_could_not_compute() {
    let source = ": ENDLESS BEGIN AGAIN ; ENDLESS VALUE V 1 TO V
        S\" : A ONE ;\" EVALUATE : B A TWO ; S\" : C THEN ;\" EVALUATE : D B C ; D";
    let ran = Folder::with(&[("a.fth", source)]).ribo("check a.fth", "");
    let headings: Vec<_> = ran.stderr.lines().filter(|line| line.starts_with("error")).collect();
    insta::assert_snapshot!(headings.join("\n"), @r"
    error[unknown_word]: there is no word `ONE`
    error[unknown_word]: there is no word `TWO`
    error[bad_structure]: `THEN` has no matching `IF`
    ");
}

#[test]
fn saved_blocks_last_in_their_file() {
    let folder = Folder::with(&[
        (
            "save.fth",
            "3 BLOCK S\" 6 7 * .\" ROT SWAP CMOVE UPDATE SAVE-BUFFERS 65 2 BLOCK C! UPDATE",
        ),
        ("load.fth", "3 LOAD 2 BLOCK C@ . 9 BLOCK C@ ."),
    ]);
    assert_eq!(folder.ribo("run --blocks disk.fb save.fth", "").code, Some(0));
    assert_eq!(folder.ribo("run load.fth --blocks disk.fb", "").stdout, "42 32 32 ");
    assert_eq!(folder.ribo("forth --blocks disk.fb", "3 LOAD\n").stdout, "42 ");
    let ran = folder.ribo("run --blocks missing/disk.fb save.fth", "");
    assert!(ran.code == Some(1) && ran.stderr.contains("cannot write missing/disk.fb"));
}

#[test]
fn a_check_reports_every_error_and_does_nothing() {
    let sound =
        ": ARRAY CREATE CELLS ALLOT ; 9 ARRAY A : MAIN BEGIN .\" hi\" A @ AGAIN ; MAIN 1 0 /";
    let faulty = ": A ONE TWO ;\n: B THEN\n THREE ;\n: C IF ;\nA B C FOUR : D";
    let folder = Folder::with(&[("sound.fth", sound), ("faulty.fth", faulty)]);
    let ran = folder.ribo("check sound.fth", "");
    assert_eq!((ran.code, &*ran.stdout, &*ran.stderr), (Some(0), "", ""));
    let ran = folder.ribo("check faulty.fth", "");
    let headings: Vec<_> = ran.stderr.lines().filter(|line| line.starts_with("error")).collect();
    assert_eq!(ran.code, Some(1));
    insta::assert_snapshot!(headings.join("\n"), @r"
    error[unknown_word]: there is no word `ONE`
    error[unknown_word]: there is no word `TWO`
    error[bad_structure]: `THEN` has no matching `IF`
    error[bad_structure]: `;` comes before the end of a control structure
    error[unknown_word]: there is no word `FOUR`
    error[bad_structure]: the file ends inside the definition of `D`
    ");
}

const WORDS: &str = ": SQUARES 0 SWAP 0 DO I DUP * + LOOP ; : UPTO 0 DO I LOOP ; 4 SQUARES .";

#[test]
fn inspection_shows_each_word_with_its_effect() {
    let ran = Folder::with(&[("words.fth", WORDS)]).ribo("inspect words.fth", "");
    insta::assert_snapshot!(ran.stdout);
}

#[test]
fn a_bundle_runs_like_its_source() {
    let folder = Folder::with(&[("words.fth", WORDS)]);
    assert_eq!(folder.ribo("build words.fth -o words.ribx", "").code, Some(0));
    assert_eq!(folder.ribo("run words.ribx", "").stdout, "14 ");
}
