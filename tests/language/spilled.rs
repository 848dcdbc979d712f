//! A function whose scalars are spilled to an array means what it would without that.

use std::path::Path;

use ribo_engine::{Limits, Tier};

use crate::run::run;

const COUNT: i64 = 300;

fn each(piece: &str) -> String {
    (0..COUNT).map(|number| piece.replace('#', &number.to_string())).collect()
}

#[test]
fn variables_of_every_kind_keep_their_values() {
    let source = format!(
        "fn main() {{
            {} var (x, flag, big, rows) = (0.5, false, 1 as UInt, [[0], [0]]);
            var adders: [fn(Int) -> Int] = [];
            for i in 0..{COUNT} {{
                (x, flag, big) = (x + 1.0, !flag, big *% 3);
                rows[i % 2] = rows[i % 2].push(v0);
                if i < 3 {{ adders = adders.push(|k| {{ var own = k; own += v0; own }}); }}
                {}
            }}
            print([{}].sum());
            print((x, flag, big, rows[1].sum(), adders.map(|add| add(10)), range(3).map(|k| k + v1)));
        }}",
        each("var v# = #;"),
        each("if i == # { continue; } v# += 1;"),
        each("v#,"),
    );
    let read = |_: &Path| Ok(source.clone());
    let compiled =
        ribo_frontend::compile("main.ribo".as_ref(), read, Default::default(), &Default::default());
    let artifact = compiled.unwrap_or_else(|errors| panic!("{}", errors[0])).artifact;
    assert!(ribo_ir::text::print(&artifact).unwrap().text.contains("vars"));

    // Turn `i` adds one to each variable before the `i`th, so all end at `COUNT - 1`.
    let (last, big) = (COUNT - 1, 3_u64.wrapping_pow(COUNT as u32));
    let odd_turns: i64 = (1..COUNT).step_by(2).map(|i| i - 1).sum();
    let rest = format!("(300.5, false, {big}, {odd_turns}, [10, 10, 11], [299, 300, 301])");
    for tier in Tier::ALL {
        let (output, fault) = run(&artifact, tier, Limits::default());
        assert!(fault.is_none(), "{fault:?}");
        assert_eq!(output, format!("{}\n{rest}\n", COUNT * last), "on {tier:?}");
    }
}
