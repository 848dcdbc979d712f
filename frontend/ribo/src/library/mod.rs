//! The library. Its source is the `.ribo` files here, one for each kind of receiver, and the
//! `pub` operations of `ribo-library`.
//!
//! A function is found by scanning for its first line, and only its own text is parsed. So each
//! item starts in the first column, and a blank line follows it and is never inside it. An `extern`
//! here names an [`Intrinsic`]. A function without a loop is copied into its callers, so a failure
//! in it is reported at the user's call; a function with a loop must not fail.

mod intrinsic;
mod methods;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::OnceLock;

pub use intrinsic::{DecimalOperator, Intrinsic};

/// One file of the library: the prelude, or the methods of one kind of receiver.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LibraryModule {
    Prelude,
    Any,
    /// Anything that has an order.
    Comparable,
    Int,
    UInt,
    Float,
    Text,
    Array,
    /// Arrays of numbers.
    Numbers,
    /// Arrays of what has an order.
    Ordered,
    /// Arrays of texts.
    Texts,
    Dict,
    Set,
    Heap,
    Stream,
    Option,
    Result,
    Decimal,
    Date,
    Time,
    Regex,
    Json,
}

impl LibraryModule {
    pub const ALL: [LibraryModule; 22] = {
        use LibraryModule::*;
        [
            Prelude, Any, Comparable, Int, UInt, Float, Text, Array, Numbers, Ordered, Texts, Dict,
            Set, Heap, Stream, Option, Result, Decimal, Date, Time, Regex, Json,
        ]
    };

    pub fn name(self) -> &'static str {
        self.file().0
    }

    /// The file, followed by an `extern` for each of its methods that `ribo-library` declares.
    pub fn text(self) -> &'static str {
        static TEXTS: [OnceLock<String>; LibraryModule::ALL.len()] = [const { OnceLock::new() }; _];
        TEXTS[self as usize].get_or_init(|| self.file().1.to_owned() + &methods::declarations(self))
    }

    fn file(self) -> (&'static str, &'static str) {
        match self {
            LibraryModule::Prelude => ("prelude", include_str!("prelude.ribo")),
            LibraryModule::Any => ("any", include_str!("any.ribo")),
            LibraryModule::Comparable => ("comparable", include_str!("comparable.ribo")),
            LibraryModule::Int => ("int", include_str!("int.ribo")),
            LibraryModule::UInt => ("uint", include_str!("uint.ribo")),
            LibraryModule::Float => ("float", include_str!("float.ribo")),
            LibraryModule::Text => ("text", include_str!("text.ribo")),
            LibraryModule::Array => ("array", include_str!("array.ribo")),
            LibraryModule::Numbers => ("numbers", include_str!("numbers.ribo")),
            LibraryModule::Ordered => ("ordered", include_str!("ordered.ribo")),
            LibraryModule::Texts => ("texts", ""),
            LibraryModule::Dict => ("dict", include_str!("dict.ribo")),
            LibraryModule::Set => ("set", include_str!("set.ribo")),
            LibraryModule::Heap => ("heap", include_str!("heap.ribo")),
            LibraryModule::Stream => ("stream", include_str!("stream.ribo")),
            LibraryModule::Option => ("option", include_str!("option.ribo")),
            LibraryModule::Decimal => ("decimal", include_str!("decimal.ribo")),
            LibraryModule::Date => ("date", include_str!("date.ribo")),
            LibraryModule::Time => ("time", include_str!("time.ribo")),
            LibraryModule::Regex => ("regex", include_str!("regex.ribo")),
            LibraryModule::Json => ("json", include_str!("json.ribo")),
            LibraryModule::Result => ("result", include_str!("result.ribo")),
        }
    }

    /// The heading under which `docs/library.md` lists its functions.
    pub fn manual_section(self) -> &'static str {
        use LibraryModule::*;
        match self {
            Prelude => "Functions",
            Any | Comparable => "Any value",
            Int | UInt => "Integers",
            Float => "Floats",
            Text => "Texts",
            Array | Numbers | Ordered | Texts => "Arrays",
            Dict => "Dicts",
            Set => "Sets",
            Heap => "Heaps",
            Stream => "Streams",
            Option => "Options",
            Result => "Results",
            Decimal => "Decimals",
            Date => "Dates",
            Time => "Times",
            Regex => "Regular expressions",
            Json => "JSON",
        }
    }

    /// Where the prelude declares its types, which is before all else.
    pub fn prelude_types() -> Range<usize> {
        0..LibraryModule::Prelude.items().next().map_or(0, |first| first.start)
    }

    /// Where the function or constant `name` is written.
    pub fn find(self, name: &str) -> Option<Range<usize>> {
        self.items().find(|item| item.name == name).map(|found| self.paragraph(found.start))
    }

    pub fn public_names<'a>(self) -> impl Iterator<Item = &'a str> {
        self.items().filter(|item| item.is_public && !item.is_constant()).map(|item| item.name)
    }

    pub fn constants(self) -> impl Iterator<Item = &'static str> {
        self.items().filter(|item| item.is_constant()).map(|item| item.name)
    }

    fn items(self) -> impl Iterator<Item = &'static Heading> {
        static ITEMS: [OnceLock<Vec<Heading>>; LibraryModule::ALL.len()] =
            [const { OnceLock::new() }; _];
        ITEMS[self as usize].get_or_init(|| self.scan().collect()).iter()
    }

    fn scan(self) -> impl Iterator<Item = Heading> {
        let mut end = 0;
        self.text().split_inclusive('\n').filter_map(move |line| {
            let start = end;
            end += line.len();
            let signature = Some(line).filter(|line| line.starts_with(char::is_lowercase))?;
            let name = signature.split(['<', '(', ':']).next()?.rsplit(' ').next()?;
            let is_type = line.starts_with("pub enum ") || line.starts_with("pub struct ");
            (!is_type).then_some(Heading { name, is_public: line.starts_with("pub "), start })
        })
    }

    fn paragraph(self, start: usize) -> Range<usize> {
        let lines = self.text()[start..].split_inclusive('\n');
        let filled = lines.take_while(|line| !line.trim_ascii().is_empty());
        start..start + filled.map(str::len).sum::<usize>()
    }
}

struct Heading {
    name: &'static str,
    is_public: bool,
    start: usize,
}

impl Heading {
    fn is_constant(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}
