//! Tables that the server sorts, filters and pages.

use serde_json::{Value as Json, json};

use super::{Server, each};
use crate::FAMILY;

#[test]
fn a_type_is_seen_at_a_tick_or_through_its_history() {
    let server = Server::of(FAMILY, 8);
    let then = server.call("rows", json!({ "type": "Married", "at": "1900-01-04" }));
    assert_eq!(then["rows"][0][1], json!({ "type": "Person", "id": "2", "label": "Bo" }));
    assert_eq!(then["facts"], json!(["Married(1, 2)", "Married(2, 1)"]));
    let ever = server.call("rows", json!({ "type": "Married", "since": 0, "filters": { "0": "ada" } }));
    assert_eq!(each(&ever["columns"], "/name"), json!(["a", "b", "from", "until"]));
    assert_eq!(each(&ever["rows"], "/3"), json!([4, "eschaton"]));
    assert_eq!(server.call("rows", json!({ "type": "Married", "since": 4 }))["total"], 2);
    assert_eq!(server.call("rows", json!({ "type": "Gift", "since": 3 }))["rows"][0][2], 3);
    assert_eq!(server.call("rows", json!({ "type": "Gift", "since": 4 }))["total"], 0);
}

#[test]
fn filters_and_sorting_agree_with_a_query() {
    let server = Server::of(FAMILY, 8);
    let all =
        r#"i in 0..300, n = if i % 9 == 0 then none else i * 7 % 23 - 5, f = float(i) / 8.0 - 9.0, t = "w{i % 13}""#;
    for (column, filter, test) in [
        ("1", "3", "n == 3"),
        ("1", ">= 3", "n >= 3"),
        ("1", "<0", "n < 0"),
        ("1", "!= 3", "n != 3"),
        ("1", "none", "n == none"),
        ("1", "-2..4", "n in -2..4"),
        ("1", "-2..=4", "n in -2..=4"),
        ("0", "< 1900-02-01", "i < 31"),
        ("2", "> -1.5", "f > -1.5"),
        ("3", "W1", r#"contains(t, "w1")"#),
        ("3", "=w1", r#"t == "w1""#),
        ("3", "> w5", r#"t > "w5""#),
    ] {
        for (sort, descending, order) in [(1, false, "n"), (2, true, "f desc"), (3, true, "t desc")] {
            let request =
                json!({ "query": all, "filters": { column: filter }, "sort": sort, "descending": descending });
            let expected = server.call("rows", json!({ "query": format!("{all}, {test} order by {order}") }));
            let found = server.call("rows", request);
            assert!(expected["total"].as_u64() > Some(0));
            assert_eq!(
                (&found["rows"], &found["matching"]),
                (&expected["rows"], &expected["total"]),
                "{filter} {order}"
            );
        }
    }
    server.refuses("rows", json!({ "query": all, "filters": { "1": "> many" } }), 422, "not a number or a date");
}

#[test]
fn a_million_rows_are_paged() {
    let server = Server::of("", 0);
    let page = |offset: u32| {
        let query = "i in 0..1000000, tens = i % 10";
        server.call("rows", json!({ "query": query, "sort": 1, "descending": true, "offset": offset, "limit": 2 }))
    };
    assert_eq!(page(0)["rows"], json!([[9, 9], [19, 9]]));
    assert_eq!(page(999_999)["rows"], json!([[999_990, 0]]));
    assert_eq!((&page(2_000_000)["rows"], &page(0)["total"]), (&json!([]), &json!(1_000_000)));
}

#[test]
fn an_int_that_javascript_would_round_is_a_string() {
    let rows = &Server::of("", 0).call("rows", json!({ "query": "n in [(1 << 53) - 1, 1 << 53]" }))["rows"];
    assert_eq!(*rows, json!([[9_007_199_254_740_991u64], ["9007199254740992"]]));
}

#[test]
fn a_summary_has_histograms_and_commonest_values() {
    let server = Server::of(FAMILY, 3);
    let columns = &server.call("summary", json!({ "type": "Person" }))["columns"];
    assert_eq!(columns[2]["commonest"], json!([["Man", 2], ["Woman", 1]]));
    assert_eq!(columns[3]["histogram"]["counts"], json!([2, 0, 0, 0, 0, 1]));
    for query in ["x in [-1e308, 1e308]", "x in [1e-300, 2e-300]", "x in [0.5]", "x in [-9000000000000000000, 7]"] {
        let counts = &server.call("summary", json!({ "query": query }))["columns"][0]["histogram"]["counts"];
        let total: u64 = counts.as_array().unwrap().iter().filter_map(Json::as_u64).sum();
        assert_eq!(total, query.split(',').count() as u64, "{query}");
    }
}
