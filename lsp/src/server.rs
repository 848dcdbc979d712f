//! The protocol's life cycle, and which function answers which message.
//!
//! Messages are handled in order, on one thread. Diagnostics are made when none is waiting, and are
//! put off again if the user types meanwhile. A panic fails only the message that caused it.

use std::io::{self, BufRead, Write};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::Uri;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Backend;
use crate::client::Client;
use crate::features::{
    Answer, Session, actions, commands, completion, contained, diagnostics, documents, formatting,
    highlighting, hover, inlay_hints, navigation, rename, signature, symbols,
};
use crate::files::path_of;
use crate::inbox::Inbox;

/// Answers an editor until it says `exit`, or its input ends. Tells whether it asked for a
/// `shutdown` before that, as the protocol requires.
pub fn serve(
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
    backend: Arc<dyn Backend>,
) -> bool {
    let session = Session::new(Client::new(output), backend);
    let mut server = Server { session, is_shut_down: false, has_changes: false };
    let inbox = Inbox::new(input);
    loop {
        let message = inbox.waiting().or_else(|| {
            if server.has_changes && !server.is_shut_down {
                let outcome =
                    contained(|| diagnostics::publish(&mut server.session, inbox.urgency()));
                server.has_changes = outcome == Ok(false);
                outcome.err().into_iter().for_each(|panic| server.session.client.log_error(panic));
            }
            inbox.next()
        });
        if message.is_none_or(|message| server.handle(message).is_break()) {
            return server.is_shut_down;
        }
    }
}

struct Server {
    session: Session,
    is_shut_down: bool,
    /// Whether the diagnostics that the editor shows may be out of date.
    has_changes: bool,
}

type Outcome = Result<Value, (ErrorCode, String)>;

impl Server {
    fn handle(&mut self, message: io::Result<Message>) -> ControlFlow<()> {
        let client = self.session.client.clone();
        match message {
            Ok(Message::Notification(it)) if it.method == "exit" => return Break(()),
            Ok(Message::Notification(it)) => {
                if let Err(error) | Ok(Err((_, error))) = contained(|| self.notice(it)) {
                    client.log_error(error);
                }
            }
            Ok(Message::Request(request)) => {
                let id = request.id.clone();
                let outcome = contained(|| self.answer(request));
                match outcome.unwrap_or_else(|panic| Some(Err((ErrorCode::InternalError, panic)))) {
                    Some(Ok(value)) => client.send(Response { id, response_result: Ok(value) }),
                    Some(Err((code, message))) => {
                        client.send(Response::new_err(id, code as i32, message))
                    }
                    None => {}
                }
            }
            Ok(Message::Response(_)) => {}
            Err(error) => client.log_error(format!("cannot read a message: {error}")),
        }
        Continue(())
    }

    /// Gives `None` if another thread will answer.
    fn answer(&mut self, Request { id, method, params }: Request) -> Option<Outcome> {
        let session = &mut self.session;
        let is_initialised = session.client.capabilities.get().is_some();
        Some(match &*method {
            "initialize" if !is_initialised => Ok(initialise(session, params)),
            _ if !is_initialised => {
                Err((ErrorCode::ServerNotInitialized, "send `initialize` first".into()))
            }
            _ if self.is_shut_down => {
                Err((ErrorCode::InvalidRequest, "the server is shut down".into()))
            }
            "shutdown" => {
                self.is_shut_down = true;
                Ok(Value::Null)
            }
            "textDocument/codeAction" => call(session, params, actions::code_actions),
            "textDocument/codeLens" => call(session, params, actions::code_lenses),
            "textDocument/completion" => call(session, params, completion::complete),
            "textDocument/definition" => call(session, params, navigation::definition),
            "textDocument/documentHighlight" => call(session, params, navigation::highlights),
            "textDocument/documentSymbol" => call(session, params, symbols::in_document),
            "textDocument/formatting" => call(session, params, formatting::format),
            "textDocument/hover" => call(session, params, hover::hover),
            "textDocument/inlayHint" => call(session, params, inlay_hints::in_range),
            "textDocument/prepareRename" => call(session, params, rename::prepare),
            "textDocument/references" => call(session, params, navigation::references),
            "textDocument/rename" => call(session, params, rename::rename),
            "textDocument/semanticTokens/full" => call(session, params, highlighting::tokens),
            "textDocument/signatureHelp" => call(session, params, signature::help),
            "textDocument/typeDefinition" => call(session, params, navigation::type_definition),
            "workspace/symbol" => call(session, params, symbols::in_workspace),
            "workspace/executeCommand" => {
                Err(call(session, params, |session, params| commands::start(session, id, params))
                    .err()?)
            }
            _ => Err((ErrorCode::MethodNotFound, format!("there is no method `{method}`"))),
        })
    }

    fn notice(&mut self, Notification { method, params }: Notification) -> Outcome {
        let session = &mut self.session;
        self.has_changes = true;
        match &*method {
            _ if session.client.capabilities.get().is_none() => Ok(Value::Null),
            "initialized" => {
                watch_files(&session.client);
                Ok(Value::Null)
            }
            "textDocument/didOpen" => call(session, params, documents::open),
            "textDocument/didChange" => call(session, params, documents::change),
            "textDocument/didClose" => call(session, params, documents::close),
            "workspace/didChangeWorkspaceFolders" => {
                let removed = folders(&params["event"]["removed"]);
                session.workspace.folders.retain(|folder| !removed.contains(folder));
                session.workspace.folders.extend(folders(&params["event"]["added"]));
                Ok(Value::Null)
            }
            // Such as a save. The workspace sees for itself which files have changed.
            _ => Ok(Value::Null),
        }
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    session: &mut Session,
    params: Value,
    feature: impl FnOnce(&mut Session, P) -> Answer<R>,
) -> Outcome {
    let params =
        serde_json::from_value(params).map_err(|it| (ErrorCode::InvalidParams, it.to_string()))?;
    let result = feature(session, params).map_err(|refusal| (ErrorCode::RequestFailed, refusal))?;
    serde_json::to_value(result).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}

/// Only a few of the parameters matter, so an editor that gets another one wrong is still served.
fn initialise(session: &mut Session, params: Value) -> Value {
    session.client.capabilities.get_or_init(|| params["capabilities"].clone());
    session.workspace.folders = match params["workspaceFolders"].is_array() {
        true => folders(&params["workspaceFolders"]),
        false => folders(&json!([{ "uri": params["rootUri"] }])),
    };
    json!({
        "serverInfo": { "name": "ribo", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": "utf-16",
            "textDocumentSync": { "openClose": true, "change": 2, "save": true },
            "codeActionProvider": { "codeActionKinds": ["quickfix", "source"] },
            "codeLensProvider": {},
            "completionProvider": { "triggerCharacters": ["."] },
            "definitionProvider": true,
            "documentFormattingProvider": true,
            "documentHighlightProvider": true,
            "documentSymbolProvider": true,
            "executeCommandProvider": { "commands": commands::ALL },
            "hoverProvider": true,
            "inlayHintProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "semanticTokensProvider": { "legend": highlighting::legend(), "full": true },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "typeDefinitionProvider": true,
            "workspaceSymbolProvider": true,
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        },
    })
}

fn folders(list: &Value) -> Vec<std::path::PathBuf> {
    let uris = list.as_array().into_iter().flatten().filter_map(|folder| folder["uri"].as_str());
    uris.map(|uri| path_of(&Uri::from(uri))).filter(|path| path.is_absolute()).collect()
}

fn watch_files(client: &Client) {
    if client.can("/workspace/didChangeWatchedFiles/dynamicRegistration") {
        let registration = json!({
            "id": "sources",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": [{ "globPattern": "**/*.ribo" }] },
        });
        client.request("client/registerCapability", json!({ "registrations": [registration] }));
    }
}
