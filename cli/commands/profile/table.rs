//! A profile as text: the functions by their steps, then the timeline of tier changes.

use std::cmp::Reverse;

use indexmap::IndexMap;
use ribo_diagnostics::wording::cut;
use ribo_engine::profile::{Change, Decision, Profile, Steps};

use super::Label;

#[derive(Default)]
struct Row {
    steps: Steps,
    calls: u64,
    heat: u64,
}

pub fn report(profile: &Profile, labels: &[Label], top: usize) -> String {
    let (mut rows, mut all) = (IndexMap::<_, Row>::new(), Steps::default());
    for (function, label) in profile.functions.iter().zip(labels) {
        let row = rows.entry(label).or_default();
        row.steps += function.steps;
        (row.calls, row.heat) = (row.calls + function.calls, row.heat.max(function.heat));
        all += function.steps;
    }
    rows.sort_by_key(|_, row| Reverse(row.steps.total()));

    let mut lines = vec![format!(
        "{:>14} {:>6} {:>12} {:>10}  {:6}  function",
        "steps", "share", "calls", "heat", "tier"
    )];
    lines.extend(rows.iter().take(top).map(|(label, Row { steps, calls, heat })| {
        let share = 100.0 * steps.total() as f64 / all.total().max(1) as f64;
        let tier = if steps.native > 0 { "native" } else { "interp" };
        format!("{:>14} {share:>5.1}% {calls:>12} {heat:>10}  {tier:6}  {label}", steps.total())
    }));
    lines.extend(more(rows.len(), top));
    lines.push(format!("{:>14} in all, {} of them interpreted\n", all.total(), all.interpreted));

    lines.push(match profile.changes.len() {
        0 => "no change of tier".into(),
        _ => format!("{:>14} {:>10}  {:8}  function", "tick", "heat", "change"),
    });
    lines.extend(profile.changes.iter().take(top).map(|change| {
        let Change { tick, function, heat, decision } = *change;
        let change = match decision {
            Decision::Compiled => "compiled",
            Decision::Loaded => "loaded",
            Decision::Evicted => "evicted",
        };
        format!("{tick:>14} {heat:>10}  {change:8}  {}", labels[function])
    }));
    lines.extend(more(profile.changes.len(), top));
    lines.join("\n")
}

fn more(count: usize, top: usize) -> Option<String> {
    (count > top).then(|| format!("{:14} and {} more, which `--top N` shows", "", count - top))
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // A bundle's names may hold anything, and must not reach a terminal or a page as controls.
        let shown = |text: &str| cut(text, 200).replace(is_unprintable, "\u{fffd}");
        write!(f, "{}", shown(&self.name))?;
        self.place.iter().try_for_each(|place| write!(f, " ({})", shown(place)))
    }
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')
}
