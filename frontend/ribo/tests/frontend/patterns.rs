//! Patterns and exhaustiveness.

crate::snapshots! {
    missing_cases_are_named: r#"
enum Light { Red, Amber, Green }
struct P { on: Bool, light: Light }
fn a(l: Light) -> Int { match l { Green => 1 } }
fn b(o: Option<Light>) -> Int { match o { None => 0, Some(Red | Green) => 1 } }
fn c(t: (Bool, Bool)) -> Int { match t { (true, _) => 1, (_, true) => 2 } }
fn d(n: Int) -> Int { match n { 0 => 1, 1 => 2 } }
fn e(p: P) -> Int { match p { P(on: true, ..) => 1 } }
fn f(o: Option<Text>) -> Int { match o { Some("a") => 1, None => 2 } }
fn g(l: Light) -> Int { match l {} }"#,
    variables_do_not_start_with_a_capital: "fn f(N: Int) { let Total = N + 1; print(Total); }",
    guards_cover_nothing: "fn f(o: Option<Int>) -> Int { match o { Some(n) if n > 0 => n, None => 0 } }",
    let_for_and_parameters_must_always_match: "
fn f(o: Option<Int>, (0, b): (Int, Int)) {
    let Some(a) = o;
    for Some(_) in [o] {}
}",
    patterns_must_fit_the_value: r#"
struct P { x: Int, y: Int }
const SUM: Int = 1 + 1;
fn f(o: Option<Int>, p: P, n: Int) {
    match o { Some(a, b) => (), Ok(_) => (), Some => (), Some(x: 1) => (), Non => () }
    match p { P(x:) => (), P(a, b) => () }
    match n { "a" => (), (a, b) => (), SUM => (), -true => (), nowhere.A => () }
    let (.., a, ..) = (1, 2, 3);
}"#,
    alternatives_bind_the_same_names: "
fn f(r: Result<Int, Text>, t: (Int, Int)) {
    match r { Ok(a) | Err(_) => () }
    match r { Ok(a) | Err(a) => () }
    let (a, a) = t;
}",
}
