//! What the checked program says where a run would hardly show it.

use whilom_query::program::*;
use whilom_query::value::{Ratio, Ty};

use crate::{accepted, sound};

const CALENDAR: &str = "calendar tick = 1 day, start = \"2000-01-31\";";

/// The value to which a constant expression folds, as it prints.
fn folded(program: &Program, expr: &str) -> String {
    let query = program.query(&format!("x = {expr}")).unwrap_or_else(|errors| panic!("{errors}"));
    match &query.clause.body[..] {
        [Cond::Bind(_, Expr { node: Node::Const(word), ty, .. })] => program.vocabulary.show(*ty, *word),
        other => panic!("{expr} is not folded: {other:?}"),
    }
}

#[test]
fn constants_fold_to_the_right_values() {
    let program = accepted(&format!("{CALENDAR} unit century = 100 years; unit half = 0.5; fn twice(x) = x * 2;"));
    let expected = [
        ("-9223372036854775808", "-9223372036854775808"),
        ("1 << 2 + 1 | 1", "9"),
        ("none ?? 1 + 1", "2"),
        ("if none then 1 else 2.5", "2.5"),
        ("false && 1 / 0 == 1", "false"),
        ("2 centuries", "73049"),
        ("-3 halfs", "-2"),
        ("max(1, 7.5, 3)", "7.5"),
        ("twice(1e3)", "2000.0"),
        ("\"{1 + 1} {Warm} {none} {{}}\"", "2 Warm none {}"),
        ("date(tick(\"2000-03-01\") - 1)", "2000-02-29"),
    ];
    expected.iter().for_each(|(expr, value)| assert_eq!(folded(&program, expr), *value, "{expr}"));
}

fn salts(program: &Program) -> Vec<u64> {
    let mut salts = vec![];
    for expr in program.rules.last().unwrap().tail.iter().flat_map(Cond::exprs) {
        expr.walk(&mut |part| {
            salts.extend(if let Node::Draw(_, draw, _) = &part.node { Some(draw.salt) } else { None })
        });
    }
    salts
}

#[test]
fn a_draw_depends_on_its_tokens_and_place_alone() {
    let plain = salts(&accepted("Out(roll(1, 6) + roll(1, 6)) when true;"));
    assert_ne!(plain[0], plain[1]);
    assert_eq!(plain, salts(&accepted("N(1);\nOut( roll(1,6) // first\n + roll(1,6) ) when true ;")));
    assert_ne!(plain, salts(&accepted("Out(roll(1, 6) + roll(1, 6)) when !false;")));
}

#[test]
fn an_aggregate_in_a_lazy_branch_is_guarded() {
    let program = accepted("Out(count { N(_) } + (if x == 0 then 0 else sum(y / x) { N(y) })) when N(x);");
    let guards = program.rules[0].tail.iter().filter_map(|cond| match cond {
        Cond::Aggregate(aggregate) => Some(aggregate.guard.is_some()),
        _ => None,
    });
    assert_eq!(guards.collect::<Vec<_>>(), [false, true]);
}

#[test]
fn columns_stand_in_the_order_written() {
    let program = accepted("def Link(a, b) when N(a), N(b);");
    let expected = [
        ("Talk(b: x, a: x, tone: t)", "x t"),
        ("Person(p, n, m) during (s, m + s)", "p n m s"),
        ("Spec(k, count { N(k) }, _r), Spec(rent: r, beds: r)", "k r"),
        ("Link(b: y, a: x), Link(z, z), Link(w, w + 1), Link(_, v)", "y x z w v"),
        ("{ N(x), N(y), N(z) } or { y = 0.5, Person(x) }", "x y"),
    ];
    for (text, columns) in expected {
        let query = program.query(text).unwrap_or_else(|errors| panic!("{errors}"));
        sound::query(&program, &query);
        let names: Vec<&str> = query.clause.outputs.iter().map(|var| &*query.clause.vars[var.index()].name).collect();
        assert_eq!(names.join(" "), columns);
    }
}

#[test]
fn a_view_takes_types_that_hold_all_of_its_clauses() {
    let program = accepted(
        "view Either(x) when N(x); view Either(x) when Maybe(x);
         view Far(n, d) when N(n), d = min(x) { { n == 0, x = 0 } or { Far(n - 1, e), x = e + 0.5 } };",
    );
    let types = |name| program.ty(program.find(name).unwrap()).columns.iter().map(|each| each.ty).collect::<Vec<_>>();
    assert_eq!(types("Either"), [Ty::INT.or_none()]);
    assert_eq!(types("Far"), [Ty::INT, Ty::FLOAT.or_none()]);
}

#[test]
fn a_views_tests_of_now_stand_alone_at_its_top_level() {
    let program =
        accepted("fn old(t) = t > 5; def Old(x) when old(now - x); view V(x) when N(x), Old(x), now in x..9;");
    let Kind::View(clauses) = &program.ty(program.find("V").unwrap()).kind else { panic!() };
    assert!(matches!(clauses[0].body[..], [Cond::Atom(_), Cond::Test(_), Cond::Test(_), Cond::Test(_)]));
}

#[test]
fn every_counts_months_by_the_calendar_and_the_rest_in_ticks() {
    let rules = "Out(1) when every month; Out(2) when every 1.5 years; Out(3) when every 36 hours;";
    let program = accepted(&format!("{CALENDAR} {rules} Out(every) when N(every), every > 1;"));
    let clocks =
        program.types.iter().filter_map(|ty| if let Kind::Clock(period) = ty.kind { Some(period) } else { None });
    let expected = [Period::Months(1), Period::Months(18), Period::Ticks(Ratio { ticks: 3, over: 2 })];
    assert_eq!(clocks.collect::<Vec<_>>(), expected);
    let phases: Vec<Phase> = program.rules.iter().map(|rule| rule.phase).collect();
    assert_eq!(phases, [Phase::OnEvent, Phase::OnEvent, Phase::OnEvent, Phase::Always]);
}

#[test]
fn a_fractional_threshold_divides_ints_where_it_should() {
    let program = accepted("relation Close = Charge start > 1.5 end <= -0.5;");
    let Kind::Follower { start, end, .. } = program.ty(program.find("Close").unwrap()).kind else { panic!() };
    assert_eq!([1, 2].map(|value| start.met_by(value)), [false, true]);
    assert_eq!([-1, 0].map(|value| end.met_by(value)), [true, false]);
}

#[test]
fn a_head_that_uses_a_new_id_waits_for_it() {
    let program = accepted("start Person(new c, \"x\") after 2, Out(c.id + 1), Out(0), Out(c.id) after 1 when true;");
    let waits: Vec<bool> = program.rules[0].heads.iter().map(|head| head.after.is_some()).collect();
    assert_eq!(waits, [true, true, false, true]);
}
