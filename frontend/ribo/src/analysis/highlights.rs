//! What an editor draws over a file: the kind of each word, and the types that are not written.

use std::ops::Range;

use super::{File, Kind};
use crate::check::index::Occurrence;
use crate::hir::Binder;
use crate::reporter::Reporter;
use crate::syntax::{self, Symbols, Token};

pub struct Highlight {
    pub range: Range<usize>,
    pub kind: Kind,
    pub is_declaration: bool,
    /// Whether it is a variable that can be assigned.
    pub is_mutable: bool,
    pub is_from_library: bool,
}

impl File<'_> {
    /// The names, keywords, literals and comments, in source order.
    pub fn highlights(&self) -> Vec<Highlight> {
        let (mut reporter, mut symbols) = (Reporter::default(), Symbols::default());
        reporter.tolerate_errors();
        let (text, file) = (self.source().text(), reporter.add_source(self.source().clone()));
        let mut lexed = syntax::lex_quietly(file, &mut symbols, &mut reporter);
        let mut rest = &mut lexed.tokens[..];
        while syntax::next_item(&mut rest, text, &symbols).is_some() {}

        let plain = |range, kind| Highlight {
            range,
            kind,
            is_declaration: false,
            is_mutable: false,
            is_from_library: false,
        };
        let tokens =
            lexed.tokens.iter().filter(|it| it.0 < it.2).filter_map(|&(start, token, end)| {
                use Token::*;
                let range = start as usize..end as usize;
                let kind = match token {
                    Name(_) => {
                        let name =
                            self.occurrence(range.start).filter(|it| it.span.range() == range);
                        return name.map(|name| self.highlight(name));
                    }
                    Int(_) | Float(_) => Kind::Number,
                    Text(_) | TextHead(_) | TextMiddle(_) | TextTail(_) | FormatSpec(_) => {
                        Kind::Text
                    }
                    Invalid => return None,
                    _ if text[range.clone()].starts_with(char::is_alphabetic) => Kind::Keyword,
                    _ => return None,
                };
                Some(plain(range, kind))
            });
        let comments = lexed.comments.iter().map(|span| plain(span.range(), Kind::Comment));
        let mut all = Vec::from_iter(tokens.chain(comments));
        all.sort_by_key(|it| it.range.start);
        all
    }

    fn highlight(&self, &Occurrence { span, target, is_declaration }: &Occurrence) -> Highlight {
        use Binder::{Inout, Param, Statement};
        let analysis = self.analysis;
        let binder = analysis.local(target).map(|local| local.binder);
        Highlight {
            range: span.range(),
            kind: analysis.kind(target),
            is_declaration,
            is_mutable: matches!(
                binder,
                Some(Statement { is_var: true } | Param { is_var: true } | Inout)
            ),
            is_from_library: analysis
                .declaration(target)
                .is_none_or(|it| analysis.is_in_library(it)),
        }
    }

    /// For each variable that is declared in `range` without a type, the end of its name and that type.
    pub fn inferred_types(&self, range: Range<usize>) -> Vec<(usize, String)> {
        let declared = self.occurrences().iter().filter(|it| it.is_declaration);
        let hints = declared.filter_map(|it| {
            let end =
                Some(it.span.range().end).filter(|end| (range.start..=range.end).contains(end))?;
            let ty = self.analysis.local(it.target)?.ty;
            let is_written = self.source().text()[end..].trim_start().starts_with(':');
            let is_known = !self.analysis.program.types.has_error(ty);
            (is_known && !is_written).then(|| (end, self.types().write(ty)))
        });
        hints.collect()
    }
}
