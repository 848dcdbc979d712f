//! Completion, which checks only the body at the cursor.

use std::collections::BTreeSet;
use std::path::Path;

use lsp_types::{CompletionItem, CompletionItemKind, CompletionList, CompletionParams};
use ribo_frontend::analysis::{self, Completion, Kind, is_abbreviation};

use super::hover::documentation;
use super::{Answer, Session, imports};
use crate::limits::budget;
use crate::positions;

pub fn complete(session: &mut Session, params: CompletionParams) -> Answer<Option<CompletionList>> {
    let at = params.text_document_position_params;
    let Some((path, source)) = session.source(&at.text_document) else { return Ok(None) };
    let (workspace, offset) = (&session.workspace, positions::offset(&source, at.position));
    // The second `.` of a range asks for nothing.
    let is_unasked = params.context.is_some_and(|it| it.trigger_character.is_some());
    if is_unasked && source.text()[..offset].ends_with("..") {
        return Ok(None);
    }
    let (root, read) = (workspace.root(&path), &mut |path: &Path| workspace.files.read(path));
    let mut found = analysis::complete(root, &path, offset, read, &budget());

    if let Some(folder) = &found.module_folder {
        let typed = source.text().get(found.word.start..offset).unwrap_or_default();
        let modules = imports::modules(workspace, &path, folder).into_keys();
        let names = BTreeSet::from_iter(modules.flat_map(|parts| parts.into_iter().next()));
        let names = names.into_iter().filter(|name| is_abbreviation(typed, name));
        found.items.extend(names.map(|name| Completion::plain(name, Kind::Module)));
    }

    let items =
        Vec::from_iter(found.items.into_iter().enumerate().map(|(rank, item)| CompletionItem {
            insert_text: item.suffix.map(|suffix| [&item.name, suffix].concat()),
            label: item.name,
            kind: Some(item_kind(item.kind)),
            documentation: item.description.as_ref().and_then(|it| documentation(session, it)),
            detail: item.description.map(|it| it.code),
            sort_text: Some(format!("{rank:06}")),
            ..CompletionItem::default()
        }));
    Ok(Some(CompletionList {
        is_incomplete: found.is_cut_short,
        items,
        ..CompletionList::default()
    }))
}

fn item_kind(kind: Kind) -> CompletionItemKind {
    match kind {
        Kind::Module => CompletionItemKind::Module,
        Kind::Struct | Kind::Type => CompletionItemKind::Struct,
        Kind::Enum => CompletionItemKind::Enum,
        Kind::TypeParameter => CompletionItemKind::TypeParameter,
        Kind::Variant => CompletionItemKind::EnumMember,
        Kind::Field => CompletionItemKind::Field,
        Kind::Function | Kind::Test => CompletionItemKind::Function,
        Kind::Constant => CompletionItemKind::Constant,
        Kind::Variable | Kind::Parameter => CompletionItemKind::Variable,
        Kind::Keyword => CompletionItemKind::Keyword,
        Kind::Comment | Kind::Text | Kind::Number => CompletionItemKind::Text,
    }
}
