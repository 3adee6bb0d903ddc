//! Numbers, booleans, variants and times in their spellings, and the ambiguous ones.

use super::{Outcome, assert_fails, load};

/// Loads a column `x` of one type from a table with this separator.
fn column(ty: &str, options: &str, separator: char, cells: &[&str]) -> Result<Outcome, String> {
    let program =
        format!("enum Size {{ Small, VeryLarge, NA }} table T(n: int, x: {ty}); load T from \"f.csv\" {options};");
    let lines = cells.iter().enumerate().map(|(n, cell)| format!("{n}{separator}\"{cell}\"\n"));
    load(&program, format!("n{separator}x\n{}", lines.collect::<String>()))
}

#[track_caller]
fn last_cells(outcome: Result<Outcome, String>) -> String {
    let rows = outcome.unwrap().rows;
    rows.iter().map(|row| row.rsplit('|').next().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Loads events of an hourly calendar that starts with the year 2000.
fn times(time: &str, cells: &[&str]) -> Result<Outcome, String> {
    let program = format!(
        "calendar tick = 1 hour, start = \"2000-01-01\"; event E(n: int); load E(n: #row) from \"f.csv\" at {time};"
    );
    load(&program, format!("t\n{}", cells.iter().map(|cell| format!("\"{cell}\"\n")).collect::<String>()))
}

/// The ticks, in the file's order.
#[track_caller]
fn hours(time: &str, cells: &[&str]) -> Vec<i64> {
    let split = |row: &String| {
        let (tick, n) = row.strip_prefix("Occur E ").unwrap().split_once(": ").unwrap();
        (n.parse().unwrap(), tick.parse().unwrap())
    };
    let mut rows: Vec<(u32, i64)> = times(time, cells).unwrap().rows.iter().map(split).collect();
    rows.sort();
    rows.into_iter().map(|(_, tick)| tick).collect()
}

#[test]
fn ints_are_exact_in_every_spelling() {
    let cells = ["+12", "012", "12.0", "1.2E+01", "1200e-2", "\u{2212}12", "1,234,567", "1'234", "1\u{a0}234", " 7 "];
    assert_eq!(last_cells(column("int", "", ',', &cells)), "12 12 12 12 12 -12 1234567 1234 1234 7");
    let extremes = ["9223372036854775807", "-9223372036854775808", "9007199254740993.0", "0e999999999"];
    let expected = "9223372036854775807 -9223372036854775808 9007199254740993 0";
    assert_eq!(last_cells(column("int", "", ',', &extremes)), expected);
}

#[test]
fn what_is_not_a_number_is_a_bad_row() {
    let ints = [("12.5", "not a whole number"), ("9223372036854775808", "does not fit"), ("1e99999", "does not fit")];
    for (cell, cause) in ints {
        assert_fails(column("int", "", ',', &["1", cell]), &["f.csv, line 3, column `x`", cell, cause]);
    }
    for cell in ["about 5", "1,23,4", "1.2.3", "1 2", "-", ".", "e5", "1e", "inf", "#DIV/0!", "5 kg", "--5"] {
        assert_fails(column("float", "", ',', &[cell]), &[cell, "is not a number"]);
    }
    assert_fails(column("float", "", ',', &["1e999"]), &["too large"]);
    assert_fails(column("float", "", ',', &["NaN"]), &["\"NaN\" is no value, and `x` has no default"]);
}

#[test]
fn words_for_no_value_give_the_default() {
    assert_eq!(last_cells(column("int = 5", "", ',', &["", "NA", "n/a", "NULL", "NaN", "\\N", " "])), "5 5 5 5 5 5 5");
}

#[test]
fn other_values_settle_a_doubtful_mark() {
    assert_eq!(last_cells(column("float", "", ',', &["1.234"])), "1.234");
    assert_eq!(last_cells(column("int", "", ',', &["1,234"])), "1234");
    assert_eq!(last_cells(column("float", "", ',', &["1,234", "1,234.5"])), "1234.0 1234.5");
    assert_eq!(last_cells(column("float", "", ',', &["1,234", "0,125"])), "1.234 0.125");
    assert_eq!(last_cells(column("float", "", ';', &["1.234", "12,5"])), "1234.0 12.5");
    assert_eq!(last_cells(column("float", "", ';', &["1.234", "12.5"])), "1.234 12.5");
    assert_eq!(last_cells(column("int", "", ';', &["1.234", "1.234.567"])), "1234 1234567");
}

#[test]
fn a_doubtful_mark_that_nothing_settles_needs_an_option() {
    assert_fails(column("float", "", ';', &["7", "1.234"]), &["line 3", "\"1.234\" is ambiguous", "decimal \",\""]);
    assert_fails(column("int", "lenient", ';', &["2.000"]), &["ambiguous"]);
    assert_fails(column("float", "", ',', &["1,234"]), &["ambiguous"]);
    assert_fails(column("float", "", ',', &["1.234", "1.5", "2,5"]), &["the other values disagree"]);
    assert_eq!(last_cells(column("float", "decimal \",\"", ';', &["1.234"])), "1234.0");
    assert_eq!(last_cells(column("float", "decimal \".\"", ';', &["1.234", "1,234"])), "1.234 1234.0");
    assert_fails(column("float", "decimal \",\"", ';', &["1.5"]), &["\"1.5\"", "the load's `decimal`"]);
}

#[test]
fn booleans_and_variants_are_read_in_any_case() {
    assert_eq!(
        last_cells(column("bool", "", ',', &["TRUE", "False", "yes", "N", "1.0"])),
        "true false true false true"
    );
    let sizes = ["SMALL", "very large", "very_large", "NA", "null"];
    assert_eq!(last_cells(column("Size?", "", ',', &sizes)), "Small VeryLarge VeryLarge NA none");
    assert_fails(column("Size", "", ',', &["Smal"]), &["not a variant of `Size`", "did you mean `Small`?"]);
    assert_fails(column("Size", "", ',', &["Small+"]), &["not a variant"]);
    assert_fails(column("bool", "", ',', &["2"]), &["not a bool"]);
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    let last_of_january = [
        "2000-01-31",
        "2000/1/31",
        "2000.01.31",
        "20000131",
        "31/01/2000",
        "1/31/2000",
        "31.1.2000",
        "31 Jan 2000",
        "31-JAN-2000",
        "January 31st, 2000",
        "Mon, 31 Jan 2000 00:59:59 GMT",
        "2000年1月31日",
    ];
    assert_eq!(hours("t", &last_of_january), [30 * 24; 12]);
    assert_eq!(hours("t", &["2000-02", "2/2000", "Feb 2000", "2000 February"]), [31 * 24; 4]);
    for cell in ["2000-02-30", "31/02/2000", "2000-13", "2000-01-01 25:00", "2000-01-01 1:00 CST", "soon"] {
        assert_fails(times("t", &[cell]), &[cell, "is not a date"]);
    }
    for cell in ["2000", "2000.5", "36526", "200102", "1700000000"] {
        assert_fails(times("t", &[cell]), &["is a number, not a date", "`year(column)`"]);
    }
}

#[test]
fn a_time_of_day_is_brought_to_utc() {
    let cells = [
        "2000-01-01T13:00:00Z",
        "2000-01-01 13:59:59.999",
        "2000-01-01T13:30",
        "2000-01-01T18:30:00+05:30",
        "2000-01-01 08:00:00 -0500",
        "2000-01-02T00:00+11",
        "1/1/2000 1:15 PM",
    ];
    assert_eq!(hours("t", &cells), [13; 7]);
    assert_eq!(hours("t", &["1 Jan 2000 12:05 am", "2000-01-01 24:00"]), [0, 24]);
}

#[test]
fn the_order_of_day_and_month_is_shown_by_the_file_or_named() {
    assert_eq!(hours("t", &["01/02/2000", "13/01/2000"]), [31 * 24, 12 * 24]);
    assert_eq!(hours("t", &["01/02/2000", "01/13/2000"]), [24, 12 * 24]);
    assert_eq!(hours("t", &["01.02.2000", "02/02/2000"]), [31 * 24, 32 * 24]);
    assert_eq!(hours("t day_first", &["01/02/2000"]), [31 * 24]);
    assert_eq!(hours("t month_first", &["01/02/2000"]), [24]);
    assert_fails(times("t", &["01/02/2000"]), &["line 2, column `t`", "ambiguous", "`day_first` or `month_first`"]);
    assert_fails(times("t", &["01/02/2000", "13/01/2000", "01/13/2000"]), &["disagree"]);
    assert_fails(times("t day_first", &["01/13/2000"]), &["\"01/13/2000\"", "the load's `day_first`"]);
}

#[test]
fn times_may_be_numbers_or_follow_a_pattern() {
    assert_eq!(hours("unix(t)", &["946684800", "946688399.999", "9.466884e8", "946688399,5"]), [0, 0, 1, 0]);
    assert_eq!(hours("unix_ms(t)", &["946688399999", "946688400000"]), [0, 1]);
    assert_eq!(hours("year(t)", &["2001", "2000.0"]), [366 * 24, 0]);
    assert_eq!(hours("ticks(t)", &["5", "7.0"]), [5, 7]);
    assert_eq!(hours("date(t, \"%m-%y\")", &["02-00"]), [31 * 24]);
    assert_eq!(hours("date(t, \"%Y%m%d %Hh %z\")", &["20000101 05h +0200"]), [3]);
    assert_fails(times("unix(t)", &["946684800000"]), &["not within the years", "`unix_ms`"]);
    assert_fails(times("t", &["1999-12-31"]), &["\"1999-12-31\" is before tick 0, which is 2000-01-01"]);
    assert_fails(times("t", &["NA"]), &["needs a time"]);
}

#[test]
fn ticks_may_be_months_or_fractions_of_a_second() {
    let event = r#"event E(); load E from "f.csv" at unix(t);"#;
    let monthly = format!("calendar tick = 1 month, start = \"1969-12-01\"; {event}");
    assert_eq!(load(&monthly, "t\n-0.5\n2678400\n").unwrap().rows, ["Occur E 0: ", "Occur E 2: "]);
    let fine = format!("calendar tick = 0.25 seconds, start = \"1970-01-01\"; {event}");
    assert_eq!(load(&fine, "t\n1000.5\n").unwrap().rows, ["Occur E 4002: "]);
}
