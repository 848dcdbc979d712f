//! Failures: what stops an evaluation, or is contained as an error value.

use std::borrow::Cow;
use std::collections::TryReserveError;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub type Result<T> = std::result::Result<T, Fault>;

/// A failure on its way out. It is one word, so that a `Result` stays in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    code: Cow<'static, str>,
    message: String,
    trace: Vec<Site>,
    trace_is_cut: bool,
    containable: bool,
}

/// A node of a program: its pre-order position in the expression bound at `path`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// Empty for the root expression, and for one that no path names.
    pub path: Arc<str>,
    pub occurrence: u64,
}

/// The error codes that the runtime raises itself.
pub mod codes {
    pub const AMBIGUOUS_RESOURCE: &str = "ambiguous_resource";
    pub const BUDGET_EXHAUSTED: &str = "budget_exhausted";
    pub const CASCADE_LIMIT: &str = "cascade_limit";
    pub const CAST_OUT_OF_RANGE: &str = "cast_out_of_range";
    pub const COUNT_OUT_OF_RANGE: &str = "count_out_of_range";
    pub const DEPTH_EXCEEDED: &str = "depth_exceeded";
    pub const DIVISION_BY_ZERO: &str = "division_by_zero";
    pub const FAILED: &str = "failed";
    pub const HASH_MISMATCH: &str = "hash_mismatch";
    pub const INDEX_OUT_OF_RANGE: &str = "index_out_of_range";
    pub const INTERNAL_ERROR: &str = "internal_error";
    pub const INTERRUPTED: &str = "interrupted";
    pub const INVALID_EXPRESSION: &str = "invalid_expression";
    pub const MEMORY_EXHAUSTED: &str = "memory_exhausted";
    pub const MISSING_ARGUMENT: &str = "missing_argument";
    pub const NO_AUTHORIZATION_PATH: &str = "no_authorization_path";
    pub const NOT_FOUND: &str = "not_found";
    pub const OVERFLOW: &str = ribo_ir::checked::OVERFLOW;
    pub const PERMISSION_DENIED: &str = "permission_denied";
    pub const SCOPE_UNREACHABLE: &str = "scope_unreachable";
    pub const STORE_ERROR: &str = "store_error";
    pub const TIMEOUT: &str = "timeout";
    pub const TYPE_MISMATCH: &str = "type_mismatch";
    pub const UNKNOWN_TYPE: &str = "unknown_type";
}

impl Fault {
    /// The most sites that a trace keeps.
    pub const MAX_TRACE: usize = 64;

    #[cold]
    pub fn new(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        use codes::{BUDGET_EXHAUSTED, CASCADE_LIMIT, MEMORY_EXHAUSTED, TIMEOUT};
        let code = code.into();
        let containable =
            !matches!(&*code, BUDGET_EXHAUSTED | CASCADE_LIMIT | MEMORY_EXHAUSTED | TIMEOUT);
        let message = message.into();
        Self(Box::new(Details {
            code,
            message,
            trace: Vec::new(),
            trace_is_cut: false,
            containable,
        }))
    }

    /// A failure of the machinery rather than of the program, which no builtin may contain.
    #[cold]
    pub fn fatal(code: &'static str, message: impl Into<String>) -> Self {
        let mut fault = Self::new(code, message);
        fault.0.containable = false;
        fault
    }

    #[cold]
    pub fn full_stack() -> Self {
        Self::fatal(codes::DEPTH_EXCEEDED, "the calls are nested too deeply: the stack is full")
    }

    #[cold]
    pub fn timeout() -> Self {
        Self::new(codes::TIMEOUT, "the program ran past its time limit")
    }

    #[cold]
    pub fn out_of_memory(limit: usize) -> Self {
        let message = format!("the program needs more than its {limit} bytes of memory");
        Self::new(codes::MEMORY_EXHAUSTED, message)
    }

    #[cold]
    pub fn out_of_system_memory() -> Self {
        Self::new(codes::MEMORY_EXHAUSTED, "the system has no more memory")
    }

    #[cold]
    pub fn too_deep() -> Self {
        Self::new(codes::DEPTH_EXCEEDED, "the evaluation is nested deeper than the depth limit")
    }

    #[cold]
    pub fn interrupted() -> Self {
        Self::fatal(codes::INTERRUPTED, "the evaluation was interrupted")
    }

    #[cold]
    pub fn no_handler(path: &str) -> Self {
        Self::new(codes::NOT_FOUND, format!("there is no handler at {}", quoted(path)))
    }

    #[cold]
    pub fn no_operation(path: &str, operation: &str) -> Self {
        let [path, operation] = [path, operation].map(quoted);
        let message = format!("the handler at {path} has no operation {operation}");
        Self::new(codes::INVALID_EXPRESSION, message)
    }

    /// For an access to `path` that a capability does not cover.
    #[cold]
    pub fn uncovered(access: impl fmt::Display, path: &str) -> Self {
        let message = format!("the capability does not let the program {access} {}", quoted(path));
        Self::new(codes::PERMISSION_DENIED, message)
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The failing node, then the calls that led to it, innermost first.
    pub fn trace(&self) -> &[Site] {
        &self.0.trace
    }

    /// Whether outer calls were left out of [`Fault::trace`].
    pub fn trace_is_cut(&self) -> bool {
        self.0.trace_is_cut
    }

    pub fn is_containable(&self) -> bool {
        self.0.containable
    }

    /// For a failure of another program, whose sites mean nothing in this one.
    #[must_use]
    pub fn without_trace(mut self) -> Self {
        (self.0.trace, self.0.trace_is_cut) = (Vec::new(), false);
        self
    }

    pub fn passed_through(&mut self, site: &Site) {
        if self.0.trace.len() < Self::MAX_TRACE {
            self.0.trace.push(site.clone());
        } else {
            self.0.trace_is_cut = true;
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.message())
    }
}

impl std::error::Error for Fault {}

impl From<TryReserveError> for Fault {
    fn from(_: TryReserveError) -> Self {
        Self::out_of_system_memory()
    }
}

impl From<ribo_ir::StoreError> for Fault {
    fn from(error: ribo_ir::StoreError) -> Self {
        match error {
            ribo_ir::StoreError::Denied(path) => Self::uncovered("write", &path),
            error => Self::fatal(codes::STORE_ERROR, error.to_string()),
        }
    }
}

/// Quotes a program's own text for a message, cut so that messages stay short.
pub fn quoted(text: &str) -> String {
    format!("`{}`", cut(text, 80))
}

/// The first characters of a text, and an ellipsis if it has more.
pub(crate) fn cut(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
