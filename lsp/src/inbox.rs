//! The messages that have arrived and wait for their turn. A thread of its own reads them, so that
//! the server can see that someone is typing while it is still busy with an earlier text.

use std::io::{self, BufRead, ErrorKind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use lsp_server::Message;

use crate::limits::Interruption;

pub struct Inbox {
    messages: mpsc::Receiver<io::Result<Message>>,
    urgent: Arc<AtomicUsize>,
}

impl Inbox {
    pub fn new(mut input: impl BufRead + Send + 'static) -> Self {
        let ((sender, messages), urgent) = (mpsc::channel(), Arc::<AtomicUsize>::default());
        let waiting = urgent.clone();
        std::thread::spawn(move || {
            while let Some(message) = Message::read(&mut input).transpose() {
                // After a malformed message the next can still be read.
                let is_last = message.as_ref().is_err_and(|it| it.kind() != ErrorKind::InvalidData);
                waiting.fetch_add(usize::from(is_urgent(&message)), Relaxed);
                if sender.send(message).is_err() || is_last {
                    break;
                }
            }
        });
        Self { messages, urgent }
    }

    /// Waits for the next message. Gives `None` once the input has ended.
    pub fn next(&self) -> Option<io::Result<Message>> {
        self.messages.recv().ok().inspect(|message| self.take(message))
    }

    /// The next message, if it is there already.
    pub fn waiting(&self) -> Option<io::Result<Message>> {
        self.messages.try_recv().ok().inspect(|message| self.take(message))
    }

    /// Tells whether a message waits that should not wait for diagnostics.
    pub fn urgency(&self) -> impl Interruption + use<> {
        let urgent = self.urgent.clone();
        move || urgent.load(Relaxed) > 0
    }

    fn take(&self, message: &io::Result<Message>) {
        self.urgent.fetch_sub(usize::from(is_urgent(message)), Relaxed);
    }
}

/// An edit outdates the diagnostics, and the other two need no full analysis.
fn is_urgent(message: &io::Result<Message>) -> bool {
    match message {
        Ok(Message::Notification(it)) => it.method == "textDocument/didChange",
        Ok(Message::Request(it)) => {
            matches!(&*it.method, "textDocument/completion" | "textDocument/signatureHelp")
        }
        _ => false,
    }
}
