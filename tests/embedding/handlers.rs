//! The drop-down, to Rust and to other scripts.

use std::sync::{Arc, Mutex};

use ribo::{Engine, Fault, Grants};
use serde_json::{Value, json};

use crate::{code, compile, load_ir, message, on_every_tier, with_the_tree};

const CALLER: &str = r#"extern "app/math" fn ratio(top: Int, bottom: Int) -> Int;
pub fn total(n: Int) -> Int { range(n).map(|i| ratio(12, n - i)).sum() }
pub fn once(bottom: Int) -> Int { ratio(12, bottom) }"#;

#[test]
fn arguments_reach_a_closure_by_name_and_in_order() {
    on_every_tier(|engine| {
        let calls = Arc::new(Mutex::new(Vec::new()));
        let seen = calls.clone();
        let ratio = move |top: i64, bottom: i64| {
            seen.lock().unwrap().push(bottom);
            Ok(top / bottom)
        };
        engine.register("/app//math", "ratio", ["top", "bottom"], ratio).unwrap();
        assert_eq!(compile(&engine, CALLER).call::<i64>("total", 3).unwrap(), 4 + 6 + 12);
        assert_eq!(*calls.lock().unwrap(), [3, 2, 1]);
    });
}

#[test]
fn a_handler_that_fails_or_panics_leaves_the_engine_usable() {
    on_every_tier(|engine| {
        let ratio = |bottom: i64| match bottom {
            0 => Err("nothing to divide by".into()),
            1 => panic!("one is too few"),
            2 => Err(Fault::new("too_even", "it is even").into()),
            _ => Ok(12 / bottom),
        };
        engine.register("app/math", "ratio", ["bottom"], ratio).unwrap();
        let script = compile(&engine, CALLER);
        let once = |bottom| script.call::<i64>("once", bottom);
        for _ in 0..3 {
            assert_eq!(
                (code(once(0)), message(once(0))),
                ("failed".into(), "nothing to divide by".into())
            );
            assert_eq!(message(once(1)), "`ratio` at `app/math` panicked: one is too few");
            assert_eq!(code(once(2)), "too_even");
            assert_eq!(once(3).unwrap(), 4);
        }
        assert!(once(1).unwrap_err().to_string().contains("script.ribo:3:35"));
    });
}

#[test]
fn a_reply_is_checked_against_the_declared_type() {
    on_every_tier(|engine| {
        let script = compile(
            &engine,
            r#"pub struct User { name: Text, roles: [Role] }
            pub enum Role { Guest, Owner(Int) }
            extern "app/users" fn find() -> Option<User>;
            fn main() -> Text { find().to_text() }"#,
        );
        let answered = |reply: Value| {
            engine.register("app/users", "find", [], move || Ok(reply.clone())).unwrap();
            script.call::<String>("main", ())
        };
        assert_eq!(answered(json!(null)).unwrap(), "None");
        assert_eq!(
            answered(json!({"name": "Ann", "roles": ["Guest", {"Owner": [3]}]})).unwrap(),
            r#"Some(User(name: "Ann", roles: [Guest, Owner(3)]))"#
        );
        for (reply, expected) in [
            (json!(1), ": expected an object for `User`, found the number 1"),
            (
                json!({"name": "", "roles": ["King"]}),
                r#", field `roles[0]`: expected `Guest` or `{"Owner":[…]}`, found `King`"#,
            ),
            (
                json!({"name": "", "roles": ["Owner"]}),
                r#", field `roles[0]`: expected `Guest` or `{"Owner":[…]}`, found `Owner`"#,
            ),
        ] {
            assert_eq!(code(answered(reply.clone())), "type_mismatch");
            assert_eq!(
                message(answered(reply)),
                format!("the reply of `find` at `app/users`{expected}")
            );
        }
    });
}

#[test]
fn a_call_needs_a_grant_a_handler_and_fitting_arguments() {
    on_every_tier(|engine| {
        let script = compile(&engine, CALLER);
        let once = || script.call::<i64>("once", 300);
        assert_eq!(code(once()), "not_found");
        engine.register("app/math", "ratio", ["left"], |left: i64| Ok(left)).unwrap();
        assert_eq!(code(once()), "missing_argument");
        engine.register("app/math", "ratio", ["bottom"], |bottom: u8| Ok(bottom)).unwrap();
        assert_eq!(code(once()), "type_mismatch");
        let ungranted = compile(&engine.clone().with_grants(Grants::default()), CALLER);
        assert_eq!(code(ungranted.call::<i64>("once", 1)), "permission_denied");
        engine.unregister("app/math").unwrap();
        assert_eq!(code(once()), "not_found");
        assert!(engine.register("ribo/core", "print", [], || Ok(())).is_err());
    });
}

#[test]
fn callers_cannot_tell_a_script_from_a_closure() {
    on_every_tier(|engine| {
        let raw = |call: &str| load_ir(&engine, &format!(r#"root = call "app/math" {call};"#));
        let callers = [
            raw("split(n: 7)"),
            raw("split(n: 0)"),
            raw("split(m: 0)"),
            raw("join(n: 7)"),
            raw("split(n: 7) == (call \"app/math\" split(n: 7))"),
        ];
        let outcomes = || {
            let outcome =
                |it: &ribo::Script| it.call::<Value>("main", ()).map_err(|it| it.to_string());
            Vec::from_iter(callers.iter().map(outcome))
        };
        let split =
            |n: i64| if n == 0 { Err("nothing".into()) } else { Ok(json!({"half": n / 2})) };
        engine.register("app/math", "split", ["n"], split).unwrap();
        let native = outcomes();
        assert_eq!(native[0], Ok(json!({"half": 3})));

        let source = r#"pub struct Split { half: Int }
            pub fn split(n: Int) -> Split { if n == 0 { fail("nothing") } else { Split(half: n / 2) } }"#;
        engine.register_script("app/math", &compile(&engine, source)).unwrap();
        assert_eq!(outcomes(), native);
    });
}

#[test]
fn a_script_that_answers_shares_the_budget_of_its_caller() {
    let counts = Mutex::new(Vec::new());
    on_every_tier(|engine| {
        let slow = "pub fn ratio(top: Int, bottom: Int) -> Int { var n = 0; while n != bottom { n += 1; } top }";
        engine.register_script("app/math", &compile(&engine, slow)).unwrap();
        let script = compile(&engine, CALLER);
        let once = script.function("once").unwrap();
        let steps = once.measure::<i64>(1000).stats.steps.unwrap();
        assert!(steps > 1000);
        assert_eq!(once.with_steps(steps + 1).call::<i64>(1000).unwrap(), 12);
        assert_eq!(code(once.with_steps(steps).call::<i64>(1000)), "budget_exhausted");
        assert_eq!(code(once.with_steps(steps).call::<i64>(-1)), "budget_exhausted");
        counts.lock().unwrap().push(steps);
    });
    assert!(counts.lock().unwrap().array_windows().all(|[a, b]| a == b));
}

#[test]
fn an_expression_answers_with_the_request_in_scope() {
    on_every_tier(|engine| {
        let text = r#"root = if operation == "ratio" and resource == null and caller_capability == null
            then params.top / params.bottom else 0;"#;
        engine.register_script("app/math", &load_ir(&engine, text)).unwrap();
        assert_eq!(compile(&engine, CALLER).call::<i64>("once", 4).unwrap(), 3);
    });
}

#[test]
fn handlers_that_call_each_other_for_ever_are_stopped() {
    on_every_tier(|engine| {
        let script = compile(
            &engine,
            r#"extern "b" fn pong() -> Int;
            pub fn ping() -> Int { pong() + 1 }"#,
        );
        let other = r#"extern "a" fn ping() -> Int; pub fn pong() -> Int { ping() }"#;
        engine.register_script("a", &script).unwrap();
        engine.register_script("b", &compile(&engine, other)).unwrap();
        assert_eq!(code(script.call::<i64>("ping", ())), "depth_exceeded");
    });
}

#[test]
fn a_handler_may_use_the_tree_unless_a_cell_is_calling_it() {
    with_the_tree(|engine| {
        let host: Engine = engine.clone();
        engine
            .register("app", "note", ["n"], move |n: i64| Ok(host.put("noted", &n).map(|_| n)?))
            .unwrap();
        let script = compile(
            &engine,
            r#"extern "app" fn note(n: Int) -> Int;
            input n: Int at "n";
            cell echo: Int at "echo" = note(n);
            fn main() -> Int { note(n) }"#,
        );
        engine.put("n", &5).unwrap();
        assert_eq!(script.call::<i64>("main", ()).unwrap(), 5);
        assert_eq!(engine.get::<i64>("noted").unwrap(), 5);
        engine.install(&script).unwrap();
        assert!(message(engine.get::<i64>("echo")).contains("while a cell is calling it"));
        engine.unregister("app").unwrap();
    });
}

#[test]
fn a_handler_that_is_replaced_may_use_the_engine_as_it_is_dropped() {
    struct UsesEngine(Arc<Engine>);
    impl Drop for UsesEngine {
        fn drop(&mut self) {
            self.0.unregister("other").unwrap();
            self.0.on_print(|_| {});
        }
    }
    let engine = Arc::new(Engine::new().unwrap());
    let script = compile(&engine, "pub fn f() -> Int { 1 }");
    let replacements: [&dyn Fn(); 3] = [
        &|| engine.unregister("app").unwrap(),
        &|| engine.register("app", "f", [], || Ok(2)).unwrap(),
        &|| engine.register_script("app", &script).unwrap(),
    ];
    for replace in replacements {
        let held = UsesEngine(engine.clone());
        engine.register("app", "f", [], move || Ok(size_of_val(&held))).unwrap();
        replace();
        assert_eq!(Arc::strong_count(&engine), 1);
    }
    let held = UsesEngine(engine.clone());
    engine.on_print(move |_| _ = std::hint::black_box(&held));
    engine.on_print(|_| {});
    assert_eq!(Arc::strong_count(&engine), 1);
}
