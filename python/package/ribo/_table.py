"""The result of `Function.map`."""

import contextvars
from collections import deque
from collections.abc import Iterator, Sized
from typing import Protocol

from ribo import _native
from ribo._errors import InputError


class ArrowStream(Protocol):
    """A table or a stream of PyArrow, Polars, pandas, DuckDB or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class Table:
    """A row of results for each row of a table, for any library that takes an Arrow stream.

    Give it to `pyarrow.table`, `pyarrow.RecordBatchReader.from_stream` or `polars.DataFrame`, or name it in a
    DuckDB query. The rows run when it is read. If they come from a stream, it can be read once.
    """

    __module__ = "ribo"

    def __init__(self, results: _native.Results, handlers: object, source: ArrowStream) -> None:
        self._results = results
        self._handlers = handlers
        # The reader may use a thread of its own.
        self._context = contextvars.copy_context()
        # A database's cursor has a length only by running its query.
        self._is_in_memory = isinstance(source, Sized) and not hasattr(type(source), "fetchone")
        self._ready: deque[_native.Batch] = deque()
        self._failure: BaseException | None = None
        self._is_spent = False

    def __arrow_c_schema__(self) -> object:
        """The columns, as the Arrow PyCapsule interface passes them."""
        return self._results.export_schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows, as the Arrow PyCapsule interface passes them."""
        self._check_unread()
        # A stream carries only the text of an exception, so what can run now does.
        if self._is_in_memory:
            while self._advance():
                pass
            return self._results.export(iter(self._ready))
        if not self._ready:
            self._advance()
        return self._results.export(self._stream())

    def _check_unread(self) -> None:
        if self._is_spent:
            raise InputError("the result has been read already: a stream can be read once")

    def _stream(self) -> Iterator[_native.Batch]:
        # Another reader may have begun since this one was made.
        self._check_unread()
        self._is_spent = True
        while self._ready or self._advance():
            yield self._ready.popleft()

    def _advance(self) -> bool:
        # Otherwise a second reader would take the rows so far for all of them.
        if self._failure is not None:
            raise self._failure
        try:
            batch = self._context.copy().run(self._results.next, self._handlers)
            if batch is not None:
                self._ready.append(batch)
        except BaseException as error:
            self._failure = error
            raise
        return batch is not None
