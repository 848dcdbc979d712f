//! Iterators as the arguments for streams.

use std::sync::atomic::{AtomicUsize, Ordering};

use ribo::{Error, Limits, Stream};
use serde::Serialize;

use crate::{code, compile, load_ir, message, on_every_tier};

const SOURCE: &str = "
    pub struct Order { customer: Text, cents: Int }
    pub fn total(orders: Stream<Order>) -> Int { orders.map(|order| order.cents).sum() }
    pub fn firsts(a: Stream<Int>, count: Int, b: Stream<Int>) -> Stream<Int> {
        let offset = a.take(count).sum();
        b.take(count).map(|n| n + offset)
    }
    pub fn length(items: [Int]) -> Int { items.len() }";

#[derive(Serialize)]
struct Order<'a> {
    customer: &'a str,
    cents: i64,
}

#[test]
fn a_script_takes_only_the_items_that_it_needs() {
    on_every_tier(|engine| {
        let (script, taken) = (compile(&engine, SOURCE), AtomicUsize::new(0));
        let counted = (10..).inspect(|_| _ = taken.fetch_add(1, Ordering::Relaxed));
        let result: Vec<i64> = script.call("firsts", (Stream(1..), 3, Stream(counted))).unwrap();
        assert_eq!((result, taken.into_inner()), (vec![16, 17, 18], 3));
    });
}

#[test]
fn items_are_not_kept() {
    on_every_tier(|engine| {
        let (script, customer) = (compile(&engine, SOURCE), "x".repeat(1000));
        let limits = Limits { memory: Some(1 << 20), ..Limits::default() };
        let orders = Stream((1..=5_000).map(|cents| Order { customer: &customer, cents }));
        let total = script.function("total").unwrap().with_limits(limits).call::<i64>(orders);
        assert_eq!(total.unwrap(), 12_502_500);
    });
}

#[test]
fn sequences_and_iterators_stand_for_each_other() {
    on_every_tier(|engine| {
        let script = compile(&engine, SOURCE);
        assert_eq!(
            script.call::<Vec<i64>>("firsts", (vec![1, 2], 5, Stream(0..2))).unwrap(),
            [3, 4]
        );
        assert_eq!(script.call::<i64>("length", Stream(0..4)).unwrap(), 4);
    });
}

#[test]
fn a_bad_item_or_a_panic_ends_the_call() {
    on_every_tier(|engine| {
        let script = compile(&engine, SOURCE);
        let refused = script.call::<Vec<i64>>("firsts", (Stream([1.0, 2.5].into_iter()), 2, [0]));
        assert!(matches!(refused, Err(Error::Input(_))));
        assert_eq!(
            message(refused),
            "argument `a`, field `[1]`: expected an Int, found the number 2.5"
        );
        let broken = Stream((0..).map(|n: i64| if n < 1 { n } else { panic!("on purpose") }));
        assert_eq!(
            message(script.call::<Vec<i64>>("firsts", (broken, 2, [0]))),
            "the iterator for `a` panicked"
        );
    });
}

/// Native code relies on the descriptor for the shape of each element.
#[test]
fn raw_ir_cannot_take_elements_as_another_type() {
    on_every_tier(|engine| {
        let next = |element: &str| {
            let option = r#"{Option: {type: "ribo/Option", parameters: ["T"], variants: [["Some", [0]], ["None", []]]}}"#;
            let descriptor = format!(
                r#"{{parameters: [], result: ["named", "Option", "{element}"], definitions: {option}}}"#
            );
            let text = format!(
                r#"signature (items: [Int*]) -> Any;
                root = fn(items) => (call "ribo/stream" next(parameter: 0, descriptor: {descriptor})).value;"#
            );
            load_ir(&engine, &text).call::<Option<i64>>("main", Stream(7..))
        };
        assert_eq!(next("Int").unwrap(), Some(7));
        assert_eq!(code(next("Text")), "type_mismatch");
    });
}

/// Two variants of one name would have one class, but different fields.
#[test]
fn raw_ir_cannot_describe_an_enum_with_a_variant_twice() {
    on_every_tier(|engine| {
        let check = |second: &str| {
            let variants = format!(r#"[["A", ["Int"]], ["{second}", ["Text"]]]"#);
            let text = format!(
                r#"signature () -> Any;
                def &e = {{parameters: [], result: ["named", "E"], definitions: {{E: {{type: "app/E", parameters: [], variants: {variants}}}}}}};
                root = fn() => (call "ribo/data" check(value: {{A: 1}}, descriptor: &e, subject: "it")).value.0;"#
            );
            load_ir(&engine, &text).call::<i64>("main", ())
        };
        assert_eq!(check("B").unwrap(), 1);
        assert_eq!(code(check("A")), "type_mismatch");
    });
}
