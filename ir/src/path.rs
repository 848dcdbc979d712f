//! Paths. Grants and the store see only normal forms, so no spelling escapes a prefix.
//!
//! A path that starts with `/` is absolute, and its first segment names a peer. Any other path is the
//! local peer's. So `/a/b` and `a/b` are different paths.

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
    if path.starts_with('/') {
        segments.insert(0, "");
    }
    Some(segments.join("/"))
}

/// As [`normalize`], for the path of a handler, which may also be a URI. A handler is the local
/// peer's unless its path starts with a peer's id.
pub fn normalize_handler(path: &str) -> Option<String> {
    let mut normal = match path.strip_prefix("entity://") {
        Some(rest) => normalize(&format!("/{rest}")),
        None => normalize(path),
    }?;
    if normal.starts_with('/') && peer_of(&normal).is_none() {
        normal.remove(0);
    }
    Some(normal)
}

/// Whether `path` names something, and is its own normal form.
pub fn is_normal(path: &str) -> bool {
    let mut segments = path.strip_prefix('/').unwrap_or(path).split('/');
    segments.all(|segment| !matches!(segment, "" | "." | ".."))
}

/// `path` below `base`, where an empty `base` is the root of the local peer's tree.
pub fn join(base: &str, path: &str) -> String {
    if base.is_empty() { path.trim_start_matches('/').into() } else { format!("{base}/{path}") }
}

/// The absolute form of `path`, where `peer` is the id of the local peer.
pub fn qualify(peer: &str, path: &str) -> String {
    if path.starts_with('/') { path.into() } else { format!("/{peer}/{path}") }
}

/// The first segment of an absolute path, if it has the form of a peer's id: 46 or more digits in base 58.
pub fn peer_of(path: &str) -> Option<&str> {
    let first = path.strip_prefix('/')?.split('/').next()?;
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() && !b"0OIl".contains(&byte);
    (first.len() >= 46 && first.bytes().all(is_digit)).then_some(first)
}
