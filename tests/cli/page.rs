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

/// Acts as a reader would, and leaves what it saw, in hex, as the only text of the page.
const PROBE: &str = r##"<script>
/** @type {(selector: string) => string[]} */
const texts = (selector) => [...document.querySelectorAll(selector)].map((it) => it.textContent);
/** @type {() => object} */
const lit = () => ({
  source: texts("#source .own"),
  ir: texts("#ir .own").join(""),
  own: texts("#native .sheet:not([hidden]) .own").join("\n"),
  within: texts("#native .sheet:not([hidden]) .within").join("\n"),
  hash: location.hash,
});
const seen = { title: document.title, lines: texts("[data-number]"), foreign: texts("img, b") };
seen.opened = lit();
document.getElementById("L2").click();
seen.clicked = lit();
document.querySelector("#native button:last-child").click();
seen.mir = lit();
document.querySelector("#native .sheet:not([hidden]) [data-from=L5]").click();
seen.back = lit();
dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }));
seen.next = lit();
const bytes = [...new TextEncoder().encode(JSON.stringify(seen))];
document.documentElement.textContent = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
</script>"##;

#[test]
#[ignore = "needs chromium on the PATH"]
fn picking_a_line_lights_up_its_code() {
    let folder = Folder::new();
    let page = folder.write(NAME, MAIN).ok(&format!("inspect {NAME} --emit html"));
    folder.write("page.html", page + PROBE);
    let seen = browse(&folder, "page.html#L6");
    let part = |step: &str, pane: &str| seen[step][pane].as_str().unwrap();

    assert_eq!((&seen["title"], &seen["foreign"]), (&json!(NAME), &json!([])));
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

fn browse(folder: &Folder, page: &str) -> Value {
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update --user-data-dir=browser --dump-dom";
    let mut chromium = folder.command_of("chromium".into(), flags);
    // Chromium's sandbox refuses to run as root.
    chromium.args((folder.path("").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    let output = chromium.arg(format!("file://{}", folder.path(page).display())).output().unwrap();
    let dom = text(&output.stdout);
    let found = dom.split(['<', '>']).find(|part| part.starts_with("7b"));
    let found = found.unwrap_or_else(|| panic!("{}", text(&output.stderr)));
    serde_json::from_slice(&hex::decode(found).unwrap()).unwrap()
}
