//! The stages of native code, as lines that know which source lines they came from.

use std::ops::Range;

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

/// One compiled function, or without a name a remark on the whole listing.
#[derive(Default)]
pub struct Section {
    pub name: Option<String>,
    /// Counts the entries. A name means the function of the same entry.
    pub entry: usize,
    /// The first is a comment that says what the section is.
    pub lines: Vec<Line>,
}

#[derive(Default)]
pub struct Line {
    pub text: String,
    pub is_comment: bool,
    /// Its own source line, then those of the loops, functions and calls that it is part of.
    pub places: Vec<SourceLine>,
    /// How many loops of the compiled function are around it.
    pub loop_depth: usize,
    pub is_cold: bool,
}

impl Stage {
    /// The label of the block that this line of code starts.
    pub(super) fn label(self, line: &str) -> Option<&str> {
        let start = match self {
            Stage::Mir => "  b",
            Stage::Clif => "block",
            Stage::Asm => ".L",
        };
        let number = line.strip_prefix(start)?;
        let digits = number.bytes().take_while(u8::is_ascii_digit).count();
        (digits > 0).then(|| line[..start.len() + digits].trim_start())
    }

    /// Where this line of code would name the function that it calls.
    pub(super) fn callee(self, line: &str) -> Option<Range<usize>> {
        let start = match self {
            Stage::Mir => line.find("call(")? + "call(".len(),
            Stage::Clif => line.rfind("; ")? + "; ".len(),
            Stage::Asm => line.len() - line.trim_start().split_once(' ')?.1.trim_start().len(),
        };
        let length = match self {
            Stage::Mir => line[start..].find(") ").or_else(|| line[start..].rfind(')'))?,
            _ => line.len() - start,
        };
        Some(start..start + length)
    }
}

impl Subject {
    /// The code for `main` and each exported function, or whatever holds the chosen function.
    pub fn native(&self, stage: Stage) -> Result<String, Error> {
        let task = &self.task();
        let [sections] = self.native_sections([stage], &self.heads(task), task)?;
        let text =
            |it: Section| String::from_iter(it.lines.into_iter().map(|line| line.text + "\n"));
        Ok(Vec::from_iter(sections.into_iter().map(text)).join("\n"))
    }

    #[cfg(not(feature = "jit"))]
    pub(super) fn native_sections<const N: usize>(
        &self,
        _: [Stage; N],
        _: &super::heads::Heads<'_>,
        _: &crate::language::Task,
    ) -> Result<[Vec<Section>; N], Error> {
        Err(Error::input("this ribo was built without the feature `jit`, and makes no native code"))
    }
}
