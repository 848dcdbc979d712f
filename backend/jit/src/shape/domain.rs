//! The shapes of values that are known by their type: future arguments, and what the converter gives.
//!
//! The types of arguments are not trusted: code for their shapes is entered only with values that fit.

use ribo_runtime::Result;
use ribo_runtime::code::Constant;
use ribo_runtime::convert::{Product, Schema, TyId, TyKind};
use ribo_runtime::value::{ClassId, Dict, Kind};

use super::{Kinds, Node, Shape, Shapes, Variant};

/// The values that each parameter of an entry may take. Its classes belong to one machine.
pub struct Domain {
    /// They refer to each other by position, and may do so in cycles.
    pub sets: Vec<Values>,
    pub parameters: Vec<usize>,
}

pub enum Values {
    Any,
    /// Of a kind that has no parts.
    Of(Kind),
    Arrays(usize),
    /// With these keys and values.
    Dicts(usize, usize),
    /// Of any of these classes, each with its fields in the class's order.
    Records(Vec<(ClassId, Vec<usize>)>),
}

impl Domain {
    /// The values of these types, as the converter builds them.
    pub fn of(schema: &Schema, types: &[TyId]) -> Self {
        Self { sets: schema.kinds().iter().map(values).collect(), parameters: types.into() }
    }
}

impl Shapes {
    /// The shape of what the converter builds for a type. `descriptor` stands for its schema.
    pub fn of_type(&mut self, descriptor: &Constant, schema: &Schema, ty: TyId) -> Result<Shape> {
        let key = (descriptor.clone(), ty);
        if let Some(&known) = self.described.get(&key) {
            return Ok(known);
        }
        let shape = self.of_domain(&Domain::of(schema, &[ty]))?[0];
        Ok(*self.described.entry(key).or_insert(shape))
    }

    pub fn of_domain(&mut self, domain: &Domain) -> Result<Vec<Shape>> {
        // Each set has its number before any is described, so that cycles need no second pass.
        let numbers = Vec::from_iter(domain.sets.iter().map(|values| match values {
            Values::Any => Shape::ANY,
            Values::Of(kind) => Shape::of(*kind),
            Values::Records(classes) if classes.is_empty() => Shape::ANY,
            _ => self.nodes.push(Node::plain(Kinds::NONE)),
        }));
        for (values, &number) in domain.sets.iter().zip(&numbers) {
            self.nodes[number] = match values {
                Values::Any | Values::Of(_) => continue,
                _ if number == Shape::ANY => continue,
                Values::Arrays(element) => {
                    Node { element: numbers[*element], ..Node::plain(Kind::Array.into()) }
                }
                Values::Dicts(keys, values) => {
                    let (keys, values) = (self.array(numbers[*keys]), self.array(numbers[*values]));
                    let dict = self.dict(Dict::class().intern()?, keys, values);
                    self[dict].clone()
                }
                Values::Records(classes) => records(classes, &numbers),
            };
        }
        // Folding gives each the form that inference would reach, which equal shapes share.
        Ok(domain.parameters.iter().map(|&set| self.fold(numbers[set], false)).collect())
    }
}

fn records(classes: &[(ClassId, Vec<usize>)], numbers: &[Shape]) -> Node {
    let mut variants = Vec::from_iter(classes.iter().map(|(class, fields)| Variant {
        fields: fields.iter().map(|&field| numbers[field]).collect(),
        ..Variant::blank(*class, &class.get())
    }));
    variants.sort_by_key(Variant::order);
    variants.dedup_by_key(|variant| variant.class);
    let kinds = variants.iter().fold(Kinds::NONE, |kinds, variant| kinds | variant.kind.into());
    Node { variants, ..Node::plain(kinds) }
}

fn values(kind: &TyKind) -> Values {
    match kind {
        TyKind::Any | TyKind::Untyped | TyKind::Opaque(_) => Values::Any,
        TyKind::Unit => Values::Of(Kind::Null),
        TyKind::Bool => Values::Of(Kind::Bool),
        TyKind::Int | TyKind::UInt => Values::Of(Kind::Int),
        TyKind::Float => Values::Of(Kind::Float),
        TyKind::Text => Values::Of(Kind::Text),
        TyKind::Array(element) => Values::Arrays(*element),
        TyKind::Dict(dict) => Values::Dicts(dict.key, dict.value),
        TyKind::Set(set) => Values::Dicts(set.item, set.unit),
        TyKind::Tuple(product) | TyKind::Struct(product) | TyKind::Payload(product) => {
            Values::Records(vec![record(product)])
        }
        TyKind::Scalar(scalar) => Values::Records(vec![record(&scalar.product)]),
        TyKind::Json(json) => Values::Records(json.variants.iter().map(record).collect()),
        TyKind::Enum(variants) => Values::Records(variants.iter().map(record).collect()),
        TyKind::Option(optional) => {
            Values::Records(vec![(optional.none, vec![]), (optional.some, vec![optional.inner])])
        }
    }
}

fn record(product: &Product) -> (ClassId, Vec<TyId>) {
    (product.class, product.fields_by_slot().map(|field| field.ty).collect())
}
