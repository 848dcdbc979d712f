//! Dicts. Finding a text of up to 16 bytes, an integer, a variant without fields, a flat key, or a tuple
//! of integers and short texts needs no call, nor does reading or replacing a value, or adding an entry
//! where there is room.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use ribo_library::Library;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{HOLE, LAYOUT_OFFSET, LENGTH_OFFSET, Storage, record_size};
use ribo_runtime::value::{Dict, Kind, Text};

use super::{Emitter, MEMORY, WORD};
use crate::image::{Helper, Link};
use crate::mir::{Key, Ty};

const _: () = assert!(Dict::MAX_MIXED_BYTES <= Text::MAX_OWN_BYTES);

impl Emitter<'_> {
    pub(super) fn dict_find(&mut self, args: &[Var], form: Key) -> Value {
        let (dict, parts) = (self.value(args[0]), &args[1..]);
        let key_kind = match form {
            Key::Of(kind) => kind,
            Key::Packed(kind) => Some(kind),
            Key::Words(_) | Key::Bare => Some(Kind::Entity),
            Key::Integers(stamp) => return self.find_fields(dict, stamp, parts),
            Key::Flat => return self.find_flat(dict, parts),
        };
        let (&key, fields) = parts.split_last().expect("a key is given");
        let [kind, key] = self.tagged(key, key_kind);
        let by_runtime = |emitter: &mut Self| {
            let context = emitter.clif.context();
            let slot = emitter.helper(Helper::DictFind, &[context, dict, kind, key]);
            let succeeded = emitter.ins().icmp_imm_s(IntCC::NotEqual, slot, i64::MIN);
            emitter.leave_unless(succeeded);
            [slot]
        };
        let if_short = |emitter: &mut Self, is_long| {
            let is_short = emitter.ins().band_imm_u(key, HOLE as i64);
            emitter.clif.require(is_short, is_long);
            [emitter.find_word(dict, key)]
        };
        match form {
            _ if self.runs_once => by_runtime(self)[0],
            Key::Packed(Kind::Int) => self.find_word(dict, key),
            Key::Bare => {
                let (seed, stamp) = (self.clif.linked(Link::DictSeed), self.stamp(parts[0]));
                let hash = self.ins().bxor(seed, stamp);
                self.probe(dict, hash, |emitter, stored, _| {
                    emitter.ins().icmp(IntCC::Equal, stored, key)
                })
            }
            Key::Packed(Kind::Text) if self.function.bits(parts[0]).is_some() => {
                self.find_word(dict, key)
            }
            Key::Packed(Kind::Text) => self.fast_or_slow(false, if_short, |emitter| {
                let if_two_words =
                    |emitter: &mut Self, longer| [emitter.find_text(dict, key, longer)];
                emitter.fast_or_slow(false, if_two_words, by_runtime)
            })[0],
            Key::Words(stamp) => {
                let if_all_short = |emitter: &mut Self, has_long| {
                    let mut are_short = emitter.clif.word(HOLE as i64);
                    for &text in fields.iter().filter(|&&it| emitter.function.ty(it) == Ty::Text) {
                        let text = emitter.value(text);
                        are_short = emitter.ins().band(are_short, text);
                    }
                    emitter.clif.require(are_short, has_long);
                    [emitter.find_fields(dict, stamp, fields)]
                };
                self.fast_or_slow(false, if_all_short, by_runtime)[0]
            }
            _ => by_runtime(self)[0],
        }
    }

    /// Probes for a key that is equal only to its own payload.
    fn find_word(&mut self, dict: Value, key: Value) -> Value {
        let seed = self.clif.linked(Link::DictSeed);
        let hash = self.mix(seed, key);
        self.probe(dict, hash, |emitter, stored, _| emitter.ins().icmp(IntCC::Equal, stored, key))
    }

    /// Probes for a long text, or leaves for `longer` if its first and last word are not all of it.
    fn find_text(&mut self, dict: Value, key: Value, longer: Block) -> Value {
        let len = self.clif.load(key, LENGTH_OFFSET);
        self.clif.require_that(
            len,
            IntCC::UnsignedLessThanOrEqual,
            Dict::MAX_MIXED_BYTES as i64,
            longer,
        );
        let (ends, seed) = (self.end_words(key, len), self.clif.linked(Link::DictSeed));
        let hash = [len].iter().chain(&ends).fold(seed, |seed, &word| self.mix(seed, word));
        self.probe(dict, hash, |emitter, stored, differs| {
            let is_long = emitter.is_long(stored);
            emitter.clif.require(is_long, differs);
            let stored_len = emitter.clif.load(stored, LENGTH_OFFSET);
            emitter.clif.require_that(stored_len, IntCC::Equal, len, differs);
            let stored_ends = emitter.end_words(stored, len);
            emitter.are_equal(&ends, &stored_ends)
        })
    }

    /// Probes for a record whose fields are each equal only to their own payload.
    fn find_fields(&mut self, dict: Value, stamp: u32, fields: &[Var]) -> Value {
        let (fields, seed) = (self.all_words(fields), self.clif.linked(Link::DictSeed));
        let seed = self.ins().bxor_imm_u(seed, i64::from(stamp));
        let hash = fields.iter().fold(seed, |seed, &field| self.mix(seed, field));
        self.probe(dict, hash, |emitter, stored, _| {
            let field = |slot| emitter.clif.load(stored, record_size(slot) as i32);
            let stored_fields = Vec::from_iter((0..fields.len()).map(field));
            emitter.are_equal(&fields, &stored_fields)
        })
    }

    fn find_flat(&mut self, dict: Value, words: &[Var]) -> Value {
        let (words, seed) = (self.all_words(words), self.clif.linked(Link::DictSeed));
        let hash = words.iter().fold(seed, |seed, &word| self.mix(seed, word));
        self.probe_rows(dict, hash, words.len(), |emitter, stored, _| {
            emitter.are_equal(&words, stored)
        })
    }

    /// The runtime's hash of one word.
    fn mix(&mut self, seed: Value, word: Value) -> Value {
        let (seeded, factor) =
            (self.ins().bxor(word, seed), self.clif.word(Dict::WORD_FACTOR as i64));
        let (high, low) = (self.ins().umulhi(seeded, factor), self.ins().imul(seeded, factor));
        self.ins().bxor(high, low)
    }

    /// The slot of the key with this hash whose payload `is_key` accepts, or else the hash's complement.
    /// `is_key` may also refuse a key by leaving for the block that it is given.
    fn probe(
        &mut self,
        dict: Value,
        hash: Value,
        is_key: impl FnOnce(&mut Self, Value, Block) -> Value,
    ) -> Value {
        self.probe_rows(dict, hash, 1, |emitter, stored, differs| {
            is_key(emitter, stored[0], differs)
        })
    }

    /// The same, where a key takes so many words.
    fn probe_rows(
        &mut self,
        dict: Value,
        hash: Value,
        width: usize,
        is_key: impl FnOnce(&mut Self, &[Value], Block) -> Value,
    ) -> Value {
        let [keys, table] =
            [Dict::KEYS, Dict::TABLE].map(|field| self.clif.load(dict, record_size(field) as i32));
        let size = self.clif.load(table, LENGTH_OFFSET);
        let mask = self.ins().iadd_imm_s(size, -1);
        let [probe, occupied, likely, missing, done] = [(); 5].map(|()| self.clif.new_block());
        let next = self.cold_block();
        let [position, found] =
            [probe, done].map(|block| self.clif.builder.append_block_param(block, WORD));
        self.clif.jump(probe, &[hash]);

        self.clif.builder.switch_to_block(probe);
        let bucket = self.ins().band(position, mask);
        let (base, offset) = self.element_address(table, bucket, Ty::Int);
        let number = self.ins().uload32(MEMORY, base, offset);
        self.clif.branch_into(number, occupied, missing);

        // The keys lie elsewhere, so one is read only if its hash is the same.
        self.clif.builder.switch_to_block(occupied);
        let stored_hash = self.ins().load(I32, MEMORY, base, offset + 4);
        let own_hash = self.ins().ireduce(I32, hash);
        let is_likely = self.ins().icmp(IntCC::Equal, stored_hash, own_hash);
        self.clif.branch(is_likely, likely, next);

        self.clif.builder.switch_to_block(likely);
        let slot = self.ins().iadd_imm_s(number, -1);
        let first = self.product(slot, width as i64);
        let (base, offset) = self.element_address(keys, first, Ty::Int);
        let stored =
            Vec::from_iter((0..width as i32).map(|word| self.clif.load(base, offset + 8 * word)));
        let is_key = is_key(self, &stored, next);
        self.ins().brif(is_key, done, &[slot.into()], next, &[]);

        self.clif.builder.switch_to_block(next);
        let following = self.ins().iadd_imm_u(bucket, 1);
        self.clif.jump(probe, &[following]);

        self.clif.builder.switch_to_block(missing);
        let own_hash = self.ins().band_imm_u(hash, i64::from(u32::MAX));
        let complement = self.ins().bnot(own_hash);
        self.clif.jump(done, &[complement]);
        self.clif.builder.switch_to_block(done);
        found
    }

    /// The keys or the values. Unless an entry was removed, the dict has them as an array already.
    pub(super) fn dict_column(
        &mut self,
        column: Library,
        dict: Var,
        kinds: &[Option<Kind>],
    ) -> Value {
        let share = |emitter: &mut Self, has_gaps| {
            let own = if column == Library::DictKeys { Dict::KEYS } else { Dict::VALUES };
            let dict = emitter.value(dict);
            let [own, removed] = [own, Dict::REMOVED]
                .map(|field| emitter.clif.load(dict, record_size(field) as i32));
            let marks = emitter.clif.load(removed, LENGTH_OFFSET);
            emitter.clif.require_that(marks, IntCC::Equal, 0, has_gaps);
            emitter.clif.add_count(own, 1);
            [own]
        };
        self.save_fuel();
        self.fast_or_slow(false, share, |emitter| {
            let array =
                emitter.call_entry_point(&Operation::Library(column), &[dict], kinds, Ty::Array);
            [array.expect("each column of a dict has an entry point")]
        })[0]
    }

    /// `args` are the dict, the slot, the key or its words, and the value.
    pub(super) fn dict_put(&mut self, args: &[Var], key: Key, value_kind: Kind) -> Value {
        let key_kind = if let Key::Of(kind) = key { kind } else { Some(Kind::Int) };
        let (dict, slot) = (self.value(args[0]), self.value(args[1]));
        let replace = |emitter: &mut Self, otherwise| {
            emitter.clif.require_that(slot, IntCC::SignedGreaterThanOrEqual, 0, otherwise);
            let values = emitter.dict_values(dict);
            for holder in [dict, values] {
                emitter.require_unique(holder, otherwise);
            }
            let ((base, offset), value) = (
                emitter.element_address(values, slot, Ty::of(Some(value_kind))),
                emitter.value(args[args.len() - 1]),
            );
            let old = value_kind.is_counted().then(|| emitter.clif.load(base, offset));
            emitter.clif.store(value, base, offset);
            if let Some(old) = old {
                emitter.release_slot(old);
            }
            [dict]
        };
        let by_runtime = |emitter: &mut Self| {
            let kinds =
                Vec::from_iter(args[3..].iter().map(|_| key_kind).chain([Some(value_kind)]));
            let [entry, count] = emitter.lay_out(&args[2..], &kinds);
            [emitter.fallible_helper(Helper::DictPut, &[dict, slot, entry, count])]
        };
        self.fast_or_slow(false, replace, |emitter| match key_kind {
            Some(key_kind) if !emitter.runs_once && !emitter.is_cold => {
                let append = |emitter: &mut Self, otherwise| {
                    emitter.append_entry(args, [key_kind, value_kind], otherwise);
                    [dict]
                };
                emitter.fast_or_slow(false, append, by_runtime)
            }
            _ => by_runtime(emitter),
        })[0]
    }

    /// Leaves for `otherwise` unless the key is missing, and all of the dict is unique and has room.
    fn append_entry(&mut self, args: &[Var], kinds: [Kind; 2], otherwise: Block) {
        let (dict, missing) = (self.value(args[0]), self.value(args[1]));
        let [keys, values, table, len] = [Dict::KEYS, Dict::VALUES, Dict::TABLE, Dict::LEN]
            .map(|field| self.clif.load(dict, record_size(field) as i32));
        let [slot, size] = [values, table].map(|array| self.clif.load(array, LENGTH_OFFSET));
        let (key, value) = args[2..].split_at(args.len() - 3);
        let columns = [(keys, key), (values, value)].map(|(column, added)| {
            let start = self.product(slot, added.len() as i64);
            (column, added, start, self.ins().iadd_imm_u(start, added.len() as i64))
        });
        self.clif.require_that(missing, IntCC::SignedLessThan, 0, otherwise);
        for holder in [dict, keys, values, table] {
            self.require_unique(holder, otherwise);
        }
        for ((column, .., end), kind) in columns.into_iter().zip(kinds) {
            let capacity = self.capacity(column);
            self.clif.require_that(end, IntCC::UnsignedLessThanOrEqual, capacity, otherwise);
            let storage = self.ins().uload32(MEMORY, column, LAYOUT_OFFSET);
            let packed = i64::from(Storage::Packed(kind).number());
            self.clif.require_that(storage, IntCC::Equal, packed, otherwise);
        }
        let len = self.ins().iadd_imm_u(len, 1);
        let [entries, buckets] = Dict::MAX_LOAD.map(|it| it as i64);
        let (load, most) = (self.product(len, buckets), self.product(size, entries));
        self.clif.require_that(load, IntCC::UnsignedLessThanOrEqual, most, otherwise);

        self.clif.store(len, dict, record_size(Dict::LEN) as i32);
        for (column, added, start, end) in columns {
            let (base, offset) = self.element_address(column, start, self.function.ty(added[0]));
            for (index, word) in (0..).zip(self.all_words(added)) {
                self.clif.store(word, base, offset + 8 * index);
            }
            self.clif.store(end, column, LENGTH_OFFSET);
        }
        let [_, (.., slots)] = columns;
        if self.function.is_counted(args[2]) {
            self.retain(args[2]);
        }
        let (hash, mask) = (self.ins().bnot(missing), self.ins().iadd_imm_s(size, -1));
        let [probe, free] = [(); 2].map(|()| self.clif.new_block());
        let position = self.clif.builder.append_block_param(probe, WORD);
        self.clif.jump(probe, &[hash]);
        self.clif.builder.switch_to_block(probe);
        let bucket = self.ins().band(position, mask);
        let (base, offset) = self.element_address(table, bucket, Ty::Int);
        let (held, following) = (self.clif.load(base, offset), self.ins().iadd_imm_u(bucket, 1));
        self.ins().brif(held, probe, &[following.into()], free, &[]);
        self.clif.builder.switch_to_block(free);
        let upper = self.ins().ishl_imm_u(hash, 32);
        let entry = self.ins().bor(upper, slots);
        self.clif.store(entry, base, offset);
    }
}
