//! Mistakes whose help must lead to the right program, and the limits of the newer forms.

crate::snapshots! {
    a_comparator_gives_a_bool: "fn main() { print([2, 1].sort_by(|a, b| a - b)); }",
    empty_braces_are_no_dict: "fn main() { var d = {}; d[\"k\"] = 1; }",
    if_let_takes_no_second_condition: "
fn main() {
    if let Some(x) = [1].first() && x > 0 { print(x); }
}",
    a_changed_parameter_that_is_lost: "
fn add(var items: [Int], item: Int) { items = items.push(item); }
fn bump(var n: Int) { n += 1; }
fn main() { add([], 1); bump(1); }",
    an_assignment_that_undoes_a_change: "
struct Machine { stack: [Int], count: Int }
fn pop(inout m: Machine) -> Int { m.stack.pop_last().unwrap() }
fn main() {
    var m = Machine(stack: [1, 2, 3], count: 0);
    m.stack = m.stack.push(m.stack.pop_first().unwrap());
    m.stack = m.stack.push(m.pop() + m.pop());
    m.count += m.stack.pop_last().unwrap();
    m.count = m.pop();
    print(m);
}",
    methods_that_only_arrays_have: "
fn main() {
    print({1: 2}.map(|x| x));
    print([1].to_set().filter(|x| x > 0));
    print(heap().push(1).pop());
    if [1].to_set().insert(2) { print(1); }
}",
    a_set_has_no_literal: "fn main() { let s = {1, 2}; print(s); }",
    a_block_takes_no_label: "fn main() { 'a: { print(1); } }",
    or_evaluates_its_argument: "fn main() { print([1].first().or(fail(\"empty\"))); }",
    a_method_that_hides_the_librarys: "
fn len(items: [Int]) -> Int { items.len() + 1 }
fn main() { print(([1].len(), [\"a\"].len())); }",
    some_types_have_no_order: "
struct Config { values: Dict<Text, Int> }
fn least<T>(a: T, b: T) -> T { if a <= b { a } else { b } }
fn main() {
    print(Config(values: dict()) < Config(values: dict()));
    print(least([1].to_set(), set()));
    print(heap().push(|| 1).len());
    print(heap().push(1) == heap());
    print([1.5].unique());
}",
    missing_arrays_and_ranges_are_named: "
fn main(items: [Bool], n: UInt) {
    match items { [] => {}, [true, ..] => {}, [_] => {} }
    match n { 0..=9 => {}, 11..=18_446_744_073_709_551_615 => {} }
    match n { 9..=1 => {}, _ => {} }
    let [.., _, ..] = items else { return; };
    let [_] = items else { print(1); };
}",
    variants_with_named_fields: "
enum Shape { Circle(radius: Float), Pair(Int, Int) }
fn main(shape: Shape) {
    let _ = [Circle(1.0), Circle(raduis: 1.0), Circle(), Pair(a: 1, b: 2)];
    let _ = [1.0].map(Circle);
    match shape { Circle(_r) => {}, Pair(..) => {} }
}",
    labels_and_aliases: "
type Loop = [Loop];
type Pair<T> = (T, T);
fn main(_pair: Pair) {
    'outer: for _ in 0..1 { break 'other; }
    'outer: for _ in 0..1 { let _ = || { continue 'outer; }; }
}",
    a_decimal_is_no_other_number: "
fn main(price: Decimal, rate: Float) {
    let (shifted, mixed) = (1, 1 + 2.5);
    print((price * rate, shifted << 2, price + shifted, price.low, Decimal(low: 1, high: 0), mixed));
    match price { 0 => {}, _ => {} }
    let _: Decimal = 1e40;
}",
    a_literal_pattern_is_checked: "fn main() { print(regex(\"[a-\").is_match(\"a\")); }",
    outer_names_are_distinct: "
pub struct P { a: Int as \"b\", b: Int }
pub enum E tagged \"kind\" { A(Int), B(kind: Text), C as \"B\" }",
    json_needs_a_whole_type: "pub fn dump<T>(items: [T]) -> Json { items.to_json() }",
    characters_are_single: "fn main() { print(('ab', '', r#\"open\")); }",
}
