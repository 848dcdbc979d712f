//! One call of a program as a conformance vector, with the outcome that ribo gives it.

use foldhash::HashMap;
use ribo_diagnostics::wording::quoted;
use ribo_engine::runtime::{Materialized, materialize};
use ribo_engine::vector::{Budget, Expectation, Hex, Vector};
use ribo_engine::{Fault, codes};
use ribo_ir::audit::{self, Class};
use ribo_ir::{Artifact, Builtin, DECODED_NODE_BYTES, Data, Entity, Hash, Node, key_order};

use super::Subject;
use super::entities::json_line;
use crate::data::{Arguments, ReadOptions, Schema};
use crate::evaluation::{EntryPoint, session};
use crate::{Diagnostic, Error, HEAP, Kind, Limits, Tier};

/// A bundle's steps, and depth for as many calls as a run has room for.
const BUDGET: Budget = Budget { operations: 1_000_000_000, depth: 1_000_000 };

impl Subject {
    /// A line of a vector file, and what an evaluator needs in order to run it. The `arguments` are
    /// as on a command line.
    pub fn vector(
        &self,
        arguments: &[String],
        options: &ReadOptions,
    ) -> Result<(String, Class), Error> {
        let (task, entities) = (self.task(), self.artifact.entities.values());
        // Each entity is decoded, and copied as bytes, as hexadecimal digits and for the call.
        task.budget()
            .allocate(entities.map(|it| DECODED_NODE_BYTES + 8 * it.encoded().len()).sum());
        task.budget().check()?;
        let start = self.vector_start()?;
        let path = self.entered(&start);
        let mut writer = Writer { artifact: self.artifact.clone(), constructs: HashMap::default() };
        let values = self.read(&start, arguments, options)?;
        let root = match start.entry.arguments {
            Some(_) => writer.call(start.entry.expression, &self.parameters(path)?, values),
            None => start.entry.expression,
        };

        let program = &writer.artifact.program;
        let roots = [root].into_iter().chain(program.bindings.values().copied()).collect();
        let entities = writer.artifact.reached(roots, |_| true);
        let hex = |hash: &Hash| Hex(hash.to_bytes().into());
        let mut vector = Vector {
            id: format!("{}/{}", self.title, self.items[path].name),
            entities: entities.into_iter().map(|it| Hex(it.encode())).collect(),
            root: hex(&root),
            tree: program.bindings.iter().map(|(path, hash)| (path.clone(), hex(hash))).collect(),
            scope: Hex(Data::Map(Vec::new()).encode()),
            budget: BUDGET,
            expect: None,
            steps: None,
        };
        let report = vector.run(Tier::Auto, self.call_limits()).map_err(Error::input)?;
        if matches!(&report.outcome, Expectation::Error { code } if code == codes::TIMEOUT) {
            return Err(Fault::timeout().into());
        }
        (vector.expect, vector.steps) = (Some(report.outcome), Some(report.steps));
        Ok((json_line(&vector)?, audit::audit(&writer.artifact, &[root])?[0].class()))
    }

    /// A bundle's, or the subject's where those are tighter.
    fn call_limits(&self) -> Limits {
        let (bundle, own) = (Kind::Bundle.default_limits(), self.limits);
        let memory = bundle.memory.into_iter().chain(own.memory).min();
        Limits { memory, timeout: bundle.timeout.into_iter().chain(own.timeout).min(), ..bundle }
    }

    fn vector_start(&self) -> Result<EntryPoint<'_>, Error> {
        let is_root = |start: &EntryPoint| start.entry.path.is_empty();
        let mut starts = self.starts().into_iter();
        let found = match &self.choice {
            Some(_) => starts.rfind(|start| self.is_shown(self.entered(start))),
            None => starts.find(is_root),
        };
        found.ok_or_else(|| {
            let message = match &self.choice {
                Some(name) => format!("{} has no signature to call it by", quoted(name)),
                None => "the program has no `main` to call".into(),
            };
            Diagnostic::error(message).with_help("name a `pub` function with `--fn NAME`").into()
        })
    }

    fn read(
        &self,
        start: &EntryPoint,
        arguments: &[String],
        options: &ReadOptions,
    ) -> Result<Vec<Materialized>, Error> {
        let arguments = Arguments::gather(&start.signature, arguments, self.call_limits().memory)?;
        let (runner, output) = (&mut session::runner_without_code(), &mut std::io::sink());
        let report =
            session::enter(HEAP, runner, &self.artifact, self.call_limits(), output, |_, _| {
                let values = arguments.read(&Schema::new(HEAP, &start.signature)?, options)?;
                values.iter().map(|value| Ok(materialize(value)?)).collect()
            });
        report.result
    }

    /// The standard IR has no call by position, so a vector has to know these.
    fn parameters(&self, path: &str) -> Result<Vec<String>, Error> {
        let item = &self.items[path];
        match self.node(item.hash) {
            Some(Node::Lambda { params, .. }) => Ok(params),
            _ => Err(Error::input(format!(
                "a vector can call only a lambda, which {} is not",
                quoted(&item.name)
            ))),
        }
    }
}

/// Writes values as the expressions that build them, since a stored entity cannot be navigated.
struct Writer {
    artifact: Artifact,
    /// The expression for each entity among the values.
    constructs: HashMap<Hash, Hash>,
}

impl Writer {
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
        (0..).zip(elements).fold(blank, |collection, (index, element)| {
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
        })
    }

    fn add(&mut self, node: Node) -> Hash {
        self.artifact.insert(node.to_entity())
    }
}
