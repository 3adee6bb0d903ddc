//! `.domains`, and the script that walks through the first slice.

use crate::sandbox::{Outcome, Sandbox};

const PROGRAM: &str = r#"
    domain Realm(id: text) { population folk; total debt: int; bounds trust: float; }
    domain Shire(id: int, realm: Realm) in realm;
    existent Yeoman(id: int, shire: Shire, debt: int, trust: float) in shire;
    refine Realm(r) into Shire() of 10;
    refine Shire(s) into Yeoman();
    initially start Realm(name, folk: 70, debt: 14, trust: 0.25..=0.75) when name in ["East", "West"];
    attend r(gameplay: 0.5, importance: 4.0) when Realm(r), r == "West", now > 2;
    wake s count 2 when argmax(s.id) { Shire(s) };
"#;

fn session(program: &str, script: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("realm.wh", program);
    sandbox.call(&["repl", "realm.wh"], script)
}

#[test]
fn the_tree_has_each_state_with_its_reason_score_and_summary() {
    let shown = session(PROGRAM, ".step 9\n.domains --limit 2").success();
    let expected = [
        &["Realm \"West\": awake since tick 4: ", "realm.wh:9 wakes Shire"][..],
        &["   attention ", "max(visibility 0, gameplay 0.5, narrative 0) * uncertainty ", "importance 4 / cost "],
        &["   folk 70, debt 14, trust 0.5 in "],
        &["├─ Shire ", ": sampled since tick ", "realm.wh:9"],
        &["│     attention 0 = "],
        &["│     folk 10, debt 2, trust 0.5 in "],
        &["├─ Shire ", ": asleep since tick 4: "],
        &["attention"],
        &["folk 10"],
        &["└─ and 5 more, 0 of them awake"],
        &["Realm \"East\": asleep since tick 0: "],
        &["attention 0 = "],
        &["   folk 70, debt 14, trust 0.5 in 0.25..=0.75 (width 0.5)"],
    ];
    assert_eq!(shown.lines().count(), expected.len(), "{shown}");
    for (line, parts) in shown.lines().zip(expected) {
        assert!(parts.iter().all(|part| line.contains(part)), "no {parts:?} in `{line}` of\n{shown}");
    }
}

#[test]
fn it_gives_the_rows_that_a_query_gives_at_any_tick() {
    let rows = |script: &str| -> Vec<serde_json::Value> {
        let shown = session(PROGRAM, &format!(".step 9\n.format json\n{script}")).success();
        shown.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let tree = rows(".domains Realm West");
    let asked = rows("Realm.status(d, state, since, why, attention, spent: spent), d == \"West\"");
    assert!(asked[0].as_object().unwrap().iter().all(|(name, value)| tree[0][name] == *value), "{tree:?}");
    assert_eq!(Vec::from_iter(tree.iter().map(|row| row["depth"].as_i64().unwrap())), [0, 1, 1, 1, 1, 1, 1, 1]);
    assert_eq!((&tree[1]["owner"], &tree[1]["d.debt"]), (&"West".into(), &2.into()));
    assert_eq!(rows(".domains Shire").len(), 7);
    let past = rows(".at 1\n.domains");
    assert_eq!((past.len(), &past[1]["state"], &past[1]["d.trust.width"]), (2, &"asleep".into(), &0.5.into()));
}

#[test]
fn what_is_not_a_domain_is_refused() {
    for (program, script, error) in [
        ("event Tick();", ".domains", "has no domains"),
        (PROGRAM, ".domains Yeoman", "`Yeoman` is not a domain"),
        (PROGRAM, ".domains Relm", "did you mean `Realm`?"),
        (PROGRAM, ".domains Realm North", "there is no `Realm North`"),
        (PROGRAM, ".domains --limit 0", "takes a number"),
    ] {
        let outcome = session(program, script);
        assert!(outcome.code == Some(1) && outcome.stderr.contains(error), "{outcome:?}");
    }
}

#[cfg(unix)]
#[test]
fn the_first_slice_passes_its_seven_steps() {
    let walk = |flags: &[&str]| {
        let mut command = std::process::Command::new("sh");
        command.arg(crate::example("slice/walk.sh")).args(flags).env("WHILOM", env!("CARGO_BIN_EXE_whilom"));
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (passed, shown) = walk(&["--set", "HERDS=100"]);
    assert!(passed && shown.matches("\n== ").count() == 7, "{shown}");
    // A player who sees nothing wakes nothing.
    let (passed, shown) = walk(&["--set", "SIGHT=1.0", "--set", "HERDS=10"]);
    assert!(!passed && shown.contains("FAILED: the bands are the whole herd"), "{shown}");
}
