//! What a fork's new constants, seed and program do, and what is refused.

use whilom::{Fork, SiftOptions, World};

use crate::{Folder, ask, ask_at, assert_replays, digest, run};

const SHOP: &str = r#"
const DEAR = 3; const WAIT = 4; const FADE = 1; const SPAN = 1;
calendar tick = 1 day, start = "1900-01-01";
enum Size { Small, Large }
table Price(item: int, coins: int, size: Size);
affinity Stock(item: int, count: int);
affinity Smell(item: int, strength: int) decay FADE per SPAN;
relation Ample = Stock start >= DEAR end < DEAR;
event Ask(item: int);
initially start Price(i, i, Small), start Stock(i, i), start Smell(i, 100) when i in 1..=4;
Ask(now % 4) when true;
view Dear(item) when Price(item, coins), coins >= DEAR;
pattern Again(item) within WAIT { Ask(item); then Ask(item); }
"#;

fn with_program(world: &mut World, text: &str) -> Result<World, whilom::Error> {
    let folder = Folder::new();
    world.fork(&Fork::at(world.now()).program(folder.write("new.wh", text)))
}

#[test]
fn a_view_and_a_follower_keep_their_past_and_change_in_the_next_tick() {
    let mut fork = run(SHOP, 9).fork(&Fork::at(5).set("DEAR", "2")).unwrap();
    assert_eq!(ask(&mut fork, "Dear(item)"), "3, 4");
    fork.step(3).unwrap();
    let mut fork = fork.fork(&Fork::at(7).set("DEAR", "4")).unwrap();
    fork.step(3).unwrap();
    for name in ["Dear", "Ample"] {
        assert_eq!(ask(&mut fork, &format!("{name}(item) during (s, e)")), "2 6 8, 3 0 8, 4 0 eschaton");
    }
    assert_replays(&mut fork);
}

#[test]
fn open_matches_go_on_under_a_new_time_limit() {
    let mut world = run(SHOP, 6);
    let mut longer = world.fork(&Fork::at(6).set("WAIT", "8")).unwrap();
    longer.step(5).unwrap();
    // The match that began in tick 3 would have ended in tick 7.
    assert_eq!(ask_at(&mut longer, "Again.partial(1, item)", 8).unwrap(), "0, 1, 2, 3");
    let open_at_5 =
        |world: &mut World| world.sift("Again", &SiftOptions::default().partial(true).at(5)).unwrap().total();
    assert_eq!(open_at_5(&mut longer), open_at_5(&mut world));
    let mut shorter = world.fork(&Fork::at(6).set("WAIT", "1")).unwrap();
    shorter.step(5).unwrap();
    assert_eq!(ask(&mut shorter, "Again(_) at t, t > 7"), "");
    assert_eq!(ask(&mut shorter, "Again(_) at t, t < 7"), "5, 6");
    assert_replays(&mut longer);
    assert_replays(&mut shorter);
}

#[test]
fn a_new_rate_of_decay_counts_from_a_rows_next_update() {
    let mut fork = run(SHOP, 5).fork(&Fork::at(5).set("FADE", "10").input("set Smell[1] += 0")).unwrap();
    fork.step(3).unwrap();
    assert_eq!(ask(&mut fork, "Smell(item, strength), item <= 2"), "1 74, 2 92");
}

#[test]
fn a_new_seed_changes_only_later_draws() {
    let mut world = run("event Roll(n: int); Roll(roll(1, 1000000000)) when true;", 6);
    let (mut same, mut other) = (world.fork(&Fork::at(3)).unwrap(), world.fork(&Fork::at(3).seed(9)).unwrap());
    assert_eq!(digest(&mut same), digest(&mut other));
    same.step(3).and(other.step(3)).unwrap();
    assert_eq!(digest(&mut same), digest(&mut world));
    assert_eq!(world.diff(&mut other, None).unwrap().unwrap().first, 4);
    assert_replays(&mut other);
}

#[test]
fn a_program_that_cannot_take_over_is_refused_with_the_reason() {
    let mut world = run(SHOP, 3);
    for (old, new, reason) in [
        ("event Ask(item: int)", "event Ask(item: int, n: int = 0)", "its columns were (item: int)"),
        ("size: Size)", "kind: Size)", "its columns were (item: int, coins: int, size: Size)"),
        ("table Price", "relation Price", "it was `table Price("),
        ("size: Size)", "size: Size) key(item)", "it was `table Price("),
        ("Small, Large", "Large, Small", "the variants of `Size` were Small, Large"),
        ("const SPAN = 1", "const SPAN = 2", "decay by another law"),
        ("1900", "1901", "calendar cannot be changed"),
        ("relation Ample", "// ", "`Ample` is part of this world's history"),
        ("then Ask(item);", "then Ask(item); then Ask(item);", "its stages are not"),
        ("Ask(now", "load Ask from \"asks.csv\" at day; Ask(now", "a `load` cannot be added"),
    ] {
        let error = with_program(&mut world, &SHOP.replace(old, new)).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_new_program_may_add_variants_facts_and_views_and_drop_views() {
    let text = SHOP
        .replace("Large", "Large, Huge")
        .replace("view Dear", "Price(9, 9, Huge); view Costly")
        .replace("1..=4", "1..=5");
    let mut fork = with_program(&mut run(SHOP, 3), &text).unwrap();
    assert!(fork.take_warnings()[0].to_string().contains("set up already"));
    fork.step(1).unwrap();
    assert_eq!(ask(&mut fork, "Costly.start(item) at t"), "3 0, 4 0, 9 4");
    assert!(fork.define("view Dear(item) when Price(item, 1);").unwrap_err().to_string().contains("was the name of"));
    assert_replays(&mut fork);
    assert_eq!(ask(&mut fork.fork(&Fork::at(2)).unwrap(), "Dear(item)"), "3, 4");
}

#[test]
fn a_diff_finds_what_only_a_view_or_a_transient_type_shows() {
    let program = "const A = 1; const B = 1; transient event Ping(n: int); Ping(A) when true; view One(n) when n = B;";
    for (constant, expected) in [("A", ["Ping occurs 1", "Ping occurs 2"]), ("B", ["One starts 2", "One ends 1"])] {
        let mut world = run(program, 5);
        let mut fork = world.fork(&Fork::at(2).set(constant, "2")).unwrap();
        fork.step(3).unwrap();
        let difference = world.diff(&mut fork, None).unwrap().unwrap();
        let rows = difference.rows.iter().filter(|it| it.tick == 3);
        assert_eq!(difference.first, 3);
        assert_eq!(
            rows.map(|it| format!("{} {} {}", it.type_name, it.verb, it.values[0])).collect::<Vec<_>>(),
            expected
        );
    }
}
