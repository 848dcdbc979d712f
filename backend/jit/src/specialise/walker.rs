//! One walk over a function's resolved form, in reverse postorder.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use foldhash::HashMap;
use ribo_runtime::code::{Op as Source, Resolved};
use ribo_runtime::operation::Operation;
use ribo_runtime::ssa::{self, Block, Cfg, SiteId, Var};
use ribo_runtime::value::Kind;
use ribo_runtime::{Fault, Result};

use super::calls::TailCall;
use super::{Call, Specialiser};
use crate::mir::{Failure, Function, FunctionId, Op, Ty, Writer};
use crate::shape::{Kinds, Shape, Shapes};

pub(super) fn walk(
    specialiser: &mut Specialiser<'_, '_>,
    id: FunctionId,
    resolved: &Resolved,
) -> Result<Function> {
    let call = specialiser.instances[id].call.clone();
    specialiser.elements[id].clear();
    let mut out = Function::new(
        specialiser.evaluation.code.function(call.function).key.origin.clone(),
        call.is_caught,
    );
    let depth = specialiser.mode.limits_depth.then(|| out.param(Block::ENTRY, Ty::Int));
    let mut walker = Walker {
        specialiser,
        id,
        out,
        block: Block::ENTRY,
        site: SiteId::default(),
        depth,
        catch: None,
        values: SecondaryMap::new(),
        refined: Vec::new(),
        tests: HashMap::default(),
        tags: HashMap::default(),
        fields: HashMap::default(),
        remainders: HashMap::default(),
        incoming: SecondaryMap::new(),
        headers: SecondaryMap::new(),
        returns: Vec::new(),
        tail_calls: Vec::new(),
    };
    if id == FunctionId::ENTRY { walker.entry(&call) } else { walker.function(&call, resolved) }?;
    Ok(walker.finish())
}

/// A value in the MIR. Its type is the one that its shape calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Typed {
    pub(super) var: Var,
    pub(super) shape: Shape,
}

pub(super) enum Stop {
    /// The code just written never falls through, and its block has its exit.
    Diverged,
    Fault(Fault),
}

pub(super) type Flow<T = Typed> = std::result::Result<T, Stop>;

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// What a boolean tells about another value.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub(super) subject: Typed,
    /// Its shape if the boolean is true, and if it is false.
    pub(super) shapes: [Shape; 2],
}

/// An edge to a block of the resolved form: the MIR block that will jump there, with what it
/// passes.
#[derive(Clone)]
struct IncomingEdge {
    block: Block,
    args: Vec<Typed>,
    refined: Vec<(Var, Typed)>,
}

pub(super) struct Walker<'w, 'a, 'e> {
    pub(super) specialiser: &'w mut Specialiser<'a, 'e>,
    pub(super) id: FunctionId,
    pub(super) out: Function,
    pub(super) block: Block,
    pub(super) site: SiteId,
    /// The levels left below the body, under a depth limit.
    pub(super) depth: Option<Var>,
    /// While a contained call is written, the resolved block that its failure goes to.
    pub(super) catch: Option<Block>,
    values: SecondaryMap<Var, Option<Typed>>,
    /// The narrower shapes that the tests on the path to here have proved for values. The latest is
    /// last.
    pub(super) refined: Vec<(Var, Typed)>,
    pub(super) tests: HashMap<Var, Test>,
    /// The texts that are the tag of a record.
    pub(super) tags: HashMap<Var, Typed>,
    /// The record and the slot that each field was read from.
    pub(super) fields: HashMap<Var, (Var, usize)>,
    /// The integers that are `a mod b`, and those that are `a - a mod b`.
    pub(super) remainders: HashMap<Var, super::numbers::Remainder>,
    incoming: SecondaryMap<Block, Vec<IncomingEdge>>,
    /// The MIR block of each loop header that the walk has reached.
    headers: SecondaryMap<Block, Option<Block>>,
    /// These are finished last, when the function's result is known.
    pub(super) returns: Vec<(Block, Typed)>,
    pub(super) tail_calls: Vec<TailCall>,
}

/// Older refinements are forgotten, which bounds what each edge copies.
const MAX_REFINED: usize = 48;
/// Each use of a record's shape costs as much as it has fields, so a wider one has no shape.
const MAX_SHAPED_FIELDS: usize = 512;

impl Walker<'_, '_, '_> {
    pub(super) fn write(&mut self) -> Writer<'_> {
        self.out.writer(self.block, self.site)
    }

    pub(super) fn shapes(&mut self) -> &mut Shapes {
        self.specialiser.shapes
    }

    pub(super) fn kinds(&self, shape: Shape) -> Kinds {
        self.specialiser.shapes[shape].kinds
    }

    pub(super) fn kind(&self, shape: Shape) -> Option<Kind> {
        self.specialiser.shapes.kind(shape)
    }

    pub(super) fn ty(&self, shape: Shape) -> Ty {
        Ty::of(self.kind(shape))
    }

    pub(super) fn typed(&mut self, op: Op, args: &[Var], shape: Shape) -> Typed {
        let ty = self.ty(shape);
        let var = self.write().value(op, args, ty);
        self.describe(var, shape)
    }

    pub(super) fn param(&mut self, block: Block, shape: Shape) -> Typed {
        let var = self.out.param(block, self.ty(shape));
        self.describe(var, shape)
    }

    /// Keeps what is needed of a new variable's shape once the walk is over.
    pub(super) fn describe(&mut self, var: Var, shape: Shape) -> Typed {
        match self.ty(shape) {
            Ty::Record if !self.out.is_constant(var) => {
                self.out.body.vars[var].record_type = self.only_record_type(shape);
                self.out.body.vars[var].is_bare = self.specialiser.shapes[shape].is_bare();
            }
            Ty::Array => self.specialiser.elements[self.id][var] = Some(self.element(shape)),
            _ => {}
        }
        Typed { var, shape }
    }

    pub(super) fn null(&mut self) -> Typed {
        Typed::of(Kind::Null, self.out.int(0))
    }

    /// `value` in the type of a shape that includes its own.
    pub(super) fn coerce(&mut self, value: Typed, shape: Shape) -> Var {
        match (self.kind(value.shape), self.kind(shape)) {
            (Some(kind), None) => self.write().value(Op::Box(kind), &[value.var], Ty::Tagged),
            _ => value.var,
        }
    }

    /// `value`, now known to have a shape that its own includes.
    pub(super) fn narrow(&mut self, value: Typed, shape: Shape) -> Typed {
        if self.ty(shape) == self.ty(value.shape) {
            Typed { shape, ..value }
        } else {
            self.typed(Op::Unbox, &[value.var], shape)
        }
    }

    /// Narrows `value` for the rest of the path.
    pub(super) fn refine(&mut self, value: Typed, shape: Shape) -> Typed {
        let narrowed = self.narrow(value, shape);
        if self.refined.len() == MAX_REFINED {
            self.refined.remove(0);
        }
        self.refined.push((value.var, narrowed));
        narrowed
    }

    pub(super) fn latest(&self, value: Typed) -> Typed {
        self.refined
            .iter()
            .fold(value, |value, &(var, narrowed)| if var == value.var { narrowed } else { value })
    }

    /// Sends the current block on to a block of the resolved form that the walk has yet to reach.
    pub(super) fn add_edge(&mut self, target: Block, args: Vec<Typed>) {
        self.incoming[target].push(IncomingEdge {
            block: self.block,
            args,
            refined: self.refined.clone(),
        });
    }

    fn entry(&mut self, call: &Call) -> Result<()> {
        let args: Vec<_> = (0..)
            .zip(&call.args)
            .map(|(index, &shape)| self.typed(Op::Argument(index), &[], shape))
            .collect();
        self.specialiser.instances[self.id].result.shape = Shape::ANY;
        ended(self.tail_call(call.function, &args))
    }

    fn function(&mut self, call: &Call, resolved: &Resolved) -> Result<()> {
        let params = call.args.iter().map(|&shape| self.param(Block::ENTRY, shape)).collect();
        self.add_edge(Block::ENTRY, params);
        let cfg = Cfg::new(&resolved.body);
        let mut sites = SecondaryMap::<SiteId, SiteId>::new();
        for &block in cfg.order() {
            let data = &resolved.body.blocks[block];
            if !self.merge_edges(block, &data.params, cfg.is_loop_header(block)) {
                continue;
            }
            ended(data.insts.iter().enumerate().try_for_each(|(index, inst)| {
                if sites[inst.site] == SiteId::default() {
                    sites[inst.site] =
                        self.specialiser.tables.site(resolved.sites[inst.site].clone());
                }
                self.site = sites[inst.site];
                self.instruction(
                    inst,
                    if index + 1 == data.insts.len() { &data.targets } else { &[] },
                    resolved,
                )
            }))?;
        }
        Ok(())
    }

    /// Merges the edges that lead to a block, and tells whether there are any.
    fn merge_edges(&mut self, block: Block, params: &[Var], is_header: bool) -> bool {
        let mut incoming = std::mem::take(&mut self.incoming[block]);
        let Some(first) = incoming.pop() else { return false };
        (self.block, self.refined) = (first.block, first.refined.clone());
        if incoming.is_empty() && !is_header {
            params.iter().zip(first.args).for_each(|(&param, arg)| self.values[param] = Some(arg));
            return true;
        }
        let common = first.refined.iter().filter(|(var, narrowed)| {
            *var == narrowed.var
                || incoming.iter().all(|other| other.refined.contains(&(*var, *narrowed)))
        });
        let mut refined = Vec::new();
        for &(var, narrowed) in common {
            let shapes = incoming.iter().map(|other| {
                other.refined.iter().rev().find(|entry| entry.0 == var).map(|entry| entry.1.shape)
            });
            if let Some(shapes) = shapes.collect::<Option<Vec<_>>>() {
                let shape = self.shapes().join_all(shapes.into_iter().chain([narrowed.shape]));
                refined.extend(
                    (self.ty(shape) == self.out.ty(narrowed.var))
                        .then_some((var, Typed { shape, ..narrowed })),
                );
            }
        }
        incoming.push(first);
        let meeting = self.out.body.add_block();
        let mut shapes = Vec::new();
        for (index, &param) in params.iter().enumerate() {
            let mut shape =
                self.shapes().join_all(incoming.iter().map(|edge| edge.args[index].shape));
            if is_header {
                let carried = &mut self.specialiser.instances[self.id].carried[param];
                carried.grow(self.specialiser.shapes, shape);
                shape = carried.shape;
            }
            self.values[param] = Some(self.param(meeting, shape));
            shapes.push(shape);
        }
        for edge in incoming {
            self.block = edge.block;
            self.jump(meeting, &edge.args, &shapes);
        }
        (self.block, self.refined, self.headers[block]) = (meeting, refined, Some(meeting));
        true
    }

    pub(super) fn jump(&mut self, target: Block, args: &[Typed], shapes: &[Shape]) {
        let args: Vec<_> =
            args.iter().zip(shapes).map(|(&arg, &shape)| self.coerce(arg, shape)).collect();
        self.write().jump(target, &args);
    }

    fn instruction(
        &mut self,
        inst: &ssa::Inst<Source>,
        targets: &[Block],
        resolved: &Resolved,
    ) -> Flow<()> {
        let args: Vec<_> = inst
            .args
            .iter()
            .map(|&arg| {
                self.latest(self.values[arg].expect("a definition is walked before its uses"))
            })
            .collect();
        let result = match &inst.op {
            Source::Constant(constant) => self.constant(constant)?,
            &Source::Charge(steps) => self.charge(Op::Charge(steps.into()), &[]),
            Source::ChargeEach => self.charge(Op::ChargeBy, &[args[0].var]),
            &Source::Depth(level) => {
                if let Some(depth) = self.depth {
                    let is_within = self.write().compare_with(
                        IntCC::SignedGreaterThanOrEqual,
                        depth,
                        level.into(),
                    );
                    self.guard(is_within, Failure::Depth, &[])?;
                }
                self.null()
            }
            Source::Do(operation) => self.operation(operation, &args)?,
            &Source::Call { callee, level } => {
                self.catch = targets.get(1).copied();
                let result = self.call(callee, &args, Some(level));
                self.catch = None;
                let result = result?;
                targets.first().into_iter().for_each(|&next| self.add_edge(next, Vec::new()));
                result
            }
            Source::Contain => self.typed(Op::Contain, &[], Shape::of(Kind::Error)),
            Source::IsLongLoop => Typed::of(Kind::Bool, self.out.bool(false)),
            Source::Jump => {
                let args = args.into_iter().map(|arg| self.narrow_by_fields(arg)).collect();
                return self.go_to(targets[0], args, &resolved.body.blocks[targets[0]].params);
            }
            Source::Branch => {
                let condition = self.truth(args[0])?.var;
                let add_edge = |target| {
                    move |walker: &mut Self| {
                        walker.add_edge(target, Vec::new());
                        Err(Stop::Diverged)
                    }
                };
                self.if_else(condition, add_edge(targets[0]), add_edge(targets[1]))?
            }
            Source::Return => {
                let result = self.narrow_by_fields(args[0]);
                self.returns.push((self.block, result));
                return Ok(());
            }
            &Source::TailCall(callee) => self.call(callee, &args, None)?,
            Source::Unreachable => return Err(self.unreachable()),
        };
        inst.results.iter().for_each(|&var| self.values[var] = Some(result));
        Ok(())
    }

    fn go_to(&mut self, target: Block, args: Vec<Typed>, params: &[Var]) -> Flow<()> {
        let Some(header) = self.headers[target] else {
            self.add_edge(target, args);
            return Ok(());
        };
        let mut shapes = Vec::new();
        for (&param, arg) in params.iter().zip(&args) {
            let carried = &mut self.specialiser.instances[self.id].carried[param];
            if carried.grow(self.specialiser.shapes, arg.shape) {
                self.specialiser.stale.insert(self.id);
            }
            shapes.push(carried.shape);
        }
        self.jump(header, &args, &shapes);
        Ok(())
    }

    pub(super) fn charge(&mut self, op: Op, args: &[Var]) -> Typed {
        if self.specialiser.mode.counts_steps {
            self.write().effect(op, args);
        }
        self.null()
    }

    fn operation(&mut self, operation: &Operation, args: &[Typed]) -> Flow {
        use Operation::*;
        match operation {
            Force => self.force(args[0]),
            Raise { .. } => self.runtime(operation, args, Shape::NEVER),
            &Arithmetic { op, unsigned } => self.arithmetic(operation, op, unsigned, args),
            &Checked(op) => self.checked(operation, op, args),
            &Compare { op, unsigned } => self.compare(operation, op, unsigned, args),
            &Logic(op) => self.logic(op, args),
            &Cast(to) => self.cast(operation, to, args),
            Construct(_) if args.len() > MAX_SHAPED_FIELDS => {
                self.runtime(operation, args, Shape::ANY)
            }
            Construct(class) => {
                let fields = Vec::from_iter(args.iter().map(|&arg| self.narrow_by_fields(arg)));
                self.construct(class, &fields)
            }
            Field(name) => self.field(operation, name, args[0]),
            ArrayOf | Length | Index | Element | Assoc | Range | Repeat | Concat | Append
            | Push | Collect => self.array_operation(operation, args),
            Tile => unreachable!("only `flat_arrays` writes it"),
            RequireArity(_) | Accepts(_) | Adapt(_) => self.inspect_closure(operation, args),
            &Library(handler) => self.library(operation, handler, args),
            Group => {
                let groups = self.shapes().array(Shape::ANY);
                self.runtime(operation, args, groups)
            }
            Bind(_) => self.runtime(operation, args, Shape::of(Kind::Map)),
            Store | Resolve(_) => self.runtime(operation, args, Shape::of(Kind::Null)),
            ConstructNamed(_) | FieldNamed | Lookup(_) | Read(_) | Thunk(_) | Dispatch(_)
            | Wrap(_) => self.runtime(operation, args, Shape::ANY),
        }
    }
}

impl Typed {
    pub(super) fn of(kind: Kind, var: Var) -> Self {
        Self { var, shape: Shape::of(kind) }
    }
}

/// Treats a path that diverged as finished, and passes on only a fault of the compiler.
pub(super) fn ended<T>(flow: Flow<T>) -> Result<()> {
    if let Err(Stop::Fault(fault)) = flow { Err(fault) } else { Ok(()) }
}
