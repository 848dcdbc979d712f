//! Entities and closures.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;
use ribo_runtime::value::object::{LAYOUT_OFFSET, STAMP_OFFSET, record_size};

use super::{Emitter, UNALIGNED};
use crate::image::{Helper, Link, Stub};
use crate::mir::{Codes, Op, Part, RecordTypeId, Ty};
use crate::native::Context;

impl Emitter<'_> {
    pub(super) fn stamp(&mut self, record: Var) -> Value {
        let record = self.value(record);
        self.ins().uload32(UNALIGNED, record, STAMP_OFFSET)
    }

    pub(super) fn variant(&mut self, codes: &Codes, code: Var) -> Value {
        let (table, code) = (self.clif.linked(Link::Object(codes.table())), self.value(code));
        let (base, offset) = self.element_address(table, code, Ty::Record);
        self.clif.load(base, offset)
    }

    pub(super) fn tagged_field(&mut self, record: Var, slot: u32) -> [Value; 2] {
        let (record, number) = (self.value(record), self.clif.word(slot.into()));
        [
            self.helper(Helper::FieldKind, &[record, number]),
            self.clif.load(record, record_size(slot as usize) as i32),
        ]
    }

    pub(super) fn new_record(&mut self, record_type: RecordTypeId, fields: &[Var]) -> Value {
        let Some(layout) = self.layout_of(record_type) else {
            // The layout depends on the fields' kinds, so the runtime has to find it.
            let record_type = &self.plan.unit.tables[record_type];
            let (class, [values, count]) = (
                self.clif.linked(Link::Class(record_type.class.clone())),
                self.lay_out(fields, &record_type.kinds),
            );
            return self.fallible_helper(Helper::Construct, &[class, values, count]);
        };
        let record = self.recycled.take();
        let record = record.unwrap_or_else(|| self.allocate_record(layout, fields.len()));
        self.fill(record, fields)
    }

    /// `args` are the record and the fields that are kept, which lie at `slots`.
    pub(super) fn drop_record(&mut self, record_type: RecordTypeId, slots: &[u32], args: &[Var]) {
        let (record, fields) =
            (self.value(args[0]), self.plan.unit.tables[record_type].kinds.len());
        let empty = |emitter: &mut Self, shared| {
            emitter.require_unique(record, shared);
            emitter.release_fields(record, record_type, slots);
        };
        let share = |emitter: &mut Self| {
            args[1..].iter().for_each(|&field| emitter.retain(field));
            emitter.clif.add_count(record, -1);
        };
        let is_renewed = self.next.is_some_and(|next| next.op == Op::New(record_type));
        if let Some(layout) = self.layout_of(record_type).filter(|_| is_renewed) {
            let keep = |emitter: &mut Self, shared| {
                empty(emitter, shared);
                [record]
            };
            let [cell] = self.fast_or_slow(false, keep, |emitter| {
                share(emitter);
                [emitter.allocate_record(layout, fields)]
            });
            self.recycled = Some(cell);
            return;
        }
        let free = |emitter: &mut Self, shared| {
            empty(emitter, shared);
            emitter.recycle(record, fields);
            []
        };
        self.fast_or_slow(false, free, |emitter| {
            share(emitter);
            []
        });
    }

    /// Releases what a record holds, but for the slots that are `kept`.
    fn release_fields(&mut self, record: Value, record_type: RecordTypeId, kept: &[u32]) {
        let tables = &self.plan.unit.tables;
        for (slot, kind) in (0..).zip(tables[record_type].kinds.iter()) {
            if kind.is_some_and(Kind::is_counted) && !kept.contains(&slot) {
                let field = self.clif.load(record, record_size(slot as usize) as i32);
                match tables.leaf_fields.get(&Part::Field(record_type, slot)) {
                    Some(&leaf) => self.release_leaf(field, leaf),
                    None => self.release_slot(field),
                }
            }
        }
    }

    /// As [`Emitter::release_slot`], but a record of the type `leaf` is freed inline.
    fn release_leaf(&mut self, word: Value, leaf: RecordTypeId) {
        let layout = self.layout_of(leaf).expect("a leaf's layout is known");
        self.if_object(&[word], Ty::Text, |emitter, object, done| {
            let (left, last) = (emitter.clif.add_count(object, -1), emitter.clif.new_block());
            emitter.clif.branch(left, done, last);
            emitter.clif.builder.switch_to_block(last);
            let inline = |emitter: &mut Self, otherwise| {
                emitter.require_layout(object, layout, otherwise);
                let kinds = &emitter.plan.unit.tables[leaf].kinds;
                if kinds[0].is_some_and(Kind::is_counted) {
                    let wrapped = emitter.clif.load(object, record_size(0) as i32);
                    emitter.release_slot(wrapped);
                }
                emitter.recycle(object, kinds.len());
                []
            };
            emitter.fast_or_slow(true, inline, |emitter| {
                emitter.clif.call_stub(Stub::Free, &[object]);
                []
            });
        });
    }

    fn recycle(&mut self, record: Value, fields: usize) {
        let lists = self.clif.context_word(Context::FREE_LISTS);
        self.clif.push_cell(record, lists, record_size(fields) as i32);
    }

    fn require_layout(&mut self, object: Value, layout: Link, otherwise: Block) {
        let (own, wanted) = (self.clif.load(object, LAYOUT_OFFSET), self.clif.linked(layout));
        self.clif.require_that(own, IntCC::Equal, wanted, otherwise);
    }

    /// `args` are the old value of a slot, and the fields.
    pub(super) fn renew(&mut self, record_type: RecordTypeId, args: &[Var]) -> Value {
        let (old, fields) = (self.value(args[0]), &args[1..]);
        let layout = self.layout_of(record_type).expect("only a known layout is renewed");
        let overwrite = |emitter: &mut Self, otherwise| {
            let is_counted = emitter.is_long(old);
            emitter.clif.require(is_counted, otherwise);
            emitter.require_unique(old, otherwise);
            emitter.require_layout(old, layout.clone(), otherwise);
            emitter.release_fields(old, record_type, &[]);
            [old]
        };
        let [record] = self.fast_or_slow(false, overwrite, |emitter| {
            emitter.release_slot(old);
            [emitter.allocate_record(layout.clone(), fields.len())]
        });
        self.fill(record, fields)
    }

    /// `None` unless the kinds of all fields are known.
    fn layout_of(&self, record_type: RecordTypeId) -> Option<Link> {
        let record_type = &self.plan.unit.tables[record_type];
        let kinds = record_type.kinds.iter().copied().collect::<Option<_>>()?;
        Some(Link::Layout(record_type.class.clone(), kinds))
    }

    fn allocate_record(&mut self, layout: Link, fields: usize) -> Value {
        let (record, layout) = (self.allocate(record_size(fields)), self.clif.linked(layout));
        self.clif.store(layout, record, LAYOUT_OFFSET);
        record
    }

    fn fill(&mut self, record: Value, fields: &[Var]) -> Value {
        for (slot, &field) in fields.iter().enumerate() {
            let word = self.field_word(field);
            self.clif.store(word, record, record_size(slot) as i32);
        }
        record
    }
}
