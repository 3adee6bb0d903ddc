//! The habits of R, spreadsheets, databases and logs.

use super::{CALENDAR, Folder, assert_fails, load, rows};

#[test]
fn missing_names_further_spellings_of_no_value() {
    let program =
        |option| format!(r#"{CALENDAR} table T(n: int?, s: text?); load T from "f.csv" during (from, to) {option};"#);
    let file = "n,s,from,to\n-999.0,-,2000-01-02,9999-12-31\n-,x,2000-01-03,Present\n";
    let named = program(r#"missing [-999, "-", "9999-12-31", "present"]"#);
    assert_eq!(rows(&named, file), ["Start T 1: none|none", "Start T 2: none|x"]);
    assert_fails(load(&program(""), file), &["line 3", "\"-\" is not an int", "add `missing \"-\"`"]);
    assert_eq!(rows(&program(""), "n,s,from,to\n<NA>,x,2000-01-01,NaT\n1,y,2000-01-01,infinity\n").len(), 2);
}

#[test]
fn a_text_that_may_stand_for_none_is_warned_of_until_the_load_says() {
    let program = |option| format!(r#"table T(code: text, spouse: text?); load T from "f.csv" {option};"#);
    let file = "\"code\",\"spouse\"\nNA,NA\n\"b\",\"NULL\"\n";
    let doubtful = load(&program(""), file).unwrap();
    assert_eq!(doubtful.rows, ["Start T 0: NA|NA", "Start T 0: b|NULL"]);
    assert_eq!(
        doubtful.warnings,
        ["T: kept 1 cell of f.csv as text that may stand for none; \
          the first is line 2, column `spouse`: add `missing \"NA\"` if it means no value, or else `missing []`"]
    );
    let meant = load(&program("missing []"), file).unwrap();
    assert_eq!((meant.rows, meant.warnings.len()), (doubtful.rows, 0));
    assert_eq!(rows(&program("missing \"NA\""), "code,spouse\na,NA\n"), ["Start T 0: a|none"]);
}

#[test]
fn a_number_that_a_spreadsheet_has_cut_is_refused() {
    let program = format!(r#"{CALENDAR} event E(id: int, x: float); load E from "f.csv" at unix_ms(t);"#);
    assert_eq!(rows(&program, "id,x,t\n1E+12,1.23457E+11,946771200000\n"), ["Occur E 1: 1000000000000|123457000000.0"]);
    assert_fails(load(&program, "id,x,t\n1.23457E+15,1,946771200000\n"), &["column `id`", "six digits"]);
    assert_fails(load(&program, "id;x;t\n1;1;1,70407E+12\n"), &["column `t`", "six digits"]);
}

#[test]
fn the_times_of_logs_are_read() {
    let at = |time: &str, cell: &str| {
        let program = r#"calendar tick = 1 minute, start = "2000-01-31"; event E(); load E from "f.csv""#;
        rows(&format!("{program} at {time};"), format!("t,other\n\"{cell}\",1\n"))
    };
    for cell in [
        "Mon Jan 31 13:30:00 2000",
        "Mon Jan 31 13:30:00 UTC 2000",
        "Mon Jan 31 14:30:00 +0100 2000",
        "Mon Jan 31 14:30:00 2000 +0100",
        "31/Jan/2000:12:30:00 -0100",
        "31JAN2000:13:30:00",
        "Mon Jan 31 2000 14:30:00 GMT+0100 (Central European Standard Time)",
        "2000-01-31 1:30 p.m.",
    ] {
        assert_eq!(at("t", cell), ["Occur E 810: "], "{cell}");
    }
    assert_eq!(at("unix_us(t)", "949325459999999"), ["Occur E 810: "]);
    assert_eq!(at("unix_ns(t)", "949325459999999999"), ["Occur E 810: "]);
    assert_eq!(at("unix_ns(t)", "1000000000000000000"), ["Occur E 845386: "]);
}

#[test]
fn one_column_may_be_read_in_several_ways() {
    let program = |time| format!(r#"{CALENDAR} event E(n: int); load E from "f.csv" at {time};"#);
    let file = "n,born,other\n1,2000-01-05,\n2,2001,2000-01-01\n";
    assert_eq!(rows(&program("born ?? year(born)"), file), ["Occur E 4: 1", "Occur E 366: 2"]);
    assert_fails(load(&program("born ?? other"), file), &["line 3", "`column ?? year(column)`"]);
}

#[test]
fn a_header_that_comes_again_or_is_underlined_is_no_row() {
    let program = r#"table T(a: text, b: text); load T from "f.csv";"#;
    let joined = load(program, "a,b\nx,y\n\u{feff}a,b\nz,w\n").unwrap();
    assert_eq!(joined.rows, ["Start T 0: x|y", "Start T 0: z|w"]);
    assert_eq!(joined.warnings, ["T: passed over 1 line of f.csv; the first is line 3: it repeats the header"]);
    for file in ["| a | b |\n|---|:--|\n| x | y |\n", " a | b\n---+---\n x | y\n", "a  b\n-- --\nx  y\n"] {
        assert_eq!(rows(program, file), ["Start T 0: x|y"]);
    }
}

#[test]
fn cells_that_have_slipped_or_are_escaped_otherwise_do_not_pass_in_silence() {
    let program = r#"table T(a: text, b: text, c: text?); load T from "f.csv";"#;
    let warnings = |file| load(program, file).unwrap().warnings;
    assert!(
        warnings("a,b,c\nAda,York,\nSmith, Jo,Leeds,\nBo,Bath,x\n")[0].ends_with("line 3: it has 4, and others have 3")
    );
    assert_eq!(warnings("a,b,c\nAda,York,x,\nBo,Bath,y,\n"), [""; 0]);
    assert_fails(load(program, "a,b,c\n1,\"say \\\"hi\\\" now\",x\n"), &["line 2", "backslash"]);
    assert_eq!(rows(program, "a,b,c\n1,\"C:\\\",x\n"), ["Start T 0: 1|C:\\|x"]);
    assert_fails(load(program, "\"a\" \"b\" \"c\"\n\"1\" \"x\" \"y\" \"z\"\n"), &["row.names = FALSE"]);
}

#[test]
fn a_json_document_is_not_taken_for_a_row_or_a_table() {
    let named = |name: &str, file: &str| {
        Folder::new(&format!(r#"table T(n: int?); load T from "{name}";"#)).with(name, file).load()
    };
    let document = r#"{"n": 1, "events": [{"n": 2}, {"n": 3}]}"#;
    assert_fails(named("f.json", document), &["neither a list of objects", "jq .events"]);
    assert_fails(named("f.log", "{\n  \"n\": 1\n}\n{\n  \"n\": 2\n}\n"), &["jq -c"]);
    assert_eq!(named("f.jsonl", document).unwrap().rows, ["Start T 0: 1"]);
    assert_eq!(named("f.json", r#"{"n": 1}"#).unwrap().rows, ["Start T 0: 1"]);
}

#[test]
fn a_long_int_that_has_been_a_float_is_refused() {
    let program = r#"table T(id: int); load T from "f.csv";"#;
    for cell in ["1.0938475610293847e+18", "1093847561029384704.0"] {
        assert_fails(load(program, format!("id\n{cell}\n")), &["lost its last digits", "`Int64`"]);
    }
    for cell in ["1.7041E+12", "1.70407e+12"] {
        assert_fails(load(program, format!("id\n{cell}\n")), &["six digits"]);
    }
    assert_eq!(
        rows(program, "id\n1.5e18\n123456789012345.0\n"),
        ["Start T 0: 1500000000000000000", "Start T 0: 123456789012345"]
    );
}

#[test]
fn when_and_missing_compare_values_however_they_are_spelt() {
    let kept = |test: &str, cells: &str| {
        let file: String = cells.split('|').map(|cell| format!("x\t{cell}\n")).collect();
        rows(&format!(r#"table T(n: int); load T(n: #row) from "f.csv" when c == {test};"#), format!("a\tc\n{file}"))
            .len()
    };
    assert_eq!(kept("true", "TRUE|yes|1|T|no|0"), 4);
    assert_eq!(kept("1000", "1000|1000,0|1 000|1,000|1000.00|100|1000.5"), 5);
    assert_eq!(kept("-99.9", "-99,9|-99.9|99.9"), 2);
    assert_eq!(kept("\"9999-12-31\"", "12/31/9999|9999-12-31 00:00:00|31 Dec 9999|9999-12-30"), 3);
    assert_eq!([kept("7", "7|007"), kept("\"1.1\"", "1.1|1.10")], [1, 1]);
    let program = r#"table T(x: float?); load T from "f.csv" missing -999;"#;
    assert_eq!(rows(program, "a;x\n1;-999,00\n2;1,5\n"), ["Start T 0: none", "Start T 0: 1.5"]);
}

#[test]
fn a_year_of_two_digits_is_named_as_the_cause() {
    let program = format!(r#"{CALENDAR} event E(n: int); load E from "f.csv" at day;"#);
    for cell in ["1/2/20", "31-Jan-20", "Jan-20", "1/31/20 9:30"] {
        assert_fails(load(&program, format!("n,day\n1,{cell}\n")), &["a year of two digits", "%y"]);
    }
}

#[test]
fn an_affinity_that_is_left_at_zero_is_warned_of() {
    let program = r#"affinity Price(item: text, value: int); load Price from "f.csv" at day;"#;
    let warnings = |file| load(program, file).unwrap().warnings;
    assert_eq!(
        warnings("item,cost,day\ntea,10,0\n"),
        ["Price: f.csv: there is no column `value`, so every value is 0"]
    );
    assert!(
        warnings("item,value,day\ntea,10,0\ntea,NA,1\n")[0]
            .starts_with("Price: took 0 for 1 row of f.csv with no value")
    );
    assert_eq!(warnings("item,value,day\ntea,0,0\n"), [""; 0]);
}

#[test]
fn rows_that_a_quote_swallows_or_that_repeat_an_id_are_warned_of() {
    let said = r#"table T(n: int, said: text); load T from "f.csv";"#;
    let swallowed = load(said, "n\tsaid\n1\t\"I said\n2\thello\n3\the is 6 ft 2\"\n4\tx\n").unwrap();
    assert!(swallowed.warnings[0].contains("may have swallowed rows; the first is line 2"), "{swallowed:?}");
    assert_eq!(load(said, "n\tsaid\n1\t\"two\nlines\"\n").unwrap().warnings, [""; 0]);
    let people = r#"existent P(id: int, name: text); load P from "f.csv" at t;"#;
    assert!(load(people, "id,name,t\n1,Zed,1\n1,Ann,3\n").unwrap().warnings[0].contains("an id starts only once"));
}

#[test]
fn rows_of_other_kinds_show_how_a_column_is_written() {
    let sales = |file| load(r#"table T(x: float); load T from "f.csv" when kind == "sale";"#, file).unwrap().rows;
    assert_eq!(sales("kind\tx\nfee\t12,5\nsale\t1.250\n"), ["Start T 0: 1250.0"]);
    assert_eq!(sales("kind\tx\nfee\t12,5\nsale\t1.250\nsale\t0.5\n"), ["Start T 0: 1.25", "Start T 0: 0.5"]);
    let program = format!(r#"{CALENDAR} event E(); load E from "f.csv" at day when kind == "b";"#);
    assert_eq!(rows(&program, "day,kind\n13/02/2000,a\n01/02/2000,b\n"), ["Occur E 31: "]);
    assert_eq!(rows(&program, "day,kind\n02.13.2000,a\n02.01.2000,b\n"), ["Occur E 31: "]);
}

#[test]
fn an_int_with_three_zeros_after_a_point_is_ambiguous() {
    let program = |option| format!(r#"table T(n: int); load T from "f.csv" {option};"#);
    assert_fails(load(&program(""), "a\tn\nx\t12.000\ny\t800\n"), &["\"12.000\" is ambiguous"]);
    assert_eq!(rows(&program("decimal \",\""), "a\tn\nx\t12.000\n"), ["Start T 0: 12000"]);
}

#[test]
fn text_of_other_latin_encodings_is_not_taken_for_western() {
    let program = r#"table T(name: text); load T from "f.csv";"#;
    assert_fails(load(program, b"name\nWa\xb3\xeasa\n"), &["encoding cannot be told"]);
    assert_fails(load(program, b"name\nJos\x8e\n"), &["encoding cannot be told"]);
    assert_eq!(rows(program, b"name\n3 m\xb3 of Ren\xe9e\x92s\n"), ["Start T 0: 3 m³ of Renée’s"]);
}

#[test]
fn json_lines_that_were_joined_may_each_have_a_byte_order_mark() {
    let folder = Folder::new(r#"table T(n: int); load T from "f.jsonl";"#);
    let joined = folder.with("f.jsonl", "\u{feff}{\"n\": 1}\n\u{feff}{\"n\": 2}\n").load();
    assert_eq!(joined.unwrap().rows, ["Start T 0: 1", "Start T 0: 2"]);
}
