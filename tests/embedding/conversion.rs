//! One table of cases through every reader, which must all give the same value or the same refusal.

use ribo::{Engine, Error, Script, Tier};

use crate::compile;
use crate::files::Runner;

const TYPES: &str = "
    pub struct Id { id: Int }
    pub struct Sample { mass_g: Option<Int>, timestamp: Option<Text>, größe: Option<Int> }
    pub struct Votes { _1: Option<Int> }
    pub struct Alike { ab: Option<Int>, a_b: Option<Int> }
    pub struct Outer { inner: Id, total: Float }
    pub enum Grade { A, C, InProgress }
    pub enum One { Number(Int), Named(Id), Maybe(Option<Text>), Empty }
    pub enum Shape { Circle(radius: Float), Box(width: Int, h: Option<Int>) }
    pub enum Many { List([Int]), Lists([[Int]]), Pair((Int, Text)), Both(Int, Text), Nest([Many]) }";

/// Data in JSON, and the value as a program shows it, or the error after its subject.
type Case = (&'static str, Result<&'static str, &'static str>);

#[rustfmt::skip]
const CASES: &[(&str, &[Case])] = &[
    ("(Int, UInt, Float, Bool, ())", &[
        ("[1.0, 18446744073709551615, 3, true, []]", Ok("(1, 18446744073709551615, 3.0, true, ())")),
        ("[1.5, 0, 0, true, null]", Err("[0]`: expected an Int, found the number 1.5")),
        ("[0, -1, 0, true, null]", Err("[1]`: `-1` is out of range for a UInt")),
        (r#"[0, 0, "3", true, null]"#, Err(r#"[2]`: expected a Float, found the text "3""#)),
        ("[0, 0, 0, 1, null]", Err("[3]`: expected `true` or `false`, found the number 1")),
        ("[0, 0, 0, true, null, 1, 2]", Err("expected 5 values, found 7")),
        ("[0]", Err("expected 5 values, found 1")),
        ("{}", Err("expected an array of 5 values, found an object")),
    ]),
    ("(Option<Text>, Option<Int>, Option<Grade>, Option<Option<Int>>)", &[
        (r#"["", "", "", ""]"#, Ok(r#"(Some(""), None, None, None)"#)),
        (r#"[null, 1, "A", 2]"#, Ok("(None, Some(1), Some(A), Some(Some(2)))")),
    ]),
    ("Sample", &[
        (r#"{"Mass (g)": 5, "@timestamp": "", "GRO\u0308SSE": 2}"#,
            Ok(r#"Sample(mass_g: Some(5), timestamp: Some(""), größe: Some(2))"#)),
        (r#"{"ＭＡＳＳ Ｇ": 5, "mass": [{}]}"#, Ok("Sample(mass_g: Some(5), timestamp: None, größe: None)")),
        (r#"{"Mass (g)": "x"}"#, Err(r#"mass_g`: expected an Int, found the text "x""#)),
    ]),
    ("Id", &[
        (r#"{"_id": "a", "id": 7}"#, Ok("Id(id: 7)")),
        (r#"{"id": 7, "_id": {"$oid": "a"}}"#, Ok("Id(id: 7)")),
        (r#"{"_id": 1, "ID": 2, "id": 7}"#, Ok("Id(id: 7)")),
        (r#"{"ID": 1, "_id": 2}"#, Err("id`: the keys `ID` and `_id` both match it")),
        (r#"{"ID": "a", "_id": 2}"#, Err("id`: the keys `ID` and `_id` both match it")),
        (r#"{"name": 1, "idx": 2}"#, Err("id`: it is missing; expected an Int; the nearest key is `idx`")),
    ]),
    ("Votes", &[(r#"{"+1": 3, "-1": 1}"#, Err("_1`: the keys `+1` and `-1` both match it"))]),
    ("Alike", &[
        (r#"{"ab": 1, "a_b": 2, "A B": 3}"#, Ok("Alike(ab: Some(1), a_b: Some(2))")),
        (r#"{"A B": 3}"#, Err("ab`: the key `A B` could be `ab` or `a_b`")),
    ]),
    ("Outer", &[
        (r#"{"_inner": [], "Total": 1, "inner": {"_id": null, "id": 7}}"#, Ok("Outer(inner: Id(id: 7), total: 1.0)")),
        (r#"{"Inner": {"_id": null, "id": true}, "total": 1}"#, Err("inner.id`: expected an Int, found `true`")),
    ]),
    ("[Grade]", &[
        (r#"["a", "in-progress", "IN_PROGRESS", {"C": []}]"#, Ok("[A, InProgress, InProgress, C]")),
        (r#"["A-"]"#, Err("[0]`: expected `A`, `C` or `InProgress`, found `A-`")),
        (r#"["C++"]"#, Err("[0]`: expected `A`, `C` or `InProgress`, found `C++`")),
    ]),
    ("[One]", &[
        (r#"[{"Number": 1}, {"Number": [2]}, {"Named": {"id": 3}}, {"Empty": null}]"#,
            Ok("[Number(1), Number(2), Named(Id(id: 3)), Empty]")),
        (r#"[{"Maybe": null}, {"Maybe": ""}, {"maybe": [null]}]"#, Ok(r#"[Maybe(None), Maybe(Some("")), Maybe(None)]"#)),
        (r#"[{"Number": "x"}]"#, Err(r#"[0].Number`: expected an Int, found the text "x""#)),
        (r#"[{"Number": 1, "Number2": 2}]"#, Err("found an object with several keys")),
    ]),
    ("[Many]", &[
        (r#"[{"List": [[1, 2]]}, {"List": [1, 2]}, {"List": [1]}, {"List": []}, {"List": [[]]}]"#,
            Ok("[List([1, 2]), List([1, 2]), List([1]), List([]), List([])]")),
        (r#"[{"Lists": [[[1]]]}, {"Lists": [[1]]}, {"Lists": [[], [2]]}]"#, Ok("[Lists([[1]]), Lists([[1]]), Lists([[], [2]])]")),
        (r#"[{"Pair": [1, "a"]}, {"Nest": [{"Nest": [{"Both": [1, "b"]}]}]}]"#, Ok(r#"[Pair((1, "a")), Nest([Nest([Both(1, "b")])])]"#)),
        (r#"[{"List": [[1, true]]}]"#, Err("[0].List[0][1]`: expected an Int, found `true`")),
        (r#"[{"List": [1, true]}]"#, Err("[0].List[1]`: expected an Int, found `true`")),
        (r#"[{"Both": {"a": 1, "b": ""}}]"#, Err("[0].Both`: expected an array of 2 values, found an object")),
    ]),
    ("[Shape]", &[
        (r#"[{"Circle": {"radius": 1}}, {"box": {"H": 2, "width": 3}}, {"Box": {"width": 4}}]"#,
            Ok("[Circle(radius: 1.0), Box(width: 3, h: Some(2)), Box(width: 4, h: None)]")),
        (r#"[{"Circle": [1]}]"#, Err("[0].Circle`: expected an object for `Circle`, found an array")),
        (r#"["Circle"]"#, Err(r#"expected `{"Circle":{…}}` or `{"Box":{…}}`, found `Circle`"#)),
    ]),
    ("(Set<(Int, Text)>, Option<Set<Grade>>)", &[
        (r#"[[[2, "a"], [1, "b"], [2, "a"]], ["c"]]"#, Ok(r#"({(2, "a"), (1, "b")}, Some({C}))"#)),
        (r#"[[], [1]]"#, Err("[1][0]`: expected `A`, `C` or `InProgress`, found the number 1")),
    ]),
    ("(Dict<Text, Int>, Dict<UInt, Int>, Dict<Grade, Int>, Dict<Bool, Int>)", &[
        (r#"[{"zz": 1, "": 2, "a": 3}, {"18446744073709551615": 1, "2": 2}, {"c": 1, "A": 2}, [[true, 1]]]"#,
            Ok(r#"({"zz": 1, "": 2, "a": 3}, {18446744073709551615: 1, 2: 2}, {C: 1, A: 2}, {true: 1})"#)),
        (r#"[{}, {"x": 1}, {}, {}]"#, Err("[1].x`: expected a UInt, found `x`")),
        (r#"[{}, {"1": 1, "01": 2}, {}, {}]"#, Err("[1].1`: the key is given twice")),
        (r#"[[["a", 1], ["a", 2]], {}, {}, {}]"#, Err("[0][1]`: the key is given twice")),
    ]),
];

/// A program for one type, which shows the value that it gets in any of the ways.
struct Readers {
    engine: Engine,
    script: Script,
    files: Runner,
}

type Reader = fn(&Readers, &str) -> Result<String, Error>;

const READERS: [(&str, Reader); 7] = [
    ("JSON", |it, json| it.files.output("a.json", &format!(r#"[{{"value": {json}}}]"#), None)),
    ("JSON Lines", |it, json| it.files.output("a.jsonl", &format!(r#"{{"value": {json}}}"#), None)),
    ("CSV", |it, json| {
        it.files.output("a.csv", &format!("value\n\"{}\"", json.replace('"', "\"\"")), None)
    }),
    ("serde", |it, json| it.script.call("given", &rust(json))),
    ("the tree", |it, json| it.engine.put("in", &rust(json)).and(it.script.call("stored", ()))),
    ("a closure", |it, json| {
        let reply = rust(json);
        it.engine.register("closure", "reply", [], move || Ok(reply.clone()))?;
        it.script.call("replied", ())
    }),
    ("a script", |it, json| {
        let reply = rust(json);
        it.engine.register("closure", "reply", [], move || Ok(reply.clone()))?;
        it.script.call("relayed", ())
    }),
];

/// Unlike serde_json's, this value keeps the order of keys.
fn rust(json: &str) -> ciborium::Value {
    serde_json::from_str(json).unwrap()
}

impl Readers {
    fn new(ty: &str) -> Self {
        let engine = Engine::new().unwrap().with_tier(Tier::Interp).allow_read("in");
        let source = format!(
            r#"{TYPES}
            input value: {ty} at "in";
            extern "closure" fn reply() -> {ty};
            extern "script" fn relay() -> {ty};
            pub fn given(value: {ty}) -> Text {{ value.to_text() }}
            pub fn stored() -> Text {{ value.to_text() }}
            pub fn replied() -> Text {{ reply().to_text() }}
            pub fn relayed() -> Text {{ relay().to_text() }}"#
        );
        let relay = format!(
            r#"{TYPES} extern "closure" fn reply() -> {ty}; pub fn relay() -> {ty} {{ reply() }}"#
        );
        engine.register_script("script", &compile(&engine, &relay)).unwrap();
        let files = Runner::new(&format!(
            "{TYPES} struct Row {{ value: {ty} }} fn main(rows: [Row]) -> Text {{ rows[0].value.to_text() }}"
        ));
        Self { script: compile(&engine, &source), engine, files }
    }
}

#[test]
fn every_reader_gives_the_same() {
    for (ty, cases) in CASES {
        let readers = Readers::new(ty);
        for ((json, expected), (name, read)) in cases.iter().flat_map(|it| READERS.map(|r| (it, r)))
        {
            let outcome = read(&readers, json).map_err(|error| {
                let diagnostic = error.diagnostics().swap_remove(0);
                [Some(diagnostic.message), diagnostic.help]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join("; ")
            });
            let is_expected = match (&outcome, expected) {
                (Ok(shown), Ok(expected)) => shown.trim_end() == *expected,
                (Err(message), Err(expected)) => message.contains(expected),
                _ => false,
            };
            assert!(is_expected, "{json} as {ty} through {name}: {outcome:?}, not {expected:?}");
        }
    }
}
