//! The direct evaluator's values, and pieces of program that carry their meaning.

use std::collections::HashMap;
use std::rc::Rc;

use ribo_ir::{Data, Entity};
use ribo_lower::{Expr, Label, Local, Variant};

#[derive(Clone, PartialEq)]
pub enum Type {
    Int,
    Bool,
    /// An enum whose case `n` has `n` integers.
    Shape,
    Array(Box<Type>),
    /// With integer keys.
    Dict(Box<Type>),
    Tuple(Vec<Type>),
    /// From an integer to an integer.
    Function,
}

#[derive(Clone)]
pub enum Value {
    Unit,
    Int(i64),
    Bool(bool),
    Shape(Vec<Value>),
    Array(Vec<Value>),
    Dict(Vec<(i64, Value)>),
    Tuple(Vec<Value>),
    Function { params: Vec<Local>, captured: HashMap<Local, Value>, body: Box<Piece> },
}

#[derive(Default)]
pub struct World {
    pub locals: HashMap<Local, Value>,
    pub printed: Vec<String>,
}

pub enum Exit {
    Break(Label, Value),
    Continue(Label),
    Return(Value),
    Fail(&'static str),
}

pub type Outcome<T = Value> = Result<T, Exit>;

#[derive(Clone)]
pub struct Piece {
    pub expr: Expr,
    meaning: Rc<dyn Fn(&mut World) -> Outcome>,
}

const TAGS: [&str; 3] = ["Dot", "Line", "Box"];

pub fn shape(payload: usize) -> Variant {
    Variant::new("app/Shape", TAGS[payload])
}

impl Piece {
    pub fn new(expr: Expr, meaning: impl Fn(&mut World) -> Outcome + 'static) -> Piece {
        Piece { expr, meaning: Rc::new(meaning) }
    }

    pub fn run(&self, world: &mut World) -> Outcome {
        (self.meaning)(world)
    }

    pub fn int(value: i64) -> Piece {
        Piece::new(Expr::int(value), move |_| Ok(Value::Int(value)))
    }

    pub fn unit() -> Piece {
        Piece::new(Expr::unit(), |_| Ok(Value::Unit))
    }

    pub fn local(local: Local) -> Piece {
        Piece::new(local.get(), move |world| Ok(world.locals[&local].clone()))
    }

    /// An operation that runs all its parts, from left to right.
    pub fn strict(
        parts: Vec<Piece>,
        build: impl FnOnce(Vec<Expr>) -> Expr,
        apply: impl Fn(Vec<Value>) -> Outcome + 'static,
    ) -> Piece {
        let expr = build(parts.iter().map(|part| part.expr.clone()).collect());
        Piece::new(expr, move |world| apply(run_all(&parts, world)?))
    }

    pub fn unary(
        self,
        build: impl FnOnce(Expr) -> Expr,
        apply: impl Fn(Value) -> Outcome + 'static,
    ) -> Piece {
        Piece::new(build(self.expr.clone()), move |world| apply(self.run(world)?))
    }

    pub fn binary(
        self,
        right: Piece,
        build: impl FnOnce(Expr, Expr) -> Expr,
        apply: impl Fn(Value, Value) -> Outcome + 'static,
    ) -> Piece {
        let expr = build(self.expr.clone(), right.expr.clone());
        Piece::new(expr, move |world| apply(self.run(world)?, right.run(world)?))
    }

    pub fn block(statements: Vec<Piece>, value: Piece) -> Piece {
        let expr = Expr::block(statements.iter().map(|each| each.expr.clone()), value.expr.clone());
        Piece::new(expr, move |world| run_all(&statements, world).and_then(|_| value.run(world)))
    }

    pub fn if_else(condition: Piece, then: Piece, otherwise: Piece) -> Piece {
        let expr = Expr::if_else(condition.expr.clone(), then.expr.clone(), otherwise.expr.clone());
        Piece::new(expr, move |world| {
            if condition.run(world)?.is_true() { then.run(world) } else { otherwise.run(world) }
        })
    }
}

pub fn run_all(pieces: &[Piece], world: &mut World) -> Outcome<Vec<Value>> {
    pieces.iter().map(|piece| piece.run(world)).collect()
}

impl Value {
    pub fn int(&self) -> i64 {
        if let Value::Int(value) = self { *value } else { panic!("not an integer") }
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    pub fn into_parts(self) -> Vec<Value> {
        match self {
            Value::Array(parts) | Value::Tuple(parts) | Value::Shape(parts) => parts,
            _ => panic!("it has no parts"),
        }
    }

    pub fn part(&mut self, key: i64) -> Outcome<&mut Value> {
        match self {
            Value::Array(parts) | Value::Tuple(parts) => {
                parts.get_mut(key as usize).ok_or(Exit::Fail("index_out_of_range"))
            }
            Value::Dict(entries) => {
                let entry = entries.iter_mut().find(|entry| entry.0 == key);
                entry.map(|entry| &mut entry.1).ok_or(Exit::Fail("not_found"))
            }
            _ => panic!("it has no parts"),
        }
    }

    pub fn set(&mut self, key: i64, value: Value) -> Outcome<()> {
        match self {
            Value::Dict(entries) if entries.iter().all(|entry| entry.0 != key) => {
                entries.push((key, value))
            }
            _ => *self.part(key)? = value,
        }
        Ok(())
    }

    pub fn call(&self, world: &mut World, args: Vec<Value>) -> Outcome {
        let Value::Function { params, captured, body } = self else { panic!("not a function") };
        let outer = std::mem::replace(&mut world.locals, captured.clone());
        world.locals.extend(params.iter().copied().zip(args));
        let outcome = body.run(world);
        world.locals = outer;
        if let Err(Exit::Return(value)) = outcome { Ok(value) } else { outcome }
    }

    /// As it materializes.
    pub fn to_data(&self) -> Data {
        let entity = |name: &str, fields: Vec<(String, Data)>| {
            Entity::new(name, Data::map(fields)).hash().into()
        };
        let numbered = |parts: &[Value]| -> Vec<_> {
            parts.iter().enumerate().map(|(at, part)| (at.to_string(), part.to_data())).collect()
        };
        match self {
            Value::Unit => Data::Null,
            Value::Int(value) => Data::Int(*value),
            Value::Bool(value) => Data::Bool(*value),
            Value::Array(parts) => Data::array(parts.iter().map(Value::to_data)),
            Value::Tuple(parts) => entity("ribo/tuple", numbered(parts)),
            Value::Shape(parts) => {
                let tag = ("$variant".to_owned(), TAGS[parts.len()].into());
                entity("app/Shape", [numbered(parts), vec![tag]].concat())
            }
            Value::Dict(entries) => {
                let keys = Data::array(entries.iter().map(|entry| entry.0));
                let values = Data::array(entries.iter().map(|entry| entry.1.to_data()));
                entity("ribo/dict", vec![("keys".into(), keys), ("values".into(), values)])
            }
            Value::Function { .. } => panic!("no program returns a function"),
        }
    }
}
