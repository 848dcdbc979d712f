//! Text in, text out: a small program in the IR's text form, and its MIR before and after one pass.

use foldhash::HashMap;
use ribo_ir::Data;
use ribo_runtime::code::{Entry, Setting};
use ribo_runtime::platform::InMemory;
use ribo_runtime::value::Value;
use ribo_runtime::{Fault, Grants, Host, Limits, Machine, Meter, Request, Result, load_data};

use crate::Mode;
use crate::mir::FunctionId;
use crate::shape::Shapes;
use crate::specialise::specialise;

struct NoHost;

impl Host for NoHost {
    fn print(&mut self, _: &str) -> Result<()> {
        unreachable!("nothing is run")
    }

    fn dispatch(&mut self, _: Request<'_>, _: &mut Meter) -> Result<Value> {
        unreachable!("nothing is run")
    }
}

/// The program, then the last function that `pass` changed, before it and after the clean-up.
#[expect(unsafe_code, reason = "shapes are found from values, which need an evaluation")]
fn effect_of(pass: &str, mode: Mode, program: &str, args: &[Data]) -> String {
    let artifact = ribo_ir::text::parse("test.rir", program).unwrap();
    let root = artifact.program.root;
    let mut machine = Machine::new(
        Setting::new(vec![root], Grants::default()),
        std::sync::Arc::new(InMemory::default()),
    );
    let (mut latest, mut change, mut is_open) =
        (HashMap::<FunctionId, String>::default(), None, false);
    // SAFETY: the values are dropped as soon as their shapes are known.
    let (outcome, _) = unsafe {
        machine.evaluate(&artifact, &mut NoHost, Limits::default(), |evaluation| {
            let (mut shapes, function) = (
                Shapes::default(),
                evaluation.code.entry(&artifact, &Entry::call(root, args.len()))?,
            );
            let args = args
                .iter()
                .map(|arg| Ok(shapes.observe(&load_data(arg)?)))
                .collect::<Result<Vec<_>>>()?;
            let mut unit = specialise(evaluation, &mut shapes, mode, function, &args, false)?;
            super::optimise(&mut unit, &mut |unit, id, name| {
                let (after, before) =
                    (unit.show(id), latest.insert(id, unit.show(id)).unwrap_or_default());
                match &mut change {
                    _ if name == pass && after != before => change = Some((before, after)),
                    Some((_, shown)) if is_open && name == "simplify" => *shown = after,
                    _ => {}
                }
                is_open = name == pass;
            })
        })
    };
    outcome.unwrap_or_else(|fault: Fault| panic!("{fault}"));
    let (before, after) = change.unwrap_or_else(|| panic!("{pass} changed nothing"));
    format!("{}\n\n// before\n{before}\n// after {pass}\n{after}", program.trim())
}

macro_rules! passes {
    ($($test:ident: $pass:literal $($metered:ident)? ($($arg:expr),*) $program:literal;)*) => {$(
        #[test]
        fn $test() {
            let mode = Mode { $($metered: true,)? ..Mode::default() };
            insta::assert_snapshot!(effect_of($pass, mode, $program, &[$($arg.into()),*]));
        }
    )*};
}

fn ints() -> Data {
    Data::array([1, 2])
}

fn rows() -> Data {
    Data::array([Data::array([0.5])])
}

passes! {
    a_division_that_may_be_inexact_is_tagged: "simplify" (1) "root = fn(n) => (n - n % 2) / 2 + n / 3;";

    small_functions_are_inlined: "inline" (1) "
fn square(x) = x * x;
root = fn(n) => @square(x: n) + @square(x: n + 1);";

    a_tail_call_of_itself_is_a_loop: "tail_calls" counts_steps (1) "
fn count(n) = if n > 0 then @count(n: n - 2) else n;
root = @count;";

    recursion_is_unrolled_and_its_base_case_peeled: "unroll_recursion" (1) "
fn wide(n) = if n < 2 then n else @wide(n: n - 1) * @wide(n: n - 2) * @wide(n: n - 3) * @wide(n: n - 4) * @wide(n: n - 5) * @wide(n: n - 6) * @wide(n: n - 7);
root = @wide;";

    a_record_carried_by_a_loop_becomes_its_fields: "split_records" (1) r#"
fn walk(n, p) = if n then @walk(n: n - 1, p: new "app/p" {x: p.y, y: p.x + p.y}) else p.x;
root = fn(n) => @walk(n: n, p: new "app/p" {x: 0, y: 1});"#;

    a_short_circuit_becomes_two_branches: "thread_jumps" (1, 2) "
root = fn(a, b) => if (if a < b then b < 9 else false) then a else b;";

    a_fresh_pair_is_returned_in_registers: "flatten_results" (1) r#"
fn pair(n) = if n then (let p = @pair(n: n - 1) in new "app/p" {x: p.y, y: p.x * p.y + p.x * n + p.y * n + p.x % 7 + p.y % 9}) else new "app/p" {x: 0, y: 1};
root = fn(n) => @pair(n: n).x;"#;

    a_record_is_made_only_where_it_is_used: "sink" (1) r#"
root = fn(n) => let p = new "app/p" {x: n} in if n then p else new "app/none" {};"#;

    a_counted_loop_needs_no_bounds_check_and_no_sign: "ranges" (ints()) "
fn sum(xs, i, t) = if i < length(xs) then @sum(xs: xs, i: i + 1, t: t + xs[i] + i % 4) else t;
root = fn(xs) => @sum(xs: xs, i: 0, t: 0);";

    a_counter_and_an_index_need_no_overflow_check: "ranges" (ints()) "
fn count(xs, i, found) = if i < length(xs) then @count(xs: xs, i: i +! 1, found: if xs[i] then found +! 1 else found) else found *! 2;
root = fn(xs) => @count(xs: xs, i: 0, found: 0);";

    an_overflow_check_moves_to_the_ends_of_the_range: "version_loops" (1, 2) "
fn last(i, n, k, t) = if i < n then @last(i: i + 1, n: n, k: k, t: i +! k) else t;
root = fn(n, k) => @last(i: 0, n: n, k: k, t: 0);";

    a_side_that_may_overflow_keeps_its_branch_as_cold_code: "if_convert" (1, 2) "
root = fn(a, b) => (if a < b then a +! b else a) * 7;";

    nested_updates_become_one_with_a_path: "in_place" (rows(), 0) "
root = fn(m, i) => let row = m[i], new_row = builtin assoc(collection: row, index: 0, value: 1.5) in
  builtin assoc(collection: m, index: i, value: new_row);";

    a_part_that_is_replaced_is_taken_out: "ownership" (rows(), 0) "
root = fn(m, i) => let row = m[i], longer = builtin concat(collections:
    builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: row), index: 1, value: [2.5])) in
  builtin assoc(collection: m, index: i, value: longer);";

    only_the_first_store_tests_for_uniqueness: "stores" (ints()) "
root = fn(xs) => let ys = builtin assoc(collection: xs, index: 0, value: 7) in builtin assoc(collection: ys, index: 1, value: 8);";

    a_stored_element_is_not_loaded_again: "loads" (ints(), 0, 0) "
root = fn(xs, i, v) => let ys = builtin assoc(collection: xs, index: i, value: v) in ys[i];";

    a_loop_gets_a_copy_without_checks: "version_loops" (ints(), 1) "
fn fill(xs, i, n) = if i < n then @fill(xs: builtin assoc(collection: xs, index: i, value: i), i: i + 2, n: n) else xs;
root = fn(xs, n) => @fill(xs: xs, i: 0, n: n);";

    a_small_branch_becomes_a_selection_with_its_steps: "if_convert" counts_steps (1) "
root = fn(n) => (if n % 2 == 0 then n + 1 else 3 * n + 1) * 5;";

    a_chain_of_tests_becomes_a_switch: "switches" counts_steps (1) "
root = fn(n) => if n == 0 then 0.5 else if n == 1 then 1.5 else if n == 2 then 2.5 else if n == 3 then 3.5
  else if n == 5 then 4.5 else if n == 6 then 5.5 else 6.5;";

    a_sum_is_taken_two_lanes_at_a_time: "vectorise" (ints()) "
fn sum(xs, i, t) = if i < length(xs) then @sum(xs: xs, i: i + 1, t: t + xs[i]) else t;
root = fn(xs) => @sum(xs: xs, i: 0, t: 0);";

    a_swap_changes_no_count: "counts" (rows(), 0, 0) "
root = fn(m, i, j) => let a = m[i], b = m[j], half = builtin assoc(collection: m, index: i, value: b) in
  builtin assoc(collection: half, index: j, value: a);";

    an_invariant_product_leaves_its_loop: "hoist" (1, 2) "
fn step(n, a) = if n < 1000 then @step(n: n + a * a, a: a) else n;
root = @step;";

    an_inner_loop_gets_its_own_copies: "loop_copies" (0.5, 2) "
fn scale(x, n) = if n > 0 then @scale(x: x * 1.5, n: n - 1) else x;
root = @scale;";

    quotients_are_found_in_pairs_and_summed_in_order: "vectorise" (1) "
fn harmonic(i, n, t) = if i <= n then @harmonic(i: i + 1, n: n, t: t + 1.0 / i) else t;
root = fn(n) => @harmonic(i: 1, n: n, t: 0.0);";

    a_loop_tests_at_its_bottom: "rotate" (1) "
fn halve(n, t) = if n > 1 then @halve(n: n - t, t: t * 3) else t;
root = fn(n) => @halve(n: n, t: 1);";
}
