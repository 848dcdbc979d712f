//! A stream is used once.

crate::snapshots! {
    a_stream_is_not_used_twice: "
fn twice(s: Stream<Int>) -> Int { s.sum() + s.sum() }
fn after_a_branch(s: Stream<Int>, c: Bool) -> Int { if c { print(s.sum()); } s.sum() }
fn through_a_copy(s: Stream<Int>) -> Int { let t = s; t.sum() + s.sum() }
fn in_its_own_loop(s: Stream<Int>) { for _ in s { print(s.sum()); } }
fn in_a_loop(s: Stream<Int>) { for _ in 0..2 { print(s.sum()); } }
fn before_continue(s: Stream<Int>, c: Bool) { loop { print(s.sum()); if c { continue; } break; } }
fn after_break(s: Stream<Int>) -> Int { loop { print(s.sum()); break; } s.sum() }
fn in_a_guard(s: Stream<Int>) -> Int { match 1 { _ if s.sum() > 0 => 1, _ => 2 } }
fn in_a_closure(s: Stream<Int>) -> [Int] { [1].map(|n| n + s.sum()) }",
    a_stream_is_not_kept: "
struct Holder { items: Stream<Int> }
const NUMBERS: Stream<Int> = [1].to_stream();
fn same<T>(value: T) -> T { value }
fn in_a_tuple(s: Stream<Int>) { let _ = (s, 1); }
fn in_an_option(s: Stream<Int>) -> Option<Stream<Int>> { Some(s) }
fn in_an_array(s: Stream<Int>) { let _ = [s]; }
fn in_a_stream(s: Stream<Int>) { let _ = s.map(|n| [n].to_stream()); }
fn as_anything(s: Stream<Int>) -> Int { same(s).sum() }
fn changed(inout s: Stream<Int>) { s = s.take(1); }",
    a_stream_is_not_data: r#"
extern "app" fn rows() -> Stream<Int>;
fn printed(s: Stream<Int>) { print(s); }
fn shown(s: Stream<Int>) -> Text { "${s}" }
fn compared(a: Stream<Int>, b: Stream<Int>) -> Bool { a == b }
fn sorted(s: Stream<Int>) -> [Int] { s.sort() }
fn main(s: Stream<fn() -> Int>) -> Int { s.len() }"#,
}

#[test]
fn each_path_may_use_it_once() {
    let source = "
pub fn either(s: Stream<Int>, c: Bool) -> Int { if c { s.sum() } else { s.count(|_| true) } }
pub fn early(s: Stream<Int>, c: Bool) -> Int { if c { return s.sum(); } s.take(1).sum() }
pub fn by_arm(s: Stream<Int>, n: Int) -> Stream<Int> { match n { 0 => s, _ => s.take(n) } }
pub fn renewed(var s: Stream<Int>) -> Int { for n in 0..3 { s = s.drop(n); } s.sum() }
pub fn last_turn(s: Stream<Int>) { for n in 0..3 { if n == 2 { print(s.sum()); break; } } }
pub fn each_turn(rows: [[Int]]) { for row in rows { let s = row.to_stream(); print(s.sum()); } }
pub fn stage(s: Stream<Int>, f: fn(Stream<Int>) -> Int) -> Int { f(s) }
pub fn passed(s: Stream<Int>) -> Int { stage(s, |own| own.sum()) }
pub fn unused(_s: Stream<Int>) {}";
    assert_eq!(crate::rendered(&crate::check(source)), "");
}

#[test]
fn the_right_side_of_a_lazy_operator_may_not_run() {
    for operator in ["&&", "||"] {
        for body in [
            "let n = s.sum(); if c OP { s = [n].to_stream(); true } {} s.sum()",
            "let n = s.sum(); if c OP { return n; } {} s.sum()",
            "if c OP s.sum() > 0 {} s.sum()",
        ] {
            let body = body.replace("OP", operator);
            let source = format!("pub fn f(var s: Stream<Int>, c: Bool) -> Int {{ {body} }}");
            let shown = crate::rendered(&crate::check(&source));
            assert!(shown.contains("the stream `s` is used twice"), "{body}: {shown}");
        }
    }
}
