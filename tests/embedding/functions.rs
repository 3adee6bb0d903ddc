use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use whilom::{ErrorKind, Fork, Options, Value, World};

use crate::{CAST, fails};

const WATCH: &str = r#"
extern fn sees(a: Guard, b: Guard): bool;
extern fn cry(post: text, n: int): text;
existent Guard(id: int, post: text);
relation Alone(a: Guard);
event Spot(a: Guard, b: Guard, words: text);
initially start Guard(new g, cry("gate", i)) for roll(5, 60) when i in 1..=40;
start Guard(new g, "wall") for 20 when true;
Spot(a, b, cry(a.post, now)) when Guard(a), chance(0.2), Guard(b), sees(a, b);
start Alone(a) for 1 when Guard(a), not { Guard(b), sees(b, a) };
"#;

/// A host whose answers change from call to call, so that only a record can give them again.
fn fickle() -> Options {
    let (calls, cries) = (AtomicI64::new(0), AtomicI64::new(0));
    Options::default()
        .function("sees", move |(a, b): (i64, i64)| Ok((calls.fetch_add(1, Relaxed) + a * b) % 23 == 0))
        .function("cry", move |(post, _): (String, i64)| Ok(format!("{post} {}", cries.fetch_add(1, Relaxed) % 7)))
}

fn spots(world: &mut World, through: i64) -> Vec<Vec<Value>> {
    world.query_at("Spot(a, b, words) at t", through).unwrap().rows().collect()
}

#[test]
fn a_world_replays_forks_and_explains_itself_without_its_host() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("watch.whdb");
    let mut world = World::from_text(WATCH, &fickle().threads(3).out(&path)).unwrap();
    [1, 9, 1, 19].into_iter().for_each(|ticks| world.step(ticks).unwrap());
    let seen = spots(&mut world, 30);
    assert!(seen.len() > 100);
    world.close().unwrap();

    let mut world = World::open(&path, &Options::default()).unwrap();
    world.verify().unwrap();
    for options in [Options::default().threads(1), Options::default().literal_plans()] {
        let mut again = world.replay(30, &options, &mut |_| {}).unwrap();
        assert_eq!(spots(&mut again.replay(30, &options, &mut |_| {}).unwrap(), 30), seen);
    }
    let mut fork = world.fork(&Fork::at(15)).unwrap();
    assert_eq!(spots(&mut fork.replay(15, &Options::default(), &mut |_| {}).unwrap(), 15), spots(&mut world, 15));
    let [a, b, _, tick] = &seen[50][..] else { panic!() };
    let reason = world.why(format!("Spot({a}, {b}) at {tick}"), None, 1).unwrap().to_string();
    assert!(reason.contains("the host answered true to `sees(a, b)`"), "{reason}");
    fails(fork.step(1), &["is an `extern fn`, and no host supplies it", "in tick 16"]);

    let mut world = World::open(&path, &fickle()).unwrap();
    let mut fork = world.fork(&Fork::at(15)).unwrap();
    fork.step(5).unwrap();
    fork.replay(20, &Options::default(), &mut |_| {}).unwrap();
    world.retain(2).unwrap();
    world.step(10).unwrap();
    assert_eq!(spots(&mut world, 30), seen);
}

/// The arguments with which `f` is called in one tick of a rule.
fn calls_of(rule: &str) -> Vec<i64> {
    let calls = Arc::new(Mutex::new(vec![]));
    let (log, caller) = (calls.clone(), std::thread::current().id());
    let options = Options::default().function("f", move |n: i64| {
        assert_eq!(std::thread::current().id(), caller);
        log.lock().unwrap().push(n);
        Ok(n)
    });
    let tables = "table N(n: int); table Few(n: int); table None(n: int); table M(n: int?); event Out(n: int?);";
    let facts = "initially start N(n) when n in 0..6; Few(2); M(none); M(3);";
    let mut world = World::from_text(&format!("extern fn f(n: int): int; {tables} {facts}"), &options).unwrap();
    world.define(rule).unwrap();
    world.step(1).unwrap();
    let mut calls = calls.lock().unwrap().clone();
    calls.sort();
    calls
}

#[test]
fn the_host_is_called_once_for_just_what_reading_left_to_right_reaches() {
    let rules: [(&str, &[i64]); 13] = [
        ("Out(n) when N(n), n > 3, f(n) > 0;", &[4, 5]),
        ("Out(n) when N(n), f(n) > 0, Few(n);", &[0, 1, 2, 3, 4, 5]),
        ("Out(n) when N(n), None(m), f(n) > m;", &[]),
        ("Out(n) when N(n), N(m), m > n + 3, f(n) > 0;", &[0, 1]),
        ("Out(n) when N(n), n > 3 && f(n) > 0;", &[4, 5]),
        ("Out(n) when N(n), n > 1 || n > 0 && f(n) > 0;", &[1]),
        ("Out(if n == 2 then f(f(n) + 10) else 0) when N(n);", &[2, 12]),
        ("Out(if n == 9 then f(7) else 0) when N(n);", &[]),
        ("Out(m ?? f(8)) when M(m);", &[8]),
        ("Out(f(m)) when M(m);", &[3]),
        ("Out(f(n % 2)) when N(n); Out(f(1)) when true;", &[0, 1]),
        ("fn g(x) = f(x + 1); Out(sum(g(n)) { Few(n) }) when true;", &[3]),
        ("initially start Few(f(40));", &[40]),
    ];
    for (rule, expected) in rules {
        assert_eq!(calls_of(rule), expected, "{rule}");
    }
}

#[test]
fn a_rule_asks_again_in_every_tick() {
    let door = Arc::new(AtomicI64::new(0));
    let seen = door.clone();
    let options = Options::default().function("open", move |(): ()| Ok(seen.load(Relaxed) == 1));
    let mut world =
        World::from_text("extern fn open(): bool; event Draught(); Draught() when open();", &options).unwrap();
    for state in [0, 1, 0] {
        door.store(state, Relaxed);
        world.step(2).unwrap();
    }
    assert_eq!(world.query("Draught() at t").unwrap().deserialize::<i64>().unwrap(), [3, 4]);
}

#[test]
fn a_failing_function_fails_its_tick_and_the_world_goes_on() {
    let mode = Arc::new(AtomicI64::new(0));
    let seen = mode.clone();
    let options = Options::default().function("tone", move |(who, mate): (Value, Option<i64>)| {
        assert!(who == Value::reference("Person", 1) && mate == Some(2) || mate.is_none());
        match seen.load(Relaxed) {
            1 => Err("the map is not loaded".into()),
            2 => panic!("oh no"),
            3 => Ok(Value::from("Hot")),
            4 => Ok(Value::None),
            _ => Ok(Value::from("Warm")),
        }
    });
    let rule = r#"extern fn tone(who: Person, mate: Person?): Tone; Talk(p, p, tone(p, p.mate), "") when Person(p);"#;
    let mut world = World::from_text(&format!("{CAST} {rule}"), &options).unwrap();
    for (failure, cause) in [(1, "the map is not loaded"), (2, "panicked"), (3, "\"Hot\""), (4, "gave none")] {
        mode.store(0, Relaxed);
        world.step(1).unwrap();
        mode.store(failure, Relaxed);
        let result = world.step(1);
        assert_eq!((result.as_ref().unwrap_err().kind(), world.now()), (ErrorKind::Run, failure));
        fails(result, &["`tone(1, 2)` failed", cause]);
    }
    let mut again = world.replay(4, &Options::default(), &mut |_| {}).unwrap();
    assert_eq!(again.query("n = count { Talk(_, _, Warm) at _ }").unwrap().one::<i64>().unwrap(), 8);
}

#[test]
fn only_rules_and_inputs_can_call_the_host() {
    let start = |rest: &str| {
        let options = Options::default().function("f", |n: i64| Ok(n + 1));
        World::from_text(&format!("extern fn f(n: int): int; event E(n: int); {rest}"), &options)
    };
    fails(start("view V(x) when x = f(1);"), &["a view cannot call `f`"]);
    fails(start("pattern P(n) { E(n), f(n) > 0; }"), &["a pattern cannot call `f`"]);
    fails(start("const C = f(1);"), &["a constant cannot call `f`"]);
    fails(start("E(f(1, 2)) when true;"), &["takes 1 argument"]);
    fails(start("E(f(\"1\")) when true;"), &["`f` needs `int`"]);
    fails(start("fn f(n) = n;"), &["declared twice"]);
    fails(start("extern fn g(n: int) -> int;"), &["needs the type of its result"]);
    fails(start("extern fn g(n: int = 1): Nobody;"), &["no default"]);
    let mut world = start("").unwrap();
    fails(world.query("x = f(1)"), &["cannot call `f`"]);
    world.input("E(f(1))").unwrap();
    world.step(1).unwrap();
    assert_eq!(world.query("E(n)").unwrap().one::<i64>().unwrap(), 2);
}

#[test]
fn a_tick_runs_again_though_it_then_wants_answers_that_were_never_given() {
    // Rows that come back take their old places, but not in a world that is restored while they are away.
    let program = "extern fn wanted(n: int): bool; table N(n: int); event Found(); event Never(); event Both();
        initially start N(n) when n in 0..9000;
        end N(n) when now == 1, n in 0..2000;
        start N(n) when now == 2, n in 0..2000;
        Found() when now == 3, not { not { N(n), wanted(n) } };
        Both() when wanted(-1), Never();";
    let (folder, calls) = (tempfile::tempdir().unwrap(), Arc::new(AtomicI64::new(0)));
    let counted = calls.clone();
    let options = Options::default().threads(1).function("wanted", move |n: i64| {
        counted.fetch_add(1, Relaxed);
        Ok(n == 5)
    });
    let mut world = World::from_text(program, &options).unwrap();
    world.step(1).unwrap();
    world.save(folder.path().join("n.whdb"), false).unwrap();
    world.step(2).unwrap();
    let asked = calls.load(Relaxed);
    assert!((1..=2000).contains(&asked), "{asked}");
    assert!(world.fork(&Fork::at(3)).unwrap().query("Found()").unwrap().one::<bool>().unwrap());
    assert!(world.why("Both()", Some(3), 1).unwrap().to_string().contains("the host gave no value for `wanted(-1)`"));
    assert_eq!(calls.load(Relaxed), asked);
}
