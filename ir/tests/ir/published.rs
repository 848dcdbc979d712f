//! The encoding vectors that the entitychurch contributors publish with their protocol.

use cbor_core::Value;
use ribo_ir::{Data, Entity, Hash};

/// Converts by way of the library alone, so that our decoder does not vouch for our encoder.
fn data(value: &Value) -> Data {
    match value {
        Value::Unsigned(number) => (*number).into(),
        Value::Negative(complement) => Data::Int(!i64::try_from(*complement).unwrap()),
        Value::Float(number) => number.to_f64().into(),
        Value::ByteString(bytes) => Data::Bytes(bytes.to_vec()),
        Value::TextString(text) => Data::Text(text.to_string()),
        Value::Array(elements) => Data::array(elements.iter().map(data)),
        Value::Map(entries) => Data::map(entries.iter().rev().map(|(k, v)| (data(k), data(v)))),
        simple => simple.to_bool().map_or(Data::Null, Data::Bool),
    }
}

#[test]
#[ignore = "needs the published vectors, at the path in RIBO_ECF_VECTORS"]
fn the_published_encoding_vectors_pass() {
    let bytes = std::fs::read(std::env::var_os("RIBO_ECF_VECTORS").unwrap()).unwrap();
    let options = cbor_core::DecodeOptions::new().strictness(cbor_core::Strictness::LENIENT);
    let vectors = data(&options.decode(&bytes).unwrap());
    let (mut encoded, mut refused, mut hashed) = (0, 0, 0);
    for vector in vectors.as_array().unwrap() {
        let text = |key| vector.get(key).unwrap().as_text().unwrap();
        let (id, canonical) = (text("id"), vector.get("canonical").unwrap().as_bytes().unwrap());
        if text("kind") == "decode_reject" {
            assert!(Data::decode(canonical).is_err(), "{id}");
            refused += 1;
            continue;
        }
        let input = vector.get("input").unwrap();
        if id.starts_with("content_hash") {
            let type_name = input.get("type").unwrap().as_text().unwrap();
            let hash = Entity::new(type_name, input.get("data").unwrap().clone()).hash();
            // Another format code must be refused rather than taken for ours.
            let expected = input.get("format_code").is_none().then_some(hash);
            assert_eq!(Hash::from_bytes(canonical), expected, "{id}");
            hashed += 1;
        } else if !id.starts_with("peer_id") && !id.starts_with("signature") {
            assert_eq!(input.encode(), canonical, "{id}");
            assert_eq!(Data::decode(canonical).as_ref(), Ok(input), "{id}");
            encoded += 1;
        }
    }
    assert_eq!((encoded, refused, hashed), (54, 5, 4));
}
