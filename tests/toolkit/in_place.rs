//! No stale copy of a value stays alive across its update, so no update copies.

use ribo_ir::{Data, MemoryRepository};
use ribo_lower::{
    Arm, Binary, Expr, Local, Module, Pattern, Place, Primitive, Record, Target, Variant,
};

use crate::harness::program;
use crate::shorthand::*;

const LENGTH: i64 = 20_000;
const TURNS: i64 = 100;

/// Runs `update` in a loop on a local that holds `wrap` of a long array, and bounds what it allocates.
#[track_caller]
fn assert_in_place(
    wrap: impl FnOnce(Expr) -> Expr,
    update: impl FnOnce(&mut Module, Local, Local) -> Expr,
) {
    let program = program(["n", "turns"], |module, [n, turns]| {
        let [value, i] = locals(module, ["value", "i"]);
        let update = update(module, value, i);
        let each = count_to(module, i, turns, update);
        let is_same = value.get().binary(Binary::Equal, Expr::unit());
        Expr::block([let_(value, wrap(range(n))), print(0), each, print(1)], is_same)
    });
    for run in program.run_in(MemoryRepository::default, &[LENGTH, TURNS].map(Data::from)) {
        assert_eq!(run.result, Ok(false.into()));
        let copies = (run.allocated[1] - run.allocated[0]) / (8 * LENGTH as u64);
        assert!(copies <= 6, "{copies} copies in\n{}", program.listing());
    }
}

fn bag() -> Record {
    Record::new("app/Bag", ["items", "count"])
}

fn in_bag(items: Expr) -> Expr {
    Expr::record(&bag(), [("items", items), ("count", Expr::int(0))])
}

fn in_array(row: Expr) -> Expr {
    Expr::array([row, Expr::array([Expr::int(0)])])
}

fn in_dict(items: Expr) -> Expr {
    Expr::primitive(
        Primitive::DictInsert,
        [Expr::primitive(Primitive::DictNew, []), Expr::int(0), items],
    )
}

fn dict_get(dict: Expr, key: Expr) -> Expr {
    Expr::primitive(Primitive::DictGet, [dict, key])
}

/// Zero, but not as far as a compiler knows.
fn zero(i: Local) -> Expr {
    div(i, TURNS)
}

#[test]
#[should_panic = "copies in"]
fn a_value_that_is_still_needed_is_copied() {
    assert_in_place(
        |array| array,
        |module, a, i| {
            let old = module.local("old");
            let store = Expr::assign(Place::from(a).index(i.get()), Expr::int(0));
            Expr::block([let_(old, a), store], at(old, i))
        },
    );
}

#[test]
fn bare() {
    let bare = |array| array;
    assert_in_place(bare, |_, a, i| {
        Expr::assign(Place::from(a).index(i.get()), add(at(a, 0), len(a)))
    });
    assert_in_place(bare, |_, a, i| Expr::assign(a, push(a, add(len(a), i))));
    assert_in_place(bare, |_, a, i| {
        Expr::update(a, Binary::JoinArrays, Expr::array([i.get(), i.get()]))
    });
}

#[test]
fn in_a_swap() {
    assert_in_place(
        |array| array,
        |_, a, i| {
            let places =
                Target::tuple([i.get(), add(i, 1)].map(|index| Place::from(a).index(index)));
            Expr::assign(places, Expr::tuple([at(a, add(i, 1)), at(a, i)]))
        },
    );
}

#[test]
fn when_an_earlier_read_is_used_later() {
    assert_in_place(
        |array| array,
        |module, a, i| {
            let before = module.local("before");
            let grow = Expr::assign(a, push(a, i));
            Expr::block(
                [let_(before, len(a)), grow],
                Expr::assign(Place::from(a).index(i.get()), before.get()),
            )
        },
    );
}

#[test]
fn in_a_branch_and_in_an_inner_loop_with_exits() {
    assert_in_place(
        |array| array,
        |module, a, i| {
            let (j, block) = (module.local("j"), module.label());
            let store = Expr::assign(Place::from(a).index(j.get()), i.get());
            let leave = Expr::if_then(eq(j, rem(i, 5)), Expr::break_(block, Expr::unit()));
            let inner =
                count_to(module, j, 3, Expr::block([Expr::if_then(lt(j, i), store)], leave));
            Expr::labelled(block, Expr::block([inner], Expr::assign(a, push(a, i))))
        },
    );
}

#[test]
fn in_a_field() {
    let items = |bag_local| Place::from(bag_local).field(&bag(), "items");
    assert_in_place(in_bag, |_, b, i| {
        Expr::assign(items(b).index(i.get()), len(b.get().field("items")))
    });
    assert_in_place(in_bag, |_, b, _| {
        Expr::assign(items(b), push(b.get().field("items"), b.get().field("count")))
    });
    assert_in_place(in_bag, |_, b, i| {
        Expr::assign(
            b,
            Expr::record_from(&bag(), [("items", push(b.get().field("items"), i))], b.get()),
        )
    });
}

#[test]
fn in_a_nested_array() {
    let row = |rows, i| Place::from(rows).index(zero(i));
    assert_in_place(in_array, |_, m, i| Expr::assign(row(m, i), push(at(m, zero(i)), i)));
    assert_in_place(in_array, |_, m, i| {
        Expr::assign(
            row(m, i).index(i.get()),
            add(at(at(m, zero(i)), 0), at(at(m, add(zero(i), 1)), 0)),
        )
    });
    assert_in_place(in_array, |_, m, i| {
        let larger = Expr::if_else(lt(at(at(m, zero(i)), i), 50), len(m), Expr::int(0));
        Expr::assign(row(m, i).index(i.get()), larger)
    });
}

#[test]
fn when_the_new_element_looks_at_the_container() {
    assert_in_place(in_array, |_, m, i| {
        Expr::assign(Place::from(m).index(zero(i)), push(at(m, zero(i)), len(at(m, rem(i, 2)))))
    });
    assert_in_place(in_bag, |module, b, i| {
        let size = module.declare("size");
        module.define(size, [b], len(b.get().field("items")));
        let longer = push(b.get().field("items"), add(size.call([b.get()]), i));
        Expr::assign(Place::from(b).field(&bag(), "items"), longer)
    });
}

#[test]
fn in_either_branch_of_the_right_side() {
    assert_in_place(
        |array| in_bag(in_array(array)),
        |_, b, i| {
            let row = || at(b.get().field("items"), 0);
            let longer = Expr::if_else(eq(rem(i, 2), 0), push(row(), i), push(row(), 0));
            Expr::assign(Place::from(b).field(&bag(), "items").index(Expr::int(0)), longer)
        },
    );
}

#[test]
fn twice_in_one_element() {
    assert_in_place(
        |array| Expr::array([in_bag(array)]),
        |module, bags, i| {
            let k = module.local("k");
            let part = |name| Place::from(bags).index(k.get()).field(&bag(), name);
            let store = Expr::assign(part("items").index(i.get()), i.get());
            let count = Expr::assign(part("count"), i.get());
            let append = Expr::assign(part("items"), push(at(bags, k).field("items"), i));
            Expr::block([let_(k, zero(i)), store.clone(), count.clone(), store, append], count)
        },
    );
}

#[test]
fn under_a_key_that_a_function_computes() {
    assert_in_place(in_array, |module, m, i| {
        let hash = module.declare("hash");
        module.define(hash, [i], zero(i));
        Expr::assign(
            Place::from(m).index(hash.call([i.get()])),
            push(at(m, hash.call([i.get()])), i),
        )
    });
}

#[test]
fn in_a_dict() {
    assert_in_place(in_dict, |_, d, i| {
        Expr::assign(Place::from(d).key(zero(i)).index(i.get()), i.get())
    });
    assert_in_place(in_dict, |module, d, i| {
        let items = module.local("items");
        let append = Expr::assign(Place::from(d).key(zero(i)), push(items, i));
        dict_get(d.get(), zero(i)).match_exhaustive([
            Arm::new(Pattern::variant(&Variant::some(), [items]), append),
            Arm::new(Pattern::wildcard(), Expr::unit()),
        ])
    });
}

#[test]
fn in_a_dict_in_a_field() {
    assert_in_place(
        |array| in_bag(in_dict(array)),
        |_, b, i| {
            let so_far = dict_get(b.get().field("items"), zero(i))
                .unwrap_or(&Variant::some(), Expr::array([]));
            Expr::assign(Place::from(b).field(&bag(), "items").key(zero(i)), push(so_far, i))
        },
    );
}

#[test]
fn through_a_call_that_returns_a_tuple() {
    assert_in_place(
        |array| array,
        |module, a, i| {
            let (grow, [count, rest]) = (module.declare("grow"), locals(module, ["count", "rest"]));
            module.define(grow, [a, i], Expr::tuple([len(a), push(a, i)]));
            let call = Expr::let_(Pattern::tuple([count, rest]), grow.call([a.get(), i.get()]));
            Expr::block([call], Expr::assign(a, push(rest, count)))
        },
    );
}
