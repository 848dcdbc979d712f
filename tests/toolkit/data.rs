//! Records, tuples, arrays, dicts, texts and places.

use insta::assert_snapshot;
use ribo_ir::{Data, Entity};
use ribo_lower::Numeric::Int;
use ribo_lower::{Binary, Expr, Pattern, Place, Primitive, Record, Target, Variant};

use crate::harness::program;
use crate::shorthand::*;

#[test]
fn fields_run_as_written_and_the_base_last() {
    let moved = program(["n"], |module, [n]| {
        let (point, make) = (Record::new("app/Point", ["z", "y", "x"]), module.declare("make"));
        let fields = [("z", noisy(n)), ("y", noisy(2)), ("x", noisy(3))];
        module.define(make, [n], Expr::record(&point, fields));
        Expr::record_from(&point, [("y", noisy(0))], make.call([n.get()]))
    });
    assert_snapshot!(moved.listing());
    moved.prints([1], "0 1 2 3");
    let fields = Data::map([("x", 3.into()), ("y", 0.into()), ("z", 1.into())]);
    moved.gives([1], Entity::new("app/Point", fields).hash());
}

#[test]
fn a_tuple_is_built_only_if_it_leaves() {
    let parts = program(["a", "b"], |module, [a, b]| {
        let (split, [q, r]) = (module.declare("split"), locals(module, ["q", "r"]));
        module.define(split, [a, b], Expr::tuple([div(a, b), rem(a, b)]));
        let outer = Expr::tuple([split.call([a.get(), b.get()]), a.get()]);
        Expr::block([Expr::let_(Pattern::tuple([q, r]), outer.element(0))], sub(q, r))
    });
    assert_snapshot!(parts.listing());
    parts.gives([47, 10], -3);
}

#[test]
fn a_variant_carries_its_tag() {
    let some = program(["n"], |_, [n]| Expr::variant(&Variant::some(), [n.get()]));
    assert_snapshot!(some.listing());
    let fields = Data::map([("0", 1.into()), ("$variant", "Some".into())]);
    some.gives([1], Entity::new("ribo/Option", fields).hash());
}

#[test]
fn no_array_contains_a_failure() {
    let arrays = program(["n"], |_, [n]| {
        let joined = Expr::array([div(12, n), Expr::int(1)])
            .binary(Binary::JoinArrays, repeat(div(6, sub(n, 1)), 2));
        push(joined, div(3, sub(n, 2)))
    });
    assert_snapshot!(arrays.listing());
    arrays.gives([3], ints([4, 1, 3, 3, 3]));
    (0..3).for_each(|n| arrays.fails([n], "division_by_zero"));
}

#[test]
fn a_long_array_is_joined_from_pieces() {
    let long = program(["n"], |_, [n]| Expr::array((0..300).map(|i| add(n, i))));
    long.gives([5], ints(5..305));
}

#[test]
fn a_nested_place_runs_its_keys_once_and_before_the_right_side() {
    let nested = program(["rows", "i"], |module, [rows, i]| {
        let (grid, g) = (Record::new("app/Grid", ["rows", "id"]), module.local("g"));
        let cell =
            Place::from(g).index(Expr::int(0)).field(&grid, "rows").index(noisy(i)).index(noisy(1));
        let grids = Expr::array([Expr::record(&grid, [("rows", rows.get()), ("id", i.get())])]);
        let statements = [let_(g, grids), Expr::update(cell, Binary::Mul(Int), noisy(7))];
        Expr::block(statements, at(g, 0).field("rows").binary(Binary::JoinArrays, rows.get()))
    });
    assert_snapshot!(nested.listing());
    let args = |i: i64| [Data::array([ints([1, 2])]), i.into()];
    nested.gives(args(0), Data::array([ints([1, 14]), ints([1, 2])]));
    nested.prints(args(0), "0 1 7");
    nested.fails(args(1), "index_out_of_range");
}

#[test]
fn neighbouring_updates_of_one_element_store_it_once() {
    let moved = program(["i"], |module, [i]| {
        let (make, [points, old]) = (module.declare("make"), locals(module, ["points", "old"]));
        let point = Record::new("app/Point", ["x", "y", "z"]);
        let fields = [("x", 1), ("y", 2), ("z", 3)].map(|(name, n)| (name, Expr::int(n)));
        module.define(make, [i], repeat(Expr::record(&point, fields), 2));
        let scale = |name| {
            let place = Place::from(points).index(i.get()).field(&point, name);
            Expr::update(place, Binary::Mul(Int), Expr::int(10))
        };
        let statements = [
            let_(points, make.call([i.get()])),
            scale("x"),
            scale("y"),
            let_(old, points),
            scale("z"),
        ];
        let parts = [(points, "x"), (points, "y"), (points, "z"), (old, "z")];
        let total = parts.map(|(array, name)| at(array, i).field(name)).into_iter().reduce(add);
        Expr::block(statements, total.unwrap())
    });
    assert_snapshot!(moved.listing());
    moved.gives([1], 63);
    moved.fails([2], "index_out_of_range");
}

#[test]
fn parallel_assignment_reads_everything_before_it_writes() {
    let rotate = program(["a", "i"], |_, [a, i]| {
        let places = [
            Place::from(a).index(i.get()).into(),
            i.into(),
            Target::discard(),
            Place::from(a).index(add(i, 1)).into(),
        ];
        let values = Expr::tuple([at(a, add(i, 1)), Expr::int(9), Expr::unit(), at(a, i)]);
        Expr::block([Expr::assign(Target::tuple(places), values)], push(a, i))
    });
    assert_snapshot!(rotate.listing());
    rotate.gives([ints([1, 2, 3]), 1.into()], ints([1, 3, 2, 9]));
}

#[test]
fn a_dict_counts_without_building_options() {
    let tally = program(["items"], |module, [items]| {
        let [counts, item] = locals(module, ["counts", "item"]);
        let so_far = Expr::primitive(Primitive::DictGet, [counts.get(), item.get()]);
        let count = Expr::assign(
            Place::from(counts).key(item.get()),
            add(so_far.unwrap_or(&Variant::some(), Expr::int(0)), 1),
        );
        let statements = [
            let_(counts, Expr::primitive(Primitive::DictNew, [])),
            Expr::for_each(module.label(), item, items.get(), count),
            Expr::update(Place::from(counts).key(Expr::int(7)), Binary::Mul(Int), Expr::int(10)),
        ];
        Expr::block(statements, Expr::primitive(Primitive::DictValues, [counts.get()]))
    });
    assert_snapshot!(tally.listing());
    tally.gives([ints([7, 3, 7])], ints([20, 1]));
    tally.fails([ints([3])], "not_found");
}

#[test]
fn primitives_reach_their_handlers() {
    use Primitive::*;
    let texts = |parts: &[&str]| Data::array(parts.iter().copied());
    let cases: Vec<(Primitive, Vec<Data>, Data)> = vec![
        (Flatten, vec![Data::array([ints([1]), ints([2, 3])])], ints(1..4)),
        (ArraySlice, vec![ints(0..5), 1.into(), 3.into()], ints(1..3)),
        (ArrayInsert, vec![ints([0, 2]), 1.into(), 1.into()], ints(0..3)),
        (ArrayRemove, vec![ints([0, 7, 1]), 1.into()], ints(0..2)),
        (FloatAbs, vec![(-2.0).into()], 2.0.into()),
        (FloatSqrt, vec![9.0.into()], 3.0.into()),
        (FloatFloor, vec![1.5.into()], 1.0.into()),
        (FloatCeil, vec![1.2.into()], 2.0.into()),
        (FloatRound, vec![2.5.into()], 3.0.into()),
        (FloatExp, vec![0.0.into()], 1.0.into()),
        (FloatLn, vec![1.0.into()], 0.0.into()),
        (FloatSin, vec![0.0.into()], 0.0.into()),
        (FloatCos, vec![0.0.into()], 1.0.into()),
        (FloatPow, vec![2.0.into(), 3.0.into()], 8.0.into()),
        (FloatMin, vec![2.0.into(), 3.0.into()], 2.0.into()),
        (FloatMax, vec![2.0.into(), 3.0.into()], 3.0.into()),
        (TextLen, vec!["é".into()], 2.into()),
        (TextChars, vec!["aé".into()], texts(&["a", "é"])),
        (TextBytes, vec!["a".into()], ints([97])),
        (TextLines, vec!["a b\nc\n".into()], texts(&["a b", "c"])),
        (TextWords, vec![" a  b".into()], texts(&["a", "b"])),
        (TextTrim, vec![" a ".into()], "a".into()),
        (TextLower, vec!["aB".into()], "ab".into()),
        (TextUpper, vec!["aB".into()], "AB".into()),
        (TextQuote, vec!["a\n".into()], "\"a\\n\"".into()),
        (TextSlice, vec!["abc".into(), 1.into(), 2.into()], "b".into()),
        (TextSplit, vec!["a,,b".into(), ",".into()], texts(&["a", "", "b"])),
        (TextContains, vec!["abc".into(), "b".into()], true.into()),
        (TextStartsWith, vec!["abc".into(), "a".into()], true.into()),
        (TextEndsWith, vec!["abc".into(), "c".into()], true.into()),
        (TextReplace, vec!["aba".into(), "a".into(), "c".into()], "cbc".into()),
        (TextRepeat, vec!["ab".into(), 2.into()], "abab".into()),
        (TextJoin, vec![texts(&["a", "b"]), "-".into()], "a-b".into()),
        (Format, vec![1.5.into(), ".2".into()], "1.50".into()),
        (FormatUnsigned, vec![(-1).into(), "".into()], u64::MAX.to_string().into()),
    ];
    for (primitive, args, expected) in cases {
        let call = program(["args"], |_, [all]| {
            Expr::primitive(primitive, (0..args.len() as i64).map(|position| at(all, position)))
        });
        call.gives([Data::Array(args)], expected);
    }
}

#[test]
fn a_lookup_that_may_miss_gives_an_option() {
    let or_default = |module: &mut ribo_lower::Module, option: Expr| {
        let whole = module.local("whole");
        Expr::block([let_(whole, option)], whole.get().unwrap_or(&Variant::some(), Expr::int(-1)))
    };
    let get = program(["a", "i"], |module, [a, i]| {
        or_default(module, Expr::primitive(Primitive::ArrayGet, [a.get(), i.get()]))
    });
    assert_snapshot!(get.listing());
    for (index, expected) in [(-1, -1), (0, 5), (1, -1)] {
        get.gives([ints([5]), index.into()], expected);
    }
    let parse = program(["text"], |module, [text]| {
        let joined = Expr::join_texts([Expr::text("1"), text.get()]);
        or_default(module, Expr::primitive(Primitive::ParseInt, [joined]))
    });
    parse.gives(["2"], 12);
    parse.gives(["x"], -1);
}
