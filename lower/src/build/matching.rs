//! Match compilation, to a backtracking automaton (Augustsson, "Compiling Pattern Matching", 1985).
//!
//! Neighbouring rows that test the same value share one chain of comparisons, which makes the usual
//! match a decision tree. Where they do not, a failed test jumps to the rows that follow. So every
//! pattern and every arm is built once, where a pure decision tree can be exponential.
//!
//! ```text
//! match v {                     if v.tag == "Some" then
//!     Some(0) => a,                 if v.0 == 0 then a else b(v.0)
//!     Some(n) => b(n),    =>    else c
//!     None => c,
//! }
//! ```
//!
//! Invariant: the scrutinee is evaluated once, and a payload is read only after the test of its tag.

use foldhash::HashMap;
use indexmap::IndexMap;
use ribo_ir::Data;
use ribo_library::Library;
use ribo_stack::recurse;

use super::flow::Join;
use super::locals::Slot;
use super::scrutinees::Scrutinee;
use super::{Builder, Diverges, Flow};
use crate::graph::{Op, Value};
use crate::primitives;
use crate::syntax::{Part, PatternKind, Test};
use crate::{Arm, Expr, Local, Pattern, Problem, Variant};

/// A guard is built once for each way in which its pattern can bind.
const MAX_GUARD_COPIES: usize = 256;

/// An arm, or an alternative of one, that has matched so far.
#[derive(Clone)]
struct Row<'r, 'm> {
    pending: Vec<(Scrutinee, &'m Pattern)>,
    bindings: Vec<(Local, Scrutinee)>,
    guard: Option<&'m Expr>,
    guard_copies: usize,
    action: Action<'r, 'm>,
    then: Join,
}

#[derive(Clone, Copy)]
enum Action<'r, 'm> {
    Run(&'m Expr),
    /// Returns the value from the function.
    Return(&'m Expr),
    /// Hands the bindings to the code that all alternatives share.
    Report(&'r HashMap<Local, Slot>),
}

/// The projections made at one point of a match.
type Parts<'m> = HashMap<(Scrutinee, &'m Part), Scrutinee>;

impl<'m> Builder<'_, 'm> {
    pub(super) fn match_(&mut self, scrutinee: &'m Expr, arms: &'m [Arm]) -> Flow<Value> {
        self.choose_arm(scrutinee, arms, Action::Run)
    }

    pub(super) fn return_each_arm(&mut self, scrutinee: &'m Expr, arms: &'m [Arm]) -> Diverges {
        let value = self.choose_arm(scrutinee, arms, Action::Return)?;
        self.return_(value)
    }

    pub(super) fn let_else(
        &mut self,
        pattern: &'m Pattern,
        value: &'m Expr,
        otherwise: &'m Expr,
    ) -> Flow<()> {
        let subject = self.subject_for(value, [pattern])?;
        let bound = self.binding(pattern.locals(), |builder, action, then| {
            builder.scope(|builder, mismatch| {
                let (pending, bindings) = (vec![(subject, pattern)], Vec::new());
                let row = Row { pending, bindings, guard: None, guard_copies: 1, action, then };
                match builder.match_rows(vec![row], Some(mismatch))? {}
            })?;
            builder.value(otherwise)?;
            builder.fail_match(None)
        })?;
        self.declare_all(&bound)
    }

    /// An `Option` is left unbuilt only for patterns that merely test it.
    fn subject_for(
        &mut self,
        value: &'m Expr,
        patterns: impl IntoIterator<Item = &'m Pattern>,
    ) -> Flow<Scrutinee> {
        let subject = self.subject(value)?;
        let only_tests =
            |it: &Pattern| matches!(*it.0, PatternKind::Wildcard | PatternKind::Case(..));
        if patterns.into_iter().all(only_tests) {
            Ok(subject)
        } else {
            self.materialise(subject).map(Scrutinee::Value)
        }
    }

    fn choose_arm(
        &mut self,
        scrutinee: &'m Expr,
        arms: &'m [Arm],
        action: fn(&'m Expr) -> Action<'m, 'm>,
    ) -> Flow<Value> {
        let subject = self.subject_for(scrutinee, arms.iter().map(|arm| &arm.pattern))?;
        self.scope(|builder, end| {
            let rows = arms.iter().map(|arm| Row {
                pending: vec![(subject, &arm.pattern)],
                bindings: Vec::new(),
                guard: arm.guard.as_ref(),
                guard_copies: 1,
                action: action(&arm.body),
                then: end,
            });
            match builder.match_rows(rows.collect(), None)? {}
        })
    }

    /// Binds an irrefutable pattern.
    pub(super) fn bind(&mut self, pattern: &'m Pattern, value: Value) -> Flow<()> {
        match &*pattern.0 {
            PatternKind::Wildcard => {}
            PatternKind::Bind(local) => self.declare(*local, value),
            PatternKind::Fields(parts) | PatternKind::Case(_, parts) => {
                for (part, pattern) in parts {
                    let part = self.project(Scrutinee::Value(value), part);
                    let part = self.materialise(part)?;
                    recurse(|| self.bind(pattern, part))?;
                }
            }
            PatternKind::AnyOf(_) => {
                let pending = vec![(Scrutinee::Value(value), pattern)];
                let bound = self.any_of(pending, Vec::new(), None, 1, None)?;
                self.declare_all(&bound)?;
            }
        }
        Ok(())
    }

    pub(super) fn try_(&mut self, value: &'m Expr, success: &Variant) -> Flow<Value> {
        let subject = self.subject(value)?;
        let succeeded = self.test(subject, &Test::Tag(success.tag.clone()), &mut None);
        self.when(succeeded, false, |builder| {
            let failure = match subject {
                Scrutinee::Lookup(_) => builder.emit(Op::Variant(Variant::none()), &[]),
                _ => builder.materialise(subject)?,
            };
            builder.return_(failure)
        })?;
        Ok(self.payload(subject))
    }

    pub(super) fn unwrap_or(
        &mut self,
        value: &'m Expr,
        success: &Variant,
        default: &'m Expr,
    ) -> Flow<Value> {
        let (subject, default) = (self.subject(value)?, self.value(default)?);
        let succeeded = self.test(subject, &Test::Tag(success.tag.clone()), &mut None);
        self.choose(succeeded, |builder| Ok(builder.payload(subject)), |_| Ok(default))
    }

    /// Runs the first row that fits, or jumps to `otherwise`. Without that, some row does fit.
    fn match_rows(&mut self, mut rows: Vec<Row<'_, 'm>>, otherwise: Option<Join>) -> Diverges {
        let (mut parts, mut memory) = (Parts::default(), self.graph.budget().reserve(0));
        for row in &mut rows {
            self.reduce(row, &mut parts);
            memory.grow(row.footprint());
            self.check_size()?;
        }
        let mut rows = rows.into_iter().peekable();
        while let Some(first) = rows.next() {
            let case = first.cases().next().map(|(_, subject, (test, _))| (subject, test));
            let (subject, mut group) = (case.map(|case| case.0), vec![first]);
            // The tests of a group are alike or exclude each other, so one test picks the rows.
            while let Some((subject, test)) = case
                && let Some(row) = rows.next_if(|row| {
                    let other = row.cases().find(|case| case.1 == subject).map(|case| case.2.0);
                    other.is_some_and(|other| other == test || other.is_exact() && test.is_exact())
                })
            {
                group.push(row);
            }
            let attempt = |builder: &mut Self, otherwise| {
                recurse(|| match subject {
                    Some(subject) => builder.switch(subject, group, otherwise),
                    None => builder.finish(group.remove(0), otherwise),
                })
            };
            if rows.peek().is_none() {
                return attempt(self, otherwise);
            }
            self.scope(|builder, next| match attempt(builder, Some(next))? {})?;
        }
        self.fail_match(otherwise)
    }

    /// Takes records apart and binds names, until only tests and alternatives are pending.
    fn reduce(&mut self, row: &mut Row<'_, 'm>, parts: &mut Parts<'m>) {
        let mut work = std::mem::take(&mut row.pending);
        work.reverse();
        while let Some((subject, pattern)) = work.pop() {
            match (&*pattern.0, subject) {
                (PatternKind::Wildcard, _) => {}
                (PatternKind::Bind(local), _) => row.bindings.push((*local, subject)),
                (PatternKind::Fields(fields), _) => {
                    work.extend(self.open(subject, fields, parts).into_iter().rev());
                }
                _ => row.pending.push((subject, pattern)),
            }
        }
    }

    fn open(
        &mut self,
        subject: Scrutinee,
        fields: &'m [(Part, Pattern)],
        parts: &mut Parts<'m>,
    ) -> Vec<(Scrutinee, &'m Pattern)> {
        let wanted = fields.iter().filter(|(_, part)| !matches!(*part.0, PatternKind::Wildcard));
        let opened = wanted.map(|(name, part)| {
            let value = parts.entry((subject, name)).or_insert_with(|| self.project(subject, name));
            (*value, part)
        });
        opened.collect()
    }

    /// Tries rows that all test `subject`.
    fn switch(
        &mut self,
        subject: Scrutinee,
        rows: Vec<Row<'_, 'm>>,
        otherwise: Option<Join>,
    ) -> Diverges {
        let mut cases: IndexMap<&Test, Vec<_>> = IndexMap::new();
        for row in rows {
            let case = row.cases().find(|case| case.1 == subject);
            let (position, _, (test, payload)) = case.expect("the rows were grouped by it");
            cases.entry(test).or_default().push((row, position, payload));
        }
        let is_two_valued = matches!(subject, Scrutinee::Lookup(_))
            || matches!(cases.first(), Some((Test::Bool(_), _)));
        let is_complete = otherwise.is_none() || (is_two_valued && cases.len() == 2);
        let (last, mut tag) = (cases.len() - 1, None);
        for (index, (test, rows)) in cases.into_iter().enumerate() {
            let enter = |builder: &mut Self| {
                let mut parts = Parts::default();
                let rows = rows.into_iter().map(|(mut row, position, payload)| {
                    row.pending
                        .splice(position..=position, builder.open(subject, payload, &mut parts));
                    row
                });
                let rows = rows.collect();
                builder.match_rows(rows, otherwise)
            };
            if index == last && is_complete {
                return enter(self);
            }
            let passes = self.test(subject, test, &mut tag);
            self.when(passes, true, enter)?;
        }
        self.fail_match(otherwise)
    }

    /// Completes a row in which only alternatives are pending.
    fn finish(&mut self, mut row: Row<'_, 'm>, otherwise: Option<Join>) -> Diverges {
        // If the guard fails, another alternative may bind other values that pass it.
        if row.guard.is_some()
            && row.pending.iter().any(|(_, pattern)| !pattern.locals().is_empty())
        {
            let (pending, known) = (std::mem::take(&mut row.pending), row.bindings.clone());
            let bound =
                self.any_of(pending, known, row.guard.take(), row.guard_copies, otherwise)?;
            row.bindings.extend(bound);
        }
        for clause in row.pending {
            row.bindings.extend(self.any_of(vec![clause], Vec::new(), None, 1, otherwise)?);
        }
        self.declare_all(&row.bindings)?;
        if let Some(guard) = row.guard {
            let passes = self.value(guard)?;
            self.when(passes, false, |builder| builder.fail_match(otherwise))?;
            // Until now the whole array was needed for the later arms, and a cut would have copied
            // it. The first cut is dropped unless the guard reads it.
            let is_middle = |(_, it): &&(Local, Scrutinee)| matches!(it, Scrutinee::Middle(..));
            self.declare_all(row.bindings.iter().filter(is_middle))?;
        }
        let value = match row.action {
            Action::Run(body) => self.value(body)?,
            Action::Return(body) => return self.return_each(body),
            Action::Report(slots) => {
                for (local, _) in row.bindings {
                    if let Some(&slot) = slots.get(&local) {
                        let value = self.slot(local).map(|bound| self.load(bound))?;
                        self.write(slot, value);
                    }
                }
                self.unit
            }
        };
        self.jump(row.then, value)
    }

    /// Goes on if the clauses match, of which the first has alternatives, and gives what they bind.
    fn any_of(
        &mut self,
        pending: Vec<(Scrutinee, &'m Pattern)>,
        bindings: Vec<(Local, Scrutinee)>,
        guard: Option<&'m Expr>,
        guard_copies: usize,
        otherwise: Option<Join>,
    ) -> Flow<Vec<(Local, Scrutinee)>> {
        let PatternKind::AnyOf(alternatives) = &*pending[0].1.0 else {
            unreachable!("a reduced row without tests has only alternatives")
        };
        let guard_copies = guard_copies * alternatives.len();
        if guard.is_some() && guard_copies > MAX_GUARD_COPIES.max(alternatives.len()) {
            return self.refuse(Problem::TooManyAlternatives(MAX_GUARD_COPIES));
        }
        let locals: Vec<Local> = pending.iter().flat_map(|(_, pattern)| pattern.locals()).collect();
        self.binding(locals, |builder, action, then| {
            let row = Row { pending, bindings, guard, guard_copies, action, then };
            let _copies = builder.graph.budget().reserve(alternatives.len() * row.footprint());
            builder.check_size()?;
            let rows = alternatives.iter().map(|alternative| {
                let mut row = row.clone();
                row.pending[0].1 = alternative;
                row
            });
            builder.match_rows(rows.collect(), otherwise)
        })
    }

    /// Goes on where any of the rows that `attempt` tries has matched, with what it bound to `locals`.
    fn binding(
        &mut self,
        locals: Vec<Local>,
        attempt: impl FnOnce(&mut Self, Action<'_, 'm>, Join) -> Diverges,
    ) -> Flow<Vec<(Local, Scrutinee)>> {
        let slots: HashMap<Local, Slot> = (locals.iter())
            .map(|&local| (local, self.variable(self.analyses.module.local_name(local), self.unit)))
            .collect();
        self.scope(|builder, then| match attempt(builder, Action::Report(&slots), then)? {})?;
        Ok(locals.into_iter().map(|it| (it, Scrutinee::Value(self.read(slots[&it])))).collect())
    }

    fn declare_all<'b>(
        &mut self,
        bindings: impl IntoIterator<Item = &'b (Local, Scrutinee)>,
    ) -> Flow<()> {
        bindings.into_iter().try_for_each(|&(local, subject)| {
            self.materialise(subject).map(|value| self.declare(local, value))
        })
    }

    fn fail_match(&mut self, otherwise: Option<Join>) -> Diverges {
        if let Some(join) = otherwise {
            return self.jump(join, self.unit);
        }
        let why = Pattern::NO_MATCH.map(|text| self.graph.literal(Data::from(text)));
        let failure = self.emit(primitives::call(Library::Raise), &why);
        self.stop(failure)
    }
}

/// A test and the patterns of its payload.
type Case<'m> = (&'m Test, &'m [(Part, Pattern)]);

impl<'m> Row<'_, 'm> {
    fn footprint(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.pending[..]) + size_of_val(&self.bindings[..])
    }

    /// The pending tests, each with its position and its subject.
    fn cases(&self) -> impl Iterator<Item = (usize, Scrutinee, Case<'m>)> {
        self.pending.iter().enumerate().filter_map(|(position, &(subject, pattern))| {
            let PatternKind::Case(test, payload) = &*pattern.0 else { return None };
            Some((position, subject, (test, &payload[..])))
        })
    }
}
