//! Recovers sharing: decides which entities are written in place, and which get a `def`.
//!
//! Hash-consing makes every repeated `x + 1` one shared node, and naming all of those would hide the
//! program. So a node is named only if it is both shared and long, which keeps the text linear, or if
//! it is deep, which bounds the indentation and the recursion of printer and parser.

use std::ops::Range;

use crate::dag::{Dag, Vertex};
use crate::text::syntax::Operator;
use crate::{Checked, Entity, Hash, Logic, MAX_DATA_DEPTH, Node, Numeric, Repository, StoreError};

/// The encoded size up to which a shared expression is repeated: about five nodes.
const MAX_REPEATED_BYTES: usize = 400;
const MAX_HEIGHT: usize = 200;

pub(super) struct Sharing {
    pub dag: Dag,
    pub entries: Vec<Entry>,
    /// What nothing refers to, and only a `def` can show.
    pub unreferenced: Vec<usize>,
}

pub(super) struct Entry {
    /// Whether it is written with a node's own syntax, rather than as a raw entity or a hash.
    pub is_plain: bool,
    pub needs_definition: bool,
    /// The number of occurrences that it expands to.
    pub size: u64,
    /// Set if it is written with the operator of this operation.
    pub checked: Option<Checked>,
    /// The edges that the text shows. Raw data shows its operands through further edges, and a
    /// checked operator stands for its fixed expression.
    shown: Range<usize>,
}

impl Sharing {
    /// `roots` lists a hash once for each item that shows it; `others` are shown in any case.
    pub fn new(
        repository: &dyn Repository,
        roots: &[Hash],
        others: &[Hash],
    ) -> Result<Sharing, StoreError> {
        let dag =
            Dag::load(repository, roots.iter().chain(others).copied(), |entity, node, targets| {
                let is_leaf = matches!(node, Some(Node::Literal(_) | Node::LookupHash { .. }));
                if is_leaf || !is_plain(entity, node) {
                    entity.data().visit_hashes(&mut |hash| targets.push(hash));
                }
            })?;
        let mut sharing =
            Sharing { entries: Vec::with_capacity(dag.len()), unreferenced: Vec::new(), dag };
        let mut uses = vec![0usize; sharing.dag.len()];
        roots.iter().for_each(|&root| uses[sharing.dag.index(root)] += 1);
        for (_, vertex) in sharing.dag.vertices() {
            let count = vertex.node.iter().flat_map(Node::operands).count();
            let sizes = vertex.edges[..count].iter().map(|&operand| sharing.entries[operand].size);
            let size = sizes.fold(1, u64::saturating_add);
            // Only raw data adds edges to those of a node that has operands.
            let is_plain = match (&vertex.entity, count) {
                (Some(entity), 0) => is_plain(entity, vertex.node.as_ref()),
                _ => count > 0 && vertex.edges.len() == count,
            };
            let first = if is_plain { 0 } else { count };
            vertex.edges[first..].iter().for_each(|&inner| uses[inner] += 1);
            let checked = sharing.checked(vertex).filter(|_| is_plain);
            let shown = first..vertex.edges.len() - usize::from(checked.is_some());
            sharing.entries.push(Entry { is_plain, needs_definition: false, size, checked, shown });
        }

        // The length and height of each expression as it stands where it is used.
        let mut extents: Vec<(usize, usize)> = Vec::with_capacity(uses.len());
        for (index, vertex) in sharing.dag.vertices() {
            let (mut length, own_height) = own_extent(vertex, sharing.entries[index].is_plain);
            let mut height = own_height;
            for &inner in sharing.shown(index) {
                length = length.saturating_add(extents[inner].0);
                height = height.max(own_height + extents[inner].1);
            }
            let is_named = uses[index] == 0
                || (uses[index] > 1 && length > MAX_REPEATED_BYTES)
                || height > MAX_HEIGHT;
            sharing.entries[index].needs_definition = is_named;
            sharing.unreferenced.extend((uses[index] == 0).then_some(index));
            extents.push(if is_named { (0, 0) } else { (length, height) });
        }
        Ok(sharing)
    }

    /// The entities that the text of `index` refers to.
    pub fn shown(&self, index: usize) -> &[usize] {
        &self.dag[index].edges[self.entries[index].shown.clone()]
    }

    /// An operand that is a cast to uint would read back as the mark of an unsigned operator.
    fn checked(&self, vertex: &Vertex) -> Option<Checked> {
        let (op, _) = Checked::recognise(vertex.node.as_ref()?)?;
        let is_cast = |&operand: &usize| {
            matches!(self.dag[operand].node, Some(Node::Cast { to: Some(Numeric::UInt), .. }))
        };
        (!vertex.edges[..2].iter().any(is_cast)).then_some(op)
    }

    /// What the text of `index` refers to, each with its occurrence if it is an operand and `index`
    /// is at `occurrence`.
    pub fn operands_at(
        &self,
        index: usize,
        occurrence: Option<u64>,
    ) -> impl Iterator<Item = (usize, Option<u64>)> {
        let is_parent = self.entries[index].is_plain && self.entries[index].size > 1;
        let mut next = occurrence.filter(|_| is_parent).map(|own| own.saturating_add(1));
        self.shown(index).iter().map(move |&inner| {
            let after = next.map(|first| first.saturating_add(self.entries[inner].size));
            (inner, std::mem::replace(&mut next, after))
        })
    }
}

/// An entity's length and height, without what it refers to.
fn own_extent(vertex: &Vertex, is_plain: bool) -> (usize, usize) {
    const SHALLOW: usize = 8;
    let Some(entity) = &vertex.entity else { return (Hash::ENCODED_LENGTH, 1) };
    let has_data = !is_plain || matches!(vertex.node, Some(Node::Literal(_)));
    let height = match has_data && !vertex.edges.is_empty() {
        false => 1,
        true if entity.data().is_deeper_than(SHALLOW) => MAX_DATA_DEPTH,
        true => SHALLOW,
    };
    (entity.encoded().len(), height)
}

/// Whether the node's own syntax says all that its entity does.
fn is_plain(entity: &Entity, node: Option<&Node>) -> bool {
    let Some(node) = node else { return false };
    let operands = match node {
        Node::Literal(_)
        | Node::LookupScope(_)
        | Node::LookupTree { .. }
        | Node::LookupHash { .. } => 0,
        Node::Lambda { .. }
        | Node::Field { .. }
        | Node::Length { .. }
        | Node::Cast { to: Some(_), .. }
        | Node::Logic { op: Some(Logic::Not), right: None, .. } => 1,
        Node::Index { .. } => 2,
        Node::If { otherwise, .. } => 2 + otherwise.iter().len(),
        Node::Let { bindings: named, .. } | Node::Apply { args: named, .. } => 1 + named.len(),
        Node::Construct { fields, .. } => fields.len(),
        Node::Dispatch { resource: None, capability: Some(_), .. } => return false,
        Node::Dispatch { operation: Some(_), args, resource, capability, .. } => {
            args.len() + resource.iter().len() + capability.iter().len()
        }
        _ if Operator::of(node).is_some() => 2,
        _ => return false,
    };
    node.operands().count() == operands && node.to_entity() == *entity
}
