//! The hook through which another tier takes calls over from the interpreter.

use crate::Evaluation;
use crate::code::FuncId;
use crate::fault::Result;
use crate::value::Value;

/// Decides, at each call that the interpreter makes, whether something else runs it.
pub trait Tiering {
    /// The call's outcome, having taken the arguments, or `None` to interpret it.
    fn intercept(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        call: Call<'_>,
    ) -> Option<Result<Value>>;

    /// Ends a call that `intercept` left to the interpreter, when the meter shows `steps`.
    #[inline]
    fn leave(&mut self, _function: FuncId, _steps: u64, _by_tail_call: bool) {}

    /// So many steps were charged for a memoized constant, and not interpreted.
    #[inline]
    fn pass_over(&mut self, _steps: u64) {}

    /// Whether any call may be intercepted. If so, the loops of builtins make calls too.
    fn may_intercept(&self) -> bool {
        true
    }

    /// Whether to continue on a stack of [`crate::limits::STACK_BYTES`], so that native code need not
    /// switch to one.
    #[inline]
    fn wants_stack(&mut self) -> bool {
        false
    }
}

pub struct Call<'a> {
    pub function: FuncId,
    /// The function that was being interpreted, if the host did not make the call.
    pub caller: Option<FuncId>,
    /// The captures, then the arguments.
    pub args: &'a mut [Value],
    /// The levels that the depth limit leaves below the function's body.
    pub depth: i64,
    /// Whether a builtin further out would contain a failure, and so let the evaluation go on.
    pub is_caught: bool,
}

/// Interprets everything.
impl Tiering for () {
    #[inline]
    fn intercept(&mut self, _: &mut Evaluation<'_>, _: Call<'_>) -> Option<Result<Value>> {
        None
    }

    fn may_intercept(&self) -> bool {
        false
    }
}
