//! The document for data.

use pretty::DocAllocator;
use ribo_stack::recurse;

use super::expression::Writer;
use super::layout::{Doc, filled, list};
use crate::Data;
use crate::text::syntax::{is_plain_variable, quote_text};

impl<'a> Writer<'a, '_> {
    pub(super) fn data(&self, data: &Data) -> Doc<'a> {
        let inner = |inner: &Data| recurse(|| self.data(inner));
        let is_nested =
            |data: &Data| matches!(data, Data::Array(_) | Data::Map(_) | Data::Bytes(_));
        if let Some(hash) = data.as_hash() {
            let target = self.operand(self.plan.dag.index(hash), None);
            return self.arena.text("ref") + self.parenthesised(target.grouped());
        }
        self.arena.text(match data {
            Data::Null => "null".to_owned(),
            Data::Bool(truth) => truth.to_string(),
            Data::Int(number) => number.to_string(),
            Data::UInt(number) => number.to_string(),
            Data::Float(number) => format!("{number:?}").to_lowercase(),
            Data::Text(text) => quote_text(text),
            Data::Bytes(bytes) => format!("x\"{}\"", hex::encode(bytes)),
            Data::Array(elements) if elements.iter().any(is_nested) => {
                return list(self.arena, ["[", "]"], elements.iter().map(inner));
            }
            Data::Array(elements) => {
                return filled(self.arena, ["[", "]"], elements.iter().map(inner));
            }
            Data::Map(entries) => {
                let entry = |(key, value): &(Data, Data)| {
                    let key = match key.as_text().filter(|name| is_plain_variable(name)) {
                        Some(name) => self.arena.text(name.to_owned()),
                        None => inner(key),
                    };
                    key + ": " + inner(value)
                };
                return list(self.arena, ["{", "}"], entries.iter().map(entry));
            }
        })
    }
}
