//! What could stand at the cursor in a body. Each function here is called where the checker would
//! resolve that name, and so sees the scope and the types as they are at that point.

use super::BodyChecker;
use super::names::{Namespace, Resolution};
use crate::check::index::{Candidate, Expectation, OpenCall, Target};
use crate::hir::{AdtId, Constructor, PRELUDE, Variant};
use crate::library::LibraryModule;
use crate::reporter::Span;
use crate::syntax::Symbol;
use crate::syntax::ast::{self, Argument};
use crate::types::{Head, Ty};

impl BodyChecker<'_, '_> {
    /// For a name that is bare, or follows a module or a type.
    pub(super) fn offer_names(&mut self, namespace: Option<Namespace>, wanted: Option<Ty>) {
        let mut found = match namespace {
            None => {
                let locals = self.visible.iter().map(|(&name, &local)| {
                    self.checker.candidate(name, Target::Local(self.definition, local))
                });
                let mut found = Vec::from_iter(locals);
                self.checker.load_prelude_functions();
                found.extend(self.checker.items_in_scope(self.module));
                found.extend(wanted.map(|ty| self.variants_of(ty)).unwrap_or_default());
                found
            }
            Some(Namespace::Module(module)) => self.checker.exports(module),
            Some(Namespace::Adt(adt)) => self.variants(adt, ""),
            Some(Namespace::Number(library)) => {
                Vec::from_iter(library.constants().filter_map(|name| {
                    let name = self.checker.program.symbols.intern(name);
                    let constant = self.checker.library_constant(library, name)?;
                    Some(self.checker.candidate(name, Target::Definition(constant)))
                }))
            }
        };
        let wanted = wanted.map(|ty| self.types().head(ty));
        let wanted =
            wanted.filter(|head| !matches!(head, Head::Var(_) | Head::Error | Head::Tuple));
        for candidate in &mut found {
            candidate.fits =
                wanted.is_some() && candidate.target.and_then(|it| self.gives(it)) == wanted;
        }
        self.checker.offer(namespace.map_or(Expectation::Value, |_| Expectation::Candidate), found);
    }

    /// The head of the type that `target` has, or gives when it is called.
    fn gives(&self, target: Target) -> Option<Head> {
        let program = &self.checker.program;
        Some(match target {
            Target::Local(_, local) => program.types.head(self.nodes.locals[local].ty),
            Target::Definition(id) => program.types.head(program.definitions[id].result),
            Target::Adt(adt) if program.adts[adt].variants().is_some() => return None,
            Target::Adt(adt) | Target::Variant(Variant { adt, .. }) => Head::Adt(adt),
            _ => return None,
        })
    }

    /// For a pattern of type `ty`. Where a variable is the usual thing, only a capital asks for more.
    pub(super) fn offer_patterns(&mut self, ty: Ty, word: Span, must_match: bool) {
        let mut found = self.variants_of(ty);
        if let Head::Adt(adt) = self.types().head(ty)
            && self.checker.program.adts[adt].fields().is_some()
            && self.sees_inside(adt)
        {
            let name = self.checker.type_writer().name(adt);
            found.push(Candidate { name, target: Some(Target::Adt(adt)), fits: true });
        }
        // The type may be unknown, as in `if let Some(x) = …`, where the pattern is typed first. Or
        // the value is not written yet, and the parser has taken the next line for it.
        let is_unknown = matches!(self.types().head(ty), Head::Var(_) | Head::Error);
        let is_capitalised = self.checker.reporter.text(word).starts_with(char::is_uppercase);
        if is_unknown || is_capitalised {
            found.extend(self.pattern_names());
        }
        if must_match && !is_capitalised {
            found.clear();
        }
        self.checker.offer(Expectation::Candidate, found);
    }

    /// All in scope that a pattern can start with.
    fn pattern_names(&self) -> impl Iterator<Item = Candidate> {
        self.checker.items_in_scope(self.module).into_iter().filter(|it| match it.target {
            Some(Target::Definition(id)) => self.checker.literal_constants.contains_key(&id),
            Some(Target::Variant(_) | Target::Adt(_) | Target::Module(_)) => true,
            _ => false,
        })
    }

    /// The variants of `ty`, as they must be written here.
    fn variants_of(&self, ty: Ty) -> Vec<Candidate> {
        let Head::Adt(adt) = self.checker.program.types.head(ty) else { return Vec::new() };
        self.variants(adt, &self.variant_qualifier(adt))
    }

    /// What must stand before the variants of `adt` here, which is nothing if they are in scope.
    pub(super) fn variant_qualifier(&self, adt: AdtId) -> String {
        let first = self.checker.program.adts[adt].variants().and_then(|all| all.keys().next());
        let has_it = |module| {
            let namesakes = self.checker.modules[module].variants.get(first?)?;
            namesakes.iter().find(|it| it.adt == adt)
        };
        match first.is_none() || has_it(self.module).or(has_it(PRELUDE)).is_some() {
            true => String::new(),
            false => self.checker.type_writer().name(adt) + ".",
        }
    }

    fn variants(&self, adt: AdtId, qualifier: &str) -> Vec<Candidate> {
        let program = &self.checker.program;
        let names = program.adts[adt].variants().into_iter().flat_map(|all| all.keys());
        Vec::from_iter(names.enumerate().map(|(position, &name)| Candidate {
            name: [qualifier, &program.symbols[name]].concat(),
            target: Some(Target::Variant(Variant { adt, position })),
            fits: true,
        }))
    }

    /// For a field's name in `P(…)`, where those of `given` are written already.
    pub(super) fn offer_fields(&mut self, of: Constructor, given: &[Symbol]) {
        let mut found = self.fields(of, given);
        found.iter_mut().for_each(|field| field.fits = true);
        self.checker.offer(Expectation::FieldName, found);
    }

    fn fields(&self, of: Constructor, except: &[Symbol]) -> Vec<Candidate> {
        let fields = self.checker.program.fields_of(of).filter(|_| self.sees_inside(of.adt()));
        let names = fields.into_iter().flat_map(|all| all.keys().enumerate());
        let names = names.filter(|(_, name)| !except.contains(name));
        names.map(|(at, &name)| self.checker.candidate(name, Target::Field(of, at))).collect()
    }

    /// For what follows a value of type `ty` and a `.`, in the order in which a call looks for it.
    pub(super) fn offer_members(&mut self, ty: Ty) {
        let untyped = |name: String| Candidate { name, target: None, fits: false };
        let (mut found, mut modules) = (Vec::new(), vec![self.module]);
        match self.types().head(ty) {
            Head::Var(_) | Head::Error => {
                let libraries =
                    LibraryModule::ALL.into_iter().filter(|&it| it != LibraryModule::Prelude);
                let names = libraries.flat_map(LibraryModule::public_names);
                let found = names.map(|name| untyped(name.into())).collect();
                return self.checker.offer(Expectation::Candidate, found);
            }
            Head::Adt(adt) => {
                found = self.fields(Constructor::Struct(adt), &[]);
                modules.extend(
                    Some(self.checker.program.adts[adt].module).filter(|&it| it != PRELUDE),
                );
            }
            Head::Tuple => {
                found.extend((0..self.types().args(ty).len()).map(|it| untyped(it.to_string())))
            }
            _ => {}
        }
        let mut functions =
            Vec::from_iter(self.visible.iter().map(|(&name, &it)| (name, Resolution::Local(it))));
        for module in modules {
            let (names, definitions) =
                (&self.checker.modules[module], &self.checker.program.definitions);
            let is_visible = |name, id| {
                module == self.module || names.declares(name) && definitions[id].is_public
            };
            let visible = names.definitions.iter().filter(|&(&name, &id)| is_visible(name, id));
            functions.extend(visible.map(|(&name, &id)| (name, Resolution::Definition(id))));
        }
        functions.retain(|&(_, function)| self.takes(function, ty));
        let libraries = LibraryModule::for_receiver(ty, self.types());
        for name in libraries.into_iter().flat_map(LibraryModule::public_names) {
            let name = self.checker.program.symbols.intern(name);
            functions.extend(
                self.checker.library_method(ty, name).map(|id| (name, Resolution::Definition(id))),
            );
        }
        found.extend(
            functions
                .into_iter()
                .map(|(name, it)| self.checker.candidate(name, self.target_of(it))),
        );
        self.checker.offer(Expectation::Candidate, found);
    }

    /// Notes the call at `span` if the cursor is between its parentheses. Inner calls come later.
    pub(super) fn notice_call(&mut self, callee: ast::ExprId, args: &[Argument], span: Span) {
        let Some(&crate::syntax::Cursor { file, offset, .. }) = self.checker.cursor() else {
            return;
        };
        let (written, reporter) = (&self.ast.exprs[callee], &self.checker.reporter);
        let extent = |arg: &Argument| match *arg {
            Argument::Named(name, value) => value.map_or(name.span, |it| self.ast.exprs[it].span),
            Argument::Positional(value) | Argument::Base(value) => self.ast.exprs[value].span,
        };
        // A `)` that the parser had to put in ends where the last argument does.
        let is_closed = args.last().is_none_or(|last| extent(last).end < span.end);
        if !span.touches(file, offset)
            || offset <= written.span.end
            || offset == span.end && is_closed
        {
            return;
        }
        let is_passed = |arg: &&Argument| {
            let start = extent(arg).end;
            start < offset && reporter.text(Span { file, start, end: offset }).contains(',')
        };
        let position = args.iter().take_while(is_passed).count();
        let name = match args.get(position) {
            Some(Argument::Named(name, _)) => Some(name.symbol),
            _ => None,
        };
        let (callee, has_receiver) = match written.kind {
            ast::ExprKind::Field(base, name) => (name.span, self.namespace(base).is_none()),
            _ => (written.span, false),
        };
        if let Some(index) = &mut self.checker.index {
            index.call = Some(OpenCall { callee, has_receiver, argument: (position, name) });
        }
    }
}
