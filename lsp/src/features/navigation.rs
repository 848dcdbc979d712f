//! Going to a definition, and finding the references to one.

use lsp_types::{
    DefinitionParams, DocumentHighlight, DocumentHighlightParams, Location, ReferenceParams,
    TypeDefinitionParams,
};
use ribo_frontend::analysis::Place;

use super::{Answer, Session};
use crate::positions;

pub fn definition(session: &mut Session, params: DefinitionParams) -> Answer<Vec<Location>> {
    let place =
        session.ask_at(&params.text_document_position_params, |file, at| file.definition(at));
    locations(session, place.as_slice())
}

pub fn type_definition(
    session: &mut Session,
    params: TypeDefinitionParams,
) -> Answer<Vec<Location>> {
    let at = &params.text_document_position_params;
    let places = session.ask_at(at, |file, offset| Some(file.type_definitions(offset)));
    locations(session, &places.unwrap_or_default())
}

fn locations(session: &Session, places: &[Place]) -> Answer<Vec<Location>> {
    let located = places.iter().map(|place| session.workspace.files.location(place));
    located
        .collect::<Result<_, _>>()
        .map_err(|error| format!("cannot copy the library's source: {error}"))
}

pub fn references(session: &mut Session, params: ReferenceParams) -> Answer<Vec<Location>> {
    let at = &params.text_document_position_params;
    let Some(declaration) = session.ask_at(at, |file, offset| file.definition(offset)) else {
        return Ok(Vec::new());
    };
    // A file that knows it by another name still has this one in its `import`.
    let name = &declaration.source.text()[declaration.range.clone()];
    let mut places = Vec::new();
    for path in session.workspace.sources_with(&[name], declaration.source.name().as_ref()) {
        let analysis = session.workspace.analysis(&path);
        let Some(file) = analysis.file(&path) else { continue };
        let place = |range| Place { source: file.source().clone(), range, is_in_library: false };
        places.extend(file.references(&declaration).into_iter().map(place));
    }
    places.retain(|place| params.context.include_declaration || *place != declaration);
    locations(session, &places)
}

pub fn highlights(
    session: &mut Session,
    params: DocumentHighlightParams,
) -> Answer<Option<Vec<DocumentHighlight>>> {
    Ok(session.ask_at(&params.text_document_position_params, |file, offset| {
        let ranges = file.references(&file.definition(offset)?).into_iter();
        Some(
            ranges
                .map(|it| DocumentHighlight {
                    range: positions::range(file.source(), it),
                    kind: None,
                })
                .collect(),
        )
    }))
}
