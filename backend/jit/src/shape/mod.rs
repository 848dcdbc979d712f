//! Shapes: what is known of a value before the program runs.
//!
//! A shape is a set of kinds, with a shape for an array's elements and for each field of each class
//! that a record may have. Shapes may be cyclic, which is how they describe trees and lists. They
//! are sound all the way down, so code that is specialised to one never tests what it loads.
//!
//! An array whose elements have one kind is packed; see [`ribo_runtime::value::Array`].

mod domain;
mod observe;
mod widen;

use std::cell::Cell;
use std::hash::BuildHasher;
use std::ops::{BitAnd, BitOr, Sub};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use ribo_runtime::code::Constant;
use ribo_runtime::value::{Class, ClassId, Family, Kind};
use ribo_stack::recurse;

pub use self::domain::{Domain, Values};
pub use self::observe::{Walk, are_small};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape(u32);
entity_impl!(Shape, "shape");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kinds(u16);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub kinds: Kinds,
    pub element: Shape,
    /// The entities and closures, ordered by stamp. Maps and errors are not told apart.
    pub variants: Vec<Variant>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variant {
    pub stamp: u32,
    pub class: ClassId,
    pub kind: Kind,
    /// The same for the variants of one enum, and otherwise for one class.
    type_hash: u64,
    pub fields: Vec<Shape>,
}

#[derive(Clone)]
pub struct Shapes {
    nodes: PrimaryMap<Shape, Node>,
    interned: HashMap<Node, Shape>,
    /// How deeply each shape nests, leaving out the ways back in a cycle.
    heights: SecondaryMap<Shape, u32>,
    blank_variants: HashMap<ClassId, Variant>,
    joins: HashMap<(Shape, Shape), Shape>,
    inclusions: HashMap<(Shape, Shape), bool>,
    folds: HashMap<(Shape, bool), Shape>,
    /// The cyclic shapes made so far, so that equal ones can share a number.
    cyclic: Vec<Shape>,
    /// By a descriptor, and one of its types.
    described: HashMap<(Constant, usize), Shape>,
    /// How many more nodes the current join may make before it falls back to `ANY`.
    nodes_left: usize,
    /// How many pairs of shapes have been compared, which is where the time goes.
    pairs_compared: Cell<usize>,
}

const MAX_JOINED_NODES: usize = 512;
/// Each arm of a `match` makes a shape of the variants that are left, which costs their square.
const MAX_VARIANTS: usize = 512;
/// Widening takes the cube of a shape's height, so a part that is higher counts as unknown.
const MAX_HEIGHT: u32 = 32;

impl Shape {
    /// The shape of no value, as of an expression that never finishes.
    pub const NEVER: Self = Self(0);
    pub const ANY: Self = Self(1);

    /// For a kind that has no parts.
    pub const fn of(kind: Kind) -> Self {
        Self(2 + kind as u32)
    }
}

impl Default for Shapes {
    fn default() -> Self {
        let mut shapes = Self {
            nodes: PrimaryMap::new(),
            interned: HashMap::default(),
            heights: SecondaryMap::new(),
            blank_variants: HashMap::default(),
            joins: HashMap::default(),
            inclusions: HashMap::default(),
            folds: HashMap::default(),
            cyclic: Vec::new(),
            described: HashMap::default(),
            nodes_left: 0,
            pairs_compared: Cell::new(0),
        };
        shapes.make(Node::plain(Kinds::NONE));
        shapes.nodes.push(Node { kinds: Kinds::ALL, element: Shape::ANY, variants: Vec::new() });
        Kind::ALL.into_iter().for_each(|kind| _ = shapes.make(Node::plain(kind.into())));
        shapes
    }
}

impl std::ops::Index<Shape> for Shapes {
    type Output = Node;

    fn index(&self, shape: Shape) -> &Node {
        &self.nodes[shape]
    }
}

impl Shapes {
    /// `None` if it varies. The shape `NEVER` has no values, and is given the kind null.
    pub fn kind(&self, shape: Shape) -> Option<Kind> {
        if shape == Shape::NEVER { Some(Kind::Null) } else { self[shape].kinds.single() }
    }

    pub fn plain(&mut self, kinds: Kinds) -> Shape {
        self.make(Node::plain(kinds))
    }

    pub fn array(&mut self, element: Shape) -> Shape {
        self.make(Node { element: self.as_part(element), ..Node::plain(Kind::Array.into()) })
    }

    pub fn record(&mut self, class: ClassId, mut fields: Vec<Shape>) -> Shape {
        fields.iter_mut().for_each(|field| *field = self.as_part(*field));
        let variant = Variant { fields, ..self.blank_variant(class).clone() };
        self.make(Node { variants: vec![variant.clone()], ..Node::plain(variant.kind.into()) })
    }

    /// The part of `shape` that has one of `kinds`. An unknown record stays unknown.
    pub fn restrict(&mut self, shape: Shape, kinds: Kinds) -> Shape {
        let node = &self[shape];
        if node.kinds & kinds == node.kinds || (shape == Shape::ANY && kinds.meets(Kinds::CLASSED))
        {
            return shape;
        }
        let element = if kinds.has(Kind::Array) { node.element } else { Shape::NEVER };
        let variants =
            node.variants.iter().filter(|variant| kinds.has(variant.kind)).cloned().collect();
        self.make(Node { kinds: node.kinds & kinds, element, variants })
    }

    /// The records of `shape` that pass `test`.
    pub fn select(&mut self, shape: Shape, test: impl Fn(&Variant) -> bool) -> Shape {
        let variants: Vec<_> =
            self[shape].variants.iter().filter(|variant| test(variant)).cloned().collect();
        if variants.len() == self[shape].variants.len() {
            return shape;
        }
        let kinds = variants.iter().fold(Kinds::NONE, |kinds, variant| kinds | variant.kind.into());
        self.make(Node { kinds, element: Shape::NEVER, variants })
    }

    pub fn join(&mut self, a: Shape, b: Shape) -> Shape {
        self.nodes_left = MAX_JOINED_NODES;
        self.join_within(a, b, &mut HashSet::default())
    }

    pub fn join_all(&mut self, shapes: impl IntoIterator<Item = Shape>) -> Shape {
        shapes.into_iter().fold(Shape::NEVER, |joined, shape| self.join(joined, shape))
    }

    /// Whether every value of `inner` has the shape `outer`.
    pub fn includes(&mut self, outer: Shape, inner: Shape) -> bool {
        if let Some(known) =
            plainly_includes(outer, inner).or_else(|| self.inclusions.get(&(outer, inner)).copied())
        {
            return known;
        }
        let included = self.all_pairs(outer, inner, |outer, inner| {
            plainly_includes(outer, inner).or_else(|| {
                let (outer, inner) = (&self[outer], &self[inner]);
                let has_all =
                    inner.variants.iter().all(|variant| outer.variant(variant.class).is_some());
                (!has_all || outer.kinds & inner.kinds != inner.kinds).then_some(false)
            })
        });
        self.inclusions.insert((outer, inner), included);
        included
    }

    pub fn pairs_compared(&self) -> usize {
        self.pairs_compared.get()
    }

    /// The shapes as bytes that are the same in every run.
    pub fn describe(&self, shapes: &[Shape]) -> Vec<u8> {
        let mut seen: indexmap::IndexSet<Shape, foldhash::fast::RandomState> =
            [Shape::NEVER, Shape::ANY].into_iter().collect();
        let roots: Vec<_> = shapes.iter().map(|&shape| seen.insert_full(shape).0).collect();
        let mut nodes = Vec::new();
        while let Some(&shape) = seen.get_index(nodes.len()) {
            let classes: Vec<Arc<Class>> =
                self[shape].variants.iter().map(|variant| variant.class.get()).collect();
            let children: Vec<_> =
                self[shape].children().map(|child| seen.insert_full(child).0).collect();
            nodes.push((self[shape].kinds.0, classes, children));
        }
        crate::encoding::encode(&(roots, nodes))
    }

    /// Whether `judge` accepts each pair of corresponding shapes. With `None` it asks for their
    /// parts.
    fn all_pairs(&self, a: Shape, b: Shape, judge: impl Fn(Shape, Shape) -> Option<bool>) -> bool {
        let (mut seen, mut pending) = (HashSet::default(), vec![(a, b)]);
        while let Some((a, b)) = pending.pop() {
            self.pairs_compared.update(|pairs| pairs + 1);
            match judge(a, b) {
                Some(false) => return false,
                None if seen.insert((a, b)) => {
                    pending.push((self[a].element, self[b].element));
                    for variant in &self[b].variants {
                        let own =
                            self[a].variant(variant.class).into_iter().flat_map(|own| &own.fields);
                        pending.extend(own.copied().zip(variant.fields.iter().copied()));
                    }
                }
                _ => {}
            }
        }
        true
    }

    /// `a` and `b` are finished shapes; `open` holds the joins that are still being built.
    fn join_within(&mut self, a: Shape, b: Shape, open: &mut HashSet<Shape>) -> Shape {
        if let Some(&joined) = self.joins.get(&(a, b)) {
            open.remove(&joined);
            return joined;
        }
        if self.includes(a, b) {
            return a;
        }
        if self.includes(b, a) {
            return b;
        }
        if self.nodes_left == 0
            || self[a].variants.len().max(self[b].variants.len()) >= MAX_VARIANTS
        {
            return Shape::ANY;
        }
        self.nodes_left -= 1;
        let joined = self.nodes.push(Node::plain(Kinds::NONE));
        self.joins.insert((a, b), joined);
        open.insert(joined);
        let (mut node, other) = (self[a].clone(), self[b].clone());
        node.kinds = node.kinds | other.kinds;
        node.element = recurse(|| self.join_within(node.element, other.element, open));
        for variant in other.variants {
            match node.variants.binary_search_by_key(&variant.order(), Variant::order) {
                Err(index) => node.variants.insert(index, variant),
                Ok(index) => {
                    for (own, other) in node.variants[index].fields.iter_mut().zip(variant.fields) {
                        *own = recurse(|| self.join_within(*own, other, open));
                    }
                }
            }
        }
        (self.nodes[joined], self.heights[joined]) = (node.clone(), self.height(&node));
        let first = *self.interned.entry(node).or_insert(joined);
        // If nothing referred back to the new number, an older equal one can stand for it.
        let joined = if open.remove(&joined) { first } else { joined };
        self.joins.insert((a, b), joined);
        joined
    }

    fn blank_variant(&mut self, class: ClassId) -> &Variant {
        self.blank_variants.entry(class).or_insert_with(|| Variant::blank(class, &class.get()))
    }

    fn make(&mut self, node: Node) -> Shape {
        if let Some(&known) = self.interned.get(&node) {
            return known;
        }
        let shape = self.nodes.push(node.clone());
        self.heights[shape] = self.height(&node);
        self.interned.insert(node, shape);
        shape
    }

    fn height(&self, node: &Node) -> u32 {
        1 + node.children().map(|child| self.heights[child]).max().unwrap_or(0)
    }

    fn as_part(&self, shape: Shape) -> Shape {
        if self.heights[shape] < MAX_HEIGHT { shape } else { Shape::ANY }
    }
}

fn plainly_includes(outer: Shape, inner: Shape) -> Option<bool> {
    if outer == inner || outer == Shape::ANY || inner == Shape::NEVER {
        Some(true)
    } else {
        (inner == Shape::ANY || outer == Shape::NEVER).then_some(false)
    }
}

impl Node {
    fn plain(kinds: Kinds) -> Self {
        Self { kinds, element: Shape::NEVER, variants: Vec::new() }
    }

    /// Whether its values are all entities without fields.
    pub fn is_bare(&self) -> bool {
        self.kinds == Kind::Entity.into()
            && !self.variants.is_empty()
            && self.variants.iter().all(|variant| variant.fields.is_empty())
    }

    pub fn variant(&self, class: ClassId) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.class == class)
    }

    fn children(&self) -> impl Iterator<Item = Shape> {
        [self.element]
            .into_iter()
            .chain(self.variants.iter().flat_map(|variant| variant.fields.iter().copied()))
    }
}

impl Variant {
    fn blank(id: ClassId, class: &Class) -> Self {
        let type_hash = match &class.family {
            Family::Entity { type_name, tag: Some(_) } => FixedState::default().hash_one(type_name),
            _ => FixedState::default().hash_one(class),
        };
        Self { stamp: class.stamp(), class: id, kind: class.kind(), type_hash, fields: Vec::new() }
    }

    fn order(&self) -> (u32, ClassId) {
        (self.stamp, self.class)
    }
}

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << Kind::ALL.len()) - 1);
    pub const INTEGERS: Self = Self::of(&[Kind::Int, Kind::UInt]);
    pub const NUMBERS: Self = Self::of(&[Kind::Int, Kind::UInt, Kind::Float]);
    /// The kinds whose classes a shape lists.
    pub const CLASSED: Self = Self::of(&[Kind::Entity, Kind::Closure]);

    pub const fn of(kinds: &[Kind]) -> Self {
        match kinds {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u16 | Self::of(rest).0),
        }
    }

    pub fn has(self, kind: Kind) -> bool {
        self.meets(kind.into())
    }

    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub fn single(self) -> Option<Kind> {
        self.0.is_power_of_two().then(|| Kind::ALL[self.0.trailing_zeros() as usize])
    }

    pub fn iter(self) -> impl Iterator<Item = Kind> {
        Kind::ALL.into_iter().filter(move |&kind| self.has(kind))
    }
}

impl From<Kind> for Kinds {
    fn from(kind: Kind) -> Self {
        Self(1 << kind as u16)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
