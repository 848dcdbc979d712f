//! Quotes what `docs/library.md` says of a function.

/// The second cell of the section's row whose first cell lists the function `name`.
pub fn entry(manual: &str, section: &str, name: &str) -> Option<String> {
    let (section, call) =
        (manual.split("\n## ").find(|it| it.starts_with(section))?, format!("`{name}("));
    let mut rows = section.lines().filter_map(|line| line.strip_prefix("| ")?.split_once(" |"));
    let (_, entry) = rows.find(|(functions, _)| functions.contains(&call))?;
    let entry = entry.trim_end_matches('|').trim().replace("\\|", "|");
    Some(without_links(&entry)).filter(|it| !it.is_empty())
}

/// Leaves the words of each link, which leads nowhere outside the manual.
fn without_links(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = text.split_once("](")
        && let (Some((lead, words)), Some((_, after))) =
            (before.rsplit_once('['), rest.split_once(')'))
    {
        plain.extend([lead, words]);
        text = after;
    }
    plain + text
}
