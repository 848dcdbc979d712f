//! Dicts. Finding an integer or a short text, and reading or replacing a value, need no call.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Dict;
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::{HOLE, LENGTH_OFFSET, record_size};

use super::{Emitter, MEMORY, WORD};
use crate::image::{Helper, Link};
use crate::mir::Ty;

impl Emitter<'_> {
    /// With `is_packed`, the dict's keys are all of the key's kind.
    pub(super) fn dict_find(
        &mut self,
        args: &[Var],
        key_kind: Option<Kind>,
        is_packed: bool,
    ) -> Value {
        let (dict, [kind, key]) = (self.value(args[0]), self.tagged(args[1], key_kind));
        let by_runtime = |emitter: &mut Self| {
            let context = emitter.clif.context();
            let slot = emitter.helper(Helper::DictFind, &[context, dict, kind, key]);
            let succeeded = emitter.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, slot, -1);
            emitter.leave_unless(succeeded);
            [slot]
        };
        let if_short = |emitter: &mut Self, is_long| {
            let is_short = emitter.ins().band_imm_u(key, HOLE as i64);
            emitter.require(is_short, is_long);
            [emitter.find_word(dict, key)]
        };
        match key_kind.filter(|_| is_packed && !self.runs_once) {
            Some(Kind::Int) => self.find_word(dict, key),
            Some(Kind::Text) => self.fast_or_slow(false, if_short, by_runtime)[0],
            _ => by_runtime(self)[0],
        }
    }

    /// Probes for a key that is equal only to its own payload.
    fn find_word(&mut self, dict: Value, key: Value) -> Value {
        let (seed, factor) =
            (self.clif.linked(Link::DictSeed), self.clif.word(Dict::WORD_FACTOR as i64));
        let seeded = self.ins().bxor(key, seed);
        let (high, low) = (self.ins().umulhi(seeded, factor), self.ins().imul(seeded, factor));
        let hash = self.ins().bxor(high, low);
        let [keys, table] =
            [Dict::KEYS, Dict::TABLE].map(|field| self.clif.load(dict, record_size(field) as i32));
        let size = self.clif.load(table, LENGTH_OFFSET);
        let mask = self.ins().iadd_imm_s(size, -1);
        let [probe, occupied, next, done] = [(); 4].map(|()| self.new_block());
        let [position, found] =
            [probe, done].map(|block| self.clif.builder.append_block_param(block, WORD));
        self.clif.jump(probe, &[hash]);

        self.clif.builder.switch_to_block(probe);
        let bucket = self.ins().band(position, mask);
        let (base, offset) = self.element_address(table, bucket, Ty::Int);
        let number = self.ins().uload32(MEMORY, base, offset);
        // A free bucket gives -1.
        let slot = self.ins().iadd_imm_s(number, -1);
        self.ins().brif(number, occupied, &[], done, &[slot.into()]);

        self.clif.builder.switch_to_block(occupied);
        let (base, offset) = self.element_address(keys, slot, Ty::Int);
        let stored = self.clif.load(base, offset);
        let is_key = self.ins().icmp(IntCC::Equal, stored, key);
        self.ins().brif(is_key, done, &[slot.into()], next, &[]);

        self.clif.builder.switch_to_block(next);
        let following = self.ins().iadd_imm_u(bucket, 1);
        self.clif.jump(probe, &[following]);
        self.clif.builder.switch_to_block(done);
        found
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
            if let Some(old) = old {
                emitter.release_slot(old);
            }
            [dict]
        };
        self.fast_or_slow(false, replace, |emitter| {
            let [entry, _] = emitter.lay_out(&args[2..], &[key_kind, Some(value_kind)]);
            [emitter.fallible_helper(Helper::DictPut, &[dict, slot, entry])]
        })[0]
    }
}
