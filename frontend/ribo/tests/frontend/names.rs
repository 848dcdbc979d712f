//! Names, fields, methods and assignments.

crate::snapshots! {
    misspelt_names_get_suggestions: "
enum Light { Green, Amber }
fn main(total: Int) {
    print(totl);
    prnt(Gren);
    print(Light.Ambre);
    print(len([1]));
    print(True);
    print(nothing_like_it);
}",
    unknown_types: "struct Point {}\nfn f(a: Piont, b: String, c: Vec<Int>, d: geo.Point) {}",
    unknown_fields: r#"
struct P { width: Int, height: Int }
fn f(p: P, o: Option<P>) {
    print(p.widht);
    print(p.z);
    print(o.width);
    print("a".len);
    print((1, 2).2);
    print(p.0);
}"#,
    unknown_methods: r#"
struct P { x: Int }
fn f(p: P) {
    print([1].revers());
    print([p].sum());
    print([p].sort());
    print([1].join(","));
    print(4.sqrt());
    print(p.x());
    print(1.to_string());
}"#,
    types_are_not_values: "struct P { x: Int }\nenum E { A }\nfn f() { print(P); print(E(1)); print(_); }",
    ambiguous_variant: "enum A { Same }\nenum B { Same }\nfn f() -> A { print(Same); Same }",
    each_kind_of_variable_has_its_way_to_be_assigned: "
struct P { x: Int }
fn main(var ps: [P], o: Option<Int>) {
    for p in ps { p.x = 2; }
    for p in ps.reverse() { p.x = 2; }
    for i in 0..3 { i += 1; }
    match o { Some(x) => { x += 1; } None => {} }
    if let Some(x) = o { x += 1; }
    let (a, _) = (1, 2);
    a = 2;
    let _ = |(n, _): (Int, Int)| { n += 1; n };
}",
    habits_from_other_languages: r#"
fn main(xs: [Int]) {
    print(null);
    print(xs.length);
    print(range(1, 3));
    assert(true, "why");
    print("1".parse_int() + 1);
    print("1".parse_int().abs());
}"#,
    only_a_var_can_be_assigned: "
const MAX: Int = 1;
fn f(n: Int, xs: [Int]) {
    let a = 1;
    a = 2;
    xs[0] += n;
    MAX = 3;
    f(1, xs) = 4;
}",
    closures_cannot_assign_captures: "fn main() {\n    var total = 0;\n    let _ = [1].map(|x| total += x);\n}",
    struct_fields_are_checked: "
struct P { x: Int, y: Int, z: Int }
fn f(p: P) -> [P] {
    [
        P(x: 1),
        P(1, 2, 3),
        P(x: 1, x: 2, ..p),
        P(..p, x: 1),
        P(x:, ..p),
        P(w: 1, ..p),
    ]
}",
    calls_are_checked: "
fn add(a: Int, b: Int) -> Int { a + b }
fn main(n: Int) {
    print(add(1));
    print(n.add(1, 2));
    print(add(a: 1, b: 2));
    print(n(1));
    print([(1, 2)].map(|a, b| a + b));
}",
    jumps_need_a_target: "
const A: Int = return 1;
fn main() {
    for i in 0..3 {
        let _ = [i].map(|_| { continue; });
        break 1;
    }
    break;
}",
}
