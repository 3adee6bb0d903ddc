//! Bad rows, order, duplicates and the merging of intervals.

use super::{CALENDAR, Folder, assert_fails, load, rows};

#[test]
fn a_bad_row_is_an_error_or_is_counted() {
    let program = r#"event E(a: int); load E from "f.csv" at t;"#;
    let file = "a,t\n1,1\n\nplenty,2\n3,\n4,4\n";
    assert_fails(load(program, file), &["f.csv, line 4, column `a`: \"plenty\" is not an int", program, "`lenient`"]);
    let outcome = load(&program.replace("at t", "at t lenient"), file).unwrap();
    assert_eq!(outcome.rows, ["Occur E 1: 1", "Occur E 4: 4"]);
    let warning = "E: skipped 2 bad rows of f.csv; the first is line 4, column `a`: \"plenty\" is not an int";
    assert_eq!(outcome.warnings, [warning]);
    assert_eq!(outcome.notes, ["E: read 2 of 4 rows from f.csv, tick 1 to tick 4"]);
}

#[test]
fn rows_are_sorted_by_tick_and_made_distinct_within_it() {
    let program = r#"event E(a: text); load E from "f.csv" at t;"#;
    for late in [3, 3_000_000_000u64] {
        let outcome = load(program, format!("a,t\nz,{late}\ny,1\nx,1\ny,1\ny,{late}\n")).unwrap();
        let expected = ["1: y".into(), "1: x".into(), format!("{late}: z"), format!("{late}: y")];
        assert_eq!(outcome.rows, expected.map(|row| format!("Occur E {row}")));
        assert!(outcome.warnings[0].contains("merged 1 duplicate row"));
    }
}

#[test]
fn intervals_merge_across_files_and_either_order_of_a_pair() {
    let program = r#"relation R(a: text, b: text) symmetric;
        load R from "f.csv" during (s, e); load R from "g.csv" during (s, e);"#;
    let folder = Folder::new(program).with("f.csv", "a,b,s,e\ny,x,4,6\nx,y,7,\nx,z,3,3\nx,z,5,2\n");
    let outcome = folder.with("g.csv", "a,b,s,e\nx,y,1,4\nx,y,2,3\ny,x,8,9\n").load().unwrap();
    assert_eq!(outcome.rows, ["Start R 1: x|y", "Start R 7: x|y", "End R 6: x|y"]);
    let expected = [
        r#"R: left out 1 empty interval with the end in the same tick as the start; the first is R("x", "z") from tick 3"#,
        r#"R: left out 1 interval with the end before the start; the first is R("x", "z") from tick 5"#,
    ];
    assert_eq!(outcome.warnings, expected);
}

#[test]
fn an_existent_starts_with_the_values_of_its_earliest_interval() {
    let program = format!(r#"{CALENDAR} existent P(id: int, name: text); load P from "f.csv" during (s, e);"#);
    let outcome = load(&program, "id,name,s,e\n1,Late,2000-01-03,2000-01-09\n1,Early,2000-01-02,2000-01-03\n").unwrap();
    assert_eq!(outcome.rows, ["Start P 1: 1|Early", "End P 8: 1|Early"]);
    assert!(outcome.warnings[0].contains("merged 1 interval into an earlier one with other values"));
    assert_eq!(outcome.notes, ["P: read 2 rows from f.csv, 2000-01-02 to 2000-01-09"]);
}

#[test]
fn rivals_in_one_tick_are_all_left_to_the_tick() {
    let program = r#"affinity A(k: int, value: int); load A from "f.csv" during (s, e);"#;
    assert_eq!(rows(program, "k,value,s,e\n1,9,1,2\n1,5,1,4\n"), ["Start A 1: 1|9", "Start A 1: 1|5", "End A 4: 1|9"]);
}

#[test]
fn a_keyed_row_can_return_after_another_replaced_it() {
    let program = r#"relation Job(p: int, place: text) key(p); load Job from "f.csv" at t;"#;
    let expected = ["Start Job 1: 1|mill", "Start Job 5: 1|farm", "Start Job 9: 1|mill"];
    assert_eq!(rows(program, "p,place,t\n1,mill,1\n1,farm,5\n1,mill,9\n"), expected);
}

#[test]
fn an_affinity_is_set_by_at_and_started_otherwise() {
    let program = r#"affinity A(k: int, value: int); load A from "f.csv" at t; load A from "f.csv";"#;
    assert_eq!(rows(program, "k,value,t\n1,5,3\n"), ["Set A 3: 1|5", "Start A 0: 1|5"]);
}

#[test]
fn clip_cuts_an_interval_to_tick_0() {
    let program = r#"relation R(a: int); load R from "f.csv" during (s, e) clip;"#;
    let file = "a,s,e\n1,-5,3\n2,-5,-1\n3,-2,\n";
    assert_eq!(rows(program, file), ["Start R 0: 1", "Start R 0: 3", "End R 3: 1"]);
    assert_fails(load(&program.replace(" clip", ""), file), &["line 2, column `s`", "before tick 0", "`clip`"]);
}
