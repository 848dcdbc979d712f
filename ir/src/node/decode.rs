//! Reads a node from an entity. Unknown fields are ignored.

use super::*;
use crate::Entity;

impl Node {
    /// The node that `entity` is, or `None` if its type is not an expression's.
    pub fn decode(entity: &Entity) -> Option<Node> {
        let read: fn(Fields) -> Option<Node> = match entity.type_name() {
            LITERAL => |f| Some(Node::Literal(f.0.get("value")?.clone())),
            LOOKUP_SCOPE => |f| Some(Node::LookupScope(f.text("name")?)),
            LOOKUP_TREE => {
                |f| Some(Node::LookupTree { path: f.text("path")?, relative: f.is_relative() })
            }
            LOOKUP_HASH => |f| {
                let (hash, path) = (f.operand("hash")?, f.text("path"));
                Some(Node::LookupHash { hash, path, relative: f.is_relative() })
            },
            IF => |f| {
                let (condition, then) = (f.operand("condition"), f.operand("then"));
                Some(Node::If { condition, then, otherwise: f.optional_operand("else") })
            },
            LET => |f| {
                let bindings = f.0.get("bindings")?.elements(|binding| {
                    Some((Fields(binding).text("name")?, Fields(binding).operand("value")))
                })?;
                Some(Node::Let { bindings, body: f.operand("body") })
            },
            LAMBDA => |f| {
                let params = f.0.get("params")?.elements(Data::to_text)?;
                Some(Node::Lambda { params, body: f.operand("body")? })
            },
            APPLY => apply,
            ARITHMETIC => |f| {
                let op = f.name("op", Arithmetic::from_name);
                Some(Node::Arithmetic { op, left: f.operand("left"), right: f.operand("right") })
            },
            COMPARE => |f| {
                let op = f.name("op", Comparison::from_name);
                Some(Node::Compare { op, left: f.operand("left"), right: f.operand("right") })
            },
            LOGIC => |f| {
                let op = f.name("op", Logic::from_name);
                Some(Node::Logic { op, left: f.operand("left"), right: f.operand("right") })
            },
            FIELD => |f| Some(Node::Field { name: f.text("name")?, entity: f.operand("entity") }),
            CONSTRUCT => |f| {
                let entity_type = f.text("entity_type")?;
                Some(Node::Construct { entity_type, fields: f.named_operands("fields")? })
            },
            INDEX => |f| Some(Node::Index { array: f.operand("array"), index: f.operand("index") }),
            LENGTH => |f| Some(Node::Length { array: f.operand("array") }),
            CAST => |f| {
                let to = f.name("to_type", Numeric::from_name);
                Some(Node::Cast { value: f.operand("value"), to })
            },
            _ => return None,
        };
        Some(read(Fields(entity.data())).unwrap_or(Node::Malformed))
    }
}

fn apply(fields: Fields) -> Option<Node> {
    let args = fields.named_operands("args")?;
    match (fields.optional_operand("fn"), fields.optional("path")) {
        (Some(function), None) => Some(Node::Apply { function, args }),
        (None, Some(path)) => Some(Node::Dispatch {
            path: path.to_text()?,
            operation: fields.text("operation"),
            args,
            resource: fields.optional_operand("resource"),
            capability: fields.optional_operand("capability"),
        }),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Fields<'a>(&'a Data);

impl<'a> Fields<'a> {
    /// Writers should leave an optional field out, but a null can only mean the same.
    fn optional(self, key: &str) -> Option<&'a Data> {
        self.0.get(key).filter(|value| !matches!(value, Data::Null))
    }

    fn text(self, key: &str) -> Option<String> {
        self.0.get(key)?.to_text()
    }

    fn name<T>(self, key: &str, from_name: fn(&str) -> Option<T>) -> Option<T> {
        from_name(self.0.get(key)?.as_text()?)
    }

    fn is_relative(self) -> bool {
        matches!(self.0.get("relative"), Some(Data::Bool(true)))
    }

    fn operand(self, key: &str) -> Operand {
        self.0.get(key)?.as_hash()
    }

    fn optional_operand(self, key: &str) -> Option<Operand> {
        self.optional(key).map(Data::as_hash)
    }

    fn named_operands(self, key: &str) -> Option<Vec<(String, Operand)>> {
        self.optional(key).map_or(Some(Vec::new()), |map| map.fields(|value| Some(value.as_hash())))
    }
}
