//! A view equals its body evaluated from scratch, at every tick.

use whilom::Options;

use crate::bodies::{Writer, with_columns};
use crate::dice::Dice;
use crate::{rows, rows_at, seeds, start, worlds};

const TICKS: i64 = 14;

struct View {
    head: String,
    body: String,
}

fn generate(seed: u64) -> (String, Vec<View>) {
    let mut writer = Writer::new(Dice::new(seed));
    let world = worlds::world(&mut writer.dice, 4);
    let mut views = vec![];
    for name in (0..4).map(|nth| format!("View{nth}")) {
        let (body, scope) = writer.body();
        let (body, sorts) = with_columns(&body, &scope, &mut writer.dice);
        let columns: Vec<String> = (0..sorts.len()).map(|at| format!("c{at}")).collect();
        views.push(View { head: format!("{name}({})", columns.join(", ")), body });
        writer.views.push((name, sorts));
    }
    (world, views)
}

fn statements(views: &[View]) -> String {
    views.iter().map(|View { head, body }| format!("view {head} when {body};\n")).collect()
}

#[test]
fn a_view_equals_its_body_whether_it_is_stepped_lags_or_is_defined_late() {
    let mut compared = 0;
    for seed in seeds(24) {
        let (world, views) = generate(seed);
        let (lagging, options) =
            (format!("{world}{}", statements(&views)), || Options::default().seed(seed).threads(1));
        // What an invariant reads is stepped within each tick.
        let read = views.iter().map(|view| format!("never \"unreachable\" when {}, now < 0;\n", view.head));
        let mut stepped = start(&format!("{lagging}{}", read.collect::<String>()), options());
        let mut expected = vec![];
        for tick in 0..=TICKS {
            stepped.run_to(tick, &mut |_| {}).unwrap();
            for view in &views {
                let from_scratch = rows(&mut stepped, &view.body);
                assert_eq!(
                    rows(&mut stepped, &view.head),
                    from_scratch,
                    "seed {seed}, tick {tick}: {} when {}",
                    view.head,
                    view.body
                );
                compared += from_scratch.len();
                expected.push((tick, view, from_scratch));
            }
        }
        let (mut lagging, mut late) = (start(&lagging, options()), start(&world, options()));
        lagging.step(TICKS).unwrap();
        late.step(TICKS / 2).unwrap();
        late.define(&statements(&views)).unwrap();
        late.run_to(TICKS, &mut |_| {}).unwrap();
        for (tick, view, expected) in expected {
            let context = format!("seed {seed}, tick {tick}: {} when {}", view.head, view.body);
            assert_eq!(rows(&mut lagging, &format!("{} at {tick}", view.head)), expected, "lagging, {context}");
            assert_eq!(rows_at(&mut late, &view.head, tick), expected, "late, {context}");
        }
    }
    assert!(compared > 1_000, "the generated views had only {compared} rows");
}

#[test]
fn a_recursive_view_is_the_closure_that_a_search_finds() {
    for seed in seeds(6) {
        let step = ["Reach(a, m), Knows(m, b)", "Reach(a, m), Reach(m, b)"][seed as usize % 2];
        let views = format!("view Reach(a, b) when Knows(a, b); view Reach(a, b) when {step};");
        let mut world = start(&(worlds::world(&mut Dice::new(seed), 7) + &views), Options::default().seed(seed));
        for _ in 0..2 * TICKS {
            let pairs = |rows: Vec<String>| {
                rows.iter()
                    .map(|row| row.split_once(',').map(|(a, b)| (a.to_string(), b.to_string())).unwrap())
                    .collect()
            };
            let edges: std::collections::BTreeSet<_> = pairs(rows(&mut world, "Knows(a, b)"));
            let mut closure = edges.clone();
            let mut frontier: Vec<_> = edges.iter().cloned().collect();
            while let Some((from, via)) = frontier.pop() {
                let onward = edges.iter().filter(|edge| edge.0 == via).map(|edge| (from.clone(), edge.1.clone()));
                frontier.extend(onward.filter(|pair| closure.insert(pair.clone())));
            }
            assert_eq!(pairs(rows(&mut world, "Reach(a, b)")), closure, "seed {seed}, tick {}", world.now());
            world.step(1).unwrap();
        }
    }
}
