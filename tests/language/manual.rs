//! The samples in the manual. One whose first line is `// name.ribo` can be imported by the others.

use std::io;
use std::path::Path;

fn verify_samples(page: &str) {
    let blocks = page.split("```ribo\n").skip(1);
    let samples: Vec<_> = blocks.map(|block| block.split_once("```").unwrap().0).collect();
    assert!(!samples.is_empty());
    let read = |path: &Path| {
        let heading = format!("// {}\n", path.display());
        let sample = samples.iter().find(|sample| sample.starts_with(&heading));
        sample.map(|&sample| sample.to_owned()).ok_or(io::ErrorKind::NotFound.into())
    };
    samples.iter().for_each(|sample| crate::run::verify(Path::new("sample.ribo"), sample, read));
}

#[test]
fn tour() {
    verify_samples(include_str!("../../docs/tour.md"));
}

#[test]
fn library() {
    verify_samples(include_str!("../../docs/library.md"));
}

#[test]
fn cookbook() {
    verify_samples(include_str!("../../docs/cookbook.md"));
}

#[test]
fn reference() {
    verify_samples(include_str!("../../docs/language.md"));
}

#[test]
fn getting_started() {
    verify_samples(include_str!("../../docs/start.md"));
}
