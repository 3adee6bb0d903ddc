//! Whom the server refuses, and its limits.

use std::io::Read;

use serde_json::json;

use super::Server;
use crate::{FAMILY, Sandbox};

const ENDLESS: &str = "n = count { a in 1..=1000000, b in 1..=1000000, a * b % 7 == 9 }";

#[test]
fn it_listens_on_loopback_with_a_new_token_each_time() {
    let (one, other) = (Server::of(FAMILY, 0), Server::of(FAMILY, 0));
    assert!(one.host.starts_with("127.0.0.1:"), "{}", one.host);
    assert_eq!(one.token.len(), 32);
    assert_ne!(one.token, other.token);
    let sandbox = Sandbox::with_programs();
    let port = one.host.split_once(':').unwrap().1;
    sandbox.whilom(&format!("serve family.wh --port {port}")).fails(1, &["cannot listen on port", port]);
}

#[test]
fn nothing_is_served_without_the_token() {
    let server = Server::of(FAMILY, 0);
    let (token, host) = (&server.token, &server.host);
    let wrong = format!("{}{}", &token[..31], if token.ends_with('0') { '1' } else { '0' });
    for path in ["/".into(), "/app.js".into(), "/api/step".into(), format!("/{wrong}/"), format!("/{}/", &token[..31])]
    {
        for method in ["GET", "POST"] {
            let reply = server.send(&format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\n"), "");
            assert!(reply.status == 403 && !format!("{reply:?}").contains(token), "{path}: {reply:?}");
        }
    }
    assert_eq!(server.call("world", json!({}))["now"], 0);
    let page = server.send(&server.head("GET", "/"), "");
    assert!(page.body.contains("<title>Whilom") && page.head.contains("default-src 'self'"), "{page:?}");
    assert!(server.send(&server.head("GET", ""), "").head.contains(&format!("location: /{token}/")));
}

#[test]
fn host_and_origin_must_be_its_own() {
    let server = Server::of(FAMILY, 0);
    let (host, local) = (&server.host, server.host.replace("127.0.0.1", "localhost"));
    let status =
        |headers: &str| server.send(&format!("POST /{}/api/step HTTP/1.1\r\n{headers}", server.token), "").status;
    for name in ["other.test", "127.0.0.1.other.test", "localhost.other.test:80", "127.0.0.1:80@other.test", ""] {
        assert_eq!(status(&format!("Host: {name}\r\n")), 403, "{name}");
    }
    assert_eq!(status(""), 403);
    assert_eq!(status(&format!("Host: {host}\r\nHost: other.test\r\n")), 403);
    for origin in
        ["http://other.test", "null", "http://127.0.0.1:1", &format!("https://{host}"), &format!("http://{host}0")]
    {
        assert_eq!(status(&format!("Host: {host}\r\nOrigin: {origin}\r\n")), 403, "{origin}");
    }
    assert_eq!(server.send(&server.head("GET", "/api/step"), "").status, 405);
    assert_eq!(server.call("world", json!({}))["now"], 0);
    assert_eq!(status(&format!("Host: {host}\r\nOrigin: http://{host}\r\n")), 200);
    assert_eq!(status(&format!("Host: {local}\r\nOrigin: http://{local}\r\n")), 200);
    assert_eq!(server.call("world", json!({}))["now"], 2);
}

#[test]
fn a_request_cannot_name_a_file() {
    let sandbox = Sandbox::with_programs();
    sandbox.write("private.wh", "table Private(n: int);");
    let server = Server::start(&sandbox, "family.wh");
    let whole = sandbox.path("private.wh").display().to_string();
    for path in ["/private.wh", "/../private.wh", "/%2e%2e/private.wh", "/pages/../app.js", "/../package.json", &whole]
    {
        assert_eq!(server.send(&server.head("GET", path), "").status, 404, "{path}");
    }
    for text in ["include \"private.wh\";", "load Person from \"private.wh\";"] {
        server.refuses("rows", json!({ "query": text }), 422, "expected");
        server.refuses("do", json!({ "input": text }), 422, "expected");
        server.refuses("fork", json!({ "set": { "GIFT": format!("1; {text}") } }), 422, "expected");
    }
    server.refuses("fork", json!({ "out": "made.whdb" }), 400, "unknown field `out`");
    server.refuses("fork", json!({ "program": "private.wh" }), 400, "unknown field `program`");
    assert!(!sandbox.path("made.whdb").exists());
}

#[test]
fn a_request_is_limited_in_size() {
    let server = Server::of(FAMILY, 0);
    let head = server.head("POST", "/api/world");
    assert_eq!(server.post("world", &format!("{{{}}}", " ".repeat(65_534))).status, 200);
    assert_eq!(server.send(&format!("{head}Content-Length: 65537\r\n"), "").status, 413);
    let chunks = format!("10001\r\n{}\r\n0\r\n\r\n", " ".repeat(0x10001));
    assert_eq!(server.send(&format!("{head}Transfer-Encoding: chunked\r\n"), &chunks).status, 413);
    assert_eq!(server.send(&format!("{head}Padding: {}\r\n", "x".repeat(40_000)), "").status, 431);
    server.refuses("rows", json!({ "type": "Person", "limit": 5001 }), 400, "at most 5000");
}

#[test]
fn a_request_is_limited_in_time() {
    let server = Server::start(&Sandbox::with_programs(), "family.wh --timeout 1 --max-rows 1000000000000");
    let mut unfinished = server.connect("GET / HTT");
    server.refuses("rows", json!({ "query": ENDLESS }), 503, "more than 1 s");
    assert_eq!(server.send(&format!("{}Content-Length: 9\r\n", server.head("POST", "/api/world")), "{").status, 408);
    unfinished.read_to_end(&mut vec![]).unwrap();
    // On a busy machine even a small call may miss so short a limit, but none would pass if the query still ran.
    assert!((0..30).any(|_| server.post("tick", "").status == 200));
}

#[test]
fn a_call_stops_when_its_caller_goes() {
    let server = Server::start(&Sandbox::with_programs(), "family.wh --timeout 200 --max-rows 1000000000000");
    let body = json!({ "query": ENDLESS }).to_string();
    let caller =
        server.connect(&format!("{}Content-Length: {}\r\n\r\n{body}", server.head("POST", "/api/rows"), body.len()));
    // Pages are served meanwhile.
    assert_eq!(server.send(&server.head("GET", "/app.js"), "").status, 200);
    std::thread::sleep(std::time::Duration::from_millis(200));
    drop(caller);
    assert_eq!(server.call("rows", json!({ "type": "Person" }))["total"], 3);
}

#[test]
fn bad_fields_are_refused_by_every_call() {
    let server = Server::of(FAMILY, 8);
    for body in ["[]", "{", "7", &"[".repeat(10_000)] {
        assert_eq!(server.post("world", body).status, 400, "{body}");
    }
    assert_eq!(server.post("nothing", "").status, 404);
    for name in super::calls::documented() {
        server.refuses(name, json!({ "colour": 1 }), 400, "unknown field `colour`");
        server.refuses(name, json!({ "at": 9 }), 422, "not in this history");
        server.refuses(name, json!({ "at": true }), 400, "`at` is a tick");
        server.refuses(name, json!({ "world": "beside" }), 422, "no world beside");
    }
    server.refuses("rows", json!({ "type": "Person(p), Person" }), 422, "there is no type");
    server.refuses("rows", json!({ "type": "Person", "sort": 4 }), 400, "no column 4");
    server.refuses("rows", json!({ "query": "Persn(p)" }), 422, "did you mean `Person`");
    server.refuses("life", json!({ "who": { "type": "Person", "id": "1 || true" } }), 422, "there is no Person");
    server.refuses("life", json!({ "who": { "type": "Married", "id": 1 } }), 422, "there is no Married");
    server.refuses("ages", json!({ "type": "Person", "column": 9 }), 400, "no column 9");
    server.refuses("network", json!({ "types": ["Gift"] }), 422, "two references");
}

#[test]
fn an_id_stays_text() {
    let id = r#"<script>"{now}\"#;
    let server = Server::of(r#"existent Guest(id: text); Guest("<script>\"{{now}}\\"); Guest("other");"#, 1);
    let who = json!({ "type": "Guest", "id": id });
    assert_eq!(server.call("life", json!({ "who": who }))["who"], who);
    assert_eq!(server.call("ties", json!({ "who": who }))["row"], json!([who]));
    let fact = &server.call("rows", json!({ "type": "Guest" }))["facts"][0];
    assert_eq!(server.call("why", json!({ "fact": fact }))["holds"], true);
}
