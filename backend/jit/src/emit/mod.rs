//! MIR to Cranelift's IR.
//!
//! A function takes the fuel, if steps are counted, and then its parameters. It returns a status,
//! the fuel, and its results. The pinned register holds the [`crate::native::Context`].

mod arithmetic;
mod arrays;
mod calls;
mod characters;
mod clif;
mod control;
mod copy;
mod dicts;
mod free;
mod fuel;
mod library;
mod linear_memory;
mod objects;
mod overflow;
mod records;
mod references;
mod stubs;
mod texts;
mod values;

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, SourceLoc, Type, Value, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use ribo_ir::Comparison;
use ribo_library::Library;
use ribo_runtime::code::Constant;
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var};
use smallvec::smallvec;

use self::clif::Clif;
use self::fuel::Fuel;
pub use self::stubs::emit_stub;
use self::values::{Words, clif_types, entry_signature, signature_of};
use crate::image::Link;
use crate::mir::{Function, FunctionId, Inst, IntOp, Loops, Op, Part, Ty, Unit};

/// A function for Cranelift. Its external names are indices into `links`.
pub struct Emitted {
    pub clif: ir::Function,
    pub links: Vec<Link>,
}

/// What the functions of one image need to know about each other.
pub struct Plan<'a> {
    pub unit: &'a Unit,
    pub isa: &'a dyn TargetIsa,
    /// Each function's position in the image.
    pub positions: SecondaryMap<FunctionId, u32>,
    /// Whether instructions carry their sites, which makes the code no different.
    pub marks_sites: bool,
}

pub fn emit(plan: &Plan<'_>, id: FunctionId, scratch: &mut FunctionBuilderContext) -> Emitted {
    let function = &plan.unit.functions[id];
    let mut clif = ir::Function::with_name_signature(
        ir::UserFuncName::default(),
        signature_of(function, plan.unit.mode),
    );
    if plan.marks_sites {
        // Locations are kept as distances from a base, and the one just below it would be lost.
        clif.params.ensure_base_srcloc(SourceLoc::new(0));
    }
    let cfg = Cfg::new(&function.body);
    let loops = Loops::new(&cfg);
    let mut emitter = Emitter {
        clif: Clif::new(FunctionBuilder::new(&mut clif, scratch), plan.isa),
        plan,
        function,
        cfg: &cfg,
        loops: &loops,
        blocks: SecondaryMap::new(),
        values: SecondaryMap::new(),
        offsets: SecondaryMap::new(),
        overflows: SecondaryMap::new(),
        reversible: SecondaryMap::new(),
        block: Block::ENTRY,
        previous: None,
        next: None,
        recycled: None,
        site: SiteId::default(),
        is_cold: false,
        runs_once: false,
        fuel: None,
        exits: Vec::new(),
        exit_count: 0,
        leave: None,
        argument_slot: None,
    };
    emitter.function(id == FunctionId::ENTRY);
    let links = emitter.clif.finish();
    Emitted { clif, links }
}

const WORD: Type = types::I64;
const MEMORY: MemFlagsData = MemFlagsData::trusted();
/// Elements are aligned only to their own size, not a vector's, and a record without fields not at
/// all.
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

struct Emitter<'a> {
    clif: Clif<'a>,
    plan: &'a Plan<'a>,
    function: &'a Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    values: SecondaryMap<Var, Words>,
    /// The integers that are another plus a small constant.
    offsets: SecondaryMap<Var, Option<(Var, i32)>>,
    /// The overflow flag of each result whose instruction has given one.
    overflows: SecondaryMap<Var, Option<Value>>,
    /// The overflow checks whose left operand follows from the right one and the result.
    reversible: SecondaryMap<Var, Option<&'a Inst>>,
    block: Block,
    /// The instructions before and after the one that is being emitted.
    previous: Option<&'a Inst>,
    next: Option<&'a Inst>,
    /// The cell that a `DropRecord` has left for the `New` after it.
    recycled: Option<Value>,
    site: SiteId,
    is_cold: bool,
    /// Whether the block runs at most once an entry, so that less code beats faster code.
    runs_once: bool,
    fuel: Option<Fuel>,
    /// See [`Link::Exits`].
    exits: Vec<u8>,
    exit_count: i64,
    /// The block that reports a failure and returns.
    leave: Option<ir::Block>,
    /// Where values are laid out for helpers.
    argument_slot: Option<ir::StackSlot>,
}

impl<'a> Emitter<'a> {
    fn ins(&mut self) -> impl InstBuilder<'_> {
        self.clif.builder.ins()
    }

    fn function(&mut self, is_entry: bool) {
        let (body, loops) = (&self.function.body, self.loops);
        let is_cold = crate::mir::cold_blocks(body, self.cfg);
        for &block in self.cfg.order() {
            let own = self.clif.builder.create_block();
            self.blocks[block] = Some(own);
            if block == Block::ENTRY && self.plan.unit.mode.counts_steps {
                self.clif.builder.append_block_param(own, WORD);
            }
            for &param in &body.blocks[block].params {
                self.values[param] = clif_types(self.function.ty(param))
                    .iter()
                    .map(|&ty| self.clif.builder.append_block_param(own, ty))
                    .collect();
            }
        }
        for &block in self.cfg.order() {
            (self.block, self.is_cold) = (block, is_cold[block]);
            self.runs_once = is_entry && loops.around(block).is_none();
            let own = self.target(block);
            self.clif.builder.switch_to_block(own);
            if self.is_cold {
                self.clif.builder.set_cold_block(own);
            }
            if block == Block::ENTRY {
                self.prologue()
            } else {
                self.resume_fuel()
            }
            let data = &body.blocks[block];
            for (index, inst) in data.insts.iter().enumerate() {
                (self.site, self.previous, self.next) =
                    (inst.site, data.insts[..index].last(), data.insts.get(index + 1));
                if self.plan.marks_sites {
                    self.clif.builder.set_srcloc(SourceLoc::new(inst.site.as_u32()));
                }
                self.instruction(
                    inst,
                    if index + 1 == data.insts.len() { &data.targets } else { &[] },
                );
            }
        }
        self.epilogue();
    }

    fn instruction(&mut self, inst: &Inst, targets: &[Block]) {
        let ty = inst.results.first().map_or(Ty::Int, |&result| self.function.ty(result));
        let args = &inst.args[..];
        if inst.op == Op::Int(IntOp::Add) {
            self.offsets[inst.results[0]] = self
                .function
                .bits(args[1])
                .and_then(|offset| Some((args[0], i16::try_from(offset).ok()?.into())));
        }
        let one = |value: Value| -> Words { smallvec![value] };
        let result = match inst.op {
            Op::Fits(op) => one(self.fits(op, args)),
            Op::Int(_) if let Some(op) = self.check_after(inst) => one(self.with_flag(op, inst)),
            Op::Int(_)
            | Op::Compare(_)
            | Op::CountBits(_)
            | Op::Rows(_)
            | Op::Float(_)
            | Op::FloatCompare(_)
            | Op::Convert(_)
            | Op::Select
            | Op::Splat
            | Op::Pair
            | Op::Copy
            | Op::Lane(_) => one(self.arithmetic(&inst.op, args, ty)),
            Op::Math(function) => one(self.call_math(function, args, ty)),
            Op::Box(kind) => self.tagged(args[0], Some(kind)).into(),
            Op::KindOf => one(self.words(args[0])[0]),
            Op::Unbox => {
                let payload = self.words(args[0])[1];
                one(self.unbox(payload, ty))
            }
            Op::Len => one(self.len(args[0])),
            Op::Stamp => one(self.stamp(args[0])),
            Op::Load(Part::Element) if ty == Ty::Tagged => {
                self.tagged_element(args[0], args[1]).into()
            }
            Op::Load(Part::Field(_, slot)) if ty == Ty::Tagged => {
                self.tagged_field(args[0], slot).into()
            }
            Op::Load(part) => one(self.load_part(part, args, ty)),
            Op::Take(part) => one(self.take(part, args, ty)),
            Op::Store(part) => return self.store_part(part, args),
            Op::New(record_type) => one(self.new_record(record_type, args)),
            Op::Renew(record_type) => one(self.renew(record_type, args)),
            Op::Variant(ref codes) => one(self.variant(codes, args[0])),
            Op::Flat(op) => one(self.flat(op, args)),
            Op::ArrayOf(storage) => one(self.array_of(storage, args)),
            Op::Push { storage, sharing } => one(self.push(storage, sharing, args)),
            Op::Reserve(storage) => one(self.reserve(storage, args)),
            Op::Slice(storage) | Op::Pop(storage) => one(self.slice(storage, args)),
            Op::TextLen
            | Op::TextByte
            | Op::TextStart
            | Op::ByteAt
            | Op::TextEqual
            | Op::TextOrder
            | Op::TextConcat => one(self.text(&inst.op, args)),
            Op::DictFind(key) => one(self.dict_find(args, key)),
            Op::DictPut { key, value } => one(self.dict_put(args, key, value)),
            Op::MemoryStarts(_) | Op::MemoryLoad(_) | Op::MemoryStore(_) => {
                self.linear_memory(&inst.op, args).into_iter().collect()
            }
            Op::Retain => return self.retain(args[0]),
            Op::Release => return self.release(args[0]),
            Op::DropRecord(record_type, ref slots) => {
                return self.drop_record(record_type, slots, args);
            }
            Op::IsUnique => {
                let object = self.value(args[0]);
                one(self.is_unique(object))
            }
            Op::Unique => one(self.unique(args[0], None)),
            Op::UniqueChild(part) => one(self.unique(args[0], Some((part, &args[1..])))),
            Op::Charge(_) | Op::ChargeBy | Op::ChargeAgain | Op::Checkpoint | Op::Steps => {
                self.meter(&inst.op, args).into_iter().collect()
            }
            Op::Cold => return,
            Op::Runtime { ref operation, is_total: true, .. }
                if **operation == Operation::Library(Library::DictNew) =>
            {
                one(self.clif.linked(Link::Object(Constant::EmptyDict)))
            }
            Op::Runtime { ref operation, ref kinds, is_total: true }
                if let Operation::Library(column @ (Library::DictKeys | Library::DictValues)) =
                    **operation =>
            {
                one(self.dict_column(column, args[0], kinds))
            }
            Op::Runtime { ref operation, is_total: true, .. }
                if **operation == Operation::Append =>
            {
                one(self.append(args))
            }
            Op::Runtime { ref operation, ref kinds, is_total: true }
                if let Operation::Compare { op: Comparison::Eq, .. } = **operation =>
            {
                one(self.equal(args, kinds))
            }
            Op::Runtime { ref operation, ref kinds, .. }
                if targets.is_empty()
                    && let Some(result) = self.call_array_helper(operation, args, kinds) =>
            {
                one(result)
            }
            Op::Runtime { ref operation, ref kinds, .. }
                if targets.is_empty()
                    && let Some(result) = self.call_entry_point(operation, args, kinds, ty) =>
            {
                one(result)
            }
            Op::Runtime { .. }
            | Op::LoadMemo(..)
            | Op::StoreMemo(..)
            | Op::Contain
            | Op::NextRow
            | Op::Leaf(_)
            | Op::Argument(_)
            | Op::Prepare { .. } => self.call_runtime(inst, ty, targets),
            Op::Call(_) | Op::CallEntry | Op::TailCall(_) | Op::TailCallEntry => {
                return self.call(inst, targets);
            }
            Op::Guard(_)
            | Op::Report(_)
            | Op::Jump
            | Op::Branch
            | Op::Switch(_)
            | Op::Return
            | Op::Fail
            | Op::Unreachable => return self.control(inst, targets),
            Op::OneOf(_) | Op::Peek(..) | Op::Update(_) => {
                unreachable!("earlier passes have lowered these")
            }
        };
        inst.results.iter().for_each(|&var| self.values[var] = result.clone());
    }

    fn target(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("a reachable block has been created")
    }

    fn cold_block(&mut self) -> ir::Block {
        let block = self.clif.builder.create_block();
        self.clif.builder.set_cold_block(block);
        block
    }

    /// Writes a fast path and a slow one, and joins their values. The fast path is given the block
    /// of the slow one, to branch to where it cannot go on.
    fn fast_or_slow<const N: usize>(
        &mut self,
        other_is_rare: bool,
        usual: impl FnOnce(&mut Self, ir::Block) -> [Value; N],
        other: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let (otherwise, meeting) = (
            if other_is_rare { self.cold_block() } else { self.clif.new_block() },
            self.clif.new_block(),
        );
        let values = usual(self, otherwise);
        let joined = values.map(|value| {
            let ty = self.clif.builder.func.dfg.value_type(value);
            self.clif.builder.append_block_param(meeting, ty)
        });
        self.clif.jump(meeting, &values);
        self.clif.builder.switch_to_block(otherwise);
        let was_cold = self.is_cold;
        self.is_cold |= other_is_rare;
        let values = other(self);
        self.is_cold = was_cold;
        self.clif.jump(meeting, &values);
        self.clif.builder.switch_to_block(meeting);
        joined
    }
}
