//! Generates programs that pass structs through recursive calls, keep queues and tables in them, and
//! hold on to old copies. They reach the unboxing of parameters and results, records that are
//! overwritten in place, constant tables, short loops, slices, and every size of array.

use crate::templates::Template;

const PRELUDE: &str = "
const STEPS: [(Int, Int)] = [(1, 0), (0, -1), (-2, 3)];
const WEIGHTS: [Int] = [3, -1, 4, 1];
const NAMES: [(Text, Cell)] = [(\"a\", Wall), (\"a longer name\", Item(Spot(x: 1, y: 2.5)))];
const SQUARES: [Int] = range(40).map(|i| i * i);
const ORIGIN: Spot = Spot(x: 0, y: 0.5);
enum Cell { Empty, Wall, Item(Spot), Note(Text, [Int]) }
struct Spot { x: Int, y: Float }
struct Rng { seed: Int }
struct Task { at: Spot, queue: [Spot], cell: Cell, is_done: Bool }
struct World { tasks: [Task], cells: [Cell], log: [Int], rng: Rng, total: Int }
fn roll(inout rng: Rng, turns: Int) -> Int {
    if turns > 0 { let _ = roll(&rng, turns - 1) + roll(&rng, turns / 3); }
    rng.seed = (rng.seed * 75 + 74) % 65_537;
    rng.seed
}
fn weigh(spot: Spot, unused: Text, k: Int) -> Int {
    if k < 1 { spot.x } else { weigh(Spot(x: spot.x % 99 + k, ..spot), unused, k - 1) + weigh(spot, unused, k / 4) }
}
fn farther(a: Spot, b: Spot, k: Int) -> Spot {
    if k > 0 { let c = farther(b, Spot(x: a.x % 7, y: b.y), k - 1); if c.x > 3 { return Spot(x: c.x - 1, ..c); } }
    a
}
fn next_of(inout task: Task, k: Int) -> Option<Spot> {
    if k > 0 && next_of(&task, k - 1).is_none() { task.is_done = true; return None; }
    task.queue.pop_first()
}
";

const STATEMENTS: &[&str] = &[
    "w.total = (w.total + @I) % 1000;",
    "w.log = w.log.push(@I);",
    "w.tasks[@K].queue = w.tasks[@K].queue.push(@P);",
    "{ let i = @K; w.tasks[i].queue = w.tasks[i].queue.push(@P); }",
    "{ let i = @K; w.tasks[i].queue = w.tasks[i].queue.drop(@K); }",
    "{ let i = @K; w.tasks[i].queue = w.tasks[i].queue.filter(|s| s.x % 3 != k % 3); }",
    "w.tasks = w.tasks.map(|t| Task(at: Spot(x: t.at.x % 50 + k, y: 1.0), ..t));",
    "if let Some(s) = w.tasks[@K].queue.pop_first() { w.total += s.x % 9; }",
    "if let Some(s) = next_of(&w.tasks[@K], @K) { w.tasks[@K].at = s; }",
    "w.tasks[@K].at = @P;",
    "w.tasks[@K].cell = @C;",
    "w.cells[@I.abs() % w.cells.len()] = @C;",
    "w.cells = (w.cells ++ [@C; @N]).take(200);",
    "w.log = (w.log ++ [@I; @N]).drop(@K).take(300);",
    "w.log.pop_first();",
    "w.total += roll(&w.rng, @K) % 5;",
    "{ let old = w; @S w.total += old.total % 7 + old.tasks[@K].queue.len() + old.tasks[@K].at.x % 5; }",
    "{ let old = w.tasks[@K]; @S w.log = w.log.push(old.at.x + old.queue.len()); }",
    "{ let old = w.tasks[@K].at; @S w.tasks[0].at.x += 1; w.total += old.x % 3; }",
    "{ let old = w.cells; @S w.total += old.count(|c| c == Wall); }",
    "for (dx, dy) in STEPS { if dx + k % 3 == 0 { continue; } w.total += dx * dy + @I % 4; }",
    "for a in -1..2 { for b in 0..=1 { if a + b == k % 4 { break; } w.log = w.log.push(a * b); } }",
    "for i in 0..3 { w.tasks[i].at.x = WEIGHTS[i] + @I % 8; }",
    "for i in 0..k % 7 { w.total += SQUARES[i * 3] % 11; }",
    "for x in w.log.drop(@K).take(5) { w.total += x % 3; }",
    "for i in 0..w.log.len().min(6) { for x in w.log.slice(i / 2, i) { w.total ^= x & 7; } }",
    "for x in w.log.take(3) { w.log[0] = x + 1; }",
    "if @I % 3 == 0 { @S } else { @S }",
    "if k % 5 == 1 { EXIT }",
];

pub fn program(choices: &[u8]) -> String {
    let mut template = Template::new(choices, forms);
    let [before, after, changed, turn] = ["return k;", "return k;", "return w;", "continue;"]
        .map(|exit| template.fill("@S @S", 3).replace("EXIT", exit));
    format!(
        "{PRELUDE}
        fn visit(inout w: World, k: Int, depth: Int) -> Int {{
            {before}
            if depth > 0 {{ w.total ^= visit(&w, k + 1, depth - 1) & 3; w = change(w, k, depth - 1); }}
            {after}
            w.total
        }}
        fn change(var w: World, k: Int, depth: Int) -> World {{
            if depth > 0 {{ w = change(w, k + 2, depth - 1); }}
            {changed}
            w
        }}
        fn main(n: Int) {{
            let task = Task(at: ORIGIN, queue: [], cell: Empty, is_done: false);
            var w = World(tasks: [task; 3], cells: [Empty; n], log: [n], rng: Rng(seed: n), total: 0);
            for k in 0..n / 3 {{ {turn} print(visit(&w, k, 2)); }}
            print((w, STEPS, NAMES, ORIGIN));
        }}\n"
    )
}

fn forms(kind: u8) -> &'static [&'static str] {
    match kind {
        b'S' => STATEMENTS,
        b'K' => &["(k % 3)", "0", "1", "2", "(w.total.abs() % 3)"],
        b'N' => &["1", "4", "11", "(k % 4)", "30", "130"],
        b'I' => &[
            "k",
            "w.total",
            "w.log.len()",
            "w.tasks[@K].at.x",
            "WEIGHTS[@K]",
            "(WEIGHTS[k % 5] * 3)",
            "STEPS[@K].1",
            "NAMES[k % 2].0.len()",
            "w.log.drop(1).sum()",
            "weigh(@P, \"unused text\", @K)",
        ],
        b'P' => &[
            "ORIGIN",
            "Spot(x: @I % 100, y: 1.5)",
            "Spot(x: k, ..w.tasks[@K].at)",
            "w.tasks[@K].at",
            "farther(@P, @P, @K)",
        ],
        _ => &["Wall", "Empty", "Item(@P)", "Note(\"note number ${k}\", [@I])", "NAMES[1].1"],
    }
}
