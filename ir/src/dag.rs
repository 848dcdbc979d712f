//! The expressions that some roots reach through operands, each loaded and decoded once.

use indexmap::IndexMap;

use crate::{Entity, Hash, Node, Repository, StoreError};

/// About how many bytes a walk over entities takes for each: its decoded data, and its node.
pub const DECODED_NODE_BYTES: usize = 1024;

/// Vertices are numbered so that operands come before the nodes that use them.
pub(crate) struct Dag(IndexMap<Hash, Vertex, foldhash::fast::RandomState>);

pub(crate) struct Vertex {
    /// `None` for a dangling hash.
    pub entity: Option<Entity>,
    /// `None` for anything but an expression.
    pub node: Option<Node>,
    /// The operands, then any further references.
    pub edges: Vec<usize>,
}

impl Dag {
    /// `further` adds the hashes, other than operands, to follow from an entity.
    pub fn load(
        repository: &dyn Repository,
        roots: impl IntoIterator<Item = Hash>,
        further: impl Fn(&Entity, Option<&Node>, &mut Vec<Hash>),
    ) -> Result<Dag, StoreError> {
        let mut dag = Dag(IndexMap::default());
        let mut roots = roots.into_iter();
        let mut path: Vec<(Hash, Vertex, Vec<Hash>)> = Vec::new();
        loop {
            let next = match path.last() {
                Some((_, vertex, targets)) => targets.get(vertex.edges.len()).copied(),
                None => roots.next(),
            };
            let Some(hash) = next else {
                let Some((hash, vertex, _)) = path.pop() else { return Ok(dag) };
                dag.0.insert(hash, vertex);
                continue;
            };
            if let Some(loaded) = dag.0.get_index_of(&hash) {
                if let Some((_, parent, _)) = path.last_mut() {
                    parent.edges.push(loaded);
                }
                continue;
            }
            let entity = repository.entity(hash)?;
            let node = entity.as_ref().and_then(Node::decode);
            let mut targets: Vec<_> = node.iter().flat_map(Node::operands).collect();
            if let Some(entity) = &entity {
                further(entity, node.as_ref(), &mut targets);
            }
            let edges = Vec::with_capacity(targets.len());
            path.push((hash, Vertex { entity, node, edges }, targets));
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The number of a vertex that was loaded.
    pub fn index(&self, hash: Hash) -> usize {
        self.0.get_index_of(&hash).expect("roots and all that they refer to are loaded")
    }

    pub fn hash(&self, index: usize) -> Hash {
        *self.0.get_index(index).expect("the index is this graph's").0
    }

    pub fn vertices(&self) -> impl DoubleEndedIterator<Item = (usize, &Vertex)> {
        self.0.values().enumerate()
    }
}

impl std::ops::Index<usize> for Dag {
    type Output = Vertex;

    fn index(&self, index: usize) -> &Vertex {
        &self.0[index]
    }
}

impl Vertex {
    /// The node, if it says all that the entity does.
    pub fn exact_node(&self) -> Option<&Node> {
        self.node.as_ref().filter(|node| Some(node.to_entity()) == self.entity)
    }

    /// The path that this looks up, if it is an absolute `lookup/tree`.
    pub fn looked_up_path(&self) -> Option<&str> {
        match &self.node {
            Some(Node::LookupTree { path, relative: false }) => Some(path),
            _ => None,
        }
    }
}
