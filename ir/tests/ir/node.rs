use proptest::prelude::*;
use ribo_ir::{Entity, Node, Repository};

use crate::{generate, note, program};

fn decode(expression: &str) -> Option<Node> {
    let artifact = program(&format!("root = {expression};"));
    Node::decode(&artifact.require(artifact.program.root).unwrap())
}

#[test]
fn a_faulty_node_keeps_what_runs_before_the_fault() {
    let one = Some(Node::Literal(1.into()).to_entity().hash());
    assert_eq!(
        decode(r#"entity "compute/arithmetic" {op: "pow", left: ref(1), right: 2, note: 0}"#),
        Some(Node::Arithmetic { op: None, left: one, right: None })
    );
    assert_eq!(
        decode(r#"entity "compute/if" {condition: ref(1), "else": 5}"#),
        Some(Node::If { condition: one, then: None, otherwise: Some(None) })
    );
}

#[test]
fn a_node_with_nothing_to_run_is_malformed() {
    for raw in [
        r#""compute/apply" {args: {}}"#,
        r#""compute/apply" {"fn": ref(f), path: "a"}"#,
        r#""compute/lookup/hash" {"hash": 42}"#,
        r#""compute/literal" []"#,
    ] {
        assert_eq!(decode(&format!("entity {raw}")), Some(Node::Malformed), "{raw}");
    }
    assert_eq!(decode(r#"entity "compute/while" {}"#), None);
}

#[test]
fn operands_come_in_the_order_of_occurrences() {
    let literals: Vec<_> = (0..4).map(|n| Node::Literal(n.into()).to_entity().hash()).collect();
    for expression in [
        "let b = 0, a = 1, c = 2 in 3",
        "(0)(bb: 3, c: 2, a: 1)",
        r#"call "h" op(b: 1, a: 0) on (2) with (3)"#,
    ] {
        assert_eq!(Vec::from_iter(decode(expression).unwrap().operands()), literals);
    }
}

proptest! {
    #[test]
    fn a_node_encodes_canonically_and_decodes_to_itself(recipe in generate::recipe()) {
        let node = recipe.node(&[note(1).hash(), note(2).hash()]);
        let entity = Entity::decode(node.to_entity().encoded()).unwrap();
        prop_assert_eq!(Node::decode(&entity), Some(node));
    }
}
