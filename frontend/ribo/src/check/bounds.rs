//! Bound inference: which operations each type parameter must support.
//!
//! The language has no traits, so a generic function's bounds are inferred from what its body does,
//! and from the bounds of the functions that it calls. Each use of a value leaves an [`Obligation`].
//! One on a concrete type is checked, and one on a type parameter becomes a bound, which leaves new
//! obligations at every call. A work list runs this to a fixed point.
//!
//! ```text
//! fn same<T>(a: T, b: T) -> Bool { a == b }      T: Equal, for the `==`
//! fn twice<U>(x: U) -> Bool { same([x], [x]) }   U: Equal, since [U] is passed for T
//! twice(|n: Int| n)                              an error: functions have no equality
//! ```

use cranelift_entity::EntityRef;
use foldhash::HashSet;
use ribo_diagnostics::Code;

use super::Checker;
use super::globals::{Use, Uses};
use crate::hir::{AdtId, Bound, DefinitionId, Program, REGEX};
use crate::reporter::Span;
use crate::types::{Head, Ty};

/// A bound that a type must meet, for the use of a value at `span`.
pub struct Obligation {
    pub bound: Bound,
    pub ty: Ty,
    pub span: Span,
    /// The definition whose type parameters `ty` may mention.
    pub owner: Option<DefinitionId>,
}

impl Checker<'_> {
    pub(super) fn check_bounds(&mut self, uses: &Uses) {
        use Head::{Dict, Float, Function, Heap, Set, Stream};
        let [no_data, no_keys, unordered] = [
            &[Function, Heap, Stream][..],
            &[Function, Heap, Stream, Set, Float],
            &[Function, Heap, Stream, Set, Dict, Head::Adt(REGEX)],
        ]
        .map(|heads| TypesContaining::of(heads, &self.program));

        // Each obligation, with the callee whose bound caused it.
        let mut pending: Vec<_> = self.obligations.drain(..).map(|each| (each, None)).collect();
        let budget = self.reporter.budget().clone();
        let pass_up = |callee, position: usize, bound| {
            budget.allocate(2 * size_of::<Obligation>() * uses.of_definition(callee).len());
            let affordable = if budget.is_exhausted() { &[] } else { uses.of_definition(callee) };
            affordable.iter().map(move |Use { user, type_args, span, .. }| {
                let (ty, owner) = (type_args[position], Some(*user));
                (Obligation { bound, ty, span: *span, owner }, Some(callee))
            })
        };
        for callee in self.program.definitions.keys() {
            for (position, generic) in self.program.definitions[callee].generics.iter().enumerate()
            {
                pending.extend(
                    generic.bounds.iter().flat_map(|&bound| pass_up(callee, position, bound)),
                );
            }
        }

        let mut reported = HashSet::default();
        while let Some((obligation, callee)) = pending.pop()
            && !budget.is_exhausted()
        {
            let Obligation { bound, ty, span, owner } = obligation;
            self.reporter.blame(span);
            let (types, head) = (&self.program.types, self.program.types.head(ty));
            let is_bare = matches!(head, Head::Param(..));
            let bound = if bound == Bound::Less && !is_bare { Bound::Order } else { bound };
            let is_allowed = match bound {
                Bound::Show | Bound::ShowPrefix => head != Stream,
                Bound::Equal | Bound::Data => !no_data.contains(ty, &self.program),
                Bound::Key => !no_keys.contains(ty, &self.program),
                Bound::Sum => head.has_arithmetic(),
                Bound::Json => {
                    !no_data.contains(ty, &self.program) && (is_bare || !types.has_params(ty))
                }
                Bound::Less | Bound::Order => !unordered.contains(ty, &self.program),
            };
            if !is_allowed && !types.has_error(ty) {
                // One bad type is one mistake, however often a function uses it.
                if reported.insert((bound, ty, owner)) {
                    self.report_unmet_bound(bound, ty, span, callee);
                }
            } else if let Some(owner) = owner.filter(|_| types.has_params(ty)) {
                let generics = &mut self.program.definitions[owner].generics;
                types.each_head(ty, &mut |head| {
                    let Head::Param(position, _) = head else { return };
                    let bounds = &mut generics[position as usize].bounds;
                    if let Err(place) = bounds.binary_search(&bound) {
                        bounds.insert(place, bound);
                        pending.extend(pass_up(owner, position as usize, bound));
                    }
                });
            }
        }
    }

    fn report_unmet_bound(
        &mut self,
        bound: Bound,
        ty: Ty,
        span: Span,
        callee: Option<DefinitionId>,
    ) {
        let is_stream = self.program.types.head(ty) == Head::Stream;
        // A stream that is passed for a type parameter has been refused already.
        if is_stream && callee.is_some() && bound != Bound::Sum {
            return;
        }
        let ty = self.describe_at(ty, span);
        let (message, rule) = match bound {
            _ if is_stream => (
                format!("{ty} is not data, and cannot be shown, compared or stored"),
                "`collect()` makes an array of it",
            ),
            Bound::Equal => (
                format!("values of type {ty} cannot be compared"),
                "functions and heaps have no equality",
            ),
            Bound::Key => (
                format!("{ty} cannot be the key of a dict, nor be in a set"),
                "a key may hold no floats, functions, sets or heaps",
            ),
            Bound::Data => (
                format!("values of type {ty} cannot enter or leave a program"),
                "functions and heaps are not data",
            ),
            Bound::Less | Bound::Order => (
                format!("values of type {ty} have no order"),
                "functions, dicts, sets, heaps, `Json` and `Regex` have none",
            ),
            Bound::Json => (
                format!("values of type {ty} cannot be turned into JSON or read from it"),
                "functions and heaps are not data, and a type parameter must be the whole type",
            ),
            Bound::Sum => (format!("values of type {ty} cannot be summed"), "only numbers can"),
            Bound::Show | Bound::ShowPrefix => return,
        };
        let label = callee.map(|callee| {
            format!("{} needs that", self.quote(self.program.definitions[callee].name.symbol))
        });
        self.reporter
            .error(Code::UnsupportedType, span, message)
            .label(label.unwrap_or_default())
            .note(rule);
    }
}

/// The structs and enums that can contain a value of some heads, such as `Float`, at any depth.
pub struct TypesContaining {
    heads: &'static [Head],
    adts: HashSet<AdtId>,
}

impl TypesContaining {
    pub fn of(heads: &'static [Head], program: &Program) -> Self {
        let mut mentioned_by = vec![Vec::new(); program.adts.len()];
        let mut pending = Vec::new();
        for adt in program.adts.keys() {
            for part in program.adts[adt].parts() {
                program.types.each_head(part, &mut |found| match found {
                    Head::Adt(inner) if !heads.contains(&found) => {
                        mentioned_by[inner.index()].push(adt)
                    }
                    _ => pending.extend(heads.contains(&found).then_some(adt)),
                });
            }
        }
        let mut adts = HashSet::default();
        while let Some(adt) = pending.pop() {
            if adts.insert(adt) {
                pending.append(&mut mentioned_by[adt.index()]);
            }
        }
        Self { heads, adts }
    }

    /// Whether a value of `ty` can hold something of those heads.
    pub fn contains(&self, ty: Ty, program: &Program) -> bool {
        program.types.any_head(ty, |head| {
            self.heads.contains(&head) || matches!(head, Head::Adt(adt) if self.adts.contains(&adt))
        })
    }
}
