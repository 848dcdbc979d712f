//! Code generation: from a simplified [`Graph`] to IR expressions.
//!
//! ```text
//! v1 = a * b                          let t = a * b in
//! v2 = v1 + v1                 =>     if t + t > 0 then t else 0
//! v3 = v2 > 0
//! if v3 then jump exit(v1) else jump exit(0)
//! ```
//!
//! Every node costs a step, so a value that is used once is written where it is used, whenever that
//! keeps the order of evaluation ([`pending`]). The other statements of a block form one `let`. A scope
//! becomes a plain expression if it can, and else a join point: `let join = fn(…)`, which is only
//! applied in tail position (Maurer and others, "Compiling without Continuations", 2017).

mod names;
mod nodes;
mod output;
mod pending;
mod uses;

use std::rc::Rc;

use foldhash::HashMap;
use ribo_ir::{Data, Expr, FunctionId, Node, Span, key_order};
use ribo_stack::recurse;

use names::Names;
pub(crate) use names::parameter;
pub(crate) use output::Output;
use pending::{MAX_NESTING, Pending, Term};
use uses::Uses;

use crate::graph::{Block, Def, Graph, Loop, OpClass, Routine, Terminator, Value};

/// The routines in a graph.
pub(crate) struct Contents<'a> {
    pub routine: Routine,
    pub loops: &'a [Loop],
    /// Whether `routine` is a function, rather than a closed expression.
    pub is_function: bool,
    pub span: Option<Span>,
}

/// Defines the loops as helpers of `owner`, and gives the expression of the main routine.
pub(crate) fn emit(
    output: &mut Output,
    graph: &Graph,
    contents: Contents,
    owner: Option<FunctionId>,
) -> Expr {
    let routines = contents.loops.iter().map(|each| each.routine).chain([contents.routine]);
    let mut emitter = Emitter {
        output,
        graph,
        uses: Uses::new(graph, routines),
        names: Names::default(),
        floating: HashMap::default(),
        targets: HashMap::default(),
    };
    // Inner loops come first, so each is known before its caller is emitted.
    for Loop { name, routine, span } in contents.loops {
        if graph.budget().is_exhausted() {
            break;
        }
        let id = emitter.output.ir.declare(name);
        if let Some(owner) = owner {
            emitter.output.ir.set_owner(id, owner);
        }
        let function = emitter.output.lookup(id);
        emitter.output.ir.at(*span);
        let lambda = emitter.target(routine.entry, function);
        emitter.output.ir.define(id, lambda);
        emitter.names = Names::default();
    }
    emitter.output.ir.at(contents.span);
    if contents.is_function {
        emitter.function(contents.routine)
    } else {
        emitter.body(contents.routine.entry, Pending::default())
    }
}

struct Emitter<'a, 'o, 'm> {
    output: &'a mut Output<'o>,
    graph: &'a Graph<'m>,
    uses: Uses,
    names: Names,
    /// Scalar arithmetic that is used once. It can run at any time, so it waits for its user.
    floating: HashMap<Value, Term>,
    /// How to call each loop and join point.
    targets: HashMap<Block, Rc<Target>>,
}

struct Target {
    function: Expr,
    /// In the order of the block's parameters.
    params: Vec<Rc<str>>,
}

type Binding = (String, Expr);

/// The expression that ends a body, and the join points that it needs, innermost first.
struct Tail {
    term: Term,
    join_points: Vec<Binding>,
}

impl Emitter<'_, '_, '_> {
    /// A lambda that anyone can call.
    fn function(&mut self, routine: Routine) -> Expr {
        let params = &self.graph[routine.entry].params;
        let mut pending = Pending::default();
        for (position, &param) in params.iter().enumerate() {
            let name = names::parameter(position).into();
            if self.uses.is_captured(param) {
                // The closure's own parameters would hide it.
                pending.terms.push((Some(param), Term::atom(self.output.variable(&name))));
            } else {
                self.names.set(param, name);
            }
        }
        let body = self.body(routine.entry, pending);
        self.output.ir.lambda((0..params.len()).map(names::parameter), body)
    }

    /// The lambda of a loop or a join point, whose callers know it and reach it as `function`.
    fn target(&mut self, block: Block, function: Expr) -> Expr {
        let mut params = self.introduce(block, function).params.clone();
        params.sort_by(|a, b| key_order(a, b));
        let body = self.body(block, Pending::default());
        self.output.ir.lambda(params.iter().map(|name| &**name), body)
    }

    fn introduce(&mut self, block: Block, function: Expr) -> &Target {
        self.targets.entry(block).or_insert_with(|| {
            let params = self.graph[block].params.iter();
            let params = params.map(|&param| self.names.of(self.graph, param)).collect();
            Rc::new(Target { function, params })
        })
    }

    /// The code from `block` on. Leaves the span in force as it is.
    fn body(&mut self, block: Block, mut pending: Pending) -> Expr {
        let span = self.output.ir.at(None);
        let tail = recurse(|| self.run(block, &mut pending));
        self.output.ir.at(None);
        let bindings = pending.terms.into_iter().map(|(value, term)| match value {
            Some(value) => (self.names.of(self.graph, value).to_string(), term.expr),
            None => (names::UNUSED.to_owned(), term.expr),
        });
        let bindings = bindings.collect();
        let expr = self.close(bindings, tail).expr;
        self.output.ir.at(span);
        expr
    }

    fn close(&mut self, mut bindings: Vec<Binding>, tail: Tail) -> Term {
        bindings.extend(tail.join_points.into_iter().rev());
        if bindings.is_empty() {
            return tail.term;
        }
        let expr = self.output.ir.let_in(bindings, tail.term.expr);
        Term { expr: expr.expect("a cast to uint is only ever an operand"), ..tail.term }
    }

    /// Adds to `pending` all that comes before the first branch or jump that is in tail position.
    fn run(&mut self, mut block: Block, pending: &mut Pending) -> Tail {
        let budget = self.graph.budget();
        let term = loop {
            let data = &self.graph[block];
            for &statement in data.statements.iter().take_while(|_| !budget.is_exhausted()) {
                let term = self.instruction(self.graph.statement(statement), pending);
                self.place(Some(statement), term, pending);
            }
            if budget.is_exhausted() {
                // The caller throws away all that was emitted.
                pending.terms.clear();
                break self.result(None, pending);
            }
            self.output.ir.at(data.span);
            match &data.terminator {
                Terminator::Goto(next) => block = *next,
                &Terminator::Scope { label, body } if self.uses.is_join_point(label) => {
                    let name = self.names.fresh("join");
                    let function = self.output.variable(&name);
                    self.introduce(label, function);
                    let mut tail = recurse(|| self.run(body, pending));
                    self.output.ir.at(None);
                    tail.join_points.push((name.to_string(), self.target(label, function)));
                    return tail;
                }
                &Terminator::Scope { label, body } => {
                    let tail = recurse(|| self.run(body, pending));
                    let term = self.close(Vec::new(), tail);
                    self.place(self.graph[label].params.first().copied(), term, pending);
                    block = label;
                }
                &Terminator::If { condition, then, otherwise } => {
                    let condition = self.operand(condition, pending);
                    break self.branch(condition, then, otherwise);
                }
                Terminator::Jump(label, args) if self.uses.is_join_point(*label) => {
                    break self.call_target(*label, args, pending);
                }
                Terminator::Jump(_, args) => break self.result(args.first().copied(), pending),
                Terminator::Stop(failure) => break self.result(Some(*failure), pending),
                Terminator::Open | Terminator::Loop(..) | Terminator::Return => {
                    unreachable!("loops are lifted, and no path leads to an open block or an exit")
                }
            }
        };
        Tail { term, join_points: Vec::new() }
    }

    fn branch(&mut self, condition: Term, then: Block, otherwise: Block) -> Term {
        let [then, otherwise] = [then, otherwise].map(|block| self.body(block, Pending::default()));
        let ir = &mut self.output.ir;
        let literal =
            |expr| if let Some(Node::Literal(data)) = ir.node(expr) { Some(data) } else { None };
        let expr = match (literal(then), literal(otherwise)) {
            (Some(Data::Bool(true)), Some(Data::Bool(false))) => return condition,
            (Some(Data::Bool(false)), Some(Data::Bool(true))) => ir.not(condition.expr),
            (_, Some(Data::Null)) => ir.if_then(condition.expr, then),
            _ => ir.if_else(condition.expr, then, otherwise),
        };
        Term { expr, class: OpClass::Opaque, nesting: condition.nesting + 1 }
    }

    /// The value of a body. With none, any will do. A call that is last stays in tail position.
    fn result(&mut self, value: Option<Value>, pending: &mut Pending) -> Term {
        let is_movable = value.is_none_or(|value| self.uses.is_movable(value));
        let last = if is_movable { pending.take_last(value) } else { None };
        last.unwrap_or_else(|| match value {
            Some(value) => self.operand(value, pending),
            None => Term::atom(self.output.literal(&Data::Null)),
        })
    }

    fn place(&mut self, value: Option<Value>, term: Term, pending: &mut Pending) {
        match value.filter(|&value| self.uses.is_used(value)) {
            Some(value)
                if self.uses.is_movable(value)
                    && term.class == OpClass::Scalar
                    && term.nesting < MAX_NESTING =>
            {
                self.floating.insert(value, term);
            }
            value => {
                // Naming it now numbers the bindings in the order in which they are read.
                if let Some(value) = value.filter(|&value| !self.uses.is_movable(value)) {
                    self.names.of(self.graph, value);
                }
                pending.terms.push((value, term));
            }
        }
    }

    fn operand(&mut self, value: Value, pending: &mut Pending) -> Term {
        if let Def::Literal(data) = &self.graph[value].def {
            return Term::atom(self.output.shared_literal(data));
        }
        let is_movable = self.uses.is_movable(value);
        let moved =
            is_movable.then(|| self.floating.remove(&value).or_else(|| pending.take(value)));
        moved
            .flatten()
            .unwrap_or_else(|| Term::atom(self.output.variable(&self.names.of(self.graph, value))))
    }

    fn call_target(&mut self, block: Block, args: &[Value], pending: &mut Pending) -> Term {
        let target = self.targets[&block].clone();
        let (args, summary) = self.named_operands(&target.params, args, pending);
        let expr = self.output.ir.apply(target.function, args);
        Term { expr, class: OpClass::Opaque, nesting: summary.nesting + 1 }
    }
}
