//! The IR builder, with what all functions of a program share.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ribo_ir::{Artifact, BuildError, Builder, Data, Entity, Expr, FunctionId, Node, value};

use crate::Module;
use crate::ids::ItemId;
use crate::module::Definition;

/// Each variable, literal and lookup is made only once, so that it is hashed only once. Being shared,
/// it has no span.
pub(crate) struct Output<'m> {
    pub ir: Builder,
    module: &'m Module,
    items: HashMap<ItemId, FunctionId>,
    wanted: VecDeque<(ItemId, FunctionId)>,
    lookups: HashMap<FunctionId, Expr>,
    variables: HashMap<Rc<str>, Expr>,
    /// By their encoding.
    literals: HashMap<Vec<u8>, Expr>,
    /// By their address, which the `Arc` keeps from being used again.
    shared_literals: HashMap<*const Data, (Arc<Data>, Expr)>,
    /// What stored closures refer to.
    stored: Vec<Entity>,
}

impl<'m> Output<'m> {
    pub fn new(module: &'m Module) -> Output<'m> {
        Output {
            ir: Builder::within(&module.budget),
            module,
            items: HashMap::default(),
            wanted: VecDeque::new(),
            lookups: HashMap::default(),
            variables: HashMap::default(),
            literals: HashMap::default(),
            shared_literals: HashMap::default(),
            stored: Vec::new(),
        }
    }

    /// Asks for an item to be lowered.
    pub fn item(&mut self, item: ItemId) -> FunctionId {
        *self.items.entry(item).or_insert_with(|| {
            let id = self.ir.declare(&self.module.item(item).name);
            self.wanted.push_back((item, id));
            id
        })
    }

    pub fn next_wanted(&mut self) -> Option<(ItemId, FunctionId)> {
        self.wanted.pop_front()
    }

    /// Gives the program, and the path of each item in it.
    pub fn finish(self, root: Expr) -> Result<(Artifact, HashMap<ItemId, String>), BuildError> {
        let built = self.ir.finish(root)?;
        let paths = self.items.iter().map(|(&item, &id)| (item, built.path(id).into())).collect();
        let mut artifact = built.artifact;
        for entity in self.stored {
            artifact.insert(entity);
        }
        Ok((artifact, paths))
    }

    /// The lookup of an item, if it is an import.
    pub(super) fn import(&mut self, item: ItemId) -> Option<Expr> {
        let item = self.module.item(item);
        let is_import = matches!(item.definition, Some(Definition::Import { .. }));
        is_import.then(|| self.ir.lookup_tree(&item.name))
    }

    pub(super) fn lookup(&mut self, function: FunctionId) -> Expr {
        *self
            .lookups
            .entry(function)
            .or_insert_with(|| leaf(&mut self.ir, |ir| ir.function(function)))
    }

    pub(super) fn variable(&mut self, name: &Rc<str>) -> Expr {
        let entry = self.variables.entry(name.clone());
        *entry.or_insert_with(|| leaf(&mut self.ir, |ir| ir.variable(&**name)))
    }

    pub(super) fn literal(&mut self, data: &Data) -> Expr {
        let entry = self.literals.entry(data.encode());
        *entry.or_insert_with_key(|encoded| {
            self.module.budget.allocate(64 + 2 * encoded.len());
            leaf(&mut self.ir, |ir| ir.literal(data.clone()))
        })
    }

    /// As [`Output::literal`], but a long one, such as a constant table, is not encoded at each use.
    pub(super) fn shared_literal(&mut self, data: &Arc<Data>) -> Expr {
        if !matches!(**data, Data::Text(_) | Data::Array(_) | Data::Map(_)) {
            return self.literal(data);
        }
        if let Some(&(_, known)) = self.shared_literals.get(&Arc::as_ptr(data)) {
            return known;
        }
        let expr = self.literal(data);
        self.shared_literals.insert(Arc::as_ptr(data), (data.clone(), expr));
        expr
    }

    /// A closure that reads `path`. It has no `env`, so an expression found there sees no local and
    /// keeps none alive.
    pub(super) fn reader(&mut self, path: &str) -> Expr {
        let lookup = Node::LookupTree { path: path.into(), relative: false }.to_entity();
        let closure = value::closure(&[""; 0], lookup.hash(), None);
        self.stored.push(lookup);
        self.ir.entity(closure)
    }
}

fn leaf(ir: &mut Builder, make: impl FnOnce(&mut Builder) -> Expr) -> Expr {
    let span = ir.at(None);
    let expr = make(ir);
    ir.at(span);
    expr
}
