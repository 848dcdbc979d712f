//! What may be passed to an `inout` parameter, and how.

crate::snapshots! {
    an_argument_is_a_variable_marked_with_a_sign: "
fn bump(inout n: Int) { n += 1; }
fn show(n: Int) { print(n); }
fn main() {
    var (a, fixed) = (1, [1]);
    let b = 1;
    bump(a);
    bump(1);
    bump(&b);
    b.bump();
    show(&a);
    fixed.len().bump();
    let _ = || a.bump();
    let _ = || bump(&a);
}",
    the_sign_stands_only_before_an_argument: "fn main() { var a = 1; let _ = &a; }",
    two_arguments_start_from_different_variables: "
fn swap(inout a: Int, inout b: Int) { (a, b) = (b, a); }
fn main() {
    var items = [1, 2];
    swap(&items[0], &items[1]);
    items[0].swap(&items[1]);
}",
    such_a_function_is_no_value_and_not_main: "
fn bump(inout n: Int) { n += 1; }
extern \"app\" fn outside(inout n: Int);
fn main(inout n: Int) {
    let _ = [1].map(bump);
}",
    only_a_result_must_be_used: "
fn next(inout n: Int) -> Int { n += 1; n }
fn check(inout n: Int) -> Result<Int, Text> { Ok(next(&n)) }
fn main() -> Result<(), Text> {
    var (n, items) = (1, [1]);
    next(&n);
    items.pop_last().unwrap();
    check(&n)?;
    check(&n);
    Ok(())
}",
}
