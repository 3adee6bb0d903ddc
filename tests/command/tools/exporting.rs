//! The files that `export` writes.

use crate::sandbox::Sandbox;

fn files(sandbox: &Sandbox, folder: &str) -> String {
    let entries = sandbox.path(folder).read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn each_type_gets_a_table() {
    let sandbox = Sandbox::with_world();
    assert_eq!(sandbox.whilom("export family.whdb --out out").success(), "");
    assert_eq!(files(&sandbox, "out"), "Again.csv Gift.csv Married.csv Person.changes.csv Person.csv history.wh");
    assert_eq!(sandbox.text_of("out/Gift.csv"), "to,coins,tick,date\n1,5,3,1900-01-04\n");
    assert_eq!(
        sandbox.text_of("out/Married.csv"),
        "a,b,start,end,start_date,end_date\n1,2,2,4,1900-01-03,1900-01-05\n1,3,6,,1900-01-07,\n"
    );
    assert!(sandbox.text_of("out/Person.csv").contains("\n1,Ada,Woman,5,0,,1900-01-01,\n"));
    assert!(
        sandbox.text_of("out/Person.changes.csv").ends_with("3,Cy,Man,0,0,1900-01-01\n1,Ada,Woman,5,3,1900-01-04\n")
    );
}

#[test]
fn types_a_tick_and_further_views_can_be_chosen() {
    let sandbox = Sandbox::with_world();
    sandbox.write("more.wh", "view Rich(p) when Person(p), p.coins > 0;");
    sandbox.whilom("export family.whdb Married Rich --with more.wh --at 1900-01-04 --format json --out out").success();
    assert_eq!(files(&sandbox, "out"), "Married.jsonl Rich.jsonl history.wh");
    let open = r#""end":null,"start_date":"1900-01-0"#;
    assert!(sandbox.text_of("out/Married.jsonl").starts_with(&format!(r#"{{"a":1,"b":2,"start":2,{open}3""#)));
    assert!(sandbox.text_of("out/Rich.jsonl").starts_with(&format!(r#"{{"p":1,"start":3,{open}4""#)));
    assert_eq!(sandbox.csv("run out/history.wh -q 'Married(1, b), Rich(p)'"), "b,p\n2,1\n");
}

#[test]
fn a_program_of_ones_own_loads_by_the_dates() {
    let sandbox = Sandbox::with_world();
    sandbox.whilom("export family.whdb --out out").success();
    sandbox.write(
        "own.wh",
        r#"calendar tick = 1 day, start = "1899-12-22"; relation Wed(a: int, b: int);
           load Wed from "out/Married.csv" during (start_date, end_date);"#,
    );
    assert_eq!(sandbox.csv("run own.wh -q 'Wed(a, b) during (s, e)'"), "a,b,s,e\n1,2,12,14\n1,3,16,eschaton\n");
}

#[test]
fn a_graph_is_of_one_tick_unless_the_ended_are_asked_for() {
    let sandbox = Sandbox::with_world();
    let edges = |flags: &str| {
        sandbox.whilom(&format!("export family.whdb Married --format dot --out out --force {flags}")).success();
        let dot = sandbox.text_of("out/Married.dot");
        assert!(dot.starts_with("graph \"Married\" {\n  \"Person 1\" [label=\"Ada\", "), "{dot}");
        let heads = dot.lines().filter_map(|line| Some(line.split_once(" [")?.0.trim().replace("Person ", "")));
        heads.collect::<Vec<_>>().join(", ").replace('"', "")
    };
    assert_eq!(edges(""), "1, 3, 1 -- 3");
    assert_eq!(edges("--at 3"), "1, 2, 3, 1 -- 2");
    assert_eq!(edges("--ended"), "1, 2, 3, 1 -- 2, 1 -- 3");
}

#[test]
fn formulas_are_guarded_unless_raw() {
    let sandbox = Sandbox::new();
    sandbox.write("p.wh", r#"table T(x: text, n: int); T("=1+1", -1);"#);
    sandbox.whilom("run p.wh --out p.whdb").success();
    sandbox.whilom("export p.whdb --out guarded").success();
    sandbox.whilom("export p.whdb --out raw --raw").success();
    assert_eq!(sandbox.text_of("guarded/T.csv"), "x,n,start,end\n'=1+1,-1,0,\n");
    assert_eq!(sandbox.text_of("raw/T.csv"), "x,n,start,end\n=1+1,-1,0,\n");
}

#[test]
fn a_refusal_writes_nothing() {
    let sandbox = Sandbox::with_world();
    sandbox.write("out/Gift.csv", "mine");
    sandbox.whilom("export family.whdb --out out").fails(1, &["Gift.csv exists already", "--force"]);
    sandbox.whilom("export family.whdb Preson --out out").fails(1, &["no type `Preson`", "`Person`"]);
    sandbox.whilom("export family.whdb Person --format dot --out out").fails(1, &["`Person` is not a graph"]);
    sandbox.whilom("export family.whdb --at 99 --out out --force").fails(1, &["tick 99 has not come"]);
    sandbox.whilom("export family.whdb --format xlsx --out out").fails(2, &["parquet"]);
    sandbox.whilom("export family.wh --out out").fails(1, &["not a world"]);
    sandbox.whilom("export family.whdb --out out/Gift.csv").fails(1, &["cannot write"]);
    sandbox.write("bad.wh", "view Share(p, n) when Person(p), n = 10 / (5 - p.coins);");
    sandbox.whilom("export family.whdb Share --with bad.wh --out out").fails(1, &["by zero"]);
    assert_eq!((files(&sandbox, "out"), sandbox.text_of("out/Gift.csv")), ("Gift.csv".into(), "mine".into()));

    sandbox.write("t.wh", "transient event Blink(n: int);");
    sandbox.whilom("run t.wh --out t.whdb").success();
    sandbox.whilom("export t.whdb Blink --out out").fails(1, &["`Blink` is transient"]);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let sandbox = Sandbox::new();
    sandbox.write("p.wh", r#"event E(n: int, s: text); E(n, "s{roll(0, 99)}") when n in 0..3000;"#);
    let export = |threads: u32| {
        sandbox.whilom(&format!("run p.wh --ticks 3 --out p.whdb --force --threads {threads}")).success();
        sandbox.whilom(&format!("export p.whdb --out out --force --threads {threads}")).success();
        sandbox.text_of("out/E.csv")
    };
    assert!(export(1) == export(4));
}
