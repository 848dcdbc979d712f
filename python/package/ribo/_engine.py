"""Engines, scripts and functions."""

import functools
import inspect
import os
from collections.abc import Awaitable, Callable, Iterable
from contextvars import ContextVar
from time import monotonic
from typing import Any, NamedTuple

from ribo import _native
from ribo._errors import Diagnostic, InputError, RunError
from ribo._table import ArrowStream, Table

# A path and an operation, or `None` for `on_print`.
HandlerKey = tuple[str, str] | None
Handlers = dict[HandlerKey, Callable[..., object]]

# The seconds for which an async call may keep the event loop.
_TURN = 0.0005
# How deeply handlers may call scripts. The native module counts only those that do so without an `await`.
_MAX_NESTING = 16
# The async calls that led here. A task that outlives one of them is no longer nested in it.
_enclosing: ContextVar[tuple[_native.Task, ...]] = ContextVar("ribo.enclosing", default=())


class Limits(NamedTuple):
    steps: int | None
    memory: int | None
    timeout: float | None


class Engine:
    """Compiles scripts, and holds the handlers that they share. Any thread may use it.

    `steps`, `memory` (in bytes) and `timeout` (in seconds) limit each call and each row of a table, and `None`
    lifts a limit. `store` is a directory that keeps native code and costly results for later processes. `prelude`
    is a source whose `pub` items every script sees. `on_print` is given each line that a script prints, and
    without it the lines are dropped.
    """

    __module__ = "ribo"

    def __init__(
        self,
        *,
        steps: int | None = 10**8,
        memory: int | None = 256 << 20,
        timeout: float | None = 10.0,
        store: str | os.PathLike[str] | None = None,
        prelude: str | None = None,
        on_print: Callable[[str], object] | None = None,
    ) -> None:
        for name, limit in {"steps": steps, "memory": memory}.items():
            if limit is not None and not (hasattr(limit, "__index__") and 0 <= limit < 2**63):
                raise ValueError(f"`{name}` must be None or an int from 0 to 2**63 - 1, not {limit!r}")
        if inspect.iscoroutinefunction(on_print):
            raise TypeError(f"`on_print` cannot be async, but it is {on_print!r}")
        self._limits = Limits(steps, memory, timeout)
        self._handlers: Handlers = {} if on_print is None else {None: _callable(on_print)}
        self._native = _native.Engine(self._limits, store, prelude, on_print is not None)

    def register(self, path: str, operation: str, handler: Callable[..., object]) -> None:
        """Makes `handler` answer `extern "path" fn operation(...)`, also for scripts that are compiled already.

        It gets the arguments by keyword, and sees the caller's context variables. An `async def` can be reached
        only through `call_async`.
        """
        handler = _callable(handler)
        self._handlers[self._native.register(path, operation), operation] = handler

    def compile(self, source: str) -> "Script":
        """Compiles a source, which can import nothing. Raises `CompileError` if it has errors."""
        return Script(self._native.compile(source), self._limits, self._handlers)

    def load(self, path: str | os.PathLike[str]) -> "Script":
        """Reads a `.ribo` source with its imports, a `.rir` file or a `.ribx` bundle."""
        return Script(self._native.load(path), self._limits, self._handlers)


class Script:
    """A compiled program, from `Engine.compile` or `Engine.load`. Threads may call it at once.

    Its pickle holds its bundle, its limits and the handlers that it can call, and never machine code.
    """

    __module__ = "ribo"

    def __init__(self, native: _native.Script, limits: Limits, handlers: Handlers) -> None:
        self._native = native
        self._limits = limits
        self._handlers = handlers

    @property
    def functions(self) -> list[str]:
        """The names of the functions that can be called."""
        return self._native.names()

    @property
    def warnings(self) -> list[Diagnostic]:
        """What the compiler warned of."""
        return self._native.warnings()

    def function(self, name: str) -> "Function":
        """A `pub` function or `main`. Raises `InputError` if there is none of that name."""
        return Function(self._native, name, self._handlers, self)

    def call(self, name: str, /, *arguments: object) -> Any:
        """Calls a function once. To call it often, keep what `function` gives."""
        return _native.Function(self._native, name, self._handlers)(*arguments)

    def __repr__(self) -> str:
        return f"<ribo.Script with {', '.join(self.functions) or 'no functions'}>"

    def __reduce__(self) -> tuple[Callable[..., "Script"], tuple[object, ...]]:
        return _restore_script, self._parts(self._native.handlers(self.functions))

    def _parts(self, keys: Iterable[HandlerKey]) -> tuple[object, ...]:
        handlers = {key: self._handlers[key] for key in sorted(keys, key=str) if key in self._handlers}
        return self._native.bundle(), tuple(self._limits), handlers


class Function(_native.Function):
    """One of a script's functions, from `Script.function`.

    Call it with one Python object for each parameter. That raises `InputError` if an argument does not fit, and
    `RunError` if the script fails or meets a limit. Ctrl-C ends a call, and a long one lets other threads run.
    It can be pickled as its script can.
    """

    __module__ = "ribo"

    def __init__(self, native: _native.Script, name: str, handlers: Handlers, script: Script) -> None:
        self.__name__ = name
        self._script = script

    async def call_async(self, *arguments: object) -> Any:
        """Calls it on asyncio's event loop, awaiting the handlers that are `async`.

        A long computation lets other tasks run, and cancelling the task ends it.
        """
        # It takes longer to import than all of ribo, and a program that gets here has done so.
        import asyncio

        outer = [task for task in _enclosing.get() if task.is_running()]
        if len(outer) > _MAX_NESTING:
            raise RunError(f"error: handlers call one another more than {_MAX_NESTING} levels deep", "depth_exceeded")
        task, due = self._start(arguments), monotonic() + _TURN
        try:
            _enclosing.set((*outer, task))
            while True:
                has_ended, outcome = task.turn(self._script._handlers)
                if has_ended:
                    return outcome
                if outcome is not None:
                    await _serve(task, *outcome)
                # A handler that never suspends gives no other task a turn.
                if outcome is None or monotonic() >= due:
                    await asyncio.sleep(0)
                    due = monotonic() + _TURN
        finally:
            task.close()

    def map(self, table: ArrowStream, *, threads: int | None = None) -> Table:
        """Applies it to each row of an Arrow table or stream, in native code, and keeps the order.

        Columns match the fields of a single struct parameter, or else the parameters, by name. A struct result
        gives a column for each field, and any other the column `value`. The limits hold for each row, and a
        failure names the first row that failed. It uses every core unless `threads` says how many to use.
        """
        if not hasattr(table, "__arrow_c_stream__"):
            found = type(table).__name__
            raise InputError(f"expected a table with `__arrow_c_stream__`, found an object of the class `{found}`")
        if threads is not None and not 1 <= threads <= 4096:
            raise ValueError(f"`threads` must be from 1 to 4096, not {threads!r}")
        results = self._map(table.__arrow_c_stream__(), bool(self._handler_keys), threads)
        return Table(results, self._script._handlers, table)

    @functools.cached_property
    def _handler_keys(self) -> set[HandlerKey]:
        return self._script._native.handlers([self.__name__])

    def __repr__(self) -> str:
        return f"<ribo.Function {self.__name__}>"

    def __reduce__(self) -> tuple[Callable[..., "Function"], tuple[object, ...]]:
        return _restore_function, (self.__name__, *self._script._parts(self._handler_keys))


async def _serve(task: _native.Task, awaitable: Awaitable[object], seconds: float | None) -> None:
    """Awaits a handler for the seconds that the call has left."""
    import asyncio

    deadline = asyncio.timeout(seconds)
    try:
        async with deadline:
            task.answer(await awaitable)
    except Exception as error:  # noqa: BLE001 - it becomes the cause of the script's failure
        if not deadline.expired():
            task.fail(error)


def _callable(handler: Callable[..., object]) -> Callable[..., object]:
    if not callable(handler):
        raise TypeError(f"a handler must be callable, but it is {handler!r}")
    return handler


def _restore_script(bundle: bytes, limits: tuple[Any, ...], handlers: Handlers) -> Script:
    return Script(_load_bundle(bundle, limits, frozenset(handlers)), Limits(*limits), handlers)


def _restore_function(name: str, bundle: bytes, limits: tuple[Any, ...], handlers: Handlers) -> Function:
    return _restore_script(bundle, limits, handlers).function(name)


@functools.lru_cache(maxsize=64)
def _load_bundle(bundle: bytes, limits: tuple[Any, ...], keys: frozenset[HandlerKey]) -> _native.Script:
    """A cluster's worker unpickles a function for each task, and all of those share one script's native code."""
    engine = _native.Engine(limits, None, None, None in keys)
    for key in filter(None, keys):
        engine.register(*key)
    return engine.load_bundle(bundle)
