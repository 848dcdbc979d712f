//! The thresholds of the adaptive runtime, and which of its loops run.

/// Costs are in ticks, of which the interpreter takes about 250 a microsecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    pub loops: Loops,
    /// The heat at which a function's code is looked for in the store.
    pub load_cost: u64,
    /// What compiling anything costs.
    pub compile_cost: u64,
    /// What each instruction that the function can reach adds to that.
    pub instruction_cost: u64,
    /// A program of at most so many nodes may be started again, compiled whole.
    pub restart_nodes: usize,
    /// The ticks between two samples.
    pub sample_period: u64,
    /// The base of the ticks between two heartbeats.
    pub heart_period: u64,
    /// The bytes of native code that stay loaded.
    pub code_cache: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loop {
    /// Off, everything is compiled at its first call, and the other loops have nothing to decide.
    Heat,
    /// Off, there are no samples, and the last three loops need those.
    Window,
    Decay,
    Transitions,
    WindowWidth,
    DecaySlope,
    HeartRate,
}

/// A set of loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loops(u8);

impl Policy {
    /// For tests: code is compiled after about `heat` ticks, all loops run, and only the
    /// latest code stays loaded, so that tiers change all the time.
    pub const fn restless(heat: u64) -> Self {
        Self {
            loops: Loops::ALL,
            load_cost: heat,
            compile_cost: heat,
            instruction_cost: 0,
            restart_nodes: 0,
            sample_period: 1,
            heart_period: 256,
            code_cache: 0,
        }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            // The others have not been measured to pay for themselves.
            loops: [Loop::Heat, Loop::Window, Loop::WindowWidth].into_iter().collect(),
            load_cost: 1 << 15,
            compile_cost: 160_000,
            instruction_cost: 1_000,
            restart_nodes: 1 << 13,
            sample_period: 256,
            heart_period: 1 << 18,
            code_cache: 32 << 20,
        }
    }
}

impl Loop {
    /// In the order of their numbers, from 1.
    pub const ALL: [Self; 7] = [
        Self::Heat,
        Self::Window,
        Self::Decay,
        Self::Transitions,
        Self::WindowWidth,
        Self::DecaySlope,
        Self::HeartRate,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Heat => "heat",
            Self::Window => "window",
            Self::Decay => "decay",
            Self::Transitions => "transitions",
            Self::WindowWidth => "window_width",
            Self::DecaySlope => "decay_slope",
            Self::HeartRate => "heart_rate",
        }
    }
}

impl Loops {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Loop::ALL.len()) - 1);

    #[inline]
    pub const fn has(self, which: Loop) -> bool {
        self.0 & (1 << which as u8) != 0
    }

    #[must_use]
    pub const fn with(self, which: Loop, is_on: bool) -> Self {
        Self(self.0 & !(1 << which as u8) | (is_on as u8) << which as u8)
    }
}

impl FromIterator<Loop> for Loops {
    fn from_iter<I: IntoIterator<Item = Loop>>(loops: I) -> Self {
        loops.into_iter().fold(Self::NONE, |loops, which| loops.with(which, true))
    }
}
