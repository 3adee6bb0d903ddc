//! What each call answers.

use serde_json::{Value as Json, json};

use super::{Server, each};
use crate::{FAMILY, Sandbox};

/// Nothing in it has a name that the viewer could guess.
const STUD: &str = r##"
enum Coat { Bay, Grey }
existent Horse(id: text, stable: text, called: text, coat: Coat, foaled: int);
existent Barn(id: int, east: int, south: int, side: int);
table Bred(dam: Horse, sire: Horse, foal: Horse);
relation Kept(horse: Horse, barn: Barn) key(horse);
relation Paired(a: Horse, b: Horse);
show Horse(label: [called, stable], born: foaled);
show Barn(x: east, y: south, size: side);
show Bred(parents: [dam, sire], child: foal);
show Paired(partners);
show Coat(Grey: "#999999");
Horse("a", "of Elm", "Ash", Bay, -30); Horse("b", "of Oak", "Birch", Grey, -20);
Horse("c", "of Elm", "Cedar", Bay, 0); Horse("d", "of Elm", "Dawn", Bay, 0); Horse("e", "of Elm", "Elder", Bay, 0);
Bred("a", "b", "c"); Bred("a", "b", "d"); Paired("a", "b");
Barn(1, 0, 0, 2); Barn(2, 10, 4, 1); Kept("a", 1); Kept("b", 1); Kept("c", 2);
"##;

fn person(id: u32) -> Json {
    json!({ "type": "Person", "id": id })
}

/// The calls that the manual lists.
pub fn documented() -> Vec<&'static str> {
    let lines = include_str!("../../../docs/viewer-api.md").lines().skip_while(|line| *line != "## Calls");
    let names: Vec<_> = lines.filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    assert!(names.len() > 20, "{names:?}");
    names
}

#[test]
fn a_world_describes_itself() {
    let world = Server::of(FAMILY, 8).call("world", json!({}));
    assert_eq!(each(&world["types"], "/kind"), json!(["existent", "relation", "event", "pattern"]));
    assert_eq!(world["calendar"], json!({ "start": "1900-01-01T00:00:00", "seconds": 86400.0 }));
    assert_eq!([&world["now"], &world["saved"], &world["beside"]], [&json!(8), &json!(false), &Json::Null]);
}

#[test]
fn populations_are_those_of_the_shell() {
    let sandbox = Sandbox::with_world();
    let server = Server::start(&sandbox, "family.whdb");
    for ty in ["Person", "Married", "Gift"] {
        let points = server.call("population", json!({ "type": ty }))["points"].clone();
        let lines: String = points.as_array().unwrap().iter().map(|it| format!("{},{}\n", it[0], it[1])).collect();
        let shell = sandbox.piping("repl family.whdb --format csv", &format!(".population {ty}")).success();
        assert_eq!(format!("tick,count\n{lines}"), shell);
    }
    assert_eq!(server.call("population", json!({ "type": "Person", "column": 3 }))["points"][8], json!([8, 2.5]));
    let late = |ty| server.call("population", json!({ "type": ty, "since": 3, "at": 4 }))["points"].clone();
    assert_eq!([late("Person"), late("Gift")], [json!([[3, 3], [4, 2]]), json!([[3, 1], [4, 0]])]);
    let ages = server.call("ages", json!({ "type": "Person", "at": 3 }));
    assert_eq!(each(&ages["sides"], "/counts"), json!([[0, 0, 0, 1], [0, 0, 0, 2]]));
}

#[test]
fn the_means_of_a_type_with_very_many_changes_are_fewer() {
    let program = "affinity Heat(i: int, value: int); set Heat[i] = 2 * i + now when i in 0..5100;";
    let points = Server::of(program, 199).call("population", json!({ "type": "Heat", "column": 1 }))["points"].clone();
    let ticks = (8..199).step_by(8).chain([199]);
    assert_eq!(points, ticks.map(|tick| json!([tick, f64::from(5099 + tick)])).collect::<Json>());
}

#[test]
fn a_life_has_episodes_that_can_be_explained() {
    let server = Server::of(&format!(r#"{FAMILY} tell Married.start(a, b) "{{a}} wed {{b}}." when a < b;"#), 8);
    assert_eq!(server.call("search", json!({ "text": "bo" }))["found"][0]["end"], 4);
    assert_eq!(server.call("life", json!({ "who": person(2), "at": 3 }))["end"], "eschaton");
    let lanes = &server.call("episodes", json!({ "who": person(1) }))["lanes"];
    assert_eq!(each(lanes, "/kind"), json!(["Person.coins", "Married", "Gift", "Again"]));
    for episode in lanes.as_array().unwrap().iter().flat_map(|lane| lane["episodes"].as_array().unwrap()) {
        assert_eq!(server.call("why", json!({ "fact": episode["begins"], "at": episode["start"] }))["holds"], true);
    }
    let first = &lanes[1]["episodes"][0];
    let ended = server.call("why", json!({ "fact": first["ends"], "at": first["end"], "depth": 3 }));
    assert!(ended.to_string().contains("the rule `end Person(2)`"), "{ended:#}");
    let told = server.call("told", json!({ "who": person(1) }));
    assert_eq!(each(&told["events"], "/sentence"), json!(["Ada wed Bo.", "Ada wed Cy."]));
    let then = server.call("ties", json!({ "who": person(1), "at": 2 }));
    assert_eq!((&then["row"][3], &then["ties"][0]["facts"]), (&json!(0), &json!(["Married(1, 2)"])));
}

#[test]
fn show_statements_decide_what_is_drawn() {
    let server = Server::of(STUD, 1);
    assert_eq!(server.call("world", json!({}))["enums"][0]["colours"], json!([null, "#999999"]));
    let people = &server.call("family", json!({ "who": { "type": "Horse", "id": "c" } }))["people"];
    assert_eq!(each(people, "/who/label"), json!(["Ash of Elm", "Birch of Oak", "Cedar of Elm", "Dawn of Elm"]));
    assert_eq!(each(people, "/partners/0/who/id"), json!(["b", "a", null, null]));
    assert_eq!(people[3]["parents"], json!(["a", "b"]));
    let barns = &server.call("map", json!({}))["layers"][0];
    assert_eq!(barns["bounds"], json!([0.0, 0.0, 11.0, 5.0]));
    assert_eq!(barns["crowds"], json!([{ "type": "Kept", "counts": [2, 1] }]));
    assert_eq!(each(&server.call("map", json!({ "window": [5, 0, 20, 20] }))["layers"][0]["rows"], "/1"), json!([10]));
    assert_eq!(server.call("ages", json!({ "type": "Horse" }))["sides"][1]["counts"][10], 1);
}

#[test]
fn the_shell_and_definitions_from_a_file_follow_show_too() {
    let sandbox = Sandbox::with_world();
    sandbox.write("stud.wh", STUD);
    let drawn = sandbox.piping("repl stud.wh --format csv", ".map\n.life Birch of Oak").success();
    assert!(drawn.starts_with("x,y\n0,0\n10,4\n") && drawn.contains("Paired(a, b)"), "{drawn}");
    sandbox.write("more.wh", "view Spot(p, e, s) when Person(p), e = p.coins, s = p.id; show Spot(x: e, y: s);");
    let layers = &Server::start(&sandbox, "family.whdb --with more.wh").call("map", json!({ "at": 3 }))["layers"];
    assert_eq!(layers[0]["bounds"], json!([0.0, 1.0, 5.0, 3.0]));
}

#[test]
fn a_large_map_is_thinned_until_a_window_narrows_it() {
    let server = Server::of("table Tile(x: int, y: int); initially start Tile(x, y) when x in 0..200, y in 0..200;", 0);
    let layer = |fields| server.call("map", fields)["layers"][0].clone();
    let (whole, part) = (layer(json!({})), layer(json!({ "window": [10, 10, 19, 19] })));
    assert_eq!((whole["rows"].as_array().unwrap().len(), &whole["grain"]), (10_000, &json!(2.0)));
    assert_eq!((part["rows"].as_array().unwrap().len(), &part["grain"]), (100, &Json::Null));
}

#[test]
fn a_network_keeps_the_nearest_or_the_best_connected() {
    let server = Server::of(
        "existent Node(id: int); relation Link(a: Node, b: Node) symmetric; initially start Node(i) when i in 0..9;
         initially start Link(i, i + 1) when i in 0..8; initially start Link(4, 8);",
        0,
    );
    let ids = |fields| each(&server.call("network", fields)["nodes"], "/who/id");
    assert_eq!(server.call("network", json!({ "types": ["Link"] }))["edges"].as_array().unwrap().len(), 9);
    assert_eq!(ids(json!({ "types": ["Link"], "limit": 1 })), json!(["4"]));
    assert_eq!(ids(json!({ "types": ["Link"], "around": { "type": "Node", "id": 0 } })), json!(["0", "1", "2"]));
}

#[test]
fn stories_are_ranked_open_or_explained() {
    let server = Server::of(FAMILY, 8);
    let stories = |fields: Json| server.call("stories", fields);
    let best = &stories(json!({ "pattern": "Again", "rank": true }))["stories"][0];
    assert_eq!(each(&best["stages"], "/fact"), json!(["Person.end(2)", "Married.start(1, 3)"]));
    assert!(best["score"].is_number());
    let open = &stories(json!({ "pattern": "Again", "open": true, "at": 5 }))["stories"][0];
    assert!(open["deadline"] == 14 && open["awaits"].as_str().unwrap().contains("Married.start"), "{open}");
    assert_eq!(each(&stories(json!({ "pattern": "Again", "at": 5 }))["funnel"], "/passed"), json!([1, 0]));
}

#[test]
fn rules_have_their_ties_and_costs_and_change_nothing() {
    let sandbox = Sandbox::with_world();
    let before = std::fs::read(sandbox.path("family.whdb")).unwrap();
    let rules = Server::start(&sandbox, "family.whdb").call("rules", json!({}));
    let paying = rules["statements"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["changes"] == json!(["Person"]) && it["reads"] != json!([]));
    let paying = paying.unwrap();
    assert_eq!((&paying["text"], &paying["made"]), (&json!("set p.coins += n when Gift(p, n);"), &json!(1)));
    assert!(paying["reads"].as_array().unwrap().contains(&json!("Gift")) && paying["ms"].as_f64() > Some(0.0));
    assert!(before == std::fs::read(sandbox.path("family.whdb")).unwrap());
}

#[test]
fn steps_and_inputs_are_durable_unless_they_are_refused() {
    let sandbox = Sandbox::with_world();
    let reader = Server::start(&sandbox, "family.whdb --read-only");
    reader.refuses("step", json!({}), 422, "read-only");
    reader.refuses("do", json!({ "input": "end Person(3)" }), 422, "read-only");
    let server = Server::start(&sandbox, "family.whdb");
    server.refuses("do", json!({ "input": "end Person(3)", "at": 2 }), 422, "the past cannot be changed");
    assert_eq!(server.call("do", json!({ "input": "end Person(3)" }))["tick"], 9);
    while server.call("step", json!({ "ticks": "1900-01-12" }))["left"] != 0 {}
    drop((reader, server));
    assert_eq!(sandbox.csv("query family.whdb 'Person(p), t = now'"), "p,t\n1,11\n");
}

#[test]
fn it_follows_another_writer_and_can_then_go_on() {
    let sandbox = Sandbox::with_programs();
    sandbox.whilom("run family.wh --ticks 3 --out family.whdb").success();
    sandbox.write("more.wh", "view Spouse(p) when Married(1, p);");
    let server = Server::start(&sandbox, "family.whdb --with more.wh");
    let spouse = || server.call("rows", json!({ "type": "Spouse" }))["rows"][0][0]["label"].clone();
    assert_eq!(spouse(), "Bo");
    sandbox.whilom("run family.whdb --ticks 5").success();
    assert_eq!(spouse(), "Cy");
    assert_eq!(server.call("why", json!({ "fact": "Married(Ada, Cy)" }))["holds"], true);
    assert_eq!(server.call("step", json!({}))["now"], 9);
}

#[test]
fn a_long_step_comes_back_with_what_is_left() {
    let server = Server::of(crate::DICE, 0);
    let answer = server.call("step", json!({ "ticks": 1_000_000_000_000u64 }));
    assert_eq!(answer["now"].as_u64().unwrap() + answer["left"].as_u64().unwrap(), 1_000_000_000_000);
    assert_eq!(server.call("world", json!({}))["now"], answer["now"]);
}

#[test]
fn a_fork_is_made_and_compared() {
    let server = Server::start(&Sandbox::with_world(), "family.whdb");
    server.call("fork", json!({ "at": 1, "set": { "GIFT": "7" } }));
    assert_eq!(server.call("diff", json!({}))["first"], Json::Null);
    while server.call("step", json!({ "world": "beside", "ticks": "1900-01-09" }))["left"] != 0 {}
    let diff = server.call("diff", json!({}));
    let last = diff["groups"].as_array().unwrap().last().unwrap();
    assert_eq!([&diff["first"], &last["main"]["rows"][0][3], &last["beside"]["rows"][0][3]], [3, 5, 7]);
    assert_eq!(server.call("world", json!({}))["beside"]["name"], "with GIFT = 7");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_it_and_leaves_the_world_in_its_file() {
    let sandbox = Sandbox::with_programs();
    let mut server = Server::start(&sandbox, "family.wh --out kept.whdb");
    server.call("step", json!({}));
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", server.process.id())]).status().unwrap();
    assert_eq!(crate::sandbox::wait(&mut server.process).code(), Some(0));
    assert_eq!(sandbox.info("kept.whdb")["now"], 1);
}
