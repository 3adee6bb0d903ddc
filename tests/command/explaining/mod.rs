//! `why`, `.why` and `World::why`.

mod absences;
mod causes;
mod every_case;
mod forks;

use whilom::{Options, World};

use crate::Sandbox;

fn run(program: &str, ticks: i64) -> World {
    let mut world = World::from_text(program, &Options::default()).unwrap();
    world.step(ticks).unwrap();
    world
}

/// Asserts that an explanation has these phrases, in this order.
#[track_caller]
fn says(world: &mut World, fact: &str, depth: usize, phrases: &[&str]) -> String {
    let tree = world.why(fact, None, depth).unwrap().to_string();
    phrases.iter().fold(&*tree, |rest, phrase| {
        rest.split_once(phrase).unwrap_or_else(|| panic!("no `{phrase}` in its place in\n{tree}")).1
    });
    tree
}

#[test]
fn the_tree_has_names_dates_and_places() {
    let expected = "\
Married.end(Ada (1), Bo (2)) occurred in tick 4 (1900-01-05)
└─ a participant ended
   └─ Person.end(Bo (2)) occurred in tick 4 (1900-01-05)
      └─ the rule `end Person(2)` in tick 4 (1900-01-05)  [family.wh:10]
         └─ `now == 4`, which is 4 == 4
";
    let sandbox = Sandbox::with_world();
    assert_eq!(sandbox.whilom("why family.whdb 'Married.end(1, _)'").success(), expected);
    assert_eq!(sandbox.piping("repl family.whdb", ".why Married.end(1, _)\n").success(), expected);
    let shallow = sandbox.piping("repl family.whdb", ".why Married.end(1, _) --depth 1\n").success();
    assert!(shallow.ends_with("Person.end(Bo (2)) in tick 4 (1900-01-05) [+]\n"), "{shallow}");
}

#[test]
fn json_and_csv_have_what_is_needed_to_ask_again() {
    let sandbox = Sandbox::with_world();
    let json = sandbox.whilom("why family.whdb 'Person(1, coins: 5)' --depth 1 --format json").success();
    let tree: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!((&tree["holds"], &tree["tick"]), (&true.into(), &8.into()));
    let rule = &tree["because"][1];
    assert_eq!((&rule["file"], &rule["line"]), (&"family.wh".into(), &13.into()));
    assert_eq!((&rule["because"][0]["fact"], &rule["because"][0]["tick"]), (&"Gift(1, 5)".into(), &3.into()));
    let csv = sandbox.csv("why family.whdb 'Person(1)'");
    assert!(csv.starts_with("level,text,file,line,fact,tick,holds\n0,"), "{csv}");
    assert!(csv.ends_with(",family.wh,8,,,\n"), "{csv}");
}

#[test]
fn at_takes_a_tick_or_a_date() {
    let sandbox = Sandbox::with_world();
    let by_flag = sandbox.whilom("why family.whdb 'Married(1, _)' --at 1900-01-04").success();
    assert!(by_flag.starts_with("Married(Ada (1), Bo (2)) holds as of tick 3"), "{by_flag}");
    assert_eq!(sandbox.whilom("why family.whdb 'Married(1, _) at 3'").success(), by_flag);
}

#[test]
fn a_name_will_do_for_an_id() {
    let sandbox = Sandbox::with_world();
    let why = |fact: &str| sandbox.whilom(&format!("why family.whdb '{fact}'"));
    let by_id = why("Married.end(1, 2)").success();
    for arguments in ["Ada, Bo", r#""ada", b: Bo"#, "Ada (1), 2 Bo", "Ad, anyone"] {
        assert_eq!(why(&format!("Married.end({arguments})")).success(), by_id, "{arguments}");
    }
    assert_eq!(sandbox.piping("repl family.whdb", ".why Married.end(Ada, Bo) at 4").success(), by_id);
    why("Married(Rex, _)").fails(1, &["id or name `Rex`"]);
    sandbox.write("cats.wh", r#"existent Cat(id: text, name: text); Cat("a", "Tom One"); Cat("b", "Tom Two");"#);
    let cat = |who: &str| sandbox.piping("repl cats.wh", &format!(".why Cat({who})"));
    assert!(cat("Tom Two").success().starts_with(r#"Cat(Tom Two ("b")) holds"#));
    assert!(cat(r#""Two""#).success().starts_with(r#"Cat("Two") does not hold"#));
    cat("Tom").fails(1, &["2 lives", "Cat b: Tom Two"]);
}

#[test]
fn an_event_is_found_in_any_tick_of_a_day_and_the_shell_takes_the_latest() {
    let sandbox = Sandbox::new();
    sandbox.write("bell.wh", r#"calendar tick = 6 hours, start = "1900-01-01"; event Ring(); Ring() when now == 6;"#);
    sandbox.whilom("run bell.wh --ticks 12 --out bell.whdb").success();
    let why = |words: &str| sandbox.whilom(&format!("why bell.whdb {words}")).success();
    let past = sandbox.piping("repl bell.whdb", ".at 9\n.why Ring()").success();
    for tree in [why("'Ring() at 1900-01-02'"), why("'Ring()' --at 1900-01-02"), past] {
        assert!(tree.starts_with("Ring() occurred in tick 6"), "{tree}");
    }
    for (at, tick) in [("1900-01-01", 0), ("1900-01-02T06:00", 5), ("1900-01-04", 12)] {
        assert!(why(&format!("'Ring()' --at {at}")).starts_with(&format!("Ring() did not occur in tick {tick} ")));
    }
}

#[test]
fn what_is_not_a_fact_is_refused() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("why family.whdb 'Maried(1, 2)'").fails(1, &["no type `Maried`", "Married"]);
    sandbox.whilom("why family.whdb 'Person(1), Person(2)'").fails(1, &["is not a fact"]);
    sandbox.whilom("why family.whdb 'Person(1) at 9'").fails(1, &["tick 9 has not come"]);
    sandbox.whilom("why family.whdb 'Person(1)' --depth 0").fails(2, &["--depth"]);
    sandbox.piping("repl family.whdb", ".why Person(1) --depth x\n").fails(1, &["--depth"]);
}

#[test]
fn a_loaded_row_names_its_statement() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.csv", "who,from,to\n7,2,5\n");
    sandbox.write("jobs.wh", "table Job(who: int);\nload Job from \"jobs.csv\" during (from, to);");
    sandbox.whilom("run jobs.wh --out jobs.whdb").success();
    for (fact, line) in [("Job.start(7)", "a loaded row in tick 2"), ("Job.end(7)", "a loaded row in tick 5")] {
        let tree = sandbox.whilom(&format!("why jobs.whdb '{fact}'")).success();
        assert!(tree.ends_with(&format!("{line}  [jobs.wh:2]\n")), "{tree}");
    }
}

#[test]
fn transients_and_delays_are_found_across_snapshots() {
    let sandbox = Sandbox::new();
    let program = "transient event Spark(n: int); event Bang(n: int);
        Spark(now) when now == 2; Bang(n) after 10 + roll(n, n) when Spark(n);";
    sandbox.write("fuse.wh", program);
    sandbox.whilom("run fuse.wh --ticks 4 --out fuse.whdb").success();
    (0..3).for_each(|_| _ = sandbox.whilom("run fuse.whdb --ticks 4").success());
    let mut world = World::open(sandbox.path("fuse.whdb"), &Options::default()).unwrap();
    says(&mut world, "Bang(2)", 2, &["occurred in tick 14", "` in tick 2", "Spark(2) occurred in tick 2", "drew 2"]);
}
