//! The examples, and the benchmark programs at small sizes, on every tier.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder::{Folder, TIERS, text};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn sources(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return entries(path).iter().flat_map(|inner| sources(inner)).collect();
    }
    Vec::from_iter((path.extension() == Some("ribo".as_ref())).then(|| path.to_owned()))
}

fn run_in_root(folder: &Folder, tier: &str, line: &str) -> String {
    let output =
        folder.command(&format!("run --tier {tier} {line}")).current_dir(ROOT).output().unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{line}: {}",
        text(&output.stderr)
    );
    text(&output.stdout)
}

#[test]
fn each_example_runs_as_its_header_says() {
    let (folder, mut transcript) = (Folder::new(), String::new());
    for example in sources(&Path::new(ROOT).join("examples")) {
        let source = fs::read_to_string(&example).unwrap();
        // One that is installed, or that a Rust host runs, has a test of its own.
        if source.contains("//     ribo install ") || example.with_file_name("main.rs").exists() {
            continue;
        }
        let line = source.lines().find_map(|line| line.strip_prefix("//     ribo run "));
        let line =
            line.unwrap_or_else(|| panic!("{} does not say how to run it", example.display()));
        // An interpreter built for debugging would take a minute over a million.
        let line = line.replace("1000000", "1000");
        let outputs = TIERS.map(|tier| run_in_root(&folder, tier, &line));
        assert!(outputs.iter().all(|output| *output == outputs[0]), "{line}: {outputs:?}");
        transcript += &format!("$ ribo run {line}\n{}\n", outputs[0]);
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn the_readme_shows_an_example_as_it_is() {
    let read = |name| fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let readme = read("README.md");
    let block = |opening| readme.split_once(opening).unwrap().1.split_once("```").unwrap().0;
    assert!(read("examples/sales/by_customer.ribo").ends_with(block("```ribo\n")));
    let (line, shown) = block("$ cargo run --release -- run ").split_once('\n').unwrap();
    assert_eq!(run_in_root(&Folder::new(), "auto", line), shown);
}

/// The expected output is that of the same program written in C.
#[test]
fn the_benchmark_programs_print_what_is_expected() {
    let suites = ["benches/apps", "benches/programs"];
    let programs = suites.map(|suite| entries(&Path::new(ROOT).join(suite))).concat();
    assert_eq!(programs.len(), 24);
    let folder = Folder::new();
    for program in programs {
        let read = |name| fs::read_to_string(program.join(name)).unwrap();
        let line = format!("'{}' {}", program.join("main.ribo").display(), read("args-small"));
        for tier in TIERS {
            assert_eq!(
                run_in_root(&folder, tier, &line),
                read("expected-small"),
                "{line} on {tier}"
            );
        }
    }
}
