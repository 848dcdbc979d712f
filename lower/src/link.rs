//! The driver: lowers each item that the root and the exports reach, from a work list, into one artifact.
//!
//! One item's IR depends on other items only through the paths that it looks up. So an edit changes
//! only the hashes of the items that it touches and of their callers.

use foldhash::HashMap;
use ribo_ir::program::Signature;
use ribo_ir::{Artifact, Entity, FunctionId, Node, value};

use crate::analysis::Analyses;
use crate::build::build;
use crate::emit::{Contents, Output, emit, parameter};
use crate::ids::ItemId;
use crate::module::Definition;
use crate::{Expr, Function, LowerError, Module, Pattern, Problem};

/// What [`Module::link`] gives.
pub struct Linked {
    pub artifact: Artifact,
    paths: HashMap<ItemId, String>,
}

impl Module {
    /// Lowers `root`, the exports and all that they reach. With a signature, `root` is a function,
    /// usually [`Function::get`], that the host calls. A library's root is [`Expr::unit`].
    pub fn finish(&self, root: Expr, signature: Option<Signature>) -> Result<Artifact, LowerError> {
        link(self, &root, signature).map(|linked| linked.artifact)
    }

    /// Lowers the exports and all that they reach, and tells where each function is bound. With
    /// [`Module::import`], this serves a language that compiles a little at a time.
    ///
    /// ```
    /// use ribo_lower::{Expr, Module, Role};
    ///
    /// let mut first = Module::new();
    /// let (same, x) = (first.declare("same"), first.local("x"));
    /// first.define(same, [x], x.get());
    /// first.export(same, Role::Internal, None);
    /// let linked = first.link()?;
    ///
    /// let mut second = Module::new();
    /// let same = second.import(linked.path(same).unwrap(), 1);
    /// assert!(second.finish(same.call([Expr::int(1)]), None)?.program.bindings.is_empty());
    /// # Ok::<(), ribo_lower::LowerError>(())
    /// ```
    pub fn link(&self) -> Result<Linked, LowerError> {
        link(self, &Expr::unit(), None)
    }
}

impl Linked {
    /// Where a function is bound, unless it was imported, inlined or not reached.
    pub fn path(&self, function: Function) -> Option<&str> {
        self.paths.get(&function.0).map(String::as_str)
    }
}

/// The function bound at `path`, as a value that a host's handler can reply with and that
/// [`Expr::call`] can call. Gives the closure, and the entities that it needs in the repository.
pub fn stored_function(path: &str, arity: usize) -> (Entity, Vec<Entity>) {
    let params: Vec<_> = (0..arity).map(parameter).collect();
    let lookup = Node::LookupTree { path: path.into(), relative: false }.to_entity();
    let mut parts: Vec<_> =
        params.iter().map(|name| Node::LookupScope(name.clone()).to_entity()).collect();
    let args = params.iter().cloned().zip(parts.iter().map(|part| Some(part.hash()))).collect();
    let body = Node::Apply { function: Some(lookup.hash()), args }.to_entity();
    let closure = value::closure(&params, body.hash(), None);
    parts.extend([lookup, body]);
    (closure, parts)
}

fn link(module: &Module, root: &Expr, signature: Option<Signature>) -> Result<Linked, LowerError> {
    let mut linker = Linker { analyses: Analyses::new(module), output: Output::new(module) };
    let ir = &mut linker.output.ir;
    for (name, text) in &module.sources {
        ir.add_source(name, text);
    }
    if let Some(signature) = signature {
        ir.set_signature(signature);
    }
    for (item, role, signature) in &module.exports {
        let id = linker.output.item(*item);
        linker.output.ir.describe(id, role.clone(), signature.clone());
    }

    let root = linker.lower("root", None, None, root)?;
    while let Some((item, id)) = linker.output.next_wanted() {
        let item = module.item(item);
        let (params, body) = match &item.definition {
            Some(Definition::Function { closure, .. }) => {
                (Some(&closure.params[..]), &closure.body)
            }
            Some(Definition::Constant(value)) => (None, value),
            Some(Definition::Import { .. }) | None => {
                return Err(LowerError {
                    problem: Problem::Undefined(item.name.clone()),
                    span: None,
                });
            }
        };
        let body = linker.lower(&item.name, Some(id), params, body)?;
        linker.output.ir.define(id, body);
    }
    let (artifact, paths) = linker.output.finish(root)?;
    Ok(Linked { artifact, paths })
}

struct Linker<'m> {
    analyses: Analyses<'m>,
    output: Output<'m>,
}

impl<'m> Linker<'m> {
    /// A lambda, or without parameters a closed expression.
    fn lower(
        &mut self,
        name: &str,
        id: Option<FunctionId>,
        params: Option<&'m [Pattern]>,
        body: &'m Expr,
    ) -> Result<ribo_ir::Expr, LowerError> {
        let (mut graph, routine) = build(&mut self.analyses, params.unwrap_or_default(), body)?;
        let budget = &self.analyses.module.budget;
        let refusal = |cause| LowerError { problem: Problem::Exhausted(cause), span: body.span };
        let loops = graph.simplify(routine, name).map_err(refusal)?;
        let contents =
            Contents { routine, loops: &loops, is_function: params.is_some(), span: body.span };
        let expr = emit(&mut self.output, &graph, contents, id);
        budget.check().map(|()| expr).map_err(refusal)
    }
}
