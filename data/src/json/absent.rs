//! Finds the optional fields that no row has, while the rows have keys that no field takes.
//!
//! JSON commonly leaves out what is null, so an absent field alone is no sign of a misspelt name.

use std::cell::RefCell;

use ribo_runtime::convert::{Matcher, Product};

use crate::reading::Reading;

/// `None` until the first row has been seen.
#[derive(Default)]
pub struct AbsentFields(RefCell<Option<Vec<Absent>>>);

struct Absent {
    position: usize,
    name: String,
    nearest_key: Option<String>,
}

impl AbsentFields {
    #[inline]
    pub fn note_row(&self, product: &Product, keys: &Matcher<'_>) {
        let all = || {
            let fields = product.fields.iter().map(|field| field.name.clone()).zip(0..);
            fields.map(|(name, position)| Absent { position, name, nearest_key: None }).collect()
        };
        self.0.borrow_mut().get_or_insert_with(all).retain_mut(|field| {
            let is_absent = keys.is_missing(field.position);
            if is_absent && field.nearest_key.is_none() {
                field.nearest_key = keys.nearest_unused(field.position).map(|it| it.0.to_owned());
            }
            is_absent
        });
    }

    pub fn warn(self, reading: &Reading<'_>) {
        for field in self.0.into_inner().into_iter().flatten() {
            if let Some(nearest) = &field.nearest_key {
                reading.warn_of_absent(&field.name, "key", Some(nearest));
            }
        }
    }
}
