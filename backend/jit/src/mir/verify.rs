//! Checks a function after each pass, in debug builds:
//!
//! - a block ends in its only exit, and has the targets that the exit calls for;
//! - a target of an exit with several has no parameters and no other predecessor;
//! - each variable is defined once, before its uses on every path;
//! - jumps, calls and returns pass the types that are expected.

use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Position, Var};

use super::{Function, FunctionId, Op, Ty, Unit};

impl Unit {
    pub fn verify(&self, id: FunctionId) -> Result<(), String> {
        let function = &self.functions[id];
        let (body, cfg) = (&function.body, Cfg::new(&function.body));
        let (definitions, defining_blocks) = (body.definitions(&cfg), body.defining_blocks(&cfg));
        let mut defined = SecondaryMap::<Var, bool>::new();
        let types = |function: &Function, vars: &[Var]| {
            vars.iter().map(|&var| function.ty(var)).collect::<Vec<Ty>>()
        };
        let require = |holds: bool, block: Block, what: &str| {
            holds.then_some(()).ok_or_else(|| format!("{block}: {what}"))
        };
        require(cfg.predecessors(Block::ENTRY).is_empty(), Block::ENTRY, "the entry is jumped to")?;
        for &block in cfg.order() {
            let data = &body.blocks[block];
            require(!data.insts.is_empty(), block, "no exit")?;
            for var in data.defined() {
                require(
                    !std::mem::replace(&mut defined[var], true) && !function.is_constant(var),
                    block,
                    &format!("{var} is defined twice"),
                )?;
            }
            for (index, inst) in data.insts.iter().enumerate() {
                let is_last = index + 1 == data.insts.len();
                let fits = match targets_of(&inst.op) {
                    Some(count) => is_last && data.targets.len() == count,
                    None => !is_last || data.targets.len() == 2,
                };
                require(fits, block, &format!("{:?} is misplaced", inst.op))?;
                for &arg in inst.args.iter().filter(|&&arg| !function.is_constant(arg)) {
                    let is_available = match definitions[arg] {
                        Some(at) => cfg.precedes(at, Position { block, index }),
                        None => defined[arg] && cfg.dominates(defining_blocks[arg], block),
                    };
                    require(
                        is_available,
                        block,
                        &format!("{arg} is used where it may be undefined"),
                    )?;
                }
                let expected = match inst.op {
                    Op::Jump => types(function, &body.blocks[data.targets[0]].params),
                    Op::Return => function.results.clone(),
                    Op::Call(callee) | Op::TailCall(callee) => {
                        let callee = &self.functions[callee];
                        let given = if let Op::Call(_) = inst.op {
                            types(function, &inst.results)
                        } else {
                            function.results.clone()
                        };
                        require(
                            given == callee.results,
                            block,
                            "a call's results differ from its callee's",
                        )?;
                        types(callee, callee.body.params())
                    }
                    _ => continue,
                };
                require(
                    types(function, &inst.args) == expected,
                    block,
                    &format!("{:?} passes the wrong types", inst.op),
                )?;
            }
            let is_own = |&target: &Block| {
                body.blocks[target].params.is_empty() && cfg.predecessors(target).len() == 1
            };
            require(
                data.targets.len() < 2 || data.targets.iter().all(is_own),
                block,
                "an edge has no block of its own",
            )?;
        }
        Ok(())
    }
}

/// For an instruction that is always an exit.
fn targets_of(op: &Op) -> Option<usize> {
    match op {
        Op::Jump => Some(1),
        Op::Branch => Some(2),
        Op::Switch(cases) => Some(cases.len() + 1),
        Op::Return | Op::TailCall(_) | Op::TailCallEntry | Op::Fail | Op::Unreachable => Some(0),
        _ => None,
    }
}
