//! Putting a program into a peer's tree, having it evaluated, and fetching the result.

use std::collections::BTreeSet;

use ribo_ir::capability::TREE;
use ribo_ir::{Artifact, CODE, COMPUTE, Data, Entities, Entity, Hash, value};

use crate::connection::{Request, Response};
use crate::{Connection, Error, wire};

const CONTENT: &str = "system/content";
/// How many parts of a result are asked for at once.
const BATCH: usize = 256;
/// About what an entity takes in memory, besides its data and its encoding.
const ENTITY_BYTES: usize = 256;

/// What a peer says that it holds at a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Held {
    Hash(Hash),
    Nothing,
    /// This identity may not read the path.
    Hidden,
}

impl Connection {
    /// Puts the root of `artifact`, and its bindings, with all that they refer to, unless the peer
    /// has them.
    ///
    /// A peer need resolve only the hashes that its tree binds, so each entity is bound too.
    pub fn put(&mut self, artifact: &Artifact) -> Result<(), Error> {
        let bindings = &artifact.program.bindings;
        let roots = [artifact.program.root].into_iter().chain(bindings.values().copied());
        let nodes = artifact.reached(roots.collect(), |_| true).into_iter();
        let functions = bindings
            .iter()
            .filter_map(|(path, it)| Some((path.clone(), artifact.entities.get(it)?)));
        let all = Vec::from_iter(nodes.map(|it| (path_of(it.hash()), it)).chain(functions));
        let held = self.bindings(all.iter().map(|(path, _)| path.as_str()))?;
        let lacking = all.iter().zip(held).filter(|((_, it), held)| *held != Held::Hash(it.hash()));
        let puts = Vec::from_iter(lacking.map(|((path, entity), _)| put(path, entity)));
        self.exchange(&puts, |request, response| response.to(request).map(drop)).map(drop)
    }

    pub fn bindings<'a>(
        &mut self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<Held>, Error> {
        let gets = Vec::from_iter(paths.into_iter().map(|path| get(path, "hash")));
        self.exchange(&gets, |_, response| Ok(held(&response)))
    }

    /// Evaluates an expression that has been [put](Connection::put). A primitive comes back as a
    /// `compute/result`, and a failure as a `compute/error`.
    pub fn eval(&mut self, expression: Hash, budget: Option<u64>) -> Result<Entity, Error> {
        let params =
            Entity::new(value::PRIMITIVE, Data::record([("budget", budget.map(Data::from))]));
        let request = Request::new(COMPUTE, "eval", Some(path_of(expression)), params);
        Ok(self.require(Request { budget, ..request })?.result)
    }

    /// The entities that are nested in `result`, which holds them as hashes. They may take `room`
    /// bytes of memory. Those in `known` are not asked for.
    pub fn parts(
        &mut self,
        result: &Entity,
        known: &Entities,
        room: usize,
    ) -> Result<Entities, Error> {
        let (mut parts, mut wanted, mut taken) = (Entities::default(), BTreeSet::new(), 0);
        let mut arrived = vec![result.clone()];
        loop {
            for entity in &arrived {
                taken += ENTITY_BYTES + entity.encoded().len() + entity.data().footprint();
                entity.data().visit_hashes(&mut |hash| {
                    if !known.contains_key(&hash) && !parts.contains_key(&hash) {
                        wanted.insert(hash);
                    }
                });
            }
            if taken > room {
                return Err(Error::LargeResult(room));
            }
            let asked = Vec::from_iter(wanted.iter().copied().take(BATCH));
            let Some(&first) = asked.first() else { return Ok(parts) };
            // A peer sends as many as fit in a frame.
            let mut found = self.content(&asked)?;
            arrived = asked.iter().filter_map(|hash| found.swap_remove(hash)).collect();
            if arrived.is_empty() {
                return Err(Error::Withheld(first));
            }
            for entity in &arrived {
                wanted.remove(&entity.hash());
                parts.insert(entity.hash(), entity.clone());
            }
        }
    }

    /// Those of the entities that the peer's content handler gives out.
    fn content(&mut self, hashes: &[Hash]) -> Result<Entities, Error> {
        let params = Data::map([("hashes", Data::array(hashes.iter().copied()))]);
        let params = Entity::new("system/content/get-request", params);
        let mut response =
            self.require(Request::new(CONTENT, "get", Some(CONTENT.into()), params))?;
        // They may come beside the result, or in it.
        response.included.extend(wire::included_in(response.result.data())?);
        Ok(response.included)
    }
}

/// Beside the functions, so that one grant covers both. No function's path has this form.
fn path_of(entity: Hash) -> String {
    format!("{CODE}nodes/{}", entity.hex())
}

/// `mode` is `entity` or `hash`.
pub(crate) fn get(path: &str, mode: &str) -> Request {
    let params = Entity::new("system/tree/get-request", Data::map([("mode", mode.into())]));
    Request::new(TREE, "get", Some(path.into()), params)
}

fn put(path: &str, entity: &Entity) -> Request {
    let params = Data::map([("entity", wire::embed(entity))]);
    Request::new(TREE, "put", Some(path.into()), Entity::new("system/tree/put-request", params))
}

/// Peers give the hash bare or in a field, or the entity itself.
fn held(response: &Response) -> Held {
    let (result, data) = (&response.result, response.result.data());
    match (response.status, result.type_name()) {
        (200, "system/hash") => {
            data.get("hash").unwrap_or(data).as_hash().map_or(Held::Nothing, Held::Hash)
        }
        (200, _) => Held::Hash(result.hash()),
        (401 | 403, _) => Held::Hidden,
        _ => Held::Nothing,
    }
}
