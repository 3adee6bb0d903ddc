//! `whilom pipe`, as a host in another language sees it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::Sandbox;

fn replies(sandbox: &Sandbox, arguments: &str, requests: &[Value]) -> Vec<Value> {
    let input: String = requests.iter().map(|request| format!("{request}\n")).collect();
    let replies = parsed(&sandbox.piping(&format!("pipe {arguments}"), &input).success());
    assert_eq!(replies.len(), requests.len());
    replies
}

fn parsed(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_host_steps_gives_inputs_asks_and_subscribes() {
    let (sandbox, name) = (Sandbox::with_programs(), "\"); end {Person(1)}\n");
    let replies = replies(
        &sandbox,
        "family.wh --set GIFT=7",
        &[
            json!({"step": 2, "id": ["a", 1]}),
            json!({"subscribe": ["Married", "Gift"]}),
            json!({"do": "start Person(4, $name, $sex)", "with": {"name": name, "sex": "Woman"}}),
            json!({"step": "1900-01-05"}),
            json!({"query": "name = $p.name, sex = $p.sex", "with": {"p": {"Person": 4}}}),
            json!({"query": "Married(1, b) during (_, till)", "at": "3 days"}),
            json!({"unsubscribe": "Married"}),
            json!({"step": 4}),
            json!({"save": "kept.whdb"}),
        ],
    );
    let change = |tick, ty, kind, row| json!({"tick": tick, "type": ty, "kind": kind, "row": row});
    let marriage = |tick, kind| [(1, 2), (2, 1)].map(|(a, b)| change(tick, "Married", kind, json!({"a": a, "b": b})));
    assert_eq!(replies[0], json!({"id": ["a", 1], "ok": true, "now": 2}));
    assert_eq!(replies[1]["changes"], json!(marriage(2, "hold")));
    let gift = change(3, "Gift", "occur", json!({"to": 1, "coins": 7}));
    assert_eq!(replies[3], json!({"ok": true, "now": 4, "changes": ([&[gift][..], &marriage(4, "end")].concat())}));
    assert_eq!(replies[4]["rows"], json!([{"name": name, "sex": "Woman"}]));
    assert_eq!(
        replies[5],
        json!({"ok": true, "now": 4, "columns": ["b", "till"], "rows": [{"b": 2, "till": "eschaton"}]})
    );
    assert_eq!(replies[7], json!({"ok": true, "now": 8}));
    sandbox.whilom("replay kept.whdb").success();
}

#[test]
fn a_world_goes_on_in_place_and_its_replies_are_the_commands_json() {
    let sandbox = Sandbox::with_world();
    let replies = replies(
        &sandbox,
        "family.whdb",
        &[
            json!({"step": 1}),
            json!({"sift": "Again", "rank": true, "about": 3}),
            json!({"why": "Married(1, $b)", "with": {"b": 3}, "depth": 2}),
            json!({"define": "view Rich(p) when Person(p), p.coins > 0;"}),
            json!({"types": true}),
        ],
    );
    assert_eq!(sandbox.info("family.whdb")["now"], 9);
    let printed = |command: &str| parsed(&sandbox.whilom(&format!("{command} --format json")).success());
    assert_eq!(replies[1]["total"], 1);
    assert_eq!(replies[1]["stories"], json!(printed("sift family.whdb --rank --about 3")));
    assert_eq!(replies[2]["reason"], printed("why family.whdb 'Married(1, 3)' --depth 2")[0]);
    let rich =
        json!({"name": "Rich", "kind": "view", "columns": {"p": "Person"}, "transient": false, "symmetric": false});
    assert_eq!(replies[4]["types"].as_array().unwrap().last(), Some(&rich));
}

#[test]
fn a_bad_line_gets_an_error_and_the_stream_goes_on() {
    let (deep, long) = ("[".repeat(100_000), "x".repeat(33 << 20));
    let deep = format!(r#"{{"id": {deep}"#);
    let bad = [
        ("step 1", "request", "not a JSON object"),
        ("[1]", "request", "not a JSON object"),
        (&deep, "request", "recursion limit"),
        (&long, "request", "32 MiB"),
        ("{}", "request", "exactly one of the keys"),
        (r#"{"step": 1, "query": "true"}"#, "request", "exactly one of the keys"),
        (r#"{"step": 1, "at": 3}"#, "request", "does not take the key `at`"),
        (r#"{"step": -1}"#, "request", "before now"),
        ("{\0}\0", "request", "UTF-16"),
        (r#"{"step": 1.5}"#, "request", "not a number of ticks"),
        (r#"{"query": 1}"#, "request", "`query`: invalid type"),
        (r#"{"query": "x = $x", "with": {"x": [1]}}"#, "request", "`with`: invalid type"),
        (r#"{"query": "x = $x", "with": {"x": 9223372036854775808}}"#, "request", "does not fit"),
        (r#"{"query": "true", "at": 5}"#, "request", "has not come"),
        (r#"{"query": "Persn(p)"}"#, "program", "did you mean `Person`"),
        (r#"{"query": "x = 1 / now"}"#, "run", "zero"),
        (r#"{"subscribe": ["Person", "Nobody"]}"#, "request", "`Nobody`"),
        (r#"{"save": "dice.wh"}"#, "storage", "exists"),
    ];
    let input: String = bad.iter().map(|(line, ..)| format!("{line}\r\n\n")).collect();
    let output = Sandbox::with_programs()
        .piping("pipe family.wh", &format!("\u{feff}{{\"step\": 0}}\n{input}{{\"step\": 1.0}}"));
    let replies = parsed(&output.success());
    assert_eq!((replies.len(), &replies[0]["ok"]), (bad.len() + 2, &json!(true)));
    for ((_, kind, phrase), reply) in bad.iter().zip(&replies[1..]) {
        let is_as_said = reply["kind"] == *kind && reply["error"].as_str().unwrap().contains(phrase);
        assert!(is_as_said && reply["ok"] == false && reply["now"] == 0, "not `{phrase}`: {reply}");
    }
    assert_eq!(replies.last(), Some(&json!({"ok": true, "now": 1})));
}

#[test]
fn a_host_answers_calls_as_they_come_and_the_world_replays_without_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "maze.wh",
        "extern fn far(n: int): int; table Way(n: int); initially start Way(far(0)); start Way(far(now)) when true;",
    );
    let mut command = sandbox.command(&["pipe", "maze.wh", "--extern", "far"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut say = |line: Option<Value>| {
        line.iter().for_each(|line| writeln!(input, "{line}").unwrap());
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(say(None), json!({"call": "far", "with": [0]}));
    assert_eq!(say(Some(json!({"return": 10}))), json!({"ok": true, "now": 0}));
    for (answer, cause) in [(json!({"error": "no map"}), "no map"), (json!({"step": 1}), "the line after a call")] {
        assert_eq!(say(Some(json!({"step": 1}))), json!({"call": "far", "with": [1]}));
        assert!(say(Some(answer))["error"].as_str().unwrap().contains(cause));
    }
    say(Some(json!({"step": 1})));
    assert_eq!(say(Some(json!({"return": 11}))), json!({"ok": true, "now": 1}));
    assert_eq!(say(Some(json!({"save": "maze.whdb"})))["ok"], true);
    drop(input);
    assert!(crate::sandbox::wait(&mut child).success());
    sandbox.whilom("replay maze.whdb --out again.whdb").success();
    assert_eq!(sandbox.csv("query again.whdb 'Way(n)'"), "n\n10\n11\n");
    sandbox.whilom("run maze.whdb --ticks 1").fails(1, &["`far` is an `extern fn`, and no host supplies it"]);
}

#[test]
fn warnings_come_as_errors_do_without_a_heading() {
    let replies = replies(&Sandbox::with_programs(), "family.wh", &[json!({"define": "fn twice(n) = 2 * m;"})]);
    let warning = replies[0]["warnings"][0].as_str().unwrap();
    assert!(warning.contains("`m` is not bound") && !warning.starts_with("warning"), "{warning}");
}
