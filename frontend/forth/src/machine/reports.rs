//! The words that describe the system: `.S`, `WORDS` and `WORD-ENTROPY`.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Machine;
use crate::dictionary::FORTH;
use crate::error::Result;
use crate::memory::{CELL, CONTEXT, STACK};

const LINE_WIDTH: usize = 80;

impl Machine<'_> {
    pub(super) fn show_stack(&mut self) -> Result<()> {
        self.devices.write(b"<")?;
        self.print(self.depth() as i128, 0)?;
        self.devices.write(b"> ")?;
        for address in (STACK.start..self.pointer).step_by(CELL as usize) {
            self.print(self.memory.get(address).into(), 0)?;
            self.devices.write(b" ")?;
        }
        Ok(())
    }

    /// The names that can be found, newest first.
    pub(super) fn show_words(&mut self) -> Result<()> {
        let context = self.memory.get(CONTEXT);
        let mut words: Vec<_> = self.dictionary.words().iter().rev().collect();
        words.retain(|word| {
            self.dictionary
                .find(context, &word.name)
                .is_some_and(|found| found.address == word.address)
        });
        words.sort_by_key(|word| word.vocabulary == FORTH);
        let mut column = 0;
        for word in words {
            if column > 0 && column + word.name.len() >= LINE_WIDTH {
                self.devices.write(b"\n")?;
                column = 0;
            }
            self.devices.write(&[&word.name, &b" "[..]].concat())?;
            column += word.name.len() + 1;
        }
        Ok(self.devices.write(b"\n")?)
    }

    /// The program's own definitions and any others that have run, hottest first.
    pub(super) fn show_heat(&mut self) -> Result<()> {
        let mut totals = HashMap::default();
        for heat in self.heat.iter().flat_map(HashMap::values) {
            if let Some(owner) = self.linker.owner(&heat.path) {
                let (total, is_native): &mut (u64, bool) = totals.entry(owner).or_default();
                (*total, *is_native) =
                    (total.saturating_add(heat.heat), *is_native || heat.is_native);
            }
        }
        let own = self.dictionary.words().iter().filter_map(|word| word.code);
        let mut listed: Vec<_> = own.filter(|&code| code >= self.first_definition).collect();
        listed.extend(totals.keys());
        listed.sort_by_key(|code| (Reverse(totals.get(code).map(|total| total.0)), *code));
        listed.dedup();
        let mut text = format!("{:>12}  {:6}  word\n", "heat", "tier");
        for code in listed {
            let (heat, tier) = match totals.get(&code) {
                Some(&(heat, true)) => (heat, "native"),
                Some(&(heat, false)) => (heat, "interp"),
                None => (0, "-"),
            };
            text += &format!("{heat:>12}  {tier:6}  {}\n", self.definitions[code].name);
        }
        Ok(self.devices.write(text.as_bytes())?)
    }
}
