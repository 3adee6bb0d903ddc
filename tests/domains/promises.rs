//! The seven promises, with a random observer, random events and random budgets.

use std::collections::{BTreeMap, BTreeSet};

use whilom::{Fork, Options, Value, World};

use crate::range::{Beast, CENSUS, LANDS, Observer, PROGRAM, census};
use crate::{Game, float, int, seeds, sure};

const TURNS: usize = 60;
const ROUNDING: f64 = 1e-9;

fn options() -> Options {
    Options::default().threads(1)
}

/// Asserts that the summary of each domain of a type that a scan sees is that of its beasts.
fn check_summaries(game: &mut Game, ty: &str, beasts: &[Beast], owner: fn(&Beast) -> i64) {
    let query = format!(
        "{ty}(d, head: head, debt: debt), calm = d.mood[Calm], wary = d.mood[Wary], wild = d.mood[Wild], \
         lo = d.trust.lo, mean = d.trust.mean, hi = d.trust.hi"
    );
    for row in game.rows(&query) {
        let own: Vec<&Beast> = beasts.iter().filter(|beast| owner(beast) == int(&row[0])).collect();
        let place = format!("{ty} {} at {}: {row:?}\n{own:?}", row[0], game.0.now());
        let share = |mood: &str| own.iter().filter(|beast| beast.mood == mood).count() as i64;
        let counted =
            [own.len() as i64, own.iter().map(|it| it.debt).sum(), share("Calm"), share("Wary"), share("Wild")];
        assert_eq!(row[1..6].iter().map(int).collect::<Vec<_>>(), counted, "{place}");
        let [lo, mean, hi] = [6, 7, 8].map(|at| float(&row[at]));
        assert!(own.iter().all(|beast| lo - ROUNDING <= beast.trust && beast.trust <= hi + ROUNDING), "{place}");
        let total: f64 = own.iter().map(|beast| beast.trust).sum();
        assert!((total - mean * own.len() as f64).abs() < 1e-6, "the mean of {place}");
    }
}

fn check_conservative(observer: &mut Observer) {
    let Observer { game, books, beasts, .. } = observer;
    check_summaries(game, "Land", beasts, |beast| beast.land);
    check_summaries(game, "Band", beasts, |beast| beast.band);
    for row in game.rows("Land(l, head: head, debt: debt)") {
        let [land, head, debt] = [0, 1, 2].map(|at| int(&row[at]));
        assert_eq!((head, debt), (books.heads[&land], books.debts[&land]), "Land {land} at {}", game.0.now());
    }
    let beast = "Beast(b, band, name, debt, trust, mood)";
    game.holds(&format!("not {{ {beast}, land = band.land, not {{ inside land {{ {beast} }} }} }}"));
}

#[test]
fn every_summary_is_that_of_its_members_at_every_tick() {
    let mut most_awake = 0;
    for seed in seeds(4) {
        let mut observer = Observer::new(seed, options());
        for _ in 0..TURNS {
            observer.turn();
            check_conservative(&mut observer);
            most_awake = most_awake.max(observer.game.int("count { Beast(_) }"));
        }
    }
    assert!(most_awake > 20, "the observer woke too few to prove anything");
}

#[test]
fn the_totals_of_a_band_that_dies_out_pass_to_the_living() {
    let program = "domain Land(id: int) { population head; total debt: int; } domain Band(id: int, land: Land) in land;
        existent Beast(id: int, band: Band, debt: int) in band;
        refine Land(l) into Band() of 1; refine Band(b) into Beast();
        initially start Land(1, head: 3, debt: 30); wake l when Land(l);";
    let mut game = Game::of(program, options());
    game.step(4).play("set l.head -= 1 when Land(l)", 1);
    game.holds("Land(l, head: 2, debt: 30), sum(b.debt) { inside l { Beast(b) } } == 30");
}

#[test]
fn nobody_is_lost_or_doubled_whatever_is_done() {
    for seed in seeds(4) {
        let mut observer = Observer::new(1_000 + seed, options());
        for _ in 0..TURNS {
            observer.turn();
            observer.check_individuals();
        }
    }
}

#[test]
fn a_domain_whose_members_cannot_be_summarised_does_not_sleep() {
    let program = "domain Ward(id: int) { population beds; bounds fever: float; }
        existent Patient(id: int, ward: Ward, fever: float?) in ward;
        refine Ward(w) into Patient();
        initially start Ward(1, beds: 5, fever: 37.0);";
    let mut game = Game::of(program, options());
    game.play("wake 1 for 3", 2).play("set p.fever = none when argmin(p.id) { Patient(p) }", 20);
    game.holds(
        "Patient(_, fever: none)\nWard.status(1, state, why: why), state != \"asleep\", contains(why, \"fever\")",
    );
    game.play("set p.fever = 41.0 when Patient(p, fever: none)", 3);
    game.holds("not Patient(_), Ward(w, beds: 5), w.fever.hi >= 41.0");
}

#[test]
fn the_same_individuals_after_save_replay_and_fork() {
    for seed in seeds(2) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("range.whdb");
        let mut straight = Observer::new(seed, options());
        let mut broken = Observer::new(seed, Options::default().threads(3).out(&path));
        let mut censuses = vec![straight.beasts.clone()];
        for turn in 1..=TURNS / 2 {
            straight.turn();
            broken.turn();
            if turn % 9 == 0 {
                sure(std::mem::replace(&mut broken.game, Game::of("", options())).0.close());
                broken.game = Game(sure(World::open(&path, &options())));
            }
            assert_eq!(census(&mut broken.game), straight.beasts, "seed {seed}, tick {turn}");
            censuses.push(straight.beasts.clone());
        }
        let (now, digest) = (straight.game.0.now(), straight.game.digest());
        assert_eq!(broken.game.digest(), digest);
        let mut replayed = Game(sure(broken.game.0.replay(now, &options(), &mut |_| {})));
        assert_eq!((replayed.digest(), census(&mut replayed)), (digest, straight.beasts.clone()));
        let at = straight.dice.usize(1..censuses.len());
        assert_eq!(census(&mut Game(sure(broken.game.0.fork(&Fork::at(at as i64))))), censuses[at], "a fork at {at}");
        let mut forked = Game(sure(broken.game.0.fork(&Fork::at(now))));
        for game in [&mut forked, &mut straight.game] {
            game.play("budget 300", 1).play("wake b for 9 when Land(l), inside l { Band(b) }", 6);
        }
        assert_eq!(census(&mut forked), census(&mut straight.game));
    }
}

#[test]
fn who_is_made_depends_on_the_seed_and_not_on_who_came_first_or_when() {
    let made = |seed: u64, looks: u64| {
        let mut observer = Observer::new(seed, options());
        observer.dice.seed(looks);
        for _ in 0..looks % 30 {
            observer.look();
            observer.step();
        }
        observer.game.play("wake l for 9 when Land(l)", 3).play("wake b for 9 when Band(b)", 4);
        observer.game.rows("Beast(b, band, name), Band(band, land, banner)")
    };
    for seed in seeds(2) {
        let first = made(seed, 0);
        assert_eq!(first.len(), 118);
        assert_eq!(made(seed, 30 * seed + 11), first);
        assert_eq!(made(seed, 30 * seed + 29), first);
        assert_ne!(made(seed + 1, 0), first);
    }
}

#[test]
fn a_thousand_approaches_and_retreats_lose_and_double_nothing() {
    let mut observer = Observer::new(7, options());
    let mean = |observer: &mut Observer| observer.game.float("sum(l.trust * l.head) { Land(l) }");
    for visit in 0..1_000 {
        let land = observer.dice.i64(0..2);
        let count = observer.dice.u8(1..=8);
        observer.game.play(&format!("wake b count {count} for 3 when inside {land} {{ Band(b) }}"), 3);
        let awake = observer.game.rows("Beast(b)");
        let id = int(&awake[observer.dice.usize(..awake.len())][0]);
        let deed = match observer.books.owed.remove(&id) {
            Some(_) => format!("end Owes(b), set b.scar = {visit}"),
            None if observer.books.owed.len() >= 12 => format!("set b.scar = {visit}"),
            None => {
                observer.books.owed.insert(id, visit);
                format!("start Owes(b, {visit}), set b.scar = {visit}")
            }
        };
        observer.books.scars.insert(id, visit);
        observer.game.play(&format!("{deed} when Beast(b), b == {id}"), 2);
        let before = mean(&mut observer);
        observer.game.step(1).holds("not Beast(_), not Band(_)");
        assert!((mean(&mut observer) - before).abs() < 1e-6);
        if visit % 25 == 24 {
            observer.beasts = census(&mut observer.game);
            observer.check_individuals();
            check_conservative(&mut observer);
        }
    }
}

#[test]
fn sleepers_cost_only_their_updates_however_many_they_are() {
    let spent = |scale: &str| {
        let program = PROGRAM.replace("13 * l", &format!("13 * l * {scale}")).replace(" tolerate 1.0", "");
        let mut game = Game::of(&program, options());
        game.step(700).holds("not Band(_) at _, not Beast(_) at _");
        game.int("sum(units) { Land.status(_, spent: units) }")
    };
    assert_eq!(spent("1"), LANDS * 100);
    assert_eq!(spent("1_000_000_000_000"), LANDS * 100);
}

/// The children that are awake.
fn awake(game: &mut Game) -> BTreeSet<i64> {
    ["Band(child)", "Beast(child)"].iter().flat_map(|query| game.rows(query)).map(|row| int(&row[0])).collect()
}

#[test]
fn no_tick_does_more_than_its_budget() {
    let mut tight = 0;
    for seed in seeds(4) {
        let (mut observer, mut were, mut last_budget) = (Observer::new(2_000 + seed, options()), BTreeSet::new(), 300);
        for _ in 0..TURNS {
            let budget = observer.books.budget;
            let was_cut = budget < std::mem::replace(&mut last_budget, budget);
            observer.turn();
            let are = awake(&mut observer.game);
            let updates = observer.game.int("count { Land.update(_) } + count { Band.update(_) }");
            // Births and deaths are the program's doing, and not the scheduler's.
            let own = observer.game.int("count { Beast.start(_) } + count { Beast.end(_) }");
            let units = (are.len() + are.symmetric_difference(&were).count()) as i64 + updates - own;
            let place = format!("tick {}: {units} units of {budget}", observer.game.0.now());
            // A budget that has just been cut to about what is awake, or less, is met by storing, which takes that one tick.
            assert!(are.len() as i64 - own <= budget, "{place}");
            assert!(units <= budget || was_cut && were.len() as i64 + 2 > budget, "{place}");
            tight += usize::from(budget > 0 && 2 * units > budget);
            were = are;
        }
    }
    assert!(tight > 10, "the budget seldom pressed");
}

#[test]
fn under_a_tiny_budget_the_lowest_scores_stay_summarised() {
    let program = "budget 30; domain Pen(id: int) { population head; } existent Hen(id: int, pen: Pen) in pen;
        refine Pen(p) into Hen(); initially start Pen(p, head: 10) when p in 1..=9;
        attend p(visibility: pow(10.0, p.id)) when Pen(p);";
    let mut game = Game::of(program, options());
    game.step(30).holds(
        "count { Hen(_, 9) } == 10, count { Hen(_, 8) } == 10, count { Hen(_) } <= 30
         count { Hen(_, p), p.id <= 6 } <= 3, sum(p.head) { Pen(p) } == 90",
    );
    game.play("wake 1 for 30", 20)
        .holds("count { Hen(_, 1) } == 10, count { Hen(_, 9) } == 10, count { Hen(_) } <= 30");
    game.play("budget 0", 2).holds("not Hen(_), sum(p.head) { Pen(p) } == 90");
    game.play("budget 1_000", 3).holds("count { Hen(_) } == 90");
}

#[test]
fn a_large_refinement_is_spread_over_ticks() {
    let program = "budget 1_100; domain Pen(id: int) { population head; } existent Hen(id: int, pen: Pen) in pen;
        refine Pen(p) into Hen(); initially start Pen(1, head: 1_000); wake p when Pen(p);";
    let mut game = Game::of(program, options());
    let counts: Vec<i64> = (0..12).map(|_| game.step(1).int("count { Hen(_) }")).collect();
    assert!(counts.is_sorted() && counts[11] == 1_000, "{counts:?}");
    assert!(counts.iter().filter(|&&count| 0 < count && count < 1_000).count() >= 2, "{counts:?}");
}

#[test]
fn every_domain_explains_itself() {
    let mut states = BTreeSet::new();
    for seed in seeds(2) {
        let (mut observer, mut last) = (Observer::new(3_000 + seed, options()), BTreeMap::new());
        for _ in 0..TURNS {
            observer.turn();
            let (game, mut seen) = (&mut observer.game, BTreeMap::new());
            let now = game.0.now();
            for (ty, child) in [("Land", "Band"), ("Band", "Beast")] {
                let rows = game.rows(&format!(
                    "{ty}(d), {ty}.status(d, state, since, why, a, v, g, n, u, i, c, spent), awake = count {{ {child}(_, d) }}"
                ));
                assert_eq!(
                    rows.len() as i64,
                    game.int(&format!("count {{ {ty}(_) }}")),
                    "a {ty} has no status at {now}"
                );
                for row in rows {
                    check_status(&row, now);
                    let (id, state, since) = (int(&row[0]), row[1].to_string(), int(&row[2]));
                    assert!(last.get(&id).is_none_or(|was| *was == state || since == now), "{row:?} at {now}");
                    states.insert(state.clone());
                    seen.insert(id, state);
                }
            }
            last = seen;
        }
    }
    assert_eq!(Vec::from_iter(states), ["asleep", "awake", "sampled"]);
}

fn check_status(row: &[Value], now: i64) {
    let [attention, visibility, gameplay, narrative, uncertainty, importance, cost] =
        [4, 5, 6, 7, 8, 9, 10].map(|at| float(&row[at]));
    let score = visibility.max(gameplay).max(narrative) * uncertainty * importance / cost;
    assert!((attention - score).abs() <= ROUNDING * score && uncertainty >= 1.0, "{row:?} at {now}");
    assert_eq!(row[1].to_string() == "asleep", int(&row[12]) == 0, "{row:?} at {now}");
    assert!(int(&row[2]) <= now && row[3].to_string().len() > 5, "{row:?} at {now}");
}

#[test]
fn looking_changes_nothing_and_the_past_is_as_it_was_seen() {
    for seed in seeds(2) {
        let (mut observer, mut seen) = (Observer::new(4_000 + seed, options()), vec![]);
        for _ in 0..TURNS / 2 {
            observer.turn();
            seen.push(observer.game.rows(CENSUS));
        }
        let game = &mut observer.game;
        for (tick, rows) in (1..).zip(seen) {
            assert_eq!(Vec::from_iter(sure(game.0.query_at(CENSUS, tick)).rows()), rows, "seed {seed}, tick {tick}");
        }
        // A replay asks no questions.
        let mut unwatched = Game(sure(game.0.replay(game.0.now(), &options(), &mut |_| {})));
        assert_eq!(unwatched.step(10).digest(), game.step(10).digest());
    }
}

#[test]
fn a_look_shows_those_whom_waking_then_brings() {
    for seed in seeds(2) {
        let mut observer = Observer::new(5_000 + seed, options());
        (0..TURNS / 2).for_each(|_| observer.turn());
        let looked = observer.game.rows("Land(_l), inside _l { Beast(b, band, name, debt, scar: scar) }");
        observer.game.play("budget 1_000", 1).play("wake l for 9 when Land(l)", 3).play("wake b for 9 when Band(b)", 3);
        assert_eq!(observer.game.rows("Beast(b, band, name, debt, scar: scar)"), looked);
    }
}
