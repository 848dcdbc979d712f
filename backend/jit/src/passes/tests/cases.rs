//! For each pass, programs in which it fires, and near misses in which it must not.
//!
//! A case names the pass, the arguments that give the shapes, and a program in the IR's text form.

use ribo_ir::Data;

use super::{assert_does_not_fire, effect_of, runs_of};
use crate::mir::Mode;

/// The MIR before and after the pass is a snapshot.
macro_rules! fires {
    ($($test:ident: $pass:literal $($metered:ident)? ($($arg:expr),*) $program:literal;)*) => {
        const FIRING: &[&str] = &[$($pass),*];

        $(#[test]
        fn $test() {
            let mode = Mode { $($metered: true,)? ..Mode::default() };
            insta::assert_snapshot!(effect_of($pass, mode, $program, &[$($arg.into()),*]));
        })*
    };
}

/// The pass changes nothing, or with `keeps`, leaves the instructions that hold a text.
macro_rules! does_not_fire {
    ($($test:ident: $pass:literal $(keeps $kept:literal)? ($($arg:expr),*) $program:literal;)*) => {
        const NOT_FIRING: &[&str] = &[$($pass),*];

        $(#[test]
        fn $test() {
            assert_does_not_fire($pass, None$(.or(Some($kept)))?, $program, &[$($arg.into()),*]);
        })*
    };
}

#[test]
fn every_pass_has_a_case_of_each_kind() {
    let runs = runs_of(Mode::default(), "root = fn(n) => n;", &[1.into()]);
    for pass in runs.iter().map(|run| &*run.pass).filter(|&pass| pass != "specialise") {
        assert!(FIRING.contains(&pass) && NOT_FIRING.contains(&pass), "{pass} lacks a case");
    }
}

fn ints() -> Data {
    Data::array([1, 2])
}

fn rows() -> Data {
    Data::array([Data::array([0.5])])
}

fires! {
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

    a_record_carried_by_a_loop_becomes_its_fields: "scalar_replacement" (1) r#"
fn walk(n, p) = if n then @walk(n: n - 1, p: new "app/p" {x: p.y, y: p.x + p.y}) else p.x;
root = fn(n) => @walk(n: n, p: new "app/p" {x: 0, y: 1});"#;

    a_short_circuit_becomes_two_branches: "thread_jumps" (1, 2) "
root = fn(a, b) => if (if a < b then b < 9 else false) then a else b;";

    a_fresh_pair_is_returned_in_registers: "flatten_results" (1) r#"
fn pair(n) = if n then (let p = @pair(n: n - 1) in new "app/p" {x: p.y, y: p.x * p.y + p.x * n + p.y * n + p.x % 7 + p.y % 9}) else new "app/p" {x: 0, y: 1};
root = fn(n) => @pair(n: n).x;"#;

    an_interpolation_is_one_concatenation: "merge_concats" ("a", 1) r#"
fn cat(a, b) = (call "ribo/text" concat(left: a, right: b)).value;
root = fn(name, n) => @cat(a: @cat(a: name, b: ": "), b: (call "ribo/text" format(value: n, spec: "")).value);"#;

    a_struct_that_is_made_for_a_call_is_passed_as_its_fields: "flatten_params" (1) r#"
fn walk(p, n) = if n then p.x * @walk(p: new "app/p" {x: p.y, y: n}, n: n - 1) else p.y;
root = fn(n) => @walk(p: new "app/p" {x: n, y: 2}, n: n) + 1;"#;

    a_short_loop_over_a_table_is_unrolled: "unroll" (1) "
fn weigh(i, t) = if i < 3 then @weigh(i: i + 1, t: t * [5, 7, 11][i] + 1) else t;
fn again(n, t) = if n > 0 then @again(n: n - 1, t: @weigh(i: 0, t: t)) else t;
root = fn(n) => @again(n: n, t: 1);";

    a_slice_that_is_only_read_is_not_made: "forward_slices" (ints(), 0) r#"
root = fn(xs, i) => (call "ribo/array" slice(array: xs, from: 1, to: length(xs))).value[i];"#;

    a_recursion_over_the_rest_of_an_array_makes_no_slice: "flatten_slices" (ints()) r#"
fn sum(xs) = if length(xs) then xs[0] - @sum(xs: (call "ribo/array" slice(array: xs, from: 1, to: length(xs))).value) else 0;
root = fn(xs) => 1 + @sum(xs: xs);"#;

    an_element_that_is_sliced_off_keeps_its_count: "retain_release" (rows()) r#"
root = fn(m) => let first = m[0], rest = (call "ribo/array" slice(array: m, from: 1, to: length(m))).value in
  new "app/p" {first: first, rest: rest};"#;

    a_parent_is_made_unique_before_its_part_is_taken: "hoist_unique" (rows(), 0) "
root = fn(m, i) => let row = m[i], longer = builtin concat(collections:
    builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: row), index: 1, value: [2.5])) in
  builtin assoc(collection: m, index: i, value: longer);";

    a_new_record_may_overwrite_the_one_that_it_replaces: "lower_updates" (1, 0) r#"
root = fn(n, i) => let ps = builtin map(collection: builtin range(n: n), fn: fn(x) => new "app/p" {x: x, s: ""}) in
  builtin assoc(collection: ps, index: i, value: new "app/p" {x: n, s: ""});"#;

    a_field_is_read_before_its_array_is_updated: "hoist_loads" (1, 0) r#"
root = fn(n, i) => let ps = builtin map(collection: builtin range(n: n), fn: fn(x) => new "app/p" {x: x, s: "", t: ""}), old = ps[i],
  qs = builtin assoc(collection: ps, index: 0, value: new "app/p" {x: n, s: "", t: ""}) in qs[1].x + old.x;"#;

    an_array_of_structs_holds_their_fields: "simplify" (1, 0) r#"
root = fn(n, i) => builtin map(collection: builtin range(n: n), fn: fn(x) => new "app/p" {x: x, y: 0.5})[i].y;"#;

    a_field_of_a_row_is_loaded_where_it_is_needed: "sink_loads" (1) r#"
fn sum(ps, i, t) = if i < length(ps) then (let p = ps[i] in @sum(ps: ps, i: i + 1, t: if p.x > 9 then t * p.y + p.z else t)) else t;
root = fn(n) => @sum(ps: builtin map(collection: builtin range(n: n), fn: fn(x) => new "app/p" {x: x, y: n, z: 2}), i: 0, t: 1);"#;

    a_variant_that_is_copied_or_compared_stays_a_code: "simplify" (1, 0) r#"
fn variant(k) = if k then new "app/e" {`$variant`: "A"} else new "app/e" {`$variant`: "B"};
root = fn(n, i) => let es = builtin map(collection: builtin range(n: n), fn: @variant),
  e = es[i], fs = builtin assoc(collection: es, index: 0, value: e) in fs[1] == fs[2];"#;

    a_queue_of_variants_has_a_word_for_each: "simplify" (1, 0) r#"
fn variant(k) = if k then new "app/e" {`$variant`: "A"} else new "app/e" {`$variant`: "B"};
root = fn(n, i) => let es = builtin map(collection: builtin range(n: n), fn: @variant) in
  (call "ribo/array" slice(array: es, from: 1, to: n)).value[i].`$variant` == "A";"#;

    the_lesser_of_two_is_stored_after_the_branch: "merge_tails" (ints(), 1, 2) "
root = fn(xs, a, b) => (if a < b then builtin assoc(collection: xs, index: 0, value: a) else builtin assoc(collection: xs, index: 0, value: b))[1];";

    a_counted_loop_gets_the_room_for_what_it_pushes: "reserve" (1) "
fn fill(xs, i, n) = if i < n then @fill(xs: builtin concat(collections:
    builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: xs), index: 1, value:
    builtin assoc(collection: [null], index: 0, value: i))), i: i + 1, n: n) else xs;
root = fn(n) => @fill(xs: [], i: 0, n: n);";

    a_variant_without_fields_is_told_by_its_address: "bare_variants" (1) r#"
fn variant(k) = if k then new "app/e" {`$variant`: "A", s: "a", t: "a"} else new "app/e" {`$variant`: "B"};
root = fn(i) => if builtin map(collection: builtin range(n: 20), fn: @variant)[i].`$variant` == "B" then 0.5 else 1.5;"#;

    rotations_of_32_bits_share_their_first_part: "simplify" (1) r#"
fn or(a, b) = (call "ribo/bits" or(left: a, right: b)).value;
fn turn(x, n) = @or(a: (call "ribo/bits" shr(left: x, right: n)).value, b: (call "ribo/bits" shl(left: x, right: 32 - n)).value);
root = fn(x) => (call "ribo/bits" and(left: @or(a: @turn(x: x, n: 7), b: @turn(x: x, n: 18)), right: 4294967295)).value;"#;

    a_row_that_is_pushed_to_stays_in_its_table: "keep_in_place" (rows(), 0) "
root = fn(m, i) => let row = m[i], longer = builtin concat(collections:
    builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: row), index: 1, value: [2.5])) in
  builtin assoc(collection: m, index: i, value: longer);";

    the_bytes_of_a_text_are_found_before_the_loop: "licm" ("text") r#"
fn sum(s, i, t) = if i < 9 then @sum(s: s, i: i + t, t: (call "ribo/text" byte(text: s, index: i)).value) else t;
root = fn(s) => @sum(s: s, i: 0, t: 1);"#;

    a_record_is_made_only_where_it_is_used: "sink" (1) r#"
root = fn(n) => let p = new "app/p" {x: n} in if n then p else new "app/none" {};"#;

    a_message_and_a_dict_are_made_only_where_they_are_used: "sink" (1) r#"
root = fn(n) => let empty = call "ribo/dict" new(),
  message = call "ribo/text" concat(left: "no ", right: call "ribo/text" format(value: n, spec: "").value).value in
  if n then 0 else new "app/failure" {message: message, details: empty};"#;

    a_test_of_a_variant_without_fields_is_threaded: "thread_jumps" (1) r#"
fn variant(k) = if k then new "app/e" {`$variant`: "A"} else new "app/e" {`$variant`: "B"};
root = fn(i) => let xs = builtin map(collection: builtin range(n: 20), fn: @variant),
  x = if i < 0 then @variant(k: 1) else xs[i] in
  if x.`$variant` == "A" then i * 3 else i * 5;"#;

    a_replaced_value_leaves_the_slots_of_a_dict_as_they_are: "simplify" (1) r#"
fn put(d, k, v) = call "ribo/dict" insert(dict: d, key: k, value: v);
fn bump(d, k) = @put(d: d, k: k, v: call "ribo/dict" get(dict: d, key: k).value + 1);
root = fn(n) => @bump(d: @bump(d: @put(d: call "ribo/dict" new(), k: 1, v: 1), k: n), k: n);"#;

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

    nested_updates_become_one_with_a_path: "reuse" (rows(), 0) "
root = fn(m, i) => let row = m[i], new_row = builtin assoc(collection: row, index: 0, value: 1.5) in
  builtin assoc(collection: m, index: i, value: new_row);";

    a_part_that_is_replaced_is_taken_out: "ownership" (rows(), 0) "
root = fn(m, i) => let row = m[i], longer = builtin concat(collections:
    builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: row), index: 1, value: [2.5])) in
  builtin assoc(collection: m, index: i, value: longer);";

    only_the_first_store_tests_for_uniqueness: "lower_updates" (ints()) "
root = fn(xs) => let ys = builtin assoc(collection: xs, index: 0, value: 7) in builtin assoc(collection: ys, index: 1, value: 8);";

    a_stored_element_is_not_loaded_again: "redundant_loads" (ints(), 0, 0) "
root = fn(xs, i, v) => let ys = builtin assoc(collection: xs, index: i, value: v) in ys[i];";

    a_loop_gets_a_copy_without_checks: "version_loops" (ints(), 1) "
fn fill(xs, i, n) = if i < n then @fill(xs: builtin assoc(collection: xs, index: i, value: i), i: i + 2, n: n) else xs;
root = fn(xs, n) => @fill(xs: xs, i: 0, n: n);";

    a_small_branch_becomes_a_selection_with_its_steps: "if_convert" counts_steps (1) "
root = fn(n) => (if n % 2 == 0 then n + 1 else 3 * n + 1) * 5;";

    tests_of_loaded_data_become_straight_line_code: "predicate" counts_steps (ints()) "
fn sum(xs, i, t) = if i < length(xs) then let x = xs[i], y = x as float in
  @sum(xs: xs, i: i + 1, t: t + (if (if x > 2 then x < 9 else false) then y * 0.5 else y)) else t;
root = fn(xs) => @sum(xs: xs, i: 0, t: 0.0);";

    a_chain_of_tests_becomes_a_switch: "switches" counts_steps (1) "
root = fn(n) => if n == 0 then 0.5 else if n == 1 then 1.5 else if n == 2 then 2.5 else if n == 3 then 3.5
  else if n == 5 then 4.5 else if n == 6 then 5.5 else 6.5;";

    a_sum_is_taken_two_lanes_at_a_time: "vectorise" (ints()) "
fn sum(xs, i, t) = if i < length(xs) then @sum(xs: xs, i: i + 1, t: t + xs[i]) else t;
root = fn(xs) => @sum(xs: xs, i: 0, t: 0);";

    a_swap_changes_no_count: "retain_release" (rows(), 0, 0) "
root = fn(m, i, j) => let a = m[i], b = m[j], half = builtin assoc(collection: m, index: i, value: b) in
  builtin assoc(collection: half, index: j, value: a);";

    a_swap_after_a_comparison_loads_neither_element_again: "redundant_loads" (rows(), 0, 0) "
root = fn(m, i, j) => if length(m[i]) < length(m[j]) then (let a = m[i], b = m[j],
  half = builtin assoc(collection: m, index: i, value: b) in builtin assoc(collection: half, index: j, value: a)) else m;";

    an_invariant_product_leaves_its_loop: "licm" (1, 2) "
fn step(n, a) = if n < 1000 then @step(n: n + a * a, a: a) else n;
root = @step;";

    an_inner_loop_gets_its_own_copies: "split_live_ranges" (0.5, 2) "
fn scale(x, n) = if n > 0 then @scale(x: x * 1.5, n: n - 1) else x;
root = @scale;";

    quotients_are_found_in_pairs_and_summed_in_order: "vectorise" (1) "
fn harmonic(i, n, t) = if i <= n then @harmonic(i: i + 1, n: n, t: t + 1.0 / i) else t;
root = fn(n) => @harmonic(i: 1, n: n, t: 0.0);";

    a_loop_tests_at_its_bottom: "rotate" (1) "
fn halve(n, t) = if n > 1 then @halve(n: n - t, t: t * 3) else t;
root = fn(n) => @halve(n: n, t: 1);";
}

does_not_fire! {
    a_row_is_loaded_before_its_array_is_updated: "sink_loads" (1) r#"
fn sum(ps, i, t) = if i < length(ps) then (let p = ps[i], qs = builtin assoc(collection: ps, index: 0, value: new "app/p" {x: t, y: t, z: t}) in
  @sum(ps: qs, i: i + 1, t: if p.x > 9 then t * p.y + p.z else t)) else t;
root = fn(n) => @sum(ps: builtin map(collection: builtin range(n: n), fn: fn(x) => new "app/p" {x: x, y: n, z: 2}), i: 0, t: 1);"#;

    an_array_that_comes_with_elements_gets_no_room_in_advance: "reserve" (ints(), 1) "
fn fill(xs, i, n) = if i < n then @fill(xs: builtin concat(collections:
    builtin assoc(collection: builtin assoc(collection: [null, null], index: 0, value: xs), index: 1, value:
    builtin assoc(collection: [null], index: 0, value: i))), i: i + 1, n: n) else xs;
root = fn(xs, n) => @fill(xs: xs, i: 0, n: n);";

    what_is_not_compared_is_stored_on_each_side: "merge_tails" (ints(), 1, 2) "
root = fn(xs, a, b) => (if a < 9 then builtin assoc(collection: xs, index: 0, value: a) else builtin assoc(collection: xs, index: 0, value: b))[1];";

    a_variant_with_fields_is_told_by_its_stamp: "bare_variants" (1) r#"
fn variant(k) = if k then new "app/e" {`$variant`: "A", s: "a", t: "a"} else new "app/e" {`$variant`: "B", t: "b"};
root = fn(i) => if builtin map(collection: builtin range(n: 20), fn: @variant)[i].`$variant` == "B" then 0.5 else 1.5;"#;

    an_empty_text_that_is_stored_and_replaced_is_no_hole: "keep_in_place" (Data::array(["a"]), 0) r#"
root = fn(xs, i) => let ys = builtin assoc(collection: xs, index: i, value: "") in builtin assoc(collection: ys, index: i, value: "b");"#;

    a_text_that_is_used_twice_is_made_once: "merge_concats" ("a") r#"
fn cat(a, b) = (call "ribo/text" concat(left: a, right: b)).value;
root = fn(name) => let twice = @cat(a: name, b: "!") in @cat(a: twice, b: twice);"#;

    adding_zero_to_a_float_stays_for_the_sake_of_minus_zero: "simplify" keeps "float.add" (0.5) "
root = fn(x) => x + 0.0;";

    two_loads_of_one_reference_stay_apart: "simplify" keeps "array = load[]" (rows(), 0) "
root = fn(m, i) => let a = m[i], b = m[i] in a == b;";

    a_recursive_function_is_not_inlined: "inline" keeps "mul" (1) "
fn factorial(n) = if n then n * @factorial(n: n - 1) else 1;
root = fn(n) => @factorial(n: n) + 1;";

    a_call_that_is_not_in_tail_position_is_no_loop: "tail_calls" (1) "
fn count(n) = if n > 0 then 1 + @count(n: n - 2) else n;
root = @count;";

    mutual_recursion_through_a_loop_is_not_unrolled: "unroll_recursion" (1) "
fn even(n) = if n then @odd(n: n - 1) else true;
fn odd(n) = if n then @even(n: n - 1) else false;
root = @even;";

    a_record_that_each_iteration_stores_stays_whole: "scalar_replacement" (Data::array([1]), 1) r#"
fn walk(n, p, xs) = if n then @walk(n: n - 1, p: new "app/p" {x: p.x + 1}, xs: builtin assoc(collection: xs, index: 0, value: p)) else xs;
root = fn(xs, n) => @walk(n: n, p: new "app/p" {x: 0}, xs: xs);"#;

    a_test_that_no_jump_decides_is_not_threaded: "thread_jumps" (1, 2) "
root = fn(a, b) => let m = if a < b then a * 3 else b * 5 in if m < 9 then m * a else m * b;";

    a_pair_that_its_caller_keeps_is_returned_whole: "flatten_results" (1) r#"
fn pair(n) = if n then (let p = @pair(n: n - 1) in new "app/p" {x: p.y, y: p.x * p.y + n}) else new "app/p" {x: 0, y: 1};
root = fn(n) => let p = @pair(n: n) in new "app/box" {p: p, x: p.x};"#;

    a_struct_that_its_callee_stores_is_passed_whole: "flatten_params" (1) r#"
fn chain(p, n) = if n then new "app/link" {p: p, x: p.x, rest: @chain(p: p, n: n - 1)} else new "app/end" {};
root = fn(n) => new "app/box" {all: @chain(p: new "app/p" {x: n}, n: n)};"#;

    a_long_loop_is_not_unrolled: "unroll" (1) "
fn weigh(i, t) = if i < 30 then @weigh(i: i + 1, t: t * 5 + i) else t;
fn again(n, t) = if n > 0 then @again(n: n - 1, t: @weigh(i: 0, t: t)) else t;
root = fn(n) => @again(n: n, t: 1);";

    a_slice_is_made_if_its_array_is_updated_before_it_is_read: "forward_slices" (ints(), 0) r#"
root = fn(xs, i) => let rest = (call "ribo/array" slice(array: xs, from: 1, to: length(xs))).value,
  ys = builtin assoc(collection: xs, index: i, value: 7) in ys[0] + rest[i];"#;

    a_slice_that_is_returned_is_made: "flatten_slices" (ints()) r#"
fn last(xs) = if length(xs) > 1 then builtin assoc(index: 0, value: 7, collection: @last(xs: (call "ribo/array" slice(array: xs, from: 1, to: length(xs))).value)) else xs;
root = fn(xs) => length(@last(xs: xs));"#;

    a_parent_that_is_not_updated_is_not_copied: "hoist_unique" (rows(), 0) "
root = fn(m, i) => builtin assoc(collection: m[i], index: 0, value: 1.5);";

    a_record_that_is_needed_whole_is_not_read_early: "hoist_loads" (1, 0) r#"
root = fn(n, i) => let ps = builtin map(collection: builtin range(n: n), fn: fn(x) => new "app/p" {x: x}), old = ps[i],
  qs = builtin assoc(collection: ps, index: 0, value: new "app/p" {x: n}) in new "app/both" {all: qs, x: old.x, old: old};"#;

    a_record_does_not_sink_into_a_loop: "sink" (ints(), 1) r#"
fn fill(xs, i, p) = if i then @fill(xs: builtin assoc(collection: xs, index: i, value: p), i: i - 1, p: p) else xs;
root = fn(xs, n) => @fill(xs: xs, i: n, p: new "app/p" {x: n});"#;

    a_message_with_two_uses_is_made_once: "sink" keeps "text_concat" ("a", ints(), 1) r#"
fn keep(xs, test, x) = if test then builtin assoc(collection: xs, index: 0, value: x) else xs;
root = fn(text, xs, n) => let message = call "ribo/text" concat(left: "no ", right: text).value in
  @keep(xs: @keep(xs: xs, test: n > 1, x: message), test: n % 2, x: message);"#;

    an_append_does_not_sink: "sink" ("a", 1) r#"
root = fn(text, n) => let longer = call "ribo/text" concat(left: text, right: "!").value in if n then 0 else longer;"#;

    a_loop_to_another_limit_keeps_its_bounds_check: "ranges" (ints(), 1) "
fn sum(xs, i, n, t) = if i < n then @sum(xs: xs, i: i + 1, n: n, t: t + xs[i]) else t;
root = fn(xs, n) => @sum(xs: xs, i: 0, n: n, t: 0);";

    a_row_that_goes_to_another_index_is_no_update_with_a_path: "reuse" (rows(), 0, 0) "
root = fn(m, i, j) => let row = m[i], new_row = builtin assoc(collection: row, index: 0, value: 1.5) in
  builtin assoc(collection: m, index: j, value: new_row);";

    a_part_that_stays_in_its_parent_is_not_taken_out: "ownership" keeps "load[]" (rows(), 0, 0) "
root = fn(m, i, j) => let row = m[i], new_row = builtin assoc(collection: row, index: 0, value: 1.5) in
  builtin assoc(collection: m, index: j, value: new_row);";

    reading_needs_no_test_for_uniqueness: "lower_updates" (rows(), 0) "
root = fn(m, i) => m[i][0];";

    a_store_that_may_alias_keeps_the_load_after_it: "redundant_loads" (ints(), 0, 0) "
root = fn(xs, i, j) => let ys = builtin assoc(collection: xs, index: i, value: 7),
  zs = builtin assoc(collection: ys, index: j, value: 8) in zs[i];";

    a_retain_stays_across_a_test_for_uniqueness: "retain_release" keeps "retain" (ints()) "
root = fn(xs) => let ys = builtin assoc(collection: xs, index: 0, value: 7) in xs[0] + ys[1];";

    an_index_from_the_data_gets_no_loop_without_checks: "version_loops" (ints()) "
fn sum(xs, i, t) = if i < length(xs) then @sum(xs: xs, i: i + 1, t: t + xs[xs[i]]) else t;
root = fn(xs) => @sum(xs: xs, i: 0, t: 0);";

    a_side_that_may_fail_stays_behind_its_branch: "if_convert" (ints(), 1) "
root = fn(xs, i) => (if i < 9 then xs[i] else 0) * 5;";

    what_the_next_iteration_waits_for_keeps_its_branch: "predicate" (ints()) "
fn scale(xs, i, t) = if i < length(xs) then @scale(xs: xs, i: i + 1, t: (if xs[i] > 2 then t * 0.5 else t) + 1.0) else t;
root = fn(xs) => @scale(xs: xs, i: 0, t: 0.0);";

    a_short_chain_of_tests_is_no_switch: "switches" (1) "
root = fn(n) => if n == 0 then 0.5 else if n == 1 then 1.5 else if n == 2 then 2.5 else 3.5;";

    a_product_that_changes_stays_in_its_loop: "licm" (1, 2) "
fn step(n, a) = if n < 1000 then @step(n: n + n * a, a: a) else n;
root = @step;";

    a_loop_that_reads_what_it_has_just_stored_is_not_vectorised: "vectorise" (ints(), 1) "
fn spread(xs, i, n) = if i < n then @spread(xs: builtin assoc(collection: xs, index: i + 1, value: xs[i]), i: i + 1, n: n) else xs;
root = fn(xs, n) => @spread(xs: xs, i: 0, n: n);";

    a_loop_that_tests_at_its_bottom_already_is_not_rotated: "rotate" (1) "
fn triple(n) = let m = n * 3 in if m < 1000 then @triple(n: m) else m;
root = @triple;";

    a_loop_that_calls_out_gets_no_copies: "split_live_ranges" (1, 2) "
fn count(n, k, t) = if n > 0 then @count(n: n - 1, k: k, t: t + builtin range(n: k)[n]) else t;
root = fn(n, k) => @count(n: n, k: k, t: 0);";
}
