//! How the MIR's values lie in Cranelift's: one or two words each, in variables and in signatures.

use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use ribo_runtime::ssa::Var;
use ribo_runtime::value::Kind;
use smallvec::{SmallVec, smallvec};

use super::{Emitter, MEMORY, WORD};
use crate::image::Link;
use crate::mir::{Function, Immediate, Mode, Ty};

/// A value of the MIR: a payload, after a kind if it is tagged.
pub(super) type Words = SmallVec<[Value; 2]>;

pub(super) fn clif_types(ty: Ty) -> &'static [Type] {
    match ty {
        Ty::Bool | Ty::Byte => &[types::I8],
        Ty::Int | Ty::Text | Ty::Array | Ty::Record => &[WORD],
        Ty::Float => &[types::F64],
        Ty::Tagged => &[WORD, WORD],
        Ty::Bools => &[types::I8X16],
        Ty::Ints => &[types::I64X2],
        Ty::Floats => &[types::F64X2],
    }
}

pub(super) fn signature_of(function: &Function, mode: Mode) -> Signature {
    signature(
        function.body.params().iter().map(|&param| function.ty(param)),
        &function.results,
        mode,
    )
}

pub(super) fn entry_signature(mode: Mode) -> Signature {
    signature(mode.limits_depth.then_some(Ty::Int), &[Ty::Tagged], mode)
}

fn signature(params: impl IntoIterator<Item = Ty>, results: &[Ty], mode: Mode) -> Signature {
    let fuel = mode.counts_steps.then_some(Ty::Int);
    let words = |types: Vec<Ty>| {
        types.into_iter().flat_map(clif_types).map(|&ty| AbiParam::new(ty)).collect()
    };
    Signature {
        params: words(fuel.into_iter().chain(params).collect()),
        returns: words([Ty::Int].into_iter().chain(fuel).chain(results.iter().copied()).collect()),
        call_conv: CallConv::Tail,
    }
}

impl Emitter<'_> {
    pub(super) fn words(&mut self, var: Var) -> Words {
        let data = self.function.body.vars[var];
        smallvec![match (data.value, data.ty) {
            (None, _) => return self.values[var].clone(),
            (Some(Immediate::Bits(bits)), Ty::Float) => self.ins().f64const(f64::from_bits(bits)),
            (Some(Immediate::Bits(bits)), ty) => self.ins().iconst(clif_types(ty)[0], bits as i64),
            (Some(Immediate::Object(index)), _) =>
                self.clif.linked(Link::Object(self.plan.unit.tables.objects[index].clone())),
        }]
    }

    pub(super) fn all_words(&mut self, vars: &[Var]) -> Vec<Value> {
        vars.iter().flat_map(|&var| self.words(var)).collect()
    }

    /// A value that is not tagged.
    pub(super) fn value(&mut self, var: Var) -> Value {
        self.words(var)[0]
    }

    /// The kind and the payload of a value whose kind is `kind`, or `None` if it is tagged.
    pub(super) fn tagged(&mut self, var: Var, kind: Option<Kind>) -> [Value; 2] {
        let words = self.words(var);
        let Some(kind) = kind else { return [words[0], words[1]] };
        [self.clif.word(kind as i64), self.payload(var)]
    }

    pub(super) fn payload(&mut self, var: Var) -> Value {
        let value = self.value(var);
        match self.function.ty(var) {
            Ty::Bool => self.ins().uextend(WORD, value),
            Ty::Float => self.ins().bitcast(WORD, MemFlagsData::new(), value),
            _ => value,
        }
    }

    pub(super) fn unbox(&mut self, payload: Value, ty: Ty) -> Value {
        match ty {
            Ty::Bool => self.ins().ireduce(types::I8, payload),
            Ty::Float => self.ins().bitcast(types::F64, MemFlagsData::new(), payload),
            _ => payload,
        }
    }

    /// Reads a `Value` from memory.
    pub(super) fn load_value(&mut self, address: Value, offset: i32, ty: Ty) -> Words {
        let payload = self.clif.load(address, offset + 8);
        if ty == Ty::Tagged {
            smallvec![self.ins().uload8(WORD, MEMORY, address, offset), payload]
        } else {
            smallvec![self.unbox(payload, ty)]
        }
    }
}
