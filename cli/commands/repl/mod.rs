//! `ribo repl`.

mod commands;
mod complete;
mod session;
#[cfg(test)]
mod tests;
mod variables;

use std::cell::RefCell;
use std::io::Write;
use std::ops::ControlFlow::{self, Break, Continue};

use clap::Args;
use ribo::{Error, Kind};
use ribo_frontend::Lines;

use self::session::Session;
use crate::context::Context;
use crate::options::Execution;
use crate::terminal::Terminal;
use crate::terminal::prompt::{Prompt, Typed};

#[derive(Args)]
#[command(mut_arg("no_memo", |it| it.hide(true)))]
pub struct Repl {
    #[command(flatten)]
    execution: Execution,
}

const GREETING: &str =
    concat!("ribo ", env!("CARGO_PKG_VERSION"), ". :help lists the commands, and Ctrl-D leaves.\n");

impl Repl {
    pub fn execute(self, context: &mut Context) -> Result<(), Error> {
        let (mut run, store) = (self.execution.for_kind(Kind::Source), context.optional_store()?);
        let (session, lines);
        let mut prompt = Prompt::open("ribo", GREETING, &mut run)?;
        (session, lines) = (RefCell::new(Session::new(run, store)), RefCell::new(Lines::default()));
        prompt.complete_with(|line| session.borrow_mut().complete(lines.borrow().text(), line));

        loop {
            let is_first = lines.borrow().is_empty();
            let typed = prompt.read(if is_first { "> " } else { "| " })?;
            let lines = &mut *lines.borrow_mut();
            let (inputs, is_last) = match typed {
                Typed::Line(text)
                    if text.contains('\n') && is_first && session.borrow().is_one_input(&text) =>
                {
                    (vec![text], false)
                }
                Typed::Line(text) => {
                    let push = |line| lines.push(line, session.borrow().task().budget());
                    (text.split('\n').filter_map(push).collect(), false)
                }
                Typed::Cancelled => {
                    lines.take();
                    continue;
                }
                Typed::End => (vec![lines.take()], true),
            };
            for input in inputs {
                prompt.remember(input.trim_end());
                let session = &mut session.borrow_mut();
                match self.answer(&input, session, &prompt, &mut context.terminal)? {
                    Continue(true) if !is_last => {}
                    Continue(false) if !is_last => break,
                    _ => return Ok(()),
                }
            }
        }
    }

    /// Breaks to leave, or tells whether to go on with the rest of what was pasted.
    fn answer(
        &self,
        input: &str,
        session: &mut Session,
        prompt: &Prompt<'_>,
        terminal: &mut Terminal,
    ) -> Result<ControlFlow<(), bool>, Error> {
        let reply = session.enter(input, &mut terminal.out);
        terminal.out.flush().map_err(Error::Output)?;
        let was_interrupted = prompt.take_interrupt();
        match reply {
            Ok(reply) if reply.quits => return Ok(Break(())),
            Ok(reply) => terminal.answer(&reply.warnings),
            Err(error @ Error::Output(_)) => return Err(error),
            Err(mut error) => {
                self.execution.explain(&mut error);
                terminal.answer(&error.diagnostics());
            }
        }
        Ok(Continue(!was_interrupted))
    }
}
