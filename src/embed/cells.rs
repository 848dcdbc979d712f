//! The engine's tree, and the cells that follow it.

use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::quoted;
use ribo_engine::cells::{CellError, Formula, Permit, Settled};
use ribo_engine::runtime::value::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Engine, Script, tree};
use crate::data::{Input, ReadOptions, Ty, from_view, refusal, to_value};
use crate::{Error, HEAP};

/// The tree and its cells. Grants apply only to scripts, and not to these methods.
impl Engine {
    /// Writes `value` at `path`. When this returns, every installed cell is up to date.
    pub fn put<T: Serialize + Sync + ?Sized>(
        &self,
        path: &str,
        value: &T,
    ) -> Result<Settled, Error> {
        self.put_all([(path, value)])
    }

    /// Writes several values at once. A cell that depends on more than one of them runs only once,
    /// and no reader sees some of them without the others.
    pub fn put_all<T: Serialize + Send>(
        &self,
        values: impl IntoIterator<Item = (impl AsRef<str>, T)>,
    ) -> Result<Settled, Error> {
        self.write(values.into_iter().map(|(path, value)| {
            (path, move || {
                to_value(&value, Ty::untyped(HEAP)).map_err(|error| refusal("the value", error))
            })
        }))
    }

    /// As [`Engine::put`], for a value as the command takes it: JSON, or `@file`.
    #[doc(hidden)]
    pub fn put_argument(
        &self,
        path: &str,
        argument: &str,
        options: &ReadOptions,
    ) -> Result<Settled, Error> {
        tree::writable(path)?;
        let input = Input::gather(argument, tree::limits().memory)?;
        self.write([(path, || input.read("the value", Ty::any(HEAP), options))])
    }

    /// The value at `path`. If that is a cell that failed, the error is the cell's, with its place.
    pub fn get<T: DeserializeOwned + Send>(&self, path: &str) -> Result<T, Error> {
        let subject = format!("the value at {}", quoted(path));
        let snapshot = self.cells.snapshot()?;
        let (value, stored) = tree::view(&snapshot, path, |view| {
            Ok(from_view(view).map_err(|error| refusal(&subject, error)))
        })?;
        stored.map_or(value, |fault| Err(tree::explain(&snapshot, path, fault)?))
    }

    pub fn remove(&self, path: &str) -> Result<Settled, Error> {
        let (path, mut update) = (tree::writable(path)?, self.cells.update(&*self.handlers)?);
        if update.remove(&path)? { Ok(update.commit()?) } else { Err(tree::nothing_at(&path)) }
    }

    /// The bound paths at and below `prefix`, in order.
    pub fn list(&self, prefix: &str) -> Result<Vec<String>, Error> {
        let bound = tree::bindings(&self.cells.snapshot()?, prefix)?;
        Ok(bound.into_iter().map(|(path, _)| path).collect())
    }

    /// Installs the cells that `script` declares, in place of any at their paths, and evaluates
    /// them. They keep the grants and limits that the script was compiled with, and are refused
    /// unless those grants cover all that they read, write and call.
    pub fn install(&self, script: &Script) -> Result<Settled, Error> {
        self.install_formulas(script, declared(script)?)
    }

    /// Installs the root expression of a program in the IR at `path`, with its result at
    /// `path/result`. Its relative lookups start from `path`.
    pub fn install_at(&self, path: &str, script: &Script) -> Result<Settled, Error> {
        let program = &script.artifact().program;
        if program.signature.is_some() {
            return Err(Error::input(
                "the program is a function, and only an expression can be a cell",
            ));
        }
        self.install_formulas(script, vec![Formula::rooted(program, &tree::writable(path)?)])
    }

    /// Stops the cells at the paths that `script` declares, and gives those that were installed.
    /// Their last results stay, as plain data.
    pub fn uninstall(&self, script: &Script) -> Result<Vec<String>, Error> {
        let paths = declared(script)?.into_iter().map(|formula| formula.result_path).collect();
        Ok(self.cells.uninstall(paths, &*self.handlers)?)
    }

    /// As [`Engine::uninstall`], for the one cell whose result or expression is at `path`.
    pub fn uninstall_at(&self, path: &str) -> Result<Vec<String>, Error> {
        let (path, snapshot) = (tree::writable(path)?, self.cells.snapshot()?);
        let below = snapshot.cell(&format!("{path}/result"))?.filter(|cell| cell.root == path);
        drop(snapshot);
        Ok(self.cells.uninstall(vec![below.map_or(path, |cell| cell.path)], &*self.handlers)?)
    }

    fn install_formulas(&self, script: &Script, formulas: Vec<Formula>) -> Result<Settled, Error> {
        let permit =
            Permit { grants: (*script.engine.grants).clone(), limits: script.engine.limits };
        let outcome = self.cells.install(script.artifact(), formulas, &permit, &*self.handlers);
        outcome.map_err(|error| match error {
            CellError::Store(error) => error.into(),
            CellError::Refused(fault) => fault.into(),
        })
    }

    /// The values are made first, so that other writers wait only for the cells.
    fn write(
        &self,
        values: impl IntoIterator<
            Item = (impl AsRef<str>, impl FnOnce() -> Result<Value, Error> + Send),
        >,
    ) -> Result<Settled, Error> {
        let mut writes = Vec::new();
        for (path, make) in values {
            writes.push((tree::writable(path.as_ref())?, tree::stored(make)?));
        }
        let mut update = self.cells.update(&*self.handlers)?;
        for (path, (hash, entities)) in writes {
            update.bind(&path, hash, &entities)?;
        }
        Ok(update.commit()?)
    }
}

fn declared(script: &Script) -> Result<Vec<Formula>, Error> {
    let artifact = script.artifact();
    let formulas = Formula::declared(&artifact.program, artifact)?;
    if formulas.is_empty() {
        let help = "declare one as in `cell total: Float at \"shop/total\" = price * 2.0;`";
        return Err(Diagnostic::error("the program has no cells").with_help(help).into());
    }
    Ok(formulas)
}
