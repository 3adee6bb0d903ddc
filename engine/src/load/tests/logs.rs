//! JSON Lines, and the syntax for logs: filters, paths and alternatives.

use super::{CALENDAR, Folder, Outcome, assert_fails, compile, load, rows};

fn json(program: &str, lines: &[&str]) -> Result<Outcome, String> {
    Folder::new(program).with("f.JSONL", lines.join("\r\n")).load()
}

#[test]
fn json_values_are_read_by_key() {
    let program = r#"event E(item_name: text, price: float, paid: bool, note: text?); load E from "f.JSONL" at t;"#;
    let lines = [
        r#"{"t": 1, "itemName": "caf\u00e9 \"\ud83d\ude00\"", "price": 1.234, "paid": true, "note": null, "x": [{}]}"#,
        "  ",
        r#"{"note": "", "paid": "no", "price": "2", "item_name": 7, "ItemName": "loose", "t": 2.0}"#,
    ];
    assert_eq!(
        json(program, &lines).unwrap().rows,
        ["Occur E 1: café \"😀\"|1.234|true|none", "Occur E 2: 7|2.0|false|"]
    );
}

#[test]
fn a_bad_json_line_is_a_bad_row() {
    let program = r#"table T(a: int); load T from "f.JSONL";"#;
    let bad = [
        (r#"{"a": 1,}"#, "not valid JSON"),
        (r#"{"a": 1} {"a": 2}"#, "not valid JSON"),
        (r#"[{"a": 1}]"#, "a JSON list"),
        ("5", "expected an object"),
        (r#"{"a": {"b": 1}}"#, "not one value"),
        (r#"{"a": true}"#, "not an int"),
        (r#"{"b": 1}"#, "no value"),
    ];
    for (line, cause) in bad {
        assert_fails(json(program, &[r#"{"a": 1}"#, line]), &["line 2", cause]);
    }
    let deep = format!(r#"{{"a": 1, "b": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(json(program, &[&deep]).unwrap().rows, ["Start T 0: 1"]);
}

#[test]
fn json_lines_are_known_by_their_content_too() {
    assert_eq!(rows(r#"table T(a: int); load T from "f.csv";"#, r#"{"a": 1}"#), ["Start T 0: 1"]);
}

#[test]
fn a_path_reaches_into_nested_or_flattened_data() {
    let program = r#"table T(a: int, b: int?); load T(a: actor.id, b: roles[1]."Known As") from "f.JSONL";"#;
    let lines = [
        r#"{"actor": {"id": 1}, "roles": [{"known_as": 9}, {"known_as": 2}]}"#,
        r#"{"actor.id": 3, "roles": null, "actor_id": 8}"#,
        r#"{"actor": {"id": 4}, "actor_id": 8, "roles": [5]}"#,
    ];
    assert_eq!(json(program, &lines).unwrap().rows, ["Start T 0: 1|2", "Start T 0: 3|none", "Start T 0: 4|none"]);
    assert_eq!(rows(r#"table T(a: int); load T(a: actor.id) from "f.csv";"#, "actor.id\n1\n"), ["Start T 0: 1"]);
}

#[test]
fn positions_read_lines_that_are_lists() {
    let program = r#"event E(a: text); load E(a: #2) from "f.JSONL" at #1;"#;
    assert_eq!(json(program, &[r#"[4, "x"]"#]).unwrap().rows, ["Occur E 4: x"]);
}

#[test]
fn a_filter_lets_one_file_fill_several_types() {
    let program = r#"event Born(n: int, who: int); event Other(who: text);
        load Born(n: #row) from "f.csv" at t when kind == "born", level != 2;
        load Other from "f.csv" at t when kind in ["Wed", "died"];"#;
    let outcome =
        load(program, "kind,who,t,level\nwed,a+b,1,\nBORN,7,2,1\nborn,8,3,2.0\ndied,c,4,\nnoise,,,\n").unwrap();
    assert_eq!(outcome.rows, ["Occur Born 2: 2|7", "Occur Other 1: a+b", "Occur Other 4: c"]);
    assert_eq!(outcome.warnings, [""; 0]);
    assert!(load(program, "kind,who,t,level\nwed,a,1,\n").unwrap().warnings[0].contains("no row of f.csv passes"));
}

#[test]
fn a_value_comes_from_the_first_column_that_has_one() {
    let program = format!(
        r#"{CALENDAR} existent P(id: int, name: text = "?"); load P(name: nick ?? given) from "f.csv" at born ?? year(y);"#
    );
    let file = "id,nick,given,born,y\n1,Al,Alan,2000-01-02,2003\n2,,Bo,NA,2001\n3,,,,2002\n";
    assert_eq!(rows(&program, file), ["Start P 1: 1|Al", "Start P 366: 2|Bo", "Start P 731: 3|?"]);
    assert_fails(load(&program, "id,nick,given,born,y\n1,,,soon,2003\n"), &["column `born`", "not a date"]);
    assert_fails(load(&program, "id,nick,given,born,y\n1,,,,\n"), &["column `born` or `y`", "needs a time"]);
}

#[test]
fn the_new_words_are_keywords_only_in_their_place() {
    let program =
        r#"relation R(clip: int); load R(clip: decimal) from "f.csv" during (encoding, day_first) lenient clip;"#;
    assert_eq!(rows(program, "decimal,encoding,day_first\n1,-2,3\n"), ["Start R 0: 1", "End R 3: 1"]);
}

#[test]
fn options_that_make_no_sense_are_refused_by_the_checker() {
    let mistakes = [
        ("at t clip", "`clip`"),
        ("at t day_first month_first", "twice"),
        ("at t decimal \";\"", "decimal mark"),
        ("at t separator \"ab\"", "one character"),
        ("at t lenent", "did you mean `lenient`?"),
        ("at t when kind > 1", "`==`, `!=` or `in`"),
    ];
    for (rest, cause) in mistakes {
        let errors = compile("main.wh", &format!("event E(a: int); load E from \"f.csv\" {rest};")).unwrap_err();
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_key_that_no_line_has_is_warned_of() {
    let outcome =
        json(r#"relation R(a: int); load R from "f.JSONL" during (s, ned);"#, &[r#"{"a": 1, "s": 1, "end": 2}"#]);
    assert_eq!(outcome.unwrap().warnings, ["R: f.JSONL: no row has a value for `ned`"]);
}

#[test]
fn a_first_row_of_another_kind_is_not_a_header() {
    let program = r#"event E(n: int, a: int); load E(n: #row, a: #3) from "f.csv" at #1 when #2 == "e";"#;
    assert_eq!(rows(program, "1,note,hello\n2,e,7,more\n"), ["Occur E 2: 2|7"]);
}
