//! One transaction: some writes, then the cells that depend on them, in order, until none changes.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::MutexGuard;

use foldhash::HashMap;
use ribo_ir::{Artifact, Entity, Hash, Program, Repository, StoreError, value};
use ribo_runtime::code::{Entry, Setting};
use ribo_runtime::{Fault, Materialized, Stored, codes, materialize};
use ribo_store::IndexedCell;

use super::pending::{Change, Pending};
use super::{Cell, Cells, Permit};
use crate::recent::Recent;
use crate::subgraph::record_path;
use crate::{HEAP, Handlers, Runner, Tuning, World, lock};

/// Writes that take effect together, with their consequences, at [`Update::commit`]. Dropping it
/// undoes them. Other writers wait meanwhile.
pub struct Update<'a> {
    pub(super) tree: Pending,
    cells: &'a Cells,
    handlers: &'a dyn Handlers,
    /// By level, then by how often each has run, so that a cycle's members take turns.
    queue: BTreeSet<(u32, u32, u32, IndexedCell)>,
    turns: HashMap<String, u32>,
    settled: Settled,
    runners: MutexGuard<'a, Runners>,
    _guard: UpdateGuard,
}

/// What a commit did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settled {
    /// How many times a formula was evaluated.
    pub evaluated: usize,
    pub memo_hits: usize,
    /// The paths of the cells that ran and now hold an error.
    pub failed: BTreeSet<String>,
}

pub(super) type Runners = Recent<Setting, Runner>;

/// How often one write may run a cell before it is frozen.
const MAX_TURNS: u32 = 16;
const MAX_MESSAGE_BYTES: usize = 1000;

thread_local! {
    /// The identities of the [`Cells`] that this thread is updating.
    static UPDATING: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Removes its entry from [`UPDATING`] when dropped.
struct UpdateGuard(usize);

impl Cells {
    /// Waits for other writers, and begins an update whose cells may call `handlers`.
    pub fn update<'a>(&'a self, handlers: &'a dyn Handlers) -> Result<Update<'a>, StoreError> {
        self.require_idle()?;
        let runners = lock(&self.runners);
        let tree = Pending::new(self.store.transaction()?);
        let address = self.identity();
        UPDATING.with_borrow_mut(|updating| updating.push(address));
        Ok(Update {
            tree,
            cells: self,
            handlers,
            queue: BTreeSet::new(),
            turns: HashMap::default(),
            settled: Settled::default(),
            runners,
            _guard: UpdateGuard(address),
        })
    }

    /// Refuses a thread that is inside an update, and so would wait for itself.
    pub fn require_idle(&self) -> Result<(), StoreError> {
        match UPDATING.with_borrow(|updating| updating.contains(&self.identity())) {
            true => Err(StoreError::Unavailable {
                place: self.store.directory().unwrap_or("(memory)".as_ref()).to_owned(),
                reason: "a handler cannot use the tree while a cell is calling it".into(),
            }),
            false => Ok(()),
        }
    }
}

impl Drop for UpdateGuard {
    fn drop(&mut self) {
        UPDATING.with_borrow_mut(|updating| updating.retain(|&address| address != self.0));
    }
}

impl Update<'_> {
    /// Stores `entities` and binds `path`, which is in normal form, to `hash`.
    pub fn bind(&mut self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.tree.bind(path, hash, entities)
    }

    /// Unbinds `path`, and tells whether it was bound.
    pub fn remove(&mut self, path: &str) -> Result<bool, StoreError> {
        self.tree.claim(path).and_then(|()| self.tree.unset(path))
    }

    /// Brings the cells up to date, and makes everything visible at once.
    pub fn commit(mut self) -> Result<Settled, StoreError> {
        loop {
            self.tree.take_changes().into_iter().try_for_each(|change| self.follow(change))?;
            let Some((.., cell)) = self.queue.pop_first() else { break };
            self.run(cell)?;
        }
        self.tree.transaction.commit()?;
        Ok(self.settled)
    }

    pub(super) fn enqueue(&mut self, cell: IndexedCell) {
        let turn = self.turns.get(&cell.path).copied().unwrap_or(0);
        self.queue.insert((cell.rank.level, turn, cell.rank.position, cell));
    }

    pub(super) fn save(&self, cell: &Cell) -> Result<(), StoreError> {
        let record = cell.to_entity();
        self.tree.set(&record_path(&cell.root_path), record.hash(), &[record])
    }

    fn follow(&mut self, change: Change) -> Result<(), StoreError> {
        let due = match change {
            Change::Data(path) => self.tree.transaction.readers(&path)?,
            Change::Code(path) => {
                self.relink(self.tree.transaction.readers(&path)?)?;
                self.tree.transaction.readers(&path)?
            }
            Change::Seed(cell) => {
                // The seed stands for its first turn, so the rest of the cycle sees it.
                self.turns.entry(cell.path.clone()).or_insert(1);
                vec![cell]
            }
        };
        due.into_iter().for_each(|cell| self.enqueue(cell));
        Ok(())
    }

    fn run(&mut self, IndexedCell { path, root, .. }: IndexedCell) -> Result<(), StoreError> {
        let mut cell = Cell::load(&self.tree, &root)?;
        if cell.is_frozen {
            return Ok(());
        }
        let turns = self.turns.entry(path.clone()).or_default();
        *turns += 1;
        cell.is_frozen = *turns > MAX_TURNS;
        let outcome = if cell.is_frozen {
            let message =
                format!("the cell is in a cycle that did not settle in {MAX_TURNS} turns");
            Err(Fault::new(codes::CASCADE_LIMIT, message))
        } else {
            self.evaluate(&cell)?
        };

        let failure = outcome.as_ref().err().map(shortened);
        let (hash, entities) = outcome.unwrap_or_else(|fault| alone(value::error(fault.code())));
        self.tree.set(&path, hash, &entities)?;
        if failure.is_some() {
            self.settled.failed.insert(path);
        } else {
            self.settled.failed.remove(&path);
        }
        if cell.is_frozen || failure != cell.failure {
            self.save(&Cell { failure, ..cell })?;
        }
        Ok(())
    }

    /// The outer error is the store's, and the inner one the cell's.
    fn evaluate(&mut self, cell: &Cell) -> Result<Result<(Hash, Vec<Entity>), Fault>, StoreError> {
        let Permit { grants, limits } = Permit::load(&self.tree, cell.permit)?;
        let (roots, root_path) = (vec![cell.expression], cell.base().to_owned());
        let setting = Setting { roots, root_path, grants, sealed: cell.sealed.clone() };
        let mut runner = self.runners.take(&setting).unwrap_or_else(|| {
            let Cells { tier, platform, code, memo, .. } = self.cells;
            let tuning = Tuning { platform: platform.clone(), ..Tuning::default() };
            Runner::tuned(setting.clone(), *tier, code.clone(), tuning).memoizing(memo.clone())
        });
        let entry = Entry { path: cell.origin.as_str().into(), ..Entry::value(cell.expression) };
        let program = &cell.own_bindings();
        let world = World { program, tree: &self.tree, handlers: self.handlers, limits };
        let outcome = runner.enter(HEAP, world, |session| {
            let Materialized { root, mut entities } =
                materialize(&session.run(&entry, Vec::new())?)?;
            let hash = match root {
                Stored::Entity(hash) => hash,
                Stored::Data(data) => {
                    entities.push_mut(value::result(data, cell.expression)).hash()
                }
            };
            if entities.iter().any(Entity::is_too_deep) {
                return Err(Fault::new(codes::DEPTH_EXCEEDED, StoreError::TooDeep.to_string()));
            }
            session.evaluation.check_references(&entities).map(|()| (hash, entities))
        });
        self.tree.check()?;
        self.runners.insert(setting, runner, 1);
        self.settled.evaluated += 1;
        self.settled.memo_hits += outcome.stats.memo_hits;
        Ok(outcome.result)
    }
}

impl Cell {
    /// All that it needs of its program besides what is in the store.
    pub(super) fn own_bindings(&self) -> Artifact {
        let mut program = Program::new(self.expression);
        program.bindings.clone_from(&self.bindings);
        Artifact::new(program, [])
    }
}

fn alone(entity: Entity) -> (Hash, Vec<Entity>) {
    (entity.hash(), vec![entity])
}

/// A fault as a cell's record holds it.
fn shortened(fault: &Fault) -> Fault {
    let message = &fault.message()[..fault.message().floor_char_boundary(MAX_MESSAGE_BYTES)];
    let mut short = Fault::new(fault.code().to_owned(), message);
    fault.trace().iter().for_each(|site| short.passed_through(site));
    short
}
