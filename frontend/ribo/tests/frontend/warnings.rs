//! Warnings, which never stop a program.

crate::snapshots! {
    unused_names: "
import geo;
struct Spare {}
const LIMIT: Int = 1;
fn again() { again(); }
pub fn exported() {}
fn main(size: Int, _quiet: Int) {
    var written = 1;
    written = 2;
}
--- geo.ribo
",
    unreachable_arms: "pub fn f(o: Option<Int>) -> Int { match o { Some(_) => 1, Some(2) => 2, None => 3, _ => 4 } }",
}
