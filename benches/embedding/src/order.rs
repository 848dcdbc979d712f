//! What every rule is called with.

use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct Order {
    pub id: i64,
    pub customer: String,
    pub country: String,
    pub quantity: i64,
    pub unit_price: f64,
    pub weight: f64,
    pub years: i64,
    pub is_member: bool,
    pub is_express: bool,
    pub coupon: f64,
}

/// Applies a macro to the name of each field.
#[cfg(any(feature = "lua", feature = "rhai"))]
macro_rules! each_field {
    ($apply:ident) => {
        $apply!(
            id, customer, country, quantity, unit_price, weight, years, is_member, is_express,
            coupon
        )
    };
}
#[cfg(any(feature = "lua", feature = "rhai"))]
pub(crate) use each_field;

pub fn order(n: i64) -> Order {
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
