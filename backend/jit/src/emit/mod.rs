//! MIR to Cranelift's IR.
//!
//! A function takes the fuel, if steps are counted, and then its parameters. It returns a status,
//! the fuel, and its results. The pinned register holds the [`Context`].

mod arithmetic;
mod arrays;
mod calls;
mod control;
mod dicts;
mod fuel;
mod linear_memory;
mod records;
mod references;
mod stubs;
mod texts;

use cranelift_codegen::ir::{
    self, AbiParam, BlockArg, InstBuilder, MemFlagsData, Signature, SourceLoc, Type, Value, types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ribo_runtime::ssa::{Block, Cfg, SiteId, Var};
use ribo_runtime::value::Kind;
use smallvec::{SmallVec, smallvec};

use self::fuel::Fuel;
pub use self::stubs::emit_stub;
use crate::Mode;
use crate::image::Link;
use crate::mir::{Function, FunctionId, Immediate, Inst, IntOp, Loops, Op, Part, Ty, Unit};
use crate::native::Context;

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
    let cfg = Cfg::new(&function.body);
    let mut emitter = Emitter {
        clif: Clif::new(FunctionBuilder::new(&mut clif, scratch), plan.isa),
        plan,
        function,
        cfg: &cfg,
        blocks: SecondaryMap::new(),
        values: SecondaryMap::new(),
        offsets: SecondaryMap::new(),
        block: Block::ENTRY,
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

/// A value of the MIR: a payload, after a kind if it is tagged.
type Words = SmallVec<[Value; 2]>;

const WORD: Type = types::I64;
const MEMORY: MemFlagsData = MemFlagsData::trusted();
/// Elements are aligned only to their own size, not a vector's.
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

/// A function under construction, with its links.
struct Clif<'a> {
    builder: FunctionBuilder<'a>,
    isa: &'a dyn TargetIsa,
    links: IndexSet<Link, RandomState>,
    symbols: HashMap<usize, ir::GlobalValue>,
    callees: HashMap<usize, ir::FuncRef>,
}

struct Emitter<'a> {
    clif: Clif<'a>,
    plan: &'a Plan<'a>,
    function: &'a Function,
    cfg: &'a Cfg,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    values: SecondaryMap<Var, Words>,
    /// The integers that are another plus a small constant.
    offsets: SecondaryMap<Var, Option<(Var, i32)>>,
    block: Block,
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

fn clif_types(ty: Ty) -> &'static [Type] {
    match ty {
        Ty::Bool => &[types::I8],
        Ty::Int | Ty::Text | Ty::Array | Ty::Record => &[WORD],
        Ty::Float => &[types::F64],
        Ty::Tagged => &[WORD, WORD],
        Ty::Bools => &[types::I8X16],
        Ty::Ints => &[types::I64X2],
        Ty::Floats => &[types::F64X2],
    }
}

fn signature_of(function: &Function, mode: Mode) -> Signature {
    signature(
        function.body.params().iter().map(|&param| function.ty(param)),
        &function.results,
        mode,
    )
}

fn entry_signature(mode: Mode) -> Signature {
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

impl<'a> Clif<'a> {
    fn new(builder: FunctionBuilder<'a>, isa: &'a dyn TargetIsa) -> Self {
        Self {
            builder,
            isa,
            links: IndexSet::default(),
            symbols: HashMap::default(),
            callees: HashMap::default(),
        }
    }

    fn finish(mut self) -> Vec<Link> {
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
    fn linked(&mut self, link: Link) -> Value {
        let link = self.links.insert_full(link).0;
        let name = self.name(link);
        let symbol =
            ir::GlobalValueData::Symbol { name, offset: 0.into(), colocated: false, tls: false };
        let symbol =
            *self.symbols.entry(link).or_insert_with(|| self.builder.create_global_value(symbol));
        self.builder.ins().symbol_value(WORD, symbol)
    }

    fn callee(&mut self, link: Link, signature: impl FnOnce() -> Signature) -> ir::FuncRef {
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

    fn word(&mut self, value: i64) -> Value {
        self.builder.ins().iconst(WORD, value)
    }

    fn load(&mut self, base: Value, offset: i32) -> Value {
        self.builder.ins().load(WORD, MEMORY, base, offset)
    }

    fn store(&mut self, value: Value, base: Value, offset: i32) {
        self.builder.ins().store(MEMORY, value, base, offset);
    }

    fn context(&mut self) -> Value {
        self.builder.ins().get_pinned_reg(WORD)
    }

    fn context_word(&mut self, offset: i32) -> Value {
        let context = self.context();
        self.load(context, offset)
    }

    fn set_context_word(&mut self, offset: i32, value: Value) {
        let context = self.context();
        self.store(value, context, offset);
    }

    fn scratch(&mut self, index: i32) -> Value {
        self.context_word(Context::SCRATCH + 8 * index)
    }

    fn set_scratch(&mut self, values: &[Value]) {
        (0..)
            .zip(values)
            .for_each(|(index, &value)| self.set_context_word(Context::SCRATCH + 8 * index, value));
    }

    fn jump(&mut self, target: ir::Block, args: &[Value]) {
        self.builder.ins().jump(
            target,
            &args.iter().map(|&arg| BlockArg::from(arg)).collect::<SmallVec<[_; 8]>>(),
        );
    }

    fn branch(&mut self, condition: Value, if_true: ir::Block, if_false: ir::Block) {
        self.builder.ins().brif(condition, if_true, &[], if_false, &[]);
    }
}

impl<'a> Emitter<'a> {
    fn ins(&mut self) -> impl InstBuilder<'_> {
        self.clif.builder.ins()
    }

    fn function(&mut self, is_entry: bool) {
        let (body, loops) = (&self.function.body, Loops::new(self.cfg));
        // A block that only leads to cold ones is cold too.
        let mut is_cold = SecondaryMap::<Block, bool>::new();
        for &block in self.cfg.order()[1..].iter().rev() {
            let targets = &body.blocks[block].targets;
            is_cold[block] = crate::passes::is_cold(body, block)
                || (!targets.is_empty() && targets.iter().all(|&target| is_cold[target]));
        }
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
                self.site = inst.site;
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
            Op::Int(_)
            | Op::Compare(_)
            | Op::Float(_)
            | Op::FloatCompare(_)
            | Op::Math(_)
            | Op::Convert(_)
            | Op::Select
            | Op::Splat
            | Op::Pair
            | Op::Copy
            | Op::Lane(_) => one(self.arithmetic(&inst.op, args, ty)),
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
            Op::New(form) => one(self.new_record(form, args)),
            Op::ArrayOf(kind) => one(self.array_of(kind, args)),
            Op::Push { kind, is_unique } => one(self.push(kind, is_unique, args)),
            Op::Truncate(kind) => one(self.truncate(args[0], args[1], kind)),
            Op::TextLen | Op::TextEqual | Op::TextOrder | Op::TextConcat => {
                one(self.text(&inst.op, args))
            }
            Op::DictFind { key, is_packed } => one(self.dict_find(args, key, is_packed)),
            Op::DictPut { key, value } => one(self.dict_put(args, key, value)),
            Op::MemoryStarts(_) | Op::MemoryLoad(_) | Op::MemoryStore(_) => {
                self.linear_memory(&inst.op, args).into_iter().collect()
            }
            Op::Retain => return self.retain(args[0]),
            Op::Release => return self.release(args[0]),
            Op::Dismantle(form, ref slots) => return self.dismantle(form, slots, args),
            Op::IsUnique => {
                let object = self.value(args[0]);
                one(self.is_unique(object))
            }
            Op::Unique => one(self.unique(args[0], None)),
            Op::UniqueChild(part) => one(self.unique(args[0], Some((part, &args[1..])))),
            Op::Charge(_) | Op::ChargeBy | Op::Checkpoint | Op::Steps => {
                self.meter(&inst.op, args).into_iter().collect()
            }
            Op::Cold => return,
            Op::Runtime { .. }
            | Op::Recall(..)
            | Op::Remember(..)
            | Op::Contain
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
            Op::OneOf(_) | Op::Update(_) => unreachable!("earlier passes have lowered these"),
        };
        inst.results.iter().for_each(|&var| self.values[var] = result.clone());
    }

    fn target(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("a reachable block has been created")
    }

    fn new_block(&mut self) -> ir::Block {
        let block = self.clif.builder.create_block();
        if self.is_cold {
            self.clif.builder.set_cold_block(block);
        }
        block
    }

    fn cold_block(&mut self) -> ir::Block {
        let block = self.clif.builder.create_block();
        self.clif.builder.set_cold_block(block);
        block
    }

    /// Goes on where `condition` holds, and to `otherwise` where it does not.
    fn require(&mut self, condition: Value, otherwise: ir::Block) {
        let next = self.new_block();
        self.clif.branch(condition, next, otherwise);
        self.clif.builder.switch_to_block(next);
    }

    /// Joins a usual way, which leaves for the block it is given where it cannot go on, and another.
    fn either<const N: usize>(
        &mut self,
        other_is_rare: bool,
        usual: impl FnOnce(&mut Self, ir::Block) -> [Value; N],
        other: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let (otherwise, meeting) =
            (if other_is_rare { self.cold_block() } else { self.new_block() }, self.new_block());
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

    fn words(&mut self, var: Var) -> Words {
        let data = self.function.body.vars[var];
        smallvec![match (data.value, data.ty) {
            (None, _) => return self.values[var].clone(),
            (Some(Immediate::Bits(bits)), Ty::Float) => self.ins().f64const(f64::from_bits(bits)),
            (Some(Immediate::Bits(bits)), ty) => self.ins().iconst(clif_types(ty)[0], bits as i64),
            (Some(Immediate::Object(index)), _) =>
                self.clif.linked(Link::Object(self.plan.unit.tables.objects[index].clone())),
        }]
    }

    fn all_words(&mut self, vars: &[Var]) -> Vec<Value> {
        vars.iter().flat_map(|&var| self.words(var)).collect()
    }

    /// A value that is not tagged.
    fn value(&mut self, var: Var) -> Value {
        self.words(var)[0]
    }

    /// The kind and the payload of a value whose kind is `kind`, or `None` if it is tagged.
    fn tagged(&mut self, var: Var, kind: Option<Kind>) -> [Value; 2] {
        let words = self.words(var);
        let Some(kind) = kind else { return [words[0], words[1]] };
        [self.clif.word(kind as i64), self.payload(var)]
    }

    fn payload(&mut self, var: Var) -> Value {
        let value = self.value(var);
        match self.function.ty(var) {
            Ty::Bool => self.ins().uextend(WORD, value),
            Ty::Float => self.ins().bitcast(WORD, MemFlagsData::new(), value),
            _ => value,
        }
    }

    fn unbox(&mut self, payload: Value, ty: Ty) -> Value {
        match ty {
            Ty::Bool => self.ins().ireduce(types::I8, payload),
            Ty::Float => self.ins().bitcast(types::F64, MemFlagsData::new(), payload),
            _ => payload,
        }
    }

    /// Reads a `Value` from memory.
    fn load_value(&mut self, address: Value, offset: i32, ty: Ty) -> Words {
        let payload = self.clif.load(address, offset + 8);
        if ty == Ty::Tagged {
            smallvec![self.ins().uload8(WORD, MEMORY, address, offset), payload]
        } else {
            smallvec![self.unbox(payload, ty)]
        }
    }
}
