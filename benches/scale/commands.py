"""A case for each command, whose input has about `n` parts."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Case:
    """The command `timed` is run after those in `setup`, in a folder that holds `files`."""

    timed: str
    files: dict[str, str] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)
    stdin: str = ""


def functions(n: int) -> dict[str, str]:
    """`n` functions of four lines, each with a test, and all called by `main`."""
    each = """fn f{k}(a: [Int]) -> Int {{
    var total = {k}; // comment {k}
    for x in a {{ if x % 3 == 1 {{ total += x; }} else {{ total -= "${{x}}".len(); }} }}
    total }}
test "f{k}" {{ assert_eq(f{k}([1]), {k} + 1); }}
"""
    calls = "".join(f"    sum += f{k}([sum % 7]);\n" for k in range(n))
    main = f"fn main() -> Int {{\n    var sum = 0;\n{calls}    sum\n}}\n"
    return {"main.ribo": "".join(each.format(k=k) for k in range(n)) + main}


def options(n: int) -> dict[str, str]:
    """Functions whose results are taken apart by one long caller."""
    each = "fn f{k}(a: [Int]) -> Option<(Int, Int)> {{ for x in a {{ if x > {k} {{ return Some((x, {k})); }} }} None }}\n"
    calls = "".join(f"    sum += f{k}([sum, 9]).or((1, 0)).0 % 7;\n" for k in range(n))
    main = f"fn main() -> Int {{\n    var sum = 0;\n{calls}    sum\n}}\n"
    return {"main.ribo": "".join(each.format(k=k) for k in range(n)) + main}


def constants(n: int) -> dict[str, str]:
    each = "".join(f"const C{k + 1}: Int = C{k} * 3 % 1001;\n" for k in range(n))
    return {"main.ribo": f"const C0: Int = 1;\n{each}fn main() -> Int {{ C{n} }}\n"}


def variants(n: int) -> dict[str, str]:
    """An enum that is built, matched and shown."""
    names = ", ".join(f"V{k}(Int)" for k in range(n))
    makes = "".join(f"{k} => V{k}(i), " for k in range(1, n))
    reads = "".join(f"V{k}(x) => x + {k}, " for k in range(n))
    return {
        "main.ribo": f"""enum E {{ {names} }}
fn make(i: Int) -> E {{ match i {{ {makes}_ => V0(i) }} }}
fn main() {{ print(make(1)); print(range(20).map(make).map(|e| match e {{ {reads} }}).sum()); }}
"""
    }


def modules(n: int) -> dict[str, str]:
    files = {f"m{k}.ribo": f"pub fn f(x: Int) -> Int {{ x + {k} }}\n" for k in range(n)}
    imports = "".join(f'import m{k};\n' for k in range(n))
    calls = "".join(f"    x = m{k}.f(x);\n" for k in range(n))
    return files | {"main.ribo": f"{imports}fn main() -> Int {{\n    var x = 0;\n{calls}    x\n}}\n"}


def mistakes(n: int) -> dict[str, str]:
    return {"main.ribo": "".join(f"fn fun{k}() {{ let unused = {k}; }}\n" for k in range(n))}


def cells(n: int, formula: Callable[[int], str]) -> dict[str, str]:
    lines = (f'cell c{k}: Int at "out/{k}" = {formula(k) if k else "x"};\n' for k in range(n))
    return {"main.ribo": 'input x: Int at "in";\n' + "".join(lines)}


def words(n: int) -> str:
    return "".join(f": W{k} {k} + DUP 3 MOD IF 1+ THEN ;\n" for k in range(n)) + "0\n" + "".join(
        f"W{k}\n" for k in range(n)
    ) + ". CR\n"


def rows(n: int) -> dict[str, str]:
    values = [{"id": k, "name": f"Name {k * 7919}", "total": k / 8} for k in range(n)]
    return {
        "main.ribo": "struct Row { id: Int, name: Text, total: Float }\nfn main(rows: [Row]) -> [Row] { rows }\n",
        "rows.json": json.dumps(values),
        "rows.jsonl": "".join(json.dumps(row) + "\n" for row in values),
        "rows.csv": "id,name,total\n" + "".join(f"{r['id']},{r['name']},{r['total']}\n" for r in values),
        "keyed.json": json.dumps({row["name"]: row for row in values}),
    }


def tree(timed: str) -> Callable[[int], Case]:
    fill = 'struct Leaf { n: Int }\nfn main(n: Int) { for i in 0..n { store("t/${i}", Leaf(n: i)); } }\n'
    return lambda n: Case(timed.format(n=n), {"fill.ribo": fill}, [] if "fill" in timed else [f"run fill.ribo {n}"])


def on(files: Callable[[int], dict[str, str]], timed: str, *setup: str) -> Callable[[int], Case]:
    return lambda n: Case(timed, files(n), list(setup))


def fan(n: int) -> dict[str, str]:
    return cells(n, lambda k: f"x * 3 + {k}")


def chain(n: int) -> dict[str, str]:
    return cells(n, lambda k: f"c{k - 1} + 1")


EMITS = ["ast", "ir", "entities", "hashes", "effects", "source", "mir", "clif", "asm", "dot", "html", "vector"]
INSTALLED = ("put in 1", "install main.ribo")

# Each with its usual size.
CASES: dict[str, tuple[int, Callable[[int], Case]]] = {
    "check": (50, on(functions, "check main.ribo")),
    "check, warnings": (200, on(mistakes, "check main.ribo")),
    "check, modules": (20, on(modules, "check main.ribo")),
    "run": (50, on(functions, "run main.ribo")),
    "run, again": (50, on(functions, "run main.ribo", "run main.ribo")),
    "run, native": (50, on(functions, "run --tier native main.ribo")),
    **{
        f"run, {shape.__name__}, {tier}": (20, on(shape, f"run --tier {tier} main.ribo"))
        for shape in (options, constants, variants)
        for tier in ("auto", "native")
    },
    "run, modules": (20, on(modules, "run main.ribo")),
    "run, text IR": (50, on(functions, "run main.rir", "inspect main.ribo > main.rir")),
    "run, a bundle": (50, on(functions, "run main.ribx", "--store other build main.ribo")),
    "run, Forth": (50, lambda n: Case("run main.fth", {"main.fth": words(n)})),
    "run, JSON": (5000, on(rows, "run main.ribo @rows.json")),
    "run, JSON Lines to CBOR": (5000, on(rows, "run --output cbor main.ribo @rows.jsonl")),
    "run, CSV to CSV": (5000, on(rows, "run --output csv main.ribo @rows.csv")),
    "run, many stores": (500, tree("run fill.ribo {n}")),
    "build": (50, on(functions, "build main.ribo")),
    "build --exe": (50, on(functions, "build --exe main.ribo")),
    **{f"inspect {emit}": (50, on(functions, f"inspect --emit {emit} main.ribo")) for emit in EMITS},
    "inspect, Forth": (50, lambda n: Case("inspect main.fth", {"main.fth": words(n)})),
    "test": (50, on(functions, "test main.ribo")),
    "test, again": (50, on(functions, "test main.ribo", "test main.ribo")),
    "fmt": (50, on(functions, "fmt main.ribo")),
    "fmt, many files": (20, on(modules, "fmt")),
    "repl": (10, lambda n: Case("repl", stdin="".join(f"fn f{k}() -> Int {{ {k} }}\nlet x{k} = f{k}();\nx{k}\n" for k in range(n)))),
    "forth": (50, lambda n: Case("forth", stdin=words(n))),
    "put, rows": (2000, on(rows, "put rows @rows.json")),
    "put, keys": (2000, on(rows, "put rows @keyed.json")),
    "get, rows": (2000, on(rows, "get rows", "put rows @rows.json")),
    "ls": (500, tree("ls t")),
    "rm": (500, tree("rm t/0")),
    "store verify": (500, tree("store verify")),
    "store gc": (500, tree("store gc")),
    "store info": (500, tree("store info")),
    "install": (100, on(fan, "install main.ribo", "put in 1")),
    "install, a chain": (100, on(chain, "install main.ribo", "put in 1")),
    "install, again": (100, on(fan, "install main.ribo", *INSTALLED)),
    "put, to all cells": (100, on(fan, "put in 2", *INSTALLED)),
    "put, down a chain": (100, on(chain, "put in 2", *INSTALLED)),
    "uninstall": (100, on(fan, "uninstall main.ribo", *INSTALLED)),
    "profile": (50, on(functions, "profile --svg flames.svg main.ribo")),
    "doe": (50, on(functions, "doe --factors 2 --runs 1 main.ribo")),
    "conform": (50, on(functions, "conform --tier interp main.jsonl", "inspect --emit vector main.ribo > main.jsonl")),
}
