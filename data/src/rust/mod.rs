//! Rust values, in and out through serde.

mod compound;
mod de;
mod plain;
mod ser;
mod variant;

pub use de::{from_view, from_view_seed};
pub use plain::Plain;
pub use ser::to_value;
