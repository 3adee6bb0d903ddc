//! `whilom serve`, through its socket. The pages have their own tests, in `cli/viewer/tests`.

mod calls;
mod guards;
mod overlay;
mod tables;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value as Json;

use crate::{Sandbox, sandbox};

struct Server {
    process: Child,
    /// `127.0.0.1:PORT`.
    host: String,
    token: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Server {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let arguments = shlex::split(&format!("serve {arguments}")).unwrap();
        let mut process = sandbox.command(&arguments).stdout(Stdio::piped()).spawn().unwrap();
        let mut address = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut address).unwrap();
        let ["http:", "", host, token, "\n"] = address.split('/').collect::<Vec<_>>()[..] else {
            panic!("{address:?}")
        };
        Self { process, host: host.into(), token: token.into() }
    }

    /// Serves a program, after so many ticks.
    fn of(program: &str, ticks: u32) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("program.wh", program);
        Self::start(&sandbox, &format!("program.wh --ticks {ticks}"))
    }

    fn connect(&self, bytes: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(sandbox::PATIENCE)).unwrap();
        stream.write_all(bytes.as_bytes()).unwrap();
        stream
    }

    /// Sends a request whose first line and headers are given, each with its line end.
    fn send(&self, head: &str, body: &str) -> Reply {
        let mut bytes = vec![];
        // A server that closes with some of the request unread resets the connection, after its reply.
        let _ = self.connect(&format!("{head}Connection: close\r\n\r\n{body}")).read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no reply: {text:?}"));
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    /// A good request's first line and `Host`.
    fn head(&self, method: &str, path: &str) -> String {
        format!("{method} /{}{path} HTTP/1.1\r\nHost: {}\r\n", self.token, self.host)
    }

    fn post(&self, name: &str, body: &str) -> Reply {
        self.send(&format!("{}Content-Length: {}\r\n", self.head("POST", &format!("/api/{name}")), body.len()), body)
    }

    /// The answer to a call that must succeed.
    #[track_caller]
    fn call(&self, name: &str, fields: Json) -> Json {
        let reply = self.post(name, &fields.to_string());
        assert_eq!(reply.status, 200, "{name} {fields}: {}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    #[track_caller]
    fn refuses(&self, name: &str, fields: Json, status: u16, phrase: &str) {
        let reply = self.post(name, &fields.to_string());
        assert!(reply.status == status && reply.body.contains(phrase), "{name} {fields}: {reply:?}");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// What a JSON pointer finds in each item of a list.
fn each(list: &Json, pointer: &str) -> Json {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}
