//! Random structured programs, each with a direct evaluator that says what it should do.
//!
//! Every piece is generated twice over: as a tree for the toolkit, and as a Rust closure.
//! `RIBO_SEEDS=100000` runs more of them.

mod expressions;
mod model;
mod patterns;
mod statements;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use ribo_ir::Data;
use ribo_lower::{Expr, Function, Label, Local, Module};

use crate::harness::program;
use crate::shorthand::noisy;
use model::{Exit, Piece, Type, Value, World};

#[test]
fn the_engine_agrees_with_direct_evaluation() {
    let seeds = std::env::var("RIBO_SEEDS").map_or(150, |count| count.parse().unwrap());
    let mut completed = 0;
    for seed in 0..seeds {
        let mut model = None;
        let lowered = program(["a", "b"], |module, params| {
            let body = Generator::new(module, seed, params).main();
            model = Some((params, body.clone()));
            body.expr
        });
        let (params, body) = model.unwrap();
        let args = [seed as i64 % 5, seed as i64 % 7 - 2];
        let mut world = World::default();
        world.locals.extend(params.into_iter().zip(args.map(Value::Int)));
        let expected = match body.run(&mut world) {
            Ok(value) | Err(Exit::Return(value)) => Ok(value.to_data()),
            Err(Exit::Fail(code)) => Err(code),
            Err(Exit::Break(..) | Exit::Continue(_)) => unreachable!("jumps stay in their loops"),
        };
        completed += u64::from(expected.is_ok());
        let expected: (Result<&Data, &str>, _) =
            (expected.as_ref().map_err(|code| *code), &world.printed[..]);
        assert_eq!(lowered.run(args).outcome(), expected, "seed {seed}:\n{}", lowered.listing());
    }
    assert!(completed > seeds / 2, "only {completed} programs ran to their end");
}

struct Generator<'a> {
    module: &'a mut Module,
    random: TestRng,
    /// Prints an integer and gives it.
    show: Function,
    /// How many more compound pieces may be made.
    fuel: u32,
    depth: u32,
    context: Context,
}

/// What a piece may refer to.
#[derive(Clone)]
struct Context {
    locals: Vec<(Local, Type)>,
    /// The locals before this one are captured.
    first_own: usize,
    loops: Vec<Label>,
    blocks: Vec<(Label, Type)>,
    returns: Type,
}

impl Generator<'_> {
    fn new(module: &mut Module, seed: u64, params: [Local; 2]) -> Generator<'_> {
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let locals = params.map(|param| (param, Type::Int)).into();
        let context =
            Context { locals, first_own: 0, loops: vec![], blocks: vec![], returns: Type::Int };
        let show = module.declare("show");
        module.define(show, [params[0]], noisy(params[0]));
        Generator { module, random, show, fuel: 0, depth: 0, context }
    }

    /// Statements, and then some of the locals.
    fn main(&mut self) -> Piece {
        let mut statements = Vec::new();
        for index in 0..9 {
            self.fuel = if index < 4 { 3 } else { 25 };
            statements.push(if index < 4 { self.binding() } else { self.statement() });
        }
        let mut shown = self.context.locals.clone();
        shown.retain(|(_, of)| *of != Type::Function && self.below(4) > 0);
        let parts = shown.into_iter().map(|(local, _)| Piece::local(local));
        let parts = parts.chain([Piece::int(0)]).collect();
        Piece::block(statements, Piece::strict(parts, Expr::tuple, |parts| Ok(Value::Tuple(parts))))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u32() as usize % bound
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| choices[self.below(choices.len())].clone())
    }

    fn data_type(&mut self, depth: u32) -> Type {
        match self.below(if depth == 0 { 3 } else { 8 }) {
            0 | 1 => Type::Int,
            2 => Type::Shape,
            3..=5 => Type::Array(self.data_type(depth - 1).into()),
            6 => Type::Dict(self.data_type(depth - 1).into()),
            _ => Type::Tuple(vec![self.data_type(depth - 1), self.data_type(depth - 1)]),
        }
    }

    fn declare(&mut self, of: &Type) -> Local {
        let name = self.pick(&["x", "y", "long_name", "i"]).unwrap();
        let local = self.module.local(name);
        self.context.locals.push((local, of.clone()));
        local
    }

    /// Forgets what `build` declares.
    fn scoped<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.context.clone();
        self.depth += 1;
        let result = build(self);
        self.depth -= 1;
        self.context = outer;
        result
    }

    /// Whether to make a compound piece.
    fn spend(&mut self) -> bool {
        let may = self.fuel > 0 && self.depth < 7;
        self.fuel -= u32::from(may);
        may
    }
}
