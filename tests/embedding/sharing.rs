//! What a script's calls share, whichever thread makes them: its instances, its heat and its code.
#![cfg(feature = "jit")]

use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;

use ribo::{Engine, Function, HandlerError, Limits, Stats};

use crate::compile;

const RULE: &str = "pub fn f(n: Int) -> Int { if n > 5 { n * 3 + 1 } else { n / 2 } }";

fn stats(function: Function<'_>, n: i64) -> Stats {
    let report = function.measure::<i64>(n);
    assert_eq!(report.result.unwrap(), n * 3 + 1);
    report.stats
}

/// How many calls are interpreted, if each finds the compiler done.
fn calls_until_native(engine: &Engine, mut call: impl FnMut() -> Stats) -> usize {
    let is_interpreted = |_: &usize| {
        engine.wait_for_compiler();
        call().interpreted_steps > 0
    };
    (0..100_000).take_while(is_interpreted).count()
}

#[test]
fn threads_that_take_turns_share_one_instance() {
    let engine = Engine::new().unwrap();
    let script = compile(&engine, RULE);
    let f = script.function("f").unwrap();
    assert!(calls_until_native(&engine, || stats(f, 9)) < 100_000);
    let one = engine.idle_memory();
    for _ in 0..40 {
        let there = thread::scope(|scope| scope.spawn(|| stats(f, 9)).join().unwrap());
        assert_eq!((there.interpreted_steps, there.compiled, there.cached), (0, 0, 0));
    }
    assert!(engine.idle_memory() < one + 1024);
    drop(script);
    assert_eq!(engine.idle_memory(), 0);
}

#[test]
fn heat_outlasts_an_instance_and_idle_scripts_stay_within_the_bound() {
    let engine = Engine::new().unwrap();
    let alone = compile(&engine, RULE);
    let usual = calls_until_native(&engine, || stats(alone.function("f").unwrap(), 9));

    let bound = 3 * engine.idle_memory();
    let engine = engine.with_idle_memory(bound);
    let (script, others) = (compile(&engine, RULE), [(); 20].map(|()| compile(&engine, RULE)));
    let mut calls = 0;
    let crowded = calls_until_native(&engine, || {
        calls += 1;
        if calls % (usual / 2) == 0 {
            others.iter().for_each(|other| _ = stats(other.function("f").unwrap(), 9));
            assert!(engine.idle_memory() <= bound);
        }
        stats(script.function("f").unwrap(), 9)
    });
    assert!(crowded < usual * 2, "{crowded} calls, against {usual}");

    others.iter().for_each(|other| _ = stats(other.function("f").unwrap(), 9));
    let revived = stats(script.function("f").unwrap(), 9);
    assert_eq!((revived.interpreted_steps, revived.compiled, revived.cached > 0), (0, 0, true));
}

#[test]
fn a_script_that_never_keeps_its_instance_still_gets_native_code() {
    let engine = Engine::new().unwrap().with_idle_memory(0);
    let source = "pub fn f(n: Int) -> Int { range(n).map(|i| i % 2).sum() * 6 + 1 }";
    let [script, other] = [source, RULE].map(|source| compile(&engine, source));
    let calls = calls_until_native(&engine, || {
        stats(other.function("f").unwrap(), 9);
        stats(script.function("f").unwrap(), 200)
    });
    assert!(calls < 1000, "{calls}");
}

#[test]
fn a_second_instance_loads_the_code_of_the_first() {
    let engine = Engine::new().unwrap();
    engine
        .register_async("test", "hang", [], std::future::pending::<Result<(), HandlerError>>)
        .unwrap();
    let source = format!(r#"{RULE} extern "test" fn hang(); pub fn wait() {{ hang() }}"#);
    let script = compile(&engine, &source);
    let f = script.function("f").unwrap();
    calls_until_native(&engine, || stats(f, 9));
    // The first call of a function that waits holds its instance meanwhile.
    let holder = pin!(script.call_async::<()>("wait", ()));
    assert!(holder.poll(&mut Context::from_waker(Waker::noop())).is_pending());
    let second = stats(f, 9);
    assert_eq!((second.interpreted_steps, second.compiled, second.cached > 0), (0, 0, true));
}

/// Its handler lets the compiler finish, and so shows that the call itself does not compile.
#[test]
fn a_running_loop_moves_to_the_code_that_another_thread_has_made() {
    let engine =
        Engine::new().unwrap().with_limits(Limits { steps: Some(1 << 40), ..Limits::default() });
    let waiter = Engine::new().unwrap();
    engine
        .register("test", "wait", [], move || {
            waiter.wait_for_compiler();
            Ok(())
        })
        .unwrap();
    let source = r#"extern "test" fn wait();
        pub fn sum(n: Int) -> Int {
            var sum = 0;
            for i in 0..n { if i % 1000 == 0 { wait(); } sum += i % 7; }
            sum
        }"#;
    let report = compile(&engine, source).function("sum").unwrap().measure::<i64>(700_000);
    assert_eq!(report.result.unwrap(), 2_100_000);
    let Stats { steps, interpreted_steps, compiled, .. } = report.stats;
    assert!(compiled > 0 && interpreted_steps < steps.unwrap() / 10, "{:?}", report.stats);
}

#[test]
fn arguments_of_many_shapes_get_native_code_too() {
    let engine = Engine::new().unwrap();
    let script = compile(
        &engine,
        "pub fn f(all: [(Option<Int>, Option<Text>, Option<Bool>)]) -> Int { all.len() }",
    );
    let f = script.function("f").unwrap();
    let interpreted = |n: u32| {
        engine.wait_for_compiler();
        let is_set = |bit: u32| (n.wrapping_mul(2_654_435_761) >> (20 + bit)) & 1 == 1;
        let one = (is_set(0).then_some(1), is_set(1).then_some("a"), is_set(2).then_some(true));
        f.measure::<i64>(&[one]).stats.interpreted_steps
    };
    assert!((0..20_000).any(|round| (0..64).all(|n| interpreted(round * 64 + n) == 0)));
}

/// The other tests' threads hold locks of their own, so this forks in a process that has none of them.
#[cfg(unix)]
#[test]
#[expect(unsafe_code, reason = "the standard library does not fork")]
fn a_forked_child_calls_compiles_and_keeps_time() {
    if !crate::is_alone("sharing::a_forked_child_calls_compiles_and_keeps_time") {
        return;
    }
    let brief =
        Limits { timeout: Some(std::time::Duration::from_millis(5)), ..Engine::DEFAULT_LIMITS };
    let engine = Engine::new().unwrap();
    engine
        .register_async("test", "hang", [], std::future::pending::<Result<(), HandlerError>>)
        .unwrap();
    let hangs = compile(&engine, r#"extern "test" fn hang(); fn main() { hang() }"#);
    let times_out = || {
        let call = hangs.function("main").unwrap().with_limits(brief).call_async::<()>(());
        crate::code(crate::tasks::migrate(call).0) == "timeout"
    };
    let source = "pub fn f(n: Int) -> Int { range(n).map(|i| i % 2).sum() * 6 + 1 }";
    let scripts = [(); 8].map(|()| compile(&engine, source));
    let call = |script: &ribo::Script| stats(script.function("f").unwrap(), 2000);
    assert!(times_out());
    // The compiler is left with jobs, some of them not begun.
    (0..20).for_each(|_| scripts.iter().for_each(|script| _ = call(script)));

    let gets_native_code = |script| {
        (0..1000).any(|_| {
            engine.wait_for_compiler();
            call(script).interpreted_steps < 2000
        })
    };
    let in_child = || times_out() && scripts.iter().all(gets_native_code);
    // SAFETY: the child runs only this thread's own code, and ends without unwinding into the harness.
    unsafe {
        let (child, mut status) = (libc::fork(), 1);
        if child == 0 {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(in_child));
            libc::_exit(i32::from(!outcome.unwrap_or(false)));
        }
        assert_eq!((libc::waitpid(child, &raw mut status, 0), status), (child, 0));
    }
    assert!(in_child());
}
