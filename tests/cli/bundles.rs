//! `ribo build`, running what it writes, and `ribo inspect`.

use std::fs;

use crate::folder::Folder;

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("app/util/maths.ribo", "pub fn share(n: Int) -> Int {\n    100 / n\n}");
    folder.write(
        "app/main.ribo",
        "import util.maths;

fn total(n: Int) -> Int {
    var sum = 0;
    for i in 0..n { sum += i; }
    sum
}

fn main(n: Int) -> Int {
    if n < 0 { store(\"seen\", n); }
    total(n) + maths.share(n)
}",
    );
    folder
}

#[test]
fn a_bundle_is_the_same_wherever_it_is_built() {
    let (here, there) = (project(), project());
    here.ok("build app/main.ribo -o out.ribx");
    there.ok(&format!("build '{}'", there.path("app/main.ribo").display()));
    assert!(
        here.command("build ./main.ribo").current_dir(here.path("app")).status().unwrap().success()
    );
    here.ok("build out.ribx -o again.ribx");
    for other in [there.read("app/main.ribx"), here.read("app/main.ribx"), here.read("again.ribx")]
    {
        assert!(other == here.read("out.ribx"));
    }
}

#[test]
fn a_bundle_runs_alone_with_limits_and_no_grants() {
    let folder = project();
    folder.ok("build app/main.ribo -o out.ribx");
    fs::remove_dir_all(folder.path("app")).unwrap();
    assert_eq!(folder.ok("check out.ribx"), "");
    assert!(folder.stats("run out.ribx 5").1["steps"].is_u64());
    let lines = ["out.ribx 5", "out.ribx 0", "out.ribx -1", "--allow-write seen out.ribx -1"];
    insta::assert_snapshot!(folder.on_every_tier(&lines));
}

#[test]
#[cfg(feature = "jit")]
fn a_bundle_has_a_billion_steps_and_a_gibibyte() {
    let folder = Folder::with_main(
        "fn main(bytes: Int, turns: Int) -> Int {
            var state = [1; bytes / 8].len();
            for turn in 0..turns { state = state *% 31 +% turn; }
            state
        }",
    );
    folder.ok("build main.ribo");
    let spent = folder.refused("run main.ribx 8 1000000000 --stats");
    assert!(
        spent.contains("budget of 1000000000 steps") && spent.contains("`--steps N`"),
        "{spent}"
    );
    let limits = ribo::Run::new(ribo::Kind::Bundle).limits;
    assert_eq!(
        (limits.memory, limits.timeout),
        (Some(1 << 30), Some(std::time::Duration::from_secs(60)))
    );
    let full = folder.refused("run main.ribx 1100000000 0");
    assert!(full.contains("memory_exhausted") && full.contains("`--memory SIZE`"), "{full}");
}

#[test]
fn bad_bundles_and_outputs_are_refused() {
    let folder = project();
    folder.ok("build app/main.ribo -o out.ribx");
    let mut bytes = folder.read("out.ribx");
    folder.write("cut.ribx", &bytes[..bytes.len() / 2]).write("text.ribx", "fn main() {}");
    *bytes.last_mut().unwrap() ^= 1;
    folder.write("altered.ribx", bytes);
    insta::assert_snapshot!(folder.transcript(&[
        "run cut.ribx 1",
        "run altered.ribx 1",
        "check text.ribx",
        "build app/main.ribo -o app/main.ribo",
        "build app/main.ribo -o absent/out.ribx",
    ]));
}

#[test]
fn the_ir_reads_back_and_runs() {
    let folder = project();
    let ir = folder.ok("inspect app/main.ribo");
    folder.write("main.rir", &ir);
    assert_eq!(folder.ok("inspect main.rir --emit ir"), ir);
    assert_eq!(folder.ok("run main.rir 5"), folder.ok("run app/main.ribo 5"));
}

#[test]
fn one_function_is_shown_with_its_loops() {
    let folder = project();
    let ir = folder.ok("inspect app/main.ribo --fn total");
    let heads: Vec<_> = ir.lines().filter(|line| line.starts_with("fn ")).collect();
    assert!(
        heads.len() == 2 && heads[0].starts_with("fn total") && heads[1].contains("in @total"),
        "{ir}"
    );
    insta::assert_snapshot!(
        folder.transcript(&["inspect app/main.ribo --fn totla", "inspect app/main.ribo --fn x"])
    );
}

#[test]
fn a_binding_is_no_way_to_data_that_the_grants_hide() {
    let folder = Folder::new();
    // The data need not be there yet: a cell or a host's script would see it once it is stored.
    let secret = ribo_ir::Entity::new(ribo_ir::value::PRIMITIVE, ribo_ir::Data::from(4711));
    let secret = secret.hash().hex();
    for bound in [format!("#{secret}"), format!("entity \"app/box\" {{inner: ref(#{secret})}}")] {
        folder.write(
            "peek.rir",
            format!("bind \"own/x\" = {bound};\nroot = tree \"own/x\";").as_str(),
        );
        folder.ok("build peek.rir -o peek.ribx");
        for file in ["peek.rir", "peek.ribx"] {
            let message = folder.refused(&format!("run --allow-read own/* {file}"));
            assert!(message.contains("binds a path to data that it does not contain"), "{message}");
        }
    }
}
