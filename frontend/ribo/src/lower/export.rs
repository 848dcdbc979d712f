//! Lowers the export of a value whose type has parameters. A `UInt` and an `Int` are one word
//! inside a program, so only a descriptor knows which of them a reader outside must be given.

use ribo_lower::{Arm, Expr, Local, Primitive};

use super::Lowerer;
use super::descriptors::{Descriptors, Helper};
use crate::hir::{AdtId, Bound, Shape, Variant};
use crate::types::{Head, Ty};

impl Lowerer<'_> {
    pub(super) fn export(&mut self, ty: Ty, value: Expr, given: &Descriptors) -> Expr {
        match self.program.types.head(ty) {
            Head::Param(position, _) => given.get(position, Bound::Data).call([value]),
            _ if self.program.types.has_params(ty) => {
                self.call_helper(Bound::Data, ty, [value], given)
            }
            _ => value.exported(self.boundary(ty)),
        }
    }

    pub(super) fn export_helper(
        &mut self,
        helper: Helper,
        given: &Descriptors,
    ) -> (Vec<Local>, Expr) {
        let [value, out, key] = self.locals(["value", "out", "key"]);
        let export = |position, part| given.get(position, Bound::Data).call([part]);
        let body = match helper.head {
            Head::Adt(adt) => self.export_adt(adt, value, given),
            Head::Array => value.get().map(given.get(0, Bound::Data)),
            Head::Set => {
                Expr::primitive(Primitive::DictKeys, [value.get()]).map(given.get(0, Bound::Data))
            }
            Head::Dict => {
                let part = Expr::primitive(Primitive::DictAt, [value.get(), key.get()]);
                let entry = [out.get(), export(0, key.get()), export(1, part)];
                let insert = Expr::primitive(Primitive::DictInsert, entry);
                Expr::primitive(Primitive::DictKeys, [value.get()]).fold(
                    Expr::primitive(Primitive::DictNew, []),
                    Expr::closure([out, key], insert),
                )
            }
            _ => {
                Expr::tuple((0..helper.arity).map(|at| export(at as u32, value.get().element(at))))
            }
        };
        (vec![value], body)
    }

    fn export_adt(&mut self, adt: AdtId, value: Local, given: &Descriptors) -> Expr {
        let program = self.program;
        match &program.adts[adt].shape {
            Shape::Struct(fields) => {
                let record = self.record(adt);
                let fields = fields.iter().map(|(&name, &ty)| {
                    let name = &program.symbols[name];
                    (name, self.export(ty, value.get().field(name), given))
                });
                Expr::record(&record, fields)
            }
            Shape::Enum(variants) if variants.is_empty() => value.get(),
            Shape::Enum(variants) => {
                let arms = variants.values().enumerate().map(|(position, payload)| {
                    let variant = Variant { adt, position };
                    let ((pattern, locals), variant) =
                        (self.open_variant(variant), self.variant(variant));
                    let parts = payload.iter().zip(locals);
                    let parts = parts.map(|(&ty, part)| self.export(ty, part.get(), given));
                    Arm::new(pattern, Expr::variant(&variant, parts))
                });
                value.get().match_exhaustive(arms)
            }
        }
    }
}
