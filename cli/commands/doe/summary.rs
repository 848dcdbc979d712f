//! The main effect of each loop, and whether runs with one setting ever differed.

use std::collections::HashSet;

use ribo::{Loop, Loops};

use super::trial::Trial;

pub fn of(trials: &[Trial], factors: &[Loop]) -> String {
    let mut text = format!(
        "\n{:12}  {:>8} {:>8}  {:>10}  {:>10}  {:>17}\n",
        "loop on", "time", "+/-", "compiled", "evicted", "interpreted steps"
    );
    text.extend(factors.iter().map(|&which| effect(trials, which)));
    let distinct =
        |key: fn(&Trial) -> (Loops, u64)| HashSet::<_>::from_iter(trials.iter().map(key)).len();
    let settings = distinct(|trial| (trial.loops, 0));
    let excess = distinct(|trial| (trial.loops, trial.stats.decisions)) - settings;
    let outputs = distinct(|trial| (Loops::NONE, trial.output));
    let variance = match (trials.len() > settings, excess) {
        (false, _) => "unknown, since each setting ran once".into(),
        (true, 0) => "0 (each setting gave one hash)".into(),
        (true, _) => format!("{excess} more hashes than settings"),
    };
    let runs = trials.len();
    text + &format!(
        "\nruns: {runs}, settings: {settings}, distinct outputs: {outputs}\n\
         variance of the decisions: {variance}\n"
    )
}

/// The mean change from a run without the loop to the same with it. The margin of the time is two
/// standard errors. Without heat the other loops do nothing, so such runs count only for heat.
fn effect(trials: &[Trial], which: Loop) -> String {
    let side = |is_on| {
        let counts = |it: &&Trial| which == Loop::Heat || it.loops.has(Loop::Heat);
        let mut side: Vec<_> =
            trials.iter().filter(counts).filter(|it| it.loops.has(which) == is_on).collect();
        side.sort_by_key(|trial| trial.loops);
        side
    };
    let pairs: Vec<_> = side(false).into_iter().zip(side(true)).collect();
    if pairs.is_empty() {
        return format!("{:12}  does nothing without heat\n", which.name());
    }
    let change = |measure: fn(&Trial) -> f64| {
        let changes: Vec<_> = pairs.iter().map(|(off, on)| measure(on) - measure(off)).collect();
        mean_and_error(&changes)
    };
    let (time, error) = change(|trial| trial.time.as_secs_f64().ln());
    let margin = error.map_or("?".into(), |error| format!("{:.1}%", 200.0 * error * time.exp()));
    format!(
        "{:12}  {:>+7.1}% {margin:>8}  {:>+10.1}  {:>+10.1}  {:>+17.0}\n",
        which.name(),
        100.0 * time.exp_m1(),
        change(|trial| trial.stats.compiled as f64).0,
        change(|trial| trial.stats.evicted as f64).0,
        change(|trial| trial.stats.interpreted_steps as f64).0,
    )
}

/// One value has no standard error.
fn mean_and_error(values: &[f64]) -> (f64, Option<f64>) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (values.len() > 1).then(|| (squares / (count - 1.0) / count).sqrt()))
}
