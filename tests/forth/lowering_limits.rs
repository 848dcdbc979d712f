//! Lowering a word is under the limits on memory and time, like compiling any other source.

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ribo::forth::Forth;
use ribo::{Limits, Tier};
use ribo_forth::{
    BLOCK_BYTES, Backend, Call, CodeLimits, Devices, Failure, Heat, Services, System, memory_bytes,
};

use crate::{on, outcome};

/// What a call fails with, once its word has been lowered.
const LOWERED: &str = "lowered";

/// A backend and devices that do nothing, so that only lowering can meet a limit.
struct Idle;

impl Backend for Idle {
    fn call(&mut self, _: Call<'_>, _: &mut dyn Services) -> Result<Vec<i64>, Failure> {
        Err(Failure { code: LOWERED.into(), ..Failure::default() })
    }

    fn step(&mut self) -> Result<(), Failure> {
        Ok(())
    }

    fn heat(&self) -> Vec<Heat> {
        Vec::new()
    }
}

impl Devices for Idle {
    fn write(&mut self, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn read(&mut self) -> io::Result<Option<u8>> {
        Ok(None)
    }

    fn read_block(&mut self, _: usize, _: &mut [u8; BLOCK_BYTES]) -> io::Result<()> {
        Ok(())
    }

    fn write_block(&mut self, _: usize, _: &[u8; BLOCK_BYTES]) -> io::Result<()> {
        Ok(())
    }
}

/// How lowering a long word ends: for `inspect` and `build`, and for a call. The clock moves on by
/// a second each time that it is read.
fn lower(bytes: usize, seconds: Option<u64>) -> [String; 2] {
    let time_left = move || {
        let readings = AtomicU64::new(0);
        let clock = move || Duration::from_secs(readings.fetch_add(1, Ordering::Relaxed));
        Some((Duration::from_secs(seconds?), Box::new(clock) as _))
    };
    let limits = CodeLimits { bytes, time_left: Box::new(time_left) };
    let (mut memory, mut backend, mut devices) = (vec![0; memory_bytes(0)], Idle, Idle);
    let memory = Cell::from_mut(&mut memory[..]).as_slice_of_cells();
    let mut system = System::new("long.fth", memory, limits, &mut backend, &mut devices);
    system.run(&format!(": LONG {} ;", "DUP @ IF 1+ THEN ".repeat(300))).unwrap();
    let built = system.artifact().map_or_else(|error| error.code, |_| LOWERED.into());
    [built, system.run("0 LONG").unwrap_err().code]
}

#[test]
fn lowering_stops_at_either_limit() {
    assert_eq!(lower(1 << 30, Some(1 << 30)), [LOWERED; 2]);
    assert_eq!(lower(1 << 30, Some(2)), ["timeout"; 2]);
    assert_eq!(lower(200_000, None), ["memory_exhausted"; 2]);
}

#[test]
fn the_memory_limit_of_a_run_reaches_lowering() {
    let long = ": MANY 60000 0 DO POSTPONE 1+ LOOP ; IMMEDIATE : LONG MANY ;";
    for tier in Tier::ALL {
        let forth =
            Forth { limits: Limits { memory: Some(8 << 20), ..Limits::default() }, ..on(tier) };
        assert_eq!(outcome(&forth, &format!("{long} 1 .")), Ok("1 ".into()));
        assert_eq!(outcome(&forth, &format!("{long} 0 LONG")), Err("memory_exhausted".into()));
    }
}
