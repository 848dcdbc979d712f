//! Packs a JSON value that is in the usual form for its type. It runs on any thread.

use ribo_runtime::convert::{Field, Lookup, Packed, Product, Ty, TyKind, Word};
use smallvec::SmallVec;

use super::scanner::Scanner;

/// A deeper value is left to the converter, which can grow its stack.
const MAX_DEPTH: u32 = 32;

pub struct Packer<'a> {
    pub scanner: Scanner<'a>,
    pub out: &'a mut Packed,
    /// The keys of the struct that ended last.
    pub keys: Keys,
    /// The elements of the arrays and dicts that are open.
    elements: SmallVec<[Word; 32]>,
    unescaped: String,
}

#[derive(Clone, Copy, Default)]
pub struct Keys {
    /// A bit for each field that has one.
    pub fields: u128,
    pub has_ignored: bool,
}

impl<'a> Packer<'a> {
    #[inline]
    pub fn new(scanner: Scanner<'a>, out: &'a mut Packed) -> Self {
        let (keys, elements, unescaped) = Default::default();
        Self { scanner, out, keys, elements, unescaped }
    }

    /// Packs the next value. If it does not, the scanner is left anywhere in it.
    #[inline]
    pub fn pack(&mut self, ty: Ty<'_>) -> Option<Word> {
        self.elements.clear();
        self.value(ty, 0)
    }

    #[inline(always)]
    fn value(&mut self, ty: Ty<'_>, depth: u32) -> Option<Word> {
        match self.scanner.peek().ok()? {
            b'"' => self.string(ty),
            b'-' | b'0'..=b'9' => {
                let start = self.scanner.at;
                match self.scanner.number().ok()? {
                    Some(numeral) => self.out.number(ty, numeral),
                    None => self.out.long_number(ty, &self.scanner.text[start..self.scanner.at]),
                }
            }
            open @ (b'[' | b'{') => self.compound(ty, open, depth + 1),
            _ => match self.scanner.word().ok()? {
                Some(value) => self.out.bool(ty, value),
                None => self.out.null(ty),
            },
        }
    }

    #[inline(always)]
    fn string(&mut self, ty: Ty<'_>) -> Option<Word> {
        let string = self.scanner.string().ok()?;
        let text = self.scanner.unquoted(&string, &mut self.unescaped).ok()?;
        let word = if string.has_escapes { self.out.text(text) } else { Word::text(string.range) };
        self.out.text_as(ty, text, word)
    }

    fn compound(&mut self, ty: Ty<'_>, open: u8, depth: u32) -> Option<Word> {
        let required = ty.required();
        let content = match (open, required.kind) {
            _ if depth > MAX_DEPTH || self.out.is_full() => return None,
            (b'{', TyKind::Struct(product)) => self.record(ty, product, depth)?,
            (b'{', TyKind::Json(json)) => {
                let members = self.dict(ty.part(json.object.key), required, depth)?;
                self.out.json(members, true)
            }
            (b'{', TyKind::Dict(dict)) => {
                self.dict(ty.part(dict.key), ty.part(dict.value), depth)?
            }
            (b'{', TyKind::Enum(variants)) => {
                let name = self.scanner.find_tag(variants.tag.as_deref()?).ok()??;
                let position = variants.position(&name)?;
                self.record(ty, required.variant_at(position)?.0, depth)?.in_variant(position)
            }
            (b'[', &TyKind::Array(element)) => self.array(ty.part(element), depth)?,
            (b'[', TyKind::Json(_)) => {
                let items = self.array(required, depth)?;
                self.out.json(items, false)
            }
            (b'[', TyKind::Tuple(product)) => self.tuple(ty, product, depth)?,
            _ => return None,
        };
        Some(self.out.wrap(ty, content))
    }

    /// `owner` is any type of the same schema.
    #[inline(never)]
    fn record(&mut self, owner: Ty<'_>, product: &Product, depth: u32) -> Option<Word> {
        let fields = Some(&product.fields).filter(|it| it.len() < u128::BITS as usize)?;
        let (record, mut keys) = (self.out.blank_record(fields.len()), Keys::default());
        let mut has_member = self.scanner.open(b'}').ok()?;
        while has_member {
            let key = self.scanner.key().ok()?;
            match product.names.lookup(self.scanner.unquoted(&key, &mut self.unescaped).ok()?) {
                Lookup::Field(position) if keys.fields >> position & 1 == 0 => {
                    keys.fields |= 1 << position;
                    let word = self.value(owner.part(fields[position].ty), depth)?;
                    self.out.set(record, position, word);
                }
                Lookup::Ignored => {
                    keys.has_ignored = true;
                    self.scanner.skip().ok()?;
                }
                Lookup::Field(_) | Lookup::Doubtful => return None,
            }
            has_member = self.scanner.has_next(b'}').ok()?;
        }
        let is_settled = |(position, field): (usize, &Field)| {
            keys.fields >> position & 1 == 1
                || matches!(owner.part(field.ty).kind, TyKind::Option(_))
        };
        self.keys = keys;
        (keys.fields + 1 == 1 << fields.len() || fields.iter().enumerate().all(is_settled))
            .then_some(record)
    }

    #[inline(never)]
    fn tuple(&mut self, owner: Ty<'_>, product: &Product, depth: u32) -> Option<Word> {
        let record = self.out.blank_record(product.fields.len());
        let mut has_member = self.scanner.open(b']').ok()?;
        for (position, field) in product.fields.iter().enumerate() {
            let word = has_member.then(|| self.value(owner.part(field.ty), depth))??;
            self.out.set(record, position, word);
            has_member = self.scanner.has_next(b']').ok()?;
        }
        (!has_member).then_some(record)
    }

    #[inline(never)]
    fn array(&mut self, element: Ty<'_>, depth: u32) -> Option<Word> {
        let (first, mut has_member) = (self.elements.len(), self.scanner.open(b']').ok()?);
        while has_member {
            let word = self.value(element, depth)?;
            self.elements.push(word);
            has_member = self.scanner.has_next(b']').ok()?;
        }
        Some(self.close(first, 1))
    }

    #[inline(never)]
    fn dict(&mut self, key: Ty<'_>, value: Ty<'_>, depth: u32) -> Option<Word> {
        let TyKind::Text = key.kind else { return None };
        let (first, mut has_member) = (self.elements.len(), self.scanner.open(b'}').ok()?);
        while has_member {
            let key = self.scanner.key().ok()?;
            let key = match key.has_escapes {
                true => self.out.text(self.scanner.unquoted(&key, &mut self.unescaped).ok()?),
                false => Word::text(key.range),
            };
            self.elements.push(key);
            let value = self.value(value, depth)?;
            self.elements.push(value);
            has_member = self.scanner.has_next(b'}').ok()?;
        }
        Some(self.close(first, 2))
    }

    /// The sequence of the elements from `first` on, each of which is `width` words.
    #[inline(always)]
    fn close(&mut self, first: usize, width: usize) -> Word {
        let words = &self.elements[first..];
        let sequence = self.out.sequence(words, words.len() / width);
        self.elements.truncate(first);
        sequence
    }
}
