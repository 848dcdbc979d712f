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
    assigned_but_never_read: "
struct P { x: Int }
pub fn f(var a: [Int], ps: [P]) {
    a[0] = 1;
    var p = ps[0];
    p.x += 2;
}",
    a_hole_without_its_dollar: r#"pub fn f(x: Int, y: Int, z: Int) { print("x is {x}"); print("${1} $y, {zz}"); }"#,
    a_function_that_the_library_hides: "
struct P {}
fn len(ps: [P]) -> Int { ps.len() + 1 }
fn first(_p: P) {}
fn main() { print([P()].len()); }",
    unreachable_arms: "pub fn f(o: Option<Int>) -> Int { match o { Some(_) => 1, Some(2) => 2, None => 3, _ => 4 } }",
}

#[test]
fn any_read_of_an_assigned_variable_counts() {
    let source = "
        pub fn returned(var a: [Int]) -> [Int] { a[0] = 1; a }
        pub fn captured(var n: Int) -> fn() -> Int { n += 1; || n }
        pub fn tested(var n: Int) { while n > 0 { n -= 1; } }
        pub fn as_an_index(var a: [Int], var i: Int) -> [Int] { i += 1; a[i] = 0; a }
        pub fn swapped(var a: Int, var b: Int) -> Int { (a, b) = (b, a); a }
        pub fn called(var f: fn(Int)) { f = |_| {}; 1.f(); }
        pub fn intended(var _a: [Int]) { _a[0] = 1; }";
    assert_eq!(crate::rendered(&crate::check(source)), "");
}
