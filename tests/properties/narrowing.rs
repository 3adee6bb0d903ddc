//! Joins on windows, neighbourhoods and computed keys give what the plain reading gives, without looking at every pair.

use whilom::{Options, World};

use crate::dice::Dice;
use crate::{rows, seeds, start};

/// Tables with enough rows to be arranged, and with ties, `none`, open ends and removed rows.
const WORLD: &str = r#"
    existent Dot(id: int, n: int, m: int?, x: float, y: float, tag: text, kin: int = 0);
    event Ping(dot: Dot, n: int);
    relation Busy(dot: Dot);
    def Close(a, b) when Dot(b, n), gap = abs(n - a.n), gap < 2;
    start Busy(d) for roll(1, 2) when Dot(d), d.id < 20, chance(0.3);
    table Group(dot: Dot, n: int) key(dot);
    start Dot(new d, roll(-9, 9), if chance(0.2) then none else roll(0, 5), 0.1 * roll(0, 30), uniform(0, 2), "t{roll(0, 3)}")
        for roll(1, 150), start Group(d, roll(0, 3)) when i in 0..2;
    Ping(d, roll(0, 1)) when i in 0..roll(0, 4), pick { Dot(d) };
"#;

/// Each left side binds `a`, `s` and `e`, and each right side `b`, `t` and `u`.
const LEFT: [&str; 3] = ["Dot(a, s, e)", "Ping(a, e) at s", "Dot(a) during (s, e)"];
const RIGHT: [&str; 9] = [
    "Busy(a) during (t, u), b = a",
    "Dot(b, t, u) at s",
    "Group(b, t) at s, u = t",
    "Dot(b, t, u)",
    "Dot(b, t, u, kin: a.kin)",
    "Ping(b, u) at t",
    "Ping(b, 1) at t, u = b.m",
    "Dot(b) during (t, u)",
    "Dot.end(b, u) at t",
];
const TESTS: [&str; 27] = [
    "Close(a, b)",
    "u > s - 5",
    "t < s",
    "t >= s",
    "s - t < 3",
    "-t > 2 - s",
    "t in s - 4..s",
    "t + 1 == s",
    "abs(s - t) <= 2",
    "t < e, s < u",
    "t <= s && s < u",
    "u == e",
    "b.m > a.m",
    "b.m == a.m",
    "b.m - 1 == a.m",
    "b.tag == a.tag",
    "upper(b.tag) == upper(a.tag)",
    "Group[b] == Group[a]",
    "b.n / 3 == a.n / 3",
    "b.x - a.x <= 0.3",
    "b.x + 0.1 == a.x",
    "distance(a.x, 0, b.x, 0) <= 0.2",
    "abs(a.n - b.n) + abs(s - t) < 5",
    "(a.n - b.n) * (a.n - b.n) + (s - t) * (s - t) <= 9",
    "(b.x - a.x) * (b.x - a.x) + (b.y - a.y) * (b.y - a.y) <= 0.09",
    "(b.n - s) * (b.n - s) <= a.n * a.n",
    "max(abs(a.x - b.x), abs(a.y - b.y)) < 0.5",
];

fn body(dice: &mut Dice) -> String {
    let tests: String = (0..dice.below(3)).map(|_| format!(", {}", dice.pick(&TESTS))).collect();
    let inner = format!("{}{tests}{}", dice.pick(&RIGHT), dice.pick(&["", "", ", b != a", ", b.n > 7"]));
    let value = dice.pick(&["t", "t", "s - t", "u", "b.m", "b.x"]);
    let right = match dice.below(8) {
        0 | 1 => format!("{inner}, r = noise(b, t)"),
        2 => format!("not {{ {inner} }}, r = 1"),
        3 | 4 => format!("r = {}({value}) {{ {inner} }}", dice.pick(&["min", "max"])),
        5 => format!("{}({value}) {{ {inner} }}, r = noise(b, t)", dice.pick(&["argmin", "argmax"])),
        _ => format!("pick{} {{ {inner}, b != a }}, r = noise(b, t)", dice.pick(&["", "(b.n)", "(b.y)"])),
    };
    format!("{}, {right}", dice.pick(&LEFT))
}

fn tuned_and_literal(program: &str, seed: u64) -> [World; 2] {
    let options = Options::default().seed(seed);
    [options.clone().threads(2), options.threads(1).literal_plans()].map(|options| {
        let mut world = start(program, options);
        world.step(70).unwrap();
        world
    })
}

#[test]
fn narrowed_queries_equal_the_plain_reading() {
    for seed in seeds(2) {
        let (mut dice, mut worlds) = (Dice::new(seed), tuned_and_literal(WORLD, seed));
        for _ in 0..200 {
            let query = format!("check = sum(noise(a, s, r)) {{ {} }}", body(&mut dice));
            let [tuned, literal] = worlds.each_mut().map(|world| rows(world, &query));
            assert_eq!(tuned, literal, "seed {seed}: {query}");
        }
    }
}

#[test]
fn narrowed_rules_equal_the_plain_reading() {
    for seed in seeds(2) {
        let (mut dice, mut program) = (Dice::new(seed), format!("{WORLD} affinity Tally(rule: int, value: float);"));
        for rule in 0..30 {
            let body = body(&mut dice).replacen(dice.pick(&LEFT), "Ping(a, e), s = now", 1);
            let pace = if body.starts_with("Ping(a, e),") { "" } else { "now % 35 == 0, " };
            program += &format!("set Tally[{rule}] += noise(a, s, r) ?? 0 when {pace}{body};\n");
        }
        let [tuned, literal] = tuned_and_literal(&program, seed).map(|mut world| rows(&mut world, "Tally(rule, n)"));
        assert_eq!(tuned, literal, "seed {seed}\n{program}");
    }
}

/// A query may look at 100 times `max_rows`: here a quarter of all the pairs.
#[test]
fn the_usual_questions_do_not_look_at_every_pair() {
    let program = "existent Dot(id: int, x: int, town: int); event Ping(n: int);
        def Next(a, b) when Dot(b, x), x == a.x + 3;
        initially start Dot(i, 3 * i, i % 2), start Dot(-i, -i, 2) for 2 after i, Ping(i % 2) after i when i in 1..=2_000;";
    let mut world = start(program, Options::default().max_rows(10_000));
    world.step(2_002).unwrap();
    let questions = [
        ("count { Dot(a), Dot(b), b.x == a.x + 3 }", "1999"),
        ("count { Dot(a), Dot(b), a.x / 6 == b.x / 6 }", "3998"),
        ("count { Dot(a), Dot(b), a < b, d = distance(a.x, 0, b.x, 0), d < 4 }", "1999"),
        ("count { Dot(a), Dot(b), a < b, dx = a.x - b.x, dy = a.town - b.town, dx * dx + dy * dy < 16 }", "1999"),
        ("count { Dot(a), Dot(b), Next(a, b) }", "1999"),
        ("count { Dot(a), a.x > avg(b.x) { Dot(b), b.town == a.town } }", "1000"),
        ("count { Dot(a), pick { Dot(b), b.town == a.town, b != a } }", "2000"),
        ("count { Dot(a), not { Dot(b), b.x > a.x } }", "1"),
        ("count { Dot(_, town: 2) during (s, e), Dot.start(_, town: 2) at t, s <= t, t < e }", "3999"),
        ("count { Ping(_) at t, Ping(_) at s, s in t - 3..t }", "5994"),
        ("count { Ping(n) at t, not { Ping(n) at s, s < t } }", "2"),
        ("sum(t - last) { Ping(n) at t, last = max(s) { Ping(n) at s, s < t } }", "3996"),
        ("sum(s - t) { Ping(_) at t, argmin(s - t) { Ping(_) at s, s > t } }", "1999"),
    ];
    for (question, answer) in questions {
        assert_eq!(rows(&mut world, &format!("answer = {question}")), [answer], "{question}");
    }
}
