//! The resolved form: entities decoded once into functions in SSA form, without names or hashes.
//!
//! A function takes what it captures, then its parameters. Step costs and depth tests are
//! instructions of their own, so every tier that runs this form counts the same.
//!
//! Lookups are dynamically scoped, so a function's captures depend on what the tree holds. A path
//! that the evaluation cannot write is *frozen*: it is read once, here, and recorded as an
//! [`Assumption`]. Code that looks up any other path is *open*, and captures its whole scope.

mod assumption;
mod constant;
mod free_names;
mod function;
mod nodes;
mod op;
mod resolve;
mod summary;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use foldhash::fast::RandomState;
use ribo_ir::{Hash, Repository};
use serde::{Deserialize, Serialize};

pub use self::assumption::{Assumption, is_runnable};
pub use self::constant::Constant;
pub use self::function::{Entry, FuncId, Function};
pub(crate) use self::nodes::missing;
pub use self::op::{Callee, Op, Resolved};
pub use self::summary::Summary;
use crate::convert::Schema;
use crate::fault::{Fault, Result, codes, quoted};
use crate::grants::{Access, Grants};
use crate::value::{Borrowed, ClassId};
pub use crate::value::{Definition, FunctionKey};

/// What, besides the store, decides the meaning of a program's code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setting {
    /// The expressions that the host may start from. If none of them can reach a write, the whole
    /// tree is frozen.
    pub roots: Vec<Hash>,
    /// What relative lookups start from.
    pub root_path: String,
    pub grants: Grants,
    /// The data that may be read by its hash, in order, as an installation has settled it. Without
    /// this, each lookup's hint must be a readable path that holds the data now.
    pub sealed: Option<Vec<Hash>>,
}

impl Setting {
    /// Relative lookups start from the tree's root.
    pub fn new(roots: Vec<Hash>, grants: Grants) -> Self {
        Self { roots, root_path: String::new(), grants, sealed: None }
    }

    /// Whether data may be read by this hash alone.
    fn unseals(&self, hash: Hash) -> bool {
        self.grants.content
            || self.sealed.as_ref().is_some_and(|it| it.binary_search(&hash).is_ok())
    }
}

pub struct Code {
    setting: Setting,
    nodes: Table<Hash, Rc<nodes::Loaded>>,
    summarised_nodes: usize,
    targets: Table<String, nodes::Target>,
    free_names: Table<Hash, free_names::FreeNames>,
    constant_expressions: Table<Hash, bool>,
    /// Whether anything that the root reaches can write to the tree; found when first needed.
    may_write: Option<bool>,
    assumptions: BTreeSet<Assumption>,
    /// What the paths of data held at the last check, which need not be read again however large.
    known_data: foldhash::HashSet<Hash>,
    functions: PrimaryMap<FuncId, Rc<Function>>,
    bodies: SecondaryMap<FuncId, Option<Rc<Resolved>>>,
    by_class: SecondaryMap<ClassId, Option<FuncId>>,
    /// The entries that the host has used most recently, so that they need not be interned again.
    entries: Vec<(Entry, FuncId)>,
    /// The function for each large expression, which its other occurrences share.
    outlined: Table<Definition, FuncId>,
    constants: Table<Constant, Borrowed<'static>>,
    /// By the address of each constant map: the type that it describes, once that was asked for.
    pub(crate) schemas: Table<u64, Option<Rc<Schema>>>,
}

type Table<K, V> = HashMap<K, V, RandomState>;

impl Code {
    pub(crate) fn new(mut setting: Setting) -> Self {
        setting.roots.sort_unstable();
        Self {
            setting,
            nodes: Table::default(),
            summarised_nodes: 0,
            targets: Table::default(),
            free_names: Table::default(),
            constant_expressions: Table::default(),
            may_write: None,
            assumptions: BTreeSet::new(),
            known_data: Default::default(),
            functions: PrimaryMap::new(),
            bodies: SecondaryMap::new(),
            by_class: SecondaryMap::new(),
            entries: Vec::new(),
            outlined: Table::default(),
            constants: Table::default(),
            schemas: Table::default(),
        }
    }

    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    pub fn is_root(&self, expression: Hash) -> bool {
        self.setting.roots.binary_search(&expression).is_ok()
    }

    pub fn function(&self, id: FuncId) -> &Rc<Function> {
        &self.functions[id]
    }

    /// The function's body, resolved when it is first asked for.
    pub fn body(&mut self, repository: &dyn Repository, id: FuncId) -> Result<Rc<Resolved>> {
        if let Some(body) = &self.bodies[id] {
            return Ok(body.clone());
        }
        let body = Rc::new(resolve::resolve(self, repository, id)?);
        self.bodies[id] = Some(body.clone());
        Ok(body)
    }

    /// The normal form of a path that the program may write.
    pub(crate) fn check_write(&self, path: &str) -> Result<String> {
        let path = self.setting.grants.check(Access::Write, path)?;
        if self.may_write == Some(false) {
            // Only a function that the host passed in can get here. Its write could change a frozen
            // path.
            return Err(Fault::new(
                codes::PERMISSION_DENIED,
                "only the program's own code may write to the tree",
            ));
        }
        Ok(path)
    }
}

pub(crate) fn nothing_at(path: &str) -> Fault {
    Fault::new(codes::NOT_FOUND, format!("there is nothing at {}", quoted(path)))
}
