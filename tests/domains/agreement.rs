//! A world that mostly sleeps, against the same world with everyone awake.

use fastrand::Rng;
use whilom::Options;

use crate::{Game, float, int, seeds};

/// Members keep to their drift. The coarse rule is exact: `Wage` gives an awake member a coin in each tick.
const PROGRAM: &str = "
    const ALL_AWAKE = false;
    domain Vale(id: int) { population folk; total coins: int; bounds cheer: float drift 0.0625 per tick; cadence 1; }
    domain Farm(id: int, vale: Vale) in vale;
    existent Hand(id: int, farm: Farm, coins: int, cheer: float) in farm;
    initially start Vale(v, folk: 9 + 8 * v, coins: 100 * v, cheer: 0.0..=1.0) when v in 0..3;
    refine Vale(v) into Farm() of 6;
    refine Farm(f) into Hand(cheer: uniform(0.0, 1.0));
    wake v when ALL_AWAKE, Vale(v);
    wake f when ALL_AWAKE, Farm(f);

    set h.coins += 1 when Hand(h);
    set v.coins += n * ticks when Vale.update(v, ticks, n);

    // Some go as far as the drift allows, always the same way, and the others wander.
    set h.cheer += 0.0625 * move when Hand(h), now > 4, bent = floor(3.0 * noise(h.id)) - 1,
        move = if bent == 0 then floor(3.0 * noise(h.id, now)) - 1 else bent;

    set v.cheer += noise(now, 1) - 0.5, set v.coins -= floor(50.0 * noise(now, 2)) when Vale(v), now > 4, noise(now, v.id) < 0.2;
";

fn run(seed: u64, look: impl Fn(&mut Rng) -> Option<String>) -> i64 {
    let options = Options::default().seed(seed).threads(1);
    let (mut awake, mut sleepy) =
        (Game::of(PROGRAM, options.clone().set("ALL_AWAKE", "true")), Game::of(PROGRAM, options));
    let (mut dice, mut woken) = (Rng::with_seed(seed), 0);
    awake.step(4).holds("count { Hand(_) } == 51");
    sleepy.step(4);
    for tick in 5..50 {
        awake.step(1);
        match look(&mut dice) {
            Some(input) => sleepy.play(&input, 1),
            None => sleepy.step(1),
        };
        woken += sleepy.int("count { Hand(_) }");
        let totals = "Vale(v, folk: folk, coins: coins)";
        assert_eq!(sleepy.rows(totals), awake.rows(totals), "seed {seed}, tick {tick}");
        let bounds = sleepy.rows("Vale(v), lo = v.cheer.lo, hi = v.cheer.hi");
        for hand in awake.rows("Hand(h, _f, cheer: cheer), v = _f.vale") {
            let (cheer, bounds) = (float(&hand[1]), &bounds[int(&hand[2]) as usize]);
            let is_inside = float(&bounds[1]) - 1e-9 <= cheer && cheer <= float(&bounds[2]) + 1e-9;
            assert!(is_inside, "seed {seed}, tick {tick}: {hand:?} is outside {bounds:?}");
        }
    }
    woken
}

#[test]
fn an_all_awake_run_lies_inside_the_bounds_of_one_that_sleeps() {
    seeds(2).for_each(|seed| assert_eq!(run(seed, |_| None), 0));
}

/// Farms come and go, and a few hands of each are sampled. One always sleeps, so the bounds still speak for a stranger.
#[test]
fn and_inside_those_of_one_that_is_looked_at() {
    let look = |dice: &mut Rng| match dice.u8(..6) {
        0 => Some(format!("wake v for {} when Vale(v), v == {}", dice.u8(1..9), dice.u8(..3))),
        1 => Some(format!("wake f count 1 for {} when Farm(f), chance(0.5)", dice.u8(1..5))),
        _ => None,
    };
    seeds(2).for_each(|seed| assert!(run(seed, look) > 0));
}
