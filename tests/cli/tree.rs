//! `put`, `get`, `ls`, `rm` and `store`.

use crate::folder::Folder;

#[test]
fn any_json_comes_back_as_it_was_put() {
    let folder = Folder::new();
    for json in [
        "null",
        "-2.5e-7",
        "1.0",
        "18446744073709551615",
        "-9223372036854775808",
        r#""é\n""#,
        r#""""#,
        "{}",
        r#"{"a":[1,"two",null,[]],"bb":{"Node":["Leaf",{"x":0.1}]},"$variant":"A"}"#,
    ] {
        folder.ok(&format!("put some/value '{json}'"));
        assert_eq!(folder.ok("get some//value/"), json);
    }
}

#[test]
fn files_are_put_by_their_format() {
    let folder = Folder::new();
    for (name, content, json) in [
        ("a.json", "\u{feff}{\"b\": 1,\r\n \"a\": 2}", r#"{"a":2,"b":1}"#),
        ("a.jsonl", "1\n\n[2]\n", "[1,[2]]"),
        ("a.csv", "id;name\n007;x\n", r#"[{"id":"007","name":"x"}]"#),
        ("a.txt", "[1]\n", r#""[1]\n""#),
    ] {
        folder.write(name, content).ok(&format!("put file @{name}"));
        assert_eq!(folder.ok("get file"), json);
    }
    folder.piped("[1,\n 2]", "put file @-");
    assert_eq!(folder.ok("get file"), "[1,2]");
}

#[test]
fn a_generic_function_stores_a_value_as_its_own_type_would() {
    let folder = Folder::with_main(
        r#"struct Tagged<T> { tag: Int, own: UInt, value: T }
        enum List<T> { End, Link(T, List<T>) }
        fn keep<T>(path: Text, value: T) { store(path, value); }
        fn wrap<T>(path: Text, value: T) {
            keep(path, (Tagged(tag: -1, own: 0xffff_ffff_ffff_ffff, value:), Link([value], End), dict().insert(value, Some(value))));
        }
        fn main() {
            let large: UInt = 0xffff_ffff_ffff_fffe;
            keep("plain", large);
            wrap("unsigned", large);
            wrap("signed", -2);
        }"#,
    );
    let wrapped =
        r#"[{"own":18446744073709551615,"tag":-1,"value":X},{"Link":[[X],"End"]},[[X,X]]]"#;
    for tier in ["interp", "native"] {
        folder.ok(&format!("run --tier {tier} main.ribo"));
        assert_eq!(folder.ok("get plain"), "18446744073709551614");
        assert_eq!(folder.ok("get unsigned"), wrapped.replace('X', "18446744073709551614"));
        assert_eq!(folder.ok("get signed"), wrapped.replace('X', "-2"));
    }
}

#[test]
fn what_a_program_stores_is_shown_whole() {
    let folder = Folder::with_main(
        "struct Shop { best: Option<(Int, Text)>, items: [Item], stock: Dict<Text, Int> }
        enum Item { Gift, Box(Item, Float) }
        fn main() {
            store(\"shop\", Shop(best: Some((1, \"a\")), items: [Box(Gift, 1.5)], stock: dict().insert(\"z\", 1)));
        }",
    );
    folder.ok("run main.ribo");
    assert_eq!(
        folder.ok("get shop"),
        r#"{"best":[1,"a"],"items":[{"Box":["Gift",1.5]}],"stock":{"z":1}}"#
    );
}

#[test]
fn a_session_with_the_tree() {
    let folder = Folder::new();
    folder.write("deep.json", "[".repeat(600) + &"]".repeat(600));
    insta::assert_snapshot!(folder.transcript(&[
        "put shop/rate 0.2",
        "put shop/items/1 '{\"name\": \"tea\"}'",
        "put shopping -1",
        "ls",
        "ls shop",
        "get shop/items/1 --output csv",
        "rm shop/rate",
        "rm shop/rate",
        "get shop/rate",
        "put shop/name tea",
        "put shop/name '{\"a\": 1, \"a\": 2}'",
        "put shop/deep @deep.json",
        "put ../up 1",
        "put system/x 1",
        "rm code/x",
        "store verify",
        "store gc",
        "store verify",
    ]));
    let info = folder.ok("store info");
    assert!(info.contains("paths      2\n") && info.contains("entities   2 ("), "{info}");
}

#[test]
fn damage_is_reported() {
    let folder = Folder::new();
    folder.ok("put note '\"an unmistakable text\"'");
    folder.ok("store gc");
    let mut bytes = folder.read("store/store.db");
    let at = bytes.windows(12).position(|window| window == b"unmistakable").unwrap();
    bytes[at] = b'U';
    folder.write("store/store.db", bytes);
    assert!(folder.refused("get note").contains("is damaged"));
    assert!(folder.refused("store verify").contains("does not match its hash"));
}
