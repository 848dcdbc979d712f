//! Loading expressions, and following lookups as far as the grants and the freeze allow.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::fast::RandomState;
use ribo_ir::path::{self, normalize, normalize_handler};
use ribo_ir::{
    Builtin, Checked, Data, Entity, Hash, Node, Repository, code::split_path, value as types,
};
use ribo_stack::recurse;

use super::assumption::is_runnable;
use super::{Assumption, Code, Constant};
use crate::fault::{Fault, Result, codes};
use crate::grants::Access;
use crate::limits;
use ribo_library::Library;

pub(super) struct Loaded {
    pub(super) hash: Hash,
    pub(super) content: Content,
    /// The number of nodes in its expansion as a tree.
    pub(super) size: u64,
    /// The same, where a checked operation counts as one node.
    pub(super) code_size: u64,
    /// About what it takes without its operands, and so what each expansion of it copies.
    pub(super) bytes: usize,
    /// The value of a literal, which its expansions share.
    pub(super) constant: OnceCell<Constant>,
}

pub(super) enum Content {
    Node(Node),
    /// A closure, a scope, a result or an error, which evaluates to itself.
    Value(Entity),
    Foreign(Entity),
    Absent,
}

/// Where a lookup leads.
#[derive(Clone)]
pub(super) enum Target {
    /// An expression, or an entity that is the value.
    Fixed(Arc<str>, Hash),
    /// A frozen path that holds data or nothing.
    Data(Arc<str>),
    /// A path that may change while the program runs.
    Changing(Arc<str>),
    Refused(Fault),
}

/// About what is kept for a node here, and for its code in either tier.
const NODE_BYTES: usize = 512;

impl Code {
    /// Frees all that can be decoded again, and gives the bytes that were charged for it.
    pub(crate) fn forget_decoded(&mut self, pause: &dyn Fn()) -> usize {
        const FREED_IN_A_TURN: usize = 512;
        let mut freed = 0;
        let mut note_freed = |items: usize| {
            freed += items;
            if freed > FREED_IN_A_TURN {
                freed = 0;
                pause();
            }
        };
        self.forget_free_names().for_each(|_| note_freed(1));
        let mut bodies = std::mem::take(&mut self.bodies);
        for mut resolved in bodies.values_mut().filter_map(|it| Rc::into_inner(it.take()?)) {
            let blocks = resolved.body.blocks.values_mut();
            blocks.for_each(|block| note_freed(std::mem::take(&mut block.insts).len()));
        }
        let nodes = std::mem::take(&mut self.nodes).into_values().inspect(|_| note_freed(1));
        nodes.map(|node| NODE_BYTES.max(node.bytes)).sum()
    }

    /// Loads an entity with all of its operands.
    pub(super) fn load(&mut self, repository: &dyn Repository, hash: Hash) -> Result<Rc<Loaded>> {
        if let Some(loaded) = self.nodes.get(&hash) {
            return Ok(loaded.clone());
        }
        let entity = repository.entity(hash)?;
        let bytes = entity.as_ref().map_or(0, decoded_bytes);
        limits::charge_code(NODE_BYTES.max(bytes))?;
        limits::work(1024 + bytes)?;
        let content = match entity {
            None => {
                self.assumptions.insert(Assumption::Absent(hash));
                Content::Absent
            }
            Some(entity) => match Node::decode(&entity) {
                Some(node) => Content::Node(node),
                None if types::is_value(&entity) => Content::Value(entity),
                None => Content::Foreign(entity),
            },
        };
        let (mut size, mut code_size) = (1_u64, 1_u64);
        if let Content::Node(node) = &content {
            let expanded = Checked::recognise(node).map_or(usize::MAX, |(_, both)| both.len());
            for (position, operand) in node.operands().enumerate() {
                let operand = recurse(|| self.load(repository, operand))?;
                size = size.saturating_add(operand.size);
                if position < expanded {
                    code_size = code_size.saturating_add(operand.code_size);
                }
            }
        }
        let constant = OnceCell::new();
        let loaded = Rc::new(Loaded { hash, content, size, code_size, bytes, constant });
        self.nodes.insert(hash, loaded.clone());
        Ok(loaded)
    }

    /// Where `node` leads, if it is a lookup in the tree or by hash.
    pub(super) fn target(
        &mut self,
        repository: &dyn Repository,
        node: &Node,
    ) -> Result<Option<Target>> {
        let target = self.frozen_target(repository, node)?;
        let Node::LookupTree { .. } = node else { return Ok(target) };
        if let Some(Target::Fixed(path, _) | Target::Data(path)) = &target
            && self.setting.grants.allows(Access::Write, path)
            && self.may_write(repository)?
        {
            return Ok(Some(Target::Changing(path.clone())));
        }
        Ok(target)
    }

    /// Whether a closed expression has no effects, reads nothing that may change and never comes
    /// back to itself, so that one evaluation of it can stand for all.
    pub(super) fn is_constant(
        &mut self,
        repository: &dyn Repository,
        expression: Hash,
    ) -> Result<bool> {
        if let Some(&known) = self.constant_expressions.get(&expression) {
            return Ok(known);
        }
        let is_constant = !self.reaches(repository, vec![expression], |code, loaded| {
            let Content::Node(node) = &loaded.content else { return Ok(false) };
            Ok(match (node, code.target(repository, node)?) {
                (Node::Dispatch { path, operation, .. }, _) => {
                    let path = normalize_handler(path).unwrap_or_default();
                    let library = Library::find(&path, operation.as_deref().unwrap_or_default());
                    library.map_or_else(|| may_write_tree(loaded), Library::has_effect)
                }
                (_, Some(Target::Fixed(_, hash))) => hash == expression,
                // Any write may change any data, through the cells that depend on it.
                (_, Some(Target::Data(_))) => {
                    !code.setting.grants.write.is_empty() && code.may_write(repository)?
                }
                (_, target) => matches!(target, Some(Target::Changing(_))),
            })
        })?;
        self.constant_expressions.insert(expression, is_constant);
        Ok(is_constant)
    }

    fn may_write(&mut self, repository: &dyn Repository) -> Result<bool> {
        if self.may_write.is_none() {
            self.may_write =
                Some(self.reaches(repository, self.setting.roots.clone(), |_, loaded| {
                    Ok(may_write_tree(loaded))
                })?);
        }
        Ok(self.may_write == Some(true))
    }

    /// Whether anything that the `pending` expressions can run, with the tree as it is now, passes
    /// `test`.
    fn reaches(
        &mut self,
        repository: &dyn Repository,
        mut pending: Vec<Hash>,
        mut test: impl FnMut(&mut Self, &Loaded) -> Result<bool>,
    ) -> Result<bool> {
        let mut seen = HashSet::<Hash, RandomState>::default();
        while let Some(hash) = pending.pop() {
            if !seen.insert(hash) {
                continue;
            }
            limits::work(64)?;
            let loaded = self.load(repository, hash)?;
            if test(self, &loaded)? {
                return Ok(true);
            }
            match &loaded.content {
                Content::Node(node) => {
                    pending.extend(node.operands());
                    if let Some(Target::Fixed(_, hash)) = self.frozen_target(repository, node)? {
                        pending.push(hash);
                    }
                }
                Content::Value(entity)
                    if matches!(entity.type_name(), types::CLOSURE | types::SCOPE) =>
                {
                    entity.data().visit_hashes(&mut |hash| pending.push(hash));
                }
                _ => {}
            }
        }
        Ok(false)
    }

    /// Where a lookup leads if nothing is written.
    fn frozen_target(
        &mut self,
        repository: &dyn Repository,
        node: &Node,
    ) -> Result<Option<Target>> {
        Ok(Some(match node {
            Node::LookupTree { path, relative } => {
                let path = self.absolute(path, *relative);
                if !self.targets.contains_key(&path) {
                    let target = self.read_target(repository, &path)?;
                    self.targets.insert(path.clone(), target);
                }
                self.targets[&path].clone()
            }
            Node::LookupHash { hash, path, relative } => {
                let path = path.as_ref().map(|path| self.absolute(path, *relative));
                if self.may_read_hash(repository, *hash, path.as_deref())? {
                    Target::Fixed(hash.to_string().into(), *hash)
                } else {
                    Target::Refused(missing(*hash))
                }
            }
            _ => return Ok(None),
        }))
    }

    fn read_target(&mut self, repository: &dyn Repository, path: &str) -> Result<Target> {
        let path = match self.setting.grants.check(Access::Read, path) {
            Ok(path) => path,
            Err(fault) => return Ok(Target::Refused(fault)),
        };
        let entity =
            repository.binding(&path)?.map(|hash| repository.entity(hash)).transpose()?.flatten();
        let Some(entity) = entity.filter(is_runnable) else {
            self.assumptions.insert(Assumption::Data(path.clone()));
            return Ok(Target::Data(path.into()));
        };
        if split_path(&path).is_none() {
            self.assumptions.insert(Assumption::Binding(path.clone(), Some(entity.hash())));
        }
        Ok(Target::Fixed(path.into(), entity.hash()))
    }

    /// A hash is no way round the grants: data is read by hash only where a readable path holds it.
    fn may_read_hash(
        &mut self,
        repository: &dyn Repository,
        hash: Hash,
        path: Option<&str>,
    ) -> Result<bool> {
        match self.load(repository, hash)?.content {
            Content::Absent => return Ok(false),
            Content::Foreign(_) if self.setting.unseals(hash) => return Ok(true),
            Content::Foreign(_) if self.setting.sealed.is_some() => return Ok(false),
            Content::Foreign(_) => {}
            _ => return Ok(true),
        }
        let path =
            path.and_then(normalize).filter(|path| self.setting.grants.allows(Access::Read, path));
        let Some(path) = path else { return Ok(false) };
        let bound = repository.binding(&path)?;
        self.assumptions.insert(Assumption::Binding(path, bound));
        Ok(bound == Some(hash))
    }

    fn absolute(&self, path: &str, relative: bool) -> String {
        if relative { path::join(&self.setting.root_path, path) } else { path.to_owned() }
    }
}

/// A name in a list takes far more decoded than encoded.
fn decoded_bytes(entity: &Entity) -> usize {
    const ITEM_BYTES: usize = 48;
    let bytes = entity.encoded().len();
    if bytes < NODE_BYTES {
        return bytes;
    }
    let items = entity.data().as_map().into_iter().flatten().map(|(_, field)| match field {
        Data::Array(elements) => elements.len(),
        Data::Map(entries) => entries.len(),
        _ => 0,
    });
    bytes + ITEM_BYTES * items.sum::<usize>()
}

pub(crate) fn missing(hash: Hash) -> Fault {
    Fault::new(codes::NOT_FOUND, format!("there is no entity {hash} that the program may read"))
}

fn may_write_tree(loaded: &Loaded) -> bool {
    let Content::Node(Node::Dispatch { path, .. }) = &loaded.content else { return false };
    let path = normalize_handler(path).unwrap_or_default();
    Builtin::from_path(&path)
        .map_or(!path.starts_with(Library::PREFIX), |builtin| builtin == Builtin::Store)
}
