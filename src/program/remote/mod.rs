//! Running a program on a peer.

mod witness;

use std::io::Write;
use std::time::{Duration, Instant};

use ribo_diagnostics::wording::{list, quoted};
use ribo_engine::runtime::Access;
use ribo_engine::{Fault, Grants, Limits, codes};
use ribo_ir::audit::{self, Effect, Effects, LIBRARY};
use ribo_ir::{Artifact, Entities, Entity, code, value};
use ribo_peer::{Connection, Held, Identity};

use self::witness::Witness;
use super::{Program, Run};
use crate::data::{Schema, View};
use crate::evaluation::unfolded::Follower;
use crate::evaluation::{EntryPoint, Reachable, session};
use crate::{Diagnostic, Error, HEAP, Kind, language};

/// For a run that has no time limit of its own.
const PATIENCE: Duration = Duration::from_secs(60);

enum Answer {
    Given {
        result: Entity,
        /// The entities that are nested in the result.
        parts: Entities,
        /// What the peer holds afterwards, where the call is known to write.
        held: Vec<Held>,
    },
    Lacks(Vec<Effect>),
    /// The peer took the program, but had not evaluated it by the deadline.
    Late,
}

impl Run {
    /// As [`Run::execute`], but the peer at `address` evaluates the program, on its own tree and
    /// with its own handlers. `seed` is that of the Ed25519 key which the peer knows the user by.
    pub fn execute_on(
        &self,
        address: &str,
        seed: &[u8; 32],
        program: &Program,
        arguments: &[String],
        output: &mut dyn Write,
    ) -> Result<(), Error> {
        let start = EntryPoint::root(program.entity());
        let mut call = self.call(program, &start, arguments)?;
        let effects = audit::audit(&call, &[call.program.root])?.swap_remove(0);
        effects.iter().try_for_each(|effect| admit(effect, &self.grants))?;

        let identity = Identity::from_seed(seed);
        let (peer, own_id) = (format!("the peer at {address}"), identity.id());
        let (started, patience) = (Instant::now(), self.limits.timeout.unwrap_or(PATIENCE));
        let limits = Limits { timeout: Some(patience / 2), ..self.limits };
        let witness = Witness::new(&peer, program, &call, &effects, limits)?;
        let answer =
            Connection::open(address, identity, patience.saturating_sub(started.elapsed()))
                .and_then(|connection| self.ask(connection, &call, &effects, &witness));
        match answer.map_err(|error| broken(&peer, &own_id, &error))? {
            Answer::Given { result, parts, held } => {
                witness.confirm(&result, &held, &own_id)?;
                call.entities.extend(parts);
                self.show(&start, result, call, output)
            }
            Answer::Lacks(lacking) => Err(unsupported(&peer, &lacking)),
            Answer::Late => {
                let timeout = || broken(&peer, &own_id, &ribo_peer::Error::Timeout);
                Err(witness.explain_silence().unwrap_or_else(timeout))
            }
        }
    }

    /// The call as the root of a program, which has only the functions that it can reach.
    fn call(
        &self,
        program: &Program,
        start: &EntryPoint<'_>,
        arguments: &[String],
    ) -> Result<Artifact, Error> {
        if program.kind() == Kind::Forth || language::driver_of(program.entity()).is_some() {
            return Err(Error::input(
                "a Forth program needs ribo's own system, so no peer can run it",
            ));
        }
        super::run::require_main(program)?;
        // Only a source is taken from the store. Other programs can spell the hashes of its data.
        let mut call = match program.was_cached() {
            true => Artifact::load(program.repository(), program.entity().clone())?,
            false => (*program.artifact).clone(),
        };
        if let Some(path) = call.program.bindings.keys().find(|path| !code::is_code(path)) {
            let message =
                format!("the program binds {}, which on a peer is not its own", quoted(path));
            return Err(Diagnostic::error(message)
                .with_help("make it a function: `fn f = …;`")
                .into());
        }
        call.program.root = start.applied(&mut call, arguments, &self.read_options, self.limits)?;
        let mut reachable = Reachable::new(&call);
        reachable.add("", call.program.root)?;
        let paths = reachable.paths;
        call.program.bindings.retain(|path, _| paths.contains(path));
        Ok(call)
    }

    fn ask(
        &self,
        mut connection: Connection,
        call: &Artifact,
        effects: &Effects,
        witness: &Witness<'_>,
    ) -> Result<Answer, ribo_peer::Error> {
        let lacking = connection.lacks(effects)?;
        if !lacking.is_empty() {
            return Ok(Answer::Lacks(lacking));
        }
        connection.put(call)?;
        let result = match connection.eval(call.program.root, self.limits.steps) {
            Err(ribo_peer::Error::Timeout) => return Ok(Answer::Late),
            outcome => outcome?,
        };
        let room = self.limits.memory.unwrap_or(usize::MAX);
        let parts = match result.type_name() {
            value::ERROR => Entities::default(),
            _ => connection.parts(&result, &call.entities, room)?,
        };
        // The call has had its effects, so its result is not given up for this check.
        let held = connection.bindings(witness.written_paths()).unwrap_or_default();
        Ok(Answer::Given { result, parts, held })
    }

    /// `all` has the entities that are nested in `result`.
    fn show(
        &self,
        start: &EntryPoint<'_>,
        result: Entity,
        mut all: Artifact,
        output: &mut dyn Write,
    ) -> Result<(), Error> {
        let is_wrapper = result.type_name() == value::RESULT;
        let primitive = result.data().get("value").filter(|_| is_wrapper);
        let (hash, runner) = (all.insert(result.clone()), &mut session::runner_without_code());
        let report = session::enter(HEAP, runner, &all, self.limits, output, |_, console| {
            let schema = Schema::new(HEAP, &start.signature)?;
            let value =
                primitive.map_or_else(|| HEAP.load_entity(&result), |it| HEAP.load_data(it))?;
            let follower = Follower::new(&all, hash, self.limits);
            let find = |hash| follower.entity(hash);
            self.write_result(View::new(schema.result(), value).following(&find), console)
        });
        report.result
    }
}

/// The peer lets the program do all that the user may, so its own grants are checked beforehand.
fn admit(effect: &Effect, grants: &Grants) -> Result<(), Error> {
    let (access, path) = match effect {
        Effect::Read { path, relative: true } => {
            let message =
                format!("the relative path {} would lead elsewhere on a peer", quoted(path));
            return Err(Error::input(message));
        }
        Effect::Read { path, .. } | Effect::ReadHash { hint: Some(path), .. } => {
            (Access::Read, &**path)
        }
        // Only a pattern that covers every path covers this one.
        Effect::Write { path } => (Access::Write, path.as_deref().unwrap_or("*")),
        Effect::Call { path, .. } if !path.starts_with(LIBRARY) => (Access::Call, &**path),
        _ => return Ok(()),
    };
    Ok(grants.check(access, path).map(drop)?)
}

fn broken(peer: &str, own_id: &str, error: &ribo_peer::Error) -> Error {
    let message = format!("{peer} {error}");
    match error {
        ribo_peer::Error::Timeout => Fault::new(codes::TIMEOUT, message).into(),
        ribo_peer::Error::LargeResult(_) => Fault::new(codes::MEMORY_EXHAUSTED, message).into(),
        _ if error.is_denial() => {
            let help = format!("ask the peer's operator for a grant to your id, {own_id}");
            Diagnostic::error(message).with_help(help).into()
        }
        _ => Error::input(message),
    }
}

fn unsupported(peer: &str, lacking: &[Effect]) -> Error {
    let names = lacking.iter().map(|effect| match effect {
        Effect::Call { path, operation } => format!("{} of {}", quoted(operation), quoted(path)),
        Effect::Builtin(builtin) => format!("the builtin {}", quoted(builtin.name())),
        other => other.to_string(),
    });
    let message = format!("{peer} cannot run the program, since it lacks {}", list(names, "and"));
    let help = "`ribo inspect --emit effects` shows which functions need what";
    Diagnostic::error(message).with_help(help).into()
}
