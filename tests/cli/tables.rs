//! CSV and TSV as people save them.

use crate::folder::Folder;

const ORDERS: &str =
    "struct Order { order_id: Int, customer: Text, total: Float, paid: Bool, coupon: Option<Text> }
    fn main(orders: [Order]) -> [Order] { orders }";

const CLEAN: &str = "order_id,customer,total,paid,coupon
1,Café,1234.5,true,
2,\"Mill, \"\"Stone\"\"\",-0.25,false,SAVE
";

fn total(table: &str) -> Result<String, String> {
    let folder = Folder::with_main(
        "struct Row { n: Float } fn main(rows: [Row]) -> [Float] { rows.map(|row| row.n) }",
    );
    let output = folder.write("a.csv", table).output("run main.ribo @a.csv");
    let first_line = |bytes: &[u8]| crate::folder::text(bytes).lines().next().unwrap().to_owned();
    if output.status.success() {
        Ok(first_line(&output.stdout))
    } else {
        Err(first_line(&output.stderr))
    }
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let folder = Folder::with_main(ORDERS);
    let clean = r#"[{"order_id":1,"customer":"Café","total":1234.5,"paid":true,"coupon":null},{"order_id":2,"customer":"Mill, \"Stone\"","total":-0.25,"paid":false,"coupon":"SAVE"}]"#;
    let separated = |by: &str| CLEAN.replace(',', by).replace(&format!("Mill{by}"), "Mill,");
    let header = CLEAN.lines().next().unwrap();
    let tables = [
        CLEAN.into(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\n\n,,,,\n  \n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("true,", "true"),
        CLEAN.replace("true", "yes").replace("false", "0") + "\"\",\"\",\"\",\"\",\"\"\n",
        CLEAN.replace(header, "Order-ID #,(customer),Total €,Paid?,*coupon"),
        CLEAN.replace('\n', ",x,y\n").replacen("x,y", "_order_id,Order ID", 1),
        CLEAN.replace("\n2", &format!("\n{header}\n2")),
        separated("\t"),
        separated(" , "),
        separated(";"),
        separated(";").replace('.', ","),
        separated(";").replace('.', ",").replace("1234", "1.234"),
        separated(";").replace('.', ",").replace("1234", "1\u{a0}234").replace('-', "−"),
        format!("sep=|\r\n{}", separated("|")),
        format!("Orders; \"March\", 2026\n\n{CLEAN}"),
        format!("\"Best\" orders\nCustomer,all\nTotal,,,,\n{CLEAN}"),
        CLEAN.replace(header, "Order ID,CUSTOMER , Total,\"Paid\",coupon").replace("true", "TRUE"),
        CLEAN.replace("1234.5", "\"1,234.50\"").replace("-0.25", "-2.5E-1").replace("\n2,", "\n2.0,"),
        "coupon,note,paid,total,customer,orderId\n,\"a\nb\",true,1234.5,Café,1\nSAVE,5\" nail,false,-.25,\"Mill, \"\"Stone\"\"\",2".into(),
    ];
    for table in tables {
        assert_eq!(folder.write("a.csv", &table).ok("run main.ribo @a.csv"), clean, "{table}");
    }
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(separated("\t").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    assert_eq!(folder.write("a.tsv", utf16).ok("run main.ribo @a.tsv"), clean);
    assert_eq!(folder.piped(CLEAN, "run main.ribo @-"), clean);
    assert_eq!(folder.write("a.csv", header).ok("run main.ribo @a.csv"), "[]");
}

#[test]
fn a_mark_before_three_digits_is_read_as_the_table_shows() {
    for (table, numbers) in [
        ("x,n\na,1.234", "[1.234]"),
        ("x\tn\na\t1.234", "[1.234]"),
        ("x;n\na;1,234", "[1.234]"),
        ("x;n\na;0.234\nb;1234.567", "[0.234,1234.567]"),
        ("x;n\na;1.234\nb;2.5", "[1.234,2.5]"),
        ("x\tn\na\t1,234\nb\t2,5", "[1.234,2.5]"),
        ("x;n\na;1.234\nb;2.345,5", "[1234.0,2345.5]"),
        ("x,n\na,\"1,234\"\nb,\"2,345,678\"", "[1234.0,2345678.0]"),
    ] {
        assert_eq!(total(table).as_deref(), Ok(numbers), "{table}");
    }
    for table in [
        "x;n\na;1.234",
        "x;n\n2.5;1.234",
        "x;n\na;1.234\nb;2,5",
        "x;n\na;1,234\nb;2.5",
        "x\tn\na\t1,234",
        "x,n\na,\"1,234\"",
        "x,n\na,1.234\nb,\"2,5\"",
    ] {
        assert!(total(table).unwrap_err().contains("could be 1234 or 1.234"), "{table}");
    }
}

#[test]
fn what_is_no_number_is_refused() {
    for cell in [
        "", "NaN", "inf", "1e999", "n/a", "(5)", "5-", "$5", "5%", "1.2.3", "12.34,5", "1 2", ",",
        "1e", "--1", "0x10",
    ] {
        assert!(
            total(&format!("x;n\na;{cell}")).unwrap_err().contains("row 2, field `n`"),
            "{cell}"
        );
    }
}

#[test]
fn equal_cells_are_still_separate_values() {
    let folder = Folder::with_main(
        "struct Row { name: Text, tags: [Int] }
        fn main(var rows: [Row]) -> [Row] {
            rows[0].name ++= \"!\";
            rows[0].tags[0] = 9;
            [rows[0], rows[1], rows[rows.len() - 1]]
        }",
    );
    let distinct: String = (0..70_000).map(|n| format!("customer {n},[]\n")).collect();
    folder.write("a.csv", format!("name,tags\na long name,[1]\na long name,[1]\n{distinct}"));
    let rows = "name,tags\na long name!,[9]\na long name,[1]\ncustomer 69999,[]";
    for tier in crate::folder::TIERS {
        assert_eq!(folder.ok(&format!("run --tier {tier} --output csv main.ribo @a.csv")), rows);
    }
}

#[test]
fn rows_of_other_types() {
    for (ty, table, json) in [
        ("[(Text, Float)]", "a;1,5\nb;2,5", r#"[["a",1.5],["b",2.5]]"#),
        ("[(Text, Int)]", "Smith; J,1\nDoe; A,2", r#"[["Smith; J",1],["Doe; A",2]]"#),
        ("[(Text, Int)]", "Smith, J;1\nDoe, A;2", r#"[["Smith, J",1],["Doe, A",2]]"#),
        ("[[Text]]", "sep=,\nSmith; J,1", r#"[["Smith; J","1"]]"#),
        ("[[Text]]", "a;1,5\nb;2,5", r#"[["a","1,5"],["b","2,5"]]"#),
        ("[[Text]]", "1,\"a;b\"", r#"[["1","a;b"]]"#),
        ("[[Text]]", "a\t\"b\nc\"\td", r#"[["a","b\nc","d"]]"#),
        ("[Option<Int>]", "1\n\"\"\nNA\nn/a\n#N/A\n-\n\n3", "[1,null,null,null,null,null,3]"),
        ("[(Option<Text>, Option<Bool>, Option<[Int]>)]", "NA,NA,-", r#"[["NA",null,null]]"#),
        ("[[Bool]]", "1,0,yes,No,Y,n,TRUE", "[[true,false,true,false,true,false,true]]"),
        ("[(Int, Option<UInt>)]", "\"1,250\",\"12,000\"", "[[1250,12000]]"),
        ("[(Text, Int)]", "a;1.250", r#"[["a",1250]]"#),
        ("Dict<Text, Int>", "b,1\n'=a,2", r#"{"b":1,"=a":2}"#),
        ("[[Int]]", "1,2\n3", "[[1,2],[3]]"),
        ("[[Float]]", "1,5;2\n3,5;4", "[[1.5,2.0],[3.5,4.0]]"),
        ("[UInt]", "1\n18446744073709551615", "[1,18446744073709551615]"),
        ("[Dict<Text, Int>]", "b\ta\n1\t2", r#"[{"b":1,"a":2}]"#),
        (
            "Row",
            "tags,kind,n,m\n\"[1,2]\",big box,NULL",
            r#"{"kind":"BigBox","tags":[1,2],"n":null,"m":null}"#,
        ),
    ] {
        let folder = Folder::with_main(&format!(
            "pub enum Kind {{ BigBox }} pub struct Row {{ kind: Kind, tags: [Int], n: Option<Int>, m: Option<Int> }}
            fn main(value: {ty}) -> {ty} {{ value }}"
        ));
        assert_eq!(folder.write("a.csv", table).ok("run main.ribo @a.csv"), json);
    }
}

#[test]
fn a_table_that_splits_in_two_ways_is_refused() {
    let folder = Folder::with_main("fn main(rows: [(Text, Text)]) {}");
    folder
        .write("a.csv", "Smith; J,1\nDoe; A,2\n")
        .write("a.tsv", "1\t\"slim lamp\n2\tpanel 24\"\n");
    for line in ["run main.ribo @a.csv", "run main.ribo @a.tsv", "put rows @a.csv"] {
        assert!(folder.refused(line).contains("is ambiguous"), "{line}");
    }
}

#[test]
fn an_optional_field_without_a_column_is_a_warning() {
    let folder = Folder::with_main(ORDERS);
    let output = folder
        .write("a.csv", CLEAN.replace("coupon", "Coupon code"))
        .output("run main.ribo @a.csv");
    assert!(output.status.success());
    assert_eq!(
        crate::folder::text(&output.stderr),
        "warning: a.csv: no column matches the optional field `coupon`, so it is `None` in every row\n  \
         help: the nearest column is `Coupon code`\n"
    );
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let folder = Folder::with_main("fn main(rows: [Text]) -> [Text] { rows }");
    folder.write("a.csv", b"Caf\xe9\n\x80 5\n").write("marked.csv", "\u{feff}Café\n€ 5\n");
    assert!(folder.refused("run main.ribo @a.csv").contains("line 1"));
    let rows = r#"["Café","€ 5"]"#;
    for name in ["a.csv", "marked.csv"] {
        assert_eq!(folder.ok(&format!("run --encoding windows-1252 main.ribo @{name}")), rows);
    }
    folder.ok("put --encoding latin1 rows @a.csv");
    assert_eq!(folder.ok("get rows"), r#"[{"Café":"€ 5"}]"#);
    folder.ok("inspect --emit vector --encoding cp1252 main.ribo @a.csv");
    assert!(
        folder.refused("run --encoding shift_jis main.ribo @a.csv").contains("not in Shift_JIS")
    );
    assert_eq!(folder.output("run --encoding ansi main.ribo @a.csv").status.code(), Some(2));
}

#[test]
fn bad_tables_are_refused_with_the_row_as_a_spreadsheet_counts() {
    let folder = Folder::with_main(ORDERS);
    let with = |row: &str| format!("{CLEAN}{row}\n").into_bytes();
    let files = [
        (
            "value.csv",
            format!("Orders\n\n{CLEAN}3,\"two\nlines\",1,true,\n\n4,Café,12 EUR,true,")
                .into_bytes(),
        ),
        ("blank.csv", with("3,x,,true,")),
        ("fraction.csv", with("3.5,x,1,true,")),
        ("rounded.csv", with("1.23457E+11,x,1,true,")),
        ("range.csv", with("9223372036854775808,x,1,true,")),
        ("bool.csv", with("3,x,1,maybe,")),
        ("short.csv", with("3,x")),
        ("long.csv", with("3,x,1,234.5,true,A")),
        ("shifted.csv", with("3,x,1,234.5,true,")),
        ("open.csv", with("3,\"x,1,true,\n4,y,1,true,")),
        ("stray.csv", with("3,\"x,1,true,\n4,\"y\",1,true,")),
        (
            "totals.csv",
            "customer,order_id,total,paid\na,1,1.5,true\nb,2,2,true\nTotal,0,3.5,true\n\n".into(),
        ),
        ("ambiguous.csv", "order_id;customer;total;paid\n1;a;1.250;true".into()),
        ("column.csv", CLEAN.replace("total", "amount").into_bytes()),
        ("twice.csv", CLEAN.replace("coupon", "order_id").into_bytes()),
        (
            "loose.csv",
            CLEAN.replace("order_id", "orderId").replace("coupon", "Order ID").into_bytes(),
        ),
        (
            "inches.tsv",
            "order_id\tcustomer\ttotal\tpaid\n1\t\"slim lamp\t1\tno\n2\tpanel 24\"\t2\tno\n".into(),
        ),
        ("headless.csv", CLEAN.split_once('\n').unwrap().1.into()),
        ("sorted.csv", format!("0,a,1,true,\n{CLEAN}").into_bytes()),
        ("latin.csv", [&with("")[..], b"3,Caf\xe9,1,true,"].concat()),
        (
            "unmarked.csv",
            CLEAN.replace('é', "e").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("fenced.csv", format!("```csv\n{CLEAN}```\n").into_bytes()),
        ("label.csv", with("Total,,1234.25,,")),
        ("empty.csv", Vec::new()),
    ];
    let shown = files.map(|(name, content)| {
        folder.write(name, content).refused(&format!("run main.ribo @{name}"))
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn dates_times_and_decimals_are_read_as_people_save_them() {
    let folder = Folder::with_main(
        r#"struct Row { day: Date as "Day (local)", at: Option<Time>, net: Decimal }
        fn main(rows: [Row]) -> [Row] { rows }"#,
    );
    let run = |rows: &str, options| {
        folder.write("a.csv", format!("Day (local);at;net\n{rows}"));
        format!("run main.ribo @a.csv {options}")
    };
    let clean = "Day (local),at,net\n2026-01-06,2026-01-06T21:30:00Z,1234.50\n2026-01-31,,-0.10";
    for rows in [
        "2026-01-06;2026-01-06 21:30:00;1234.50\n2026-01-31 00:00:00;;-0.10",
        "06.01.2026;6.1.2026 21:30;1.234,50\n31.01.2026;N/A;-0,10",
        "06/01/2026;Jan 6, 2026 9:30 PM;1,234.50\n31/01/2026;;-.10",
        "1/6/2026;2026/01/06 21:30 UTC;1 234,50\n1/31/2026;;−0,10",
        "Jan 6, 2026;2026-01-06T21:30:00Z;1.23450E+03\n31 January 2026;;-1.0E-1",
    ] {
        assert_eq!(folder.ok(&run(rows, "--output csv")), clean, "{rows}");
    }
    folder.write("clean.csv", clean);
    let json = r#"[{"Day (local)":"2026-01-06","at":"2026-01-06T21:30:00Z","net":1234.50},{"Day (local)":"2026-01-31","at":null,"net":-0.10}]"#;
    assert_eq!(folder.ok("run main.ribo @clean.csv"), json);
    folder.write("main.rir", folder.ok("inspect main.ribo"));
    assert_eq!(folder.ok(&format!("run main.rir '{json}'")), json);
    for (rows, cause) in [
        (
            "06/01/2026;13/01/2026 10:00;1\n07/01/2026;;1",
            "does not settle whether the day or the month comes first",
        ),
        ("2026-01-06;;1.23457E+11", "1.23457E+11"),
        (
            "13/01/2026;;1\n01/13/2026;;1",
            "has dates with the day first, and others with the month first",
        ),
        ("06/01/26;;1", "expected a Date such as 2026-01-31, found `06/01/26`"),
        ("30.02.2026;;1", "found `30.02.2026`"),
        ("2026-01-06 10:00;;1", "found `2026-01-06 10:00`"),
    ] {
        let refusal = folder.refused(&run(rows, ""));
        assert!(refusal.contains(cause), "{refusal}");
    }
}
