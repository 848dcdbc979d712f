//! Machine code as text: Intel's syntax on x86-64, and words of hex elsewhere.
//!
//! Cranelift puts jump tables among the instructions and constants after them. Both come after the
//! instructions that refer to them, so one pass from the start tells code from data.

use std::collections::{BTreeMap, BTreeSet};

use ribo_engine::{Listing, Trace};
use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::long_mode::{InstDecoder, Instruction, Opcode, Operand, RegSpec};

/// Each line, with what its instruction came from.
pub fn disassemble(listing: &Listing) -> Vec<(String, Trace)> {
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
    let mut lines = vec![(format!("{}:", listing.name), Trace::new())];
    for (offset, text) in pieces {
        lines.extend(labels.get(&offset).map(|label| (format!("{label}:"), Trace::new())));
        let text = match text {
            Text::Plain(text) => text,
            Text::Refers(before, target, after) => format!("{before}{}{after}", labels[&target]),
            Text::Padding => continue,
        };
        let (operation, operands) = text.split_once(' ').unwrap_or((&text, ""));
        let stretch = listing.sites.partition_point(|(range, _)| range.end as usize <= offset);
        let stretch =
            listing.sites.get(stretch).filter(|(range, _)| range.start as usize <= offset);
        let trace = stretch.map(|(_, trace)| trace.clone()).unwrap_or_default();
        lines.push((format!("    {operation:7} {operands}").trim_end().into(), trace));
    }
    let prologue =
        lines.iter().take_while(|(text, trace)| trace.is_empty() && !is_label(text)).count();
    lines[prologue..].chunk_by_mut(|_, (text, _)| !is_label(text)).for_each(spread_sites);
    lines
}

fn is_label(line: &str) -> bool {
    line.starts_with(".L")
}

/// What Cranelift rewrites or moves has no site. It stands just before the instruction that needs
/// it, and so takes that one's, or at the end of a block the last.
fn spread_sites(block: &mut [(String, Trace)]) {
    let last = block.iter().rfind(|(_, trace)| !trace.is_empty());
    let mut following = last.map(|(_, trace)| trace.clone()).unwrap_or_default();
    for (_, trace) in block.iter_mut().rev() {
        match trace.is_empty() {
            true => trace.clone_from(&following),
            false => following.clone_from(trace),
        }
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
        piece.unwrap_or_else(|| match InstDecoder::default().decode_slice(bytes) {
            _ if bytes.iter().all(|&byte| byte == 0) => {
                Piece { text: Text::Padding, length: bytes.len() }
            }
            Ok(instruction) if cfg!(target_arch = "x86_64") => {
                self.instruction(&instruction, offset)
            }
            _ => self.raw(offset, &bytes[..bytes.len().min(4)]),
        })
    }

    fn instruction(&mut self, instruction: &Instruction, offset: usize) -> Piece {
        let length = instruction.len().to_const() as usize;
        let (text, next) = (instruction.to_string(), offset + length);
        let operands = || (0..instruction.operand_count()).map(|index| instruction.operand(index));
        // A branch's distance is written after a `$`.
        let branch = text.split_once('$').map(|(operation, _)| operation);
        let distance = operands().find_map(|operand| match operand {
            Operand::ImmediateI8 { imm } if branch.is_some() => Some(i32::from(imm)),
            Operand::ImmediateI32 { imm } if branch.is_some() => Some(imm),
            Operand::Disp { base, disp } if base == RegSpec::rip() => Some(disp),
            Operand::MemDeref { base } if base == RegSpec::rip() => Some(0),
            _ => None,
        });
        let target = distance.and_then(|distance| self.inside(next, distance));
        let around_address = text
            .split_once("rip")
            .and_then(|(before, rest)| Some((before, &rest[rest.find(']')?..])));

        let text = match (self.link(offset, length), branch, target, around_address) {
            (Some(name), Some(operation), ..) => Text::Plain(format!("{operation}{name}")),
            (Some(name), ..) => Text::Plain(format!(
                "{}, <{name}>",
                text.rsplit_once(", ").map_or(&*text, |it| it.0)
            )),
            (_, Some(operation), Some(target), _) => self.refer(operation, target, ""),
            (_, _, Some(target), Some((before, after))) => {
                let is_table = instruction.opcode() == Opcode::LEA;
                self.data
                    .insert(target, if is_table { Datum::Jump(target) } else { Datum::Constant });
                self.refer(before, target, after)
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
        let target = self.inside(table, i32::from_le_bytes(*self.code[offset..].first_chunk()?))?;
        self.data.entry(offset + 4).or_insert(Datum::Jump(table));
        Some(Piece { text: self.refer(".case ", target, ""), length: 4 })
    }

    fn constant(&mut self, offset: usize, bytes: &[u8]) -> Option<Piece> {
        let Some(&word) = bytes.first_chunk() else { return Some(self.raw(offset, bytes)) };
        self.data.insert(offset + word.len(), Datum::Constant);
        let (bits, float) = (u64::from_le_bytes(word), f64::from_le_bytes(word));
        let reading = if float.is_normal() { format!("  ; {float:?}") } else { String::new() };
        Some(Piece { text: Text::Plain(format!(".quad {bits:#x}{reading}")), length: word.len() })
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

    fn inside(&self, from: usize, distance: i32) -> Option<usize> {
        from.checked_add_signed(distance as isize).filter(|&target| target < self.code.len())
    }

    fn link(&self, offset: usize, length: usize) -> Option<&str> {
        self.links.range(offset..offset + length).next().map(|(_, &name)| name)
    }
}
