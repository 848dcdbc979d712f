//! Translates one definition's instructions, in one pass and without recursion.
//!
//! Statements go into a flat list. Structure is added in hindsight: at a [`Op::Join`], everything
//! since the first jump to it is enclosed in a labelled block, and at a jump back, everything
//! since the [`Op::Begin`] in a loop. No jump enters a loop, so these always nest.

use foldhash::HashMap;
use ribo_ir::Span;
use ribo_lower::{Expr, Local, Pattern};

use super::Version;
use super::stack::{Body, InMemory, Stack};
use super::unit::Unit;
use super::value::{self, Outcome, Value, fail_if, int, operate};
use crate::code::{DefinitionId, Instruction, Label, Op, When};
use crate::effect::{Effect, Inferred, Returns};
use crate::error::Problem;
use crate::memory::{BASE, CELL, RETURN_STACK, RP, STACK};
use crate::operator::Operator;
use crate::service::Service;

pub(super) struct Translator<'u, 'a> {
    unit: &'u mut Unit<'a>,
    own: DefinitionId,
    body: Body,
    params: Vec<Local>,
    data: Stack,
    returns: Stack,
    /// Where the return stack stood on entry, if it is in memory.
    frame: Option<Local>,
    targets: HashMap<Label, Target>,
    is_reachable: bool,
}

#[derive(Clone, Copy)]
struct Target {
    label: ribo_lower::Label,
    /// The position of the first jump to it, or for a loop its own.
    from: usize,
    is_loop: bool,
    /// The word at `from`.
    span: Option<Span>,
    /// How many cells of the data stack and of the return stack are at hand there.
    held: [usize; 2],
}

impl<'u, 'a> Translator<'u, 'a> {
    pub fn new(unit: &'u mut Unit<'a>, own: DefinitionId, inferred: Inferred) -> Self {
        let module = &mut unit.module;
        let mut body = Body { statements: Vec::new(), position: 0, span: None };
        let (params, data) = if let Some(Effect { inputs, .. }) = inferred.effect {
            let slots: Vec<_> =
                (0..inputs).map(|index| module.local(&format!("x{index}"))).collect();
            (slots.clone(), Stack::in_variables("x", slots))
        } else {
            let pointer = module.local("stack");
            let home = InMemory {
                pointer,
                floor: Value::Literal(STACK.start),
                ceiling: STACK.end,
                underflow: Problem::StackUnderflow,
                overflow: Problem::StackOverflow,
                taken: Vec::new(),
            };
            (vec![pointer], Stack::in_memory(home))
        };
        let frame = (inferred.returns != Returns::Static)
            .then(|| body.bind(module, value::load(CELL, int(RP))));
        let returns = frame.map_or(Stack::in_variables("r", Vec::new()), |frame| {
            Stack::in_memory(InMemory {
                pointer: body.bind(module, frame.get()),
                floor: Value::Cell(frame),
                ceiling: RETURN_STACK.end,
                underflow: Problem::ReturnUnderflow,
                overflow: Problem::ReturnOverflow,
                taken: Vec::new(),
            })
        });
        let targets = HashMap::default();
        Translator { unit, own, body, params, data, returns, frame, targets, is_reachable: true }
    }

    /// A call of a static definition whose `inputs` are known to be on the stack in memory. Gives
    /// the variable that holds the pointer, too.
    pub fn with_checked_inputs(
        unit: &'u mut Unit<'a>,
        id: DefinitionId,
        inputs: usize,
    ) -> (Local, Expr) {
        let mut this = Self::new(unit, id, Inferred { effect: None, returns: Returns::Static });
        this.data.hold(inputs, &mut this.unit.module, &mut this.body);
        this.call(id);
        let (params, body) = this.translate(&[]);
        (params[0], body)
    }

    /// Gives the function's parameters and body.
    pub fn translate(mut self, code: &[Instruction]) -> (Vec<Local>, Expr) {
        for (index, &Instruction { op, span }) in code.iter().enumerate() {
            self.body.position = index + 1;
            self.body.span = span;
            if self.is_reachable || matches!(op, Op::Join(_)) {
                self.instruction(op, &code[index + 1..]);
            }
        }
        self.body.position += 1;
        if self.is_reachable {
            self.exit();
        }
        let slots = self.data.slots().iter().skip(self.params.len()).chain(self.returns.slots());
        let declarations = slots.map(|&slot| Expr::let_(slot, int(0)));
        let statements = self.body.statements.into_iter().map(|(_, statement)| statement);
        (self.params, Expr::block(declarations.chain(statements), Expr::unit()))
    }

    fn instruction(&mut self, op: Op, rest: &[Instruction]) {
        match op {
            Op::Literal(value) => self.data.push(Value::Literal(value)),
            Op::Pick(count) | Op::Roll(count) => {
                let mut cells = self.take(count.into());
                cells.push(cells[0]);
                let moved = usize::from(matches!(op, Op::Roll(_)));
                cells[moved..].iter().for_each(|&cell| self.data.push(cell));
            }
            Op::Drop => _ = self.pop::<1>(),
            Op::Depth => {
                let bytes = operate(Operator::Subtract, self.spill().get(), int(STACK.start));
                self.push(operate(Operator::ShiftRight, bytes, int(CELL.ilog2().into())));
            }
            Op::ToReturn => {
                let [cell] = self.pop();
                self.returns.push(cell);
            }
            Op::FromReturn => {
                let cells = self.returns.take(1, &mut self.unit.module, &mut self.body);
                self.data.push(cells[0]);
            }
            Op::Binary(operator) => {
                let [left, right] = self.pop();
                let result = match value::combine(operator, left, right) {
                    Outcome::Same(value) => value,
                    Outcome::Cell(cell) => Value::Cell(self.bind(cell)),
                    Outcome::Flag(flag) => Value::Flag(self.bind(flag)),
                };
                self.data.push(result);
            }
            Op::DivideWide => {
                let operands = self.pop().map(Value::cell);
                self.push(value::divide_wide(operands));
            }
            Op::Fetch(size) => {
                let [address] = self.pop();
                self.push(value::load(size, address.cell()));
            }
            Op::Store(size) => {
                let [cell, address] = self.pop();
                self.body.push(value::store(size, address.cell(), cell.cell()));
            }
            Op::Ensure(problem) => {
                let [flag] = self.pop();
                self.body.push(fail_if(flag.is(false), problem));
            }
            Op::Service(service) => self.service(service),
            Op::Call(callee) => self.call(callee),
            Op::Recurse => {
                self.call(self.own);
                self.keep_frame(rest);
            }
            Op::Execute => {
                let [token] = self.pop();
                self.data.push(token);
                self.call_on_stack(Version::Execute);
                self.keep_frame(rest);
            }
            Op::Exit => self.exit(),
            Op::Jump(when, label) => self.jump(when, label),
            Op::Begin(label) => {
                // What settles the stacks belongs before the loop, with the last instruction.
                self.body.position -= 1;
                self.settle();
                self.body.position += 1;
                self.body.push(Expr::unit());
                self.target(label, true);
            }
            Op::Join(label) => self.join(label),
        }
    }

    fn service(&mut self, service: Service) {
        let Some(effect) = service.effect() else {
            let pointer = self.spill();
            let reply = value::request(service.name(), [pointer.get()]);
            return self.body.push(Expr::assign(pointer, value::evidently_integer(reply)));
        };
        let arguments = self.take(effect.inputs).into_iter().map(Value::cell);
        let reply = value::request(service.name(), arguments);
        match effect.outputs {
            Some(1) => self.push(value::evidently_integer(reply)),
            _ => self.receive(reply, effect),
        }
    }

    fn call(&mut self, callee: DefinitionId) {
        let Some(effect) = self.unit.definitions[callee].inferred.effect else {
            return self.call_on_stack(Version::Direct(callee));
        };
        if self.data.held() < effect.inputs {
            self.call_on_stack(Version::OnStack(callee));
            self.is_reachable = effect.outputs.is_some();
            return;
        }
        let arguments = self.take(effect.inputs).into_iter().map(Value::cell);
        self.publish_returns();
        let call = self.unit.function(Version::Direct(callee)).call(arguments);
        self.receive(call, effect);
    }

    fn call_on_stack(&mut self, version: Version) {
        let pointer = self.spill();
        self.publish_returns();
        let call = self.unit.function(version).call([pointer.get()]);
        self.body.push(Expr::assign(pointer, call));
    }

    /// Pushes the results of a call.
    fn receive(&mut self, call: Expr, effect: Effect) {
        match effect.outputs {
            None => {
                self.body.push(call);
                self.body.push(Expr::fail(Expr::text("a word that never returns did")));
                self.is_reachable = false;
            }
            Some(0) => self.body.push(call),
            Some(1) => self.push(call),
            Some(count) => {
                let results: Vec<_> = (0..count).map(|_| self.unit.module.local("")).collect();
                self.body.push(Expr::let_(Pattern::tuple(results.iter().copied()), call));
                results.into_iter().for_each(|result| self.data.push(Value::Cell(result)));
            }
        }
    }

    /// Keeps a call that may recurse from being a tail call, which would turn a runaway recursion
    /// into an endless loop. Anything that has to happen afterwards will do.
    fn keep_frame(&mut self, rest: &[Instruction]) {
        let emits_nothing = |op: &Op| {
            use Op::{Drop, FromReturn, Literal, Pick, Roll, ToReturn};
            matches!(op, Literal(_) | Pick(_) | Roll(_) | Drop | ToReturn | FromReturn)
        };
        let next = rest.iter().map(|instruction| instruction.op).find(|op| !emits_nothing(op));
        if self.is_reachable && !matches!(next, Some(Op::Binary(_) | Op::Recurse | Op::Service(_)))
        {
            self.body.push(value::load(1, int(BASE)));
        }
    }

    /// Lets a callee use the return stack above this word's cells.
    fn publish_returns(&mut self) {
        if let Some(pointer) = self.returns.pointer() {
            self.returns.settle(&mut self.unit.module, &mut self.body);
            self.body.push(value::store(CELL, int(RP), pointer.get()));
        }
    }

    fn exit(&mut self) {
        if let (Some(frame), Some(pointer)) = (self.frame, self.returns.pointer()) {
            self.publish_returns();
            let is_uneven = operate(Operator::NotEqual, pointer.get(), frame.get());
            self.body.push(fail_if(is_uneven, Problem::ReturnLeftOver));
        }
        let result = match self.data.pointer() {
            Some(_) => self.spill().get(),
            None => match self.take(self.data.held())[..] {
                [only] => only.cell(),
                ref cells => Expr::tuple(cells.iter().map(|cell| cell.cell())),
            },
        };
        self.body.push(Expr::return_(result));
        self.is_reachable = false;
    }

    fn jump(&mut self, when: When, label: Label) {
        let is_taken = (when != When::Always).then(|| {
            let [flag] = self.pop();
            self.bind(flag.is(when == When::NonZero))
        });
        self.settle();
        let Target { label, from, is_loop, span, .. } = self.target(label, false);
        let leave = Expr::break_(label, Expr::unit());
        match (is_taken, is_loop) {
            (Some(is_taken), false) => self.body.push(Expr::if_then(is_taken.get(), leave)),
            (Some(is_taken), true) => {
                self.body.push(Expr::if_else(is_taken.get(), Expr::unit(), leave))
            }
            (None, false) => self.body.push(leave),
            (None, true) => {}
        }
        if is_loop {
            let span = span.filter(|_| self.unit.is_for_reading);
            self.body.enclose(from, |turn| value::placed(Expr::loop_(label, turn), span));
        }
        self.is_reachable = is_taken.is_some();
    }

    fn join(&mut self, label: Label) {
        let Some(Target { label, from, held, .. }) = self.targets.remove(&label) else { return };
        if self.is_reachable {
            self.settle();
        }
        self.body.enclose(from, |block| Expr::labelled(label, block));
        self.data.resume(held[0]);
        self.returns.resume(held[1]);
        self.is_reachable = true;
    }

    fn target(&mut self, label: Label, is_loop: bool) -> Target {
        *self.targets.entry(label).or_insert_with(|| Target {
            label: self.unit.module.label(),
            from: self.body.position,
            is_loop,
            span: self.body.span,
            held: [self.data.held(), self.returns.held()],
        })
    }

    /// Settles both stacks. Either may hold the other's variables, so it copies those first.
    fn settle(&mut self) {
        let mut cells =
            self.returns.take(self.returns.held(), &mut self.unit.module, &mut self.body);
        for cell in &mut cells {
            if matches!(*cell, Value::Cell(local) if self.data.slots().contains(&local)) {
                *cell = Value::Cell(self.bind(cell.cell()));
            }
            self.returns.push(*cell);
        }
        self.data.settle(&mut self.unit.module, &mut self.body);
        self.returns.settle(&mut self.unit.module, &mut self.body);
    }

    /// Leaves the whole data stack in memory, and gives the pointer.
    fn spill(&mut self) -> Local {
        self.data.settle(&mut self.unit.module, &mut self.body);
        self.data.pointer().expect("a word with this instruction is not static")
    }

    fn take(&mut self, count: usize) -> Vec<Value> {
        self.data.take(count, &mut self.unit.module, &mut self.body)
    }

    fn pop<const N: usize>(&mut self) -> [Value; N] {
        let cells = self.take(N);
        std::array::from_fn(|index| cells[index])
    }

    fn push(&mut self, cell: Expr) {
        let local = self.bind(cell);
        self.data.push(Value::Cell(local));
    }

    fn bind(&mut self, value: Expr) -> Local {
        self.body.bind(&mut self.unit.module, value)
    }
}
