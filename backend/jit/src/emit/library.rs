//! Direct calls of the library's entry points, with payloads in registers and no tagged dispatch.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_library::{Library, Type};
use ribo_runtime::library::{entry_point, kind_of, packed_kinds};
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;

use super::{Emitter, clif_types};
use crate::image::Helper;
use crate::mir::Ty;
use crate::native::Context;

impl Emitter<'_> {
    pub(super) fn call_math(&mut self, function: Library, args: &[Var], ty: Ty) -> Value {
        let (mut words, unread) = (self.all_words(args), self.clif.word(0));
        words.extend([unread; 2]);
        self.helper_returning(Helper::Library(function), &words, clif_types(ty)[0])
    }

    /// Leaves the function on a failure. `None`, with nothing written, unless the operation has an
    /// entry point and the kinds of its arguments and result are known to be the declared ones.
    pub(super) fn call_entry_point(
        &mut self,
        operation: &Operation,
        args: &[Var],
        kinds: &[Option<Kind>],
        ty: Ty,
    ) -> Option<Value> {
        let &Operation::Library(operation) = operation else { return None };
        let signature = operation.signature();
        let kinds = kinds.iter().copied().collect::<Option<Vec<_>>>()?;
        let mut params = signature.params.iter().zip(&kinds);
        let fits = params.all(|(param, &kind)| kind_of(param.ty).is_none_or(|own| own == kind));
        if !fits
            || entry_point(operation).is_none()
            || ty != Ty::of(Some(kind_of(signature.result)?))
        {
            return None;
        }
        Some(self.inline_or_call(operation, args, |emitter| {
            emitter.call_typed(operation, args, kinds, ty)
        }))
    }

    fn call_typed(&mut self, operation: Library, args: &[Var], kinds: Vec<Kind>, ty: Ty) -> Value {
        let mut words =
            Vec::from_iter(operation.signature().params.iter().zip(args).map(|(param, &arg)| {
                if param.ty == Type::Float { self.value(arg) } else { self.payload(arg) }
            }));
        let context = self.clif.context();
        words.push(self.clif.word(packed_kinds(kinds.into_iter()) as i64));
        words.push(self.ins().iadd_imm_u(context, i64::from(Context::LIBRARY_FAULT)));
        self.save_fuel();
        let result = self.helper_returning(Helper::Library(operation), &words, clif_types(ty)[0]);
        let fault = self.clif.context_word(Context::LIBRARY_FAULT);
        let succeeded = self.ins().icmp_imm_u(IntCC::Equal, fault, 0);
        self.leave_unless(succeeded);
        result
    }
}
