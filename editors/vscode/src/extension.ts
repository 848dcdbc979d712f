// Starts `ribo lsp`. All features are the server's.

import { commands, type ExtensionContext, window, workspace } from "vscode";
import { type ExecuteCommandSignature, LanguageClient } from "vscode-languageclient/node";

interface TestResult {
  passed: boolean;
  output: string;
}

const output = window.createOutputChannel("Ribo", { log: true });
let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  context.subscriptions.push(
    output,
    commands.registerCommand("ribo.restart", restart),
    workspace.onDidChangeConfiguration(async (change): Promise<void> => {
      if (change.affectsConfiguration("ribo.path")) {
        await restart();
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
}

async function restart(): Promise<void> {
  await deactivate();
  const command = workspace.getConfiguration("ribo").get<string>("path", "ribo");
  client = new LanguageClient(
    "ribo",
    "Ribo",
    { command, args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "ribo" })),
      outputChannel: output,
      middleware: { executeCommand },
    },
  );
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start "${command} lsp". Install ribo, or set ribo.path.`);
  }
}

async function executeCommand(command: string, args: unknown[], next: ExecuteCommandSignature): Promise<unknown> {
  const editor = window.activeTextEditor;
  // From the palette, a command is about the cursor.
  if (args.length === 0 && editor !== undefined) {
    const { line, character } = editor.selection.active;
    return next(command, [editor.document.uri.toString(), { line, character }]);
  }
  const result: unknown = await next(command, args);
  // A notification would join the lines of the report.
  const report = command === "ribo.runTest" ? (result as TestResult | undefined)?.output : undefined;
  if (report) {
    output.info(`test "${String(args[1])}"\n${report}`);
    output.show(true);
  }
  return result;
}
