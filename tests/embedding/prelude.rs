//! An engine's prelude.

use std::io;

use ribo::{Engine, Error};
use serde_json::json;

use crate::{compile, message, on_every_tier};

const PRELUDE: &str = r#"
pub struct Order { country: Text, net: Float }
pub enum Verdict { Allow, Deny(Text) }
pub type Money = Float;
pub const LIMIT: Money = 100.0;
pub extern "shop/tax" fn rate(country: Text) -> Float;
pub fn gross(order: Order) -> Money { order.net * (1.0 + rate(order.country)) + secret() }
fn secret() -> Float { 0.0 }
fn unused() {}
"#;

fn with_prelude(engine: Engine) -> Engine {
    engine.register("shop/tax", "rate", ["country"], |_: String| Ok(0.25)).unwrap();
    engine.with_prelude(PRELUDE).unwrap()
}

#[test]
fn a_script_sees_the_pub_items_unqualified() {
    on_every_tier(|engine| {
        let script = compile(
            &with_prelude(engine),
            r#"pub fn judge(order: Order) -> Verdict {
                let total: Money = order.gross();
                if total > LIMIT { Deny("${order} at ${rate("DE")}") } else { Verdict.Allow }
            }"#,
        );
        let judge = |net| {
            script
                .call::<serde_json::Value>("judge", &json!({"country": "DE", "net": net}))
                .unwrap()
        };
        assert_eq!(judge(80), json!("Allow"));
        assert_eq!(judge(81), json!({"Deny": [r#"Order(country: "DE", net: 81.0) at 0.25"#]}));
        assert_eq!(Vec::from_iter(script.functions().map(|it| it.0)), ["judge"]);
        assert_eq!(script.warnings(), []);
    });
}

#[test]
fn a_scripts_own_names_hide_the_preludes() {
    let script = compile(
        &with_prelude(Engine::new().unwrap()),
        "struct Order { id: Int } enum Door { Allow, Shut } const LIMIT: Int = 2;
        fn rate() -> Int { 3 }
        pub fn f() -> Int { let door = Allow; if door == Shut { 0 } else { Order(id: LIMIT * rate()).id } }",
    );
    assert_eq!(script.call::<i64>("f", ()).unwrap(), 6);
}

#[test]
fn every_file_sees_it_and_none_passes_it_on() {
    let engine = with_prelude(Engine::new().unwrap());
    let build = |main: &'static str| {
        engine.compile_with("main.ribo", |path| {
            io::Result::Ok(if path.ends_with("main.ribo") {
                main
            } else {
                "pub fn cap() -> Money { LIMIT }"
            })
        })
    };
    let script = build("import prelude; pub fn f() -> Money { prelude.cap() + LIMIT }").unwrap();
    assert_eq!(script.call::<f64>("f", ()).unwrap(), 200.0);
    let passed_on = build("import other; pub fn f() -> Money { other.LIMIT }");
    assert_eq!(message(passed_on), "other.ribo has no item `LIMIT`");
}

#[test]
fn what_is_private_stays_hidden_and_a_wrong_prelude_is_refused() {
    let engine = with_prelude(Engine::new().unwrap());
    assert_eq!(
        message(engine.compile("pub fn f() -> Float { secret() }")),
        "unknown name `secret`"
    );
    assert!(Engine::new().unwrap().compile("pub fn f(order: Order) {}").is_err());
    for wrong in ["pub fn f() -> Int { 1.5 }", "import other;"] {
        let Err(Error::Program(found)) = engine.clone().with_prelude(wrong) else {
            panic!("{wrong}")
        };
        assert_eq!(found[0].labels[0].source.name(), "prelude.ribo");
    }
}
