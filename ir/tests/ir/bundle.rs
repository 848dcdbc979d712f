use proptest::prelude::*;
use ribo_ir::bundle::{self, BundleError, MAX_ENTITY_BYTES};
use ribo_ir::{Data, Entity, StoreError};

use crate::{TOUR, fixture, generate, note, path_of, program};

const SMALL: &str = "fn f(n) = @f(n: n); root = @f;";

#[test]
fn a_bundle_of_format_1_opens_and_encodes_the_same() {
    let bytes = std::fs::read(fixture("format-1.ribx")).unwrap();
    let mut artifact = bundle::decode(&bytes).unwrap();
    assert_eq!(artifact.program.root, program(TOUR).program.root);
    assert_eq!(artifact.functions(), program(TOUR).functions());
    artifact.entities.reverse();
    assert_eq!(bundle::encode(&artifact), Ok(bytes));
}

#[test]
fn a_bundle_is_a_canonical_envelope() {
    let artifact = program(SMALL);
    let envelope = Data::decode(&bundle::encode(&artifact).unwrap()).unwrap();
    let hash_of = |fields: &Data| {
        let (name, data) = (fields.get("type").unwrap(), fields.get("data").unwrap());
        let hash = Entity::new(name.as_text().unwrap(), data.clone()).hash();
        assert_eq!(fields.get("content_hash"), Some(&hash.into()));
        hash
    };
    hash_of(&envelope);
    assert_eq!(envelope.get("type"), Some(&"system/envelope".into()));
    let data = envelope.get("data").unwrap();
    assert_eq!(hash_of(data.get("root").unwrap()), artifact.program.to_entity().hash());
    let included = data.get("included").unwrap().as_map().unwrap();
    assert_eq!(included.len(), artifact.entities.len());
    assert!(included.iter().all(|(key, entity)| key.as_hash() == Some(hash_of(entity))));
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let bytes = bundle::encode(&program(SMALL)).unwrap();
    for place in 1..bytes.len() {
        assert_eq!(bundle::decode(&bytes[..place]), Err(BundleError::Truncated), "{place}");
        let mut changed = bytes.clone();
        changed[place] ^= 1 << (place % 8);
        assert!(bundle::decode(&changed).is_err(), "{place}");
    }
    assert_eq!(bundle::decode(&[&bytes[..], &[0]].concat()), Err(BundleError::Altered));
    assert_eq!(bundle::decode(b""), Err(BundleError::NotABundle));
    assert_eq!(bundle::decode(SMALL.as_bytes()), Err(BundleError::NotABundle));
}

#[test]
fn right_hashes_do_not_excuse_wrong_contents() {
    let reread = |artifact| bundle::decode(&bundle::encode(artifact).unwrap());
    let mut misnamed = program(SMALL);
    let path = path_of(&misnamed, "f").to_owned();
    misnamed.program.bindings.insert(path, misnamed.program.root);
    assert!(matches!(reread(&misnamed), Err(BundleError::Misnamed(_))));

    let mut stripped = program(SMALL);
    let part = stripped.program.parts().next().unwrap();
    stripped.entities.shift_remove(&part);
    assert_eq!(reread(&stripped), Err(StoreError::Missing(part).into()));
}

#[test]
fn what_could_not_be_read_is_not_written() {
    let mut artifact = program(SMALL);
    artifact.insert(note(Data::Bytes(vec![0; MAX_ENTITY_BYTES])));
    assert_eq!(bundle::encode(&artifact), Err(BundleError::TooLarge));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn any_artifact_reads_back(artifact in generate::artifact()) {
        prop_assert_eq!(bundle::decode(&bundle::encode(&artifact).unwrap()), Ok(artifact));
    }
}
