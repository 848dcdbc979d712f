//! Drives the converter from the scanner, with no tree in between.

use ribo_runtime::convert::{ConvertError, Converted, ObjectBuilder, Packed, Ty, TyKind, Unpacker};
use ribo_runtime::limits;
use ribo_runtime::value::Value;
use ribo_stack::recurse;

use super::absent::AbsentFields;
use super::pack::Packer;
use super::scanner::{Scanned, Scanner, Stop};
use super::{embedded, syntax};
use crate::chunks::MAX_PACKED_ROW;
use crate::reading::Reading;
use crate::{MAX_DEPTH, too_deep};

/// Each level that may recover from an error reads its value again, so deeper ones do not.
const RECOVERING_LEVELS: u32 = 128;
/// Likewise each level that tries to pack its value in vain.
const PACKING_LEVELS: u32 = 4;

pub struct Reader<'a> {
    pub scanner: Scanner<'a>,
    /// Hears of the keys of the outermost value, if that is a struct.
    pub absent: Option<&'a mut AbsentFields>,
    /// Hears of the elements of arrays.
    pub reading: Option<&'a Reading<'a>>,
    /// The depth from which on arrays and objects are packed where they can be.
    pub packs_from: u32,
    packed: Packed,
    /// The byte at which it began.
    origin: usize,
}

impl<'a> Reader<'a> {
    /// For the text from the byte `start` on.
    #[inline]
    pub fn new(text: &'a str, start: usize) -> Self {
        let (scanner, packed) = (Scanner::new(text, start), Packed::default());
        Self { scanner, absent: None, reading: None, packs_from: 0, packed, origin: start }
    }

    /// Reads a value that only white space follows.
    #[inline]
    pub fn document(&mut self, ty: Ty<'_>) -> Converted {
        let value = self.value(ty, 0)?;
        self.scan(Scanner::end).map(|()| value)
    }

    #[inline]
    pub fn scan<T>(&mut self, step: impl FnOnce(&mut Scanner<'a>) -> Scanned<T>) -> Converted<T> {
        step(&mut self.scanner)
            .map_err(|stop| syntax::explain(stop, &mut self.scanner, self.origin))
    }

    pub fn value(&mut self, ty: Ty<'_>, depth: u32) -> Converted {
        let first = self.scan(Scanner::peek)?;
        let start = self.scanner.at;
        let scalar = match first {
            b'[' | b'{' => return self.compound(ty, first, depth),
            b'"' => {
                let (string, mut buffer) = (self.scan(Scanner::string)?, String::new());
                ty.text(self.scan(|scanner| scanner.unquoted(&string, &mut buffer))?)
            }
            b'-' | b'0'..=b'9' => self.number(ty),
            _ => match self.scanner.word() {
                Ok(word) => word.map_or_else(|| ty.null(), |value| ty.bool(value)),
                Err(stop) if depth == 0 => {
                    Err(syntax::explain_word(stop, &mut self.scanner, start, ty))
                }
                Err(stop) => Err(syntax::explain(stop, &mut self.scanner, self.origin)),
            },
        };
        scalar.map_err(|error| error.at(start..self.scanner.at))
    }

    fn number(&mut self, ty: Ty<'_>) -> Converted {
        let (start, numeral) = (self.scanner.at, self.scan(Scanner::number)?);
        let digits = &self.scanner.text[start..self.scanner.at];
        if let Some(integer) = numeral.and_then(|it| it.integer()) {
            return ty.integer(integer.into());
        }
        limits::work(4 * digits.len())?;
        let is_long_integer = numeral.is_none() && !digits.contains(['.', 'e', 'E']);
        let is_exact = || {
            let fits = digits.parse::<i64>().is_ok() || digits.parse::<u64>().is_ok();
            fits || matches!(ty.content().kind, TyKind::Json(_))
        };
        if ty.is_decimal() || is_long_integer && is_exact() {
            return ty.digits(digits);
        }
        match numeral.map_or_else(|| digits.parse(), |it| Ok(it.float())) {
            Ok(number) if f64::is_finite(number) => ty.float(number),
            _ => self.scan(|scanner| {
                scanner.at -= 1;
                Err(Stop::NumberOutOfRange)
            }),
        }
    }

    fn compound(&mut self, ty: Ty<'_>, open: u8, depth: u32) -> Converted {
        let start = self.scanner.at;
        if (self.packs_from..PACKING_LEVELS).contains(&depth)
            && let Some(value) = recurse(|| self.shortcut(ty))?
        {
            return Ok(value);
        }
        let value = match open {
            _ if depth >= MAX_DEPTH => Err(ConvertError::new(too_deep())),
            b'[' => recurse(|| self.list(ty, depth)),
            _ if let Some(key) = ty.tag_key() => recurse(|| self.tagged(ty, key, depth)),
            _ => recurse(|| self.object(ty, depth)),
        };
        // Unless a part is at fault, it is the opening bracket, or the closing one if that was read.
        value.map_err(|error| {
            error.at(start.max(self.scanner.at.saturating_sub(1))..(start + 1).max(self.scanner.at))
        })
    }

    /// Packing and unpacking is faster, since it knows each length before it allocates.
    #[inline]
    fn shortcut(&mut self, ty: Ty<'_>) -> Converted<Option<Value>> {
        let rest = &self.scanner.text[self.scanner.at..];
        let input = &rest[..rest.floor_char_boundary(MAX_PACKED_ROW)];
        self.packed.clear();
        self.packed.reserve(input.len().min(1 << 9));
        let mut packer = Packer::new(Scanner::new(input, 0), &mut self.packed);
        let (word, len) = (packer.pack(ty), packer.scanner.at);
        packer.scanner.fault.take().map_or_else(|| limits::work(4 * len), Err)?;
        drop(packer);
        let Some(word) = word else { return Ok(None) };
        let value = Unpacker { packed: &self.packed, input, repeats: None }.unpack(ty, word)?;
        Ok(value.inspect(|_| self.scanner.at += len))
    }

    fn list(&mut self, ty: Ty<'_>, depth: u32) -> Converted {
        let mut list = ty.list()?;
        let mut has_member = self.scan(|scanner| scanner.open(b']'));
        while has_member.map_err(|error| list.locate(error))? {
            match list.next_type() {
                Some(_) => list.read(|ty| self.value(ty, depth + 1))?,
                None => self.scan(Scanner::skip).and_then(|()| list.skip())?,
            }
            self.reading.inspect(|reading| reading.count_items(1));
            has_member = self.scan(|scanner| scanner.has_next(b']'));
        }
        list.finish()
    }

    fn tagged(&mut self, ty: Ty<'_>, key: &str, depth: u32) -> Converted {
        let name = self.scan(|scanner| scanner.find_tag(key))?;
        let variant = self.object(ty.tagged_variant(name.as_deref())?, depth)?;
        Ok(ty.wrap(variant)?)
    }

    fn object(&mut self, ty: Ty<'_>, depth: u32) -> Converted {
        let (absent, mut buffer) = (self.absent.take(), String::new());
        let object = &mut ty.object()?;
        let mut has_member = self.scan(|scanner| scanner.open(b'}'))?;
        while has_member {
            let key = self.scan(Scanner::key)?;
            let name = self.scan(|scanner| scanner.unquoted(&key, &mut buffer))?;
            let quoted = key.range.start - 1..key.range.end + 1;
            match object.key_with(name, embedded).map_err(|error| error.at(quoted))? {
                Some(ty) => self.member(object, ty, depth + 1)?,
                None => self.scan(Scanner::skip)?,
            }
            has_member = self.scan(|scanner| scanner.has_next(b'}'))?;
        }
        if let (Some(absent), Some(keys)) = (absent, object.matcher()) {
            absent.note_row(keys);
        }
        object.finish()
    }

    /// The converter may recover from a value that does not fit, as from `"a"` in `{"_id":"a","id":7}`.
    #[inline]
    fn member<'s>(
        &mut self,
        object: &mut ObjectBuilder<'s>,
        ty: Ty<'s>,
        depth: u32,
    ) -> Converted<()> {
        let (start, mut is_read) = (self.scanner.at, false);
        if depth >= RECOVERING_LEVELS || !object.may_recover(ty) {
            let value = self.value(ty, depth).map_err(|error| object.locate(error))?;
            return object.put(value);
        }
        object.read(ty, |ty| {
            self.scanner.at = start;
            self.value(ty, depth).inspect(|_| is_read = true)
        })?;
        if !is_read {
            self.scanner.at = start;
            self.scan(Scanner::skip).map_err(|error| object.locate(error))?;
        }
        Ok(())
    }
}
