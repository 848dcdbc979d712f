//! Random expressions of a given type.

use ribo_lower::Numeric::Int;
use ribo_lower::{Binary, Comparison, Expr, Local, Primitive, Unary, Variant};

use super::model::{Exit, Outcome, Piece, Type, Value, run_all, shape};
use super::{Context, Generator};
use crate::shorthand::{at, len, push, range};

pub type Operator = (Binary, fn(i64, i64) -> Outcome);

const BY_ZERO: Exit = Exit::Fail("division_by_zero");

const OPERATORS: [Operator; 6] = [
    (Binary::Add(Int), |a, b| Ok(Value::Int(a.wrapping_add(b)))),
    (Binary::Sub(Int), |a, b| Ok(Value::Int(a.wrapping_sub(b)))),
    (Binary::Mul(Int), |a, b| Ok(Value::Int(a.wrapping_mul(b)))),
    (Binary::BitXor, |a, b| Ok(Value::Int(a ^ b))),
    (
        Binary::Div(Int),
        |a, b| if b == 0 { Err(BY_ZERO) } else { Ok(Value::Int(a.wrapping_div(b))) },
    ),
    (
        Binary::Rem(Int),
        |a, b| if b == 0 { Err(BY_ZERO) } else { Ok(Value::Int(a.wrapping_rem(b))) },
    ),
];

const COMPARISONS: [Operator; 3] = [
    (Binary::Compare(Comparison::Lt, Int), |a, b| Ok(Value::Bool(a < b))),
    (Binary::Compare(Comparison::Gte, ribo_lower::Numeric::UInt), |a, b| {
        Ok(Value::Bool(a as u64 >= b as u64))
    }),
    (Binary::NotEqual, |a, b| Ok(Value::Bool(a != b))),
];

const MASK: Operator = (Binary::BitAnd, |a, b| Ok(Value::Int(a & b)));

pub fn apply((op, meaning): Operator, left: Piece, right: Piece) -> Piece {
    left.binary(right, |a, b| a.binary(op, b), move |a, b| meaning(a.int(), b.int()))
}

impl Generator<'_> {
    pub fn expression(&mut self, of: &Type) -> Piece {
        if self.below(4) == 0 || !self.spend() {
            let leaf = self.leaf(of);
            return if *of == Type::Int && self.below(4) == 0 { self.shown(leaf) } else { leaf };
        }
        self.scoped(|this| match this.below(14) {
            0 => Piece::if_else(
                this.expression(&Type::Bool),
                this.expression(of),
                this.expression(of),
            ),
            1 => Piece::block(this.statements(), this.expression(of)),
            2 => this.match_(|this| this.expression(of)),
            3 => Piece::if_else(this.expression(&Type::Bool), this.expression(of), this.exit()),
            4 => this.labelled(of),
            5 if *of != Type::Function => this.part_of_container(of),
            6 => this.call_of_function(of),
            _ => this.construction(of),
        })
    }

    pub fn operator(&mut self) -> Operator {
        let choices = if self.below(4) == 0 { &OPERATORS[..] } else { &OPERATORS[..4] };
        self.pick(choices).unwrap()
    }

    /// An integer from 0 to `mask`.
    pub fn small(&mut self, mask: i64) -> Piece {
        apply(MASK, self.expression(&Type::Int), Piece::int(mask))
    }

    /// Nearly always one that arrays and dicts have.
    pub fn key(&mut self) -> Piece {
        match self.below(40) {
            0 => self.expression(&Type::Int),
            choice @ 1..15 => Piece::int(choice as i64 % 2),
            _ => self.small(1),
        }
    }

    /// A call that prints its result: a value that must not move, though it is used only once.
    fn shown(&mut self, value: Piece) -> Piece {
        Piece::new(self.show.call([value.expr.clone()]), move |world| {
            value.run(world).inspect(|value| world.printed.push(value.int().to_string()))
        })
    }

    fn leaf(&mut self, of: &Type) -> Piece {
        let mut reads = Vec::new();
        for (local, its) in self.context.locals.clone() {
            self.reads(Piece::local(local), &its, of, &mut reads);
        }
        match self.pick(&reads) {
            Some(read) if self.below(5) > 0 => read,
            _ if *of == Type::Int => Piece::int(self.below(9) as i64 - 2),
            _ => {
                let fuel = std::mem::take(&mut self.fuel);
                let built = self.construction(of);
                self.fuel = fuel;
                built
            }
        }
    }

    /// Adds the parts of `whole` that have the type `wanted`.
    fn reads(&mut self, whole: Piece, its: &Type, wanted: &Type, reads: &mut Vec<Piece>) {
        let key = Piece::int(self.below(2) as i64);
        match its {
            _ if its == wanted => reads.push(whole),
            Type::Array(part) | Type::Dict(part) => {
                self.reads(read(whole, its, key), part, wanted, reads)
            }
            Type::Tuple(parts) => {
                for (index, part) in parts.iter().enumerate() {
                    self.reads(element(whole.clone(), index), part, wanted, reads);
                }
            }
            _ => {}
        }
    }

    fn part_of_container(&mut self, of: &Type) -> Piece {
        let (container, lookup) = match self.below(3) {
            0 => return element(self.expression(&Type::Tuple(vec![Type::Int, of.clone()])), 1),
            1 => (Type::Array(of.clone().into()), Primitive::ArrayGet),
            _ => (Type::Dict(of.clone().into()), Primitive::DictGet),
        };
        if self.below(2) == 0 {
            return read(self.expression(&container), &container, self.key());
        }
        let parts = vec![self.expression(&container), self.small(3), self.expression(of)];
        let build = |mut parts: Vec<Expr>| {
            let default = parts.remove(2);
            Expr::primitive(lookup, parts).unwrap_or(&Variant::some(), default)
        };
        Piece::strict(parts, build, |mut parts| {
            let (key, default) = (parts[1].int(), parts.remove(2));
            Ok(parts[0].part(key).map_or(default, |found| found.clone()))
        })
    }

    fn construction(&mut self, of: &Type) -> Piece {
        let is_simple = self.fuel == 0;
        match of {
            Type::Int => self.integer(),
            Type::Bool => match self.below(if is_simple { 1 } else { 6 }) {
                3 => Piece::if_else(self.expression(of), self.expression(of), truth(false)),
                4 => Piece::if_else(self.expression(of), truth(true), self.expression(of)),
                5 => self
                    .expression(of)
                    .unary(|a| a.unary(Unary::Not), |a| Ok(Value::Bool(!a.is_true()))),
                _ => apply(
                    self.pick(&COMPARISONS).unwrap(),
                    self.expression(&Type::Int),
                    self.expression(&Type::Int),
                ),
            },
            Type::Shape => {
                let payload: Vec<_> = (0..self.below(3)).map(|_| self.small(3)).collect();
                let variant = shape(payload.len());
                Piece::strict(
                    payload,
                    |parts| Expr::variant(&variant, parts),
                    |parts| Ok(Value::Shape(parts)),
                )
            }
            Type::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.expression(part)).collect();
                Piece::strict(parts, Expr::tuple, |parts| Ok(Value::Tuple(parts)))
            }
            Type::Array(part) => match self.below(if is_simple { 1 } else { 4 }) {
                1 => append(self.expression(of), self.expression(part)),
                2 => self.map(part),
                _ => {
                    let parts = (0..2 + self.below(2)).map(|_| self.expression(part)).collect();
                    Piece::strict(parts, Expr::array, |parts| Ok(Value::Array(parts)))
                }
            },
            Type::Dict(part) => {
                let empty = Piece::new(Expr::primitive(Primitive::DictNew, []), |_| {
                    Ok(Value::Dict(vec![]))
                });
                [1, 0].into_iter().fold(empty, |dict, key| {
                    let build = |dict, value| {
                        Expr::primitive(Primitive::DictInsert, [dict, Expr::int(key), value])
                    };
                    dict.binary(self.expression(part), build, move |mut dict, value| {
                        dict.set(key, value).map(|()| dict)
                    })
                })
            }
            Type::Function => self.closure(&[Type::Int], &Type::Int),
        }
    }

    fn integer(&mut self) -> Piece {
        let integers = Type::Array(Type::Int.into());
        match self.below(12) {
            0 | 1 => {
                let value = self.expression(&Type::Int);
                self.shown(value)
            }
            2 => self
                .expression(&integers)
                .unary(len, |array| Ok(Value::Int(array.into_parts().len() as i64))),
            3 => {
                let parts = [self.expression(&Type::Function), self.expression(&Type::Int)];
                Piece::new(parts[0].expr.clone().call([parts[1].expr.clone()]), move |world| {
                    let mut values = run_all(&parts, world)?;
                    values.remove(0).call(world, values)
                })
            }
            4 => {
                let (input, initial) = (self.stages(), self.expression(&Type::Int));
                let step = self.closure(&[Type::Int, Type::Int], &Type::Int);
                Piece::new(
                    input.expr.clone().fold(initial.expr.clone(), step.expr.clone()),
                    move |world| {
                        let (input, initial, step) =
                            (input.run(world)?, initial.run(world)?, step.run(world)?);
                        input
                            .into_parts()
                            .into_iter()
                            .try_fold(initial, |total, x| step.call(world, vec![total, x]))
                    },
                )
            }
            _ => apply(self.operator(), self.expression(&Type::Int), self.expression(&Type::Int)),
        }
    }

    /// An array of integers, perhaps empty, from a chain of maps and filters.
    pub fn stages(&mut self) -> Piece {
        match self.below(5) {
            0 => self
                .small(3)
                .unary(range, |n| Ok(Value::Array((0..n.int()).map(Value::Int).collect()))),
            1 => {
                let (input, test) = (self.stages(), self.closure(&[Type::Int], &Type::Bool));
                stage(input, test, Expr::filter, |element, keeps| {
                    keeps.is_true().then_some(element)
                })
            }
            2 => stage(self.stages(), self.expression(&Type::Function), Expr::map, |_, new| {
                Some(new)
            }),
            _ => self.expression(&Type::Array(Type::Int.into())),
        }
    }

    fn map(&mut self, to: &Type) -> Piece {
        let input = self.expression(&Type::Array(Type::Int.into()));
        stage(input, self.closure(&[Type::Int], to), Expr::map, |_, new| Some(new))
    }

    fn closure(&mut self, params: &[Type], result: &Type) -> Piece {
        let (params, body) = self.function(self.context.locals.clone(), params, result);
        Piece::new(Expr::closure(params.clone(), body.expr.clone()), move |world| {
            let captured = world.locals.clone();
            Ok(Value::Function { params: params.clone(), captured, body: body.clone().into() })
        })
    }

    fn call_of_function(&mut self, result: &Type) -> Piece {
        let types = [self.data_type(1), Type::Int];
        let args: Vec<_> = types.iter().map(|of| self.expression(of)).collect();
        let (params, body) = self.function(Vec::new(), &types, result);
        let function = self.module.declare("helper");
        if self.below(3) == 0 {
            self.module.define_inline(function, params.clone(), body.expr.clone());
        } else {
            self.module.define(function, params.clone(), body.expr.clone());
        }
        let meaning = Value::Function { params, captured: Default::default(), body: body.into() };
        Piece::new(function.call(args.iter().map(|arg| arg.expr.clone())), move |world| {
            run_all(&args, world).and_then(|args| meaning.call(world, args))
        })
    }

    fn function(
        &mut self,
        locals: Vec<(Local, Type)>,
        params: &[Type],
        result: &Type,
    ) -> (Vec<Local>, Piece) {
        self.scoped(|this| {
            let (first_own, returns) = (locals.len(), result.clone());
            this.context = Context { locals, first_own, loops: vec![], blocks: vec![], returns };
            (params.iter().map(|param| this.declare(param)).collect(), this.expression(result))
        })
    }

    fn labelled(&mut self, of: &Type) -> Piece {
        let label = self.module.label();
        self.context.blocks.push((label, of.clone()));
        let body = Piece::block(self.statements(), self.expression(of));
        Piece::new(Expr::labelled(label, body.expr.clone()), move |world| match body.run(world) {
            Err(Exit::Break(target, value)) if target == label => Ok(value),
            outcome => outcome,
        })
    }
}

pub fn read(container: Piece, its: &Type, key: Piece) -> Piece {
    let build = |container, key| match its {
        Type::Dict(_) => Expr::primitive(Primitive::DictAt, [container, key]),
        _ => at(container, key),
    };
    container.binary(key, build, |mut container, key| container.part(key.int()).cloned())
}

pub fn append(array: Piece, element: Piece) -> Piece {
    array.binary(element, push, |array, element| {
        Ok(Value::Array([array.into_parts(), vec![element]].concat()))
    })
}

pub fn element(tuple: Piece, index: usize) -> Piece {
    tuple.unary(|tuple| tuple.element(index), move |tuple| Ok(tuple.into_parts().remove(index)))
}

fn truth(value: bool) -> Piece {
    Piece::new(Expr::bool(value), move |_| Ok(Value::Bool(value)))
}

/// `keep` gets each element, and what the function gave for it.
fn stage(
    input: Piece,
    function: Piece,
    build: fn(Expr, Expr) -> Expr,
    keep: fn(Value, Value) -> Option<Value>,
) -> Piece {
    Piece::new(build(input.expr.clone(), function.expr.clone()), move |world| {
        let (input, function) = (input.run(world)?, function.run(world)?);
        let mut kept = Vec::new();
        for element in input.into_parts() {
            kept.extend(keep(element.clone(), function.call(world, vec![element])?));
        }
        Ok(Value::Array(kept))
    })
}
