//! The expression nodes.
//!
//! Faults in the IR are lazy, so a node keeps whatever can be evaluated before its fault is
//! reached: a missing operand or an unknown operator is a `None` in an otherwise ordinary node.

mod decode;
mod encode;

use crate::{Arithmetic, Comparison, Data, Hash, Logic, Numeric};

/// `None` where the operand is missing, or is not a hash.
pub type Operand<R = Hash> = Option<R>;

/// One expression, which refers to its operands by `R`: hashes, or ids in a builder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node<R = Hash> {
    Literal(Data),
    LookupScope(String),
    LookupTree {
        path: String,
        relative: bool,
    },
    LookupHash {
        hash: Hash,
        path: Option<String>,
        relative: bool,
    },
    If {
        condition: Operand<R>,
        then: Operand<R>,
        otherwise: Option<Operand<R>>,
    },
    Let {
        bindings: Vec<(String, Operand<R>)>,
        body: Operand<R>,
    },
    Lambda {
        params: Vec<String>,
        body: R,
    },
    /// `args` are in key order.
    Apply {
        function: Operand<R>,
        args: Vec<(String, Operand<R>)>,
    },
    /// `args` are in key order.
    Dispatch {
        path: String,
        operation: Option<String>,
        args: Vec<(String, Operand<R>)>,
        resource: Option<Operand<R>>,
        capability: Option<Operand<R>>,
    },
    Arithmetic {
        op: Option<Arithmetic>,
        left: Operand<R>,
        right: Operand<R>,
    },
    Compare {
        op: Option<Comparison>,
        left: Operand<R>,
        right: Operand<R>,
    },
    Logic {
        op: Option<Logic>,
        left: Operand<R>,
        right: Operand<R>,
    },
    Field {
        name: String,
        entity: Operand<R>,
    },
    /// `fields` are in key order.
    Construct {
        entity_type: String,
        fields: Vec<(String, Operand<R>)>,
    },
    Index {
        array: Operand<R>,
        index: Operand<R>,
    },
    Length {
        array: Operand<R>,
    },
    Cast {
        value: Operand<R>,
        to: Option<Numeric>,
    },
    /// An expression type whose data fits none of the above.
    Malformed,
}

impl<R: Copy> Node<R> {
    /// The operands that are present, in the order that defines occurrences: as the fields are
    /// declared. A lambda's operand is its body; lookups have none.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = R> {
        let (first, named, last): (_, &[(String, Operand<R>)], _) = match self {
            Node::Literal(_)
            | Node::LookupScope(_)
            | Node::LookupTree { .. }
            | Node::LookupHash { .. }
            | Node::Malformed => (None, &[], [None; 2]),
            Node::If { condition, then, otherwise } => {
                (*condition, &[], [*then, otherwise.flatten()])
            }
            Node::Let { bindings, body } => (None, bindings, [*body, None]),
            Node::Lambda { body, .. } => (Some(*body), &[], [None; 2]),
            Node::Apply { function, args } => (*function, args, [None; 2]),
            Node::Dispatch { args, resource, capability, .. } => {
                (None, args, [resource.flatten(), capability.flatten()])
            }
            Node::Arithmetic { left, right, .. }
            | Node::Compare { left, right, .. }
            | Node::Logic { left, right, .. }
            | Node::Index { array: left, index: right } => (None, &[], [*left, *right]),
            Node::Construct { fields, .. } => (None, fields, [None; 2]),
            Node::Field { entity: only, .. }
            | Node::Length { array: only }
            | Node::Cast { value: only, .. } => (*only, &[], [None; 2]),
        };
        [first].into_iter().chain(named.iter().map(|(_, operand)| *operand)).chain(last).flatten()
    }

    /// About how many bytes of memory its names and data take.
    pub(crate) fn footprint(&self) -> usize {
        let name = |name: &String| 2 * size_of::<String>() + name.len();
        let named = |all: &[(String, _)]| all.iter().map(|each| name(&each.0)).sum::<usize>();
        match self {
            Node::Literal(data) => data.footprint(),
            Node::LookupScope(text)
            | Node::LookupTree { path: text, .. }
            | Node::LookupHash { path: Some(text), .. }
            | Node::Field { name: text, .. } => name(text),
            Node::Let { bindings: args, .. } | Node::Apply { args, .. } => named(args),
            Node::Lambda { params, .. } => params.iter().map(name).sum(),
            Node::Dispatch { path, operation, args, .. } => {
                name(path) + operation.as_ref().map_or(0, name) + named(args)
            }
            Node::Construct { entity_type, fields } => name(entity_type) + named(fields),
            _ => 0,
        }
    }
}

const LITERAL: &str = "compute/literal";
const LOOKUP_SCOPE: &str = "compute/lookup/scope";
const LOOKUP_TREE: &str = "compute/lookup/tree";
const LOOKUP_HASH: &str = "compute/lookup/hash";
const IF: &str = "compute/if";
const LET: &str = "compute/let";
const LAMBDA: &str = "compute/lambda";
const APPLY: &str = "compute/apply";
const ARITHMETIC: &str = "compute/arithmetic";
const COMPARE: &str = "compute/compare";
const LOGIC: &str = "compute/logic";
const FIELD: &str = "compute/field";
const CONSTRUCT: &str = "compute/construct";
const INDEX: &str = "compute/index";
const LENGTH: &str = "compute/length";
const CAST: &str = "compute/numeric-cast";
