//! One module for the toolkit: a function, and all that it reaches that is not yet lowered.

use foldhash::HashMap;
use ribo_ir::Artifact;
use ribo_ir::program::{Source, Type};
use ribo_lower::{Expr, Function, LowerError, Module, Reply, Role, Signature};

use super::value::{self, int};
use super::word::Translator;
use super::{Bound, Version, execute, operations, refused};
use crate::HANDLER;
use crate::budget::Budget;
use crate::code::{DefinitionId, Definitions, Instruction, Op};
use crate::effect::{Effect, Inferred, Returns};
use crate::error::{Problem, Result, Stop};
use crate::memory::{CELL, STACK};
use crate::operator::Operator;

/// What a function costs by itself, in instructions.
const FUNCTION_SIZE: usize = 6;

pub(super) struct Unit<'a> {
    pub module: Module,
    pub definitions: &'a Definitions,
    /// Whether it is to be read and not run. Then whole definitions and loops have spans too, which
    /// would only clutter the trace of a failure.
    pub is_for_reading: bool,
    bound: &'a HashMap<Version, Bound>,
    /// The code that `EXECUTE` reaches without asking the system.
    table: &'a [DefinitionId],
    functions: HashMap<Version, Function>,
    /// In the order that they were asked for.
    declared: Vec<(Version, Function)>,
}

/// The definitions `own` as one program that stands alone, for inspection.
pub(crate) fn whole_program(
    definitions: &Definitions,
    own: impl Iterator<Item = DefinitionId>,
    linker: &mut super::Linker,
    sources: &[Source],
    budget: &Budget,
) -> Result<Artifact> {
    linker.tokens.renew();
    let nothing = HashMap::default();
    let mut unit = Unit::new(definitions, &nothing, linker.tokens.table(), budget);
    unit.is_for_reading = true;
    for Source { name, text } in sources {
        unit.module.add_source(name, text);
    }
    for id in own {
        unit.export(Version::Direct(id), Some(signature(definitions[id].inferred.effect)));
    }
    unit.define_all(&mut Budget::unlimited())?;
    let root = Expr::dispatch(HANDLER, operations::INTERPRET, None::<(&str, Expr)>, Reply::Entity);
    unit.module.finish(root, None).map_err(not_lowered)
}

fn not_lowered(error: LowerError) -> Stop {
    match error.problem {
        ribo_lower::Problem::Exhausted(ribo_budget::Exhausted::Time { .. }) => {
            Stop::error("timeout", "the program ran past its time limit")
        }
        ribo_lower::Problem::Exhausted(_) => Problem::OutOfMemory.into(),
        _ => refused(error),
    }
}

fn signature(effect: Option<Effect>) -> Signature {
    let (parameters, outputs) = match effect {
        Some(effect) => {
            ((0..effect.inputs).map(|index| format!("x{index}")).collect(), effect.outputs)
        }
        None => (vec!["stack".to_owned()], Some(1)),
    };
    let result = match outputs {
        None | Some(0) => Type::Unit,
        Some(1) => Type::Int,
        Some(count) => Type::Tuple(vec![Type::Int; count]),
    };
    let parameters = parameters.into_iter().map(|name| (name, Type::Int)).collect();
    Signature { parameters, result, definitions: Default::default() }
}

impl<'a> Unit<'a> {
    pub fn new(
        definitions: &'a Definitions,
        bound: &'a HashMap<Version, Bound>,
        table: &'a [DefinitionId],
        budget: &Budget,
    ) -> Unit<'a> {
        let (functions, declared) = Default::default();
        Unit {
            module: Module::within(&budget.for_toolkit()),
            definitions,
            is_for_reading: false,
            bound,
            table,
            functions,
            declared,
        }
    }

    pub fn export(&mut self, version: Version, signature: Option<Signature>) {
        let function = self.function(version);
        let role = if signature.is_some() { Role::Exported } else { Role::Internal };
        self.module.export(function, role, signature);
    }

    pub fn function(&mut self, version: Version) -> Function {
        if let Some(&function) = self.functions.get(&version) {
            return function;
        }
        let function = if let Some(bound) = self.bound.get(&version) {
            let effect = match version {
                Version::Direct(id) => self.definitions[id].inferred.effect,
                _ => None,
            };
            self.module.import(&*bound.path, effect.map_or(1, |effect| effect.inputs))
        } else {
            let name = |id| &self.definitions[id].name;
            let function = self.module.declare(match version {
                Version::Direct(id) => name(id).to_string(),
                Version::OnStack(id) => format!("{} on stack", name(id)),
                Version::Careful(id) => format!("{} checked", name(id)),
                Version::Token(id) => format!("{} by token", name(id)),
                Version::Execute => "EXECUTE".to_owned(),
            });
            self.declared.push((version, function));
            function
        };
        self.functions.insert(version, function);
        function
    }

    /// Gives the code, and the path of each function in it.
    pub fn link(mut self, budget: &mut Budget) -> Result<(Artifact, Vec<(Version, String)>)> {
        self.define_all(budget)?;
        let linked = self.module.link().map_err(not_lowered)?;
        let path = |(version, function)| Some((version, linked.path(function)?.to_owned()));
        let paths = self.declared.into_iter().filter_map(path).collect();
        Ok((linked.artifact, paths))
    }

    fn define_all(&mut self, budget: &mut Budget) -> Result<()> {
        let mut defined = 0;
        while let Some(&(version, function)) = self.declared.get(defined) {
            let size =
                version.definition().map_or(self.table.len(), |id| self.definitions[id].code.len());
            budget.lower(FUNCTION_SIZE + size)?;
            self.define(version, function);
            defined += 1;
        }
        Ok(())
    }

    fn define(&mut self, version: Version, function: Function) {
        let Some(id) = version.definition() else {
            let table = self.table;
            return execute::define(self, function, table);
        };
        let definition = &self.definitions[id];
        let own = |op| Instruction { op, span: None };
        let plain = Inferred { effect: None, returns: Returns::Static };
        let (code, inferred) = match version {
            Version::Direct(_) => (definition.code.clone(), definition.inferred),
            Version::Careful(_) => {
                (definition.code.clone(), Inferred { effect: None, ..definition.inferred })
            }
            Version::Token(_) => {
                let token = (!definition.takes_address).then_some(Op::Drop);
                let mut code: Vec<_> = token.into_iter().map(own).collect();
                if definition.is_macro {
                    code.extend(&definition.code);
                    (code, Inferred { effect: None, ..definition.inferred })
                } else {
                    code.push(own(Op::Call(id)));
                    (code, plain)
                }
            }
            Version::OnStack(_) => return self.define_on_stack(id, function),
            Version::Execute => unreachable!("it has no definition"),
        };
        let (params, body) = Translator::new(self, id, inferred).translate(&code);
        let head = self.definitions[id].head.filter(|_| self.is_for_reading);
        self.module.define(function, params, value::placed(body, head));
    }

    fn define_on_stack(&mut self, id: DefinitionId, function: Function) {
        let inputs = self.definitions[id].inferred.effect.map_or(0, |effect| effect.inputs);
        let (pointer, enough) = Translator::with_checked_inputs(self, id, inputs);
        let needed = int(STACK.start + inputs as i64 * CELL);
        let is_short = value::operate(Operator::Less, pointer.get(), needed);
        let careful = value::call_resolved(operations::CAREFUL, int(id.number()), pointer);
        self.module.define(function, [pointer], Expr::if_else(is_short, careful, enough));
    }
}
