//! What a call carries: a context for its handlers, and a token that cancels it.

use std::marker::PhantomData;
use std::sync::mpsc;
use std::thread;

use ribo::{CancelToken, Context, Invocation, Limits, Listed};
use serde_json::json;

use crate::{code, compile, message, on_every_tier};

#[derive(Clone)]
struct Tenant(u32);

#[test]
fn handlers_receive_the_context_also_through_a_script() {
    on_every_tier(|engine| {
        let key = |Context(Tenant(id)): Context<Tenant>, name: String| Ok(format!("{id}/{name}"));
        engine.register("db", "key", ["name"], key).unwrap();
        let inner = r#"extern "db" fn key(name: Text) -> Text; pub fn own() -> Text { key("a") }"#;
        engine.register_script("inner", &compile(&engine, inner)).unwrap();
        let script =
            compile(&engine, r#"extern "inner" fn own() -> Text; fn main() -> Text { own() }"#);
        let main = script.function("main").unwrap();
        for id in [7, 8] {
            let key: String = main.with_context(&Tenant(id)).call(()).unwrap();
            assert_eq!(key, format!("{id}/a"));
        }
        let needs = "`key` at `db` needs a context `embedding::context::Tenant`, but the call has";
        assert_eq!(message(main.call::<String>(())), format!("{needs} none"));
        let other = main.with_context(&7).call::<String>(());
        assert_eq!(message(other), format!("{needs} one of another type"));
    });
}

#[test]
fn a_dynamic_host_needs_no_rust_types() {
    on_every_tier(|engine| {
        let echo = |call: &Invocation<'_>| {
            let named = call.names().map(|name| Ok((name, call.argument::<i64>(name)?)));
            let named = named.collect::<Result<Vec<_>, ribo::Fault>>()?;
            Ok(format!("{named:?} {:?}", call.context::<u8>()))
        };
        engine.register_dynamic("any", "echo", echo).unwrap();
        let source = r#"extern "any" fn echo(a: Int, b: Int) -> Text;
            fn main(a: Int, b: Int) -> Text { echo(a, b) }"#;
        let script = compile(&engine, source);
        let main = script.function("main").unwrap().with_context(&3_u8);
        let echoed = main.call_seed(Listed(vec![json!(1), json!(2)]), PhantomData::<String>);
        assert_eq!(echoed.unwrap(), r#"[("a", 1), ("b", 2)] Some(3)"#);
    });
}

#[test]
fn a_token_ends_a_call_that_has_no_limits() {
    on_every_tier(|engine| {
        let (started, has_started) = mpsc::channel();
        engine.register("test", "begin", [], move || Ok(started.send(())?)).unwrap();
        let source = r#"extern "test" fn begin();
            pub fn spin(n: Int) -> Int { begin(); var i = 0; while i != n { i = (i + 1) % 1000; } i }"#;
        let script = compile(&engine.with_limits(Limits::default()), source);
        let (spin, token) = (script.function("spin").unwrap(), CancelToken::new());
        thread::scope(|scope| {
            let call = scope.spawn(|| spin.with_cancel(&token).call::<i64>(-1));
            has_started.recv().unwrap();
            token.cancel();
            assert_eq!(code(call.join().unwrap()), "interrupted");
        });
        assert_eq!(code(spin.with_cancel(&token).call::<i64>(3)), "interrupted");
        assert!(has_started.try_recv().is_err(), "a call that was cancelled before has no effect");
        assert_eq!(spin.with_cancel(&CancelToken::new()).call::<i64>(3).unwrap(), 3);
    });
}
