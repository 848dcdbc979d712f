//! The executable memory of one image.
//!
//! It is one fresh mapping, so that every call within the image is in range of a relative jump. It
//! is written once and then made executable, never both at a time. Cranelift's own provider does
//! that, and on Arm also invalidates the instruction cache and flushes every core's pipeline.

use std::io;
use std::ops::Range;

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider, SystemMemoryProvider};
use cranelift_module::ModuleResult;

/// Unlike Cranelift's arena, it reports a refusal by the system as an error, and unlike either of
/// Cranelift's providers it frees its memory when it is dropped.
pub(super) struct CodeMemory {
    system: SystemMemoryProvider,
    unused: Range<usize>,
}

impl CodeMemory {
    /// Maps `size` bytes, which are whole pages.
    ///
    /// # Safety
    /// No code in it is running when it is dropped, or runs afterwards.
    pub(super) unsafe fn new(size: usize) -> io::Result<Self> {
        let mut system = SystemMemoryProvider::new();
        let start = system.allocate(size, 1, JITMemoryKind::Executable)?.expose_provenance();
        Ok(Self { system, unused: start..start + size })
    }
}

impl JITMemoryProvider for CodeMemory {
    fn allocate(&mut self, size: usize, align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let start = self.unused.start.next_multiple_of(align as usize);
        if start + size > self.unused.end {
            return Err(io::Error::other("the image is larger than its mapping"));
        }
        self.unused.start = start + size;
        Ok(std::ptr::with_exposed_provenance_mut(start))
    }

    unsafe fn free_memory(&mut self) {
        // SAFETY: the caller uses the memory no more.
        unsafe { self.system.free_memory() }
    }

    fn finalize(&mut self, branch_protection: BranchProtection) -> ModuleResult<()> {
        self.system.finalize(branch_protection)
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { self.free_memory() }
    }
}
