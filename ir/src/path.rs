//! Tree paths. Grants and the store see only normal forms, so no spelling escapes a prefix.

/// The path without empty, `.` or `..` segments; `None` if it climbs above the root.
pub fn normalize(path: &str) -> Option<String> {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop()?,
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

/// Whether `path` names something, and is its own normal form.
pub fn is_normal(path: &str) -> bool {
    path.split('/').all(|segment| !matches!(segment, "" | "." | ".."))
}
