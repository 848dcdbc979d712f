//! How `main`'s result is written.

use ribo_ir::Data;

use crate::folder::Folder;

fn giving(ty: &str, value: &str) -> Folder {
    Folder::with_main(&format!(
        "pub struct Row {{ name: Text, id: UInt, note: Option<Text>, tags: [Int], kind: Kind }}
        pub enum Kind {{ Plain, Sized(Float) }}
        pub fn row(name: Text) -> Row {{ Row(name:, id: 0xffffffffffffffff, note: None, tags: [1, 2], kind: Plain) }}
        fn main() -> {ty} {{ {value} }}"
    ))
}

#[test]
fn by_default_a_text_is_itself_and_unit_is_nothing() {
    let shown =
        |ty, value, option| giving(ty, value).output(&format!("run {option} main.ribo")).stdout;
    assert_eq!(shown("()", "", ""), b"");
    assert_eq!(shown("()", "", "--output json"), b"null\n");
    assert_eq!(shown("Text", r#""a\"b""#, ""), b"a\"b\n");
    assert_eq!(shown("Text", r#""a\"b""#, "--output json"), b"\"a\\\"b\"\n");
    assert_eq!(shown("Option<Text>", "Some(\"a\")", ""), b"\"a\"\n");
    assert_eq!(shown("Option<Text>", "None", ""), b"null\n");
    assert_eq!(shown("[Float]", "[1.0, 0.0 / 0.0]", ""), b"[1.0,null]\n");
}

#[test]
fn tables_of_each_shape() {
    for (ty, value, table) in [
        ("[Row]", "[]", "name,id,note,tags,kind"),
        (
            "Row",
            "Row(kind: Sized(0.5), ..row(\"a\"))",
            "name,id,note,tags,kind\na,18446744073709551615,,\"[1,2]\",\"{\"\"Sized\"\":[0.5]}\"",
        ),
        ("[(Text, Float)]", "[(\"a\", -1.0), (\"\", 1e21)]", "a,-1.0\n,1e21"),
        ("(Int, Bool)", "(-1, true)", "-1,true"),
        ("[Int]", "[-1, 2]", "-1\n2"),
        ("Dict<Text, Int>", "dict().insert(\"=b\", 1).insert(\"a\", 2)", "'=b,1\na,2"),
        ("Dict<Int, Kind>", "dict().insert(-1, Plain)", "-1,Plain"),
        ("[Text]", "[\"a\", \"\", \"b\"]", "a\n\"\"\nb"),
    ] {
        assert_eq!(giving(ty, value).ok("run --output csv main.ribo"), table);
    }
}

#[test]
fn rows_with_different_keys_are_refused_before_any_is_written() {
    let folder = giving("[Dict<Text, Int>]", r#"["a", "a", "b"].map(|key| dict().insert(key, 1))"#);
    let line = "run --output csv main.ribo";
    assert!(folder.refused(line).contains("the rows have different keys"));
    assert_eq!(folder.output(line).stdout, b"");
}

#[test]
fn no_text_becomes_a_formula() {
    let folder = giving(
        "[Text]",
        r#"["=1+1", "+1", "-1", "-1+1", "@a", "\t=1", "a;=1", "=\"a\",b", "a-b"]"#,
    );
    let table = "'=1+1\n'+1\n-1\n'-1+1\n'@a\n\"'\t=1\"\n\"a;=1\"\n\"'=\"\"a\"\",b\"\na-b";
    assert_eq!(folder.ok("run --output csv main.ribo"), table);
}

#[test]
fn a_table_reads_back_the_same() {
    let folder = giving("[Row]", r#"[" a ", "b,\"c\"\r\nd", "", "é;"].map(row)"#);
    let same = crate::folder::text(&folder.read("main.ribo"));
    folder.write(
        "same.ribo",
        same.split("fn main").next().unwrap().to_owned() + "fn main(rows: [Row]) -> [Row] { rows }",
    );
    folder.write("rows.csv", folder.ok("run --output csv main.ribo"));
    assert_eq!(folder.ok("run same.ribo @rows.csv"), folder.ok("run main.ribo"));
}

#[test]
fn nested_options_read_back_from_a_table() {
    let ty = "[(Option<Option<Text>>, Option<()>)]";
    let rows = r#"[(None, None), (Some(None), Some(())), (Some(Some("")), None), (Some(Some("'")), None)]"#;
    let folder = giving(ty, rows);
    folder.write("shown.ribo", format!("fn main(rows: {ty}) {{ print(rows); }}"));
    assert_eq!(folder.piped(&folder.ok("run --output csv main.ribo"), "run shown.ribo @-"), rows);
}

#[test]
fn floats_that_json_lacks_read_back_from_a_table() {
    let folder = giving("[Float]", "[1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0]");
    folder.write("shown.ribo", "fn main(rows: [Option<Float>]) { print(rows); }");
    let table = folder.ok("run --output csv main.ribo") + "\nNaN";
    assert_eq!(
        folder.piped(&table, "run shown.ribo @-"),
        "[Some(inf), Some(-inf), Some(NaN), None]"
    );
}

#[test]
fn cbor_is_canonical() {
    let folder = giving("(Row, [Float])", "(row(\"a\"), [1.0, 0.1, 100000.0, -(0.0 / 0.0)])");
    let row = Data::map([
        ("name", "a".into()),
        ("id", u64::MAX.into()),
        ("note", Data::Null),
        ("tags", Data::array([1, 2])),
        ("kind", "Plain".into()),
    ]);
    let expected = Data::array([row, Data::array([1.0, 0.1, 100_000.0, f64::NAN])]);
    assert_eq!(folder.output("run --output cbor main.ribo").stdout, expected.encode());
}

#[test]
fn writing_a_shared_value_respects_the_time_limit() {
    let folder = Folder::with_main(
        "enum Tree { Leaf, Node(Tree, Tree) }
        fn main() -> Tree { range(40).fold(Leaf, |tree, _| Node(tree, tree)) }",
    );
    // Under the usual memory limit, such a value is refused before any of it is written.
    let limits = "--timeout 0.3 --memory 1000000G";
    for format in ["json", "csv", "cbor"] {
        let message = folder.refused(&format!("run {limits} --output {format} main.ribo"));
        assert!(message.starts_with("error[timeout]"), "{message}");
    }
}
