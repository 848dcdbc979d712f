//! Entities of any shape that refer to a builder's expressions, as the text form needs them.

use foldhash::HashMap;

use super::{Builder, Expr, Item};
use crate::{Data, Entity, Hash, Node};

#[derive(Debug)]
pub(super) struct Template {
    /// With a placeholder wherever an expression's hash will go.
    entity: Entity,
    holes: HashMap<Hash, Expr>,
    /// What counts towards occurrences: the operands, if the entity is an expression.
    pub operands: Vec<Expr>,
}

impl Builder {
    /// `entity`, with each placeholder in `holes` to be replaced by the hash of its expression.
    pub(crate) fn template(&mut self, entity: Entity, holes: HashMap<Hash, Expr>) -> Expr {
        let node = Node::decode(&entity).unwrap_or(Node::Malformed);
        let operand = |hash| holes.get(&hash).copied().unwrap_or_else(|| self.external(hash));
        let operands = node.operands().map(operand).collect();
        self.push(Item::Template(Box::new(Template { entity, holes, operands })))
    }
}

impl Template {
    pub fn references(&self) -> impl Iterator<Item = Expr> {
        self.holes.values().copied()
    }

    pub fn fill(&self, hash_of: &impl Fn(Expr) -> Hash) -> Entity {
        Entity::new(self.entity.type_name(), self.fill_data(self.entity.data(), hash_of))
    }

    fn fill_data(&self, data: &Data, hash_of: &impl Fn(Expr) -> Hash) -> Data {
        let fill = |inner| self.fill_data(inner, hash_of);
        match data {
            Data::Array(elements) => Data::array(elements.iter().map(fill)),
            Data::Map(entries) => Data::map(entries.iter().map(|(k, v)| (fill(k), fill(v)))),
            _ => match data.as_hash().and_then(|hash| self.holes.get(&hash)) {
                Some(&expr) => hash_of(expr).into(),
                None => data.clone(),
            },
        }
    }
}
