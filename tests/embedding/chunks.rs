//! A file gives the same rows or the same message as an array and as a stream, wherever its chunks
//! end, on any number of threads, and whether or not its rows take the reader's shortcut.

use std::num::NonZeroUsize;

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use ribo::data::Format;

use crate::files::Runner;

const TYPES: &str = r#"
    pub struct Row { name: Text, n: Int, note: Option<Text> }
    pub struct Measure { x: Float }
    pub struct Day { day: Date }
    pub enum Event tagged "type" { Click(x: Int) as "click", Quit as "quit" }"#;

struct Both([Runner; 2]);

impl Both {
    fn of(element: &str) -> Self {
        Self(
            [format!("[{element}]"), format!("Stream<{element}>")]
                .map(|ty| Runner::new(&format!("{TYPES} fn main(rows: {ty}) -> {ty} {{ rows }}"))),
        )
    }

    /// The result as JSON, or the whole message, which must be the same for all of these chunks.
    #[track_caller]
    fn read(&mut self, name: &str, content: impl AsRef<[u8]>, chunk_sizes: &[usize]) -> String {
        let expected = self.0[0].outcome(name, content.as_ref());
        for (index, &size) in chunk_sizes.iter().enumerate() {
            for runner in &mut self.0 {
                let options = runner.run.read_options.clone();
                runner.run.read_options.chunk_bytes = NonZeroUsize::new(size);
                runner.run.read_options.threads = NonZeroUsize::new([1, 2, 5][index % 3]);
                assert_eq!(runner.outcome(name, content.as_ref()), expected, "chunks of {size}");
                runner.run.read_options = options;
            }
        }
        expected.trim_end().into()
    }
}

const TINY: [usize; 9] = [1, 2, 3, 4, 5, 7, 11, 30, 1000];

#[test]
fn rows_do_not_depend_on_where_chunks_end() {
    let mut both = Both::of("Row");
    let rows = r#"[{"name":"Zoë 🦀","n":1,"note":"a,\n\"b\"\nc,2,"},{"name":"5\" 釘","n":-22,"note":null},{"name":"","n":333,"note":"},{\"name\""}]"#;
    let table = "name,n,note\nZoë 🦀,1,\"a,\n\"\"b\"\"\nc,2,\"\n\n5\" 釘 , -22,\nname,n,note\n,333,\"},{\"\"name\"\"\"";
    let lines = rows[1..rows.len() - 1].replace(r#"},{"name":"#, "}\r\n\n{\"name\":");
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(rows).unwrap())
            .unwrap();
    let utf16 =
        Vec::from_iter(format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_be_bytes));
    for (name, content) in [
        ("a.csv", table.as_bytes()),
        (
            "a.csv",
            format!("\u{feff}Title\r\n{}\r\n", table.replace("\"\n\n", "\"\r\n\r\n")).as_bytes(),
        ),
        ("a.csv", table.replace('\n', "\r").as_bytes()),
        ("a.csv", &utf16),
        ("a.json", rows.as_bytes()),
        ("a.json", format!("\n {pretty}\n ").as_bytes()),
        ("a.jsonl", lines.as_bytes()),
        ("a", lines.as_bytes()),
    ] {
        assert_eq!(both.read(name, content, &TINY), rows, "{}", content.escape_ascii());
    }
    assert_eq!(Both::of("Int").read("a.json", "[1,22 ,333,-4444]", &TINY), "[1,22,333,-4444]");
    assert_eq!(Both::of("Text").read("a.log", "é\r\n\n🦀 b\nc", &TINY), r#"["é","","🦀 b","c"]"#);
    let events = r#"[{"type":"click","x":1},{"type":"quit"}]"#;
    let swapped = r#"[{"x":1,"other":{"type":"quit"},"type":"click"},{"type":"quit"}]"#;
    assert_eq!(Both::of("Event").read("a.json", swapped, &TINY), events);
}

#[test]
fn files_that_were_joined_read_as_one() {
    let rows = r#"[{"name":"a","n":1,"note":null},{"name":"b","n":2,"note":null}]"#;
    let keyed = r#"[{"x":"a","y":"1"},{"x":"b","y":"2"}]"#;
    for (element, name, file, expected) in [
        ("Row", "a.csv", "name,n,note\r\nNAME,NUMBER,\r\n", rows),
        ("Row", "a.csv", "\"name\",n,note\n\"NAME\",NUMBER,\n", rows),
        ("Row", "a.jsonl", "{\"name\":\"NAME\",\"n\":NUMBER}\n", rows),
        ("Dict<Text, Text>", "a.csv", "x,y\nNAME,NUMBER\n", keyed),
        ("(Text, Int)", "a.csv", "NAME,NUMBER\n", r#"[["a",1],["b",2]]"#),
        ("Text", "a.log", "NAME\n", r#"["a","b"]"#),
    ] {
        let one = |name, number| file.replace("NAME", name).replace("NUMBER", number);
        for mark in ["", "\u{feff}"] {
            let joined = [mark, &one("a", "1"), mark, &one("b", "2")].concat();
            assert_eq!(Both::of(element).read(name, joined, &TINY), expected, "{file}");
        }
    }
}

#[test]
fn messages_do_not_depend_on_where_chunks_end() {
    let (mut both, row) = (Both::of("Row"), r#"{"name":"é","n":1}"#);
    let table = |last: &str| format!("name,n\n\"a\nb\",1\r\né,2\n\n{last}").into_bytes();
    let array = |last: &str| format!("[{}{last}", format!("{row},").repeat(12)).into_bytes();
    for (name, content, message) in [
        ("a.csv", table("c,x\nd,1\n"), "row 5, field `n`: expected an Int, found `x`"),
        ("a.csv", table("c,1,2\n"), "row 5: expected 2 cells, found 3"),
        ("a.csv", table("\"c,1\nd,1\n"), "row 5: a quote is never closed"),
        ("a.csv", table("\"c\"d,1\n"), "row 5: a quoted cell goes on"),
        ("a.csv", table("Total,3\n\n,\n"), "row 5: it looks like a row of totals"),
        ("a.csv", [&table("c")[..], b"\xe9,1\n"].concat(), "line 6: the file is not in UTF-8"),
        ("a.jsonl", format!("{row}\n\n{{\"name\":1}}\n{row}").into(), "row 3, field `name`"),
        (
            "a.jsonl",
            format!("{row}\n{{\"name\":\"a\",\n\"n\":1}}").into(),
            "row 2: the JSON ends too early",
        ),
        (
            "a.jsonl",
            format!("{row}\n{row} {row}").into(),
            "row 2: invalid JSON: trailing characters",
        ),
        (
            "a.json",
            array(&format!("{{\"name\":\"a\",\"n\":true}},{row},{row}]")),
            "row 13, field `n`",
        ),
        ("a.json", array(&format!("{row} {row}]")), "row 14: invalid JSON: expected `,` or `]`"),
        ("a.json", array(&format!("{row}] x")), "a.json: invalid JSON: trailing characters"),
        ("a.json", array(r#"{"n":NaN}]"#), "JSON has no NaN"),
        ("a.json", array("and so on]"), "row 13: invalid JSON: expected value"),
        ("a", "{\n  \"n\": 1\n}\n".into(), "as `jq -c .` writes them"),
        ("a.json", format!("{{\"data\":[{row}]}}").into(), "if the rows are under a key"),
        ("a", Vec::new(), "with `--input jsonl`"),
        ("a.json", array("]"), "row 13: invalid JSON: trailing comma"),
        ("a.json", array(row), "row 14: the JSON ends too early"),
    ] {
        let shown = both.read(name, content, &TINY);
        assert!(shown.contains(message), "{shown}");
    }
    let joined = Both::of("Float").read("a.json", "[1,-2.5e3-2.5,4]", &TINY);
    assert!(joined.contains("row 3: invalid JSON") && joined.contains("a.json:1:10"), "{joined}");
    let not_last = both.read("a.csv", table("Total,3\nc,1"), &TINY);
    assert!(not_last.ends_with(r#"{"name":"c","n":1,"note":null}]"#), "{not_last}");
}

/// Past the start of the file, which is all that a look ahead takes in at first.
fn far_apart(first: &str, filler: &str, last: &str) -> String {
    format!("{first}\n{}{last}\n", format!("{filler};{}\n", "x".repeat(2000)).repeat(600))
}

#[test]
fn a_later_row_that_contradicts_the_start_is_an_error() {
    let sizes = [5_000, 70_000];
    let mut measures = Both::of("Measure");
    let shown = measures.read("a.csv", far_apart("x;y\n1,234;", "7", "2.5;"), &sizes);
    assert!(shown.contains("row 603, field `x`: `2.5` is written for a decimal point"), "{shown}");
    let mixed = measures.read("a.csv", far_apart("x;y\n1,5;", "7", "2.5;"), &sizes);
    assert!(mixed.starts_with(r#"[{"x":1.5},"#) && mixed.ends_with(r#"{"x":2.5}]"#));

    let mut days = Both::of("Day");
    let shown =
        days.read("a.csv", far_apart("day;y\n13/01/2026;", "01/02/2026", "01/13/2026;"), &sizes);
    assert!(
        shown.contains("row 603, field `day`: the column of `01/13/2026` has dates with"),
        "{shown}"
    );
    let late =
        days.read("a.csv", far_apart("day;y\n01/02/2026;", "01/03/2026", "01/13/2026;"), &sizes);
    assert!(late.starts_with(r#"[{"day":"2026-01-02"},{"day":"2026-01-03"},"#), "{late:.200}");
}

#[test]
fn thousands_are_seen_with_and_without_quotes() {
    for last in ["1.234.567", "\"1.234.567\""] {
        let shown = Both::of("Measure").read("a.csv", format!("x,y\n1.234,a\n{last},b\n"), &TINY);
        assert_eq!(shown, r#"[{"x":1234.0},{"x":1234567.0}]"#);
    }
}

#[test]
fn a_long_first_line_changes_neither_the_format_nor_the_line_ends() {
    let numbers = format!("{:?}\n", Vec::from_iter(0..60_000)).repeat(2);
    let texts = format!("{:?}\nb\n", ["abc"; 60_000]);
    let long = "x".repeat((1 << 18) - 1);
    for (element, name, content, count) in [
        ("[Int]", "a", numbers.clone(), 2),
        ("Text", "a", numbers, 2),
        ("Text", "a", texts, 2),
        ("[Int]", "a", format!("{:?}\n", [[1]; 60_000]), 60_000),
        ("Text", "a.log", format!("{long}\r\nb\r\nc\r\n"), 3),
        ("Text", "a.log", format!("{long}xx\rb\rc\r"), 3),
        ("Text", "a.log", "x\r".repeat(140_000) + "\nend\n", 2),
    ] {
        for ty in [format!("[{element}]"), format!("Stream<{element}>")] {
            let runner =
                Runner::new(&format!("fn main(rows: {ty}) -> Int {{ rows.count(|_| true) }}"));
            assert_eq!(runner.outcome(name, content.as_bytes()), format!("{count}\n"), "{ty}");
        }
    }
}

/// What a stream of `element` counts in a file that is larger than its megabyte of memory.
fn count_in_a_megabyte(element: &str, name: &str, content: &str) -> String {
    let mut runner = Runner::new(&format!(
        "{TYPES} fn main(rows: Stream<{element}>) -> Int {{ rows.count(|_| true) }}"
    ));
    runner.run.limits.memory = Some(1_000_000);
    runner.outcome(name, content.as_bytes()).trim_end().into()
}

#[test]
fn a_return_and_a_feed_are_one_line_end_after_old_ones() {
    let line = format!("{}\r", "x".repeat(999));
    for count in [1000, 1100] {
        let content = line.repeat(count) + "\nb\r\nc\r";
        assert_eq!(count_in_a_megabyte("Text", "a.log", &content), (count + 2).to_string());
    }
}

#[test]
fn a_look_ahead_and_the_sample_stay_within_the_limit() {
    let rows = |cell: &str, count| format!("{cell},{}\n", "x".repeat(50_000)).repeat(count);
    let count = |element, table: String| count_in_a_megabyte(element, "a.csv", &table);
    assert_eq!(count("Measure", format!("x,y\n{}", rows("1", 120))), "120");
    let days = |before| format!("day,y\n{}{}", rows("01/02/2026", before), rows("13/02/2026", 30));
    assert_eq!(count("Day", days(10)), "40");
    for shown in [count("Day", days(30)), count("Measure", format!("x,y\n{}", rows("1.234", 30)))] {
        assert!(shown.contains("is larger than the limit of 1000000 bytes"), "{shown}");
    }
}

#[test]
fn a_stream_stops_at_a_bad_row_only_when_it_reaches_it() {
    let runner = Runner::new("fn main(rows: Stream<Int>) -> Stream<Int> { rows.take(2) }");
    assert_eq!(runner.output("a.csv", "1\n2\nx\n", Some(Format::JsonLines)).unwrap(), "1\n2\n");
    assert!(runner.outcome("a.csv", b"1\nx\n").contains("row 2"));
}

fn cases(count: u32) -> TestRunner {
    TestRunner::new_with_rng(
        Config { cases: count, failure_persistence: None, ..Config::default() },
        proptest::test_runner::TestRng::deterministic_rng(
            proptest::test_runner::RngAlgorithm::ChaCha,
        ),
    )
}

/// A cell of JSON keeps its row from being packed, so the converter reads all of that row.
#[test]
fn a_packed_cell_is_what_the_converter_makes_of_it() {
    let cells = [
        "",
        "0",
        "-0",
        "007",
        "-12",
        "+5",
        "12.0",
        "1.5",
        "-0.00",
        "2,5",
        "1.234",
        "1,234",
        "0.123",
        "1234.567",
        "5.",
        ".5",
        "1e3",
        "2.5E-3",
        "1e999",
        "0.30000000000000004",
        "9007199254740993.5",
        "999999999999999999",
        "9223372036854775807",
        "9223372036854775808",
        "-",
        "NA",
        "null",
        "yes",
        "F",
        "'",
        "'=1",
        "\"a\"\"b\"",
        "\" 1\"",
        "\"7\"",
        "2026-01-31",
        "2026-02-30",
        "31.01.2026",
        "13/01/2026",
        "02/03/2026",
        "2026-01-31T09:30:00+01:00",
        "2026-01-31 09:30:00",
        "in-use",
        "InUse",
    ];
    for ty in ["Int", "UInt", "Float", "Decimal", "Bool", "Text", "Date", "Time", "State"] {
        for ty in [ty.to_owned(), format!("Option<{ty}>")] {
            let runner = Runner::new(&format!(
                "pub enum State {{ InUse, None }} pub struct Row {{ x: {ty}, other: Option<[Int]> }}
                fn main(rows: [Row]) -> [{ty}] {{ rows.map(|row| row.x) }}"
            ));
            for (cell, before) in
                cells.iter().flat_map(|cell| [*cell, "0.5", "13/01/2026"].map(|it| (cell, it)))
            {
                let [packed, converted] = ["NA", "[]"].map(|other| {
                    let shown = runner.outcome(
                        "a.csv",
                        format!("x;other\n{before};{other}\n{cell};{other}\n").as_bytes(),
                    );
                    shown.lines().next().unwrap_or_default().to_owned()
                });
                assert_eq!(packed, converted, "{cell} after {before} as {ty}");
            }
        }
    }
}

/// Deep inside other values nothing is packed.
#[test]
fn json_is_read_as_another_parser_reads_it() {
    let tokens = [
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        " ",
        "\"a\":",
        "\"b\":",
        "\"é\"",
        "\"\\u00e9\\n\\\"\"",
        "\"\\ud83e\\udd80\"",
        "\"\\ud83e\"",
        "\"\\x\"",
        "\"\t\"",
        "\"more than two vectors of sixteen bytes, and a \\\\ too\"",
        "0",
        "-",
        "12",
        ".5",
        "e3",
        "null",
        "true",
        "[1,2]",
        "{\"a\":1}",
        "0.1234567890123456789",
    ];
    let kept = Runner::new("fn main(value: Json) -> Json { value }");
    let skipped = Runner::new("pub struct Nothing {} fn main(value: Nothing) {}");
    let texts = prop::collection::vec(prop::sample::select(Vec::from(tokens)), 1..6)
        .prop_map(|it| it.concat());
    let check = |text: String| {
        for depth in [1, 2, 40] {
            let json = format!("{}{text}{}", "[".repeat(depth), "]".repeat(depth));
            let expected = serde_json::from_str::<serde_json::Value>(&json).ok();
            let read = kept.output("a.json", &json, None);
            if !read.as_ref().is_err_and(|error| error.to_string().contains("given twice")) {
                prop_assert_eq!(
                    read.ok().map(|it| serde_json::from_str(&it).unwrap()),
                    expected,
                    "{}",
                    json
                );
            }
        }
        let json = format!("{{\"x\":[{text}]}}");
        let is_valid = serde_json::from_str::<serde::de::IgnoredAny>(&json).is_ok();
        prop_assert_eq!(skipped.output("a.json", &json, None).is_ok(), is_valid, "{}", json);
        Ok(())
    };
    cases(600).run(&texts, check).unwrap();
}

#[test]
fn any_table_is_read_alike_in_any_chunks() {
    let pieces =
        ["a", "é", "1", ",", ",", "\n", "\n", "\r\n", "\r", "\"", "\"\"", " ", &"long".repeat(20)]
            .map(String::from);
    let tables = prop::collection::vec(prop::sample::select(Vec::from(pieces)), 0..16)
        .prop_map(|it| it.concat());
    let both = std::cell::RefCell::new(Both::of("[Text]"));
    let check = |table: String| {
        both.borrow_mut().read("a.csv", format!("sep=,\n{table}"), &[1, 3, 8]);
        Ok(())
    };
    cases(150).run(&tables, check).unwrap();
}

#[test]
fn a_search_gives_the_same_groups_whichever_thread_made_it() {
    let mut runner = Runner::new(
        r#"
        fn main(lines: Stream<Text>) -> Stream<[Option<[Text]>]> {
            let (pair, word) = (regex(r"(\w+)=(\d+)?(;)?"), regex(r"(\d)(\w*)"));
            lines.map(|line| {
                let first = if line.starts_with("late") { word } else { pair };
                [first.captures(line), word.captures(line), pair.captures(line.replace("g", ""))]
            })
        }"#,
    );
    let line = |n: usize| match n % 5 {
        _ if n.is_multiple_of(1000) => format!("{} long={n}\n", "-".repeat(30_000)),
        0 => "\n".into(),
        1 => format!("nothing {n}\r\n"),
        2 => format!("größe={n};\n"),
        _ => format!("{}{n}=\n", if n > 3000 { "late" } else { "k" }),
    };
    let content = String::from_iter((1..6000).map(line));
    let mut outcome = |threads| {
        runner.run.read_options.chunk_bytes = NonZeroUsize::new(2000);
        runner.run.read_options.threads = NonZeroUsize::new(threads);
        runner.output("a.log", &content, Some(Format::Json)).unwrap()
    };
    let alone = outcome(1);
    assert!(
        alone.contains(r#"[["größe=2002;","größe","2002",";"],["2002","2","002"],["röße=2002;","#)
    );
    assert!(outcome(2) == alone && outcome(5) == alone);
}
