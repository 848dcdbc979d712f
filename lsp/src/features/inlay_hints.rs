//! Shows the types that are inferred.

use lsp_types::{InlayHint, InlayHintKind, InlayHintParams, Label};
use ribo_diagnostics::wording::cut;

use super::{Answer, Session};
use crate::positions;

/// The most characters of a type in a hint.
const HINT_WIDTH: usize = 40;

pub fn in_range(session: &mut Session, params: InlayHintParams) -> Answer<Option<Vec<InlayHint>>> {
    Ok(session.ask(&params.text_document, |file| {
        let types = file.inferred_types(positions::offsets(file.source(), params.range));
        Vec::from_iter(types.into_iter().map(|(offset, ty)| InlayHint {
            position: positions::position(file.source(), offset),
            label: Label::String(format!(": {}", cut(&ty, HINT_WIDTH))),
            kind: Some(InlayHintKind::Type),
            text_edits: None,
            tooltip: None,
            padding_left: None,
            padding_right: None,
            data: None,
        }))
    }))
}
