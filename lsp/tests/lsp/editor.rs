//! An editor that talks to a server through a pair of pipes.

use std::collections::HashMap;
use std::io::{BufReader, PipeReader, PipeWriter};
use std::sync::Arc;
use std::thread::JoinHandle;

use lsp_server::{Message, Notification, Request};
use ribo_frontend::Compiled;
use ribo_ir::Artifact;
use ribo_lsp::{Backend, View};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Editor {
    pub folder: TempDir,
    pub input: PipeWriter,
    output: BufReader<PipeReader>,
    pub server: JoinHandle<bool>,
    last_id: i32,
    /// The text and the version of each open file, by name.
    open: HashMap<String, (String, i32)>,
    /// The latest parameters of `publishDiagnostics`, by URI.
    published: HashMap<String, Value>,
    /// The method and the parameters of all else that the server has sent of its own accord.
    pub received: Vec<(String, Value)>,
}

/// Says what it was asked. The real backend is tested with the command.
pub struct Echo;

impl Backend for Echo {
    fn run_test(&self, program: Compiled, title: &str) -> Result<String, String> {
        assert_ne!(title, "panics");
        Ok(format!("{title} of {}", program.tests[0].len()))
    }

    fn show(&self, program: Artifact, function: &str, view: View) -> Result<String, String> {
        let is_there = program.functions().unwrap().values().any(|it| it.name == function);
        Ok(format!("{view:?} of {function}: {is_there}"))
    }

    fn library_manual(&self) -> &str {
        include_str!("../../../docs/library.md")
    }
}

impl Editor {
    pub fn start(backend: impl Backend + 'static) -> Self {
        let ((server_input, input), (output, server_output)) =
            (std::io::pipe().unwrap(), std::io::pipe().unwrap());
        let serve =
            || ribo_lsp::serve(BufReader::new(server_input), server_output, Arc::new(backend));
        let mut editor = Self {
            folder: TempDir::with_prefix("an é ").unwrap(),
            input,
            output: BufReader::new(output),
            server: std::thread::spawn(serve),
            last_id: 0,
            open: HashMap::new(),
            published: HashMap::new(),
            received: Vec::new(),
        };
        let capabilities = json!({
            "window": { "showDocument": { "support": true } },
            "workspace": { "inlayHint": { "refreshSupport": true } },
        });
        editor.request(
            "initialize",
            json!({ "rootUri": editor.uri(""), "capabilities": capabilities }),
        );
        editor.notify("initialized", json!({}));
        editor
    }

    /// A name with a `:` is a URI already.
    pub fn uri(&self, name: &str) -> String {
        let path = self.folder.path().join(name).display().to_string();
        if name.contains(':') {
            name.into()
        } else {
            format!("file://{}", path.replace(' ', "%20").replace('é', "%C3%A9"))
        }
    }

    pub fn text(&self, name: &str) -> String {
        let saved = || std::fs::read_to_string(self.folder.path().join(name)).unwrap();
        self.open.get(name).map_or_else(saved, |open| open.0.clone())
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.open.insert(name.into(), (text.into(), 1));
        let document =
            json!({ "uri": self.uri(name), "languageId": "ribo", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces a range of bytes.
    pub fn edit(&mut self, name: &str, range: std::ops::Range<usize>, new: &str) {
        let (uri, (text, version)) = (self.uri(name), self.open.get_mut(name).unwrap());
        let [start, end] = [range.start, range.end].map(|offset| position(text, offset));
        text.replace_range(range, new);
        *version += 1;
        let params = json!({
            "textDocument": { "uri": uri, "version": version },
            "contentChanges": [{ "range": { "start": start, "end": end }, "text": new }],
        });
        self.notify("textDocument/didChange", params);
    }

    /// The parameters of a request about an offset.
    pub fn at(&self, name: &str, offset: usize) -> Value {
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position(&self.text(name), offset) })
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.last_id += 1;
        Message::from(Request::new(self.last_id.into(), method.into(), params))
            .write(&mut self.input)
            .unwrap();
        loop {
            if let Some(response) = self.receive() {
                assert_eq!(response.id, self.last_id.into());
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    /// Waits for the diagnostics of the present text of an open file.
    pub fn diagnostics(&mut self, name: &str) -> Vec<Value> {
        let version = json!(self.open[name].1);
        self.diagnostics_once(name, |params| params["version"] == version)
    }

    pub fn diagnostics_once(&mut self, name: &str, is_due: impl Fn(&Value) -> bool) -> Vec<Value> {
        loop {
            if let Some(params) = self.published.get(&self.uri(name)).filter(|it| is_due(it)) {
                return params["diagnostics"].as_array().unwrap().clone();
            }
            self.receive();
            let panic = self.received.iter().find(|it| it.0 == "window/logMessage");
            assert_eq!(panic, None, "{}", self.text(name));
        }
    }

    fn receive(&mut self) -> Option<lsp_server::Response> {
        match Message::read(&mut self.output).unwrap().expect("the server has ended") {
            Message::Response(response) => return Some(response),
            Message::Notification(it) if it.method == "textDocument/publishDiagnostics" => {
                self.published.insert(it.params["uri"].as_str().unwrap().into(), it.params);
            }
            Message::Notification(Notification { method, params })
            | Message::Request(Request { method, params, .. }) => {
                self.received.push((method, params));
            }
        }
        None
    }
}

/// For a text whose lines end in LF or CRLF.
pub fn position(text: &str, offset: usize) -> Value {
    let line = &text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..offset];
    json!({ "line": text[..offset].bytes().filter(|&it| it == b'\n').count(), "character": line.encode_utf16().count() })
}
