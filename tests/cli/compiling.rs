//! Every command that compiles or inspects a program does so within the limits on memory and time.
//! The frontend's own tests compare its budget with what it really takes.

use crate::folder::{Folder, text};

fn each(count: usize, piece: &str) -> String {
    (0..count).map(|number| piece.replace('#', &number.to_string())).collect()
}

/// Each use of the constant is a copy of its megabyte.
fn costly_to_lower() -> String {
    let uses = "if let T = t { print(1); }\n".repeat(200);
    format!("const T: Text = \"{}\";\npub fn main(t: Text) {{\n{uses}}}", "x".repeat(1 << 20))
}

#[track_caller]
fn assert_out_of_memory(message: &str, task: &str) {
    let cause = format!("{task} needs more than the limit of 1048576 bytes of memory");
    assert!(message.contains(&cause) && message.len() < 2_000, "{message:.2000}");
    assert!(message.contains("[memory_exhausted]") && message.contains("--memory"), "{message}");
}

#[test]
fn a_source_that_needs_too_much_is_refused_with_its_place() {
    let tested = format!("{} test \"t\" {{ main(\"\"); }}", costly_to_lower());
    let folder = Folder::with_main(&tested);
    for command in ["run", "build", "test", "install", "uninstall", "inspect", "profile", "doe"] {
        let output = folder.output(&format!("{command} --memory 1M main.ribo"));
        let message = text(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{command}: {message}");
        assert_out_of_memory(&message, "compiling");
        assert!(message.contains("main.ribo:1"), "{command}: {message}");
    }
}

#[test]
fn a_file_that_cannot_fit_is_not_read() {
    let folder = Folder::with_main("import huge;");
    for name in ["huge.ribo", "huge.rir", "huge.ribx", "huge.fth"] {
        std::fs::File::create(folder.path(name)).unwrap().set_len(200 << 20).unwrap();
        for command in ["check", "run", "inspect --emit ast"] {
            let message = folder.refused(&format!("{command} --memory 1M {name}"));
            assert_out_of_memory(&message, "compiling");
            assert!(message.contains(name), "{message}");
        }
    }
    assert_out_of_memory(&folder.refused("fmt --memory 1M huge.ribo"), "formatting");
    let message = folder.refused("check --memory 1M main.ribo");
    assert_out_of_memory(&message, "compiling");
    assert!(message.contains("main.ribo:1"), "{message}");
}

#[test]
fn text_ir_is_read_within_the_limit() {
    let folder = Folder::new();
    folder.write(
        "main.rir",
        format!("root = [{}];", format!("\"{}\",", "x".repeat(999)).repeat(30_000)),
    );
    let message = folder.refused("check --memory 1M main.rir");
    assert_out_of_memory(&message, "compiling");
    assert!(message.contains("main.rir:1:"), "{message}");
}

#[test]
fn the_prompt_refuses_an_input_and_goes_on() {
    let folder = Folder::with_main(&costly_to_lower());
    let mut command = assert_cmd::Command::from(folder.command("repl --memory 1M"));
    let output = command.write_stdin(":load main.ribo\nmain(\"\")\n1 + 2\n").output().unwrap();
    assert_out_of_memory(&text(&output.stderr), "compiling");
    assert_eq!(text(&output.stdout), "3\n");
}

#[test]
fn a_view_that_is_larger_than_the_limit_is_refused() {
    // Every function has the one long effect.
    let callers = each(400, "pub fn f#() -> Int { rate + # }\n");
    let path = "x".repeat(200_000);
    let folder = Folder::with_main(&format!("input rate: Int at \"{path}\";\n{callers}"));
    assert_out_of_memory(
        &folder.refused("inspect --memory 1M --emit effects main.ribo"),
        "inspecting",
    );
    assert_eq!(folder.ok("inspect --memory 1M --emit hashes main.ribo").lines().count(), 401);
}

#[test]
fn an_ordinary_program_feels_no_limit() {
    let folder =
        Folder::with_main("fn main(n: Int) -> Int {\n    let all = range(n);\n    all.sum()\n}\n");
    let views = ["source", "ast", "ir", "entities", "hashes", "effects", "dot"];
    let native = ["mir", "html"].into_iter().filter(|_| cfg!(feature = "jit"));
    for view in views.into_iter().chain(native) {
        let line = format!("inspect --emit {view} main.ribo");
        // Native code takes a build without optimisation longer than the time that is free.
        assert_eq!(folder.ok(&format!("{line} --memory 1M --timeout 60")), folder.ok(&line));
    }
    for command in ["check", "build", "fmt --check"] {
        folder.ok(&format!("{command} --memory 1 --timeout 0 main.ribo"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_address_space_is_a_limit_too() {
    let folder = Folder::with_main(&costly_to_lower());
    let line =
        format!("-c 'ulimit -v 250000; exec {} build main.ribo'", env!("CARGO_BIN_EXE_ribo"));
    let output = folder.command_of("sh".into(), &line).output().unwrap();
    let message = text(&output.stderr);
    assert!(message.contains("the limit of 128000000 bytes of memory"), "{message}");
}
