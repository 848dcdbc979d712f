//! Widening, which makes inference terminate: a shape that keeps nesting is folded into a cycle.
//!
//! A part is folded into an enclosing shape only where the two could be one static type, so
//! `Node(Node(Leaf, 1), 2)` becomes a recursive tree while `Some(Some(1))` stays as it is. The idea
//! is that of "Type Analysis of Prolog Using Type Graphs" (Van Hentenryck, Cortesi and Le
//! Charlier).

use foldhash::HashMap;
use ribo_runtime::value::{Family, Kind};
use ribo_stack::recurse;

use super::{Kinds, Node, Shape, Shapes, Variant};

/// After so many growths at one place, parts are folded even if their types clash.
const FORCE_AFTER: u32 = 10;
const GIVE_UP_AFTER: u32 = 24;
const MAX_VISITS: usize = 4096;
/// Comparing so many pairs of shapes takes some tens of milliseconds.
const MAX_PAIRS: usize = 1 << 21;
/// Arrays have no name to show that they are recursive, so only this many nested ones are folded.
const MAX_ARRAY_NESTING: usize = 8;

/// An enum that nests deeper than this is taken for recursive, whichever its variants are.
const MAX_TYPE_NESTING: usize = 2;

struct Folding {
    /// The shapes being rebuilt, outermost first, each with its new number.
    path: Vec<(Shape, Shape)>,
    is_forced: bool,
    visits_left: usize,
    /// The count of [`Shapes::pairs_compared`] at which to give up.
    last_pair: usize,
    /// The outermost position in `path` that the part just rebuilt refers back to.
    reach: usize,
    /// The parts that were rebuilt without referring to anything around them.
    closed: HashMap<Shape, Shape>,
}

enum Retry {
    /// The shape at this position of the path must be rebuilt as this wider one.
    Wider(usize, Shape),
    TooLarge,
}

impl Shapes {
    /// A shape that includes both, where `old` has already grown `growths` times.
    pub fn widen(&mut self, old: Shape, new: Shape, growths: u32) -> Shape {
        if self.includes(old, new) {
            return old;
        }
        let joined = self.join(old, new);
        if growths > GIVE_UP_AFTER { Shape::ANY } else { self.fold(joined, growths > FORCE_AFTER) }
    }

    /// Whether the two could describe values of one static type.
    pub fn are_compatible(&self, a: Shape, b: Shape) -> bool {
        self.all_pairs(a, b, |a, b| {
            if a == b || a == Shape::NEVER || b == Shape::NEVER {
                return Some(true);
            }
            let covers = |all: &Node, some: &Node| {
                let has = |variant: &Variant| {
                    all.variants.iter().any(|own| own.type_hash == variant.type_hash)
                };
                all.kinds & some.kinds == some.kinds && some.variants.iter().all(has)
            };
            (!covers(&self[a], &self[b]) && !covers(&self[b], &self[a])).then_some(false)
        })
    }

    pub(super) fn fold(&mut self, shape: Shape, is_forced: bool) -> Shape {
        if let Some(&folded) = self.folds.get(&(shape, is_forced)) {
            return folded;
        }
        let mut folding = Folding {
            path: Vec::new(),
            is_forced,
            visits_left: MAX_VISITS,
            last_pair: self.pairs_compared() + MAX_PAIRS,
            reach: usize::MAX,
            closed: HashMap::default(),
        };
        let folded = self.rebuild(shape, &mut folding).unwrap_or(Shape::ANY);
        self.folds.insert((shape, is_forced), folded);
        folded
    }

    fn rebuild(&mut self, mut shape: Shape, folding: &mut Folding) -> Result<Shape, Retry> {
        if shape == Shape::ANY || self[shape].children().all(|child| child == Shape::NEVER) {
            return Ok(shape);
        }
        let has_time = self.pairs_compared() <= folding.last_pair;
        folding.visits_left =
            folding.visits_left.checked_sub(1).filter(|_| has_time).ok_or(Retry::TooLarge)?;
        if let Some(position) = self.enclosing(shape, folding) {
            let (outer, number) = folding.path[position];
            if !self.includes(outer, shape) {
                return Err(Retry::Wider(position, self.join(outer, shape)));
            }
            folding.reach = folding.reach.min(position);
            return Ok(number);
        }
        if let Some(&rebuilt) = folding.closed.get(&shape) {
            return Ok(rebuilt);
        }
        let (given, position, outer_reach) = (shape, folding.path.len(), folding.reach);
        let number = self.nodes.push(Node::plain(Kinds::NONE));
        let node = loop {
            folding.path.push((shape, number));
            folding.reach = usize::MAX;
            let node = recurse(|| self.rebuild_parts(shape, folding));
            folding.path.truncate(position);
            match node {
                Err(Retry::Wider(at, Shape::ANY)) if at == position => return Err(Retry::TooLarge),
                Err(Retry::Wider(at, wider)) if at == position => shape = wider,
                node => break node?,
            }
        };
        let reach = std::mem::replace(&mut folding.reach, outer_reach);
        if reach == usize::MAX {
            return Ok(*folding.closed.entry(given).or_insert(self.make(node)));
        }
        self.nodes[number] = node.clone();
        if reach < position {
            folding.reach = outer_reach.min(reach);
            return Ok(number);
        }
        Ok(*folding.closed.entry(given).or_insert(self.share_cyclic(number, node)))
    }

    fn rebuild_parts(&mut self, shape: Shape, folding: &mut Folding) -> Result<Node, Retry> {
        let mut node = self[shape].clone();
        for part in node
            .variants
            .iter_mut()
            .flat_map(|variant| &mut variant.fields)
            .chain([&mut node.element])
        {
            *part = self.rebuild(*part, folding)?;
        }
        Ok(node)
    }

    /// The position in the path of a shape that `shape` should be folded into.
    fn enclosing(&self, shape: Shape, folding: &Folding) -> Option<usize> {
        let is_array = |shape: Shape| self[shape].kinds.has(Kind::Array);
        let tower = folding.path.iter().rev().take_while(|&&(outer, _)| is_array(outer)).count();
        // All dicts have one class, so an empty one looks like any dict around it.
        let may_recur = |variant: &Variant| {
            !variant.fields.is_empty()
                && (folding.is_forced || variant.class.get().family != Family::Dict)
        };
        let nesting = || self[shape].variants.iter().filter(|variant| may_recur(variant));
        let shares_type = |outer: Shape| {
            nesting().any(|variant| {
                self[outer].variants.iter().any(|it| it.type_hash == variant.type_hash)
            })
        };
        // The variants of a syntax tree could nest in every order before any came twice.
        let is_deep = folding.path.iter().filter(|&&(outer, _)| shares_type(outer)).count()
            >= MAX_TYPE_NESTING;
        folding.path.iter().position(|&(outer, _)| {
            let shares_class =
                nesting().any(|variant| self[outer].variant(variant.class).is_some());
            let is_alike = shares_class || (is_deep && shares_type(outer));
            outer == shape
                || (is_alike && (folding.is_forced || self.are_compatible(outer, shape)))
                || (is_array(outer) && is_array(shape) && tower >= MAX_ARRAY_NESTING)
        })
    }

    fn share_cyclic(&mut self, shape: Shape, node: Node) -> Shape {
        for index in 0..self.cyclic.len() {
            let other = self.cyclic[index];
            if self.includes(shape, other) && self.includes(other, shape) {
                return other;
            }
        }
        self.cyclic.push(shape);
        self.interned.insert(node, shape);
        shape
    }
}
