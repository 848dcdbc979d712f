//! Finding and writing the user's files.

pub mod replace;
pub mod sources;

use std::path::PathBuf;

use directories::ProjectDirs;

/// Holds the default store, and the histories of the prompts.
pub fn data_folder() -> Option<PathBuf> {
    Some(ProjectDirs::from("", "", "ribo")?.data_dir().to_owned())
}
