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
use ribo_ir::{Comparison, Data, Logic, VARIANT_FIELD};
use ribo_library::Library;
use ribo_stack::recurse;

use super::flow::Join;
use super::locals::Slot;
use super::{Builder, Diverges, Flow};
use crate::graph::{Op, Value};
use crate::primitives;
use crate::syntax::{Kind, Name, PatternKind, Test, position};
use crate::{Arm, Expr, Local, Pattern, Problem, Variant};

/// A guard is built once for each way in which its pattern can bind.
const MAX_GUARD_COPIES: usize = 256;

/// What a pattern is matched against.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scrutinee {
    Value(Value),
    Lookup(Lookup),
}

/// The `Option` that a lookup in an array or a dict would give. It is only built if it is not matched
/// at once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lookup {
    pub found: Value,
    pub within: Value,
    pub key: Value,
    pub is_dict: bool,
}

/// An arm, or an alternative of one, that has matched so far.
#[derive(Clone)]
struct Row<'r, 'm> {
    pending: Vec<(Scrutinee, &'m Pattern)>,
    bindings: Vec<(Local, Value)>,
    guard: Option<&'m Expr>,
    guard_copies: usize,
    action: Action<'r, 'm>,
    then: Join,
}

#[derive(Clone, Copy)]
enum Action<'r, 'm> {
    Run(&'m Expr),
    /// Assigns the bindings to these variables, for the code that all alternatives share.
    Report(&'r HashMap<Local, Slot>),
}

/// The projections made at one point of a match.
type Parts<'m> = HashMap<(Scrutinee, &'m Name), Value>;

impl<'m> Builder<'_, 'm> {
    pub(super) fn match_(&mut self, scrutinee: &'m Expr, arms: &'m [Arm]) -> Flow<Value> {
        let mut subject = self.subject(scrutinee)?;
        let only_tests =
            |arm: &Arm| matches!(*arm.pattern.0, PatternKind::Wildcard | PatternKind::Case(..));
        if !arms.iter().all(only_tests) {
            subject = Scrutinee::Value(self.materialise(subject)?);
        }
        self.scope(|builder, end| {
            let rows = arms.iter().map(|arm| Row {
                pending: vec![(subject, &arm.pattern)],
                bindings: Vec::new(),
                guard: arm.guard.as_ref(),
                guard_copies: 1,
                action: Action::Run(&arm.body),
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
                for (name, part) in parts {
                    let field = self.field(value, name);
                    recurse(|| self.bind(part, field))?;
                }
            }
            PatternKind::AnyOf(_) => {
                let pending = vec![(Scrutinee::Value(value), pattern)];
                for (local, value) in self.any_of(pending, Vec::new(), None, 1, None)? {
                    self.declare(local, value);
                }
            }
        }
        Ok(())
    }

    pub(super) fn try_(&mut self, value: &'m Expr, success: &Variant) -> Flow<Value> {
        let subject = self.subject(value)?;
        let succeeded = self.test(subject, &Test::Tag(success.tag.clone()), &mut None);
        self.when(succeeded, false, |builder| {
            let failure = match subject {
                Scrutinee::Value(value) => value,
                Scrutinee::Lookup(_) => builder.emit(Op::Variant(Variant::none()), &[]),
            };
            builder.return_(failure)
        })?;
        Ok(self.project(subject, &position(0)))
    }

    pub(super) fn unwrap_or(
        &mut self,
        value: &'m Expr,
        success: &Variant,
        default: &'m Expr,
    ) -> Flow<Value> {
        let (subject, default) = (self.subject(value)?, self.value(default)?);
        let succeeded = self.test(subject, &Test::Tag(success.tag.clone()), &mut None);
        self.choose(
            succeeded,
            |builder| Ok(builder.project(subject, &position(0))),
            |_| Ok(default),
        )
    }

    pub(super) fn materialise(&mut self, subject: Scrutinee) -> Flow<Value> {
        match subject {
            Scrutinee::Value(value) => Ok(value),
            Scrutinee::Lookup(lookup) => self.choose(
                lookup.found,
                |builder| {
                    let payload = builder.project(subject, &position(0));
                    Ok(builder.emit(Op::Variant(Variant::some()), &[payload]))
                },
                |builder| Ok(builder.emit(Op::Variant(Variant::none()), &[])),
            ),
        }
    }

    fn subject(&mut self, expr: &'m Expr) -> Flow<Scrutinee> {
        match &*expr.kind {
            Kind::Primitive(primitive, operands) => {
                self.at(expr.span, |builder| builder.primitive(*primitive, operands))
            }
            _ => self.value(expr).map(Scrutinee::Value),
        }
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
            let subject = first.cases().next().map(|(_, subject, _)| subject);
            let mut group = vec![first];
            while let Some(subject) = subject
                && let Some(row) = rows.next_if(|row| row.cases().any(|case| case.1 == subject))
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
                (PatternKind::Bind(local), Scrutinee::Value(value)) => {
                    row.bindings.push((*local, value))
                }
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
        fields: &'m [(Name, Pattern)],
        parts: &mut Parts<'m>,
    ) -> Vec<(Scrutinee, &'m Pattern)> {
        let wanted = fields.iter().filter(|(_, part)| !matches!(*part.0, PatternKind::Wildcard));
        let opened = wanted.map(|(name, part)| {
            let value = parts.entry((subject, name)).or_insert_with(|| self.project(subject, name));
            (Scrutinee::Value(*value), part)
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
        for &(local, value) in &row.bindings {
            self.declare(local, value);
        }
        if let Some(guard) = row.guard {
            let passes = self.value(guard)?;
            self.when(passes, false, |builder| builder.fail_match(otherwise))?;
        }
        let value = match row.action {
            Action::Run(body) => self.value(body)?,
            Action::Report(slots) => {
                for (local, value) in row.bindings {
                    if let Some(&slot) = slots.get(&local) {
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
        bindings: Vec<(Local, Value)>,
        guard: Option<&'m Expr>,
        guard_copies: usize,
        otherwise: Option<Join>,
    ) -> Flow<Vec<(Local, Value)>> {
        let PatternKind::AnyOf(alternatives) = &*pending[0].1.0 else {
            unreachable!("a reduced row without tests has only alternatives")
        };
        let guard_copies = guard_copies * alternatives.len();
        if guard.is_some() && guard_copies > MAX_GUARD_COPIES.max(alternatives.len()) {
            return self.refuse(Problem::TooManyAlternatives(MAX_GUARD_COPIES));
        }
        let locals: Vec<Local> = pending.iter().flat_map(|(_, pattern)| pattern.locals()).collect();
        let slots: HashMap<Local, Slot> = (locals.iter())
            .map(|&local| (local, self.variable(self.analyses.module.local_name(local), self.unit)))
            .collect();
        self.scope(|builder, then| {
            let action = Action::Report(&slots);
            let row = Row { pending, bindings, guard, guard_copies, action, then };
            let _copies = builder.graph.budget().reserve(alternatives.len() * row.footprint());
            builder.check_size()?;
            let rows = alternatives.iter().map(|alternative| {
                let mut row = row.clone();
                row.pending[0].1 = alternative;
                row
            });
            match builder.match_rows(rows.collect(), otherwise)? {}
        })?;
        Ok(locals.into_iter().map(|local| (local, self.read(slots[&local]))).collect())
    }

    fn fail_match(&mut self, otherwise: Option<Join>) -> Diverges {
        if let Some(join) = otherwise {
            return self.jump(join, self.unit);
        }
        let why = Pattern::NO_MATCH.map(|text| self.graph.literal(Data::from(text)));
        let failure = self.emit(primitives::call(Library::Raise), &why);
        self.stop(failure)
    }

    /// `tag` keeps the subject's tag for the next test.
    fn test(&mut self, subject: Scrutinee, test: &Test, tag: &mut Option<Value>) -> Value {
        let (actual, sense) = match (subject, test) {
            (Scrutinee::Lookup(lookup), _) => {
                (lookup.found, *test == Test::Tag(Variant::some().tag))
            }
            (Scrutinee::Value(value), Test::Bool(sense)) => (value, *sense),
            (Scrutinee::Value(mut actual), _) => {
                if matches!(test, Test::Tag(_)) {
                    actual = *tag.get_or_insert_with(|| self.field(actual, &VARIANT_FIELD.into()));
                    self.graph.suggest(actual, Some("tag"));
                }
                let expected = self.graph.literal(test.expected());
                (self.emit(Op::Compare(Comparison::Eq, None), &[actual, expected]), true)
            }
        };
        if sense { actual } else { self.emit(Op::Logic(Logic::Not), &[actual]) }
    }

    fn project(&mut self, subject: Scrutinee, name: &Name) -> Value {
        match subject {
            Scrutinee::Value(value) => self.field(value, name),
            Scrutinee::Lookup(Lookup { within, key, is_dict, .. }) => self.emit(
                if is_dict { primitives::call(Library::DictAt) } else { Op::Index },
                &[within, key],
            ),
        }
    }
}

/// A test and the patterns of its payload.
type Case<'m> = (&'m Test, &'m [(Name, Pattern)]);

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
