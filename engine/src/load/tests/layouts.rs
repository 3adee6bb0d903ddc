//! Separators, headers, quotes and what else people put in a table.

use super::{assert_fails, load, rows};

const TOWNS: &str = r#"table T(full_name: text, people: int, height: float?); load T from "f.csv";"#;
const PAIRS: &str = r#"event E(a: int, b: float); load E(a: #1, b: #2) from "f.csv" at #3;"#;

#[test]
fn every_way_of_saving_a_table_gives_the_same_rows() {
    let files = [
        "full_name,people,height\nOld Bath,100,25.5\nYork,2000,\n",
        "full_name,people,height\r\nOld Bath,100,25.5\r\nYork,2000,",
        "full_name,people,height\rOld Bath,100,25.5\rYork,2000,NA\r\r\r",
        "Full Name;PEOPLE;Height\nOld Bath;100;25,5\nYork;2.000;\n",
        "fullName\tpeople\theight\nOld Bath\t100\t25.5\nYork\t2,000\t\n",
        "full-name|people|height\nOld Bath|100|25.5\nYork|2 000|NULL\n",
        "full_name  people height\n  \"Old Bath\"  100 25.5 \nYork \t 2000\n",
        "# full_name people height\n\"Old Bath\" 100 25.5\nYork 2000\n",
        "sep=:\nfull_name:people:height\nOld Bath:100:25.5\nYork:2000:\n",
        "\"full_name\", \"people\" ,\"height\"\n\"Old Bath\", \"100\", \"25.5\"\n York , 2000, \"\"\n",
        "People of towns,,\n,,\nfull_name,people,height\nOld Bath,100,25.5\n   \n\nYork,2000,\n,,\n",
        "# Exported; by hand\nDetails,Values,\nfull_name,people,height,\nOld Bath,100,25.5,\nYork,2000,,,,\n",
        ",height,remarks,people,full_name\n,25.5,a;b;c;d;e;f,100,Old Bath\n,,g;h;i;j;k;l,2e3,York\n",
    ];
    for file in files {
        let outcome = load(TOWNS, file).unwrap();
        assert_eq!(outcome.rows, ["Start T 0: Old Bath|100|25.5", "Start T 0: York|2000|none"], "{file:?}");
        assert_eq!(outcome.warnings, [""; 0], "{file:?}");
    }
}

#[test]
fn positions_are_read_with_or_without_a_header() {
    let files = [
        "1,2.5,3\n4,5.5,6\n",
        "from,weight,when\n1,2.5,3\n4,5.5,6\n",
        "1;2,5;3\n4;5,5;6\n",
        "1 2,5 3\n4 5,5 6\n",
        "# Directed graph, with weights\n# From\tTo\tWhen\n1\t2.5\t3\n4\t5.5\t6\n",
        "% asym positive\n% 2 2\n1 2.5  3\n4 5.5\t6\n",
        "Ratings,,\n,,\nfrom,weight,when\n1,2.5,3\n4,5.5,6\n",
    ];
    for file in files {
        assert_eq!(rows(PAIRS, file), ["Occur E 3: 1|2.5", "Occur E 6: 4|5.5"], "{file:?}");
    }
}

#[test]
fn a_first_line_that_is_bad_but_well_written_is_not_taken_for_a_header() {
    assert_fails(load(PAIRS, "1,2,-3\n4,5,6\n"), &["line 1, column #3", "before tick 0"]);
    let warnings = load(PAIRS, "1,oops,3\n4,5,6\n").unwrap().warnings;
    assert_eq!(warnings, ["E: f.csv, line 1: this does not read as a row, so it was taken for the header"]);
}

#[test]
fn a_field_with_a_default_needs_no_header() {
    let program = r#"table T(a: int, b: int = 7); load T(a: #1) from "f.csv";"#;
    assert_eq!(rows(program, "1,2\n"), ["Start T 0: 1|7"]);
    assert_eq!(rows(program, "x,b\n1,2\n"), ["Start T 0: 1|2"]);
}

#[test]
fn a_list_of_names_is_one_column() {
    let expected = ["Start T 0: Ada King Lovelace", "Start T 0: Bo"];
    assert_eq!(rows(r#"table T(name: text); load T from "f.csv";"#, "Name\nAda King Lovelace\nBo\n"), expected);
    assert_eq!(rows(r#"table T(a: text); load T(a: #1) from "f.csv";"#, "Ada King Lovelace\nBo\n"), expected);
}

#[test]
fn text_is_kept_as_it_is_written() {
    let file = "a,b\n\" x \",\"1,\"\"2\"\"\"\nNA,\"l1\r\nl2\"\n5\" nail,\"Big\" Jim\n007,\u{a0}=1+1\n";
    let expected = [" x |1,\"2\"", "NA|l1\r\nl2", "5\" nail|\"Big\" Jim", "007|\u{a0}=1+1"];
    let program = r#"table T(a: text, b: text); load T from "f.csv";"#;
    assert_eq!(rows(program, file), expected.map(|row| format!("Start T 0: {row}")));
}

#[test]
fn a_name_is_matched_exactly_before_loosely() {
    let program = r#"table T(id: int); load T from "f.csv";"#;
    assert_eq!(rows(program, "ID,id\n1,2\n"), ["Start T 0: 2"]);
    assert_fails(load(program, "ID,Id\n1,2\n"), &["columns #1 and #2 are both named `id`"]);
}

#[test]
fn a_missing_column_is_refused_or_takes_its_default() {
    assert_fails(load(TOWNS, "full_name,peple\nYork,1\n"), &["no column `people`", "did you mean `people: \"peple\"`"]);
    assert_fails(load(TOWNS, "York,1,2\n"), &["no column `full_name`", "\"York\", \"1\", \"2\""]);
    assert_fails(load(TOWNS, ""), &["f.csv: it is empty"]);
    let outcome = load(r#"table T(a: int, b: int = 7); load T(b: bee) from "f.csv";"#, "a\n1\n").unwrap();
    assert_eq!(outcome.rows, ["Start T 0: 1|7"]);
    assert_eq!(outcome.warnings, ["T: f.csv: there is no column `bee`"]);
}

#[test]
fn rows_of_the_wrong_shape_are_not_passed_in_silence() {
    let head = "full_name,people,height\n";
    let warnings = |file: &str| load(TOWNS, file).unwrap().warnings.concat();
    assert_fails(load(TOWNS, format!("{head}York,2,000,1\n")), &["line 2", "4 cells, and the header has 3"]);
    assert_fails(load(TOWNS, format!("{head}\"York,1,\n\"Bath\",2,\n")), &["line 2", "closes inside a later"]);
    assert!(warnings(&format!("{head}York,20")).contains("1 short row"));
    assert!(warnings(&format!("{head}York,20,\nTotal,20,\n")).contains("line 3: this looks like a row of totals"));
    assert!(warnings(&format!("Bath,1,2\n{head}York,20,\n")).contains("line 1: this stands above the header"));
    assert!(warnings(head).contains("has no rows"));
}

#[test]
fn even_a_lenient_load_stops_at_a_quote_that_never_closes() {
    let program = r#"table T(a: text); load T from "f.csv" lenient;"#;
    assert_fails(load(program, "a\nx\n\"y\nz\n"), &["line 3", "never closed"]);
}

#[test]
fn the_separator_can_be_named() {
    let program = r#"table T(a: text, b: text); load T(a: #1, b: #2) from "f.csv" separator ":";"#;
    assert_eq!(rows(program, "x,y:z\n"), ["Start T 0: x,y|z"]);
}

#[test]
fn bad_rows_do_not_turn_a_table_into_a_list() {
    let program = r#"table T(a: text, b: int?); load T(a: #1, b: #2) from "f.csv" lenient;"#;
    assert_eq!(rows(program, "w,1\nx,?\ny,?\nz,?\n"), ["Start T 0: w|1"]);
}
