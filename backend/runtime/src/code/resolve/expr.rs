//! The occurrences of nodes, each with its site, and those of their operands.

use std::rc::Rc;

use ribo_ir::{Hash, Node, Numeric};

use super::Resolver;
use crate::code::nodes::{Content, Loaded};
use crate::fault::{Result, Site};
use crate::limits;

/// One occurrence of a node.
#[derive(Clone)]
pub(super) struct Expr {
    pub(super) node: Rc<Loaded>,
    pub(super) site: Site,
}

impl Expr {
    pub(super) fn node(&self) -> Option<&Node> {
        if let Content::Node(node) = &self.node.content { Some(node) } else { None }
    }

    pub(super) fn text_literal(&self) -> Option<&str> {
        if let Some(Node::Literal(data)) = self.node() { data.as_text() } else { None }
    }

    pub(super) fn is_uint_cast(&self) -> bool {
        matches!(self.node(), Some(Node::Cast { to: Some(Numeric::UInt), .. }))
    }
}

/// The operands of a node, taken in the order of [`Node::operands`].
pub(super) struct Operands(pub(super) std::vec::IntoIter<Expr>);

/// A named operand, which a malformed node may lack.
pub(super) type Argument<'n> = (&'n str, Option<Expr>);

/// A node with a longer encoding than this is charged again at each expansion.
const LARGE_BYTES: usize = 2048;

impl Operands {
    pub(super) fn next(&mut self, operand: Option<Hash>) -> Option<Expr> {
        operand.and_then(|_| self.0.next())
    }

    pub(super) fn named<'n>(
        &mut self,
        operands: &'n [(String, Option<Hash>)],
    ) -> Vec<Argument<'n>> {
        operands.iter().map(|(name, operand)| (name.as_str(), self.next(*operand))).collect()
    }
}

impl Resolver<'_> {
    pub(super) fn operands(&mut self, expr: &Expr) -> Result<Operands> {
        let mut occurrence = expr.site.occurrence.saturating_add(1);
        let mut operands = Vec::new();
        self.account_for(expr)?;
        for hash in expr.node().into_iter().flat_map(Node::operands) {
            let node = self.code.load(self.repository, hash)?;
            let site = Site { path: expr.site.path.clone(), occurrence };
            occurrence = occurrence.saturating_add(node.size);
            operands.push(Expr { node, site });
        }
        Ok(Operands(operands.into_iter()))
    }

    /// A node is charged once as it is loaded. That covers neither the copies of a very large one
    /// nor the captures of many closures, which grow with the product of two sizes.
    fn account_for(&mut self, expr: &Expr) -> Result<()> {
        let copied = match (expr.node(), expr.node.bytes) {
            (_, ..LARGE_BYTES) => 0,
            (Some(Node::Literal(data)), bytes) if data.as_text().is_none() => {
                return limits::work(bytes);
            }
            (_, bytes) => bytes,
        };
        match copied + self.out.take_wide_bytes() {
            0 => Ok(()),
            bytes => limits::charge_code(bytes).and_then(|()| limits::work(bytes)),
        }
    }
}
