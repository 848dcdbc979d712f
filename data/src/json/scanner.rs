//! The tokens of JSON, as RFC 8259 has them. It needs no heap, and makes nothing of what it skips.
//!
//! A general parser cannot be stopped inside a value that it skips, cannot go back to read one
//! again, and does not tell a text that ends early from one that is wrong.

use std::ops::Range;

use ribo_runtime::convert::Numeral;
use ribo_runtime::simd::{self, Bytes};
use ribo_runtime::{Fault, limits};
use smallvec::SmallVec;

pub struct Scanner<'t> {
    pub text: &'t str,
    /// The next byte. After a [`Stop`], the one that caused it.
    pub at: usize,
    /// Whether a line feed is no white space, as in JSON Lines.
    pub is_one_line: bool,
    /// Why it was [interrupted](Stop::Interrupted).
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// More text could make it JSON.
    Ended,
    Interrupted,
    NoValue,
    NoWord,
    NoKey,
    NoColon,
    NoCommaOrBracket,
    NoCommaOrBrace,
    TrailingComma,
    TrailingCharacters,
    InvalidNumber,
    NumberOutOfRange,
    InvalidEscape,
    LoneSurrogate,
    ControlCharacter,
}

pub type Scanned<T> = Result<T, Stop>;

/// What stands between the quotes of a string.
pub struct Quoted {
    pub range: Range<usize>,
    pub has_escapes: bool,
}

impl<'t> Scanner<'t> {
    #[inline]
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at, is_one_line: false, fault: None }
    }

    #[inline(always)]
    fn byte(&self) -> Scanned<u8> {
        self.text.as_bytes().get(self.at).copied().ok_or(Stop::Ended)
    }

    /// Moves over white space, and gives the byte after it.
    #[inline(always)]
    pub fn peek(&mut self) -> Scanned<u8> {
        loop {
            match self.byte()? {
                byte @ b'!'.. => return Ok(byte),
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' if !self.is_one_line => self.at += 1,
                other => return Ok(other),
            }
        }
    }

    /// Only white space may follow.
    pub fn end(&mut self) -> Scanned<()> {
        self.peek().map_or(Ok(()), |_| Err(Stop::TrailingCharacters))
    }

    /// At the opening bracket or brace: tells whether there is a first member, or else passes `close`.
    #[inline(always)]
    pub fn open(&mut self, close: u8) -> Scanned<bool> {
        self.at += 1;
        self.has_first(close)
    }

    #[inline(always)]
    pub fn has_first(&mut self, close: u8) -> Scanned<bool> {
        let is_empty = self.peek()? == close;
        self.at += usize::from(is_empty);
        Ok(!is_empty)
    }

    /// After a member: tells whether another follows, or else passes `close`.
    #[inline(always)]
    pub fn has_next(&mut self, close: u8) -> Scanned<bool> {
        let byte = self.peek()?;
        if byte != b',' && byte != close {
            return Err(if close == b']' { Stop::NoCommaOrBracket } else { Stop::NoCommaOrBrace });
        }
        self.at += 1;
        if byte == b',' && self.peek()? == close {
            Err(Stop::TrailingComma)
        } else {
            Ok(byte == b',')
        }
    }

    /// A key, and the colon after it.
    #[inline(always)]
    pub fn key(&mut self) -> Scanned<Quoted> {
        if self.byte()? != b'"' {
            return Err(Stop::NoKey);
        }
        let key = self.string()?;
        if self.peek()? != b':' {
            return Err(Stop::NoColon);
        }
        self.at += 1;
        Ok(key)
    }

    /// At the opening quote.
    #[inline(always)]
    pub fn string(&mut self) -> Scanned<Quoted> {
        let (start, bytes) = (self.at + 1, self.text.as_bytes());
        for at in [start, start + 16] {
            let special = simd::matches(bytes, at, is_special);
            if special != 0 {
                let end = at + special.trailing_zeros() as usize;
                if bytes[end] != b'"' {
                    break;
                }
                self.at = end + 1;
                return Ok(Quoted { range: start..end, has_escapes: false });
            }
        }
        self.long_string()
    }

    #[inline(never)]
    fn long_string(&mut self) -> Scanned<Quoted> {
        let (start, bytes, mut has_escapes) = (self.at + 1, self.text.as_bytes(), false);
        self.at = start;
        loop {
            self.work(32)?;
            let special = simd::matches_in_block(bytes, self.at, is_special);
            self.at = bytes.len().min(self.at + special.trailing_zeros() as usize);
            match self.byte()? {
                b'"' => break,
                b'\\' => has_escapes |= self.escape().map(|_| true)?,
                0..b' ' => return Err(Stop::ControlCharacter),
                _ => {}
            }
        }
        self.at += 1;
        Ok(Quoted { range: start..self.at - 1, has_escapes })
    }

    /// At the backslash: the UTF-16 code unit that the escape stands for.
    fn escape(&mut self) -> Scanned<u16> {
        self.at += 1;
        let unit = match self.byte()? {
            same @ (b'"' | b'\\' | b'/') => same.into(),
            b'b' => 8,
            b'f' => 12,
            b'n' => 10,
            b'r' => 13,
            b't' => 9,
            b'u' => (0..4).try_fold(0, |unit, _| {
                self.at += 1;
                let digit = char::from(self.byte()?).to_digit(16).ok_or(Stop::InvalidEscape)?;
                Ok(unit << 4 | digit as u16)
            })?,
            _ => return Err(Stop::InvalidEscape),
        };
        self.at += 1;
        Ok(unit)
    }

    /// What a string that was scanned stands for. With escapes, that is written to `buffer`.
    #[inline(always)]
    pub fn unquoted<'a>(&mut self, string: &Quoted, buffer: &'a mut String) -> Scanned<&'a str>
    where
        't: 'a,
    {
        if !string.has_escapes {
            return Ok(&self.text[string.range.clone()]);
        }
        self.unescape(string.range.clone(), buffer).map(|()| &**buffer)
    }

    #[inline(never)]
    fn unescape(&mut self, range: Range<usize>, out: &mut String) -> Scanned<()> {
        let after = std::mem::replace(&mut self.at, range.start);
        out.clear();
        while let Some(plain) = memchr::memchr(b'\\', &self.text.as_bytes()[self.at..range.end]) {
            self.work(16 + plain)?;
            *out += &self.text[self.at..][..plain];
            self.at += plain;
            let first = self.escape()?;
            let has_second = (0xd800..0xdc00).contains(&first) && self.byte()? == b'\\';
            let units = [first].into_iter().chain(has_second.then(|| self.escape()).transpose()?);
            let Some(Ok(character)) = char::decode_utf16(units).next() else {
                self.at -= 1;
                return Err(Stop::LoneSurrogate);
            };
            out.push(character);
        }
        *out += &self.text[std::mem::replace(&mut self.at, after)..range.end];
        Ok(())
    }

    /// At its first character. `None` for a number that is no numeral.
    #[inline(always)]
    pub fn number(&mut self) -> Scanned<Option<Numeral>> {
        let is_negative = self.byte()? == b'-';
        self.at += usize::from(is_negative);
        let (start, has_leading_zero) = (self.at, self.byte()? == b'0');
        let (mut digits, whole) = self.digits(0)?;
        if has_leading_zero && whole > 1 {
            self.at = start + 1;
            return Err(Stop::InvalidNumber);
        }
        let mut places = 0;
        if self.byte() == Ok(b'.') {
            self.at += 1;
            (digits, places) = self.digits(digits)?;
        }
        if let Ok(b'e' | b'E') = self.byte() {
            self.at += 1;
            self.at += usize::from(matches!(self.byte()?, b'+' | b'-'));
            return self.digits(0).map(|_| None);
        }
        Ok((whole + places <= Numeral::MAX_DIGITS).then_some(Numeral {
            is_negative,
            digits,
            places,
        }))
    }

    /// At least one digit, appended to `before`, and how many there were.
    #[inline(always)]
    fn digits(&mut self, before: u64) -> Scanned<(u64, usize)> {
        let (start, mut end) = (self.at, self.at);
        let value = simd::digits(self.text.as_bytes(), &mut end, before);
        self.at = end;
        if end == start {
            self.byte().and(Err(Stop::InvalidNumber))
        } else {
            Ok((value, end - start))
        }
    }

    /// At `t`, `f` or `n`, or where no value starts: the boolean, or `None` for null.
    #[inline]
    pub fn word(&mut self) -> Scanned<Option<bool>> {
        let (word, value) = match self.byte()? {
            b't' => ("true", Some(true)),
            b'f' => ("false", Some(false)),
            b'n' => ("null", None),
            _ => return Err(Stop::NoValue),
        };
        for expected in word.bytes() {
            if self.byte()? != expected {
                return Err(Stop::NoWord);
            }
            self.at += 1;
        }
        Ok(value)
    }

    /// Moves over a value, and checks its syntax.
    #[inline(always)]
    pub fn skip(&mut self) -> Scanned<()> {
        match self.peek()? {
            b'[' | b'{' => self.skip_nested(),
            first => self.skip_scalar(first),
        }
    }

    #[inline(always)]
    fn skip_scalar(&mut self, first: u8) -> Scanned<()> {
        match first {
            b'"' => self.string().map(drop),
            b'-' | b'0'..=b'9' => self.number().map(drop),
            _ => self.word().map(drop),
        }
    }

    #[inline(never)]
    fn skip_nested(&mut self) -> Scanned<()> {
        let (mut close, mut outer) = (0, SmallVec::<[u8; 32]>::new());
        loop {
            self.work(32)?;
            if close == b'}' {
                self.key()?;
            }
            match self.peek()? {
                // In ASCII each closing bracket comes two after its opening one.
                open @ (b'[' | b'{') => {
                    if self.open(open + 2)? {
                        outer.push(std::mem::replace(&mut close, open + 2));
                        continue;
                    }
                }
                first => self.skip_scalar(first)?,
            }
            while close != 0 && !self.has_next(close)? {
                close = outer.pop().unwrap_or(0);
            }
            if close == 0 {
                return Ok(());
            }
        }
    }

    /// At the opening brace, where it stays: the text that the object has at `key`, if any.
    pub fn find_tag(&mut self, key: &str) -> Scanned<Option<String>> {
        let (start, mut buffer, mut found) = (self.at, String::new(), None);
        let mut has_member = self.open(b'}')?;
        while has_member {
            let name = self.key()?;
            if self.unquoted(&name, &mut buffer)? == key {
                if self.peek()? == b'"' {
                    let tag = self.string()?;
                    found = Some(self.unquoted(&tag, &mut buffer)?.to_owned());
                }
                break;
            }
            self.work(32)?;
            self.skip()?;
            has_member = self.has_next(b'}')?;
        }
        self.at = start;
        Ok(found)
    }

    #[inline(always)]
    fn work(&mut self, units: usize) -> Scanned<()> {
        limits::work(units).map_err(|fault| {
            self.fault = Some(fault);
            Stop::Interrupted
        })
    }
}

/// The bytes that end the plain characters of a string.
#[inline(always)]
fn is_special(bytes: Bytes) -> Bytes {
    let is_control = bytes.min(Bytes::splat(0x1f)).simd_eq(bytes);
    bytes.simd_eq(Bytes::splat(b'"')) | bytes.simd_eq(Bytes::splat(b'\\')) | is_control
}
