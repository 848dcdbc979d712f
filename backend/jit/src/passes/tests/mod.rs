//! Runs the optimiser on a small program, and watches one pass. The programs are in [`cases`].

mod cases;

use std::sync::Arc;

use foldhash::HashMap;
use ribo_ir::Data;
use ribo_runtime::code::{Entry, Setting};
use ribo_runtime::platform::InMemory;
use ribo_runtime::value::Value;
use ribo_runtime::{Grants, Host, Limits, Machine, Meter, Request, Result};

use super::simplify;
use crate::mir::{FunctionId, Mode, Unit};
use crate::shape::Shapes;
use crate::specialise::specialise;

/// One run of a pass over one function.
struct Run {
    pass: String,
    before: Text,
    after: Text,
}

/// A function as it is, and after `simplify`, which undoes what a pass only did to prepare.
#[derive(Clone, Default)]
struct Text {
    raw: String,
    simplified: String,
}

/// The program, then the last function that `pass` changed, before it and after the clean-up.
fn effect_of(pass: &str, mode: Mode, program: &str, args: &[Data]) -> String {
    let runs = runs_of(mode, program, args);
    let last = runs.iter().rposition(|run| run.pass == pass && run.before.raw != run.after.raw);
    let last = last.unwrap_or_else(|| panic!("{pass} changed nothing"));
    let mut later = runs[last + 1..].iter();
    let next = later.find(|run| run.pass == "simplify" || run.before.raw != run.after.raw);
    let clean_up = next.filter(|next| next.pass == "simplify");
    let (before, after) = (&runs[last].before.raw, &clean_up.unwrap_or(&runs[last]).after.raw);
    format!("{}\n\n// before\n{before}\n// after {pass}\n{after}", program.trim())
}

/// Checks that `pass` runs and changes nothing, or as many lines hold `kept` after it as before.
fn assert_does_not_fire(pass: &str, kept: Option<&str>, program: &str, args: &[Data]) {
    let mut has_had_a_chance = false;
    for Run { before, after, .. } in
        runs_of(Mode::default(), program, args).iter().filter(|run| run.pass == pass)
    {
        let count = |text: &Text| kept.map(|kept| text.raw.matches(kept).count());
        let is_same = match kept {
            Some(_) => count(before) == count(after),
            None => before.simplified == after.simplified,
        };
        assert!(is_same, "{pass} fired:\n{}\n{}", before.raw, after.raw);
        has_had_a_chance |= count(before) != Some(0);
    }
    assert!(has_had_a_chance, "{pass} never ran on such code");
}

#[expect(unsafe_code, reason = "shapes are found from values, which need an evaluation")]
fn runs_of(mode: Mode, program: &str, args: &[Data]) -> Vec<Run> {
    let artifact = ribo_ir::text::parse("test.rir", program).unwrap();
    let root = artifact.program.root;
    let setting = Setting::new(vec![root], Grants::default());
    let mut machine = Machine::new(setting, Arc::new(InMemory::default()));
    let (mut latest, mut runs) = (HashMap::<FunctionId, Text>::default(), Vec::new());
    // SAFETY: the values are dropped as soon as their shapes are known.
    let (outcome, _) = unsafe {
        machine.evaluate(&artifact, &mut NoHost, Limits::default(), |evaluation| {
            let mut shapes = Shapes::default();
            let function = evaluation.code.entry(&artifact, &Entry::call(root, args.len()))?;
            let args = args.iter().map(|arg| Ok(shapes.observe(&crate::HEAP.load_data(arg)?)));
            let args = args.collect::<Result<Vec<_>>>()?;
            let mut unit =
                specialise(evaluation, &mut shapes, mode, function, &args, false, false)?;
            super::optimise(&mut unit, &mut |unit, id, pass| {
                let after = Text::of(unit, id);
                let before = latest.insert(id, after.clone()).unwrap_or_default();
                runs.push(Run { pass: pass.into(), before, after });
            })
        })
    };
    outcome.unwrap_or_else(|fault| panic!("{fault}"));
    runs
}

impl Text {
    fn of(unit: &Unit, id: FunctionId) -> Self {
        let mut copy = unit.functions[id].clone();
        simplify::run(&mut copy, &unit.tables);
        Self {
            raw: unit.functions[id].show(id, &unit.tables),
            simplified: copy.show(id, &unit.tables),
        }
    }
}

struct NoHost;

impl Host for NoHost {
    fn print(&mut self, _: &str) -> Result<()> {
        unreachable!("nothing is run")
    }

    fn dispatch(&mut self, _: Request<'_>, _: &mut Meter) -> Result<Value> {
        unreachable!("nothing is run")
    }
}
