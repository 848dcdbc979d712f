//! Any bytes as CBOR, which stores and bundles hold. Only the canonical form is accepted, so what
//! reads must be written as the same bytes.

#![no_main]

use ribo_ir::{Data, Entity, Node};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(data) = Data::decode(bytes) {
        assert_eq!(data.encode(), bytes);
    }
    if let Ok(entity) = Entity::decode(bytes) {
        assert_eq!(entity.encode(), bytes);
        _ = Node::decode(&entity);
    }
});
