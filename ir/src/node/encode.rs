//! Writes a node as an entity, straight to its bytes.

use super::*;
use crate::cbor::Encoder;
use crate::{Entity, key_order};

impl Node {
    /// The plainest entity that decodes to this node.
    pub fn to_entity(&self) -> Entity {
        self.to_entity_with(|hash| hash)
    }
}

impl<R: Copy> Node<R> {
    /// Like [`Node::to_entity`], with each operand's hash given by `hash_of`.
    pub(crate) fn to_entity_with(&self, hash_of: impl Fn(R) -> Hash) -> Entity {
        use Field::{Absent, Bindings, Named, Names, Text};
        let required = |operand: &Operand<R>| operand.map_or(Absent, |id| Field::Hash(hash_of(id)));
        // Left out, a faulty optional operand would stop being a fault.
        let faulty = |operand: &Operand<R>| match operand {
            None => Field::Bool(false),
            present => required(present),
        };
        let optional = |operand: &Option<Operand<R>>| operand.as_ref().map_or(Absent, faulty);
        let flag = |set: &bool| if *set { Field::Bool(true) } else { Absent };
        let write = |type_name, fields: &[(&str, Field<R>)]| {
            Entity::written(type_name, |encoder| write_map(encoder, fields, &hash_of))
        };
        let binary = |type_name, op: Option<&'static str>, left, right| {
            let op = op.map_or(Absent, Text);
            write(type_name, &[("op", op), ("left", required(left)), ("right", required(right))])
        };
        match self {
            Node::Literal(value) if value.is_deeper_than(crate::MAX_DATA_DEPTH - 1) => {
                Entity::new(LITERAL, Data::map([("value", value.clone())]))
            }
            Node::Literal(value) => write(LITERAL, &[("value", Field::Data(value))]),
            Node::LookupScope(name) => write(LOOKUP_SCOPE, &[("name", Text(name))]),
            Node::LookupTree { path, relative } => {
                write(LOOKUP_TREE, &[("path", Text(path)), ("relative", flag(relative))])
            }
            Node::LookupHash { hash, path, relative } => write(
                LOOKUP_HASH,
                &[
                    ("hash", Field::Hash(*hash)),
                    ("path", path.as_deref().map_or(Absent, Text)),
                    ("relative", flag(relative)),
                ],
            ),
            Node::If { condition, then, otherwise } => write(
                IF,
                &[
                    ("else", optional(otherwise)),
                    ("then", required(then)),
                    ("condition", required(condition)),
                ],
            ),
            Node::Let { bindings, body } => {
                write(LET, &[("body", required(body)), ("bindings", Bindings(bindings))])
            }
            Node::Lambda { params, body } => {
                write(LAMBDA, &[("body", Field::Hash(hash_of(*body))), ("params", Names(params))])
            }
            Node::Apply { function, args } => {
                write(APPLY, &[("fn", faulty(function)), ("args", Named(args))])
            }
            Node::Dispatch { path, operation, args, resource, capability } => write(
                APPLY,
                &[
                    ("args", Named(args)),
                    ("path", Text(path)),
                    ("resource", optional(resource)),
                    ("operation", operation.as_deref().map_or(Absent, Text)),
                    ("capability", optional(capability)),
                ],
            ),
            Node::Arithmetic { op, left, right } => {
                binary(ARITHMETIC, op.map(Arithmetic::name), left, right)
            }
            Node::Compare { op, left, right } => {
                binary(COMPARE, op.map(Comparison::name), left, right)
            }
            Node::Logic { op, left, right } => binary(LOGIC, op.map(Logic::name), left, right),
            Node::Field { name, entity } => {
                write(FIELD, &[("name", Text(name)), ("entity", required(entity))])
            }
            Node::Construct { entity_type, fields } => {
                write(CONSTRUCT, &[("fields", Named(fields)), ("entity_type", Text(entity_type))])
            }
            Node::Index { array, index } => {
                write(INDEX, &[("array", required(array)), ("index", required(index))])
            }
            Node::Length { array } => write(LENGTH, &[("array", required(array))]),
            Node::Cast { value, to } => {
                let to = to.map_or(Absent, |to| Text(to.name()));
                write(CAST, &[("value", required(value)), ("to_type", to)])
            }
            Node::Malformed => write(LITERAL, &[]),
        }
    }
}

enum Field<'a, R> {
    Absent,
    Bool(bool),
    Text(&'a str),
    Hash(Hash),
    Data(&'a Data),
    Names(&'a [String]),
    Named(&'a [(String, Operand<R>)]),
    Bindings(&'a [(String, Operand<R>)]),
}

fn write_map<R: Copy>(
    encoder: &mut Encoder,
    fields: &[(&str, Field<R>)],
    hash_of: &impl Fn(R) -> Hash,
) {
    debug_assert!(fields.is_sorted_by(|a, b| key_order(a.0, b.0).is_lt()));
    let write_operand = |encoder: &mut Encoder, operand: &Operand<R>| match operand {
        Some(id) => encoder.byte_string(&hash_of(*id).to_bytes()),
        None => encoder.data(&Data::Null),
    };
    let present = || fields.iter().filter(|(_, field)| !matches!(field, Field::Absent));
    encoder.map(present().count());
    for (key, field) in present() {
        encoder.text(key);
        match field {
            Field::Absent => {}
            Field::Bool(truth) => encoder.data(&Data::Bool(*truth)),
            Field::Text(text) => encoder.text(text),
            Field::Hash(hash) => encoder.byte_string(&hash.to_bytes()),
            Field::Data(data) => encoder.data(data),
            Field::Names(names) => {
                encoder.array(names.len());
                names.iter().for_each(|name| encoder.text(name));
            }
            Field::Named(operands) => {
                let mut sorted: Vec<_> = operands.iter().map(|(name, id)| (name, id)).collect();
                crate::data::sort_by_key(&mut sorted, |a, b| key_order(a, b));
                encoder.map(sorted.len());
                for (name, operand) in sorted {
                    encoder.text(name);
                    write_operand(encoder, operand);
                }
            }
            Field::Bindings(bindings) => {
                encoder.array(bindings.len());
                for (name, operand) in *bindings {
                    encoder.map(2);
                    encoder.text("name");
                    encoder.text(name);
                    encoder.text("value");
                    write_operand(encoder, operand);
                }
            }
        }
    }
}
