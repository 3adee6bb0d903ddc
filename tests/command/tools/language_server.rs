//! `lsp`, as an editor speaks to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::repository;
use crate::rounds;
use crate::sandbox::{Sandbox, wait};

const TYPES: &str = "enum Mood { Glad, Grim }\n// Someone in the town.\nexistent Person(id: int, mood: Mood, home: Place?);\n\
                     existent Place(id: int, moat: bool);\nfn age(p) = now - p.start;\n";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    replies: BufReader<ChildStdout>,
    /// The last diagnostics of each URI.
    marks: serde_json::Map<String, Value>,
}

impl Editor {
    /// In a folder where `main.wh` includes `types.wh` and `my parts/rules.wh`.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("main.wh", "include \"types.wh\";\ninclude \"my parts/rules.wh\";\n");
        sandbox.write("types.wh", TYPES);
        sandbox.write("my parts/rules.wh", "");
        let mut server = sandbox.command(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor =
            Self { sandbox, replies: BufReader::new(server.stdout.take().unwrap()), server, marks: Default::default() };
        assert_eq!(
            editor.ask("initialize", json!({ "capabilities": {} }))["result"]["capabilities"]["hoverProvider"],
            true
        );
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let path = self.sandbox.path(name).display().to_string().replace('\\', "/").replace(' ', "%20");
        format!("file:///{}", path.trim_start_matches('/').replace(':', "%3A"))
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        loop {
            let mut header = String::new();
            (0..2).for_each(|_| _ = self.replies.read_line(&mut header).unwrap());
            let mut body =
                vec![0; header.trim().strip_prefix("Content-Length: ").expect("the server has ended").parse().unwrap()];
            self.replies.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            let Some(uri) = message["params"]["uri"].as_str() else { return message };
            self.marks.insert(uri.into(), message["params"]["diagnostics"].clone());
        }
    }

    fn open(&mut self, name: &str, text: &str) {
        self.tell(
            "textDocument/didOpen",
            json!({ "textDocument": { "uri": self.uri(name), "version": 1, "text": text } }),
        );
    }

    fn marks(&mut self, name: &str) -> Value {
        self.ask("nothing", Value::Null);
        self.marks[&self.uri(name)].clone()
    }

    /// Types a line into the rules, and asks about the place of its `^`.
    fn at(&mut self, method: &str, line: &str) -> Value {
        self.open("my parts/rules.wh", &line.replace('^', ""));
        let position = json!({ "line": 0, "character": line.split('^').next().unwrap().encode_utf16().count() });
        let params = json!({ "textDocument": { "uri": self.uri("my parts/rules.wh") }, "position": position });
        self.ask(&format!("textDocument/{method}"), params)["result"].take()
    }

    fn quit(mut self) {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        assert_eq!(wait(&mut self.server).code(), Some(0));
    }
}

#[test]
fn errors_come_and_go_in_whichever_file_has_them() {
    let (mut editor, rules) = (Editor::new(), "my parts/rules.wh");
    editor.open(rules, "\r\nnever \"🙂\" when Preson(_);");
    let marks = editor.marks(rules);
    assert_eq!(
        marks[0]["range"],
        json!({ "start": { "line": 1, "character": 16 }, "end": { "line": 1, "character": 22 } })
    );
    assert_eq!(marks[0]["message"], "there is no type `Preson`\nhelp: did you mean `Person`?");

    let change =
        json!({ "textDocument": { "uri": editor.uri(rules) }, "contentChanges": [{ "text": "Place(1, true);" }] });
    editor.tell("textDocument/didChange", change);
    assert_eq!(editor.marks(rules), json!([]));
    editor.open("types.wh", "existent Place(id: int, moat: int);");
    assert_eq!(editor.marks(rules)[0]["severity"], 1);
    editor.tell("textDocument/didClose", json!({ "textDocument": { "uri": editor.uri("types.wh") } }));
    assert_eq!(editor.marks(rules), json!([]));
    editor.quit();
}

#[test]
fn the_place_of_the_cursor_decides_what_is_offered_first() {
    let mut editor = Editor::new();
    for (line, expected) in [
        ("view V(p) when Person(p), p.^", "id mood home start end"),
        ("set p.home.mo^ = true when Person(p);", "id moat start end"),
        ("view V(p) when Person(_, home: h), h.^", "id moat"),
        ("view V(p) when Person.^", "start end change expire"),
        ("view V(p) when Person.start(p, mood: ^", "Glad Grim p"),
        ("view V(p) when Person(p, ^", "Glad Grim id: mood: home:"),
        ("const C = Mood.G^", "Glad Grim"),
        ("view V(somebody) when Place(somebody), x = so^", "somebody x V Mood"),
        ("event E(who: ^", "int float text bool Mood Person Place"),
        ("Place(1, true); inc^", "include"),
    ] {
        let mut items = editor.at("completion", line).as_array().unwrap().clone();
        items.sort_by_key(|item| item["sortText"].to_string());
        let labels: Vec<&str> = items.iter().map(|item| item["label"].as_str().unwrap()).collect();
        assert!(labels.join(" ").starts_with(expected), "{line}: {labels:?}");
    }
    assert_eq!(editor.at("completion", "// Person.^"), json!([]));
    editor.quit();
}

#[test]
fn a_name_is_explained_and_leads_to_its_definition() {
    let mut editor = Editor::new();
    for (line, hover, place) in [
        ("end Per^son(p) when Person(p);", "// Someone in the town.\nexistent Person(id: int", "types.wh 2:9"),
        ("view V(p) when Person(p), p.home.mo^at;", "Place.moat: bool", "types.wh 3:24"),
        ("view V(p) when Person(p, ho^me: _);", "Person.home: Place", "types.wh 2:37"),
        ("view V(p) when Person(p, Gr^im);", "Mood.Grim", "types.wh 0:18"),
        ("never \"é🙂\" when Person(p), a^ge(p) < 0;", "fn age(p) = now - p.start;", "types.wh 4:3"),
        ("end Person(p^) when Person(p);", "p: Person", "rules.wh 0:26"),
        ("end Person(1) when cha^nce(0.1);", "`chance(p)`", ""),
        ("include \"../ty^pes.wh\";", "", "types.wh 0:0"),
    ] {
        let shown = editor.at("hover", line);
        assert!(shown["contents"]["value"].as_str().unwrap_or("").contains(hover), "{line}: {shown}");
        let found = editor.at("definition", line)[0].clone();
        let (start, file) = (&found["range"]["start"], found["uri"].as_str().and_then(|uri| uri.rsplit('/').next()));
        assert_eq!(
            file.map(|file| format!("{file} {}:{}", start["line"], start["character"])).unwrap_or_default(),
            place,
            "{line}"
        );
    }
    assert_eq!(editor.at("documentSymbol", "const A = 1; view V(p) when Person(p);^")[1]["name"], "V");
    editor.quit();
}

#[test]
fn a_sound_text_is_laid_out() {
    let mut editor = Editor::new();
    let edits = editor.at("formatting", "Place(1,true) ;^");
    assert_eq!(
        (&edits[0]["newText"], &edits[0]["range"]["end"]["character"]),
        (&json!("Place(1, true);\n"), &json!(15))
    );
    assert_eq!(editor.at("formatting", "Place(1,true^"), json!([]));
    editor.quit();
}

#[test]
fn no_half_written_text_or_wrong_request_ends_it() {
    let (mut editor, mut random) = (Editor::new(), fastrand::Rng::with_seed(5));
    assert_eq!(editor.ask("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.ask("textDocument/hover", json!({ "position": 3 }))["error"]["code"], -32602);
    let village = std::fs::read_to_string(repository("examples/village.wh")).unwrap();
    let code: Vec<char> =
        village.lines().flat_map(|line| line.split("//").next().unwrap().chars()).filter(|&it| it != '^').collect();
    for _ in 0..rounds(60, 5000) {
        let mut piece = || {
            let start = random.usize(..code.len() - 80);
            code[start..start + random.usize(..80)].iter().collect::<String>()
        };
        let line = format!("{}^{}", piece(), piece());
        ["completion", "hover", "definition", "documentSymbol", "formatting"]
            .into_iter()
            .for_each(|method| _ = editor.at(method, &line));
    }
    editor.quit();
}

#[test]
fn a_message_that_is_not_json_is_refused_and_the_server_goes_on() {
    let framed = |text: &str| format!("Content-Length: {}\r\n\r\n{text}", text.len());
    let input = framed("{oops") + &framed(r#"{"jsonrpc": "2.0", "id": 7, "method": "shutdown"}"#);
    let replies = Sandbox::new().call(&["lsp"], input).success();
    let (refusal, rest) = replies.split_once("}Content-Length").unwrap();
    assert!(refusal.contains("-32700") && refusal.contains(r#""id":null"#) && rest.contains(r#""id":7"#), "{replies}");
}
