//! Definitions, references and renaming. A thing is known by the place of its declaration, which
//! is the same in the analyses of different roots.

use std::ops::Range;

use ribo_diagnostics::Source;
use ribo_diagnostics::wording::quoted;

use super::{Edit, File, Place};
use crate::check::index::{Occurrence, Target};
use crate::reporter::Reporter;
use crate::syntax::{self, Symbols, Token};
use crate::types::Head;

/// A name that can be changed.
pub struct Renaming {
    /// Where it was asked for.
    pub range: Range<usize>,
    pub declaration: Place,
    pub name: String,
    /// Whether only this file knows the thing by that name, as with a variable or after `import … as`.
    pub is_local: bool,
}

impl File<'_> {
    /// Where the name at `offset` is declared.
    pub fn definition(&self, offset: usize) -> Option<Place> {
        let span = self.analysis.declaration(self.occurrence(offset)?.target)?;
        Some(self.analysis.place(span))
    }

    /// Where the structs and enums are declared that the type of the name at `offset` mentions.
    pub fn type_definitions(&self, offset: usize) -> Vec<Place> {
        let (analysis, program) = (self.analysis, &self.analysis.program);
        let mut adts = Vec::new();
        let ty = self.occurrence(offset).and_then(|it| match it.target {
            Target::Definition(id) => Some(program.definitions[id].result),
            Target::Field(of, position) => Some(*program.fields_of(of)?.get_index(position)?.1),
            Target::Variant(variant) => {
                adts.push(variant.adt);
                None
            }
            target => analysis.local(target).map(|local| local.ty),
        });
        if let Some(ty) = ty {
            program.types.each_head(ty, &mut |head| match head {
                Head::Adt(adt) if !adts.contains(&adt) => adts.push(adt),
                _ => {}
            });
        }
        adts.into_iter().map(|adt| analysis.place(program.adts[adt].name.span)).collect()
    }

    /// The names in this file that refer to what is declared at `declaration`, which may be among them.
    pub fn references(&self, declaration: &Place) -> Vec<Range<usize>> {
        self.uses(declaration).map(|it| it.span.range()).collect()
    }

    /// Where this file first names the module `other`.
    pub fn import_of(&self, other: &Source) -> Option<Range<usize>> {
        let start = Place { source: other.clone(), range: 0..0, is_in_library: false };
        self.uses(&start).next().map(|it| it.span.range())
    }

    fn uses(&self, declaration: &Place) -> impl Iterator<Item = &Occurrence> {
        let analysis = self.analysis;
        let is_declared_there = move |it: &&Occurrence| {
            analysis.declaration(it.target).is_some_and(|span| {
                span.range() == declaration.range
                    && analysis.reporter.source(span.file).name() == declaration.source.name()
            })
        };
        self.occurrences().iter().filter(is_declared_there)
    }

    /// The name at `offset`, or why it cannot be changed.
    pub fn renaming(&self, offset: usize) -> Result<Renaming, String> {
        let occurrence = self.occurrence(offset).ok_or("there is no name here to change")?;
        let name = self.analysis.reporter.text(occurrence.span).to_owned();
        let declaration = self.definition(offset).filter(|it| !it.is_in_library);
        let declaration =
            declaration.ok_or(format!("{} belongs to ribo's library", quoted(&name)))?;
        let is_alias = match occurrence.target {
            Target::Module(id)
                if self.analysis.modules[id].prefix.rsplit('.').nth(1) == Some(&name) =>
            {
                return Err(
                    "a module has the name of its file: rename that, or import it with `as`".into(),
                );
            }
            _ => declaration.source.text()[declaration.range.clone()] != name,
        };
        let is_local =
            is_alias || matches!(occurrence.target, Target::Local(..) | Target::TypeParameter(..));
        Ok(Renaming { range: occurrence.span.range(), declaration, name, is_local })
    }

    /// The edits to this file that give `renaming` the name `new`, in source order.
    pub fn rename(&self, renaming: &Renaming, new: &str) -> Vec<Edit> {
        let (all, reporter, old) = (self.occurrences(), &self.analysis.reporter, &renaming.name);
        let named = self.uses(&renaming.declaration).filter(|it| reporter.text(it.span) == old);
        let edits = named.map(|occurrence| {
            let mut place = self.analysis.place(occurrence.span);
            let second = all.get(all.partition_point(|it| it.span < occurrence.span) + 1);
            let is_shorthand = second.is_some_and(|it| it.span == occurrence.span);
            let colon = self.source().text()[place.range.end..].find(':').filter(|_| is_shorthand);
            place.range.end += colon.map_or(0, |distance| distance + 1);
            let text = match (colon, occurrence.target) {
                (None, _) => new.to_owned(),
                (Some(_), Target::Field(..)) => format!("{new}: {old}"),
                (Some(_), _) => format!("{old}: {new}"),
            };
            Edit { place, text }
        });
        edits.collect()
    }
}

impl Renaming {
    /// Says why `new` cannot take this name's place, judging by its spelling alone.
    pub fn check(&self, new: &str) -> Result<(), String> {
        if !is_name(new) {
            return Err(format!("{} is not a name", quoted(new)));
        }
        match [&*self.name, new].map(|name| name.starts_with(char::is_uppercase)) {
            [true, false] => Err("this name must start with a capital".into()),
            [false, true] => Err("this name must not start with a capital".into()),
            _ => Ok(()),
        }
    }
}

/// Whether the lexer takes all of `text` for one name, as it does no keyword.
pub fn is_name(text: &str) -> bool {
    let (mut reporter, mut symbols) = (Reporter::default(), Symbols::default());
    let file = reporter.add_source(Source::new("", text));
    let tokens = syntax::lex(file, 0..text.len(), &mut symbols, &mut reporter).tokens;
    matches!(tokens[..], [(_, Token::Name(name), _)] if &symbols[name] == text)
}
