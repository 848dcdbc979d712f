//! Runs one program on each tier, and tells how they differ. The fuzz target `tiers` uses it too.

use std::sync::Mutex;

use ribo_engine::{
    Entry, Fault, Grants, Limits, PlainHost, Policy, Reply, Runner, Setting, Site, Stored, Tier,
    codes,
};
use ribo_ir::{Data, Entity, Hash, MemoryRepository, Repository, StoreError};

use super::generate::Program;

/// A program that takes more steps is compared at this budget and below.
const MAX_STEPS: u64 = 3000;

/// `cut` picks a budget that runs out, and whether the program also changes tier as it runs.
pub fn compare(
    program: &Program,
    is_metered: bool,
    depth: Option<u64>,
    cut: u64,
) -> Result<(), String> {
    let grants = Grants {
        write: vec!["data/*".into(), "rules/*".into()],
        call: vec!["app/*".into()],
        ..Grants::all_paths()
    };
    let setting = Setting { root_path: "data".into(), ..Setting::new(vec![program.root], grants) };
    let tiers = [
        (Tier::Native, Policy::default()),
        (Tier::Auto, Policy::default()),
        (Tier::Auto, Policy::restless(4 << (cut % 4))),
        (Tier::Auto, Policy { restart_nodes: usize::MAX, ..Policy::restless(4 << (cut % 4)) }),
    ];
    // Changing tier compiles many times over, so only some programs try it.
    let tiers = &tiers[..if cut >> 60 < 2 { tiers.len() } else { 1 }];
    let mut reference = Runner::new(setting.clone(), Tier::Interp, None);
    let tuned = |(tier, policy): &(Tier, Policy)| {
        Runner::tuned(setting.clone(), *tier, None, (*policy).into())
    };
    let mut others: Vec<_> = tiers.iter().map(tuned).collect();
    let limits = |steps| Limits { steps, depth, memory: Some(64 << 20), timeout: None };
    let whole = observe(&mut reference, program, limits(Some(MAX_STEPS)));
    let steps = whole.steps.unwrap();
    let budgets = if is_metered || steps == MAX_STEPS {
        vec![Some(steps + 1), Some(steps), Some(cut % (steps + 1))]
    } else {
        vec![None]
    };
    for budget in budgets {
        let expected = observe(&mut reference, program, limits(budget));
        // The tiers may run out of memory at different points.
        if matches!(&expected.result, Err((code, _)) if code == codes::MEMORY_EXHAUSTED) {
            return Ok(());
        }
        for (runner, tier) in others.iter_mut().zip(tiers) {
            let found = observe(runner, program, limits(budget));
            if found != expected {
                let setting = format!("{tier:?} with {:?}", limits(budget));
                return Err(format!("{found:?}, not {expected:?}, on {setting}:\n{program}"));
            }
        }
    }
    Ok(())
}

#[derive(Debug, PartialEq)]
struct Observed {
    result: Result<Stored, (String, Vec<Site>)>,
    effects: Vec<String>,
    steps: Option<u64>,
}

fn observe(runner: &mut Runner, program: &Program, limits: Limits) -> Observed {
    let world = World { program, written: MemoryRepository::default(), effects: Mutex::default() };
    let entry = Entry {
        scope: program.scope.iter().map(|(name, _)| name.as_str().into()).collect(),
        ..Entry::value(program.root)
    };
    let values: Vec<_> = program.scope.iter().map(|(_, value)| value.clone()).collect();
    let outcome = runner.evaluate(&world, &mut &world, limits, &entry, &values);
    // Each tier notices a spent budget where it suits it, so only other traces must agree.
    let described = |fault: Fault| {
        (
            fault.code().to_owned(),
            fault.trace().iter().filter(|_| fault.is_containable()).cloned().collect(),
        )
    };
    Observed {
        result: outcome.result.map(|value| value.root).map_err(described),
        effects: world.effects.into_inner().unwrap(),
        steps: outcome.stats.steps,
    }
}

/// The store and the host of one run, which keep one log of its effects.
struct World<'a> {
    program: &'a Program,
    written: MemoryRepository,
    effects: Mutex<Vec<String>>,
}

impl World<'_> {
    fn log(&self, effect: String) -> usize {
        let mut effects = self.effects.lock().unwrap();
        effects.push(effect);
        effects.len()
    }
}

impl Repository for World<'_> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        Ok(self.program.entities.get(&hash).cloned().or(self.written.entity(hash)?))
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        Ok(self.written.binding(path)?.or(self.program.tree.get(path).copied()))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.log(format!("store {path} {hash}"));
        self.written.bind(path, hash, entities)
    }
}

impl PlainHost for &World<'_> {
    fn print(&mut self, line: &str) {
        self.log(format!("print {line}"));
    }

    fn resolve(&mut self, path: &str, operation: &str) -> Result<(), Fault> {
        if operation == "absent" { Err(Fault::no_operation(path, operation)) } else { Ok(()) }
    }

    /// The reply depends on the effects before it, so that a change of order shows in values too.
    fn dispatch(&mut self, path: &str, operation: &str, arguments: Data) -> Result<Reply, Fault> {
        let count = self.log(format!("call {path} {operation} {arguments:?}")) as i64;
        match operation {
            "refuse" => Err(Fault::new("refused", "")),
            "entity" => {
                Ok(Reply::Entity(Entity::new("app/reply", Data::map([("value", count.into())]))))
            }
            _ => Ok(Reply::Data(count.into())),
        }
    }
}
