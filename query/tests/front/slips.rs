//! Warnings of what is valid and seldom meant.

use crate::{WORLD, compile_as};

fn warnings(text: &str) -> Vec<String> {
    let program = compile_as("main.wh", &format!("{WORLD}{text}"), &[]).unwrap_or_else(|errors| panic!("{errors}"));
    program.warnings.into_iter().map(|it| it.message).collect()
}

#[test]
fn each_slip_is_named_once() {
    for (text, cause) in [
        ("Out(1) when now == 1900-01-02;", "a subtraction"),
        ("Out(1) when chance(1 / 10);", "division of ints"),
        ("Out(1) when chance(30 per 5 ticks);", "more than 1"),
        ("def Lucky() when chance(1.5); Out(1) when Lucky(); Out(2) when Lucky();", "more than 1"),
        ("Out(1) when Person(_, mood);", "`mood` stands in the place of `name`"),
        ("Out(1) when now == 0;", "first runs in tick 1"),
    ] {
        assert!(matches!(&warnings(text)[..], [only] if only.contains(cause)), "{text}: {:?}", warnings(text));
    }
}

#[test]
fn what_only_looks_like_one_is_not() {
    for text in [
        "Out(1900 - 10 - 20) when chance(1), chance(1.0 / 10);",
        "const ODDS = 2.0; const WHEN = 0; Out(1) when chance(ODDS), now == WHEN;",
        "Out(m) when Talk(b, a), Person(a, mood, m);",
        "Out(1) when Person.start(_), now == 0;",
        "Out(1) when Friend(a, b), a.mood == 1, chance(0.5);",
    ] {
        assert_eq!(warnings(text), [""; 0], "{text}");
    }
}
