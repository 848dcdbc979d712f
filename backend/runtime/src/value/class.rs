//! What records are made of. A class gives the names of the fields; a layout adds their kinds, so
//! that each field takes one word. Both are interned in the heap and last as long as it does.

use std::cell::UnsafeCell;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use foldhash::fast::RandomState;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::object::{
    FIRST_RECORD_LAYOUT, Header, IMMORTAL, MAX_SMALL, VIEW_LAYOUT, VIEW_SIZE, record_size,
};
use super::{FunctionKey, Kind, Value, heap};
use crate::fault::Result;
use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Class {
    pub family: Family,
    /// An entity's fields in key order, without a constant tag; a closure's captured names.
    pub fields: Vec<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Family {
    /// An entity whose data is a map with text keys. A text in `$variant` is always held as `tag`.
    Entity {
        type_name: Arc<str>,
        tag: Option<Arc<str>>,
    },
    /// An entity with any other data, which is its one field.
    Opaque {
        type_name: Arc<str>,
    },
    /// The entity `ribo/dict` with its hidden hash table.
    Dict,
    Closure(FunctionKey),
    Map,
    Error,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId(u32);
entity_impl!(ClassId, "class");

/// The second word of a record's header: its layout's number, and above it its class's stamp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayoutWord(pub(super) u64);

#[derive(Clone)]
pub(super) struct Layout {
    pub(super) class: ClassId,
    pub(super) kind: Kind,
    pub(super) kinds: Box<[Kind]>,
    pub(super) is_told_apart_by_fields: bool,
    /// The one record of a layout without fields.
    pub(super) bare: Option<Box<OddHeader>>,
}

/// A header at an odd address, within one cache line. Native code may change its count.
#[repr(C, align(32))]
pub(super) struct OddHeader(UnsafeCell<[u8; 32]>);

impl Clone for OddHeader {
    fn clone(&self) -> Self {
        // SAFETY: only its machine's native code writes to it, and that is waiting for this.
        Self(UnsafeCell::new(unsafe { *self.0.get() }))
    }
}

impl OddHeader {
    fn new(layout: u32, stamp: u32) -> Box<Self> {
        let header = Box::new(Self(UnsafeCell::new([0; 32])));
        // SAFETY: the bytes have room for a header after the first.
        unsafe { header.get().write_unaligned(Header { count: IMMORTAL, layout, extra: stamp }) };
        header
    }

    #[inline]
    pub(super) fn get(&self) -> *mut Header {
        self.0.get().wrapping_byte_add(1).cast()
    }
}

/// A record's size and which of its fields are counted: all that freeing a small one needs, in one word.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Footprint {
    /// A bit for each field that holds a reference.
    pub(super) references: u32,
    /// Zero if the record is not small, or the number is a buffer's.
    pub(super) size: u32,
}

/// The footprints by the number in a header.
pub(super) struct Footprints {
    pub(super) all: Vec<Footprint>,
    /// The address of the first, for native code.
    pub(super) start: usize,
}

impl Footprints {
    fn new(all: Vec<Footprint>) -> Self {
        Self { start: all.as_ptr().expose_provenance(), all }
    }

    fn push(&mut self, footprint: Footprint) {
        self.all.push(footprint);
        self.start = self.all.as_ptr().expose_provenance();
    }
}

impl Clone for Footprints {
    fn clone(&self) -> Self {
        Self::new(self.all.clone())
    }
}

#[derive(Clone)]
pub(super) struct Catalog {
    classes: PrimaryMap<ClassId, Entry>,
    class_ids: HashMap<Arc<Class>, ClassId, RandomState>,
    layouts: Vec<Layout>,
    pub(super) footprints: Footprints,
    /// The one layout of dicts, once there has been a dict.
    pub(super) dict: Option<LayoutWord>,
}

#[derive(Clone)]
struct Entry {
    class: Arc<Class>,
    stamp: u32,
    layouts: HashMap<Box<[Kind]>, LayoutWord, RandomState>,
    /// The layout asked for last, which nearly always is the next one too.
    latest: Option<LayoutWord>,
}

pub(crate) const DECIMAL_TYPE: &str = "ribo/Decimal";
pub(crate) const TIME_TYPE: &str = "ribo/Time";

/// About what the tables spend on a class or a layout, besides its fields.
const ENTRY_BYTES: usize = 256;

impl Class {
    pub fn kind(&self) -> Kind {
        match self.family {
            Family::Entity { .. } | Family::Opaque { .. } | Family::Dict => Kind::Entity,
            Family::Closure(_) => Kind::Closure,
            Family::Map => Kind::Map,
            Family::Error => Kind::Error,
        }
    }

    /// A hash of the class that is the same in every run. Native code compares it with a record's
    /// header to tell a few classes apart, as when it matches a variant.
    pub fn stamp(&self) -> u32 {
        // Below 2^31, so that it fits a signed immediate, and odd, unlike an empty array's capacity.
        (FixedState::default().hash_one(self) >> 33) as u32 | 1
    }

    /// Whether records of this class are the same key of a dict only if their fields are. `1.0` and
    /// `1.00` are one key, and so is one time in two zones.
    pub fn is_told_apart_by_fields(&self) -> bool {
        matches!(&self.family, Family::Entity { type_name, .. } if ![DECIMAL_TYPE, TIME_TYPE].contains(&&**type_name))
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        let Family::Entity { .. } = self.family else { return None };
        self.fields.binary_search_by(|field| ribo_ir::key_order(field, name)).ok()
    }

    pub fn intern(&self) -> Result<ClassId> {
        let bytes = self.text_bytes();
        limits::work(bytes)?;
        if let Some(id) = heap::with(|heap| heap.catalog.class_ids.get(self).copied()) {
            return Ok(id);
        }
        limits::charge_code(ENTRY_BYTES + bytes)?;
        heap::with(|heap| {
            let class = Arc::new(self.clone());
            let entry = Entry {
                class: class.clone(),
                stamp: self.stamp(),
                layouts: HashMap::default(),
                latest: None,
            };
            let id = heap.catalog.classes.push(entry);
            heap.catalog.class_ids.insert(class, id);
            Ok(id)
        })
    }

    fn text_bytes(&self) -> usize {
        let own = match &self.family {
            Family::Entity { type_name, tag } => {
                type_name.len() + tag.as_deref().map_or(0, str::len)
            }
            Family::Opaque { type_name } => type_name.len(),
            _ => 0,
        };
        own + self.fields.iter().map(|field| size_of_val(field) + field.len()).sum::<usize>()
    }
}

impl ClassId {
    pub fn get(self) -> Arc<Class> {
        heap::with(|heap| heap.catalog.classes[self].class.clone())
    }

    /// # Panics
    /// If there is not one kind for each field.
    pub fn layout(self, kinds: impl IntoIterator<Item = Kind>) -> Result<LayoutWord> {
        let kinds = SmallVec::<[Kind; 16]>::from_iter(kinds);
        let known = heap::with(|heap| {
            let entry = &mut heap.catalog.classes[self];
            Some(*entry.latest.insert(*entry.layouts.get(&kinds[..])?))
        });
        known.map_or_else(|| self.intern_layout(kinds[..].into()), Ok)
    }

    #[inline]
    pub(super) fn layout_of(self, fields: &[Value]) -> Result<LayoutWord> {
        let kinds = || fields.iter().map(Value::kind);
        let latest = heap::with(|heap| {
            let word = heap.catalog.classes[self].latest?;
            heap.catalog.layout(word.number()).kinds.iter().copied().eq(kinds()).then_some(word)
        });
        latest.map_or_else(|| self.layout(kinds()), Ok)
    }

    /// The layout that was asked for last, with its kinds, which last as long as the machine.
    #[inline]
    pub(super) fn latest_layout(self) -> Option<(LayoutWord, std::ptr::NonNull<[Kind]>)> {
        heap::with(|heap| {
            let word = heap.catalog.classes[self].latest?;
            Some((word, (&*heap.catalog.layout(word.number()).kinds).into()))
        })
    }

    fn intern_layout(self, kinds: Box<[Kind]>) -> Result<LayoutWord> {
        limits::charge_code(ENTRY_BYTES + 8 * kinds.len())?;
        heap::with(|heap| {
            let Catalog { classes, layouts, footprints, .. } = &mut heap.catalog;
            let entry = &mut classes[self];
            assert_eq!(kinds.len(), entry.class.fields.len());
            let word = *entry.layouts.entry(kinds).or_insert_with_key(|kinds| {
                let number = FIRST_RECORD_LAYOUT + layouts.len() as u32;
                let size = Some(record_size(kinds.len()))
                    .filter(|&size| size <= MAX_SMALL && kinds.len() <= u32::BITS as usize);
                let references = kinds
                    .iter()
                    .rev()
                    .fold(0, |bits, kind| bits << 1 | u32::from(kind.is_counted()));
                footprints.push(Footprint { references, size: size.unwrap_or(0) as u32 });
                layouts.push(Layout {
                    class: self,
                    kind: entry.class.kind(),
                    kinds: kinds.clone(),
                    is_told_apart_by_fields: entry.class.is_told_apart_by_fields(),
                    bare: kinds.is_empty().then(|| OddHeader::new(number, entry.stamp)),
                });
                LayoutWord(u64::from(entry.stamp) << 32 | u64::from(number))
            });
            entry.latest = Some(word);
            Ok(word)
        })
    }
}

impl LayoutWord {
    #[inline]
    pub(super) fn of(header: Header) -> Self {
        Self(u64::from(header.extra) << 32 | u64::from(header.layout))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(super) fn number(self) -> u32 {
        self.0 as u32
    }
}

impl Default for Catalog {
    fn default() -> Self {
        let mut footprints = vec![Footprint { references: 0, size: 0 }; VIEW_LAYOUT as usize];
        footprints.push(Footprint { references: 0b100, size: VIEW_SIZE as u32 });
        Self {
            classes: PrimaryMap::new(),
            class_ids: HashMap::default(),
            layouts: Vec::new(),
            footprints: Footprints::new(footprints),
            dict: None,
        }
    }
}

impl Catalog {
    #[inline]
    pub(super) fn layout(&self, number: u32) -> &Layout {
        &self.layouts[(number - FIRST_RECORD_LAYOUT) as usize]
    }

    pub(super) fn class(&self, id: ClassId) -> &Class {
        &self.classes[id].class
    }
}
