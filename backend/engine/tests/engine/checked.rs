//! A checked operation runs as one instruction, and nothing can tell that from running its nodes.

use ribo_engine::{Entry, Grants, Limits, Runner, Setting, Stored, Tier};
use ribo_ir::checked::OPERANDS;
use ribo_ir::{Artifact, Builder, Checked, Data, Node};

const EDGES: [i64; 13] = [
    0,
    1,
    -1,
    2,
    -2,
    -7,
    3_037_000_499,
    3_037_000_500,
    -(1 << 31),
    1 << 32,
    1 << 62,
    i64::MAX,
    i64::MIN,
];

/// `fn(a, b) => a op b`. Binding the operands in the other order hides what it is, and changes nothing else.
fn function(op: Checked, is_hidden: bool) -> Artifact {
    let mut builder = Builder::new();
    let [a, b] = ["a", "b"].map(|name| builder.variable(name));
    let mut body = builder.checked(op, a, b);
    if let (true, Some(&Node::Let { body: Some(fixed), .. })) = (is_hidden, builder.node(body)) {
        body = builder.let_in([(OPERANDS[1], b), (OPERANDS[0], a)], fixed).unwrap();
    }
    let root = builder.lambda(["a", "b"], body);
    builder.finish(root).unwrap().artifact
}

struct Subject(Artifact, Runner);

impl Subject {
    fn new(op: Checked, is_hidden: bool, tier: Tier) -> Self {
        let artifact = function(op, is_hidden);
        let (roots, grants) = (vec![artifact.program.root], Grants::default());
        Self(artifact, Runner::new(Setting::new(roots, grants), tier, None))
    }

    fn run(&mut self, limits: Limits, args: &[Data; 2]) -> (Result<Stored, String>, Option<u64>) {
        let entry = Entry::call(self.0.program.root, 2);
        let outcome = self.1.evaluate(&self.0, &mut String::new(), limits, &entry, args);
        let result = outcome.result.map(|it| it.root).map_err(|fault| fault.code().to_owned());
        (result, outcome.stats.steps)
    }
}

fn pairs(values: &[Data]) -> impl Iterator<Item = [Data; 2]> {
    values.iter().flat_map(|a| values.iter().map(|b| [a.clone(), b.clone()]))
}

fn agree(values: &[Data], all_limits: &[Limits]) {
    for op in Checked::ALL {
        let mut nodes = Subject::new(op, true, Tier::Interp);
        for tier in [Tier::Interp, Tier::Native] {
            let mut fused = Subject::new(op, false, tier);
            for (args, &limits) in
                pairs(values).flat_map(|args| all_limits.iter().map(move |it| (args.clone(), it)))
            {
                let expected = nodes.run(limits, &args);
                assert_eq!(
                    fused.run(limits, &args),
                    expected,
                    "{op:?} {args:?} {limits:?} {tier:?}"
                );
            }
        }
    }
}

fn steps(steps: u64) -> Limits {
    Limits { steps: Some(steps), ..Limits::default() }
}

#[test]
fn the_nodes_fail_exactly_where_the_result_does_not_fit() {
    for op in Checked::ALL {
        let mut nodes = Subject::new(op, true, Tier::Interp);
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let expected = match op.apply(a, b) {
                Some(result) => Ok(Stored::Data(result.into())),
                None if b == 0 => Err("division_by_zero".to_owned()),
                None => Err("overflow".to_owned()),
            };
            assert_eq!(nodes.run(steps(99), &[a.into(), b.into()]).0, expected, "{op:?} {a} {b}");
        }
    }
}

#[test]
fn one_instruction_gives_the_outcome_and_the_steps_of_the_nodes() {
    agree(&EDGES.map(Data::from), &[steps(99)]);
}

#[test]
fn operands_of_any_kind_give_what_the_nodes_give() {
    agree(&[(-1).into(), Data::UInt(u64::MAX), 2.5.into(), "text".into()], &[steps(99)]);
}

#[test]
fn every_budget_and_depth_stops_it_where_it_stops_the_nodes() {
    let depths = (0..9).map(|depth| Limits { depth: Some(depth), ..steps(99) });
    let limits: Vec<_> = (0..28).map(steps).chain(depths).collect();
    agree(&[0, -1, i64::MIN].map(Data::from), &limits);
}
