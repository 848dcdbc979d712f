import subprocess
import sys
import textwrap

import pytest

import ribo


@pytest.fixture
def function():
    """The function `f` of a source."""
    return lambda source, **settings: ribo.Engine(**settings).compile(source).function("f")


@pytest.fixture
def identity(function):
    """A function that gives back its argument of a type."""
    return lambda ty, items="": function(f"{items}\npub fn f(x: {ty}) -> {ty} {{ x }}")


@pytest.fixture
def in_new_process(tmp_path):
    """Runs a program that must end well and print no warning, and gives its output."""

    def run(program):
        (tmp_path / "program.py").write_text(textwrap.dedent(program))
        done = subprocess.run(
            [sys.executable, "program.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
