//! What is asked about a past tick equals what was seen when that tick was now.

use whilom::{Options, World};

use crate::bodies::{Writer, with_columns};
use crate::dice::Dice;
use crate::worlds::{EVENTS, STATES};
use crate::{rows, rows_at, seeds, start, worlds};

#[test]
fn at_t_equals_what_was_seen_when_t_was_now() {
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds(10) {
        let (mut writer, file) = (Writer::new(Dice::new(seed)), folder.path().join(format!("{seed}.whdb")));
        let program = worlds::world(&mut writer.dice, 5);
        let bodies =
            [(); 4].map(|()| writer.body()).map(|(body, scope)| with_columns(&body, &scope, &mut writer.dice).0);
        let (mut world, mut seen) = (start(&program, Options::default().seed(seed).out(&file)), vec![]);
        for tick in 0..20 {
            world.run_to(tick, &mut |_| {}).unwrap();
            seen.extend(STATES.into_iter().chain(EVENTS).map(|atom| (tick, atom, true, rows(&mut world, atom))));
            seen.extend(bodies.iter().map(|body| (tick, &**body, false, rows(&mut world, body))));
            if tick == 11 {
                // So that later ticks are read from a snapshot and the changes since.
                world.close().unwrap();
                world = World::open(&file, &Options::default()).unwrap();
            }
        }
        for mut world in [World::open(&file, &Options::default()).unwrap(), world] {
            for (tick, query, is_atom, expected) in &seen {
                assert_eq!(&rows_at(&mut world, query, *tick), expected, "seed {seed}: {query} as of {tick}");
                if *is_atom {
                    assert_eq!(
                        &rows(&mut world, &format!("{query} at {tick}")),
                        expected,
                        "seed {seed}: {query} at {tick}"
                    );
                }
            }
        }
    }
}

#[test]
fn lifetimes_cover_exactly_the_ticks_at_which_a_row_held() {
    for seed in seeds(10) {
        let mut world = start(&worlds::world(&mut Dice::new(seed), 5), Options::default().seed(seed));
        world.step(40).unwrap();
        for atom in ["Sim(a)", "Knows(a, b)", "Works(a, b)", "Wed(a, b)", "Note(a, b)", "Heat(a)", "Hot(a)"] {
            let covered = rows(&mut world, &format!("t in 0..=now, {atom} during (_s, _e), _s <= t, t < _e"));
            let held: Vec<_> = (0..=40)
                .flat_map(|tick| rows_at(&mut world, atom, tick).into_iter().map(move |row| format!("{tick},{row}")))
                .collect();
            assert_eq!(covered, held, "seed {seed}: {atom}");
            assert_eq!(rows(&mut world, &format!("t in 0..=now, {atom} at t")), held, "seed {seed}: {atom} at t");
            let counted =
                |tick| format!("{tick},{}", held.iter().filter(|it| it.starts_with(&format!("{tick},"))).count());
            let population = rows(&mut world, &format!("t in -1..=now + 1, n = count {{ {atom} at t }}"));
            assert_eq!(population, (-1..=41).map(counted).collect::<Vec<_>>(), "seed {seed}: the count of {atom}");
        }
    }
}

#[test]
fn a_series_over_many_lifetimes_is_right_in_any_order_of_ticks() {
    let program = "existent Fly(id: int, side: int); start Fly(now, now % 2) for 4 when true; Fly(0, 0);";
    let mut world = start(program, Options::default());
    world.step(1_500).unwrap();
    for tick in ["i", "(i * 617) % 1_400 + 5"] {
        let series = format!("i in 5..=now, t = {tick}, side in 0..2, n = sum(f.id) {{ Fly(f, side) at t }}");
        let right = format!("right = count {{ {series}, n == 2 * (t - (t + side) % 2) - 2 }}");
        assert_eq!(rows(&mut world, &right), ["2992"]);
    }
}

/// The tables that a rule reads history from are trimmed and dropped as a long run goes on.
#[test]
fn a_rule_reads_the_past_rightly_however_long_the_run() {
    let program = r#"
        existent Cell(id: int, value: int);
        event Beat(id: int, value: int);
        initially start Cell(i, 0) when i in 1..=60;
        set c.value = now * 100 + c.id, Beat(c.id, now) when Cell(c);
        never "wrong version" when now > 5, Cell(c), not Cell(c, (now - 4) * 100 + c.id) at now - 4;
        never "wrong event" when now > 5, count { Beat(_, now - 3) at now - 3 } != 60;
        relation Lit(id: int);
        start Lit(now % 7) for 3, start Lit(-now) for 50 when now > 0;
        view Glow(id) when Lit(id);
        event Tally(lit: int);
        Tally(count { Lit(_) }) when now > 0;
        never "wrong count" when now > 5, Tally(n) at now - 2, count { Lit(_) at now - 3 } != n;
        never "wrong count of a view" when now > 5, count { Glow(_) at now } != count { Lit(_) };
        never "wrong lifetimes" when now > 60, count { Lit(id) during (s, _), id < 0, s == -id } != now;
        never "wrong early version" when now % 170 == 169, count { Cell(c, v) at 7, v == 700 + c.id } != 60;
    "#;
    start(program, Options::default()).step(400).unwrap();
}

#[test]
fn texts_that_are_still_needed_outlast_those_that_are_reclaimed() {
    let program = r#"
        event Said(words: text);
        relation Held(words: text);
        event Echo(words: text);
        Said("{now} {i}") when i in 1..=6_000;
        start Held("held {now}") for 70, Echo("echo {now}") after 70 when now <= 3;
    "#;
    let mut world = start(program, Options::default());
    world.step(60).unwrap();
    assert_eq!(rows(&mut world, "Held(words)"), ["held 1", "held 2", "held 3"]);
    world.step(12).unwrap();
    assert_eq!(rows(&mut world, "Echo(words) at t"), ["echo 1,71", "echo 2,72"]);
    assert_eq!(rows(&mut world, "Said(words) at 2 limit 2"), ["2 1", "2 10"]);
}
