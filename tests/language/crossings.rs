//! Changing tier costs no more than a constant share of what the program does.
//!
//! Each program is a recursive search with a loop and a large state: every [`SEARCHES`] with every
//! [`STATES`]. It runs on the fixed tiers, and on `auto` with prices that make it change tier at
//! different depths.

use std::path::Path;

use ribo_engine::runtime::value::heap;
use ribo_engine::{Entry, Grants, Limits, PlainHost, Policy, Runner, Setting, Stats, Tier};
use ribo_ir::Artifact;

/// Each defines `search`, which visits the nodes below `SIZE` through `is_seen` and `mark`.
const SEARCHES: [(&str, &str); 5] = [
    (
        "depth first",
        "fn visit(var s: State, node: Int) -> State {
            s = mark(s, node);
            for step in 1..4 {
                let next = (node * step + 1) % SIZE;
                if !is_seen(s, next) { s = visit(s, next); }
            }
            s
        }
        fn search(s: State) -> State { visit(s, 0) }",
    ),
    (
        "backtracking",
        "fn place(var s: State, node: Int) -> (State, Bool) {
            if node == SIZE { return (s, true); }
            for choice in 0..3 {
                if choice == node % 3 {
                    let (next, is_done) = place(mark(s, node), node + 1);
                    s = next;
                    if is_done && node % 5 == 0 { return (s, true); }
                }
            }
            (s, true)
        }
        fn search(s: State) -> State { place(s, 0).0 }",
    ),
    (
        "memoised",
        "fn solve(var s: State, node: Int) -> State {
            if node < 0 || is_seen(s, node) { return s; }
            var back = 1;
            while back <= 3 { s = solve(s, node - back); back += 1; }
            mark(s, node)
        }
        fn search(s: State) -> State { solve(s, SIZE - 1) }",
    ),
    (
        "a fold for the loop",
        "fn visit(s: State, node: Int) -> State {
            if node >= SIZE || is_seen(s, node) { return s; }
            let steps = range(if node % 16 == 0 { 70 } else { 3 });
            steps.fold(mark(s, node), |s, step| visit(s, node + 1 + step))
        }
        fn search(s: State) -> State { visit(s, 0) }",
    ),
    (
        "short calls from a cold caller",
        "fn probe(s: State, node: Int) -> Int {
            var found = 0;
            for step in 0..4 { if is_seen(s, (node + step) % SIZE) { found += 1; } }
            found
        }
        fn walk(s: State, node: Int) -> State {
            if node == SIZE { return s; }
            let after = walk(s, node + 1);
            if probe(after, node) > 3 { after } else { mark(after, node) }
        }
        fn search(s: State) -> State { walk(s, 0) }",
    ),
];

/// Each defines a `State` that is too large to walk or copy at every call.
const STATES: [(&str, &str); 4] = [
    (
        "a dict of arrays",
        "struct State { seen: Dict<Int, [Int]>, log: [Int] }
        fn start() -> State { State(seen: dict(), log: range(20_000)) }
        fn is_seen(s: State, node: Int) -> Bool { s.seen.contains(node) }
        fn mark(var s: State, node: Int) -> State {
            s.seen[node] = [node];
            s.log = s.log.push(node);
            s
        }",
    ),
    (
        "union-find",
        "struct Node { parent: Int, members: [Int] }
        struct State { nodes: [Node], log: [Int] }
        fn start() -> State {
            State(nodes: range(SIZE).map(|i| Node(parent: i, members: [])), log: range(20_000))
        }
        fn find(s: State, var node: Int) -> Int {
            while s.nodes[node].parent != node { node = s.nodes[node].parent; }
            node
        }
        fn is_seen(s: State, node: Int) -> Bool { !s.nodes[node].members.is_empty() }
        fn mark(var s: State, node: Int) -> State {
            s.nodes[node].parent = find(s, node % 7);
            s.nodes[node].members = [node];
            s.log = s.log.push(node);
            s
        }",
    ),
    (
        "a linked list",
        "enum Trail { Start, Step(Int, Trail) }
        struct State { seen: [Bool], trail: Trail, log: [Int] }
        fn start() -> State { State(seen: [false; SIZE], trail: Start, log: range(20_000)) }
        fn is_seen(s: State, node: Int) -> Bool { s.seen[node] }
        fn mark(var s: State, node: Int) -> State {
            s.seen[node] = true;
            s.trail = Step(node, s.trail);
            s.log = s.log.push(node);
            s
        }",
    ),
    (
        "an update around a long map",
        "struct State { rows: [[Int]], log: [Int] }
        fn start() -> State { State(rows: range(SIZE).map(|_| []), log: range(20_000)) }
        fn is_seen(s: State, node: Int) -> Bool { !s.rows[node].is_empty() }
        fn mark(var s: State, node: Int) -> State {
            let log = s.log;
            let row = range(if node % 8 == 0 { 70 } else { 1 }).map(|k| k + node);
            s.log = log.push(row.len());
            s.rows[node] = row;
            s
        }",
    ),
];

struct Run {
    output: String,
    allocated: u64,
    stats: Stats,
}

impl PlainHost for Run {
    fn print(&mut self, line: &str) {
        (self.output, self.allocated) = (line.into(), heap::allocated());
    }
}

fn compile(source: &str) -> Artifact {
    let read = |_: &Path| Ok(source.to_owned());
    let compiled = ribo_frontend::compile(
        Path::new("main.ribo"),
        read,
        Default::default(),
        &Default::default(),
    );
    compiled.unwrap_or_else(|errors| panic!("{}", errors[0])).artifact
}

fn run(artifact: &Artifact, tier: Tier, policy: Policy) -> Run {
    let root = artifact.program.root;
    let setting = Setting::new(vec![root], Grants::default());
    let mut run = Run { output: String::new(), allocated: 0, stats: Stats::default() };
    let limits = Limits { steps: Some(1 << 40), ..Limits::default() };
    let mut runner = Runner::tuned(setting, tier, None, policy.into());
    let outcome = runner.evaluate(artifact, &mut run, limits, &Entry::call(root, 0), &[]);
    outcome.result.unwrap();
    Run { stats: outcome.stats, ..run }
}

#[test]
fn auto_allocates_as_the_fixed_tiers_do_and_checks_shapes_for_a_share_of_the_steps() {
    let programs =
        SEARCHES.iter().flat_map(|search| STATES.iter().map(move |state| (search, state)));
    for ((search_name, search), (state_name, state)) in programs {
        let artifact = compile(&format!(
            "const SIZE: Int = 1500;\n{state}\n{search}\nfn main() {{ print(search(start()).log.len()); }}"
        ));
        let [interp, native] =
            [Tier::Interp, Tier::Native].map(|tier| run(&artifact, tier, Policy::default()));
        let (steps, least) = (interp.stats.steps.unwrap(), interp.allocated.min(native.allocated));
        for (price, may_restart) in [(1 << 12, false), (1 << 15, false), (1 << 15, true)] {
            let mut policy =
                Policy { compile_cost: price, instruction_cost: 0, ..Policy::default() };
            policy.restart_nodes *= usize::from(may_restart);
            // A program that starts again has run in part on each tier.
            let most = if may_restart { interp.allocated + native.allocated } else { 2 * least };
            let Run { output, allocated, stats } = run(&artifact, Tier::Auto, policy);
            let case = format!("{search_name}, {state_name}, a price of {price}: {stats:?}");
            assert!(stats.compiled > 0, "{case}");
            assert_eq!((&output, stats.steps), (&interp.output, Some(steps)), "{case}");
            assert!(allocated <= most, "{allocated} bytes, against {most}, for {case}");
            assert!(stats.shape_checks <= 3 * steps, "{case}");
        }
    }
}

#[test]
fn a_function_that_copies_is_compiled_after_few_steps() {
    // Only native code sees that `pop` returns `false` just where it has changed nothing.
    let artifact = compile(
        "fn pop(items: [Int]) -> (Bool, [Int]) {
            if items.is_empty() { (false, []) } else { (true, items.pop()) }
        }
        fn main() {
            var items = range(200_000);
            for _ in 0..2000 {
                let (has_changed, rest) = pop(items);
                if has_changed { items = rest; }
            }
            print(items.len());
        }",
    );
    let Run { output, allocated, .. } = run(&artifact, Tier::Auto, Policy::default());
    assert_eq!(output, "198000");
    assert!(allocated < 30 * 8 * 200_000, "{allocated} bytes");
}
