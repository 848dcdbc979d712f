//! LuaJIT or Luau, through mlua, with a state for each tenant. It runs unmetered, since LuaJIT's
//! compiled code calls no hook.

use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::thread;

use mlua::{Function, LuaSerdeExt, Table};

use super::{Rule, Way};
use crate::Outcome;
use crate::order::{Order, each_field, order};
use crate::waiting::Gate;

pub struct Lua(Mutex<State>);

struct State {
    lua: mlua::Lua,
    price: Function,
    reused: Table,
}

// SAFETY: all handles of the state are in here, and move together. Mlua's feature `send` would
// instead put a lock into each of its operations, and so slow the calls that are timed.
unsafe impl Send for State {}

impl State {
    fn new(source: &str) -> mlua::Result<Self> {
        let lua = mlua::Lua::new();
        Ok(Self { price: lua.load(source).eval()?, reused: lua.create_table()?, lua })
    }

    fn by_hand(&self, table: &Table, order: &Order) -> mlua::Result<f64> {
        macro_rules! set {
            ($($field:ident),*) => {{ $(table.raw_set(stringify!($field), order.$field.lent())?;)* }};
        }
        each_field!(set);
        self.price.call(table)
    }
}

impl Rule for Lua {
    const ENGINE: &str =
        if cfg!(feature = "luau") { "mlua (Luau with its JIT)" } else { "mlua (LuaJIT)" };
    const PRICING: &str = r#"
return function(o)
    local total = o.quantity * o.unit_price
    if o.quantity >= 10 then total = total * 0.9 end
    if o.is_member and o.years > 2 then total = total * 0.95 end
    if o.customer == "Harbour Cafe" or o.id % 100 == 0 then
        total = total - 5.0
    end
    total = total + o.weight * (o.is_express and 2.5 or 1.0)
    if o.country == "DE" then
        total = total * RATE
    elseif o.country == "FR" and o.weight > 10.0 then
        total = total + 4.0
    end
    return total - o.coupon
end"#;
    const LOOPING: &str = "return function(o) local n = o.id for i = 1, 2e7 do n = (n * 31 + 7) % 1000003 end return n end";
    const ALLOCATING: &str =
        "return function(o) local all = {} for i = 1, 2 ^ 24 do all[i] = i end return #all end";

    fn pathological() -> String {
        let step =
            |k| format!("if n % 7 == {} then n = n + i * {k} else n = n % {} end\n", k % 7, k + 2);
        let steps = String::from_iter((0..3000).map(step));
        format!("return function(o) local n = o.id for i = 1, 1000 do {steps} end return n end")
    }

    fn upload(source: &str) -> Outcome<Self> {
        Ok(Self(Mutex::new(State::new(source).map_err(|error| error.to_string())?)))
    }

    fn call(&self, order: &Order) -> Outcome<f64> {
        let state = self.0.lock().unwrap();
        Ok(state.by_hand(&state.reused, order).map_err(|error| error.to_string())?)
    }

    /// Each of the two threads has one state, and each call is a coroutine of that.
    fn wait_at(gate: Arc<Gate>, calls: usize) -> Outcome {
        let half = || {
            let state =
                State::new(&Self::pricing(0).replace("o.coupon", "discount(o.id)")).unwrap();
            let gate = gate.clone();
            let discount = state.lua.create_async_function(move |_, _: i64| {
                let gate = gate.clone();
                async move { Ok(gate.pass().await) }
            });
            state.lua.globals().set("discount", discount.unwrap()).unwrap();
            let tasks = tokio::task::LocalSet::new();
            for n in 0..calls / 2 {
                let call =
                    state.price.call_async::<f64>(state.lua.to_value(&order(n as i64)).unwrap());
                tasks.spawn_local(async { call.await.unwrap() });
            }
            tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(tasks);
        };
        thread::scope(|scope| _ = [scope.spawn(half), scope.spawn(half)]);
        Ok(())
    }
}

pub fn ways() -> Outcome<Vec<Way>> {
    let state = Rc::new(State::new(&Lua::pricing(0)).map_err(|error| error.to_string())?);
    let way = |name, call: fn(&State, &Order) -> mlua::Result<f64>| -> Way {
        let state = state.clone();
        (format!("{}, {name}", Lua::ENGINE), Box::new(move |order| call(&state, order).unwrap()))
    };
    Ok(vec![
        way("serde", |it, order| it.price.call(it.lua.to_value(order)?)),
        way("a new table filled by hand", |it, order| {
            it.by_hand(&it.lua.create_table_with_capacity(0, 10)?, order)
        }),
        way("one table refilled by hand", |it, order| it.by_hand(&it.reused, order)),
    ])
}

/// A field as Lua takes it without a copy on Rust's side.
trait Lent {
    fn lent(&self) -> impl mlua::IntoLua;
}

impl Lent for String {
    fn lent(&self) -> impl mlua::IntoLua {
        self.as_str()
    }
}

macro_rules! copied {
    ($($scalar:ty),*) => {$(
        impl Lent for $scalar {
            fn lent(&self) -> impl mlua::IntoLua {
                *self
            }
        }
    )*};
}

copied!(i64, f64, bool);
