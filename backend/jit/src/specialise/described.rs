//! Values that the converter builds, whose types a constant descriptor gives: JSON, and the rows of
//! a stream.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use ribo_runtime::code::Constant;
use ribo_runtime::convert::{Optional, Schema, Spread, TyId, TyKind};
use ribo_runtime::library::schema_of;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;

use super::flow::vars;
use super::walker::{Flow, Typed, Walker};
use crate::mir::{Immediate, Op};
use crate::shape::{Kinds, Shape};

pub(super) struct Described {
    descriptor: Constant,
    pub(super) schema: Rc<Schema>,
}

/// The leaves of a row, and how many of them have been taken.
struct Leaves {
    address: Var,
    taken: u32,
}

impl Walker<'_, '_, '_> {
    /// `None` unless the descriptor is a constant, and describes a type.
    pub(super) fn described(&mut self, descriptor: Typed) -> Flow<Option<Described>> {
        let Some(Immediate::Object(index)) = self.out.body.vars[descriptor.var].value else {
            return Ok(None);
        };
        let descriptor = self.specialiser.tables.objects[index].clone();
        let evaluation = &mut *self.specialiser.evaluation;
        let value = evaluation.code.constant(evaluation.repository, &descriptor)?;
        match schema_of(evaluation, &value) {
            Err(fault) if fault.is_containable() => Ok(None),
            schema => Ok(Some(Described { descriptor, schema: schema? })),
        }
    }

    pub(super) fn described_shape(&mut self, described: &Described, ty: TyId) -> Flow<Shape> {
        Ok(self.shapes().of_type(&described.descriptor, &described.schema, ty)?)
    }

    /// `args` are the stream's parameter, and the descriptor of an option of its element.
    pub(super) fn next_row(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        let Some(described) = self.described(args[1])? else {
            return self.runtime(operation, args, Shape::ANY);
        };
        let optional = match (described.schema.result().kind, &self.kinds_of(args)[..]) {
            (TyKind::Option(optional), [Some(Kind::Int), Some(Kind::Map)]) => optional,
            _ => {
                let result = self.described_shape(&described, described.schema.result_id())?;
                return self.runtime(operation, args, result);
            }
        };
        let address = self.fallible(Op::NextRow, &vars(args), Shape::of(Kind::Int), true)?.var;
        let has_row = self.write().compare_with(IntCC::NotEqual, address, 0);
        self.option(optional, has_row, |walker| {
            walker.assemble(&described, optional.inner, 0, &mut Leaves { address, taken: 0 })
        })
    }

    /// Puts a value together from its leaves. `depth` is the number of records around it.
    fn assemble(
        &mut self,
        described: &Described,
        id: TyId,
        depth: usize,
        leaves: &mut Leaves,
    ) -> Flow {
        let mut take = |walker: &mut Self, shape| {
            leaves.taken += 1;
            walker.typed(Op::Leaf(leaves.taken - 1), &[leaves.address], shape)
        };
        match described.schema.result().part(id).spread(depth) {
            Spread::Whole => {
                let shape = self.described_shape(described, id)?;
                Ok(take(self, shape))
            }
            Spread::Nullable(optional) => {
                let content = self.described_shape(described, optional.inner)?;
                let nullable = self.shapes().join(content, Shape::of(Kind::Null));
                let leaf = take(self, nullable);
                let is_some = self.has_kind(leaf, Kinds::ALL - Kind::Null.into());
                self.option(optional, is_some, |walker| Ok(walker.narrow(leaf, content)))
            }
            Spread::Record(product) => {
                let fields = product.fields_by_slot();
                let fields = fields.map(|it| self.assemble(described, it.ty, depth + 1, leaves));
                let fields = fields.collect::<Flow<Vec<_>>>()?;
                self.construct(&product.class.get(), &fields)
            }
        }
    }

    fn option(
        &mut self,
        ty: &Optional,
        is_some: Var,
        content: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let some = |walker: &mut Self| {
            let content = content(walker)?;
            walker.construct(&ty.some.get(), &[content])
        };
        self.if_else(is_some, some, |walker| walker.construct(&ty.none.get(), &[]))
    }
}
