//! Calling a script: arguments, limits, errors and threads.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use ribo::{Engine, Error, Limits, Tier};
use serde_json::json;

use crate::{code, compile, load_ir, message, on_every_tier};

#[test]
fn arguments_come_alone_or_in_a_tuple() {
    on_every_tier(|engine| {
        let script = compile(
            &engine,
            r#"fn main() -> Int { 7 }
            pub fn double(n: Int) -> Int { 2 * n }
            pub fn label(name: Text, ns: [Int]) -> Text { "${name}: ${ns.sum()}" }
            pub fn first<T>(pair: (T, Int)) -> T { pair.0 }"#,
        );
        assert_eq!(script.call::<i64>("main", ()).unwrap(), 7);
        assert_eq!(script.call::<u8>("double", 21).unwrap(), 42);
        assert_eq!(script.call::<i64>("double", (4,)).unwrap(), 8);
        assert_eq!(script.call::<String>("label", ("sum", [1, 2])).unwrap(), "sum: 3");
        assert!(script.call::<bool>("first", &(true, 1)).unwrap());
        assert_eq!(Vec::from_iter(script.functions().map(|it| it.0)).len(), 4);
    });
}

#[test]
fn a_program_in_the_ir_is_called_like_a_source() {
    on_every_tier(|engine| {
        let function = load_ir(&engine, "signature (n: Int) -> Int; root = fn(n) => n * n;");
        assert_eq!(function.call::<i64>("main", 9).unwrap(), 81);
        assert_eq!(load_ir(&engine, "root = 6 * 7;").call::<i64>("main", ()).unwrap(), 42);
    });
}

#[test]
fn errors_are_typed_and_render_as_diagnostics() {
    on_every_tier(|engine| {
        let script = compile(
            &engine,
            "pub struct Order { items: [Item] }\npub struct Item { price: Int }\n\
             pub fn mean(order: Order) -> Int {\n    order.items.map(|it| it.price).sum() / order.items.len()\n}",
        );
        let mean = |order| script.call::<i64>("mean", &order).unwrap_err();
        let errors = [
            engine.compile("pub fn f() -> Int { 1.5 }").unwrap_err(),
            engine.compile("import secrets;").unwrap_err(),
            mean(json!({"items": []})),
            mean(json!({"items": [{"price": 1}, {"price": "free"}]})),
            mean(json!({})),
            script.call::<i64>("mean", (1, 2)).unwrap_err(),
            script.call::<i64>("means", ()).unwrap_err(),
            script.call::<String>("mean", &json!({"items": [{"price": 1}]})).unwrap_err(),
        ];
        assert!(matches!(
            errors[..4],
            [Error::Program(_), Error::Program(_), Error::Failed(_), Error::Input(_)]
        ));
        insta::allow_duplicates! {
            insta::assert_snapshot!(errors.each_ref().map(Error::to_string).join("\n"));
        }
    });
}

const GREEDY: &str = "pub fn spin(n: Int) -> Int { var i = 0; while i != n { i += 1; } i }
    pub fn hoard(n: Int) -> Int { var a = [0]; for _ in 0..n { a = a ++ a; } a.len() }
    pub fn nest(n: Int) -> Int { if n == 0 { 0 } else { nest(n - 1) % 7 + 1 } }";

#[test]
fn limits_are_on_by_default() {
    let script = compile(&Engine::new().unwrap().with_tier(Tier::Native), GREEDY);
    assert_eq!(code(script.call::<i64>("spin", -1)), "budget_exhausted");
    assert_eq!(code(script.call::<i64>("hoard", 40)), "memory_exhausted");
    assert_eq!(script.call::<i64>("spin", 3).unwrap(), 3);
}

#[test]
fn limits_are_set_for_each_call() {
    on_every_tier(|engine| {
        let script = compile(&engine, GREEDY);
        let [spin, hoard, nest] = ["spin", "hoard", "nest"].map(|it| script.function(it).unwrap());
        let steps = spin.measure::<i64>(100).stats.steps.unwrap();
        assert_eq!(code(spin.with_steps(steps).call::<i64>(100)), "budget_exhausted");
        assert_eq!(spin.with_steps(steps + 1).call::<i64>(100).unwrap(), 100);

        let none = Limits::default();
        let memory = Limits { memory: Some(4 << 20), ..none };
        assert_eq!(code(hoard.with_limits(memory).call::<i64>(20)), "memory_exhausted");
        let depth = Limits { depth: Some(50), ..none };
        assert_eq!(code(nest.with_limits(depth).call::<i64>(100)), "depth_exceeded");
        let timeout = Limits { timeout: Some(Duration::from_millis(20)), ..none };
        assert_eq!(code(spin.with_limits(timeout).call::<i64>(-1)), "timeout");
        assert_eq!(hoard.call::<i64>(20).unwrap(), 1 << 20);
    });
}

#[test]
fn the_tree_is_closed_until_it_is_granted() {
    on_every_tier(|engine| {
        let source = r#"input rate: Float at "shop/rate";
            pub fn read() -> Float { rate }
            pub fn write() { store("shop/rate", 0.5); }"#;
        engine.put("shop/rate", &0.25).unwrap();
        let closed = compile(&engine, source);
        assert_eq!(code(closed.call::<f64>("read", ())), "permission_denied");
        assert_eq!(code(closed.call::<()>("write", ())), "permission_denied");

        let open = compile(&engine.clone().allow_read("shop/*").allow_write("shop/*"), source);
        assert_eq!(open.call::<f64>("read", ()).unwrap(), 0.25);
        open.call::<()>("write", ()).unwrap();
        assert_eq!(open.call::<f64>("read", ()).unwrap(), 0.5);
        engine.put("shop/rate", "high").unwrap();
        assert_eq!(
            message(open.call::<f64>("read", ())),
            "the value at `shop/rate`: expected a Float, found the text \"high\""
        );
    });
}

#[test]
fn a_hash_is_no_way_round_the_grants() {
    on_every_tier(|engine| {
        engine.put("secret", &42).unwrap();
        let hash = ribo::ir::Entity::new("primitive/any", 42_i64.into()).hash();
        let literal = format!("x\"{}\"", hex::encode(hash.to_bytes()));
        let check = format!(
            r#"root = (call "ribo/data" check(value: {literal}, descriptor: "Int", subject: "it")).value;"#
        );
        let launder = format!(r#"root = builtin store(path: "own/x", value: [{literal}]);"#);
        let narrow = engine.clone().allow_read("own/*").allow_write("own/*");
        assert_eq!(code(load_ir(&narrow, &check).call::<i64>("main", ())), "not_found");
        assert_eq!(code(load_ir(&narrow, &launder).call::<()>("main", ())), "not_found");
        narrow.install_at("own/cell", &load_ir(&narrow, &format!("root = [{literal}];"))).unwrap();
        assert_eq!(code(engine.get::<Vec<i64>>("own/cell/result")), "not_found");
        assert_eq!(load_ir(&engine.allow_read("*"), &check).call::<i64>("main", ()).unwrap(), 42);
    });
}

#[test]
fn printing_goes_where_the_host_says() {
    on_every_tier(|engine| {
        let (script, lines) =
            (compile(&engine, "fn main() { print([1]); }"), Arc::new(Mutex::new(Vec::new())));
        script.call::<()>("main", ()).unwrap();
        let kept = lines.clone();
        engine.on_print(move |line| kept.lock().unwrap().push(line.to_owned()));
        script.call::<()>("main", ()).unwrap();
        assert_eq!(*lines.lock().unwrap(), ["[1]"]);
    });
}

#[test]
fn threads_share_one_compilation() {
    on_every_tier(|engine| {
        let script =
            compile(&engine, "pub fn shout(s: Text, n: Int) -> Text { s.upper().repeat(n) }");
        let shout = script.function("shout").unwrap();
        thread::scope(|scope| {
            for n in 0..8 {
                scope.spawn(move || {
                    for _ in 0..200 {
                        assert_eq!(shout.call::<String>(("abc", n)).unwrap(), "ABC".repeat(n));
                    }
                });
            }
        });
    });
    let script = compile(
        &Engine::new().unwrap().with_tier(Tier::Native),
        "pub fn f(n: Int) -> Int { n + 1 }",
    );
    let stats = || script.function("f").unwrap().measure::<i64>(1).stats;
    let (first, second) = (stats(), thread::scope(|scope| scope.spawn(stats).join().unwrap()));
    if cfg!(feature = "jit") {
        assert!(first.compiled > 0 && second.compiled == 0, "{first:?} {second:?}");
    }
}

#[test]
fn a_script_runs_on_the_platform_that_it_is_given() {
    let small = ribo::platform::InMemory { memory_limit: 1 << 20, ..Default::default() };
    let tuning = ribo::Tuning { platform: Arc::new(small), ..Default::default() };
    let engine = Engine::new().unwrap().with_tuning(tuning);
    let script = compile(&engine, "pub fn f(n: Int) -> Int { range(n).reverse()[0] }");
    let call = |n: i64| script.function("f").unwrap().measure::<i64>(n).result;
    assert_eq!((call(9).unwrap(), &*code(call(200_000))), (8, "memory_exhausted"));
}

#[test]
fn a_much_repeated_call_keeps_its_results_steps_and_limits() {
    on_every_tier(|engine| {
        let source = "pub struct P { n: Int, by: Option<Int> }
            pub fn f(p: P) -> Int { p.n / p.by.or(1) }";
        let script = compile(&engine, source);
        let f = script.function("f").unwrap();
        let plain = json!({"n": 6});
        let steps = f.measure::<i64>(&plain).stats.steps;
        for _ in 0..5000 {
            let report = f.measure::<i64>(&plain);
            assert_eq!((report.result.unwrap(), report.stats.steps), (6, steps));
        }
        assert_eq!(code(f.with_steps(steps.unwrap()).call::<i64>(&plain)), "budget_exhausted");
        assert_eq!(f.call::<i64>(&json!({"n": 6, "by": 2})).unwrap(), 3);
        assert_eq!(code(f.call::<i64>(&json!({"n": 6, "by": 0}))), "division_by_zero");
    });
}

#[test]
fn a_struct_may_have_other_fields_in_another_order() {
    #[derive(serde::Serialize)]
    struct Order {
        id: i64,
        internal: bool,
        name: &'static str,
    }
    on_every_tier(|engine| {
        let order = Order { id: 1, internal: true, name: "a long name" };
        for (fields, shown) in [
            ("id: Int, name: Text", r#"P(id: 1, name: "a long name")"#),
            ("name: Text, id: Float", r#"P(name: "a long name", id: 1.0)"#),
            ("id: Int", "P(id: 1)"),
            (
                "id: Int, internal: Bool, name: Text, more: Option<Int>",
                r#"P(id: 1, internal: true, name: "a long name", more: None)"#,
            ),
        ] {
            let source =
                format!("pub struct P {{ {fields} }} fn main(p: P) -> Text {{ p.to_text() }}");
            assert_eq!(compile(&engine, &source).call::<String>("main", &order).unwrap(), shown);
        }
    });
}
