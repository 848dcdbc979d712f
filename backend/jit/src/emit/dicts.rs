//! Dicts. The runtime finds a key's slot; reading and replacing the value there need no call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;

use super::Emitter;
use crate::mir::Ty;
use crate::native::Helper;

impl Emitter<'_> {
    pub(super) fn dict_find(&mut self, dict: Var, key: Var, key_kind: Option<Kind>) -> Value {
        let (context, dict, [kind, key]) =
            (self.clif.context(), self.value(dict), self.tagged(key, key_kind));
        let slot = self.helper(Helper::DictFind, &[context, dict, kind, key]);
        let succeeded = self.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, slot, -1);
        self.leave_unless(succeeded);
        slot
    }

    /// `args` are the dict, the slot, the key and the value.
    pub(super) fn dict_put(
        &mut self,
        args: &[Var],
        key_kind: Option<Kind>,
        value_kind: Kind,
    ) -> Value {
        let (dict, slot) = (self.value(args[0]), self.value(args[1]));
        let replace = |emitter: &mut Self, otherwise| {
            let is_present = emitter.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, slot, 0);
            emitter.require(is_present, otherwise);
            let values = emitter.dict_values(dict);
            for holder in [dict, values] {
                let is_unique = emitter.is_unique(holder);
                emitter.require(is_unique, otherwise);
            }
            let ((base, offset), value) = (
                emitter.element_address(values, slot, Ty::of(Some(value_kind))),
                emitter.value(args[3]),
            );
            let old = value_kind.is_counted().then(|| emitter.clif.load(base, offset));
            emitter.clif.store(value, base, offset);
            // It may be a hole, which is released as a short text is.
            old.into_iter().for_each(|old| emitter.release_words(&[old], Ty::Text));
            [dict]
        };
        self.either(false, replace, |emitter| {
            let [entry, _] = emitter.lay_out(&args[2..], &[key_kind, Some(value_kind)]);
            [emitter.fallible_helper(Helper::DictPut, &[dict, slot, entry])]
        })[0]
    }
}
