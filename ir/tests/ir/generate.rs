//! Random data, and random graphs of entities, well formed or not.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use ribo_ir::{
    Arithmetic, Artifact, Builtin, Comparison, Data, Entity, Hash, Logic, Node, Numeric, Program,
};

pub fn name() -> impl Strategy<Value = String> {
    let awkward =
        &["x", "$0", "$1", "0", "007", "1e5", "", "if", "in", "on", "at", "ref", "a`\\\"b"];
    prop_oneof![4 => select(awkward).prop_map(String::from), 1 => any::<String>()]
}

pub fn data() -> impl Strategy<Value = Data> {
    let scalar = prop_oneof![
        Just(Data::Null),
        any::<bool>().prop_map(Data::from),
        (any::<i64>(), 0..64).prop_map(|(bits, shift)| Data::from(bits >> shift)),
        any::<u64>().prop_map(Data::from),
        any::<u64>().prop_map(|bits| f64::from_bits(bits).into()),
        select(&[0.0, -0.0, 1.5, 1e21, f64::NAN, f64::NEG_INFINITY]).prop_map(Data::from),
        name().prop_map(Data::from),
        vec(any::<u8>(), 0..4).prop_map(Data::Bytes),
    ];
    scalar.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Data::Array),
            vec((inner.clone(), inner), 0..4).prop_map(Data::map),
        ]
    })
}

/// The choices that make one entity out of earlier ones.
#[derive(Clone, Debug)]
pub struct Recipe {
    kind: u8,
    /// Picks operators, flags and flaws.
    bits: u32,
    operands: [Index; 4],
    names: Vec<String>,
    data: Data,
}

pub fn recipe() -> impl Strategy<Value = Recipe> {
    (0..19u8, any::<u32>(), any::<[Index; 4]>(), vec(name(), 3), data()).prop_map(
        |(kind, bits, operands, names, data)| Recipe { kind, bits, operands, names, data },
    )
}

impl Recipe {
    fn flag(&self, bit: u32) -> bool {
        self.bits >> bit & 1 == 1
    }

    fn pick<T: Copy>(&self, from: &[T]) -> Option<T> {
        from.get(self.bits as usize % (from.len() + 1)).copied()
    }

    pub fn node(&self, earlier: &[Hash]) -> Node {
        let hash = |n: usize| *self.operands[n].get(&earlier[earlier.len().saturating_sub(6)..]);
        let operand = |n: usize| (self.bits >> 8 & 31 != n as u32).then(|| hash(n));
        let name = |n: usize| self.names[n].clone();
        let count = self.bits as usize >> 16 & 3;
        let named = || (0..count).map(|n| (name(n), operand(n))).collect::<Vec<_>>();
        let keyed = || {
            let mut keyed = named();
            keyed.sort_by(|a, b| ribo_ir::key_order(&a.0, &b.0));
            keyed.dedup_by(|a, b| a.0 == b.0);
            keyed
        };
        let (left, right, relative) = (operand(0), operand(1), self.flag(4));
        match self.kind {
            0 => Node::LookupScope(name(0)),
            1 => Node::LookupTree { path: name(0), relative },
            2 => Node::LookupHash { hash: hash(0), path: self.flag(5).then(|| name(0)), relative },
            3 => Node::If { condition: left, then: right, otherwise: relative.then(|| operand(2)) },
            4 => Node::Let { bindings: named(), body: operand(3) },
            5 => Node::Lambda { params: self.names[..count].to_vec(), body: hash(0) },
            6 => Node::Apply { function: operand(3), args: keyed() },
            7 => Node::Dispatch {
                path: self.pick(&Builtin::ALL[..2]).map_or(name(0), Builtin::path),
                operation: self.pick(&["eval", "eval", "run"]).map(String::from),
                args: keyed(),
                resource: self.flag(5).then_some(left),
                capability: self.flag(6).then_some(right),
            },
            8 | 9 => Node::Arithmetic { op: self.pick(Arithmetic::ALL), left, right },
            10 => Node::Compare { op: self.pick(Comparison::ALL), left, right },
            11 => {
                Node::Logic { op: self.pick(Logic::ALL), left, right: right.filter(|_| relative) }
            }
            12 => Node::Field { name: name(0), entity: left },
            13 => Node::Construct { entity_type: name(0), fields: keyed() },
            14 => Node::Index { array: left, index: right },
            15 => Node::Length { array: left },
            16 => Node::Cast { value: left, to: self.pick(Numeric::ALL) },
            17 => Node::Literal(Data::array([hash(0).into(), self.data.clone()])),
            _ => Node::Literal(self.data.clone()),
        }
    }

    fn entity(&self, earlier: &[Hash]) -> Entity {
        let plain = self.node(earlier).to_entity();
        let fields = plain.data().as_map().unwrap().to_vec();
        let extra = (self.data.clone(), Data::from(*self.operands[3].get(earlier)));
        match self.bits >> 24 & 31 {
            0 => Entity::new(plain.type_name(), Data::map(fields.into_iter().chain([extra]))),
            1 => Entity::new(plain.type_name(), self.data.clone()),
            2 => Entity::new(&self.names[0], Data::map([(extra.1, extra.0)])),
            _ => plain,
        }
    }
}

pub fn dangling() -> Hash {
    Hash::of(b"nothing has this hash")
}

pub fn artifact() -> impl Strategy<Value = Artifact> {
    (vec(recipe(), 1..30), vec(any::<Index>(), 0..3)).prop_map(|(recipes, bound)| {
        let mut artifact = Artifact::new(Program::new(dangling()), []);
        let mut hashes = vec![dangling()];
        for recipe in recipes {
            artifact.program.root = artifact.insert(recipe.entity(&hashes));
            hashes.push(artifact.program.root);
        }
        let bound = bound.iter().enumerate().map(|(n, at)| (format!("app/{n}"), *at.get(&hashes)));
        artifact.program.bindings.extend(bound);
        artifact
    })
}
