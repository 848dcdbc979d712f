//! Lexical and syntax errors, and the recovery from them.

crate::snapshots! {
    missing_semicolon_is_reported_on_its_own_line: "
fn main() {
    let x = 1 // one

    print(x)
    print(y);
}
const A: Int = 1
",
    missing_semicolon_before_a_bracket: "
fn swapped(var a: Int, var b: Int) -> (Int, Int) {
    a += 1
    (a, b) = (b, a);
    (a, b)
}
fn paired(a: Int) -> (Int, Int) {
    let b = a + 1 // one more
    (a, b)
}
fn listed() -> [Int] {
    let a = 1
    [a]
}",
    missing_comma_between_arms_and_fields: "
struct P {
    x: Int
    y: Int
}
fn main(n: Int) -> Int {
    match n {
        0 => 1
        (1) => 1
        _ => 2
    }
}",
    each_bad_statement_is_reported_and_other_functions_are_checked: "
fn first() {
    let a = 1 +;
    let = 2;
    print(a b);
}
fn second() -> Int { first(); true }",
    unclosed_brackets: "
fn first() {
    print((1 + 2);
    let a = [1, 2;
}
fn second() {
    if true {
        print(1);
}
fn third() {}}",
    broken_declarations: "
fn a(x) {}
fn b() Int { 1 }
struct { x: Int }
enum E { A; B }
const C = 1;
input rate: Float;
fn c(x: ) {}
fn d() ->",
    habits_from_other_languages_in_items: "
use geometry;
fn a() {}
let x = 1;
fn b() {}
print(1);
fn c() {}
impl P {}
fn d() {}
def e() {}",
    habits_from_other_languages_in_bodies: r#"
fn main() {
    let mut a = 1;
    println!("a");
    let p = Point { x: 1 };
    let s = Shape::Circle;
    if a = 1 { }
    a++;
    let b = a and a;
    f(&a);
    fn inner() {}
}"#,
    habits_from_other_languages_in_declarations: "
const N = 3;
fn a(x: Int): Int { x }
fn b<T: Ord>(x: T) {}
enum E { A { x: Int } }
pub enum F { A(x: Int, Int) }
import ..geo;
import lib/geo;",
    habits_from_other_languages_in_expressions: r#"
fn main() {
    let a = {"a": 1};
    let b = xs.map(x => x + 1);
    let c = 2 ** 3;
    let d = 1.;
    let e = .5;
    let Some(f) = xs.first()
    else { return; };
    type Id = Int;
    let [g, ..] = xs;
    match n { 0..=9 => {} }
}"#,
    attributes: "#[derive(Debug)]\nstruct P {}\n#[test] fn adds() {\n}",
    labels: "
fn main() {
    'outer: for i in 0..3 {
        for j in 0..3 { if i < j { break 'outer; } else { continue 'outer } }
    }
    rows: loop {}
}",
    a_stray_character_leaves_the_braces_alone: "
fn main(c: Text) {
    if c == '{' {
        print(c);
    }
    if 1 ≤ 2 {
        print(c);
    }
}",
    indentation_shows_which_block_is_not_closed: "
fn first() {
    for i in 0..3 {
        if i > 1 {
            print(i);
    }
}
fn second(n: Int) {
    match n {
        0 => {
            print(n);
        1 => print(n),
    }
}
fn third(n: Int) {
    if n > 1
        && n < 9 {
        print(n);
    }",
    chained_comparison: "fn main(a: Int) { print(0 < a < 9); print(a == a == a); }",
    stray_characters: "fn main() {\n    print('a');\n    let x = 1 × 2;\n    # note\n}",
    bad_numbers: "fn main() {\n    print(12ab);\n    print(0x);\n    print(79228162514264337593543950336);\n    print(1e999);\n}",
    bad_escapes: r#"fn main() { print("\q \u{d800} \u41"); }"#,
    unclosed_text: "fn main() {\n    print(\"one);\n    print(\"two\");\n}",
    unclosed_hole: "fn main(n: Int) {\n    print(\"n is ${n\");\n}",
    empty_hole: r#"fn main() { print("${}"); }"#,
    unclosed_comment: "fn main() {} /* a /* b */",
}
