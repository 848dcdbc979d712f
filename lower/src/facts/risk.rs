//! What running a piece of the tree may do. The answer errs on the side of more.

use ribo_ir::{Arithmetic, Checked, Numeric};
use ribo_stack::recurse;

use super::Facts;
use crate::build::primitive_risk;
use crate::module::{Definition, ItemId};
use crate::syntax::{Closure, Kind, Stage};
use crate::{Binary, Expr, Place, Unary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Risk {
    /// Cannot fail, and makes no call that could run out of depth.
    Plain,
    /// Ends, and cannot fail.
    Total,
    /// Ends, and can fail only with `overflow`.
    Overflows,
    /// May fail, or never end.
    Fallible,
    Effects,
}

/// Whether the exits and assignments of an expression stay inside what is being judged.
#[derive(Clone, Copy, PartialEq)]
enum Control {
    Contained,
    Visible,
}

impl Facts<'_> {
    /// Of evaluating `expr` where it stands.
    pub fn risk(&mut self, expr: &Expr) -> Risk {
        self.judge(expr, Control::Visible)
    }

    /// Of calling the function that `callee` gives.
    pub fn call_risk(&mut self, callee: &Expr) -> Risk {
        match &*callee.kind {
            Kind::Closure(closure) => self.closure_risk(closure),
            Kind::Function(function) => self.function_risk(function.0),
            _ => Risk::Effects,
        }
    }

    /// Of what a stage does with each element.
    pub fn stage_risk(&mut self, stage: &Stage) -> Risk {
        match (stage, stage.operands()) {
            (&Stage::Sum(add), _) => self.operator_risk(add, None),
            (_, (_, function)) => function.map_or(Risk::Plain, |it| self.call_risk(it)),
        }
    }

    pub fn function_risk(&mut self, function: ItemId) -> Risk {
        match &self.module.item(function).definition {
            Some(Definition::Function { closure, inline: true }) => self.closure_risk(closure),
            Some(Definition::Function { closure, .. }) => {
                self.closure_risk(closure).max(Risk::Total)
            }
            _ => Risk::Effects,
        }
    }

    /// Recursion meets the worst answer, so no result depends on what was asked first.
    fn closure_risk(&mut self, closure: &Closure) -> Risk {
        let key = std::ptr::from_ref(closure);
        if let Some(&known) = self.closure_risks.get(&key) {
            return known;
        }
        self.closure_risks.insert(key, Risk::Effects);
        let risk = self.judge(&closure.body, Control::Contained);
        self.closure_risks.insert(key, risk);
        risk
    }

    fn constant_risk(&mut self, constant: ItemId) -> Risk {
        if let Some(&known) = self.constant_risks.get(&constant) {
            return known;
        }
        self.constant_risks.insert(constant, Risk::Effects);
        let value = self.module.item(constant).constant();
        let risk = value.map_or(Risk::Effects, |value| self.judge(value, Control::Contained));
        self.constant_risks.insert(constant, risk);
        risk
    }

    fn judge(&mut self, expr: &Expr, control: Control) -> Risk {
        self.module.budget.work(32);
        if self.module.budget.is_exhausted() {
            return Risk::Effects;
        }
        recurse(|| {
            let mut risk = self.own_risk(expr, control);
            expr.for_each_part(|part| {
                if risk < Risk::Effects {
                    risk = risk.max(self.judge(part, control));
                }
            });
            risk
        })
    }

    fn own_risk(&mut self, expr: &Expr, control: Control) -> Risk {
        let fallible_if = |may_fail: bool| if may_fail { Risk::Fallible } else { Risk::Plain };
        let has_keys = |place: &Place| place.keys().next().is_some();
        match &*expr.kind {
            Kind::Assign(..)
            | Kind::Update(..)
            | Kind::Break(..)
            | Kind::Continue(_)
            | Kind::Return(_)
            | Kind::Try(..)
                if control == Control::Visible =>
            {
                Risk::Effects
            }
            Kind::Dispatch { .. } | Kind::ReadTree(_) => Risk::Effects,
            Kind::Assign(target, _) => fallible_if(target.places().any(has_keys)),
            Kind::Update(place, op, right) => {
                fallible_if(has_keys(place)).max(self.operator_risk(*op, Some(right)))
            }
            Kind::Binary(op, _, right) => self.operator_risk(*op, Some(right)),
            Kind::Unary(Unary::Convert { from, to }, _) => {
                fallible_if(*from == Numeric::Float && from != to)
            }
            Kind::Match { arms, .. } => fallible_if(arms.is_empty()),
            Kind::Primitive(primitive, _) => primitive_risk(*primitive),
            Kind::Constant(constant) => self.constant_risk(constant.0),
            Kind::Loop(..) => Risk::Fallible,
            Kind::For { .. } => Risk::Total,
            Kind::Call(callee, _) if matches!(*callee.kind, Kind::Function(_)) => {
                self.call_risk(callee)
            }
            Kind::Call(callee, _) => self.call_risk(callee).max(Risk::Total),
            Kind::Stage(_, stage) => self.stage_risk(stage).max(Risk::Total),
            _ => Risk::Plain,
        }
    }

    fn operator_risk(&self, op: Binary, right: Option<&Expr>) -> Risk {
        let literal = right.and_then(|right| self.integer(right));
        match op {
            Binary::Checked(op, of) => {
                let overflow = overflow_check(op, of, literal).map(|_| Risk::Overflows);
                let unchecked = self.operator_risk(Binary::wrapping(op, of), right);
                unchecked.max(overflow.unwrap_or(Risk::Plain))
            }
            Binary::Div(of) | Binary::Rem(of)
                if of != Numeric::Float && literal.is_none_or(|divisor| divisor == 0) =>
            {
                Risk::Fallible
            }
            _ => Risk::Plain,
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
