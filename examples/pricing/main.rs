//! A Rust service that runs its users' pricing rule: `cargo run --example pricing`.

use std::collections::HashMap;
use std::thread;

use ribo::{Engine, Error, Script};
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
struct Order {
    customer: &'static str,
    unit_price: i64,
    quantity: u32,
    coupon: Option<&'static str>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Quote {
    total: i64,
    discounts: Vec<Discount>,
}

#[derive(Debug, Deserialize, PartialEq)]
enum Discount {
    Bulk,
    Loyalty(u32),
    Coupon(String),
}

const ORDERS: [Order; 3] = [
    Order { customer: "Harbour Café", unit_price: 450, quantity: 20, coupon: None },
    Order { customer: "Library Canteen", unit_price: 3900, quantity: 1, coupon: Some("WELCOME") },
    Order { customer: "Library Canteen", unit_price: 900, quantity: 2, coupon: Some("FREE") },
];

fn main() -> Result<(), Error> {
    for (order, quote) in ORDERS.iter().zip(quotes(&load_rule()?)) {
        match quote {
            Ok(quote) => println!("{}: {quote:?}", order.customer),
            Err(error) => println!("{}:\n{error}", order.customer),
        }
    }
    Ok(())
}

fn load_rule() -> Result<Script, Error> {
    let history = HashMap::from([("Harbour Café", 7), ("Library Canteen", 1)]);
    let engine = Engine::new()?;
    engine.register("shop/customers", "orders_this_year", ["customer"], move |name: String| {
        Ok(*history.get(&*name).ok_or("there is no such customer")?)
    })?;
    engine.compile(include_str!("rule.ribo"))
}

/// The rule is compiled once. Each order gets a thread, and a budget that no rule can exceed.
fn quotes(rule: &Script) -> [Result<Quote, Error>; 3] {
    let quote = |order| rule.function("quote")?.with_steps(10_000).call(order);
    thread::scope(|scope| {
        let threads = ORDERS.each_ref().map(|order| scope.spawn(move || quote(order)));
        threads.map(|thread| thread.join().expect("a rule cannot make its host panic"))
    })
}

#[test]
fn the_rule_prices_two_orders_and_refuses_the_third() {
    let [bulk, welcome, unknown] = quotes(&load_rule().unwrap());
    let discounts = vec![Discount::Bulk, Discount::Loyalty(7)];
    assert_eq!(bulk.unwrap(), Quote { total: 7470, discounts });
    assert_eq!(welcome.unwrap().total, 3705);
    assert!(unknown.unwrap_err().to_string().contains("the coupon FREE is not known"));
}
