//! `run`, `check` and `info`.

use crate::Sandbox;

#[test]
fn ticks_are_a_number_a_duration_or_a_date() {
    let sandbox = Sandbox::with_programs();
    for (ticks, now) in [("", 0), ("--ticks 3", 3), ("--ticks '2 weeks'", 14), ("--ticks 1900-02-01", 31)] {
        assert_eq!(sandbox.csv(&format!("run family.wh {ticks} -q 't = now'")), format!("t\n{now}\n"));
    }
}

#[test]
fn a_run_is_silent_and_keeps_nothing_unless_asked() {
    let sandbox = Sandbox::with_programs();
    let outcome = sandbox.whilom("run family.wh --ticks 8");
    assert_eq!((outcome.code, &*outcome.stdout, &*outcome.stderr), (Some(0), "", ""));
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

#[test]
fn the_seed_decides_the_draws_and_defaults_to_zero() {
    let sandbox = Sandbox::with_programs();
    let rolls = |seed: &str| sandbox.csv(&format!("run dice.wh --ticks 3 {seed} -q 'Roll(n) at _'"));
    assert_eq!(rolls(""), rolls("--seed 0"));
    assert_ne!(rolls(""), rolls("--seed 18446744073709551615"));
}

#[test]
fn a_world_goes_on_in_place_as_if_it_had_never_stopped() {
    let sandbox = Sandbox::with_programs();
    sandbox.whilom("run dice.wh --seed 7 --ticks 9 --out whole.whdb").success();
    sandbox.whilom("run dice.wh --seed 7 --ticks 4 --out parts").success();
    let early = sandbox.info("parts");
    sandbox.whilom("run parts --ticks 5").success();
    let (whole, parts) = (sandbox.info("whole.whdb"), sandbox.info("parts"));
    assert_eq!((&parts["now"], &parts["seed"], &parts["digest"]), (&9.into(), &7.into(), &whole["digest"]));
    assert_ne!(early["digest"], whole["digest"]);
    assert!(whole["digest"].as_str().is_some_and(|digest| digest.len() == 16) && whole["format"].is_u64());
}

#[test]
fn no_file_is_replaced_without_force() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("run dice.wh --ticks 2 --out family.whdb").fails(1, &["family.whdb", "--force"]);
    assert_eq!(sandbox.info("family.whdb")["now"], 8);
    sandbox.whilom("run dice.wh --ticks 2 --out family.whdb --force").success();
    assert_eq!(sandbox.info("family.whdb")["now"], 2);
}

#[test]
fn a_mistake_in_the_call_replaces_nothing_even_with_force() {
    let sandbox = Sandbox::with_world();
    sandbox.write("bad.wh", "event E(");
    sandbox.whilom("run bad.wh --out family.whdb --force").fails(1, &["bad.wh"]);
    sandbox.whilom("run dice.wh --ticks '2 years' --out family.whdb --force").fails(2, &["--ticks"]);
    sandbox.whilom("run dice.wh --ticks 2 -q 'Rol(n)' --out family.whdb --force").fails(1, &["Rol"]);
    sandbox.whilom("run dice.wh --out dice.wh --force").fails(1, &["dice.wh"]);
    assert_eq!(sandbox.info("family.whdb")["now"], 8);
    sandbox.whilom("check dice.wh").success();
}

#[test]
fn set_overrides_a_constant() {
    let sandbox = Sandbox::with_programs();
    assert_eq!(sandbox.csv("run family.wh --ticks 3 --set GIFT=2*20 -q 'Person(1, coins: c)'"), "c\n40\n");
    sandbox.whilom("run family.wh --set GIFTS=1").fails(1, &["GIFTS"]);
}

#[test]
fn load_swaps_a_file_and_later_appends_to_the_world() {
    let sandbox = Sandbox::new();
    sandbox.write("sales.wh", "event Sale(n: int); load Sale from \"missing.csv\" at t;");
    sandbox.write("first.csv", "n,t\n10,1\n20,3\n");
    sandbox.write("later.csv", "n,t\n30,5\n");
    assert_eq!(sandbox.csv("run sales.wh --load Sale=first.csv --out sales.whdb -q 't = now'"), "t\n3\n");
    assert_eq!(sandbox.csv("run sales.whdb --load Sale=later.csv -q 'Sale(n) at t'"), "n,t\n10,1\n20,3\n30,5\n");
    sandbox
        .whilom("run sales.whdb --ticks 1 --load Sale=first.csv")
        .fails(1, &["first.csv: the row Sale(10)", "later rows"]);
    assert_eq!(sandbox.info("sales.whdb")["now"], 5);
}

#[test]
fn a_failed_tick_is_explained_and_leaves_the_one_before() {
    let sandbox = Sandbox::new();
    sandbox.write("share.wh", "event Share(n: int);\nShare(60 / left) when left = 4 - now;\n");
    let outcome = sandbox.whilom("run share.wh --ticks 9 --out share.whdb");
    outcome.fails(1, &["error", "share.wh:2", "Share(60 / left)", "tick 4", "left = 0", "stays at tick 3"]);
    assert_eq!(sandbox.csv("query share.whdb 'Share(n) at _'"), "n\n20\n30\n60\n");
}

#[test]
fn a_runaway_meets_a_limit_that_a_flag_raises() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.wh", "event E(n: int); E(n) when n in 1..=500;");
    sandbox.write("deep.wh", "event E(n: int); E(0) when now == 1; E(n + 1) when E(n), n < 50;");
    sandbox.whilom("run wide.wh --ticks 1 --max-rows 100").fails(1, &["100", "--max-rows"]);
    sandbox.whilom("run wide.wh --ticks 1 --max-rows 1000").success();
    sandbox.whilom("run deep.wh --ticks 1 --max-rounds 10").fails(1, &["10", "--max-rounds"]);
    sandbox.whilom("run deep.wh --ticks 1 --max-rounds 100").success();
}

#[test]
fn profile_lists_the_rules() {
    let profile = Sandbox::with_programs().csv("run dice.wh --ticks 5 --profile");
    assert!(profile.contains("Roll(n)"), "{profile}");
}

#[test]
fn a_wrong_call_exits_with_two() {
    let sandbox = Sandbox::with_world();
    for (call, phrase) in [
        ("", "Usage"),
        ("walk", "walk"),
        ("run", "PROGRAM"),
        ("run family.wh --ticks soon", "--ticks"),
        ("run family.wh --ticks=-1", "--ticks"),
        ("run family.wh --threads 0", "--threads"),
        ("run family.wh --format xml", "xml"),
        ("run family.wh --set GIFT", "--set"),
        ("run family.whdb", "--ticks"),
        ("run family.whdb --ticks 1 --seed 3", "--seed"),
        ("run family.whdb --ticks 1 --out other.whdb", "--out"),
        ("query family.whdb", "QUERY"),
    ] {
        sandbox.whilom(call).fails(2, &[phrase]);
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_named() {
    let sandbox = Sandbox::with_world();
    sandbox.write("noise", [0xff, 0, 0xfe, 1]);
    sandbox.whilom("run nowhere.wh").fails(1, &["nowhere.wh"]);
    sandbox.whilom("run noise").fails(1, &["noise"]);
    sandbox.whilom("info family.wh").fails(1, &["family.wh is not a world"]);
    sandbox.whilom("check family.whdb").fails(1, &["family.whdb is a world"]);
}

#[test]
fn check_reports_every_error_with_its_place_and_a_cure() {
    let sandbox = Sandbox::with_programs();
    sandbox.write("bad.wh", "event Talk(a: int);\nTalk(1) when Tlak(_);\nTalk(x) when now == 1;\n");
    sandbox.whilom("check bad.wh").fails(1, &["bad.wh:2:14", "^^^^", "did you mean `Talk`", "bad.wh:3:6", "`x`"]);
    assert_eq!(sandbox.whilom("check family.wh").success(), "");
}

#[test]
fn info_counts_each_type() {
    let sandbox = Sandbox::with_world();
    assert!(sandbox.whilom("info family.whdb").success().contains("now        8 (1900-01-09)\n"));
    assert!(sandbox.csv("info family.whdb").contains("\nGift,1,"));
}

#[test]
fn a_slip_in_a_query_is_warned_of_once() {
    let outcome = Sandbox::with_world().piping("repl family.whdb", ".watch n = 1900-01-02 + now\n.step 3");
    assert_eq!(outcome.stderr.matches("a subtraction, and not a date").count(), 1, "{outcome:?}");
}
