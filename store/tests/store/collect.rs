use std::sync::atomic::{AtomicBool, Ordering};

use ribo_ir::{Artifact, Data, Repository};
use ribo_store::Store;

use crate::{Home, assert_sound, get, note, path_of, program, put};

#[test]
fn what_the_tree_reaches_stays_and_the_rest_is_freed() {
    let home = Home::new();
    let store = home.open();
    let (inner, garbage) =
        (put(&store, "a", "inner"), put(&store, "a", Data::Bytes(vec![1; 1 << 20])));
    put(&store, "a", Data::array([inner]));
    let artifact = program("fn f = @g; fn g = @g + 1; fn unused = 7; root = @f;");
    let hash = store.install(&artifact).unwrap();
    store.bind("formula", artifact.program.root, &[]).unwrap();
    store.release();

    let collected = store.gc().unwrap();
    assert_eq!((collected.functions, collected.programs), (1, 1));
    assert_eq!([inner, garbage].map(|hash| store.entity(hash).unwrap().is_some()), [true, false]);
    assert!(store.binding(path_of(&artifact, "g")).unwrap().is_some());
    assert_eq!(store.program(hash), Ok(None));
    assert!(store.info().unwrap().file_bytes < 100_000);
    assert_sound(&store);

    store.install(&artifact).unwrap();
    assert_eq!(Artifact::load(&store, artifact.program.clone()), Ok(artifact));
}

#[test]
fn what_a_running_program_holds_stays() {
    let (home, memory) = (Home::new(), Store::in_memory().unwrap());
    for (running, other) in [(home.open(), home.open()), (memory.clone(), memory)] {
        let artifact = program("fn f = 1; root = @f;");
        running.install(&artifact).unwrap();
        let inner = put(&other, "a", "inner");
        put(&other, "a", inner);
        running.binding("a").unwrap();
        put(&other, "a", "never read");
        other.remove("a").unwrap();

        assert_eq!(other.gc().unwrap().entities, 1);
        assert!(running.entity(inner).unwrap().is_some());
        assert_eq!(Artifact::load(&running, artifact.program.clone()), Ok(artifact));
        running.release();
        other.gc().unwrap();
        assert_eq!(other.info().unwrap().entities, 0);
    }
}

#[test]
fn old_programs_go_by_themselves() {
    let home = Home::new();
    let install = |n| {
        let store = home.open_with(|options| options.program_limit = 20_000);
        store.install(&program(&format!("fn f = {n}; root = @f;"))).unwrap()
    };
    let hashes: Vec<_> = (0..100).map(install).collect();
    let store = home.open();
    assert!(store.info().unwrap().entity_bytes < 25_000);
    assert_eq!(
        [0, 95, 99].map(|n| store.program(hashes[n]).unwrap().is_some()),
        [false, true, true]
    );
}

#[test]
fn collecting_never_takes_what_is_being_read() {
    let home = Home::new();
    put(&home.open(), "a", put(&home.open(), "a", 0));
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let store = home.open();
            for n in (1..).take_while(|_| !is_done.load(Ordering::Relaxed)).take(5000) {
                let (inner, outer) = (note(n), note(note(n).hash()));
                store.bind("a", outer.hash(), &[inner, outer]).unwrap();
                store.gc().unwrap();
            }
        });
        let (store, artifact) = (home.open(), program("fn f = 1; root = @f;"));
        for _ in 0..300 {
            store.require(get(&store, "a").unwrap().as_hash().unwrap()).unwrap();
            store.install(&artifact).unwrap();
            assert_eq!(Artifact::load(&store, artifact.program.clone()).as_ref(), Ok(&artifact));
            store.release();
        }
        is_done.store(true, Ordering::Relaxed);
    });
}

#[test]
fn overwritten_data_goes_by_itself() {
    let (home, memory) = (Home::new(), Store::in_memory().unwrap());
    let (on_disk, in_memory) = (|| home.open(), || memory.clone());
    for open in [&on_disk as &dyn Fn() -> Store, &in_memory] {
        put(&open(), "kept", "kept");
        for n in 0..40 {
            put(&open(), "a", Data::Bytes(vec![n; 1 << 20]));
        }
        let info = open().info().unwrap();
        assert!(info.entity_bytes.max(info.file_bytes) < 12 << 20, "{info:?}");
        assert_eq!(get(&open(), "kept"), Some("kept".into()));
        assert_sound(&open());
    }
}

#[test]
fn a_large_store_is_not_collected_at_every_write() {
    let home = Home::new();
    put(&home.open(), "large", Data::Bytes(vec![0; 10 << 20]));
    (0..10).for_each(|n| _ = put(&home.open(), "a", n));
    // The first overwrite found the store grown and freed one value. The other eight are left.
    assert_eq!(home.open().gc().unwrap().entities, 8);
}
