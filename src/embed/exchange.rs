//! The host's side of a call: its arguments on their way in, and its result on its way out.

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::{count, quoted};
use serde::de::DeserializeSeed;

use super::Arguments;
use super::arguments::{Passing, Wanted};
use crate::data::{ConvertError, View, from_view_seed};
use crate::{Error, Report};

/// A host's serde impls may use thread-locals, so they get frames of their own, which are not on
/// the stack while the call is paused.
pub(super) trait Exchange: Send {
    /// `name` is the function's.
    fn pass(&mut self, name: &str, passing: &mut Passing<'_>) -> Result<(), Error>;

    fn pull(&mut self, position: usize, wanted: &mut Wanted<'_>);

    fn receive(&mut self, result: View<'_>) -> Result<(), ConvertError>;
}

pub(super) struct Typed<A, S, R> {
    arguments: A,
    seed: Option<S>,
    result: Option<R>,
}

impl<A, S, R> Typed<A, S, R> {
    #[inline]
    pub fn new(arguments: A, seed: S) -> Self {
        Self { arguments, seed: Some(seed), result: None }
    }

    /// Puts the result into the report of its call.
    #[inline]
    pub fn finish(self, Report { result, stats }: Report) -> Report<R> {
        Report { result: result.map(|()| self.result.expect("a success gives a result")), stats }
    }
}

impl<A, S, R> Exchange for Typed<A, S, R>
where
    A: Arguments,
    S: for<'de> DeserializeSeed<'de, Value = R> + Send,
    R: Send,
{
    #[inline(never)]
    fn pass(&mut self, name: &str, passing: &mut Passing<'_>) -> Result<(), Error> {
        match (passing.signature.parameters.len(), self.arguments.count()) {
            (takes, given) if takes == given => self.arguments.pass(passing),
            (takes, given) => Err(wrong_count(name, takes, given)),
        }
    }

    #[inline(never)]
    fn pull(&mut self, position: usize, wanted: &mut Wanted<'_>) {
        self.arguments.pull(position, wanted);
    }

    #[inline(never)]
    fn receive(&mut self, result: View<'_>) -> Result<(), ConvertError> {
        let seed = self.seed.take().expect("a result is received once");
        self.result = Some(from_view_seed(result, seed)?);
        Ok(())
    }
}

#[cold]
fn wrong_count(name: &str, takes: usize, given: usize) -> Error {
    let takes = count(takes, "argument");
    let error = Diagnostic::error(format!("{} takes {takes}, but is given {given}", quoted(name)));
    error.with_help("pass `()` for none, a reference for one, and a tuple for several").into()
}
