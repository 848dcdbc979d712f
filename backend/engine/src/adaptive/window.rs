//! Loops 2 and 5: the latest samples of what is being called, and how many of them count as now.

use std::collections::VecDeque;

use foldhash::HashSet;
use ribo_runtime::code::FuncId;
use ribo_runtime::value::Value;

use super::statistics::{CHUNKS, anova, is_significant, levene, log_slope};

const CAPACITY: usize = 4096;
const LEAST_WIDTH: usize = 256;

pub struct Window {
    /// The newest is last.
    samples: VecDeque<Sample>,
    /// A power of two.
    width: usize,
}

#[derive(Clone, Copy)]
pub struct Sample {
    /// The low bits of the clock.
    pub tick: u32,
    pub function: FuncId,
    /// The function itself, if the host made the call.
    pub caller: FuncId,
    pub shapes: u32,
    /// Some bits of the function's content hash. Their mean and spread change when the mix of
    /// functions does, which gives the tests a number to work on.
    pub score: u16,
}

impl Window {
    pub fn new() -> Self {
        Self { samples: VecDeque::new(), width: CAPACITY }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.samples.capacity() * size_of::<Sample>()
    }

    /// Forgets older samples, so that it takes no more memory than the least width does.
    pub fn trim(&mut self) {
        if self.samples.capacity() > LEAST_WIDTH {
            self.samples.drain(..self.samples.len().saturating_sub(LEAST_WIDTH / 2));
            self.samples.shrink_to(LEAST_WIDTH);
        }
    }

    pub fn push(&mut self, sample: Sample) {
        if self.samples.len() == CAPACITY {
            self.samples.pop_front();
        }
        self.samples.push_back(sample);
    }

    /// Whether most calls now are of `function`, or by it, or in its last so many ticks of running.
    pub fn is_hot(&self, function: FuncId, running_for: u64) -> bool {
        let now = self.samples.back().map_or(0, |sample| sample.tick);
        let is_involved = |it: &&Sample| {
            [it.function, it.caller].contains(&function)
                || u64::from(now.wrapping_sub(it.tick)) < running_for
        };
        2 * self.current().filter(is_involved).count() > self.current().len()
    }

    /// Whether less than an eighth of the current calls of `function` have such arguments.
    pub fn is_unusual(&self, function: FuncId, shapes: u32) -> bool {
        let calls = self.current().filter(|sample| sample.function == function);
        let (alike, all) = calls
            .fold((0, 0), |(alike, all), call| (alike + u32::from(call.shapes == shapes), all + 1));
        all >= 8 && 8 * alike < all
    }

    /// Whether the mix of functions has changed. If `resizes`, the width follows.
    pub fn has_changed(&mut self, resizes: bool) -> bool {
        let Some(available) = self.samples.len().checked_ilog2() else { return false };
        let tested = (2 * self.width).min(1 << available);
        if tested < LEAST_WIDTH {
            return false;
        }
        let scores: Vec<_> = self.latest(tested).map(|sample| sample.score).collect();
        let has_changed = is_significant(anova(&scores), tested);
        if resizes {
            self.width = if has_changed { widest_stable(&scores) } else { tested };
        }
        has_changed
    }

    /// Loop 6: how fast the functions of the oldest chunk fade from the later ones, as the slope of
    /// the logarithm of their samples.
    pub fn fading(&self) -> i64 {
        let length = self.samples.len() / CHUNKS;
        let chunk = |index: usize| self.samples.range(index * length..(index + 1) * length);
        let old: HashSet<_> = chunk(0).map(|sample| sample.function).collect();
        // The oldest chunk has them all by definition, so it is no evidence.
        let point = |index| {
            let heat = chunk(index).filter(|sample| old.contains(&sample.function)).count();
            (self.samples[index * length].tick.wrapping_sub(self.samples[0].tick), 1 + heat as u32)
        };
        log_slope(&(1..CHUNKS).map(point).collect::<Vec<_>>())
    }

    fn current(&self) -> impl ExactSizeIterator<Item = &Sample> {
        self.latest(self.width)
    }

    fn latest(&self, count: usize) -> impl ExactSizeIterator<Item = &Sample> {
        self.samples.range(self.samples.len().saturating_sub(count)..)
    }
}

/// Levene's test sees no change in a mean, so the analysis of variance must agree.
fn widest_stable(scores: &[u16]) -> usize {
    let narrower = (1..).map(|halvings| scores.len() >> halvings);
    let is_stable = |&width: &usize| {
        let scores = &scores[scores.len() - width..];
        !is_significant(anova(scores), width) && !is_significant(levene(scores), width)
    };
    narrower.take_while(|&width| width > LEAST_WIDTH).find(is_stable).unwrap_or(LEAST_WIDTH)
}

/// A digest of what can be seen of the arguments' shapes without reading into them.
pub fn shapes_of(args: &[Value]) -> u32 {
    args.iter().fold(0, |digest, arg| {
        let detail = match (arg.as_array(), arg.as_record()) {
            (Some(array), _) => u32::from(array.is_empty()),
            (_, Some(counters)) => counters.class_id().as_u32(),
            _ => 0,
        };
        (digest ^ (detail << 4) ^ arg.kind() as u32).wrapping_mul(0x0100_0193)
    })
}

#[cfg(test)]
impl Window {
    /// Adds calls that go round the functions with these numbers.
    pub fn fill(&mut self, count: u32, functions: std::ops::Range<u32>) {
        for number in functions.cycle().take(count as usize) {
            let tick = self.samples.back().map_or(0, |last| last.tick + 256);
            let (function, score) = (FuncId::from_u32(number), 100 * number as u16);
            self.push(Sample { tick, function, caller: function, shapes: 0, score });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_width_shrinks_to_a_new_phase_and_grows_back() {
        let (mut window, newcomer) = (Window::new(), FuncId::from_u32(9));
        window.fill(5000, 0..4);
        assert_eq!((window.has_changed(true), window.width, window.fading()), (false, 4096, 0));
        window.fill(1100, 9..10);
        assert!(window.has_changed(false) && !window.is_hot(newcomer, 0));
        assert_eq!((window.has_changed(true), window.width), (true, 1024));
        assert!(window.is_hot(newcomer, 0) && window.fading() < 0);
        window.fill(1000, 9..10);
        assert_eq!((window.has_changed(true), window.width), (false, 2048));
    }

    #[test]
    fn a_change_of_spread_alone_narrows_the_width() {
        let mut window = Window::new();
        window.fill(2048, 20..21);
        window.fill(1024, 0..8);
        window.fill(1024, 3..5);
        assert_eq!((window.has_changed(true), window.width), (true, 1024));
    }

    #[test]
    fn rare_shapes_are_unusual() {
        let (mut window, function) = (Window::new(), FuncId::from_u32(0));
        assert!(!window.is_unusual(function, 1));
        window.fill(20, 0..1);
        assert!(window.is_unusual(function, 1) && !window.is_unusual(function, 0));
    }
}
