//! `run --peer`, against a peer of the tests' own.

mod server;

use ribo::ir::{Data, Entity};

use self::server::{Manner, Server};
use crate::folder::{Folder, text};

const NESTED: &str = r#"struct Part { name: Text } struct Whole { name: Text, part: Part }
    fn main() -> Whole { Whole(name: "outer", part: Part(name: "inner")) }"#;

#[test]
fn a_peer_gives_what_a_local_run_does() {
    let peer = Server::start(Manner::Current);
    let folder = Folder::with_main(
        r#"struct Item { name: Text, count: UInt, note: Option<Text> }
        fn main(items: [Item], limit: Int) -> Result<([Item], Dict<Text, Float>), Text> {
            if items.len() > limit { return Err("more than ${limit}"); }
            var shares: Dict<Text, Float> = dict();
            for item in items { shares[item.name] = item.count as Float / 8.0; }
            Ok((items.reverse(), shares))
        }"#,
    );
    folder.write("items.csv", "name,count,note\ntea,18446744073709551615,green\nmug,2,\ncup,1,\n");
    folder.write("text.ribo", r#"fn main(n: Int) -> Text { "n is ${n}" }"#);
    folder.write("unit.ribo", "fn main() {}").write("plain.rir", r#"root = new "t" {a: [1.5]};"#);
    folder.ok("build text.ribo -o text.ribx");
    for line in [
        "main.ribo @items.csv 3",
        "main.ribo @items.csv 3 --output cbor",
        "main.ribo @items.csv 2",
        "text.ribo -4",
        "text.ribx 4",
        "unit.ribo",
        "plain.rir",
    ] {
        let remote = folder.output(&format!("run --peer {} {line}", peer.address));
        assert_eq!(remote, folder.output(&format!("run {line}")), "{line}");
    }
}

#[test]
fn only_what_the_peer_lacks_is_put() {
    let peer = Server::start(Manner::Current);
    let folder = Folder::with_main(
        "fn main(n: Int) -> Int { if n < 2 { n } else { main(n - 1) + main(n - 2) } }",
    );
    let run =
        |n| (folder.ok(&format!("run --peer {} main.ribo {n}", peer.address)), peer.take_puts());
    assert!(run(10).1 > 10);
    assert_eq!(run(10), ("55".into(), 0));
    // The argument and the call.
    assert_eq!(run(12), ("144".into(), 2));
}

#[test]
fn a_failure_is_shown_at_its_place() {
    let peer = Server::start(Manner::Current);
    let folder = Folder::with_main("fn main(n: Int) -> Int {\n    12 / n\n}");
    let local = folder.refused("run main.ribo 0");
    let remote = folder.refused(&format!("run --peer {} main.ribo 0", peer.address));
    assert!(remote.starts_with(&local) && remote.contains("it failed on the peer at"), "{remote}");
    let stopped = folder.refused(&format!("run --peer {} --steps 3 main.ribo 1", peer.address));
    assert!(stopped.contains("budget_exhausted") && !stopped.contains("raise"), "{stopped}");

    let silent = Server::start(Manner::Silent);
    let late = folder.refused(&format!("run --peer {} --timeout 5 main.ribo 0", silent.address));
    assert!(late.starts_with(&local) && late.contains("did not answer in time"), "{late}");
}

#[test]
fn a_result_is_checked_where_the_call_can_be_repeated() {
    let peer = Server::start(Manner::Miscalculates);
    let folder = Folder::with_main("fn main(n: Int) -> Int { 14 / n }");
    let run = |rest| format!("run --peer {} {rest}", peer.address);
    assert_eq!(folder.ok(&run("main.ribo 2")), "7");
    assert!(folder.refused(&run("main.ribo 1")).contains("gave another result"));
    let failing = folder.refused(&run("main.ribo 0"));
    assert!(failing.contains("division_by_zero") && failing.contains("gave another result"));
    folder.write("reads.rir", r#"root = tree "rate";"#);
    assert_eq!(folder.ok(&run("reads.rir")), "7");

    folder.write("writes.ribo", r#"fn main(n: Int) -> Int { store("out", n); 7 }"#);
    assert!(folder.refused(&run("writes.ribo 1")).contains("holds nothing at `out`"));
    peer.put("out", Entity::new("primitive/any", 1.into()));
    assert_eq!(folder.ok(&run("writes.ribo 1")), "7");
    assert!(folder.refused(&run("writes.ribo 2")).contains("holds another value at `out`"));

    let failing = Server::start(Manner::SendsEscapes);
    let denied = folder.refused(&format!("run --peer {} writes.ribo 1", failing.address));
    assert!(denied.contains("it stores at `out`, for which your id, 2K"), "{denied}");
}

#[test]
fn a_program_uses_the_peers_tree_and_handlers_within_its_own_grants() {
    let peer = Server::start(Manner::Current);
    peer.put("rate", Entity::new("primitive/any", 21.into()));
    let folder = Folder::with_main(
        r#"input rate: Int at "rate"; extern "app/math" fn double(n: Int) -> Int;
           fn main() -> Int { store("out", double(rate)); rate }"#,
    );
    folder.ok("build main.ribo -o main.ribx");
    let denied =
        folder.refused(&format!("run --peer {} main.ribx --allow-read rate", peer.address));
    assert!(denied.contains("may not write `out`") && peer.take_puts() == 0, "{denied}");
    assert_eq!(folder.ok(&format!("run --peer {} main.ribo", peer.address)), "21");
    assert_eq!(peer.get("out").unwrap().data(), &Data::Int(42));
    assert_eq!(folder.ok("ls"), "");
}

#[test]
fn a_peer_that_describes_nothing_is_tried() {
    let peer = Server::start(Manner::Undescribed);
    let folder = Folder::with_main(r#"fn main(a: [Int]) -> Text { "${a.push(2)}" }"#);
    assert_eq!(folder.ok(&format!("run --peer {} main.ribo [1]", peer.address)), "[1, 2]");
}

#[test]
fn what_a_peer_lacks_is_named() {
    [Manner::Old, Manner::OldAndDescribed].map(Server::start).iter().for_each(|peer| lacks(peer));
}

fn lacks(peer: &Server) {
    let folder = Folder::with_main(
        r#"extern "app" fn halve(n: Int) -> Int; extern "other" fn go();
           fn main(a: [Int]) -> [Int] { var b = a; b[1] = halve(4); go(); print("x"); b.push(1) }"#,
    );
    let message = folder.refused(&format!("run --peer {} main.ribo [1,2]", peer.address));
    for name in [
        "`halve` of `app`",
        "`go` of `other`",
        "`print` of `ribo/core`",
        "builtin `assoc`",
        "builtin `concat`",
    ] {
        assert!(message.contains(name), "{message}");
    }
    folder.write("pair.ribo", "fn main(x: Int) -> [Int] { [x, x + 1] }");
    assert_eq!(folder.ok(&format!("run --peer {} pair.ribo 4", peer.address)), "[4,5]");
}

#[test]
fn a_peer_is_not_trusted() {
    let folder = Folder::with_main(NESTED);
    for (manner, expected) in [
        (Manner::ReadOnly, "ask the peer's operator for a grant to your id, 2K"),
        (Manner::Silent, "timeout"),
        (Manner::HangsUp, "closed the connection"),
        (Manner::SendsHugeFrame, "a frame of 4294967295 bytes"),
        (Manner::SendsGarbage, "a frame that cannot be read"),
        (Manner::ForgesToken, "not signed by it"),
        (Manner::AltersResult, "does not match its hash"),
        (Manner::AltersPart, "does not match its hash"),
        (Manner::WithholdsPart, "does not give out"),
        (Manner::AnswersAnother, "a request that was not made"),
        (Manner::SendsEscapes, "it does not fail so here"),
        (Manner::Miscalculates, "gave another result"),
    ] {
        let (peer, seconds) =
            (Server::start(manner), if manner == Manner::Silent { 1 } else { 60 });
        let output =
            folder.output(&format!("run --peer {} --timeout {seconds} main.ribo", peer.address));
        let message = text(&output.stderr);
        assert!(message.contains(expected) && !message.contains('\x1b'), "{message}");
        assert_eq!((output.status.code(), output.stdout), (Some(1), Vec::new()));
    }
}

#[test]
fn what_cannot_travel_is_refused_before_anything_is_sent() {
    let (peer, folder) = (Server::start(Manner::Current), Folder::new());
    for (name, program, expected) in [
        ("bound.rir", r#"bind "a" = 1; root = tree "a";"#, "binds `a`"),
        ("relative.rir", r#"root = relative tree "a";"#, "would lead elsewhere"),
        ("writes.ribo", r#"fn main() { store("code/" ++ "x".repeat(2), 1); }"#, "it was not sent"),
        ("words.fth", "1 .", "no peer can run it"),
    ] {
        let message =
            folder.write(name, program).refused(&format!("run --peer {} {name}", peer.address));
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(peer.take_puts(), 0);
    assert!(
        folder
            .write("one.rir", "root = 1;")
            .refused("run --peer 127.0.0.1 one.rir")
            .contains("cannot be reached")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_key_is_the_users_alone() {
    use std::os::unix::fs::PermissionsExt;
    let (peer, folder) = (Server::start(Manner::ReadOnly), Folder::with_main(NESTED));
    let run = || folder.refused(&format!("run --peer {} main.ribo", peer.address));
    assert_eq!(run(), run());
    let key = folder.path("home/.local/state/ribo/identity");
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    for other in ["", "-----BEGIN ENTITY PRIVATE KEY-----\nAAAA\n"] {
        std::fs::write(&key, other).unwrap();
        assert!(run().contains("does not hold exactly 32 bytes"));
        assert_eq!(std::fs::read_to_string(&key).unwrap(), other);
    }
    std::fs::set_permissions(key, PermissionsExt::from_mode(0o644)).unwrap();
    assert!(run().contains("other users have access"));
}
