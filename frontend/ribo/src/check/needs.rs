//! There are no traits, so what a generic function needs of its type parameters is inferred: from
//! what its body does, and from what the functions that it calls need in turn. Each need is then
//! checked wherever a real type is supplied.

use foldhash::HashSet;

use super::Checker;
use super::globals::{Use, Uses};
use super::scope::prompt;
use crate::arena::Id;
use crate::hir::{AdtId, DefinitionId, Need, Origin, Program};
use crate::reporter::Span;
use crate::types::{Head, Ty};

/// A use of a value that its type must allow.
pub struct Requirement {
    pub need: Need,
    pub ty: Ty,
    pub span: Span,
    /// The definition whose type parameters `ty` may mention.
    pub owner: Option<DefinitionId>,
}

impl Checker<'_> {
    pub(super) fn check_needs(&mut self, uses: &Uses) {
        let floats = Holders::of(Head::Float, &self.program);
        let functions = Holders::of(Head::Function, &self.program);

        // Each requirement, with the function that it was passed up from.
        let mut pending: Vec<_> = self.requirements.drain(..).map(|each| (each, None)).collect();
        let pass_up = |callee, position: usize, need| {
            uses.of_definition(callee).iter().map(move |Use { user, type_args, span, .. }| {
                let (ty, owner) = (type_args[position], Some(*user));
                (Requirement { need, ty, span: *span, owner }, Some(callee))
            })
        };
        for callee in self.program.definitions.ids() {
            for (position, generic) in self.program.definitions[callee].generics.iter().enumerate()
            {
                pending
                    .extend(generic.needs.iter().flat_map(|&need| pass_up(callee, position, need)));
            }
        }

        let mut reported = HashSet::default();
        while let Some((requirement, callee)) = pending.pop() {
            let Requirement { need, ty, span, owner } = requirement;
            let (types, head) = (&self.program.types, self.program.types.head(ty));
            let is_allowed = match need {
                Need::Show | Need::Glimpse => true,
                Need::Equal | Need::Data => !functions.contains(ty, &self.program),
                Need::Key => {
                    !functions.contains(ty, &self.program) && !floats.contains(ty, &self.program)
                }
                Need::Sum => head.is_number(),
                Need::Order => {
                    let in_library =
                        |owner| self.program.definitions[owner].origin == Origin::Library;
                    head.is_ordered() || owner.is_some_and(|owner: DefinitionId| in_library(owner))
                }
            };
            if !is_allowed && !types.has_error(ty) {
                // One bad type is one mistake, however often a function uses it.
                if reported.insert((need, ty, owner)) {
                    self.report_need(need, ty, span, callee);
                }
            } else if let Some(owner) = owner.filter(|_| types.has_params(ty)) {
                let generics = &mut self.program.definitions[owner].generics;
                types.each_head(ty, &mut |head| {
                    let Head::Param(position, _) = head else { return };
                    let needs = &mut generics[position as usize].needs;
                    if let Err(place) = needs.binary_search(&need) {
                        needs.insert(place, need);
                        pending.extend(pass_up(owner, position as usize, need));
                    }
                });
            }
        }
    }

    fn report_need(&mut self, need: Need, ty: Ty, span: Span, callee: Option<DefinitionId>) {
        // What is typed at a prompt is in no module's file.
        let module = self.modules.ids().find(|&id| self.modules[id].file == span.file);
        self.viewpoint = module.unwrap_or_else(prompt);
        let ty = self.describe(ty);
        let (message, rule) = match need {
            Need::Equal => {
                (format!("values of type {ty} cannot be compared"), "functions have no equality")
            }
            Need::Key => (
                format!("{ty} cannot be the key of a dict"),
                "a key may hold no floats or functions",
            ),
            Need::Data => (
                format!("values of type {ty} cannot enter or leave a program"),
                "functions are not data",
            ),
            Need::Order => {
                (format!("values of type {ty} have no order"), "only numbers and texts are ordered")
            }
            Need::Sum => (format!("values of type {ty} cannot be summed"), "only numbers can"),
            Need::Show | Need::Glimpse => return,
        };
        let label = callee.map(|callee| {
            format!("{} needs that", self.quote(self.program.definitions[callee].name.symbol))
        });
        self.reporter.error(span, message).label(label.unwrap_or_default()).note(rule);
    }
}

/// The structs and enums whose own declarations lead, however indirectly, to one head.
pub struct Holders {
    head: Head,
    adts: HashSet<AdtId>,
}

impl Holders {
    pub fn of(head: Head, program: &Program) -> Self {
        let mut mentioned_by = vec![Vec::new(); program.adts.len()];
        let mut pending = Vec::new();
        for adt in program.adts.ids() {
            for part in program.adts[adt].parts() {
                program.types.each_head(part, &mut |found| match found {
                    Head::Adt(inner) => mentioned_by[inner.index()].push(adt),
                    _ => pending.extend((found == head).then_some(adt)),
                });
            }
        }
        let mut adts = HashSet::default();
        while let Some(adt) = pending.pop() {
            if adts.insert(adt) {
                pending.append(&mut mentioned_by[adt.index()]);
            }
        }
        Self { head, adts }
    }

    /// Whether a value of `ty` can hold something of that head.
    pub fn contains(&self, ty: Ty, program: &Program) -> bool {
        program.types.any_head(ty, |head| {
            head == self.head || matches!(head, Head::Adt(adt) if self.adts.contains(&adt))
        })
    }
}
