//! The `ribo` command, from outside: files and arguments in, output and exit status out.

mod adaptive;
mod bundles;
mod cache;
mod cells;
mod compiling;
mod completions;
mod compute;
mod conform;
#[cfg(feature = "jit")]
mod edits;
#[cfg(unix)]
mod executables;
mod failures;
mod fmt;
mod folder;
mod hostile;
mod inspect;
mod json;
mod layouts;
mod lsp;
#[cfg(feature = "jit")]
mod machine_code;
mod memory;
#[cfg(feature = "jit")]
mod native_cache;
mod output;
#[cfg(all(unix, feature = "jit"))]
mod page;
mod peer;
mod programs;
mod repl;
mod running;
#[cfg(unix)]
mod status;
#[cfg(unix)]
mod store;
mod streams;
mod tables;
#[cfg(unix)]
mod terminal;
mod testing;
mod tree;
