use proptest::prelude::*;
use ribo_ir::{Data, DecodeError, Entity, Hash, MAX_DATA_DEPTH, path};

use crate::{generate, nested_arrays, note};

fn decode(digits: &str) -> Result<Data, DecodeError> {
    Data::decode(&hex::decode(digits).unwrap())
}

#[test]
fn each_value_has_its_shortest_encoding() {
    let cases: [(Data, &str); 9] = [
        (24.into(), "1818"),
        (i64::MIN.into(), "3b7fffffffffffffff"),
        (u64::MAX.into(), "1bffffffffffffffff"),
        (1.0.into(), "f93c00"),
        ((-0.0).into(), "f98000"),
        (65503.0.into(), "fa477fdf00"),
        (f64::from_bits(0xfff0_0000_0000_0123).into(), "f97e00"),
        (Data::map([("aa", 1.into()), ("z", 2.into()), ("aa", 3.into())]), "a2617a0262616103"),
        // By length first, where bytewise order would put the integer first.
        (Data::map([(Data::Int(1000), Data::Null), ("a".into(), Data::Null)]), "a26161f61903e8f6"),
    ];
    for (value, digits) in cases {
        assert_eq!(hex::encode(value.encode()), digits);
        assert_eq!(decode(digits), Ok(value));
    }
}

#[test]
fn other_encodings_are_refused() {
    let not_canonical = [
        "1817",
        "fa3f800000",
        "f97e01",
        "9fff",
        "a2616200616100",
        "a2616100616100",
        "a21903e8f66161f6",
    ];
    for digits in not_canonical {
        assert_eq!(decode(digits), Err(DecodeError::NotCanonical), "{digits}");
    }
    for digits in ["c100", "c249010000000000000000", "f7", "3b8000000000000000"] {
        assert!(matches!(decode(digits), Err(DecodeError::Unsupported(_))), "{digits}");
    }
    assert_eq!(decode("9a3b000000"), Err(DecodeError::Truncated));
    assert_eq!(decode("0000"), Err(DecodeError::Malformed));
    assert_eq!(Entity::decode(&Data::Null.encode()), Err(DecodeError::NotAnEntity));
}

#[test]
fn nesting_is_limited() {
    let deepest = note(nested_arrays(MAX_DATA_DEPTH));
    assert!(!deepest.is_too_deep());
    assert_eq!(Entity::decode(deepest.encoded()), Ok(deepest));
    assert!(note(nested_arrays(MAX_DATA_DEPTH + 1)).is_too_deep());
    assert_eq!(Data::decode(&[0x81; 100_000]), Err(DecodeError::TooDeep));
}

#[test]
fn a_hash_is_known_by_its_format_code() {
    let hash = note(1).hash();
    assert_eq!(hash.to_string().parse(), Ok(hash));
    let mut bytes = hash.to_bytes();
    assert_eq!(Hash::from_bytes(&bytes), Some(hash));
    bytes[0] = 1;
    assert_eq!(Hash::from_bytes(&bytes), None);
}

#[test]
fn paths_are_normalised() {
    assert_eq!(path::normalize("a//b/./../c/").as_deref(), Some("a/c"));
    assert_eq!(path::normalize("//a/./b").as_deref(), Some("/a/b"));
    assert_eq!(path::normalize("/").as_deref(), Some(""));
    let remote = format!("/{}/files", "2".repeat(46));
    assert_eq!(path::normalize_handler(&format!("entity:/{remote}")), Some(remote));
    assert_eq!(path::normalize_handler("/app//files").as_deref(), Some("app/files"));
    assert_eq!(path::normalize("a/../../b"), None);
}

proptest! {
    #[test]
    fn data_decodes_to_itself(data in generate::data()) {
        prop_assert_eq!(Data::decode(&data.encode()), Ok(data));
    }
}
