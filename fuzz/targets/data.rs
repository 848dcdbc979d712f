//! Any bytes as a data file. It must give the same rows or the same message as an array and as a
//! stream, wherever its chunks end, and what it gives must be written in every format.
//!
//! The first three bytes choose the type, the file's name with its encoding, and the chunks. A
//! choice counts from `a`, so that seeds can be written by hand.

#![no_main]

use std::cell::LazyCell;
use std::fs;
use std::num::NonZeroUsize;

use ribo::data::{Format, ReadOptions};
use ribo::{Kind, Limits, Program, Run, Store, Tier};
use ribo_ir::{Data, DecodeError};
use tempfile::TempDir;

const DEFINITIONS: &str = r#"
    pub enum State { InUse, Spare as "spare part", Count(Int), Box(width: Float, depth: UInt) }
    pub enum Event tagged "type" { Click(x: Int, at: Option<Time>) as "click", Quit as "quit" }
    pub enum Tree { Leaf, Node(Tree, Int, Tree) }
    pub struct Row { name: Text, n: Int, x: Option<Float>, note: Option<Text> }
    pub struct Sale { day: Date, total: Decimal, at: Option<Time>, paid: Option<Bool> }
    pub struct Part { id: UInt as "@id", state: State, tags: Option<Set<Text>>, extra: Option<Json> }
    pub struct Rule { pattern: Regex, limits: Dict<Int, (Float, Option<Date>)> }"#;

const ELEMENTS: [&str; 14] = [
    "Row",
    "Sale",
    "Part",
    "Rule",
    "Event",
    "Tree",
    "Json",
    "Text",
    "[Text]",
    "Dict<Text, Option<Decimal>>",
    "(Int, Float, Text)",
    "Option<Time>",
    "Date",
    "Float",
];

/// A name without an extension leaves the format to the content.
const FILES: [(&str, &str); 8] = [
    ("a.csv", "utf-8"),
    ("a.tsv", "utf-8"),
    ("a.json", "utf-8"),
    ("a.jsonl", "utf-8"),
    ("a.log", "utf-8"),
    ("a", "utf-8"),
    ("a.csv", "windows-1252"),
    ("a", "shift_jis"),
];

/// For each type, the programs that give back an array of it, a stream of it, and one value.
struct Echoes {
    folder: TempDir,
    programs: Vec<[Program; 3]>,
}

thread_local!(static ECHOES: LazyCell<Echoes> = LazyCell::new(Echoes::new));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((choices, content)) = bytes.split_first_chunk() {
        ECHOES.with(|echoes| echoes.check(choices.map(|it| it.wrapping_sub(b'a').into()), content));
    }
});

impl Echoes {
    fn new() -> Self {
        let (folder, store) = (TempDir::new().unwrap(), Store::in_memory().unwrap());
        let echo = |ty: String| {
            let path = folder.path().join("main.ribo");
            fs::write(&path, format!("{DEFINITIONS} fn main(it: {ty}) -> {ty} {{ it }}")).unwrap();
            Program::load(&path, &store).unwrap_or_else(|error| panic!("{error}"))
        };
        let forms = |it: &str| [format!("[{it}]"), format!("Stream<{it}>"), it.into()].map(echo);
        Self { programs: ELEMENTS.map(forms).into(), folder }
    }

    fn check(&self, [element, file, chunks]: [usize; 3], content: &[u8]) {
        let [array, stream, single] = &self.programs[element % ELEMENTS.len()];
        let (name, encoding) = FILES[file % FILES.len()];
        let whole = ReadOptions { encoding: encoding.parse().unwrap(), ..ReadOptions::default() };
        let cut = ReadOptions {
            chunk_bytes: NonZeroUsize::new(1 + chunks / 2),
            threads: NonZeroUsize::new(1 + chunks % 2),
            ..whole.clone()
        };
        let file = &self.argument(name, content);
        _ = echo(single, file, &whole, Format::Json);
        let rows = echo(array, file, &whole, Format::Json);
        assert_eq!(echo(array, file, &cut, Format::Json), rows, "as an array in chunks");
        assert_eq!(echo(stream, file, &cut, Format::Json), rows, "as a stream in chunks");
        let Ok(json) = rows else { return };

        let written = [Format::JsonLines, Format::Csv, Format::Cbor];
        let [_, _, cbor] = written.map(|format| echo(array, file, &whole, format));
        // The decoder has a lower limit on nesting than the writer.
        let decoded = Data::decode(&cbor.unwrap());
        assert!(matches!(decoded, Ok(_) | Err(DecodeError::TooDeep)), "{decoded:?}");

        // An infinity is written as `null`, and may then be refused.
        let file = &self.argument("again.json", &json);
        match echo(array, file, &ReadOptions::default(), Format::Json) {
            Ok(again) => assert_eq!(again, json, "read back"),
            Err(message) => assert!(message.contains("null"), "{message}"),
        }
    }

    fn argument(&self, name: &str, content: &[u8]) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        format!("@{}", path.display())
    }
}

/// What the program writes, or its message.
fn echo(
    program: &Program,
    argument: &str,
    options: &ReadOptions,
    format: Format,
) -> Result<Vec<u8>, String> {
    let run = Run {
        tier: Tier::Interp,
        limits: Limits { steps: None, ..ribo_fuzz::LIMITS },
        format: Some(format),
        read_options: options.clone(),
        ..Run::new(Kind::Source)
    };
    let mut output = Vec::new();
    let result = run.execute(program, &[argument.into()], &mut output).result;
    result.map(|()| output).inspect_err(ribo_fuzz::render).map_err(|error| error.to_string())
}
