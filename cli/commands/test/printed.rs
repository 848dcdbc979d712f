//! What a test prints. Only the end is kept, since a test may print without end.

use std::collections::VecDeque;
use std::io::{self, Write};

const KEPT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Printed {
    end: VecDeque<u8>,
    dropped: usize,
}

impl Printed {
    pub fn into_text(mut self) -> String {
        let end = String::from_utf8_lossy(self.end.make_contiguous());
        match self.dropped {
            0 => end.into_owned(),
            dropped => format!("[the first {dropped} bytes are left out]\n{end}"),
        }
    }
}

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let excess = (self.end.len() + bytes.len()).saturating_sub(KEPT_BYTES);
        let old = excess.min(self.end.len());
        self.end.drain(..old);
        self.end.extend(&bytes[excess - old..]);
        self.dropped += excess;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
