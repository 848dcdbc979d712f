//! Type errors.

crate::snapshots! {
    mismatches_point_at_their_cause_and_suggest_a_conversion: r#"
fn half(x: Float) -> Int { x / 2.0 }
fn main(n: Int) {
    print(half(2));
    let a: Int = [1].first();
    let b: Option<Int> = n;
    print("n = " ++ n);
    if n { print(1); }
    print(if n > 0 { 1 } else { "one" });
    print([1, 2.5]);
}"#,
    nothing_converts_implicitly: "fn f(n: Int, u: UInt, x: Float) {\n    print(n + u);\n    print(2 * x);\n    let one: Int = 1;\n    print(u == one);\n}",
    large_types_show_only_their_difference: "
fn f(a: Dict<Text, [(Int, Float, Option<Bool>, Text, Text)]>) {
    let b: Dict<Text, [(Int, Float, Option<UInt>, Text, Text)]> = a;
}",
    dropped_results: "
fn double(n: Int) { n * 2 }
fn main() {
    var xs = [1];
    xs.push(2);
    if true { xs.len() }
    1 + 1;
}",
    missing_values: "
fn a() -> Int { 1; }
fn b() -> Int { print(1); }
fn c(n: Int) -> Int { if n > 0 { return 1; } }
fn d() -> Int { return; }",
    operators_check_their_operands: r#"
fn f<T>(t: T, u: UInt) {
    print("a" + "b");
    print(t < t);
    print(-u);
    print(1 ++ 2);
    print(1.5 << 1);
    print(!"a");
    print((1, 2) < (1, 3));
}"#,
    casts: r#"fn f() { print("1" as Int); print(1 as Text); }"#,
    integers_must_fit: "fn f() { print(9223372036854775808); print(-9223372036854775809); print(18446744073709551616); }",
    a_literal_has_one_integer_type: "
fn a(i: Int, u: UInt) { let n = 1; print(i + n); print(u + n); }
fn b(u: UInt) { let n = 1; print(-n); print(u + n); }
fn c(x: Float) { let n = 1; print(x + n); }",
    indexing: r#"fn f() { print("abc"[0]); print([1][1.0]); print([1, 2][0..1]); }"#,
    for_needs_an_array_or_a_range: "
fn f(d: Dict<Int, Int>) {
    for _ in d {}
    for _ in 10 {}
    for _ in 0.0..1.0 {}
}",
    question_mark_must_fit_the_function: r#"
fn a(t: Text) -> Int { t.parse_int()? }
fn b(t: Text) -> Result<Int, Text> { Ok(t.parse_int()?) }
fn c(r: Result<Int, Int>) -> Result<Int, Text> { Ok(r?) }
fn d() -> Option<Int> { Some(1?) }"#,
    format_specifications: r#"
fn f() {
    print("${1.5:x}");
    print("${"a":+}");
    print("${[1.5]:.2}");
    print("${1:abc}");
    print("${1:99999}");
}"#,
    uninferable_type: "fn f() { let _ = |p| p.x; }",
    infinite_type: "fn f() { var xs = []; xs = [xs]; }",
    functions_cannot_be_compared_even_through_generics: "
struct Button { click: fn() }
fn same<T>(a: T, b: T) -> Bool { a == b }
fn both<T>(a: T) -> Bool { same([a], [a]) }
fn f(b: Button) { print(b == b); }
fn g() { print(both(g)); }",
    keys_hold_no_floats_or_functions: "
struct P { x: Float }
fn f(_d: Dict<P, Int>) {}
fn g() { print([1.5].group_by(|x| x)); }
fn h() { var d = dict(); d[(1, 0.5)] = 1; }",
    elements_that_become_known_late_are_checked_too: "
fn f() {
    var xs = [];
    print(xs.sort());
    print(xs.sum());
    xs = [|| true];
}",
}
