//! `--emit ir`.

use ribo::Error;
use ribo_ir::text;

use super::Subject;

pub fn emit(Subject { artifact, chosen }: &Subject) -> Result<String, Error> {
    let listing = match chosen {
        Some(paths) => text::print_paths(artifact, |path| paths.contains(path))?,
        None => text::print(artifact)?,
    };
    Ok(listing.text)
}
