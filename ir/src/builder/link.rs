//! Linking: hashes a builder's expressions and gives its functions their paths.
//!
//! Expressions and functions form one graph, in which a function leads to its body and a lookup to
//! its function. Its strongly connected components are visited callees first. Each is one expression,
//! one function that is not recursive, or a recursive group together with the expressions that contain
//! its inner lookups. Only those expressions are hashed twice: first with ordinals, to name the group
//! as [`crate::code`] describes, and then with the real paths.

use foldhash::{HashMap, HashSet};

use super::{BuildError, Builder, Expr, Item};
use crate::{Entities, Entity, Hash, Node, code, graph};

/// What an entity takes besides its encoding, with its entry in a table.
const ENTITY_BYTES: usize = 320;

pub(super) struct Linked {
    /// Operands come before the nodes that use them.
    pub entities: Entities,
    /// By function.
    pub paths: Vec<String>,
    /// By expression.
    pub hashes: Vec<Option<Hash>>,
}

pub(super) fn link(
    builder: &Builder,
    bodies: &[Expr],
    roots: &[Expr],
) -> Result<Linked, BuildError> {
    let first_function = builder.slots.len();
    let count = first_function + bodies.len();
    let successors = |vertex: usize| {
        let item = builder.slots.get(vertex).map(|slot| &slot.item);
        let link = match item {
            Some(Item::Function(function)) => Some(first_function + function.index()),
            Some(_) => None,
            None => Some(bodies[vertex - first_function].index()),
        };
        item.into_iter().flat_map(Item::references).map(Expr::index).chain(link)
    };
    let mut linked = Linked {
        entities: Entities::default(),
        paths: vec![String::new(); bodies.len()],
        hashes: vec![None; first_function],
    };
    let roots = (first_function..count).chain(roots.iter().map(|root| root.index()));
    graph::components(count, roots, successors, |component| {
        let (exprs, members) = graph::split(component, first_function);
        if !members.is_empty() {
            let members = members.iter().map(|vertex| vertex - first_function);
            linked.name_group(builder, bodies, members, exprs);
        }
        exprs.iter().try_for_each(|&expr| {
            linked.emit(builder, expr);
            builder.check_budget(Expr(expr as u32))
        })
    })?;
    Ok(linked)
}

impl Linked {
    fn hash(&self, expr: Expr) -> Hash {
        self.hashes[expr.index()].expect("operands are hashed first")
    }

    fn emit(&mut self, builder: &Builder, expr: usize) {
        let entity: Entity = match &builder.slots[expr].item {
            Item::Node(node) => node.to_entity_with(|operand| self.hash(operand)),
            Item::Function(function) => {
                let path = self.paths[function.index()].clone();
                Node::LookupTree { path, relative: false }.to_entity()
            }
            Item::Template(template) => template.fill(&|inner| self.hash(inner)),
            Item::Entity(entity) => entity.clone(),
            Item::Hash(hash) => {
                self.hashes[expr] = Some(*hash);
                return;
            }
        };
        self.hashes[expr] = Some(entity.hash());
        builder.budget.work(8 * entity.encoded().len());
        self.entities.entry(entity.hash()).or_insert_with(|| {
            builder.budget.allocate(ENTITY_BYTES + entity.encoded().len());
            entity
        });
    }

    /// Leaves the hashes of `exprs` as they are with ordinals, for `emit` to overwrite.
    fn name_group(
        &mut self,
        builder: &Builder,
        bodies: &[Expr],
        members: impl Iterator<Item = usize>,
        exprs: &[usize],
    ) {
        let mut names = Names::default();
        let mut members: Vec<_> = members
            .map(|member| (names.distinct(&builder.functions[member].segment), member))
            .collect();
        members.sort_unstable();
        let ordinals: HashMap<_, _> =
            members.iter().enumerate().map(|(ordinal, member)| (member.1, ordinal)).collect();
        for &expr in exprs {
            self.hashes[expr] = Some(match &builder.slots[expr].item {
                Item::Function(function) => code::ordinal_hash(ordinals[&function.index()]),
                Item::Node(node) => node.to_entity_with(|operand| self.hash(operand)).hash(),
                Item::Template(template) => template.fill(&|inner| self.hash(inner)).hash(),
                Item::Entity(_) | Item::Hash(_) => unreachable!("a leaf lies on no cycle"),
            });
        }
        let named =
            members.iter().map(|(name, member)| (name.as_str(), self.hash(bodies[*member])));
        let group = code::group_hash(named);
        for (name, member) in members {
            self.paths[member] = code::join_path(group, &name);
        }
    }
}

/// Hands out names that differ, by numbering repeats.
#[derive(Default)]
pub(crate) struct Names {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Names {
    pub fn distinct(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let repeats = self.repeats.entry(wanted.to_owned()).or_insert(1);
            *repeats += 1;
            name = format!("{wanted}~{repeats}");
        }
        name
    }
}

/// `name` as one segment of a normal path.
pub(super) fn path_segment(name: &str) -> String {
    if code::is_segment(name) { name.to_owned() } else { format!("_{}", name.replace('/', "_")) }
}
