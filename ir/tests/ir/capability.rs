use ribo_ir::capability::{Capability, resource};
use ribo_ir::{Data, Node};

use crate::program;

/// A constant in the text form.
fn data(text: &str) -> Data {
    let artifact = program(&format!("root = {text};"));
    let Some(Node::Literal(data)) = Node::decode(&artifact.entities[&artifact.program.root]) else {
        panic!("{text} is no constant")
    };
    data
}

const TOKEN: &str = r#"{grants: [
    {handlers: {include: ["system/tree"]}, operations: {include: ["*"], exclude: ["put"]},
     resources: {include: ["app/*", "/*/shared/*"], exclude: ["app/secret/*"]}},
    {handlers: {include: ["system/*"]}, operations: {include: ["put", "eval"]},
     resources: {include: ["/me/out"]},
     constraints: {"system/compute": {max_compute_operations: 50, max_compute_depth: 9}}},
], constraints: {"system/compute": {max_compute_operations: 70, max_compute_depth: 8}}}"#;

#[test]
fn one_grant_must_cover_handler_operation_and_resource() {
    let capability = Capability { token: &data(TOKEN), peer: "me" };
    for (operation, path, is_covered) in [
        ("get", "app/x", true),
        ("get", "/me/app/x/y", true),
        ("get", "/you/app/x", false),
        ("get", "/you/shared/x", true),
        ("get", "app", false),
        ("get", "app/secret/key", false),
        ("get", "app/x/../secret/key", false),
        ("get", "app/../private", false),
        ("put", "app/x", false),
        ("put", "out", true),
        ("get", "out", false),
    ] {
        assert_eq!(capability.covers_path(operation, path), is_covered, "{operation} {path}");
    }
    assert!(capability.covers("system/compute", "eval", None));
    assert!(!capability.covers("app/other", "eval", Some(&resource("out"))));
    assert!(!capability.covers(&format!("/{}/system/tree", "2".repeat(46)), "get", None));
}

#[test]
fn a_target_that_is_a_pattern_leaves_out_what_the_grant_does() {
    let capability = Capability { token: &data(TOKEN), peer: "me" };
    let covers = |resource| capability.covers("system/tree", "get", Some(&data(resource)));
    assert!(covers(r#"{targets: ["app/open/*"]}"#));
    assert!(!covers(r#"{targets: ["app/*"]}"#));
    assert!(covers(r#"{targets: ["app/*"], exclude: ["app/secret/*"]}"#));
    assert!(!covers(r#"{targets: ["app/x", "other"]}"#));
    for malformed in ["1", "{targets: []}", "{targets: [1]}", r#"{targets: "app/x"}"#] {
        assert!(!covers(malformed), "{malformed}");
    }
}

#[test]
fn the_lowest_constraint_counts() {
    let capability = Capability { token: &data(TOKEN), peer: "me" };
    assert_eq!((capability.max_steps(), capability.max_depth()), (Some(50), Some(8)));
    assert_eq!(Capability { token: &data("{grants: []}"), peer: "" }.max_steps(), None);
}
