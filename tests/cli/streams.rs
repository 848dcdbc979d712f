//! `Stream<T>` into and out of `main`: files, pipes, formats, bundles and executables.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use crate::folder::{Folder, TIERS, text};

const LARGE: &str = "struct Order { id: Int, customer: Text }
    fn main(orders: Stream<Order>) -> Stream<Order> { orders.filter(|order| order.id > 1) }";
const TABLE: &str = "id,customer\n1,Ann\n2,\"Bo, Jr\"\n3,Cy\n";
const LINES: &str = "{\"id\":2,\"customer\":\"Bo, Jr\"}\n{\"id\":3,\"customer\":\"Cy\"}";

#[test]
fn a_stream_is_written_as_its_array_would_be() {
    let folder = Folder::with_main(LARGE);
    folder.write("array.ribo", LARGE.replace("Stream<Order>", "[Order]"));
    folder.write("a.csv", TABLE).write("none.csv", "id,customer\n");
    for argument in ["@a.csv", "@none.csv", r#"[{"id":5,"customer":"=1"}]"#] {
        for format in ["", "--output json", "--output jsonl", "--output csv", "--output cbor"] {
            let [stream, array] = ["main", "array"]
                .map(|it| folder.output(&format!("run {it}.ribo {argument} {format}")));
            assert!(stream.status.success(), "{stream:?}");
            assert_eq!(stream, array);
        }
    }
    assert_eq!(folder.ok("run main.ribo @a.csv --output jsonl"), LINES);
}

#[test]
fn the_format_can_be_named() {
    let folder = Folder::with_main("fn main(rows: Stream<[Int]>) -> [[Int]] { rows.collect() }");
    for (format, content) in [
        ("json", "[[1,2],[3]]"),
        ("jsonl", "[1,2]\n[3]"),
        ("csv", "1,2\n3"),
        ("tsv", "1\t2\n3"),
        ("lines", "[1,2]\n\n[3]\n"),
    ] {
        let line = format!("run --input {format} main.ribo");
        assert_eq!(folder.write("a.json", content).ok(&format!("{line} @a.json")), "[[1,2],[3]]");
        assert_eq!(folder.piped(content, &format!("{line} @-")), "[[1,2],[3]]");
    }
    folder.write("texts.ribo", "fn main(rows: [Text]) -> [Text] { rows }");
    assert_eq!(folder.piped("[\"a\"]", "run --input lines texts.ribo @-"), r#"["[\"a\"]"]"#);
}

#[test]
fn a_compressed_file_is_called_so() {
    let folder = Folder::with_main(LARGE);
    let output = folder.write("a.csv.gz", b"\x1f\x8b\x08").output("run main.ribo @a.csv.gz");
    assert!(text(&output.stderr).contains("a.csv.gz: the file is compressed"), "{output:?}");
}

#[test]
fn every_tier_takes_the_same_steps_in_bounded_memory() {
    let folder = Folder::with_main(
        "struct Order { id: Int, customer: Text }
        fn main(orders: Stream<Order>, more: Stream<Int>) -> Int {
            orders.enumerate().filter(|(at, _)| at % 2 == 0).map(|(_, it)| it.id + it.customer.len()).sum() + more.sum()
        }",
    );
    let rows = String::from_iter((0..30_000).map(|id| format!("{id},{}\n", "x".repeat(100))));
    folder.write("a.csv", format!("id,customer\n{rows}")).write("b.jsonl", "1\n2\n");
    let [interp, native, auto] = TIERS.map(|tier| {
        let line = format!("run --tier {tier} --memory 1M --steps 1e9 main.ribo @a.csv @b.jsonl");
        let (result, stats) = folder.stats(&line);
        (result, stats["steps"].clone())
    });
    assert_eq!(interp.0, "226485003");
    assert_eq!([&native, &auto], [&interp; 2]);
}

#[test]
fn groups_keep_only_the_fields_that_are_read() {
    let folder = Folder::with_main(
        "struct Order { id: Int, customer: Text }
        fn main(orders: Stream<Order>) -> [(Int, Int)] {
            orders.group_by(|it| it.customer.len()).map(|(_, all)| {
                let first = if let Some(it) = all.first() { it.id } else { all[0].id };
                (all.len() + first, all.map(|Order(id:, ..)| id).sum())
            })
        }",
    );
    let rows = String::from_iter((0..20_000).map(|id| format!("{id},{id:0100}\n")));
    folder.write("a.csv", format!("id,customer\n{rows}"));
    for tier in TIERS {
        let line = format!("run --tier {tier} --memory 1M main.ribo @a.csv");
        assert_eq!(folder.ok(&line), "[[20000,199990000]]");
    }
}

#[test]
fn a_result_is_never_remembered_for_another_file() {
    let folder = Folder::with_main(
        "fn main(rows: Stream<Int>) -> Int { rows.map(|n| range(n).sum()).sum() }",
    );
    for (count, sum) in [(3_000_000, "4499998500000"), (3, "3")] {
        assert_eq!(
            folder.write("a.csv", count.to_string()).ok("run --steps 1e12 main.ribo @a.csv"),
            sum
        );
    }
}

#[test]
fn a_bad_row_ends_the_run_when_it_is_reached() {
    let folder = Folder::with_main(LARGE);
    folder.write("array.ribo", LARGE.replace("Stream<Order>", "[Order]"));
    folder.write("a.csv", format!("{TABLE}x,Di\n5,Ed\n"));
    for tier in TIERS {
        let output = folder.output(&format!("run --tier {tier} --output jsonl main.ribo @a.csv"));
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), format!("{LINES}\n")));
        assert_eq!(text(&output.stderr), folder.refused("run array.ribo @a.csv"));
    }
}

#[test]
fn bundles_and_executables_take_streams() {
    let folder = Folder::with_main(LARGE);
    folder.write("a.csv", TABLE).ok("build main.ribo");
    folder.write("main.rir", folder.ok("inspect main.ribo"));
    for program in ["main.ribx", "main.rir"] {
        assert_eq!(folder.ok(&format!("run --output jsonl {program} @a.csv")), LINES);
    }
    if cfg!(unix) {
        folder.ok("build --exe main.ribo -o app");
        let mut app = folder.command_of(folder.path("app"), "@a.csv");
        let output = app.env("RIBO_OPTIONS", "--output jsonl --stats").output().unwrap();
        assert_eq!(text(&output.stdout).trim_end(), LINES);
        assert!(text(&output.stderr).contains(r#""compiled":0"#), "{output:?}");
    }
}

/// A run whose input stays open.
struct Conversation(Child, BufReader<ChildStdout>);

impl Conversation {
    fn start(folder: &Folder, line: &str) -> Self {
        let mut child =
            folder.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    fn say(&mut self, text: &str) -> &mut Self {
        self.0.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
        self
    }

    fn answer(&mut self) -> String {
        (&mut self.1).lines().next().unwrap().unwrap()
    }
}

#[test]
fn a_row_from_a_pipe_is_handled_when_it_arrives() {
    let folder = Folder::with_main(
        "struct Row { n: Float } fn main(rows: Stream<Row>) { for row in rows.take(3) { print(row.n); } }",
    );
    for pieces in [
        ["x;n\na;1,2340\n", "\"b\nb\";2\nc;", "3\n"],
        ["{\"n\":1.234}\n", "{\"n\":2}\n{\"n\"", ":3}\n"],
        ["[{\"n\":1.234}", ",{\"n\":2},{\"n\":", "3}"],
    ] {
        let mut run = Conversation::start(&folder, "run main.ribo @-");
        assert_eq!(pieces.map(|piece| run.say(piece).answer()), ["1.234", "2.0", "3.0"]);
        let _still_open = run.0.stdin.take();
        assert!(run.0.wait().unwrap().success());
    }
}

/// Sends `rest` only once the run has said why it waits. Gives that, and the run's result.
fn after_a_pause(row: &str, start: &str, rest: &str) -> (String, String) {
    let folder = Folder::with_main(&format!(
        "pub struct Person {{ name: Text, city: Option<Text> }} pub struct Name {{ name: Text }}
        pub struct Measure {{ a: Float }}
        fn main(rows: Stream<{row}>) -> Stream<{row}> {{ rows.take(2) }}"
    ));
    let mut command = folder.command("run main.ribo @-");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(start.as_bytes()).unwrap();
    let mut warning = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut warning).unwrap();
    input.write_all(rest.as_bytes()).unwrap();
    drop(input);
    (warning, text(&child.wait_with_output().unwrap().stdout).trim_end().into())
}

#[test]
fn a_pause_in_a_pipe_is_explained_and_changes_no_result() {
    let (title, people) = ("Name:,Staff list\n", "name,city,age\nAl,Rome,7\n");
    let (al, numbers) =
        (r#"[{"name":"Al","city":"Rome"}]"#, format!("a;b\n{}", "1,234;x\n".repeat(200)));
    for (row, start, rest, reason, result) in [
        ("Person", title, people, "no column called `city`", al),
        ("Person", "who,where\n", people, "the header has no column for `name`", al),
        ("Name", title, people, "may be a title", r#"[{"name":"Al"}]"#),
        ("[Text]", "a;b\n", "c,d\n", "another separator", r#"[["a;b"],["c","d"]]"#),
        (
            "Measure",
            &numbers,
            "1,234.5;y\n",
            "could be 1234 or 1.234",
            r#"[{"a":1234.0},{"a":1234.0}]"#,
        ),
    ] {
        let (warning, output) = after_a_pause(row, start, rest);
        assert!(warning.contains(reason), "{warning}");
        assert_eq!(output, result);
    }
}

#[test]
fn a_closed_output_ends_the_run() {
    let folder = Folder::with_main("fn main(lines: Stream<Text>) -> Stream<Text> { lines }");
    let mut run = Conversation::start(&folder, "run --output jsonl main.ribo @-");
    assert_eq!(run.say("[INFO] up\n").answer(), r#""[INFO] up""#);
    let Conversation(mut child, answers) = run;
    drop(answers);
    let mut input = child.stdin.take().unwrap();
    // Another test's child may hold the output open for a moment, so this goes on until the end.
    while input.write_all(b"more\n").is_ok() {}
    assert!(child.wait().unwrap().success());
}

/// Native code puts a row together from its leaves, whether the row was packed or converted.
#[test]
fn rows_of_every_form_arrive_whole_on_every_tier() {
    let folder = Folder::with_main(
        "enum Kind { Plain, Sized(Int) }
        struct Deepest { a: Int, b: Option<Text> }
        struct Deep { inner: Deepest, day: Date }
        struct Nested { deep: Deep, pair: (Float, Text), unit: () }
        struct Row {
            name: Text, id: UInt, ok: Bool, note: Option<Text>, twice: Option<Option<Int>>, price: Decimal,
            nested: Nested, maybe: Option<Deepest>, kind: Kind, tags: Dict<Text, [Int]>, extra: Option<Json>,
        }
        fn main(rows: Stream<Row>) -> Stream<Row> { rows.filter(|row| row.id % 4 != 3) }",
    );
    let row = |id: usize| {
        let (name, some) =
            ("n".repeat(id), |text| if id.is_multiple_of(3) { "null" } else { text });
        let kind = [r#""Plain""#, r#"{"Sized":[7]}"#][id % 2];
        let [note, twice, maybe, extra] =
            [r#""a \"long\" note""#, "5", r#"{"a":1,"b":"é"}"#, "[{}]"].map(some);
        let deep = format!(r#"{{"inner":{{"a":-1{id},"b":{note}}},"day":"2026-01-02"}}"#);
        format!(
            r#"{{"name":"{name}","id":{id},"ok":true,"note":{note},"twice":{twice},"price":{id}.50,"nested":{{"deep":{deep},"pair":[0.5,"{name}"],"unit":null}},"maybe":{maybe},"kind":{kind},"tags":{{"{name}":[1]}},"extra":{extra}}}"#
        )
    };
    let lines =
        |wanted: fn(&usize) -> bool| Vec::from_iter((0..40).filter(wanted).map(row)).join("\n");
    folder.write("rows.jsonl", lines(|_| true));
    for tier in TIERS {
        let output = folder.ok(&format!("run --tier {tier} main.ribo @rows.jsonl --output jsonl"));
        assert_eq!(output, lines(|id| id % 4 != 3), "{tier}");
    }
}
