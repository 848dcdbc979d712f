//! Checking a script against its host before it is called.

use ribo::{Context, Engine, Error, Grants};

use crate::compile;

const PRELUDE: &str = r#"
pub struct Order { country: Text, net: Float }
pub struct Customer { name: Text, years: Int }
pub extern "shop/customers" fn customer(id: Int) -> Customer;
pub extern "shop/stock" fn stock(item: Text) -> Int;
pub fn in_stock(item: Text) -> Bool { stock(item) > 0 }
"#;
const PRICE: &str = "fn price(order: Order) -> Float";

fn host() -> Engine {
    let engine = Engine::new().unwrap().with_prelude(PRELUDE).unwrap();
    engine.register("shop/tax", "rate", ["country"], |_: String| Ok(0.25)).unwrap();
    let codes = |_: Context<u32>, _: Option<Vec<i64>>| async { Ok(vec!["a"]) };
    engine.register_async("shop/tax", "codes", ["ids"], codes).unwrap();
    let customer = |_: i64| Ok(serde_json::json!({"name": "A", "years": 1}));
    engine.register("shop/customers", "customer", ["id"], customer).unwrap();
    let helper = compile(&engine, "pub fn round(net: Float) -> Int { net as Int }");
    engine.register_script("shop/helper", &helper).unwrap();
    engine
}

fn refusal(engine: &Engine, source: &str, functions: &[&str]) -> String {
    let error = compile(engine, source).check(functions).unwrap_err();
    let codes = Vec::from_iter(error.diagnostics().into_iter().filter_map(|it| it.code));
    assert!(matches!(error, Error::Program(_)));
    format!("{codes:?}\n{error}")
}

#[test]
fn what_would_work_passes() {
    let source = r#"
        extern "shop//tax/" fn rate(country: Text, unread: Int) -> Option<Decimal>;
        extern "shop/tax" fn codes(ids: Set<Int>) -> [Text];
        extern "shop/helper" fn round(net: Int) -> Float;
        pub fn price(o: Order) -> Float { round(customer(1).years) + rate(o.country, 0).unwrap() as Float }"#;
    let script = compile(&host(), source);
    script.check(&[PRICE, "pub fn price(o: Order) -> Float;"]).unwrap();
    let order = serde_json::json!({"country": "DE", "net": 1});
    assert_eq!(script.call::<f64>("price", &order).unwrap(), 1.25);
    let fewer_fields = r#"struct Brief { years: Float, note: Option<Text> }
        extern "shop/customers" fn customer(id: Int) -> Brief;"#;
    compile(&host(), fewer_fields).check(&[]).unwrap();
}

#[test]
fn externs_are_refused_at_their_places() {
    let sources = [
        r#"extern "shop/taxes" fn rate(country: Text) -> Float;"#,
        r#"extern "shop/tax" fn rates(country: Text) -> Float;"#,
        r#"extern "shop/tax" fn rate(land: Text) -> Float;"#,
        r#"extern "shop/tax" fn rate(country: Int) -> Float;"#,
        r#"extern "shop/tax" fn rate(country: Text) -> Text;"#,
        r#"extern "shop/tax" fn codes(ids: [Text]) -> [Text];"#,
        r#"extern "shop/helper" fn round(net: Text) -> Int;"#,
        r#"struct C { years: Text } extern "shop/customers" fn customer(id: Int) -> C;"#,
        r#"pub fn f() -> Int { stock("tea") }"#,
        r#"pub fn f() -> Bool { in_stock("tea") }"#,
    ];
    insta::assert_snapshot!(sources.map(|source| refusal(&host(), source, &[])).join("\n"));
}

#[test]
fn a_handler_outside_the_grants_is_neither_allowed_nor_suggested() {
    let engine =
        host().with_grants(Grants { call: vec!["shop/taxes".into()], ..Grants::default() });
    let found = ["shop/tax", "shop/taxes"].map(|path| {
        let script = compile(&engine, &format!("extern {path:?} fn rate(country: Text) -> Float;"));
        let found = script.check(&[]).unwrap_err().diagnostics().swap_remove(0);
        (found.message, found.help)
    });
    assert_eq!(found[0], ("the program may not call `shop/tax`".into(), None));
    assert_eq!(found[1], ("there is no handler at `shop/taxes`".into(), None));
}

#[test]
fn functions_are_refused_at_their_places() {
    let sources = [
        "pub fn other() {}",
        "pub fn prise(order: Order) -> Float { 1.0 }",
        "fn price(order: Order) -> Float { 1.0 }",
        "pub fn price(order: Order, n: Int) -> Float { 1.0 }",
        "pub fn price(order: [Order]) -> Float { 1.0 }",
        "pub fn price(order: Order) -> Int { 1 }",
        "pub fn price(inout order: Order) -> Float { 1.0 }",
        "pub struct Order { id: Int } pub fn price(order: Order) -> Float { 1.0 }",
    ];
    insta::assert_snapshot!(sources.map(|source| refusal(&host(), source, &[PRICE])).join("\n"));
}

#[test]
fn a_bundle_is_checked_too_and_the_hosts_own_mistake_is_not_the_scripts() {
    let source =
        r#"extern "shop/tax" fn nope(); pub fn price(order: Order) -> Float { nope(); 1.0 }"#;
    let artifact = compile(&host(), source).artifact().clone();
    let changed = host().with_prelude("pub struct Order { id: Int }").unwrap();
    let script = changed.load_ir(artifact).unwrap();
    let found = script.check(&[PRICE]).unwrap_err().diagnostics();
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| &it.message)),
        [
            "the handler at `shop/tax` has no operation `nope`",
            "`price` was built with another `Order` than the host's"
        ]
    );
    for wrong in ["price", "fn price(order: Nope)", ""] {
        assert!(matches!(script.check(&[wrong]), Err(Error::Input(_))), "{wrong}");
    }
}

#[test]
fn both_sides_of_a_result_are_compared() {
    let engine = host();
    engine.register("db", "find", [], || Ok(Ok::<(i64, i64), String>((1, 2)))).unwrap();
    let fits =
        |ty| compile(&engine, &format!("extern \"db\" fn find() -> {ty};")).check(&[]).is_ok();
    let types =
        ["Result<(Int, Int), Text>", "Option<Result<[Int], Text>>", "Int", "Result<[Int], Int>"];
    assert_eq!(types.map(fits), [true, true, false, false]);
}

#[test]
fn the_tree_is_used_only_within_the_grants() {
    let source = r#"input rate: Int at "shop/rate";
        pub fn f(path: Text) { store("shop/last", rate); store(path, 1); }"#;
    let refused = refusal(&host(), source, &[]);
    for part in ["not_granted", "read `shop/rate`", "write `shop/last`", "write to the tree"] {
        assert!(refused.contains(part), "{refused}");
    }
    compile(&host().allow_read("shop/*").allow_write("shop/*"), source).check(&[]).unwrap();
    let evaluates = r#"extern "system/compute" fn eval() -> Int;"#;
    let refused = refusal(&host().with_grants(Grants::default()), evaluates, &[]);
    assert!(refused.contains("may not call `system/compute`"), "{refused}");
}
