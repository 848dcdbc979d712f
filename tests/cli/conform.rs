//! `ribo conform`.

use serde_json::{Value, json};

use crate::folder::{Folder, TIERS};

fn vectors() -> impl Iterator<Item = Value> {
    include_str!("../vectors/compute.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn outcomes_are_printed_in_the_shape_of_expectations() {
    let (folder, sample) = (Folder::new(), Vec::from_iter(vectors().step_by(40)));
    let blind = sample.iter().cloned().map(|mut vector| {
        vector.as_object_mut().unwrap().retain(|key, _| key != "expect" && key != "steps");
        format!("{vector}\r\n\r\n")
    });
    folder.write("blind.jsonl", blind.collect::<String>());
    for tier in TIERS {
        let printed = folder.ok(&format!("conform blind.jsonl --tier {tier}"));
        assert_eq!(printed.lines().count(), sample.len());
        for (line, vector) in printed.lines().zip(&sample) {
            let report: Value = serde_json::from_str(line).unwrap();
            assert_eq!([&report["id"], &report["outcome"]], [&vector["id"], &vector["expect"]]);
            assert!(vector["steps"].is_null() || vector["steps"] == report["steps"]);
            assert!(report["interpreted_steps"].is_u64());
        }
    }
}

#[test]
fn differences_and_bad_lines_fail_the_command() {
    let (folder, mut wrong) = (Folder::new(), vectors().next().unwrap());
    let right = wrong.to_string();
    wrong["expect"] = json!({"kind": "error", "code": "not_found"});
    folder.write("vectors.jsonl", format!("{wrong}\n{{\"id\": 1}}\n{right}\n"));
    insta::assert_snapshot!(
        folder.transcript(&["conform vectors.jsonl --tier interp", "conform absent.jsonl"])
    );
}
