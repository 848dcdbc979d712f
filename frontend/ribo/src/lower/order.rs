//! Lowers `<` and the like for types that the IR does not order itself.
//!
//! Values compare part by part, until a pair of parts differs. A three-way comparison looks at each
//! pair once, where `<` alone would look twice, and so take exponential time on deep values.

use ribo_lower::{Arm, Binary, Expr, Local, Pattern, Primitive};

use super::Lowerer;
use super::descriptors::{Descriptors, Helper};
use super::operators::operator;
use crate::hir::{AdtId, Bound, DECIMAL, OPTION, Shape, TIME, Variant};
use crate::syntax::ast::BinaryOp;
use crate::types::{Head, Ty};

/// The outcomes of a three-way comparison.
const LESS: i64 = -1;
const EQUAL: i64 = 0;
/// Or unordered, by a NaN. Nothing tells the two apart, since `a > b` is lowered as `b < a`.
const GREATER: i64 = 1;

impl Lowerer<'_> {
    /// `left op right`, for one of `<`, `<=`, `>` and `>=`.
    pub(super) fn ordered(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        sides: [Expr; 2],
        given: &Descriptors,
    ) -> Expr {
        use BinaryOp::{Ge, Gt, Le, Lt};
        let ([left, right], head) = (sides, self.program.types.head(ty));
        match (op, head) {
            _ if head.is_ordered() => left.binary(operator(op, head), right),
            (Gt | Ge, _) => {
                let first = self.module.local("left");
                let mirrored =
                    self.ordered(if op == Gt { Lt } else { Le }, ty, [right, first.get()], given);
                Expr::block([Expr::let_(first, left)], mirrored)
            }
            (Lt, Head::Param(position, _)) => given.get(position, Bound::Less).call([left, right]),
            _ => self
                .compare(ty, [left, right], given)
                .binary(operator(op, Head::Int), Expr::int(EQUAL)),
        }
    }

    /// The three-way comparison.
    pub(super) fn compare(&mut self, ty: Ty, sides: [Expr; 2], given: &Descriptors) -> Expr {
        match self.program.types.head(ty) {
            Head::Param(position, _) => given.get(position, Bound::Order).call(sides),
            Head::Bool => {
                let sides = sides.map(|side| Expr::if_else(side, Expr::int(1), Expr::int(0)));
                self.compare_scalars(Head::Int, sides)
            }
            head if head.is_ordered() => self.compare_scalars(head, sides),
            _ => self.call_helper(Bound::Order, ty, sides, given),
        }
    }

    pub(super) fn compare_scalars(&mut self, head: Head, [first, second]: [Expr; 2]) -> Expr {
        let [left, right] = self.locals(["left", "right"]);
        let holds = |op| left.get().binary(operator(op, head), right.get());
        let unequal = Expr::if_else(holds(BinaryOp::Lt), Expr::int(LESS), Expr::int(GREATER));
        let order = Expr::if_else(holds(BinaryOp::Eq), Expr::int(EQUAL), unequal);
        Expr::block([Expr::let_(left, first), Expr::let_(right, second)], order)
    }

    pub(super) fn order_helper(
        &mut self,
        helper: Helper,
        given: &Descriptors,
    ) -> (Vec<Local>, Expr) {
        let sides = self.locals(["left", "right"]);
        let compare_parts =
            |position, parts: [Expr; 2]| given.get(position, Bound::Order).call(parts);
        let body = match helper.head {
            Head::Adt(DECIMAL) => self.compare_decimals(sides),
            Head::Adt(adt) => self.compare_adts(adt, sides, given),
            Head::Array => {
                let pair = self.locals(["ours", "theirs"]);
                let pairs = Expr::primitive(Primitive::Zip, sides.map(Local::get));
                let step = self.return_unless_equal(compare_parts(0, pair.map(Local::get)));
                let each = Expr::for_each(self.module.label(), Pattern::tuple(pair), pairs, step);
                let lengths = sides.map(|side| Expr::primitive(Primitive::Length, [side.get()]));
                Expr::block([each], self.compare_scalars(Head::Int, lengths))
            }
            _ => {
                let part = |at| compare_parts(at as u32, sides.map(|side| side.get().element(at)));
                self.first_difference((0..helper.arity).map(part).collect())
            }
        };
        (sides.into(), body)
    }

    fn compare_adts(&mut self, adt: AdtId, sides: [Local; 2], given: &Descriptors) -> Expr {
        let (symbols, [left, right]) = (&self.program.symbols, sides);
        let variants = match &self.program.adts[adt].shape {
            Shape::Struct(fields) => {
                // Times compare by their instants, whatever their zones.
                let compared =
                    fields.iter().filter(|&(&name, _)| adt != TIME || &symbols[name] != "zone");
                let orders = compared.map(|(&name, &ty)| {
                    self.compare(ty, sides.map(|side| side.get().field(&symbols[name])), given)
                });
                let orders = orders.collect();
                return self.first_difference(orders);
            }
            Shape::Enum(variants) if variants.is_empty() => return Expr::int(EQUAL),
            Shape::Enum(variants) => variants,
        };
        let with_payloads =
            variants.values().enumerate().filter(|(_, payload)| !payload.is_empty());
        let mut arms: Vec<_> = (with_payloads.map(|(position, payload)| {
            let [(ours, our_parts), (theirs, their_parts)] =
                [(); 2].map(|()| self.open_variant(Variant { adt, position }));
            let parts = payload.iter().zip(our_parts).zip(their_parts);
            let orders = parts
                .map(|((&ty, ours), theirs)| self.compare(ty, [ours.get(), theirs.get()], given));
            let orders = orders.collect();
            let order = self.first_difference(orders);
            // The other arm is never taken, but its test tells the JIT the types of their parts.
            let arms = [Arm::new(theirs, order), Arm::new(Pattern::wildcard(), Expr::int(EQUAL))];
            Arm::new(ours, right.get().match_exhaustive(arms))
        }))
        .collect();
        arms.push(Arm::new(Pattern::wildcard(), Expr::int(EQUAL)));
        let ranks = sides.map(|side| self.rank(adt, variants.len(), side.get()));
        let by_rank = self.compare_scalars(Head::Int, ranks);
        self.first_difference(vec![by_rank, left.get().match_exhaustive(arms)])
    }

    /// The position of a value's variant. `None` comes before `Some`, though it is declared after.
    fn rank(&self, adt: AdtId, variants: usize, value: Expr) -> Expr {
        value.match_exhaustive((0..variants).map(|position| {
            let rank = if adt == OPTION { 1 - position } else { position };
            Arm::new(Pattern::tag(&self.variant(Variant { adt, position })), Expr::int(rank as i64))
        }))
    }

    /// The last comparison is in tail position, so that comparing long lists takes no stack.
    fn first_difference(&mut self, mut orders: Vec<Expr>) -> Expr {
        let last = orders.pop().unwrap_or_else(|| Expr::int(EQUAL));
        Expr::block(orders.into_iter().map(|order| self.return_unless_equal(order)), last)
    }

    fn return_unless_equal(&mut self, comparison: Expr) -> Expr {
        let order = self.module.local("order");
        let differs = order.get().binary(Binary::NotEqual, Expr::int(EQUAL));
        Expr::block(
            [Expr::let_(order, comparison)],
            Expr::if_then(differs, Expr::return_(order.get())),
        )
    }
}
