//! A stack while a word is lowered. Pushing, popping and shuffling emit nothing: the top cells are
//! just a list of values. They go to their home only when the stack is *settled*, which it is at
//! every jump, so that all paths agree on where each cell is.

use ribo_ir::Span;
use ribo_lower::{Expr, Local, Module};

use super::value::{self, Value, fail_if, int, operate};
use crate::error::Problem;
use crate::memory::CELL;
use crate::operator::Operator;

/// The statements of a function so far, each with the position of its instruction.
pub(super) struct Body {
    pub statements: Vec<(usize, Expr)>,
    pub position: usize,
    pub span: Option<Span>,
}

pub(super) struct Stack {
    cells: Vec<Value>,
    home: Home,
}

enum Home {
    /// One variable for each depth. `cells` is the whole stack.
    Variables {
        prefix: &'static str,
        slots: Vec<Local>,
    },
    Memory(InMemory),
}

pub(super) struct InMemory {
    pub pointer: Local,
    pub floor: Value,
    pub ceiling: i64,
    pub underflow: Problem,
    pub overflow: Problem,
    /// The cells that were read from below `pointer`, topmost first. `cells` replaces them.
    pub taken: Vec<Value>,
}

impl Body {
    pub fn push(&mut self, statement: Expr) {
        self.statements.push((self.position, value::placed(statement, self.span)));
    }

    pub fn bind(&mut self, module: &mut Module, value: Expr) -> Local {
        let local = module.local("");
        self.push(Expr::let_(local, value));
        local
    }

    /// Replaces the statements from the one that covers `position` on by one that holds them.
    pub fn enclose(&mut self, position: usize, wrap: impl FnOnce(Expr) -> Expr) {
        let mut first = self.statements.partition_point(|&(start, _)| start < position);
        let is_covered = self.statements.get(first).is_none_or(|&(start, _)| start > position);
        if is_covered {
            first -= 1;
        }
        let start = self.statements[first].0;
        let inner = self.statements.drain(first..).map(|(_, statement)| statement);
        let enclosed = wrap(Expr::block(inner, Expr::unit()));
        self.statements.push((start, enclosed));
    }
}

impl Stack {
    pub fn in_variables(prefix: &'static str, slots: Vec<Local>) -> Stack {
        let cells = slots.iter().copied().map(Value::Cell).collect();
        Stack { cells, home: Home::Variables { prefix, slots } }
    }

    pub fn in_memory(home: InMemory) -> Stack {
        Stack { cells: Vec::new(), home: Home::Memory(home) }
    }

    /// The variable that holds the address past the top cell whenever the stack is settled.
    pub fn pointer(&self) -> Option<Local> {
        if let Home::Memory(home) = &self.home { Some(home.pointer) } else { None }
    }

    pub fn slots(&self) -> &[Local] {
        if let Home::Variables { slots, .. } = &self.home { slots } else { &[] }
    }

    /// How many cells are at hand without reading memory.
    pub fn held(&self) -> usize {
        self.cells.len()
    }

    pub fn push(&mut self, value: Value) {
        self.cells.push(value);
    }

    /// The top `count` cells, the deepest first.
    pub fn take(&mut self, count: usize, module: &mut Module, body: &mut Body) -> Vec<Value> {
        if let Home::Memory(home) = &self.home
            && count > self.cells.len()
        {
            let reach = (home.taken.len() + count - self.cells.len()) as i64 * CELL;
            let lowest = operate(Operator::Add, home.floor.cell(), int(reach));
            body.push(fail_if(operate(Operator::Less, home.pointer.get(), lowest), home.underflow));
        }
        self.hold(count, module, body);
        self.cells.split_off(self.cells.len() - count)
    }

    /// Reads from memory until `count` cells are at hand. They are known to be there.
    pub fn hold(&mut self, count: usize, module: &mut Module, body: &mut Body) {
        let Home::Memory(home) = &mut self.home else { return };
        while self.cells.len() < count {
            let address = home.address(-1 - home.taken.len() as i64);
            let cell = Value::Cell(body.bind(module, value::load(CELL, address)));
            home.taken.push(cell);
            self.cells.insert(0, cell);
        }
    }

    pub fn settle(&mut self, module: &mut Module, body: &mut Body) {
        match &mut self.home {
            Home::Variables { prefix, slots } => {
                while slots.len() < self.cells.len() {
                    slots.push(module.local(&format!("{prefix}{}", slots.len())));
                }
                // Every value is read before any variable is assigned.
                let moved = slots
                    .iter()
                    .zip(&self.cells)
                    .filter(|&(&slot, &cell)| cell != Value::Cell(slot));
                let moved: Vec<_> =
                    moved.map(|(&slot, cell)| (slot, body.bind(module, cell.cell()))).collect();
                moved
                    .into_iter()
                    .for_each(|(slot, copy)| body.push(Expr::assign(slot, copy.get())));
            }
            Home::Memory(home) => home.write(&self.cells, body),
        }
        self.resume(self.cells.len());
    }

    /// Goes on from a place where the stack was settled with `held` cells.
    pub fn resume(&mut self, held: usize) {
        self.cells.clear();
        match &mut self.home {
            Home::Variables { slots, .. } => {
                self.cells.extend(slots[..held].iter().copied().map(Value::Cell));
            }
            Home::Memory(home) => home.taken.clear(),
        }
    }
}

impl InMemory {
    fn write(&self, cells: &[Value], body: &mut Body) {
        let bottom = -(self.taken.len() as i64);
        let growth = bottom + cells.len() as i64;
        if growth > 0 {
            let is_full =
                operate(Operator::Greater, self.pointer.get(), int(self.ceiling - growth * CELL));
            body.push(fail_if(is_full, self.overflow));
        }
        let mut before = self.taken.iter().rev();
        for (offset, cell) in (bottom..).zip(cells) {
            if before.next() != Some(cell) {
                body.push(value::store(CELL, self.address(offset), cell.cell()));
            }
        }
        if growth != 0 {
            body.push(Expr::assign(self.pointer, self.address(growth)));
        }
    }

    fn address(&self, cells: i64) -> Expr {
        match cells {
            0 => self.pointer.get(),
            _ => operate(Operator::Add, self.pointer.get(), int(cells * CELL)),
        }
    }
}
