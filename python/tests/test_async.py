"""`call_async`."""

import asyncio
import contextvars
import threading

import pytest

import ribo

SOURCE = """
extern "app" fn ask(n: Int) -> Int;
pub fn twice(n: Int) -> Int { ask(n) + ask(n + 1) }
pub fn forever() -> Int { var n = 0; while n >= 0 { n = (n + 1) % 1000; } n }
"""


def script(handler=None, **settings):
    engine = ribo.Engine(**settings)
    if handler:
        engine.register("app", "ask", handler)
    return engine.compile(SOURCE)


async def double(n):
    await asyncio.sleep(0)
    return 2 * n


@pytest.mark.parametrize("handler", [double, lambda n: 2 * n, lambda n: asyncio.ensure_future(double(n))])
def test_a_handler_may_be_async_or_not(handler):
    assert asyncio.run(script(handler).function("twice").call_async(3)) == 14


def test_an_async_handler_needs_call_async():
    with pytest.raises(ribo.RunError, match="call_async"):
        script(double).call("twice", 1)


def test_a_result_may_be_a_tuple_or_none(function):
    assert asyncio.run(function("pub fn f() -> (Int, Int) { (1, 2) }").call_async()) == (1, 2)
    assert asyncio.run(function("pub fn f() {}").call_async()) is None


def test_many_calls_wait_at_once_without_threads_and_each_has_its_context():
    tenant, calls = contextvars.ContextVar("tenant"), 500

    async def main():
        everyone = asyncio.Barrier(calls)

        async def ask(n):
            await everyone.wait()
            assert threading.current_thread() is threading.main_thread()
            return tenant.get()

        twice = script(ask, timeout=None).function("twice")

        async def one(number):
            tenant.set(number)
            return await twice.call_async(0)

        return await asyncio.gather(*map(one, range(calls)))

    assert asyncio.run(main()) == [2 * number for number in range(calls)]


def test_a_long_call_lets_other_tasks_run_and_can_be_cancelled():
    async def main():
        task = asyncio.create_task(script(steps=None, timeout=None).function("forever").call_async())
        for _ in range(20):
            await asyncio.sleep(0)
        assert task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())


def test_cancelling_reaches_the_handler_that_is_awaited():
    async def main():
        started, seen = asyncio.Event(), []

        async def ask(n):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                seen.append(n)

        task = asyncio.create_task(script(ask).function("twice").call_async(4))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return seen

    assert asyncio.run(main()) == [4]


def test_the_timeout_ends_a_handler_that_never_answers():
    with pytest.raises(ribo.RunError) as failed:
        asyncio.run(script(lambda n: asyncio.Event().wait(), timeout=0.05).function("twice").call_async(0))
    assert failed.value.code == "timeout"


def test_an_async_handlers_exception_is_the_cause():
    async def ask(n):
        raise TimeoutError("of the database")

    with pytest.raises(ribo.RunError, match="of the database") as failed:
        asyncio.run(script(ask).function("twice").call_async(0))
    assert (failed.value.code, type(failed.value.__cause__)) == ("failed", TimeoutError)


def test_a_handler_may_call_other_scripts_in_both_ways():
    inner = script(lambda n: n).function("twice")

    async def ask(n):
        return inner(n) + await inner.call_async(n)

    assert asyncio.run(script(ask).function("twice").call_async(1)) == 16
    assert asyncio.run(script(lambda n: inner(n)).function("twice").call_async(1)) == 8


def test_bad_arguments_and_limits_are_as_for_a_plain_call():
    with pytest.raises(ribo.InputError, match="argument `n`"):
        asyncio.run(script().function("twice").call_async("one"))
    with pytest.raises(ribo.RunError, match="budget"):
        asyncio.run(script(steps=10**6).function("forever").call_async())


def test_a_handler_that_never_suspends_lets_other_tasks_run():
    async def main():
        engine, others_ran = ribo.Engine(), asyncio.Event()

        async def is_done():
            return others_ran.is_set()

        engine.register("app", "is_done", is_done)
        wait = engine.compile('extern "app" fn is_done() -> Bool; pub fn f() -> Int { while !is_done() {} 1 }')
        asyncio.get_running_loop().call_soon(others_ran.set)
        return await wait.function("f").call_async()

    assert asyncio.run(main()) == 1


@pytest.mark.parametrize("start", [lambda call: call, asyncio.ensure_future])
def test_async_handlers_may_call_scripts_but_not_without_end(start):
    engine = ribo.Engine()
    engine.register("app", "ask", lambda n: start(f.call_async(n - 1)) if n else 0)
    f = engine.compile('extern "app" fn ask(n: Int) -> Int; pub fn f(n: Int) -> Int { ask(n) + 1 }').function("f")

    async def main():
        with pytest.raises(ribo.RunError) as failed:
            await f.call_async(17)
        assert failed.value.code == "depth_exceeded"
        assert [await f.call_async(16) for _ in range(20)] == [17] * 20

    asyncio.run(main())


def test_a_task_that_outlives_a_call_is_not_nested_in_it():
    async def main():
        engine, tasks = ribo.Engine(), []
        engine.register("app", "later", lambda n: tasks.append(asyncio.create_task(f.call_async(n))))
        source = 'extern "app" fn later(n: Int); pub fn f(n: Int) -> Int { if n < 40 { later(n + 1); } n }'
        f = engine.compile(source).function("f")
        await f.call_async(0)
        return [await task for task in tasks]

    assert asyncio.run(main()) == list(range(1, 41))


def test_stop_iteration_from_on_print_is_not_the_result(function):
    def log(line):
        raise StopIteration(42)

    # This is what Python makes of one that leaves a coroutine.
    with pytest.raises(RuntimeError) as failed:
        asyncio.run(function('pub fn f() -> Int { print("a"); 1 }', on_print=log).call_async())
    assert failed.value.__cause__.value == 42
