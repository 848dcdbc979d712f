//! Ribo as the evaluator of a peer: the peer brings its store, its permissions and its handlers.

mod adapters;
mod descriptions;
mod peer;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use ribo_ir::{Entity, Hash, Repository, path, value};
use ribo_runtime::{Access, Result};

use self::adapters::{Dispatcher, Noting, Tree, caught};
pub use self::descriptions::descriptions;
pub use self::peer::{Action, Call, Operand, Peer};
use crate::guard::Guarded;
use crate::recent::Recent;
use crate::runner::compute;
use crate::{Entry, Fault, Grants, Limits, Runner, Setting, Stats, Tier, lock};

/// What to evaluate, and within what limits.
#[derive(Clone, Debug)]
pub struct Eval {
    pub expression: Hash,
    /// What relative lookups start from: the path that holds the expression.
    pub root_path: String,
    /// The starting bindings, for a handler whose logic is an expression.
    pub scope: BTreeMap<String, Operand>,
    pub limits: Limits,
    /// The `authorized_data_hashes` of an installed subgraph.
    pub sealed: Vec<Hash>,
    /// Whether the capability has the allowance `content_store_access`.
    pub has_content_access: bool,
}

pub struct Evaluated {
    /// What `system/compute` answers: the entity that the expression gave, or a `compute/result`
    /// around a primitive, or a `compute/error`.
    pub result: Entity,
    /// The entities that were made for the result, for the peer to store.
    pub entities: Vec<Entity>,
    /// The message of a failure, which is no part of its entity.
    pub fault: Option<Fault>,
    pub stats: Stats,
}

/// Keeps the code of the expressions that ran lately. Threads may share it.
pub struct Evaluator {
    tier: Tier,
    idle: Mutex<Recent<Setting, Vec<Instance>>>,
}

struct Instance {
    runner: Runner,
    /// What the runner found under `code/`. It takes those paths never to change, which holds in
    /// ribo's store, but not in a peer's nor for every caller.
    functions: Mutex<BTreeMap<String, Option<Hash>>>,
}

const KEPT_BYTES: usize = 256 << 20;

impl Eval {
    /// With the specification's default limits on steps and depth. Those do not bound what a
    /// builtin takes, so it also has 256 MiB and 10 seconds.
    pub fn new(expression: Hash, root_path: impl Into<String>) -> Self {
        let limits = Limits {
            steps: Some(100_000),
            depth: Some(1024),
            memory: Some(256 << 20),
            timeout: Some(Duration::from_secs(10)),
        };
        Self {
            expression,
            root_path: root_path.into(),
            scope: BTreeMap::new(),
            limits,
            sealed: Vec::new(),
            has_content_access: false,
        }
    }

    fn setting(&self) -> Setting {
        let mut sealed = self.sealed.clone();
        sealed.sort_unstable();
        Setting {
            roots: vec![self.expression],
            root_path: self.root_path.clone(),
            grants: Grants { content: self.has_content_access, ..Grants::all_paths() },
            sealed: Some(sealed),
        }
    }
}

impl Default for Evaluator {
    fn default() -> Self {
        Self::new(Tier::Auto)
    }
}

impl Evaluator {
    pub fn new(tier: Tier) -> Self {
        Self { tier, idle: Mutex::new(Recent::new(KEPT_BYTES)) }
    }

    /// A handler of `peer` may call this again, as `system/compute` does.
    #[expect(unsafe_code, reason = "this is a safe way into a session")]
    pub fn eval(&self, peer: &dyn Peer, eval: &Eval) -> Evaluated {
        let (setting, id) = (eval.setting(), peer.id());
        let tree = Guarded::new(Tree { peer, id }, |access, path: &str| {
            let path = &path::qualify(id, path);
            let action = if access == Access::Read { Action::Get(path) } else { Action::Put(path) };
            caught(|| peer.permits(action)).unwrap_or(false)
        });
        let Instance { mut runner, functions } = self.instance(&setting, &tree);
        let repository = &Noting { repository: &tree, functions: &functions };
        let names = eval.scope.keys().map(|name| name.as_str().into()).collect();
        let entry = Entry { scope: names, ..Entry::value(eval.expression) };
        let steps = eval.limits.steps.unwrap_or(u64::MAX);
        let mut host = Dispatcher { peer, id, repository, steps };
        // SAFETY: only data and entities go in and out, and the peer is given no value.
        let outcome = unsafe {
            runner.session(repository, &mut host, eval.limits, |session| {
                let scope = eval.scope.values().map(Operand::load).collect::<Result<_>>()?;
                compute::reply(repository, eval.expression, &session.run(&entry, scope)?)
            })
        };
        self.with_idle(setting, |instances| instances.push(Instance { runner, functions }));
        let fault = outcome.result.as_ref().err().cloned();
        let (result, entities) =
            outcome.result.unwrap_or_else(|fault| (value::error(fault.code()), Vec::new()));
        Evaluated { result, entities, fault, stats: outcome.stats }
    }

    fn instance(&self, setting: &Setting, tree: &dyn Repository) -> Instance {
        let kept = self.with_idle(setting.clone(), Vec::pop).filter(|instance| {
            lock(&instance.functions).iter().all(|(path, &held)| tree.binding(path) == Ok(held))
        });
        kept.unwrap_or_else(|| Instance {
            runner: Runner::new(setting.clone(), self.tier, None),
            functions: Mutex::default(),
        })
    }

    fn with_idle<T>(&self, setting: Setting, work: impl FnOnce(&mut Vec<Instance>) -> T) -> T {
        let mut idle = lock(&self.idle);
        let mut instances = idle.take(&setting).unwrap_or_default();
        let outcome = work(&mut instances);
        if !instances.is_empty() {
            let bytes = instances.iter().map(|instance| instance.runner.bytes()).sum();
            idle.insert(setting, instances, bytes);
        }
        outcome
    }
}
