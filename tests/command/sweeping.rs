//! `whilom sweep`.

use crate::Sandbox;

fn with_sums() -> Sandbox {
    let sandbox = Sandbox::with_programs();
    let program = r#"const A = 1; const RATE = 0.5; const WHO = "x";
        affinity Total(value: int);
        set Total[] += 12 / A when now > 0;"#;
    sandbox.write("sums.wh", program);
    sandbox
}

#[test]
fn every_combination_is_in_one_table_in_order() {
    let table = with_sums().csv("sweep sums.wh --seeds 3..=4 --ticks 2 --set A=4,1 --set WHO=b,a -q 'Total(n)'");
    let expected = "seed,A,WHO,n\n3,4,b,6\n3,4,a,6\n3,1,b,24\n3,1,a,24\n4,4,b,6\n4,4,a,6\n4,1,b,24\n4,1,a,24\n";
    assert_eq!(table, expected);
}

#[test]
fn each_seed_gives_what_run_gives_on_any_threads() {
    let sandbox = Sandbox::with_programs();
    let mut expected = String::from("seed,n\n");
    for seed in 0..5 {
        let alone = sandbox.csv(&format!("run dice.wh --seed {seed} --ticks 3 -q 'Roll(n) at _'"));
        expected.extend(alone.lines().skip(1).map(|row| format!("{seed},{row}\n")));
    }
    for threads in [1, 3, 16] {
        let call = format!("sweep dice.wh --seeds 0..5 --ticks 3 -q 'Roll(n) at _' --threads {threads}");
        assert_eq!(sandbox.csv(&call), expected);
    }
}

#[test]
fn constants_keep_their_types_and_their_own_commas() {
    let call = r#"sweep sums.wh --set 'RATE=max(1, 2)' --set 'WHO="a,b"' -q 'x = 1' --format json"#;
    assert_eq!(with_sums().whilom(call).success(), "{\"seed\":0,\"RATE\":2.0,\"WHO\":\"a,b\",\"x\":1}\n");
}

#[test]
fn each_query_makes_a_table_even_without_rows() {
    let tables =
        Sandbox::with_programs().csv("sweep family.wh --seeds 7 --ticks '1 week' -q 't = now' -q 'Gift(to, _)'");
    assert_eq!(tables, "seed,t\n7,7\n\nseed,to\n");
}

#[test]
fn a_failure_names_the_first_run_that_fails() {
    let outcome = with_sums().whilom("sweep sums.wh --seeds 5..=9 --ticks 2 --set A=1,0 -q 'Total(n)' --threads 4");
    outcome.fails(1, &["--seed 5 --set A=0", "zero"]);
    assert_eq!(outcome.stdout, "");
}

#[test]
fn mistakes_are_refused() {
    let sandbox = with_sums();
    sandbox.whilom("run sums.wh --out sums.whdb").success();
    for (arguments, code, phrase) in [
        ("sums.wh --seeds 2..=1", 2, "no seed"),
        ("sums.wh --seeds 0..0", 2, "no seed"),
        ("sums.wh --seeds a..b", 2, "1..=10"),
        ("sums.wh --seeds 0..=9223372036854775807 --set A=1,2,3", 2, "more than 1000000 runs"),
        ("sums.wh --set A=1 --set A=2", 2, "twice"),
        ("sums.wh --ticks soon", 2, "--ticks"),
        ("sums.wh -q 'seed = 1'", 2, "rename"),
        ("sums.whdb", 2, "needs a program"),
        ("sums.wh --set NOPE=1", 1, "NOPE"),
        ("sums.wh -q 'Totl(n)'", 1, "Totl"),
    ] {
        sandbox.whilom(&format!("sweep {arguments} -q 'Total(n)'")).fails(code, &[phrase]);
    }
}
