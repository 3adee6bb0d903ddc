//! What other programs and keyboards write, and slips that would otherwise pass in silence.

use super::{assert_fails, load, rows};

#[test]
fn an_empty_text_and_a_guarded_formula_read_as_their_writer_meant() {
    let program = r#"table T(n: int, s: text = "?"); load T from "f.csv";"#;
    assert_eq!(rows(program, "n,s\n1,\"\"\n\"\"\n2,\n"), ["Start T 0: 1|", "Start T 0: 2|?"]);
    assert_eq!(rows(program, "\"n\",\"s\"\n1,\"\"\n"), ["Start T 0: 1|?"]);
    let guarded = "n,s\n1,'=A1\n2,''-x\n3,'tis\n";
    assert_eq!(rows(program, guarded), ["Start T 0: 1|=A1", "Start T 0: 2|'-x", "Start T 0: 3|'tis"]);
    assert_eq!(rows(&program.replace("csv\"", "csv\" raw"), guarded)[0], "Start T 0: 1|'=A1");
    assert_eq!(rows(program, r#"{"n": 1, "s": "'=A1"}"#), ["Start T 0: 1|'=A1"]);
}

#[test]
fn the_numbers_of_python_are_json() {
    let program = r#"table T(x: float?, s: text?); load T from "f.csv";"#;
    let file = "{\"x\": NaN, \"s\": \"a \\\" NaN\", \"unread\": [-Infinity, Infinity]}\n{\"x\": -1, \"s\": NaN}\n";
    assert_eq!(rows(program, file), ["Start T 0: none|a \" NaN", "Start T 0: -1.0|none"]);
    assert_fails(load(program, "{\"x\": -Infinity}"), &["line 1", "\"-Infinity\" is not a number"]);
}

#[test]
fn accounts_and_full_width_characters_read() {
    let program = r#"enum Sex { Man } table T(x: float, sex: Sex, s: text); load T from "f.csv" when kind == "a";"#;
    let file = "ｘ,sex,s,kind\n\"(1,200.5)\",Ｍａｎ,１,ａ\n3-,man,b,a\n１．５,man,c,a\n";
    assert_eq!(rows(program, file), ["Start T 0: -1200.5|Man|１", "Start T 0: -3.0|Man|b", "Start T 0: 1.5|Man|c"]);
    for bad in ["(-1)", "-1-", "()", "-"] {
        assert_fails(load(program, format!("x,sex,s,kind\n{bad},man,b,a\n")), &["is not a number"]);
    }
    assert_fails(load(program, "x,sex,s,kind\n$3,man,b,a\n"), &["currency"]);
    assert_fails(load(program, "x,sex,s,kind\nTotal,,,a\n"), &["row of totals"]);
}

#[test]
fn a_near_miss_is_warned_of() {
    let program = r#"table T(n: int, height: int?); load T from "f.csv" when kind in ["go_out", "1"];"#;
    let outcome = load(program, "n,hieght,kind\n1,2,go_out\n2,2,stay\n3,2,go out.\n4,2,-1\n").unwrap();
    assert_eq!(outcome.rows, ["Start T 0: 1|none"]);
    assert_eq!(
        outcome.warnings,
        [
            "T: f.csv: `height` has no column, so it takes its default; is it \"hieght\"?",
            "T: `when` passed over 1 row of f.csv for punctuation alone; \
             the first is line 4, column `kind`: \"go out.\" is nearly \"go_out\"",
        ]
    );
}

#[test]
fn a_key_that_is_always_null_is_not_missing() {
    let program = r#"table T(n: int); load T from "f.csv" during (s, e);"#;
    assert_eq!(load(program, r#"{"n": 1, "s": 1, "e": null}"#).unwrap().warnings, [""; 0]);
    assert_eq!(load(program, r#"{"n": 1, "s": 1}"#).unwrap().warnings.len(), 1);
}

#[test]
fn a_json_list_of_objects_reads_as_its_lines_would() {
    let program = r#"table T(n: int, s: text); load T from "f.csv";"#;
    let flat = r#"[{"n":1,"s":"a \"},{\\","x":[{}]},{"n":2,"s":"]"}]"#;
    let pretty =
        "[\r\n  {\n    \"n\": 1, \"s\": \"a \\\"},{\\\\\"\n  },\n  {\n    \"n\": 2,\n    \"s\": \"]\"\n  }\n]\n";
    for file in [flat, pretty] {
        assert_eq!(rows(program, file), ["Start T 0: 1|a \"},{\\", "Start T 0: 2|]"]);
        assert_fails(load(program, file.trim_end().trim_end_matches(']')), &["cut short"]);
    }
    assert_fails(load(program, flat.replace('2', "true")), &["line 2,"]);
    assert_fails(load(program, pretty.replace('2', "true")), &["line 5,"]);
    let lists = r#"table T(n: int); load T(n: #2) from "f.jsonl";"#;
    assert_eq!(super::Folder::new(lists).with("f.jsonl", "[{}, 1]\n[{}, 2]\n").load().unwrap().rows.len(), 2);
}
