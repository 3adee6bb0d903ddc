//! `whilom new`, and what the example worlds do at a small size. `.ci/long` tests the same claims at full size.

use crate::Sandbox;

impl Sandbox {
    pub(crate) fn with_example(name: &str) -> Self {
        let sandbox = Self::new();
        sandbox.whilom(&format!("new . --example {name}")).success();
        sandbox
    }

    /// Runs a program, and asserts that every line of `claims` that is not a comment holds as a query.
    #[track_caller]
    pub(crate) fn bears_out(&self, run: &str, claims: &str) {
        let claims: Vec<_> = claims.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).collect();
        let queries: String = claims.iter().map(|claim| format!(" -q {}", shlex::try_quote(claim).unwrap())).collect();
        let answers = self.csv(&format!("run {run} --threads 1 {queries}"));
        let answers: Vec<_> = answers.trim_end().split("\n\n").collect();
        assert_eq!(answers.len(), claims.len());
        for (claim, answer) in claims.iter().zip(answers) {
            assert_eq!(answer, "holds\ntrue", "{claim}");
        }
    }
}

#[test]
fn the_starter_makes_friends() {
    let sandbox = Sandbox::new();
    sandbox.whilom("new a/b").success();
    sandbox.bears_out("a/b/starter.wh --ticks '1 year'", "Friends(_, _)\nMadeUp(_, _) at _");
}

#[test]
fn every_example_checks_without_a_warning() {
    for example in whilom_examples::ALL {
        let outcome = Sandbox::with_example(example.name).whilom(&format!("check {}.wh", example.name));
        assert_eq!((outcome.code, outcome.stderr.as_str()), (Some(0), ""), "{}", example.name);
    }
}

#[test]
fn new_replaces_no_file() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/needs.wh", "// mine");
    sandbox.whilom("new mine --example needs").fails(1, &["needs.wh", "exists already"]);
    sandbox.whilom("new mine/needs.wh").fails(1, &["cannot write", "starter.wh"]);
    assert_eq!(std::fs::read_to_string(sandbox.path("mine/needs.wh")).unwrap(), "// mine");
}

#[test]
fn an_unknown_example_lists_the_known_ones() {
    let sandbox = Sandbox::new();
    sandbox.whilom("new here --example elves").fails(2, &["elves", "dwarves", "needs"]);
    assert!(!sandbox.path("here").exists());
}

#[test]
fn characters_see_to_their_needs() {
    Sandbox::with_example("needs")
        .bears_out("needs.wh --set SIMS=20 --ticks '4 days'", include_str!("../worlds/needs.claims"));
}

#[test]
fn a_need_that_nothing_meets_runs_out_and_takes_its_toll() {
    let sandbox = Sandbox::with_example("needs");
    sandbox.write("dry.wh", r#"include "needs.wh"; initially end Object(o) when Object(o, kind: Toilet);"#);
    let claims = "not { Sim(s), count { Mishap(s, Bladder) at _ } < 3 }
        not { Mishap(s, Bladder) at t, Level(s, Bladder, v) at t, v < 100 }
        BadNights(_) at _";
    sandbox.bears_out("dry.wh --set SIMS=5 --ticks '2 days'", claims);
}

const SMALL_COLONY: &str = "dwarves.wh --set DWARVES=12 --set WIDTH=20 --set HEIGHT=20 --ticks '3 days'";

#[test]
fn dwarves_keep_themselves_alive() {
    Sandbox::with_example("dwarves")
        .bears_out(&format!("{SMALL_COLONY} --set PLANTS=12"), include_str!("../worlds/dwarves.claims"));
}

#[test]
fn in_a_famine_dwarves_starve_and_meals_fail() {
    let claims = "TooLate(_) at _, Failed(_, Eat) at _, Pipped(_, _, _) at _
        not { Starved(d) at t, t - d.ate != STARVED }
        Food[Lost] == sum(d.carrying) { Starved(d) at _ }";
    Sandbox::with_example("dwarves").bears_out(&format!("{SMALL_COLONY} --set PLANTS=1"), claims);
}

#[test]
fn rows_alone_change_what_dwarves_do() {
    let sandbox = Sandbox::with_example("dwarves");
    // From tick 100 a new first branch has them go to a well, drink and then sleep there, over and over.
    let lazy = r#"include "dwarves.wh";
        start Node(1, 0, Sequence), start Node(2, 1, GoToWell), start Node(3, 1, Drink), start Node(4, 1, Sleep)
            when now == 100;"#;
    sandbox.write("lazy.wh", lazy);
    let claims = "max(t) { Picked(_, _) at t } <= 101
        not { Dwarf(d), count { Finished(d, Sleep) at t, t > 100 } < 2 }
        not { Dwarf(d), count { Finished(d, Drink) at t, t > 101 } > 4 }";
    sandbox.bears_out("lazy.wh --set DWARVES=5 --set WIDTH=12 --set HEIGHT=12 --set PLANTS=9 --ticks 300", claims);
}

#[test]
fn the_quest_is_planned_and_remembered() {
    Sandbox::with_example("quest").bears_out("quest.wh --ticks '80 years'", include_str!("../worlds/quest.claims"));
}
