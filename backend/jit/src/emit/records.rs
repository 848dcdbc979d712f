//! Entities and closures.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{LAYOUT_OFFSET, STAMP_OFFSET, record_size};

use super::{Emitter, UNALIGNED};
use crate::image::{Helper, Link};
use crate::mir::RecordTypeId;

impl Emitter<'_> {
    pub(super) fn stamp(&mut self, record: Var) -> Value {
        let record = self.value(record);
        self.ins().uload32(UNALIGNED, record, STAMP_OFFSET)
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
        let record = self.allocate_record(layout, fields.len());
        self.fill(record, fields)
    }

    /// `args` are the old value of a slot, and the fields.
    pub(super) fn renew(&mut self, record_type: RecordTypeId, args: &[Var]) -> Value {
        let (old, fields) = (self.value(args[0]), &args[1..]);
        let layout = self.layout_of(record_type).expect("only a known layout is renewed");
        let overwrite = |emitter: &mut Self, otherwise| {
            let is_counted = emitter.is_long(old);
            emitter.require(is_counted, otherwise);
            let is_unique = emitter.is_unique(old);
            emitter.require(is_unique, otherwise);
            let (own, wanted) =
                (emitter.clif.load(old, LAYOUT_OFFSET), emitter.clif.linked(layout.clone()));
            let is_alike = emitter.ins().icmp(IntCC::Equal, own, wanted);
            emitter.require(is_alike, otherwise);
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
