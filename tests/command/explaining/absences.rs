//! The reasons for what did not happen.

use super::{run, says};

#[test]
fn each_rule_names_the_condition_at_which_it_failed() {
    let program = "table Has(k: int, n: int); Has(1, 5); Has(2, 50); event Won(k: int);
        def Rich(k) when Has(k, n), n > 10;
        Won(k) when Rich(k);
        Won(k) when Has(k, _), not Has(2, _);
        Won(k) when argmax(n) { Has(k, n) };
        Won(k) when { k = 2 } else { k = 1 };
        Won(k + 5) when Has(k, 5);
        Won(3) when true;";
    let phrases = [
        "did not occur in tick 1",
        "fails at `n > 10`, which is 5 > 10",
        "fails at `not Has(2, _)`",
        "Has(2, 50)",
        "(score 5) was a candidate",
        "chose k = 2, n = 50 (score 50)",
        "branch 1 holds first, and gives k = 2",
        "fails at `k + 5`, which is 6 and not 1",
    ];
    let tree = says(&mut run(program, 1), "Won(1)", 1, &phrases[1..]);
    assert!(!tree.contains("Won(3)"), "{tree}");
    says(&mut run(program, 1), "Won(1) at 1", 1, &phrases);
}

#[test]
fn a_start_that_was_dropped_names_what_dropped_it() {
    let program = "existent P(id: int); P(1); P(2); P(3);
        relation Wed(a: P, b: P) exclusive; table Home(who: int, at: int) key(who); relation Knows(a: P, b: P);
        start Wed(1, 2), start Wed(3, 1), start Home(1, 1), start Knows(1, 9) when now == 1;
        start Home(1, 2) when now == 1;";
    let mut world = run(program, 1);
    says(&mut world, "Wed(1, 3)", 1, &["proposed", "start Wed(3, 1)", "exclusive", "Wed(1, 2)"]);
    says(&mut world, "Home(1, 1)", 1, &["proposed", "another row holds its key", "Home(1, 2)"]);
    says(&mut world, "Knows(1, 9)", 1, &["proposed", "a participant does not exist", "P(9)"]);
}

#[test]
fn a_delayed_head_fails_in_the_tick_in_which_it_would_have_run() {
    let mut world = run("event Ask(); event Tell(); Tell() after 3 when Ask();", 5);
    says(&mut world, "Tell() at 5", 1, &["in tick 2", "fails at `Ask()`"]);
    says(&mut world, "Tell() at 2", 1, &["before tick 0"]);
}

#[test]
fn a_view_names_each_clause() {
    let program = "table A(n: int); table B(n: int); A(1); end A(1) when now == 2;
        view V(n) when A(n); view V(n) when B(n);";
    let phrases = ["does not hold", "V.end(1) occurred in tick 2", "fails at `A(n)`", "fails at `B(n)`"];
    says(&mut run(program, 3), "V(1)", 2, &phrases);
}

#[test]
fn a_pattern_tells_how_far_it_came() {
    let program = "event Ask(k: int); event Drop(k: int); event Tell(k: int);
        Ask(7) when now == 1; Drop(7) when now == 3; Tell(7) when now == 4;
        pattern Reply(k) { Ask(k); unless Drop(k); then Tell(k); }";
    let mut world = run(program, 5);
    says(&mut world, "Reply(7) at 2", 1, &["1 stage had held", "stage 2", "fails at `Tell(k)`"]);
    says(&mut world, "Reply(7) at 4", 2, &["no match was under way", "`unless Drop(k)` held in tick 3"]);
}

#[test]
fn a_partial_match_counts_each_repetition() {
    let program = "event A(k: int); event B(k: int); A(1) when now in [1, 2];
        pattern P(k) { at least 3 times A(k); then B(k); }";
    let mut world = run(program, 4);
    says(&mut world, "P.partial(2, 1)", 2, &["stage 1, `at least 3 times A(k)`, held in tick 2"]);
    says(&mut world, "P(1) at 4", 1, &["2 events had held", "stage 1, ", "did not hold"]);
}

#[test]
fn a_lifetime_with_the_wrong_end_shows_that_end() {
    let program = "relation Lit(l: int); event Old(l: int);
        start Lit(1) for 3 when now == 1; Old(l) when Lit(l) during (1, eschaton);";
    let phrases = ["its end is not the one asked for", "Lit.start(1) in tick 1", "Lit.end(1) in tick 4"];
    says(&mut run(program, 8), "Old(1) at 7", 1, &phrases);
}
