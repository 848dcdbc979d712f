"""Threads, signals, `fork`, pickles and the end of the interpreter."""

import gc
import multiprocessing
import pickle
import sys
import tracemalloc
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pyarrow
import pytest

import ribo

ASKING = """
extern "app" fn ask(n: Int) -> Int;
pub fn f(n: Int) -> Int { ask(n) + 1 }
pub fn g(n: Int) -> Int { var sum = 0; for i in 0..n { sum += i % 7; } sum }
"""
FOREVER = """
import ribo, signal, threading
engine, started = ribo.Engine(steps=None, timeout=None), threading.Event()
engine.register("app", "start", started.set)
script = engine.compile('''
    extern "app" fn start();
    pub fn spin(n: Int) -> Int { var m = n; while m >= 0 { m = (m + 1) % 1000; } m }
    pub fn start_and_spin() -> Int { start(); spin(0) }
    pub fn start_for_ever() { while true { start(); } }
''')
"""


def total(n):
    return sum(i % 7 for i in range(n))


def test_threads_call_one_function_at_once():
    engine = ribo.Engine()
    script = engine.compile(ASKING)
    engine.register("app", "ask", lambda n: script.call("g", n))
    sizes = [200_000 + n if n % 50 == 0 else n for n in range(400)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(script.function("f"), sizes)) == [total(n) + 1 for n in sizes]


def test_a_long_call_lets_another_thread_run_and_ctrl_c_ends_it(in_new_process):
    program = """
threading.Thread(target=lambda: (started.wait(), sum(range(10**6)), signal.raise_signal(signal.SIGINT))).start()
try:
    script.call("start_and_spin")
except KeyboardInterrupt:
    print(script.call("spin", -5))
"""
    assert in_new_process(FOREVER + program) == "-5\n"


@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_ends_a_map_with_its_handlers_exception(in_new_process, threads):
    program = f"""
import pyarrow
def alarm(*_):
    raise LookupError(script.call("spin", -5))
table = script.function("spin").map(pyarrow.table({{"n": [-1] * 50 + [0] * 50}}), threads={threads})
signal.signal(signal.SIGALRM, alarm)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    table.__arrow_c_stream__()
except LookupError as error:
    print(error)
"""
    assert in_new_process(FOREVER + program) == "-5\n"


@pytest.mark.parametrize("name", ["start_and_spin", "start_for_ever"])
def test_python_ends_while_a_daemon_thread_is_in_a_call(in_new_process, name):
    program = f"""
import time
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
engine.register("app", "start", lambda: (started.set(), time.sleep(0.001))[0])
threading.Thread(target=script.call, args=["{name}"], daemon=True).start()
started.wait()
time.kept = Slow()
print("done")
"""
    assert in_new_process(FOREVER + program) == "done\n"


def test_a_forked_child_works_while_its_parents_threads_do(in_new_process):
    program = f"""
import asyncio, os, pyarrow, random, ribo, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)
engine = ribo.Engine(store="store")
g = engine.compile('''{ASKING}''').function("g")
table, stop = pyarrow.table({{"n": [3] * 5000}}), threading.Event()

def work(n):
    assert pyarrow.table(g.map(table, threads=2))["value"].to_pylist() == [3] * 5000
    assert g(7 * n) == asyncio.run(g.call_async(7 * n)) == 21 * n
    assert engine.compile(f"pub fn h() -> Int {{{{ {{n}} }}}}").call("h") == n

def keep_working():
    while not stop.is_set():
        g(random.randrange(10**6))
        g.map(table, threads=2).__arrow_c_stream__()

work(100_000)
threads = [threading.Thread(target=keep_working) for _ in range(2)]
[thread.start() for thread in threads]
for n in range(8):
    if (child := os.fork()) == 0:
        work(100_001 + n)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
stop.set()
work(200_000)
print("done")
"""
    assert in_new_process(program) == "done\n"


def test_a_pickle_carries_the_limits_and_only_the_handlers_that_are_needed():
    engine = ribo.Engine(steps=1000, prelude="pub fn one() -> Int { 1 }", on_print=lambda line: None)
    engine.register("app", "ask", dict)
    engine.register("app", "unused", lambda: None)
    source = """extern "app" fn ask(n: Int) -> Dict<Text, Int>;
        pub fn f(n: Int) -> Int { ask(n)["n"] + one() }
        pub fn g() { while true {} }"""
    script = pickle.loads(pickle.dumps(engine.compile(source)))
    assert pickle.loads(pickle.dumps(script.function("f")))(4) == 5
    with pytest.raises(ribo.RunError, match=r"(?s)budget of 1000 steps.*script.ribo:3"):
        script.call("g")


def test_a_pickle_is_the_same_once_there_is_machine_code():
    g = ribo.Engine().compile(ASKING).function("g")
    cold = pickle.dumps(g)
    assert g(700_000) == 2_100_000
    assert pickle.dumps(g) == cold


def test_an_altered_bundle_is_refused():
    with pytest.raises(ribo.InputError, match="damaged"):
        pickle.loads(pickle.dumps(ribo.Engine().compile(ASKING)).replace(b"var sum", b"var sun"))


def test_copies_of_a_script_share_its_code_and_keep_their_own_handlers():
    import cloudpickle

    def copy(handler):
        engine = ribo.Engine()
        engine.register("app", "ask", handler)
        return pickle.loads(cloudpickle.dumps(engine.compile(ASKING)))

    first, second = copy(lambda n: n), copy(lambda n: -n)
    assert first._native is second._native
    assert (first.call("f", 5), second.call("f", 5)) == (6, -4)


def test_a_function_and_its_errors_travel_between_processes():
    g = ribo.Engine(steps=10**5).compile(ASKING).function("g")
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(g, [7, 14])) == [21, 42]
        assert pool.submit(g, 10**9).exception().code == "budget_exhausted"


def test_a_cycle_through_a_handler_is_collected():
    class Service:
        def __init__(self):
            self.engine = ribo.Engine(on_print=self.ask)
            self.engine.register("app", "ask", self.ask)
            self.f = self.engine.compile(ASKING).function("f")
            self.table = self.f.map(pyarrow.table({"n": [1]}))

        def ask(self, n):
            return n

    service = Service()
    assert service.f(1) == 2
    alive = weakref.ref(service)
    del service
    gc.collect()
    assert alive() is None


def test_calls_keep_no_objects_whether_they_succeed_or_fail():
    engine = ribo.Engine()
    engine.register("app", "echo", lambda x: x if x["ok"] else 1 / 0)
    f = engine.compile('extern "app" fn echo(x: Json) -> Json; pub fn f(x: Json) -> Json { echo(x) }').function("f")
    text = "a text that is not short"

    def calls():
        for _ in range(500):
            for argument in [{"ok": True, "text": text}, {"ok": False, "text": text}, [text, object()]]:
                try:
                    f(argument)
                except ribo.Error:
                    pass
        gc.collect()
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(text)

    tracemalloc.start()
    before, after = calls(), calls()
    tracemalloc.stop()
    assert after[0] - before[0] < 4000
    assert after[1] == before[1]
