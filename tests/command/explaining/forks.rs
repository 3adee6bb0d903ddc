//! A fork is explained by the seed, constants and program that each tick had.

use whilom::Fork;

use super::{run, says};
use crate::Sandbox;

#[test]
fn a_marriage_is_explained_in_one_world_and_its_absence_in_the_other() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("fork family.whdb --at 1 --out other.whdb --do 'end Person(2)'").success();
    sandbox.whilom("run other.whdb --ticks 2").success();
    let why = |world: &str| sandbox.whilom(&format!("why {world} 'Married(1, 2)' --at 2 --depth 3")).success();
    assert!(why("family.whdb").contains("holds as of tick 2"));
    let absence = why("other.whdb");
    assert!(
        absence.contains("a participant does not exist") && absence.contains("the input `end Person(2)`"),
        "{absence}"
    );
}

#[test]
fn each_tick_keeps_its_seed_and_constants() {
    let program = "const TOP = 1000000; event Roll(n: int); Roll(n) when n = roll(1, TOP);";
    let mut fork = run(program, 4).fork(&Fork::at(2).seed(9).set("TOP", "5000")).unwrap();
    fork.step(2).unwrap();
    for row in fork.query("Roll(n) at t").unwrap().rows() {
        says(&mut fork, &format!("Roll({}) at {}", row[0], row[1]), 1, &["occurred", &format!("drew {}", row[0])]);
    }
}

#[test]
fn an_explanation_crosses_to_a_program_with_other_types() {
    let sandbox = Sandbox::new();
    sandbox
        .write("new.wh", "event Glow(n: int); table Lit(n: int); transient event Spark(n: int); Glow(n) when Lit(n);");
    let program = "transient event Spark(n: int); table Lit(n: int); view Dark(n) when n = 7, not Lit(n);
        Spark(7) when now == 1; start Lit(n) after roll(3, 3) when Spark(n), Dark(n);";
    let mut fork = run(program, 2).fork(&Fork::at(2).program(sandbox.path("new.wh"))).unwrap();
    fork.step(3).unwrap();
    let phrases =
        ["new.wh:1", "since tick 4", "` in tick 1", "Spark(7) occurred", "now == 1", "Dark(7) as of tick 0\n"];
    says(&mut fork, "Glow(7)", 3, &phrases);
}
