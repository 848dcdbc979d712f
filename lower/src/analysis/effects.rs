//! Effect analysis: what running a piece of the tree may do. It is conservative, so it may name an
//! effect that cannot occur, but never misses one. Loop fusion uses it to keep the order of effects.
//!
//! ```text
//! |x| x * 0.5   =>   None          |x| a[x]       =>   Fallible
//! |x| x + 1     =>   Overflows     |x| print(x)   =>   Impure
//! ```

use ribo_ir::{Arithmetic, Checked, Numeric};
use ribo_library::Library;
use ribo_stack::recurse;

use super::Analyses;
use crate::ids::ItemId;
use crate::module::Definition;
use crate::primitives::{Lowering, lowering};
use crate::syntax::{Closure, Combiner, Kind, Stage};
use crate::{Argument, Binary, Expr, Place, Primitive, Unary};

/// A lattice in which each includes those before it, so two are joined by `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    /// Cannot fail, and makes no call that could run out of depth.
    None,
    /// Ends, and cannot fail.
    Total,
    /// Ends, and can fail only with `overflow`.
    Overflows,
    /// May fail, or never end.
    Fallible,
    /// May also print, use the tree, call a host, or jump out of the expression.
    Impure,
}

/// Whether an expression's jumps and assignments can be seen from outside. Those in the body of a
/// closure or a constant cannot.
#[derive(Clone, Copy, PartialEq)]
enum Control {
    Contained,
    Visible,
}

impl Analyses<'_> {
    /// The effect of evaluating `expr` where it stands.
    pub fn effect(&mut self, expr: &Expr) -> Effect {
        self.effect_of(expr, Control::Visible)
    }

    /// The effect of calling the function that `callee` gives.
    pub fn call_effect(&mut self, callee: &Expr) -> Effect {
        match &*callee.kind {
            Kind::Closure(closure) => self.closure_effect(closure),
            Kind::Function(function) => self.function_effect(function.0),
            _ => Effect::Impure,
        }
    }

    /// The effect of what a stage does with each element.
    pub fn stage_effect(&mut self, stage: &Stage) -> Effect {
        match (stage, stage.operands()) {
            (&Stage::Sum(add), _) => self.operator_effect(add, None),
            (_, (_, function)) => function.map_or(Effect::None, |it| self.call_effect(it)),
        }
    }

    pub fn function_effect(&mut self, function: ItemId) -> Effect {
        match &self.module.item(function).definition {
            Some(Definition::Function { closure, inline: true }) => self.closure_effect(closure),
            Some(Definition::Function { closure, .. }) => {
                self.closure_effect(closure).max(Effect::Total)
            }
            _ => Effect::Impure,
        }
    }

    /// A recursive call counts as impure, so that no result depends on the order of the questions.
    fn closure_effect(&mut self, closure: &Closure) -> Effect {
        let key = std::ptr::from_ref(closure);
        if let Some(&known) = self.closure_effects.get(&key) {
            return known;
        }
        self.closure_effects.insert(key, Effect::Impure);
        let effect = self.effect_of(&closure.body, Control::Contained);
        self.closure_effects.insert(key, effect);
        effect
    }

    fn constant_effect(&mut self, constant: ItemId) -> Effect {
        if let Some(&known) = self.constant_effects.get(&constant) {
            return known;
        }
        self.constant_effects.insert(constant, Effect::Impure);
        let value = self.module.item(constant).constant();
        let effect =
            value.map_or(Effect::Impure, |value| self.effect_of(value, Control::Contained));
        self.constant_effects.insert(constant, effect);
        effect
    }

    fn effect_of(&mut self, expr: &Expr, control: Control) -> Effect {
        self.module.budget.work(32);
        if self.module.budget.is_exhausted() {
            return Effect::Impure;
        }
        recurse(|| {
            let mut effect = self.own_effect(expr, control);
            expr.for_each_part(|part| {
                if effect < Effect::Impure {
                    effect = effect.max(self.effect_of(part, control));
                }
            });
            effect
        })
    }

    fn own_effect(&mut self, expr: &Expr, control: Control) -> Effect {
        let fallible_if = |may_fail: bool| if may_fail { Effect::Fallible } else { Effect::None };
        let has_keys = |place: &Place| place.keys().next().is_some();
        match &*expr.kind {
            Kind::Assign(..)
            | Kind::Update(..)
            | Kind::InoutCall { .. }
            | Kind::Break(..)
            | Kind::Continue(_)
            | Kind::Return(_)
            | Kind::Try(..)
                if control == Control::Visible =>
            {
                Effect::Impure
            }
            Kind::Dispatch { .. } | Kind::ReadTree(_) => Effect::Impure,
            Kind::Assign(target, _) => fallible_if(target.places().any(has_keys)),
            Kind::InoutCall { callee, args, .. } => {
                let may_miss = args.iter().filter_map(Argument::place).any(has_keys);
                self.call_effect(callee).max(fallible_if(may_miss))
            }
            Kind::Update(place, Combiner::Function(function), _) => {
                fallible_if(has_keys(place)).max(self.call_effect(function))
            }
            Kind::Update(place, Combiner::Operator(op), right) => {
                fallible_if(has_keys(place)).max(self.operator_effect(*op, Some(right)))
            }
            Kind::Binary(op, _, right) => self.operator_effect(*op, Some(right)),
            Kind::Unary(Unary::Convert { from, to }, _) => {
                fallible_if(*from == Numeric::Float && from != to)
            }
            Kind::Match { arms, .. } => fallible_if(arms.is_empty()),
            Kind::Primitive(primitive, _) => primitive_effect(*primitive),
            Kind::Constant(constant) => self.constant_effect(constant.0),
            Kind::Loop(..) => Effect::Fallible,
            Kind::For { .. } | Kind::Range(_) => Effect::Total,
            Kind::Call(callee, _) if matches!(*callee.kind, Kind::Function(_)) => {
                self.call_effect(callee)
            }
            Kind::Call(callee, _) => self.call_effect(callee).max(Effect::Total),
            Kind::Stage(_, stage) => self.stage_effect(stage).max(Effect::Total),
            _ => Effect::None,
        }
    }

    fn operator_effect(&self, op: Binary, right: Option<&Expr>) -> Effect {
        let literal = right.and_then(|right| self.integer(right));
        match op {
            Binary::Checked(op, of) => {
                let overflow = overflow_check(op, of, literal).map(|_| Effect::Overflows);
                let unchecked = self.operator_effect(Binary::wrapping(op, of), right);
                unchecked.max(overflow.unwrap_or(Effect::None))
            }
            Binary::Div(of) | Binary::Rem(of)
                if of != Numeric::Float && literal.is_none_or(|divisor| divisor == 0) =>
            {
                Effect::Fallible
            }
            _ => Effect::None,
        }
    }

    /// The value of an integer literal, or of a constant that is one.
    fn integer(&self, expr: &Expr) -> Option<i64> {
        let expr = match &*expr.kind {
            Kind::Constant(constant) => self.module.item(constant.0).constant()?,
            _ => expr,
        };
        if let Kind::Literal(data) = &*expr.kind { data.as_int() } else { None }
    }
}

/// The check that an operation needs, given its right operand if that is a literal.
pub(crate) fn overflow_check(op: Arithmetic, of: Numeric, right: Option<i64>) -> Option<Checked> {
    Checked::of(op, of).filter(|&it| it != Checked::Div || right.is_none_or(|right| right == -1))
}

fn primitive_effect(primitive: Primitive) -> Effect {
    match (primitive, lowering(primitive)) {
        (Primitive::WriteTree, _) => Effect::Impure,
        _ if primitive.library().is_some_and(Library::has_effect) => Effect::Impure,
        (_, Lowering::Op(op, _) | Lowering::Failure(op, _) | Lowering::Optional(op, _))
            if !op.class(None).is_removable() =>
        {
            Effect::Fallible
        }
        (Primitive::Windows | Primitive::Chunks, _) => Effect::Fallible,
        (_, Lowering::Sequence(_) | Lowering::Reverse) => Effect::Total,
        _ => Effect::None,
    }
}
