//! What the tier `auto` decides, and that no decision changes an outcome.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ribo_engine::profile::{Decision, Profiler};
use ribo_engine::runtime::platform::InMemory;
use ribo_engine::{
    Entry, Grants, Limits, Loop, MemoryCache, Policy, Runner, Setting, Stats, Stored, Tier, Tuning,
    codes,
};
use ribo_ir::{Artifact, Data, Entity, Hash, Repository, StoreError};

const SUM: &str = "fn sum(i, total) = if i == 0 then total else @sum(i: i - 1, total: total + i);";

fn cache() -> Arc<MemoryCache> {
    Arc::new(MemoryCache::new(1 << 24, None))
}

/// A program whose root takes one integer, on one runner.
struct Host {
    artifact: Artifact,
    runner: Runner,
    limits: Limits,
    reads: Mutex<usize>,
}

impl Host {
    fn new(
        source: &str,
        tier: Tier,
        cache: Option<Arc<MemoryCache>>,
        tuning: impl Into<Tuning>,
    ) -> Self {
        let artifact = ribo_ir::text::parse("test", source).unwrap();
        let (roots, grants) = (vec![artifact.program.root], Grants::all_paths());
        let setting = Setting::new(roots, grants);
        let runner = Runner::tuned(setting, tier, cache.map(|it| it as _), tuning.into());
        Self { artifact, runner, limits: Limits::default(), reads: Mutex::new(0) }
    }

    fn auto(source: &str, policy: Policy) -> Self {
        Self::new(source, Tier::Auto, None, policy)
    }

    fn try_call(&mut self, argument: i64) -> (Result<Stored, String>, Stats) {
        let (entry, store) =
            (Entry::call(self.artifact.program.root, 1), Counting(&self.artifact, &self.reads));
        let outcome = self.runner.evaluate(
            &store,
            &mut String::new(),
            self.limits,
            &entry,
            &[argument.into()],
        );
        (outcome.result.map(|it| it.root).map_err(|fault| fault.code().into()), outcome.stats)
    }

    fn call(&mut self, argument: i64) -> Stats {
        let (result, stats) = self.try_call(argument);
        result.unwrap();
        stats
    }

    fn is_native(&mut self, name: &str) -> bool {
        let suffix = format!("/{name}");
        self.runner.heat().iter().any(|it| it.is_native && it.origin.path.ends_with(&suffix))
    }
}

struct Counting<'a>(&'a Artifact, &'a Mutex<usize>);

impl Repository for Counting<'_> {
    fn entity(&self, hash: Hash) -> Result<Option<Entity>, StoreError> {
        *self.1.lock().unwrap() += 1;
        self.0.entity(hash)
    }

    fn binding(&self, path: &str) -> Result<Option<Hash>, StoreError> {
        self.0.binding(path)
    }

    fn bind(&self, path: &str, hash: Hash, entities: &[Entity]) -> Result<(), StoreError> {
        self.0.bind(path, hash, entities)
    }
}

/// With these loops, and no restart, which would compile the whole program before they decide anything.
fn with(loops: &[Loop]) -> Policy {
    Policy { loops: loops.iter().copied().collect(), restart_nodes: 0, ..Policy::default() }
}

fn summing() -> String {
    format!("{SUM} root = fn(n) => 1 + @sum(i: n, total: 0);")
}

/// `count` loops that differ, and an expression in which `which` picks one to run `n` turns.
fn loops(count: usize) -> (String, String) {
    let each = |k| format!("fn f{k}(i) = if i == 0 then {k} else @f{k}(i: i - 1);\n");
    let pick = |k| format!("if which == {k} then @f{k}(i: n) else ");
    ((0..count).map(each).collect(), (0..count).map(pick).collect::<String>() + "0")
}

/// The argument is 1,000 times the turns, plus the number of the loop.
fn picking(count: usize) -> String {
    let (functions, pick) = loops(count);
    format!("{functions} root = fn(x) => let which = x % 1000, n = (x - which) / 1000 in {pick};")
}

/// Keeps the root of [`picking`] too dear to compile, so that its loops are decided one by one.
fn piecemeal(loops: &[Loop]) -> Policy {
    Policy { compile_cost: 1 << 15, instruction_cost: 4000, ..with(loops) }
}

#[test]
fn a_short_run_compiles_nothing_and_a_loop_entered_once_is_compiled() {
    let stats = Host::auto(&summing(), Policy::default()).call(100);
    assert_eq!((stats.compiled, stats.decisions), (0, 0));
    let policy = Policy { restart_nodes: 0, ..Policy::default() };
    let (result, stats) = Host::auto(&summing(), policy).try_call(10_000_000);
    assert_eq!(result, Ok(Stored::Data(50_000_005_000_001_i64.into())));
    assert!(stats.compiled > 0 && stats.interpreted_steps < 200_000, "{stats:?}");
}

#[test]
fn a_small_program_starts_again_compiled_whole_and_counts_its_steps_once() {
    let run = |tier, budget| {
        let mut host = Host::new(&summing(), tier, None, Policy::default());
        host.limits.steps = Some(budget);
        let (result, stats) = host.try_call(100_000);
        ((result, stats.steps), stats)
    };
    let (expected, stats) = run(Tier::Auto, u64::MAX);
    assert!(stats.compiled > 0 && stats.interpreted_steps == 0, "{stats:?}");
    let steps = expected.1.unwrap();
    for budget in [u64::MAX, steps + 1, steps, steps / 2, 140_000, 131_072] {
        assert_eq!(run(Tier::Auto, budget).0, run(Tier::Interp, budget).0, "{budget}");
    }
}

#[test]
fn a_loop_compiled_for_small_integers_is_not_entered_with_others() {
    let source = "fn churn(i, x) = if i == 0 then x else @churn(i: i - 1, x: x % 1000003 * 2);
        root = fn(x) => 1 + @churn(i: 100000, x: x);";
    // The root stays too dear to compile, so that the loop is entered at one of its turns.
    let (store, policy) = (cache(), piecemeal(&[Loop::Heat]));
    let host = || Host::new(source, Tier::Auto, Some(store.clone()), policy);
    let expected =
        |x: i64| Ok(Stored::Data((1 + (0..100_000).fold(x, |x, _| x % 1_000_003 * 2)).into()));
    let mut first = host();
    let (result, stats) = first.try_call(5);
    assert_eq!(result, expected(5));
    assert!(stats.compiled > 0);
    for x in [-5, i64::MAX, i64::MIN, 1 << 32, 7] {
        assert_eq!(host().try_call(x).0, expected(x), "from the cache, {x}");
        assert_eq!(first.try_call(x).0, expected(x), "loaded, {x}");
    }
}

#[test]
fn heat_lasts_from_one_call_of_the_host_to_the_next() {
    let mut host = Host::auto(&summing(), Policy::default());
    let calls: Vec<_> = (0..30_000).map(|_| host.call(3)).collect();
    assert!(calls[100].interpreted_steps > 0);
    assert_eq!(calls.last().unwrap().interpreted_steps, 0);
}

#[test]
fn the_loop_of_a_builtin_changes_tier_midway() {
    let source = "root = fn(n) => let k = n % 7, label = [\"a\"],
        squares = builtin map(collection: builtin range(n: n), fn: fn(x) => 1 / (x - 100) + x * k),
        some = builtin filter(collection: builtin range(n: n), fn: fn(x) => x % 3 == k),
        groups = builtin `group-by`(collection: some, fn: fn(x) => x % 5),
        total = builtin fold(collection: some, initial: k, fn: fn(sum, x) => sum + x)
        in new \"r\" {a: squares[n - 1], b: length(groups), c: total, d: label, e: length(squares)};";
    let run = |tier, policy: Policy, n, steps| {
        let mut host = Host::new(source, tier, None, policy);
        host.limits = Limits { steps: Some(steps), depth: Some(8), ..Limits::default() };
        let (result, stats) = host.try_call(n);
        ((result, stats.steps), stats.interpreted_steps)
    };
    let (expected, _) = run(Tier::Interp, Policy::default(), 210_001, u64::MAX);
    let (found, interpreted) = run(Tier::Auto, Policy::default(), 210_001, u64::MAX);
    assert!(expected.0.is_ok() && found == expected, "{found:?}, not {expected:?}");
    assert!(interpreted < expected.1.unwrap() / 5, "{interpreted} steps were interpreted");
    for (heat, steps) in [(1, 1 << 20), (700, 1 << 20), (3000, 1 << 20), (700, 9000), (700, 12_345)]
    {
        let policy = Policy::restless(heat);
        assert_eq!(run(Tier::Auto, policy, 701, steps).0, run(Tier::Interp, policy, 701, steps).0);
    }
}

#[test]
fn a_failure_in_a_long_loop_of_a_builtin_has_one_trace_on_every_tier() {
    let source =
        "fn some(n) = builtin filter(collection: builtin range(n: n), fn: fn(x) => 7 % (x - 600));
        root = fn(n) => length(@some(n: n));";
    let trace = |tier, policy: Policy| {
        let mut host = Host::new(source, tier, None, policy);
        let entry = Entry::call(host.artifact.program.root, 1);
        let outcome = host.runner.evaluate(
            &host.artifact,
            &mut String::new(),
            host.limits,
            &entry,
            &[700.into()],
        );
        outcome.result.err().unwrap().trace().to_vec()
    };
    let expected = trace(Tier::Interp, Policy::default());
    assert_eq!(expected.len(), 3);
    assert_eq!(trace(Tier::Auto, Policy::default()), expected);
    assert_eq!(trace(Tier::Auto, Policy::restless(500)), expected);
}

#[test]
fn a_loop_changes_tier_after_it_has_moved_elements_out_of_its_array() {
    let source = "fn row(x) = builtin assoc(collection: [0], index: 0, value: x);
        root = fn(n) => let rows = builtin map(collection: builtin range(n: n), fn: fn(x) => @row(x: x)),
          boxes = builtin map(collection: rows, fn: fn(row) => new \"box\" {row: row})
          in builtin fold(collection: boxes, initial: 0, fn: fn(sum, box) => sum + box.row[0]);";
    for heat in [10, 300, 1000] {
        let (result, stats) = Host::auto(source, Policy::restless(heat)).try_call(1000);
        assert_eq!(result, Ok(Stored::Data(499_500_i64.into())));
        assert!(stats.compiled > 0 && stats.interpreted_steps > 0, "{stats:?}");
    }
}

/// A recursion of 8,300 parameters, which `wide(n, …)` leaves after `n` calls.
fn wide() -> (String, String) {
    let each = |part: fn(usize) -> String| (0..8300).map(part).collect::<String>();
    let (params, passed) =
        (each(|k| format!(", p{k}")), each(|k| format!(", p{k}: p{}", (k + 1) % 8300)));
    let function = format!("fn wide(n{params}) = if n then 1 + @wide(n: n - 1{passed}) else p0;");
    (function, format!("@wide(n: n{})", each(|k| format!(", p{k}: {k}"))))
}

#[test]
fn a_function_with_too_many_parameters_is_interpreted() {
    let (function, call) = wide();
    let source = format!("{function} root = fn(n) => {call};");
    for tier in Tier::ALL {
        let mut host = Host::new(&source, tier, Some(cache()), Policy::restless(100));
        assert_eq!(host.try_call(20).0, Ok(Stored::Data(40_i64.into())), "{tier:?}");
    }
}

#[test]
fn native_code_has_the_interpreter_run_a_closure_that_cannot_be_compiled() {
    let (function, call) = wide();
    // Nothing is known of what `group-by` gives, so the closure is found only as it is called.
    let source = format!(
        "{function} root = fn(x) => let f = fn(n) => {call} % (n - 7),
          groups = builtin `group-by`(collection: builtin assoc(collection: [0], index: 0, value: f), fn: fn(f) => 0),
          g = groups[0].members[0] in 100 + g(n: x);"
    );
    for (steps, depth) in
        [(None, None), (Some(1 << 30), Some(100)), (Some(30_000), None), (None, Some(9))]
    {
        let [mut interp, mut native] = [Tier::Interp, Tier::Native].map(|tier| {
            let mut host = Host::new(&source, tier, None, Policy::default());
            host.limits = Limits { steps, depth, ..host.limits };
            host
        });
        for x in [20, 7] {
            let ((expected, counted), (found, stats)) = (interp.try_call(x), native.try_call(x));
            assert_eq!((found, stats.steps, stats.interpreted_steps), (expected, counted.steps, 0));
        }
        if (steps, depth) == (None, None) {
            assert_eq!(native.try_call(20).0, Ok(Stored::Data(101_i64.into())));
        }
    }
}

#[test]
fn decisions_depend_neither_on_the_run_nor_on_counting_steps() {
    let decisions = |steps| {
        let mut host = Host::auto(
            &picking(12),
            Policy { code_cache: 2 * region::page::size(), ..piecemeal(&Loop::ALL) },
        );
        host.limits.steps = steps;
        (0..24).map(|k| host.call(50_000_000 + k % 6).decisions).collect::<Vec<_>>()
    };
    let first = decisions(None);
    assert_ne!(first[0], first[1]);
    assert_eq!([&first, &first], [&decisions(None), &decisions(Some(1 << 40))]);
}

#[test]
fn a_remembered_constant_is_no_heat_even_where_it_ends_the_budget() {
    let source = format!(
        "{SUM} fn big = @sum(i: 1000, total: 0);
        fn each(i) = if i == 0 then 0 else let _ = @big in @each(i: i - 1);
        root = fn(n) => @each(i: n);"
    );
    let mut host = Host::auto(&source, Policy::default());
    host.limits.steps = Some(1_000_000);
    let (result, stats) = host.try_call(500);
    assert_eq!((result, stats.compiled), (Err(codes::BUDGET_EXHAUSTED.into()), 0));
}

#[test]
fn cached_code_is_loaded_early() {
    let cache = cache();
    let run =
        |tier| Host::new(&summing(), tier, Some(cache.clone()), with(&[Loop::Heat])).call(1 << 20);
    let (cold, warm) = (run(Tier::Auto), run(Tier::Auto));
    assert!(cold.compiled > 0 && warm.compiled == 0 && warm.cached > 0, "{cold:?} {warm:?}");
    assert!(2 * warm.interpreted_steps < cold.interpreted_steps, "{cold:?} {warm:?}");
    run(Tier::Native);
    assert_eq!(run(Tier::Auto).interpreted_steps, 0);
}

#[test]
fn a_large_program_that_each_run_decodes_is_compiled_once_that_has_cost_as_much() {
    let terms: String = (1..12).map(|k| format!(" + n * {k} % (n + {k})")).collect();
    let functions: String = (0..100).map(|k| format!("fn f{k}(n) = {k}{terms};\n")).collect();
    let calls: String = (0..100).map(|k| format!(" + @f{k}(n: n)")).collect();
    let (source, cache) = (format!("{functions} root = fn(n) => 0{calls};"), cache());
    let run = |_| Host::new(&source, Tier::Auto, Some(cache.clone()), Policy::default()).call(3);
    let runs = Vec::from_iter((0..5).map(run));
    let compiling = Vec::from_iter((0..5).filter(|&index| runs[index].compiled > 0));
    assert!(compiling == [1] || compiling == [2], "{runs:?}");
    assert!(runs[4].cached > 0 && runs[4].interpreted_steps == 0, "{runs:?}");
}

#[test]
fn without_heat_nothing_is_interpreted() {
    let stats = Host::auto(&summing(), with(&[])).call(3);
    assert!(stats.compiled > 0 && stats.interpreted_steps == 0, "{stats:?}");
}

#[test]
fn the_window_has_what_is_hot_now_compiled_sooner() {
    let interpreted = |loops| Host::auto(&summing(), with(loops)).call(1 << 20).interpreted_steps;
    assert!(3 * interpreted(&[Loop::Heat, Loop::Window]) < interpreted(&[Loop::Heat]));
}

#[test]
fn the_successor_of_compiled_code_is_compiled_sooner() {
    let source = format!(
        "{SUM} fn outer(i) = if i == 0 then i * 2 * 3 * 4 * 5 * 6 * 7 * 8 * 9
          else let _ = @sum(i: 1000, total: 0) in @outer(i: i - 1);
        root = fn(n) => @outer(i: n);"
    );
    let interpreted = |loops| {
        let policy = Policy { compile_cost: 0, instruction_cost: 10_000, ..with(loops) };
        Host::auto(&source, policy).call(100_000).interpreted_steps
    };
    let (with, without) =
        (interpreted(&[Loop::Heat, Loop::Transitions]), interpreted(&[Loop::Heat]));
    assert!(with < without, "{with} steps with it, and {without} without");
}

#[test]
fn the_cache_of_code_is_bounded_and_keeps_what_is_in_use() {
    let policy =
        Policy { code_cache: 3 * region::page::size(), ..piecemeal(&[Loop::Heat, Loop::Decay]) };
    let mut host = Host::auto(&picking(400), policy);
    let mut evicted = 0;
    for k in 1..=10 {
        evicted += host.call(100_000_000 + k).evicted + host.call(100_000_000).evicted;
        assert!(host.runner.heat().iter().filter(|it| it.is_native).count() <= 3);
    }
    assert_eq!(evicted, 8);
    assert!(host.is_native("f0") && host.is_native("f10") && !host.is_native("f1"));
}

#[test]
fn code_that_comes_and_goes_leaves_the_memory_limit_as_it_was() {
    let source = format!(
        "{SUM} fn twice(i) = i * 2; fn each(i) = if i == 0 then i else
          let _ = @twice(i: @sum(i: 9, total: 0)) in @each(i: i - 1);
        root = fn(n) => let _ = @sum(i: 50, total: 0) in let _ = @each(i: n) in [1, 2];"
    );
    let mut host = Host::auto(&source, Policy::restless(4));
    host.limits.memory = Some(1 << 20);
    assert!(host.call(50).evicted > 0);
}

#[test]
fn large_arguments_are_not_read_again_for_each_short_call() {
    // `far` makes the caller too dear to compile, so each call of `get` would read all the rows.
    let (functions, far) = loops(900);
    let source = format!(
        "{functions} fn get(rows, i) = rows[i].x;
        fn each(rows, i, which, n) = if i < 0 then ({far}) else let _ = @get(rows: rows, i: i) in
          if i == 0 then 0 else @each(rows: rows, i: i - 1, which: which, n: n);
        fn make(rows, i) = if i < 0 then rows else
          @make(rows: builtin assoc(collection: rows, index: i, value: new \"r\" {{x: i}}), i: i - 1);
        root = fn(n) => @each(rows: @make(rows: builtin range(n: n), i: n - 1), i: n - 1, which: 0, n: 0);"
    );
    let profiler = Profiler::fast();
    let policy = Policy { restart_nodes: 0, ..Policy::default() };
    let tuning = Tuning { profiler: Some(profiler.clone()), policy, ..Tuning::default() };
    let mut host = Host::new(&source, Tier::Auto, None, tuning);
    host.limits.steps = Some(u64::MAX);
    host.call(100_000);
    let profile = profiler.profile();
    let get = profile.functions.iter().position(|it| it.origin.path.ends_with("/get")).unwrap();
    let compiled =
        |it: &ribo_engine::profile::Change| (it.function, it.decision) == (get, Decision::Compiled);
    assert!(profile.changes.iter().any(compiled));
    assert!(profile.functions[get].steps.native < 100, "{:?}", profile.functions[get].steps);
}

#[test]
fn a_second_run_decodes_only_what_it_calls() {
    let (functions, pick) = loops(200);
    let source = format!(
        "{functions} fn all(which, n) = {pick}; root = fn(x) => if x then @all(which: x, n: 5) else 0;"
    );
    let cache = cache();
    let run = |argument| {
        let mut host = Host::new(&source, Tier::Auto, Some(cache.clone()), Policy::default());
        host.limits.steps = Some(1 << 20);
        (host.try_call(argument), host.reads.into_inner().unwrap())
    };
    let [(first, all), (_, few), (again, _)] = [run(7), run(0), run(7)];
    assert!(all > 1000 && few < 20, "{all} entities were read, and then {few}");
    assert_eq!((&first.0, &first), (&Ok(Stored::Data(Data::from(7_i64))), &again));
}

#[test]
fn an_exact_profile_counts_every_call_and_decides_as_a_run_does() {
    let source = "fn fib(n) = if n < 2 then n else @fib(n: n - 1) + @fib(n: n - 2);
        root = fn(n) => @fib(n: n);";
    for restart_nodes in [0, usize::MAX] {
        check_profile(source, Policy { restart_nodes, ..Policy::default() });
    }
}

fn check_profile(source: &str, policy: Policy) {
    let profiler = Profiler::exact();
    let tuning = Tuning { profiler: Some(profiler.clone()), ..policy.into() };
    let mut watched = Host::new(source, Tier::Auto, None, tuning);
    let mut plain = Host::auto(source, policy);
    (watched.limits.steps, plain.limits.steps) = (Some(1 << 40), Some(1 << 40));
    let (stats, expected) = (watched.call(22), plain.call(22));
    assert_eq!((stats.steps, stats.decisions), (expected.steps, expected.decisions));

    let profile = profiler.profile();
    let fib = profile.functions.iter().find(|it| it.origin.path.ends_with("/fib")).unwrap();
    assert_eq!(fib.calls, 57_313);
    let sum = |steps: fn(&ribo_engine::profile::FunctionProfile) -> u64| {
        profile.functions.iter().map(steps).sum()
    };
    assert_eq!(expected.interpreted_steps, sum(|it| it.steps.interpreted));
    assert_eq!(expected.steps, Some(sum(|it| it.steps.total())));
    assert_eq!(profile.nodes.len(), 3);
}

#[test]
fn a_platform_gives_the_time_the_console_and_the_memory() {
    let on = |source: &str, tier, platform: InMemory| {
        Host::new(source, tier, None, Tuning { platform: Arc::new(platform), ..Tuning::default() })
    };
    let stop = || {
        let mut host = on(&summing(), Tier::Interp, InMemory::default());
        host.limits =
            Limits { steps: Some(1 << 40), timeout: Some(Duration::from_millis(3)), ..host.limits };
        host.try_call(-1)
    };
    let stopped = stop();
    assert_eq!((&stopped.0, &stopped), (&Err(codes::TIMEOUT.into()), &stop()));

    let small = InMemory { memory_limit: 1 << 20, ..InMemory::default() };
    let mut host = on("root = fn(n) => length(builtin range(n: n));", Tier::Auto, small);
    assert_eq!(host.try_call(1 << 20).0, Err(codes::MEMORY_EXHAUSTED.into()));

    let no_code = InMemory { executable_memory: 0, ..InMemory::default() };
    assert_eq!(on(&summing(), Tier::Native, no_code).call(50_000).compiled, 0);

    let mut console = Arc::new(InMemory::default());
    let mut host =
        Host::auto("root = call \"ribo/core\" print(text: \"hi\");", with(&[Loop::Heat]));
    let entry = Entry::value(host.artifact.program.root);
    host.runner.evaluate(&host.artifact, &mut console, host.limits, &entry, &[]).result.unwrap();
    assert_eq!(console.take_output(), "hi\n");
}
