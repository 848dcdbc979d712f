//! What `ribo lsp` adds to the server, which is tested in `lsp/tests`: real tests and real code.

use std::io::BufReader;
use std::process::Stdio;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::folder::Folder;

const SOURCE: &str = r#"fn twice(n: Int) -> Int { 2 * n }
test "good" { print(twice(2)); }
test "bad" { assert_eq(twice(2), 5); }
"#;

#[test]
fn the_server_runs_tests_and_shows_code_of_an_unsaved_file() {
    let folder = Folder::new();
    let mut command = folder.command("lsp --stdio");
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap());
    let mut send = |message: Message| {
        message.write(&mut input).unwrap();
        while let Message::Request(_) = message {
            if let Message::Response(response) = Message::read(&mut output).unwrap().unwrap() {
                return response.response_result.unwrap();
            }
        }
        Value::Null
    };
    let request = |method: &str, params| Request::new(1.into(), method.into(), params).into();
    let notice = |method: &str, params| Notification::new(method.into(), params).into();

    send(request("initialize", json!({ "capabilities": {} })));
    let uri = "untitled:a.ribo";
    let document = json!({ "uri": uri, "languageId": "ribo", "version": 1, "text": SOURCE });
    send(notice("textDocument/didOpen", json!({ "textDocument": document })));
    let mut execute = |command: &str, argument: Value| {
        let params = json!({ "command": command, "arguments": [uri, argument] });
        send(request("workspace/executeCommand", params))
    };
    for _ in 0..2 {
        assert_eq!(
            execute("ribo.runTest", "good".into()),
            json!({ "passed": true, "output": "4\n" })
        );
    }
    let failed = execute("ribo.runTest", "bad".into());
    assert_eq!(failed["passed"], false);
    assert!(failed["output"].as_str().unwrap().contains("a.ribo:3:14"), "{failed}");

    let mut shown = |command| {
        let answer = execute(command, json!({ "line": 0, "character": 28 }));
        let path = answer["uri"].as_str().unwrap().strip_prefix("file://").unwrap().to_owned();
        (std::fs::read_to_string(&path).unwrap(), path)
    };
    let (ir, path) = shown("ribo.showIr");
    assert!(ir.contains("twice"), "{ir}");
    if cfg!(feature = "jit") {
        assert!(shown("ribo.showMachineCode").0.contains("2 * n"));
    }

    send(request("shutdown", Value::Null));
    send(notice("exit", Value::Null));
    assert!(server.wait().unwrap().success());
    assert!(!std::fs::exists(path).unwrap());
}
