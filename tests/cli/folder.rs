//! A scratch folder with a store and a home of its own, in which the command runs.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

pub const TIERS: [&str; 3] = ["interp", "native", "auto"];

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with `main.ribo` in it.
    pub fn with_main(source: &str) -> Self {
        let folder = Self::new();
        folder.write("main.ribo", source);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The words of `line` are split at spaces, except between single quotes.
    pub fn command(&self, line: &str) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_ribo").into(), line)
    }

    pub fn command_of(&self, executable: PathBuf, line: &str) -> Command {
        let mut command = Command::new(executable);
        for (index, part) in line.split('\'').enumerate() {
            if index % 2 == 0 {
                command.args(part.split_whitespace())
            } else {
                command.arg(part)
            };
        }
        command.current_dir(self.0.path()).env("RIBO_STORE", self.path("store"));
        command
            .env("HOME", self.path("home"))
            .env_remove("XDG_STATE_HOME")
            .env_remove("XDG_DATA_HOME");
        command
    }

    pub fn output(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// What a command that must succeed in silence prints, without the last newline.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        succeeded(self.output(line))
    }

    #[track_caller]
    pub fn piped(&self, input: &str, line: &str) -> String {
        succeeded(
            assert_cmd::Command::from(self.command(line)).write_stdin(input).output().unwrap(),
        )
    }

    /// The message of a command that must end with status 1.
    #[track_caller]
    pub fn refused(&self, line: &str) -> String {
        let output = self.output(line);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        text(&output.stderr)
    }

    /// The output and the statistics of a run that must succeed.
    #[track_caller]
    pub fn stats(&self, line: &str) -> (String, serde_json::Value) {
        let output = self.output(&format!("{line} --stats"));
        assert!(output.status.success(), "{output:?}");
        let stats = serde_json::from_str(text(&output.stderr).lines().last().unwrap()).unwrap();
        (text(&output.stdout).trim_end().to_owned(), stats)
    }

    /// The commands with all that they show, for a snapshot.
    pub fn transcript(&self, lines: &[&str]) -> String {
        let shown = lines.iter().map(|line| {
            let Output { status, stdout, stderr } = self.output(line);
            format!(
                "$ ribo {line}\n{}{}[{}]\n\n",
                text(&stdout),
                text(&stderr),
                status.code().unwrap()
            )
        });
        shown.collect()
    }

    /// The transcript of `run` with each of `lines`, which must be the same on every tier.
    #[track_caller]
    pub fn on_every_tier(&self, lines: &[&str]) -> String {
        let [interp, native, auto] = TIERS.map(|tier| {
            let run = |line| self.transcript(&[&format!("run --tier {tier} {line}")]);
            lines.iter().map(run).collect::<String>().replace(&format!("--tier {tier} "), "")
        });
        assert_eq!(interp, native);
        assert_eq!(interp, auto);
        interp
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success() && output.stderr.is_empty(), "{}", text(&output.stderr));
    let printed = text(&output.stdout);
    printed.strip_suffix('\n').unwrap_or(&printed).to_owned()
}
