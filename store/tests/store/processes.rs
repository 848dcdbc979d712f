//! Each test here runs its own executable again, for the same test to act as a child.

use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use ribo_store::Store;

use crate::{Home, assert_sound, get, open_in, program, put};

const HOME: &str = "RIBO_TEST_HOME";
const NAME: &str = "RIBO_TEST_CHILD";

fn spawn(test: &str, home: &Home, name: &str) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", &format!("processes::{test}"), "--nocapture"]);
    command.env(HOME, home.0.path()).env(NAME, name);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// In a child, its store and name, once the parent has closed its input.
fn as_child() -> Option<(Store, String)> {
    let (home, name) = (env::var_os(HOME)?, env::var(NAME).ok()?);
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    Some((open_in(home.as_ref(), |_| {}), name))
}

#[test]
fn eight_share_a_new_store() {
    if let Some((store, name)) = as_child() {
        store.install(&program("fn f = @f; root = @f;")).unwrap();
        for _ in 0..5 {
            let transaction = store.transaction().unwrap();
            let count = get(&transaction, "count").map_or(0, |count| count.as_int().unwrap());
            put(&transaction, "count", count + 1);
            transaction.commit().unwrap();
        }
        // A cache write gives way to other writers, so one try may not be enough.
        while store.cache().get(name.as_bytes()).is_none() {
            store.cache().put(name.as_bytes(), b"value");
        }
        return;
    }
    for _ in 0..10 {
        let home = Home::new();
        let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
        let mut children = names.map(|name| spawn("eight_share_a_new_store", &home, name));
        children.iter_mut().for_each(|child| drop(child.stdin.take()));
        for output in children.map(|child| child.wait_with_output().unwrap()) {
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        let store = home.open();
        assert_eq!(get(&store, "count"), Some(40.into()));
        assert!(
            names.iter().all(|name| store.cache().get(name.as_bytes()).is_some()),
            "one secret"
        );
        assert_sound(&store);
    }
}

#[test]
fn killed_writers_lose_nothing_acknowledged() {
    if let Some((store, name)) = as_child() {
        for n in 0..100_000 {
            let transaction = store.transaction().unwrap();
            put(&transaction, &format!("{name}/left/{n}"), n);
            put(&transaction, &format!("{name}/right/{n}"), format!("{name} {n} ").repeat(500));
            transaction.commit().unwrap();
            eprintln!("written");
        }
        return;
    }
    let mut home = Home::new();
    for round in 0..30 {
        // Every third writer is killed about when it creates the store.
        let is_early = round % 3 == 0;
        if is_early {
            home = Home::new();
        }
        let name = round.to_string();
        let mut child = spawn("killed_writers_lose_nothing_acknowledged", &home, &name);
        drop(child.stdin.take());
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut acknowledged = Vec::from_iter((!is_early).then(|| lines.next().unwrap()));
        let micros = RandomState::new().hash_one(round) % if is_early { 5_000 } else { 30_000 };
        thread::sleep(Duration::from_micros(micros));
        child.kill().and_then(|()| child.wait()).unwrap();
        acknowledged.extend(lines);
        assert!(acknowledged.iter().all(|line| "written".starts_with(line)), "{acknowledged:?}");

        let store = home.open();
        let count = |side| store.list(&format!("{name}/{side}")).unwrap().len();
        assert_eq!(count("left"), count("right"));
        assert!(count("left") >= acknowledged.len());
        assert_sound(&store);
    }
}

#[test]
#[ignore = "needs strace on the PATH"]
fn a_write_is_synced_while_another_process_reads() {
    if let Some((store, _)) = as_child() {
        put(&store, "a", 2);
        return;
    }
    let home = Home::new();
    let store = home.open();
    put(&store, "a", 1);
    let reader = store.snapshot().unwrap();
    get(&reader, "a");
    let mut strace = Command::new("strace");
    strace.args(["-fy", "-e", "trace=pwrite64,fsync,fdatasync"]).arg(env::current_exe().unwrap());
    strace.args(["--ignored", "a_write_is_synced"]).env(HOME, home.0.path()).env(NAME, "");
    let trace = String::from_utf8(strace.output().unwrap().stderr).unwrap();
    for file in ["store.db-wal>", "store.db>"] {
        let last = trace.lines().rfind(|line| line.contains(file));
        assert!(last.is_some_and(|line| line.contains("sync(")), "{file} in {trace}");
    }
    assert_eq!(get(&store, "a"), Some(2.into()));
}
