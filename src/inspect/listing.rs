//! The stages of native code, as lines that know which source lines they came from.

use super::Subject;
use super::lines::SourceLine;
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The optimiser's typed SSA, after its last pass.
    Mir,
    /// What Cranelift is given.
    Clif,
    /// Machine code for this processor.
    Asm,
}

pub struct Line {
    pub text: String,
    pub is_comment: bool,
    /// Its own source line, then those of the calls and loops that it was inlined into.
    pub places: Vec<SourceLine>,
}

impl Subject {
    /// The code for `main` and each exported function, or whatever holds the chosen function.
    pub fn native(&self, stage: Stage) -> Result<String, Error> {
        let [lines] = self.native_lines([stage], &self.task())?;
        Ok(lines.into_iter().map(|line| line.text + "\n").collect())
    }

    #[cfg(not(feature = "jit"))]
    pub(super) fn native_lines<const N: usize>(
        &self,
        _: [Stage; N],
        _: &crate::language::Task,
    ) -> Result<[Vec<Line>; N], Error> {
        Err(Error::input("this ribo was built without the feature `jit`, and makes no native code"))
    }
}
