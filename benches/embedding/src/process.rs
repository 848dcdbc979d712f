//! What this process takes of the system. Needs Linux.

use std::fs;

use crate::Outcome;

pub fn resident_kb() -> Outcome<usize> {
    status("VmRSS:")
}

pub fn peak_resident_kb() -> Outcome<usize> {
    status("VmHWM:")
}

pub fn page_tables_kb() -> Outcome<usize> {
    status("VmPTE:")
}

pub fn mappings() -> Outcome<usize> {
    Ok(fs::read_to_string("/proc/self/maps")?.lines().count())
}

fn status(key: &str) -> Outcome<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix("kB"));
    Ok(value.ok_or("the process's status lacks a line")?.trim().parse()?)
}
