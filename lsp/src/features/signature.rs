//! Signature help, which checks only the body at the cursor.

use std::path::Path;

use lsp_types::{
    ActiveParameter, ParameterInformation, ParameterInformationLabel, SignatureHelp,
    SignatureHelpParams, SignatureInformation,
};
use ribo_frontend::analysis;

use super::hover::documentation;
use super::{Answer, Session};
use crate::limits::budget;
use crate::positions::{self, width};

pub fn help(session: &mut Session, params: SignatureHelpParams) -> Answer<Option<SignatureHelp>> {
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
