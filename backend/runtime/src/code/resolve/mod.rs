//! Turns one function's expression into its resolved form.
//!
//! A node that occurs twice is expanded twice, since it is evaluated twice, but only up to a cap:
//! past it, the node becomes a function of its free names. So the work is linear in the number of
//! distinct nodes, however they are shared.

mod array_idioms;
mod builtins;
mod calls;
mod checked;
mod control;
mod emitter;
mod expr;
mod handlers;
mod lookups;
mod loops;
mod scope;

use std::collections::HashSet;
use std::sync::Arc;

use foldhash::fast::RandomState;
use ribo_ir::{Checked, Hash, Logic, Node, Repository, VARIANT_FIELD};
use ribo_stack::recurse;

use self::calls::JoinPoint;
use self::emitter::Emitter;
use self::expr::{Argument, Expr};
use self::scope::Scope;
use super::nodes::{Content, missing};
use super::{Callee, Code, Constant, Definition, FuncId, Resolved, Table};
use crate::fault::{Fault, Result, Site, codes, quoted};
use crate::limits;
use crate::operation::Operation;
use crate::ssa::{Block, Var, Vars};
use crate::value::{Class, Family};

pub(super) fn resolve(
    code: &mut Code,
    repository: &dyn Repository,
    id: FuncId,
) -> Result<Resolved> {
    let function = code.function(id).clone();
    let mut resolver = Resolver {
        code,
        repository,
        out: Emitter::new(function.key.origin.clone()),
        origin: function.key.origin.clone(),
        scope: Scope::default(),
        closures: Table::default(),
        arrays: Table::default(),
        joins: Table::default(),
        expanded: HashSet::default(),
        copies_left: MAX_COPIES,
    };
    let inputs: Vec<Var> = (0..function.arity()).map(|_| resolver.out.input()).collect();
    let (captures, params) = inputs.split_at(function.class.fields.len());
    resolver.scope.capture(&function, captures);
    let body = match (&function.key.definition, &function.stored) {
        (Definition::Value, _) => return resolver.out.finish_with(captures[0]),
        (Definition::Loop { kind, callback, site }, _) => {
            resolver.out.move_to(site.clone());
            resolver.loop_function(id, *kind, callback.as_ref(), params)?;
            return resolver.out.finish();
        }
        (Definition::Adapter { apply, .. }, _) => *apply,
        (Definition::Lambda { body, .. } | Definition::Entry { expression: body, .. }, _) => *body,
        (Definition::Stored(_), Some(stored)) => {
            for (name, constant) in &stored.scope {
                let value = resolver.out.unforced_constant(constant.clone());
                resolver.scope.bind(name, value);
            }
            stored.body
        }
        (Definition::Stored(hash), None) => {
            return Err(function.defect.clone().unwrap_or_else(|| missing(*hash)));
        }
    };
    let body =
        Expr { node: resolver.code.load(repository, body)?, site: function.key.origin.clone() };
    let names = if let Definition::Entry { scope, .. } = &function.key.definition {
        scope
    } else {
        &function.params
    };
    if let Definition::Adapter { params: wanted, .. } = &function.key.definition {
        resolver.adapter(&body, params[0], wanted)?;
        return resolver.out.finish();
    }
    names.iter().zip(params).for_each(|(name, &value)| resolver.scope.bind(name, value));
    if let Definition::Entry { arguments: Some(_), .. } = function.key.definition {
        resolver.apply_by_position(&body, &params[names.len()..])?;
    } else {
        let value = resolver.expand(&body, Context::RETURN)?;
        resolver.deliver(value, Destination::Return);
    }
    resolver.out.finish()
}

/// How many nodes a function may spend on expanding what it has expanded before.
const MAX_COPIES: u64 = 1024;
/// A function with more instructions than this calls the rest of its expression.
const MAX_INSTRUCTIONS: usize = 8192;
/// An expression up to this size is cheaper to expand than to call.
const SMALL: u64 = 16;

struct Resolver<'a> {
    code: &'a mut Code,
    repository: &'a dyn Repository,
    out: Emitter,
    /// Where the function's body stands.
    origin: Site,
    scope: Scope,
    /// The variables that hold a closure made here, with what it captured.
    closures: Table<Var, (FuncId, Vars)>,
    /// The variables that hold an array made here, with its elements.
    arrays: Table<Var, Vars>,
    joins: Table<Var, JoinPoint>,
    expanded: HashSet<Hash, RandomState>,
    copies_left: u64,
}

/// The evaluation context of an expression: its depth, and where its value goes.
#[derive(Clone, Copy)]
struct Context {
    level: u32,
    /// Set in a tail position.
    destination: Option<Destination>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Return,
    Jump(Block),
}

impl Context {
    const RETURN: Self = Self { level: 0, destination: Some(Destination::Return) };

    fn operand(self) -> Self {
        Self { level: self.level + 1, destination: None }
    }
}

impl Resolver<'_> {
    /// Evaluates an operand of a node at `parent`.
    fn operand(&mut self, operand: Option<&Expr>, parent: Context) -> Result<Var> {
        let Some(expr) = operand else { return Ok(self.malformed("an operand is missing")) };
        let context = parent.operand();
        let outer_site = self.out.move_to(expr.site.clone());
        self.out.enter(context.level);
        let value = self.evaluate(expr, context)?;
        self.out.move_to(outer_site);
        Ok(value.expect("only an expression with a destination leaves"))
    }

    /// The expression's value, or `None` if control has gone to the context's destination.
    fn evaluate(&mut self, expr: &Expr, context: Context) -> Result<Option<Var>> {
        let (hash, size) = (expr.node.hash, expr.node.code_size);
        let is_lambda = matches!(expr.node(), Some(Node::Lambda { .. }));
        if size > SMALL && !is_lambda {
            let is_copy = !self.expanded.insert(hash);
            if self.out.len() > MAX_INSTRUCTIONS
                || (is_copy && size > self.copies_left)
                || self.code.is_outlined(hash)
            {
                self.out.move_to(expr.site.clone());
                let function = self.code.expression(self.repository, hash, expr.site.clone())?;
                let captures = self.captures(function);
                return Ok(self.call(Callee::Known(function), &captures, context));
            }
            self.copies_left = self.copies_left.saturating_sub(if is_copy { SMALL / 4 } else { 0 });
        }
        recurse(|| self.expand(expr, context))
    }

    fn expand(&mut self, expr: &Expr, context: Context) -> Result<Option<Var>> {
        limits::work(256)?;
        self.out.move_to(expr.site.clone());
        let node = match &expr.node.content {
            Content::Absent => return Ok(Some(self.out.raise(&missing(expr.node.hash)))),
            Content::Node(node) => node,
            Content::Value(_) => {
                self.out.step();
                return Ok(Some(self.entity(expr.node.hash)));
            }
            // An operand is a hash too, and so no way round the grants.
            Content::Foreign(_) if !self.code.setting().unseals(expr.node.hash) => {
                return Ok(Some(self.out.raise(&missing(expr.node.hash))));
            }
            Content::Foreign(entity) => {
                self.out.step();
                let message = format!(
                    "an entity of type {} is not an expression",
                    quoted(entity.type_name())
                );
                return Ok(Some(self.out.raise(&Fault::new(codes::UNKNOWN_TYPE, message))));
            }
        };
        if let Some(array) = self.array_idiom(expr, context)? {
            return Ok(Some(array));
        }
        self.out.step();
        let mut operands = self.operands(expr)?;
        Ok(Some(match node {
            Node::Literal(data) => {
                self.out.constant(expr.node.constant.get_or_init(|| data.into()).clone())
            }
            Node::LookupScope(name) => {
                let value = self.variable(name);
                self.out.force(value)
            }
            Node::LookupTree { .. } | Node::LookupHash { .. } => return self.lookup(node, context),
            Node::If { condition, then, otherwise } => {
                let (condition, then) = (operands.next(*condition), operands.next(*then));
                let otherwise = otherwise.map(|otherwise| operands.next(otherwise));
                return self.conditional(condition, then, otherwise, context);
            }
            Node::Let { .. } if let Some((op, _)) = Checked::recognise(node) => {
                self.checked(op, operands, context)?
            }
            Node::Let { bindings, body } => {
                let bindings = operands.named(bindings);
                return self.let_in(&bindings, operands.next(*body), context);
            }
            Node::Lambda { params, body } => self.closure(params, *body, &expr.site)?,
            Node::Apply { function, args } => {
                let function = operands.next(*function);
                return self.apply(expr, function, &operands.named(args), context);
            }
            Node::Dispatch { .. } => self.dispatch(expr, context)?,
            Node::Arithmetic { op, left, right } => {
                let operands = [operands.next(*left), operands.next(*right)];
                self.binary(operands, context, |unsigned| {
                    op.map(|op| Operation::Arithmetic { op, unsigned })
                })?
            }
            Node::Compare { op, left, right } => {
                let operands = [operands.next(*left), operands.next(*right)];
                self.binary(operands, context, |unsigned| {
                    op.map(|op| Operation::Compare { op, unsigned })
                })?
            }
            Node::Logic { op: Some(Logic::Not), left, .. } => {
                self.unary(operands.next(*left), context, Operation::Logic(Logic::Not))?
            }
            Node::Logic { op, left, right } => {
                self.binary([operands.next(*left), operands.next(*right)], context, |_| {
                    op.map(Operation::Logic)
                })?
            }
            Node::Field { name, entity } => self.field(name, operands.next(*entity), context)?,
            Node::Construct { entity_type, fields } => {
                let fields = operands.named(fields);
                let values = self.arguments(&fields, context)?;
                self.construct(entity_type, &fields, &values)
            }
            Node::Index { array, index } => {
                self.binary([operands.next(*array), operands.next(*index)], context, |_| {
                    Some(Operation::Index)
                })?
            }
            Node::Length { array } => {
                self.unary(operands.next(*array), context, Operation::Length)?
            }
            Node::Cast { value, to: Some(to) } => {
                self.unary(operands.next(*value), context, Operation::Cast(*to))?
            }
            Node::Cast { value, to: None } => {
                self.operand(operands.next(*value).as_ref(), context)?;
                self.out.raise(&Fault::new(
                    codes::TYPE_MISMATCH,
                    "a cast's target must be a numeric type",
                ))
            }
            Node::Malformed => self.malformed("the expression is malformed"),
        }))
    }

    fn unary(
        &mut self,
        operand: Option<Expr>,
        context: Context,
        operation: Operation,
    ) -> Result<Var> {
        let value = self.operand(operand.as_ref(), context)?;
        Ok(self.out.perform(operation, &[value]))
    }

    /// `operation` is told whether an operand is itself a cast to uint.
    fn binary(
        &mut self,
        operands: [Option<Expr>; 2],
        context: Context,
        operation: impl FnOnce(bool) -> Option<Operation>,
    ) -> Result<Var> {
        let values = [
            self.operand(operands[0].as_ref(), context)?,
            self.operand(operands[1].as_ref(), context)?,
        ];
        Ok(match operation(operands.iter().flatten().any(Expr::is_uint_cast)) {
            Some(operation) => self.out.perform(operation, &values),
            None => self.malformed("the operator is unknown"),
        })
    }

    fn arguments(&mut self, arguments: &[Argument<'_>], context: Context) -> Result<Vars> {
        arguments.iter().map(|(_, argument)| self.operand(argument.as_ref(), context)).collect()
    }

    fn construct(&mut self, type_name: &str, fields: &[Argument<'_>], values: &[Var]) -> Var {
        let (mut tag, mut names, mut stored) = (None, Vec::new(), Vars::new());
        for ((name, field), &value) in fields.iter().zip(values) {
            if *name != VARIANT_FIELD {
                names.push(Arc::from(*name));
                stored.push(value);
            } else if let Some(literal) = field.as_ref().and_then(Expr::text_literal) {
                tag = Some(literal.into());
            } else {
                let type_name = self.out.constant(Constant::Text(type_name.into()));
                return self.construct_named(type_name, fields, values);
            }
        }
        self.out.record(
            Arc::new(Class {
                family: Family::Entity { type_name: type_name.into(), tag },
                fields: names,
            }),
            &stored,
        )
    }

    fn construct_named(&mut self, type_name: Var, fields: &[Argument<'_>], values: &[Var]) -> Var {
        let names = fields.iter().map(|&(name, _)| name.into()).collect();
        self.out.perform(Operation::ConstructNamed(names), &[&[type_name], values].concat())
    }

    fn malformed(&mut self, why: &str) -> Var {
        self.out.raise(&Fault::new(codes::INVALID_EXPRESSION, why))
    }
}
