//! Machine code as text: instructions on x86-64 and 64-bit Arm, and words of hex elsewhere.
//!
//! Cranelift puts jump tables and constants among the instructions. Both come after the
//! instructions that refer to them, so one pass from the start tells code from data.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ribo_engine::{Frequency, Listing, Mark};

#[cfg(target_arch = "aarch64")]
use self::arm::decode;
#[cfg(target_arch = "x86_64")]
use self::x86::decode;
use crate::inspect::Stage;

#[cfg(not(any(target_arch = "aarch64", target_arch = "x86_64")))]
fn decode(_: &[u8]) -> Option<Instruction> {
    None
}

struct Instruction {
    text: String,
    length: usize,
    reference: Option<Reference>,
}

/// An operand that is relative to the instruction's own address.
struct Reference {
    referent: Referent,
    /// From the start of the instruction.
    distance: isize,
    /// The part of the text that a label replaces.
    written: Range<usize>,
}

enum Referent {
    Code,
    Table,
    Constant,
}

/// Each line, with what its instruction came from.
pub fn disassemble(listing: &Listing) -> Vec<(String, Mark)> {
    let mut sweep = Sweep {
        code: &listing.code,
        links: listing.links.iter().map(|(offset, name)| (*offset as usize, &**name)).collect(),
        targets: BTreeSet::new(),
        data: BTreeMap::new(),
    };
    let (mut pieces, mut offset) = (Vec::new(), 0);
    while offset < listing.code.len() {
        let piece = sweep.piece(offset);
        pieces.push((offset, piece.text));
        offset += piece.length;
    }

    let labels =
        BTreeMap::from_iter(sweep.targets.iter().zip(1..).map(|(&at, n)| (at, format!(".L{n}"))));
    let mut lines = vec![(format!("{}:", listing.name), None)];
    let mut pieces = pieces.into_iter().peekable();
    while let Some((offset, text)) = pieces.next() {
        lines.extend(labels.get(&offset).map(|label| (format!("{label}:"), None)));
        let falls_into = pieces.peek().map(|it| it.0).filter(|next| labels.contains_key(next));
        let (text, successor) = match text {
            Text::Plain(text) => (text, falls_into),
            Text::Refers(before, target, after) => {
                (format!("{before}{}{after}", labels[&target]), Some(target))
            }
            Text::Padding => continue,
        };
        let mark = mark_at(listing, offset, successor);
        let (operation, operands) = text.split_once(' ').unwrap_or((&text, ""));
        lines.push((format!("    {operation:7} {operands}").trim_end().into(), mark));
    }
    let is_label = |text: &str| Stage::Asm.label(text).is_some();
    let has_no_site = |mark: &Option<Mark>| mark.as_ref().is_none_or(|it| it.trace.is_empty());
    let prologue =
        lines.iter().take_while(|(text, mark)| has_no_site(mark) && !is_label(text)).count();
    lines[prologue..].chunk_by_mut(|_, (text, _)| !is_label(text)).for_each(spread_marks);
    lines.into_iter().map(|(text, mark)| (text, mark.unwrap_or_default())).collect()
}

/// The mark of the instruction at `offset`, which if it ends a block leads to `successor`.
fn mark_at(listing: &Listing, offset: usize, successor: Option<usize>) -> Option<Mark> {
    let marks = &listing.marks;
    let first_from = |offset| marks.partition_point(|(range, _)| range.end as usize <= offset);
    let index = first_from(offset);
    if let Some((_, mark)) = marks.get(index).filter(|(range, _)| range.start as usize <= offset) {
        return Some(mark.clone());
    }
    // It moves registers on the way between two blocks, and runs no more often than either.
    let (before, after) = (marks[..index].last()?, marks.get(first_from(successor?))?);
    let [before, after] = [before, after].map(|(_, mark)| mark.frequency);
    let frequency = Frequency {
        loop_depth: before.loop_depth.min(after.loop_depth),
        is_cold: before.is_cold || after.is_cold,
    };
    Some(Mark { frequency, ..Mark::default() })
}

/// What Cranelift rewrites or moves has no mark, or one without a site. It stands just before the
/// instruction that needs it, and so takes what it lacks from that one, or at the end of a block
/// from the last.
fn spread_marks(block: &mut [(String, Option<Mark>)]) {
    let marks = || block.iter().rev().filter_map(|(_, mark)| mark.as_ref());
    let last = marks().find(|mark| !mark.trace.is_empty()).or(marks().next());
    let mut following = last.cloned().unwrap_or_default();
    for (_, mark) in block.iter_mut().rev() {
        let mark = mark.get_or_insert_with(|| following.clone());
        if mark.trace.is_empty() {
            mark.trace.clone_from(&following.trace);
        }
        following.clone_from(mark);
    }
}

struct Sweep<'a> {
    code: &'a [u8],
    links: BTreeMap<usize, &'a str>,
    /// The offsets that need a label.
    targets: BTreeSet<usize>,
    data: BTreeMap<usize, Datum>,
}

#[derive(Clone, Copy)]
enum Datum {
    /// An entry of the jump table that starts at this offset.
    Jump(usize),
    Constant,
}

struct Piece {
    text: Text,
    length: usize,
}

enum Text {
    Plain(String),
    /// The label of an offset, with what stands before and after it.
    Refers(String, usize, String),
    Padding,
}

impl Sweep<'_> {
    fn piece(&mut self, offset: usize) -> Piece {
        let end = self.data.range(offset + 1..).next().map_or(self.code.len(), |(&next, _)| next);
        let bytes = &self.code[offset..end];
        let piece = match self.data.get(&offset) {
            Some(&Datum::Jump(table)) => self.table_entry(table, offset),
            Some(Datum::Constant) => self.constant(offset, bytes),
            None => None,
        };
        piece.unwrap_or_else(|| match decode(bytes) {
            _ if bytes.iter().all(|&byte| byte == 0) => {
                Piece { text: Text::Padding, length: bytes.len() }
            }
            Some(instruction) => self.instruction(instruction, offset),
            None => self.raw(offset, &bytes[..bytes.len().min(4)]),
        })
    }

    fn instruction(&mut self, instruction: Instruction, offset: usize) -> Piece {
        let Instruction { text, length, reference } = instruction;
        let target = reference.as_ref().and_then(|it| self.inside(offset, it.distance));
        let text = match (self.link(offset, length), reference, target) {
            (Some(name), Some(Reference { referent: Referent::Code, written, .. }), _) => {
                Text::Plain(format!("{}{name}", &text[..written.start]))
            }
            (Some(name), ..) => Text::Plain(format!(
                "{}, <{name}>",
                text.rsplit_once(", ").map_or(&*text, |it| it.0)
            )),
            (_, Some(Reference { referent, written, .. }), Some(target)) => {
                self.data.extend(match referent {
                    Referent::Code => None,
                    Referent::Table => Some((target, Datum::Jump(target))),
                    Referent::Constant => Some((target, Datum::Constant)),
                });
                self.refer(&text[..written.start], target, &text[written.end..])
            }
            _ => Text::Plain(text),
        };
        Piece { text, length }
    }

    /// A table ends where something else is known to start, or where its bytes lead nowhere.
    fn table_entry(&mut self, table: usize, offset: usize) -> Option<Piece> {
        if offset != table && self.targets.contains(&offset) {
            return None;
        }
        let target =
            self.inside(table, i32::from_le_bytes(*self.code[offset..].first_chunk()?) as isize)?;
        self.data.entry(offset + 4).or_insert(Datum::Jump(table));
        Some(Piece { text: self.refer(".case ", target, ""), length: 4 })
    }

    fn constant(&mut self, offset: usize, bytes: &[u8]) -> Option<Piece> {
        let Some(&word) = bytes.first_chunk() else { return Some(self.raw(offset, bytes)) };
        // Constants follow one another, until the code that has jumped over them goes on.
        if !self.targets.contains(&(offset + word.len())) {
            self.data.insert(offset + word.len(), Datum::Constant);
        }
        let (bits, float) = (u64::from_le_bytes(word), f64::from_le_bytes(word));
        let reading = if float.is_normal() { format!("  ; {float:?}") } else { String::new() };
        let text = match self.link(offset, word.len()) {
            Some(name) => format!(".quad <{name}>"),
            None => format!(".quad {bits:#x}{reading}"),
        };
        Some(Piece { text: Text::Plain(text), length: word.len() })
    }

    fn raw(&self, offset: usize, bytes: &[u8]) -> Piece {
        let link =
            self.link(offset, bytes.len()).map(|name| format!("  ; {name}")).unwrap_or_default();
        Piece {
            text: Text::Plain(format!(".bytes {}{link}", hex::encode(bytes))),
            length: bytes.len(),
        }
    }

    fn refer(&mut self, before: &str, target: usize, after: &str) -> Text {
        self.targets.insert(target);
        Text::Refers(before.into(), target, after.into())
    }

    fn inside(&self, from: usize, distance: isize) -> Option<usize> {
        from.checked_add_signed(distance).filter(|&target| target < self.code.len())
    }

    fn link(&self, offset: usize, length: usize) -> Option<&str> {
        self.links.range(offset..offset + length).next().map(|(_, &name)| name)
    }
}
