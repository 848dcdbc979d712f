//! What the tree records of an installed cell: the entity `system/compute/subgraph`.
//!
//! It holds all that evaluating the cell needs, so that a write never reads the cell's program,
//! which may have a hundred thousand others.

use std::collections::BTreeMap;
use std::time::Duration;

use data_encoding::BASE32_NOPAD;
use ribo_ir::program::Signature;
use ribo_ir::{Data, Entity, Hash, Repository, StoreError};
use ribo_runtime::{Fault, Grants, Limits, Site};
use ribo_store::Transaction;
use sha2::{Digest, Sha256};

const SUBGRAPH: &str = "system/compute/subgraph";
pub(crate) const PROCESSES: &str = "system/compute/processes/";
const SEALED: &str = "authorized_data_hashes";
const PERMIT: &str = "ribo/grant";
const SIGNATURE: &str = "ribo/signature";
/// Where the expressions are of cells that name only their result's path.
pub(crate) const FORMULAS: &str = "system/compute/cells/";

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub result_path: String,
    pub root_path: String,
    pub expression: Hash,
    /// The program that it came from.
    pub program: Hash,
    /// Why it holds an error. The error itself is only a code.
    pub failure: Option<Fault>,
    pub is_frozen: bool,
    /// Where that program binds the expression, which is what its spans go by.
    pub(crate) origin: String,
    /// That program's own bindings outside `code/`.
    pub(crate) bindings: BTreeMap<String, Hash>,
    pub(crate) permit: Hash,
    pub(crate) signature: Option<Hash>,
    /// See [`Setting::sealed`](crate::Setting::sealed).
    pub(crate) sealed: Option<Vec<Hash>>,
}

/// What each evaluation of a cell may do, and may cost.
#[derive(Clone, Debug, PartialEq)]
pub struct Permit {
    pub grants: Grants,
    pub limits: Limits,
}

impl Cell {
    /// The cell whose result goes to `path`.
    pub fn at(transaction: &Transaction, path: &str) -> Result<Option<Self>, StoreError> {
        transaction.cell(path)?.map(|cell| Self::load(transaction, &cell.root)).transpose()
    }

    /// The type of its result, if its program declares one.
    pub fn signature(&self, repository: &dyn Repository) -> Result<Option<Signature>, StoreError> {
        let load = |hash| read(&repository.require(hash)?, SIGNATURE, Signature::from_data);
        self.signature.map(load).transpose()
    }

    pub(crate) fn load(repository: &dyn Repository, root_path: &str) -> Result<Self, StoreError> {
        let path = record_path(root_path);
        let Some(hash) = repository.binding(&path)? else {
            return Err(StoreError::Refused { path, reason: "the record of a cell is missing" });
        };
        Self::read(&repository.require(hash)?)
    }

    pub(crate) fn read(record: &Entity) -> Result<Self, StoreError> {
        read(record, SUBGRAPH, |data| {
            let text = |key| Some(data.get(key)?.as_text()?.to_owned());
            let hash = |key| data.get(key)?.as_hash();
            let bindings = data.get("bindings").and_then(Data::as_map).unwrap_or_default().iter();
            let bindings = bindings.map(|(path, it)| Some((path.as_text()?.into(), it.as_hash()?)));
            Some(Self {
                result_path: text("result_path")?,
                root_path: text("root_expression_path")?,
                expression: hash("root_expression")?,
                program: hash("installed_by")?,
                failure: data.get("failure").and_then(fault_from_data),
                is_frozen: text("status")? == "frozen",
                origin: text("origin")?,
                bindings: bindings.collect::<Option<_>>()?,
                permit: hash("installation_grant")?,
                signature: hash("signature"),
                sealed: data
                    .get(SEALED)
                    .and_then(|it| it.as_array()?.iter().map(Data::as_hash).collect()),
            })
        })
    }

    pub(crate) fn to_entity(&self) -> Entity {
        let bindings = self.bindings.iter().map(|(path, &hash)| (path, hash.into()));
        let data = Data::record([
            ("root_expression_path", Some(Data::from(&self.root_path))),
            ("root_expression", Some(self.expression.into())),
            ("installation_grant", Some(self.permit.into())),
            ("installed_by", Some(self.program.into())),
            ("result_path", Some(Data::from(&self.result_path))),
            ("status", Some(if self.is_frozen { "frozen" } else { "active" }.into())),
            (SEALED, self.sealed.as_ref().map(|hashes| Data::array(hashes.iter().copied()))),
            ("origin", Some(Data::from(&self.origin))),
            ("bindings", (!self.bindings.is_empty()).then(|| Data::map(bindings))),
            ("signature", self.signature.map(Data::from)),
            ("failure", self.failure.as_ref().map(fault_to_data)),
        ]);
        Entity::new(SUBGRAPH, data)
    }

    /// What its relative lookups start from: the tree's root, as in a run, unless it was given one.
    pub(crate) fn base(&self) -> &str {
        if self.root_path.starts_with(FORMULAS) { "" } else { &self.root_path }
    }
}

impl Permit {
    pub(crate) fn load(repository: &dyn Repository, hash: Hash) -> Result<Self, StoreError> {
        read(&repository.require(hash)?, PERMIT, |data| {
            let patterns = |key| -> Option<Vec<String>> {
                data.get(key)?.as_array()?.iter().map(|it| it.as_text().map(Into::into)).collect()
            };
            let number = |key| data.get(key)?.as_int().map(i64::cast_unsigned);
            let grants = Grants {
                read: patterns("read")?,
                write: patterns("write")?,
                call: patterns("call")?,
                content: data.get("content")? == &Data::Bool(true),
            };
            let limits = Limits {
                steps: number("steps"),
                depth: number("depth"),
                memory: number("memory").map(|bytes| bytes as usize),
                timeout: number("nanoseconds").map(Duration::from_nanos),
            };
            Some(Self { grants, limits })
        })
    }

    pub(crate) fn to_entity(&self) -> Entity {
        let (grants, limits) = (&self.grants, self.limits);
        let number = |number: u128| Data::Int(number.try_into().unwrap_or(i64::MAX));
        let data = Data::record([
            ("read", Some(Data::array(&grants.read))),
            ("write", Some(Data::array(&grants.write))),
            ("call", Some(Data::array(&grants.call))),
            ("content", Some(grants.content.into())),
            ("steps", limits.steps.map(|steps| number(steps.into()))),
            ("depth", limits.depth.map(|depth| number(depth.into()))),
            ("memory", limits.memory.map(|bytes| number(bytes as u128))),
            ("nanoseconds", limits.timeout.map(|time| number(time.as_nanos()))),
        ]);
        Entity::new(PERMIT, data)
    }
}

pub(crate) fn signature_entity(signature: &Signature) -> Entity {
    Entity::new(SIGNATURE, signature.to_data())
}

pub(crate) fn record_path(root_path: &str) -> String {
    [PROCESSES, &BASE32_NOPAD.encode(&Sha256::digest(root_path)).to_lowercase()].concat()
}

fn read<T>(
    entity: &Entity,
    expected: &'static str,
    from_data: impl FnOnce(&Data) -> Option<T>,
) -> Result<T, StoreError> {
    let data = (entity.type_name() == expected).then(|| entity.data());
    data.and_then(from_data).ok_or(StoreError::Unexpected { hash: entity.hash(), expected })
}

fn fault_to_data(fault: &Fault) -> Data {
    let site = |site: &Site| Data::Array(vec![Data::from(&*site.path), site.occurrence.into()]);
    Data::map([
        ("code", fault.code().into()),
        ("message", fault.message().into()),
        ("trace", Data::array(fault.trace().iter().map(site))),
    ])
}

fn fault_from_data(data: &Data) -> Option<Fault> {
    let text = |key| data.get(key)?.as_text();
    let mut fault = Fault::new(text("code")?.to_owned(), text("message")?);
    for site in data.get("trace")?.as_array()? {
        let [path, occurrence] = site.as_array()? else { return None };
        let occurrence = occurrence.as_int()?.cast_unsigned();
        fault.passed_through(&Site { path: path.as_text()?.into(), occurrence });
    }
    Some(fault)
}
