//! A client of the entity system's protocol (ENTITY-CORE-PROTOCOL), which has a peer evaluate
//! expressions of the compute IR. It serves no requests.
//!
//! The peer is not trusted. Every entity from it is checked against its hash, every frame is bounded,
//! and nothing waits past the connection's deadline.

mod connection;
mod error;
mod evaluate;
mod identity;
mod support;
pub mod wire;

pub use connection::Connection;
pub use error::Error;
pub use evaluate::Held;
pub use identity::Identity;
