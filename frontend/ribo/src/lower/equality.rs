//! Lowers `==`. The IR's own equality serves most types. Inside an entity, though, it compares
//! floats by their bits and dicts and sets in order, so a type that holds one gets generated code.

use ribo_lower::{Arm, Binary, Comparison, Expr, Local, Numeric, Pattern, Primitive, Unary};

use super::Lowerer;
use super::descriptors::{Descriptors, Helper};
use crate::hir::{AdtId, Bound, DECIMAL, Shape, TIME, Variant};
use crate::types::{Head, Ty};

impl Lowerer<'_> {
    pub(super) fn equal(&mut self, ty: Ty, left: Expr, right: Expr, given: &Descriptors) -> Expr {
        let program = self.program;
        let is_special = || {
            program.types.has_params(ty)
                || self.floats.contains(ty, program)
                || self.dicts.contains(ty, program)
        };
        match program.types.head(ty) {
            Head::Float => left.binary(Binary::Compare(Comparison::Eq, Numeric::Float), right),
            Head::Adt(DECIMAL | TIME) => {
                self.compare(ty, [left, right], given).binary(Binary::Equal, Expr::int(0))
            }
            Head::Param(position, _) => given.get(position, Bound::Equal).call([left, right]),
            _ if is_special() => self.call_helper(Bound::Equal, ty, [left, right], given),
            _ => left.binary(Binary::Equal, right),
        }
    }

    pub(super) fn equality_helper(
        &mut self,
        helper: Helper,
        given: &Descriptors,
    ) -> (Vec<Local>, Expr) {
        let sides = self.locals(["left", "right"]);
        let [left, right] = sides;
        let parts_equal =
            |position, parts: [Expr; 2]| given.get(position, Bound::Equal).call(parts);
        let same_length = |length| {
            let [left, right] = sides.map(|side| Expr::primitive(length, [side.get()]));
            left.binary(Binary::Equal, right)
        };
        let body = match helper.head {
            Head::Adt(adt) => self.adts_equal(adt, sides, given),
            Head::Array => {
                let each = self.each_index(left, |index| {
                    require(parts_equal(0, sides.map(|side| side.get().index(index.clone()))))
                });
                Expr::block([require(same_length(Primitive::Length)), each], Expr::bool(true))
            }
            Head::Dict | Head::Set => {
                let key = self.module.local("key");
                let with_key =
                    |operation, side: Local| Expr::primitive(operation, [side.get(), key.get()]);
                let values = sides.map(|side| with_key(Primitive::DictAt, side));
                let same_value = (helper.head == Head::Dict).then(|| parts_equal(1, values));
                let has_key = with_key(Primitive::DictContains, right);
                let entry = require(all([has_key].into_iter().chain(same_value)));
                let keys = Expr::primitive(Primitive::DictKeys, [left.get()]);
                let each = Expr::for_each(self.module.label(), key, keys, entry);
                Expr::block([require(same_length(Primitive::DictLen)), each], Expr::bool(true))
            }
            _ => all((0..helper.arity)
                .map(|at| parts_equal(at as u32, sides.map(|side| side.get().element(at))))),
        };
        (sides.into(), body)
    }

    fn adts_equal(&mut self, adt: AdtId, [left, right]: [Local; 2], given: &Descriptors) -> Expr {
        let symbols = &self.program.symbols;
        match &self.program.adts[adt].shape {
            Shape::Struct(fields) => all(fields.iter().map(|(&name, &ty)| {
                self.equal(
                    ty,
                    left.get().field(&symbols[name]),
                    right.get().field(&symbols[name]),
                    given,
                )
            })),
            Shape::Enum(variants) if variants.is_empty() => Expr::bool(true),
            Shape::Enum(variants) => {
                let arms = variants.values().enumerate().map(|(position, payload)| {
                    let [(outer, ours), (inner, theirs)] =
                        [(); 2].map(|()| self.open_variant(Variant { adt, position }));
                    let parts = payload.iter().zip(ours).zip(theirs);
                    let same = all(parts.map(|((&ty, ours), theirs)| {
                        self.equal(ty, ours.get(), theirs.get(), given)
                    }));
                    let other = Arm::new(Pattern::wildcard(), Expr::bool(false));
                    Arm::new(outer, right.get().match_exhaustive([Arm::new(inner, same), other]))
                });
                left.get().match_exhaustive(arms)
            }
        }
    }
}

/// Returns false unless `condition` holds.
fn require(condition: Expr) -> Expr {
    Expr::if_then(condition.unary(Unary::Not), Expr::return_(Expr::bool(false)))
}

/// The last test is in tail position, so that comparing long lists takes no stack.
fn all(tests: impl DoubleEndedIterator<Item = Expr>) -> Expr {
    tests.rev().reduce(|rest, test| test.and(rest)).unwrap_or_else(|| Expr::bool(true))
}
