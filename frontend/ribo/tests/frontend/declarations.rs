//! The rules for items.

crate::snapshots! {
    duplicates: r#"
fn f(a: Int, a: Int) {}
fn f<T, T>() {}
struct P { x: Int, x: Int }
enum P { A, A }
test "one" {}
test "one" {}"#,
    capitals: "struct point {}\nenum E { a }\nconst limit: Int = 1;\nfn Go<t>() {}\nstruct Int {}",
    written_types: "fn f(a: Option, b: Int<Int>, c: Dict<Int>, d: [_]) {}",
    constants_have_no_effects: "fn noisy() -> Int { print(1); 1 }\nconst A: Int = noisy();",
    constants_do_not_call_the_functions_that_they_hold: r#"
fn noisy(n: Int) -> Int { print(n); n }
fn apply(f: fn(Int) -> Int) -> Int { f(1) }
const HELD: [fn(Int) -> Int] = [noisy];
const A: Int = HELD[0](1);
const B: Int = apply(|n| noisy(n));
const C: [Int] = [1].map(noisy);
const D: Bool = [1].any(|n| noisy(n) > 0);"#,
    constants_have_no_cycles: "const A: Int = next();\nconst B: Int = A;\nfn next() -> Int { B + 1 }\nconst C: Int = C;",
    only_data_crosses_the_boundary: r#"
fn main(f: fn()) { store("a", f); }
extern "app" fn get<T>() -> T;
extern "app" fn put(_: Int);
input rate: Float at "../rate";
cell total: Int at "shop/total" = rate;"#,
}
