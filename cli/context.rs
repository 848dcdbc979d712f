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

    pub fn open_store(&self) -> Result<Store, Error> {
        open_store(self.store.clone())
    }
}

pub fn open_store(directory: Option<PathBuf>) -> Result<Store, Error> {
    let default = || Some(data_folder()?.join("store"));
    let directory = directory.or_else(default).ok_or_else(|| {
        Error::input(
            "there is no home directory for the store: name one with `--store DIR` or RIBO_STORE",
        )
    })?;
    Ok(Store::open(directory)?)
}
