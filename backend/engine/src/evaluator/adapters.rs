//! A peer as the repository and the host of an evaluation.

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;

use ribo_ir::{Data, Entity, Hash, Repository, StoreError, code, path};
use ribo_runtime::value::Value;
use ribo_runtime::{Access, Fault, Host, Meter, Request, Result, codes, limits, materialize};

use super::{Action, Call, Peer};
use crate::lock;

type StoreResult<T> = std::result::Result<T, StoreError>;

/// Runs the peer's code. It may be called from native code, through which no panic may unwind, and
/// with little stack left.
pub(super) fn caught<T>(work: impl FnOnce() -> T) -> Result<T> {
    let work = || limits::pinned(|| panic::catch_unwind(AssertUnwindSafe(work)));
    ribo_stack::with_room(256 << 10, work)
        .map_err(|_| Fault::fatal(codes::INTERNAL_ERROR, "the peer panicked"))
}

/// The peer's store, by the paths that a program spells.
pub(super) struct Tree<'a> {
    pub peer: &'a dyn Peer,
    pub id: &'a str,
}

impl Tree<'_> {
    fn access<T>(&self, work: impl FnOnce() -> StoreResult<T>) -> StoreResult<T> {
        let broken = |fault: Fault| StoreError::Unavailable {
            place: self.id.into(),
            reason: fault.message().into(),
        };
        caught(work).map_err(broken)?
    }
}

impl Repository for Tree<'_> {
    fn entity(&self, hash: Hash) -> StoreResult<Option<Entity>> {
        self.access(|| self.peer.entity(hash))
    }

    fn binding(&self, path: &str) -> StoreResult<Option<Hash>> {
        self.access(|| self.peer.binding(&path::qualify(self.id, path)))
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> StoreResult<()> {
        self.access(|| self.peer.bind(&path::qualify(self.id, path), hash, entities))
    }
}

/// Notes what is first found at each path under `code/`.
pub(super) struct Noting<'a> {
    pub repository: &'a dyn Repository,
    pub functions: &'a Mutex<BTreeMap<String, Option<Hash>>>,
}

impl Repository for Noting<'_> {
    fn entity(&self, hash: Hash) -> StoreResult<Option<Entity>> {
        self.repository.entity(hash)
    }

    fn binding(&self, path: &str) -> StoreResult<Option<Hash>> {
        let held = self.repository.binding(path)?;
        if code::is_code(path) {
            lock(self.functions).entry(path.to_owned()).or_insert(held);
        }
        Ok(held)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> StoreResult<()> {
        self.repository.bind(path, hash, entities)
    }
}

pub(super) struct Dispatcher<'a> {
    pub peer: &'a dyn Peer,
    pub id: &'a str,
    pub repository: &'a dyn Repository,
    /// The whole budget.
    pub steps: u64,
}

impl Host for Dispatcher<'_> {
    fn print(&mut self, line: &str) -> Result<()> {
        caught(|| self.peer.print(line))
    }

    fn resolve(&mut self, path: &str, operation: &str) -> Result<()> {
        caught(|| self.peer.resolve(path, operation))?
    }

    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value> {
        let Request { path, operation, arguments, resource, capability } = request;
        // The runtime asks only where there are operands to evaluate.
        if arguments.is_empty() && resource.is_none() {
            self.resolve(path, operation)?;
        }
        let (mut params, mut entities) = (Vec::new(), Vec::new());
        for (name, argument) in arguments {
            let whole = materialize(&argument)?;
            params.push((name, whole.root.into()));
            entities.extend(whole.entities);
        }
        let resource = resource.map(|it| it.to_data(self.repository)).transpose()?;
        let capability = capability.map(|it| materialize(&it)?.into_entity(self.repository));
        let capability = capability.transpose()?.map(|(token, _)| token);
        let action = Action::Call { path, operation, resource: resource.as_ref() };
        if !caught(|| self.peer.permits(action))? {
            return Err(Fault::uncovered(Access::Call, path));
        }
        let before = self.steps - meter.steps();
        let (params, mut left) = (Data::map(params), before);
        let call =
            Call { path, operation, params, resource, capability, entities, budget: &mut left };
        let reply = caught(|| self.peer.dispatch(call))?;
        meter.charge(before.saturating_sub(left).min(i64::MAX as u64 / 2))?;
        limits::check_deadline().and(reply)?.load()
    }

    fn peer_id(&self) -> &str {
        self.id
    }
}
