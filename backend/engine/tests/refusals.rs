//! Where the system refuses what native code needs, every tier interprets.
//!
//! The refusals hold for the whole process, and the last cannot be undone. So this is a test
//! executable of its own, with one test.

#![cfg(all(feature = "jit", target_os = "linux"))]
#![expect(unsafe_code, reason = "the process restricts itself through the system's calls")]

use region::Protection;
use ribo_engine::{Entry, Grants, Limits, Runner, Setting, Stats, Stored, Tier};

/// It recurses, so its native code needs a large stack, and it is hot enough for `auto` to compile.
const PROGRAM: &str = "fn sum(n) = if n then n + @sum(n: n - 1) else 0;
    fn twice(n) = @sum(n: n) + @sum(n: n);
    root = fn(n) => @twice(n: n) + @twice(n: n);";

#[test]
fn a_run_succeeds_whatever_the_system_refuses() {
    assert!(run_tiers().iter().all(|stats| stats.compiled > 0));
    with_few_mappings_left();
    with_little_address_space();
    without_executable_memory();
}

/// Checks the result on `auto` and `native`, and gives their counts.
fn run_tiers() -> [Stats; 2] {
    let artifact = ribo_ir::text::parse("test", PROGRAM).unwrap();
    let root = artifact.program.root;
    [Tier::Auto, Tier::Native].map(|tier| {
        let mut runner = Runner::new(Setting::new(vec![root], Grants::default()), tier, None);
        let (entry, limits) = (Entry::call(root, 1), Limits::default());
        let outcome =
            runner.evaluate(&artifact, &mut String::new(), limits, &entry, &[10_000.into()]);
        assert_eq!(outcome.result.unwrap().root, Stored::Data(200_020_000_i64.into()), "{tier:?}");
        outcome.stats
    })
}

fn assert_all_is_interpreted() {
    let [auto, native] = run_tiers();
    assert!(native.interpreted_steps > 40_000, "{native:?}");
    assert_eq!(auto.interpreted_steps, native.interpreted_steps);
}

/// Splits one mapping until the process has `vm.max_map_count` of them, then joins them bit by bit.
fn with_few_mappings_left() {
    let most = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap();
    let (most, page): (usize, _) = (most.trim().parse().unwrap(), region::page::size());
    // Some systems allow so many that reaching them would take gigabytes.
    if most > 1 << 20 {
        return;
    }
    let pages = region::alloc((most + 2) * page, Protection::NONE).unwrap();
    let protect = |index: usize, protection| {
        // SAFETY: the page is in this function's own mapping, which nothing reads or writes.
        unsafe { region::protect(pages.as_ptr::<u8>().add(index * page), page, protection) }
    };
    let splits = (1..most).step_by(2);
    let done = splits.clone().take_while(|&index| protect(index, Protection::READ).is_ok()).count();
    assert_all_is_interpreted();
    for index in splits.take(done.min(4)) {
        protect(index, Protection::NONE).unwrap();
        run_tiers();
    }
}

/// Leaves less than the 256 MiB of a stack for native code, as `ulimit -v` does.
fn with_little_address_space() {
    let status = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = status.split(' ').next().unwrap().parse().unwrap();
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes only to the limit that it is given.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_AS, &raw mut usual) }, 0);
    let set = |limit: libc::rlimit| {
        // SAFETY: the call only reads the limit that it is given.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &raw const limit) }, 0);
    };
    set(libc::rlimit { rlim_cur: pages * region::page::size() as u64 + (200 << 20), ..usual });
    // An emulator accepts the limit and ignores it.
    if region::alloc(256 << 20, Protection::NONE).is_err() {
        assert_all_is_interpreted();
    }
    set(usual);
}

/// As systemd's `MemoryDenyWriteExecute` does, from Linux 6.3 on.
fn without_executable_memory() {
    let (refuse, unused): (libc::c_ulong, libc::c_ulong) =
        (libc::PR_MDWE_REFUSE_EXEC_GAIN.into(), 0);
    // SAFETY: the call takes no pointer.
    if unsafe { libc::prctl(libc::PR_SET_MDWE, refuse, unused, unused, unused) } == 0 {
        assert_all_is_interpreted();
    }
}
