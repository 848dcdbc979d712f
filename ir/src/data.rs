//! The data that an entity holds: CBOR's model, without tags.

use std::cmp::Ordering;

use ribo_stack::recurse;

use crate::Hash;

/// A value with exactly one encoding. Two are equal when their encodings are, so NaN equals NaN
/// and 0.0 differs from -0.0.
#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    Int(i64),
    /// Only 2^63 and up; `Data::from(u64)` picks the right variant.
    UInt(u64),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Array(Vec<Data>),
    /// Distinct keys in canonical order, as [`Data::map`] leaves them.
    Map(Vec<(Data, Data)>),
}

/// The canonical order of text keys: by length, then bytewise.
pub fn key_order(a: &str, b: &str) -> Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}

impl Data {
    /// A map in canonical order. Of equal keys, the last one's value is kept.
    pub fn map(entries: impl IntoIterator<Item = (impl Into<Data>, Data)>) -> Data {
        let mut entries: Vec<_> =
            entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        sort_by_key(&mut entries, Data::key_order);
        Data::Map(entries)
    }

    /// A map with text keys that leaves out its absent fields.
    pub fn record<'a>(fields: impl IntoIterator<Item = (&'a str, Option<Data>)>) -> Data {
        Data::map(fields.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }

    pub fn array(elements: impl IntoIterator<Item = impl Into<Data>>) -> Data {
        Data::Array(elements.into_iter().map(Into::into).collect())
    }

    /// The value of a map at a text key.
    pub fn get(&self, key: &str) -> Option<&Data> {
        self.as_map()?.iter().find(|(other, _)| other.as_text() == Some(key)).map(|entry| &entry.1)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Data::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Data::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_hash(&self) -> Option<Hash> {
        Hash::from_bytes(self.as_bytes()?)
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Data::Int(number) = self { Some(*number) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Data]> {
        if let Data::Array(elements) = self { Some(elements) } else { None }
    }

    pub fn as_map(&self) -> Option<&[(Data, Data)]> {
        if let Data::Map(entries) = self { Some(entries) } else { None }
    }

    /// Reads every element of an array, or gives `None`.
    pub(crate) fn elements<T>(&self, read: impl FnMut(&Data) -> Option<T>) -> Option<Vec<T>> {
        self.as_array()?.iter().map(read).collect()
    }

    /// Reads every value of a map with text keys, or gives `None`.
    pub(crate) fn fields<T, C: FromIterator<(String, T)>>(
        &self,
        mut read: impl FnMut(&Data) -> Option<T>,
    ) -> Option<C> {
        let entries = self.as_map()?.iter();
        entries.map(|(key, value)| Some((key.to_text()?, read(value)?))).collect()
    }

    pub(crate) fn to_text(&self) -> Option<String> {
        self.as_text().map(str::to_owned)
    }

    /// About how many bytes of memory a copy takes.
    pub fn footprint(&self) -> usize {
        let parts = match self {
            Data::Text(text) => text.len(),
            Data::Bytes(bytes) => bytes.len(),
            Data::Array(elements) => recurse(|| elements.iter().map(Data::footprint).sum()),
            Data::Map(entries) => {
                recurse(|| entries.iter().map(|(k, v)| k.footprint() + v.footprint()).sum())
            }
            _ => 0,
        };
        size_of::<Data>() + parts
    }

    /// Whether arrays and maps nest more than `levels` deep. Looks no deeper than that.
    pub(crate) fn is_deeper_than(&self, levels: usize) -> bool {
        let deeper = |inner: &Data| inner.is_deeper_than(levels - 1);
        match self {
            Data::Array(elements) => levels == 0 || elements.iter().any(deeper),
            Data::Map(entries) => {
                levels == 0 || entries.iter().any(|(k, v)| deeper(k) || deeper(v))
            }
            _ => false,
        }
    }

    /// Calls `found` with each byte string that has the form of a hash, in encoding order.
    pub fn visit_hashes(&self, found: &mut impl FnMut(Hash)) {
        match self {
            Data::Array(elements) => elements.iter().for_each(|inner| inner.visit_hashes(found)),
            Data::Map(entries) => entries.iter().for_each(|(key, value)| {
                key.visit_hashes(found);
                value.visit_hashes(found);
            }),
            _ => self.as_hash().into_iter().for_each(found),
        }
    }

    fn key_order(&self, other: &Data) -> Ordering {
        if let (Data::Text(a), Data::Text(b)) = (self, other) {
            return key_order(a, b);
        }
        let (a, b) = (self.encode(), other.encode());
        (a.len(), a).cmp(&(b.len(), b))
    }
}

/// Sorts entries by key, keeping the last of equal keys.
pub(crate) fn sort_by_key<K, V>(entries: &mut Vec<(K, V)>, order: impl Fn(&K, &K) -> Ordering) {
    if entries.is_sorted_by(|a, b| order(&a.0, &b.0).is_lt()) {
        return;
    }
    entries.reverse();
    entries.sort_by(|a, b| order(&a.0, &b.0));
    entries.dedup_by(|a, b| order(&a.0, &b.0).is_eq());
}

impl PartialEq for Data {
    fn eq(&self, other: &Data) -> bool {
        match (self, other) {
            (Data::Null, Data::Null) => true,
            (Data::Bool(a), Data::Bool(b)) => a == b,
            (Data::Int(a), Data::Int(b)) => a == b,
            (Data::UInt(a), Data::UInt(b)) => a == b,
            (Data::Float(a), Data::Float(b)) => {
                a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
            }
            (Data::Text(a), Data::Text(b)) => a == b,
            (Data::Bytes(a), Data::Bytes(b)) => a == b,
            (Data::Array(a), Data::Array(b)) => a == b,
            (Data::Map(a), Data::Map(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Data {}

macro_rules! conversions {
    ($($from:ty => $convert:expr,)*) => {$(
        impl From<$from> for Data {
            fn from(value: $from) -> Data {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    bool => Data::Bool,
    i32 => |number: i32| Data::Int(number.into()),
    i64 => Data::Int,
    u64 => |number| i64::try_from(number).map_or(Data::UInt(number), Data::Int),
    f64 => Data::Float,
    String => Data::Text,
    &String => |text: &String| Data::Text(text.clone()),
    &str => |text: &str| Data::Text(text.to_owned()),
    Hash => |hash: Hash| Data::Bytes(hash.to_bytes().to_vec()),
    Vec<Data> => Data::Array,
}
