//! Semantic tokens, by which an editor colours a document.

use lsp_types::{SemanticToken, SemanticTokens, SemanticTokensParams};
use ribo_diagnostics::lines;
use ribo_frontend::analysis::Kind;
use serde_json::{Value, json};

use super::{Answer, Session};
use crate::files::path_of;
use crate::positions::width;

const TYPES: [(Kind, &str); 14] = [
    (Kind::Module, "namespace"),
    (Kind::Struct, "struct"),
    (Kind::Enum, "enum"),
    (Kind::Type, "type"),
    (Kind::TypeParameter, "typeParameter"),
    (Kind::Variant, "enumMember"),
    (Kind::Field, "property"),
    (Kind::Function, "function"),
    (Kind::Variable, "variable"),
    (Kind::Parameter, "parameter"),
    (Kind::Keyword, "keyword"),
    (Kind::Comment, "comment"),
    (Kind::Text, "string"),
    (Kind::Number, "number"),
];
const MODIFIERS: [&str; 4] = ["declaration", "readonly", "mutable", "defaultLibrary"];

pub fn legend() -> Value {
    json!({ "tokenTypes": TYPES.map(|it| it.1), "tokenModifiers": MODIFIERS })
}

pub fn tokens(
    session: &mut Session,
    params: SemanticTokensParams,
) -> Answer<Option<SemanticTokens>> {
    // Not `ask`, since a copy of the library's source has colours too.
    let path = path_of(&params.text_document.uri);
    Ok(session.workspace.analysis(&path).file(&path).map(|file| {
        let (source, mut data) = (file.source(), Vec::new());
        // The line and the offset at which the previous token starts.
        let mut previous = (0, 0);
        for it in file.highlights() {
            let is_constant = it.kind == Kind::Constant;
            let kind = if is_constant { Kind::Variable } else { it.kind };
            let Some(token_type) = TYPES.iter().position(|each| each.0 == kind) else { continue };
            let modifiers = [it.is_declaration, is_constant, it.is_mutable, it.is_from_library];
            // A token may not span lines.
            for line in source.line_index(it.range.start)..=source.line_index(it.range.end) {
                let whole = source.line_range(line);
                let start = it.range.start.max(whole.start);
                let text =
                    source.text()[start..it.range.end.min(whole.end)].trim_end_matches(lines::ENDS);
                if !text.is_empty() {
                    data.push(SemanticToken {
                        delta_line: (line - previous.0) as u32,
                        delta_start: width(&source.text()[previous.1.max(whole.start)..start]),
                        length: width(text),
                        token_type: token_type as u32,
                        token_modifiers_bitset: modifiers
                            .iter()
                            .rfold(0, |bits, &is_set| bits << 1 | u32::from(is_set)),
                    });
                    previous = (line, start);
                }
            }
        }
        SemanticTokens { result_id: None, data }
    }))
}
