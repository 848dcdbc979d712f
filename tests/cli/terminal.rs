//! The prompts on a pseudo-terminal. Each step waits for output, and never for a time.

use rexpect::session::{PtySession, spawn_command};

use crate::folder::{Folder, TIERS};

/// Only a test that is failing waits this long.
const PATIENCE_MS: u64 = 120_000;
/// The line editor asks for bracketed paste once it reads keys.
const READING: &str = "\x1b[?2004h";
const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

struct Terminal(PtySession);

impl Terminal {
    fn open(folder: &Folder, line: &str) -> Self {
        let mut command = folder.command(line);
        command.env("TERM", "xterm").env("NO_COLOR", "1");
        let mut terminal = Self(spawn_command(command, Some(PATIENCE_MS)).unwrap());
        terminal.press("", READING);
        terminal
    }

    /// Gives what is shown from then until `awaited`.
    #[track_caller]
    fn press(&mut self, keys: &str, awaited: &str) -> String {
        self.0.send(keys).and_then(|_| self.0.flush()).unwrap();
        self.0.exp_string(awaited).unwrap()
    }

    /// Presses Enter too, and gives the answer.
    #[track_caller]
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"), "\x1b[?2004l");
        self.press("", READING).trim().replace('\r', "")
    }

    #[track_caller]
    fn leave(mut self, keys: &str) {
        self.press(keys, "\x1b[?2004l");
        self.0.exp_eof().unwrap();
        let status = self.0.process().wait().unwrap();
        assert!(matches!(status, rexpect::process::WaitStatus::Exited(_, 0)), "{status:?}");
    }
}

#[test]
fn ctrl_c_stops_an_evaluation_and_not_the_prompt() {
    for tier in TIERS {
        let folder = Folder::new();
        let mut terminal = Terminal::open(&folder, &format!("repl --tier {tier}"));
        terminal.enter("var n = 42");
        // By the time it prints, `auto` runs the loop as native code.
        terminal.press("loop { n += 1; if n == 3_000_000 { print(n); } }\r", "3000000");
        assert!(terminal.press(CTRL_C, READING).contains("error[interrupted]"));
        assert_eq!(terminal.enter("range(1_000_000).sum() * 0 + n"), "42");
        terminal.leave(CTRL_D);
    }
}

#[test]
fn ctrl_c_at_the_prompt_drops_the_input() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder, "repl");
    terminal.enter("[1,");
    terminal.press("", "| ");
    terminal.press("2,", "2,");
    terminal.press(CTRL_C, READING);
    terminal.press("", "> ");
    assert_eq!(terminal.enter("3 + 4"), "7");
    terminal.leave(":quit\r");
}

#[test]
fn history_keeps_whole_inputs_between_sessions() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder, "repl");
    terminal.enter("[20,");
    assert_eq!(terminal.enter("22].sum()"), "42");
    terminal.leave(CTRL_D);

    let mut terminal = Terminal::open(&folder, "repl");
    assert_eq!(terminal.enter(UP), "42");
    terminal.leave(CTRL_D);
}

#[test]
fn pasting_works_with_and_without_the_terminals_help() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder, "repl");
    let mut paste = |text: &str| terminal.enter(&format!("\x1b[200~{text}\x1b[201~"));
    assert_eq!(paste("fn a() -> Int { b() }\rfn b() -> Int { 5 }\r[a()]\r  .sum()\r"), "5");
    assert_eq!(paste("let x = a()\r:type x\rx + 1"), "Int\n6");
    terminal.press("fn c() -> Int {\r\t111\r}\rc() * 3\r", "333");
    terminal.press("", READING);
    terminal.leave(CTRL_D);
}

#[test]
fn tab_completes_names_fields_methods_and_commands() {
    let folder = Folder::new();
    let mut terminal = Terminal::open(&folder, "repl");
    terminal.enter("struct Point { height: [Int] } enum Light { Green }");
    terminal.enter("let origin = Poi\t(height: [3, 4])");
    assert_eq!(terminal.enter("ori\t.hei\t.rever\t()"), "[4, 3]");
    assert_eq!(terminal.enter(":ty\t Light.G\t"), "Light");
    terminal.leave(CTRL_D);
}

#[test]
fn ctrl_c_stops_a_forth_word_and_not_its_prompt() {
    let compiled = ": SPIN 0 BEGIN 1+ DUP 3000000 = IF DUP 1+ . CR THEN 0 UNTIL ; SPIN";
    let interpreted = "3000000 1+ . CR 15 >IN !";
    for (tier, endless) in
        TIERS.map(|tier| (tier, compiled)).into_iter().chain([("auto", interpreted)])
    {
        let folder = Folder::new();
        let mut terminal = Terminal::open(&folder, &format!("forth --tier {tier}"));
        terminal.enter(": SIX 6 ;");
        terminal.press(&format!("{endless}\r"), "3000001");
        assert!(terminal.press(CTRL_C, READING).contains("error[interrupted]"));
        assert_eq!(terminal.enter("SIX 7 * ."), "42  ok");
        terminal.leave(CTRL_D);
    }
}

#[test]
fn only_a_trusted_program_can_steer_the_terminal() {
    let folder = Folder::with_main(r#"fn main() { print("\u{1b}]0;x\u{7}\u{9b}é\tend"); }"#);
    folder.ok("build main.ribo");
    let shown = |line| {
        let mut session = spawn_command(folder.command(line), Some(PATIENCE_MS)).unwrap();
        session.exp_string("\tend").unwrap()
    };
    assert!(shown("run main.ribo").starts_with("\u{1b}]0;x\u{7}"));
    let filtered = shown("run main.ribx");
    assert!(filtered.starts_with("^[]0;x^G") && !filtered.contains('\u{9b}'), "{filtered:?}");
    assert_eq!(folder.ok("run main.ribx"), folder.ok("run main.ribo"));
}
