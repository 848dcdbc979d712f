//! The operations on arrays, texts, dicts and floats, and the ways to fail.

/// How a handler's reply is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// Null, a boolean, a number, a text or an array. It arrives wrapped, and is unwrapped.
    Value,
    /// A record, a variant or a dict, which arrives as itself.
    Entity,
}

/// A library operation, for [`Expr::primitive`](crate::Expr::primitive). Each case lists its
/// operands. None changes an operand; those marked *in place* reuse one that is not used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `(text)`: writes a line.
    Print,
    /// `(message)`: stops the program with the code `failed`.
    Fail,
    /// `(code, message)`: stops the program.
    Raise,
    /// `(path, value)`: writes to the tree, and gives unit.
    WriteTree,

    /// `(array)`
    Length,
    /// `(array, index)`: fails when out of range.
    Index,
    /// `(array, index)`: an `Option`.
    ArrayGet,
    /// `(array, value)`, in place.
    Push,
    /// `(value, count)`: `[value; count]`.
    Repeat,
    /// `(count)`: `[0, 1, …, count - 1]`.
    Range,
    /// `(arrays)`: joins an array of arrays.
    Flatten,
    /// `(array)`: the tuples of each index and its element. Like `Range`, `Zip` and `Reverse`, it
    /// builds no array where a `for` loop, a pipeline, `Enumerate` or `Zip` reads it.
    Enumerate,
    /// `(left, right)`: the tuples of their elements, as many as the shorter has.
    Zip,
    /// `(array)`: in place, if nothing else refers to it.
    Reverse,
    /// `(array, from, to)`, in place: fails when out of range.
    ArraySlice,

    /// `(float)`, as are those up to `FloatCos`.
    FloatAbs,
    FloatSqrt,
    FloatFloor,
    FloatCeil,
    FloatRound,
    FloatExp,
    FloatLn,
    FloatSin,
    FloatCos,
    /// `(left, right)`, as are `FloatMin` and `FloatMax`.
    FloatPow,
    FloatMin,
    FloatMax,

    /// `(text)`, as are those up to `TextQuote`.
    TextLen,
    TextChars,
    TextBytes,
    TextLines,
    TextWords,
    TextTrim,
    TextLower,
    TextUpper,
    /// Writes the text as a literal.
    TextQuote,
    /// `(text, from, to)`: fails when out of range or inside a character.
    TextSlice,
    /// `(text, separator)`
    TextSplit,
    /// `(text, part)`, as are `TextStartsWith` and `TextEndsWith`.
    TextContains,
    TextStartsWith,
    TextEndsWith,
    /// `(text, from, to)`
    TextReplace,
    /// `(text, count)`
    TextRepeat,
    /// `(parts, separator)`
    TextJoin,
    /// `(text)`: an `Option`.
    ParseInt,
    /// `(text)`: an `Option`.
    ParseFloat,
    /// `(value, spec)`: a signed integer, a float, a boolean or a text, by a format specification
    /// like Rust's. The empty specification gives the plain form.
    Format,
    /// `(value, spec)`: the same for an unsigned integer.
    FormatUnsigned,

    /// `()`
    DictNew,
    /// `(dict, key, value)`, in place.
    DictInsert,
    /// `(dict, key)`, in place.
    DictRemove,
    /// `(dict)`, as are `DictKeys` and `DictValues`.
    DictLen,
    DictKeys,
    DictValues,
    /// `(dict, key)`
    DictContains,
    /// `(dict, key)`: an `Option`.
    DictGet,
    /// `(dict, key)`: fails when the key is absent.
    DictAt,
}
