"""A program for each function of the language's library, whose work is in proportion to `n`."""

PRELUDE = """
struct Bag { items: [Int], names: Dict<Int, Text>, log: Text }
enum List { End, Link(Int, List) }
fn numbers(n: Int) -> [Int] { range(n).map(|i| i * 7919 % 1_000_003) }
fn names(n: Int) -> [Text] { numbers(n).map(|i| "Name number ${i}") }
fn prose(n: Int) -> Text { "Größe und words,\\n".repeat(n) }
fn table(n: Int) -> Dict<Int, Int> { range(n).fold(dict(), |d, i| d.insert(i * 1024, i)) }
fn list(n: Int) -> List { range(n).fold(End, |rest, i| Link(i, rest)) }
fn bag() -> Bag { Bag(items: [], names: dict(), log: "") }
fn members(n: Int) -> Set<Int> { range(n).map(|i| i * 1024).to_set() }
fn tasks(n: Int) -> Heap<Int> { numbers(n).fold(heap(), |all, x| all.push(x)) }
fn add(inout items: [Int], item: Int) -> Int { items = items.push(item); items.len() }
fn walk(items: [Int], sum: Int) -> Int { match items { [] => sum, [x, ..rest] => walk(rest, sum + x) } }
fn added(items: [Int], item: Int) -> [Int] { items.push(item) }
"""

# One call on `n` elements.
WHOLE: dict[str, str] = {
    "map": "numbers(n).map(|x| x + 1).len()",
    "filter": "names(n).filter(|x| x.len() % 2 == 0).len()",
    "fold": "numbers(n).fold(0, |a, x| a ^ x)",
    "count, any, all": "let a = numbers(n); (a.count(|x| x > 9), a.any(|x| x < 0), a.all(|x| x >= 0))",
    "find, contains": 'let a = names(n); (a.find(|x| x == ""), a.contains("Name number -1"))',
    "sum, min, max": "let a = numbers(n); (a.sum(), a.min(), a.max(), names(n).max())",
    "reverse, slice": "names(n).reverse().slice(1, n).take(n - 2).drop(1).len()",
    "zip, enumerate": "names(n).zip(numbers(n)).enumerate().len()",
    "flat_map": "numbers(n).flat_map(|x| [x, x]).len()",
    "group_by, few keys": "numbers(n).group_by(|x| x % 3).len()",
    "group_by, many keys": "names(n).group_by(|x| x).len()",
    "sort": "numbers(n).sort().len()",
    "sort, texts": "names(n).sort().len()",
    "sort, floats reversed": "range(n).map(|i| -i as Float).sort().len()",
    "sort_by, all equal": "numbers(n).enumerate().sort_by(|a, b| a.0 % 1 < b.0 % 1).len()",
    "array ++, ==": "let a = names(n); a ++ names(n) == names(n) ++ a",
    "array repetition": "[[0; 4]; n].len()",
    "to_text": "(names(n).to_text().len(), table(n).to_text().len())",
    "print": "for i in 0..n { print(i); } n",
    "list ==, to_text": "let n = n / 30; (list(n) == list(n), list(n).to_text().len())",
    "keys, values, entries": "let d = table(n); (d.keys().len(), d.values().len(), d.entries().len())",
    "dict ==": "table(n) == table(n)",
    "dict, tuple keys": "range(n).fold(dict(), |d, i| d.insert((i % 1000, i / 1000), i)).len()",
    "dict, array keys": "range(n).fold(dict(), |d, i| d.insert([0, 0, 0, 0, 0, i], i)).len()",
    "chars, bytes": "(prose(n / 4).chars()[0], prose(n).bytes()[0])",
    "split, lines, words": 'let t = prose(n); (t.split("und").len(), t.lines().len(), t.words().len())',
    "trim, lower, upper": '(" ".repeat(n) ++ prose(n)).trim().lower().upper().len()',
    "contains, a near miss": '"a".repeat(8 * n).contains("a".repeat(n) ++ "b")',
    "starts_with, ends_with": "(prose(n).starts_with(prose(n)), prose(n).ends_with(prose(n - 1)))",
    "replace": 'prose(n).replace("und", "and also").len()',
    "join": 'names(n).join(", ").len()',
    "parse, one long text": '("1".repeat(n).parse_int(), ("0." ++ "3".repeat(n)).parse_float())',
    "filter_map, flatten": "numbers(n).filter_map(|x| Some([x, x]).filter(|_| x % 2 == 0)).flatten().len()",
    "position, partition": "let a = numbers(n); (a.position(|x| x < 0), a.partition(|x| x % 2 == 0).0.len())",
    "take_while, drop_while": "let a = numbers(n); (a.take_while(|x| x >= 0).len(), a.drop_while(|x| x >= 0))",
    "windows, chunks": "let a = names(n); (a.windows(3).len(), a.chunks(3).len(), a.chunks(n).len())",
    "unique, to_set, to_dict": "let a = names(n); (a.unique().len(), a.to_set().len(), a.enumerate().to_dict().len())",
    "find_all, replace, split": 'let (r, t) = (regex("w.r"), prose(n)); (r.find_all(t).len(), r.replace(t, "$0").len(), r.split(t).len())',
    "to_json, parse_json": "let a: [Text] = names(n).to_json().to_text().parse_json().unwrap(); a.len()",
    "sort_by_key": "names(n).sort_by_key(|x| (x.len(), x)).len()",
    "sort, tuples": "numbers(n).map(|x| (x % 9, Some(x))).sort().len()",
    "min_by_key, max_by_key": "let a = names(n); (a.min_by_key(|x| x.len()), a.max_by_key(|x| x.upper()))",
    "array <, list <": "(names(n) < names(n), list(n / 30) < list(n / 30))",
    "[first, ..rest]": "walk(numbers(n), 0)",
    "range, as an array": "((1..n).len(), (1..=n).map(|x| x % 7).sum())",
    "for, dict and set": "var s = 0; for (k, v) in table(n) { s ^= k + v; } for x in members(n) { s ^= x; } s",
    "filter, map_values, merge": "table(n).filter(|(_, v)| v % 2 == 0).map_values(|v| -v).merge(table(n)).len()",
    "union, intersection": "members(n).union(members(n + 9)).intersection(members(n)).items().len()",
    "difference, set ==": "members(n).difference(members(n / 2)) == members(n / 2).difference(members(n))",
    "find, rfind, a near miss": 'let (t, p) = ("a".repeat(8 * n), "a".repeat(n) ++ "b"); (t.find(p), t.rfind(p))',
    "split_once, strip": 'let t = prose(n); (t.split_once("!"), t.strip_prefix(t), t.strip_suffix(t))',
    "trim_start, trim_end, pad": 'prose(n).pad_start(40 * n, " ").pad_end(80 * n, " \\t").trim_start().trim_end().len()',
    "codes, utf8": "(prose(n).codes()[0], prose(n).bytes().utf8().is_some())",
    "is_digit and the like": '("7".repeat(n).is_digit(), "é".repeat(n).is_alphabetic(), " ".repeat(n).is_whitespace())',
    "sha256, base64": "prose(n).base64().parse_base64().unwrap().sha256()",
    "store": 'store("scale", names(n)); n',
    "assert_eq": "assert_eq(names(n), names(n)); n",
}

# `n` calls, each of which should take constant time.
REPEATED: dict[str, tuple[str, str]] = {
    "push": ("var a = [0];", "a = a.push(i);"),
    "push, in a function": ("var a = [0];", "a = added(a, i);"),
    "push, to a field": ("var a = bag();", "a.items = added(a.items, i);"),
    "push, to an element": ("var a = [[0]; 3];", "a[i % 3] = a[i % 3].push(i);"),
    "push, to every row": ("var a = [[0]; 3];", "a = a.map(|row| row.push(i));"),
    "push, to an entry": ("var a = dict();", "a[i % 3] = a.get(i % 3).or([]).push(i);"),
    "push, through insert": ("var a = dict();", "a = a.insert(i % 3, a.get(i % 3).or([]).push(i));"),
    "push, in a tuple": ("var a = ([0], 0);", "a = (a.0.push(i), a.1 + 1);"),
    "push, in an Option": ("var a = Some([0]);", "a = a.map(|items| items.push(i));"),
    "push, by a new struct": ("var a = bag();", "a = Bag(items: a.items.push(i), names: a.names, log: a.log);"),
    "array ++": ("var a = [0];", "a = a ++ [i];"),
    "pop, last": ("var a = names(n + 1);", "sum += a.last().unwrap().len(); a = a.pop();"),
    "take": ("var a = names(n + 1);", "a = a.take(a.len() - 1);"),
    "drop, first": ("var a = numbers(n + 1);", "sum += a.first().unwrap(); a = a.drop(1);"),
    "drop, as a queue": ("var a = names(n / 2);", "a = a.push(a[0]).drop(1);"),
    "slice, a window": ("let a = numbers(n + 8);", "sum += a.slice(i, i + 8).sum();"),
    "get, len, is_empty": ("let a = numbers(n);", "if !a.is_empty() { sum += a.get(i).or(0) + a.len(); }"),
    "find, at once": ("let a = numbers(n);", "sum += a.find(|x| x >= 0).or(0);"),
    "element =": ("var a = names(n);", 'a[i] = "x";'),
    "insert, remove": ("var a = table(n / 2);", "a = a.remove(i * 1024).insert(-i, i);"),
    "get, contains": ("let a = table(n);", "if a.contains(i) { sum += a.get(i).unwrap() + a.len(); }"),
    "insert, in a field": ("var a = bag();", 'a.names[i] = "x";'),
    "keys, the first": ("let a = table(n);", "sum += a.keys()[0];"),
    "text ++": ('var a = "";', 'a = a ++ "${i}";'),
    "text ++, in a field": ("var a = bag();", 'a.log = a.log ++ "x" ++ "y";'),
    "text interpolation": ('var a = "";', 'a = "${a}${i},";'),
    "text slice, a window": ('let a = "x".repeat(n + 8);', "sum += a.slice(i, i + 8).len();"),
    "starts_with, trim": ("let a = prose(n).trim();", 'if a.starts_with("G") { sum += a.trim().len(); }'),
    "parse, format": ("", 'sum += "${i}".parse_int().or(0) + "${i as Float:.2}".parse_float().or(0.0) as Int;'),
    "Int, Float": ("", "let x = i as Float; sum += i.pow(9).abs().min(9) + (x.sqrt().sin().exp() + x.pow(0.3)).round() as Int;"),
    "inout": ("var a = [0];", "sum += add(&a, i);"),
    "inout, a field": ("var a = bag();", "sum += a.items.add(i);"),
    "pop_first": ("var a = names(n);", "sum += a.pop_first().unwrap().len();"),
    "pop_first, booleans": ("var a = [true; n];", "sum += a.pop_first().unwrap() as Int;"),
    "pop_last": ("var a = names(n);", "sum += a.pop_last().unwrap().len();"),
    "insert, remove, at the end": ("var a = numbers(n);", "a = a.insert(n - 1, i).remove(n - 1);"),
    "binary_search": ("let a = range(n);", "sum += a.binary_search(i).or(0);"),
    "set": ("var a = members(n / 2);", "a = a.remove(i * 1024).insert(-i); sum += a.contains(i) as Int;"),
    "set, with a small one": ("var a = members(n);", "let b = [i].to_set(); a = a.union(b).difference(b);"),
    "heap": ("var a = tasks(n);", "sum += a.pop_min().or(0) + a.peek().or(0); a = a.push(i);"),
    "byte, find at once": ("let a = prose(n);", 'sum += a.byte(i) + a.find("r").or(0) + a.rfind("w").or(0);'),
    "char, parse_radix": ("", 'sum += i.char().or("").len() + "${i:x}".parse_radix(16).or(0);'),
    "bits": ("", "sum += i.rotate_left(3).rotate_right(2).count_ones() + i.leading_zeros() + i.trailing_zeros();"),
    "rem_euclid, clamp, signum": ("", "sum += (-i).rem_euclid(7).clamp(1, 5).signum();"),
    "angles": ("", "let x = (i as Float).atan2(9.0).tan().atan().clamp(0.0, 1.0); sum += (x.asin() + x.acos()) as Int;"),
    "logarithms": ("", "let x = (i as Float).hypot(9.0).log2().log10().trunc(); sum += x.is_finite() as Int;"),
    "and_then, or_else": ("", 'sum += Some(i).and_then(|x| Some(x)).or_else(|| 0) + Some(i).expect("a number");'),
    "Decimal": ("", "sum += ((i as Decimal * 0.19 / 7).round(2).abs() % 5 + 1).round_even(0) as Int;"),
    "Date": ("", 'sum += date(2026, 1, 31).add_days(i % 9999).add_months(1).format("%F").parse_date().unwrap().day();'),
    "Time": ("", 'sum += unix_time(i).in_zone("Europe/Berlin").add_seconds(9).to_text().parse_time().unwrap().hour();'),
    "captures": ("", 'sum += regex(r"(\\d)(\\d*)").captures("n${i}").unwrap().len();'),
    "map_err, ok": ("", 'let r = Some(i).ok_or(1).map_err(|e| e + 1); sum += r.ok().or(0) + r.is_err() as Int;'),
    "Option, Result": ("", 'sum += Some(i).map(|x| x + 1).ok_or("none").map(|x| x * 2).or(0);'),
}


def programs() -> dict[str, str]:
    bodies = WHOLE | {
        f"n × {name}": f"var sum = 0; {start} for i in 0..n {{ {turn} }} "
        + ('(sum, "${[a]}".len())' if start else "sum")
        for name, (start, turn) in REPEATED.items()
    }
    return {name: f"{PRELUDE}fn main(n: Int) {{ print({{ {body} }}); }}\n" for name, body in bodies.items()}
