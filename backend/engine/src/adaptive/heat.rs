//! Loops 1, 3 and 4: what is counted for each function.

use ribo_runtime::code::FuncId;

use super::price::ReachableCode;

/// The [`Counters::recency`] of code that was just entered.
const FULL_RECENCY: u64 = 1 << 18;

#[derive(Clone, Default)]
pub struct Counters {
    /// The ticks spent in its interpreted calls and in all that they called, less the decay: what
    /// compiling it would have saved, since native code holds all that it calls.
    pub heat: u64,
    /// The heat at which it is next considered for native code.
    pub threshold: u64,
    /// While it has calls in the interpreter, the tick up to which they are counted.
    counted_until: u64,
    /// The tick at which the outermost of those calls began, or the tail calls that led to it.
    pub entered_at: u64,
    decayed: u64,
    calls_open: u32,
    pub is_loaded: bool,
    pub was_evicted: bool,
    /// Whether compiling waits for its next call from outside a recursion.
    pub awaits_outermost: bool,
    /// How many calls with shallow arguments have been passed over in a row.
    pub skipped: u8,
    /// Whether it is likely to follow a function that has changed tier.
    pub is_expected: bool,
    /// For reports only: the heat that it had when it got native code, plus the ticks of the
    /// entries since.
    pub spent: u64,
    /// Decay lowers this, and at zero its native code is evicted. The clock cannot see how long
    /// native code runs, so any entry restores all of it.
    pub recency: u64,
    /// The ticks that checking its arguments took, the last time.
    pub check_cost: u64,
    /// The heat from which the store is asked for its code.
    pub load_threshold: u64,
    /// The function that is called next after more than half of its returns, if any is, with its
    /// lead over the others (the majority vote of Boyer and Moore).
    successor: Option<FuncId>,
    lead: u32,
    pub reachable: ReachableCode,
    /// Bits of its content hash, or zero until they are needed.
    pub content_hash: u32,
}

impl Counters {
    /// Brings the counters up to the tick `now`. `decayed` is the total that decay has taken by
    /// then.
    #[inline]
    pub fn update(&mut self, now: u64, decayed: u64) {
        self.heat += if self.is_running() { now - self.counted_until } else { 0 };
        self.counted_until = now;
        self.apply_decay(decayed);
    }

    #[inline]
    pub fn apply_decay(&mut self, decayed: u64) {
        if decayed != self.decayed {
            let lost = decayed - std::mem::replace(&mut self.decayed, decayed);
            self.heat = self.heat.saturating_sub(lost);
            self.spent = self.spent.saturating_sub(lost);
            self.recency = self.recency.saturating_sub(lost);
        }
    }

    #[inline]
    pub fn is_running(&self) -> bool {
        self.calls_open > 0
    }

    /// The ticks since its outermost call began. [`Counters::update`] must have been called.
    pub fn running_for(&self) -> u64 {
        self.counted_until - self.entered_at
    }

    /// [`Counters::update`] must have been called at this tick.
    #[inline]
    pub fn open_call(&mut self) {
        self.calls_open += 1;
    }

    #[inline]
    pub fn close_call(&mut self, now: u64) {
        self.heat += now - std::mem::replace(&mut self.counted_until, now);
        self.calls_open -= 1;
    }

    #[inline]
    pub fn count_entry(&mut self, ticks: u64) {
        (self.spent, self.recency) = (self.spent + ticks, FULL_RECENCY);
    }

    /// Resets its heat, so that code for other shapes, or code to replace evicted code, must be
    /// earned anew.
    pub fn set_loaded(&mut self, is_loaded: bool, load_cost: u64) {
        (self.is_loaded, self.recency) = (is_loaded, if is_loaded { FULL_RECENCY } else { 0 });
        self.spent = if is_loaded { self.spent + self.heat } else { 0 };
        // Evicted code is known to be in the store, so asking for it risks nothing.
        let due = if is_loaded { load_cost } else { load_cost.div_ceil(8) };
        (self.heat, self.threshold, self.load_threshold) = (0, due, due);
        self.is_expected = false;
        self.was_evicted |= !is_loaded;
    }

    /// After a failure to compile it, which may have cost as much as its heat.
    pub fn postpone(&mut self) {
        self.threshold = self.heat.saturating_add(1).saturating_mul(8);
    }

    #[inline]
    pub fn was_followed_by(&mut self, next: FuncId) {
        if self.lead == 0 {
            self.successor = Some(next);
        }
        self.lead =
            self.lead.saturating_add_signed(if self.successor == Some(next) { 1 } else { -1 });
    }

    pub fn successor(&self) -> Option<FuncId> {
        self.successor.filter(|_| self.lead > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The heat after a thousand calls of `ticks` each, between which the decay takes 10.
    fn heat_of(ticks: u64) -> u64 {
        let mut counters = Counters::default();
        for call in 0..1000 {
            counters.update(call * 40_960, call * 10);
            counters.open_call();
            counters.close_call(call * 40_960 + ticks);
        }
        counters.heat
    }

    #[test]
    fn code_that_gains_less_than_the_decay_takes_never_gets_hot() {
        assert_eq!([heat_of(9), heat_of(30)], [9, 20_010]);
    }

    #[test]
    fn a_recursion_counts_each_tick_once() {
        let mut counters = Counters::default();
        for now in [100, 110, 120] {
            counters.update(now, 0);
            counters.open_call();
        }
        [130, 140, 150].into_iter().for_each(|now| counters.close_call(now));
        assert_eq!((counters.heat, counters.is_running()), (50, false));
    }

    #[test]
    fn loaded_code_goes_cold_unless_it_is_entered() {
        let mut counters = Counters::default();
        counters.set_loaded(true, 0);
        counters.apply_decay(FULL_RECENCY - 1);
        counters.count_entry(16);
        counters.apply_decay(2 * FULL_RECENCY - 2);
        assert_eq!(counters.recency, 1);
    }

    #[test]
    fn the_successor_is_the_majority() {
        let mut counters = Counters::default();
        [1, 2, 2, 3, 2]
            .into_iter()
            .for_each(|next| counters.was_followed_by(FuncId::from_u32(next)));
        assert_eq!(counters.successor(), Some(FuncId::from_u32(2)));
    }
}
