use ribo_ir::audit::{Class, audit};

use crate::{path_of, program};

/// The class and effects of the function `f`.
fn effects(items: &str) -> (Class, Vec<String>) {
    let artifact = program(&format!("{items} root = 0;"));
    let roots = [artifact.program.root, artifact.program.bindings[path_of(&artifact, "f")]];
    let [root, f] = &audit(&artifact, &roots).unwrap()[..] else { panic!("one for each root") };
    assert!(root.is_empty());
    (f.class(), f.iter().map(ToString::to_string).collect())
}

#[test]
fn the_standard_ir_is_class_t() {
    let (class, found) = effects(
        r#"fn f = new "t" {
            a: builtin store(path: "out/./a", value: tree "in//a"),
            b: builtin store(path: p, value: builtin range(n: relative tree "n")),
            c: hash(1) at "pinned",
        };"#,
    );
    let expected = [
        "read in/a",
        "read ./n",
        "read pinned",
        "write (a computed path)",
        "write out/a",
        "builtin range",
    ];
    assert_eq!((class, found), (Class::T, expected.map(String::from).to_vec()));
}

#[test]
fn effects_are_followed_through_recursive_calls() {
    let items = r#"fn f(n) = @g(n: n); fn g(n) = if n then @f(n: 0) else @h();
        fn h() = call "ribo/core" print(text: ""); fn other() = call "app/x" y();"#;
    assert_eq!(effects(items), (Class::S, vec!["call ribo/core print".into()]));
}

#[test]
fn no_spelling_or_wrapping_hides_a_host_handler() {
    for items in [
        r#"fn f = call "ribo/../app/x" y();"#,
        r#"fn f = call "system/compute/builtins/../../../app/x" y();"#,
        r#"fn f = hash(call "app/x" y());"#,
        r#"fn f = entity "compute/closure" {params: [], body: ref(call "app/x" y())};"#,
        r#"fn f = tree "lib//g"; bind "lib/g" = call "app/x" y(again: tree "lib/g");"#,
    ] {
        let (class, found) = effects(items);
        assert_eq!((class, found.last().unwrap().as_str()), (Class::N, "call app/x y"), "{items}");
    }
}

#[test]
fn a_long_chain_keeps_every_effect() {
    let reads: Vec<_> = (0..10_000).map(|n| format!("tree \"in/{n}\"")).collect();
    assert_eq!(effects(&format!("fn f = {};", reads.join(" + "))).1.len(), reads.len());
}
