//! What every subcommand is given: the terminal, and the way to the store.

use std::ffi::OsString;
use std::path::PathBuf;

use ribo::{Error, Store};

use crate::files::data_folder;
use crate::terminal::Terminal;

pub struct Context {
    pub terminal: Terminal,
    pub store: Option<PathBuf>,
}

impl Context {
    /// Clap could read the variable too, but would then show `--store` as required in every usage.
    pub fn new(store: Option<OsString>) -> Self {
        let store = store.or_else(|| std::env::var_os("RIBO_STORE"));
        Self {
            terminal: Terminal::new(),
            store: store.filter(|it| !it.is_empty()).map(PathBuf::from),
        }
    }

    /// For a subcommand that works on the store.
    pub fn open_store(&self) -> Result<Store, Error> {
        let directory = store_directory(&self.store).ok_or_else(|| {
            Error::input(
                "there is no home directory for the store: name one with `--store DIR` or RIBO_STORE",
            )
        })?;
        Ok(Store::open(directory)?)
    }

    /// For running a program, which needs the store only if it uses the tree.
    pub fn optional_store(&self) -> Result<Store, Error> {
        optional_store(&self.store)
    }
}

pub fn optional_store(named: &Option<PathBuf>) -> Result<Store, Error> {
    Ok(Store::open_optional(store_directory(named).as_deref(), Default::default())?)
}

fn store_directory(named: &Option<PathBuf>) -> Option<PathBuf> {
    named.clone().or_else(|| Some(data_folder()?.join("store")))
}
