use ribo_ir::program::Overlay;
use ribo_ir::{Artifact, Data, MAX_DATA_DEPTH, Repository, StoreError};
use ribo_store::{IndexedCell, Rank, Store};

use crate::{Home, TOUR, assert_sound, get, note, path_of, program, put};

#[test]
fn paths_are_bound_listed_and_removed() {
    let home = Home::new();
    for store in [home.open(), Store::in_memory().unwrap()] {
        for path in ["a", "a/b", "a/b/c", "a.b", "a0", "ab", "%"] {
            put(&store, path, path);
        }
        put(&store, "a/b", 2);
        let list = |prefix| Vec::from_iter(store.list(prefix).unwrap().into_iter().map(|it| it.0));
        assert_eq!(list("a"), ["a", "a/b", "a/b/c"]);
        assert_eq!(list("%"), ["%"]);
        assert_eq!(list("").len(), 7);
        assert_eq!(get(&store, "a/b"), Some(2.into()));
        assert_eq!((store.remove("a/b"), store.remove("a/b")), (Ok(true), Ok(false)));
        assert_eq!(list("a/"), ["a", "a/b/c"]);
    }
    assert_eq!(get(&home.open(), "a0"), Some("a0".into()));
    assert_eq!(get(&Store::in_memory().unwrap(), "a0"), None);
}

#[test]
fn a_refused_write_leaves_nothing() {
    let store = Store::in_memory().unwrap();
    let nested = (0..=MAX_DATA_DEPTH).fold(Data::Null, |inner, _| Data::array([inner]));
    let (fine, deep) = (note(1), note(nested));
    for path in ["", "a//b", "../a", "code", "code/f"] {
        assert!(matches!(store.bind(path, fine.hash(), &[]), Err(StoreError::Refused { .. })));
    }
    assert_eq!(store.bind("a", deep.hash(), &[fine, deep]), Err(StoreError::TooDeep));
    let info = store.info().unwrap();
    assert_eq!((info.entities, info.paths), (0, 0));
}

#[test]
fn a_transaction_is_seen_whole_or_not_at_all() {
    let home = Home::new();
    check_transactions(home.open());
    check_transactions(Store::in_memory().unwrap());
}

fn check_transactions(store: Store) {
    put(&store, "a", 0);
    let mut watcher = store.watcher().unwrap();
    let snapshot = store.snapshot().unwrap();
    assert_eq!(get(&snapshot, "a"), Some(0.into()));

    let undone = store.transaction().unwrap();
    put(&undone, "a", -1);
    drop(undone);
    let transaction = store.transaction().unwrap();
    put(&transaction, "a", 1);
    put(&transaction, "b", 1);
    assert_eq!((get(&transaction, "a"), get(&store, "a")), (Some(1.into()), Some(0.into())));
    assert_eq!(watcher.has_changed(), Ok(false));
    transaction.commit().unwrap();

    assert_eq!((get(&store, "a"), get(&store, "b")), (Some(1.into()), Some(1.into())));
    assert_eq!((get(&snapshot, "a"), get(&snapshot, "b")), (Some(0.into()), None));
    assert_eq!((watcher.has_changed(), watcher.has_changed()), (Ok(true), Ok(false)));
}

#[test]
fn an_installed_program_loads_whole() {
    let home = Home::new();
    let artifact = program(TOUR);
    let hash = home.open().install(&artifact).unwrap();
    let store = home.open();
    let loaded = store.program(hash).unwrap().unwrap();
    assert_eq!(Artifact::load(&store, loaded).as_ref(), Ok(&artifact));
    let even = path_of(&artifact, "even");
    assert_eq!(store.binding(even), artifact.binding(even));
    assert_eq!(store.list(""), Ok(Vec::new()), "a program's other bindings stay its own");
    assert_eq!(store.program(note(0).hash()), Ok(None));

    let edited = program(&TOUR.replace("0.0", "1.0"));
    let hash = store.install(&edited).unwrap();
    assert_eq!(Artifact::load(&store, store.program(hash).unwrap().unwrap()), Ok(edited));
    assert_sound(&store);
}

#[test]
fn an_overlay_hides_a_path_until_it_is_written() {
    let store = Store::in_memory().unwrap();
    put(&store, "a", 1);
    let overlay = Overlay::new(program(r#"bind "a" = entity "test/note" 2; root = 0;"#), &store);
    assert_eq!(get(&overlay, "a"), Some(2.into()));
    put(&overlay, "a", 3);
    assert_eq!((get(&overlay, "a"), get(&store, "a")), (Some(3.into()), Some(3.into())));
}

#[test]
fn a_store_of_format_1_opens() {
    let home = Home::new();
    std::fs::create_dir(home.path("store")).unwrap();
    std::fs::write(home.path("store/store.db"), include_bytes!("../fixtures/format-1.db")).unwrap();
    let store = home.open();
    assert_sound(&store);
    assert_eq!(get(&store, "greeting"), Some("hello".into()));
    let loaded = store.program(store.binding("tour").unwrap().unwrap()).unwrap().unwrap();
    assert_eq!(loaded.root, program(TOUR).program.root);
    assert_eq!(loaded.sources(&store).unwrap()[0].name, "test.rir");
}

#[test]
fn both_backends_index_cells_alike() {
    let home = Home::new();
    for store in [home.open(), Store::in_memory().unwrap()] {
        let transaction = store.transaction().unwrap();
        let index = |path: &str, reads: &[&str]| {
            let links = reads.iter().map(|it| (it.to_string(), false)).chain([(path.into(), true)]);
            transaction.index_cell(path, "root", &Vec::from_iter(links)).unwrap();
        };
        let paths = |cells: Result<Vec<IndexedCell>, _>| {
            Vec::from_iter(cells.unwrap().into_iter().map(|cell| cell.path)).join(" ")
        };
        index("c", &["b", "a", "a"]);
        index("b", &["old"]);
        index("b", &["a"]);
        index("a", &["ab"]);
        assert_eq!(paths(transaction.readers("old")), "");
        assert_eq!(paths(transaction.cells_after("a")), "b c");
        assert_eq!(paths(transaction.cells_before("c")), "a b");
        let rank = Rank { level: 2, position: 1 };
        transaction.rank_cell("c", rank).unwrap();
        transaction.unindex_cell("b").unwrap();
        let c = IndexedCell { path: "c".into(), root: "root".into(), rank };
        assert_eq!((transaction.readers("a"), transaction.cell("b")), (Ok(vec![c]), Ok(None)));
    }
}

#[test]
#[ignore = "takes over a gibibyte of memory"]
fn a_store_in_memory_has_no_size_limit() {
    let store = Store::in_memory().unwrap();
    (0..70).for_each(|n| _ = put(&store, &format!("a/{n}"), Data::Bytes(vec![n; 16 << 20])));
    assert!(store.info().unwrap().entity_bytes > 1 << 30);
}
