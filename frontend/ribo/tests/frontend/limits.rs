//! Extreme input gets the right result, or a short refusal that names a limit. Each case runs on a
//! small stack, which a recursion as deep as the input would overflow.

use std::path::Path;

use ribo_frontend::{Options, Source};

use crate::{ROOT, files, rendered};

const MANY: usize = 100_000;

/// The rendered errors, if there are any.
fn compile(text: String) -> Result<(), String> {
    let run = move || {
        _ = ribo_frontend::dump_ast(&Source::new(ROOT, &*text), &Default::default());
        let outcome = ribo_frontend::compile(
            Path::new(ROOT),
            files(&text),
            Options::default(),
            &Default::default(),
        );
        outcome.map(drop).map_err(|errors| rendered(&errors))
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap()
}

fn refused(text: String, limit: &str) {
    let report = compile(text).unwrap_err();
    assert!(report.contains(limit) && report.len() < 3_000, "{report}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// Programs that nest `depth` times, each in another way.
fn nested(depth: usize) -> Vec<String> {
    let forms = [
        ("(", "n", ")"),
        ("", "n", " + n"),
        ("-", "n", ""),
        ("{", "n", "}"),
        ("", "n", ".abs()"),
        ("return ", "n", ""),
        ("if n == 0 { 1 } else ", "{ n }", ""),
        ("match n { _ => ", "n", " }"),
        ("\"${", "n", "}\".len()"),
    ];
    let program = |(open, middle, close): (&str, &str, &str)| {
        format!(
            "fn main(n: Int) -> Int {{ {}{middle}{} }}",
            open.repeat(depth),
            close.repeat(depth)
        )
    };
    forms.map(program).into()
}

#[test]
fn deep_nesting_compiles_up_to_the_limit() {
    nested(3_000).into_iter().for_each(|text| assert_eq!(compile(text), Ok(())));
}

#[test]
fn deeper_nesting_is_refused() {
    let pattern = format!("fn main() {{ let {}x{} = 1; }}", "Some(".repeat(MANY), ")".repeat(MANY));
    let ty = format!("fn main(x: {}Int{}) {{}}", "[".repeat(MANY), "]".repeat(MANY));
    for text in nested(MANY).into_iter().chain([pattern, ty]) {
        refused(text, "limit of 10000 levels");
    }
}

#[test]
fn unclosed_nesting_is_refused() {
    for opening in ["(", "{", "[", "|a|", "\"${", "if "] {
        refused(format!("fn main() {{ {} }}", opening.repeat(MANY)), "error");
    }
}

#[test]
fn long_flat_programs_compile() {
    let lets = lines(MANY, |i| format!("let x{} = x{i} + 1;\n", i + 1));
    assert_eq!(compile(format!("fn main(x0: Int) {{ {lets} print(x{MANY}); }}")), Ok(()));
    let elements = lines(MANY, |i| format!("{i},"));
    assert_eq!(compile(format!("fn main() {{ print([{elements}]); }}")), Ok(()));
    let arms = lines(10_000, |i| format!("{i} => {i},"));
    assert_eq!(
        compile(format!("fn main(n: Int) -> Int {{ match n {{ {arms} _ => 0 }} }}")),
        Ok(())
    );
    let calls = lines(10_000, |i| format!("fn f{i}<T>(x: T) {{ f{}(x); }}\n", i + 1));
    assert_eq!(
        compile(format!("{calls} fn f10000<T>(x: T) {{ print(x); }} fn main() {{ f0(1); }}")),
        Ok(())
    );
}

#[test]
fn many_uses_do_not_multiply_a_long_constant() {
    let elements = lines(MANY, |i| format!("{i},"));
    let uses = "s[T[i]] = T[i];\n".repeat(5_000);
    let main = format!("fn main(i: Int, var s: [Int]) -> [Int] {{ {uses} s }}");
    assert_eq!(compile(format!("const T: [Int] = [{elements}]; {main}")), Ok(()));
}

#[test]
fn many_uses_do_not_multiply_a_type_that_crosses_the_boundary() {
    let types = lines(2_000, |i| format!("struct S{i} {{ next: [S{}] }}\n", i + 1));
    let items = format!("{types} struct S2000 {{ n: UInt }} extern \"a\" fn f(s: S0) -> S0;");
    let uses = "store(\"s\", f(s));\n".repeat(2_000);
    assert_eq!(compile(format!("{items} fn main(s: S0) {{ {uses} }}")), Ok(()));
}

#[test]
fn a_type_that_grows_at_each_level_can_be_read_from_the_tree() {
    let nest = format!("enum Nest<T> {{ Leaf(T), Deeper(Nest<({})>) }}", "T,".repeat(900));
    let input = "input nest: Nest<Int> at \"nest\";";
    assert_eq!(compile(format!("{nest} {input} fn main() {{ let _ = nest; }}")), Ok(()));
}

#[test]
fn types_that_double_are_refused() {
    let doubling = lines(100, |i| format!("let x{} = (x{i}, x{i});\n", i + 1));
    refused(format!("fn main(x0: Int) {{ {doubling} }}"), "limit of 1000 parts");
    // Here each type is small until a later line fills in its variable.
    let declared = lines(101, |i| format!("var x{i} = [];\n"));
    let linked = lines(100, |i| format!("x{i} = [(x{0}, x{0})];\n", i + 1));
    refused(format!("fn main() {{ {declared} {linked} print(x0 == x0); }}"), "limit of 1000 parts");
    let calls = format!("{}1{}", "twice(".repeat(100), ")".repeat(100));
    refused(
        format!("fn twice<T>(x: T) -> (T, T) {{ (x, x) }} fn main() {{ print({calls}); }}"),
        "limit of 1000 parts",
    );
}

#[test]
fn too_many_type_parameters_are_refused() {
    refused(format!("fn f<{}>() {{}}", lines(MANY, |i| format!("T{i},"))), "limit of 255");
}

#[test]
fn the_deepest_type_can_be_shown_and_compared() {
    let value = format!("{}0.5{}", "[".repeat(990), "]".repeat(990));
    assert_eq!(
        compile(format!("fn main() {{ let x = {value}; print(x); print(x == x); }}")),
        Ok(())
    );
}

#[test]
fn a_match_too_hard_to_check_is_refused_unless_it_ends_in_a_wildcard() {
    const PAIRS: usize = 30;
    let row = |pair: usize| {
        lines(2 * PAIRS, |column| if column % PAIRS == pair { "true," } else { "_," }.into())
    };
    let arms = lines(PAIRS, |pair| format!("({}) => 1,\n", row(pair)));
    let program = |last: &str| {
        format!(
            "fn main(t: ({})) -> Int {{ match t {{ {arms} {last} }} }}",
            "Bool,".repeat(2 * PAIRS)
        )
    };
    refused(program(""), "limit of 20000000 steps");
    assert_eq!(crate::check(&program("_ => 0")), []);
}

#[test]
fn endless_imports_are_refused() {
    let read = |path: &Path| {
        let number = path
            .to_str()
            .and_then(|name| name.strip_prefix('m')?.strip_suffix(".ribo")?.parse().ok());
        Ok(format!("import m{};", number.unwrap_or(0) + 1))
    };
    assert!(
        rendered(&ribo_frontend::check(Path::new(ROOT), read, &Default::default()))
            .contains("limit of 10000")
    );
}

#[test]
fn errors_are_limited_in_number() {
    for line in ["print(x);\n", "let = 1;\n", "print(1)\n", "@\n"] {
        let errors = crate::check(&format!("fn main() {{\n{}}}", line.repeat(10_000)));
        assert_eq!(errors.len(), 50);
        assert!(errors[49].to_string().contains("only the first 50 errors are shown"));
    }
}
