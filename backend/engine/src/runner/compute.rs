//! The handler `system/compute` (EXTENSION-COMPUTE §3), for hosts that have none of their own.
//!
//! It acts within its caller's grants and limits, and within the call's capability if it has one.

use ribo_ir::capability::Capability;
use ribo_ir::{COMPUTE, Data, Entity, Hash, Node, Repository, value};
use ribo_runtime::limits::Oversight;
use ribo_runtime::value::Value;
use ribo_runtime::{
    Access, Evaluation, Fault, Host, Limits, LinearMemory, Meter, Request, Result, Stored, codes,
    limits, materialize, quoted, require_cover,
};

use super::{Runner, Session};
use crate::guard::Guarded;
use crate::subgraph::{self, Permit};
use crate::{Entry, HEAP, Setting, Tier, Tuning};

/// How many evaluations may be waiting for one another.
const MAX_NESTING: u32 = 16;

pub(super) fn answer(evaluation: &mut Evaluation<'_>, request: Request<'_>) -> Result<Value> {
    let repository = evaluation.repository;
    let data = |value: &Option<Value>| value.as_ref().map(|it| it.to_data(repository)).transpose();
    let (resource, token) = (data(&request.resource)?, data(&request.capability)?);
    let argument = |name| request.arguments.iter().find(|it| it.0 == name).map(|it| &it.1);
    let path = &target(resource.as_ref())?;
    let grants = &evaluation.code.setting().grants;
    let reply = match request.operation {
        "eval" => {
            let budget = argument("budget").and_then(Value::as_int).map(i64::cast_unsigned);
            let path = grants.check(Access::Read, path)?;
            return eval(evaluation, path, budget, token.as_ref());
        }
        _ if token.is_some() => {
            let message = "a cell keeps its installer's grants, which no capability can narrow";
            return Err(Fault::new(codes::PERMISSION_DENIED, message));
        }
        "install" => {
            let path = grants.check(Access::Read, path)?;
            let result_path = argument("result_path").and_then(Value::as_text).map(|it| &**it);
            let permit = Permit { grants: grants.clone(), limits: evaluation.limits };
            let expression = expression_at(repository, &path)?;
            subgraph::install_through(repository, expression, &path, result_path, &permit)?
        }
        _ => subgraph::uninstall_through(repository, path, grants)?,
    };
    HEAP.load_entity(&reply)
}

fn target(resource: Option<&Data>) -> Result<String> {
    match resource.and_then(|it| it.get("targets")?.as_array()) {
        Some([Data::Text(path)]) => Ok(path.clone()),
        _ => Err(Fault::new(
            codes::AMBIGUOUS_RESOURCE,
            format!("`{COMPUTE}` needs a resource with exactly one target"),
        )),
    }
}

fn expression_at(repository: &dyn Repository, path: &str) -> Result<Hash> {
    let entity = repository.binding(path)?.map(|hash| repository.entity(hash)).transpose()?;
    let failure = |code, what| Err(Fault::new(code, format!("{} holds {what}", quoted(path))));
    match entity.flatten() {
        Some(entity) if Node::decode(&entity).is_some() => Ok(entity.hash()),
        Some(_) => failure(codes::INVALID_EXPRESSION, "no expression"),
        None => failure(codes::NOT_FOUND, "nothing"),
    }
}

/// The entity that answers an `eval` of `expression`, and all the entities that were made for it.
pub(crate) fn reply(
    repository: &dyn Repository,
    expression: Hash,
    result: &Value,
) -> Result<(Entity, Vec<Entity>)> {
    let mut whole = materialize(result)?;
    if let Stored::Data(data) = whole.root {
        let wrapped = whole.entities.push_mut(value::result(data, expression));
        whole.root = Stored::Entity(wrapped.hash());
    }
    whole.into_entity(repository)
}

/// Evaluates the expression at `path` on a heap of its own, and charges the caller for its steps.
#[expect(unsafe_code, reason = "it starts an evaluation")]
fn eval(
    outer: &mut Evaluation<'_>,
    path: String,
    budget: Option<u64>,
    token: Option<&Data>,
) -> Result<Value> {
    if outer.nesting >= MAX_NESTING {
        let message = format!("evaluations wait for one another more than {MAX_NESTING} deep");
        return Err(Fault::fatal(codes::DEPTH_EXCEEDED, message));
    }
    let expression = expression_at(outer.repository, &path)?;
    let peer = outer.host.peer_id().to_owned();
    let capability = token.map(|token| Capability { token, peer: &peer });
    let guarded = capability.map(|capability| {
        Guarded::new(outer.repository, move |access, path: &str| {
            let operation = if access == Access::Read { "get" } else { "put" };
            // Code is no secret here, as under the grants.
            ribo_ir::code::is_code(path) || capability.covers_path(operation, path)
        })
    });
    let repository = guarded.as_ref().map_or(outer.repository, |guarded| guarded);

    let left = outer.limits.steps.map(|steps| steps - outer.meter.steps());
    let limits = Limits {
        steps: left.into_iter().chain(budget).min(),
        depth: outer.limits.depth,
        memory: Some(limits::memory_left()),
        timeout: limits::time_left(),
    };
    let limits = capability.map_or(limits, |capability| limits.within(capability));
    let grants = outer.code.setting().grants.clone();
    let setting = Setting { root_path: path, ..Setting::new(vec![expression], grants) };
    let tuning = Tuning { platform: outer.platform.clone(), ..Tuning::default() };
    let mut runner = Runner::tuned(setting, Tier::Interp, None, tuning);
    let (nesting, mut host) = (outer.nesting + 1, Narrowed { host: outer.host, repository, token });
    let run = |session: &mut Session<'_, '_>| {
        session.evaluation.nesting = nesting;
        // A supervisor is asked more often from here on.
        session.evaluation.meter.refuel()?;
        let result = session.run(&Entry::value(expression), Vec::new())?;
        Ok(reply(repository, expression, &result)?.0)
    };
    let outcome = Oversight::lend(|oversight| {
        // SAFETY: only an entity comes out, and the host is the caller's, which has made the promises.
        ribo_stack::with_room(512 << 10, || unsafe {
            runner.session(repository, &mut host, limits, |it| oversight.cover(|| run(it)))
        })
    });
    // The steps are counted for the caller only if it counts its own.
    outer.meter.charge(outcome.stats.steps.filter(|_| left.is_some()).unwrap_or(0))?;
    HEAP.load_entity(&outcome.result.map_err(Fault::without_trace)?)
}

/// A host whose handlers are reached only as far as a token covers them.
struct Narrowed<'a> {
    host: &'a mut dyn Host,
    repository: &'a dyn Repository,
    token: Option<&'a Data>,
}

impl Host for Narrowed<'_> {
    fn print(&mut self, line: &str) -> Result<()> {
        self.host.print(line)
    }

    fn eprint(&mut self, line: &str) -> Result<()> {
        self.host.eprint(line)
    }

    fn resolve(&mut self, path: &str, operation: &str) -> Result<()> {
        self.host.resolve(path, operation)
    }

    fn dispatch(&mut self, request: Request<'_>, meter: &mut Meter) -> Result<Value> {
        if let Some(token) = self.token {
            require_cover(self.repository, Capability { token, peer: self.peer_id() }, &request)?;
        }
        self.host.dispatch(request, meter)
    }

    fn peer_id(&self) -> &str {
        self.host.peer_id()
    }

    fn memory(&mut self) -> Option<&LinearMemory> {
        self.host.memory()
    }
}
