//! Entities and closures.

use cranelift_codegen::ir::{InstBuilder, Value};
use ribo_runtime::ssa::Var;
use ribo_runtime::value::object::{LAYOUT_OFFSET, STAMP_OFFSET, record_size};

use super::{Emitter, MEMORY};
use crate::image::{Helper, Link};
use crate::mir::RecordTypeId;

impl Emitter<'_> {
    pub(super) fn stamp(&mut self, record: Var) -> Value {
        let record = self.value(record);
        self.ins().uload32(MEMORY, record, STAMP_OFFSET)
    }

    pub(super) fn tagged_field(&mut self, record: Var, slot: u32) -> [Value; 2] {
        let (record, number) = (self.value(record), self.clif.word(slot.into()));
        [
            self.helper(Helper::FieldKind, &[record, number]),
            self.clif.load(record, record_size(slot as usize) as i32),
        ]
    }

    pub(super) fn new_record(&mut self, record_type: RecordTypeId, fields: &[Var]) -> Value {
        let record_type = &self.plan.unit.tables[record_type];
        let Some(kinds) = record_type.kinds.iter().copied().collect() else {
            // The layout depends on the fields' kinds, so the runtime has to find it.
            let (class, [values, count]) = (
                self.clif.linked(Link::Class(record_type.class.clone())),
                self.lay_out(fields, &record_type.kinds),
            );
            return self.fallible_helper(Helper::Construct, &[class, values, count]);
        };
        let record = self.allocate(record_size(fields.len()));
        let layout = self.clif.linked(Link::Layout(record_type.class.clone(), kinds));
        self.clif.store(layout, record, LAYOUT_OFFSET);
        for (slot, &field) in fields.iter().enumerate() {
            let word = self.field_word(field);
            self.clif.store(word, record, record_size(slot) as i32);
        }
        record
    }
}
