//! Lambda lifting (Johnsson, 1985): the IR has no loops, so each becomes a closed function that calls
//! itself in tail position. Inner loops are lifted first.
//!
//! ```text
//! header(i, sum):                            fn loop(i, sum, n) =
//!   if i < n                                   if i < n
//!   then jump header(i + 1, sum + i)   =>      then loop(i + 1, sum + i, n)
//!   else jump end(sum)                         else sum
//!                                            jump end(loop(0, 0, n))
//! ```
//!
//! The loop's free variables, here `n`, become parameters. Where the loop jumped out, the function
//! returns those arguments of the jump that the caller cannot know: one by itself, several as a record,
//! and as a variant if the loop has more than one exit. The caller then makes the jump.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use ribo_budget::Exhausted;
use ribo_ir::{Comparison, Data, Span, VARIANT_FIELD};
use ribo_stack::recurse;

use super::{Block, Callee, Graph, Op, Routine, Terminator, Value, Values};
use crate::syntax::position;
use crate::{Record, Variant};

pub(crate) struct Loop {
    pub name: String,
    /// Its entry is the loop's header.
    pub routine: Routine,
    pub span: Option<Span>,
}

/// The loops are numbered in the order in which they start.
pub(super) fn lift_loops(
    graph: &mut Graph,
    routine: Routine,
    owner: &str,
) -> Result<Vec<Loop>, Exhausted> {
    let mut lifter = Lifter { graph, owner, loops: Vec::new(), started: 0 };
    lifter.visit(routine.entry, &mut Vec::new())?;
    Ok(lifter.loops)
}

struct Lifter<'a, 'm> {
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

/// How a lifted loop's result tells its caller which exit was taken, and with what arguments.
struct ExitEncoding<'a> {
    entity_type: String,
    exits: &'a [Exit],
    span: Option<Span>,
}

impl Lifter<'_, '_> {
    /// Lifts the loops under `block`, and adds the blocks that remain there to `members`.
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
            if let Terminator::Loop(header, _) = self.graph[block].terminator {
                recurse(|| self.lift(block, header))?;
            }
            match self.graph[block].terminator {
                Terminator::Goto(next) => work.push(next),
                Terminator::If { then, otherwise, .. } => work.extend([otherwise, then]),
                Terminator::Scope { label, body } => work.extend([label, body]),
                _ => {}
            }
        }
        self.graph.budget().check()
    }

    /// Replaces the loop at the end of `caller` with a call.
    fn lift(&mut self, caller: Block, header: Block) -> Result<(), Exhausted> {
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
        let encoding =
            ExitEncoding { entity_type: format!("ribo/exit/{name}"), exits: &exits, span };
        let exit = graph.exit();
        // Each exit's record or variant has a copy of the type's name.
        graph.charge(name.len() * exits.iter().map(|exit| exit.sources.len()).sum::<usize>());
        graph.budget().check()?;
        encoding.encode(graph, exit);

        let (outer, inner) = close(graph, header, &members);
        let call = |graph: &mut Graph, block: Block, free: &[Value]| {
            let mut args = Values::from_slice(graph[block].terminator.operands());
            args.extend_from_slice(free);
            graph.append(block, Op::Call(Callee::Loop(header)), &args, span)
        };
        for &member in &members {
            if matches!(graph[member].terminator, Terminator::Jump(target, _) if target == header) {
                let result = call(graph, member, &inner);
                graph[member].terminator = Terminator::Jump(exit, Values::from_slice(&[result]));
            }
        }
        let result = call(graph, caller, &outer);
        encoding.decode(graph, caller, result);
        self.loops.push(Loop { name, routine: Routine { entry: header, exit }, span });
        Ok(())
    }
}

/// Moves a call in tail position to a block outside the loop, so that it stays a tail call.
fn postpone_tail_call(graph: &mut Graph, block: Block, inside: &HashSet<Block>) {
    let Terminator::Jump(exit, args) = &graph[block].terminator else { return };
    let Some(&last) = graph[block].statements.last() else { return };
    let call = graph.statement(last);
    let is_returned = matches!(graph[*exit].terminator, Terminator::Return) && args[0] == last;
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
    graph[outside].terminator = Terminator::Jump(exit, Values::from_slice(&[result]));
    graph[block].statements.pop();
    graph[block].terminator = Terminator::Jump(outside, operands);
}

fn defined(graph: &Graph, members: &[Block]) -> HashSet<Value> {
    let members = members.iter().map(|&member| &graph[member]);
    members.flat_map(|block| block.params.iter().chain(&block.statements)).copied().collect()
}

fn exits(graph: &Graph, members: &[Block], inside: &HashSet<Block>) -> Vec<Exit> {
    let defined = defined(graph, members);
    let mut exits: IndexMap<Block, Exit> = IndexMap::new();
    for &member in members {
        let Terminator::Jump(target, args) = &graph[member].terminator else { continue };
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

impl ExitEncoding<'_> {
    /// Makes each jump out of the loop return to `exit` instead.
    fn encode(&self, graph: &mut Graph, exit: Block) {
        for (index, Exit { sources, known, .. }) in self.exits.iter().enumerate() {
            for &source in sources {
                let args = graph[source].terminator.operands().iter().zip(known);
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
                graph[source].terminator = Terminator::Jump(exit, Values::from_slice(&[result]));
            }
        }
    }

    /// Ends `caller` with the jump that `result` asks for.
    fn decode(&self, graph: &mut Graph, caller: Block, result: Value) {
        let Some((last, tested)) = self.exits.split_last() else {
            graph[caller].terminator = Terminator::Stop(result);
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
            graph[block].terminator = Terminator::If { condition, then, otherwise };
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
        graph[block].terminator = Terminator::Jump(exit.target, args);
    }
}

fn tag(exit: usize) -> String {
    format!("Exit{exit}")
}
