//! Describes a checked program to the lowering toolkit, which decides the shape of the IR.
//!
//! Only what the roots reach is described. Generic functions are not copied for each type: one that
//! shows, compares, orders or stores a type parameter takes a descriptor for it (see `descriptors`).

mod call;
mod descriptors;
mod equality;
mod export;
mod expr;
mod external;
mod loops;
mod operators;
mod order;
mod pattern;
mod scalars;
mod show;
pub mod signature;
mod statements;
mod streams;

use foldhash::HashMap;
use indexmap::IndexSet;
use ribo_diagnostics::Code;
use ribo_ir::program::Signature;
use ribo_lower::{Artifact, Boundary, Constant, Expr, Function, LowerError, Module, Record, Role};

use crate::check::TypesContaining;
use crate::hir::{self, AdtId, DefinitionId, DefinitionKind, Origin, Program};
use crate::library::DecimalOperator;
use crate::limits;
use crate::reporter::{FileId, Reporter, Span};
use crate::types::{Head, Ty};
use descriptors::Helper;
pub use statements::{lower_to_run, lower_to_show};

/// What to compile besides `main` and the cells. Unless one of these is set, `main` or a cell must
/// exist.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The root file's `pub` functions, with the role `Exported` and their signatures.
    pub exports: bool,
    /// The root file's `test` items, with the role `Test` and their titles as names.
    pub tests: bool,
}

/// Gives `None` after reporting an error.
pub fn lower(program: &Program, options: Options, reporter: &mut Reporter) -> Option<Artifact> {
    lower_including(None, program, options, reporter)
}

/// The same, with `function` exported even if it is private.
pub fn lower_including(
    function: Option<DefinitionId>,
    program: &Program,
    options: Options,
    reporter: &mut Reporter,
) -> Option<Artifact> {
    let mut lowerer = Lowerer::new(program, reporter);
    program.files.iter().for_each(|&file| lowerer.add_file(file));
    let main = lowerer.declare_roots(options);
    if let Some(id) =
        function.filter(|&id| Some(id) != main && !lowerer.functions.contains_key(&id))
    {
        lowerer.declare_export(id, Role::Exported);
    }
    let has_cells = lowerer.declare_cells();
    if main.is_none() && !has_cells && !options.exports && !options.tests {
        (lowerer.reporter.error(
            Code::MissingFunction,
            lowerer.start(),
            "there is no `main` function to run",
        ))
        .help("add `fn main() { … }`");
    }
    let root = main.map_or_else(Expr::unit, |main| lowerer.entry_point(main).get());
    lowerer.finish(root, main.map(|main| signature::of(main, program)))
}

struct Lowerer<'a> {
    program: &'a Program,
    reporter: &'a mut Reporter,
    module: Module,
    /// The user's files, as the toolkit numbers them. The library's are not, and so have no spans.
    files: IndexSet<FileId, foldhash::fast::RandomState>,
    functions: HashMap<DefinitionId, Function>,
    stream_wrappers: HashMap<DefinitionId, Function>,
    constants: HashMap<DefinitionId, Constant>,
    helpers: HashMap<Helper, Function>,
    decimal_operators: HashMap<DecimalOperator, DefinitionId>,
    json_types: HashMap<Ty, Expr>,
    records: HashMap<AdtId, Record>,
    boundaries: HashMap<Ty, Boundary>,
    /// Declared, and still to be defined.
    pending: Vec<Pending>,
    /// And the others whose equality is not that of their bits.
    floats: TypesContaining,
    dicts: TypesContaining,
    heaps: TypesContaining,
}

enum Pending {
    Definition(DefinitionId),
    Helper(Helper, Function),
}

impl<'a> Lowerer<'a> {
    fn new(program: &'a Program, reporter: &'a mut Reporter) -> Self {
        Self {
            program,
            module: Module::within(reporter.budget()),
            reporter,
            files: IndexSet::default(),
            functions: HashMap::default(),
            stream_wrappers: HashMap::default(),
            constants: HashMap::default(),
            helpers: HashMap::default(),
            decimal_operators: HashMap::default(),
            json_types: HashMap::default(),
            records: HashMap::default(),
            boundaries: HashMap::default(),
            pending: Vec::new(),
            floats: TypesContaining::of(
                &[Head::Float, Head::Adt(hir::DECIMAL), Head::Adt(hir::TIME)],
                program,
            ),
            dicts: TypesContaining::of(&[Head::Dict, Head::Set], program),
            heaps: TypesContaining::of(&[Head::Heap], program),
        }
    }

    /// Charges some bytes for the tree of the source at `span`, and tells whether to go on.
    fn can_afford(&mut self, bytes: usize, span: Span) -> bool {
        if self.files.contains(&span.file) {
            self.reporter.charge(bytes, span);
        }
        !self.reporter.is_full()
    }

    /// Charges for nodes of the tree that have no place of their own, and for the names in them.
    fn charge(&self, nodes: usize, names: usize) {
        self.reporter.budget().allocate(nodes * limits::TREE_NODE_BYTES + names);
    }

    fn add_file(&mut self, file: FileId) {
        if self.files.insert(file) {
            let source = self.reporter.source(file);
            self.module.add_source(source.name(), source.text());
        }
    }

    /// Defines all that is declared, and links it.
    fn finish(mut self, root: Expr, signature: Option<Signature>) -> Option<Artifact> {
        while let Some(pending) = self.pending.pop()
            && !self.reporter.is_full()
        {
            match pending {
                Pending::Definition(id) => self.define(id),
                Pending::Helper(helper, function) => self.define_helper(helper, function),
            }
        }
        if self.reporter.has_failed() {
            return None;
        }
        let outcome = self.module.finish(root, signature);
        outcome.map_err(|error| self.report(&error)).ok()
    }

    fn declare_export(&mut self, id: DefinitionId, role: Role) {
        if !self.can_afford(0, self.program.definitions[id].name.span) {
            return;
        }
        // A host has no descriptors to pass, no variable to change, and cannot keep a heap in order.
        let definition = &self.program.definitions[id];
        let mut types = definition.params.iter().map(|param| param.ty).chain([definition.result]);
        let is_callable = descriptors::of(definition).next().is_none()
            && !definition.has_inout()
            && !types.any(|ty| self.heaps.contains(ty, self.program));
        let signature = is_callable.then(|| signature::of(id, self.program));
        let function = if is_callable { self.entry_point(id) } else { self.function(id) };
        self.module.export(function, if is_callable { role } else { Role::Internal }, signature);
    }

    /// Exports what the options ask for, and finds `main`.
    fn declare_roots(&mut self, options: Options) -> Option<DefinitionId> {
        let (program, mut main) = (self.program, None);
        for id in
            program.definitions.keys().filter(|&id| program.definitions[id].origin == Origin::Root)
        {
            let definition = &program.definitions[id];
            let is_function = definition.kind == DefinitionKind::Function;
            if is_function && definition.full_name == "main" {
                main = Some(id);
            }
            if definition.kind == DefinitionKind::Test && options.tests {
                self.declare_export(id, Role::Test);
            } else if is_function && definition.is_public && options.exports {
                self.declare_export(id, Role::Exported);
            }
        }
        main
    }

    fn function(&mut self, id: DefinitionId) -> Function {
        *self.functions.entry(id).or_insert_with(|| {
            self.pending.push(Pending::Definition(id));
            self.module.declare(&self.program.definitions[id].full_name)
        })
    }

    /// An input or a cell is read by a constant too, so that a loop reads and checks it only once.
    fn constant(&mut self, id: DefinitionId) -> Constant {
        *self.constants.entry(id).or_insert_with(|| {
            self.pending.push(Pending::Definition(id));
            let definition = &self.program.definitions[id];
            let suffix = if definition.kind == DefinitionKind::Constant { "" } else { ".read" };
            self.module.declare_constant([&definition.full_name, suffix].concat())
        })
    }

    fn define(&mut self, id: DefinitionId) {
        let definition = &self.program.definitions[id];
        if let DefinitionKind::Input { path } | DefinitionKind::Cell { path } = definition.kind {
            let value = self.read_from_tree(id, &self.program.symbols[path]);
            return self.module.define_constant(self.constants[&id], value);
        }
        let body = definition.body.as_ref().expect("a checked function or constant has a body");
        if definition.origin != Origin::Library {
            self.add_file(definition.name.span.file);
        }
        let (params, value) = expr::lower_body(self, definition, body);
        let has_loop = || {
            use hir::ExprKind::{For, Loop, While};
            let mut exprs = body.nodes.exprs.values();
            exprs.any(|expr| matches!(expr.kind, For { .. } | While { .. } | Loop(_)))
        };
        if definition.kind == DefinitionKind::Constant {
            self.module.define_constant(self.constants[&id], value);
        } else if definition.origin == Origin::Library && !has_loop() {
            self.module.define_inline(self.functions[&id], params, value);
        } else {
            self.module.define(self.functions[&id], params, value);
        }
    }

    fn record(&mut self, id: AdtId) -> Record {
        let (adt, symbols) = (&self.program.adts[id], &self.program.symbols);
        let fields = adt.fields().into_iter().flat_map(|fields| fields.keys());
        let new = || Record::new(&adt.full_name, fields.map(|&field| &symbols[field]));
        self.records.entry(id).or_insert_with(new).clone()
    }

    fn variant(&self, variant: hir::Variant) -> ribo_lower::Variant {
        let tag = &self.program.symbols[self.program.variant(variant).0];
        let name = &self.program.adts[variant.adt].full_name;
        let fields = || self.program.field_names(variant);
        self.charge(0, name.len() + tag.len() + fields().map(|it| 32 + it.len()).sum::<usize>());
        // Without a budget for the copies, any variant will do.
        if self.reporter.is_full() {
            return ribo_lower::Variant::new("", "");
        }
        ribo_lower::Variant::new(name, tag).with_fields(fields())
    }

    fn span(&self, span: Span) -> Option<ribo_lower::Span> {
        Some(ribo_lower::Span {
            file: self.files.get_index_of(&span.file)? as u32,
            start: span.start,
            end: span.end,
        })
    }

    /// The start of the root file.
    fn start(&self) -> Span {
        Span { file: self.files[0], start: 0, end: 0 }
    }

    fn report(&mut self, error: &LowerError) {
        let span = error.span.map_or(self.start(), |span| Span {
            file: self.files[span.file as usize],
            start: span.start,
            end: span.end,
        });
        self.reporter.blame(span);
        self.reporter.error(Code::LimitExceeded, span, error.to_string());
    }
}
