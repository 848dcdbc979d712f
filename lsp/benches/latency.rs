//! How long the server takes to answer an edit to a file of 10,000 lines, over the protocol.
//! `docs/editors.md` has the targets. Run it with `cargo bench -p ribo-lsp`.

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../tests/lsp/editor.rs"]
mod editor;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use editor::{Echo, Editor};

const LINES: usize = 10_000;
const ROUNDS: usize = 41;
const FILE: &str = "large.ribo";

/// Each `#` becomes the number of the copy, and each `@` that of the one before.
const PART: &str = r#"
/// What customer # has ordered.
pub struct Order# { customer: Text, quantity: Int, prices: [Float], state: State# }
pub enum State# { Open#, Sent#(days: Int), Lost#(Text) }

pub fn total#(order: Order#) -> Float {
    var sum = 0.0;
    for (index, price) in order.prices.enumerate() {
        if index < order.quantity && price > 0.5 {
            sum += price * (index + 1) as Float;
        }
    }
    sum
}

pub fn describe#(order: Order#) -> Text {
    match order.state {
        Open# => "open for ${order.customer}",
        Sent#(days:) if days > 3 => "late by ${days - 3} days",
        Sent#(..) => "worth ${order.total#():.2}",
        Lost#(why) => why.upper(),
    }
}

pub fn report#(orders: [Order#], earlier: [Order@]) -> Dict<Text, Int> {
    var counts = dict();
    let names = orders.filter(|it| it.quantity > 0).map(describe#);
    for name in names ++ earlier.map(describe@) {
        counts[name] = counts.get(name).or(0) + 1;
    }
    counts
}
"#;

fn main() -> ExitCode {
    let copies = LINES.div_ceil(PART.lines().count());
    let part = |copy: usize| {
        PART.replace('#', &copy.to_string()).replace('@', &copy.saturating_sub(1).to_string())
    };
    let text = String::from_iter((0..copies).map(part));
    let at = text.len() / 2 + text[text.len() / 2..].find("    sum\n").unwrap();
    let mut editor = Editor::start(Echo);
    editor.open(FILE, &text);
    assert!(editor.diagnostics(FILE).is_empty());
    println!(
        "{} lines, {} bytes; milliseconds over {ROUNDS} edits",
        text.lines().count(),
        text.len()
    );
    println!("{:<44}{:>8}{:>8}{:>11}{:>8}", "", "median", "worst", "processor", "target");

    let mut is_met = true;
    for (title, typed, method, target) in [
        ("diagnostics after a type error", "sum = true;", None, 50),
        ("diagnostics after a half-written line", "print(order.", None, 50),
        ("diagnostics after an unclosed text", "print(\"a", None, 50),
        ("completion of a member", "print(order.", Some("textDocument/completion"), 20),
        ("completion of a name", "print(t", Some("textDocument/completion"), 20),
        ("completion of a name, with nothing typed", "print(", Some("textDocument/completion"), 20),
        ("signature help", "print(total0(", Some("textDocument/signatureHelp"), 20),
    ] {
        let (line, mut times) = (format!("{typed}\n"), [Vec::new(), Vec::new()]);
        for _ in 0..ROUNDS {
            editor.edit(FILE, at..at, &line);
            let params = editor.at(FILE, at + typed.len());
            editor.edit(FILE, at..at + line.len(), "");
            editor.diagnostics(FILE);

            let start = (Instant::now(), ProcessTime::now());
            editor.edit(FILE, at..at, &line);
            let answer = match method {
                Some(method) => editor.request(method, params),
                None => editor.diagnostics(FILE).into(),
            };
            times[0].push(start.0.elapsed());
            times[1].push(start.1.elapsed());
            let firsts = [&answer[0], &answer["items"][0], &answer["signatures"][0]];
            assert!(firsts.iter().any(|it| it.is_object()), "{title}: {answer}");
            editor.edit(FILE, at..at + line.len(), "");
        }
        times.iter_mut().for_each(|all| all.sort());
        let [median, worst, processor] =
            [times[0][ROUNDS / 2], times[0][ROUNDS - 1], times[1][ROUNDS / 2]];
        is_met &= median <= Duration::from_millis(target);
        let [median, worst, processor] =
            [median, worst, processor].map(|it| it.as_secs_f64() * 1e3);
        println!("{title:<44}{median:>8.1}{worst:>8.1}{processor:>11.1}{target:>8}");
    }
    if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
