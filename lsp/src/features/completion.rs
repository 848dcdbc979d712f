//! Completion and signature help, which check only the body at the cursor.

use std::collections::BTreeSet;
use std::path::Path;

use lsp_types::{
    ActiveParameter, CompletionItem, CompletionItemKind, CompletionList, CompletionParams,
    Documentation, ParameterInformation, ParameterInformationLabel, SignatureHelp,
    SignatureHelpParams, SignatureInformation,
};
use ribo_frontend::analysis::{self, Completion, Description, Kind, is_abbreviation};

use super::{Answer, Session, hover};
use crate::positions::{self, width};
use crate::workspace::budget;

/// How deep below a folder a source may lie for the folder to be offered in an `import`.
const IMPORT_DEPTH: usize = 4;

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

    if let Some(inner) = &found.module_folder {
        let folders = [&*path, root].map(|file| file.with_file_name(inner));
        let mut names = BTreeSet::new();
        for folder in folders.iter().filter(|it| it.is_absolute()) {
            let others =
                workspace.files.sources(folder, IMPORT_DEPTH).into_iter().filter(|it| *it != path);
            names.extend(others.filter_map(|file| {
                let first = Path::new(file.strip_prefix(folder).ok()?.iter().next()?);
                Some(first.to_str()?.trim_end_matches(".ribo").to_owned())
            }));
        }
        let typed = source.text().get(found.word.start..offset).unwrap_or_default();
        names.retain(|it| {
            it.chars().all(|c| c == '_' || c.is_alphanumeric()) && is_abbreviation(typed, it)
        });
        found.items.extend(names.into_iter().map(|name| Completion {
            name,
            kind: Kind::Module,
            description: None,
        }));
    }

    let items =
        Vec::from_iter(found.items.into_iter().enumerate().map(|(rank, item)| CompletionItem {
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

pub fn signature_help(
    session: &mut Session,
    params: SignatureHelpParams,
) -> Answer<Option<SignatureHelp>> {
    let at = params.text_document_position_params;
    let Some((path, source)) = session.source(&at.text_document) else { return Ok(None) };
    let (workspace, offset) = (&session.workspace, positions::offset(&source, at.position));
    let read = &mut |path: &Path| workspace.files.read(path);
    let found = analysis::signature(workspace.root(&path), &path, offset, read, &budget());
    Ok(found.map(|signature| {
        let code = &signature.description.code;
        let parameters = signature.params.iter().map(|range| ParameterInformation {
            label: ParameterInformationLabel::Tuple((
                width(&code[..range.start]),
                width(&code[..range.end]),
            )),
            documentation: None,
        });
        let information = SignatureInformation {
            label: code.clone(),
            documentation: documentation(session, &signature.description),
            parameters: Some(parameters.collect()),
            active_parameter: None,
        };
        SignatureHelp {
            signatures: vec![information],
            active_signature: Some(0),
            active_parameter: Some(ActiveParameter::Int(signature.active as u32)),
        }
    }))
}

fn documentation(session: &Session, description: &Description) -> Option<Documentation> {
    hover::prose(session, description)
        .map(|text| Documentation::MarkupContent(hover::markdown(text)))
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
