//! Why a value does not fit its type, and the way to the part of it that does not.

use std::fmt::Write;

use crate::fault::{Fault, codes, quoted};
use crate::value::{Kind, Value};

pub(super) enum Refusal {
    Fault(Fault),
    /// With the way to the value, innermost first.
    Mismatch(String, Vec<String>),
}

pub(super) type Checked<T = Value> = Result<T, Box<Refusal>>;

/// The most steps shown of the way to a nested value.
const SHOWN_STEPS: usize = 8;

#[cold]
pub(super) fn mismatch<T>(expected: &str, found: &Value) -> Checked<T> {
    let found = match (found.kind(), found.as_text()) {
        (Kind::Error, _) => return Err(found.as_fault().expect("it is an error").into()),
        (_, Some(text)) => format!("the text {}", quoted(text)),
        (Kind::Int, _) => format!("the number {}", found.bits().cast_signed()),
        (Kind::UInt, _) => format!("the number {}", found.bits()),
        (Kind::Float, _) => format!("the number {:?}", f64::from_bits(found.bits())),
        (Kind::Map | Kind::Entity, _) => "an object".into(),
        (kind, _) => kind.described().into(),
    };
    refuse(format!("expected {expected}, found {found}"))
}

#[cold]
pub(super) fn refuse<T>(message: String) -> Checked<T> {
    Err(Box::new(Refusal::Mismatch(message, Vec::new())))
}

/// Notes, of a part that does not fit, which part it is.
#[inline]
pub(super) fn within<T>(mut checked: Checked<T>, step: impl FnOnce() -> String) -> Checked<T> {
    if let Err(refusal) = &mut checked
        && let Refusal::Mismatch(_, way) = &mut **refusal
        && way.len() <= SHOWN_STEPS
    {
        way.push(if way.len() < SHOWN_STEPS { step() } else { "…".into() });
    }
    checked
}

impl Refusal {
    pub(super) fn into_fault(self, subject: &str) -> Fault {
        let (problem, way) = match self {
            Self::Fault(fault) => return fault,
            Self::Mismatch(problem, way) => (problem, way),
        };
        let mut message = subject.to_owned();
        if !way.is_empty() {
            let way = String::from_iter(way.into_iter().rev());
            _ = write!(message, ", field {}", quoted(way.trim_start_matches('.')));
        }
        Fault::new(codes::TYPE_MISMATCH, format!("{message}: {problem}"))
    }
}

impl From<Fault> for Box<Refusal> {
    #[cold]
    fn from(fault: Fault) -> Self {
        Box::new(Refusal::Fault(fault))
    }
}
