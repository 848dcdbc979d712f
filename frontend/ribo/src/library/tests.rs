//! Holds the manual to the library.

use super::LibraryModule;

const MANUAL: &str = include_str!("../../../../docs/library.md");

/// `name(types) -> result`, without the parameters' names or the first `skipped` parameters.
fn outline(signature: &str, skipped: usize) -> Option<String> {
    let (name, rest) = signature.split_once('(')?;
    let (params, result) = rest.split_at(rest.rfind(") -> ").or(rest.rfind(')'))?);
    let pieces = Vec::from_iter(params.split(": ").skip(1 + skipped));
    let types = pieces.iter().enumerate().map(|(index, piece)| match piece.rsplit_once(',') {
        Some((ty, next_name)) if index + 1 < pieces.len() || next_name.trim().is_empty() => ty,
        _ => piece,
    });
    Some(format!(
        "{}({}{}",
        name.split('<').next()?,
        Vec::from_iter(types).join(", "),
        result.trim()
    ))
}

#[test]
fn every_function_has_a_line_with_its_types() {
    use LibraryModule::*;
    for module in LibraryModule::ALL {
        let title = module.manual_section();
        let section = MANUAL.split("\n## ").find(|it| it.starts_with(title)).unwrap();
        let section = section
            .replace(" N", if module == UInt { " UInt" } else { " Int" })
            .replace("<N>", if module == UInt { "<UInt>" } else { "<Int>" });
        let listed = Vec::from_iter(section.split('`').filter_map(|code| outline(code, 0)));
        for name in module.public_names() {
            let item = &module.text()[module.find(name).unwrap()];
            let signature = item.split_once("fn ").unwrap().1.split(['{', ';']).next().unwrap();
            let wanted = outline(signature, usize::from(module != Prelude)).unwrap();
            assert!(listed.contains(&wanted), "`{wanted}` is missing under {title}");
        }
    }
}
