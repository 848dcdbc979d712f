//! Decodes x86-64, into Intel's syntax.

use yaxpeax_arch::LengthedInstruction;
use yaxpeax_x86::long_mode::{InstDecoder, Opcode, Operand, RegSpec};

use super::{Instruction, Reference, Referent};

pub(super) fn decode(bytes: &[u8]) -> Option<Instruction> {
    let instruction = InstDecoder::default().decode_slice(bytes).ok()?;
    let (text, length) = (instruction.to_string(), instruction.len().to_const() as usize);
    // A branch's distance is written after a `$`, and that of data after `rip`.
    let mut operands = (0..instruction.operand_count()).map(|index| instruction.operand(index));
    let (branch, address) = (text.find('$'), text.find("rip").zip(text.find(']')));
    let distance = operands.find_map(|operand| match operand {
        Operand::ImmediateI8 { imm } if branch.is_some() => Some(i32::from(imm)),
        Operand::ImmediateI32 { imm } if branch.is_some() => Some(imm),
        Operand::Disp { base, disp } if base == RegSpec::rip() => Some(disp),
        Operand::MemDeref { base } if base == RegSpec::rip() => Some(0),
        _ => None,
    });
    let referent = match instruction.opcode() {
        _ if branch.is_some() => Referent::Code,
        Opcode::LEA => Referent::Table,
        _ => Referent::Constant,
    };
    let written = branch.map(|start| start..text.len()).or(address.map(|(start, end)| start..end));
    let reference = distance.zip(written).map(|(distance, written)| Reference {
        referent,
        distance: length as isize + distance as isize,
        written,
    });
    Some(Instruction { text, length, reference })
}
