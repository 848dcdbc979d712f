//! Loop lowering: `loop`, and `for` as a counted loop with an induction variable.
//!
//! ```text
//!                             header(i):
//! for x in a { f(x) }   =>      if i < length(a) then f(a[i]); jump header(i + 1)
//!                               else jump end
//! ```

use ribo_ir::{Arithmetic, Comparison, Data, Numeric};
use ribo_library::Library;

use super::flow::Join;
use super::locals::Slot;
use super::sequence::Sequence;
use super::{Builder, Flow};
use crate::graph::{Op, Value};
use crate::primitives::call;
use crate::syntax::{PatternKind, Source};
use crate::{Expr, Label, Pattern};

impl<'m> Builder<'_, 'm> {
    pub(super) fn loop_(&mut self, label: Label, body: &'m Expr) -> Flow<Value> {
        let carried = self.carried_by(body)?;
        self.scope(|builder, end| {
            let iteration = |builder: &mut Self| {
                builder.scope(|builder, next| {
                    builder.labelled(label, end, Some(next), body).map(|_| builder.unit)
                })
            };
            match builder.repeat(&carried, |builder| iteration(builder).map(drop))? {}
        })
    }

    pub(super) fn for_(
        &mut self,
        label: Label,
        pattern: &'m Pattern,
        source: &'m Source,
        body: &'m Expr,
    ) -> Flow<Value> {
        let sequence = match source {
            Source::Array(array) => self.sequence(array)?,
            Source::Range(range) => self.range(range)?,
        };
        let counter = match (&sequence, &*pattern.0) {
            (Sequence::Range { .. }, PatternKind::Bind(local)) => {
                self.analyses.module.local_name(*local)
            }
            _ => "i",
        };
        let carried = self.carried_by(body)?;
        self.count_through(&sequence, counter, carried, |builder, element, end, next| {
            builder.bind(pattern, element)?;
            builder.labelled(label, end, Some(next), body).map(drop)
        })
    }

    /// Builds `body` with an element and the joins for `break` and `continue`. The loop has a single
    /// back edge, so the counter is a plain induction variable.
    pub(super) fn count_through(
        &mut self,
        sequence: &Sequence,
        counter: &'m str,
        mut carried: Vec<Slot>,
        body: impl FnOnce(&mut Self, Value, Join, Join) -> Flow<()>,
    ) -> Flow<Value> {
        self.scope(|builder, end| {
            let (start, last) = builder.enter(sequence, end)?;
            let slot = builder.variable(counter, start);
            carried.insert(0, slot);
            let cursors = sequence.cursors();
            carried.extend(cursors.iter().map(|&(_, offset)| offset));
            let iteration = |builder: &mut Self| {
                let index = builder.read(slot);
                match *sequence {
                    Sequence::Range { .. } if last.is_some() => {}
                    Sequence::Range { to, inclusive, of, .. } => {
                        let order = if inclusive { Comparison::Lte } else { Comparison::Lt };
                        builder.require_order(order, of, [index, to], end)?;
                    }
                    _ => builder.lengths(sequence).into_iter().try_for_each(|length| {
                        builder.require_order(Comparison::Lt, Numeric::Int, [index, length], end)
                    })?,
                }
                for &(text, offset) in &cursors {
                    let ends =
                        [builder.read(offset), builder.emit(call(Library::TextLen), &[text])];
                    builder.require_order(Comparison::Lt, Numeric::Int, ends, end)?;
                }
                let element = builder.element(sequence, index)?;
                builder.scope(|builder, next| {
                    body(builder, element, end, next).map(|()| builder.unit)
                })?;
                if let Some((last, of)) = last {
                    builder.require_order(Comparison::Lt, of, [index, last], end)?;
                }
                let one = builder.int(1);
                let next =
                    builder.emit(Op::Arithmetic(Arithmetic::Add, Numeric::Int), &[index, one]);
                builder.write(slot, next);
                Ok(())
            };
            match builder.repeat(&carried, iteration)? {}
        })
    }

    /// Gives the first count. If the last one may be the largest integer, counting past it would
    /// wrap; then this gives it too, and the loop must test at the end of an iteration.
    fn enter(&mut self, sequence: &Sequence, end: Join) -> Flow<(Value, Option<(Value, Numeric)>)> {
        match *sequence {
            Sequence::Array(array) => {
                self.graph.suggest(array, Some("items"));
                Ok((self.int(0), None))
            }
            Sequence::Range { from, to, inclusive, of } => {
                self.graph.suggest(to, Some("end"));
                let last = self.graph.as_literal(to).and_then(Data::as_int);
                let has_room = last.is_some_and(|last| (0..i64::MAX).contains(&last));
                if !inclusive || has_room {
                    return Ok((from, None));
                }
                self.require_order(Comparison::Lte, of, [from, to], end)?;
                Ok((from, Some((to, of))))
            }
            _ => Ok((self.int(0), None)),
        }
    }

    fn require_order(
        &mut self,
        order: Comparison,
        of: Numeric,
        operands: [Value; 2],
        otherwise: Join,
    ) -> Flow<()> {
        let holds = self.emit(Op::Compare(order, Some(of)), &operands);
        self.require(holds, otherwise)
    }

    fn carried_by(&mut self, body: &Expr) -> Flow<Vec<Slot>> {
        let assigned = self.analyses.assigned_in(body, &mut self.growth);
        self.check_size()?;
        Ok(assigned.iter().filter_map(|&local| self.own_slot(local)).collect())
    }
}
