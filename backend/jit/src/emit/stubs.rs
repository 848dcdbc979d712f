//! The functions that change between calling conventions.

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use ribo_runtime::interpreter::UNLIMITED_DEPTH;

use super::clif::preserving_signature;
use super::{Clif, Emitted, WORD, copy, entry_signature, free};
use crate::image::{Helper, Link, Stub};
use crate::mir::Mode;
use crate::native::Context;

pub fn emit_stub(
    stub: Stub,
    mode: Mode,
    isa: &dyn TargetIsa,
    scratch: &mut FunctionBuilderContext,
) -> Emitted {
    let signature = match stub {
        Stub::Enter => host_signature(2, isa),
        Stub::Interpret => entry_signature(mode),
        Stub::Preserve => preserving_signature(0),
        Stub::Free | Stub::CopyRecord | Stub::FreeBuffer | Stub::CopyBuffer => {
            preserving_signature(1)
        }
        Stub::CopyArray => preserving_signature(3),
    };
    let mut function = ir::Function::with_name_signature(ir::UserFuncName::default(), signature);
    let mut clif = Clif::new(FunctionBuilder::new(&mut function, scratch), isa);
    let block = clif.builder.create_block();
    clif.builder.append_block_params_for_function_params(block);
    clif.builder.switch_to_block(block);
    match stub {
        Stub::Enter => enter(&mut clif, block, mode),
        Stub::Interpret => interpret(&mut clif, block, mode),
        Stub::Preserve => preserve(&mut clif),
        Stub::Free => free::object(&mut clif, block),
        Stub::FreeBuffer => free::buffer(&mut clif, block),
        Stub::CopyBuffer => copy::buffer(&mut clif, block),
        Stub::CopyRecord => copy::record(&mut clif, block),
        Stub::CopyArray => copy::array(&mut clif, block),
    }
    let links = clif.finish();
    Emitted { clif: function, links }
}

fn host_signature(params: usize, isa: &dyn TargetIsa) -> Signature {
    Signature {
        params: vec![AbiParam::new(WORD); params],
        returns: vec![AbiParam::new(WORD)],
        call_conv: isa.default_call_conv(),
    }
}

/// Takes the context and the depth, and leaves the result in the scratch space.
fn enter(clif: &mut Clif<'_>, block: ir::Block, mode: Mode) {
    let &[context, depth] = clif.builder.block_params(block) else {
        unreachable!("the stub has two parameters")
    };
    // Cranelift leaves the pinned register alone, but the host expects it back.
    let saved = clif.context();
    clif.builder.ins().set_pinned_reg(context);
    let fuel = mode.counts_steps.then(|| clif.load(context, Context::FUEL));
    let entry = clif.callee(Link::Function(Stub::ALL.len() as u32), || entry_signature(mode));
    let call = clif
        .builder
        .ins()
        .call(entry, &Vec::from_iter(fuel.into_iter().chain(mode.limits_depth.then_some(depth))));
    let returned = clif.builder.inst_results(call).to_vec();
    clif.set_scratch(&returned[returned.len() - 2..]);
    if mode.counts_steps {
        // A failure has saved its own fuel.
        let saved = clif.context_word(Context::FUEL);
        let fuel = clif.builder.ins().select(returned[0], saved, returned[1]);
        clif.set_context_word(Context::FUEL, fuel);
    }
    clif.builder.ins().set_pinned_reg(saved);
    clif.builder.ins().return_(&returned[..1]);
}

/// Finds a helper and three arguments in the scratch space, and leaves the result there.
fn preserve(clif: &mut Clif<'_>) {
    let (context, [helper, first, second, third]) =
        (clif.context(), [0, 1, 2, 3].map(|index| clif.scratch(index)));
    let signature = clif.builder.import_signature(host_signature(4, clif.isa));
    let call =
        clif.builder.ins().call_indirect(signature, helper, &[context, first, second, third]);
    clif.set_scratch(&[clif.builder.inst_results(call)[0]]);
    clif.builder.ins().return_(&[]);
}

/// Is called as an entry is, and has the interpreter make the call.
fn interpret(clif: &mut Clif<'_>, block: ir::Block, mode: Mode) {
    let params = clif.builder.block_params(block).to_vec();
    let (fuel, depth) = params.split_at(mode.counts_steps.into());
    fuel.iter().for_each(|&fuel| clif.set_context_word(Context::FUEL, fuel));
    let depth = depth.first().copied().unwrap_or_else(|| clif.word(UNLIMITED_DEPTH));
    let (context, signature) = (clif.context(), host_signature(2, clif.isa));
    let helper = clif.callee(Link::Helper(Helper::Interpret), || signature);
    let call = clif.builder.ins().call(helper, &[context, depth]);
    let mut returned = vec![clif.builder.inst_results(call)[0]];
    returned.extend(mode.counts_steps.then(|| clif.context_word(Context::FUEL)));
    returned.extend([0, 1].map(|index| clif.scratch(index)));
    clif.builder.ins().return_(&returned);
}
