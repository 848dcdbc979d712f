//! JSON, JSON Lines and text into `main`.

use crate::folder::Folder;

const ORDERS: &str =
    "struct Order { order_id: UInt, total: Float, coupon: Option<Text>, items: [Item] }
    enum Item { Gift, Product(Text, Int) }
    fn main(orders: [Order]) -> [Order] { orders }";

const FIRST: &str = r#"{"order_id":18446744073709551615,"total":0.1,"coupon":null,"items":["Gift",{"Product":["tea",-2]}]}"#;
const SECOND: &str = r#"{"order_id":2,"total":3.0,"coupon":"é","items":[]}"#;

#[test]
fn every_spelling_gives_the_same_orders() {
    let (folder, clean) = (Folder::with_main(ORDERS), format!("[{FIRST},{SECOND}]"));
    let loose =
        r#"{"Items": [], "coupon": "é", "extra": {"deep": [1]}, "total": 3, "orderId": 2.0}"#;
    for (name, content) in [
        ("a.json", clean.clone()),
        ("b.JSON", format!("\u{feff}[\r\n{FIRST},\r\n{loose}\r\n]\r\n")),
        ("c.json", clean.replace(r#""coupon":null,"#, "").replace("order_id", "Order ID")),
        ("d.json", clean.replace(r#"["tea",-2]}]"#, r#"["tea",-2]}],"_items":0,"@total":"x""#)),
        ("f.ndjson", format!("{FIRST}\r{SECOND}\r")),
        ("e.jsonl", format!("{FIRST}\r\n  \r\n{SECOND}")),
    ] {
        assert_eq!(folder.write(name, &content).ok(&format!("run main.ribo @{name}")), clean);
        assert_eq!(folder.piped(&content, "run main.ribo @-"), clean);
    }
    assert_eq!(folder.ok(&format!("run main.ribo '{clean}'")), clean);
}

#[test]
fn every_type_goes_in_and_out_unchanged() {
    for (ty, json) in [
        (
            "(Int, (Bool, ()), [Float])",
            "[-9223372036854775808,[true,null],[0.30000000000000004,5e-324]]",
        ),
        (
            "(Int, Int, Int, Int, Int, Int, Int, Int, Int, Int, Text)",
            r#"[0,1,2,3,4,5,6,7,8,9,"x"]"#,
        ),
        ("Dict<Text, Option<UInt>>", r#"{"zz":18446744073709551615,"a":null,"":0}"#),
        ("Dict<(Int, Text), [Text]>", r#"[[[1,"a"],[""]],[[0,"b"],[]]]"#),
        ("Dict<Int, Int>", "[]"),
        ("[Result<Int, Text>]", r#"[{"Ok":[1]},{"Err":["no"]}]"#),
        ("Tree<Pair<Bool>>", r#"{"Node":["Leaf",{"right":true,"a":false},"Leaf"]}"#),
        ("Nest<Int>", r#"{"More":[{"More":[{"Last":[[[1,2],[3,4]]]}]}]}"#),
    ] {
        let folder = Folder::with_main(&format!(
            "pub enum Tree<T> {{ Leaf, Node(Tree<T>, T, Tree<T>) }}
            pub enum Nest<T> {{ Last(T), More(Nest<(T, T)>) }}
            pub struct Pair<T> {{ right: T, a: T }}
            fn main(value: {ty}) -> {ty} {{ value }}"
        ));
        assert_eq!(folder.ok(&format!("run main.ribo '{json}'")), json);
    }
}

#[test]
fn what_is_read_equals_what_a_program_makes() {
    let folder = Folder::with_main(
        "struct P { y: UInt, x: Option<Int> }
        fn main(p: P, d: Dict<P, Int>, e: Dict<Int, Text>) {
            let own = P(y: 0xffffffffffffffff, x: Some(1));
            print((p == own, d[own], e[-7]));
        }",
    );
    let p = r#"{"x":1,"y":18446744073709551615}"#;
    assert_eq!(
        folder.ok(&format!(r#"run main.ribo {p} [[{p},5]] {{"-7":"a"}}"#)),
        r#"(true, 5, "a")"#
    );
}

#[test]
fn a_text_is_the_files_content() {
    let folder = Folder::with_main("fn main(all: Text, lines: [Text]) { print((all, lines)); }");
    folder
        .write("a.txt", "\u{feff}[a]\r\n\r\nb\n")
        .write("b.json", "{}")
        .write("c.json", "\"x\"\n");
    assert_eq!(folder.ok("run main.ribo @a.txt @a.txt"), r#"("[a]\n\nb\n", ["[a]", "", "b"])"#);
    assert_eq!(folder.piped("a, b\nc", "run main.ribo @b.json @-"), r#"("{}", ["a, b", "c"])"#);
    assert_eq!(folder.ok("run main.ribo @c.json []"), r#"("x", [])"#);
}

#[test]
fn piped_lines_are_json_only_if_they_are_meant_so() {
    let folder = Folder::with_main("fn main(lines: [Text]) -> [Text] { lines }");
    for first in
        ["[2026-01-01] start", "[INFO] up", "[1] 42", "[] a", r#"["a"] b"#, r#"{"a":1}"#, "[1]"]
    {
        let lines = serde_json::json!([first, "end"]).to_string();
        assert_eq!(folder.piped(&format!("{first}\nend\n"), "run main.ribo @-"), lines);
    }
    assert_eq!(folder.piped("[\n \"a\",\n \"b\"\n]\n", "run main.ribo @-"), r#"["a","b"]"#);
    assert!(
        folder.write("cut", r#"["a", "b"#).refused("run main.ribo @cut").contains("ends too early")
    );
    folder.write("rows.ribo", "fn main(rows: [(Text, Int)]) -> [(Text, Int)] { rows }");
    assert_eq!(folder.piped("[a] b,1\n", "run rows.ribo @-"), r#"[["[a] b",1]]"#);
}

#[test]
fn an_optional_field_that_no_row_has_is_a_warning_if_a_key_is_left_over() {
    let folder = Folder::with_main(ORDERS);
    let misspelt = SECOND.replace("coupon", "coupons");
    for (name, content) in [("a.jsonl", misspelt.clone()), ("a.json", format!("[{misspelt}]"))] {
        let output = folder.write(name, content).output(&format!("run main.ribo @{name}"));
        let warning = format!(
            "warning: {name}: no key matches the optional field `coupon`, so it is `None` in every \
             row\n  help: the nearest key is `coupons`\n"
        );
        assert_eq!((output.status.success(), crate::folder::text(&output.stderr)), (true, warning));
    }
    folder.write("a.jsonl", format!("{misspelt}\n{SECOND}")).ok("run main.ribo @a.jsonl");
    folder.write("a.jsonl", SECOND.replace(r#""coupon":"é","#, "")).ok("run main.ribo @a.jsonl");

    let folder = Folder::with_main("struct R { mass_g: Option<Int> }\nfn main(r: R) -> R { r }");
    let output = folder.write("a.json", r#"{"mas_g":2}"#).output("run main.ribo @a.json");
    assert!(crate::folder::text(&output.stderr).contains("the nearest key is `mas_g`"));
}

#[test]
fn deep_values_are_read_and_written_or_refused() {
    let folder = Folder::with_main(
        "struct List { next: Option<List> }
        fn main(var list: List, more: Int) -> List { for _ in 0..more { list = List(next: Some(list)); } list }",
    );
    let list = |depth| r#"{"next":"#.repeat(depth) + "null" + &"}".repeat(depth);
    folder.write("deep.json", list(20_000)).write("deeper.json", list(300_000));
    assert!(folder.ok("run main.ribo @deep.json 1") == list(20_001));
    for line in ["run main.ribo @deeper.json 0", "run main.ribo {} 300000"] {
        let message = folder.refused(line);
        assert!(
            message.contains("nests more than 250000 levels") && message.len() < 1500,
            "{message}"
        );
    }
    folder.write("ignored.json", format!(r#"{{"next":null,"other":{}}}"#, list(300_000)));
    assert_eq!(folder.ok("run main.ribo @ignored.json 0"), list(1));
}

#[test]
fn data_counts_against_the_memory_limit() {
    let folder = Folder::with_main("fn main(rows: [[Int]]) -> Int { rows.len() }");
    folder.write("rows.jsonl", "[1]\n".repeat(100_000));
    for limit in ["100K", "1M"] {
        let message = folder.refused(&format!("run --memory {limit} main.ribo @rows.jsonl"));
        assert!(
            message.starts_with("error[memory_exhausted]: rows.jsonl")
                && message.contains("--memory")
        );
    }
}

#[test]
fn bad_files_are_refused_with_the_place() {
    let folder = Folder::with_main(ORDERS);
    let second = |from, to| format!("[\n  {FIRST},\n  {}\n]", SECOND.replace(from, to));
    let files = [
        ("text.json", second("3.0", "\"3.0\"")),
        ("null.json", second("3.0", "null")),
        ("nan.json", second("3.0", "NaN")),
        ("huge.json", second("3.0", "1e999")),
        ("fraction.json", second(":2", ":2.5")),
        ("negative.json", second(":2", ":-2")),
        ("wide.json", second(":2", ":18446744073709551616")),
        ("missing.json", second(r#""total":3.0,"#, "")),
        ("twice.json", second("\"total\"", "\"order_id\":1,\"total\"")),
        ("loose.json", second("\"order_id\"", "\"orderId\":1,\"Order ID\"")),
        ("nearest.json", second("\"total\"", "\"tax\":1,\"totals\"")),
        ("variant.json", second("[]", r#"["Gift","Voucher"]"#)),
        ("payload.json", second("[]", r#"[{"Product":["tea"]}]"#)),
        ("bare.json", second("[]", r#"[{"Product":"tea"}]"#)),
        ("comma.json", second("[]}", "[]},")),
        ("object.json", SECOND.into()),
        ("lines.json", format!("{SECOND}\n{SECOND}\n")),
        ("cut.json", format!("[{}", &SECOND[..20])),
        ("comment.json", "// orders\n[]".into()),
        ("quotes.json", "[{'total': 1}]".into()),
        ("array.jsonl", format!("[{SECOND}]")),
        ("empty.json", String::new()),
        ("row.jsonl", format!("{SECOND}\n\n{}\n", SECOND.replace("3.0", "true"))),
    ];
    let shown = files.map(|(name, content)| {
        folder.write(name, content).refused(&format!("run main.ribo @{name}"))
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn sets_and_variants_with_named_fields_go_in_and_out() {
    let folder = Folder::with_main(
        r#"enum Shape { Box(width: UInt, h: Int), Circle(radius: Float), Dot }
        input kept: (Set<Text>, [Shape]) at "kept";
        fn keep<T>(path: Text, items: Set<T>) { store(path, items); }
        fn main(tags: Set<Text>, shapes: [Shape]) -> (Set<Text>, [Shape]) {
            store("kept", (tags.insert("z"), shapes));
            keep("generic", tags);
            kept
        }"#,
    );
    let shapes =
        r#"[{"Box":{"width":18446744073709551615,"h":2}},{"Circle":{"radius":1.5}},"Dot"]"#;
    folder.write("tags.txt", "b\na\nb\n");
    for tags in [r#"["b","a","b"]"#, "@tags.txt"] {
        let result = folder.ok(&format!("run main.ribo '{tags}' '{shapes}'"));
        assert_eq!(result, format!(r#"[["b","a","z"],{shapes}]"#));
    }
    let stored = shapes
        .replace(r#""width":18446744073709551615,"h":2"#, r#""h":2,"width":18446744073709551615"#);
    assert_eq!(folder.ok("get kept"), format!(r#"[["b","a","z"],{stored}]"#));
    assert_eq!(folder.ok("get generic"), r#"["b","a"]"#);
    let refusal = folder.refused(r#"run main.ribo [] '[{"Box":{"width":1}}]'"#);
    assert!(refusal.contains("Box.h") && refusal.contains("missing"), "{refusal}");

    folder.write("main.rir", folder.ok("inspect main.ribo"));
    assert_eq!(folder.ok(&format!("run main.rir [] '{shapes}'")), format!(r#"[["z"],{shapes}]"#));
}
