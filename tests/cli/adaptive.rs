//! `ribo profile`, `ribo doe`, and the options of the tier `auto`.

use std::collections::{HashMap, HashSet};

use crate::folder::{Folder, text};

const SQUARES: &str = "
fn square(n: Int) -> Int { n * n }
fn main(count: Int) {
    var total = 0;
    for i in 0..count { total += square(i); }
    print(total);
    print([0, 1, 2].map(|i| i +% total).len());
}";

/// The calls, the tier and the label of each row of a profile's table.
fn rows(report: &str) -> Vec<String> {
    let rows = report.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let rows = rows.filter(|words| words.get(1).is_some_and(|share| share.ends_with('%')));
    rows.map(|words| format!("{} {}", words[2], words[4..].join(" "))).collect()
}

#[cfg(feature = "jit")]
#[test]
fn a_profile_shows_each_function_and_each_change_of_tier() {
    // A program that is given an array does not start again, and is compiled piece by piece.
    let source =
        SQUARES.replace("count: Int", "counts: [Int]").replace("= 0;", "= 0; print(counts[0]);");
    let folder = Folder::with_main(&source.replace("..count", "..counts[0]"));
    let output = folder.output("profile main.ribo [20000]");
    let report = text(&output.stdout);
    let expected = [
        "20001 native main.loop1 (main.ribo:5:5)",
        "20000 native square (main.ribo:2:28)",
        "1 interp main (main.ribo:3:24)",
    ];
    assert_eq!(rows(&report)[..3], expected, "{report}");
    assert!(report.ends_with("compiled  main.loop1 (main.ribo:5:5)\n"), "{report}");
    assert_eq!(text(&output.stderr), "20000\n2666466670000\n3\n");

    let report = text(&folder.output("profile main.ribo [20000] --fast --top 2").stdout);
    assert!(rows(&report)[1].contains("interp square") && report.contains("3 more"), "{report}");
    assert!(report.ends_with("loaded    main.loop1 (main.ribo:5:5)\n"), "{report}");
}

#[cfg(feature = "jit")]
#[test]
fn a_profile_counts_a_program_that_starts_again_once() {
    let output = Folder::with_main(SQUARES).output("profile main.ribo 20000");
    let report = text(&output.stdout);
    let expected = [
        "20001 native main.loop1 (main.ribo:5:5)",
        "20000 native square (main.ribo:2:28)",
        "1 native main (main.ribo:3:21)",
    ];
    assert_eq!(rows(&report)[..3], expected, "{report}");
    assert_eq!(text(&output.stderr), "2666466670000\n3\n");
}

#[cfg(feature = "jit")]
#[test]
fn a_program_that_starts_again_prints_each_line_once() {
    let folder = Folder::with_main(
        "fn main(n: Int) {
            print(\"head\");
            var sum = 0;
            for i in 0..n {
                sum += i % 7;
                if i % 1000 == 0 { print(sum); eprint(i); }
            }
        }",
    );
    for limit in ["", "--store other --steps 900000"] {
        let run =
            |options| folder.output(&format!("run --no-memo {limit} {options} main.ribo 100000"));
        let [auto, interp] = ["", "--tier interp"].map(run).map(|output| {
            // Tiers may notice a spent budget at different places, which its trace shows.
            let errors = text(&output.stderr);
            let lines = errors.lines().take_while(|line| line.parse::<i64>().is_ok());
            (output.status, output.stdout, Vec::from_iter(lines.map(str::to_owned)))
        });
        assert!(auto == interp && auto.2.len() > 9, "{limit}: {auto:?} {interp:?}");
    }
    let stats = folder.output("run --store fresh --stats main.ribo 100000").stderr;
    assert!(text(&stats).contains("\"interpreted_steps\":0"), "{}", text(&stats));
}

#[test]
fn forth_and_a_run_that_fails_have_profiles_too() {
    let folder = Folder::with_main(SQUARES);
    folder.write("sum.fth", ": SQUARE DUP * ; : SUM 0 SWAP 0 DO I SQUARE + LOOP ; 9 SUM DROP");
    assert_eq!(rows(&folder.ok("profile sum.fth"))[1..], ["9 interp SQUARE", "1 interp SUM"]);
    let output = folder.output("profile --steps 100 main.ribo 20000");
    assert!(text(&output.stdout).contains(" 100 in all"), "{output:?}");
    assert!(text(&output.stderr).contains("budget_exhausted") && !output.status.success());
}

#[test]
fn bad_options_are_refused() {
    let folder = Folder::with_main(SQUARES);
    assert!(folder.refused("profile main.ribo 1 --svg main.ribo").contains("it is the program"));
    assert_eq!(text(&folder.read("main.ribo")), SQUARES);
    assert!(folder.refused("doe main.ribo @-").contains("only once"));
    assert_eq!(folder.output("run main.ribo 1 --loops heat,8").status.code(), Some(2));
}

#[test]
fn names_stay_text_in_a_flame_graph() {
    let folder = Folder::new();
    folder.write("a&b.rir", r#"fn f(n) shown "<script>\u{1b}" = n + n; root = 1 + @f(n: 1);"#);
    assert!(!text(&folder.output("profile a&b.rir --svg out.svg").stdout).contains('\u{1b}'));
    let svg = text(&folder.read("out.svg"));
    assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n"), "{svg}");
    assert!(
        svg.contains("a&amp;b.rir")
            && svg.contains("&lt;script&gt;\u{fffd} (a&amp;b.rir:1:34): 3 steps"),
        "{svg}"
    );
    assert!(!svg.contains("<script"));
}

#[test]
fn an_experiment_runs_every_setting_from_the_same_start() {
    let folder = Folder::with_main(
        "input runs: Int at \"runs\";
        fn main(count: Int) {
            var total = runs;
            for i in 0..count { total += i; }
            store(\"runs\", total);
            print(total);
        }",
    );
    folder.ok("put runs 1");
    let output = folder.output("doe main.ribo 20000 --factors heat,window,4 --runs 2");
    let (table, summary) = (text(&output.stdout), text(&output.stderr));
    assert!(summary.contains("runs: 16, settings: 8, distinct outputs: 1"), "{summary}");
    assert!(summary.contains("variance of the decisions: 0"), "{summary}");
    assert_eq!(folder.ok("get runs"), "1");

    let mut lines = table.lines().map(|line| line.split(','));
    let header: Vec<_> = lines.next().unwrap().collect();
    let rows: Vec<HashMap<_, _>> =
        lines.map(|row| header.iter().copied().zip(row).collect()).collect();
    let distinct = |column| rows.iter().map(|row| row[column]).collect::<HashSet<_>>().len();
    assert_eq!(["run", "heat", "window", "decay", "steps"].map(distinct), [16, 2, 2, 1, 1]);
    assert_eq!(distinct("decisions") > 2, cfg!(feature = "jit"));
}
