//! Every kind of value crosses every boundary unchanged.

use std::collections::BTreeMap;

use ribo::Limits;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{code, compile, message, on_every_tier, with_the_tree};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Shop {
    name: String,
    id: u64,
    least: i64,
    rate: f64,
    is_open: bool,
    note: Option<String>,
    best: Option<(i64, Item)>,
    items: Vec<Item>,
    stock: BTreeMap<String, Vec<f64>>,
    shelves: BTreeMap<(i64, bool), Item>,
    empty: BTreeMap<i64, i64>,
    outcome: Result<(), String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Item {
    Gift,
    Wrapped(Box<Item>),
    Sized { width: u64, depth: f64 },
    Bundle(Vec<Item>, Tag),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Tag {
    text: String,
}

const TYPES: &str = "pub struct Shop {
    name: Text, id: UInt, least: Int, rate: Float, is_open: Bool, note: Option<Text>,
    best: Option<(Int, Item)>, items: [Item], stock: Dict<Text, [Float]>,
    shelves: Dict<(Int, Bool), Item>, empty: Dict<Int, Int>, outcome: Result<(), Text>,
}
pub enum Item { Gift, Wrapped(Item), Sized(UInt, Float), Bundle([Item], Tag) }
pub struct Tag { text: Text }";

#[test]
fn sets_and_variants_with_named_fields_meet_their_rust_counterparts() {
    let script = compile(
        &ribo::Engine::new().unwrap(),
        "pub enum Item { Gift, Sized(depth: Float, width: UInt) }
        pub fn grow(item: Item, sizes: Set<UInt>) -> (Item, Set<UInt>) {
            let Sized(width:, depth:) = item else { return (item, sizes); };
            (Sized(width: width + 1, depth:), sizes.insert(width))
        }
        pub fn take(inout items: [Int]) -> Option<Int> { items.pop_last() }",
    );
    let (sized, sizes) =
        (|width| Item::Sized { width, depth: 0.5 }, std::collections::BTreeSet::from([1_u64]));
    let grown: (Item, std::collections::BTreeSet<u64>) =
        script.call("grow", (sized(u64::MAX - 1), sizes)).unwrap();
    assert_eq!(grown, (sized(u64::MAX), [1, u64::MAX - 1].into()));
    assert!(script.call::<Option<i64>>("take", (vec![1],)).is_err());
}

#[test]
fn the_librarys_types_and_tagged_enums_cross_as_serde_has_them() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type", rename_all = "lowercase")]
    enum Event {
        Paid { amount: String, on: String, extra: Value },
        Void,
    }
    let script = compile(
        &ribo::Engine::new().unwrap(),
        r#"pub enum Event tagged "type" { Paid(amount: Decimal, day: Date as "on", extra: Json) as "paid", Void as "void" }
        pub fn later(events: [Event]) -> [Event] {
            events.map(|event| match event {
                Paid(amount:, day:, extra:) => Paid(amount: amount * 2, day: day.add_days(1), extra:),
                Void => Void,
            })
        }
        pub fn half(amount: Decimal) -> Decimal { amount / 2 }"#,
    );
    let paid = |amount: &str, on: &str| Event::Paid {
        amount: amount.into(),
        on: on.into(),
        extra: json!([null, {"a": 1.5}]),
    };
    let later: Vec<Event> =
        script.call("later", (vec![paid("1.50", "2026-01-31"), Event::Void],)).unwrap();
    assert_eq!(later, [paid("3.00", "2026-02-01"), Event::Void]);
    assert_eq!(script.call::<f64>("half", 0.3).unwrap(), 0.15);
}

fn shop() -> Shop {
    let sized = Item::Sized { width: u64::MAX - 1, depth: -0.5 };
    let bundle = Item::Bundle(vec![Item::Gift, sized.clone()], Tag { text: "é\n".into() });
    Shop {
        name: "Harbour Café".into(),
        id: u64::MAX,
        least: i64::MIN,
        rate: 1.0,
        is_open: true,
        note: None,
        best: Some((1, Item::Wrapped(Box::new(Item::Gift)))),
        items: vec![bundle, Item::Gift],
        stock: [("tea".into(), vec![1.5]), ("$variant".into(), vec![])].into(),
        shelves: [((1, false), sized)].into(),
        empty: BTreeMap::new(),
        outcome: Ok(()),
    }
}

#[test]
fn through_a_call_and_both_kinds_of_handler() {
    on_every_tier(|engine| {
        let script = compile(
            &engine,
            &format!(
                r#"{TYPES}
                extern "echo" fn reflect(shop: Shop) -> Shop;
                pub fn same(shop: Shop) -> Shop {{ shop }}
                pub fn echoed(shop: Shop) -> (Shop, Bool) {{ (reflect(shop), reflect(shop) == shop) }}"#
            ),
        );
        assert_eq!(script.call::<Shop>("same", &shop()).unwrap(), shop());
        engine.register("echo", "reflect", ["shop"], |shop: Shop| Ok(shop)).unwrap();
        assert_eq!(script.call::<(Shop, bool)>("echoed", &shop()).unwrap(), (shop(), true));
        let mirror = format!("{TYPES} pub fn reflect(shop: Shop) -> Shop {{ shop }}");
        engine.register_script("echo", &compile(&engine, &mirror)).unwrap();
        assert_eq!(script.call::<(Shop, bool)>("echoed", &shop()).unwrap(), (shop(), true));

        let plain: Value = script.call("same", &shop()).unwrap();
        assert_eq!(script.call::<Shop>("same", &plain).unwrap(), shop());
    });
}

#[test]
fn through_put_cells_store_and_get() {
    // Narrow grants too, under which each nested hash has to be accounted for.
    on_every_tier(|engine| {
        let engine = engine.allow_read("shop/*").allow_write("shop/*");
        let script = compile(
            &engine,
            &format!(
                r#"{TYPES}
                input shop: Shop at "shop/in";
                cell first: [Shop] at "shop/first" = [shop];
                cell second: Shop at "shop/second" = first[0];
                pub fn copy() {{ store("shop/in", Shop(name: "copy", ..second)); }}"#
            ),
        );
        engine.install(&script).unwrap();
        engine.put("shop/in", &shop()).unwrap();
        assert_eq!(engine.get::<Shop>("shop/in").unwrap(), shop());
        assert_eq!(engine.get::<Vec<Shop>>("shop/first").unwrap(), [shop()]);
        assert_eq!(engine.get::<Shop>("shop/second").unwrap(), shop());
        script.call::<()>("copy", ()).unwrap();
        for path in ["shop/in", "shop/second"] {
            assert_eq!(engine.get::<Shop>(path).unwrap(), Shop { name: "copy".into(), ..shop() });
        }
    });
}

#[test]
fn a_call_tells_nested_options_apart() {
    on_every_tier(|engine| {
        let script =
            compile(&engine, "pub fn same(x: Option<Option<()>>) -> Option<Option<()>> { x }");
        for value in [None, Some(None), Some(Some(()))] {
            assert_eq!(script.call::<Option<Option<()>>>("same", value).unwrap(), value);
        }
    });
}

#[test]
fn data_in_the_tree_is_matched_as_arguments_are() {
    with_the_tree(|engine| {
        let script = compile(
            &engine,
            r#"pub struct Row<T> { order_id: Int, price: Float, extra: Option<T>, by: Dict<Int, UInt> }
            input rows: [Row<Bool>] at "rows";
            fn main() -> Text { rows.to_text() }"#,
        );
        let read =
            |rows: Value| engine.put("rows", &rows).and_then(|_| script.call::<String>("main", ()));
        assert_eq!(
            read(json!([{"orderId": 1.0, "price": 2, "other": 0, "by": {"-3": 4}}])).unwrap(),
            "[Row(order_id: 1, price: 2.0, extra: None, by: {-3: 4})]"
        );
        for (row, expected) in [
            (json!({"price": 2, "by": {}}), "`[0].order_id`: it is missing; expected an Int"),
            (json!({"order_id": 1.5}), "`[0].order_id`: expected an Int, found the number 1.5"),
            (
                json!({"order_id": u64::MAX}),
                "`[0].order_id`: `18446744073709551615` is out of range for an Int",
            ),
            (
                json!({"order_id": 1, "price": 2, "extra": 1}),
                "`[0].extra`: expected `true` or `false`, found the number 1",
            ),
            (
                json!({"order_id": 1, "price": 2, "by": [[1, -1]]}),
                "`[0].by[0][1]`: `-1` is out of range for a UInt",
            ),
            (json!(null), "`[0]`: expected an object for `Row`, found null"),
        ] {
            assert_eq!(
                message(read(json!([row]))),
                format!("the value at `rows`, field {expected}")
            );
        }
    });
}

#[test]
fn a_result_cannot_swamp_the_host() {
    on_every_tier(|engine| {
        let script = compile(
            &engine.with_limits(Limits { memory: Some(8 << 20), ..Limits::default() }),
            "pub enum List { End, Link(List) }
            pub fn wide() -> [[[Int]]] { [[[0; 1000]; 1000]; 1000] }
            pub fn deep(n: Int) -> List { var list = End; for _ in 0..n { list = Link(list); } list }",
        );
        assert_eq!(code(script.call::<Value>("wide", ())), "memory_exhausted");
        assert_eq!(code(script.call::<Value>("deep", 50_000)), "depth_exceeded");
        assert_eq!(script.call::<Value>("deep", 1).unwrap(), json!({"Link": ["End"]}));
    });
}

#[test]
fn a_loop_pays_nothing_for_the_size_of_an_input() {
    with_the_tree(|engine| {
        let script = compile(
            &engine,
            r#"input rows: [(Int, Text)] at "rows";
            fn main() -> Int { var sum = 0; for i in 0..10 { sum += rows[i].0; } sum }"#,
        );
        let cost = |rows| {
            engine.put("rows", &vec![(2, "a"); rows]).unwrap();
            let report = script.function("main").unwrap().measure::<i64>(());
            (report.result.unwrap(), report.stats.steps)
        };
        assert_eq!(cost(10), cost(1000));
    });
}

#[test]
fn no_key_is_special_in_plain_data() {
    with_the_tree(|engine| {
        let source = r#"input d: Dict<Text, Text> at "d"; fn main() -> Dict<Text, Text> { d }"#;
        let dict = json!({"$variant": "A", "value": "b"});
        engine.put("d", &dict).unwrap();
        assert_eq!(compile(&engine, source).call::<Value>("main", ()).unwrap(), dict);
    });
}

#[test]
fn a_copy_for_rust_counts_as_large_as_its_type_makes_it() {
    #[derive(Deserialize)]
    struct Point {
        x: i64,
    }
    let limits = ribo::Limits { memory: Some(2 << 20), ..ribo::Engine::DEFAULT_LIMITS };
    let engine = ribo::Engine::new().unwrap().with_limits(limits);
    let source =
        "pub struct Point { x: Int } pub fn f() -> [[Point]] { [[Point(x: 1); 100]; 100] }";
    let script = compile(&engine, source);
    assert_eq!(script.call::<Vec<Vec<Point>>>("f", ()).unwrap()[99][99].x, 1);
    assert_eq!(crate::code(script.call::<serde_json::Value>("f", ())), "memory_exhausted");
}
