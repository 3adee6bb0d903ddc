//! What a group asks for, when it gives its changes, and how it reports errors and limits.

use std::sync::Arc;

use whilom_dataflow::{Failure, Field, Group, Limits, Shape, Time};
use whilom_query::program::{Change, Program};
use whilom_query::value::word::from_float;
use whilom_query::value::{Tick, Word};

use crate::{LIMITS, at, compile, views_of};

struct Script {
    program: Arc<Program>,
    group: Group,
}

impl Script {
    fn new(text: &str) -> Script {
        Script::limited(text, LIMITS)
    }

    fn limited(text: &str, limits: Limits) -> Script {
        let program = compile(text);
        Script { group: Group::new(program.clone(), &views_of(&program), 0, limits), program }
    }

    /// Pushes a whole row to each feed of a type.
    fn push(&mut self, time: Time, diff: i64, name: &str, row: &[Word]) {
        let feeds = self.group.feeds().to_vec();
        for (index, feed) in feeds.iter().enumerate().filter(|(_, feed)| self.program.ty(feed.ty).name == name) {
            let word = |field: &Field| if let Field::Column(at) = field { row[*at] } else { time.tick };
            self.group.push(index, time, diff, 1, &feed.fields.iter().map(word).collect::<Vec<_>>());
        }
    }

    /// The changes through a tick, as in `3 +Adult(1)`.
    fn changes(&mut self, through: Tick) -> Vec<String> {
        self.try_changes(at(through)).unwrap()
    }

    fn try_changes(&mut self, through: Time) -> Result<Vec<String>, Failure> {
        let mut lines = vec![];
        for output in self.group.advance(through)? {
            let def = self.program.ty(output.ty);
            let sign = if output.added { '+' } else { '-' };
            for row in output.rows.chunks(def.columns.len()) {
                let cells =
                    def.columns.iter().zip(row).map(|(column, &word)| self.program.vocabulary.show(column.ty, word));
                lines.push(format!(
                    "{} {sign}{}({})",
                    output.time.tick,
                    def.name,
                    cells.collect::<Vec<_>>().join(", ")
                ));
            }
        }
        Ok(lines)
    }
}

fn assert_mentions(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text:?}"));
}

#[test]
fn feeds_have_only_the_fields_that_are_used_and_history_only_where_it_is_read() {
    let feeds = |views: &str| {
        let types = "existent P(id: int, a: int, b: int); relation R(p: P, q: P); table T(p: P);";
        let script = Script::new(&format!("{types} {views}"));
        let of_people = script.group.feeds().iter().filter(|feed| script.program.ty(feed.ty).name == "P");
        of_people.map(|feed| (feed.shape, feed.fields.clone())).collect::<Vec<_>>()
    };
    let fields = vec![Field::Column(0), Field::Column(2)];
    let state = (Shape::State, fields.clone());
    assert_eq!(feeds("view V(p) when P(p, a, _), p.b > 0;"), std::slice::from_ref(&state));
    let through_views = "view W(p) when R(p, _); view W(q) when W(p), R(p, q); view V(p) when W(p), p.b > 0;";
    assert_eq!(feeds(through_views), std::slice::from_ref(&state));
    assert_eq!(feeds("view V(p) when T(p), p.b > 0;"), [state, (Shape::Log(Change::End), fields)]);
}

#[test]
fn a_view_with_no_inputs_appears_at_the_first_time() {
    let mut script = Script::new("table T(x: int); view V(x, n) when x in 1..=2, n = count { T(_) };");
    assert_eq!(script.changes(70), ["70 +V(1, 0)", "70 +V(2, 0)"]);
    assert!(script.changes(80).is_empty());
}

#[test]
fn each_step_of_tick_zero_has_its_own_changes_and_later_pushes_wait() {
    let mut script = Script::new("table T(x: int); view V(n) when n = count { T(_) };");
    let step = |step| Time { tick: 0, step };
    [step(0), step(1), at(1)].into_iter().for_each(|time| script.push(time, 1, "T", &[0]));
    assert_eq!(script.try_changes(step(0)).unwrap(), ["0 +V(1)"]);
    assert_eq!(script.group.pending(), 2);
    assert_eq!(script.try_changes(step(u32::MAX)).unwrap(), ["0 -V(1)", "0 +V(2)"]);
    assert_eq!(script.changes(1), ["1 -V(2)", "1 +V(3)"]);
    script.push(at(1), 1, "T", &[0]);
    assert_mentions(&script.try_changes(at(2)).unwrap_err().0, &["too late"]);
}

#[test]
fn a_test_of_now_says_when_it_is_due() {
    let mut script = Script::new("table T(born: int); view Teen(b) when T(b), now - b >= 13, 20 > now - b;");
    script.push(at(0), 1, "T", &[-3]);
    script.push(at(0), 1, "T", &[1_000_000_000_000]);
    assert!(script.changes(0).is_empty());
    assert_eq!(script.group.next_due(), Some(10));
    assert_eq!(script.changes(100), ["10 +Teen(-3)", "17 -Teen(-3)"]);
    assert_eq!(script.group.next_due(), Some(1_000_000_000_013));
    script.push(at(101), -1, "T", &[1_000_000_000_000]);
    assert!(script.changes(101).is_empty());
    assert_eq!(script.group.next_due(), None);
}

#[test]
fn large_groups_keep_their_extremes_and_medians() {
    let mut script = Script::new(
        "table T(x: int); view V(a, b, c) when a = min(x) { T(x) }, b = median(x) { T(x) }, c = max(x) { T(x) };",
    );
    (0..2001).for_each(|x| script.push(at(0), 1, "T", &[x * 1000 % 2001]));
    (0..700).chain(1990..2001).for_each(|x| script.push(at(1), -1, "T", &[x]));
    assert_eq!(script.changes(1), ["0 +V(0, 1000.0, 2000)", "1 -V(0, 1000.0, 2000)", "1 +V(700, 1344.5, 1989)"]);
}

#[test]
fn a_float_sum_forgets_a_term_exactly() {
    let mut script = Script::new("table T(x: float); view V(s) when s = sum(x) { T(x) };");
    [0.5, 1e16].into_iter().for_each(|x| script.push(at(0), 1, "T", &[from_float(x)]));
    script.push(at(1), -1, "T", &[from_float(1e16)]);
    assert_eq!(script.changes(1).last().unwrap(), "1 +V(0.5)");
}

#[test]
fn a_fault_explains_itself_is_inherited_and_goes_with_its_cause() {
    let mut script = Script::new("table T(x: int);\nview V(y) when T(x), y = 10 / x;\nview W(y) when V(y);");
    script.push(at(0), 1, "T", &[0]);
    script.push(at(4), -1, "T", &[0]);
    let (came, went) = (script.changes(0), script.changes(4));
    assert_eq!(came.len(), 2);
    for (came, went) in came.iter().zip(went) {
        assert_mentions(came, &["division by zero", "`V`", "test.wh:2", "view V(y) when T(x), y = 10 / x", "x = 0"]);
        assert_eq!(came.replacen("0 +", "4 -", 1), went);
    }
}

#[test]
fn the_faults_of_another_group_are_inherited() {
    let program = compile("table T(x: int); view V(y) when T(x), y = 10 / x; view W(y) when V(y);");
    let [outside, view] = ["V", "W"].map(|name| program.find(name).unwrap());
    let mut group = Group::new(program.clone(), &[view], 0, LIMITS);
    let feed = group.feeds().iter().position(|feed| Some(feed.ty) == program.ty(outside).faults).unwrap();
    let message = program.vocabulary.texts.intern_pinned("broken");
    group.push(feed, at(2), 1, 1, &[message]);
    let outputs: Vec<_> =
        group.advance(at(2)).unwrap().into_iter().map(|output| (Some(output.ty), output.rows)).collect();
    assert_eq!(outputs, [(program.ty(view).faults, vec![message])]);
}

#[test]
fn a_sum_that_overflows_is_a_fault_until_it_fits() {
    let mut script = Script::new("table T(x: int); view V(s) when s = sum(x) { T(x) };");
    let big = 5_000_000_000_000_000_000;
    [big, big + 1].into_iter().for_each(|x| script.push(at(0), 1, "T", &[x]));
    script.push(at(1), 1, "T", &[-big]);
    assert_mentions(&script.changes(0).concat(), &["overflow"]);
    assert_mentions(&script.changes(1).concat(), &["1 +V(5000000000000000001)", "1 -"]);
}

#[test]
fn an_endless_recursion_is_a_fault_while_its_cause_lasts() {
    let text = "table T(x: int); view N(x) when T(x); view N(x) when N(y), x = y + 1, x != 0;";
    let mut script = Script::limited(text, Limits { rounds: 5, ..LIMITS });
    script.push(at(0), 1, "T", &[-5]);
    script.push(at(1), 1, "T", &[1]);
    script.push(at(2), -1, "T", &[1]);
    assert_eq!(script.changes(0).len(), 5);
    assert_mentions(&script.changes(1).concat(), &["`N`", "5 rounds", "--max-rounds"]);
    assert!(script.changes(2).iter().any(|line| line.starts_with("2 -") && line.contains("--max-rounds")));
}

#[test]
fn a_cycle_that_shortens_paths_for_ever_is_stopped() {
    let text = "table Step(a: int, b: int);
        view Dist(c, d) when c in 0..2, d = min(x) { { x = 0 } or { Step(c, n), Dist(n, y), x = y - 1 } };";
    let mut script = Script::limited(text, Limits { rounds: u64::MAX, rows: 10_000 });
    [[0, 1], [1, 0]].iter().for_each(|step| script.push(at(0), 1, "Step", step));
    assert_mentions(&script.try_changes(at(0)).unwrap_err().0, &["`Dist`", "--max-rounds"]);
}

#[test]
fn a_range_past_the_limit_is_a_fault() {
    let mut script = Script::new("view V(x) when x in 0..1_000_000_000_000;");
    assert_mentions(&script.changes(0).concat(), &["`V`", "--max-rows"]);
}

#[test]
fn the_limit_on_rows_is_for_each_time_and_passing_it_fails_the_group() {
    let text = "table A(x: int); table B(x: int); view V(x, y) when A(x), B(y);";
    let mut script = Script::limited(text, Limits { rows: 100, ..LIMITS });
    (0..100).for_each(|x| script.push(at(0), 1, "A", &[x]));
    (1..=3).for_each(|tick| script.push(at(tick), 1, "B", &[tick]));
    assert_eq!(script.changes(3).len(), 300);
    (4..=5).for_each(|y| script.push(at(4), 1, "B", &[y]));
    let failure = script.try_changes(at(4)).unwrap_err();
    assert_mentions(&failure.to_string(), &["`V`", "--max-rows"]);
    assert_eq!(script.try_changes(at(5)), Err(failure));
}

#[test]
fn a_join_may_look_at_more_rows_than_it_makes_but_not_without_end() {
    let changes = |size: Word| {
        let text = "table A(x: int); view V(x) when A(x), A(y), x + y == 0 || x < 0;";
        let mut script = Script::limited(text, Limits { rows: 100, ..LIMITS });
        (0..size).for_each(|x| script.push(at(0), 1, "A", &[x]));
        script.try_changes(at(0))
    };
    assert_eq!(changes(100).unwrap(), ["0 +V(0)"]);
    assert_mentions(&changes(101).unwrap_err().0, &["looks at", "--max-rows"]);
}

#[test]
fn atoms_are_joined_in_an_order_that_makes_no_cross_product() {
    let bodies = ["A(x), B(y), C(x, y)", "A(x), B(y), x == y", "A(x), B(y), x * 2 == y + y", "A(x), B(y), C(x + 0, y)"];
    for body in bodies {
        let text = format!("table A(x: int); table B(x: int); table C(x: int, y: int); view V(x, y) when {body};");
        let mut script = Script::limited(&text, Limits { rows: 200, ..LIMITS });
        for (name, x) in ["A", "B", "C"].into_iter().flat_map(|name| (0..200).map(move |x| (name, x))) {
            script.push(at(0), 1, name, &[x, x]);
        }
        assert_eq!(script.changes(0).len(), 200, "{body}");
    }
}

#[test]
fn a_panic_on_the_worker_is_a_failure() {
    let mut script = Script::new("table T(x: text); view V(n) when T(x), n = len(x);");
    let no_such_text = 1 << 40;
    script.push(at(0), 1, "T", &[no_such_text]);
    assert_mentions(&script.try_changes(at(0)).unwrap_err().0, &["internal error"]);
}
