//! Generates programs whose flat arrays hold a text, an array or a dict in each element, or a byte for each
//! variant, and whose dicts have flat keys. A debug build also finds any count that they get wrong.

use crate::templates::Template;

const PRELUDE: &str = "
struct Item { id: Int, name: Text, price: Float }
struct Node { is_open: Bool, edges: [Int] }
enum Token { End, Word(Text), Number(Float), Marked(Int, Text) }
enum Tile { Floor, Wall, Door, Water }
struct Place { x: Int, tile: Tile, is_lit: Bool }
struct World { items: [Item], maps: [[Tile]], seen: Dict<Place, Text> }
fn item(k: Int) -> Item { Item(id: k, name: \"the item of number ${k}\", price: 0.5) }
fn tile(k: Int) -> Tile { match k & 3 { 0 => Floor, 1 => Wall, 2 => Door, _ => Water } }
fn token(k: Int) -> Token {
    match k.rem_euclid(5) { 0 => End, 1 => Word(\"w\"), 2 => Number(1.5), 3 => Marked(k, \"marked with ${k}\"), _ => Word(item(k).name) }
}
fn weight(token: Token) -> Int {
    match token { End => 0, Word(text) => text.len(), Number(x) => x as Int, Marked(k, text) => k % 7 + text.len() }
}
fn rotated<T>(items: [T], k: Int) -> [T] {
    if k < 1 || items.is_empty() { items } else { rotated(items.drop(1), k - 1).push(items[0]) }
}
fn link(inout nodes: [Node], from: Int, to: Int) { nodes[from].edges = nodes[from].edges.push(to); }
fn show<T>(items: [T]) { print(items.len()); for item in items.take(40) { print(item); } }
";

const STATEMENTS: &[&str] = &[
    "a = (a + @I) % 1000;",
    "@V = @V.push(@R);",
    "@V = @A.take(60);",
    "@V[@J] = @R;",
    "@V[@J].name ++= \"+${a}\";",
    "@V[@J].id += @I % 5;",
    "(items[@J], items[@J]) = (items[@J], @V[@J]);",
    "items = items.insert(@J, @R);",
    "world.items = world.items.remove(@J).push(@R);",
    "if let Some(first) = @V.pop_first() { name = first.name; items = items.push(first); }",
    "if let Some(last) = tokens.pop_last() { tokens = tokens.insert(0, last); }",
    "items = items.map(|it| Item(name: if it.id % 2 == 0 { @X } else { it.name }, ..it));",
    "items = items.filter(|it| it.id % 3 != k % 3) ++ [@R; @N];",
    "link(&nodes, @J, @I);",
    "nodes[@J] = Node(is_open: a > 9, edges: nodes[@J].edges);",
    "nodes[@J].edges[0] += 1; nodes[@J].is_open ^= true;",
    "nodes = rotated(nodes, k % 3).sort_by_key(|node| node.edges.len());",
    "counts[@J].1[@X] = @I;",
    "counts = counts.reverse().push((a, counts[@J].1));",
    "tokens[@J] = @T;",
    "tokens = tokens.push(@T).sort();",
    "tokens = tokens.flat_map(|it| if it == @T { [it, End] } else { [it] }).take(50);",
    "@W[@J] = @L;",
    "@W = @W.insert(@J, @L);",
    "@W = @W.remove(@J).push(@L);",
    "@W = rotated(@W, 2).slice(0, 3) ++ [@L; @N];",
    "a += @W.count(|it| it == @L);",
    "world.seen[@P] = @X;",
    "world.seen = world.seen.remove(@P);",
    "a += world.seen.get(@P).or(name).len() + world.seen.contains(@P) as Int;",
    "for (place, text) in world.seen.entries().take(9) { a += place.x % 3 + text.len(); tiles[0] = place.tile; }",
    "world.seen = world.seen.filter(|(place, _)| place.is_lit).merge([(@P, @X)].to_dict());",
    "for x in 0..40 { pairs = pairs.insert((x, @I % 3)); } for x in k..37 { pairs = pairs.remove((x, x % 3)); }",
    "pairs = pairs.union([(k, a)].to_set()); a += pairs.items()[0].0 % 5;",
    "prices[(@I % 3, [1.0, 1.00, 2.5][k % 3])] = k;",
    "{ let old = @V; @S a += old[0].name.len() + old.len(); }",
    "{ let old = (world, nodes); @S a += old.0.seen.len() + old.1[0].edges.len() + (old.0.maps[0][0] == Wall) as Int; }",
    "for it in @A.take(3) { @S a += it.name.len(); }",
    "if @I % 3 == 0 { @S } else { @S }",
    "@E",
];

/// These read a collection whole, or fail with its length or its key in the message.
const ESCAPES: &[&str] = &[
    "a += 1;",
    "print(@V);",
    "print((nodes.to_json(), @W));",
    "a += [@W, @W].to_set().len() + (tokens == tokens.reverse()) as Int;",
    "print(world.seen);",
    "a += (pairs == pairs.remove((k, 0))) as Int;",
    "name = world.seen[@P];",
    "@V = @V.slice(1, k + 4);",
    "@W = @W.insert(k + 6, @L);",
    "tokens = tokens.remove(k + 5);",
    "@V = [@R; 3 - k];",
    "a += range(9).map(|j| items[j].name.len()).len();",
];

pub fn program(choices: &[u8]) -> String {
    let turn = Template::new(choices, forms).fill("@S\n@S\n@S\n@S\n@S\n@S", 3);
    format!(
        "{PRELUDE}
        fn main(n: Int) {{
            var (a, name, items, tokens) = (n, \"a name of length ${{n}}\", range(n).map(item), range(9).map(token));
            var (nodes, tiles) = ([Node(is_open: true, edges: range(n)); n], range(n).map(tile));
            var world = World(items: [item(n); 12], maps: [[Wall; 20]; 2], seen: dict());
            var (counts, pairs) = (range(3).map(|k| (k, [(name, k)].to_dict())), [(n, 0)].to_set());
            var prices: Dict<(Int, Decimal), Int> = dict();
            for k in 0..6 {{ {turn} }}
            print((a, name));
            show(items); show(world.items); show(tokens); show(nodes); show(counts); show(tiles); show(world.maps.flatten());
            show(world.seen.entries()); show(pairs.items()); show(prices.entries());
        }}\n"
    )
}

fn forms(kind: u8) -> &'static [&'static str] {
    match kind {
        b'S' => STATEMENTS,
        b'E' => ESCAPES,
        b'J' => &["0", "1", "(k % 3)", "(a.abs() % 2)"],
        b'N' => &["1", "3", "11", "(k + 2)"],
        b'I' => &["k", "a", "@V.len()", "@R.id", "weight(@T)", "@X.len()", "nodes[@J].edges.len()"],
        b'V' => &["items", "world.items"],
        b'W' => &["tiles", "world.maps[0]", "world.maps[k % 2]"],
        b'X' => &[
            "name",
            "\"short\"",
            "\"a constant that is long\"",
            "@R.name",
            "\"text number ${@I}\"",
        ],
        b'L' => &["Door", "tile(@I)", "@W[@J]", "@P.tile"],
        b'A' => &[
            "items",
            "@V",
            "[@R; @N]",
            "[@R, item(1), item(2), item(3), item(4), item(5), item(6), item(7), item(8), item(9), item(10)]",
            "(@A ++ @A)",
            "rotated(@A, 2)",
            "@A.sort_by_key(|it| it.name)",
            "@A.chunks(2).reverse().flatten()",
            "tokens.map(|it| item(weight(it)))",
        ],
        b'R' => &[
            "item(k)",
            "Item(id: @I % 100, name: @X, price: 2.5)",
            "@V[@J]",
            "@V.last().or(item(0))",
        ],
        b'P' => &[
            "Place(x: k, tile: Wall, is_lit: true)",
            "Place(x: @I % 4, tile: @L, is_lit: a & 1 == 0)",
            "world.seen.keys().first().or(Place(x: -1, tile: Floor, is_lit: false))",
        ],
        _ => &["End", "token(@I)", "Word(@X)", "Marked(@I, @X)", "tokens[@J]"],
    }
}
