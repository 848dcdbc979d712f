//! One constructor for each kind of node, and for the builtins.

use super::{BuildError, Builder, Expr, FunctionId, Item};
use crate::data::sort_by_key;
use crate::{
    Arithmetic, Builtin, Comparison, Data, Entity, Hash, Logic, Node, Numeric, Operand, key_order,
    value,
};

impl Builder {
    pub fn literal(&mut self, value: impl Into<Data>) -> Expr {
        self.add(Node::Literal(value.into()))
    }

    pub fn null(&mut self) -> Expr {
        self.literal(Data::Null)
    }

    /// `lookup/scope`.
    pub fn variable(&mut self, name: impl Into<String>) -> Expr {
        self.add(Node::LookupScope(name.into()))
    }

    pub fn lookup_tree(&mut self, path: impl Into<String>) -> Expr {
        self.add(Node::LookupTree { path: path.into(), relative: false })
    }

    /// `lookup/tree` of a path below the program's root path.
    pub fn lookup_relative(&mut self, path: impl Into<String>) -> Expr {
        self.add(Node::LookupTree { path: path.into(), relative: true })
    }

    pub fn lookup_hash(&mut self, hash: Hash, path: Option<String>, relative: bool) -> Expr {
        self.add(Node::LookupHash { hash, path, relative })
    }

    /// `lookup/tree` of the path that `function` will have.
    pub fn function(&mut self, function: FunctionId) -> Expr {
        self.push(Item::Function(function))
    }

    /// `if` without `else`, which gives null.
    pub fn if_then(&mut self, condition: Expr, then: Expr) -> Expr {
        self.add(Node::If { condition: Some(condition), then: Some(then), otherwise: None })
    }

    pub fn if_else(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let otherwise = Some(Some(otherwise));
        self.add(Node::If { condition: Some(condition), then: Some(then), otherwise })
    }

    /// `let`. Refuses to bind a cast to uint: only an operand that is itself such a cast makes an
    /// operation unsigned, so the binding would silently compute with signed numbers.
    pub fn let_in(
        &mut self,
        bindings: impl IntoIterator<Item = (impl Into<String>, Expr)>,
        body: Expr,
    ) -> Result<Expr, BuildError> {
        let bindings = named(bindings);
        let is_unsigned = |value: Expr| {
            matches!(self.node(value), Some(Node::Cast { to: Some(Numeric::UInt), .. }))
        };
        if let Some((name, _)) = bindings.iter().find(|(_, value)| value.is_some_and(is_unsigned)) {
            return Err(BuildError::UnsignedCastBound { name: name.clone() });
        }
        Ok(self.add(Node::Let { bindings, body: Some(body) }))
    }

    pub fn lambda(
        &mut self,
        params: impl IntoIterator<Item = impl Into<String>>,
        body: Expr,
    ) -> Expr {
        self.add(Node::Lambda { params: params.into_iter().map(Into::into).collect(), body })
    }

    /// Calls a closure. The arguments run in the order of its parameters.
    pub fn apply(
        &mut self,
        function: Expr,
        args: impl IntoIterator<Item = (impl Into<String>, Expr)>,
    ) -> Expr {
        self.add(Node::Apply { function: Some(function), args: keyed(args) })
    }

    /// Calls a handler. The arguments run in key order.
    pub fn dispatch(
        &mut self,
        path: impl Into<String>,
        operation: impl Into<String>,
        args: impl IntoIterator<Item = (impl Into<String>, Expr)>,
    ) -> Expr {
        let (path, operation, args) = (path.into(), Some(operation.into()), keyed(args));
        self.add(Node::Dispatch { path, operation, args, resource: None, capability: None })
    }

    /// Calls a handler on a resource, perhaps under a narrower capability.
    pub fn dispatch_on(
        &mut self,
        path: impl Into<String>,
        operation: impl Into<String>,
        args: impl IntoIterator<Item = (impl Into<String>, Expr)>,
        resource: Expr,
        capability: Option<Expr>,
    ) -> Expr {
        let (path, operation, args) = (path.into(), Some(operation.into()), keyed(args));
        let (resource, capability) = (Some(Some(resource)), capability.map(Some));
        self.add(Node::Dispatch { path, operation, args, resource, capability })
    }

    pub fn arithmetic(&mut self, op: Arithmetic, left: Expr, right: Expr) -> Expr {
        self.add(Node::Arithmetic { op: Some(op), left: Some(left), right: Some(right) })
    }

    pub fn compare(&mut self, op: Comparison, left: Expr, right: Expr) -> Expr {
        self.add(Node::Compare { op: Some(op), left: Some(left), right: Some(right) })
    }

    /// Runs both sides.
    pub fn and(&mut self, left: Expr, right: Expr) -> Expr {
        self.add(Node::Logic { op: Some(Logic::And), left: Some(left), right: Some(right) })
    }

    /// Runs both sides.
    pub fn or(&mut self, left: Expr, right: Expr) -> Expr {
        self.add(Node::Logic { op: Some(Logic::Or), left: Some(left), right: Some(right) })
    }

    pub fn not(&mut self, operand: Expr) -> Expr {
        self.add(Node::Logic { op: Some(Logic::Not), left: Some(operand), right: None })
    }

    pub fn field(&mut self, entity: Expr, name: impl Into<String>) -> Expr {
        self.add(Node::Field { name: name.into(), entity: Some(entity) })
    }

    /// The fields run in key order.
    pub fn construct(
        &mut self,
        entity_type: impl Into<String>,
        fields: impl IntoIterator<Item = (impl Into<String>, Expr)>,
    ) -> Expr {
        self.add(Node::Construct { entity_type: entity_type.into(), fields: keyed(fields) })
    }

    pub fn index(&mut self, array: Expr, index: Expr) -> Expr {
        self.add(Node::Index { array: Some(array), index: Some(index) })
    }

    pub fn length(&mut self, array: Expr) -> Expr {
        self.add(Node::Length { array: Some(array) })
    }

    pub fn cast(&mut self, value: Expr, to: Numeric) -> Expr {
        self.add(Node::Cast { value: Some(value), to: Some(to) })
    }

    /// Calls a builtin. The arguments run in key order.
    pub fn builtin(
        &mut self,
        builtin: Builtin,
        args: impl IntoIterator<Item = (impl Into<String>, Expr)>,
    ) -> Expr {
        self.dispatch(builtin.path(), Builtin::OPERATION, args)
    }

    pub fn map(&mut self, collection: Expr, function: Expr) -> Expr {
        self.builtin(Builtin::Map, [("fn", function), ("collection", collection)])
    }

    pub fn filter(&mut self, collection: Expr, function: Expr) -> Expr {
        self.builtin(Builtin::Filter, [("fn", function), ("collection", collection)])
    }

    pub fn fold(&mut self, collection: Expr, initial: Expr, function: Expr) -> Expr {
        let args = [("fn", function), ("initial", initial), ("collection", collection)];
        self.builtin(Builtin::Fold, args)
    }

    pub fn group_by(&mut self, collection: Expr, function: Expr) -> Expr {
        self.builtin(Builtin::GroupBy, [("fn", function), ("collection", collection)])
    }

    pub fn range(&mut self, count: Expr) -> Expr {
        self.builtin(Builtin::Range, [("n", count)])
    }

    pub fn concat(&mut self, collections: Expr) -> Expr {
        self.builtin(Builtin::Concat, [("collections", collections)])
    }

    pub fn assoc(&mut self, collection: Expr, index: Expr, value: Expr) -> Expr {
        let args = [("index", index), ("value", value), ("collection", collection)];
        self.builtin(Builtin::Assoc, args)
    }

    pub fn store(&mut self, path: Expr, value: Expr) -> Expr {
        self.builtin(Builtin::Store, [("path", path), ("value", value)])
    }

    /// The error value with this code.
    pub fn error(&mut self, code: &str) -> Expr {
        self.entity(value::error(code))
    }

    /// A finished entity as an operand, such as one from [`crate::value`]. Span tables count it as
    /// one node, and whatever it refers to is the caller's to add to the artifact.
    pub fn entity(&mut self, entity: Entity) -> Expr {
        self.push(Item::Entity(entity))
    }

    /// An operand that the artifact will not hold.
    pub fn external(&mut self, hash: Hash) -> Expr {
        self.push(Item::Hash(hash))
    }

    pub(crate) fn add(&mut self, node: Node<Expr>) -> Expr {
        self.push(Item::Node(node))
    }
}

type Named = Vec<(String, Operand<Expr>)>;

fn named(operands: impl IntoIterator<Item = (impl Into<String>, Expr)>) -> Named {
    operands.into_iter().map(|(name, operand)| (name.into(), Some(operand))).collect()
}

fn keyed(operands: impl IntoIterator<Item = (impl Into<String>, Expr)>) -> Named {
    let mut operands = named(operands);
    sort_by_key(&mut operands, |a, b| key_order(a, b));
    operands
}
