//! The kinds of program file, and how far each is trusted.

use std::path::Path;
use std::time::Duration;

use ribo_engine::{Grants, Limits};

use super::{Language, bundle, source, text_ir};

/// What a program's file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The ribo language.
    Source,
    /// The text form of the IR, `.rir`.
    Ir,
    /// `.ribx`.
    Bundle,
    /// FORTH-79: `.fth`, `.4th` or `.fs`.
    Forth,
}

impl Kind {
    /// By the extension. A file with an unknown one, or none, is a source.
    pub fn of(path: &Path) -> Self {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "rir" => Self::Ir,
            Some(extension) if extension == "ribx" => Self::Bundle,
            Some(extension) if ["fth", "4th", "fs"].iter().any(|it| extension == *it) => {
                Self::Forth
            }
            _ => Self::Source,
        }
    }

    /// As [`Kind::of`], but an executable, whatever its name, is the bundle that it carries.
    pub fn of_file(path: &Path) -> Self {
        if bundle::is_executable(path) { Self::Bundle } else { Self::of(path) }
    }

    /// The limits of a run that is given no others. A bundle may come from anyone, so it must end.
    pub fn default_limits(self) -> Limits {
        let gibibytes = |count: usize| Some(count.saturating_mul(1 << 30));
        match self {
            Self::Source | Self::Ir | Self::Forth => {
                Limits { memory: gibibytes(4), ..Limits::default() }
            }
            Self::Bundle => {
                let (steps, timeout) = (Some(1_000_000_000), Some(Duration::from_secs(60)));
                Limits { steps, depth: None, memory: gibibytes(1), timeout }
            }
        }
    }

    /// The grants of a run that is given no others. A bundle gets none.
    pub fn default_grants(self) -> Grants {
        if self == Self::Bundle { Grants::default() } else { Grants::all_paths() }
    }

    /// `None` for a language that this build leaves out.
    pub(super) fn language(self) -> Option<&'static dyn Language> {
        match self {
            Self::Source => Some(&source::Ribo),
            Self::Ir => Some(&text_ir::TextIr),
            Self::Bundle => Some(&bundle::Bundle),
            #[cfg(feature = "forth")]
            Self::Forth => Some(&super::forth::Forth79),
            #[cfg(not(feature = "forth"))]
            Self::Forth => None,
        }
    }

    pub(super) const ALL: [Self; 4] = [Self::Source, Self::Ir, Self::Bundle, Self::Forth];
}
