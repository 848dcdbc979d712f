//! The streams that a host passes to a call, and the one that it takes from it.

use std::ops::Range;
use std::rc::Rc;

use super::Evaluation;
use crate::convert::{Schema, Ty};
use crate::fault::Result;
use crate::limits::Meter;
use crate::value::{Kind, Value};

/// A stream parameter is given an array, which this may continue. Likewise a stream that is returned
/// is the array of the elements that this did not take.
pub trait Streams {
    /// The type of what [`Streams::next`] gives. `None` if it has nothing for that parameter.
    fn element_type(&self, parameter: usize) -> Option<Ty<'_>>;

    /// The converter must have made the element, since native code relies on its type.
    fn next(&mut self, parameter: usize) -> Result<Option<Value>>;

    /// A shortcut for [`Streams::next`]: if the next element is at hand, appends its
    /// [leaves](Ty::spread) and says so.
    fn next_leaves(&mut self, _parameter: usize, _leaves: &mut Vec<Value>) -> Result<bool> {
        Ok(false)
    }

    /// A shortcut for a search: where the groups of the pattern's first match lie, if `text` is the
    /// latest element of a stream and another thread has searched it.
    fn searched_ahead(&mut self, _pattern: &str, _text: &str) -> Option<&[Range<usize>]> {
        None
    }

    /// Tells whether it took this element of the result.
    fn write(&mut self, _element: &Value) -> Result<bool> {
        Ok(false)
    }
}

pub(crate) struct Attached<'a> {
    pub host: &'a mut dyn Streams,
    /// For each parameter that has been read, the descriptor that was found to match, and its types.
    pub checked: Vec<(usize, u64, Rc<Schema>)>,
}

impl Attached<'_> {
    /// The types of `descriptor`, if it has been found to match the parameter.
    #[inline]
    pub fn checked_schema(&self, parameter: usize, descriptor: &Value) -> Option<&Rc<Schema>> {
        let is_it = |it: &&(usize, u64, _)| (it.0, it.1) == (parameter, descriptor.bits());
        self.checked.iter().find(is_it).filter(|_| descriptor.kind() == Kind::Map).map(|it| &it.2)
    }
}

impl Evaluation<'_> {
    /// Goes on with this evaluation in `run`, where `streams` answers `ribo/stream`.
    pub fn with_streams<T>(
        &mut self,
        streams: &mut dyn Streams,
        run: impl FnOnce(&mut Evaluation<'_>) -> T,
    ) -> T {
        let mut inner = Evaluation {
            code: self.code,
            host: self.host,
            meter: std::mem::replace(&mut self.meter, Meter::new(None)),
            found: self.found.take(),
            streams: Some(Attached { host: streams, checked: Vec::new() }),
            resolved: None,
            ..*self
        };
        let result = run(&mut inner);
        (self.meter, self.found) = (inner.meter, inner.found);
        (self.has_looked_outside, self.lines) = (inner.has_looked_outside, inner.lines);
        result
    }
}
