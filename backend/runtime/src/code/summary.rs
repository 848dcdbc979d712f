//! A program's summary: the results of the analyses that need all of it decoded. A later run that
//! imports it decodes just the functions that it calls.

use ribo_ir::{Hash, Node, Repository};
use serde::{Deserialize, Serialize};

use super::free_names::FreeNames;
use super::nodes::Target;
use super::{Assumption, Code};
use crate::fault::Result;

/// It holds for any code with the same [`super::Setting`], while its assumptions do.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    /// The expressions at frozen paths that read nothing from their scope.
    closed: Vec<Hash>,
    constants: Vec<(Hash, bool)>,
    may_write: Option<bool>,
    nodes: usize,
    assumptions: Vec<Assumption>,
}

impl Code {
    pub fn decoded_nodes(&self) -> usize {
        self.nodes.len()
    }

    /// With those that an earlier run has decoded.
    pub fn known_nodes(&self) -> usize {
        self.decoded_nodes().max(self.summarised_nodes)
    }

    pub fn summary(&self) -> Summary {
        let fixed = self.targets.values().filter_map(|target| match target {
            Target::Fixed(_, hash) => Some(*hash),
            _ => None,
        });
        Summary {
            closed: fixed.filter(|&hash| self.is_known_closed(hash)).collect(),
            constants: self.constant_expressions.iter().map(|(&hash, &is)| (hash, is)).collect(),
            may_write: self.may_write,
            nodes: self.known_nodes(),
            assumptions: self.assumptions.iter().cloned().collect(),
        }
    }

    /// Imports a summary from a trusted source if its assumptions still hold, and tells whether
    /// they do.
    pub fn import_summary(
        &mut self,
        repository: &dyn Repository,
        summary: Summary,
    ) -> Result<bool> {
        for assumption in &summary.assumptions {
            if !assumption.holds(repository)? {
                return Ok(false);
            }
        }
        let none = FreeNames::none();
        self.free_names.extend(summary.closed.into_iter().map(|hash| (hash, none.clone())));
        self.constant_expressions.extend(summary.constants);
        self.may_write = self.may_write.or(summary.may_write);
        self.summarised_nodes = summary.nodes;
        self.assume(summary.assumptions);
        Ok(true)
    }

    /// Keeps only those that a summary has, which are what saves decoding a function's callees.
    pub(super) fn forget_free_names(&mut self) -> impl Iterator<Item = FreeNames> + use<> {
        let closed = self.summary().closed.into_iter();
        let kept = closed.map(|hash| (hash, FreeNames::none())).collect();
        std::mem::replace(&mut self.free_names, kept).into_values()
    }

    /// The parameters and the body of a closed lambda that is not decoded, and now need not be.
    pub(super) fn undecoded_lambda(
        &mut self,
        repository: &dyn Repository,
        hash: Hash,
    ) -> Result<Option<(Vec<String>, Hash)>> {
        if self.nodes.contains_key(&hash) || !self.is_known_closed(hash) {
            return Ok(None);
        }
        Ok(match repository.entity(hash)?.as_ref().and_then(Node::decode) {
            Some(Node::Lambda { params, body }) => Some((params, body)),
            _ => None,
        })
    }

    fn is_known_closed(&self, expression: Hash) -> bool {
        matches!(self.free_names.get(&expression), Some(FreeNames::Listed(names)) if names.is_empty())
    }
}
