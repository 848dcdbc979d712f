"""The exceptions. Each can be pickled, so that it reaches the driver of a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. `line` and `column` count from 1, and are `None` if it has no place in a file."""

    __module__ = "ribo"

    message: str
    line: int | None
    column: int | None
    file: str | None
    severity: str
    code: str | None
    help: str | None


class Error(Exception):
    """The base of ribo's exceptions. Its text is the message that the `ribo` command would print."""

    __module__ = "ribo"


class CompileError(Error):
    """A source was refused. `diagnostics` has each of its errors."""

    __module__ = "ribo"

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics: list[Diagnostic] = list(diagnostics)


class RunError(Error):
    """A script failed or met a limit.

    `code` says why, such as `"budget_exhausted"`. If a handler raised an exception, that is the `__cause__`.
    """

    __module__ = "ribo"

    def __init__(self, message: str, code: str = "failed") -> None:
        super().__init__(message)
        self.code: str = code


class InputError(Error):
    """An argument, a table or a name does not fit. The message names the field."""

    __module__ = "ribo"
