//! Gives a script the items of the iterators that were passed for its streams.

use std::panic::{self, AssertUnwindSafe};

use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::convert::TyKind;
use ribo_engine::runtime::value::Value;
use ribo_engine::runtime::{Result, Streams, limits};
use ribo_engine::{Entry, Fault, Session, codes};
use ribo_ir::program::Type;

use super::arguments::{Passing, Wanted, refused};
use crate::Error;
use crate::data::Ty;

type Pull<'a> = &'a mut dyn FnMut(usize, &mut Wanted<'_>);

pub(super) struct Iterators<'a> {
    passing: &'a Passing<'a>,
    pull: Pull<'a>,
    /// For each parameter how many items it has had, or `None` after the last.
    counts: Vec<Option<usize>>,
    refusal: &'a mut Option<Error>,
}

impl Iterators<'_> {
    /// If an item does not fit its type, the call fails and `refusal` says why.
    #[inline(never)]
    pub fn run(
        session: &mut Session<'_, '_>,
        entry: &Entry,
        passing: &mut Passing<'_>,
        pull: Pull<'_>,
        refusal: &mut Option<Error>,
    ) -> Result<Value> {
        let values = std::mem::take(&mut passing.values).into_vec();
        let counts = vec![Some(0); values.len()];
        session.run_streaming(entry, values, &mut Iterators { passing, pull, counts, refusal })
    }

    fn element<'s>(passing: &Passing<'s>, parameter: usize) -> Option<Ty<'s>> {
        let (_, Type::Stream(_)) = passing.signature.parameters.get(parameter)? else {
            return None;
        };
        let array = passing.schema.parameter(parameter);
        if let TyKind::Array(element) = *array.kind { Some(array.part(element)) } else { None }
    }
}

impl Streams for Iterators<'_> {
    fn element_type(&self, parameter: usize) -> Option<Ty<'_>> {
        Self::element(self.passing, parameter)
    }

    fn next(&mut self, parameter: usize) -> Result<Option<Value>> {
        let Some((ty, index)) = Self::element(self.passing, parameter).zip(self.counts[parameter])
        else {
            return Ok(None);
        };
        // As a handler may, an iterator may take any time or stack, and may panic under native code.
        limits::check_deadline()?;
        let mut wanted = Wanted { ty, item: None };
        let pull = || ribo_stack::with_room(512 << 10, || (self.pull)(parameter, &mut wanted));
        limits::pinned(|| panic::catch_unwind(AssertUnwindSafe(pull))).map_err(|_| {
            let name = quoted(&self.passing.signature.parameters[parameter].0);
            Fault::fatal(codes::FAILED, format!("the iterator for {name} panicked"))
        })?;
        self.counts[parameter] = wanted.item.is_some().then_some(index + 1);
        wanted.item.transpose().map_err(|error| {
            match refused(self.passing.signature, parameter, error.in_element(index)) {
                Error::Failed(failure) => failure.fault,
                refusal => {
                    *self.refusal = Some(refusal);
                    Fault::fatal(codes::TYPE_MISMATCH, "an item does not fit its type")
                }
            }
        })
    }
}
