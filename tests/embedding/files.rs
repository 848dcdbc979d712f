//! Runs a program on data files as the command does, but without a process for each.

use std::fs;

use ribo::data::Format;
use ribo::{Error, Program, Run, Store, Tier};
use tempfile::TempDir;

pub struct Runner {
    folder: TempDir,
    program: Program,
    pub run: Run,
}

impl Runner {
    #[track_caller]
    pub fn new(source: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("main.ribo");
        fs::write(&path, source).unwrap();
        let program = Program::load(&path, &Store::in_memory().unwrap());
        let program = program.unwrap_or_else(|error| panic!("{error}"));
        Self { run: Run { tier: Tier::Interp, ..Run::new(program.kind()) }, folder, program }
    }

    /// What the program writes when it is given a file of this name and content.
    pub fn output(
        &self,
        name: &str,
        content: &(impl AsRef<[u8]> + ?Sized),
        format: Option<Format>,
    ) -> Result<String, Error> {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        let (run, mut output) = (Run { format, ..self.run.clone() }, Vec::new());
        run.execute(&self.program, &[format!("@{}", path.display())], &mut output).result?;
        Ok(String::from_utf8_lossy(&output).into())
    }

    /// The same, or else the whole message, in which the file has only its name.
    pub fn outcome(&self, name: &str, content: &[u8]) -> String {
        let folder = self.folder.path().join("").display().to_string();
        self.output(name, content, None)
            .unwrap_or_else(|error| error.to_string().replace(&folder, ""))
    }
}
