//! Whether two types, of any schemas of one heap, have the same values.

use std::ptr;

use foldhash::HashSet;

use super::{Product, Ty, TyId, TyKind};
use crate::fault::Result;
use crate::limits;

impl Ty<'_> {
    pub(crate) fn is_same(self, other: Ty<'_>) -> Result<bool> {
        let (mut pending, mut seen) = (vec![(self.kind, other.kind)], HashSet::default());
        while let Some((ours, theirs)) = pending.pop() {
            // A pair that comes again is the same unless something else differs.
            if !seen.insert((ptr::from_ref(ours), ptr::from_ref(theirs))) {
                continue;
            }
            let ((classes, parts), (their_classes, their_parts)) = (outline(ours), outline(theirs));
            limits::work(64 * (1 + parts.len()))?;
            if std::mem::discriminant(ours) != std::mem::discriminant(theirs)
                || classes != their_classes
            {
                return Ok(false);
            }
            let pair = |(&a, &b)| (self.part(a).kind, other.part(b).kind);
            pending.extend(parts.iter().zip(&their_parts).map(pair));
        }
        Ok(true)
    }
}

/// The classes of its records, and the types of its parts.
fn outline(kind: &TyKind) -> (Vec<crate::value::ClassId>, Vec<TyId>) {
    let products: Vec<&Product> = match kind {
        TyKind::Array(element) => return (Vec::new(), vec![*element]),
        TyKind::Dict(dict) => return (Vec::new(), vec![dict.key, dict.value]),
        TyKind::Set(set) => return (Vec::new(), vec![set.item]),
        TyKind::Option(it) => return (vec![it.none, it.some], vec![it.inner]),
        TyKind::Tuple(product) | TyKind::Struct(product) | TyKind::Payload(product) => {
            vec![product]
        }
        TyKind::Scalar(scalar) => vec![&scalar.product],
        TyKind::Enum(variants) => variants.iter().collect(),
        TyKind::Json(json) => json.variants.iter().collect(),
        _ => Vec::new(),
    };
    let parts = products.iter().flat_map(|it| it.fields_by_slot().map(|field| field.ty));
    (products.iter().map(|product| product.class).collect(), parts.collect())
}
