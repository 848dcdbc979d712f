//! The exit status, and what was printed, when the output fails or the process is ended.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::Arc;

use crate::folder::{Folder, TIERS, text};

/// Commands that write to standard output, each with its status.
fn reports() -> (Folder, Vec<(&'static str, i32)>) {
    let folder = Folder::with_main("fn main() { print(1); }\n");
    let passing: String = (0..2000).map(|n| format!("test \"{n:60}\" {{}}\n")).collect();
    folder.write("passing.ribo", &passing);
    folder.write("failing.ribo", passing + "test \"last\" { assert_eq(1, 2); }");
    folder.write("ugly.ribo", "fn main(){fail(\"no\");}");
    folder.write("one.ribo", "fn main() -> Int { 1 }");
    let vector = folder.ok("inspect one.ribo --emit vector");
    let vectors = format!("{vector}\n").repeat(1500);
    folder.write("right.jsonl", &vectors).write("wrong.jsonl", vectors + "{}");
    folder.ok("put a 1");
    let commands = vec![
        ("test passing.ribo", 0),
        ("test failing.ribo", 1),
        ("fmt --check ugly.ribo", 1),
        ("conform --tier interp right.jsonl", 0),
        ("conform --tier interp wrong.jsonl", 1),
        ("profile ugly.ribo", 1),
        ("run main.ribo", 0),
        ("inspect main.ribo", 0),
        ("get a", 0),
        ("ls", 0),
        ("watch", 0),
        ("store verify", 0),
        ("completions bash", 0),
        ("--help", 0),
        ("help run", 0),
        ("run -h", 0),
        ("--version", 0),
    ];
    (folder, commands)
}

#[test]
fn a_closed_pipe_does_not_change_the_status() {
    let (folder, commands) = reports();
    for (line, status) in commands.into_iter().chain([("check none.ribo", 1)]) {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = folder.command(line);
        command.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(status), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn every_write_that_fails_makes_the_command_fail() {
    let (folder, commands) = reports();
    let full = || File::create("/dev/full").unwrap();
    for (line, status) in commands {
        let output = folder.command(line).stdout(full()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}");
        let message = text(&output.stderr);
        assert!(message.contains("No space left") || status == 1, "{line}: {message}");
    }
    for line in ["run --stats main.ribo", "profile main.ribo"] {
        let status = folder.command(line).stderr(full()).output().unwrap().status;
        assert_eq!(status.code(), Some(1), "{line}");
    }
}

fn kill(signal: &str, process: u32) {
    let script = format!("kill -{signal} {process}");
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn a_signal_loses_nothing_that_was_printed() {
    let folder = Folder::new();
    folder.write("main.ribo", r#"fn main() { print("first"); store("printed", true); loop {} }"#);
    let signals = [("INT", 2), ("TERM", 15), ("HUP", 1)];
    for ((signal, number), tier) in signals.into_iter().zip(TIERS) {
        // A signal that this process ignores, as under `&` or `nohup`, its children would ignore too.
        signal_hook::flag::register_conditional_default(number, Arc::new(true.into())).unwrap();
        for subcommand in ["run", "profile"] {
            let mut command = folder.command(&format!("{subcommand} --tier {tier} main.ribo"));
            let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            while !folder.output("rm printed").status.success() {}
            kill(signal, child.id());
            let output = child.wait_with_output().unwrap();
            let printed = text(&[output.stdout, output.stderr].concat());
            assert_eq!((output.status.signal(), &*printed), (Some(number), "first\n"));
        }
    }
}

#[test]
fn a_signal_ends_a_program_whose_reader_has_stalled_and_repeats_nothing() {
    let folder = Folder::with_main("fn main() { var n = 0; loop { print(n); n += 1; } }");
    for is_reading in [true, false] {
        let mut child = folder.command("run main.ribo").stdout(Stdio::piped()).spawn().unwrap();
        let mut reader = BufReader::new(child.stdout.take().unwrap());
        reader.fill_buf().unwrap();
        kill("TERM", child.id());
        if is_reading {
            let numbers = reader.by_ref().lines().map(|line| line.unwrap().parse::<usize>());
            assert!(numbers.enumerate().all(|(index, number)| number == Ok(index)));
        }
        assert_eq!(child.wait().unwrap().signal(), Some(15));
    }
}

#[test]
fn main_gives_what_is_in_its_ok_and_shows_its_err() {
    let folder = Folder::with_main(
        r#"struct Place { line: Int, near: Option<Text> }
        enum Problem { Empty, Bad(Place, (Float,)), Many(all: Dict<Text, Set<Int>>, pairs: Dict<Int, [()]>) }
        fn main(n: Int) -> Result<Text, [Problem]> {
            let problems = [
                Empty,
                Bad(Place(line: 1, near: Some("\"a\"")), (1e21,)),
                Bad(Place(line: 2, near: None), (2.0,)),
                Many(all: {"a": [1, 2].to_set()}, pairs: {1: [()]}),
            ];
            eprint(problems);
            if n == 0 { Ok("fine") } else { Err(problems) }
        }"#,
    );
    let run = |line| {
        let output = folder.output(line);
        (
            output.status.code(),
            crate::folder::text(&output.stdout),
            crate::folder::text(&output.stderr),
        )
    };
    let (status, output, printed) = run("run main.ribo 0");
    assert_eq!((status, &*output), (Some(0), "fine\n"));
    assert!(printed.starts_with("[Empty, Bad(Place(line: 1,"), "{printed}");
    assert_eq!(run("run main.ribo 1"), (Some(1), String::new(), printed.repeat(2)));

    folder.write("main.ribo", r#"fn main(n: Int) -> Result<(), Text> { print(1); if n == 0 { Ok(()) } else { Err("no") } }"#);
    assert_eq!(run("run main.ribo 0"), (Some(0), "1\n".into(), String::new()));
    assert_eq!(run("run main.ribo 1"), (Some(1), "1\n".into(), "no\n".into()));
}
