//! Cranelift's builder, with the links of the function and the few idioms that all its parts use.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, InstructionData, Signature, Value};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::FunctionBuilder;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ribo_runtime::value::object::COUNT_OFFSET;
use smallvec::SmallVec;

use super::{MEMORY, UNALIGNED, WORD};
use crate::image::{Helper, Link, Stub};
use crate::native::Context;

/// A word, or a constant that stands for one.
pub(super) trait Operand {
    fn value(self, clif: &mut Clif<'_>) -> Value;
}

impl Operand for Value {
    fn value(self, _: &mut Clif<'_>) -> Value {
        self
    }
}

impl Operand for i64 {
    fn value(self, clif: &mut Clif<'_>) -> Value {
        clif.word(self)
    }
}

/// Of a stub that takes so many words, and leaves every register as it was.
pub(super) fn preserving_signature(params: usize) -> Signature {
    Signature {
        params: vec![ir::AbiParam::new(WORD); params],
        ..Signature::new(CallConv::PreserveAll)
    }
}

/// A function under construction, with its links.
pub(super) struct Clif<'a> {
    pub(super) builder: FunctionBuilder<'a>,
    pub(super) isa: &'a dyn TargetIsa,
    pub(super) links: IndexSet<Link, RandomState>,
    symbols: HashMap<usize, ir::GlobalValue>,
    callees: HashMap<usize, ir::FuncRef>,
}

impl<'a> Clif<'a> {
    pub(super) fn new(builder: FunctionBuilder<'a>, isa: &'a dyn TargetIsa) -> Self {
        Self {
            builder,
            isa,
            links: IndexSet::default(),
            symbols: HashMap::default(),
            callees: HashMap::default(),
        }
    }

    pub(super) fn finish(mut self) -> Vec<Link> {
        self.builder.seal_all_blocks();
        self.builder.finalize(self.isa.frontend_config());
        self.links.into_iter().collect()
    }

    fn name(&mut self, link: usize) -> ir::ExternalName {
        ir::ExternalName::user(
            self.builder
                .func
                .declare_imported_user_function(ir::UserExternalName::new(0, link as u32)),
        )
    }

    /// The word that the loader puts in for a link.
    pub(super) fn linked(&mut self, link: Link) -> Value {
        let link = self.links.insert_full(link).0;
        let name = self.name(link);
        let symbol =
            ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated: false, tls: false };
        let symbol =
            *self.symbols.entry(link).or_insert_with(|| self.builder.create_global_value(symbol));
        self.builder.ins().symbol_value(WORD, symbol)
    }

    pub(super) fn callee(
        &mut self,
        link: Link,
        signature: impl FnOnce() -> Signature,
    ) -> ir::FuncRef {
        let colocated = matches!(link, Link::Function(_));
        let link = self.links.insert_full(link).0;
        let name = self.name(link);
        *self.callees.entry(link).or_insert_with(|| {
            let signature = self.builder.import_signature(signature());
            self.builder.import_function(ir::ExtFuncData {
                name,
                signature,
                colocated,
                patchable: false,
            })
        })
    }

    /// Calls a helper so that every register keeps its value. Its result is left in the scratch
    /// space.
    pub(super) fn call_preserving(&mut self, helper: Helper, args: &[Value]) {
        let address = self.linked(Link::Helper(helper));
        self.set_scratch(&[&[address], args].concat());
        self.call_stub(Stub::Preserve, &[]);
    }

    /// Of a stub that leaves every register as it was.
    pub(super) fn call_stub(&mut self, stub: Stub, args: &[Value]) {
        let stub = self.callee(Link::Function(stub as u32), || preserving_signature(args.len()));
        self.builder.ins().call(stub, args);
    }

    /// The address of the head of the free list for this size.
    pub(super) fn free_list(&mut self, size: Value) -> Value {
        let lists = self.context_word(Context::FREE_LISTS);
        self.builder.ins().iadd(lists, size)
    }

    /// The first cell of the free list whose head lies at `offset` from `lists`.
    pub(super) fn pop_cell(&mut self, lists: Value, offset: i32, if_empty: ir::Block) -> Value {
        let cell = self.load(lists, offset);
        self.require(cell, if_empty);
        let next = self.load(cell, 0);
        self.store(next, lists, offset);
        cell
    }

    /// Gives the new count.
    pub(super) fn add_count(&mut self, object: Value, change: i64) -> Value {
        let count = self.builder.ins().load(WORD, UNALIGNED, object, COUNT_OFFSET);
        let count = self.builder.ins().iadd_imm_s(count, change);
        self.builder.ins().store(UNALIGNED, count, object, COUNT_OFFSET);
        count
    }

    /// Puts a cell on the free list whose head lies at `offset` from `lists`.
    pub(super) fn push_cell(&mut self, cell: Value, lists: Value, offset: i32) {
        let next = self.load(lists, offset);
        self.store(next, cell, 0);
        self.store(cell, lists, offset);
    }

    pub(super) fn word(&mut self, value: i64) -> Value {
        self.builder.ins().iconst(WORD, value)
    }

    pub(super) fn load(&mut self, base: Value, offset: i32) -> Value {
        self.builder.ins().load(WORD, MEMORY, base, offset)
    }

    pub(super) fn store(&mut self, value: Value, base: Value, offset: i32) {
        self.builder.ins().store(MEMORY, value, base, offset);
    }

    pub(super) fn context(&mut self) -> Value {
        self.builder.ins().get_pinned_reg(WORD)
    }

    pub(super) fn context_word(&mut self, offset: i32) -> Value {
        let context = self.context();
        self.load(context, offset)
    }

    pub(super) fn set_context_word(&mut self, offset: i32, value: Value) {
        let context = self.context();
        self.store(value, context, offset);
    }

    pub(super) fn scratch(&mut self, index: i32) -> Value {
        self.context_word(Context::SCRATCH + 8 * index)
    }

    pub(super) fn set_scratch(&mut self, values: &[Value]) {
        (0..)
            .zip(values)
            .for_each(|(index, &value)| self.set_context_word(Context::SCRATCH + 8 * index, value));
    }

    /// A block that takes so many words.
    pub(super) fn block<const N: usize>(&mut self) -> (ir::Block, [Value; N]) {
        let block = self.builder.create_block();
        (block, [(); N].map(|()| self.builder.append_block_param(block, WORD)))
    }

    /// A block that is cold if the present one is.
    pub(super) fn new_block(&mut self) -> ir::Block {
        let (block, present) = (self.builder.create_block(), self.builder.current_block());
        if present.is_some_and(|it| self.builder.func.layout.is_cold(it)) {
            self.builder.set_cold_block(block);
        }
        block
    }

    /// Goes on where `condition` holds, and to `otherwise` where it does not.
    pub(super) fn require(&mut self, condition: Value, otherwise: ir::Block) {
        let next = self.new_block();
        self.branch(condition, next, otherwise);
        self.builder.switch_to_block(next);
    }

    /// As [`Clif::require`], of a comparison.
    pub(super) fn require_that(
        &mut self,
        left: Value,
        code: IntCC,
        right: impl Operand,
        otherwise: ir::Block,
    ) {
        let right = right.value(self);
        let holds = self.builder.ins().icmp(code, left, right);
        self.require(holds, otherwise);
    }

    pub(super) fn jump(&mut self, target: ir::Block, args: &[Value]) {
        self.builder.ins().jump(
            target,
            &args.iter().map(|&arg| BlockArg::from(arg)).collect::<SmallVec<[_; 8]>>(),
        );
    }

    pub(super) fn branch(&mut self, condition: Value, if_true: ir::Block, if_false: ir::Block) {
        self.builder.ins().brif(condition, if_true, &[], if_false, &[]);
    }

    /// As [`Clif::branch`], but the code of `if_true` comes first. Cranelift lays blocks out in
    /// reverse postorder, which puts a branch's second target before its first.
    pub(super) fn branch_into(
        &mut self,
        condition: Value,
        if_true: ir::Block,
        if_false: ir::Block,
    ) {
        let dfg = &self.builder.func.dfg;
        let negated = match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args: [left, right], .. }) => {
                self.builder.ins().icmp(cond.complement(), left, right)
            }
            // Not every processor has the opposite of each comparison of floats.
            Some(InstructionData::FloatCompare { .. }) => {
                return self.branch(condition, if_true, if_false);
            }
            _ => self.builder.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        };
        self.branch(negated, if_false, if_true);
    }
}
