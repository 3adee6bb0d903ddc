//! `sift`, and `run --sift`.

use crate::Sandbox;

#[test]
fn a_story_shows_its_cast_and_the_events_of_its_stages() {
    let sandbox = Sandbox::with_world();
    let expected = "\
Again: 1 story

  a = Ada (1), b = Bo (2), c = Cy (3)
    1900-01-05  Person.end(Bo)
    1900-01-07  Married.start(Ada, Cy)
";
    assert_eq!(sandbox.whilom("sift family.whdb").success(), expected);
    assert_eq!(sandbox.whilom("run family.wh --ticks 8 --sift").success(), expected);
}

#[test]
fn stories_come_as_csv_and_json_too() {
    let sandbox = Sandbox::with_world();
    let csv = "pattern,tick,a,b,c,stages\nAgain,6,1,2,3,\"Person.end(2) at 4; Married.start(1, 3) at 6\"\n";
    assert_eq!(sandbox.csv("sift family.whdb Again"), csv);
    let json = sandbox.whilom("sift family.whdb Again --format json").success();
    let expected = serde_json::json!({
        "pattern": "Again", "tick": 6, "bindings": { "a": 1, "b": 2, "c": 3 },
        "stages": [
            { "tick": 4, "event": "Person.end", "values": { "id": 2, "name": "Bo", "sex": "Man", "coins": 0 } },
            { "tick": 6, "event": "Married.start", "values": { "a": 1, "b": 3 } },
        ],
    });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), expected);
}

#[test]
fn partial_lists_the_stories_that_are_still_open() {
    let sandbox = Sandbox::with_world();
    assert!(sandbox.whilom("sift family.whdb --at 5").success().starts_with("Again: 0 stories\n"));
    let open = sandbox.whilom("sift family.whdb --at 5 --partial").success();
    assert!(
        open.contains("a = Ada (1), b = Bo (2)") && open.contains("Person.end") && open.contains("awaits"),
        "{open}"
    );
}

#[test]
fn with_adds_a_pattern_and_limit_keeps_the_count() {
    let sandbox = Sandbox::with_world();
    sandbox.write("more.wh", "pattern Wed(a, b) { Married.start(a, b); }");
    let stories = sandbox.whilom("sift family.whdb Wed --with more.wh --limit 1").success();
    assert!(stories.starts_with("Wed: 1 of 4 stories\n"), "{stories}");
    assert_eq!(stories.matches("Married.start").count(), 1);
}

#[test]
fn stories_are_told_ranked_and_narrowed_to_a_name() {
    let sandbox = Sandbox::with_world();
    sandbox.write("more.wh", r#"pattern Wed(a, b) { Married.start(a, b), a < b tell "{a} wed {b}"; }"#);
    let stories = sandbox.whilom("sift family.whdb Wed --with more.wh --about Cy --rank").success();
    assert!(stories.contains("1900-01-07  Ada wed Cy\n    score ") && !stories.contains("Ada wed Bo"), "{stories}");
}

#[test]
fn a_missing_pattern_is_an_error() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("sift family.whdb Agin").fails(1, &["Agin"]);
    sandbox.whilom("run dice.wh --sift").fails(1, &["no pattern"]);
}

#[test]
fn several_worlds_are_counted_together() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("run family.wh --ticks 2 --out Young").success();
    let counts = "pattern,worlds,with_any,stories,least,mean,most,most_in\nAgain,2,1,1,0,0.5,1,family.whdb\n";
    assert_eq!(sandbox.csv("sift Young family.whdb"), counts);
    assert_eq!(sandbox.csv("sift family.whdb Young Again"), counts);
    let listed = sandbox.whilom("sift Young family.whdb --rank").success();
    assert!(listed.contains("== family.whdb\n\nAgain: 1 story") && listed.contains("with_any"), "{listed}");
    sandbox.whilom("sift Young family.whdb --rank --format json").fails(2, &["only the counts"]);
    sandbox.whilom("sift Young missing.whdb").fails(1, &["missing.whdb"]);
}

#[test]
fn a_sweep_counts_stories_for_each_combination_of_constants() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "dice.wh",
        "const TOP = 0; event Roll(n: int); Roll(roll(1, 6)) when true; pattern Low() { Roll(n), n <= TOP; }",
    );
    let sweep = "sweep dice.wh --seeds 1..=3 --ticks 20";
    let counts = sandbox.csv(&format!("{sweep} --set TOP=3 -q 'n = count {{ Low() at _ }}'"));
    let counts: Vec<u32> =
        counts.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect();
    let table = sandbox.csv(&format!("{sweep} --set TOP=0,3,6 --sift"));
    let lines: Vec<&str> = table.lines().collect();
    assert_eq!(lines[..2], ["TOP,pattern,worlds,with_any,stories,least,mean,most,most_in", "0,Low,3,0,0,0,0.0,0,"]);
    assert!(lines[2].starts_with(&format!(
        "3,Low,3,3,{},{},",
        counts.iter().sum::<u32>(),
        counts.iter().min().unwrap()
    )));
    assert_eq!(lines[3..], ["6,Low,3,3,60,20,20.0,20,1"]);
    sandbox.whilom(&format!("{sweep} --sift High")).fails(1, &["no pattern `High`"]);
}
