// Starts `whilom lsp` when a program is opened.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

exports.activate = (context) => {
  const server = { command: workspace.getConfiguration("whilom").get("path"), args: ["lsp"] };
  const client = new LanguageClient("whilom", "Whilom", server, { documentSelector: [{ language: "whilom" }] });
  context.subscriptions.push(client);
  return client.start();
};
