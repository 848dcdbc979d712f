//! The page of `ribo inspect --emit html`, in a browser.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::folder::{Folder, text};

const NAME: &str = "<b>&amp;.ribo";
const MAIN: &str = r#"fn cube(n: Int) -> Int {
    n * n * n
}
fn main(n: Int) -> Int {
    print("</script><img src=x onerror='document.title=1'>"); // </div><!-- &lt;
    cube(n) ^ 7
}"#;

const CALCULATOR: &str = include_str!("../../examples/calculator.ribo");

#[test]
#[ignore = "needs chromium on the PATH"]
fn picking_a_line_lights_up_its_code() {
    let seen = browse(NAME, MAIN, "", "picking#L6");
    let part = |step: &str, pane: &str| seen[step][pane].as_str().unwrap();

    assert_eq!((&seen["title"], &seen["foreign"]), (&json!(NAME), &json!([])));
    assert_eq!(seen["opened"]["showsLine"], true);
    assert_eq!(seen["lines"], json!(Vec::from_iter(MAIN.lines())));
    assert!(
        part("opened", "ir").contains("@cube(") && part("opened", "within").contains("n * n * n"),
        "{seen}"
    );
    assert_eq!(
        (&seen["clicked"]["source"], part("clicked", "hash")),
        (&json!(["    n * n * n"]), "#L2")
    );
    assert!(
        part("clicked", "ir").contains(" *! ") && !part("clicked", "ir").contains("@cube"),
        "{seen}"
    );
    assert!(part("clicked", "own").contains("mul"), "{seen}");
    assert!(part("mir", "own").contains(": int = mul"), "{seen}");
    assert!(
        part("back", "hash") == "#L5" && part("back", "ir").contains("</script><img"),
        "{seen}"
    );
    assert_eq!(seen["next"]["source"], seen["opened"]["source"]);
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn a_reader_finds_the_way_through_functions_loops_and_jumps() {
    let seen = browse("calculator.ribo", CALCULATOR, "", "calculator");
    let has = |step: &str, pane: &str, text: &str| {
        let found = seen[step][pane].as_str().unwrap();
        assert!(found.contains(text), "{text:?} in {step}.{pane}: {found:.2000}");
    };
    let line = |step: &str| seen[step]["source"][0].as_str().unwrap().trim();

    let functions = seen["functions"].to_string();
    assert!(functions.contains("\"lex, line ") && functions.contains("parse.loop1, line "));
    assert_eq!(seen["compiled"][1], "main.entry");
    assert_eq!(seen["loopLines"], json!(["while let So", "while is_wor", "while let [("]));

    has("tailLoop", "within", "tree = Binary(sign, tree,");
    has("tailLoop", "irWithin", "Binary");
    has("tailCall", "within", "let tree = parse(&tokens, 0)?;");
    has("function", "within", "; lex at calculator.ribo:");
    has("function", "irWithin", "@is_word(");
    for step in ["tailLoop", "chosen"] {
        assert_eq!(seen[step]["showsLoop"], true, "{step}");
        assert!(!seen[step]["status"].as_str().unwrap().contains(" 0 in loops"), "{step}");
    }
    assert!(line("chosen").starts_with("while is_word(first)"));
    assert_eq!(seen["neverShown"], 0);

    has("noCode", "status", "has no code");
    assert!(line("down").starts_with("fn binding("), "{}", line("down"));
    assert_eq!(line("up"), "tokens.push((End, column))");

    let stage = json!({"arrives": true, "returns": true, "callsAreLinks": true, "broken": 0, "nests": true});
    assert_eq!(seen["stages"], json!([stage, stage, stage]));
    assert!(seen["headings"][0].as_str().unwrap().starts_with("; evaluate: "));
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn the_panes_are_resizable_whole_and_legible() {
    let seen = browse("calculator.ribo", CALCULATOR, "", "layout");
    let number = |value: &Value| value.as_f64().unwrap();
    assert_eq!([&seen["window"], &seen["cutSheets"]], [1280, 0]);
    let shares = [0, 1].map(|at| (number(&seen["widths"][at]) / 12.8).round());
    assert!(shares == [40.0, 75.0] && seen["grows"] == true, "{seen}");
    assert!(seen["contrasts"].as_array().unwrap().iter().all(|it| number(it) >= 4.5), "{seen}");
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn the_page_of_one_function_opens_there() {
    let seen = browse("calculator.ribo", CALCULATOR, "--fn evaluate", "opened");
    assert!(seen["source"][0].as_str().unwrap().starts_with("fn evaluate("), "{}", seen["source"]);
    assert_eq!(seen["showsLine"], true);
    assert!(seen["own"].as_str().unwrap().starts_with("; evaluate: "));
}

#[test]
#[ignore = "needs chromium on the PATH"]
fn a_forth_definition_and_its_loop_light_their_bodies() {
    let source = ": SQUARES\n  0 SWAP\n  0 DO\n    I DUP * XOR\n  LOOP ;\n: MAIN SQUARES 2* ;";
    let seen = browse("words.fth", source, "", "forth");
    for step in ["definition", "loop"] {
        let within = seen[step]["within"].as_str().unwrap();
        assert!(within.contains("SQUARES at words.fth:4  I DUP * XOR"), "{step}: {within}");
        assert_eq!(seen[step]["showsLoop"], true, "{step}");
    }
}

/// What a scene of `page/reader.js` sees on the page of a program. The scene may end in a fragment.
fn browse(name: &str, source: &str, options: &str, scene: &str) -> Value {
    let folder = Folder::new();
    let page = folder.write(name, source).ok(&format!("inspect {name} --emit html {options}"));
    folder.write("page.html", format!("{page}<script>{}</script>", include_str!("page/reader.js")));
    let page = format!("{}?scene={scene}", folder.path("page.html").display());
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update --user-data-dir=browser \
        --window-size=1280,800 --virtual-time-budget=10000 --dump-dom";
    let mut chromium = folder.command_of("chromium".into(), flags);
    // Chromium's sandbox refuses to run as root.
    chromium.args((folder.path("").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    let output = chromium.arg(format!("file://{page}")).output().unwrap();
    let dom = text(&output.stdout);
    let found = dom.split(['<', '>']).find(|part| part.starts_with("7b"));
    let found = found.unwrap_or_else(|| panic!("{}", text(&output.stderr)));
    let seen: Value = serde_json::from_slice(&hex::decode(found).unwrap()).unwrap();
    assert_eq!(seen["error"], Value::Null);
    seen
}
