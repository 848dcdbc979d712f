//! Conformance vectors: self-contained programs that any evaluator of the IR can run.

use std::collections::BTreeMap;

use ribo_ir::{Data, Entity, Hash, MemoryRepository, Repository};
use serde::{Deserialize, Serialize};

use crate::{
    Entry, Fault, Grants, Limits, PlainHost, Policy, Runner, Setting, Stats, Stored, Tier,
};

/// One line of a vector file. Bytes are written in hex.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vector {
    pub id: String,
    pub entities: Vec<Hex>,
    pub root: Hex,
    #[serde(default)]
    pub tree: BTreeMap<String, Hex>,
    /// A CBOR map of the starting bindings.
    pub scope: Hex,
    pub budget: Budget,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Expectation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hex(#[serde(with = "hex")] pub Vec<u8>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Budget {
    pub operations: u64,
    pub depth: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Expectation {
    Value { cbor: Hex },
    Entity { hash: Hex },
    Error { code: String },
}

/// What a tier made of a vector.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub id: String,
    pub outcome: Expectation,
    pub steps: u64,
    pub interpreted_steps: u64,
}

/// A vector, decoded and ready to run any number of times.
pub struct Loaded {
    pub repository: MemoryRepository,
    pub setting: Setting,
    pub entry: Entry,
    pub scope: Vec<Data>,
    pub limits: Limits,
}

impl Vector {
    /// The vector's own steps and depth take the place of those in `bounds`. The error says what is wrong with the vector itself.
    pub fn load(&self, bounds: Limits) -> Result<Loaded, String> {
        let hash = |hex: &Hex, what: &str| {
            Hash::from_bytes(&hex.0).ok_or_else(|| format!("{what} is not a hash"))
        };
        let repository = MemoryRepository::default();
        for (index, bytes) in self.entities.iter().enumerate() {
            repository.insert(
                Entity::decode(&bytes.0)
                    .map_err(|error| format!("entity {}: {error}", index + 1))?,
            );
        }
        for (path, bound) in &self.tree {
            let normal = ribo_ir::path::normalize(path)
                .ok_or_else(|| format!("`{path}` leads out of the tree"))?;
            repository
                .bind(&normal, hash(bound, "a value in `tree`")?, &[])
                .map_err(|error| error.to_string())?;
        }
        let scope = Data::decode(&self.scope.0).map_err(|error| format!("`scope`: {error}"))?;
        let binding = |(name, value): &(Data, Data)| Some((name.as_text()?.into(), value.clone()));
        let bindings: Option<(Vec<_>, _)> =
            scope.as_map().and_then(|bindings| bindings.iter().map(binding).collect());
        let (names, scope) = bindings.ok_or("`scope` is not a map with text keys")?;
        let root = hash(&self.root, "`root`")?;
        Ok(Loaded {
            repository,
            setting: Setting::new(vec![root], Grants { content: true, ..Grants::all_paths() }),
            entry: Entry { scope: names.into(), ..Entry::value(root) },
            scope,
            limits: Limits {
                steps: Some(self.budget.operations),
                depth: Some(self.budget.depth),
                ..bounds
            },
        })
    }

    pub fn run(&self, tier: Tier, bounds: Limits) -> Result<Report, String> {
        self.run_with(tier, Policy::default(), bounds)
    }

    pub fn run_with(&self, tier: Tier, policy: Policy, bounds: Limits) -> Result<Report, String> {
        let loaded = self.load(bounds)?;
        let mut runner = Runner::tuned(loaded.setting.clone(), tier, None, policy.into());
        let (outcome, stats) = loaded.run(&mut runner);
        Ok(Report {
            id: self.id.clone(),
            outcome,
            steps: stats.steps.unwrap_or(0),
            interpreted_steps: stats.interpreted_steps,
        })
    }

    /// Whether the report has whatever outcome and step count the vector gives.
    pub fn accepts(&self, report: &Report) -> bool {
        self.expect.as_ref().is_none_or(|expect| *expect == report.outcome)
            && self.steps.is_none_or(|steps| steps == report.steps)
    }
}

impl Loaded {
    pub fn run(&self, runner: &mut Runner) -> (Expectation, Stats) {
        let outcome =
            runner.evaluate(&self.repository, &mut Unheard, self.limits, &self.entry, &self.scope);
        let expectation = match outcome.result.map(|value| value.root) {
            Ok(Stored::Data(data)) => Expectation::Value { cbor: Hex(data.encode()) },
            Ok(Stored::Entity(hash)) => Expectation::Entity { hash: Hex(hash.to_bytes().into()) },
            Err(fault) => Expectation::Error { code: fault.code().into() },
        };
        (expectation, outcome.stats)
    }
}

/// What a vector prints is no part of its outcome, and may be endless.
struct Unheard;

impl PlainHost for Unheard {
    fn print(&mut self, _: &str) {}

    fn resolve(&mut self, path: &str, _: &str) -> Result<(), Fault> {
        Err(Fault::no_handler(path))
    }
}
