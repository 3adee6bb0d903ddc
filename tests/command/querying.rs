//! `query`.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use crate::{Sandbox, sandbox};

#[test]
fn at_answers_as_if_that_were_the_last_tick() {
    let sandbox = Sandbox::with_world();
    for at in ["3", "1900-01-04", "'3 days'"] {
        let csv = sandbox.csv(&format!("query family.whdb 'Married(1, b) during (_, e), t = now' --at {at}"));
        assert_eq!(csv, "b,e,t\n2,eschaton,3\n");
    }
    sandbox.whilom("query family.whdb 'Person(p)' --at 9").fails(1, &["9", "8"]);
    sandbox.whilom("query family.whdb 'Person(p)' --at yesterday").fails(2, &["--at"]);
}

#[test]
fn with_adds_definitions_over_the_whole_history_and_changes_no_byte() {
    let sandbox = Sandbox::with_world();
    let before = std::fs::read(sandbox.path("family.whdb")).unwrap();
    sandbox.write("more.wh", "view Single(p) when Person(p), not Married(p, _);");
    sandbox.write("rule.wh", "end Person(3) when now == 9;");
    let csv = sandbox.csv("query family.whdb 'Single(1) during (s, e)' --with more.wh");
    assert_eq!(csv, "s,e\n0,2\n4,6\n");
    sandbox.whilom("query family.whdb 'Single(p)'").fails(1, &["Single"]);
    sandbox.whilom("query family.whdb 'Person(p)' --with rule.wh").fails(1, &["rule.wh"]);
    assert!(std::fs::read(sandbox.path("family.whdb")).unwrap() == before);
}

#[test]
fn a_bad_query_is_quoted_after_the_answers_before_it() {
    let outcome = Sandbox::with_world().whilom("query family.whdb 'x = 1' 'Persn(p)' --format csv");
    outcome.fails(1, &["Persn(p)", "did you mean `Person`"]);
    assert_eq!(outcome.stdout, "x\n1\n");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::with_world();
    for format in ["table", "csv", "json"] {
        let mut command = sandbox.command(&["query", "family.whdb", "x in 1..=100000", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let (status, mut stderr) = (sandbox::wait(&mut child), String::new());
        child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        assert_eq!((status.code(), &*stderr), (Some(0), ""));
    }
}
