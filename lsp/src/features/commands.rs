//! The commands that need the backend. Each runs on a thread of its own, on the texts as they were
//! when it was given, so that a slow test keeps nobody from typing.

use std::path::Path;

use lsp_server::{ErrorCode, RequestId, Response};
use lsp_types::{
    ExecuteCommandParams, MessageType, Position, TextDocumentIdentifier,
    TextDocumentPositionParams, Uri,
};
use ribo_diagnostics::Diagnostic;
use ribo_diagnostics::wording::quoted;
use ribo_frontend::Options;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Answer, Session, contained};
use crate::View;
use crate::files::path_of;
use crate::limits::budget;

/// Its arguments are a document's URI and the test's title.
pub const RUN_TEST: &str = "ribo.runTest";
/// Their arguments are a document's URI and a position in a function, or on its name anywhere.
pub const SHOW_IR: &str = "ribo.showIr";
pub const SHOW_MACHINE_CODE: &str = "ribo.showMachineCode";
pub const ALL: [&str; 3] = [RUN_TEST, SHOW_IR, SHOW_MACHINE_CODE];

type Job = Box<dyn FnOnce() -> Answer<Value> + Send>;

/// As much as the main thread has, where the command runs tests.
const STACK_BYTES: usize = 8 << 20;

/// Unless it refuses, the request `id` is answered later.
pub fn start(session: &mut Session, id: RequestId, params: ExecuteCommandParams) -> Answer<()> {
    let job = match &*params.command {
        RUN_TEST => run_test(session, arguments(params)?),
        SHOW_IR => show(session, View::Ir, arguments(params)?)?,
        SHOW_MACHINE_CODE => show(session, View::MachineCode, arguments(params)?)?,
        other => return Err(format!("there is no command {}", quoted(other))),
    };
    let client = session.client.clone();
    let respond = move || match contained(job).flatten() {
        Ok(value) => client.send(Response::new_ok(id, value)),
        Err(refusal) => {
            client.send(Response::new_err(id, ErrorCode::RequestFailed as i32, refusal))
        }
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(respond);
    thread.map(drop).map_err(|error| format!("cannot start a thread: {error}"))
}

fn arguments<T: DeserializeOwned>(params: ExecuteCommandParams) -> Answer<T> {
    serde_json::from_value(params.arguments.unwrap_or_default().into())
        .map_err(|error| format!("wrong arguments for {}: {error}", quoted(&params.command)))
}

fn run_test(session: &Session, (uri, title): (Uri, String)) -> Job {
    let (client, backend) = (session.client.clone(), session.backend.clone());
    let files = session.workspace.files.clone();
    Box::new(move || {
        let (options, read) =
            (Options { tests: true, exports: false }, |path: &Path| files.read(path));
        let program =
            ribo_frontend::compile(&path_of(&uri), read, options, &budget()).map_err(refusal)?;
        if !program.tests.first().is_some_and(|titles| titles.contains(&title)) {
            return Err(format!("there is no test {}", quoted(&title)));
        }
        let (kind, verdict, output) = match backend.run_test(program, &title) {
            Ok(printed) => (MessageType::Info, "passed", printed),
            Err(report) => (MessageType::Error, "failed", report),
        };
        // Some editors show it on one line.
        let details =
            if output.is_empty() { String::new() } else { format!(": {}", output.trim_end()) };
        client.tell(kind, format!("test {} {verdict}{details}", quoted(&title)));
        Ok(json!({ "passed": verdict == "passed", "output": output }))
    })
}

fn show(session: &mut Session, view: View, (uri, position): (Uri, Position)) -> Answer<Job> {
    let at = TextDocumentPositionParams { text_document: TextDocumentIdentifier { uri }, position };
    let compiled = session.ask_at(&at, |file, offset| file.compile_function(offset, &budget()));
    let (program, function) = compiled.ok_or("there is no function here")?.map_err(refusal)?;
    let (client, backend) = (session.client.clone(), session.backend.clone());
    let files = session.workspace.files.clone();
    Ok(Box::new(move || {
        let text = backend.show(program, &function, view)?;
        let name = format!("{function}.{}", if view == View::Ir { "rir" } else { "asm" });
        let uri = files
            .write_scratch(&name, &text)
            .map_err(|error| format!("cannot write {name}: {error}"))?;
        match client.can("/window/showDocument/support") {
            true => client.request("window/showDocument", json!({ "uri": uri, "takeFocus": true })),
            false => client.tell(MessageType::Info, format!("see {}", path_of(&uri).display())),
        }
        Ok(json!({ "uri": uri }))
    }))
}

fn refusal(errors: Vec<Diagnostic>) -> String {
    let first = errors.first().map(|error| {
        let place = error.labels.first().map(|it| it.source.location(it.range.start) + ": ");
        place.unwrap_or_default() + &error.message
    });
    format!("the program does not compile: {}", first.unwrap_or_default())
}
