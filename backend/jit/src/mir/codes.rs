//! Small numbers that tell scattered ones apart, such as the stamps of variants.

use std::sync::Arc;

use ribo_runtime::code::Constant;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Class;

use super::{IntOp, Writer};

/// A table may have up to so many entries for each case.
const MAX_TABLE_SPARSENESS: usize = 8;

/// A byte for each of some variants without fields: a few bits of its stamp.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Codes {
    shift: i64,
    /// The stamp and the class that each code stands for, if it is in use.
    variants: Vec<Option<(u32, Arc<Class>)>>,
}

impl Codes {
    pub fn of(classes: &[Arc<Class>]) -> Option<Self> {
        let stamps = Vec::from_iter(classes.iter().map(|class| i64::from(class.stamp())));
        let (shift, size) = separating_bits(&stamps).filter(|&(_, size)| size <= 1 << u8::BITS)?;
        let mut codes = Self { shift, variants: vec![None; size] };
        for (class, &stamp) in classes.iter().zip(&stamps) {
            let code = codes.bits_of(stamp);
            codes.variants[code] = Some((stamp as u32, class.clone()));
        }
        Some(codes)
    }

    /// `None` unless one of the variants has this stamp.
    pub fn of_stamp(&self, stamp: i64) -> Option<i64> {
        let code = self.bits_of(stamp);
        self.variants[code].as_ref().filter(|it| i64::from(it.0) == stamp).map(|_| code as i64)
    }

    /// Writes the code of a stamp that is one of theirs.
    pub fn encode(&self, write: &mut Writer<'_>, stamp: Var) -> Var {
        let (shift, mask) = self.shift_and_mask();
        let shifted = write.int_with(IntOp::UShr, stamp, shift);
        write.int_with(IntOp::And, shifted, mask)
    }

    /// Those that take a code out of a stamp.
    pub fn shift_and_mask(&self) -> (i64, i64) {
        (self.shift, self.variants.len() as i64 - 1)
    }

    /// An array of the variants by their codes. Any of them stands where a code is not in use.
    pub fn table(&self) -> Constant {
        let any = self.variants.iter().flatten().next();
        let variants = self.variants.iter().filter_map(|variant| variant.as_ref().or(any));
        Constant::Array(variants.map(|(_, class)| Constant::Bare(class.clone())).collect())
    }

    fn bits_of(&self, stamp: i64) -> usize {
        (stamp >> self.shift) as usize & (self.variants.len() - 1)
    }
}

/// A shift and a power of two such that no two cases agree in those bits.
pub fn separating_bits(cases: &[i64]) -> Option<(i64, usize)> {
    let sizes = std::iter::successors(Some(cases.len().next_power_of_two()), |size| Some(2 * size));
    let mut choices = sizes
        .take_while(|&size| size <= MAX_TABLE_SPARSENESS * cases.len())
        .flat_map(|size| (0..48).map(move |shift| (shift, size)));
    choices.find(|&(shift, size)| {
        let mut taken = vec![false; size];
        cases.iter().all(|&case| {
            !std::mem::replace(&mut taken[(case >> shift) as usize & (size - 1)], true)
        })
    })
}
