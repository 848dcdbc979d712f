//! The memory limit, which covers the heap of values, data outside it, and code.

use std::cell::Cell;
use std::hint::black_box;

use ribo_stack::local;

use super::time::work;
use crate::fault::{Fault, Result};

/// What an evaluation may spend on code before that counts against its limit.
///
/// A cold run decodes and compiles more than a warm one, and both must fit the same limit. Past the
/// allowance code does count, so that no program can make code without end.
pub const CODE_ALLOWANCE: usize = 128 << 20;

/// How many bytes the calls of one evaluation may take, in either tier.
pub const STACK_BYTES: usize = 256 << 20;
/// What they may take under any limit.
const LEAST_STACK_BYTES: usize = 1 << 20;

/// What the system must still have to give, for small allocations and for reporting a failure.
const SYSTEM_MARGIN: usize = 4 << 20;

thread_local! {
    static ACCOUNT: Cell<Account> = const { Cell::new(Account::UNLIMITED) };
}

#[derive(Clone, Copy)]
pub(super) struct Account {
    limit: usize,
    heap_size: usize,
    /// Bytes that live outside the heap, such as encoded data.
    charged: usize,
    /// How far `charged` may rise before the system is asked again whether it has that much.
    affordable: usize,
    code_allowance: usize,
    stack_bytes: usize,
    reclaim: fn(),
}

/// Memory outside the heap that counts against the limit until this is dropped.
#[derive(Default)]
pub struct Reservation(usize);

impl Account {
    pub(super) const UNLIMITED: Self = Self::new(usize::MAX, || {});

    pub(super) const fn new(limit: usize, reclaim: fn()) -> Self {
        Self {
            limit,
            heap_size: 0,
            charged: 0,
            affordable: SYSTEM_MARGIN / 4,
            code_allowance: CODE_ALLOWANCE,
            stack_bytes: STACK_BYTES,
            reclaim,
        }
    }
}

/// Counts memory outside the heap against the limit. Call it before allocating.
pub fn charge(bytes: usize) -> Result<()> {
    admit(bytes)?;
    let Account { charged, affordable, .. } = account();
    let total = charged.saturating_add(bytes);
    if total > affordable {
        // What was charged before may be a collection that is about to double.
        require_from_system(total)?;
        update(|account| account.affordable = total + (total / 8).max(SYSTEM_MARGIN / 4));
    }
    update(|account| account.charged = total);
    Ok(())
}

/// Gives back what was [charged](charge).
#[inline]
pub fn refund(bytes: usize) {
    update(|account| account.charged = account.charged.saturating_sub(bytes));
}

/// As [`charge`], for code and what describes it.
pub fn charge_code(bytes: usize) -> Result<()> {
    let allowed = bytes.min(account().code_allowance);
    update(|account| account.code_allowance -= allowed);
    if bytes > allowed { charge(bytes - allowed) } else { Ok(()) }
}

/// Fails as [`charge_code`] would, but charges nothing: for what a compiler holds while it works.
pub fn admit_code(bytes: usize) -> Result<()> {
    admit(bytes.saturating_sub(account().code_allowance))?;
    if bytes > SYSTEM_MARGIN { require_from_system(bytes) } else { Ok(()) }
}

/// Lets other code take the place of what was [charged](charge_code).
pub fn refund_code(bytes: usize) {
    update(|account| account.code_allowance += bytes);
}

/// What this evaluation has added to its machine's code, as far as the allowance goes.
#[inline]
pub(crate) fn code_added() -> usize {
    CODE_ALLOWANCE.saturating_sub(local(&ACCOUNT, |current| current.get().code_allowance))
}

/// Keeps this evaluation's stack to as much again as its memory limit. Threads bound how many
/// blocking calls have a stack, but nothing bounds the calls that pause.
pub fn bound_stack() {
    update(|account| account.stack_bytes = account.limit.clamp(LEAST_STACK_BYTES, STACK_BYTES));
}

pub(super) fn set_stack_bytes(bytes: usize) {
    update(|account| account.stack_bytes = bytes);
}

/// How many bytes this evaluation's calls may take.
#[inline]
pub fn stack_bytes() -> usize {
    local(&ACCOUNT, |current| current.get().stack_bytes)
}

/// The memory that this evaluation has left.
#[inline]
pub fn memory_left() -> usize {
    local(&ACCOUNT, |current| {
        let account = current.get();
        account.limit.saturating_sub(account.heap_size + account.charged)
    })
}

/// Fails unless `bytes` more fit the limit, and reports the work of filling them.
#[inline]
pub(crate) fn admit(bytes: usize) -> Result<()> {
    if bytes > memory_left() {
        reclaim_for(bytes)?;
    }
    work(bytes / 8)
}

#[cold]
fn reclaim_for(bytes: usize) -> Result<()> {
    (account().reclaim)();
    // Reclaiming takes time in proportion to the heap. Without some room to spare afterwards, a
    // program at its limit would do so for nearly every allocation.
    let Account { limit, heap_size, .. } = account();
    let fits = bytes.saturating_add(heap_size / 64) <= memory_left();
    if fits { Ok(()) } else { Err(Fault::out_of_memory(limit)) }
}

/// Fails unless the system would give `bytes` and a margin besides. Rust ends the process when an
/// ordinary allocation is refused, so the refusal has to be met here first.
#[cold]
pub(crate) fn require_from_system(bytes: usize) -> Result<()> {
    let mut untouched = Vec::<u8>::new();
    let reserved = untouched.try_reserve_exact(bytes.saturating_add(SYSTEM_MARGIN));
    black_box(untouched);
    reserved.map_err(|_| Fault::out_of_system_memory())
}

#[inline]
pub(crate) fn set_heap_size(bytes: usize) {
    update(|account| account.heap_size = bytes);
}

#[inline]
pub(super) fn replace_account(account: Account) -> Account {
    local(&ACCOUNT, |current| current.replace(account))
}

#[inline]
fn account() -> Account {
    local(&ACCOUNT, Cell::get)
}

#[inline]
fn update(change: impl FnOnce(&mut Account)) {
    local(&ACCOUNT, |current| {
        let mut account = current.get();
        change(&mut account);
        current.set(account);
    });
}

impl Reservation {
    pub fn new(bytes: usize) -> Result<Self> {
        charge(bytes).map(|()| Self(bytes))
    }

    pub fn grow(&mut self, bytes: usize) -> Result<()> {
        charge(bytes).map(|()| self.0 += bytes)
    }

    pub fn bytes(&self) -> usize {
        self.0
    }

    /// Gives back all but `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) {
        let excess = self.0.saturating_sub(bytes);
        self.0 -= excess;
        refund(excess);
    }
}

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        if self.0 > 0 {
            refund(self.0);
        }
    }
}
