//! The domain overlay's calls.

use serde_json::{Value as Json, json};

use super::{Server, each};

/// Herds stand on tiles, and wake while the observer is on theirs. The observer and `Here` are left to each test.
const PLAIN: &str = "
enum Motive { Graze, Flee } enum Coat { Dun }
existent Tile(id: int, x: int, y: int);
domain Herd(id: int, tile: Tile, coat: Coat = Dun) { population head; total debt: int; bounds trust: float; shares motive: Motive; }
existent Grazer(id: int, herd: Herd, debt: int, trust: float, motive: Motive) in herd;
initially start Tile(i, 10 * i, 5) when i in 0..3;
initially start Herd(t.id, t, head: 4, debt: 8 * t.id, trust: 0.25..=0.75, motive: Graze) when Tile(t);
refine Herd(h) into Grazer();
attend h(visibility: 1.0) when Here(t), Herd(h, t);
";

/// Moves the observer, and gives the herds once they have answered.
fn herds_after(server: &Server, click: Json) -> Json {
    server.call("observe", click);
    (0..3).for_each(|_| _ = server.call("step", json!({})));
    server.call("domains", json!({}))["layers"][0].clone()
}

#[test]
fn each_kind_of_observer_is_moved_and_wakes_what_it_comes_to() {
    for observer in [
        "existent Player(id: int, x: int, y: int); Player(1, -9, 0); view Here(t) when Player(_, x, y), Tile(t, x, y);",
        "existent Eye(id: int, over: Tile?); Eye(1); show Eye(observer, on: over); view Here(t) when Tile(t), Eye(_, t);",
        "existent Scout(id: int); Scout(7); relation Here(t: Tile); event Go(who: Scout, to: Tile);
         show Go(observer, on: to); start Here(t) when Go(_, t);",
    ] {
        let server = Server::of(&format!("{PLAIN}{observer}"), 1);
        assert_eq!(server.call("domains", json!({}))["layers"][0]["states"], json!({ "asleep": 3 }));
        let herds = herds_after(&server, json!({ "x": 19.8, "y": 5.1 }));
        assert_eq!(herds["states"], json!({ "asleep": 2, "awake": 1 }), "{observer}");
        let first = &herds["domains"][0];
        assert_eq!((&first["who"]["id"], &first["place"]), (&json!("2"), &json!([20.0, 5.0, 0.0])));
        assert!(first["why"].as_str().unwrap().contains("program.wh:9") && first["visibility"] == 1.0, "{first}");
        server.refuses("observe", json!({ "x": 0, "y": 0, "at": 1 }), 422, "the past");
    }
}

#[test]
fn a_domain_has_its_summary_and_a_world_may_lack_an_observer() {
    let server = Server::of(&format!("{PLAIN}relation Here(t: Tile);"), 1);
    let overlay = server.call("domains", json!({}));
    let bounds = json!({ "lo": 0.25, "mean": 0.5, "hi": 0.75 });
    assert_eq!(each(&overlay["layers"][0]["domains"], "/summary")[1], json!([4, 8, bounds, { "Graze": 4, "Flee": 0 }]));
    assert_eq!((&overlay["observer"], &overlay["layers"][0]["domains"][0]["kind"]), (&Json::Null, &json!("Dun")));
    server.refuses("observe", json!({ "x": 0, "y": 0 }), 422, "no observer");
    assert_eq!(server.call("life", json!({ "who": { "type": "Herd", "id": 1 } }))["start"], 0);
}

#[test]
fn a_bool_has_two_shares() {
    let town = "domain Town(id: int) { shares sick: bool; population folk; }  Town(1, folk: 20, sick[true]: 3);";
    let overlay = Server::of(town, 1).call("domains", json!({}));
    assert_eq!(overlay["layers"][0]["domains"][0]["summary"], json!([20, { "false": 17, "true": 3 }]));
}
