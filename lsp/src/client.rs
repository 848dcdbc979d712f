//! The editor at the other end. Any thread may write to it.

use std::io::Write;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use lsp_server::{Message, Notification, Request};
use lsp_types::{MessageType, ShowMessageParams};
use serde_json::Value;

pub struct Client {
    output: Mutex<Box<dyn Write + Send>>,
    requests: AtomicI32,
    /// What it says of itself in its first request.
    pub capabilities: OnceLock<Value>,
}

impl Client {
    pub fn new(output: impl Write + Send + 'static) -> Self {
        let (requests, capabilities) = Default::default();
        Self { output: Mutex::new(Box::new(output)), requests, capabilities }
    }

    /// Whether it has the capability at this JSON pointer.
    pub fn can(&self, pointer: &str) -> bool {
        self.capabilities.get().and_then(|all| all.pointer(pointer)) == Some(&Value::Bool(true))
    }

    pub fn send(&self, message: impl Into<Message>) {
        let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
        // An editor that has gone also ends the input, which ends the server.
        _ = message.into().write(&mut *output);
    }

    pub fn notify<N: lsp_types::Notification>(&self, params: N::Params) {
        self.send(Notification::new(N::METHOD.as_str().into(), params));
    }

    /// Its answer is not awaited.
    pub fn request(&self, method: &str, params: Value) {
        let id = self.requests.fetch_add(1, Ordering::Relaxed);
        self.send(Request::new(id.into(), method.into(), params));
    }

    /// Has it ask again for the semantic tokens and the inlay hints of all documents.
    pub fn refresh_views(&self) {
        for view in ["semanticTokens", "inlayHint"] {
            if self.can(&format!("/workspace/{view}/refreshSupport")) {
                self.request(&format!("workspace/{view}/refresh"), Value::Null);
            }
        }
    }

    pub fn tell(&self, kind: MessageType, message: String) {
        self.notify::<lsp_types::ShowMessageNotification>(ShowMessageParams { kind, message });
    }

    pub fn log_error(&self, message: String) {
        let params = lsp_types::LogMessageParams { kind: MessageType::Error, message };
        self.notify::<lsp_types::LogMessageNotification>(params);
    }
}
