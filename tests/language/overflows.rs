//! Generates loops whose arithmetic comes near the edges of 64 bits, which is where the optimiser
//! must not remove, move or merge an overflow check wrongly.

/// Those that the optimiser can see, and that may overflow after a few turns.
const NUMBERS: &[&str] = &[
    "1",
    "2",
    "3",
    "-1",
    "7",
    "n",
    "-n",
    "(Int.MAX - n)",
    "(Int.MIN + n)",
    "(n << 56)",
    "(n << 27)",
    "(Int.MAX / 3)",
    "3_037_000_490",
    "(1 << 61)",
];

struct Writer<'a>(std::slice::Iter<'a, u8>);

pub fn program(choices: &[u8]) -> String {
    let mut writer = Writer(choices.iter());
    let [a, b, from, step] = [(); 4].map(|()| writer.pick(NUMBERS));
    let statements: String = (0..3).map(|_| writer.statement()).collect();
    let turns = match writer.pick(&["up", "down", "stride"]) {
        "up" => format!("for i in from..from +% n {{ {statements} }}"),
        "down" => format!("var i = from; while i > from -% n {{ {statements} i -= 1; }}"),
        _ => format!("var i = from; while i <= from +% n {{ {statements} i += step.abs(); }}"),
    };
    format!(
        "fn main(n: Int) {{
            let (a, b, from, step, items) = ({a}, {b}, {from}, {step}, range(n));
            var (total, count, mask): (Int, Int, UInt) = (0, {}, n as UInt);
            {turns}
            print((a, b, step, items.len(), total, count, mask));
        }}\n",
        writer.pick(NUMBERS)
    )
}

impl Writer<'_> {
    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.0.next().map_or(0, |&choice| usize::from(choice) % options.len())]
    }

    fn statement(&mut self) -> String {
        let form = self.pick(&[
            "total ^= @;",
            "total ^= @;",
            "total += @;",
            "count += 1;",
            "if i % 3 == 0 { count -= 1; }",
            "if i % 2 == 0 { total = @; } else { total ^= @; }",
            "if @ < 0 { total += 1; }",
            "mask = mask * 9 + (@ & 7) as UInt;",
            "mask -= (@ & 1) as UInt;",
        ]);
        self.fill(form, 2)
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('@');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| text + &self.integer(depth) + part)
    }

    fn integer(&mut self, depth: usize) -> String {
        if depth == 0 {
            let simple = ["i", "i", "a", "b", "1", "-2", "5", "total", "items[i & 7]"];
            return self.pick(&simple).into();
        }
        let form = self.pick(&[
            "@",
            "(@ + @)",
            "(@ - @)",
            "(@ * @)",
            "(@ +% @)",
            "(@ *% @)",
            "(@ / 2)",
            "(@ >> 9)",
            "(@ / (@ | 1))",
            "(@ % 1000)",
            "(-(@))",
            "(@ & 255)",
        ]);
        self.fill(form, depth - 1)
    }
}
