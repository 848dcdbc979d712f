//! Random matches, with nested patterns, alternatives and guards.

use ribo_lower::{Arm, Local, Pattern};

use super::Generator;
use super::model::{Exit, Piece, Type, Value, shape};
use crate::shorthand::{eq, rem};

#[derive(Clone)]
enum Form {
    Any,
    Bind(Local),
    Int(i64),
    Bool(bool),
    Tuple(Vec<Form>),
    Shape(Vec<Form>),
    Either(Vec<Form>),
}

type Bindings = Vec<(Local, Value)>;

impl Generator<'_> {
    pub fn match_(&mut self, body: impl Fn(&mut Self) -> Piece) -> Piece {
        let mut simple = || self.pick(&[Type::Shape, Type::Shape, Type::Int, Type::Bool]).unwrap();
        let parts = vec![simple(), simple()];
        let of = if self.below(2) == 0 { Type::Tuple(parts) } else { parts[0].clone() };
        let scrutinee = self.expression(&of);

        let mut arms = Vec::new();
        for _ in 0..=self.below(3) {
            arms.push(self.scoped(|this| {
                let form = this.form(&of, true);
                let guard = (this.below(2) == 0).then(|| this.guard(&form));
                (form, guard, body(this))
            }));
        }
        let closing = match of {
            Type::Shape => (0..3).map(|payload| Form::Shape(vec![Form::Any; payload])).collect(),
            Type::Bool => vec![Form::Bool(true), Form::Bool(false)],
            _ => vec![Form::Any],
        };
        arms.extend(closing.into_iter().map(|form| (form, None, body(self))));

        let built = arms.iter().map(|(form, guard, body)| {
            let arm = Arm::new(form.pattern(), body.expr.clone());
            guard.iter().fold(arm, |arm, guard| arm.guarded(guard.expr.clone()))
        });
        let expr = match self.below(3) {
            0 => scrutinee.expr.clone().match_(built),
            _ => scrutinee.expr.clone().match_exhaustive(built),
        };
        Piece::new(expr, move |world| {
            let value = scrutinee.run(world)?;
            for (form, guard, body) in &arms {
                for bindings in form.fits(&value) {
                    world.locals.extend(bindings);
                    if guard
                        .as_ref()
                        .map_or(Ok(Value::Bool(true)), |guard| guard.run(world))?
                        .is_true()
                    {
                        return body.run(world);
                    }
                }
            }
            Err(Exit::Fail("no_match"))
        })
    }

    /// How often a guard runs among alternatives is not promised, so there it has no effects.
    fn guard(&mut self, form: &Form) -> Piece {
        if !form.has_alternatives() {
            return self.expression(&Type::Bool);
        }
        let newest = self.context.locals.iter().rfind(|local| local.1 == Type::Int);
        let tested = newest.map_or(Piece::int(1), |local| Piece::local(local.0));
        tested.unary(|n| eq(rem(n, 2), 0), |n| Ok(Value::Bool(n.int() % 2 == 0)))
    }

    fn form(&mut self, of: &Type, may_bind: bool) -> Form {
        match (self.below(8), of) {
            (0, _) => Form::Any,
            (1, _) | (2, Type::Int) if may_bind => Form::Bind(self.declare(of)),
            (2, Type::Shape) if may_bind => {
                let x = Form::Bind(self.declare(&Type::Int));
                let other = self.form(&Type::Int, false);
                let ways = [vec![x.clone()], vec![x.clone(), other.clone()], vec![other, x]];
                Form::Either(ways.map(Form::Shape).into())
            }
            (3, _) => Form::Either(vec![self.form(of, false), self.form(of, false)]),
            (_, Type::Tuple(parts)) => {
                Form::Tuple(parts.iter().map(|part| self.form(part, may_bind)).collect())
            }
            (_, Type::Shape) => {
                Form::Shape((0..self.below(3)).map(|_| self.form(&Type::Int, may_bind)).collect())
            }
            (_, Type::Bool) => Form::Bool(self.below(2) == 0),
            _ => Form::Int(self.below(3) as i64),
        }
    }
}

impl Form {
    fn pattern(&self) -> Pattern {
        match self {
            Form::Any => Pattern::wildcard(),
            Form::Bind(local) => (*local).into(),
            Form::Int(value) => Pattern::int(*value),
            Form::Bool(value) => Pattern::bool(*value),
            Form::Tuple(parts) => Pattern::tuple(parts.iter().map(Form::pattern)),
            Form::Shape(parts) => {
                Pattern::variant(&shape(parts.len()), parts.iter().map(Form::pattern))
            }
            Form::Either(ways) => Pattern::any_of(ways.iter().map(Form::pattern)),
        }
    }

    fn has_alternatives(&self) -> bool {
        match self {
            Form::Tuple(parts) | Form::Shape(parts) => parts.iter().any(Form::has_alternatives),
            form => matches!(form, Form::Either(_)),
        }
    }

    /// Every way in which the value fits, in order.
    fn fits(&self, value: &Value) -> Vec<Bindings> {
        match (self, value) {
            (Form::Any, _) => vec![vec![]],
            (Form::Bind(local), _) => vec![vec![(*local, value.clone())]],
            (Form::Int(a), Value::Int(b)) if a == b => vec![vec![]],
            (Form::Bool(a), Value::Bool(b)) if a == b => vec![vec![]],
            (Form::Either(ways), _) => ways.iter().flat_map(|way| way.fits(value)).collect(),
            (Form::Tuple(forms), Value::Tuple(parts))
            | (Form::Shape(forms), Value::Shape(parts))
                if forms.len() == parts.len() =>
            {
                forms.iter().zip(parts).fold(vec![vec![]], |ways, (form, part)| {
                    let extend = |way: Bindings| {
                        form.fits(part).into_iter().map(move |more| [way.clone(), more].concat())
                    };
                    ways.into_iter().flat_map(extend).collect()
                })
            }
            _ => vec![],
        }
    }
}
