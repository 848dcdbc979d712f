//! Reading and writing data heed the limits by themselves, with no watchdog.

use std::sync::Arc;
use std::time::Duration;

use ribo::data::Format;
use ribo::platform::InMemory;
use ribo::{Error, Tuning};

use crate::code;
use crate::files::Runner;

fn taking(ty: &str) -> Runner {
    Runner::new(&format!("pub struct Row {{ id: Option<Int> }} fn main(rows: {ty}) {{}}"))
}

/// With a clock that reaches the timeout when it is read for the third time.
fn impatient(mut runner: Runner) -> Runner {
    runner.run.tuning = Tuning { platform: Arc::new(InMemory::default()), ..Tuning::default() };
    runner.run.limits.timeout = Some(Duration::from_millis(2));
    runner
}

#[test]
fn input_that_makes_no_values_still_takes_time() {
    let keys = String::from_iter((0..100_000).map(|key| format!(r#""{key}":0,"#)));
    let runner = impatient(taking("[Row]"));
    assert!(runner.output("a.csv", "id\n1", None).is_ok());
    for (name, content) in [
        ("a.csv", format!("id\n{}", "\n".repeat(200_000))),
        ("a.csv", "\n".repeat(200_000)),
        ("a.jsonl", "\n".repeat(400_000)),
        ("a.json", format!(r#"[{{{keys}"id":1}}]"#)),
    ] {
        assert_eq!(code(runner.output(name, &content, None)), "timeout", "{name}");
    }
}

#[test]
fn skipping_one_huge_value_takes_time() {
    let values = [format!("[{}0]", "0,".repeat(150_000)), format!("\"{}\"", "\\n".repeat(150_000))];
    for value in values {
        let runner = impatient(taking("Row"));
        assert!(runner.output("a.json", &(" ".repeat(value.len()) + "{}"), None).is_ok());
        assert_eq!(
            code(runner.output("a.json", &format!(r#"{{"other":{value}}}"#), None)),
            "timeout"
        );
    }
}

#[test]
fn decoding_takes_time() {
    let mut runner = impatient(taking("Text"));
    runner.run.read_options.encoding = "windows-1252".parse().unwrap();
    assert!(runner.output("a.txt", b"\xe9", None).is_ok());
    let Err(error) = runner.output("a.txt", &vec![0xe9; 1 << 20], None) else { panic!() };
    assert!(error.code() == Some("timeout") && error.to_string().contains("a.txt"), "{error}");
}

#[test]
fn writing_takes_time() {
    let runner = impatient(Runner::new("fn main(n: Int) -> [[Int]] { [[0; n]; n] }"));
    for format in [Format::Json, Format::Csv, Format::Cbor] {
        assert!(runner.output("n.json", "10", Some(format)).is_ok());
        assert_eq!(code(runner.output("n.json", "1000", Some(format))), "timeout");
    }
}

#[test]
fn running_out_of_memory_is_never_taken_for_bad_data() {
    let (wide, nested) = ("x,".repeat(100_000), format!("[{}[]]", "[],".repeat(100_000)));
    for (ty, name, content) in [
        ("[Row]", "a.csv", format!("{wide}id\n")),
        ("[Row]", "a.csv", format!("{wide}\nid\n1")),
        ("[(Int, Int)]", "a.csv", format!("1;2\n{}", wide.replace(',', ";"))),
        ("[Option<[[Int]]>]", "a.csv", format!("\"{nested}\"")),
        ("Result<[[Int]], ()>", "a.json", format!(r#"{{"Ok":{nested}}}"#)),
    ] {
        let mut runner = taking(ty);
        runner.run.limits.memory = Some(1 << 20);
        assert_eq!(code(runner.output(name, &content, None)), "memory_exhausted", "{ty}");
    }
}

#[test]
fn large_cells_are_charged_only_while_they_are_written() {
    let mut runner =
        Runner::new("fn main(n: Int) -> [(Int, [Text])] { [(0, [\"x\".repeat(n)]); 2] }");
    runner.run.limits.memory = Some(5 << 20);
    assert!(runner.output("n.json", "2000000", Some(Format::Csv)).unwrap().len() > 4_000_000);
}

#[test]
fn an_error_keeps_only_the_text_around_its_place() {
    let (runner, rows) = (taking("[Row]"), r#"{"id":1}"#.to_owned() + ",");
    for (name, content, place) in [
        ("a.jsonl", rows.replace(',', "\r\n").repeat(20_000) + r#"{"id":true}"#, ":20001:7"),
        ("a.json", format!("\n[{}true]", rows.repeat(20_000)), ":2:180002"),
        ("a.csv", format!("id\n{}x", "1\n".repeat(20_000)), ":20002:1"),
    ] {
        let Err(Error::Input(diagnostic)) = runner.output(name, &content, None) else { panic!() };
        assert!(diagnostic.labels[0].source.text().len() < 4096);
        assert!(diagnostic.to_string().contains(&format!("{name}{place}")), "{diagnostic}");
    }
}
