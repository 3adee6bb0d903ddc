//! Files that are given on the command line.

use super::{Folder, assert_fails};
use crate::load::Scope;

fn folder() -> Folder {
    let program = r#"event E(a: int); event Unloaded(a: int); table T(a: int); table Twice(a: int); table Two(a: int);
        view V(a) when T(a);
        load E(a: x) from "e.csv" at t;
        load Twice(a: x) from "e.csv"; load Twice(a: t) from "e.csv";
        load Two(a: x) from "e.csv"; load Two from "t.csv";"#;
    Folder::new(program).with("e.csv", "x,t\n1,2\n").with("new.csv", "x,t\n3,4\n").with("t.csv", "a\n5\n")
}

#[test]
fn a_given_file_swaps_or_adds_a_load() {
    let rows = folder().load_given(&[("E", "new.csv"), ("T", "t.csv")], Scope::Program).unwrap().rows;
    assert_eq!(rows[..3], ["Occur E 4: 3", "Start T 0: 5", "Start Twice 0: 1"]);
}

#[test]
fn given_files_alone_are_read_by_their_types_statements() {
    let only = |files: &[(&str, &str)]| folder().load_given(files, Scope::Only).unwrap().rows;
    assert_eq!(only(&[("E", "new.csv"), ("E", "e.csv")]), ["Occur E 2: 1", "Occur E 4: 3"]);
    assert_eq!(only(&[("Twice", "new.csv")]), ["Start Twice 0: 3", "Start Twice 0: 4"]);
    assert_eq!(only(&[("Two", "new.csv"), ("Two", "t.csv")]), ["Start Two 0: 3", "Start Two 0: 5"]);
}

#[test]
fn a_file_that_has_no_place_is_refused() {
    let given = |ty| folder().load_given(&[(ty, "t.csv")], Scope::Program);
    assert_fails(given("Twise"), &["no such type", "did you mean `Twice`?"]);
    assert_fails(given("V"), &["`V` is computed"]);
    assert_fails(given("Unloaded"), &["is an event", "at COLUMN"]);
    assert_fails(given("Two"), &["2 files that are read in different ways"]);
}
