//! Checking a script against its host before it is called: its `extern`s, and its functions' types.

mod form;

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashSet;
use ribo_diagnostics::wording::{count, did_you_mean, list, quoted};
use ribo_diagnostics::{Code, Diagnostic, Label, Source};
use ribo_engine::runtime::Access;
use ribo_frontend::{Declaration, Declared};
use ribo_ir::COMPUTE;
use ribo_ir::audit::{Effect, LIBRARY, audit_within};
use ribo_ir::program::{Signature, Type};

use self::form::{Side, fits};
use super::handlers::Service;
use super::script::AS_HANDLER;
use super::{Script, only};
use crate::Error;
use crate::data::written;

/// As many as the compiler reports.
const MAX_DIAGNOSTICS: usize = 50;

/// What a handler's operation takes and gives.
struct Contract<'a> {
    parameters: Vec<(&'a str, Side<'a>)>,
    reply: Side<'a>,
}

impl Script {
    /// Checks, without running it, that it can serve this host: that a handler within its grants
    /// answers each of its `extern`s, as far as the types show, and that it has `functions`. Those
    /// are written as in a source, and may name the prelude's types.
    ///
    /// ```
    /// let engine = ribo::Engine::new()?.with_prelude("pub struct Order { net: Float }")?;
    /// let script = engine.compile("pub fn price(order: Order) -> Int { 7 }")?;
    /// let refusal = script.check(&["fn price(order: Order) -> Float"]).unwrap_err();
    /// assert_eq!(refusal.diagnostics()[0].code.as_deref(), Some("wrong_signature"));
    /// # Ok::<(), ribo::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Program`] with all that is wrong with the script, or [`Error::Input`] if one of
    /// `functions` is no declaration.
    pub fn check(&self, functions: &[&str]) -> Result<(), Error> {
        let (code, task) = (&self.code, self.engine.task());
        let effects = audit_within(&code.artifact, &code.setting.roots, task.budget())?;
        let effects = Vec::from_iter(effects.iter().flat_map(|effects| effects.iter()));
        let mut found = self.check_externs(&effects);
        found.extend(self.check_paths(&effects));
        for wanted in functions {
            let (name, signature) = self.declaration(wanted)?;
            found.extend(self.check_function(&name, &signature, wanted));
        }
        found.sort_by_cached_key(|it| {
            it.labels.first().map(|place| (place.source.name().to_owned(), place.range.start))
        });
        if found.is_empty() { Ok(()) } else { Err(Error::Program(found)) }
    }

    fn check_paths(&self, effects: &[&Effect]) -> impl Iterator<Item = Diagnostic> {
        let grants = &self.code.setting.grants;
        let refusals = effects.iter().filter_map(|effect| match effect {
            Effect::Read { path, relative: false }
            | Effect::ReadHash { hint: Some(path), relative: false, .. } => {
                Some(grants.check(Access::Read, path).err()?.message().into())
            }
            Effect::Write { path: Some(path) } => {
                Some(grants.check(Access::Write, path).err()?.message().into())
            }
            Effect::Write { path: None } if grants.write.is_empty() => {
                Some("the program may not write to the tree".to_owned())
            }
            _ => None,
        });
        let distinct = BTreeSet::from_iter(refusals).into_iter().take(MAX_DIAGNOSTICS);
        distinct.map(|message| Diagnostic::error(message).classified(Code::NotGranted))
    }

    fn check_externs(&self, effects: &[&Effect]) -> Vec<Diagnostic> {
        let declared = externs(&self.code.declarations);
        let mut calls =
            Vec::from_iter(declared.map(|(path, it, ty)| (path, &*it.name, Some((it, ty)))));
        // The prelude's functions may call further handlers, and a bundle declares none.
        let mut seen = HashSet::from_iter(calls.iter().map(|it| (normal(it.0), it.1)));
        for effect in effects {
            if let Effect::Call { path, operation } = effect
                && seen.insert((path.clone(), operation))
            {
                calls.push((path, operation, None));
            }
        }
        let is_own = |path: String| {
            path.starts_with(LIBRARY)
                || path == COMPUTE
                    && self.engine.handlers.service(COMPUTE).is_none()
                    && self.code.setting.grants.check(Access::Call, COMPUTE).is_ok()
        };
        calls.retain(|(path, ..)| !is_own(normal(path)));
        let faults = calls.into_iter().filter_map(|(path, operation, declared)| {
            let fault = self.check_extern(path, operation, declared.map(|it| it.1)).err()?;
            Some(at(*fault, declared.map(|it| &it.0.place)))
        });
        faults.take(MAX_DIAGNOSTICS).collect()
    }

    fn check_extern(
        &self,
        path: &str,
        operation: &str,
        declared: Option<&Signature>,
    ) -> Result<(), Box<Diagnostic>> {
        let unanswered = |message: String, help| {
            let error = Diagnostic::error(message).classified(Code::UnansweredExtern);
            Box::new(Diagnostic { help, ..error })
        };
        let (grants, handlers) = (&self.code.setting.grants, &self.engine.handlers);
        let path = grants.check(Access::Call, path);
        let path = path.map_err(|fault| unanswered(fault.message().into(), None))?;
        let service = handlers.service(&path).ok_or_else(|| {
            // Other tenants' handlers are none of this one's business.
            let mut paths = handlers.paths();
            paths.retain(|path| grants.check(Access::Call, path).is_ok());
            let help = did_you_mean(&path, paths.iter().map(String::as_str));
            unanswered(format!("there is no handler at {}", quoted(&path)), help)
        })?;
        let lacks = |known: Vec<&str>| {
            let message =
                format!("the handler at {} has no operation {}", quoted(&path), quoted(operation));
            unanswered(message, did_you_mean(operation, known))
        };
        let own = match &service {
            Service::Native(all) => {
                let found = all.get(operation);
                let found = found.ok_or_else(|| lacks(all.keys().map(String::as_str).collect()))?;
                found.types.as_ref().map(|types| Contract {
                    parameters: types
                        .parameters
                        .iter()
                        .map(|it| (&*it.0, Side::Rust(it.1)))
                        .collect(),
                    reply: Side::Rust(types.reply),
                })
            }
            Service::Script(code) if code.exports.contains_key(AS_HANDLER) => None,
            Service::Script(code) => {
                let found = code.exports.get(operation);
                let found = found
                    .ok_or_else(|| lacks(code.exports.keys().map(String::as_str).collect()))?;
                Some(Contract::of(&found.signature))
            }
        };
        let Some(declared) = declared else { return Ok(()) };
        let published = self.engine.prelude.iter().flat_map(|it| externs(&it.declarations));
        let published = published.filter(|it| it.1.name == operation && normal(it.0) == path);
        let mut contracts = published.map(|it| Contract::of(it.2)).chain(own);
        contracts.find_map(|contract| contract.misfit(declared)).map_or(Ok(()), |reason| {
            let message =
                format!("{} does not fit the handler at {}", quoted(operation), quoted(&path));
            Err(Diagnostic::error(format!("{message}: {reason}"))
                .classified(Code::MistypedExtern)
                .into())
        })
    }

    /// Reads a host's declaration as that of an `extern`, which is one without a body.
    fn declaration(&self, written: &str) -> Result<(String, Signature), Error> {
        let bare = written.trim().trim_start_matches("pub ").trim_end_matches(';');
        let source = format!("pub extern \"host\"\n{bare};");
        let built =
            self.engine.build(Path::new("expected.ribo"), only(&source), &self.engine.task());
        let (_, declarations) = built.map_err(|error| match error {
            Error::Program(mut errors) => errors.swap_remove(0).into(),
            other => other,
        })?;
        match &Vec::from_iter(externs(&declarations))[..] {
            &[(_, one, signature)] => Ok((one.name.clone(), signature.clone())),
            _ => {
                Err(Error::input(format!("{} is not one function's declaration", quoted(written))))
            }
        }
    }

    fn check_function(&self, name: &str, wanted: &Signature, written: &str) -> Option<Diagnostic> {
        let mut declarations = self.code.declarations.iter();
        let declared = declarations.find_map(|it| match it.kind {
            Declared::Function { is_public } if it.name == name => Some((&it.place, is_public)),
            _ => None,
        });
        let quoted_name = quoted(name);
        let (code, message) = match (self.function(name), declared) {
            (Ok(function), _) => {
                let reason = difference(function.signature(), wanted)?;
                (Code::WrongSignature, format!("{quoted_name} {reason}"))
            }
            (Err(_), Some((_, false))) => {
                (Code::MissingFunction, format!("{quoted_name} is not `pub`"))
            }
            (Err(_), Some(_)) => {
                (Code::WrongSignature, format!("a host cannot call {quoted_name}"))
            }
            (Err(_), None) => {
                (Code::MissingFunction, format!("the script has no function {quoted_name}"))
            }
        };
        let declaration = written.trim().trim_start_matches("pub ").trim_end_matches(';');
        let error =
            Diagnostic::error(message).with_help(format!("declare it as `pub {declaration}`"));
        let place = declared.map(|it| it.0.clone()).or_else(|| self.place_of_missing(name));
        Some(at(error.classified(code), place.as_ref()))
    }

    /// A function whose name is nearly `name`, or else the start of the source.
    fn place_of_missing(&self, name: &str) -> Option<Label> {
        let mut functions = self.code.declarations.iter();
        let is_near = |it: &&Declaration| {
            matches!(it.kind, Declared::Function { .. })
                && did_you_mean(name, [&*it.name]).is_some()
        };
        let near = functions.find(is_near).map(|it| it.place.clone());
        near.map(|place| Label { message: "is this meant to be it?".into(), ..place }).or_else(
            || {
                let root = self.artifact().sources().ok()?.into_iter().next()?;
                Some(Label {
                    source: Source::new(root.name, root.text),
                    range: 0..0,
                    message: String::new(),
                })
            },
        )
    }
}

impl<'a> Contract<'a> {
    fn of(signature: &'a Signature) -> Self {
        let parameters = signature.parameters.iter();
        Self {
            parameters: parameters.map(|(name, ty)| (&**name, Side::Ribo(ty, signature))).collect(),
            reply: Side::Ribo(&signature.result, signature),
        }
    }

    /// Why an `extern` of this signature could not call it. It may pass more than is read.
    fn misfit(&self, declared: &Signature) -> Option<String> {
        for &(name, wanted) in &self.parameters {
            let Some((_, ty)) = declared.parameters.iter().find(|it| it.0 == name) else {
                let names = list(self.parameters.iter().map(|it| quoted(it.0)), "and");
                return Some(format!(
                    "it has no parameter {}, and the handler takes {names}",
                    quoted(name)
                ));
            };
            let given = Side::Ribo(ty, declared);
            if !fits(given, wanted) {
                return Some(format!(
                    "{} is {given}, but the handler takes {wanted}",
                    quoted(name)
                ));
            }
        }
        let (given, wanted) = (self.reply, Side::Ribo(&declared.result, declared));
        (!fits(given, wanted)).then(|| format!("it gives {wanted}, but the handler gives {given}"))
    }
}

/// How a function's type differs from the one that is wanted. The parameters' names do not matter.
fn difference(found: &Signature, wanted: &Signature) -> Option<String> {
    let (has, needs) = (found.parameters.len(), wanted.parameters.len());
    if has != needs {
        return Some(format!("takes {}, but must take {needs}", count(has, "parameter")));
    }
    let contrast = |own: &Type, other: &Type| {
        let shown = [own, other].map(|ty| quoted(&written(ty, 0)));
        (own != other).then(|| match shown {
            [own, other] if own == other => {
                format!(
                    "the script's own {own}, which hides the host's; remove or rename that type"
                )
            }
            [own, other] => format!("{own}, but must be {other}"),
        })
    };
    let mut pairs = found.parameters.iter().zip(&wanted.parameters);
    let parameter = pairs.find_map(|((name, own), (_, other))| {
        Some(format!("has a parameter {} that is {}", quoted(name), contrast(own, other)?))
    });
    let result =
        || Some(format!("has a result that is {}", contrast(&found.result, &wanted.result)?));
    // A bundle may have been built with another prelude.
    let definition = || {
        let mut all = wanted.definitions.iter();
        let (name, _) = all.find(|&(name, it)| found.definitions.get(name) != Some(it))?;
        let ty = Type::Named(name.clone(), Vec::new());
        Some(format!("was built with another {} than the host's", quoted(&written(&ty, 0))))
    };
    parameter.or_else(result).or_else(definition)
}

/// The path, the declaration and the signature of each `extern`.
fn externs(all: &[Declaration]) -> impl Iterator<Item = (&str, &Declaration, &Signature)> {
    all.iter().filter_map(|it| match &it.kind {
        Declared::Extern { path, signature } => Some((&**path, it, &**signature)),
        Declared::Function { .. } => None,
    })
}

fn normal(path: &str) -> String {
    ribo_ir::path::normalize_handler(path).unwrap_or_else(|| path.to_owned())
}

fn at(diagnostic: Diagnostic, place: Option<&Label>) -> Diagnostic {
    Diagnostic { labels: Vec::from_iter(place.cloned()), ..diagnostic }
}
