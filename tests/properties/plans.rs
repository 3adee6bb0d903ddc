//! The tuned plans, the column kernels and the threads give what the plain reading gives.

use whilom::Options;

use crate::bodies::{Writer, with_columns};
use crate::dice::Dice;
use crate::{rows, seeds, start, worlds};

#[test]
fn tuned_plans_on_several_threads_equal_written_order_on_one() {
    for seed in seeds(20) {
        let mut writer = Writer::new(Dice::new(seed));
        let mut program = worlds::world(&mut writer.dice, 6) + "affinity Tally(rule: int, key: text, value: int);\n";
        for rule in 0..6 {
            let (body, scope) = writer.body();
            let (body, _) = with_columns(&body, &scope, &mut writer.dice);
            let trigger = writer.dice.pick(&["", "Talk(_, _, 1), ", "chance(0.7), "]);
            program += &format!("set Tally[{rule}, text(c0)] += roll(1, 3) when {trigger}{body};\n");
        }
        let options = Options::default().seed(seed);
        let (mut tuned, mut literal) =
            (start(&program, options.clone().threads(3)), start(&program, options.threads(1).literal_plans()));
        for world in [&mut tuned, &mut literal] {
            world.step(12).unwrap();
        }
        assert_eq!(
            rows(&mut tuned, "Tally(rule, key, n)"),
            rows(&mut literal, "Tally(rule, key, n)"),
            "seed {seed}\n{program}"
        );
        assert_eq!(tuned.info().unwrap().digest, literal.info().unwrap().digest, "seed {seed}");
    }
}

#[test]
fn a_world_of_many_batches_has_one_digest_on_any_number_of_threads() {
    let program = worlds::world(&mut Dice::new(1), 1_500).replace("pick { Sim(b) }", "pick { Sim(b), b.id < 20 }");
    let digests = [1, 2, 5].map(|threads| {
        let mut world = start(&program, Options::default().threads(threads));
        world.step(6).unwrap();
        world.info().unwrap().digest
    });
    assert_eq!(digests, [digests[0]; 3]);
}

const INTS: [&str; 12] = [
    "none",
    "eschaton",
    "0",
    "1",
    "-1",
    "7",
    "63",
    "-2305843009213693953",
    "4611686018427387904",
    "3037000500",
    "9223372036854775807",
    "-9223372036854775808",
];
const FLOATS: [&str; 8] =
    ["none", "0.0", "1.0", "-2.5", "0.5", "pow(10.0, 308)", "pow(10.0, -308)", "9223372036854775807.0"];

/// An operator on a column takes the kernel, and on constants it takes the scalar definition.
#[test]
fn every_kernel_agrees_with_the_scalar_operator_on_edge_values() {
    let numeric = [
        "a + b",
        "a - b",
        "a * b",
        "a / b",
        "a % b",
        "a < b",
        "a >= b",
        "a == b",
        "min(a, b)",
        "max(a, b)",
        "-a",
        "abs(a)",
        "sign(a)",
        "clamp(a, b, 7)",
        "float(a)",
        "sqrt(a)",
        "pow(a, b)",
        "distance(a, 0, 0, b)",
        "a ?? b",
    ];
    let on_ints = ["a << b", "a >> b", "a & b", "a | b", "a ^ b", "popcount(a)"];
    let on_floats = ["floor(a)", "ceil(a)", "round(a)", "int(a)", "exp(a)"];
    for (ty, values, more) in [("int", &INTS[..], &on_ints[..]), ("float", &FLOATS[..], &on_floats[..])] {
        let facts: String = values.iter().enumerate().map(|(at, value)| format!("Value({at}, {value});")).collect();
        let mut world =
            start(&format!("table Value(at: int, value: {ty}?) key(at); {facts}"), Options::default().threads(1));
        for expression in numeric.iter().chain(more) {
            for (i, j) in (0..values.len())
                .flat_map(|i| (0..values.len()).map(move |j| (i, j)))
                .filter(|it| it.1 == 0 || expression.contains(" b"))
            {
                let mut result = |query: String| {
                    world.query(&query).map(|it| it.rows().last().unwrap().pop()).map_err(|it| it.kind())
                };
                let scalar: String = expression
                    .split_inclusive(|it: char| !it.is_alphabetic())
                    .map(|word| match word.trim_end_matches(|it: char| !it.is_alphabetic()) {
                        "a" => word.replacen('a', &format!("Value[{i}]"), 1),
                        "b" => word.replacen('b', &format!("Value[{j}]"), 1),
                        _ => word.into(),
                    })
                    .collect();
                let column = result(format!("Value({i}, a), Value({j}, b), x = {expression}"));
                assert_eq!(column, result(format!("x = {scalar}")), "{expression} for {} and {}", values[i], values[j]);
            }
        }
    }
}
