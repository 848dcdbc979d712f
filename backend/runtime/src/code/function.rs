//! Functions: what identifies one, and what is known of it before its body is resolved.

use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::entity_impl;
use ribo_ir::{Data, Hash, Repository, value as types};

use super::free_names::FreeNames;
use super::nodes::Content;
use super::{Code, Constant};
use crate::fault::{Fault, Result, Site, codes};
use crate::value::{Class, ClassId, Definition, Family, FunctionKey, Names};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);
entity_impl!(FuncId, "f");

/// What the host asks to have evaluated. It passes the values of `scope`, then the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub expression: Hash,
    /// The path that holds the expression, for traces; empty for a program's root.
    pub path: Arc<str>,
    pub scope: Names,
    /// If set, the expression gives a closure, which is applied to so many values by position.
    pub arguments: Option<u32>,
}

impl Entry {
    /// The value of a closed expression.
    pub fn value(expression: Hash) -> Self {
        Self { expression, path: Arc::default(), scope: Names::default(), arguments: None }
    }

    /// A call of the closure that a closed expression gives.
    pub fn call(expression: Hash, arguments: usize) -> Self {
        Self { arguments: Some(arguments as u32), ..Self::value(expression) }
    }
}

pub struct Function {
    pub key: FunctionKey,
    /// The class of its closures, whose fields are what it captures.
    pub class: Arc<Class>,
    pub class_id: ClassId,
    pub params: Names,
    /// Why a stored closure cannot be applied.
    pub defect: Option<Fault>,
    pub(super) stored: Option<StoredClosure>,
}

pub(super) struct StoredClosure {
    pub(super) body: Hash,
    pub(super) scope: Bindings,
}

type Bindings = Vec<(Arc<str>, Constant)>;

/// Occurrences of an expression larger than this share one function, and so one set of sites.
/// Smaller ones get their own, which multiplies the work by a constant at most.
const MAX_COPIED: u64 = 256;
const KEPT_ENTRIES: usize = 16;

impl Function {
    /// How many values its body takes.
    pub fn arity(&self) -> usize {
        self.class.fields.len() + self.params.len()
    }
}

impl Code {
    pub fn entry(&mut self, repository: &dyn Repository, entry: &Entry) -> Result<FuncId> {
        if let Some((_, known)) = self.entries.iter().find(|(known, _)| known == entry) {
            return Ok(*known);
        }
        let Entry { expression, path, scope, arguments } = entry.clone();
        let definition = Definition::Entry { expression, scope, arguments };
        let class = closure_class(definition, Site { path, occurrence: 0 }, &FreeNames::none());
        let function = self.function_of(repository, class.intern()?)?;
        self.entries.truncate(KEPT_ENTRIES - 1);
        self.entries.insert(0, (entry.clone(), function));
        Ok(function)
    }

    /// The function without parameters that evaluates an expression.
    pub(crate) fn expression(
        &mut self,
        repository: &dyn Repository,
        expression: Hash,
        origin: Site,
    ) -> Result<FuncId> {
        self.lambda(repository, Names::default(), expression, origin)
    }

    /// The function that closures of this class run.
    #[inline]
    pub fn function_of(&mut self, repository: &dyn Repository, class: ClassId) -> Result<FuncId> {
        self.by_class[class].map_or_else(|| self.declare(repository, class), Ok)
    }

    pub(super) fn lambda(
        &mut self,
        repository: &dyn Repository,
        params: Names,
        body: Hash,
        origin: Site,
    ) -> Result<FuncId> {
        let definition = Definition::Lambda { params: params.clone(), body };
        // The whole of what a path holds is never a copy, and keeps its own sites.
        let is_shared = origin.occurrence > 1 && self.load(repository, body)?.size > MAX_COPIED;
        if let Some(&id) = self.outlined.get(&definition).filter(|_| is_shared) {
            return Ok(id);
        }
        let captures = self.free_names(repository, body)?.without(&params);
        let id = self.function_of(
            repository,
            closure_class(definition.clone(), origin, &captures).intern()?,
        )?;
        if is_shared {
            self.outlined.insert(definition, id);
        }
        Ok(id)
    }

    /// As [`Code::lambda`], for one that is known to capture nothing. Its body is not loaded.
    pub(super) fn closed_lambda(
        &mut self,
        repository: &dyn Repository,
        params: Names,
        body: Hash,
        origin: Site,
    ) -> Result<FuncId> {
        let class = closure_class(Definition::Lambda { params, body }, origin, &FreeNames::none());
        self.function_of(repository, class.intern()?)
    }

    pub(super) fn is_outlined(&self, expression: Hash) -> bool {
        self.outlined
            .contains_key(&Definition::Lambda { params: Names::default(), body: expression })
    }

    fn declare(&mut self, repository: &dyn Repository, class_id: ClassId) -> Result<FuncId> {
        let class = class_id.get();
        let Family::Closure(key) = class.family.clone() else {
            unreachable!("only closures have functions")
        };
        let (params, stored, defect) = match &key.definition {
            Definition::Lambda { params, .. } => (params.clone(), None, None),
            Definition::Adapter { .. } => (Names::from(["function".into()]), None, None),
            Definition::Entry { scope, arguments, .. } => {
                let unnamed = std::iter::repeat_n(Arc::default(), arguments.unwrap_or(0) as usize);
                (scope.iter().cloned().chain(unnamed).collect(), None, None)
            }
            Definition::Loop { callback, .. } => {
                let own = ["collection", "len", "index", "state"].map(Arc::from).into_iter();
                let captures = callback.as_ref().map_or(1, |class| class.fields.len());
                (own.chain(std::iter::repeat_n(Arc::default(), captures)).collect(), None, None)
            }
            Definition::Value => (Names::default(), None, None),
            &Definition::Stored(hash) => match self.stored_closure(repository, hash)? {
                Ok((params, stored)) => (params, Some(stored), None),
                Err(defect) => (Names::default(), None, Some(defect)),
            },
        };
        let id =
            self.functions.push(Rc::new(Function { key, class, class_id, params, defect, stored }));
        self.by_class[class_id] = Some(id);
        Ok(id)
    }

    /// The outer fault is the store's, and the inner one the closure's.
    fn stored_closure(
        &mut self,
        repository: &dyn Repository,
        hash: Hash,
    ) -> Result<Result<(Names, StoredClosure)>> {
        let closure = repository.require(hash)?;
        let names = |params: &Data| {
            params.as_array()?.iter().map(|name| name.as_text().map(Arc::from)).collect()
        };
        let data = closure.data();
        let (Some(params), Some(body)) =
            (data.get("params").and_then(names), data.get("body").and_then(Data::as_hash))
        else {
            return Ok(Err(Fault::new(
                codes::INVALID_EXPRESSION,
                "the stored closure lacks its parameters or its body",
            )));
        };
        let scope = match data.get("env").filter(|env| **env != Data::Null) {
            None => Some(Vec::new()),
            Some(env) => {
                env.as_hash().map(|env| self.stored_scope(repository, env)).transpose()?.flatten()
            }
        };
        let unreachable =
            || Fault::new(codes::SCOPE_UNREACHABLE, "the stored closure's scope cannot be read");
        Ok(scope.map(|scope| (params, StoredClosure { body, scope })).ok_or_else(unreachable))
    }

    fn stored_scope(
        &mut self,
        repository: &dyn Repository,
        hash: Hash,
    ) -> Result<Option<Bindings>> {
        let loaded = self.load(repository, hash)?;
        let bindings = match &loaded.content {
            Content::Value(scope) if scope.type_name() == types::SCOPE => {
                scope.data().get("bindings").and_then(Data::as_map)
            }
            _ => None,
        };
        let Some(bindings) = bindings else { return Ok(None) };
        let mut scope = Vec::new();
        for (name, binding) in bindings {
            let constant = match (
                binding.get("kind").and_then(Data::as_text),
                binding.get("entity_hash").and_then(Data::as_hash),
            ) {
                (Some("value"), _) => {
                    Some(binding.get("value").map_or(Constant::NULL, Constant::from))
                }
                (Some("entity"), Some(hash)) => match self.load(repository, hash)?.content {
                    Content::Absent => None,
                    // Anyone can write a scope, so its hashes must not open what the grants hide.
                    Content::Foreign(_) if !self.setting.grants.reads_everything() => None,
                    _ => Some(Constant::Entity(hash)),
                },
                _ => None,
            };
            let (Some(name), Some(constant)) = (name.as_text(), constant) else { return Ok(None) };
            scope.push((name.into(), constant));
        }
        Ok(Some(scope))
    }
}

pub(super) fn closure_class(definition: Definition, origin: Site, captures: &FreeNames) -> Class {
    let (is_open, fields) = match captures {
        FreeNames::Listed(names) => (false, names.to_vec()),
        FreeNames::Open => (true, vec!["scope".into()]),
    };
    Class { family: Family::Closure(FunctionKey { definition, origin, is_open }), fields }
}
