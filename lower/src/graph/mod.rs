//! One function in SSA form with block parameters, which keeps the nesting of its source.
//!
//! Blocks form a tree through their [`Terminator`]s. A jump goes to the label of an enclosing
//! [`Terminator::Scope`], to the header of an enclosing [`Terminator::Loop`], or to its routine's exit.
//! So labels are second-class continuations (Kennedy, "Compiling with Continuations, Continued", 2007).
//! A value is used only in the subtree of the block that defines it. [`Graph::simplify`] runs the passes.

mod block_merging;
mod dead_code;
mod field_capture;
mod jump_threading;
mod lambda_lifting;
mod op;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use ribo_budget::{Budget, Exhausted, Reservation};
use ribo_ir::{Data, Span};
use smallvec::SmallVec;

pub(crate) use lambda_lifting::Loop;
pub(crate) use op::{Callee, Handler, Op, OpClass};

pub(crate) struct Graph<'m> {
    values: Vec<ValueData<'m>>,
    blocks: Vec<BlockData>,
    /// For the graph, and for the tables that its passes keep beside it.
    memory: Reservation,
}

/// Values are numbered in the order in which they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(u32);

/// A label is made before every label inside its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Block(u32);

pub(crate) type Values = SmallVec<[Value; 4]>;

pub(crate) struct ValueData<'m> {
    pub def: Def<'m>,
    /// What to call it, if it needs a name.
    pub hint: Option<&'m str>,
}

pub(crate) enum Def<'m> {
    /// Belongs to no block.
    Literal(Arc<Data>),
    Param,
    Op(Instruction<'m>),
}

pub(crate) struct Instruction<'m> {
    pub op: Op<'m>,
    pub operands: Values,
    pub class: OpClass,
    pub span: Option<Span>,
}

#[derive(Default)]
pub(crate) struct BlockData {
    pub params: Values,
    pub statements: Vec<Value>,
    pub terminator: Terminator,
    /// The span of the terminator.
    pub span: Option<Span>,
}

#[derive(Default)]
pub(crate) enum Terminator {
    /// Nothing leads to this block, or it is still being built.
    #[default]
    Open,
    /// Goes on in a block that nothing else leads to.
    Goto(Block),
    If {
        condition: Value,
        then: Block,
        otherwise: Block,
    },
    /// Runs `body`, which leaves by jumps, some of them to `label`.
    Scope {
        label: Block,
        body: Block,
    },
    /// Enters the loop with this header.
    Loop(Block, Values),
    Jump(Block, Values),
    /// The value is a failure, or a call that never returns.
    Stop(Value),
    /// Marks a routine's exit. A jump to it returns its one argument.
    Return,
}

/// The body of a function, a closure or a lifted loop. Its parameters are those of `entry`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Routine {
    pub entry: Block,
    pub exit: Block,
}

impl<'m> Graph<'m> {
    pub fn new(budget: &Budget) -> Self {
        // The graphs of constants nest, each with some frames of the stack under it.
        Self { values: Vec::new(), blocks: Vec::new(), memory: budget.reserve(4096) }
    }

    /// Makes the graph ready to emit, and gives the loops that it lifted out of `routine`.
    pub fn simplify(&mut self, routine: Routine, name: &str) -> Result<Vec<Loop>, Exhausted> {
        field_capture::capture_fields(self, routine);
        dead_code::eliminate(self);
        jump_threading::thread_jumps(self);
        let loops = lambda_lifting::lift_loops(self, routine, name)?;
        block_merging::merge_blocks(self);
        Ok(loops)
    }

    pub fn budget(&self) -> &Budget {
        self.memory.budget()
    }

    /// Charges memory that lasts no longer than the graph.
    pub fn charge(&mut self, bytes: usize) {
        self.memory.grow(bytes);
    }

    pub fn block(&mut self) -> Block {
        self.charge(2 * size_of::<BlockData>());
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn exit(&mut self) -> Block {
        let exit = self.block();
        self[exit].terminator = Terminator::Return;
        exit
    }

    pub fn literal(&mut self, data: impl Into<Arc<Data>>) -> Value {
        self.value(Def::Literal(data.into()), None)
    }

    pub fn param(&mut self, block: Block, hint: Option<&'m str>) -> Value {
        let param = self.value(Def::Param, hint);
        self[block].params.push(param);
        param
    }

    pub fn append(
        &mut self,
        block: Block,
        op: Op<'m>,
        operands: &[Value],
        span: Option<Span>,
    ) -> Value {
        let class = op.class(operands.last().and_then(|&last| self.as_literal(last)));
        self.charge(3 * size_of_val(operands));
        let operands = Values::from_slice(operands);
        let value = self.value(Def::Op(Instruction { op, operands, class, span }), None);
        self[block].statements.push(value);
        value
    }

    /// Notes that an instruction is known to succeed, so that it is dropped if it is not used.
    pub fn cannot_fail(&mut self, value: Value, class: OpClass) {
        if let Def::Op(instruction) = &mut self[value].def {
            instruction.class = class;
        }
    }

    /// Names a value that has no name yet.
    pub fn suggest(&mut self, value: Value, hint: Option<&'m str>) {
        self[value].hint = self[value].hint.or(hint);
    }

    pub fn as_literal(&self, value: Value) -> Option<&Data> {
        if let Def::Literal(data) = &self[value].def { Some(data) } else { None }
    }

    /// Whether two lists hold the same values, or equal literals.
    pub fn are_same(&self, left: &[Value], right: &[Value]) -> bool {
        let same = |(&left, &right): (&Value, &Value)| match (&self[left].def, &self[right].def) {
            (Def::Literal(left), Def::Literal(right)) => Arc::ptr_eq(left, right) || left == right,
            _ => left == right,
        };
        left.len() == right.len() && left.iter().zip(right).all(same)
    }

    pub fn instruction(&self, value: Value) -> Option<&Instruction<'m>> {
        if let Def::Op(instruction) = &self[value].def { Some(instruction) } else { None }
    }

    /// The instruction of a value that a block lists as a statement.
    pub fn statement(&self, value: Value) -> &Instruction<'m> {
        self.instruction(value).expect("statements are instructions")
    }

    /// The number that the next value will have.
    pub fn next_value(&self) -> Value {
        Value(self.values.len() as u32)
    }

    pub fn values_from(&self, first: Value) -> impl ExactSizeIterator<Item = Value> + use<> {
        (first.0..self.next_value().0).map(Value)
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = Value> + use<> {
        self.values_from(Value(0))
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// Replaces every operand in a block.
    fn rewrite(&mut self, block: Block, mut replace: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block.index()];
        for statement in &data.statements {
            if let Def::Op(instruction) = &mut self.values[statement.index()].def {
                instruction.operands.iter_mut().for_each(|operand| *operand = replace(*operand));
            }
        }
        data.terminator.operands_mut().iter_mut().for_each(|operand| *operand = replace(*operand));
    }

    /// The operands of a block's statements and of its terminator.
    fn operands(&self, block: Block) -> impl Iterator<Item = Value> {
        let statements = self[block].statements.iter();
        let operands = statements.flat_map(|&statement| &self.statement(statement).operands);
        operands.chain(self[block].terminator.operands()).copied()
    }

    /// How many jumps go to each block.
    fn jump_counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.blocks.len()];
        for block in &self.blocks {
            if let Terminator::Jump(target, _) = block.terminator {
                counts[target.index()] += 1;
            }
        }
        counts
    }

    fn value(&mut self, def: Def<'m>, hint: Option<&'m str>) -> Value {
        self.charge(2 * size_of::<ValueData>());
        self.values.push(ValueData { def, hint });
        Value(self.values.len() as u32 - 1)
    }
}

impl Terminator {
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::If { condition: value, .. } | Terminator::Stop(value) => {
                std::slice::from_ref(value)
            }
            Terminator::Loop(_, args) | Terminator::Jump(_, args) => args,
            Terminator::Open
            | Terminator::Goto(_)
            | Terminator::Scope { .. }
            | Terminator::Return => &[],
        }
    }

    fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::If { condition: value, .. } | Terminator::Stop(value) => {
                std::slice::from_mut(value)
            }
            Terminator::Loop(_, args) | Terminator::Jump(_, args) => args,
            Terminator::Open
            | Terminator::Goto(_)
            | Terminator::Scope { .. }
            | Terminator::Return => &mut [],
        }
    }
}

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Block {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl<'m> Index<Value> for Graph<'m> {
    type Output = ValueData<'m>;

    fn index(&self, value: Value) -> &ValueData<'m> {
        &self.values[value.index()]
    }
}

impl<'m> IndexMut<Value> for Graph<'m> {
    fn index_mut(&mut self, value: Value) -> &mut ValueData<'m> {
        &mut self.values[value.index()]
    }
}

impl Index<Block> for Graph<'_> {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}

impl IndexMut<Block> for Graph<'_> {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block.index()]
    }
}
