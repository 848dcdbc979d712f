//! Decodes 64-bit Arm.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

use super::{Instruction, Reference, Referent};

pub(super) fn decode(bytes: &[u8]) -> Option<Instruction> {
    let instruction = InstDecoder::default().decode(&mut U8Reader::new(bytes)).ok()?;
    let text = instruction.to_string();
    let distance = instruction.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => Some(distance as isize),
        _ => None,
    });
    let referent = match instruction.opcode {
        Opcode::ADR => Referent::Table,
        Opcode::LDR => Referent::Constant,
        _ => Referent::Code,
    };
    // The distance is the last operand, and is written after a `$`.
    let reference = distance.zip(text.find('$')).map(|(distance, start)| Reference {
        referent,
        distance,
        written: start..text.len(),
    });
    Some(Instruction { text, length: 4, reference })
}
