//! What the people of `examples/town` do in their first years, and when rare events are forced on them.
//! `.ci/long` runs the town for 140 years.

use crate::Sandbox;

/// The town, and `plot.wh`, which is the town with some more rules.
fn with_plot(rules: &str) -> Sandbox {
    let sandbox = Sandbox::with_example("town");
    sandbox.write("plot.wh", format!("include \"town.wh\";\n{rules}"));
    sandbox
}

#[test]
fn two_wards_settle_work_and_marry() {
    Sandbox::with_example("town").bears_out(
        "town.wh --set PEOPLE=800 --set FOUNDERS=30 --ticks '3 years'",
        include_str!("../worlds/town.claims"),
    );
}

#[test]
fn a_killing_makes_a_widow_an_enemy_and_a_feud() {
    let sandbox = with_plot(
        "initially set p.family = 1 + p.id % 2 when Person(p);
        Killed(killer, victim) when now == 30, argmin(victim.id) { Married(victim) },
            argmin(killer.id) { Person(killer), not Married(killer), killer.family != victim.family };",
    );
    let claims = "Killed(_, _victim) at 30, Died(_victim, Murdered) at 30, not Person(_victim), not Home(_victim)
        Killed(_killer, _victim) at 30, Widowed(_widow, _victim) at 30, not Married(_widow), Enemy(_widow, _killer)
        BadBlood[1, 2] == 100 && BadBlood[2, 1] == 100";
    sandbox.bears_out("plot.wh --ticks 40", claims);
}

#[test]
fn a_betrayal_ends_the_marriage_and_splits_the_home() {
    let sandbox = with_plot(
        "Caught(cheat, lover, spouse), set Charge[spouse, cheat] -= 9000 when now == 30,
            argmin(cheat.id) { Married(cheat, spouse) }, argmin(lover.id) { Person(lover), not Married(lover) };",
    );
    let claims = "Caught(_cheat, _, _spouse) at 30, Divorce(_spouse, _cheat) at 30, not Married(_cheat)
        Caught(_cheat, _lover, _spouse) at 30, Enemy(_spouse, _cheat), Enemy(_spouse, _lover)
        Caught(_cheat, _, _spouse) at 30, Home(_cheat, _one), Home(_spouse, _other), _one != _other";
    sandbox.bears_out("plot.wh --ticks '6 months'", claims);
}

#[test]
fn a_leap_year_brings_one_birthday_and_one_anniversary() {
    let sandbox = with_plot(
        "initially end Married(a) when Person(a);
        initially set p.birthday = 228, set p.age = 20 when Person(p);
        initially start Married(1, 2, 228, 1914), set Charge[1, 2] = 0, set Charge[2, 1] = 0;",
    );
    let claims = "Person(1, age: 22)
        count { Anniversary(1, 2) at _ } == 2";
    sandbox.bears_out("plot.wh --set FOUNDERS=4 --ticks 1916-03-02", claims);
}

#[test]
fn the_homeless_build_again() {
    let sandbox = with_plot("end Place(place) when now == 100, Place(place, kind: House);");
    let claims = "count { Home(_) at 100 } == 0
        count { Home(_) } == count { Person(_) }";
    sandbox.bears_out("plot.wh --set FOUNDERS=20 --ticks '6 months'", claims);
}

#[test]
fn the_drama_manager_marries_enemies_only_when_it_is_on() {
    let sandbox = with_plot(
        "initially end Married(a) when Person(a);
        initially set p.age = 30, set p.leaning = if p.id <= 2 then Both else Neither when Person(p);
        set Charge[1, 2] = -10000, set Spark[1, 2] = 0, set Spark[2, 1] = 0 when now == 700;",
    );
    let run = "plot.wh --set FOUNDERS=12 --ticks '30 months'";
    sandbox.bears_out(&format!("{run} --set DRAMA=true"), "Fated(1, 2) at _, EnemiesWhoMarry(1, 2) at _");
    sandbox.bears_out(run, "Enemy(1, 2) at 700, not Fated(_) at _, not EnemiesWhoMarry(_) at _");
}

#[test]
fn each_invariant_stops_the_rule_that_breaks_it() {
    for (rule, message) in [
        ("At(1, place, none) when Place(place);", "in two places"),
        ("end Person(1) when now == 1; Approach(1, 2, Plain) when now == 3;", "the dead do nothing"),
        ("start Home(p, place) when Person(p), Home(1, place);", "over capacity"),
        ("start Job(p, place, v, s) when Person(p), argmin(place.id) { Post(place, v, s) };", "overfilled"),
        ("start Place(new twin, name, k, w, x, y) when Place(1, name, k, w, x, y);", "share a lot"),
    ] {
        with_plot(rule).whilom("run plot.wh --ticks 5").fails(1, &[message]);
    }
}

#[test]
fn a_fork_without_the_bride_lacks_the_marriage_and_says_why() {
    let sandbox = with_plot(
        "set Charge[a, b] = 9000, set Spark[a, b] = 9000 when now == 1, Person(a), Person(b), a != b,
            a.age >= 18, b.age >= 18, not Married(a), not Married(b);",
    );
    sandbox.whilom("run plot.wh --ticks '3 months' --out town.whdb").success();
    let wedding = "'Married.start(a, b, _, _) at t, t > 0, a < b order by t limit 1'";
    let found = sandbox.whilom(&format!("query town.whdb {wedding} --format csv")).success();
    let row: Vec<i64> = found.lines().nth(1).unwrap().split(',').map(|cell| cell.parse().unwrap()).collect();
    let [a, b, tick] = row[..] else { panic!("{found}") };
    sandbox.whilom(&format!("fork town.whdb --at {} --do 'end Person({b})' --out other.whdb", tick - 1)).success();
    sandbox.whilom("run other.whdb --ticks 20").success();

    let difference = sandbox.whilom("diff town.whdb other.whdb").stdout;
    assert!(difference.contains(&format!("first differ in tick {tick} ")), "{difference}");
    assert!(difference.contains(&format!("Married({a} ")) && difference.contains(&format!("Buried({b} ")));
    let why = |world: &str| sandbox.whilom(&format!("why {world} 'Married({a}, {b}, _, _)' --at {tick}")).success();
    let (marriage, absence) = (why("town.whdb"), why("other.whdb"));
    assert!(marriage.contains(&format!("since tick {tick} ")) && marriage.contains("love.wh:"), "{marriage}");
    assert!(absence.contains("never has") && absence.contains("a participant does not exist"), "{absence}");
}
