//! A call of a program as one expression, which any evaluator of the IR can run.

use foldhash::HashMap;
use ribo_engine::Limits;
use ribo_engine::runtime::{Materialized, materialize};
use ribo_ir::program::Signature;
use ribo_ir::{Artifact, Builtin, Data, Entity, Hash, Node, Repository, key_order};

use super::{EntryPoint, session};
use crate::data::{Arguments, ReadOptions, Schema};
use crate::{Error, HEAP};

/// The name of an array while it is filled.
const ARRAY: &str = "$array";

impl EntryPoint<'_> {
    /// Adds to `artifact` the call with `arguments`, which are as on a command line.
    pub fn applied(
        &self,
        artifact: &mut Artifact,
        arguments: &[String],
        options: &ReadOptions,
        limits: Limits,
    ) -> Result<Hash, Error> {
        let values = read(&self.signature, arguments, options, limits)?;
        if self.entry.arguments.is_none() {
            return Ok(self.entry.expression);
        }
        let parameters = parameters(artifact, self.entry.expression).ok_or_else(|| {
            Error::input("other evaluators can be given only a call of a lambda, which this is not")
        })?;
        let mut writer = Writer { artifact, constructs: HashMap::default() };
        Ok(writer.call(self.entry.expression, &parameters, values))
    }
}

fn read(
    signature: &Signature,
    arguments: &[String],
    options: &ReadOptions,
    limits: Limits,
) -> Result<Vec<Materialized>, Error> {
    let arguments = Arguments::gather(signature, arguments, limits.memory)?;
    let (runner, output) = (&mut session::runner_without_code(), &mut std::io::sink());
    let nothing = &ribo_ir::MemoryRepository::default();
    let report = session::enter(HEAP, runner, nothing, limits, output, |_, _| {
        let values = arguments.read(&Schema::new(HEAP, signature)?, options)?;
        values.iter().map(|value| Ok(materialize(value)?)).collect()
    });
    report.result
}

/// The standard IR has no call by position, so the caller has to know these.
fn parameters(artifact: &Artifact, mut function: Hash) -> Option<Vec<String>> {
    // More lookups than there are paths would go round in a circle.
    for _ in 0..=artifact.program.bindings.len() {
        match Node::decode(artifact.entities.get(&function)?)? {
            Node::Lambda { params, .. } => return Some(params),
            Node::LookupTree { path, .. } => function = artifact.binding(&path).ok()??,
            _ => break,
        }
    }
    None
}

/// Writes values as the expressions that build them, since a stored entity cannot be navigated.
struct Writer<'a> {
    artifact: &'a mut Artifact,
    /// The expression for each entity among the values.
    constructs: HashMap<Hash, Hash>,
}

impl Writer<'_> {
    fn call(&mut self, function: Hash, parameters: &[String], values: Vec<Materialized>) -> Hash {
        let mut args = Vec::new();
        for (name, Materialized { root, entities }) in parameters.iter().zip(values) {
            entities.iter().for_each(|entity| self.construct(entity));
            args.push((name.clone(), Some(self.expression(&root.into()))));
        }
        args.sort_by(|a, b| key_order(&a.0, &b.0));
        args.dedup_by(|a, b| a.0 == b.0);
        self.add(Node::Apply { function: Some(function), args })
    }

    fn construct(&mut self, entity: &Entity) {
        let fields = entity.data().as_map().into_iter().flatten();
        let fields = fields.filter_map(|(name, value)| {
            Some((name.as_text()?.into(), Some(self.expression(value))))
        });
        let node =
            Node::Construct { entity_type: entity.type_name().into(), fields: fields.collect() };
        let construct = self.add(node);
        self.constructs.insert(entity.hash(), construct);
    }

    fn expression(&mut self, data: &Data) -> Hash {
        if let Some(&construct) = data.as_hash().and_then(|hash| self.constructs.get(&hash)) {
            return construct;
        }
        let mut has_entities = false;
        data.visit_hashes(&mut |_| has_entities = true);
        let Some(elements) = data.as_array().filter(|_| has_entities) else {
            return self.add(Node::Literal(data.clone()));
        };
        let blank = self.add(Node::Literal(Data::Array(vec![Data::Null; elements.len()])));
        // Each element has a binding of its own, since nested calls would take a level of depth each.
        let collection = self.add(Node::LookupScope(ARRAY.into()));
        let steps = (0..).zip(elements).map(|(index, element)| {
            let (index, value) =
                (self.add(Node::Literal(Data::Int(index))), self.expression(element));
            let args = [("index", index), ("value", value), ("collection", collection)];
            self.add(Node::Dispatch {
                path: Builtin::Assoc.path(),
                operation: Some(Builtin::OPERATION.into()),
                args: args.map(|(name, operand)| (name.into(), Some(operand))).into(),
                resource: None,
                capability: None,
            })
        });
        let bindings =
            [blank].into_iter().chain(steps).map(|it| (ARRAY.into(), Some(it))).collect();
        self.add(Node::Let { bindings, body: Some(collection) })
    }

    fn add(&mut self, node: Node) -> Hash {
        self.artifact.insert(node.to_entity())
    }
}
