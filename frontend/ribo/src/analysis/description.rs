//! Describes what a name refers to: its declaration as it would be written, and its comment.

use std::ops::Range;

use ribo_diagnostics::lines;

use super::{File, Kind};
use crate::check::index::Target;
use crate::check::{BUILTIN_TYPES, LIBRARY_TYPES};
use crate::hir::{
    AdtId, Binder, Constructor, DefinitionId, DefinitionKind, Expansion, ExprKind, Variant,
};
use crate::reporter::Span;
use crate::syntax::Symbol;
use crate::types::Ty;

#[derive(Clone, Debug, Default)]
pub struct Description {
    /// In ribo's syntax.
    pub code: String,
    /// The comment above the declaration, without its slashes.
    pub comment: Option<String>,
    /// For a function of the library, the heading in `docs/library.md` under which it is listed,
    /// and its name.
    pub manual: Option<(&'static str, String)>,
    /// For a hover over a function, a sentence about its effects.
    pub effects: Option<String>,
}

/// How many fields or variants of a type are shown.
const MEMBERS: usize = 30;
/// The longest value of a constant that is shown.
const VALUE_BYTES: usize = 80;

/// A declaration in which a list of parameters, fields or parts stands between parentheses.
pub(super) struct Heading {
    pub before: String,
    pub params: Vec<String>,
    pub after: String,
}

impl Heading {
    pub fn write(&self) -> String {
        format!("{}({}){}", self.before, self.params.join(", "), self.after)
    }
}

impl File<'_> {
    /// Describes the name at `offset`, or else gives the type of the expression there.
    pub fn hover(&self, offset: usize) -> Option<(Range<usize>, Description)> {
        let Some(occurrence) = self.occurrence(offset) else {
            let (span, ty) = self.expression(offset)?;
            let code = self.types().write(ty);
            return Some((span.range(), Description { code, ..Description::default() }));
        };
        let mut description = self.describe(occurrence.target)?;
        match occurrence.target {
            Target::Adt(adt) => description.code += &self.members(adt),
            Target::Definition(id) => description.effects = self.analysis.effects(id),
            _ => {}
        }
        Some((occurrence.span.range(), description))
    }

    /// The innermost expression at `offset`, unless it is a statement or a block.
    fn expression(&self, offset: usize) -> Option<(Span, Ty)> {
        let program = &self.analysis.program;
        self.source().text().get(offset..).filter(|it| !it.starts_with(char::is_whitespace))?;
        let holds = |span: Span| span.file == self.id && span.range().contains(&offset);
        let bodies = program.definitions.values().filter_map(|it| it.body.as_ref());
        let body = bodies.into_iter().find(|it| holds(it.nodes.exprs[it.value].span))?;
        let around = body.nodes.exprs.values().filter(|it| holds(it.span));
        let expr = around.min_by_key(|it| it.span.range().len())?;
        let is_value = expr.ty != Ty::UNIT && !matches!(expr.kind, ExprKind::Block(..));
        (is_value && !program.types.has_error(expr.ty)).then_some((expr.span, expr.ty))
    }

    pub(super) fn describe(&self, target: Target) -> Option<Description> {
        let (analysis, types) = (self.analysis, self.types());
        let (program, symbols) = (&analysis.program, &analysis.program.symbols);
        let code = match target {
            Target::Local(..) => {
                let local = analysis.local(target)?;
                let keyword = match local.binder {
                    Binder::Statement { is_var: true } | Binder::Param { is_var: true } => "var ",
                    Binder::Statement { .. } => "let ",
                    Binder::Inout => "inout ",
                    _ => "",
                };
                format!("{keyword}{}", self.typed(local.name.symbol, local.ty))
            }
            Target::Definition(id) => self.definition_code(id),
            Target::Adt(id) => {
                let adt = &program.adts[id];
                let keyword = if analysis.kind(target) == Kind::Enum { "enum" } else { "struct" };
                format!("{keyword} {}", self.generic(adt.name.symbol, &adt.generics))
            }
            Target::Alias(id) => {
                let alias = &program.aliases[id];
                let Expansion::Done(ty) = alias.expansion else { return None };
                format!(
                    "type {} = {}",
                    self.generic(alias.name.symbol, &alias.generics),
                    types.write(ty)
                )
            }
            Target::Variant(variant) => {
                format!("{}.{}", types.name(variant.adt), self.variant_code(variant))
            }
            Target::Field(of, position) => {
                let (&name, &ty) = program.fields_of(of)?.get_index(position)?;
                self.typed(name, ty)
            }
            Target::Module(id) => {
                format!("import {}", analysis.modules[id].prefix.trim_end_matches('.'))
            }
            Target::Builtin(head) => {
                let (name, _) =
                    BUILTIN_TYPES.iter().chain(&LIBRARY_TYPES).find(|it| it.1 == head)?;
                format!("type {name}")
            }
            Target::TypeParameter(name, _) => symbols[name].to_owned(),
        };
        let declared = analysis.declaration(target);
        let library = declared.and_then(|span| {
            let is_function =
                analysis.kind(target) == Kind::Function && analysis.is_in_library(span);
            let module =
                is_function.then(|| analysis.modules.values().find(|it| it.file == span.file));
            Some((module??.library?.manual_section(), analysis.reporter.text(span).to_owned()))
        });
        let comment = declared.and_then(|span| self.comment(target, span));
        Some(Description { code, comment, manual: library, effects: None })
    }

    fn definition_code(&self, id: DefinitionId) -> String {
        let program = &self.analysis.program;
        let definition = &program.definitions[id];
        let typed = || self.typed(definition.name.symbol, definition.result);
        let text = |symbol| format!("{:?}", &program.symbols[symbol]);
        match definition.kind {
            DefinitionKind::Constant => {
                let span = definition.body.as_ref().map(|body| body.nodes.exprs[body.value].span);
                let value = span.map(|span| self.analysis.reporter.text(span));
                match value.filter(|it| it.len() <= VALUE_BYTES && !it.contains(lines::ENDS)) {
                    Some(value) => format!("const {} = {value}", typed()),
                    None => format!("const {}", typed()),
                }
            }
            DefinitionKind::Input { path } => format!("input {} at {}", typed(), text(path)),
            DefinitionKind::Cell { path } => format!("cell {} at {}", typed(), text(path)),
            DefinitionKind::Extern { handler } => {
                format!("extern {} {}", text(handler), self.function_heading(id).write())
            }
            _ => self.function_heading(id).write(),
        }
    }

    pub(super) fn function_heading(&self, id: DefinitionId) -> Heading {
        let definition = &self.analysis.program.definitions[id];
        let generics = Vec::from_iter(definition.generics.iter().map(|it| it.name));
        let params = definition.params.iter().map(|param| {
            let name = param.name.map_or("_", |name| &self.analysis.program.symbols[name]);
            let inout = if param.is_inout { "inout " } else { "" };
            format!("{inout}{name}: {}", self.types().write(param.ty))
        });
        Heading {
            before: format!("fn {}", self.generic(definition.name.symbol, &generics)),
            params: params.collect(),
            after: self.returning(definition.result),
        }
    }

    pub(super) fn returning(&self, ty: Ty) -> String {
        if ty == Ty::UNIT { String::new() } else { format!(" -> {}", self.types().write(ty)) }
    }

    pub(super) fn constructor_heading(&self, of: Constructor) -> Heading {
        let program = &self.analysis.program;
        let params = match (program.fields_of(of), of) {
            _ if of.adt().is_opaque() => Vec::new(),
            (Some(fields), _) => fields.iter().map(|(&name, &ty)| self.typed(name, ty)).collect(),
            (None, Constructor::Variant(it)) => {
                program.variant(it).1.iter().map(|&ty| self.types().write(ty)).collect()
            }
            (None, Constructor::Struct(_)) => Vec::new(),
        };
        Heading {
            before: program.symbols[program.name_of(of)].into(),
            params,
            after: String::new(),
        }
    }

    fn variant_code(&self, variant: Variant) -> String {
        let heading = self.constructor_heading(Constructor::Variant(variant));
        if heading.params.is_empty() { heading.before } else { heading.write() }
    }

    /// The braces of a struct or an enum.
    fn members(&self, adt: AdtId) -> String {
        let mut members = match self.analysis.program.adts[adt].variants() {
            Some(all) => (0..all.len())
                .map(|position| self.variant_code(Variant { adt, position }))
                .collect(),
            None => self.constructor_heading(Constructor::Struct(adt)).params,
        };
        if members.len() > MEMBERS {
            members.splice(MEMBERS.., ["…".to_owned()]);
        }
        if members.is_empty() {
            String::new()
        } else {
            format!(" {{\n    {},\n}}", members.join(",\n    "))
        }
    }

    fn typed(&self, name: Symbol, ty: Ty) -> String {
        format!("{}: {}", &self.analysis.program.symbols[name], self.types().write(ty))
    }

    fn generic(&self, name: Symbol, generics: &[Symbol]) -> String {
        let symbols = &self.analysis.program.symbols;
        match Vec::from_iter(generics.iter().map(|&it| &symbols[it])).join(", ") {
            none if none.is_empty() => symbols[name].to_owned(),
            list => format!("{}<{list}>", &symbols[name]),
        }
    }

    /// The `//` or `///` lines directly above the declaration at `span`, or at the top of a module.
    fn comment(&self, target: Target, span: Span) -> Option<String> {
        let source = self.analysis.reporter.source(span.file);
        let line = |index| source.text()[source.line_range(index)].trim();
        let content =
            |index| line(index).strip_prefix("//").map(|it| it.strip_prefix('/').unwrap_or(it));
        let own = source.line_index(span.start as usize);
        let before = source.text()[source.line_range(own).start..span.start as usize].trim();
        let found = match target {
            Target::Local(..) | Target::TypeParameter(..) | Target::Builtin(_) => return None,
            Target::Module(_) => Vec::from_iter((0..).map_while(content)),
            // The comment belongs to what starts the line.
            _ if before.contains(['{', '(', ',', ';']) => return None,
            _ => {
                let first = own - (0..own).rev().map_while(content).count();
                Vec::from_iter((first..own).filter_map(content))
            }
        };
        let lines = Vec::from_iter(found.iter().map(|it| it.strip_prefix(' ').unwrap_or(it)));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
