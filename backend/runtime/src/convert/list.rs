//! Builds a value from a sequence: an array, a set, a tuple, a variant's payload, or a dict from pairs.

use ribo_diagnostics::wording::{count, quoted};
use smallvec::{SmallVec, smallvec};

use super::object::insert;
use super::{ConvertError, Converted, Product, Ty, TyKind, untyped};
use crate::limits;
use crate::value::Dict;
use crate::value::{Array, Value};

/// Elements between two reports of work.
const BATCH: usize = 64;

/// For each element, a reader calls [`ListBuilder::read`]. One that cannot pass it a closure asks
/// for [`ListBuilder::next_type`], and then calls `push`, `skip` or `locate`.
pub struct ListBuilder<'s> {
    ty: Ty<'s>,
    /// The name of the variant, if the elements are the payload of one.
    variant: Option<&'s str>,
    elements: Elements<'s>,
    len: usize,
}

enum Elements<'s> {
    Array(Array, Ty<'s>),
    /// In the order of the record's slots.
    Fixed(&'s Product, SmallVec<[Value; 4]>),
    /// The dict is absent only while it is being added to.
    Pairs(Option<Dict>, Ty<'s>),
    /// The same for a set, in which an item may come twice.
    Set(Option<Dict>, Ty<'s>),
    /// `[]` is also `()`.
    Unit,
}

impl<'s> Ty<'s> {
    #[inline(always)]
    pub fn list(self) -> Converted<ListBuilder<'s>> {
        let required = self.required();
        let elements = match required.kind {
            &TyKind::Array(element) => Elements::Array(Array::empty()?, self.part(element)),
            TyKind::Any | TyKind::Untyped | TyKind::Json(_) => {
                Elements::Array(Array::empty()?, required)
            }
            TyKind::Tuple(product) | TyKind::Payload(product) => Elements::fixed(product),
            TyKind::Dict(dict) => Elements::Pairs(Some(Dict::new()?), self.part(dict.entry)),
            TyKind::Set(set) => Elements::Set(Some(Dict::new()?), self.part(set.item)),
            TyKind::Unit => Elements::Unit,
            _ => return Err(ConvertError::mismatch(self, "an array")),
        };
        Ok(ListBuilder { ty: self, variant: None, elements, len: 0 })
    }

    /// For an input that has variants of its own. The builder takes the payload.
    pub fn variant(self, name: &'s str) -> Converted<ListBuilder<'s>> {
        let content = self.content();
        let elements = match (content.kind, self.find_variant(name)) {
            (_, Some((variant, _))) => Elements::fixed(variant),
            (TyKind::Any | TyKind::Untyped, _) => Elements::Array(Array::empty()?, content),
            _ => {
                return Err(ConvertError::mismatch(self, &format!("the variant {}", quoted(name))));
            }
        };
        Ok(ListBuilder { ty: self, variant: Some(name), elements, len: 0 })
    }

    /// Whether some sequence is a value of this type.
    pub(super) fn takes_lists(self) -> bool {
        use TyKind::{Any, Array, Dict, Json, Set, Tuple, Unit, Untyped};
        matches!(
            self.required().kind,
            Array(_) | Tuple(_) | Dict(_) | Set(_) | Json(_) | Unit | Any | Untyped
        )
    }
}

impl<'s> Elements<'s> {
    #[inline]
    fn fixed(product: &'s Product) -> Self {
        Self::Fixed(product, smallvec![Value::NULL; product.fields.len()])
    }
}

impl<'s> ListBuilder<'s> {
    /// Adds the element that `read` makes for the type that it is given.
    #[inline]
    pub fn read(&mut self, read: impl FnOnce(Ty<'s>) -> Converted) -> Converted<()> {
        match self.next_type().map(read) {
            Some(Ok(value)) => self.push(value),
            Some(Err(error)) => Err(self.locate(error)),
            None => self.skip(),
        }
    }

    /// `None` if the type has no room for another element.
    #[inline]
    pub fn next_type(&self) -> Option<Ty<'s>> {
        match &self.elements {
            Elements::Array(_, ty) | Elements::Pairs(_, ty) | Elements::Set(_, ty) => Some(*ty),
            Elements::Fixed(product, _) => Some(self.ty.part(product.fields.get(self.len)?.ty)),
            Elements::Unit => None,
        }
    }

    /// Adds a value of the type that [`ListBuilder::next_type`] gave.
    #[inline(always)]
    pub fn push(&mut self, value: Value) -> Converted<()> {
        match &mut self.elements {
            Elements::Fixed(product, slots) => slots[product.fields[self.len].slot] = value,
            Elements::Array(array, _) => array.push(value)?,
            Elements::Set(set, _) => {
                limits::work(128)?;
                *set = set.take().map(|set| set.with(value, Value::NULL)).transpose()?;
            }
            Elements::Pairs(..) | Elements::Unit => self.insert_pair(&value)?,
        }
        self.len += 1;
        if self.len.is_multiple_of(BATCH) {
            limits::work(32 * BATCH)?;
        }
        Ok(())
    }

    fn insert_pair(&mut self, pair: &Value) -> Converted<()> {
        let Elements::Pairs(dict, _) = &mut self.elements else { return Ok(()) };
        insert(dict, pair.part(0).owned(), pair.part(1).owned()).map_err(|it| self.locate(it))
    }

    /// Counts an element for which there was no room, so that the error can say how many there were.
    pub fn skip(&mut self) -> Converted<()> {
        self.len += 1;
        Ok(limits::work(32)?)
    }

    /// Adds to an error that it arose in the next element.
    #[cold]
    pub fn locate(&self, error: ConvertError) -> ConvertError {
        self.in_variant(error.in_element(self.len))
    }

    fn in_variant(&self, error: ConvertError) -> ConvertError {
        self.variant.into_iter().fold(error, ConvertError::in_field)
    }

    #[inline(always)]
    pub fn finish(mut self) -> Converted {
        let value = match (&mut self.elements, self.variant) {
            (Elements::Array(array, _), None) => array.clone().into(),
            (Elements::Array(payload, _), Some(name)) => untyped::variant(name, payload.clone())?,
            (Elements::Fixed(product, slots), _) if slots.len() == self.len => {
                product.build(slots)?
            }
            (Elements::Fixed(_, slots), _) => {
                let message =
                    format!("expected {}, found {}", count(slots.len(), "value"), self.len);
                return Err(self.in_variant(ConvertError::new(message)));
            }
            (Elements::Pairs(dict, _) | Elements::Set(dict, _), _) => {
                dict.take().map(Value::from).unwrap_or_default()
            }
            (Elements::Unit, _) if self.len == 0 => Value::NULL,
            (Elements::Unit, _) => return Err(ConvertError::mismatch(self.ty, "an array")),
        };
        // A payload's own sequence has made the whole variant.
        let is_whole = matches!(self.ty.kind, TyKind::Payload(_)) && self.variant.is_none();
        Ok(if is_whole { value } else { self.ty.wrap(value)? })
    }
}
