//! The shapes of future arguments, from what a host declares that they will be.
//!
//! Nothing here is trusted: code for these shapes is entered only with values that fit them.

use ribo_runtime::Result;
use ribo_runtime::value::Dict;
use ribo_runtime::value::{ClassId, Kind};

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

impl Shapes {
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
