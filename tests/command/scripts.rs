//! The shell, reading a script from a pipe.

use crate::Sandbox;

fn family(script: &str) -> String {
    Sandbox::with_programs().piping("repl family.wh --format csv", script).success()
}

#[test]
fn entries_may_span_lines_or_share_one() {
    let script = "// a comment\nn = count {\n  Person(_)\n}\n\nview Rich(p)\n  when Person(p), p.coins > 0; Rich(p)\n.step 3\nRich(p);";
    assert_eq!(family(script), "n\n3\n\np\n\np\n1\n");
}

#[test]
fn at_travels_in_time_and_step_returns() {
    let script =
        ".step 1 week\n.at 1900-01-04\nMarried(1, b)\n.at +1\nt = now\n.at now\nMarried(1, b)\n.at 2\n.step\nt = now\n";
    assert_eq!(family(script), "b\n2\n\nt\n4\n\nb\n3\n\nt\n8\n");
}

#[test]
fn the_past_cannot_be_changed_nor_the_future_seen() {
    let sandbox = Sandbox::with_world();
    sandbox.piping("repl family.whdb", ".at 3\ndo Gift(1, 1);").fails(1, &["the past", ".at now"]);
    sandbox.piping("repl family.whdb", ".at 3\nevent Rain();").fails(1, &["the past"]);
    sandbox.piping("repl family.whdb", ".at 9").fails(1, &["tick 9", "tick 8"]);
}

#[test]
fn inputs_rules_and_steps_are_kept_in_a_world_and_views_are_not() {
    let sandbox = Sandbox::with_world();
    let script = "do Gift(3, 7);\nGift(1, 1) when now == 10;\nview Rich(p) when Person(p), p.coins > 0;\n.step 2\n";
    assert_eq!(sandbox.piping("repl family.whdb", script).success(), "");
    assert_eq!(sandbox.csv("query family.whdb 'Gift(p, n) at t, t > 8'"), "p,n,t\n1,1,10\n3,7,9\n");
    sandbox.whilom("query family.whdb 'Rich(p)'").fails(1, &["Rich"]);
}

#[test]
fn a_script_stops_at_its_first_error_with_one() {
    let sandbox = Sandbox::with_world();
    sandbox.piping("repl family.whdb", ".step\nPersn(p)\n.step\n").fails(1, &["Persn"]);
    assert_eq!(sandbox.info("family.whdb")["now"], 9);
    for (script, phrase) in [
        (".setp", "did you mean `.step`"),
        (".step soon", "soon"),
        (".until", ".until QUERY"),
        (".describe Persn", "did you mean `Person`"),
        (".format xml", "xml"),
        (".read nowhere", "nowhere"),
        ("n = count { Person(_)", "}"),
    ] {
        sandbox.piping("repl family.wh", script).fails(1, &[phrase]);
    }
}

#[test]
fn an_open_bracket_does_not_swallow_a_long_script() {
    let script = format!("n = count {{{}", "\n".repeat(100_000));
    Sandbox::new().piping("repl", &script).fails(1, &["2000 lines"]);
}

#[test]
fn without_a_file_the_world_begins_empty() {
    let script = "event Beat(n: int);\nBeat(now) when now > 0;\n.step 2\n.format json\nBeat(n) at _\n.quit\nnot read";
    assert_eq!(Sandbox::new().piping("repl", script).success(), "{\"n\":1}\n{\"n\":2}\n");
}

#[test]
fn until_finds_the_next_event_or_the_first_state() {
    let script = ".until Married.start(1, b)\n.until Married.start(1, b)\n.until now >= 5\nt = now";
    assert_eq!(family(script), "b\n2\n\nb\n3\n\nholds\ntrue\n\nt\n6\n");
}

#[test]
fn a_watch_shows_changes_until_it_is_dropped() {
    let printed = family(".watch Married(1, b)\n.watch Gift(_, n)\n.step 5\n.drop w1\n.step 3\n.watch");
    let changes = "watch,tick,change,b\nw1,2,added,2\nw1,4,removed,2\n\nwatch,tick,change,n\nw2,3,occurred,5\n";
    assert_eq!(printed, format!("b\n\nn\n\n{changes}\nwatch,query\nw2,\"Gift(_, n)\"\n"));
    assert_eq!(family(".watch Gift(_, n)\n.drop 1\n.step 5"), "n\n");
}

#[test]
fn drop_frees_a_name_that_nothing_reads() {
    let views = "view A(p) when Person(p);\nview B(p) when A(p), p > 2;\n";
    assert_eq!(family(&format!("{views}.drop B\nview B(p) when A(p), p < 2;\nB(p)")), "p\n1\n");
    let sandbox = Sandbox::with_programs();
    sandbox.piping("repl family.wh", &format!("{views}.drop A")).fails(1, &["A"]);
    sandbox.piping("repl family.wh", ".drop Again").fails(1, &["Again"]);
}

#[test]
fn read_runs_a_file_but_not_for_ever() {
    let sandbox = Sandbox::with_programs();
    sandbox.write("my script", ".step 2\nPerson(p)\n  order by p desc\n  limit 1\n");
    sandbox.write("loop", ".read loop");
    assert_eq!(
        sandbox.piping("repl family.wh --format csv", ".read \"my script\"\nt = now").success(),
        "p\n3\n\nt\n2\n"
    );
    sandbox.piping("repl family.wh", ".read loop").fails(1, &["nested"]);
}

#[test]
fn the_timer_keeps_out_of_the_results() {
    let outcome = Sandbox::new().piping("repl --format csv", ".timer on\nx = 1\n.timer off\nx = 2");
    assert_eq!(outcome.stderr.lines().filter(|line| line.ends_with(" s")).count(), 1);
    assert_eq!(outcome.success(), "x\n1\n\nx\n2\n");
}

#[test]
fn every_command_has_help_and_every_suggested_query_works() {
    let sandbox = Sandbox::with_world();
    let help = sandbox.piping("repl family.whdb", ".help").success();
    let commands = help.lines().filter(|line| line.starts_with('.')).map(|line| line.split(' ').next().unwrap());
    let queries: Vec<&str> = help.lines().filter(|line| line.starts_with("  ")).collect();
    assert!(commands.clone().count() >= 19 && queries.len() == 4, "{help}");
    let script: String = commands.map(|command| format!(".help {command}\n")).collect();
    sandbox.piping("repl family.whdb", &(script + &queries.join("\n"))).success();
}
