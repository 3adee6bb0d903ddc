//! Inputs, new statements, appended rows and forks are recorded, so that a world that has had them replays.

use whilom::{Fork, World};

use crate::dice::Dice;
use crate::{Folder, ask, assert_replays, contents, digest, open, options, rounds, run, worlds};

/// For the generated worlds: views and patterns that depend on a constant or the seed, and rules that read them.
pub const STORIES: &str = "
const LEVEL = 2;
view Glad(a) when Sim(a, mood: m), m >= LEVEL;
view Lucky(a) when Sim(a), noise(a.id) < 0.5;
view Envied(a, n) when Glad(a), n = count { Knows(_, a) };
view WasGlad(a) when Glad.end(a) at _;
relation Warm = Debt start >= LEVEL end < LEVEL - 1;
pattern Reply(a, b) within 3 + LEVEL { Talk(a, b, n), n >= LEVEL - 1; then Talk(b, _, _); }
set Heat[a] += 1 when Glad(a), Reply(a, _) at now - 1;
";

const STATEMENTS: [&str; 6] = [
    "view Idle(a) when Sim(a), not Works(a, _);",
    "pattern Twice(a) within 4 { Talk(a, _, _); then Talk(a, _, _); }",
    "event Echo(a: Sim); Echo(a) after 2 when Talk(a, _, 1), chance(0.5);",
    "table Seen(n: int); Seen(-1); initially start Seen(count { Sim(_) }); start Seen(now) for 2 when every 3;",
    "transient event Ping(n: int); Ping(roll(1, 3)) when true; pattern Rising(n) within 3 { Ping(n); then Ping(n + 1); }",
    "view Wedded(a) when Wed(a, _) at _; end Note(n, _) when Wedded(a), Works(a, n);",
];

const INPUTS: [&str; 3] =
    ["Talk(a, b, 3) when pick { Sim(a), Sim(b) }", "end Sim(a) when pick { Sim(a) }", "start Sim(new s) after 2"];

#[test]
fn worlds_that_were_meddled_with_at_random_replay() {
    for seed in 0..rounds(4, 200) {
        let (folder, mut dice) = (Folder::new(), Dice::new(seed));
        let program = worlds::world(&mut dice, 6) + STORIES;
        let mut path = folder.path("0");
        let mut world = World::from_text(&program, &options().seed(seed).out(&path)).unwrap();
        for turn in 1..=16 {
            match dice.below(7) {
                0 => world.input(dice.pick(&INPUTS)).unwrap(),
                1 | 2 => {
                    let outcome = world.define(dice.pick(&STATEMENTS)).map_err(|it| it.to_string());
                    let is_repeated = |it: &String| it.contains("twice") || it.contains("this world's history");
                    assert!(outcome.as_ref().err().is_none_or(is_repeated), "seed {seed}: {outcome:?}");
                }
                3 => {
                    world.close().unwrap();
                    world = open(&path);
                }
                4 => {
                    path = folder.path(&turn.to_string());
                    let fork = Fork::at((world.now() - dice.below(3) as i64).max(0)).out(&path);
                    let fork = match dice.below(3) {
                        0 => fork.seed(turn),
                        1 => fork.set("LEVEL", (1 + dice.below(3)).to_string()),
                        _ => {
                            fork.program(folder.write("new.wh", format!("{}{}", views_first(&program), added(&world))))
                        }
                    };
                    world = world.fork(&fork).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
                }
                _ => {}
            }
            world.step(dice.below(3) as i64).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        }
        world.step(1).unwrap();
        for (view, body) in [("Glad(a)", "Sim(a, mood: _m), _m >= LEVEL"), ("Lucky(a)", "Sim(a), noise(a.id) < 0.5")] {
            assert_eq!(ask(&mut world, view), ask(&mut world, body), "seed {seed}");
        }
        world.close().unwrap();
        assert_replays(&mut open(&path));
    }
}

/// The same program with its views, patterns and enums at the top, so that every type has another position.
fn views_first(program: &str) -> String {
    let (views, rest): (Vec<&str>, Vec<&str>) =
        program.lines().partition(|line| ["view", "pattern", "enum"].iter().any(|word| line.starts_with(word)));
    [views, rest].concat().join("\n")
}

/// The statements that gave a world a type which must be kept.
fn added(world: &World) -> String {
    let has = |statement: &&str| {
        world.types().iter().any(|ty| ty.kind != "view" && ty.kind != "pattern" && statement.contains(&ty.declaration))
    };
    STATEMENTS.into_iter().filter(has).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_program_in_another_order_takes_over_everything() {
    for seed in 0..rounds(2, 100) {
        let (folder, mut dice) = (Folder::new(), Dice::new(seed));
        let program = worlds::world(&mut dice, 8) + STORIES;
        let mut world = run(&program, 20);
        let fork = Fork::at(dice.below(15) as i64).program(folder.write("new.wh", views_first(&program)));
        let mut fork = world.fork(&fork).unwrap();
        fork.run_to(20, &mut |_| {}).unwrap();
        assert_eq!(digest(&mut fork), digest(&mut world), "seed {seed}");
        (0..=20).for_each(|tick| assert_eq!(contents(&mut fork, tick), contents(&mut world, tick), "seed {seed}"));
        assert!(world.diff(&mut fork, None).unwrap().is_none());
    }
}

#[test]
fn appended_rows_replay_without_their_file_and_stay_out_of_an_earlier_fork() {
    let (folder, saved) = (Folder::new(), "world.whdb");
    let program = folder.write("log.wh", r#"event Hit(who: text); load Hit from "a.csv" at t;"#);
    let files = [folder.write("a.csv", "who,t\nAda,1\nBo,6\n"), folder.write("b.csv", "who,t\nCy,5\n")];
    World::from_file(program, &options().out(folder.path(saved))).unwrap().step(3).unwrap();
    World::open(folder.path(saved), &options().load("Hit", &files[1])).unwrap().step(1).unwrap();
    files.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    let mut world = open(&folder.path(saved));
    for (tick, hits) in [(2, "Ada 1, Bo 6"), (3, "Ada 1, Bo 6, Cy 5"), (4, "Ada 1, Bo 6, Cy 5")] {
        let mut fork = world.fork(&Fork::at(tick)).unwrap();
        fork.step(5).unwrap();
        assert_eq!(ask(&mut fork, "Hit(who) at t"), hits);
        assert_replays(&mut fork);
    }
}

#[test]
fn an_input_that_fails_its_tick_is_withdrawn_in_replay_too() {
    let mut world = run(r#"relation Lit(n: int); start Lit(now) when true; never "dark" when Lit(0);"#, 2);
    world.input("start Lit(0)").unwrap();
    assert!(world.step(1).is_err());
    world.input("start Lit(-1)").unwrap();
    world.step(1).unwrap();
    assert_eq!(ask(&mut world, "Lit(n)"), "-1, 1, 2, 3");
    assert_replays(&mut world);
}

#[test]
fn a_fact_that_is_added_before_closing_starts_after_opening() {
    let folder = Folder::new();
    let mut world = run("table Lamp(n: int); Lamp(1);", 2);
    world.define("Lamp(2);").unwrap();
    world.save(folder.path("saved"), false).unwrap();
    world.close().unwrap();
    let mut world = open(&folder.path("saved"));
    world.step(5).unwrap();
    assert_eq!(ask(&mut world, "Lamp.start(n) at t"), "1 0, 2 3");
}

#[test]
fn lower_limits_do_not_fail_recorded_ticks() {
    let folder = Folder::new();
    let program = "event Many(n: int); Many(n) when now == 1, n in 1..=500;";
    let mut world = World::from_text(program, &options().out(folder.path("open"))).unwrap();
    world.step(2).unwrap();
    std::fs::copy(folder.path("open"), folder.path("copy")).unwrap();
    let mut copy = World::open(folder.path("copy"), &options().max_rows(10)).unwrap();
    copy.step(1).unwrap();
    copy.close().unwrap();
    assert_eq!(open(&folder.path("copy")).replay(3, &options(), &mut |_| {}).unwrap().now(), 3);
}
