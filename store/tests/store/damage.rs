use std::collections::BTreeMap;
use std::fs;

use ribo_ir::{Repository, StoreError};
use ribo_store::{Fault, Store};

use crate::{Home, assert_sound, note, program, put};

#[test]
fn a_newer_format_is_refused_untouched() {
    let home = Home::new();
    put(&home.open(), "a", 1);
    home.database().pragma_update(None, "user_version", 2).unwrap();
    let files = || -> BTreeMap<_, _> {
        let paths = fs::read_dir(home.path("store")).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    };
    let before = files();
    let error = Store::open(home.path("store")).unwrap_err();
    assert!(matches!(error, StoreError::NewerFormat { found: 2, supported: 1, .. }), "{error}");
    assert_eq!(files(), before);
}

#[test]
fn other_files_are_not_taken_for_a_store() {
    let home = Home::new();
    fs::write(home.path("file"), "").unwrap();
    assert!(Store::open(home.path("file")).unwrap_err().to_string().ends_with("not a directory"));

    fs::create_dir(home.path("store")).unwrap();
    home.database().execute_batch("CREATE TABLE recipes (name)").unwrap();
    assert!(matches!(Store::open(home.path("store")), Err(StoreError::Damaged { .. })));
    fs::write(home.path("store/store.db"), [7; 5000]).unwrap();
    assert!(matches!(Store::open(home.path("store")), Err(StoreError::Damaged { .. })));
}

#[test]
fn a_changed_entity_is_an_error_until_it_is_written_again() {
    let home = Home::new();
    let store = home.open();
    let hash = put(&store, "a", 1);
    home.database().execute("UPDATE entities SET bytes = ?", [note(2).encode()]).unwrap();
    let message = store.entity(hash).unwrap_err().to_string();
    assert!(message.ends_with(&format!("is damaged: the entity {hash} does not match its hash")));
    assert_eq!(store.verify().unwrap().faults, [Fault::Entity(hash)]);
    assert!(matches!(store.gc(), Err(StoreError::Damaged { .. })));
    put(&store, "a", 1);
    assert_sound(&store);
}

#[test]
fn verify_finds_missing_entities_and_swapped_code() {
    let home = Home::new();
    let store = home.open();
    let hash = put(&store, "a", 1);
    store.install(&program("fn f = 1; root = @f;")).unwrap();
    home.database().execute("UPDATE code SET hash = ?", [hash.to_bytes()]).unwrap();
    assert!(matches!(store.verify().unwrap().faults[..], [Fault::Code(_)]));
    home.database().execute("DELETE FROM entities WHERE hash = ?", [hash.to_bytes()]).unwrap();
    assert_eq!(store.verify().unwrap().faults[0], Fault::Dangling { path: "a".into(), hash });
}

#[test]
fn a_wiped_page_is_reported() {
    let home = Home::new();
    put(&home.open(), "a", 1);
    let sound = fs::read(home.path("store/store.db")).unwrap();
    for page in 0..sound.len() / 4096 {
        let mut bytes = sound.clone();
        bytes[page * 4096..][..4096].fill(0xa5);
        let copy = Home::new();
        fs::create_dir(copy.path("store")).unwrap();
        fs::write(copy.path("store/store.db"), bytes).unwrap();
        match Store::open(copy.path("store")).and_then(|store| store.verify()) {
            Ok(verification) => assert_ne!(verification.faults, [], "page {page}"),
            Err(error) => assert!(matches!(error, StoreError::Damaged { .. }), "{error}"),
        }
    }
}
