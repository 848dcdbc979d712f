//! Where the lines of a source end: at LF, CRLF or a lone CR, in every language here.

/// The characters that end a line.
pub const ENDS: [char; 2] = ['\n', '\r'];

/// The first line of `text`, without its ending, and all that follows the ending if there is one.
pub fn split_first(text: &str) -> (&str, Option<&str>) {
    let Some(end) = text.find(ENDS) else { return (text, None) };
    let (line, ending) = text.split_at(end);
    (line, Some(ending.strip_prefix("\r\n").unwrap_or(&ending[1..])))
}

/// The stretches of `text` between line endings. After a last ending comes an empty one.
///
/// ```
/// let lines = Vec::from_iter(ribo_diagnostics::lines::split("a\r\nb\r\rc\n"));
/// assert_eq!(lines, ["a", "b", "", "c", ""]);
/// ```
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let lines = std::iter::successors(Some(split_first(text)), |(_, rest)| rest.map(split_first));
    lines.map(|(line, _)| line)
}

/// As [`split`], but as in [`str::lines`] a last ending starts no further line.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (line, later) = split_first(Some(rest).filter(|rest| !rest.is_empty())?);
        rest = later.unwrap_or_default();
        Some(line)
    })
}
