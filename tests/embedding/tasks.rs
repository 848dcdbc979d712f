//! Calls as futures. They are polled by hand, so that no test waits for a clock.

use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::task::{self, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use ribo::platform::InMemory;
use ribo::{CancelToken, Context, Engine, HandlerError, Limits, Script, Tuning};

use crate::{code, compile, message, on_every_tier};

struct Signal(mpsc::Sender<()>);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        _ = self.0.send(());
    }
}

fn signal() -> (Waker, mpsc::Receiver<()>) {
    let (sender, woken) = mpsc::channel();
    (Arc::new(Signal(sender)).into(), woken)
}

fn poll<F: Future>(future: Pin<&mut F>, waker: &Waker) -> Poll<F::Output> {
    future.poll(&mut task::Context::from_waker(waker))
}

/// Makes each poll on a new thread, which then ends, and gives the output and the number of polls.
pub fn migrate<F: Future<Output: Send> + Send>(future: F) -> (F::Output, usize) {
    migrate_after(1, future)
}

/// The same with so many polls on each thread, which gives the number of threads.
fn migrate_after<F: Future<Output: Send> + Send>(polls: usize, future: F) -> (F::Output, usize) {
    let (mut future, (waker, woken)) = (pin!(future), signal());
    for threads in 1.. {
        let on_another = || (0..polls).map(|_| poll(future.as_mut(), &waker)).find(Poll::is_ready);
        match thread::scope(|scope| scope.spawn(on_another).join().unwrap()) {
            Some(Poll::Ready(output)) => return (output, threads),
            _ => woken.recv().unwrap(),
        }
    }
    unreachable!()
}

/// Is pending once.
async fn later<T>(value: T) -> Result<T, HandlerError> {
    let mut has_waited = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    Ok(value)
}

/// An engine whose calls never have had their turn, and so pause only for handlers.
fn timeless(engine: Engine) -> Engine {
    ticking(engine, Duration::ZERO)
}

fn ticking(engine: Engine, tick: Duration) -> Engine {
    let platform = Arc::new(InMemory { tick, ..InMemory::default() });
    engine.with_tuning(Tuning { platform, ..Tuning::default() })
}

const WORDS: &str = r#"extern "db" fn word(n: Int) -> Text;
    pub fn words(n: Int) -> [Text] { if n == 0 { [] } else { let rest = words(n - 1); rest ++ [word(n)] } }"#;

#[test]
fn a_call_waits_for_handlers_and_goes_on_on_any_thread() {
    on_every_tier(|engine| {
        let word = |prefix: Context<&'static str>, n: i64| later(format!("{} number {n}", *prefix));
        engine.register_async("db", "word", ["n"], word).unwrap();
        let engine = timeless(engine);
        engine.register_script("inner", &compile(&engine, WORDS)).unwrap();
        let outer =
            r#"extern "inner" fn words(n: Int) -> [Text]; pub fn f(n: Int) -> [Text] { words(n) }"#;
        for (source, name) in [(WORDS, "words"), (outer, "f")] {
            let script = compile(&engine, source);
            let function = script.function(name).unwrap().with_context(&"word");
            let (words, polls) = migrate(function.call_async::<Vec<String>>(20));
            assert_eq!(
                words.unwrap(),
                Vec::from_iter((1..=20).map(|n| format!("word number {n}")))
            );
            assert_eq!(polls, 21);
        }
    });
}

#[test]
fn calls_that_wait_on_one_thread_keep_their_own_values_and_limits() {
    on_every_tier(|engine| {
        engine.register_async("db", "word", ["n"], |n: usize| later("x".repeat(n * 1000))).unwrap();
        let script = compile(&timeless(engine), WORDS);
        let words = script.function("words").unwrap();
        let small = words.with_limits(Limits { memory: Some(100_000), ..Engine::DEFAULT_LIMITS });
        let mut calls = [(words, 30), (small, 30), (words, 5)]
            .map(|(function, n)| (Box::pin(function.call_async::<Vec<String>>(n)), None));
        while calls.iter().any(|(_, outcome)| outcome.is_none()) {
            for (call, outcome) in calls.iter_mut().filter(|(_, outcome)| outcome.is_none()) {
                if let Poll::Ready(result) = poll(call.as_mut(), Waker::noop()) {
                    *outcome = Some(result.map(|words| words.concat().len()));
                }
            }
        }
        let [first, second, third] = calls.map(|(_, outcome)| outcome.unwrap());
        assert_eq!((first.unwrap(), third.unwrap()), (465_000, 15_000));
        assert_eq!(code(second), "memory_exhausted");
    });
}

#[test]
fn long_work_of_any_kind_yields_and_gives_what_a_blocking_call_gives() {
    let source = r#"
        pub fn steps(n: Int) -> Int { var sum = 0; for i in 0..n { sum = (sum * 31 + i) % 1000003; } sum }
        pub fn copies(n: Int) -> Int { var all = [1; n]; all = all ++ all; all.len() }
        pub fn searches(n: Int) -> Int { regex("[a-z]+").find_all("ab ".repeat(n / 100)).len() }"#;
    on_every_tier(|engine| {
        let script = compile(
            &ticking(engine, Duration::from_millis(1))
                .with_limits(Limits { timeout: None, ..Engine::DEFAULT_LIMITS })
                .with_memo(false),
            source,
        );
        for name in ["steps", "copies", "searches"] {
            let function = script.function(name).unwrap();
            let (report, threads) = migrate_after(64, function.measure_async::<i64>(100_000));
            let blocking = function.measure::<i64>(100_000);
            assert_eq!(report.result.unwrap(), blocking.result.unwrap());
            assert_eq!(report.stats.steps, blocking.stats.steps);
            assert!(threads > 2, "{name} ran on {threads} threads");
        }
    });
}

#[test]
fn dropping_the_future_ends_the_call_and_drops_the_handlers_future() {
    on_every_tier(|engine| {
        let (held, effects) = (Arc::new(()), Arc::new(AtomicUsize::new(0)));
        let (weak, counted) = (Arc::downgrade(&held), effects.clone());
        let hang = move || {
            let held = weak.upgrade();
            async move { Ok(pending::<bool>().await && held.is_some()) }
        };
        engine.register_async("test", "hang", [], hang).unwrap();
        engine
            .register("test", "act", [], move || Ok(counted.fetch_add(1, Ordering::Relaxed)))
            .unwrap();
        let source = r#"extern "test" fn hang() -> Bool; extern "test" fn act() -> Int;
            pub fn waits() -> Int { [1, 2].map(|_| hang()).len() + act() }
            pub fn spins(n: Int) -> Int { var i = 0; while i != n { i = (i + 1) % 1000; } act() }"#;
        let unlimited = engine.with_limits(Limits::default());

        let script = compile(&timeless(unlimited.clone()), source);
        let mut waits = Box::pin(script.call_async::<i64>("waits", ()));
        assert!(poll(waits.as_mut(), Waker::noop()).is_pending());
        assert_eq!(Arc::strong_count(&held), 2);
        drop(waits);
        assert_eq!(Arc::strong_count(&held), 1);

        let script = compile(&ticking(unlimited, Duration::from_millis(1)), source);
        let mut spins = Box::pin(script.call_async::<i64>("spins", -1));
        (0..50).for_each(|_| assert!(poll(spins.as_mut(), Waker::noop()).is_pending()));
        thread::scope(|scope| _ = scope.spawn(|| drop(spins)));
        assert_eq!(migrate(script.call_async::<i64>("spins", 3)).0.unwrap(), 0);
        assert_eq!(effects.load(Ordering::Relaxed), 1);
    });
}

const HANGS: &str = r#"extern "test" fn hang(); fn main() { hang() }"#;

fn hanging() -> Engine {
    let engine = Engine::new().unwrap();
    engine.register_async("test", "hang", [], pending::<Result<(), HandlerError>>).unwrap();
    timeless(engine)
}

#[test]
fn a_token_wakes_a_call_that_waits() {
    let (script, token, (waker, woken)) =
        (compile(&hanging(), HANGS), CancelToken::new(), signal());
    let main = script.function("main").unwrap().with_limits(Limits::default());
    let mut call = pin!(main.with_cancel(&token).call_async::<()>(()));
    assert!(poll(call.as_mut(), Waker::noop()).is_pending());
    assert!(poll(call.as_mut(), &waker).is_pending());
    token.cancel();
    woken.try_recv().unwrap();
    let Poll::Ready(outcome) = poll(call, &waker) else { panic!("it still waits") };
    assert_eq!(code(outcome), "interrupted");
}

#[test]
fn the_time_limit_ends_a_wait_that_never_would() {
    let limits = Limits { timeout: Some(Duration::from_millis(5)), ..Limits::default() };
    let script = compile(&hanging().with_limits(limits), HANGS);
    assert_eq!(code(migrate(script.call_async::<()>("main", ())).0), "timeout");
}

#[test]
fn an_async_handler_fails_as_any_other_does() {
    on_every_tier(|engine| {
        let word = |n: i64| async move {
            assert!(later(n).await? != 1, "no first word");
            Err::<String, HandlerError>("the database is down".into())
        };
        engine.register_async("db", "word", ["n"], word).unwrap();
        let source = r#"extern "db" fn word(n: Int) -> Text; fn main(n: Int) -> Text { word(n) }"#;
        let script = compile(&engine, source);
        let failure = |n: i64| message(migrate(script.call_async::<String>("main", n)).0);
        assert_eq!(failure(1), "`word` at `db` panicked: no first word");
        assert_eq!(failure(2), "the database is down");
        let blocking = script.call::<String>("main", 2);
        assert_eq!(message(blocking), "`word` at `db` is async, so only `call_async` can reach it");
    });
}

#[test]
fn a_handler_may_call_a_script_in_either_way() {
    on_every_tier(|engine| {
        let engine = ticking(engine, Duration::from_micros(10));
        let sum = compile(&engine, "fn main(n: Int) -> Int { range(n).map(|i| i % 7).sum() }");
        let (blocking, awaited) = (sum.clone(), sum);
        let now = move |n: i64| Ok(blocking.call::<i64>("main", n)?);
        engine.register("sum", "now", ["n"], now).unwrap();
        let soon = move |n: i64| {
            let script = awaited.clone();
            async move { Ok(script.call_async::<i64>("main", n).await?) }
        };
        engine.register_async("sum", "soon", ["n"], soon).unwrap();
        let source = r#"extern "sum" fn now(n: Int) -> Int; extern "sum" fn soon(n: Int) -> Int;
            fn main(n: Int) -> [Int] { [now(n), soon(n), now(7)] }"#;
        let sums = migrate(compile(&engine, source).call_async::<Vec<i64>>("main", 7000)).0;
        assert_eq!(sums.unwrap(), [21_000, 21_000, 21]);
    });
}

/// Gives the result, the steps, and each effect in order, for each of three calls. The first holds
/// its stack while it waits, and the others may be run again from a journal.
fn traces(engine: Engine, source: &str, n: i64) -> [(String, Option<u64>, Vec<String>); 3] {
    let effects = Arc::new(std::sync::Mutex::new(Vec::new()));
    let [printed, asked, awaited] = [(); 3].map(|()| {
        let effects = effects.clone();
        move |effect: String| effects.lock().unwrap().push(effect)
    });
    let engine = timeless(engine).allow_read("*").allow_write("*");
    engine.on_print(move |line| printed(line.into()));
    let now = move |n: i64| {
        asked(format!("now {n}"));
        Ok((n, vec![Some(n.to_string()), None]))
    };
    engine.register("test", "now", ["n"], now).unwrap();
    let writer = engine.clone();
    let soon = move |n: i64| {
        awaited(format!("soon {n}"));
        writer.put("last", &n).unwrap();
        async move {
            if later(n).await? == 13 { Err("unlucky".into()) } else { Ok("x".repeat(n as usize)) }
        }
    };
    engine.register_async("test", "soon", ["n"], soon).unwrap();
    let externs = r#"extern "test" fn now(n: Int) -> (Int, [Option<Text>]); extern "test" fn soon(n: Int) -> Text;"#;
    let script = compile(&engine, &format!("{externs} {source}"));
    let traces = [(); 3].map(|()| {
        engine.put("last", &0).unwrap();
        let report = migrate(script.function("main").unwrap().measure_async::<String>(n)).0;
        let result = report.result.unwrap_or_else(|error| error.to_string());
        (result, report.stats.steps, std::mem::take(&mut *effects.lock().unwrap()))
    });
    engine.unregister("test").unwrap();
    traces
}

#[test]
fn a_call_that_is_run_again_after_a_wait_shows_no_sign_of_it() {
    let mixed = r#"fn main(n: Int) -> Text {
        var all = "";
        for i in 0..n { print(i); all ++= "${now(i)}" ++ soon(i); print("after"); }
        all
    }"#;
    let large = r#"fn main(n: Int) -> Text { "${soon(n).len()} ${soon(1)} ${now(2)} ${soon(3)}" }"#;
    let reads =
        r#"input last: Int at "last"; fn main(n: Int) -> Text { "${last} ${soon(n)} ${soon(1)}" }"#;
    let writes =
        r#"fn main(n: Int) -> Text { let _ = soon(1); store("last", 5); print(1); soon(n) }"#;
    on_every_tier(|engine| {
        for (source, n, effects) in [
            (mixed, 3, 12),
            (mixed, 12, 48),
            (mixed, 20, 55),
            (large, 50_000, 4),
            (reads, 2, 2),
            (writes, 2, 3),
        ] {
            let [held, second, third] = traces(engine.clone(), source, n);
            assert_eq!(held.2.len(), effects, "{source}");
            assert_eq!([&second, &third], [&held; 2], "{source}");
        }
    });
}

#[test]
fn calls_that_wait_early_share_one_instance() {
    let engine = hanging();
    let script = compile(&engine, HANGS);
    let start = || {
        let mut call = Box::pin(script.call_async::<()>("main", ()));
        assert!(poll(call.as_mut(), Waker::noop()).is_pending());
        call
    };
    drop(start());
    let one = engine.idle_memory();
    drop([(); 100].map(|()| start()));
    assert!(engine.idle_memory() < 2 * one, "{} against {one}", engine.idle_memory());
}

#[test]
fn async_handlers_that_call_scripts_nest_no_deeper_than_others() {
    let (engine, itself) = (Engine::new().unwrap(), Arc::new(OnceLock::<Script>::new()));
    let known = itself.clone();
    let again = move |n: i64| {
        let script = known.get().unwrap().clone();
        async move { Ok(script.call_async::<i64>("f", later(n).await?).await?) }
    };
    engine.register_async("host", "again", ["n"], again).unwrap();
    let source = r#"extern "host" fn again(n: Int) -> Int;
        pub fn f(n: Int) -> Int { if n == 0 { 0 } else { again(n - 1) + 1 } }"#;
    let script = itself.get_or_init(|| compile(&engine, source));
    assert_eq!(migrate(script.call_async::<i64>("f", 16)).0.unwrap(), 16);
    assert_eq!(code(migrate(script.call_async::<i64>("f", 1000)).0), "depth_exceeded");
}

#[test]
fn the_stack_of_an_async_call_is_bounded_by_its_memory() {
    on_every_tier(|engine| {
        let source =
            "pub fn f(n: Int) -> Int { if n == 0 { 0 } else { let x = f(n - 1); x *% x +% n } }";
        let script = compile(&timeless(engine).with_memo(false), source);
        let usual = script.function("f").unwrap();
        let small = usual.with_limits(Limits { memory: Some(1 << 20), ..Engine::DEFAULT_LIMITS });
        assert_eq!(code(migrate(small.call_async::<i64>(4_000_000)).0), "depth_exceeded");
        assert_eq!(migrate(small.call_async::<i64>(3)).0.unwrap(), 12);
        let deep = migrate(usual.call_async::<i64>(400_000)).0;
        assert_eq!(deep.unwrap(), small.call::<i64>(400_000).unwrap());
    });
}

#[test]
fn a_panic_while_an_overdue_handler_is_dropped_stays_within_the_call() {
    struct Unwilling;
    impl Drop for Unwilling {
        fn drop(&mut self) {
            panic!("not yet");
        }
    }
    let (engine, token) = (Engine::new().unwrap(), CancelToken::new());
    let cancel = token.clone();
    let stuck = move || {
        let (held, ()) = (Unwilling, cancel.cancel());
        async move {
            let _held = held;
            Ok(pending::<i64>().await)
        }
    };
    engine.register_async("host", "stuck", [], stuck).unwrap();
    let script =
        compile(&engine, r#"extern "host" fn stuck() -> Int; pub fn f() -> Int { stuck() }"#);
    let function = script.function("f").unwrap().with_cancel(&token);
    assert_eq!(code(migrate(function.call_async::<i64>(())).0), "interrupted");
}

#[test]
fn a_call_gives_its_memory_back_in_pieces_and_pauses_in_between() {
    on_every_tier(|engine| {
        let source = r#"pub fn f(n: Int, fails: Bool) -> Int {
            var total = 0;
            for k in 0..3 { total += [k; n].push(1).sum(); }
            let kept = [7; n];
            assert(!fails);
            total + kept[total % n]
        }"#;
        let script = compile(&timeless(engine).with_memo(false), source);
        let (sum, polls) = migrate_after(1, script.call_async::<i64>("f", (600_000, false)));
        assert_eq!((sum.unwrap(), polls > 4), (1_800_010, true));
        let (failure, polls) = migrate_after(1, script.call_async::<i64>("f", (600_000, true)));
        assert_eq!((code(failure), polls > 4), ("failed".into(), true));
    });
}

#[test]
fn an_evaluation_inside_a_call_yields_and_heeds_the_token() {
    let engine = ticking(Engine::new().unwrap(), Duration::from_millis(1)).allow_read("job");
    let program = r#"bind "job" = tree "job";
        root = call "system/compute" eval() on ({targets: ["job"]});"#;
    let (script, token) = (crate::load_ir(&engine, program), CancelToken::new());
    let main = script.function("main").unwrap().with_cancel(&token);
    let mut call = pin!(main.call_async::<serde_json::Value>(()));
    for _ in 0..1000 {
        let polled = poll(call.as_mut(), Waker::noop());
        assert!(polled.is_pending(), "{polled:?}");
    }
    token.cancel();
    assert_eq!(code(migrate(call).0), "interrupted");
}

#[test]
fn a_call_that_is_dropped_while_a_script_answers_it_has_no_more_effects() {
    let (engine, calls) = (timeless(Engine::new().unwrap()), Arc::new(AtomicUsize::new(0)));
    let counted = calls.clone();
    engine
        .register("host", "note", [], move || Ok(counted.fetch_add(1, Ordering::Relaxed)))
        .unwrap();
    let wasteful = compile(&engine, "pub fn waste(n: Int) -> Int { [1; n].push(2)[n / 2] }");
    engine.register_script("inner", &wasteful).unwrap();
    let source = r#"extern "inner" fn waste(n: Int) -> Int; extern "host" fn note() -> Int;
        pub fn f() -> Int { waste(1_000_000) + note() }"#;
    let script = compile(&engine, source);
    assert!(poll(pin!(script.call_async::<i64>("f", ())), Waker::noop()).is_pending());
    assert_eq!(calls.load(Ordering::Relaxed), 0);
    assert_eq!(migrate(script.call_async::<i64>("f", ())).0.unwrap(), 1);
}
