//! One array of mutable bytes, for languages that address memory. `ribo/memory` works on it.

use std::cell::Cell;

use crate::fault::{Fault, Result, codes};

/// Bytes that the host owns and a program loads and stores, little-endian and at any alignment.
pub struct LinearMemory(Box<[Cell<u8>]>);

impl LinearMemory {
    /// `size` zero bytes. Pages that are never touched cost nothing.
    #[expect(unsafe_code, reason = "mapping each byte to a cell would touch every page")]
    pub fn new(size: usize) -> Self {
        let bytes = Box::into_raw(vec![0_u8; size].into_boxed_slice());
        // SAFETY: a `Cell<u8>` is laid out as a `u8`, and the box is given up.
        Self(unsafe { Box::from_raw(bytes as *mut [Cell<u8>]) })
    }

    pub fn bytes(&self) -> &[Cell<u8>] {
        &self.0
    }

    pub fn range(&self, address: i64, len: usize) -> Result<&[Cell<u8>]> {
        let found = usize::try_from(address)
            .ok()
            .and_then(|start| self.0.get(start..start.checked_add(len)?));
        found.ok_or_else(|| Self::out_of_range(address))
    }

    /// Reads `N` bytes, without extending a sign.
    pub fn load<const N: usize>(&self, address: i64) -> Result<i64> {
        let mut word = [0; 8];
        word.iter_mut().zip(self.range(address, N)?).for_each(|(byte, cell)| *byte = cell.get());
        Ok(i64::from_le_bytes(word))
    }

    pub fn store<const N: usize>(&self, address: i64, value: i64) -> Result<()> {
        self.range(address, N)?
            .iter()
            .zip(value.to_le_bytes())
            .for_each(|(cell, byte)| cell.set(byte));
        Ok(())
    }

    pub fn out_of_range(address: i64) -> Fault {
        Fault::new(
            codes::INDEX_OUT_OF_RANGE,
            format!("the address {address} is outside the memory"),
        )
    }
}
