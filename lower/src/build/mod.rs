//! SSA construction: from the tree to a [`Graph`], in one pass in the order of evaluation (as in
//! Brandis and Mössenböck, "Single-pass generation of static single-assignment form for structured
//! languages", 1994).
//!
//! Locals never reach the graph. The builder tracks the value that each one has, and where paths meet
//! it adds a block parameter for each that differs ([`flow`]):
//!
//! ```text
//! var x = 1;                    if c then jump join(2) else jump join(1)
//! if c { x = 2; }      =>       join(x):
//! f(x)                            f(x)
//! ```
//!
//! No dead code is built after a jump: [`Stop::Diverged`] unwinds to the nearest construct that control
//! can still reach. Constant folding, match compilation and loop fusion happen during this pass.

mod calls;
mod cse;
mod flow;
mod fold;
mod fusion;
mod inout;
mod locals;
mod loops;
mod matching;
mod operators;
mod places;
mod primitives;
mod records;
mod scrutinees;
mod sequence;
mod spill;

use std::convert::Infallible;

use foldhash::HashMap;
use ribo_ir::{Data, Span};
use ribo_stack::recurse;

use crate::analysis::{Analyses, Growth, Scalars};
use crate::graph::{Block, Graph, Op, OpClass, Routine, Value, Values};
use crate::ids::ItemId;
use crate::syntax::Kind;
use crate::{Expr, LowerError, Pattern, Problem};

/// Builds the graph of a top-level function, or with no parameters that of a closed expression.
pub(crate) fn build<'m>(
    analyses: &mut Analyses<'m>,
    params: &'m [Pattern],
    body: &'m Expr,
) -> Result<(Graph<'m>, Routine), LowerError> {
    let mut scalars = if analyses.module.has_scalars { Scalars::Promoted } else { Scalars::Absent };
    loop {
        let mut builder = Builder::new(analyses, scalars, body.span);
        match builder.routine(params.len(), |builder, args| builder.expand(params, body, args)) {
            Ok(routine) => return Ok((builder.graph, routine)),
            Err(Stop::Spill) => scalars = Scalars::Spilled,
            Err(Stop::Refused(error)) => return Err(*error),
            Err(Stop::Diverged) => unreachable!("nothing leaves a routine but by its exit"),
        }
    }
}

struct Builder<'a, 'm> {
    analyses: &'a mut Analyses<'m>,
    graph: Graph<'m>,
    /// The block that is being added to.
    current: Block,
    unit: Value,
    span: Option<Span>,
    /// The inline functions whose bodies are being copied.
    inlining: Vec<ItemId>,
    locals: locals::Locals<'m>,
    control: flow::Control,
    cse: Option<cse::Cse<'m>>,
    growth: Growth,
    /// That of the innermost routine, if scalars are spilled.
    spill_area: Option<spill::Area>,
    /// The parts of literals that folding has copied.
    folded_parts: usize,
    /// The tuple that each `inout` call gave and its parts, by the first part. A function that
    /// returns just those parts returns the tuple, which makes the call a tail call.
    replies: HashMap<Value, (Value, Values)>,
}

type Flow<T> = Result<T, Stop>;

/// The result of building something that always ends in a jump.
type Diverges = Flow<Infallible>;

/// Why building does not go on at the current point.
enum Stop {
    /// A jump or a failure has ended the block, so what follows is unreachable.
    Diverged,
    /// The function must be built again, with its scalars [spilled](spill).
    Spill,
    Refused(Box<LowerError>),
}

impl<'a, 'm> Builder<'a, 'm> {
    fn new(analyses: &'a mut Analyses<'m>, scalars: Scalars, span: Option<Span>) -> Self {
        let mut graph = Graph::new(&analyses.module.budget);
        let (current, unit) = (graph.block(), graph.literal(Data::Null));
        Builder {
            analyses,
            graph,
            current,
            unit,
            span,
            inlining: Vec::new(),
            locals: locals::Locals::default(),
            control: flow::Control::default(),
            cse: None,
            growth: Growth { scalars, ..Growth::default() },
            spill_area: None,
            folded_parts: 0,
            replies: HashMap::default(),
        }
    }

    fn value(&mut self, expr: &'m Expr) -> Flow<Value> {
        self.growth.nodes += 1;
        self.graph.budget().work(64);
        self.at(expr.span, |builder| {
            builder.check_size()?;
            recurse(|| builder.lower(expr))
        })
    }

    /// Counts arguments that jumps will pass.
    fn count_arguments(&mut self, count: usize) {
        self.growth.arguments += count;
        self.graph.charge(32 * count);
    }

    fn check_size(&self) -> Flow<()> {
        if self.growth.calls_for_spilling() {
            return Err(Stop::Spill);
        }
        self.graph.budget().check().or_else(|cause| self.refuse(Problem::Exhausted(cause)))
    }

    fn values(&mut self, exprs: impl IntoIterator<Item = &'m Expr>) -> Flow<Values> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    fn lower(&mut self, expr: &'m Expr) -> Flow<Value> {
        match &*expr.kind {
            Kind::Literal(data) if **data == Data::Null => Ok(self.unit),
            Kind::Literal(data) => Ok(self.graph.literal(data.clone())),
            Kind::Local(local) => self.slot(*local).map(|slot| self.load(slot)),
            Kind::Function(function) => Ok(self.emit(Op::Function(function.0), &[])),
            Kind::Constant(constant) => self.constant(constant.0),
            Kind::Unary(op, operand) => self.value(operand).map(|value| self.unary(*op, value)),
            Kind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                Ok(self.binary(*op, left, right))
            }
            Kind::Primitive(primitive, operands) => {
                let subject = self.primitive(*primitive, operands)?;
                self.materialise(subject)
            }
            Kind::Array(elements) => self.values(elements).map(|elements| self.array(&elements)),
            Kind::Range(range) => self.range_array(range),
            Kind::Record { record, fields, base } => self.record(record, fields, base.as_ref()),
            Kind::Variant(variant, payload) => self.values(payload).map(|mut payload| {
                let variant = variant.in_key_order(&mut payload);
                self.emit(Op::Variant(variant), &payload)
            }),
            Kind::Field(record, name) => self.value(record).map(|record| self.field(record, name)),
            Kind::Closure(closure) => self.closure(closure),
            Kind::Call(callee, args) => {
                let (callee, args) = (self.value(callee)?, self.values(args)?);
                self.call(callee, &args)
            }
            Kind::InoutCall { callee, args, returns } => self.call_inout(callee, args, *returns),
            Kind::InoutBody { changed, returns, body } => {
                match self.inout_body(changed, *returns, body)? {}
            }
            Kind::Dispatch { path, operation, args, reply } => {
                self.dispatch(path, operation, args, *reply)
            }
            Kind::ReadTree(path) => Ok(self.emit(Op::ReadTree(path.clone()), &[])),
            Kind::Block(statements, value) => self.lexically(|builder| {
                statements.iter().try_for_each(|statement| builder.value(statement).map(drop))?;
                builder.value(value)
            }),
            Kind::Let(pattern, value) => {
                let value = self.value(value)?;
                self.bind(pattern, value).map(|()| self.unit)
            }
            Kind::LetElse { pattern, value, otherwise } => {
                self.let_else(pattern, value, otherwise).map(|()| self.unit)
            }
            Kind::Assign(target, value) => self.assign(target, value).map(|()| self.unit),
            Kind::Update(place, op, value) => self.update(place, op, value).map(|()| self.unit),
            Kind::If(condition, then, otherwise) => {
                let condition = self.value(condition)?;
                self.choose(
                    condition,
                    |builder| builder.value(then),
                    |builder| builder.value(otherwise),
                )
            }
            Kind::Match { scrutinee, arms } => self.match_(scrutinee, arms),
            Kind::Try(value, success) => self.try_(value, success),
            Kind::UnwrapOr { value, success, default } => self.unwrap_or(value, success, default),
            Kind::Labelled(label, body) => {
                self.scope(|builder, end| builder.labelled(*label, end, None, body))
            }
            Kind::Loop(label, body) => self.loop_(*label, body),
            Kind::For { label, pattern, source, body } => self.for_(*label, pattern, source, body),
            Kind::Break(label, value) => {
                let value = self.value(value)?;
                match self.break_(*label, value)? {}
            }
            Kind::Continue(label) => match self.continue_(*label)? {},
            Kind::Return(value) if self.control.inout.is_some() => {
                match self.return_each(value)? {}
            }
            Kind::Return(value) => {
                let value = self.value(value)?;
                match self.return_(value)? {}
            }
            Kind::Stage(..) => self.pipeline(expr),
        }
    }

    /// Adds an operation, unless it folds or its result is available.
    fn emit(&mut self, op: Op<'m>, operands: &[Value]) -> Value {
        if let Some(known) = self.fold(&op, operands).or_else(|| self.find_available(&op, operands))
        {
            return known;
        }
        let mut operands = Values::from_slice(operands);
        if op.class(None) >= OpClass::Update {
            operands.iter_mut().for_each(|operand| *operand = self.reload_if_assigned(*operand));
        }
        let value = self.graph.append(self.current, op, &operands, self.span);
        self.make_available(value);
        value
    }

    fn int(&mut self, value: i64) -> Value {
        self.graph.literal(Data::Int(value))
    }

    /// Gives `span` to what `build` adds. The copy of an inline function keeps the call's span.
    fn at<R>(&mut self, span: Option<Span>, build: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.span;
        if self.inlining.is_empty() {
            self.span = span.or(outer);
        }
        let result = build(self);
        self.span = outer;
        result
    }

    fn refuse<T>(&self, problem: Problem) -> Flow<T> {
        Err(Stop::Refused(Box::new(LowerError { problem, span: self.span })))
    }

    fn expect_arity(
        &self,
        name: impl FnOnce() -> String,
        expected: usize,
        found: usize,
    ) -> Flow<()> {
        if expected == found {
            return Ok(());
        }
        self.refuse(Problem::Arity { name: name(), expected, found })
    }
}
