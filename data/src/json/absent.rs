//! Finds the optional fields that no row has, while the rows have keys that no field takes.
//!
//! JSON commonly leaves out what is null, so an absent field alone is no sign of a misspelt name.

use ribo_runtime::convert::{Matcher, Ty, TyKind};

use crate::reading::Reading;

/// The fields that no row so far has had.
pub struct AbsentFields(Vec<Absent>);

struct Absent {
    position: usize,
    name: String,
    nearest_key: Option<String>,
}

impl AbsentFields {
    /// `None` unless the rows are structs with optional fields.
    pub fn of(row: Ty<'_>) -> Option<Self> {
        let TyKind::Struct(product) = row.kind else { return None };
        let optional =
            product.fields.iter().zip(0..).filter(|(it, _)| row.part(it.ty).takes_null());
        let absent = optional.map(|(it, position)| Absent {
            position,
            name: it.name.clone(),
            nearest_key: None,
        });
        Some(Self(absent.collect())).filter(|it| !it.0.is_empty())
    }

    pub fn note_row(&mut self, keys: &Matcher<'_>) {
        self.0.retain_mut(|field| {
            let is_absent = keys.is_missing(field.position);
            if is_absent && field.nearest_key.is_none() {
                field.nearest_key = keys.nearest_unused(field.position).map(|it| it.0.to_owned());
            }
            is_absent
        });
    }

    /// `fields` has a bit for each that some packed row has.
    pub fn note_packed(&mut self, fields: u128) {
        self.0.retain(|field| fields.checked_shr(field.position as u32).unwrap_or(0) & 1 == 0);
    }

    pub fn warn(self, reading: &Reading<'_>) {
        for field in self.0.iter().filter(|field| field.nearest_key.is_some()) {
            reading.warn_of_absent(&field.name, "key", field.nearest_key.as_deref());
        }
    }
}
