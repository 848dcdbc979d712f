//! Sources of any size, each of which strains one part of the compiler.

pub type Family = (&'static str, fn(usize) -> String);

/// `piece` for each number below `count`, which takes the place of `#`.
fn each(count: usize, piece: &str) -> String {
    (0..count).map(|number| piece.replace('#', &number.to_string())).collect()
}

fn main(body: String) -> String {
    format!("fn main(n: Int) {{ {body} }}")
}

fn long_name(n: usize) -> String {
    "x".repeat(20 * n)
}

fn nested_loops(n: usize, declaration: &str, innermost: &str) -> String {
    let (open, close) = (each(n, "for _i# in 0..n {"), "}".repeat(n));
    let [declarations, uses] = [declaration, "print(v#);"].map(|piece| each(n, piece));
    main(format!("{declarations} {open} {} {close} {uses}", each(n, innermost)))
}

fn continues(n: usize, declaration: &str, update: &str) -> String {
    let body = each(n, &format!("if i == # {{ continue; }} {update}"));
    main(format!("{} for i in 0..n {{ {body} }} {}", each(n, declaration), each(n, "print(v#);")))
}

fn wide_struct(n: usize) -> String {
    format!("struct S {{ {} }}", each(n, "f#: Int,"))
}

/// What these cost grows in step with their text.
pub const LINEAR: &[Family] = &[
    ("variables assigned in nested loops", |n| nested_loops(n, "var v# = n;", "v# += 1;")),
    ("variables read in nested loops", |n| nested_loops(n, "let v# = n * #;", "print(v#);")),
    ("variables across continues", |n| continues(n, "var v# = n;", "v# += i;")),
    ("variables across breaks", |n| {
        continues(n, "var v# = 0.5;", "v# += 1.0; if i > n { break; }")
    }),
    ("variables in arms", |n| {
        let [variables, arms, uses] =
            ["var v# = n;", "# => v# = 1,", "print(v#);"].map(|piece| each(n, piece));
        main(format!("{variables} match n {{ {arms} _ => {{}} }} {uses}"))
    }),
    ("variables in nested branches", |n| {
        let [variables, open, uses] =
            ["var v# = n;", "if n > # { v# = 1;", "print(v#);"].map(|piece| each(n, piece));
        main(format!("{variables} {open} {} {uses}", "}".repeat(n)))
    }),
    ("columns of alternatives", |n| {
        let [value, pattern] = ["n,", "1 | 2,"].map(|piece| piece.repeat(30));
        main(format!("match ({value}) {{ ({pattern}) => print(1), _ => {{}} }}").repeat(n / 30))
    }),
    ("columns of alternatives that cover all", |n| {
        let [value, pattern] = ["Some(n),", "Some(_) | None,"].map(|piece| piece.repeat(30));
        main(format!("match ({value}) {{ ({pattern}) => print(1) }}").repeat(n / 30))
    }),
    ("lets", |n| main(each(8 * n, "let n = n * 3 + #;") + "print(n);")),
    ("functions", |n| each(2 * n, "pub fn f#(a: Int) -> Int { a + # }")),
    ("loops", |n| main(each(n, "for i in 0..n { print(i + #); }"))),
    ("closures", |n| main(each(n, "print(range(n).map(|x| x / n + #).sum());"))),
    ("a literal", |n| main(format!("print([{}][n]);", each(40 * n, "#,")))),
    ("a long text", |n| main(format!("print(\"{}\");", "x".repeat(2_000 * n)))),
    ("comments", |n| "//\n".repeat(100 * n)),
    ("a literal of literals", |n| {
        main(format!("let a = [{}]; print([{}][n]);", "0,".repeat(1_000), "a,".repeat(10 * n)))
    }),
    ("a chain of constants", |n| {
        let link = |at: usize| format!("const C{at}: Int = C{} + 1;", at + 1);
        let chain: String = (0..4 * n).map(link).collect();
        format!("{chain} const C{}: Int = 0; fn main() {{ print(C0); }}", 4 * n)
    }),
    ("replies of a wide struct", |n| {
        let calls = main("print(get().f0);".repeat(n));
        format!("{} extern \"h\" fn get() -> S; {calls}", wide_struct(n))
    }),
    ("a large type, shown often", |n| {
        main(format!("let t = ({}); {}", "n,".repeat(200), "print(t);".repeat(n / 30)))
    }),
    ("a large tuple, updated often", |n| {
        main(format!("var t = ({}); {} print(t.1);", "n,".repeat(900), "t.0 += n;".repeat(n / 30)))
    }),
];

/// These ask for IR, or for checks, that are larger than their text by any factor.
pub const SUPERLINEAR: &[Family] = &[
    ("arrays in nested loops", |n| nested_loops(n, "var v# = [n];", "v# = v#.push(1);")),
    ("texts across continues", |n| continues(n, "var v# = \"\";", "v# ++= \"a\";")),
    ("updates of a wide struct", |n| {
        format!(
            "{} pub fn f(var s: S) -> S {{ {} s }}",
            wide_struct(n),
            each(n, "s.f# = #; print(s);")
        )
    }),
    ("patterns of a wide struct", |n| {
        format!("{} pub fn f(s: S) {{ {} }}", wide_struct(n), each(n, "let S(f#: _a, ..) = s;"))
    }),
    ("exports of a wide struct", |n| {
        format!("pub {} {}", wide_struct(n), each(n, "pub fn f#(_s: S) {}"))
    }),
    ("cells of a wide struct", |n| {
        format!("{} input s: S at \"s\"; {}", wide_struct(n), each(n, "cell c#: S at \"c#\" = s;"))
    }),
    ("a long name of a variant's type", |n| {
        format!("enum E{} {{ A(Int) }} {}", long_name(n), main(each(n, "print(A(#) == A(n));")))
    }),
    ("a long name of a function with loops", |n| {
        format!(
            "pub fn {}(n: Int) {{ {} }}",
            long_name(n),
            each(n, "for i in 0..n { print(i + #); }")
        )
    }),
    ("a long name of a variable", |n| {
        let name = long_name(10 * n);
        let (open, close) = (each(n, "for _i# in 0..n {"), "}".repeat(n));
        main(format!("let {name} = [n]; {open} print({name}); {close}"))
    }),
    ("a long text as a pattern", |n| {
        let matches = main("if let T = \"${n}\" { print(1); }".repeat(n));
        format!("const T: Text = \"{}\"; {matches}", long_name(n))
    }),
    ("guards in guards", |n| {
        let open = "match (n, n) { (a, 0) | (0, a) if a > 0 && ".repeat(n / 30);
        main(format!("print({open} true {});", "=> true, _ => false }".repeat(n / 30)))
    }),
    ("generic calls", |n| {
        let [names, params, shown] = ["T#,", "a#: T#,", "print(a#);"].map(|piece| each(200, piece));
        let calls =
            main(format!("let h = f; h({}); {}", "n,".repeat(200), "let _h = f;".repeat(n)));
        format!("fn f<{names}>({params}) {{ {shown} }} {calls}")
    }),
];
