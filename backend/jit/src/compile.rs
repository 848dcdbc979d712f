//! From the MIR to an image, through Cranelift and the cache.
//!
//! The cache holds two kinds of entry. A whole image is keyed by its function and argument shapes,
//! and saves all decoding and compiling. One function's code is keyed by its Cranelift IR, so that
//! after an edit only what really changed goes through Cranelift again.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;
use std::time::Duration;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExternalName, Function, LibCall, Value};
use cranelift_codegen::{CodegenError, Context, FinalizedRelocTarget};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::FunctionBuilderContext;
use ribo_library::Library;
use ribo_runtime::limits;
use ribo_runtime::{CodeCache, Result};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::emit::{Emitted, Plan, emit, emit_stub};
use crate::encoding::encode;
use crate::image::{
    Compiled, Helper, Image, Link, MachineCode, RELOCATION_KINDS, Relocation, Stub,
};
use crate::mir::{FunctionId, Op, Unit};
use crate::speculation::RangeSpeculation;
use crate::target::{cannot_compile, guard_cranelift, isa, isa_with};

/// About what Cranelift takes to compile a large function, for each of its instructions.
const BYTES_PER_INSTRUCTION: usize = 768;
/// The same for each unit of [`register_pressure`].
const BYTES_PER_PRESSURE: usize = 4;
/// Above this pressure, registers are allocated by the quick algorithm.
const HIGH_PRESSURE: usize = 1_000_000;
/// About what Cranelift takes in time, for an instruction and for a unit of pressure.
const TIME_PER_INSTRUCTION: Duration = Duration::from_micros(2);
const TIME_PER_PRESSURE: Duration = Duration::from_nanos(300);
/// A function that takes no longer than this is always worth waiting for.
const SHORT_TIME: Duration = Duration::from_millis(500);
/// One that takes no longer than this is compiled however little time is left.
const UNNOTICED_TIME: Duration = Duration::from_millis(2);
/// How many times its estimate must be left of the time limit, since it may well take longer.
const TIME_MARGIN: u32 = 4;
/// Cranelift does not grow the stack, and needs no more of it than this.
const CRANELIFT_STACK: usize = 1 << 20;

/// What has happened since it was last reset.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    /// Functions compiled, and functions loaded from the cache.
    pub compiled: usize,
    pub cached: usize,
}

pub struct Compiler<'a> {
    pub cache: Option<&'a dyn CodeCache>,
    pub counts: &'a mut Counts,
    /// The longest that one function is worth waiting for.
    pub patience: Duration,
    /// The entries to add to the cache.
    pub fresh: Vec<([u8; 32], Vec<u8>)>,
}

impl Compiler<'_> {
    pub fn compile(&mut self, unit: &Unit) -> Result<Image> {
        guard_cranelift(|| self.image(unit))
    }

    fn image(&mut self, unit: &Unit) -> Result<Image> {
        let (plan, order) = plan(unit, false)?;
        let (mut scratch, mut context, mut functions) =
            (FunctionBuilderContext::new(), Context::new(), Vec::new());
        // The stubs depend on the mode alone, so a process compiles each once.
        static STUBS: [[OnceLock<Compiled>; Stub::ALL.len()]; 4] =
            [const { [const { OnceLock::new() }; _] }; _];
        let known =
            &STUBS[usize::from(unit.mode.counts_steps) + 2 * usize::from(unit.mode.limits_depth)];
        for (stub, known) in Stub::ALL.into_iter().zip(known) {
            if known.get().is_none() {
                let emitted = emit_stub(stub, unit.mode, plan.isa, &mut scratch);
                known.set(self.function("stub".into(), emitted, &mut context)?.0).ok();
            }
            functions.extend(known.get().cloned());
        }
        for &id in &order {
            let name = unit.functions[id]
                .origin
                .path
                .rsplit('/')
                .next()
                .filter(|name| !name.is_empty())
                .unwrap_or("entry");
            let (function, was_cached) =
                self.function(name.into(), emit(&plan, id, &mut scratch), &mut context)?;
            if was_cached {
                self.counts.cached += 1;
            } else {
                self.counts.compiled += 1;
            }
            functions.push(function);
        }
        Ok(Image {
            speculation: RangeSpeculation::NONE,
            assumptions: Vec::new(),
            functions,
            needs_stack: may_nest_deeply(unit, &order, &plan.positions),
        })
    }

    /// The function, and whether it came from the cache.
    fn function(
        &mut self,
        name: String,
        emitted: Emitted,
        context: &mut Context,
    ) -> Result<(Compiled, bool)> {
        let Emitted { clif, mut links } = emitted;
        // On a processor without SSE 4.1, Cranelift calls library functions for these two.
        let first_fallback = links.len() as u32;
        links.extend(
            [Library::FloatFloor, Library::FloatCeil].map(Helper::Library).map(Link::Helper),
        );
        let key = self.cache.and_then(|_| key("function", &clif.stencil));
        if let Some(code) = lookup(self.cache, key) {
            return Ok((Compiled { name, code, links }, true));
        }
        context.clear();
        context.func = clif;
        let code = run_cranelift(context, first_fallback, self.patience)?;
        self.fresh.extend(key.map(|key| (key, encode(&code))));
        Ok((Compiled { name, code, links }, false))
    }
}

pub fn lookup<T: DeserializeOwned>(
    cache: Option<&dyn CodeCache>,
    key: Option<[u8; 32]>,
) -> Option<T> {
    postcard::from_bytes(&cache?.get(&key?)?).ok()
}

/// A cache key for `subject`, as this build of ribo would compile it for this processor. There is
/// none if the executable carries no build identifier.
pub fn key(kind: &str, subject: &impl Hash) -> Option<[u8; 32]> {
    static TARGET: OnceLock<Option<Sha256>> = OnceLock::new();
    let target = TARGET.get_or_init(|| {
        let features: String = isa().ok()?.isa_flags().iter().map(ToString::to_string).collect();
        Some(Sha256::new().chain_update(buildid::build_id()?).chain_update(features))
    });
    let mut bytes = Bytes(Vec::new());
    (kind, subject).hash(&mut bytes);
    Some(target.clone()?.chain_update(bytes.0).finalize().into())
}

/// About how many values are live, summed over the blocks. Allocating registers slows with it.
fn register_pressure(function: &Function) -> usize {
    let (mut latest, mut total) = (SecondaryMap::<Value, Option<usize>>::new(), 0);
    for (position, block) in function.layout.blocks().enumerate() {
        let operands = function.layout.block_insts(block).flat_map(|inst| {
            function.dfg.inst_values(inst).chain(function.dfg.inst_results(inst).iter().copied())
        });
        for value in function.dfg.block_params(block).iter().copied().chain(operands) {
            total += position - latest[value].replace(position).unwrap_or(position);
        }
    }
    total
}

/// Callers come before their callees, except in a recursion.
pub fn plan(unit: &Unit, marks_sites: bool) -> Result<(Plan<'_>, Vec<FunctionId>)> {
    let (mut order, mut positions) = (unit.bottom_up(), SecondaryMap::new());
    order.reverse();
    order.iter().zip(Stub::ALL.len() as u32..).for_each(|(&id, position)| positions[id] = position);
    Ok((Plan { unit, isa: &**isa()?, positions, marks_sites }, order))
}

/// Whether the code may need more stack than a host's thread can be expected to have.
fn may_nest_deeply(
    unit: &Unit,
    order: &[FunctionId],
    positions: &SecondaryMap<FunctionId, u32>,
) -> bool {
    const SHALLOW_VARIABLES: usize = 8192;
    let recurs = |&id: &FunctionId| {
        let comes_back = |op: &Op| {
            op.callee().is_some_and(|callee| positions[callee] <= positions[id])
                || matches!(op, Op::Prepare { .. })
        };
        unit.functions[id].insts().any(|inst| comes_back(&inst.op))
    };
    order.iter().any(recurs)
        || order.iter().map(|&id| 16 + unit.functions[id].size()).sum::<usize>() > SHALLOW_VARIABLES
}

/// `patience` is the longest that the function is worth waiting for.
pub fn run_cranelift(
    context: &mut Context,
    first_fallback: u32,
    patience: Duration,
) -> Result<MachineCode> {
    let (instructions, pressure) = (context.func.dfg.num_insts(), register_pressure(&context.func));
    // Cranelift cannot be stopped within a function, so it must not start on one that takes too long.
    let times = |time: Duration, count: usize| time * count.try_into().unwrap_or(u32::MAX);
    let time = times(TIME_PER_INSTRUCTION, instructions) + times(TIME_PER_PRESSURE, pressure);
    let may_overrun =
        time > UNNOTICED_TIME && limits::time_left().is_some_and(|left| time > left / TIME_MARGIN);
    if may_overrun || time > SHORT_TIME.max(patience) {
        return Err(cannot_compile("a function would take too long"));
    }
    limits::admit_code((instructions * BYTES_PER_INSTRUCTION).max(pressure * BYTES_PER_PRESSURE))?;
    let isa = isa_with(pressure > HIGH_PRESSURE)?;
    let names = context.func.params.user_named_funcs().clone();
    let compiled = ribo_stack::with_room(CRANELIFT_STACK, || {
        context.compile(&**isa, &mut ControlPlane::default()).map_err(|failure| {
            let error = failure.inner;
            let is_limit =
                matches!(error, CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge);
            debug_assert!(is_limit, "Cranelift refused a function: {error:?}");
            cannot_compile(error)
        })
    })?;
    limits::check_deadline()?;
    let relocations = compiled.buffer.relocs().iter().map(|relocation| {
        let link = match relocation.target {
            FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => names[name].index,
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::FloorF64)) => {
                first_fallback
            }
            FinalizedRelocTarget::ExternalName(ExternalName::LibCall(LibCall::CeilF64)) => {
                first_fallback + 1
            }
            ref other => return Err(cannot_compile(format!("nothing provides {other:?}"))),
        };
        let kind = RELOCATION_KINDS
            .iter()
            .position(|&kind| kind == relocation.kind)
            .ok_or_else(|| cannot_compile(relocation.kind))?;
        Ok(Relocation {
            offset: relocation.offset,
            kind: kind as u8,
            link,
            addend: relocation.addend,
        })
    });
    Ok(MachineCode {
        bytes: compiled.code_buffer().to_vec(),
        relocations: relocations.collect::<Result<_>>()?,
    })
}

/// Collects what a `Hash` writes, for a digest that cannot be made to collide.
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the bytes are used")
    }
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::cursor::{Cursor, FuncCursor};
    use cranelift_codegen::ir::{InstBuilder, types};

    use super::*;

    fn compiles(instructions: i64, patience: Duration) -> bool {
        let mut function = Function::new();
        let block = function.dfg.make_block();
        let mut cursor = FuncCursor::new(&mut function);
        cursor.insert_block(block);
        (0..instructions).for_each(|value| _ = cursor.ins().iconst(types::I64, value));
        cursor.ins().return_(&[]);
        run_cranelift(&mut Context::for_function(function), 0, patience).is_ok()
    }

    #[test]
    fn a_function_that_would_take_too_long_is_not_started() {
        assert!(compiles(1000, Duration::ZERO));
        assert!(compiles(300_000, Duration::from_secs(1)));
        assert!(!compiles(300_000, Duration::from_millis(100)));
    }
}
