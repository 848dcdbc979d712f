//! One pricing rule over a struct of ten fields, in three languages. Each call starts from the Rust
//! struct and ends with a Rust float. Lua runs unmetered, since LuaJIT's compiled code calls no hook.

use std::hint::black_box;

use mlua::{Lua, LuaSerdeExt, Table};
use serde::Serialize;

use crate::{Contestant, Outcome, race};

#[derive(Clone, Serialize)]
struct Order {
    id: i64,
    customer: String,
    country: String,
    quantity: i64,
    unit_price: f64,
    weight: f64,
    years: i64,
    is_member: bool,
    is_express: bool,
    coupon: f64,
}

const RIBO: &str = r#"
pub struct Order {
    id: Int, customer: Text, country: Text, quantity: Int, unit_price: Float,
    weight: Float, years: Int, is_member: Bool, is_express: Bool, coupon: Float,
}
pub fn price(o: Order) -> Float {
    var total = o.quantity as Float * o.unit_price;
    if o.quantity >= 10 { total *= 0.9; }
    if o.is_member && o.years > 2 { total *= 0.95; }
    if o.customer == "Harbour Cafe" || o.id % 100 == 0 { total -= 5.0; }
    total += o.weight * if o.is_express { 2.5 } else { 1.0 };
    if o.country == "DE" { total *= 1.19; }
    total - o.coupon
}"#;

const LUA: &str = r#"
return function(o)
    local total = o.quantity * o.unit_price
    if o.quantity >= 10 then total = total * 0.9 end
    if o.is_member and o.years > 2 then total = total * 0.95 end
    if o.customer == "Harbour Cafe" or o.id % 100 == 0 then total = total - 5.0 end
    total = total + o.weight * (o.is_express and 2.5 or 1.0)
    if o.country == "DE" then total = total * 1.19 end
    return total - o.coupon
end"#;

const RHAI: &str = r#"
fn price(o) {
    let total = o.quantity.to_float() * o.unit_price;
    if o.quantity >= 10 { total *= 0.9; }
    if o.is_member && o.years > 2 { total *= 0.95; }
    if o.customer == "Harbour Cafe" || o.id % 100 == 0 { total -= 5.0; }
    total += o.weight * if o.is_express { 2.5 } else { 1.0 };
    if o.country == "DE" { total *= 1.19; }
    total - o.coupon
}"#;

/// Applies a macro to the name of each field.
macro_rules! each_field {
    ($apply:ident) => {
        $apply!(id, customer, country, quantity, unit_price, weight, years, is_member, is_express, coupon)
    };
}

pub fn run() -> Outcome {
    let orders = Vec::from_iter((0..64).map(order));

    let script = ribo::Engine::new()?.compile(RIBO)?;
    let interpreted = ribo::Engine::new()?.with_tier(ribo::Tier::Interp).compile(RIBO)?;
    let price = script.function("price")?;

    let lua = Lua::new();
    let (in_lua, reused): (mlua::Function, Table) = (lua.load(LUA).eval()?, lua.create_table()?);
    let by_hand = |table: &Table, order: &Order| {
        macro_rules! set {
            ($($field:ident),*) => {{ $(table.raw_set(stringify!($field), order.$field.lent()).unwrap();)* }};
        }
        each_field!(set);
        in_lua.call(table).unwrap()
    };

    let mut rhai = rhai::Engine::new();
    rhai.set_max_operations(100_000_000).register_type::<Order>();
    macro_rules! getters {
        ($($field:ident),*) => {{ $(rhai.register_get(stringify!($field), |it: &mut Order| it.$field.clone());)* }};
    }
    each_field!(getters);
    let ast = rhai.compile(RHAI)?;
    let in_rhai = |order: rhai::Dynamic| {
        let options = rhai::CallFnOptions::new().eval_ast(false);
        rhai.call_fn_with_options(options, &mut rhai::Scope::new(), &ast, "price", (order,)).unwrap()
    };

    let rules: [(&str, &dyn Fn(&Order) -> f64); 8] = [
        ("ribo, default limits", &|order| price.call(order).unwrap()),
        ("ribo, by name", &|order| script.call("price", order).unwrap()),
        ("ribo, interpreted", &|order| interpreted.call("price", order).unwrap()),
        ("mlua (LuaJIT), serde", &|order| in_lua.call(lua.to_value(order).unwrap()).unwrap()),
        ("mlua (LuaJIT), a new table filled by hand", &|order| {
            by_hand(&lua.create_table_with_capacity(0, 10).unwrap(), order)
        }),
        ("mlua (LuaJIT), one table refilled by hand", &|order| by_hand(&reused, order)),
        ("Rhai, serde", &|order| in_rhai(rhai::serde::to_dynamic(order).unwrap())),
        ("Rhai, a registered type with getters", &|order| in_rhai(rhai::Dynamic::from(order.clone()))),
    ];
    for (name, rule) in rules {
        assert!(orders.iter().all(|order| rule(order) == rules[0].1(order)), "{name} disagrees");
    }
    let contestants = rules.map(|(name, rule)| -> Contestant<'_> {
        let mut orders = orders.iter().cycle();
        (name, Box::new(move || _ = black_box(rule(black_box(orders.next().unwrap())))))
    });
    race("A call of a rule over ten fields", 2001, 128, contestants.into());
    Ok(())
}

fn order(n: i64) -> Order {
    Order {
        id: 95 + n,
        customer: ["Harbour Cafe", "Library Canteen", "North Station Kiosk"][n as usize % 3].into(),
        country: ["DE", "FR"][n as usize % 2].into(),
        quantity: 1 + n % 20,
        unit_price: 4.5 + n as f64,
        weight: 0.25 * n as f64,
        years: n % 5,
        is_member: n % 4 != 0,
        is_express: n % 7 == 0,
        coupon: (n % 3) as f64,
    }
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
