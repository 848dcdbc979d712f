//! Packs data that has no parts. Each method gives what its namesake of [`Ty`] would, or `None`.

use jiff::civil::Date;

use super::{Packed, Word};
use crate::calendar::{self, Written};
use crate::convert::{ScalarTy, Ty, TyKind};
use crate::scalars::ScalarKind;

/// A number of at most [`Numeral::MAX_DIGITS`] digits and no exponent, as nearly all are.
#[derive(Clone, Copy)]
pub struct Numeral {
    pub is_negative: bool,
    /// Without the decimal mark.
    pub digits: u64,
    /// How many of them follow the mark.
    pub places: usize,
}

const POWERS_OF_TEN: [f64; Numeral::MAX_DIGITS + 1] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18,
];

impl Numeral {
    pub const MAX_DIGITS: usize = 18;

    #[inline(always)]
    fn signed(self) -> i64 {
        if self.is_negative { -self.digits.cast_signed() } else { self.digits.cast_signed() }
    }

    /// `-0` is a float.
    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        (self.places == 0 && (self.digits != 0 || !self.is_negative)).then(|| self.signed())
    }

    /// The nearest float. Where a float holds both sides exactly, one division gives it (Clinger).
    #[inline(always)]
    pub fn float(self) -> f64 {
        let size = match self.digits < 1 << f64::MANTISSA_DIGITS {
            true => self.digits.cast_signed() as f64 / POWERS_OF_TEN[self.places],
            false => self.long_float(),
        };
        if self.is_negative { -size } else { size }
    }

    #[inline(never)]
    fn long_float(self) -> f64 {
        let mut buffers = [itoa::Buffer::new(); 2];
        let [digits, places] = &mut buffers;
        let parts = [digits.format(self.digits), "e-", places.format(self.places)];
        let spelling =
            smallvec::SmallVec::<[u8; 32]>::from_iter(parts.iter().flat_map(|it| it.bytes()));
        str::from_utf8(&spelling).ok().and_then(|it| it.parse().ok()).expect("digits are a number")
    }
}

impl Packed {
    #[inline]
    pub fn null(&mut self, ty: Ty<'_>) -> Option<Word> {
        matches!(ty.kind, TyKind::Option(_) | TyKind::Unit | TyKind::Json(_)).then(Word::default)
    }

    #[inline]
    pub fn bool(&mut self, ty: Ty<'_>, value: bool) -> Option<Word> {
        let content = match ty.required().kind {
            TyKind::Bool => Word(value.into()),
            TyKind::Json(_) => self.variant(1, Word(value.into())),
            _ => return None,
        };
        Some(self.wrap(ty, content))
    }

    #[inline(always)]
    pub fn number(&mut self, ty: Ty<'_>, number: Numeral) -> Option<Word> {
        let integer = || number.integer().map(|it| Word(it.cast_unsigned()));
        let float = || Word(number.float().to_bits());
        let content = match ty.required().kind {
            TyKind::Int => integer()?,
            TyKind::UInt if !number.is_negative => integer()?,
            TyKind::Float => float(),
            TyKind::Json(_) => match integer() {
                Some(integer) => self.variant(2, integer),
                None => self.variant(3, float()),
            },
            TyKind::Scalar(ScalarTy { kind: ScalarKind::Decimal, .. }) => {
                self.record([Word(number.signed().cast_unsigned()), Word(number.places as u64)])
            }
            _ => return None,
        };
        Some(self.wrap(ty, content))
    }

    /// A number that is no [`Numeral`], in digits with a point or an exponent, or without.
    pub fn long_number(&mut self, ty: Ty<'_>, spelling: &str) -> Option<Word> {
        let float = || spelling.parse().ok().filter(|it: &f64| it.is_finite()).map(f64::to_bits);
        let integer = || spelling.parse().ok().map(i64::cast_unsigned);
        let content = match ty.required().kind {
            TyKind::Int => Word(integer()?),
            TyKind::UInt => Word(spelling.parse().ok()?),
            TyKind::Float => Word(float()?),
            TyKind::Json(_) if spelling.contains(['.', 'e', 'E']) => {
                self.variant(3, Word(float()?))
            }
            TyKind::Json(_) => self.variant(2, Word(integer()?)),
            _ => return None,
        };
        Some(self.wrap(ty, content))
    }

    /// `word` is `text` as a packed text.
    #[inline(always)]
    pub fn text_as(&mut self, ty: Ty<'_>, text: &str, word: Word) -> Option<Word> {
        let content = match ty.required().kind {
            TyKind::Text => word,
            TyKind::Json(_) => self.variant(4, word),
            _ => return self.spelled(ty, text),
        };
        Some(self.wrap(ty, content))
    }

    /// The same for a type that is no text.
    #[inline(never)]
    pub fn spelled(&mut self, ty: Ty<'_>, text: &str) -> Option<Word> {
        let content = match ty.required().kind {
            _ if text.is_empty() => {
                return matches!(ty.kind, TyKind::Option(_)).then(Word::default);
            }
            TyKind::Enum(variants) => {
                let position = variants.position(text)?;
                let is_bare = ty.variant_at(position)?.0.fields.is_empty();
                is_bare.then(|| Word::default().in_variant(position))?
            }
            TyKind::Scalar(scalar) => match scalar.kind {
                ScalarKind::Date => return self.date(ty, calendar::parse_date(text)?),
                ScalarKind::Time => {
                    let Written { seconds, nanos, offset } = calendar::parse_time(text)?;
                    let [seconds, nanos] = [seconds, nanos].map(|it| Word(it.cast_unsigned()));
                    let zone = self.text(&calendar::zone_name(offset));
                    self.record([zone, nanos, seconds])
                }
                ScalarKind::Decimal => {
                    let words =
                        ribo_library::decimal::to_words(ribo_library::decimal::parse(text)?);
                    self.record(words.map(|it| Word(it.cast_unsigned())))
                }
                ScalarKind::Regex => return None,
            },
            _ => return None,
        };
        Some(self.wrap(ty, content))
    }

    /// `ty` is `Date`, or an option of it.
    pub fn day(&mut self, ty: Ty<'_>, year: u16, month: u8, day: u8) -> Option<Word> {
        self.date(ty, calendar::date(year.into(), month.into(), day.into()).ok()?)
    }

    fn date(&mut self, ty: Ty<'_>, date: Date) -> Option<Word> {
        let content = self.record([Word(calendar::pack(date)?.cast_unsigned())]);
        Some(self.wrap(ty, content))
    }
}
