//! Installing cells, which audits them against their grants, and removing them.

use std::collections::{BTreeMap, HashSet};

use ribo_ir::audit::{self, Effects};
use ribo_ir::program::{Overlay, ROOT, Role, Signature};
use ribo_ir::{Artifact, Entity, Hash, Repository, StoreError, code, path, value};
use ribo_runtime::{Access, Fault, codes, quoted};
use ribo_store::IndexedCell;

use super::{Cell, CellError, Cells, Permit, Settled, Update, order};
use crate::Handlers;
use crate::subgraph::{FORMULAS, accesses, admit, record_path, signature_entity};

/// An expression of a program, and where its result goes.
#[derive(Clone, Debug)]
pub struct Formula {
    pub result_path: String,
    root_path: String,
    expression: Hash,
    origin: String,
    signature: Option<Signature>,
}

impl Formula {
    /// The cells that a program declares. `repository` has the program's entities.
    pub fn declared(
        program: &ribo_ir::Program,
        repository: &dyn Repository,
    ) -> Result<Vec<Self>, StoreError> {
        let cells = program.functions(repository)?.into_iter().filter_map(|(origin, function)| {
            let Role::Cell { path } = function.role else { return None };
            let result_path = path::normalize(&path).unwrap_or(path);
            let (root_path, signature) = ([FORMULAS, &result_path].concat(), function.signature);
            let expression = *program.bindings.get(&origin)?;
            Some(Self { result_path, root_path, expression, origin, signature })
        });
        Ok(cells.collect())
    }

    /// A program's root, to be bound at `path`, with its result at `path/result`.
    pub fn rooted(program: &ribo_ir::Program, path: &str) -> Self {
        let root_path = path::normalize(path).unwrap_or_else(|| path.to_owned());
        let (result_path, expression) = (format!("{root_path}/result"), program.root);
        Self { result_path, root_path, expression, origin: ROOT.into(), signature: None }
    }
}

impl Cells {
    /// Installs formulas of `program` in place of any at their paths, and evaluates them. If one is
    /// refused, none is installed.
    pub fn install(
        &self,
        program: &Artifact,
        formulas: Vec<Formula>,
        permit: &Permit,
        handlers: &dyn Handlers,
    ) -> Result<Settled, CellError> {
        self.require_idle()?;
        let program_hash = self.store.install(program)?;
        let update = self.update(handlers)?;
        let expressions = Vec::from_iter(formulas.iter().map(|formula| formula.expression));
        let effects = audit::audit(&Overlay::borrowing(program, &update.tree), &expressions)?;
        let own = program.program.bindings.iter().filter(|(path, _)| !code::is_code(path));
        let bindings = BTreeMap::from_iter(own.map(|(path, &hash)| (path.clone(), hash)));
        let permit_entity = permit.to_entity();

        let (mut paths, mut seen) = (Vec::new(), HashSet::new());
        for (formula, effects) in formulas.into_iter().zip(&effects) {
            let signature = formula.signature.as_ref().map(signature_entity);
            let mut cell = Cell {
                result_path: formula.result_path,
                root_path: formula.root_path,
                expression: formula.expression,
                program: program_hash,
                failure: None,
                is_frozen: false,
                origin: formula.origin,
                bindings: bindings.clone(),
                permit: permit_entity.hash(),
                signature: signature.as_ref().map(Entity::hash),
                sealed: None,
            };
            let repository = Overlay::borrowing(program, &update.tree);
            cell.sealed = Some(admit(&cell, effects, &permit.grants, &repository)?);
            if !seen.insert(cell.result_path.clone()) {
                let message = format!("two cells are at {}", quoted(&cell.result_path));
                return Err(CellError::Refused(Fault::new(codes::INVALID_EXPRESSION, message)));
            }
            let parts = Vec::from_iter(signature.into_iter().chain([permit_entity.clone()]));
            paths.extend(update.place(&cell, &parts)?);
            update.link(&cell, effects)?;
        }
        Ok(update.start(paths, seen)?)
    }

    /// See [`Repository::set_cell`].
    pub(super) fn replace(
        &self,
        handlers: &dyn Handlers,
        path: &str,
        record: Option<&Entity>,
        parts: &[Entity],
    ) -> Result<(), StoreError> {
        let update = self.update(handlers)?;
        let mut affected = Vec::new();
        if let Some(old) = update.tree.binding(path)? {
            affected = update.forget(&Cell::read(&update.tree.require(old)?)?.result_path)?;
        }
        let cell = record.map(Cell::read).transpose()?;
        if let Some(cell) = &cell {
            affected.extend(update.place(cell, parts)?);
            update.link(cell, &audit::audit(&update.tree, &[cell.expression])?[0])?;
        }
        update.start(affected, cell.map(|cell| cell.result_path)).map(drop)
    }

    /// Stops the cells whose results go to `paths`, and gives the paths that had one. Their last
    /// results stay, as plain data.
    pub fn uninstall(
        &self,
        paths: Vec<String>,
        handlers: &dyn Handlers,
    ) -> Result<Vec<String>, StoreError> {
        let update = self.update(handlers)?;
        let transaction = &update.tree.transaction;
        let (mut removed, mut affected) = (Vec::new(), Vec::new());
        for path in paths {
            if transaction.cell(&path)?.is_some() {
                affected.extend(update.forget(&path)?);
                removed.push(path);
            }
        }
        update.start(affected, None).map(|_| removed)
    }
}

impl Update<'_> {
    /// Records `cell` in place of any at its path. Gives the cells that must be ranked again.
    fn place(&self, cell: &Cell, parts: &[Entity]) -> Result<Vec<String>, StoreError> {
        let mut affected = self.forget(&cell.result_path)?;
        self.drop_error(&cell.result_path)?;
        // Written even if the root is unchanged, since the rest of the record may not be.
        self.tree.claim(&cell.root_path)?;
        self.tree.unset(&cell.root_path)?;
        self.tree.set(&cell.root_path, cell.expression, parts)?;
        self.save(cell)?;
        affected.push(cell.result_path.clone());
        Ok(affected)
    }

    /// Ranks the `affected` cells, evaluates the `new` ones, and commits.
    fn start(
        mut self,
        affected: Vec<String>,
        new: impl IntoIterator<Item = String>,
    ) -> Result<Settled, StoreError> {
        order::rank(&self.tree.transaction, affected)?;
        for path in new {
            self.tree.transaction.cell(&path)?.into_iter().for_each(|cell| self.enqueue(cell));
        }
        self.commit()
    }

    /// Finds anew what cells depend on, now that a path which they read holds other code.
    pub(super) fn relink(&self, cells: Vec<IndexedCell>) -> Result<(), StoreError> {
        for indexed in &cells {
            let cell = Cell::load(&self.tree, &indexed.root)?;
            let program = cell.own_bindings();
            let repository = Overlay::borrowing(&program, &self.tree);
            self.link(&cell, &audit::audit(&repository, &[cell.expression])?[0])?;
        }
        order::rank(&self.tree.transaction, cells.into_iter().map(|cell| cell.path))
    }

    fn link(&self, cell: &Cell, effects: &Effects) -> Result<(), StoreError> {
        let links = accesses(cell, effects).filter(|(access, _)| *access != Access::Call);
        let links = Vec::from_iter(links.map(|(access, path)| (path, access == Access::Write)));
        self.tree.transaction.index_cell(&cell.result_path, &cell.root_path, &links)
    }

    /// Removes the cell at `path`, if any. Gives those that may have been in a cycle with it.
    fn forget(&self, path: &str) -> Result<Vec<String>, StoreError> {
        let transaction = &self.tree.transaction;
        let Some(cell) = transaction.cell(path)? else { return Ok(Vec::new()) };
        let after =
            if cell.rank.position > 0 { transaction.cells_after(path)? } else { Vec::new() };
        transaction.unindex_cell(path)?;
        self.tree.unset(&record_path(&cell.root))?;
        if cell.root.starts_with(FORMULAS) {
            self.tree.unset(&cell.root)?;
        }
        Ok(after.into_iter().map(|other| other.path).collect())
    }

    /// An error that is left at a cell's path would go round a cycle for ever.
    fn drop_error(&self, path: &str) -> Result<(), StoreError> {
        let held = self.tree.binding(path)?.map(|hash| self.tree.require(hash)).transpose()?;
        if held.is_some_and(|entity| entity.type_name() == value::ERROR) {
            self.tree.unset(path)?;
        }
        Ok(())
    }
}
