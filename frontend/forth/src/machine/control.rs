//! The control words. They keep a stack of their own, so bad nesting is always noticed.

use ribo_ir::Span;

use super::Machine;
use crate::code::{Label, Op, When};
use crate::error::{BAD_STRUCTURE, Result, Stop};
use crate::operator::Operator;
use crate::service::Service::{self, *};

const MAX_NESTING: usize = 256;

/// A control structure that waits for its end.
#[derive(Clone, Copy)]
pub(super) struct Open {
    word: Service,
    label: Label,
    span: Span,
}

impl Machine<'_> {
    pub(super) fn control(&mut self, word: Service) -> Result<()> {
        match word {
            If => {
                let label = self.open(If)?;
                self.branch(label)
            }
            Else => {
                let otherwise = self.close(word, &[If, Else, While])?;
                let end = self.open(Else)?;
                self.jump_over(end, otherwise)
            }
            Then => {
                let label = self.close(word, &[If, Else, While])?;
                self.emit(Op::Join(label))
            }
            Begin => {
                let label = self.open(Begin)?;
                self.emit(Op::Begin(label))
            }
            Until => {
                let start = self.close(word, &[Begin])?;
                self.branch(start)
            }
            Again => {
                let start = self.close(word, &[Begin])?;
                self.emit(Op::Jump(When::Always, start))
            }
            // It goes under the `BEGIN`, so that a loop may have several.
            While => {
                self.innermost(word, &[Begin])?;
                let end = self.open(While)?;
                if let [.., begin, exit] = &mut self.compiler()?.open[..] {
                    std::mem::swap(begin, exit);
                }
                self.branch(end)
            }
            Repeat => {
                let start = self.close(word, &[Begin])?;
                let end = self.close(word, &[While])?;
                self.jump_over(start, end)
            }
            Do | QueryDo => self.start_counting(word),
            Loop | PlusLoop => {
                let start = self.close(word, &[Do])?;
                let end = self.close(word, &[QueryDo])?;
                self.compile_core(if word == Loop { "(LOOP)" } else { "(+LOOP)" })?;
                self.branch(start)?;
                self.emit(Op::Join(end))?;
                self.compile_core("UNLOOP")
            }
            Case => self.open(Case).map(drop),
            Of => {
                self.innermost(word, &[Case])?;
                let next = self.open(Of)?;
                let test = [Op::Pick(2), Op::Binary(Operator::Equal), Op::Jump(When::Zero, next)];
                test.into_iter().chain([Op::Drop]).try_for_each(|op| self.emit(op))
            }
            EndOf => {
                let next = self.close(word, &[Of])?;
                let end = self.innermost(word, &[Case])?;
                self.jump_over(end, next)
            }
            EndCase => {
                let end = self.close(word, &[Case])?;
                self.emit(Op::Drop)?;
                self.emit(Op::Join(end))
            }
            _ => unreachable!("the other services are no control words"),
        }
    }

    pub(super) fn require_closed(&mut self, word: Service) -> Result<()> {
        let Some(&open) = self.compiler()?.open.last() else { return Ok(()) };
        let message = format!("`{}` comes before the end of a control structure", word.name());
        Err(self.misplaced(message, Some(open)))
    }

    /// Every counted loop has two entries: its end, to which `?DO` may skip, and its start.
    fn start_counting(&mut self, word: Service) -> Result<()> {
        let end = self.open(QueryDo)?;
        self.compile_core(if word == Do { "(DO)" } else { "(?DO)" })?;
        if word == QueryDo {
            self.branch(end)?;
        }
        let start = self.open(Do)?;
        self.emit(Op::Begin(start))
    }

    fn jump_over(&mut self, target: Label, next: Label) -> Result<()> {
        self.emit(Op::Jump(When::Always, target))?;
        self.emit(Op::Join(next))
    }

    fn open(&mut self, word: Service) -> Result<Label> {
        let open = Open { word, label: self.label()?, span: self.input.word };
        let stack = &mut self.compiler()?.open;
        if stack.len() == MAX_NESTING {
            let message = format!("control structures are nested more than {MAX_NESTING} deep");
            return Err(Stop::error(BAD_STRUCTURE, message));
        }
        stack.push(open);
        Ok(open.label)
    }

    fn close(&mut self, word: Service, partners: &[Service]) -> Result<Label> {
        let label = self.innermost(word, partners)?;
        self.compiler()?.open.pop();
        Ok(label)
    }

    /// The label of the innermost structure, which one of `partners` must have opened.
    fn innermost(&mut self, word: Service, partners: &[Service]) -> Result<Label> {
        match self.compiler()?.open.last().copied() {
            Some(open) if partners.contains(&open.word) => Ok(open.label),
            other => {
                let message = format!("`{}` has no matching `{}`", word.name(), partners[0].name());
                Err(self.misplaced(message, other))
            }
        }
    }

    fn misplaced(&self, message: String, open: Option<Open>) -> Stop {
        let stop = Stop::error(BAD_STRUCTURE, message).at(self.input.word, "");
        match open {
            Some(open) => stop.at(open.span, "this is still open"),
            None => stop,
        }
    }
}
