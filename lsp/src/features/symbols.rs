//! The outline of a document, and the search for an item in all of them.

use lsp_types::{
    BaseSymbolInformation, DocumentSymbol, DocumentSymbolParams, Location, SymbolInformation,
    SymbolKind, WorkspaceSymbolParams,
};
use ribo_diagnostics::Source;
use ribo_frontend::analysis::{Kind, OutlineItem, is_abbreviation, outline};

use super::{Answer, Session};
use crate::limits::budget;
use crate::positions;

pub fn in_document(
    session: &mut Session,
    params: DocumentSymbolParams,
) -> Answer<Vec<DocumentSymbol>> {
    let Some((_, source)) = session.source(&params.text_document) else { return Ok(Vec::new()) };
    Ok(symbols(outline(&source, &budget()), &source))
}

#[expect(deprecated, reason = "the protocol's structs have an old field that must be given")]
pub fn in_workspace(
    session: &mut Session,
    params: WorkspaceSymbolParams,
) -> Answer<Vec<SymbolInformation>> {
    let mut found = Vec::new();
    for path in session.workspace.sources() {
        let Some(source) = session.workspace.files.text(&path) else { continue };
        let uri = session.workspace.files.uri(&path);
        for item in outline(&source, &budget()) {
            let members = item.members.iter().map(|member| (member, Some(&item.name)));
            let all = [(&item, None)].into_iter().chain(members);
            found.extend(all.filter(|(it, _)| is_abbreviation(&params.query, &it.name)).map(
                |(it, owner)| {
                    let range = positions::range(&source, it.name_range.clone());
                    SymbolInformation {
                        deprecated: None,
                        location: Location { uri: uri.clone(), range },
                        base_symbol_information: BaseSymbolInformation {
                            name: name(it),
                            kind: symbol_kind(it.kind),
                            tags: None,
                            container_name: owner.cloned(),
                        },
                    }
                },
            ));
        }
    }
    Ok(found)
}

#[expect(deprecated, reason = "the protocol's structs have an old field that must be given")]
fn symbols(items: Vec<OutlineItem>, source: &Source) -> Vec<DocumentSymbol> {
    Vec::from_iter(items.into_iter().map(|item| DocumentSymbol {
        name: name(&item),
        detail: None,
        kind: symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        range: positions::range(source, item.range),
        selection_range: positions::range(source, item.name_range),
        children: Some(symbols(item.members, source)).filter(|it| !it.is_empty()),
    }))
}

/// A test's title may be empty, which the protocol forbids of a name.
fn name(item: &OutlineItem) -> String {
    if item.kind == Kind::Test { format!("test \"{}\"", item.name) } else { item.name.clone() }
}

fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Struct => SymbolKind::Struct,
        Kind::Enum => SymbolKind::Enum,
        Kind::Type => SymbolKind::TypeParameter,
        Kind::Variant => SymbolKind::EnumMember,
        Kind::Field => SymbolKind::Field,
        Kind::Constant => SymbolKind::Constant,
        _ => SymbolKind::Function,
    }
}
