//! The shell's commands that describe and draw a world.

use crate::Sandbox;

fn family(script: &str) -> String {
    Sandbox::with_world().piping("repl family.whdb", script).success()
}

#[test]
fn types_and_describe_say_what_there_is() {
    let types = family(".format csv\n.types");
    assert!(types.starts_with("name,kind,columns\nPerson,existent,\"id: int, name: text, sex: Sex, coins: int\"\n"));
    let married = "relation Married(a: Person, b: Person) exclusive;\nrows: 2 now, 4 lifetimes so far\n";
    assert_eq!(family(".describe Married"), married);
    assert_eq!(family(".format csv\n.describe Sex"), "variant\nWoman\nMan\n");
}

#[test]
fn a_life_has_everything_that_names_its_subject_once() {
    let expected = "\
Ada, Person 1, has existed for 8 ticks
name = Ada, sex = Woman, coins = 5

1900-01-01  ━━━━━━━━━━━━━━━━━━━━  Person(Ada (1))
1900-01-03  ┈┈┈┈┈━━━━━━┈┈┈┈┈┈┈┈┈  Married(·, Bo (2))  until 1900-01-05
1900-01-04  ┈┈┈┈┈┈┈●┈┈┈┈┈┈┈┈┈┈┈┈  coins = 5
1900-01-04  ┈┈┈┈┈┈┈●┈┈┈┈┈┈┈┈┈┈┈┈  Gift(·, 5)
1900-01-07  ┈┈┈┈┈┈┈┈┈┈┈┈┈┈┈━━━━━  Married(·, Cy (3))
1900-01-07  ┈┈┈┈┈┈┈┈┈┈┈┈┈┈┈●┈┈┈┈  Again(·, Bo (2), Cy (3))
";
    assert_eq!(family(".life 1\n.life ada\n.life Person(1)"), [expected; 3].join("\n"));
    let early = "tick,end,type,row\n0,eschaton,Person,Person(2)\n2,eschaton,Married,\"Married(2, 1)\"\n";
    assert_eq!(family(".format csv\n.at 3\n.life Bo"), early);
}

#[test]
fn a_life_is_found_by_any_text_and_folds_what_is_frequent() {
    let sandbox = Sandbox::new();
    let program = r#"existent Cat(id: text, name: text); event Nap(c: Cat);
        Cat("a\"{{b}}", "Tom One"); Cat("c", "Tom Two"); Nap(c) when Cat(c);"#;
    sandbox.write("cats.wh", program);
    let life = |who: &str| sandbox.piping("repl cats.wh", &format!(".step 20\n.life {who}"));
    assert!(life("one").success().ends_with("Nap  20 times\n"));
    assert_eq!(life("one --all").success().matches("Nap(·)").count(), 20);
    assert!(life("Two, tom").success().starts_with("Tom Two, Cat c,"));
    life("Tom").fails(1, &["2 lives", "Tom Two"]);
    life("Rex").fails(1, &["Rex"]);
}

#[test]
fn help_and_a_bare_id_are_about_the_chief_existent_and_views_are_folded() {
    let sandbox = Sandbox::new();
    let program = "existent Clan(id: int); existent Elf(id: int); relation Owns(c: Clan);
        relation Knows(a: Elf, b: Elf); relation Wed(a: Elf, b: Elf) exclusive; view Peer(a, b) when Elf(a), Elf(b);
        Clan(1); initially start Elf(i) when i in 1..=3;";
    sandbox.write("elves.wh", program);
    let seen = sandbox.piping("repl elves.wh", ".help\n.life 1").success();
    for phrase in ["  Elf(p) during", "  Wed(a, b) during", "\nElf 1, has existed", "Peer  5 times"] {
        assert!(seen.contains(phrase), "no `{phrase}` in:\n{seen}");
    }
}

#[test]
fn a_population_is_a_curve_and_a_pyramid_or_their_rows() {
    let counts = "tick,count\n0,3\n1,3\n2,3\n3,3\n4,2\n\ntick,count\n0,0\n1,0\n2,0\n3,1\n4,0\n";
    assert_eq!(family(".format csv\n.at 4\n.population Person\n.population Gift"), counts);
    let chart = family(".at 3\n.population Person");
    let last = chart.lines().last().unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(last, ["1", &"█".repeat(18), "3", &"█".repeat(36), "2"], "{chart}");
    assert!(chart.starts_with("Person: 3 at the end\n") && chart.contains("sex = Woman"), "{chart}");
}

#[test]
fn plot_chooses_a_chart_by_the_columns() {
    let bars = format!("n\nAda │{} 1\n Cy │{} 3\n", "█".repeat(24), "█".repeat(72));
    assert_eq!(family(".plot Person(p), n = p.id"), bars);
    let histogram = family(".plot x in 0..100");
    assert_eq!(histogram.lines().filter(|line| line.ends_with("█ 10")).count(), 10, "{histogram}");
    let rising = family(".plot x in 0..=10, y = x");
    let (top, bottom) = (rising.lines().nth(1).unwrap(), rising.lines().nth(11).unwrap());
    assert!(top.starts_with("10 ┤     ") && bottom.starts_with(" 0 ┤") && !bottom.contains("┤ "), "{rising}");
    assert!(family(".at 0\n.plot Person(p, sex: s)").starts_with("rows for each s\n  Man │█"));
}

#[test]
fn a_chart_takes_any_numbers() {
    let charts =
        family(".plot x = 0\n.plot x in [-1e308, 1e308], y = x\n.plot x = 1, y = 0\n.map x in [-1e308, 1e308], y = x");
    assert!(!charts.contains("NaN") && !charts.contains("inf"), "{charts}");
    assert!(charts.lines().all(|line| line.chars().count() <= 80), "{charts}");
}

#[test]
fn a_map_draws_the_rarest_type_on_top() {
    let sandbox = Sandbox::with_programs();
    let program =
        "enum Soil { Sand, Salt } table Tile(x: int, y: int, soil: Soil); existent Fox(id: int, x: int, y: int);
        Tile(0, 0, Sand); Tile(1, 0, Salt); Tile(2, 1, Sand); Tile(1, 1, Sand); Fox(1, 1, 1);";
    sandbox.write("field.wh", program);
    let expected = "0 SnSa·\n  · FoSn\nx 0..=2, y 0..=1\nFo Fox   Sa Salt   Sn Sand\n";
    assert_eq!(sandbox.piping("repl field.wh", ".map").success(), expected);
    sandbox.piping("repl family.wh", ".map").fails(1, &["x and y"]);
}

#[test]
fn a_map_of_large_squares_has_a_cell_for_each() {
    let sandbox = Sandbox::new();
    let others: String = (0..5).map(|nth| format!("table Spot{nth}(x: int, y: int); Spot{nth}(70, 70);")).collect();
    let ground =
        "table Lot(x: int, y: int, size: int); initially start Lot(64 * x, 64 * y, 64) when x in 0..5, y in 0..5;";
    sandbox.write("lots.wh", format!("{ground} {others}"));
    let map = sandbox.piping("repl lots.wh", ".map").success();
    assert!(map.matches(" LoLoLoLoLo\n").count() == 5 && map.contains("64 by 64 to a cell"), "{map}");
}

#[test]
fn a_long_life_is_told_by_its_rare_events_and_with_the_time_of_day() {
    let sandbox = Sandbox::new();
    let program = r#"calendar tick = 1 hour, start = "1900-01-01"; existent Cat(id: int); event Nap(c: Cat); event Hunt(c: Cat);
        Cat(1); Nap(c) when Cat(c); Hunt(1) when now == 5; tell Nap(c) "A nap."; tell Hunt(c) "A hunt.";"#;
    sandbox.write("cat.wh", program);
    let life = |flags: &str| sandbox.piping("repl cat.wh", &format!(".step 300\n.life 1 {flags}")).stdout;
    assert_eq!(life("--tell"), "1900-01-01 05:00  A hunt.\n");
    assert_eq!(life("--tell --all").lines().count(), 301);
}

#[test]
fn the_example_in_help_finds_the_longest_of_lives_that_are_as_many_years() {
    let sandbox = Sandbox::new();
    let program = r#"calendar tick = 1 day, start = "1900-01-01"; existent Oak(id: int);
        initially start Oak(i) for 2500 + i when i in 1..=5;"#;
    sandbox.write("oaks.wh", program);
    let help = sandbox.piping("repl oaks.wh", ".step 3000\n.help").success();
    let example = help.lines().find(|line| line.contains("years =")).unwrap();
    let longest = sandbox.piping("repl oaks.wh --format csv", &format!(".step 3000\n{example}")).success();
    assert!(longest.starts_with("p,s,e,ticks,years\n5,0,2505,2505,6\n"), "{longest}");
}

#[test]
fn sift_explain_and_profile_answer_in_the_shell() {
    assert!(family(".sift Again --limit 1").starts_with("Again: 1 story\n"));
    assert!(family(".at 5\n.sift").starts_with("Again: 0 stories\n"));
    assert!(family(".explain Married(a, b)").contains("Married"));
    let profile = family("do Gift(1, 1);\n.step\n.profile");
    assert!(profile.contains("set p.coins += n") && !family(".step\n.profile").contains("set p.coins"), "{profile}");
}

#[test]
fn a_global_is_described_and_a_story_is_found_by_part_of_a_name() {
    let sandbox = Sandbox::new();
    let program = r#"affinity Food(value: int); Food(3); existent P(id: int, name: text); P(1, "Ada Finch"); P(2, "Adam Lee");
        pattern Came(p) { P.start(p); }"#;
    sandbox.write("p.wh", program);
    assert!(sandbox.piping("repl p.wh", ".describe Food").success().contains("rows: 1 now, 1 lifetimes so far"));
    assert!(sandbox.piping("repl p.wh", ".sift --about ada").success().starts_with("Came: 1 story"));
}

#[test]
fn a_typed_rule_that_fails_says_how_to_go_on_and_no_copy_replaces_its_origin() {
    let sandbox = Sandbox::with_world();
    sandbox.piping("repl family.whdb", "never \"late\" when now > 8;\n.step").fails(1, &["late", "`--program`"]);
    sandbox.whilom("fork family.whdb --at 8 --program family.wh --out mended.whdb").success();
    sandbox.whilom("run mended.whdb --ticks 1").success();
    sandbox.whilom("fork mended.whdb --at 3 --out mended.whdb --force").fails(1, &["from which it is made"]);
    sandbox.piping("repl family.wh", ".save family.wh --force").fails(1, &["from which it is made"]);
    assert_eq!(sandbox.info("mended.whdb")["now"], 9);
}

#[test]
fn the_past_has_the_names_of_its_own_time() {
    let sandbox = Sandbox::new();
    let program = r#"existent Person(id: int, name: text); Person(1, "Ada Finch");
        set p.name = "Ada Crow", start Person(2, "Bo Crow") when Person(p), now == 5;"#;
    sandbox.write("p.wh", program);
    sandbox.whilom("run p.wh --ticks 9 --out w.whdb").success();
    let early = [
        sandbox.whilom("query w.whdb 'Person(p)' --at 2"),
        sandbox.whilom("why w.whdb 'Person(Ada Finch)' --at 2"),
        sandbox.piping("repl w.whdb", ".at 2\n.life Ada Finch"),
        sandbox.piping("repl w.whdb", ".at 2\n.life Ada Crow"),
    ];
    for shown in early.map(|it| it.success()) {
        assert!(shown.contains("Ada Finch") && !shown.contains("Crow"), "{shown}");
    }
    assert!(sandbox.whilom("why w.whdb 'Person(Bo Crow)' --at 2").success().contains("Bo Crow (2)"));
    assert!(sandbox.whilom("query w.whdb 'Person(p)'").success().contains("1 Ada Crow"));
}

#[test]
fn a_year_that_is_taken_for_a_tick_is_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("p.wh", r#"calendar tick = 1 month, start = "1900-01-01";"#);
    sandbox.piping("repl p.wh", ".step 30\n.at 1902").fails(1, &["tick 1902", "write 1902-01-01"]);
}
