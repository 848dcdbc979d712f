//! The `ribo` command, from outside: files and arguments in, output and exit status out.

mod bundles;
mod cache;
mod conform;
mod failures;
mod folder;
mod json;
mod output;
mod programs;
mod running;
mod tables;
mod tree;
