//! `replay`, `fork` and `diff`, and the shell's `.save` and `.fork`.

use crate::Sandbox;

#[test]
fn a_fork_stands_alone_and_names_its_parent() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("fork family.whdb --at 1900-01-03 --out fork.whdb --set GIFT=7").success();
    ["family.whdb", "family.wh"].iter().for_each(|name| std::fs::remove_file(sandbox.path(name)).unwrap());
    assert_eq!(sandbox.csv("run fork.whdb --ticks 6 -q 'Person(1, coins: n)'"), "n\n7\n");
    let info = sandbox.info("fork.whdb");
    assert_eq!((info["parent"].as_str(), info["forked_at"].as_i64()), (Some("family.whdb"), Some(2)));
    assert!(sandbox.whilom("info fork.whdb").success().contains("family.whdb at tick 2"));
    sandbox.whilom("replay fork.whdb").success();
}

#[test]
fn a_fork_that_is_refused_leaves_no_file() {
    let sandbox = Sandbox::with_world();
    let files = || std::fs::read_dir(sandbox.path("")).unwrap().count();
    let before = files();
    for (flags, phrase) in [
        ("--at 9", "has not come"),
        ("--at 2 --set GIFTS=1", "no constant `GIFTS`"),
        ("--at 2 --do 'end Persn(1)'", "no type `Persn`"),
        ("--at 2 --program dice.wh", "calendar"),
    ] {
        sandbox.whilom(&format!("fork family.whdb --out fork.whdb {flags}")).fails(1, &[phrase]);
    }
    sandbox.whilom("fork family.whdb --at 2 --out dice.wh").fails(1, &["already exists"]);
    assert_eq!(files(), before);
}

#[test]
fn diff_shows_where_two_worlds_part_and_what_follows() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("fork family.whdb --at 4 --out fork.whdb --do 'end Person(3)'").success();
    sandbox.whilom("diff family.whdb fork.whdb --at 4").success();
    let shorter = sandbox.whilom("diff family.whdb fork.whdb --format csv");
    assert_eq!((shorter.code, &*shorter.stdout), (Some(1), "tick,world,fact,change\n5,family.whdb,\"\",goes on\n"));
    sandbox.whilom("run fork.whdb --ticks 4").success();
    let outcome = sandbox.whilom("diff family.whdb fork.whdb --format csv");
    let expected = r#"tick,world,fact,change
5,fork.whdb,"Person(3, ""Cy"", Man, 0)",ends
8,family.whdb,"Married(1, 3)",holds
8,family.whdb,"Married(3, 1)",holds
8,family.whdb,"Person(3, ""Cy"", Man, 0)",holds
"#;
    assert_eq!((outcome.code, &*outcome.stdout, &*outcome.stderr), (Some(1), expected, ""));
}

#[test]
fn a_table_of_differences_has_only_the_features_that_differ() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("fork family.whdb --at 1 --out fork.whdb --set GIFT=7").success();
    sandbox.whilom("run fork.whdb --ticks 7").success();
    let table = sandbox.whilom("diff family.whdb fork.whdb").stdout;
    assert!(table.contains("Person(1 Ada, coins: 5) ") && table.contains("Person(1 Ada, coins: 7) "), "{table}");
}

#[test]
fn replay_stops_where_it_is_told_on_any_number_of_threads() {
    let sandbox = Sandbox::with_world();
    for threads in [1, 2, 8] {
        sandbox.whilom(&format!("replay family.whdb --to 5 --out part.whdb --force --threads {threads}")).success();
        assert_eq!(sandbox.info("part.whdb")["now"], 5);
        sandbox.whilom("run part.whdb --ticks 3").success();
        sandbox.whilom("diff family.whdb part.whdb").success();
    }
}

#[test]
fn the_shell_saves_a_world_and_forks_it_where_it_looks() {
    let sandbox = Sandbox::with_world();
    let script = ".step 3\n.save \"my world.whdb\"\n.step 5\n.at 2\n.fork fork.whdb --do \"end Person(3)\"\n";
    sandbox.piping("repl family.wh", script).success();
    sandbox.whilom("diff family.whdb 'my world.whdb'").success();
    assert_eq!(sandbox.csv("run fork.whdb --ticks 1 -q 'Person.end(p), t = now'"), "p,t\n3,3\n");
    sandbox.piping("repl family.whdb", ".save other.whdb\n").fails(1, &["kept in family.whdb already"]);
    sandbox.piping("repl family.wh", ".save family.whdb\n").fails(1, &["already exists"]);
}

#[test]
fn keep_warns_and_old_ticks_still_answer() {
    let sandbox = Sandbox::with_programs();
    let outcome = sandbox.whilom("run dice.wh --ticks 1000 --keep 10 --out dice.whdb");
    assert!(outcome.stderr.contains("semantics"), "{outcome:?}");
    assert_eq!(sandbox.info("dice.whdb")["types"][0]["rows"], 11);
    assert_eq!(sandbox.csv("query dice.whdb 'Roll(n) at 7'"), sandbox.csv("run dice.wh --ticks 7 -q 'Roll(n)'"));
}

#[test]
fn why_explains_a_marriage_in_one_world_and_its_absence_in_a_fork() {
    let sandbox = Sandbox::with_world();
    sandbox.write("wed.wh", crate::FAMILY.replace("when now == 6", "when now == 6, Person(3)"));
    sandbox.whilom("fork family.whdb --at 4 --out wed.whdb --program wed.wh").success();
    sandbox.whilom("fork wed.whdb --at 4 --out alone.whdb --do 'end Person(3)'").success();
    let [wed, alone] = ["wed", "alone"].map(|name| {
        sandbox.whilom(&format!("run {name}.whdb --ticks 4")).success();
        sandbox.whilom(&format!("why {name}.whdb 'Married.start(1, 3)' --at 6")).success()
    });
    assert!(wed.contains("wed.wh:") && wed.contains("Person(3") && wed != alone, "{wed}");
    assert!(alone.contains("Person(3)"), "{alone}");
}
