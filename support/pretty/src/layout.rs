//! Breaks a flat list of steps into lines, after Oppen's "Prettyprinting" (1980).
//!
//! A group is either broken, and takes a new line at each of its own breaks, or not. Widths are
//! summed beforehand, so each group is decided once and in constant time, and nothing recurses. A
//! printer that tries one layout and falls back on another is exponential in nested closures.

use std::borrow::Cow;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 100;

/// The width on one line of what cannot be on one line.
const TOO_WIDE: usize = WIDTH + 1;

/// One instruction to the printer.
#[derive(Clone)]
pub enum Step<'a> {
    Text(Cow<'a, str>),
    /// A comment that ends its line, and so counts for no width. If it `is_indented`, its later
    /// lines get the indentation of its first.
    Comment {
        text: Cow<'a, str>,
        is_indented: bool,
    },
    Space,
    /// A comma if the group is broken.
    Comma,
    /// A new line if the group is broken.
    Break {
        is_spaced: bool,
        is_blank: bool,
    },
    /// A new line in any case, which no group around it can be without.
    Newline {
        is_blank: bool,
        is_continued: bool,
    },
    /// A space, or a new line after a continued one, where a `{` would hide the start of its block.
    BeforeBrace,
    /// Indents up to the matching `Dedent`, if the group is broken.
    Indent,
    /// As `Indent`, except after a line of closing brackets, from which it would look detached.
    IndentLinks,
    Dedent,
    Begin(Group),
    End,
    /// Breaks the rest of the group, if the one that has just ended was broken.
    Follow,
    /// Starts an entry of [`Page::annotations`].
    Annotate(u64),
    EndAnnotation,
}

/// The steps from a `Begin` to its `End`, whose breaks are taken together or not at all.
#[derive(Clone)]
pub struct Group {
    pub rule: Rule,
    /// The indices of its `End`, and of the first of its own breaks.
    pub end: usize,
    pub first_break: Option<usize>,
}

/// When a group is broken.
#[derive(Clone, Copy)]
pub enum Rule {
    /// Unless it fits on the line, with what follows it up to the next break.
    Fit,
    /// Unless all from the step `from` to its end is at most `limit` wide.
    Short { from: usize, limit: usize },
    /// Only if it passes the margin itself.
    Reluctant,
    /// As `Fit`, and also unless it would start left of its indentation.
    Tuck,
    /// As `Fit`, and also unless it follows a line of closing brackets.
    AfterBrackets,
    /// For a break and a value: if the value cannot start on this line but can on the next, or if
    /// `is_eager` and it can be whole there.
    Hang { is_eager: bool },
    /// As `Fit`, unless it will do to break the `hug` in its last part, which starts at `last`.
    Hug { last: usize, hug: Hug },
}

/// Brackets that can be broken while the groups around them are not: `f(a, |x| {` … `})`.
#[derive(Clone, Copy)]
pub struct Hug {
    /// The indices of their first break, and of the step after them.
    pub head: usize,
    pub tail: usize,
    /// Whether to break them even if the last part would fit on a line of its own.
    pub is_eager: bool,
}

/// The text so far.
#[derive(Default)]
pub struct Page {
    pub text: String,
    /// With their bytes in the text, in order of their starts.
    pub annotations: Vec<(Range<usize>, u64)>,
    indent_step: usize,
    deepest_indent: usize,
    line_start: usize,
    line_indent: usize,
    column: usize,
}

struct Widths {
    /// For each step, the width on one line of all before it.
    offsets: Vec<usize>,
    /// For each step, the width from it up to the next place where the line can end.
    to_next_break: Vec<usize>,
}

enum Choice {
    Broken,
    /// Nothing is broken before this step, and later groups choose for themselves.
    FlatUntil(usize),
}

impl Page {
    /// Each level is indented by `spaces`. Lines deeper than `levels` are indented no further, which
    /// keeps the output linear in the input.
    pub fn new(spaces: usize, levels: usize) -> Self {
        Self { indent_step: spaces, deepest_indent: spaces * levels, ..Self::default() }
    }

    /// Adds steps in which every group ends.
    pub fn print(&mut self, steps: &[Step]) {
        let widths = Widths::of(steps);
        let (mut is_broken, mut outer_groups) = (true, Vec::new());
        let (mut indent, mut outer_indents) = (0, Vec::new());
        let (mut flat_until, mut was_broken) = (0, false);
        let mut open_annotations = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match *step {
                Step::Text(ref text) => self.write(text),
                Step::Comment { ref text, is_indented } => self.comment(text, is_indented),
                Step::Comma if is_broken => self.write(","),
                Step::Break { is_blank, .. } if is_broken => self.newline(indent, is_blank),
                Step::Newline { is_blank, is_continued } => {
                    self.newline(if is_continued { self.deeper(indent) } else { indent }, is_blank);
                }
                Step::BeforeBrace if index > flat_until && self.line_indent > indent => {
                    self.newline(indent, false);
                }
                Step::Space | Step::BeforeBrace | Step::Break { is_spaced: true, .. } => {
                    self.write(" ");
                }
                Step::Comma | Step::Break { .. } => {}
                Step::Indent | Step::IndentLinks => {
                    outer_indents.push(indent);
                    if is_broken && !(matches!(step, Step::IndentLinks) && self.only_closes()) {
                        indent = self.deeper(indent);
                    }
                }
                Step::Dedent => indent = outer_indents.pop().unwrap_or_default(),
                Step::Begin(ref group) => {
                    outer_groups.push(is_broken);
                    is_broken = if index < flat_until {
                        group.first_break == Some(flat_until)
                    } else if let Choice::FlatUntil(end) =
                        self.choose(index, group, indent, &widths)
                    {
                        flat_until = end;
                        false
                    } else {
                        true
                    };
                }
                Step::End => {
                    (was_broken, is_broken) = (is_broken, outer_groups.pop().unwrap_or(true))
                }
                Step::Follow => is_broken |= was_broken,
                Step::Annotate(annotation) => {
                    open_annotations.push(self.annotations.len());
                    self.annotations.push((self.text.len()..self.text.len(), annotation));
                }
                Step::EndAnnotation => {
                    if let Some(open) = open_annotations.pop() {
                        self.annotations[open].0.end = self.text.len();
                    }
                }
            }
        }
    }

    fn choose(&self, begin: usize, group: &Group, indent: usize, widths: &Widths) -> Choice {
        let width = widths.between(begin, group.end);
        let rest = widths.to_next_break[group.end];
        let fits = |width: usize| self.column + width <= WIDTH;
        let fits_below = |width: usize| self.deeper(indent) + width <= WIDTH;
        let is_flat = match group.rule {
            Rule::Short { from, limit } => widths.between(from, group.end) <= limit && fits(width),
            Rule::Reluctant => fits(width),
            Rule::Tuck => self.column <= indent && fits(width + rest),
            Rule::AfterBrackets => self.only_closes() && fits(width + rest),
            Rule::Fit | Rule::Hang { .. } | Rule::Hug { .. } => fits(width + rest),
        };
        match (group.rule, group.first_break) {
            _ if is_flat => Choice::FlatUntil(group.end),
            (Rule::Hang { is_eager }, Some(own_break)) => {
                let start = widths.to_next_break[own_break + 1];
                let whole = widths.between(own_break + 1, group.end) + rest;
                let hangs = is_eager && fits_below(whole) || !fits(1 + start) && fits_below(start);
                if hangs { Choice::Broken } else { Choice::FlatUntil(begin) }
            }
            (Rule::Hug { last, hug }, _)
                if fits(widths.between(begin, hug.head))
                    && widths.between(hug.tail, group.end) < TOO_WIDE
                    && (hug.is_eager || !fits_below(widths.between(last, group.end))) =>
            {
                Choice::FlatUntil(hug.head)
            }
            _ => Choice::Broken,
        }
    }

    fn write(&mut self, text: &str) {
        self.text.push_str(text);
        match text.rsplit_once('\n') {
            Some((_, last)) => self.column = last.width(),
            None => self.column += text.width(),
        }
    }

    fn comment(&mut self, text: &str, is_indented: bool) {
        if self.text.len() > self.line_start {
            self.write(" ");
        }
        for (index, line) in text.split_inclusive('\n').enumerate() {
            if is_indented && index > 0 && line != "\n" {
                self.text.extend(std::iter::repeat_n(' ', self.line_indent));
            }
            self.write(line);
        }
    }

    fn newline(&mut self, indent: usize, is_blank: bool) {
        if !self.text.is_empty() {
            self.text.push_str(if is_blank { "\n\n" } else { "\n" });
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        (self.line_start, self.line_indent, self.column) = (self.text.len(), indent, indent);
    }

    fn deeper(&self, indent: usize) -> usize {
        (indent + self.indent_step).min(self.deepest_indent)
    }

    fn only_closes(&self) -> bool {
        self.text.as_bytes()[self.line_start..].iter().all(|byte| b")]}?".contains(byte))
    }

    /// Makes a blank line of the newline at `offset`.
    pub fn double_newline(&mut self, offset: usize) {
        self.text.insert(offset, '\n');
        self.line_start += 1;
    }
}

impl Widths {
    fn of(steps: &[Step]) -> Self {
        let mut offsets = vec![0; steps.len() + 1];
        for (index, step) in steps.iter().enumerate() {
            offsets[index + 1] = offsets[index]
                + match step {
                    Step::Text(text) if !text.contains('\n') => text.width(),
                    Step::Text(_) | Step::Newline { .. } => TOO_WIDE,
                    Step::Space | Step::BeforeBrace | Step::Break { is_spaced: true, .. } => 1,
                    _ => 0,
                };
        }
        let mut to_next_break = vec![0; steps.len() + 1];
        for (index, step) in steps.iter().enumerate().rev() {
            to_next_break[index] = match step {
                Step::Break { .. } | Step::Newline { .. } => 0,
                Step::Text(text) if let Some((first, _)) = text.split_once('\n') => first.width(),
                Step::Comma => 1 + to_next_break[index + 1],
                _ => offsets[index + 1] - offsets[index] + to_next_break[index + 1],
            };
        }
        Self { offsets, to_next_break }
    }

    fn between(&self, from: usize, to: usize) -> usize {
        self.offsets[to] - self.offsets[from]
    }
}
