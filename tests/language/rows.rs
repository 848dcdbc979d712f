//! Generates programs whose arrays of structs, enums and bytes are read element by element, so that
//! native code stores them flat. Now and then one is compared or used as a key, and stays boxed.

use crate::templates::Template;

const PRELUDE: &str = "
struct Spot { x: Int, y: Float }
enum Hue { Red, Green, Blue }
enum Mood { Calm, Hurt(Int), Fast(speed: Float, is_up: Bool), Near(Hue, Option<Int>) }
struct Body { at: Spot, hue: Hue, mood: Mood, is_alive: Bool }
struct Scene { name: Text, bodies: [Body], grid: [[Spot]], trails: Dict<Int, [Spot]> }
struct Source { bytes: [Int], at: Int }
const HOME: Spot = Spot(x: 0, y: -0.0);
const CORNERS: [Spot] = [Spot(x: 1, y: 1.0), Spot(x: -1, y: 0.5)];
fn rank(mood: Mood) -> Int {
    match mood {
        Calm => 1,
        Hurt(n) => n & 63,
        Fast(speed:, is_up:) => (speed * 4.0) as Int + is_up as Int,
        Near(hue, n) => 70 + (hue == Blue) as Int + n.or(9) % 5,
    }
}
fn body(k: Int) -> Body {
    let mood = [Calm, Hurt(k), Fast(speed: 1.25, is_up: k > 3), Near(Blue, None), Near(Red, Some(k))][k.rem_euclid(5)];
    Body(at: Spot(x: k, y: 0.25), hue: if k & 1 == 0 { Red } else { Green }, mood:, is_alive: k % 3 != 0)
}
fn rotated<T>(items: [T], k: Int) -> [T] {
    if k < 1 || items.is_empty() { items } else { rotated(items.drop(1), k - 1).push(items[0]) }
}
fn total(spots: [Spot]) -> Int { if let [first, ..rest] = spots { first.x % 97 + 2 * total(rest.take(9)) } else { 0 } }
fn shifted(b: Body, k: Int) -> Body {
    if k < 1 { b } else { let c = shifted(Body(mood: Hurt(rank(b.mood)), ..b), k - 1); Body(hue: b.hue, ..c) }
}
fn skip(source: Source, k: Int) -> Int {
    if k < 1 { 0 } else { source.bytes.get(source.at).or(1) + skip(Source(at: source.at + 2, ..source), k - 1) }
}
fn show<T>(items: [T]) { print(items.len()); for item in items.take(40) { print(item); } }
";

const STATEMENTS: &[&str] = &[
    "a = (a + @I) % 1000;",
    "@V = @V.push(@P);",
    "@V = @A.take(60);",
    "@V[@J] = @P;",
    "@V[@J].x += @I % 5;",
    "@V[@J].y = 0.0 / 0.0;",
    "(spots[@J], spots[@J]) = (spots[@J], @V[@J]);",
    "spots = spots.insert(@J, @P);",
    "scene.grid[1] = scene.grid[1].remove(@J).push(@P);",
    "if let Some(first) = @V.pop_first() { a += first.x % 7; spots = spots.push(first); }",
    "if let Some(last) = scene.bodies.pop_last() { one = last; }",
    "spots ++= [@P, @P];",
    "scene.bodies = scene.bodies.push(@B);",
    "scene.bodies[@J] = @B;",
    "scene.bodies[@J].mood = @M;",
    "scene.bodies[@J].hue = Blue; scene.bodies[@J].is_alive ^= true;",
    "scene.bodies[@J].at.x = scene.bodies[@J].at.x % 9 + 1;",
    "scene.bodies = scene.bodies.map(|b| Body(mood: if b.is_alive { @M } else { b.mood }, ..b));",
    "scene.bodies = scene.bodies.filter(|b| rank(b.mood) % 4 != k % 4) ++ [@B; @N];",
    "scene.bodies = rotated(scene.bodies, k % 3).sort_by_key(|b| b.hue);",
    "scene.trails[k % 3] = scene.trails.get(k % 3).or([]).push(@P);",
    "scene.trails = scene.trails.remove(k % 2);",
    "for trail in scene.trails.values() { a += total(trail) % 3; }",
    "moods = moods.insert(@J, @M).sort();",
    "moods[@J] = moods[@J];",
    "moods = scene.bodies.flat_map(|b| if b.is_alive { [b.mood, Calm] } else { [] }).push(@M).push(Calm);",
    "a += moods.count(|mood| mood == @M);",
    "hues = hues.reverse().push(@B.hue); hues[@J] = Green;",
    "a += hues.count(|hue| hue == one.hue);",
    "marks[@J] = if a & 1 == 0 { None } else { Some(@I) };",
    "one = @B;",
    "least = least.push((@I, @P.x)); a += least.pop_min().map(|it| it.1).or(0) % 4; least = least.push((a, k));",
    "source = Source(bytes: \"é${a} and some more\".bytes(), at: k);",
    "a += skip(source, 3) + source.bytes[@J] * 3;",
    "{ let old = @V; @S a += total(old) % 11; }",
    "{ let old = scene; @S a += old.bodies.len() + total(old.grid[0]) % 3; }",
    "for spot in @A.take(3) { @S a += spot.x % 2; }",
    "if @I % 3 == 0 { @S } else { @S }",
    "@E",
];

/// These read an array whole, or fail with its length in the message.
const ESCAPES: &[&str] = &[
    "a += 1;",
    "print(@V);",
    "print(scene.bodies.to_json());",
    "a += [hues, hues.reverse()].to_set().len() + (marks == marks.reverse()) as Int;",
    "a += (@A == @A) as Int;",
    "a += [marks].to_set().len();",
    "print(scene.trails);",
    "source.bytes[0] = 1000;",
    "source.bytes = source.bytes.drop(1) ++ [-1; 3];",
    "spots = CORNERS;",
    "@V = @V.slice(1, k + 4);",
    "@V = @V.insert(k + 3, @P);",
    "moods = moods.remove(k);",
    "@V = [@P; 3 - k];",
];

pub fn program(choices: &[u8]) -> String {
    let turn = Template::new(choices, forms).fill("@S\n@S\n@S\n@S\n@S\n@S", 3);
    format!(
        "{PRELUDE}
        fn main(n: Int) {{
            var (a, one, spots) = (n, body(n), range(n).map(|x| Spot(x:, y: 1.5)));
            var scene = Scene(name: \"a long name\", bodies: range(n).map(body), grid: [[HOME; 12]; 2], trails: dict());
            var (moods, hues, marks) = (range(9).map(|k| body(k).mood), [Red; n], [Some(n); n]);
            var (least, source) = (heap().push((n, 1)), Source(bytes: \"0123456789\".bytes(), at: 0));
            for k in 0..6 {{ {turn} }}
            print((a, one, least.len(), source.bytes.sum()));
            show(spots); show(scene.bodies); show(scene.grid.flatten()); show(moods); show(hues); show(marks);
        }}\n"
    )
}

fn forms(kind: u8) -> &'static [&'static str] {
    match kind {
        b'S' => STATEMENTS,
        b'E' => ESCAPES,
        b'J' => &["0", "1", "(k % 3)", "(a.abs() % 2)"],
        b'N' => &["1", "3", "11", "(k + 2)"],
        b'I' => &["k", "a", "@V.len()", "@P.x", "rank(@M)", "total(@A)", "marks[@J].or(-1)"],
        b'V' => &["spots", "scene.grid[0]", "scene.grid[k % 2]"],
        b'A' => &[
            "spots",
            "@V",
            "[@P; @N]",
            "[@P, @P, HOME, HOME, HOME, HOME, HOME, HOME, HOME, HOME, HOME, HOME, HOME, HOME, HOME]",
            "(@A ++ @A)",
            "rotated(@A, 2)",
            "@A.sort_by(|p, q| p.x > q.x)",
            "@A.chunks(2).reverse().flatten()",
            "scene.bodies.map(|b| b.at)",
            "scene.trails.get(1).or(@V)",
            "@V.zip(@V).map(|(p, q)| Spot(x: p.x ^ q.x, ..q))",
        ],
        b'P' => &[
            "HOME",
            "Spot(x: @I % 100, y: 2.5)",
            "@V[@J]",
            "@B.at",
            "CORNERS[k % 2]",
            "@V.last().or(HOME)",
        ],
        b'B' => &[
            "one",
            "body(@I)",
            "scene.bodies[@J]",
            "shifted(@B, k % 3)",
            "Body(at: @P, mood: @M, ..@B)",
        ],
        _ => &[
            "Calm",
            "Hurt(@I)",
            "Fast(speed: -3.5, is_up: a > 9)",
            "Near(@B.hue, marks[@J])",
            "moods[@J]",
            "@B.mood",
        ],
    }
}
