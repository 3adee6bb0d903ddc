//! Tables, CSV and JSON Lines, to the byte.

use crate::Sandbox;

const EVERY_KIND: &str = r#"-q 'Person(p, sex: s) during (_, e), p == 1, f = 2.0, o = if false then 1 else none, b = true, t = "a,\"b\"\n", z = ""'"#;

#[test]
fn csv_has_a_spelling_for_every_kind_of_value() {
    let csv = Sandbox::with_programs().csv(&format!("run family.wh {EVERY_KIND}"));
    assert_eq!(csv, "p,s,e,f,o,b,t,z\n1,Woman,eschaton,2.0,,true,\"a,\"\"b\"\"\n\",\"\"\n");
}

#[test]
fn json_has_one_too_and_no_empty_lines() {
    let json =
        Sandbox::with_programs().whilom(&format!("run family.wh {EVERY_KIND} -q 'x = 1' --format json")).success();
    let first = r#"{"p":1,"s":"Woman","e":"eschaton","f":2.0,"o":null,"b":true,"t":"a,\"b\"\n","z":""}"#;
    assert_eq!(json, format!("{first}\n{{\"x\":1}}\n"));
}

#[test]
fn csv_results_are_an_empty_line_apart_and_no_row_is_one() {
    let csv = Sandbox::with_programs().csv("run dice.wh -q 'x = if false then 1 else none' -q 'Roll(n)' -q '1 < 2'");
    assert_eq!(csv, "x\n\"\"\n\nn\n\nholds\ntrue\n");
}

#[test]
fn csv_floats_have_a_point_and_no_exponent() {
    let csv = Sandbox::with_programs().csv("run dice.wh -q 'a = 1e21, b = 1.5e-7, c = 0.1 + 0.2, d = -3.0'");
    assert_eq!(csv, "a,b,c,d\n1000000000000000000000.0,0.00000015,0.30000000000000004,-3.0\n");
}

#[test]
fn csv_disarms_formulas_unless_raw() {
    let call = r#"run dice.wh -q 'a = "=1+1", b = "@A1,", c = "-x", d = "+x", e = "x=1", f = -1'"#;
    let sandbox = Sandbox::with_programs();
    assert_eq!(sandbox.csv(call), "a,b,c,d,e,f\n'=1+1,\"'@A1,\",'-x,'+x,x=1,-1\n");
    assert_eq!(sandbox.csv(&format!("{call} --raw")), "a,b,c,d,e,f\n=1+1,\"@A1,\",-x,+x,x=1,-1\n");
}

#[test]
fn a_table_has_names_beside_ids_and_dates_beside_ticks() {
    let table = Sandbox::with_world().whilom("query family.whdb 'Married(1, b) during (s, e), sex = b.sex'").success();
    let expected = "\
┌──────┬──────────────┬─────────────────────┬─────┐
│ b    │ s            │ e                   │ sex │
├──────┼──────────────┼─────────────────────┼─────┤
│ 2 Bo │ 2 1900-01-03 │        4 1900-01-05 │ Man │
│ 3 Cy │ 6 1900-01-07 │ eschaton            │ Man │
└──────┴──────────────┴─────────────────────┴─────┘
";
    assert_eq!(table, expected);
}

#[test]
fn a_table_aligns_wide_characters_and_spells_out_controls() {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", "name\n山田\n\u{1b}[2J\n\"a\nb\"\n");
    sandbox.write("names.wh", "table Name(name: text); load Name from \"names.csv\";");
    let expected = "\
┌───────────┐
│ n         │
├───────────┤
│ \\u{1b}[2J │
│ a\\nb      │
│ 山田      │
└───────────┘
";
    assert_eq!(sandbox.whilom("run names.wh -q 'Name(n)'").success(), expected);
}

#[test]
fn an_error_spells_out_controls_too() {
    let sandbox = Sandbox::new();
    sandbox.write("names.csv", "name\n\u{1b}[2J\n");
    sandbox.write("names.wh", "table Name(name: text); load Name from \"names.csv\"; never \"named\" when Name(n);");
    let outcome = sandbox.whilom("run names.wh");
    outcome.fails(1, &["named", "[2J"]);
    assert!(!outcome.stderr.contains('\u{1b}'));
}
