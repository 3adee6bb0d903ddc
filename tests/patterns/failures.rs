//! Patterns that are refused, and those that fail as they run.

use whilom::{Options, SiftOptions, World};

const EVENTS: &str = "event A(x: int); event B(x: int); relation On(x: int);";

#[test]
fn mistakes_are_named() {
    let seven = ["{ A(x) }"; 7].join(" and ");
    for (statement, words) in [
        ("pattern P(x) once per y { A(x), y = 1; }", "`y`, which is not in the head"),
        ("pattern P(x) { at least 0 times A(x); }", "at least once"),
        ("pattern P(x) { at least 999 times A(x); }", "the limit is 512"),
        ("pattern P(x) { at least 2 times { A(x) } and { B(x) }; }", "cannot be repeated"),
        ("pattern P(x) { { A(x) } and { B(x) } or { B(x) }; }", "both `and` and `or`"),
        ("pattern P(x) { { A(x) } and { B(x) }, x > 1; }", "no condition can follow"),
        ("pattern P(x) { { A(x) } and { B(y), y > x }; }", "`x` is not bound"),
        ("pattern P(x) { { A(x) } and { B(_), x = \"a\" }; }", "`x` in every part"),
        ("pattern P(x) { { A(x) } or { On(x) }; }", "must begin with an event"),
        ("pattern P(x) { A(x); score x; score 2; }", "two `score` lines"),
        ("pattern P(x) { A(x); score \"high\"; }", "a score"),
        ("pattern P(x) { A(x), y = 2; tell \"{y}\"; }", "`y` is not bound"),
        (&format!("pattern P(x) {{ {seven}; }}"), "the limit is 6"),
        ("tell On(x) \"lit\";", "On.start"),
        ("tell A(x) at t \"then\";", "without `at`"),
    ] {
        let error = World::from_text(&format!("{EVENTS} {statement}"), &Options::default()).unwrap_err().to_string();
        assert!(error.contains(words), "{statement}\n{error}");
    }
}

#[test]
fn the_new_words_are_free_elsewhere() {
    let program = "
        unit once = 2;
        event A(x: int);
        pattern P(score, tell, alive, times) within 3 once once per score while alive {
            A(score), tell = 1, alive = 2;
            then A(times), times > 1 tell \"{times}\";
        }
        A(now) when true;";
    let mut world = World::from_text(program, &Options::default()).unwrap();
    world.step(3).unwrap();
    assert_eq!(world.sift("P", &SiftOptions::default()).unwrap().total(), 2);
}

#[test]
fn an_error_fails_the_readers_from_its_tick_and_not_the_world() {
    let patterns = "
        pattern P(x) { A(x); then B(y), 6 / (y - x) > 0 after 2; }
        pattern Q(x) { P(x); }
        A(1) when now == 1;
        B(1) when now == 2 || now == 5;
        B(2) when now == 3;";
    let mut world = World::from_text(&format!("{EVENTS}{patterns}"), &Options::default()).unwrap();
    world.step(9).unwrap();
    for pattern in ["P", "Q"] {
        assert_eq!(world.sift(pattern, &SiftOptions::default().at(4)).unwrap().total(), 1);
        let sifted = world.sift(pattern, &SiftOptions::default()).unwrap_err();
        for error in [sifted, world.query(format!("{pattern}(x) at _")).unwrap_err()] {
            let error = error.to_string();
            assert!(error.contains("zero") && error.contains("in tick 5") && error.contains("y = 1"), "{error}");
        }
    }
}

#[test]
fn a_pattern_that_explodes_stops_with_advice() {
    let patterns = "
        pattern Wide(x, y, z) { A(x); then A(y); then A(z); then B(z); }
        pattern Narrow(z) { A(x); then A(y); then A(z); then B(z); }
        A(now) when true;";
    let mut world = World::from_text(&format!("{EVENTS}{patterns}"), &Options::default().max_rows(500)).unwrap();
    world.step(100).unwrap();
    let error = world.sift("Wide", &SiftOptions::default()).unwrap_err().to_string();
    assert!(error.contains("more than 500 partial matches") && error.contains("give it a `within`"), "{error}");
    assert_eq!(world.sift("Narrow", &SiftOptions::default().partial(true)).unwrap().total(), 100);
}
