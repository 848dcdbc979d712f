//! The command with a store that is absent, locked, read-only or full.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output};

use crate::folder::{Folder, TIERS, text};

const PURE: &str = r#"fn main() { print(range(100000).sum()); } test "it" {}"#;

fn pure_runs() -> impl Iterator<Item = String> {
    let runs = TIERS.map(|tier| format!("run --tier {tier} main.ribo"));
    let others = ["run main.ribx", "test main.ribo", "profile main.ribo", "repl"];
    runs.into_iter().chain(others.map(String::from))
}

#[track_caller]
fn assert_succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", text(&stderr));
    text(&stdout)
}

#[test]
fn only_the_tree_needs_a_home() {
    let folder = Folder::with_main(PURE);
    folder.write("writes.ribo", r#"fn main() { print("started"); store("a", 1); }"#);
    folder.ok("build main.ribo");
    let homeless = |line: &str| {
        let mut command = folder.command(line);
        command.env_remove("RIBO_STORE").env("HOME", "/dev/null");
        command
    };
    pure_runs().for_each(|line| _ = assert_succeeds(&mut homeless(&line)));
    let output = homeless("run writes.ribo").output().unwrap();
    assert_eq!((output.status.code(), &*text(&output.stdout)), (Some(1), "started\n"));
    assert!(text(&output.stderr).contains("cannot use the store at /dev/null/"), "{output:?}");
    assert!(folder.refused("run main.ribo --store main.ribx").contains("not a directory"));
}

/// A run that waited would fail after two minutes, since the lock is never released.
#[test]
fn a_program_that_leaves_the_tree_alone_waits_for_no_writer() {
    for lock in ["BEGIN IMMEDIATE", "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"] {
        let folder = Folder::with_main(PURE);
        folder.ok("build main.ribo");
        folder.ok("put a 1");
        let sweeping = fs::File::create(folder.path("store/gc.lock")).unwrap();
        let database = rusqlite::Connection::open(folder.path("store/store.db")).unwrap();
        database.execute_batch(lock).unwrap();
        pure_runs().for_each(|line| _ = assert_succeeds(&mut folder.command(&line)));
        drop(database);

        folder.ok("run main.ribo");
        sweeping.lock().unwrap();
        assert_eq!(folder.ok("run main.ribo"), "4999950000");
    }
}

#[test]
fn a_program_that_could_not_be_installed_is_installed_when_it_writes() {
    let folder = Folder::with_main(r#"fn main() { print("x".repeat(70000)); store("b", 2); }"#);
    folder.ok("put a 1");
    let database = rusqlite::Connection::open(folder.path("store/store.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    let mut command = folder.command("run main.ribo");
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    drop(database);
    assert!(child.wait_with_output().unwrap().status.success());
    assert_eq!(folder.ok("get b"), "2");
    assert!(folder.ok("store info").contains("programs   1\n"));
}

#[test]
fn a_read_only_store_can_be_read() {
    // The store as it is left by a write, by a run that holds commits in the log, and by backups.
    let absent: [&[&str]; 3] = [&[], &["store.db-shm"], &["store.db-shm", "store.db-wal"]];
    for (absent, has_log) in absent.into_iter().zip([true, true, false]) {
        let folder = Folder::with_main(PURE);
        folder.ok("build main.ribo");
        folder.ok("put shop/a 1");
        if has_log {
            folder.ok("run main.ribo");
        }
        folder.write("reads.ribo", r#"input a: Int at "shop/a"; fn main() -> Int { a + 1 }"#);
        absent.iter().for_each(|it| fs::remove_file(folder.path("store").join(it)).unwrap());
        // Another user may not be allowed into the folder of the build.
        let ribo = folder.path("ribo");
        assert_succeeds(Command::new("cp").arg(env!("CARGO_BIN_EXE_ribo")).arg(&ribo));
        assert_succeeds(Command::new("chmod").args(["-R", "a+rX,a-w"]).arg(folder.path("")));
        let reader = |line: &str| {
            let mut command = folder.command_of(ribo.clone(), line);
            // Permissions do not bind the superuser.
            if ribo.metadata().unwrap().uid() == 0 {
                command.uid(65534).gid(65534);
            }
            command
        };
        assert_eq!(assert_succeeds(&mut reader("get shop/a")), "1\n");
        assert_eq!(assert_succeeds(&mut reader("ls")), "shop/a\n");
        assert_eq!(assert_succeeds(&mut reader("run reads.ribo")), "2\n");
        let programs = format!("programs   {}\n", u8::from(has_log));
        assert!(assert_succeeds(&mut reader("store info")).contains(&programs));
        assert_succeeds(&mut reader("store verify"));
        pure_runs().for_each(|line| _ = assert_succeeds(&mut reader(&line)));
        let refusal = text(&reader("put shop/a 2").output().unwrap().stderr);
        assert!(refusal.contains("it is read-only"), "{refusal}");
        assert_succeeds(Command::new("chmod").args(["-R", "u+w"]).arg(folder.path("")));
    }
}

#[test]
fn a_new_store_is_private() {
    let folder = Folder::with_main(PURE);
    fs::create_dir(folder.path("made")).unwrap();
    for store in ["store", "made"] {
        folder.ok(&format!("run main.ribo --store {store}"));
        folder.ok(&format!("store gc --store {store}"));
        let files = fs::read_dir(folder.path(store)).unwrap().map(|entry| entry.unwrap().path());
        for path in files.chain([folder.path("store")]) {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
}

/// A limit on the size of files stands in for a full disk, which only the superuser can make.
#[test]
fn a_write_that_finds_no_room_names_the_cause_and_loses_nothing() {
    let folder = Folder::with_main(PURE);
    folder.ok("put a 1");
    folder.write("large.txt", "x".repeat(1 << 20));
    for blocks in [0, 200] {
        let limited = |line: &str| {
            let script = format!("trap \"\" XFSZ; ulimit -f {blocks}; exec \"$0\" {line}");
            let mut command = folder.command_of("sh".into(), "-c");
            command.arg(script).arg(env!("CARGO_BIN_EXE_ribo"));
            command
        };
        let refusal = text(&limited("put a @large.txt").output().unwrap().stderr);
        assert!(refusal.contains("File too large"), "{refusal}");
        assert_eq!(assert_succeeds(&mut limited("get a")), "1\n");
        assert_succeeds(&mut limited("run main.ribo"));
    }
}
