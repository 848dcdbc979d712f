"""Ribo is a small typed language for rules, which run at native speed and within limits.

>>> import ribo
>>> script = ribo.Engine().compile("pub fn gross(net: Float) -> Float { net * 1.25 }")
>>> script.call("gross", 100.0)
125.0
"""

import os

from ribo import _native
from ribo._engine import Engine, Function, Script
from ribo._errors import CompileError, Diagnostic, Error, InputError, RunError
from ribo._table import Table

__all__ = ["CompileError", "Diagnostic", "Engine", "Error", "Function", "InputError", "RunError", "Script", "Table"]
__version__: str = _native.VERSION

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_native.before_fork, after_in_parent=_native.after_fork, after_in_child=_native.after_fork
    )
