//! Records and variants: how compound values are laid out as entities.

use std::sync::{Arc, LazyLock};

use ribo_ir::key_order;

use super::Name;

/// A struct or tuple type: an entity type and its fields. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub(crate) entity_type: Name,
    /// Distinct, and in the order in which the IR evaluates them.
    pub(crate) fields: Arc<[Name]>,
}

/// One case of an enum. All cases share an entity type; the tag is in the field `$variant`, and the
/// payload in the fields "0", "1" and so on, unless it is given [names](Variant::with_fields).
/// Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub(crate) entity_type: Name,
    pub(crate) tag: Name,
    fields: Arc<[Name]>,
}

impl Record {
    pub fn new(entity_type: &str, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Record {
        let mut fields: Vec<Name> = fields.into_iter().map(|name| name.as_ref().into()).collect();
        fields.sort_by(|a, b| key_order(a, b));
        fields.dedup();
        Record { entity_type: entity_type.into(), fields: fields.into() }
    }

    /// The entity type `ribo/tuple`, with the fields "0", "1" and so on.
    pub fn tuple(length: usize) -> Record {
        Record { entity_type: "ribo/tuple".into(), fields: (0..length).map(position).collect() }
    }
}

impl Variant {
    pub fn new(entity_type: &str, tag: &str) -> Variant {
        Variant { entity_type: entity_type.into(), tag: tag.into(), fields: Arc::default() }
    }

    /// Stores the parts of the payload under these names, which are distinct. Expressions and
    /// patterns still give the parts by position.
    pub fn with_fields(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Variant {
        Variant { fields: names.into_iter().map(|name| name.as_ref().into()).collect(), ..self }
    }

    /// The field that holds part `index`.
    pub(crate) fn field(&self, index: usize) -> Name {
        self.fields.get(index).cloned().unwrap_or_else(|| position(index))
    }

    /// The part that the field `name` holds, if the fields are in key order.
    pub(crate) fn part(&self, name: &str) -> Option<usize> {
        if self.fields.is_empty() {
            return name.parse().ok();
        }
        self.fields.binary_search_by(|field| key_order(field, name)).ok()
    }

    /// The same variant and `parts`, in the order in which the IR evaluates the fields.
    pub(crate) fn in_key_order<T: Copy>(&self, parts: &mut [T]) -> Variant {
        if self.fields.is_empty() {
            return self.clone();
        }
        let mut named = Vec::from_iter((0..parts.len()).map(|at| (self.field(at), parts[at])));
        named.sort_by(|a, b| key_order(&a.0, &b.0));
        parts.iter_mut().zip(&named).for_each(|(part, sorted)| *part = sorted.1);
        Variant { fields: named.into_iter().map(|(name, _)| name).collect(), ..self.clone() }
    }

    pub fn some() -> Variant {
        Variant::new("ribo/Option", "Some")
    }

    pub fn none() -> Variant {
        Variant::new("ribo/Option", "None")
    }

    pub fn ok() -> Variant {
        Variant::new("ribo/Result", "Ok")
    }

    pub fn err() -> Variant {
        Variant::new("ribo/Result", "Err")
    }
}

/// The field that holds part `index` of a tuple or a payload. These names are in key order.
pub(crate) fn position(index: usize) -> Name {
    static SMALL: LazyLock<[Name; 8]> =
        LazyLock::new(|| std::array::from_fn(|index| index.to_string().into()));
    SMALL.get(index).cloned().unwrap_or_else(|| index.to_string().into())
}
