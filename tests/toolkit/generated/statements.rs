//! Random statements: bindings, assignments to places, loops and exits.

use ribo_lower::{Expr, Label, Local, Place, Range, Target};

use super::expressions::{append, apply, element, read};
use super::model::{Exit, Outcome, Piece, Type, Value, World, run_all};
use super::{Context, Generator};
use crate::shorthand::{increase, let_, lt};

/// A place, and an expression that reads it.
struct Spot {
    place: Place,
    root: Local,
    keys: Vec<Piece>,
    of: Type,
    read: Piece,
}

impl Generator<'_> {
    pub fn statements(&mut self) -> Vec<Piece> {
        (0..=self.below(3)).map(|_| self.statement()).collect()
    }

    pub fn statement(&mut self) -> Piece {
        if !self.spend() {
            return self.assignment();
        }
        match self.below(12) {
            0 | 1 => self.binding(),
            2 => Piece::if_else(self.expression(&Type::Bool), self.body(), self.body()),
            3 => Piece::if_else(self.expression(&Type::Bool), self.body(), Piece::unit()),
            4 => Piece::if_else(self.expression(&Type::Bool), self.exit(), Piece::unit()),
            5 => self.match_(Self::body),
            6..=8 => self.scoped(Self::loop_),
            9 => {
                // The second one meets the store that the first has just made.
                let again = self.assignment();
                Piece::block(vec![again.clone()], again)
            }
            _ => self.assignment(),
        }
    }

    pub fn binding(&mut self) -> Piece {
        let of = if self.below(8) == 0 { Type::Function } else { self.data_type(2) };
        let (value, local) = (self.expression(&of), self.declare(&of));
        Piece::new(let_(local, value.expr.clone()), move |world| {
            let value = value.run(world)?;
            world.locals.insert(local, value);
            Ok(Value::Unit)
        })
    }

    pub fn exit(&mut self) -> Piece {
        let Context { loops, blocks, returns, .. } = self.context.clone();
        match (self.below(8), self.pick(&loops), self.pick(&blocks)) {
            (0..=2, Some(label), _) => {
                Piece::new(Expr::continue_(label), move |_| Err(Exit::Continue(label)))
            }
            (3..=5, Some(label), _) => break_(label, Piece::unit()),
            (0..=6, _, Some((label, of))) => break_(label, self.expression(&of)),
            _ => self.expression(&returns).unary(Expr::return_, |value| Err(Exit::Return(value))),
        }
    }

    fn body(&mut self) -> Piece {
        self.scoped(|this| Piece::block(this.statements(), Piece::unit()))
    }

    fn loop_(&mut self) -> Piece {
        let (label, kind) = (self.module.label(), self.below(4));
        let (source, last) =
            if kind == 0 { (self.stages(), Piece::unit()) } else { (self.small(1), self.small(3)) };
        self.context.loops.push(label);
        if kind == 1 {
            return self.while_(label);
        }
        let (counter, body) = (self.declare(&Type::Int), self.body());
        let (from, to, inner) = (source.expr.clone(), last.expr.clone(), body.expr.clone());
        let expr = match kind {
            0 => Expr::for_each(label, counter, from, inner),
            2 => Expr::for_range(label, counter, Range::exclusive(from, to), inner),
            _ => Expr::for_range(label, counter, Range::inclusive(from, to), inner),
        };
        Piece::new(expr, move |world| {
            let elements = match (source.run(world)?, last.run(world)?) {
                (Value::Int(from), to) => {
                    (from..to.int() + i64::from(kind == 3)).map(Value::Int).collect()
                }
                (array, _) => array.into_parts(),
            };
            for element in elements {
                world.locals.insert(counter, element);
                if !goes_on(label, body.run(world))? {
                    break;
                }
            }
            Ok(Value::Unit)
        })
    }

    /// A hidden counter ends it after three turns.
    fn while_(&mut self, label: Label) -> Piece {
        let (turns, test, body) =
            (self.module.local("turns"), self.expression(&Type::Bool), self.body());
        let condition = Expr::block([increase(turns, 1)], lt(turns, 4).and(test.expr.clone()));
        let expr = Expr::block([let_(turns, 0)], Expr::while_(label, condition, body.expr.clone()));
        let turn = Piece::if_else(test, body, break_(label, Piece::unit()));
        Piece::new(expr, move |world| {
            for _ in 0..3 {
                if !goes_on(label, turn.run(world))? {
                    break;
                }
            }
            Ok(Value::Unit)
        })
    }

    fn assignment(&mut self) -> Piece {
        let Some(spot) = self.spot() else { return Piece::unit() };
        match (self.below(4), &spot.of) {
            (0, _) => {
                let spots = [spot, self.spot().expect("there was one before")];
                let value = self
                    .expression(&Type::Tuple(spots.iter().map(|spot| spot.of.clone()).collect()));
                let target = Target::tuple(spots.iter().map(|spot| spot.place.clone()));
                Piece::new(Expr::assign(target, value.expr.clone()), move |world| {
                    let keys = [run_all(&spots[0].keys, world)?, run_all(&spots[1].keys, world)?];
                    for (index, part) in value.run(world)?.into_parts().into_iter().enumerate() {
                        store(world, spots[index].root, &keys[index], part)?;
                    }
                    Ok(Value::Unit)
                })
            }
            (1, Type::Int) => {
                let ((op, meaning), right) = (self.operator(), self.expression(&Type::Int));
                Piece::new(Expr::update(spot.place.clone(), op, right.expr.clone()), move |world| {
                    let keys = run_all(&spot.keys, world)?;
                    let (mut before, right) = (world.locals[&spot.root].clone(), right.run(world)?);
                    let new = meaning(follow(&mut before, &keys)?.int(), right.int())?;
                    store(world, spot.root, &keys, new)
                })
            }
            (choice, of) => {
                // Reading the place again, keys and all, is what an update in place looks like.
                let value = match (choice, of) {
                    (2, Type::Int) => {
                        apply(self.operator(), spot.read.clone(), self.expression(of))
                    }
                    (1, Type::Array(part)) => append(spot.read.clone(), self.expression(part)),
                    (2, _) => Piece::if_else(
                        self.expression(&Type::Bool),
                        spot.read.clone(),
                        self.expression(of),
                    ),
                    _ => self.expression(of),
                };
                Piece::new(Expr::assign(spot.place.clone(), value.expr.clone()), move |world| {
                    let (keys, value) = (run_all(&spot.keys, world)?, value.run(world)?);
                    store(world, spot.root, &keys, value)
                })
            }
        }
    }

    fn spot(&mut self) -> Option<Spot> {
        let own = self.context.locals[self.context.first_own..].to_vec();
        let (root, of) = self.pick(&own)?;
        let mut spot =
            Spot { place: root.into(), root, keys: vec![], of, read: Piece::local(root) };
        while self.below(5) > 0 {
            let (place, key, of, read) = match &spot.of {
                Type::Array(part) | Type::Dict(part) => {
                    let key = self.key();
                    let step =
                        if matches!(spot.of, Type::Dict(_)) { Place::key } else { Place::index };
                    (
                        step(spot.place, key.expr.clone()),
                        key.clone(),
                        (**part).clone(),
                        read(spot.read, &spot.of, key),
                    )
                }
                Type::Tuple(parts) => {
                    let index = self.below(parts.len());
                    let place = spot.place.element(index, parts.len());
                    (
                        place,
                        Piece::int(index as i64),
                        parts[index].clone(),
                        element(spot.read, index),
                    )
                }
                _ => break,
            };
            spot.keys.push(key);
            spot = Spot { place, of, read, ..spot };
        }
        Some(spot)
    }
}

fn break_(label: Label, value: Piece) -> Piece {
    value.unary(|value| Expr::break_(label, value), move |value| Err(Exit::Break(label, value)))
}

fn goes_on(label: Label, turn: Outcome) -> Outcome<bool> {
    match turn {
        Err(Exit::Break(target, _)) if target == label => Ok(false),
        Err(Exit::Continue(target)) if target == label => Ok(true),
        turn => turn.map(|_| true),
    }
}

fn follow<'v>(root: &'v mut Value, keys: &[Value]) -> Outcome<&'v mut Value> {
    keys.iter().try_fold(root, |container, key| container.part(key.int()))
}

fn store(world: &mut World, root: Local, keys: &[Value], value: Value) -> Outcome {
    let root = world.locals.get_mut(&root).expect("it is bound");
    match keys.split_last() {
        Some((last, outer)) => follow(root, outer)?.set(last.int(), value)?,
        None => *root = value,
    }
    Ok(Value::Unit)
}
