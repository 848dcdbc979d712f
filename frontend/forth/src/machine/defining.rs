//! Adding words to the dictionary, and taking them away.

use std::rc::Rc;

use ribo_ir::Span;

use super::{Machine, unknown};
use crate::code::{Definition, DefinitionId, Instruction, Op};
use crate::dictionary::{FORTH, Word};
use crate::effect::Returns;
use crate::error::{BAD_STRUCTURE, Problem, Result, Stop, quoted};
use crate::infer::infer;
use crate::memory::{CELL, CONTEXT, CURRENT, DICTIONARY, DP, FENCE};
use crate::service::{Service, Usage};

const MAX_WORDS: usize = 1 << 20;
const MAX_NAME: usize = 255;
/// The most instructions that a macro has.
const MAX_MACRO: usize = 80;

impl Machine<'_> {
    pub(super) fn create(&mut self) -> Result<()> {
        let name = self.parse_name()?;
        let address = self.add_header(&name.text, Usage::Ordinary)?;
        self.set_code(address, self.known.created.expect("it is the first definition"));
        Ok(())
    }

    /// Starts a word in the vocabulary `CURRENT`, and gives its address.
    pub(super) fn add_header(&mut self, name: &[u8], usage: Usage) -> Result<i64> {
        if name.len() > MAX_NAME {
            let message = format!("the name {} is longer than {MAX_NAME} bytes", quoted(name));
            return Err(Stop::error(BAD_STRUCTURE, message));
        }
        if self.dictionary.words().len() == MAX_WORDS {
            let message = format!("the dictionary is full: it holds {MAX_WORDS} words");
            return Err(Stop::error("dictionary_full", message));
        }
        self.budget.add_word(name)?;
        // The code field is aligned, so that the word's cells do not straddle cache lines.
        let length = CELL + self.memory.get(DP).wrapping_neg().rem_euclid(CELL);
        let start = self.append(&vec![0; length as usize])?;
        let address = start + length;
        let vocabulary = self.memory.get(CURRENT);
        self.dictionary.add(Word {
            name: name.into(),
            vocabulary,
            start,
            address,
            code: None,
            usage,
        });
        self.memory.set(FENCE, address);
        self.latest = address;
        Ok(address)
    }

    pub(super) fn set_code(&mut self, address: i64, code: DefinitionId) {
        self.dictionary.complete(address, code);
        self.memory.set(address - CELL, code.code_field());
        self.latest = address;
        let definition = &self.definitions[code];
        let is_exit = matches!(definition.code[..], [Instruction { op: Op::Exit, .. }]);
        if definition.is_macro
            && (is_exit || definition.inferred.returns != Returns::Static)
            && let Some(word) = self.dictionary.at_mut(address)
        {
            word.usage = Usage::Inside;
        }
    }

    /// Puts bytes at `HERE`, and gives their address.
    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<i64> {
        let here = self.memory.get(DP);
        if here < self.dictionary.words().last().map_or(DICTIONARY.start, |word| word.address) {
            return Err(Problem::BelowFence.into());
        }
        self.memory.write(here, bytes).map_err(|_| self.memory.no_room())?;
        self.memory.set(DP, here + bytes.len() as i64);
        Ok(here)
    }

    /// Infers the effect of complete code, which stands between two words of the text.
    pub(super) fn define(
        &mut self,
        name: Rc<str>,
        code: Vec<Instruction>,
        takes_address: bool,
        [head, end]: [Span; 2],
    ) -> Result<DefinitionId> {
        let ops = || code.iter().map(|instruction| instruction.op);
        let is_macro = self.is_booting()
            && code.len() <= MAX_MACRO
            && (code.len() == 1 || !ops().any(Op::is_control));
        let executes = ops().any(|op| match op {
            Op::Call(callee) => self.definitions[callee].executes,
            _ => op == Op::Execute,
        });
        let inferred = infer(&code, end, &self.definitions);
        if let (Returns::Misused(problem, span), false) = (inferred.returns, is_macro) {
            let [_, message] = problem.code_and_message();
            return Err(Stop::error(BAD_STRUCTURE, message).at(span, ""));
        }
        let head = self.placed(head);
        let definition =
            Definition { name, head, code, inferred, takes_address, is_macro, executes };
        Ok(self.definitions.add(definition))
    }

    /// The run-time part of `DOES>`. No code refers to the newest word yet, so none is outdated.
    pub(super) fn does(&mut self, code: i64) -> Result<()> {
        let old = self.dictionary.at(self.latest).and_then(|word| word.code);
        let is_created = old.is_some_and(|old| self.definitions[old].takes_address);
        match self.definitions.with_number(code) {
            Some(code) if is_created && self.latest > self.protected => {
                self.set_code(self.latest, code);
                Ok(())
            }
            _ => {
                Err(Stop::error("not_created", "`DOES>` needs a word that `CREATE` has just made"))
            }
        }
    }

    /// `TO` and `IS`. As in gforth, either takes a value or a deferred word.
    pub(super) fn assign(&mut self, service: Service) -> Result<()> {
        let word = self.parse_word()?;
        if word.code.is_none_or(|code| !self.known.assignable.contains(&code)) {
            let definer = if service == Service::To { "VALUE" } else { "DEFER" };
            let (service, name) = (service.name(), quoted(&word.name));
            let message = format!("`{service}` cannot change {name}: `{definer}` did not make it");
            return Err(Stop::error(BAD_STRUCTURE, message));
        }
        if self.is_compiling() {
            self.emit(Op::Literal(word.address))?;
            return self.emit(Op::Store(CELL));
        }
        self.memory.store(word.address, CELL, self.pop()?)
    }

    pub(super) fn make_immediate(&mut self) -> Result<()> {
        match self.dictionary.at_mut(self.latest) {
            Some(word) if word.address > self.protected => word.usage = Usage::Immediate,
            _ => return Err(Stop::error(BAD_STRUCTURE, "`IMMEDIATE` must follow a definition")),
        }
        Ok(())
    }

    pub(super) fn forget(&mut self) -> Result<()> {
        let name = self.parse_name()?;
        let word = self.dictionary.find(self.memory.get(CURRENT), &name.text);
        let address = word.ok_or_else(|| unknown(&name.text).at(name.span, ""))?.address;
        let objection = match self.compiler {
            _ if address <= self.protected => "it is one of the system's own words",
            Some(_) => "a definition is open",
            None => {
                self.truncate(address);
                return Ok(());
            }
        };
        let message = format!("cannot forget {}: {objection}", quoted(&name.text));
        Err(Stop::error(BAD_STRUCTURE, message).at(name.span, ""))
    }

    /// Drops the word at `address`, and all later ones.
    pub(super) fn truncate(&mut self, address: i64) {
        for word in self.dictionary.forget(address).iter().rev() {
            self.memory.set(word.address - CELL, 0);
            self.memory.set(DP, word.start);
        }
        for variable in [CONTEXT, CURRENT] {
            if self.memory.get(variable) >= address {
                self.memory.set(variable, FORTH);
            }
        }
        self.latest = self.dictionary.words().last().map_or(0, |word| word.address);
        self.memory.set(FENCE, self.latest);
    }
}
