use std::fs;

use ribo_store::Store;

use crate::Home;

#[test]
fn entries_outlast_the_handle_for_their_owner_only() {
    let home = Home::new();
    home.open().cache().put(b"key", b"mine");
    let stranger = home.open_with(|options| options.secret_file = Some(home.path("other")));
    assert_eq!(stranger.cache().get(b"key"), None);
    stranger.cache().put(b"key", b"theirs");
    assert_eq!(home.open().cache().get(b"key").unwrap(), b"mine");
    stranger.cache().clear().unwrap();
    assert_eq!(home.open().cache().get(b"key"), None);
}

#[test]
fn a_flipped_cut_or_moved_entry_is_a_miss() {
    let home = Home::new();
    let (store, database) = (home.open(), home.database());
    store.cache().put_all([(b"a", b"first"), (b"b", b"other")]);
    let entry = |order| -> Vec<u8> {
        let sql = format!("SELECT entry FROM cache ORDER BY position {order}");
        database.query_row(&sql, [], |row| row.get(0)).unwrap()
    };
    let (sound, other) = (entry("ASC"), entry("DESC"));
    let get_from = |entry: &[u8]| {
        database.execute("UPDATE cache SET entry = ?", [entry]).unwrap();
        store.cache().get(b"a")
    };
    for place in 0..sound.len() {
        let mut flipped = sound.clone();
        flipped[place] ^= 1 << (place % 8);
        assert_eq!((get_from(&flipped), get_from(&sound[..place])), (None, None));
    }
    assert_eq!(get_from(&other), None);
    assert_eq!(get_from(&sound).unwrap(), b"first");
}

#[test]
fn the_cache_is_bounded_and_keeps_what_is_used() {
    let home = Home::new();
    let store = home.open_with(|options| options.cache_limit = 20_000);
    let cache = store.cache();
    cache.put(b"used", b"often");
    for n in 0..200u8 {
        cache.put(&[n], &vec![n; usize::from(n) * 20]);
        assert!(cache.get(b"used").is_some());
        assert!(store.info().unwrap().cache_bytes <= 20_000);
    }
    cache.put(b"huge", &[0; 20_000]);
    assert_eq!(
        [&[0], &b"huge"[..], &[199]].map(|key| cache.get(key).is_some()),
        [false, false, true]
    );
}

#[test]
fn a_write_during_a_transaction_waits_for_its_end() {
    let home = Home::new();
    for store in [home.open(), Store::in_memory().unwrap()] {
        let transaction = store.transaction().unwrap();
        assert_eq!(store.cache().get(b"key"), None);
        store.cache().put(b"key", b"value");
        drop(transaction);
        assert_eq!(store.cache().get(b"key").unwrap(), b"value");
    }
}

#[test]
fn a_secret_that_was_cut_short_is_replaced() {
    let home = Home::new();
    home.open().cache().put(b"old", b"value");
    fs::write(home.path("state/secret"), b"").unwrap();
    home.open().cache().put(b"new", b"value");
    assert_eq!([b"old", b"new"].map(|key| home.open().cache().get(key).is_some()), [false, true]);
}

#[test]
#[cfg(unix)]
fn the_secret_is_private_or_not_used() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    home.open().cache().put(b"key", b"value");
    let secret = home.path("state/secret");
    assert_eq!(secret.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::set_permissions(&secret, fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!(home.open().cache().get(b"key"), None);
    assert!(home.open().info().unwrap().cache_problem.unwrap().contains("other users"));
}

#[test]
fn safe_code_cannot_write_what_would_be_executed() {
    let store = Store::in_memory().unwrap();
    store.cache().put(&[&b"native "[..], &[7; 32]].concat(), b"forged");
    assert_eq!(store.cache().get_code(&[7; 32]), None);
}
