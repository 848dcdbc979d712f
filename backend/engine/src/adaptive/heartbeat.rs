//! The periodic work: loop 3 takes heat off, and loops 5 to 7 follow the program's phases.

use super::statistics::SLOPE_POINT;
use super::window::Window;
use super::{Loop, Policy};

/// The slope of the decay is heat a tick, with so many bits after the point.
const POINT: u32 = 16;
const BASE_SLOPE: u64 = (1 << POINT) / 4096;
const STEEPEST: u64 = (1 << POINT) / 16;

pub struct Heartbeat {
    /// The tick of the next beat.
    pub due: u64,
    /// All the heat that decay has taken off a function that never ran out of it. Each function
    /// catches up when it is next touched, so a beat costs the same however many there are.
    pub decayed: u64,
    remainder: u64,
    last: u64,
    period: u64,
    slope: u64,
}

impl Heartbeat {
    pub fn new(policy: &Policy) -> Self {
        let period = policy.heart_period;
        Self { due: period, decayed: 0, remainder: 0, last: 0, period, slope: BASE_SLOPE }
    }

    pub fn beat(&mut self, now: u64, window: &mut Window, policy: &Policy) {
        let (loops, ticks) = (policy.loops, now - std::mem::replace(&mut self.last, now));
        if loops.has(Loop::Decay) {
            let taken = self.slope.saturating_mul(ticks).saturating_add(self.remainder);
            self.decayed += taken >> POINT;
            self.remainder = taken % (1 << POINT);
        }
        let followers = [Loop::WindowWidth, Loop::DecaySlope, Loop::HeartRate];
        if loops.has(Loop::Window) && followers.iter().any(|&which| loops.has(which)) {
            let has_changed = window.has_changed(loops.has(Loop::WindowWidth));
            if loops.has(Loop::DecaySlope) {
                let slope = if has_changed { tangent(window, policy) } else { self.slope / 2 };
                self.slope = slope.clamp(BASE_SLOPE, STEEPEST);
            }
            if loops.has(Loop::HeartRate) {
                let (period, base) = (self.period, policy.heart_period);
                let period = if has_changed {
                    period - period / 5
                } else {
                    period.saturating_add(period / 4)
                };
                self.period = period.clamp(base / 4, base.saturating_mul(4));
            }
        }
        self.due = now.saturating_add(self.period);
    }
}

/// What a function that is just hot enough to load would lose a tick, fading as the old ones do.
fn tangent(window: &Window, policy: &Policy) -> u64 {
    window.fading().min(0).unsigned_abs().saturating_mul(policy.load_cost) >> (SLOPE_POINT - POINT)
}

#[cfg(test)]
mod tests {
    use super::super::Loops;
    use super::*;

    fn all_loops() -> (Heartbeat, Window, Policy) {
        let policy = Policy { loops: Loops::ALL, heart_period: 1000, ..Policy::default() };
        (Heartbeat::new(&policy), Window::new(), policy)
    }

    #[test]
    fn decay_carries_its_remainder() {
        let (mut heart, mut window, policy) = all_loops();
        (1..=4096).for_each(|beat| heart.beat(beat * 1000, &mut window, &policy));
        assert_eq!(heart.decayed, 1000);
    }

    #[test]
    fn a_change_quickens_the_heart_and_steepens_the_decay() {
        let (mut heart, mut window, policy) = all_loops();
        let mut beats = |window: &mut Window, count| {
            (0..count).for_each(|_| heart.beat(heart.due, window, &policy));
            (heart.period, heart.slope)
        };
        window.fill(4096, 0..4);
        assert_eq!(beats(&mut window, 1), (1250, BASE_SLOPE));
        assert_eq!(beats(&mut window, 20), (4000, BASE_SLOPE));
        window.fill(2000, 9..10);
        assert_eq!(beats(&mut window, 1), (3200, STEEPEST));
        window.fill(100, 0..1);
        assert_eq!(beats(&mut window, 20).0, 250);
        window.fill(4096, 0..1);
        assert_eq!(beats(&mut window, 20), (4000, BASE_SLOPE));
    }
}
