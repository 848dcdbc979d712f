//! The document for data.

use ribo_pretty::Doc;
use ribo_stack::recurse;

use super::expression::Writer;
use super::layout::{filled, list, parenthesised};
use crate::Data;
use crate::text::syntax::{is_plain_variable, quote_text};

impl Writer<'_> {
    pub(super) fn data(&self, data: &Data) -> Doc {
        if !self.can_afford(0) {
            return Doc::default();
        }
        let inner = |inner: &Data| recurse(|| self.data(inner));
        let is_nested =
            |data: &Data| matches!(data, Data::Array(_) | Data::Map(_) | Data::Bytes(_));
        if let Some(hash) = data.as_hash() {
            let target = self.operand(self.sharing.dag.index(hash), None);
            return Doc::text("ref") + parenthesised(target.grouped());
        }
        Doc::text(match data {
            Data::Null => "null".to_owned(),
            Data::Bool(truth) => truth.to_string(),
            Data::Int(number) => number.to_string(),
            Data::UInt(number) => number.to_string(),
            Data::Float(number) => format!("{number:?}").to_lowercase(),
            Data::Text(text) => quote_text(text),
            Data::Bytes(bytes) => format!("x\"{}\"", hex::encode(bytes)),
            Data::Array(elements) if elements.iter().any(is_nested) => {
                return list(["[", "]"], elements.iter().map(inner));
            }
            Data::Array(elements) => {
                return filled(["[", "]"], elements.iter().map(inner));
            }
            Data::Map(entries) => {
                let entry = |(key, value): &(Data, Data)| {
                    let key = match key.as_text().filter(|name| is_plain_variable(name)) {
                        Some(name) => Doc::text(name.to_owned()),
                        None => inner(key),
                    };
                    key + ": " + inner(value)
                };
                return list(["{", "}"], entries.iter().map(entry));
            }
        })
    }
}
