//! The byte encoding of what is cached or hashed.

use serde::Serialize;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("these types have no sequences of unknown length")
}
