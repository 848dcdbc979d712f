//! Turns each loop into a closed routine that calls itself in tail position, innermost first.
//!
//! The routine takes what the loop reads from outside. Where the loop jumped out, the routine
//! returns those arguments of the jump that the caller cannot know: one bare, several as a record,
//! and as a variant if there is more than one place to go. The caller then makes the jump.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use ribo_budget::Exhausted;
use ribo_ir::{Comparison, Data, Span, VARIANT_FIELD};
use ribo_stack::recurse;

use super::{Block, Callee, End, Graph, Op, Routine, Value, Values};
use crate::syntax::position;
use crate::{Record, Variant};

pub(crate) struct Loop {
    pub name: String,
    /// Its entry is the loop's header.
    pub routine: Routine,
    pub span: Option<Span>,
}

/// The loops are numbered in the order in which they start.
pub(super) fn outline(
    graph: &mut Graph,
    routine: Routine,
    owner: &str,
) -> Result<Vec<Loop>, Exhausted> {
    let mut outliner = Outliner { graph, owner, loops: Vec::new(), started: 0 };
    outliner.visit(routine.entry, &mut Vec::new())?;
    Ok(outliner.loops)
}

struct Outliner<'a, 'm> {
    graph: &'a mut Graph<'m>,
    owner: &'a str,
    loops: Vec<Loop>,
    started: usize,
}

/// The jumps from inside a loop to one label outside it.
struct Exit {
    target: Block,
    sources: Vec<Block>,
    /// By argument: its value, if that is always the same one from outside the loop.
    known: Vec<Option<Value>>,
}

/// How a loop's result says where to go on, and with what.
struct Signal<'a> {
    entity_type: String,
    exits: &'a [Exit],
    span: Option<Span>,
}

impl Outliner<'_, '_> {
    /// Outlines the loops under `block`, and adds the blocks that remain there to `members`.
    fn visit(&mut self, block: Block, members: &mut Vec<Block>) -> Result<(), Exhausted> {
        let mut work = vec![block];
        while let Some(block) = work.pop() {
            members.push(block);
            for index in 0..self.graph[block].statements.len() {
                let statement = self.graph.statement(self.graph[block].statements[index]);
                if let Some(Routine { entry, exit }) = statement.op.routine() {
                    members.push(exit);
                    recurse(|| self.visit(entry, members))?;
                }
            }
            if let End::Loop(header, _) = self.graph[block].end {
                recurse(|| self.take_out(block, header))?;
            }
            match self.graph[block].end {
                End::Goto(next) => work.push(next),
                End::If { then, otherwise, .. } => work.extend([otherwise, then]),
                End::Scope { label, body } => work.extend([label, body]),
                _ => {}
            }
        }
        self.graph.budget().check()
    }

    /// Replaces the loop at the end of `caller` with a call.
    fn take_out(&mut self, caller: Block, header: Block) -> Result<(), Exhausted> {
        self.graph.charge(2 * self.owner.len());
        self.graph.budget().check()?;
        self.started += 1;
        let name = format!("{}.loop{}", self.owner, self.started);
        let mut members = Vec::new();
        self.visit(header, &mut members)?;

        let graph = &mut *self.graph;
        let inside: HashSet<Block> = members.iter().copied().collect();
        for &member in &members {
            postpone_tail_call(graph, member, &inside);
        }
        let exits = exits(graph, &members, &inside);
        let span = graph[caller].span;
        let signal = Signal { entity_type: format!("ribo/exit/{name}"), exits: &exits, span };
        let exit = graph.exit();
        // Each exit's record or variant has a copy of the type's name.
        graph.charge(name.len() * exits.iter().map(|exit| exit.sources.len()).sum::<usize>());
        graph.budget().check()?;
        signal.send(graph, exit);

        let (outer, inner) = close(graph, header, &members);
        let call = |graph: &mut Graph, block: Block, free: &[Value]| {
            let mut args = Values::from_slice(graph[block].end.operands());
            args.extend_from_slice(free);
            graph.append(block, Op::Call(Callee::Loop(header)), &args, span)
        };
        for &member in &members {
            if matches!(graph[member].end, End::Jump(target, _) if target == header) {
                let result = call(graph, member, &inner);
                graph[member].end = End::Jump(exit, Values::from_slice(&[result]));
            }
        }
        let result = call(graph, caller, &outer);
        signal.receive(graph, caller, result);
        self.loops.push(Loop { name, routine: Routine { entry: header, exit }, span });
        Ok(())
    }
}

/// Moves a call in tail position to a block outside the loop, so that it stays a tail call.
fn postpone_tail_call(graph: &mut Graph, block: Block, inside: &HashSet<Block>) {
    let End::Jump(exit, args) = &graph[block].end else { return };
    let Some(&last) = graph[block].statements.last() else { return };
    let call = graph.statement(last);
    let is_returned = matches!(graph[*exit].end, End::Return) && args[0] == last;
    if !is_returned
        || inside.contains(exit)
        || !matches!(call.op, Op::Call(Callee::Function(_) | Callee::Value))
    {
        return;
    }
    let (exit, op, operands, span) = (*exit, call.op.clone(), call.operands.clone(), call.span);
    let outside = graph.block();
    let params: Values =
        operands.iter().map(|&arg| graph.param(outside, graph[arg].hint)).collect();
    let result = graph.append(outside, op, &params, span);
    graph[outside].end = End::Jump(exit, Values::from_slice(&[result]));
    graph[block].statements.pop();
    graph[block].end = End::Jump(outside, operands);
}

fn defined(graph: &Graph, members: &[Block]) -> HashSet<Value> {
    let members = members.iter().map(|&member| &graph[member]);
    members.flat_map(|block| block.params.iter().chain(&block.statements)).copied().collect()
}

fn exits(graph: &Graph, members: &[Block], inside: &HashSet<Block>) -> Vec<Exit> {
    let defined = defined(graph, members);
    let mut exits: IndexMap<Block, Exit> = IndexMap::new();
    for &member in members {
        let End::Jump(target, args) = &graph[member].end else { continue };
        if inside.contains(target) {
            continue;
        }
        let exit = exits.entry(*target).or_insert_with(|| {
            let known = args.iter().map(|arg| (!defined.contains(arg)).then_some(*arg)).collect();
            Exit { target: *target, sources: Vec::new(), known }
        });
        exit.sources.push(member);
        for (known, arg) in exit.known.iter_mut().zip(args) {
            *known = known.filter(|known| known == arg);
        }
    }
    exits.into_values().collect()
}

/// Gives the header a parameter for each value from outside. Returns those values, and the
/// parameters.
fn close(graph: &mut Graph, header: Block, members: &[Block]) -> (Vec<Value>, Vec<Value>) {
    let defined = defined(graph, members);
    let operands = members.iter().flat_map(|&member| graph.operands(member));
    let is_free = |value: &Value| !defined.contains(value) && graph.as_literal(*value).is_none();
    let mut outer: Vec<Value> = operands.filter(is_free).collect();
    outer.sort_unstable();
    outer.dedup();
    let inner: Vec<Value> =
        outer.iter().map(|&free| graph.param(header, graph[free].hint)).collect();
    let renamed: HashMap<_, _> = outer.iter().zip(&inner).collect();
    for &member in members {
        graph.rewrite(member, |value| renamed.get(&value).map_or(value, |&&param| param));
    }
    (outer, inner)
}

impl Signal<'_> {
    /// Makes each jump out of the loop return to `exit` instead.
    fn send(&self, graph: &mut Graph, exit: Block) {
        for (index, Exit { sources, known, .. }) in self.exits.iter().enumerate() {
            for &source in sources {
                let args = graph[source].end.operands().iter().zip(known);
                let payload: Values =
                    args.filter(|(_, known)| known.is_none()).map(|(arg, _)| *arg).collect();
                let result = match (self.exits.len(), payload.len()) {
                    (1, 0) => graph.literal(Data::Null),
                    (1, 1) => payload[0],
                    (1, length) => {
                        let entity_type = self.entity_type.as_str().into();
                        let record = Record { entity_type, ..Record::tuple(length) };
                        graph.append(source, Op::Construct(record), &payload, self.span)
                    }
                    _ => {
                        let variant = Variant::new(&self.entity_type, &tag(index));
                        graph.append(source, Op::Variant(variant), &payload, self.span)
                    }
                };
                graph[source].end = End::Jump(exit, Values::from_slice(&[result]));
            }
        }
    }

    /// Ends `caller` with the jump that `result` asks for.
    fn receive(&self, graph: &mut Graph, caller: Block, result: Value) {
        let Some((last, tested)) = self.exits.split_last() else {
            graph[caller].end = End::Stop(result);
            return;
        };
        let mut block = caller;
        let mut actual = None;
        for (index, exit) in tested.iter().enumerate() {
            let actual = *actual.get_or_insert_with(|| {
                graph.append(block, Op::Field(VARIANT_FIELD.into()), &[result], self.span)
            });
            graph.suggest(actual, Some("tag"));
            let operands = [actual, graph.literal(Data::Text(tag(index)))];
            let condition =
                graph.append(block, Op::Compare(Comparison::Eq, None), &operands, self.span);
            let (then, otherwise) = (graph.block(), graph.block());
            graph[block].end = End::If { condition, then, otherwise };
            self.resume(graph, then, exit, result);
            block = otherwise;
        }
        self.resume(graph, block, last, result);
    }

    fn resume(&self, graph: &mut Graph, block: Block, exit: &Exit, result: Value) {
        let unknown = exit.known.iter().filter(|known| known.is_none()).count();
        let is_bare = self.exits.len() == 1 && unknown == 1;
        if !is_bare {
            graph.suggest(result, Some("exit"));
        }
        let mut fields = (0..).map(position);
        let args = exit.known.iter().map(|known| match known {
            Some(value) => *value,
            None if is_bare => result,
            None => {
                let field = Op::Field(fields.next().expect("the positions never end"));
                graph.append(block, field, &[result], self.span)
            }
        });
        let args = args.collect();
        graph[block].end = End::Jump(exit.target, args);
    }
}

fn tag(exit: usize) -> String {
    format!("Exit{exit}")
}
