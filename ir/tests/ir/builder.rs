use proptest::collection::vec;
use proptest::prelude::*;
use ribo_ir::code::{self, NamingError};
use ribo_ir::program::ROOT;
use ribo_ir::{
    Arithmetic, Artifact, BuildError, Builder, Data, Entity, MAX_DATA_DEPTH, Node, Numeric,
    Program, Repository, Span,
};

use crate::{TOUR, nested_arrays, path_of, program};

fn check(artifact: &Artifact) -> Result<(), NamingError> {
    code::check(&artifact.program.bindings, artifact)
}

fn span(start: u32) -> Span {
    Span { file: 0, start, end: start + 1 }
}

#[test]
fn let_refuses_a_cast_to_uint() {
    let mut b = Builder::new();
    let x = b.variable("x");
    let (unsigned, signed) = (b.cast(x, Numeric::UInt), b.cast(x, Numeric::Int));
    assert!(b.let_in([("s", signed)], unsigned).is_ok());
    let refusal = BuildError::UnsignedCastBound { name: "u".into() };
    assert_eq!(b.let_in([("s", signed), ("u", unsigned)], x), Err(refusal));
}

#[test]
fn lookups_are_built_as_the_text_form_reads_them() {
    let target = Node::Literal(1.into()).to_entity().hash();
    let mut b = Builder::new();
    let lookups = [
        ("a", b.lookup_tree("x/y")),
        ("b", b.lookup_relative("x/y")),
        ("c", b.lookup_hash(target, None, false)),
        ("d", b.lookup_hash(target, Some("x/y".into()), true)),
    ];
    let root = b.construct("t", lookups);
    let text = r#"root = new "t" {
        a: tree "x/y", b: relative tree "x/y", c: hash(1), d: relative hash(1) at "x/y"
    };"#;
    assert_eq!(b.finish(root).unwrap().artifact.program.root, program(text).program.root);
}

#[test]
fn finish_refuses_what_could_not_run_or_be_stored() {
    let mut b = Builder::new();
    b.declare("f");
    let root = b.null();
    assert_eq!(b.finish(root).unwrap_err(), BuildError::Undefined { name: "f".into() });

    let mut b = Builder::new();
    let root = b.literal(nested_arrays(MAX_DATA_DEPTH));
    assert_eq!(b.finish(root).unwrap_err(), BuildError::TooDeep);
}

#[test]
fn a_path_depends_on_what_its_function_reaches_and_nothing_else() {
    let group = |text: &str, name| code::split_path(path_of(&program(text), name)).unwrap().0;
    let before = "fn a = @b + 1; fn b = @a + @leaf; fn leaf = 1; fn top = @a; root = 0;";
    let reordered = "// why\nfn leaf = 1; fn b = @a+@leaf; fn top = @b; fn a = @b+1; root = 1;";
    let edited = before.replace("leaf = 1", "leaf = 2");
    assert_eq!(group(before, "a"), group(before, "b"));
    assert_ne!(group(before, "a"), group(before, "top"));
    assert_eq!(group(before, "a"), group(reordered, "a"));
    assert_ne!(group(before, "a"), group(&edited, "a"));
}

#[test]
fn misnamed_code_is_found() {
    let right = program("fn a = @b + 1; fn b = @a + 2; root = @a;");
    let (a, b) = (path_of(&right, "a"), path_of(&right, "b"));
    let changed = |change: &dyn Fn(&mut Artifact)| {
        let mut artifact = right.clone();
        change(&mut artifact);
        check(&artifact)
    };
    let rebind =
        |path: &str, hash| changed(&|it| _ = it.program.bindings.insert(path.into(), hash));
    let body = right.program.bindings[a];
    assert_eq!(check(&right), Ok(()));
    assert!(matches!(rebind(b, body), Err(NamingError::Misnamed(_))));
    assert!(matches!(rebind(&format!("{a}2"), body), Err(NamingError::Misnamed(_))));
    assert!(matches!(rebind("code/a", body), Err(NamingError::BadPath(_))));
    assert!(matches!(
        changed(&|it| _ = it.program.bindings.remove(b)),
        Err(NamingError::Misnamed(_))
    ));
    let incomplete = changed(&|it| _ = it.entities.shift_remove(&body));
    assert_eq!(incomplete, Err(NamingError::Incomplete(body)));

    // A field that rewriting the node would drop must not slip through.
    let padded = changed(&|it| {
        let plain = it.require(body).unwrap();
        let fields =
            plain.data().as_map().unwrap().iter().cloned().chain([("x".into(), Data::Null)]);
        let padded = it.insert(Entity::new(plain.type_name(), Data::map(fields)));
        it.program.bindings.insert(a.into(), padded);
    });
    assert!(matches!(padded, Err(NamingError::Misnamed(_))));
}

#[test]
fn equal_nodes_keep_their_own_spans() {
    let text = "root = (x / y) + (x / y);";
    let spans = program(text).spans().unwrap();
    let ranges: Vec<_> = (0..7).map(|n| spans.get(ROOT, n).unwrap().range()).collect();
    assert_eq!(ranges, [7..24, 8..13, 8..9, 12..13, 18..23, 18..19, 22..23]);
}

#[test]
fn a_node_without_a_span_has_the_one_around_it() {
    let mut b = Builder::new();
    let (inner, bare) = (b.variable("x"), b.variable("y"));
    let root = b.arithmetic(Arithmetic::Add, inner, bare);
    b.set_span(inner, span(1));
    b.set_span(root, span(0));
    let spans = b.finish(root).unwrap().artifact.spans().unwrap();
    assert_eq!([0, 1, 2].map(|n| spans.get(ROOT, n)), [0, 1, 0].map(|n| Some(span(n))));
}

#[test]
fn depth_and_sharing_cost_no_stack_and_linear_time() {
    let mut b = Builder::new();
    let function = b.declare("deep");
    let mut body = b.function(function);
    for level in 0..30_000 {
        b.at(Some(span(level)));
        body = b.arithmetic(Arithmetic::Add, body, body);
    }
    b.define(function, body);
    let artifact = b.finish(body).unwrap().artifact;
    assert_eq!(check(&artifact), Ok(()));
    assert_eq!(artifact.spans().unwrap().get(path_of(&artifact, "deep"), 2), Some(span(29_997)));
}

#[test]
fn a_program_is_an_entity() {
    let artifact = program(TOUR);
    let entity = Entity::decode(artifact.program.to_entity().encoded()).unwrap();
    assert_eq!(Program::from_entity(&entity).as_ref(), Ok(&artifact.program));
    assert_eq!(artifact.sources().unwrap()[0].text, TOUR);
    let helper = &artifact.functions().unwrap()[path_of(&artifact, "loop")];
    assert_eq!(helper.name, "total: for");
    assert_eq!(helper.owner.as_deref(), Some(path_of(&artifact, "total")));
    assert!(Program::from_entity(&Node::Malformed.to_entity()).is_err());
}

proptest! {
    /// Small sets of names and calls make functions collide, and share nodes across groups.
    #[test]
    fn any_call_graph_is_rightly_named(
        functions in vec(("(f|g|f~2|a/b|)", vec(0..6usize, 0..3)), 1..6),
    ) {
        let mut b = Builder::new();
        let ids: Vec<_> = functions.iter().map(|function| b.declare(&function.0)).collect();
        for (&id, (_, callees)) in ids.iter().zip(&functions) {
            let mut body = b.null();
            for callee in callees {
                let callee = b.function(ids[callee % ids.len()]);
                body = b.apply(callee, [("x", body)]);
            }
            b.define(id, body);
        }
        let root = b.function(ids[0]);
        let artifact = b.finish(root).unwrap().artifact;
        prop_assert_eq!(check(&artifact), Ok(()));
        crate::text::assert_reads_back(&artifact);
    }
}
