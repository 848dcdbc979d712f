//! The MIR: typed SSA, in which every representation and every cost is explicit.
//!
//! It starts out functional. An update gives a new value, loads are pure, and nothing counts
//! references, so the early passes need no alias analysis. The `ownership` pass then adds retains
//! and releases, and `lower_updates` turns updates into uniqueness tests and stores.

mod codes;
mod compact;
mod constants;
mod display;
mod loops;
mod op;
mod verify;
mod writer;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use ribo_runtime::code::Constant;
use ribo_runtime::ssa::{self, SiteId, Var};
use ribo_runtime::value::object::{HOLE, MAX_SMALL, record_size};
use ribo_runtime::value::{Class, Kind, Text};
use ribo_runtime::{Limits, Site};

pub use self::codes::{Codes, separating_bits};
pub use self::display::{show_class, show_operation, snake_case};
pub use self::loops::{Loop, Loops};
pub use self::op::{
    Bits, Conversion, Failure, FlatOp, FloatOp, IntOp, Key, MemoPart, Op, OperandKinds, Part,
    Sharing, Update,
};
pub use self::writer::Writer;

pub type Body = ssa::Body<Op, VarData>;
pub type Inst = ssa::Inst<Op>;

/// What is compiled together: an entry, which is the first function, and all that it reaches.
pub struct Unit {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub tables: Tables,
    pub mode: Mode,
}

/// Which limits the code enforces. Without any, it only guards the stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode {
    /// Also for a timeout, since the clock is read when fuel runs out.
    pub counts_steps: bool,
    pub limits_depth: bool,
}

impl From<Limits> for Mode {
    fn from(limits: Limits) -> Self {
        Self {
            counts_steps: limits.steps.is_some() || limits.timeout.is_some(),
            limits_depth: limits.depth.is_some(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Function {
    pub body: Body,
    pub results: Vec<Ty>,
    /// Where its body stands.
    pub origin: Site,
    /// Whether its failures may be contained, so that it must release what it holds as it fails.
    pub is_caught: bool,
    /// The owned variables that a block parameter borrows from. A retain of that parameter may make
    /// any of them shared.
    pub lenders: Vec<Var>,
    /// Whether counts are explicit and updates have become stores, so that order matters.
    pub is_imperative: bool,
    immediates: HashMap<VarData, Var>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "f");

/// A constant is a variable with a value and no instruction, so it is in scope everywhere.
#[derive(Clone, Copy, Eq)]
pub struct VarData {
    pub ty: Ty,
    pub value: Option<Immediate>,
    /// Its type, if it is known always to be a record of that one type.
    pub record_type: Option<RecordTypeId>,
    /// Whether it is known always to be a record without fields, which needs no count.
    pub is_bare: bool,
}

/// Two equal values may differ in what is known of them, so that is left out.
impl PartialEq for VarData {
    fn eq(&self, other: &Self) -> bool {
        (self.ty, self.value) == (other.ty, other.value)
    }
}

impl Hash for VarData {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.ty, self.value).hash(state);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Immediate {
    Bits(u64),
    /// An index into [`Tables::objects`].
    Object(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    /// An element of a flat array of bytes, on its way to or from an `Int`.
    Byte,
    /// Also null, as zero.
    Int,
    Float,
    /// A reference, or a payload whose lowest bit is set.
    Text,
    Array,
    Record,
    /// A kind and a payload.
    Tagged,
    /// 128 bits of neighbouring elements.
    Bools,
    Ints,
    Floats,
}

/// A class with the kinds of its fields, as far as they are known.
#[derive(PartialEq, Eq, Hash)]
pub struct RecordType {
    pub class: Arc<Class>,
    pub stamp: u32,
    pub kinds: OperandKinds,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordTypeId(u32);
entity_impl!(RecordTypeId, "record_type");

pub struct Tables {
    record_types: IndexSet<RecordType, RandomState>,
    pub objects: IndexSet<Constant, RandomState>,
    /// The fields that have been seen to hold a wrapper, or a small record without references. It is only
    /// a hint.
    pub leaf_fields: HashMap<Part, RecordTypeId>,
    /// Each is a site, and the call that its code was inlined into. The first is no site at all.
    sites: PrimaryMap<SiteId, (Site, SiteId)>,
    /// Whether tail calls have sites too. They do in a listing, but not in code that runs, whose
    /// failures must have the interpreter's traces.
    pub traces_tail_calls: bool,
}

impl FunctionId {
    pub const ENTRY: Self = Self(0);
}

impl ssa::Described for VarData {
    fn is_plain(&self) -> bool {
        !self.ty.is_counted()
    }
}

impl VarData {
    pub fn new(ty: Ty, value: Option<Immediate>) -> Self {
        Self { ty, value, record_type: None, is_bare: false }
    }
}

impl Ty {
    /// `None` is a kind that is known only at run time.
    pub fn of(kind: Option<Kind>) -> Self {
        match kind {
            None => Self::Tagged,
            Some(Kind::Bool) => Self::Bool,
            Some(Kind::Null | Kind::Int | Kind::UInt) => Self::Int,
            Some(Kind::Float) => Self::Float,
            Some(Kind::Text | Kind::Bytes) => Self::Text,
            Some(Kind::Array) => Self::Array,
            Some(Kind::Map | Kind::Entity | Kind::Closure | Kind::Error) => Self::Record,
        }
    }

    pub fn is_counted(self) -> bool {
        matches!(self, Self::Text | Self::Array | Self::Record | Self::Tagged)
    }
}

impl RecordType {
    /// Whether its layout is known, and it is small enough to be freed inline.
    pub fn is_simple(&self) -> bool {
        const MAX_REFERENCES: usize = 4;
        let count = |count, &kind: &Option<Kind>| Some(count + usize::from(kind?.is_counted()));
        self.kinds.iter().try_fold(0, count).is_some_and(|count| count <= MAX_REFERENCES)
            && record_size(self.kinds.len()) <= MAX_SMALL
    }

    /// Whether it is simple and has one field, as `Some` does.
    pub fn is_wrapper(&self) -> bool {
        self.is_simple() && self.kinds.len() == 1
    }

    /// Whether it is simple, and has fields but no references.
    pub fn is_leaf(&self) -> bool {
        let is_counted = |kind: &Option<Kind>| kind.is_some_and(Kind::is_counted);
        self.is_simple() && !self.kinds.is_empty() && !self.kinds.iter().any(is_counted)
    }
}

impl Function {
    /// About what it takes for each of its variables, with the instructions and blocks around them.
    pub const BYTES_PER_VARIABLE: usize = 512;

    pub fn new(origin: Site, is_caught: bool) -> Self {
        Self { origin, is_caught, ..Self::default() }
    }

    pub fn var(&mut self, ty: Ty) -> Var {
        self.body.vars.push(VarData::new(ty, None))
    }

    pub fn param(&mut self, block: ssa::Block, ty: Ty) -> Var {
        self.body.add_param(block, VarData::new(ty, None))
    }

    /// A fresh variable like `data`, or the constant that it is.
    pub fn like(&mut self, data: VarData) -> Var {
        match data.value {
            Some(_) => *self.immediates.entry(data).or_insert_with(|| self.body.vars.push(data)),
            None => self.body.vars.push(data),
        }
    }

    pub fn bits_of(&mut self, ty: Ty, bits: u64) -> Var {
        self.like(VarData::new(ty, Some(Immediate::Bits(bits))))
    }

    pub fn int(&mut self, value: i64) -> Var {
        self.bits_of(Ty::Int, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Var {
        self.bits_of(Ty::Bool, value.into())
    }

    pub fn float(&mut self, value: f64) -> Var {
        self.bits_of(Ty::Float, value.to_bits())
    }

    pub fn ty(&self, var: Var) -> Ty {
        self.body.vars[var].ty
    }

    pub fn is_constant(&self, var: Var) -> bool {
        self.body.vars[var].value.is_some()
    }

    /// The payload of a constant that is no object.
    pub fn bits(&self, var: Var) -> Option<i64> {
        if let Some(Immediate::Bits(bits)) = self.body.vars[var].value {
            Some(bits as i64)
        } else {
            None
        }
    }

    /// What a move leaves behind. Its type tells it from the empty text, which has the same bits.
    pub fn hole(&mut self) -> Var {
        self.bits_of(Ty::Record, HOLE)
    }

    pub fn is_hole(&self, var: Var) -> bool {
        self.ty(var) == Ty::Record && self.bits(var) == Some(HOLE as i64)
    }

    /// Whether the variable may hold a reference that this function has to count.
    pub fn is_counted(&self, var: Var) -> bool {
        self.ty(var).is_counted() && self.bits(var).is_none() && !self.body.vars[var].is_bare
    }

    /// Of two texts, the one that is not a literal, and the other if that is a few words long. Those
    /// are compared without a branch or a call.
    pub fn word_literal<'t>(
        &self,
        tables: &'t Tables,
        texts: &[Var],
    ) -> Option<([Var; 2], &'t str)> {
        [[texts[0], texts[1]], [texts[1], texts[0]]].into_iter().find_map(|[text, literal]| {
            let Some(Immediate::Object(index)) = self.body.vars[literal].value else { return None };
            let Constant::Text(bytes) = &tables.objects[index] else { return None };
            (8..=Text::MAX_OWN_BYTES).contains(&bytes.len()).then_some(([text, literal], &**bytes))
        })
    }

    /// The instructions of every block. Unreachable blocks are emptied by `simplify`.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.body.blocks.values().flat_map(|block| &block.insts)
    }

    /// About how much code it is. Charges do not count, so that metering changes no decision.
    pub fn size(&self) -> usize {
        self.insts().filter(|inst| !inst.op.is_free()).count()
    }

    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.insts().filter_map(|inst| inst.op.callee())
    }

    pub fn writer(&mut self, block: ssa::Block, site: SiteId) -> Writer<'_> {
        Writer { function: self, block, site }
    }
}

impl Default for Tables {
    fn default() -> Self {
        Self {
            record_types: IndexSet::default(),
            objects: IndexSet::default(),
            leaf_fields: HashMap::default(),
            sites: [Default::default()].into_iter().collect(),
            traces_tail_calls: false,
        }
    }
}

impl std::ops::Index<RecordTypeId> for Tables {
    type Output = RecordType;

    fn index(&self, id: RecordTypeId) -> &RecordType {
        &self.record_types[id.0 as usize]
    }
}

impl Tables {
    pub fn record_type(&mut self, record_type: RecordType) -> RecordTypeId {
        RecordTypeId(self.record_types.insert_full(record_type).0 as u32)
    }

    /// By stamp, the class without fields that has it, or `None` if another class has it.
    pub fn bare_classes(&self) -> HashMap<u32, Option<Arc<Class>>> {
        let mut classes = HashMap::<u32, Option<Arc<Class>>>::default();
        for RecordType { class, stamp, .. } in &self.record_types {
            let own = class.fields.is_empty().then(|| class.clone());
            let known = classes.entry(*stamp).or_insert(own.clone());
            known.take_if(|known| Some(&*known) != own.as_ref());
        }
        classes
    }

    pub fn site(&mut self, site: Site) -> SiteId {
        self.sites.push((site, SiteId::default()))
    }

    /// `site`, in code that is inlined into the call at `caller`.
    pub fn inlined(
        &mut self,
        site: SiteId,
        caller: SiteId,
        known: &mut HashMap<SiteId, SiteId>,
    ) -> SiteId {
        if site == SiteId::default() || caller == SiteId::default() {
            return if site == SiteId::default() { caller } else { site };
        }
        if let Some(&inlined) = known.get(&site) {
            return inlined;
        }
        let (own, outer) = self.sites[site].clone();
        let outer = ribo_stack::recurse(|| self.inlined(outer, caller, known));
        *known.entry(site).or_insert(self.sites.push((own, outer)))
    }

    /// The site, then the calls that it was inlined into.
    pub fn trace(&self, site: SiteId) -> impl Iterator<Item = &Site> {
        let chain = std::iter::successors(Some(site), |&site| Some(self.sites[site].1));
        chain.take_while(|&site| site != SiteId::default()).map(|site| &self.sites[site].0)
    }
}

impl Unit {
    /// The functions in use that call each function, each named once.
    pub fn callers(&self) -> SecondaryMap<FunctionId, Vec<FunctionId>> {
        let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        for caller in self.bottom_up() {
            for callee in self.functions[caller].callees() {
                if callers[callee].last() != Some(&caller) {
                    callers[callee].push(caller);
                }
            }
        }
        callers
    }

    /// The functions that the entry reaches, each after its callees where recursion allows.
    pub fn bottom_up(&self) -> Vec<FunctionId> {
        let mut seen = SecondaryMap::<FunctionId, bool>::new();
        seen[FunctionId::ENTRY] = true;
        let (mut order, mut stack) =
            (Vec::new(), vec![(FunctionId::ENTRY, self.functions[FunctionId::ENTRY].callees())]);
        while let Some((function, callees)) = stack.last_mut() {
            match callees.find(|&callee| !std::mem::replace(&mut seen[callee], true)) {
                Some(callee) => stack.push((callee, self.functions[callee].callees())),
                None => {
                    order.push(*function);
                    stack.pop();
                }
            }
        }
        order
    }
}

/// Which blocks are [cold](is_cold), or lead only to cold ones.
pub fn cold_blocks(body: &Body, cfg: &ssa::Cfg) -> SecondaryMap<ssa::Block, bool> {
    let mut cold = SecondaryMap::new();
    for &block in cfg.order()[1..].iter().rev() {
        let targets = &body.blocks[block].targets;
        cold[block] =
            is_cold(body, block) || (!targets.is_empty() && targets.iter().all(|&it| cold[it]));
    }
    cold
}

/// Whether the block is marked as seldom run, or ends in a failure.
pub fn is_cold(body: &Body, block: ssa::Block) -> bool {
    let data = &body.blocks[block];
    matches!(data.exit().op, Op::Unreachable | Op::Fail)
        || data.insts.iter().any(|inst| inst.op == Op::Cold)
}
