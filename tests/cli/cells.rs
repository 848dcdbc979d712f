//! `install`, `uninstall` and `watch`, and the memo. Each command is a process of its own.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::folder::{Folder, TIERS};

const SHOP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop");
const TOTAL: &str = r#"input price: Float at "shop/price";
cell total: Float at "shop/total" = price * 2.0;"#;

#[test]
fn the_shop_follows_its_prices() {
    for tier in TIERS {
        let folder = Folder::new();
        folder.ok(&format!("put shop/prices '@{SHOP}/prices.json'"));
        folder.ok(&format!("put shop/orders '@{SHOP}/orders.json'"));
        folder.ok("put shop/tax 0.2");
        folder.ok(&format!("install --tier {tier} '{SHOP}/shop.ribo'"));
        let summary = r#"{"orders":3,"revenue":13800,"best_customer":"Harbour Café"}"#;
        assert_eq!(folder.ok("get shop/summary"), summary);
        folder.ok("store gc");
        let prices = r#"'{"tea": 400, "mug": 900, "kettle": 3900}'"#;
        let (_, stats) = folder.stats(&format!("put --tier {tier} shop/prices {prices}"));
        assert_eq!(stats["evaluated"], 3);
        let summary = r#"{"orders":3,"revenue":13200,"best_customer":"Library Canteen"}"#;
        assert_eq!(folder.ok("get shop/summary"), summary);
        assert!(folder.output("store verify").status.success());
    }
}

#[test]
fn a_cell_that_fails_through_others_shows_where_the_failure_arose() {
    let folder = Folder::with_main(
        r#"input n: Int at "n";
        cell fine: Int at "fine" = n + 1;
        cell share: Int at "share" = 12 / n;
        cell twice: Int at "twice" = 2 * share;
        cell total: Int at "total" = fine + twice;"#,
    );
    folder.ok("put n 0");
    folder.output("install main.ribo");
    let message = crate::folder::text(&folder.output("get total").stderr);
    for part in ["division by zero", "main.ribo:3:38", "`total` depends on `share`"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_write_that_makes_a_cell_fail_says_so() {
    let folder = Folder::with_main(r#"input n: Int at "n"; cell share: Int at "share" = 12 / n;"#);
    folder.ok("put n 1");
    folder.ok("install main.ribo");
    for (line, cause) in [("put n 0", "division by zero"), ("rm n", "`n`")] {
        let output = folder.output(line);
        let message = crate::folder::text(&output.stderr);
        assert!(output.status.success(), "{message}");
        assert!(
            message.contains("the cell at `share` holds an error") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_session_with_cells() {
    let folder = Folder::with_main(TOTAL);
    folder.write("raise.ribo", r#"fn main() { store("shop/price", 4.0); }"#);
    folder.write("raw.rir", r#"root = (tree "shop/total").value + 1;"#);
    insta::assert_snapshot!(folder.transcript(&[
        "install main.ribo --allow-write shop/*",
        "install main.ribo",
        "put shop/price 1.5",
        "get shop/total",
        "put shop/price '\"free\"'",
        "get shop/total",
        "put shop/total 1",
        "install raw.rir",
        "install raw.rir --at more",
        "run raise.ribo",
        "get more/result",
        "ls",
        "run main.ribo",
        "uninstall main.ribo",
        "uninstall main.ribo",
        "uninstall --at more",
        "rm shop/price",
        "get shop/total",
        "build main.ribo",
        "install main.ribx",
        "put shop/price 5",
        "install main.ribx --allow-read shop/* --allow-write shop/total",
        "get shop/total",
    ]));
}

#[test]
fn a_watch_prints_what_other_processes_change() {
    let folder = Folder::with_main(TOTAL);
    folder.ok("put shop/price 1.5");
    folder.ok("install main.ribo");
    let mut watch = folder.command("watch shop/total").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut seen = vec![lines.next()];
    folder.ok("put shop/price 2");
    seen.push(lines.next());
    drop(lines);
    folder.ok("put shop/price 3");
    assert!(watch.wait().unwrap().success());
    let line = |value| Some(format!(r#"{{"path":"shop/total","value":{value:?}}}"#));
    assert_eq!(seen, [line(3.0), line(4.0)]);
}

#[test]
fn a_costly_pure_run_is_remembered() {
    let folder = Folder::with_main(
        "fn main(n: Int) -> Int { var sum = 0; for i in 0..n { sum += i % 7; } sum }",
    );
    let run = |options: &str| {
        let (output, stats) = folder.stats(&format!("run main.ribo 200000 --steps 1e9 {options}"));
        (output, stats["steps"].clone(), stats["memo_hits"].as_u64().unwrap())
    };
    let (output, steps, hits) = run("");
    assert_eq!((&*output, hits), ("599994", 0));
    assert_eq!(run(""), (output.clone(), steps.clone(), 1));
    for options in ["--no-memo", "--tier native"] {
        assert_eq!(run(options), (output.clone(), steps.clone(), 0));
    }
}
