//! Compiles a colon definition to instructions.
//!
//! Two idioms are rewritten as they are compiled, because their effect is static although that of
//! their parts is not: `PICK` or `ROLL` after a literal, and a branch after `?DUP`.

use std::rc::Rc;

use ribo_ir::Span;

use super::Machine;
use super::control::Open;
use crate::code::{DefinitionId, Instruction, Label, Op, When};
use crate::error::{BAD_STRUCTURE, Result, Stop};
use crate::memory::{CONTEXT, CURRENT, STATE};
use crate::operator::Operator;
use crate::service::{Service, Usage};

/// The most instructions in one definition.
const MAX_DEFINITION: usize = 1 << 17;
/// The largest literal count that makes `PICK` and `ROLL` static.
const MAX_POSITION: i64 = 64;

/// A definition that is open.
pub(super) struct Compiler {
    pub name: Rc<str>,
    pub span: Span,
    pub address: i64,
    /// Whether it was opened in a block or an evaluated text.
    pub is_nested: bool,
    /// The control structures that are open, innermost last.
    pub open: Vec<Open>,
    /// The parts before each `DOES>`, with its place.
    parts: Vec<(Vec<Instruction>, Span)>,
    code: Vec<Instruction>,
    labels: u32,
}

/// The system's words that the compiler treats specially.
#[derive(Default)]
pub(super) struct Known {
    /// The code of a word that `CREATE` made.
    pub created: Option<DefinitionId>,
    pub query_dup: Option<DefinitionId>,
    /// It is the one call that the text interpreter performs itself, as `(EMIT)`.
    pub emit: Option<DefinitionId>,
    /// The code of the words that `TO` and `IS` can change.
    pub assignable: Vec<DefinitionId>,
    pub pick: i64,
    pub roll: i64,
}

impl Machine<'_> {
    /// Ends the open definition as one that does nothing.
    pub(super) fn salvage(&mut self, skips_its_text: bool) -> Result<()> {
        let Some(compiler) = &mut self.compiler else {
            self.memory.set(STATE, 0);
            return Ok(());
        };
        (compiler.open, compiler.parts, compiler.code) = Default::default();
        let mut name = self.input.text_at(self.input.word).to_vec();
        while skips_its_text && name != b";" && (!name.is_empty() || self.input.refill(self.memory))
        {
            name = self.parse(b' ', true)?.text;
        }
        self.semicolon()
    }

    /// Opens a definition at `:` or `:NONAME`, and gives its token.
    pub(super) fn colon(&mut self, word: Service) -> Result<i64> {
        if let Some(compiler) = &self.compiler {
            let message = format!("the definition of `{}` is still open", compiler.name);
            let stop = Stop::error(BAD_STRUCTURE, message).at(self.input.word, "");
            return Err(stop.at(compiler.span, "this has no `;`"));
        }
        let (name, span) = match word {
            Service::NoName => (Vec::new(), self.input.word),
            _ => self.parse_name().map(|name| (name.text, name.span))?,
        };
        let address = self.add_header(&name, Usage::Ordinary)?;
        self.compiler = Some(Compiler {
            name: if name.is_empty() {
                word.name().into()
            } else {
                String::from_utf8_lossy(&name).into()
            },
            span,
            address,
            is_nested: self.input.is_nested(),
            open: Vec::new(),
            parts: Vec::new(),
            code: Vec::new(),
            labels: 0,
        });
        self.memory.set(CONTEXT, self.memory.get(CURRENT));
        self.memory.set(STATE, 1);
        Ok(address)
    }

    /// Ends a part of the definition, at `DOES>` or `;`.
    pub(super) fn end_part(&mut self, word: Service) -> Result<()> {
        self.require_closed(word)?;
        let span = self.input.word;
        let compiler = self.compiler()?;
        compiler.parts.push((std::mem::take(&mut compiler.code), span));
        Ok(())
    }

    /// Defines the parts from last to first, since each hands the next to the word that it made.
    pub(super) fn semicolon(&mut self) -> Result<()> {
        self.end_part(Service::Semicolon)?;
        let compiler = self.compiler()?;
        let (name, address) = (compiler.name.clone(), compiler.address);
        let mut next: Option<DefinitionId> = None;
        let (mut parts, start) = (std::mem::take(&mut compiler.parts), compiler.span);
        while let Some((mut code, span)) = parts.pop() {
            let (index, head) = (parts.len(), parts.last().map_or(start, |&(_, does)| does));
            if let Some(next) = next {
                let ops = [Op::Literal(next.number()), Op::Service(Service::SetCode)];
                code.extend(ops.map(|op| Instruction { op, span: self.placed(span) }));
            }
            let name = match index {
                0 => name.clone(),
                1 => format!("{name} DOES>").into(),
                _ => format!("{name} DOES> {index}").into(),
            };
            next = Some(self.define(name, code, index > 0, [head, span])?);
        }
        self.set_code(address, next.expect("a part has just ended"));
        self.compiler = None;
        self.memory.set(STATE, 0);
        if self.dictionary.at(address).is_some_and(|word| word.name.is_empty()) {
            self.hand_out(address)?;
        }
        Ok(())
    }

    pub(super) fn compile_word(&mut self, address: i64) -> Result<()> {
        let code = self.code_at(address)?;
        let Known { pick, roll, .. } = self.known;
        if (address == pick || address == roll)
            && let Some(Instruction { op, .. }) = self.compiler()?.code.last()
            && let Op::Literal(count @ 1..=MAX_POSITION) = *op
        {
            self.compiler()?.code.pop();
            let count = count as u8;
            return self.emit(if address == pick { Op::Pick(count) } else { Op::Roll(count) });
        }
        let definition = self.definitions[code].clone();
        if definition.takes_address {
            self.emit(Op::Literal(address))?;
        }
        if !definition.is_macro {
            return self.emit(Op::Call(code));
        }
        definition.code.iter().try_for_each(|instruction| self.emit(instruction.op))
    }

    /// Compiles code that will compile the word at `address`.
    pub(super) fn compile_later(&mut self, address: i64) -> Result<()> {
        self.emit(Op::Literal(address))?;
        self.emit(Op::Service(Service::CompileWord))
    }

    /// Compiles code that will do what the next word does inside a definition.
    pub(super) fn postpone(&mut self) -> Result<()> {
        let word = self.parse_word()?;
        if matches!(word.usage, Usage::Ordinary | Usage::Inside) {
            return self.compile_later(word.address);
        }
        match self.definitions[self.code_at(word.address)?].code[..] {
            [Instruction { op: Op::Service(service), .. }] if service.is_state_smart() => {
                self.compile_core("(COMPILING)")?;
                self.compile_word(word.address)?;
                self.compile_core("(AS-BEFORE)")
            }
            _ => self.compile_word(word.address),
        }
    }

    pub(super) fn compile_core(&mut self, name: &str) -> Result<()> {
        self.compile_word(self.dictionary.core(name))
    }

    /// Puts a text in the dictionary, and compiles its address and length.
    pub(super) fn compile_text(&mut self, text: &[u8]) -> Result<()> {
        self.compiler()?;
        let address = self.append(text)?;
        self.emit(Op::Literal(address))?;
        self.emit(Op::Literal(text.len() as i64))
    }

    /// Compiles a jump that takes a flag, and is taken if it is false.
    pub(super) fn branch(&mut self, target: Label) -> Result<()> {
        let query_dup = self.known.query_dup.map(Op::Call);
        let code = &mut self.compiler()?.code;
        let from_end = |count: usize| code.len().checked_sub(count).map(|index| code[index].op);
        let is_zero_test =
            (from_end(2), from_end(1)) == (Some(Op::Literal(0)), Some(Op::Binary(Operator::Equal)));
        let (replaced, ops) = match from_end(1) {
            // `0 UNTIL` is how FORTH-79 says `AGAIN`.
            Some(Op::Literal(0)) => (1, vec![Op::Jump(When::Always, target)]),
            Some(_) if is_zero_test && query_dup.is_some() && from_end(3) == query_dup => {
                (3, vec![Op::Pick(1), Op::Jump(When::NonZero, target), Op::Drop])
            }
            last @ Some(_) if last == query_dup => {
                let kept = self.label()?;
                let jumps = [Op::Jump(When::NonZero, kept), Op::Jump(When::Always, target)];
                (1, vec![Op::Pick(1), jumps[0], Op::Drop, jumps[1], Op::Join(kept)])
            }
            _ => (0, vec![Op::Jump(When::Zero, target)]),
        };
        let code = &mut self.compiler()?.code;
        code.truncate(code.len() - replaced);
        ops.into_iter().try_for_each(|op| self.emit(op))
    }

    pub(super) fn label(&mut self) -> Result<Label> {
        let compiler = self.compiler()?;
        compiler.labels += 1;
        Ok(Label(compiler.labels))
    }

    pub(super) fn emit(&mut self, op: Op) -> Result<()> {
        let span = self.placed(self.input.word);
        self.budget.compile_instruction()?;
        let code = &mut self.compiler()?.code;
        if code.len() == MAX_DEFINITION {
            let message = format!("the definition has more than {MAX_DEFINITION} instructions");
            return Err(Stop::error(BAD_STRUCTURE, message));
        }
        code.push(Instruction { op, span });
        Ok(())
    }

    pub(super) fn placed(&self, span: Span) -> Option<Span> {
        (!self.is_booting()).then_some(span)
    }

    pub(super) fn compiler(&mut self) -> Result<&mut Compiler> {
        let closed = || Stop::error(BAD_STRUCTURE, "there is no open definition to compile into");
        self.compiler.as_mut().ok_or_else(closed)
    }
}
