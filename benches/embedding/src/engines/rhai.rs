//! Rhai, with a limit on operations.

use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::thread;

use rhai::{AST, CallFnOptions, Dynamic, Engine, Scope};

use super::{Rule, Way};
use crate::Outcome;
use crate::order::{Order, each_field, order};
use crate::waiting::Gate;

pub struct Rhai(Mutex<Compiled>);

struct Compiled(AST);

// SAFETY: it is used under a lock, and a call keeps nothing of it. Rhai's feature `sync` would
// instead make all of its counts atomic, and so slow the calls that are timed.
unsafe impl Send for Compiled {}

thread_local! {
    static ENGINE: Engine = engine();
}

/// It interns no strings, so that it shares none with what it compiles.
fn engine() -> Engine {
    let mut engine = metered();
    engine.set_max_strings_interned(0);
    engine
}

fn metered() -> Engine {
    let mut engine = Engine::new();
    engine.set_max_operations(100_000_000).register_type::<Order>();
    macro_rules! getters {
        ($($field:ident),*) => {{ $(engine.register_get(stringify!($field), |it: &mut Order| it.$field.clone());)* }};
    }
    each_field!(getters);
    engine
}

fn price(engine: &Engine, ast: &AST, order: Dynamic) -> Outcome<f64> {
    let options = CallFnOptions::new().eval_ast(false);
    let outcome = engine.call_fn_with_options(options, &mut Scope::new(), ast, "price", (order,));
    Ok(outcome.map_err(|error| error.to_string())?)
}

impl Rule for Rhai {
    const ENGINE: &str = "Rhai";
    const PRICING: &str = r#"
fn price(o) {
    let total = o.quantity.to_float() * o.unit_price;
    if o.quantity >= 10 { total *= 0.9; }
    if o.is_member && o.years > 2 { total *= 0.95; }
    if o.customer == "Harbour Cafe" || o.id % 100 == 0 {
        total -= 5.0;
    }
    total += o.weight * if o.is_express { 2.5 } else { 1.0 };
    if o.country == "DE" {
        total *= RATE;
    } else if o.country == "FR" && o.weight > 10.0 {
        total += 4.0;
    }
    total - o.coupon
}"#;
    const LOOPING: &str =
        "fn price(o) { let n = o.id; for i in 0..1000000 { n = (n * 31 + 7) % 1000003; } 0.0 }";
    const ALLOCATING: &str =
        "fn price(o) { let all = [o.id]; for i in 0..23 { all = all + all; } 0.0 }";

    fn pathological() -> String {
        let step = |k| {
            format!("if n % 7 == {} {{ n += i * {k}; }} else {{ n = n % {}; }}\n", k % 7, k + 2)
        };
        let steps = String::from_iter((0..3000).map(step));
        format!("fn price(o) {{ let n = o.id; for i in 0..1000 {{ {steps} }} n.to_float() }}")
    }

    fn upload(source: &str) -> Outcome<Self> {
        let ast =
            ENGINE.with(|engine| engine.compile(source)).map_err(|error| error.to_string())?;
        Ok(Self(Mutex::new(Compiled(ast))))
    }

    fn call(&self, order: &Order) -> Outcome<f64> {
        ENGINE.with(|engine| price(engine, &self.0.lock().unwrap().0, Dynamic::from(order.clone())))
    }

    /// Rhai cannot wait without a thread. Each has an engine without the standard library.
    fn wait_at(gate: Arc<Gate>, calls: usize) -> Outcome {
        let call = |n: usize| {
            let (mut engine, gate) = (Engine::new_raw(), gate.clone());
            engine.register_fn("discount", move |_: i64| gate.pass_blocking());
            let ast = engine.compile("fn price(o) { o.unit_price - discount(o.id) }").unwrap();
            price(&engine, &ast, rhai::serde::to_dynamic(order(n as i64)).unwrap()).unwrap()
        };
        thread::scope(|scope| (0..calls).for_each(|n| _ = scope.spawn(move || call(n))));
        Ok(())
    }
}

pub fn ways() -> Outcome<Vec<Way>> {
    let engine = metered();
    let ast = engine.compile(Rhai::pricing(0)).map_err(|error| error.to_string())?;
    let shared = Rc::new((engine, ast));
    let way = |name, convert: fn(&Order) -> Dynamic| -> Way {
        let it = shared.clone();
        (
            format!("Rhai, {name}"),
            Box::new(move |order| price(&it.0, &it.1, convert(order)).unwrap()),
        )
    };
    Ok(vec![
        way("serde", |order| rhai::serde::to_dynamic(order).unwrap()),
        way("a registered type with getters", |order| Dynamic::from(order.clone())),
    ])
}
