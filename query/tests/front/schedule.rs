//! The order of work in a tick.

use whilom_query::program::{Program, RuleId, Task};

use crate::{accepted, refused};

fn position(program: &Program, task: Task) -> usize {
    program.schedule.iter().position(|each| *each == task).unwrap()
}

#[test]
fn a_rule_comes_after_all_that_settles_what_it_reads() {
    let program = accepted(
        "relation Close = Charge start > 5 end < 1;
         Out(1) when Close.start(_, _);
         set Charge[a, b] += 1 when Talk(a, b, _);
         end Person(p) when Person(p), p.mood < 0;
         Talk(1, 2, Warm) after 1 when Out(_);",
    );
    let [person, charge] = ["Person", "Charge"].map(|name| program.find(name).unwrap());
    let order = [Task::Rule(RuleId(2)), Task::Ends(person), Task::Values(charge), Task::Rule(RuleId(0))];
    assert!(order.map(|task| position(&program, task)).is_sorted());
    assert_eq!(program.rules[0].depends_on, [RuleId(1), RuleId(2)]);
    assert_eq!(program.rules[1].depends_on, []);
}

#[test]
fn rules_with_new_keep_the_programs_order_but_for_what_they_need() {
    let program = accepted(
        "event A(); event B(); event C();
         start Person(new p, \"0\") when C(), B();
         start Person(new p, \"1\") when true;
         start Person(new p, \"2\"), B() when A();
         start Person(new p, \"3\"), C() when true;
         start Person(new p, \"4\"), A() when true;",
    );
    assert!([4, 2, 3, 0, 1].map(|rule| position(&program, Task::Rule(RuleId(rule)))).is_sorted());
}

#[test]
fn a_cycle_lists_only_the_heads_that_feed_it() {
    let program =
        accepted("Out(1), end Person(b), end Person(a) after 1 when Friend.end(a, b); start N(x) when Out(x);");
    let ends = ["Person", "Friend"].map(|name| program.find(name).unwrap()).to_vec();
    let cycle = Task::Cycle { rules: vec![(RuleId(0), vec![1])], events: vec![], ends };
    assert!(position(&program, cycle) < position(&program, Task::Rule(RuleId(1))));
}

#[test]
fn a_refused_cycle_is_shown_step_by_step() {
    let report = refused("relation Close = Charge start > 5 end < 1;\nTalk(a, b, Cold) when Close.end(a, b);\nset Charge[a, b] -= 1 when Talk(a, b);").to_string();
    let steps = [
        "the events of `Charge` and `Close` depends on the rule at test.wh:4",
        "test.wh:4 depends on `Talk`",
        "`after 1`",
    ];
    assert!(steps.iter().all(|step| report.contains(step)), "{report}");
    assert!(refused("Out(count { Out(_) }) when true;").to_string().contains("through an aggregate"));
    assert!(refused("Out(x) when pick { Out(x) };").to_string().contains("through a choice"));
}
