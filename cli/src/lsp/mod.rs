//! The language server. It keeps the texts that are open (`workspace`), checks the program that each is part of
//! (`diagnostics`), and answers from an `index` of that program's tokens, so that half-written code gets help too.

mod complete;
mod diagnostics;
mod index;
mod lookup;
mod manual;
mod place;
mod workspace;

use std::collections::BTreeSet;
use std::io::{self, BufReader, Write};
use std::sync::mpsc;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::index::Index;
use self::workspace::Workspace;
use crate::layout;

/// Serves until `exit`, or the end of the input.
pub fn serve() -> io::Result<()> {
    let (sender, inbox) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = BufReader::new(io::stdin());
        while let Some(message) = Message::read(&mut input).transpose() {
            let is_broken = message.as_ref().is_err_and(|error| !is_bad_body(error));
            if sender.send(message).is_err() || is_broken {
                break;
            }
        }
    });
    let mut server = Server::default();
    loop {
        // Checking waits for a pause, so that a burst of edits is checked once.
        let next = inbox.try_recv().ok();
        if next.is_none() {
            server.publish()?;
        }
        let next = next.or_else(|| inbox.recv().ok()).transpose();
        if next.as_ref().is_err_and(is_bad_body) {
            refuse_bad_body()?;
            continue;
        }
        match next? {
            Some(Message::Request(request)) => {
                server.publish()?;
                send(server.respond(request))?;
            }
            Some(Message::Notification(note)) if note.method == "exit" && !server.is_shut_down => {
                return Err(io::Error::other("it was told to exit before `shutdown`"));
            }
            Some(Message::Notification(note)) if note.method != "exit" => server.note(&note),
            Some(Message::Response(_)) => {}
            _ => return Ok(()),
        }
    }
}

/// After a bad body the next message can still be found, as it cannot after a bad header.
fn is_bad_body(error: &io::Error) -> bool {
    error.to_string().starts_with("malformed LSP payload")
}

/// A [`Response`] cannot have the `null` id that this needs.
fn refuse_bad_body() -> io::Result<()> {
    let error = json!({ "code": ErrorCode::ParseError as i32, "message": "the message is not valid JSON-RPC" });
    let (text, mut out) = (json!({ "jsonrpc": "2.0", "id": null, "error": error }).to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| out.flush())
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

#[derive(Default)]
struct Server {
    workspace: Workspace,
    /// Whether anything has changed since the last check.
    is_stale: bool,
    /// The files in which the editor shows diagnostics.
    marked: BTreeSet<String>,
    is_shut_down: bool,
}

impl Server {
    fn note(&mut self, Notification { method, params }: &Notification) {
        let document = &params["textDocument"];
        let last_change = params["contentChanges"].as_array().and_then(|changes| changes.last());
        match (&**method, document["uri"].as_str(), last_change.unwrap_or(document)["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(uri), Some(text)) => {
                self.workspace.open(uri, text)
            }
            ("textDocument/didClose", Some(uri), _) => self.workspace.close(uri),
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", ..) => {}
            _ => return,
        }
        self.is_stale = true;
    }

    fn publish(&mut self) -> io::Result<()> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let mut found = diagnostics::of(&self.workspace);
        let marked = found.iter().filter(|(_, all)| !all.is_empty()).map(|(uri, _)| uri.clone()).collect();
        std::mem::replace(&mut self.marked, marked).into_iter().for_each(|uri| _ = found.entry(uri).or_default());
        found.into_iter().try_for_each(|(uri, all)| {
            send(Notification::new("textDocument/publishDiagnostics".into(), json!({ "uri": uri, "diagnostics": all })))
        })
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        let refuse = |code: ErrorCode, why: String| Response::new_err(id.clone(), code as i32, why);
        let answer: fn(&Workspace, &Index, usize) -> Value = match &*method {
            _ if self.is_shut_down => return refuse(ErrorCode::InvalidRequest, "the server has shut down".into()),
            "initialize" => return Response::new_ok(id, capabilities()),
            "shutdown" => {
                self.is_shut_down = true;
                return Response::new_ok(id, Value::Null);
            }
            "textDocument/completion" => |_, index, offset| complete::at(index, offset),
            "textDocument/hover" => |_, index, offset| lookup::hover(index, offset),
            "textDocument/definition" => lookup::definition,
            "textDocument/documentSymbol" => |_, index, _| lookup::outline(index),
            "textDocument/formatting" => |_, index, _| format(&index.own().text),
            _ => return refuse(ErrorCode::MethodNotFound, format!("`{method}` is not served")),
        };
        let Some(files) = params["textDocument"]["uri"].as_str().and_then(|uri| self.workspace.program_of(uri)) else {
            return refuse(ErrorCode::InvalidParams, "the document is not open, and cannot be read".into());
        };
        let index = Index::new(&files);
        let offset = place::offset(&index.own().text, &params["position"]);
        Response::new_ok(id, answer(&self.workspace, &index, offset))
    }
}

fn capabilities() -> Value {
    json!({
        "serverInfo": { "name": "whilom", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "completionProvider": { "triggerCharacters": ["."] },
            "hoverProvider": true,
            "definitionProvider": true,
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
        },
    })
}

/// One edit of the whole text, or none if it is laid out already or has a syntax error.
fn format(text: &str) -> Value {
    let is_sound =
        text.len() <= whilom_query::limits::MAX_SOURCE_BYTES && whilom_query::syntax::parse(0, text).1.is_empty();
    let laid_out = is_sound.then(|| layout::format(text)).filter(|new| new != text);
    laid_out
        .map(|new| json!({ "range": place::Lines::new(text).range(0..text.len()), "newText": new }))
        .into_iter()
        .collect()
}
