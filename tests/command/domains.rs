//! Domains under the commands that read a world's past: `why`, retention, forks and loads.

use crate::Sandbox;

/// A town that wakes in ticks 2 to 4 and 12 to 14. Someone is scarred in tick 3.
const TOWN: &str = r#"
domain Town(id: text) { population people; total gold: int; bounds mood: float drift 0.01 per tick; }
existent Person(id: int, town: Town, seat: int, gold: int, mood: float, scar: bool = false) in town remember(scar);
load Town from "towns.csv";
refine Town(t) into Person(seat: slot);
wake t for 3 when Town(t), now in [1, 11];
set p.scar = true when now == 3, Person(p, seat: 1);
set t.gold += 6 when Town(t), now == 7;
"#;

const SCARRED: &str = "Person(_, seat: seat, gold: gold, scar: true)";

fn town(more: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("town.wh", format!("{TOWN}{more}"));
    sandbox.write("towns.csv", "id,people,gold,mood\nAsh,3,30,0.5\n");
    sandbox
}

fn run(sandbox: &Sandbox, line: &str, query: &str) -> String {
    let call: Vec<&str> = line.split(' ').chain(["--format", "csv", "-q", query]).collect();
    sandbox.call(&call, "").success()
}

#[test]
fn memory_outlasts_a_trimmed_chronicle() {
    let sandbox = town("");
    run(&sandbox, "run town.wh --ticks 10 --keep 1 --out town.whdb", "true");
    assert_eq!(run(&sandbox, "run town.whdb --ticks 3", SCARRED), "seat,gold\n1,12\n");
}

#[test]
fn a_fork_with_another_seed_keeps_those_who_have_been_awake() {
    let (sandbox, ids) = (town(""), "Person(p, scar: scar)");
    let before = run(&sandbox, "run town.wh --ticks 13 --out town.whdb", ids);
    sandbox.call(&["fork", "town.whdb", "--at", "8", "--seed", "5", "--out", "fork.whdb"], "").success();
    assert_eq!(before.lines().count(), 4);
    assert_eq!(run(&sandbox, "run fork.whdb --ticks 5", ids), before);
}

#[test]
fn why_names_the_rule_behind_a_summary_and_tells_sleep_from_death() {
    let sandbox = town("");
    run(&sandbox, "run town.wh --ticks 10 --out town.whdb", "true");
    let why = |fact: &str| sandbox.call(&["why", "town.whdb", fact], "").success();
    assert!(why(r#"Town("Ash", gold: 36)"#).contains("`set t.gold += 6` in tick 7"));
    assert!(why("Person.end(_)").contains("has not occurred"));
    assert!(why("Person(_)").contains("went to sleep"));
}

#[test]
fn why_follows_a_summary_down_to_the_coarse_rule_that_a_child_inherits() {
    let sandbox = Sandbox::new();
    let program = "domain Herd(id: int) { population head; total food: int; cadence 10; }
        domain Band(id: int, herd: Herd) in herd;
        initially start Herd(1, head: 10);
        refine Herd(h) into Band() of 2;
        set h.food += n * ticks when Herd.update(h, ticks, n);
        wake h when Herd(h);";
    sandbox.write("herd.wh", program);
    run(&sandbox, "run herd.wh --ticks 12 --out herd.whdb", "true");
    let why = sandbox.call(&["why", "herd.whdb", "Herd(1, food: 120)"], "").success();
    assert_eq!(why.matches("`set h.food += n * ticks` in tick 12").count(), 3, "{why}");
    assert!(why.contains("and 2 more changes"), "{why}");
}

#[test]
fn a_rule_that_outruns_the_drift_is_reported_once() {
    let warnings = |step: &str| {
        let sandbox = town(&format!("set p.mood += {step} when Person(p);"));
        sandbox.call(&["run", "town.wh", "--ticks", "15"], "").stderr.matches("a contract is broken").count()
    };
    assert_eq!([warnings("0.01"), warnings("0.02")], [0, 1]);
}

#[test]
fn a_plan_reads_a_child_from_its_row_and_names_the_test_for_being_awake() {
    let plan = town("").piping("repl town.wh", ".explain Person(p), p.gold > 0").success();
    assert!(plan.starts_with("compute awake = true\nlook up Person by awake -> p, #"), "{plan}");
}

#[test]
fn the_past_is_whole_after_a_rule_has_ended_a_sleeper() {
    let sandbox = town(
        "event Bitten(p: Person); Bitten(p) when now == 4, Person(p), p.seat < 2; end Person(p) when Bitten(p) at now - 3;",
    );
    sandbox.whilom("run town.wh --ticks 20 --out town.whdb").success();
    assert_eq!(sandbox.csv("query town.whdb 'Person(_, seat: seat)' --at 13"), "seat\n2\n");
}

#[test]
fn a_new_variant_of_shares_is_refused_by_its_cause() {
    let sandbox = Sandbox::new();
    let program = "enum Job { Idle, Dig } domain Mine(id: int) { population n; shares job: Job; } Mine(1);";
    sandbox.write("old.wh", program);
    sandbox.write("new.wh", program.replace("Dig", "Dig, Sing"));
    sandbox.whilom("run old.wh --ticks 2 --out old.whdb").success();
    let cause = "`shares job` stores a count for each variant";
    sandbox.whilom("fork old.whdb --at 2 --program new.wh --out new.whdb").fails(1, &[cause]);
}
