//! Switch formation: a long chain of equality tests of one integer, as a `match` makes, becomes one
//! jump through a table.
//!
//! ```text
//! b0: branch n == 0 -> zero, b1           b0: switch([0, 1, 5]) n -> zero, one, five, other
//! b1: branch n == 1 -> one, b2       =>
//! b2: branch n == 5 -> five, other
//! ```

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_entity::SecondaryMap;
use ribo_runtime::ssa::{Block, Cfg, Var};

use super::edit::Definitions;
use crate::mir::{Function, Inst, Op, Tables, Ty};

/// A shorter chain is predicted better than an indirect jump.
const MIN_CASES: usize = 6;

struct Test {
    subject: Var,
    case: i64,
    if_equal: Block,
    otherwise: Block,
}

pub fn run(function: &mut Function, _: &mut Tables) -> bool {
    let cfg = Cfg::new(&function.body);
    let definitions = Definitions::new(&function.body, &cfg);
    let (uses, mut absorbed, mut chains) =
        (function.body.uses(&cfg), SecondaryMap::<Block, bool>::new(), Vec::new());
    let only_tests = |block: Block| {
        let is_test = |inst: &Inst| {
            matches!(inst.op, Op::Compare(_))
                && uses[inst.results[0]].len() == 1
                && inst.results[..] == function.body.blocks[block].exit().args[..]
        };
        function.body.blocks[block]
            .insts
            .iter()
            .all(|inst| is_test(inst) || matches!(inst.op, Op::Charge(_) | Op::Branch))
    };
    for &head in cfg.order() {
        let next = |last: &Test| {
            test(function, &definitions, last.otherwise)
                .filter(|next| next.subject == last.subject && only_tests(last.otherwise))
        };
        let chain: Vec<_> = std::iter::successors(
            test(function, &definitions, head).filter(|_| !absorbed[head]),
            next,
        )
        .collect();
        let is_repeated = |(index, test): (usize, &Test)| {
            chain[..index].iter().any(|earlier| earlier.case == test.case)
        };
        chain.iter().rev().skip(1).for_each(|test| absorbed[test.otherwise] = true);
        if chain.len() >= MIN_CASES && !chain.iter().enumerate().any(is_repeated) {
            chains.push((head, chain));
        }
    }
    for (head, chain) in &chains {
        let branch = function.body.blocks[*head].insts.pop().expect("it ends in a branch");
        // Each case pays for the tests that it would have come through.
        let (mut steps, mut targets) = (0, Vec::new());
        for (index, test) in chain.iter().enumerate() {
            let is_last = index + 1 == chain.len();
            for target in [test.if_equal].into_iter().chain(is_last.then_some(test.otherwise)) {
                function.body.blocks[target].insts.splice(
                    ..0,
                    (steps > 0).then(|| Inst::new(Op::Charge(steps), &[], &[], branch.site)),
                );
                targets.push(target);
            }
            let charges = function.body.blocks[test.otherwise]
                .insts
                .iter()
                .map(|inst| if let Op::Charge(steps) = inst.op { steps } else { 0 });
            steps += charges.sum::<u64>();
        }
        function.writer(*head, branch.site).exit(
            Op::Switch(chain.iter().map(|test| test.case).collect()),
            &[chain[0].subject],
            &targets,
        );
    }
    !chains.is_empty()
}

fn test(function: &Function, definitions: &Definitions<'_>, block: Block) -> Option<Test> {
    let data = &function.body.blocks[block];
    let condition =
        definitions.get(*data.exit().args.first().filter(|_| data.exit().op == Op::Branch)?)?;
    let equal = match condition.op {
        Op::Compare(IntCC::Equal) => 0,
        Op::Compare(IntCC::NotEqual) => 1,
        _ => return None,
    };
    let subject = Some(condition.args[0]).filter(|&subject| function.ty(subject) != Ty::Bool)?;
    Some(Test {
        subject,
        case: function.bits(condition.args[1])?,
        if_equal: data.targets[equal],
        otherwise: data.targets[1 - equal],
    })
}
