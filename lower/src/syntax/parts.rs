//! The direct parts of each kind of node, for analyses that treat most kinds alike.

use super::{Argument, Combiner, Expr, Kind, PatternKind, Selector, Source, Stage, TargetKind};
use crate::{Local, Pattern, Place, Target};

impl Expr {
    /// Visits each expression directly inside this one, except the body of a closure.
    pub(crate) fn for_each_part<'m>(&'m self, mut visit: impl FnMut(&'m Expr)) {
        match &*self.kind {
            Kind::Literal(_)
            | Kind::Local(_)
            | Kind::Function(_)
            | Kind::Constant(_)
            | Kind::Closure(_)
            | Kind::ReadTree(_)
            | Kind::Continue(_) => {}
            Kind::Unary(_, part)
            | Kind::Field(part, _)
            | Kind::Let(_, part)
            | Kind::Try(part, _)
            | Kind::Labelled(_, part)
            | Kind::Loop(_, part)
            | Kind::Break(_, part)
            | Kind::InoutBody { body: part, .. }
            | Kind::Return(part) => visit(part),
            Kind::Binary(_, first, second)
            | Kind::LetElse { value: first, otherwise: second, .. }
            | Kind::UnwrapOr { value: first, default: second, .. }
            | Kind::For { source: Source::Array(first), body: second, .. } => {
                [first, second].into_iter().for_each(visit);
            }
            Kind::If(first, second, third) => {
                [first, second, third].into_iter().for_each(visit);
            }
            Kind::Stage(input, stage) => {
                let (initial, function) = stage.operands();
                [input].into_iter().chain(initial).chain(function).for_each(visit);
            }
            Kind::For { source: Source::Range(range), body, .. } => {
                [&range.from, &range.to, body].into_iter().for_each(visit);
            }
            Kind::Range(range) => [&range.from, &range.to].into_iter().for_each(visit),
            Kind::Primitive(_, parts) | Kind::Array(parts) | Kind::Variant(_, parts) => {
                parts.iter().for_each(visit);
            }
            Kind::Record { fields, base, .. } => {
                fields.iter().map(|field| &field.1).chain(base).for_each(visit);
            }
            Kind::Dispatch { args, .. } => args.iter().map(|arg| &arg.1).for_each(visit),
            Kind::Call(callee, args) => [callee].into_iter().chain(args).for_each(visit),
            Kind::InoutCall { callee, args, .. } => {
                visit(callee);
                for arg in args {
                    match arg {
                        Argument::Value(value) => visit(value),
                        Argument::Inout(place) => place.keys().for_each(&mut visit),
                    }
                }
            }
            Kind::Block(statements, value) => statements.iter().chain([value]).for_each(visit),
            Kind::Assign(target, value) => {
                target.places().flat_map(Place::keys).chain([value]).for_each(visit);
            }
            Kind::Update(place, combiner, value) => {
                let function = if let Combiner::Function(it) = combiner { Some(it) } else { None };
                place.keys().chain([value]).chain(function).for_each(visit);
            }
            Kind::Match { scrutinee, arms } => {
                let arms = arms.iter().flat_map(|arm| arm.guard.iter().chain([&arm.body]));
                [scrutinee].into_iter().chain(arms).for_each(visit);
            }
        }
    }
}

impl Stage {
    /// Its initial value and its function.
    pub fn operands(&self) -> (Option<&Expr>, Option<&Expr>) {
        match self {
            Stage::Map(function)
            | Stage::Filter(function)
            | Stage::Count(function)
            | Stage::Search(_, function) => (None, Some(function)),
            Stage::Fold { initial, step } => (Some(initial), Some(step)),
            Stage::Sum(_) => (None, None),
        }
    }
}

impl Target {
    /// From left to right.
    pub(crate) fn places(&self) -> impl Iterator<Item = &Place> {
        let mut work: smallvec::SmallVec<[_; 4]> = smallvec::smallvec![self];
        std::iter::from_fn(move || {
            loop {
                match &*work.pop()?.0 {
                    TargetKind::Place(place) => return Some(place),
                    TargetKind::Tuple(parts) => work.extend(parts.iter().rev()),
                }
            }
        })
    }
}

impl Place {
    /// Its indices and dict keys.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.steps.iter().filter_map(|step| match &step.selector {
            Selector::Index(key) | Selector::Key(key) => Some(key),
            Selector::Field(..) => None,
        })
    }
}

impl Pattern {
    /// The locals that it binds.
    pub(crate) fn locals(&self) -> Vec<Local> {
        let (mut locals, mut work) = (Vec::new(), vec![self]);
        while let Some(pattern) = work.pop() {
            match &*pattern.0 {
                PatternKind::Wildcard => {}
                PatternKind::Bind(local) => locals.push(*local),
                PatternKind::Fields(parts) | PatternKind::Case(_, parts) => {
                    work.extend(parts.iter().rev().map(|part| &part.1));
                }
                PatternKind::AnyOf(alternatives) => work.extend(alternatives.first()),
            }
        }
        locals
    }
}
