//! The reasons for what happened.

use super::{run, says};

#[test]
fn a_draw_shows_the_value_that_decided_it() {
    let mut world = run("event Heads(n: int); Heads(n) when n in 1..=20, chance(0.5);", 1);
    for n in 1..=20 {
        let reason = world.why(format!("Heads({n})"), Some(1), 1).unwrap();
        let tree = reason.to_string();
        let drawn: f64 = tree.split_once("drew ").unwrap().1.split_once(',').unwrap().0.parse().unwrap();
        assert_eq!(reason.holds(), Some(drawn < 0.5), "{tree}");
    }
}

#[test]
fn a_fresh_id_leads_to_the_binding_that_took_it() {
    let program = "existent Cell(id: int, of: int); Cell(10, 0);
        initially start Cell(new c, n) when n in [2, 1];
        start Cell(new c, n), start Cell(new d, -n) when now == 1, n in [4, 3];
        start Cell(new c, n) when now == 1, n in [6, 5];
        start Cell(new c, n) after 2 when now == 2, n in [8, 7];";
    let mut world = run(program, 5);
    let cells = world.query("Cell(c, of), of != 0, n = abs(of)").unwrap();
    assert_eq!(cells.len(), 10);
    for row in cells.rows() {
        says(&mut world, &format!("Cell({})", row[0]), 1, &[&format!("with n = {}, ", row[2])]);
    }
}

#[test]
fn each_step_of_the_set_up_is_seen_as_it_was() {
    let program = "table Seen(step: int, rows: int); Seen(0, 0);
        initially start Seen(1, n) when n = count { Seen(_, _) };
        initially start Seen(2, n) when n = count { Seen(_, _) };
        event Hello(n: int); Hello(n) when Seen.start(2, n), Seen(1, 1);";
    says(
        &mut run(program, 0),
        "Hello(2)",
        3,
        &["in tick 0", "initially start Seen(2, n)", "is 2", "the fact `Seen(0, 0)`"],
    );
}

#[test]
fn every_kind_of_end_has_its_cause() {
    let program = "table Home(who: int, at: int) key(who); relation Nap(who: int); relation Blink(who: int);
        affinity Heat(k: int, value: int) decay 1 per tick; relation Hot = Heat start >= 3 end < 2;
        Home(1, 1); start Home(1, 2) when now == 2;
        start Nap(1) for 2 when now == 1; start Nap(1) for 3 when Nap.expire(1), now == 3;
        start Blink(1), end Blink(2), start Blink(3) when now == 1; end Blink(1) when now == 1;
        set Heat[1] = 4 when now == 1;";
    let mut world = run(program, 8);
    says(&mut world, "Home.end(1, 1)", 2, &["another row took its key", "Home.start(1, 2)", "start Home(1, 2)"]);
    says(&mut world, "Nap.end(1)", 2, &["in tick 6", "its `for` ran out", "`start Nap(1) for 3` in tick 3"]);
    says(&mut world, "Blink.end(1)", 1, &["in tick 2", "ends in the next", "`end Blink(1)` in tick 1"]);
    says(&mut world, "Hot.end(1)", 2, &["in tick 4", "Heat[1] is 1", "= 4", "decayed from 4 in tick 1 to 1 in tick 4"]);
    says(&mut world, "Heat.end(1)", 1, &["in tick 5", "reached 0", "decayed from 1 in tick 4 to 0"]);
}

#[test]
fn a_value_shows_assignments_additions_and_its_range() {
    let program = "affinity Gold(k: int, value: int) range 0..=10;
        set Gold[1] = 1 when now == 2; set Gold[1] = n when now == 2, n in [7, 6];
        set Gold[1] += n when now == 2, n in [2, 3];";
    let phrases = ["is 10", "= 1, which a later rule", "n = 6: = 6  ", "= 7, which loses", "+= 2", "+= 3", "0..=10"];
    says(&mut run(program, 5), "Gold[1]", 1, &phrases);
}

#[test]
fn a_recursive_row_never_rests_on_itself() {
    let program = "table Edge(a: int, b: int); Edge(1, 2); Edge(2, 1); Edge(2, 3); Edge(3, 1); Edge(9, 3);
        view Reach(b) when { Reach(a), Edge(a, b) } or { b = 9 };";
    let tree = says(&mut run(program, 1), "Reach(2)", 9, &["Reach(1) holds", "Reach(3) holds", "Reach(9) holds"]);
    assert_eq!(tree.matches("Reach(2)").count(), 1, "{tree}");
}

#[test]
fn a_match_shows_its_stages() {
    let program = "event Ask(k: int, by: int); event Tell(k: int); table Open(k: int); Open(7);
        Ask(7, 3) when now == 1; Tell(7) when now == 4;
        pattern Reply(k) { Ask(k, _), Open(k); then Tell(k); }";
    let phrases = ["in tick 4", "stage 1", "Ask(7, 3) in tick 1", "Open(7)", "stage 2", "Tell(7) in tick 4"];
    says(&mut run(program, 5), "Reply(7)", 1, &phrases);
}

#[test]
fn a_rule_counts_only_from_the_tick_after_it_was_added() {
    let mut world = run("event Beat(n: int); table Known(n: int);", 2);
    world.define("Beat(n) when Known(n); Known(1);").unwrap();
    world.input("Beat(2) after 3").unwrap();
    world.step(5).unwrap();
    says(&mut world, "Beat(1) at 2", 1, &["no rule"]);
    says(&mut world, "Beat(1) at 4", 2, &["Known(1) holds as of tick 3, since tick 3", "the fact `Known(1)`"]);
    says(&mut world, "Beat(2)", 1, &["in tick 6", "the input `Beat(2) after 3` in tick 3"]);
}

#[test]
fn a_text_in_a_fact_reads_back() {
    let mut world = run(r#"table Note(text: text); event Read(); Note("a) at {{\"b\"}}\n"); Read() when Note(_);"#, 1);
    let read = world.why("Read()", None, 1).unwrap();
    let (fact, tick) = read.because()[0].because()[0].fact().unwrap();
    assert_eq!(world.why(fact, Some(tick), 1).unwrap().holds(), Some(true));
}
